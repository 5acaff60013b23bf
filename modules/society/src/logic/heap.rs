//! Terms as cells in one vector: binding, unifying, comparing and copying them, without recursion.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Term;

/// A step is worth this many visits of a cell.
pub(super) const VISITS_PER_STEP: u64 = 8;

pub(super) type Symbol = u32;
pub(super) const NIL: Symbol = 0;
pub(super) const CONS: Symbol = 1;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Cell {
    /// A variable is unbound while it points at itself.
    Variable(u32),
    Atom(Symbol),
    Integer(i64),
    Float(f64),
    Text(Symbol),
    /// Points at a `Functor`, which its arguments follow.
    Compound(u32),
    Functor(Symbol, u32),
}

impl Cell {
    fn moved(self, by: u32) -> Self {
        match self {
            Self::Variable(at) => Self::Variable(at + by),
            Self::Compound(at) => Self::Compound(at + by),
            other => other,
        }
    }
}

/// Why the machine cannot go on.
pub(super) enum Halt {
    Steps,
    Memory,
    Unknown(String),
    Invalid(String),
}

/// Names by number. A query's own continue those of its rules.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Symbols {
    first: Symbol,
    names: Vec<Arc<str>>,
    numbers: BTreeMap<Arc<str>, Symbol>,
    bytes: usize,
}

impl Symbols {
    pub fn new() -> Self {
        // The empty list is not the atom `'[]'`.
        Self { names: vec!["[]".into(), "[|]".into()], ..Self::default() }
    }

    pub fn after(base: &Self) -> Self {
        Self { first: base.names.len() as Symbol, ..Self::default() }
    }

    pub fn find(&self, name: &str) -> Option<Symbol> {
        self.numbers.get(name).copied()
    }

    pub fn intern(&mut self, base: &Self, name: &str) -> Symbol {
        base.find(name).or(self.find(name)).unwrap_or_else(|| {
            let (symbol, name) = (self.first + self.names.len() as Symbol, Arc::<str>::from(name));
            self.bytes += name.len() + 4 * size_of::<Arc<str>>();
            self.numbers.insert(name.clone(), symbol);
            self.names.push(name);
            symbol
        })
    }

    pub fn name<'a>(&'a self, base: &'a Self, symbol: Symbol) -> &'a Arc<str> {
        symbol
            .checked_sub(self.first)
            .map_or_else(|| &base.names[symbol as usize], |own| &self.names[own as usize])
    }
}

/// A term apart from any heap. Its first cell is the term, and addresses count from there.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Block(pub Vec<Cell>);

impl Block {
    /// Also gives the addresses of the named variables.
    pub fn of(term: &Term, intern: &mut dyn FnMut(&str) -> Symbol) -> (Self, BTreeMap<Arc<str>, u32>) {
        let (mut cells, mut variables, mut pending) =
            (vec![Cell::Atom(NIL)], BTreeMap::new(), vec![(0, term)]);
        while let Some((mut slot, term)) = pending.pop() {
            let mut open = |slot: usize, name, arity: usize| {
                let at = cells.len();
                cells[slot] = Cell::Compound(at as u32);
                cells.push(Cell::Functor(name, arity as u32));
                cells.resize(at + 1 + arity, Cell::Atom(NIL));
                at + 1
            };
            let first_child = pending.len();
            match term {
                Term::Compound(name, arguments) => {
                    pending.extend((open(slot, intern(name), arguments.len())..).zip(arguments))
                }
                Term::List(items, tail) => {
                    for item in items {
                        let head = open(slot, CONS, 2);
                        pending.push((head, item));
                        slot = head + 1;
                    }
                    pending.extend(tail.as_deref().map(|tail| (slot, tail)));
                }
                Term::Atom(name) => cells[slot] = Cell::Atom(intern(name)),
                Term::Text(text) => cells[slot] = Cell::Text(intern(text)),
                Term::Integer(value) => cells[slot] = Cell::Integer(*value),
                Term::Float(value) => cells[slot] = Cell::Float(*value),
                Term::Variable(name) if &**name == "_" => cells[slot] = Cell::Variable(slot as u32),
                Term::Variable(name) => {
                    cells[slot] = Cell::Variable(*variables.entry(name.clone()).or_insert(slot as u32))
                }
            }
            pending[first_child..].reverse();
        }
        (Self(cells), variables)
    }

