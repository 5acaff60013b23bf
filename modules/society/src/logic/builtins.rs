//! The predicates that are not written in Prolog. None has an effect outside the query.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::heap::{Cell, Halt, NIL};
use super::host::Host;
use super::machine::{Flow, Machine, Retry, Task};
use super::rules::Program;
use super::sorting::{Sorting, sort};
use super::{arithmetic, text};

#[derive(Clone, Copy, Debug)]
pub(super) enum Builtin {
    Control(Control),
    Test(fn(Cell) -> bool),
    CompareNumbers(fn(Ordering) -> bool),
    CompareTerms(fn(Ordering) -> bool),
    /// Succeeds at most once, given its first three arguments.
    Simple(fn(&mut Machine, &Program, [Cell; 3]) -> Result<bool, Halt>),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Control {
    Cut,
    And,
    Or,
    IfThen,
    Not,
    Call,
    FindAll,
    Between,
    Ahead,
}

use Builtin::{CompareNumbers, CompareTerms, Simple, Test};

pub(super) const BUILTINS: &[(&str, RangeInclusive<usize>, Builtin)] = &[
    ("!", 0..=0, Builtin::Control(Control::Cut)),
    (",", 2..=2, Builtin::Control(Control::And)),
    (";", 2..=2, Builtin::Control(Control::Or)),
    ("->", 2..=2, Builtin::Control(Control::IfThen)),
    ("\\+", 1..=1, Builtin::Control(Control::Not)),
    ("call", 1..=8, Builtin::Control(Control::Call)),
    ("findall", 3..=3, Builtin::Control(Control::FindAll)),
    ("$between", 3..=3, Builtin::Control(Control::Between)),
    ("$ahead", 1..=1, Builtin::Control(Control::Ahead)),
    ("true", 0..=0, Test(|_| true)),
    ("fail", 0..=0, Test(|_| false)),
    ("false", 0..=0, Test(|_| false)),
    ("var", 1..=1, Test(|term| matches!(term, Cell::Variable(_)))),
    ("nonvar", 1..=1, Test(|term| !matches!(term, Cell::Variable(_)))),
    ("atom", 1..=1, Test(|term| matches!(term, Cell::Atom(name) if name != NIL))),
    ("number", 1..=1, Test(|term| matches!(term, Cell::Integer(_) | Cell::Float(_)))),
    ("integer", 1..=1, Test(|term| matches!(term, Cell::Integer(_)))),
    ("float", 1..=1, Test(|term| matches!(term, Cell::Float(_)))),
    ("$string", 1..=1, Test(|term| matches!(term, Cell::Text(_)))),
    ("atomic", 1..=1, Test(|term| !matches!(term, Cell::Variable(_) | Cell::Compound(_)))),
    ("compound", 1..=1, Test(|term| matches!(term, Cell::Compound(_)))),
    ("=:=", 2..=2, CompareNumbers(Ordering::is_eq)),
    ("=\\=", 2..=2, CompareNumbers(Ordering::is_ne)),
    ("<", 2..=2, CompareNumbers(Ordering::is_lt)),
    (">", 2..=2, CompareNumbers(Ordering::is_gt)),
    ("=<", 2..=2, CompareNumbers(Ordering::is_le)),
    (">=", 2..=2, CompareNumbers(Ordering::is_ge)),
    ("==", 2..=2, CompareTerms(Ordering::is_eq)),
    ("\\==", 2..=2, CompareTerms(Ordering::is_ne)),
    ("@<", 2..=2, CompareTerms(Ordering::is_lt)),
    ("@>", 2..=2, CompareTerms(Ordering::is_gt)),
    ("@=<", 2..=2, CompareTerms(Ordering::is_le)),
    ("@>=", 2..=2, CompareTerms(Ordering::is_ge)),
    ("=", 2..=2, Simple(|machine, _, [a, b, _]| machine.heap.unify(a, b))),
    ("\\=", 2..=2, Simple(cannot_unify)),
    ("is", 2..=2, Simple(is)),
    ("compare", 3..=3, Simple(compare)),
    ("functor", 3..=3, Simple(functor)),
    ("$arg", 3..=3, Simple(arg)),
    ("=..", 2..=2, Simple(univ)),
    ("copy_term", 2..=2, Simple(copy_term)),
    ("term_variables", 2..=2, Simple(term_variables)),
    ("char_code", 2..=2, Simple(text::char_code)),
    ("$characters", 2..=2, Simple(text::characters)),
    ("$join", 2..=2, Simple(text::join)),
    ("$number", 2..=2, Simple(text::number)),
    ("$msort", 2..=2, Simple(|machine, program, lists| sort(machine, program, lists, Sorting::KeepAll))),
    ("sort", 2..=2, Simple(|machine, program, lists| sort(machine, program, lists, Sorting::Unique))),
    ("keysort", 2..=2, Simple(|machine, program, lists| sort(machine, program, lists, Sorting::ByKey))),
    ("$skip_list", 3..=3, Simple(skip_list)),
    ("$error", 1..=1, Simple(error)),
    ("$job", 1..=1, Simple(|machine, _, [job, ..]| machine.assign(job))),
];

pub(super) fn invalid<T>(cause: &str) -> Result<T, Halt> {
    Err(Halt::Invalid(cause.into()))
}

impl Machine {
    pub(super) fn builtin(
        &mut self,
        builtin: Builtin,
        program: &Program,
        host: &dyn Host,
        goal: Cell,
        cut: usize,
    ) -> Result<Flow, Halt> {
        let mut addresses = self.heap.parts(goal).unwrap_or_default().1;
        let given = [(); 3].map(|()| addresses.next().map_or(Cell::Atom(NIL), |at| self.heap.cells[at]));
        let mut resolved = || given.map(|argument| self.heap.resolve(argument));
        let holds = match builtin {
            Builtin::Control(control) => return self.control(control, program, host, goal, given, cut),
            Test(test) => test(resolved()[0]),
            CompareTerms(holds) => holds(self.heap.compare(&program.symbols, given[0], given[1])?),
            CompareNumbers(holds) => {
                let mut value =
                    |expression| arithmetic::evaluate(&mut self.heap, &program.symbols, expression);
                holds(arithmetic::compare(value(given[0])?, value(given[1])?))
            }
            Simple(run) => {
                let arguments = resolved();
                run(self, program, arguments)?
            }
        };
        Ok(holds.into())
    }

