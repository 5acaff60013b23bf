use taktboard_society::{Budget, QueryError, Rules};

use crate::term;

const ROADS: &str = "
road(depot, a, 3). road(a, gate, 4). road(depot, gate, 9).
way(X, Y, D) :- road(X, Y, D).
way(X, Y, D) :- road(X, Z, A), way(Z, Y, B), D is A + B.
:- dynamic closed/1.";

fn answers(rules: &str, goal: &str) -> String {
    let rules: Rules = rules.parse().unwrap();
    let shown = rules
        .query(&term(goal))
        .map(|found| found.map_or_else(|error| format!("error: {error}"), |found| found.to_string()));
    shown.collect::<Vec<_>>().join("; ")
}

#[test]
fn goals_have_prologs_solutions_in_prologs_order() {
    for (goal, wanted) in [
        ("way(depot, gate, D)", "D = 9; D = 7"),
        ("aggregate_all(min(_D), way(depot, gate, _D), D)", "D = 7"),
        ("way(gate, _, _)", ""),
        ("road(depot, a, _), \\+ closed(a)", "true"),
        ("findall(_Y-_D, road(depot, _Y, _D), L)", "L = [a-3,gate-9]"),
        ("setof(_D, _Y^road(X, _Y, _D), L)", "X = a, L = [4]; X = depot, L = [3,9]"),
        ("append(X, [_], [1,2])", "X = [1]"),
        ("member(X, [1,2,3]), X > 1, !", "X = 2"),
        ("( member(X, [1,2]) -> Y = a ; Y = b )", "X = 1, Y = a"),
        ("G = !, member(X, [1,2]), G", "G = !, X = 1; G = !, X = 2"),
        ("X is 7 / 2, Y is -7 // 2, Z is -7 mod 2, W is 6 / 2", "X = 3.5, Y = -3, Z = 1, W = 3"),
        ("X = Y, Z = f(X, _)", "Y = X, Z = f(X,_G0)"),
        ("X = (a :- b), Y = 'A b', Z = \"s\"", "X = (a:-b), Y = 'A b', Z = \"s\""),
        ("parallel([road(depot, X, 3), road(X, Y, _)])", "X = a, Y = gate"),
        (
            "findall(_X, road(a, _X, _) ; _X = b, L), N = 1_000, A = '\\u00e9\\101\\'",
            "L = [gate,b], N = 1000, A = éA",
        ),
        ("atom_concat(gate, N, gate3), atom_number(N, M)", "N = '3', M = 3"),
        ("sort(2, @>=, [a-1, b-2, c-1], L)", "L = [b-2,a-1,c-1]"),
        (
            "write(a)",
            "error: write/1 is not supported: rules have no output, exceptions or database, and only give solutions",
        ),
        ("X is 1 / 0", "error: division by zero"),
        ("X is 9223372036854775807 + 1", "error: an integer overflows 64 bits"),
        ("X < 1", "error: arithmetic meets a variable that has no value"),
        ("raod(a, X)", "error: unknown predicate raod/2: define it, or declare it with `:- dynamic raod/2.`"),
    ] {
        assert_eq!(answers(ROADS, goal), wanted, "{goal}");
    }
}

#[test]
fn a_solution_names_the_rules_that_it_rests_on() {
    let rules: Rules = ROADS.parse().unwrap();
    let used: Vec<_> = rules.query(&term("way(depot, gate, _)")).map(|found| found.unwrap().rules).collect();
    assert_eq!(used, [vec!["way/3, line 3"], vec!["way/3, line 4", "way/3, line 3"]]);
}

#[test]
fn a_library_predicate_can_be_defined_anew_but_no_builtin() {
    assert_eq!(answers("member(ann, club).", "member(X, Y)"), "X = ann, Y = club");
    let own = "append(a, b, c). select(x, y, z). between(a, b, c). msort(a, b). not(me).";
    let uses_them =
        "setof(_X, permutation([1,2], _X), L), numlist(1, 2, N), min_member(M, N), between(a, b, c)";
    assert_eq!(answers(own, uses_them), "L = [[1,2],[2,1]], N = [1,2], M = 1");
    for (rules, wanted) in [
        ("a (1).", "no space may stand"),
        ("a.\nX is Y :- true.", "line 2, column 1: is/2 is built in"),
        (":- halt.", "run nothing"),
        ("a(1)\nb(2).", "line 2, column 1: expected an operator, or a full stop"),
        ("a :- 1 <= 2.", "write `=<`"),
        (&format!("a({}).", "[".repeat(100_000)), "limit of 200"),
    ] {
        let error = rules.parse::<Rules>().unwrap_err().to_string();
        assert!(error.contains(wanted), "{error}");
    }
}

#[test]
fn a_runaway_ends_at_its_budget_on_a_small_stack() {
    let rules =
        "loop :- loop. left :- left, a. grow(X) :- grow(f(X, X)). no :- \\+ no. bag :- findall(_, bag, _).
        double(0, a) :- !. double(N, f(X, X)) :- M is N - 1, double(M, X).
        longer(A) :- atom_concat(A, A, B), longer(B).
        nest(0, 0) :- !. nest(N, X + 1) :- M is N - 1, nest(M, X).";
    let runaways = [
        "loop",
        "left",
        "longer(a)",
        "grow(a)",
        "no",
        "bag",
        "length(_, N), N < 0",
        "findall(X, between(1, inf, X), _)",
        "double(60, X)",
        "double(60, _X), copy_term(_X, _)",
        "_X = f(_X), _Y = f(_Y), _X = _Y",
        "_X = [a|_X], length(_X, _)",
        "X = [a|X]",
        "_X = _X + 1, _ is _X",
        "_G = (_G, _G), _G",
        "functor(_, f, 1000000000000)",
    ];
    let run = move || {
        for goal in runaways {
            assert!(answers(rules, goal).contains("used up its budget of"), "{goal}");
        }
        assert!(answers(rules, "X = f(X)").contains("cyclic"));
        assert_eq!(answers(rules, "nest(20000, _X), nest(20000, _Y), _X == _Y, N is _X"), "N = 20000");
    };
    std::thread::Builder::new().stack_size(512 << 10).spawn(run).unwrap().join().unwrap();
}

#[test]
fn each_budget_and_a_checkpoint_stop_a_query() {
    let rules: Rules = "grow(X) :- grow([a|X]).".parse().unwrap();
    let stop = |budget| rules.query(&term("grow([])")).budget(budget).next().unwrap().unwrap_err();
    assert_eq!(stop(Budget::new(100, 1 << 20)), QueryError::Steps(100, "grow/1".into()));
    assert_eq!(stop(Budget::new(u64::MAX, 4096)), QueryError::Memory(4096, "grow/1".into()));
    let found: Vec<_> = rules.query(&term("between(1, inf, X)")).checkpoint(|| false).collect();
    assert!(found.len() < 1000 && found.last() == Some(&Err(QueryError::Interrupted)));
}

#[test]
fn a_lookup_by_first_argument_does_not_visit_other_facts() {
    let rules: Rules = (0..5000).map(|n| format!("at(r{n}, {n}).\n")).collect::<String>().parse().unwrap();
    let found: Result<Vec<_>, _> = rules.query(&term("at(r4321, X)")).budget(Budget::new(10, 4096)).collect();
    assert_eq!(found.unwrap()[0].to_string(), "X = 4321");
}
