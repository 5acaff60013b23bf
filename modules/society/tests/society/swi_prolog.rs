//! Compares the answers to generated programs with SWI-Prolog's.

use std::fmt::Write;
use std::process::Command;

use fastrand::Rng;
use taktboard_society::{QueryError, Rules, Term};

use crate::term;

const MAX_SOLUTIONS: usize = 40;
const PREDICATES: usize = 6;

/// Prints each solution of `go/1`, with its variables numbered, and whether an error ended them.
const RUNNER: &str = "
show(P) :- catch(forall(limit(40, call(P, X)), (shown(X, Y), writeq(Y), nl)), _, writeln(error)), writeln(end).
shown(X, Y) :- ( acyclic_term(X) -> copy_term(X, Y), term_variables(Y, Vs), foldl(number, Vs, 0, _) ; throw(cyclic) ).
number(v(N), N, M) :- M is N + 1.
";

/// SWI-Prolog 9.0.4 miscompiles some variables that first occur in one branch of a disjunction.
const MEET: &str = "meet(_,_,_,_,_,_).\n";

struct Generator {
    chance: Rng,
    program: usize,
}

impl Generator {
    fn one_of(&mut self, choices: &[&str]) -> String {
        choices[self.chance.usize(..choices.len())].into()
    }

    fn variable(&mut self) -> String {
        self.one_of(&["A", "B", "C", "D"])
    }

    fn term(&mut self, depth: u32) -> String {
        match self.chance.u32(..if depth == 0 { 6 } else { 9 }) {
            0..3 => self.variable(),
            3..6 => self.one_of(&["a", "b", "0", "1", "2", "-3", "1.5", "[]", "'B c'"]),
            6 => format!("f({})", self.term(depth - 1)),
            7 => format!("{}-({})", self.term(0), self.term(depth - 1)),
            _ => format!("[{},{}]", self.term(depth - 1), self.term(0)),
        }
    }

    fn list(&mut self) -> String {
        format!(
            "[{}]",
            (0..self.chance.u32(..5))
                .map(|_| self.one_of(&["a", "b", "1", "2", "1.5", "f(a)", "g(1,2)"]))
                .collect::<Vec<_>>()
                .join(",")
        )
    }

    fn expression(&mut self, depth: u32) -> String {
        match self.chance.u32(..if depth == 0 { 1 } else { 5 }) {
            0 => self.one_of(&["N", "N", "1", "2", "7", "-3", "0", "2.5"]),
            1 => format!(
                "{}({})",
                self.one_of(&["abs", "-", "sign", "round", "floor", "ceiling", "truncate", "float"]),
                self.expression(depth - 1)
            ),
            _ => {
                let operator = self.one_of(&["+", "-", "*", "/", "//", "mod", "rem", "div", "+", "*"]);
                format!("({}) {operator} ({})", self.expression(depth - 1), self.expression(depth - 1))
            }
        }
    }

    /// Binds `R`, which is fresh: SWI-Prolog checks the type of a bound result, where we only fail.
    fn library_goal(&mut self) -> String {
        let (first, second) = (self.list(), self.list());
        match self.chance.u32(..8) {
            0 => format!("{}({first},{second},R)", self.one_of(&["union", "intersection", "subtract"])),
            1 => format!("sort(0,{},{first},R)", self.one_of(&["@<", "@=<", "@>", "@>="])),
            2 => format!("{}([{first},{second}],R)", self.one_of(&["flatten", "append"])),
            3 => format!("{}{first},R)", self.one_of(&["list_to_set(", "predsort(compare,", "permutation("])),
            4 => format!("partition([T]>>atom(T),{first},S,U), R = S-U"),
            5 => format!("atom_concat(S,U,{}), R = S-U", self.one_of(&["ab", "''", "'B c'"])),
            6 => format!(
                "{}({},R)",
                self.one_of(&["atom_chars", "atom_codes", "atom_length"]),
                self.one_of(&["ab", "12", "1.5"])
            ),
            _ => "atomic_list_concat([a,1,'B c'],' ',S), atomic_list_concat(U,' ',S), R = S-U".into(),
        }
    }