    /// Tasks are pushed last first.
    fn control(
        &mut self,
        control: Control,
        program: &Program,
        host: &dyn Host,
        goal: Cell,
        [a, b, c]: [Cell; 3],
        cut: usize,
    ) -> Result<Flow, Halt> {
        let height = self.choices.len();
        let tasks: &[Task] = match control {
            Control::Cut => &[Task::CutTo(cut)],
            Control::And => &[Task::Prove(b, cut), Task::Prove(a, cut)],
            Control::IfThen => &[Task::Prove(b, cut), Task::CutTo(height), Task::Prove(a, height)],
            Control::Or => {
                self.choose(Retry::Task(Task::Prove(b, cut)));
                let left = self.heap.resolve(a);
                match self.heap.parts(left).map(|(name, arguments)| {
                    (self.heap.symbols.name(&program.symbols, name), &self.heap.cells[arguments])
                }) {
                    Some((name, &[condition, then])) if &**name == "->" => {
                        &[Task::Prove(then, cut), Task::CutTo(height), Task::Prove(condition, height + 1)]
                    }
                    _ => &[Task::Prove(a, cut)],
                }
            }
            Control::Not => {
                self.choose(Retry::Negation);
                &[Task::Fail, Task::CutTo(height), Task::Prove(a, height + 1)]
            }
            Control::FindAll => {
                self.choose(Retry::Bag { result: c, items: Vec::new(), credits: BTreeSet::new() });
                &[Task::Collect(a, height), Task::Prove(b, height + 1)]
            }
            Control::Call => &[Task::Prove(self.extended(program, goal)?, height)],
            Control::Between => return self.between(program, [a, b, c]),
            Control::Ahead if self.ahead.is_some() => &[],
            Control::Ahead if host.is_busy() => return Ok(Flow::Wait),
            Control::Ahead => {
                self.choose(Retry::Ahead(goal));
                self.ahead = Some(false);
                &[Task::Fail, Task::Prove(a, height + 1)]
            }
        };
        tasks.iter().for_each(|task| self.push(*task));
        Ok(Flow::Go)
    }

    /// The goal that `call(Goal, More...)` stands for.
    fn extended(&mut self, program: &Program, call: Cell) -> Result<Cell, Halt> {
        let given = self.heap.parts(call).unwrap_or_default().1;
        let goal = self.heap.resolve(self.heap.cells[given.start]);
        let Some((name, own)) = self.heap.parts(goal) else { return Err(self.not_callable(program, goal)) };
        if given.len() == 1 {
            return Ok(goal);
        }
        let arguments = [&self.heap.cells[own], &self.heap.cells[given][1..]].concat();
        self.heap.charge(arguments.len(), 0)?;
        Ok(self.heap.compound(name, &arguments))
    }

    fn between(&mut self, program: &Program, arguments: [Cell; 3]) -> Result<Flow, Halt> {
        let [low, mut high, value] = arguments.map(|argument| self.heap.resolve(argument));
        if matches!(high, Cell::Atom(name) if ["inf", "infinite"].contains(&&**self.heap.symbols.name(&program.symbols, name)))
        {
            high = Cell::Integer(i64::MAX);
        }
        match [low, high, value] {
            [Cell::Integer(low), Cell::Integer(high), Cell::Integer(value)] => {
                Ok((low..=high).contains(&value).into())
            }
            [Cell::Integer(next), Cell::Integer(last), variable @ Cell::Variable(_)] => {
                if next <= last {
                    self.choose(Retry::Between { variable, next, last });
                }
                Ok(Flow::Fail)
            }
            _ => invalid("between/3 needs integers"),
        }
    }

