//! Resolution with backtracking: the goals that are still to prove, and the choices that are still open.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::heap::{Block, Cell, Halt, Heap, Symbol, Symbols, VISITS_PER_STEP};
use super::host::{Answer, Host, Reply};
use super::rules::{Definition, Outside, Program};
use super::{Budget, QueryError, Rules};
use crate::Term;

const STEPS_BETWEEN_CHECKPOINTS: u64 = 1000;
/// Addresses have 32 bits.
const MAX_MEMORY_BYTES: usize = u32::MAX as usize;
/// The variable that a `do` binds, in the term that a query is loaded as.
const JOB: Cell = Cell::Variable(2);
/// Predicates that a Prolog programmer may reach for.
const LEFT_OUT: [&str; 13] = [
    "assert",
    "asserta",
    "assertz",
    "retract",
    "retractall",
    "write",
    "writeln",
    "print",
    "format",
    "nl",
    "read",
    "catch",
    "throw",
];

pub(crate) enum Progress {
    Solved(Answer),
    /// At a checkpoint.
    Paused,
    /// For the host.
    Waiting,
    Exhausted,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) enum Task {
    /// A `!` in the goal cuts back to this many choices.
    Prove(Cell, usize),
    CutTo(usize),
    /// Adds a copy of the term to the bag of the choice at this position, and fails.
    Collect(Cell, usize),
    Fail,
}

/// A task, and the position of the frame that follows it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Frame(Task, Option<u32>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Credit {
    Rule {
        predicate: u32,
        clause: u32,
    },
    /// A rule of another facilitator.
    ForeignRule(Symbol),
    Solver(Symbol),
}

/// What to do on backtracking.
#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Retry {
    Clause {
        goal: Cell,
        predicate: usize,
        clause: usize,
    },
    /// The answers that are left, last first, each with its job.
    Answers(Cell, Vec<(Block, Option<Block>, Vec<Credit>)>),
    Task(Task),
    Between {
        variable: Cell,
        next: i64,
        last: i64,
    },
    /// The goal of a negation has failed.
    Negation,
    Bag {
        result: Cell,
        items: Vec<Block>,
        credits: BTreeSet<Credit>,
    },
    /// A look ahead is over. This goal would start another.
    Ahead(Cell),
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Choice {
    pub retry: Retry,
    next: Option<u32>,
    cells: usize,
    trail: usize,
    frames: usize,
    credits: usize,
    /// The memory that this choice and all older ones hold.
    held_bytes: usize,
}

pub(super) enum Flow {
    Go,
    Fail,
    /// The goal has to be tried again later.
    Wait,
}

