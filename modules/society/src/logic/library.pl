% The predicates that every program may use, or define anew. So none calls another of them: what
% they share has a name that begins with `$`.

not(G) :- \+ G.
between(Low, High, N) :- '$between'(Low, High, N).
msort(L, Sorted) :- '$msort'(L, Sorted).
string(T) :- '$string'(T).
callable(T) :- ( atom(T) -> true ; compound(T) ).
arg(N, T, A) :- ( var(N), compound(T) -> functor(T, _, Arity), '$between'(1, Arity, N) ; true ), '$arg'(N, T, A).
once(G) :- call(G), !.
ignore(G) :- ( call(G) -> true ; true ).
forall(Condition, Action) :- \+ ( Condition, \+ Action ).
ground(T) :- term_variables(T, []).
_ ^ G :- call(G).
succ(A, B) :- ( integer(A) -> A >= 0, B is A + 1 ; B > 0, A is B - 1 ).
plus(A, B, C) :- ( var(C) -> C is A + B ; var(B) -> B is C - A ; A is C - B ).

'>>'(Parameters, G, A) :- copy_term(Parameters-G, [A]-Copy), call(Copy).
'>>'(Parameters, G, A, B) :- copy_term(Parameters-G, [A,B]-Copy), call(Copy).
'>>'(Parameters, G, A, B, C) :- copy_term(Parameters-G, [A,B,C]-Copy), call(Copy).

member(X, [Y|Ys]) :- '$member'(Ys, Y, X).
'$member'(_, X, X).
'$member'([Y|Ys], _, X) :- '$member'(Ys, Y, X).
memberchk(X, L) :- '$among'(L, X).
'$among'([Y|Ys], X) :- '$member'(Ys, Y, X), !.

append(Xs, Ys, Zs) :- '$append'(Xs, Ys, Zs).
append([], []).
append([L|Ls], All) :- '$append'(L, Rest, All), append(Ls, Rest).
'$append'([], L, L).
'$append'([X|Xs], L, [X|Ys]) :- '$append'(Xs, L, Ys).

flatten(L, Flat) :- '$flatten'(L, [], Found), Flat = Found.
'$flatten'(X, Tail, Flat) :-
    (   X == [] -> Flat = Tail
    ;   nonvar(X), X = [Y|Ys] -> '$flatten'(Y, Rest, Flat), '$flatten'(Ys, Tail, Rest)
    ;   Flat = [X|Tail]
    ).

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

select(X, L, Rest) :- '$select'(L, X, Rest).
'$select'([X|Xs], X, Xs).
'$select'([Y|Xs], X, [Y|Ys]) :- '$select'(Xs, X, Ys).

permutation(Xs, Ys) :- '$same_length'(Xs, Ys), '$permutation'(Xs, Ys).
'$permutation'([], []).
'$permutation'([Y|Ys], [X|Xs]) :- '$select'([Y|Ys], X, Rest), '$permutation'(Rest, Xs).
'$same_length'([], []).
'$same_length'([_|Xs], [_|Ys]) :- '$same_length'(Xs, Ys).

numlist(Low, High, L) :- Low =< High, findall(N, '$between'(Low, High, N), L).

delete([], _, []).
delete([X|Xs], Y, L) :- ( X \= Y -> L = [X|Ys] ; L = Ys ), delete(Xs, Y, Ys).

subtract(L, Out, Kept) :- '$partition'(L, '$among'(Out), _, Kept).
intersection(L, In, Kept) :- '$partition'(L, '$among'(In), Kept, _).
union(Xs, Ys, All) :- '$partition'(Xs, '$among'(Ys), _, New), '$append'(New, Ys, All).
subset([], _).
subset([X|Xs], L) :- '$among'(L, X), subset(Xs, L).

list_to_set(L, Set) :-
    '$numbered'(L, 0, ByItem), keysort(ByItem, Sorted), '$first_of_each'(Sorted, Firsts),
    '$pairs'(Firsts, Items, Places), '$pairs'(ByPlace, Places, Items), keysort(ByPlace, InOrder), '$pairs'(InOrder, _, Set).