    pub(super) fn unify_with_list(&mut self, term: Cell, items: &[Cell]) -> Result<bool, Halt> {
        self.heap.charge(items.len(), 4 * size_of_val(items))?;
        let list = self.heap.list(items);
        self.heap.unify(term, list)
    }
}

fn cannot_unify(machine: &mut Machine, _: &Program, [a, b, _]: [Cell; 3]) -> Result<bool, Halt> {
    let mark = machine.heap.trail.len();
    let unifies = machine.heap.unify(a, b)?;
    machine.heap.undo(mark);
    Ok(!unifies)
}

fn is(machine: &mut Machine, program: &Program, [result, expression, _]: [Cell; 3]) -> Result<bool, Halt> {
    let value = arithmetic::evaluate(&mut machine.heap, &program.symbols, expression)?;
    machine.heap.unify(result, value)
}

fn compare(machine: &mut Machine, program: &Program, [order, a, b]: [Cell; 3]) -> Result<bool, Halt> {
    let name = ["<", "=", ">"][(machine.heap.compare(&program.symbols, a, b)? as i8 + 1) as usize];
    let name = machine.heap.symbols.intern(&program.symbols, name);
    machine.heap.unify(order, Cell::Atom(name))
}

fn functor(machine: &mut Machine, _: &Program, [term, name, arity]: [Cell; 3]) -> Result<bool, Halt> {
    let heap = &mut machine.heap;
    match (term, name, arity) {
        (Cell::Variable(_), Cell::Variable(_) | Cell::Compound(_), _) => {
            invalid("functor/3 needs a term, or a name and an arity")
        }
        (Cell::Variable(_), _, Cell::Integer(0)) => heap.unify(term, name),
        (Cell::Variable(_), Cell::Atom(name), Cell::Integer(arity @ 1..)) => {
            heap.charge(0, (arity as usize).saturating_mul(3 * size_of::<Cell>()))?;
            heap.charge(arity as usize, 0)?;
            let arguments: Vec<_> = (0..arity).map(|_| heap.variable()).collect();
            let built = heap.compound(name, &arguments);
            heap.unify(term, built)
        }
        (Cell::Variable(_), ..) => invalid("functor/3 needs a term, or a name and an arity"),
        _ => {
            let (own, count) =
                heap.parts(term).map_or((term, 0), |(own, arguments)| (Cell::Atom(own), arguments.len()));
            Ok(heap.unify(name, own)? && heap.unify(arity, Cell::Integer(count as i64))?)
        }
    }
}

fn arg(machine: &mut Machine, _: &Program, [number, term, argument]: [Cell; 3]) -> Result<bool, Halt> {
    let (Cell::Integer(number), Cell::Compound(_)) = (number, term) else {
        return invalid("arg/3 needs a number and a compound term");
    };
    let found = machine
        .heap
        .parts(term)
        .filter(|_| number > 0)
        .and_then(|(_, mut arguments)| arguments.nth(number as usize - 1));
    found.map_or(Ok(false), |at| machine.heap.unify(argument, machine.heap.cells[at]))
}

fn univ(machine: &mut Machine, _: &Program, [term, list, _]: [Cell; 3]) -> Result<bool, Halt> {
    let heap = &mut machine.heap;
    if !matches!(term, Cell::Variable(_)) {
        let items = heap
            .parts(term)
            .map_or(vec![term], |(name, arguments)| [&[Cell::Atom(name)], &heap.cells[arguments]].concat());
        return machine.unify_with_list(list, &items);
    }
    let (items, tail) = heap.items(list)?;
    let built = match (items.first().map(|name| heap.resolve(*name)), items.len(), tail) {
        (Some(alone), 1, Cell::Atom(NIL)) if !matches!(alone, Cell::Variable(_)) => alone,
        (Some(Cell::Atom(name)), _, Cell::Atom(NIL)) => heap.compound(name, &items[1..]),
        _ => return invalid("`=..` needs a term, or a list that begins with a name"),
    };
    heap.unify(term, built)
}

fn copy_term(machine: &mut Machine, _: &Program, [term, copy, _]: [Cell; 3]) -> Result<bool, Halt> {
    let (block, _) = machine.heap.copy(term)?;
    let fresh = machine.heap.load(&block);
    machine.heap.unify(copy, fresh)
}

fn term_variables(machine: &mut Machine, _: &Program, [term, list, _]: [Cell; 3]) -> Result<bool, Halt> {
    let (_, variables) = machine.heap.copy(term)?;
    machine.unify_with_list(list, &variables)
}

fn error(machine: &mut Machine, program: &Program, [cause, ..]: [Cell; 3]) -> Result<bool, Halt> {
    let (cause, _) = machine.heap.parts(cause).unwrap_or_default();
    invalid(machine.heap.symbols.name(&program.symbols, cause))
}

fn skip_list(machine: &mut Machine, _: &Program, [list, count, tail]: [Cell; 3]) -> Result<bool, Halt> {
    let (items, rest) = machine.heap.items(list)?;
    Ok(machine.heap.unify(count, Cell::Integer(items.len() as i64))? && machine.heap.unify(tail, rest)?)
}
