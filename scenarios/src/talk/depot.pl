% Rovers offer rover/1, free/1, battery/2 in percent, distance/3 in metres, and the job go_to/1.

is_a(rover, vehicle).

fit(Rover) :- free(Rover), battery(Rover, Percent), Percent >= 30.

% On backtracking, the next nearest.
nearest(Place, Rover) :-
    findall(Metres-R, parallel((fit(R), distance(R, Place, Metres))), Pairs),
    keysort(Pairs, Sorted),
    member(_-Rover, Sorted).

send(Place, Rover) :- nearest(Place, Rover), do(Rover, go_to(Place)).

trigger(holds((battery(Rover, Percent), Percent < 20), 10), post(needs_charging(Rover))).