'$numbered'([], _, []).
'$numbered'([X|Xs], N, [X-N|Pairs]) :- M is N + 1, '$numbered'(Xs, M, Pairs).
'$first_of_each'([], []).
'$first_of_each'([K-V|Pairs], Firsts) :-
    (   Pairs = [Next-_|Rest], Next == K -> '$first_of_each'([K-V|Rest], Firsts)
    ;   Firsts = [K-V|Later], '$first_of_each'(Pairs, Later)
    ).

pairs_keys_values(Pairs, Keys, Values) :- '$pairs'(Pairs, Keys, Values).
pairs_keys(Pairs, Keys) :- '$pairs'(Pairs, Keys, _).
pairs_values(Pairs, Values) :- '$pairs'(Pairs, _, Values).
'$pairs'([], [], []).
'$pairs'([K-V|Pairs], [K|Ks], [V|Vs]) :- '$pairs'(Pairs, Ks, Vs).

sort(Key, Order, L, Sorted) :-
    ( atom(Order), '$among'([@<, @=<, @>, @>=], Order) -> true ; '$error'('sort/4 needs one of the orders @< @=< @> @>=') ),
    '$keyed'(L, Key, Pairs),
    (   '$among'([@<, @=<], Order) -> keysort(Pairs, All)
    ;   '$reverse'(Pairs, [], Back), keysort(Back, Rising), '$reverse'(Rising, [], All)
    ),
    ( '$among'([@<, @>], Order) -> '$first_of_each'(All, Kept) ; Kept = All ),
    '$pairs'(Kept, _, Sorted).
'$keyed'([], _, []).
'$keyed'([X|Xs], N, [K-X|Pairs]) :- ( N == 0 -> K = X ; '$arg'(N, X, K) ), '$keyed'(Xs, N, Pairs).

predsort(Compare, L, Sorted) :-
    '$skip_list'(L, Count, _),
    (   Count < 2 -> Sorted = L
    ;   Half is Count // 2, '$fresh'(Half, Left), '$append'(Left, Right, L),
        predsort(Compare, Left, Xs), predsort(Compare, Right, Ys), '$merge'(Xs, Ys, Compare, Sorted)
    ).
'$merge'([], Ys, _, Ys).
'$merge'([X|Xs], L, Compare, All) :-
    (   L = [Y|Ys] -> call(Compare, Order, X, Y), !,
        (   Order = (<) -> All = [X|Rest], '$merge'(Xs, L, Compare, Rest)
        ;   Order = (>) -> All = [Y|Rest], '$merge'([X|Xs], Ys, Compare, Rest)
        ;   Order = (=), '$merge'([X|Xs], Ys, Compare, All)
        )
    ;   All = [X|Xs]
    ).

partition(G, L, Yes, No) :- '$partition'(L, G, Yes, No).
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
sumlist(L, Sum) :- '$fold'(L, '$sum', 0, Sum).
max_list([X|Xs], Max) :- '$fold'(Xs, '$max', X, Max).
min_list([X|Xs], Min) :- '$fold'(Xs, '$min', X, Min).
'$sum'(X, A, B) :- B is A + X.
'$max'(X, A, B) :- B is max(A, X).
'$min'(X, A, B) :- B is min(A, X).

min_member(Min, L) :- '$msort'(L, [First|_]), Min = First.
max_member(Max, L) :- '$msort'(L, Sorted), '$reverse'(Sorted, [], [Last|_]), Max = Last.

aggregate_all(count, G, N) :- findall(x, G, L), '$skip_list'(L, N, _).
aggregate_all(sum(X), G, Sum) :- findall(X, G, L), '$fold'(L, '$sum', 0, Sum).
aggregate_all(max(X), G, Max) :- findall(V, (G, V is X), [Y|Ys]), '$fold'(Ys, '$max', Y, Max).
aggregate_all(min(X), G, Min) :- findall(V, (G, V is X), [Y|Ys]), '$fold'(Ys, '$min', Y, Min).
aggregate_all(max(X, W), G, max(Max, Witness)) :- findall(V-W, (G, V is X), [Y|Ys]), '$fold'(Ys, '$best'(>), Y, Max-Witness).
aggregate_all(min(X, W), G, min(Min, Witness)) :- findall(V-W, (G, V is X), [Y|Ys]), '$fold'(Ys, '$best'(<), Y, Min-Witness).
aggregate_all(bag(X), G, L) :- findall(X, G, L).
aggregate_all(set(X), G, Set) :- findall(X, G, L), sort(L, Set).
'$best'(Better, V-W, V0-W0, Best) :- ( call(Better, V, V0) -> Best = V-W ; Best = V0-W0 ).