    /// Calls only predicates below `level`, so every program ends.
    fn goal(&mut self, level: usize, depth: u32) -> String {
        let inner = |this: &mut Self| this.goal(level, depth - 1);
        let program = self.program;
        let (x, y, list) = (self.variable(), self.variable(), self.list());
        match self.chance.u32(..if depth == 0 { 14 } else { 23 }) {
            0..5 => format!("p{}_{}({x},{})", program, self.chance.usize(..level), self.term(1)),
            5 => format!("{x} {} ({})", self.one_of(&["=", "=", "\\=", "==", "\\=="]), self.term(2)),
            6 => "!".into(),
            7 => format!("member({x},{list})"),
            8 => format!("(between(-1,2,N), {x} is {})", self.expression(2)),
            9 => format!(
                "(between(-1,2,N), {} {} {})",
                self.expression(1),
                self.one_of(&["<", ">=", "=:=", "=\\=", "=<", ">"]),
                self.expression(1)
            ),
            10 => format!(
                "{}({x})",
                self.one_of(&["var", "nonvar", "atom", "number", "atomic", "compound", "is_list", "ground"])
            ),
            11 => format!("{}({list},{x})", self.one_of(&["sort", "msort", "reverse", "length", "last"])),
            12 => match self.chance.u32(..8) {
                4.. => format!("findall(R,({}),{x})", self.library_goal()),
                0 => format!("append({x},{y},{list})"),
                1 => format!("select({x},{list},{y})"),
                2 => format!("(nth1(N,{list},{x}), {y} = N)"),
                _ => format!("compare(O,{list},{}), {x} = o(O)", self.list()),
            },
            13 => format!("copy_term({},{x})", self.term(2)),
            14..16 => format!("({} ; {})", inner(self), inner(self)),
            16..18 => format!("({} -> {} ; {})", inner(self), inner(self), inner(self)),
            18 => format!("\\+ ({})", inner(self)),
            19 => format!("findall({},({}),{x})", self.term(1), inner(self)),
            20 => format!("{}(({}))", self.one_of(&["call", "once", "ignore"]), inner(self)),
            _ => format!("({}, {})", inner(self), inner(self)),
        }
    }

    fn source(&mut self) -> String {
        let (mut text, program) = (String::new(), self.program);
        for level in 0..PREDICATES {
            for _ in 0..self.chance.u32(2..5) {
                let body: Vec<_> =
                    (0..self.chance.usize(..=level.min(3))).map(|_| self.goal(level, 2)).collect();
                let neck = if body.is_empty() { "" } else { " :- meet(A,B,C,D,N,O), " };
                _ = writeln!(
                    text,
                    "p{}_{level}({},{}){neck}{}.",
                    program,
                    self.term(1),
                    self.term(0),
                    body.join(", ")
                );
            }
        }
        text + &format!("go{0}(r(X,Y)) :- p{0}_{1}(X,Y).\n", program, PREDICATES - 1)
    }
}

fn numbered(term: &Term, seen: &mut Vec<Term>) -> Term {
    let mut each = |terms: &[Term]| terms.iter().map(|term| numbered(term, seen)).collect::<Vec<_>>();
    match term {
        Term::Compound(name, arguments) => Term::compound(name, each(arguments)),
        Term::List(items, None) => Term::list(each(items)),
        Term::Variable(_) => {
            seen.extend((!seen.contains(term)).then(|| term.clone()));
            Term::compound("v", [Term::Integer(seen.iter().position(|known| known == term).unwrap() as i64)])
        }
        other => other.clone(),
    }
}

/// `None` where a cyclic term, which SWI-Prolog can work with, has used up the budget.
fn own_answers(source: &str, program: usize) -> Option<Vec<Term>> {
    let rules: Rules = [MEET, source].concat().parse().unwrap();
    let found = rules.query(&term(&format!("go{program}(X)"))).take(MAX_SOLUTIONS).map(|found| match found {
        Ok(solution) => Some(numbered(solution.get("X").unwrap(), &mut Vec::new())),
        Err(QueryError::Steps(..) | QueryError::Memory(..)) => None,
        Err(_) => Some(term("error")),
    });
    found.collect()
}

#[test]
#[ignore = "needs `swipl`, from Debian's swi-prolog-core"]
fn generated_programs_have_the_same_answers() {
    let count = std::env::var("PROGRAMS").map_or(2000, |count| count.parse().unwrap());
    let sources: Vec<_> = (0..count)
        .map(|program| Generator { chance: Rng::with_seed(program as u64), program }.source())
        .collect();
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("programs.pl");
    let options =
        ":- style_check(-singleton), style_check(-no_effect), set_prolog_flag(optimise_unify, false).\n";
    std::fs::write(&file, [options, RUNNER, MEET, &sources.concat()].concat()).unwrap();
    let goal = format!("forall(between(0, {}, N), (atom_concat(go, N, P), show(P)))", count - 1);
    let output = Command::new("swipl")
        .args(["-q", "-g", &goal, "-t", "halt"])
        .arg(&file)
        .output()
        .expect("swipl runs");
    let printed = String::from_utf8(output.stdout).unwrap();
    assert_eq!(printed.matches("end\n").count(), count, "{}", String::from_utf8_lossy(&output.stderr));

    let (mut compared, mut solutions, mut differences) = (0, 0, Vec::new());
    for (program, (source, theirs)) in sources.iter().zip(printed.split("end\n")).enumerate() {
        let Some(ours) = own_answers(source, program) else { continue };
        let shown = |terms: Vec<Term>| terms.iter().map(Term::to_string).collect::<Vec<_>>();
        (compared, solutions) = (compared + 1, solutions + ours.len());
        let (ours, theirs) = (shown(ours), shown(theirs.lines().map(term).collect()));
        differences
            .extend((ours != theirs).then(|| format!("{source}ours:   {ours:?}\ntheirs: {theirs:?}\n")));
    }
    println!("{compared} of {count} programs compared, with {solutions} answers");
    differences.sort_by_key(String::len);
    assert!(
        differences.is_empty(),
        "{} differ:\n{}",
        differences.len(),
        differences[..differences.len().min(4)].join("\n")
    );
    assert!(compared * 100 >= count * 98 && solutions > count);
}