impl From<bool> for Flow {
    fn from(holds: bool) -> Self {
        if holds { Self::Go } else { Self::Fail }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Machine {
    pub budget: Budget,
    pub(super) heap: Heap,
    pub(super) choices: Vec<Choice>,
    /// During a look ahead: whether it has skipped a goal whose answer is pending.
    pub(super) ahead: Option<bool>,
    frames: Vec<Frame>,
    next: Option<u32>,
    failing: bool,
    next_checkpoint: u64,
    template: Cell,
    variables: Vec<(Arc<str>, u32)>,
    credits: Vec<Credit>,
    credited: BTreeSet<Credit>,
    bagged_bytes: usize,
    /// The user's predicate that was entered last, for messages.
    entered: Option<usize>,
}

impl Machine {
    /// Each answer is an instance of `template`, which shares variables with `goal`.
    pub fn new(rules: &Rules, goal: &Term, template: &Term, budget: Budget) -> Self {
        let mut heap = Heap::new(Symbols::after(&rules.0.symbols));
        let whole = Term::compound("query", [Term::Variable("_".into()), goal.clone(), template.clone()]);
        let (block, variables) = Block::of(&whole, &mut |name| heap.symbols.intern(&rules.0.symbols, name));
        heap.load(&block);
        let mut variables: Vec<_> = variables.into_iter().collect();
        variables.sort_by_key(|(name, at)| (name.starts_with('_'), *at));
        Self {
            budget,
            frames: vec![Frame(Task::Prove(heap.cells[3], 0), None)],
            template: heap.cells[4],
            heap,
            choices: Vec::new(),
            ahead: None,
            next: Some(0),
            failing: false,
            next_checkpoint: STEPS_BETWEEN_CHECKPOINTS,
            variables,
            credits: Vec::new(),
            credited: BTreeSet::new(),
            bagged_bytes: 0,
            entered: None,
        }
    }

    /// Gives up the remaining solutions.
    pub fn finish(&mut self) {
        self.choices.clear();
        self.failing = true;
    }

    pub fn steps(&self) -> u64 {
        self.heap.visits / VISITS_PER_STEP
    }

    /// Runs to the next solution, checkpoint or pending answer. `rules` must be those of `new`.
    pub fn run(&mut self, rules: &Rules, host: &mut dyn Host) -> Result<Progress, QueryError> {
        self.heap.max_visits = self.budget.steps.saturating_mul(VISITS_PER_STEP);
        while self.steps() < self.next_checkpoint {
            match self.step(&rules.0, host) {
                Ok(None) => {}
                Ok(Some(progress)) => return Ok(progress),
                // A look ahead works on incomplete answers. The real pass raises the error if it is one.
                Err(Halt::Invalid(_) | Halt::Unknown(_)) if self.ahead.is_some() => self.failing = true,
                Err(halt) => {
                    self.finish();
                    return Err(self.explain(&rules.0, halt));
                }
            }
        }
        self.next_checkpoint = self.steps() + STEPS_BETWEEN_CHECKPOINTS;
        Ok(Progress::Paused)
    }

    fn step(&mut self, program: &Program, host: &mut dyn Host) -> Result<Option<Progress>, Halt> {
        if self.failing && self.choices.is_empty() {
            return Ok(Some(Progress::Exhausted));
        }
        let held = self.choices.last().map_or(0, |choice| choice.held_bytes) + self.bagged_bytes;
        let others = held + size_of_val(self.frames.as_slice()) + size_of_val(self.choices.as_slice());
        self.heap.max_bytes = self.budget.memory_bytes.min(MAX_MEMORY_BYTES).saturating_sub(others);
        self.heap.charge(VISITS_PER_STEP as usize, 0)?;
        if self.failing {
            self.failing = !self.backtrack(program)?;
            return Ok(None);
        }
        let Some(task) = self.pop() else {
            self.failing = true;
            return Ok(Some(Progress::Solved(self.answer(program)?)));
        };
        match self.perform(task, program, host)? {
            Flow::Go => {}
            Flow::Fail => self.failing = true,
            Flow::Wait => {
                self.push(task);
                return Ok(Some(Progress::Waiting));
            }
        }
        Ok(None)
    }

    pub(super) fn push(&mut self, task: Task) {
        self.frames.push(Frame(task, self.next));
        self.next = Some(self.frames.len() as u32 - 1);
    }

    fn pop(&mut self) -> Option<Task> {
        let at = self.next? as usize;
        let Frame(task, next) = self.frames[at];
        self.next = next;
        // Frames point only at older ones, so those that no choice keeps are free again.
        self.frames.truncate(at.max(self.choices.last().map_or(0, |choice| choice.frames)));
        Some(task)
    }

    pub(super) fn choose(&mut self, retry: Retry) {
        self.choose_holding(retry, 0);
    }

    fn choose_holding(&mut self, retry: Retry, bytes: usize) {
        self.choices.push(Choice {
            retry,
            next: self.next,
            cells: self.heap.cells.len(),
            trail: self.heap.trail.len(),
            frames: self.frames.len(),
            credits: self.credits.len(),
            held_bytes: bytes + self.choices.last().map_or(0, |choice| choice.held_bytes),
        });
    }

    fn perform(&mut self, task: Task, program: &Program, host: &mut dyn Host) -> Result<Flow, Halt> {
        let (goal, cut) = match task {
            // A variable in a goal's place is opaque to cuts.
            Task::Prove(goal @ Cell::Variable(_), _) => (self.heap.resolve(goal), self.choices.len()),
            Task::Prove(goal, cut) => (goal, cut),
            Task::CutTo(count) => {
                self.choices.truncate(count);
                return Ok(Flow::Go);
            }
            Task::Collect(template, position) => {
                let (copy, _) = self.heap.copy(template)?;
                if let Choice { retry: Retry::Bag { items, credits, .. }, credits: before, .. } =
                    &mut self.choices[position]
                {
                    self.bagged_bytes += copy.bytes();
                    items.push(copy);
                    credits.extend(&self.credits[*before..]);
                }
                return Ok(Flow::Fail);
            }
            Task::Fail => return Ok(Flow::Fail),
        };
        let Some((name, arguments)) = self.heap.parts(goal) else {
            return Err(self.not_callable(program, goal));
        };
        match program.definitions.get(&(name, arguments.len())) {
            Some(&Definition::Builtin(builtin)) => self.builtin(builtin, program, host, goal, cut),
            Some(&Definition::Clauses(at)) if !program.predicates[at].clauses.is_empty() => {
                Ok(self.resolve(program, goal, at, 0)?.into())
            }
            declared => self.ask_host(program, host, goal, declared.is_some()),
        }
    }

    /// Tries the first clause from `from` on that may match.
    fn resolve(&mut self, program: &Program, goal: Cell, at: usize, from: usize) -> Result<bool, Halt> {
        let (predicate, cut) = (&program.predicates[at], self.choices.len());
        let first = self.heap.parts(goal).and_then(|(_, mut arguments)| arguments.next());
        let first = first
            .map(|at| self.heap.resolve(self.heap.cells[at]))
            .and_then(|first| Outside::of(first, &self.heap.cells));
        let Some(position) = predicate.next_clause(first, from) else { return Ok(false) };
        if let Some(clause) = predicate.next_clause(first, position + 1) {
            self.choose(Retry::Clause { goal, predicate: at, clause });
        }
        let clause = &predicate.clauses[position];
        let loaded = self.heap.load(&clause.block);
        let (Cell::Compound(neck), true) = (loaded, clause.is_rule) else {
            return self.heap.unify(loaded, goal);
        };
        if !predicate.in_library {
            self.entered = Some(at);
            self.credit([Credit::Rule { predicate: at as u32, clause: position as u32 }]);
        }
        self.push(Task::Prove(self.heap.cells[neck as usize + 2], cut));
        self.heap.unify(self.heap.cells[neck as usize + 1], goal)
    }

    fn ask_host(
        &mut self,
        program: &Program,
        host: &mut dyn Host,
        goal: Cell,
        declared: bool,
    ) -> Result<Flow, Halt> {
        let asked = self.heap.export(&program.symbols, goal, BTreeMap::new())?;
        let answers = match (host.call(&asked, self.ahead.is_some()), &mut self.ahead) {
            (Reply::Answers(answers), _) => answers,
            (Reply::Pending, None) => return Ok(Flow::Wait),
            (Reply::Pending, Some(skipped)) => {
                *skipped = true;
                return Ok(Flow::Fail);
            }
            (Reply::Unknown, _) if declared => return Ok(Flow::Fail),
            (Reply::Unknown, _) => return Err(Halt::Unknown(asked.indicator())),
        };
        let (mut blocks, mut bytes) = (Vec::new(), 0);
        for Answer { instance, job, rules, solvers } in answers.iter().rev() {
            let mut intern = |name: &str| self.heap.symbols.intern(&program.symbols, name);
            let (block, _) = Block::of(instance, &mut intern);
            let job = job.as_ref().map(|job| Block::of(job, &mut intern).0);
            let mut credits: Vec<_> = solvers.iter().map(|solver| Credit::Solver(intern(solver))).collect();
            credits.extend(rules.iter().map(|rule| Credit::ForeignRule(intern(rule))));
            bytes += block.bytes();
            self.heap.charge(block.0.len(), bytes)?;
            blocks.push((block, job, credits));
        }
        self.choose_holding(Retry::Answers(goal, blocks), bytes);
        Ok(Flow::Fail)
    }

    /// Takes up the newest choice. Returns whether that succeeded.
    fn backtrack(&mut self, program: &Program) -> Result<bool, Halt> {
        let Some(choice) = self.choices.pop() else { return Ok(false) };
        self.heap.undo(choice.trail);
        self.heap.cells.truncate(choice.cells);
        self.frames.truncate(choice.frames);
        self.credits.drain(choice.credits..).for_each(|credit| _ = self.credited.remove(&credit));
        self.next = choice.next;
        match choice.retry {
            Retry::Clause { goal, predicate, clause } => {
                return self.resolve(program, goal, predicate, clause);
            }
            Retry::Answers(goal, mut left) => {
                let Some((answer, job, credits)) = left.pop() else { return Ok(false) };
                self.choices.push(Choice { retry: Retry::Answers(goal, left), ..choice });
                self.credit(credits);
                let (answer, job) = (self.heap.load(&answer), job.map(|job| self.heap.load(&job)));
                return Ok(self.heap.unify(answer, goal)? && job.map_or(Ok(true), |job| self.assign(job))?);
            }
            Retry::Between { variable, next, last } => {
                if next < last {
                    self.choose(Retry::Between { variable, next: next + 1, last });
                }
                return self.heap.unify(variable, Cell::Integer(next));
            }
            Retry::Bag { result, items, credits } => {
                self.bagged_bytes -= items.iter().map(Block::bytes).sum::<usize>();
                self.credit(credits);
                let items: Vec<_> = items.into_iter().map(|item| self.heap.load(&item)).collect();
                let list = self.heap.list(&items);
                return self.heap.unify(result, list);
            }
            Retry::Task(task) => self.push(task),
            Retry::Ahead(again) if self.ahead.take() == Some(true) => self.push(Task::Prove(again, 0)),
            Retry::Ahead(_) | Retry::Negation => {}
        }
        Ok(true)
    }

    fn credit(&mut self, credits: impl IntoIterator<Item = Credit>) {
        self.credits.extend(credits.into_iter().filter(|credit| self.credited.insert(*credit)));
    }

    /// Lets the present solution give out a job.
    pub(super) fn assign(&mut self, job: Cell) -> Result<bool, Halt> {
        self.heap.charge(self.choices.len(), 0)?;
        if self.choices.iter().any(|choice| matches!(choice.retry, Retry::Negation | Retry::Bag { .. })) {
            return Err(Halt::Invalid("`do` cannot stand inside a negation, `forall` or `findall`".into()));
        }
        match self.heap.resolve(JOB) {
            Cell::Variable(_) => self.heap.unify(JOB, job),
            _ => Err(Halt::Invalid("a request gives out one job, and this is its second `do`".into())),
        }
    }

    fn answer(&mut self, program: &Program) -> Result<Answer, Halt> {
        let mut names = BTreeMap::new();
        for (name, at) in self.variables.iter().filter(|(name, _)| !name.starts_with("_G")) {
            if let Cell::Variable(unbound) = self.heap.resolve(Cell::Variable(*at)) {
                names.entry(unbound).or_insert_with(|| name.clone());
            }
        }
        let job = Some(self.heap.export(&program.symbols, JOB, BTreeMap::new())?)
            .filter(|job| job.name().is_some());
        let instance = self.heap.export(&program.symbols, self.template, names)?;
        let mut answer = Answer { instance, job, rules: Vec::new(), solvers: Vec::new() };
        self.heap.charge(self.credits.len(), 0)?;
        for credit in &self.credits {
            match *credit {
                Credit::ForeignRule(rule) => {
                    answer.rules.push(self.heap.symbols.name(&program.symbols, rule).to_string())
                }
                Credit::Solver(name) => {
                    answer.solvers.push(self.heap.symbols.name(&program.symbols, name).to_string())
                }
                Credit::Rule { predicate, clause } => {
                    let predicate = &program.predicates[predicate as usize];
                    let line = predicate.clauses[clause as usize].line;
                    answer.rules.push(format!("{}/{}, line {line}", predicate.name, predicate.arity));
                }
            }
        }
        Ok(answer)
    }

    pub(super) fn not_callable(&mut self, program: &Program, goal: Cell) -> Halt {
        match self.heap.export(&program.symbols, goal, BTreeMap::new()) {
            Ok(Term::Variable(_)) => Halt::Invalid("a goal is a variable that has no value".into()),
            Ok(term) => {
                Halt::Invalid(format!("{} is not a goal", crate::position::excerpt(term.to_string())))
            }
            Err(halt) => halt,
        }
    }

    fn explain(&self, program: &Program, halt: Halt) -> QueryError {
        let entered = self.entered.map(|at| &program.predicates[at]);
        let rule = entered.map(|predicate| format!("{}/{}", predicate.name, predicate.arity));
        let place = || rule.clone().unwrap_or("the goal".into());
        match halt {
            Halt::Steps => QueryError::Steps(self.budget.steps, place()),
            Halt::Memory => QueryError::Memory(self.budget.memory_bytes, place()),
            Halt::Unknown(predicate) if predicate == "can_do/3" => {
                QueryError::Invalid("`do` needs a fleet to ask".into())
            }
            Halt::Unknown(predicate)
                if LEFT_OUT.iter().any(|name| predicate.split('/').next() == Some(name)) =>
            {
                QueryError::Invalid(format!(
                    "{predicate} is not supported: rules have no output, exceptions or database, and only give solutions"
                ))
            }
            Halt::Unknown(predicate) => QueryError::Unknown(predicate),
            Halt::Invalid(cause) => QueryError::Invalid(
                cause + &rule.map(|rule| format!(" (the last rule entered was {rule})")).unwrap_or_default(),
            ),
        }
    }
}