setof(X, G, Set) :- '$bag'(X, G, L), sort(L, Set).
bagof(X, G, L) :- '$bag'(X, G, L).
'$bag'(X, G, L) :-
    '$quantified'(G, X, Bound, Goal),
    term_variables(Bound, Own), term_variables(Own-Goal, All), '$append'(Own, Free, All),
    findall(Free-X, Goal, Pairs), keysort(Pairs, Sorted), '$group'(Sorted, Free, L).
'$quantified'(G, Known, Bound, Goal) :-
    ( nonvar(G), G = V^Inner -> '$quantified'(Inner, Known-V, Bound, Goal) ; Bound = Known, Goal = G ).
'$group'([Key-X|Pairs], Free, L) :- '$same_key'(Pairs, Key, Xs, Rest), ( Free = Key, L = [X|Xs] ; '$group'(Rest, Free, L) ).
'$same_key'([Key-X|Pairs], Key, [X|Xs], Rest) :- !, '$same_key'(Pairs, Key, Xs, Rest).
'$same_key'(Rest, _, [], Rest).

atom_length(A, N) :- '$characters'(A, L), '$skip_list'(L, N, _).
atom_chars(A, L) :- ( var(A) -> '$join'(L, A) ; '$characters'(A, L) ).
atom_codes(A, Codes) :- ( var(A) -> '$codes'(L, Codes), '$join'(L, A) ; '$characters'(A, L), '$codes'(L, Codes) ).
'$codes'(L, Codes) :- '$same_length'(L, Codes), !, '$each_code'(L, Codes).
'$each_code'([], []).
'$each_code'([C|Cs], [N|Ns]) :- char_code(C, N), '$each_code'(Cs, Ns).
atom_number(A, N) :- ( var(A) -> '$join'([N], A) ; '$number'(A, N) ).
atom_concat(A, B, Whole) :-
    (   nonvar(A), nonvar(B) -> '$spells'([A, B], Whole)
    ;   '$characters'(Whole, L),
        ( var(A) -> true ; '$characters'(A, Xs) ), ( var(B) -> true ; '$characters'(B, Ys) ),
        '$append'(Xs, Ys, L), '$spells'(Xs, A), '$spells'(Ys, B)
    ).
atomic_list_concat(Parts, Whole) :- '$spells'(Parts, Whole).
atomic_list_concat(Parts, Between, Whole) :-
    (   term_variables(Parts, []) -> '$interleave'(Parts, Between, L), '$spells'(L, Whole)
    ;   '$characters'(Between, [C|Cs]), '$characters'(Whole, L), '$split'(L, [C|Cs], Parts)
    ).
'$spells'(Parts, Whole) :- '$join'(Parts, A), ( var(Whole) -> Whole = A ; '$join'([Whole], A) ).
'$interleave'([], _, []).
'$interleave'([X|Xs], Between, [X|L]) :- ( Xs == [] -> L = [] ; L = [Between|Rest], '$interleave'(Xs, Between, Rest) ).
'$split'(L, Between, [Part|Parts]) :-
    (   '$append'(Between, After, Rest), '$append'(Before, Rest, L) -> '$spells'(Before, Part), '$split'(After, Between, Parts)
    ;   '$spells'(L, Part), Parts = []
    ).

% In a fleet. A solution only names its job, and the asker gives it out.
do(Action) :- '$do'(_, Action).
do(Agent, Action) :- '$do'(Agent, Action).
'$do'(Agent, Action) :- can_do(Agent, Action, Ticket), '$job'(job(Agent, Action, Ticket)).

parallel(Goals) :- nonvar(Goals), Goals = [G|Gs], !, '$ahead'(( '$member'(Gs, G, Goal), call(Goal) )), '$all'(Goals).
parallel(Goal) :- ( Goal == [] -> true ; '$ahead'(Goal), call(Goal) ).
'$all'([]).
'$all'([G|Gs]) :- call(G), '$all'(Gs).