    pub fn bytes(&self) -> usize {
        size_of::<Self>() + size_of_val(self.0.as_slice())
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Heap {
    pub cells: Vec<Cell>,
    pub trail: Vec<u32>,
    pub symbols: Symbols,
    pub visits: u64,
    pub max_visits: u64,
    /// The memory that the budget leaves for cells, symbols and scratch space.
    pub max_bytes: usize,
}

impl Heap {
    pub fn new(symbols: Symbols) -> Self {
        Self { cells: Vec::new(), trail: Vec::new(), symbols, visits: 0, max_visits: 0, max_bytes: 0 }
    }

    /// Counts work, while this much scratch memory is in use.
    pub fn charge(&mut self, visits: usize, scratch_bytes: usize) -> Result<(), Halt> {
        self.visits += visits as u64;
        let own =
            size_of_val(self.cells.as_slice()) + size_of_val(self.trail.as_slice()) + self.symbols.bytes;
        match () {
            () if self.visits > self.max_visits => Err(Halt::Steps),
            () if own.saturating_add(scratch_bytes) > self.max_bytes => Err(Halt::Memory),
            () => Ok(()),
        }
    }

    pub fn resolve(&mut self, mut cell: Cell) -> Cell {
        while let Cell::Variable(at) = cell
            && self.cells[at as usize] != cell
        {
            cell = self.cells[at as usize];
            self.visits += 1;
        }
        cell
    }

    /// The name and the addresses of the arguments of a resolved atom or compound term.
    pub fn parts(&self, cell: Cell) -> Option<(Symbol, std::ops::Range<usize>)> {
        match cell {
            Cell::Atom(name) => Some((name, 0..0)),
            Cell::Compound(at) => match self.cells[at as usize] {
                Cell::Functor(name, arity) => Some((name, at as usize + 1..(at + 1 + arity) as usize)),
                _ => None,
            },
            _ => None,
        }
    }

    pub fn load(&mut self, block: &Block) -> Cell {
        let base = self.cells.len();
        self.visits += block.0.len() as u64 / 4;
        self.cells.extend(block.0.iter().map(|cell| cell.moved(base as u32)));
        self.cells[base]
    }

    pub fn variable(&mut self) -> Cell {
        let cell = Cell::Variable(self.cells.len() as u32);
        self.cells.push(cell);
        cell
    }

    pub fn compound(&mut self, name: Symbol, arguments: &[Cell]) -> Cell {
        let at = self.cells.len() as u32;
        self.cells.push(Cell::Functor(name, arguments.len() as u32));
        self.cells.extend(arguments);
        Cell::Compound(at)
    }

    pub fn list(&mut self, items: &[Cell]) -> Cell {
        items.iter().rev().fold(Cell::Atom(NIL), |tail, &item| self.compound(CONS, &[item, tail]))
    }

    /// A list's items, and whatever ends it.
    pub fn items(&mut self, list: Cell) -> Result<(Vec<Cell>, Cell), Halt> {
        let (mut items, mut rest) = (Vec::new(), self.resolve(list));
        while let Some((CONS, pair)) = self.parts(rest).filter(|(_, pair)| pair.len() == 2) {
            self.charge(1, size_of_val(items.as_slice()))?;
            items.push(self.cells[pair.start]);
            rest = self.resolve(self.cells[pair.start + 1]);
        }
        Ok((items, rest))
    }

    /// Unbinds the variables that were bound since the trail had this length.
    pub fn undo(&mut self, mark: usize) {
        for at in self.trail.drain(mark..) {
            self.cells[at as usize] = Cell::Variable(at);
        }
    }

    pub fn unify(&mut self, a: Cell, b: Cell) -> Result<bool, Halt> {
        let differ = |heap: &mut Self, a, b| {
            let (at, value) = match (a, b) {
                (Cell::Variable(a), Cell::Variable(b)) => (a.max(b), Cell::Variable(a.min(b))),
                (Cell::Variable(at), value) | (value, Cell::Variable(at)) => (at, value),
                _ => return Some(()),
            };
            heap.cells[at as usize] = value;
            heap.trail.push(at);
            None
        };
        Ok(self.first_difference(a, b, differ)?.is_none())
    }

    /// Prolog's standard order of terms.
    pub fn compare(&mut self, base: &Symbols, a: Cell, b: Cell) -> Result<Ordering, Halt> {
        let differ = |heap: &mut Self, a, b| {
            let rank = |cell| match cell {
                Cell::Variable(_) => 0,
                Cell::Integer(_) | Cell::Float(_) => 1,
                Cell::Text(_) => 2,
                Cell::Atom(NIL) => 3,
                Cell::Atom(_) => 4,
                Cell::Compound(_) | Cell::Functor(..) => 5,
            };
            let name = |symbol| heap.symbols.name(base, symbol);
            let outside =
                |cell| heap.parts(cell).map(|(symbol, arguments)| (arguments.len(), name(symbol), symbol));
            Some(rank(a).cmp(&rank(b)).then_with(|| match (a, b) {
                (Cell::Variable(a), Cell::Variable(b)) => a.cmp(&b),
                (Cell::Integer(a), Cell::Integer(b)) => a.cmp(&b),
                (Cell::Float(a), Cell::Float(b)) => a.total_cmp(&b),
                (Cell::Float(a), Cell::Integer(b)) => (a + 0.0).total_cmp(&(b as f64)).then(Ordering::Less),
                (Cell::Integer(a), Cell::Float(b)) => {
                    (a as f64).total_cmp(&(b + 0.0)).then(Ordering::Greater)
                }
                (Cell::Text(a), Cell::Text(b)) => name(a).cmp(name(b)),
                _ => outside(a).cmp(&outside(b)),
            }))
        };
        Ok(self.first_difference(a, b, differ)?.unwrap_or(Ordering::Equal))
    }

    /// Walks two terms from left to right, until `differ` objects to two parts with different outsides.
    fn first_difference<T>(
        &mut self,
        a: Cell,
        b: Cell,
        differ: impl Fn(&mut Self, Cell, Cell) -> Option<T>,
    ) -> Result<Option<T>, Halt> {
        // Runs of arguments that are still to walk: their two addresses and their length.
        let (mut runs, mut run, mut pair) = (Vec::new(), (0, 0, 0), (a, b));
        loop {
            self.charge(1, size_of_val(runs.as_slice()))?;
            match (self.resolve(pair.0), self.resolve(pair.1)) {
                (Cell::Float(a), Cell::Float(b)) if a.to_bits() == b.to_bits() => {}
                (a, b) if a == b && !matches!(a, Cell::Float(_)) => {}
                (Cell::Compound(a), Cell::Compound(b))
                    if self.cells[a as usize] == self.cells[b as usize] =>
                {
                    runs.extend((run.2 > 0).then_some(run));
                    run = (
                        a as usize + 1,
                        b as usize + 1,
                        self.parts(Cell::Compound(a)).map_or(0, |parts| parts.1.len()),
                    );
                }
                (a, b) => {
                    if let Some(difference) = differ(self, a, b) {
                        return Ok(Some(difference));
                    }
                }
            }
            let Some(next) = Some(run).filter(|run| run.2 > 0).or_else(|| runs.pop()) else {
                return Ok(None);
            };
            (pair, run) = ((self.cells[next.0], self.cells[next.1]), (next.0 + 1, next.1 + 1, next.2 - 1));
        }
    }

    /// A copy of a term, and its variables from left to right.
    pub fn copy(&mut self, term: Cell) -> Result<(Block, Vec<Cell>), Halt> {
        let (mut cells, mut pending) = (vec![term], vec![0]);
        let (mut renamed, mut variables) = (BTreeMap::new(), Vec::new());
        while let Some(slot) = pending.pop() {
            self.charge(1, size_of_val(cells.as_slice()) + size_of_val(pending.as_slice()))?;
            cells[slot] = match self.resolve(cells[slot]) {
                variable @ Cell::Variable(at) => Cell::Variable(*renamed.entry(at).or_insert_with(|| {
                    variables.push(variable);
                    slot as u32
                })),
                compound @ Cell::Compound(at) => {
                    let (start, end) = (cells.len(), self.parts(compound).map_or(0, |parts| parts.1.end));
                    cells.extend(&self.cells[at as usize..end]);
                    pending.extend((start + 1..cells.len()).rev());
                    Cell::Compound(start as u32)
                }
                other => other,
            };
        }
        Ok((Block(cells), variables))
    }
}
