% The predicates that every program may use, or define anew.

once(G) :- call(G), !.
ignore(G) :- ( call(G) -> true ; true ).
forall(Condition, Action) :- \+ ( Condition, \+ Action ).
ground(T) :- term_variables(T, []).
_ ^ G :- call(G).
succ(A, B) :- ( integer(A) -> A >= 0, B is A + 1 ; B > 0, A is B - 1 ).

member(X, [Y|Ys]) :- '$member'(Ys, Y, X).
'$member'(_, X, X).
'$member'([Y|Ys], _, X) :- '$member'(Ys, Y, X).
memberchk(X, [Y|Ys]) :- '$member'(Ys, Y, X), !.

append([], L, L).
append([X|Xs], L, [X|Ys]) :- append(Xs, L, Ys).

length(L, N) :-
    '$skip_list'(L, Known, Tail),
    (   ( var(N) ; integer(N), N >= 0 ), ( var(Tail) ; Tail == [] ) -> '$length'(Tail, Known, N)
    ;   '$error'('length/2 needs a list and a count')
    ).
'$length'(Tail, Known, N) :- integer(N), !, Missing is N - Known, Missing >= 0, '$fresh'(Missing, Tail).
'$length'([], N, N).
'$length'([_|Tail], Known, N) :- More is Known + 1, '$length'(Tail, More, N).
'$fresh'(0, L) :- !, L = [].
'$fresh'(N, [_|L]) :- M is N - 1, '$fresh'(M, L).
is_list(L) :- '$skip_list'(L, _, Tail), Tail == [].

reverse(L, R) :- '$reverse'(L, [], R).
'$reverse'([], R, R).
'$reverse'([X|Xs], Done, R) :- '$reverse'(Xs, [X|Done], R).

nth0(N, L, X) :- '$nth'(L, 0, N, X).
nth1(N, L, X) :- '$nth'(L, 1, N, X).
'$nth'([Y|Ys], At, N, X) :-
    (   At == N -> X = Y
    ;   N = At, X = Y
    ;   Next is At + 1, '$nth'(Ys, Next, N, X)
    ).

last([X], X).
last([_,Y|Ys], X) :- last([Y|Ys], X).

select(X, [X|Xs], Xs).
select(X, [Y|Xs], [Y|Ys]) :- select(X, Xs, Ys).

permutation([], []).
permutation([Y|Ys], [X|Xs]) :- select(X, [Y|Ys], Rest), permutation(Rest, Xs).

numlist(Low, High, L) :- Low =< High, findall(N, between(Low, High, N), L).

delete([], _, []).
delete([X|Xs], Y, L) :- ( X \= Y -> L = [X|Ys] ; L = Ys ), delete(Xs, Y, Ys).

subtract([], _, []).
subtract([X|Xs], Out, L) :- ( memberchk(X, Out) -> L = Ys ; L = [X|Ys] ), subtract(Xs, Out, Ys).

include(G, L, Kept) :- '$partition'(L, G, Kept, _).
exclude(G, L, Kept) :- '$partition'(L, G, _, Kept).
'$partition'([], _, [], []).
'$partition'([X|Xs], G, Yes, No) :-
    ( call(G, X) -> Yes = [X|Ys], No = Ns ; Yes = Ys, No = [X|Ns] ),
    '$partition'(Xs, G, Ys, Ns).

maplist(_, []).
maplist(G, [X|Xs]) :- call(G, X), maplist(G, Xs).
maplist(_, [], []).
maplist(G, [X|Xs], [Y|Ys]) :- call(G, X, Y), maplist(G, Xs, Ys).
maplist(_, [], [], []).
maplist(G, [X|Xs], [Y|Ys], [Z|Zs]) :- call(G, X, Y, Z), maplist(G, Xs, Ys, Zs).

foldl(G, L, From, To) :- '$fold'(L, G, From, To).
'$fold'([], _, V, V).
'$fold'([X|Xs], G, From, To) :- call(G, X, From, Next), '$fold'(Xs, G, Next, To).

sum_list(L, Sum) :- '$fold'(L, '$sum', 0, Sum).
max_list([X|Xs], Max) :- '$fold'(Xs, '$max', X, Max).
min_list([X|Xs], Min) :- '$fold'(Xs, '$min', X, Min).
'$sum'(X, A, B) :- B is A + X.
'$max'(X, A, B) :- B is max(A, X).
'$min'(X, A, B) :- B is min(A, X).

min_member(Min, L) :- msort(L, [First|_]), Min = First.
max_member(Max, L) :- msort(L, Sorted), '$reverse'(Sorted, [], [Last|_]), Max = Last.

aggregate_all(count, G, N) :- findall(x, G, L), '$skip_list'(L, N, _).
aggregate_all(sum(X), G, Sum) :- findall(X, G, L), '$fold'(L, '$sum', 0, Sum).
aggregate_all(max(X), G, Max) :- findall(V, (G, V is X), [Y|Ys]), '$fold'(Ys, '$max', Y, Max).
aggregate_all(min(X), G, Min) :- findall(V, (G, V is X), [Y|Ys]), '$fold'(Ys, '$min', Y, Min).
aggregate_all(max(X, W), G, max(Max, Witness)) :- findall(V-W, (G, V is X), [Y|Ys]), '$fold'(Ys, '$best'(>), Y, Max-Witness).
aggregate_all(min(X, W), G, min(Min, Witness)) :- findall(V-W, (G, V is X), [Y|Ys]), '$fold'(Ys, '$best'(<), Y, Min-Witness).
aggregate_all(bag(X), G, L) :- findall(X, G, L).
aggregate_all(set(X), G, Set) :- findall(X, G, L), sort(L, Set).
'$best'(Better, V-W, V0-W0, Best) :- ( call(Better, V, V0) -> Best = V-W ; Best = V0-W0 ).

setof(X, G, Set) :- bagof(X, G, L), sort(L, Set).
bagof(X, G, L) :-
    '$quantified'(G, X, Bound, Goal),
    term_variables(Bound, Own), term_variables(Own-Goal, All), append(Own, Free, All),
    findall(Free-X, Goal, Pairs), keysort(Pairs, Sorted), '$group'(Sorted, Free, L).
'$quantified'(G, Known, Bound, Goal) :-
    ( nonvar(G), G = V^Inner -> '$quantified'(Inner, Known-V, Bound, Goal) ; Bound = Known, Goal = G ).
'$group'([Key-X|Pairs], Free, L) :- '$same_key'(Pairs, Key, Xs, Rest), ( Free = Key, L = [X|Xs] ; '$group'(Rest, Free, L) ).
'$same_key'([Key-X|Pairs], Key, [X|Xs], Rest) :- !, '$same_key'(Pairs, Key, Xs, Rest).
'$same_key'(Rest, _, [], Rest).

% In a fleet. A solution only names its job, and the asker gives it out.
do(Action) :- do(_, Action).
do(Agent, Action) :- can_do(Agent, Action, Ticket), '$job'(job(Agent, Action, Ticket)).

parallel(Goals) :- is_list(Goals), !, '$ahead'(( member(G, Goals), call(G) )), maplist(call, Goals).
parallel(Goal) :- '$ahead'(Goal), call(Goal).
