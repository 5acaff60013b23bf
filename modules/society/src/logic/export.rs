//! Turns the heap's cells into terms again. It recurses, but only as deep as a term may nest.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::heap::{CONS, Cell, Halt, Heap, NIL, Symbols};
use crate::{MAX_TERM_DEPTH, Term};

/// Leaves room for the terms that a message puts around an answer.
const MAX_ANSWER_DEPTH: usize = MAX_TERM_DEPTH - 10;

impl Heap {
    /// Variables without a name in `names` become `_G0`, `_G1` and so on.
    pub fn export(
        &mut self,
        base: &Symbols,
        term: Cell,
        names: BTreeMap<u32, Arc<str>>,
    ) -> Result<Term, Halt> {
        Export { heap: self, base, names, unnamed: 0, bytes: 0 }.term(term, 0)
    }
}

struct Export<'a> {
    heap: &'a mut Heap,
    base: &'a Symbols,
    names: BTreeMap<u32, Arc<str>>,
    unnamed: usize,
    bytes: usize,
}

impl Export<'_> {
    fn term(&mut self, cell: Cell, depth: usize) -> Result<Term, Halt> {
        if depth > MAX_ANSWER_DEPTH {
            return Err(Halt::Invalid(format!(
                "an answer is cyclic, or nests deeper than the limit of {MAX_ANSWER_DEPTH}"
            )));
        }
        self.bytes += size_of::<Term>();
        self.heap.charge(1, self.bytes)?;
        let cell = self.heap.resolve(cell);
        let mut name = |symbol| {
            let name = self.heap.symbols.name(self.base, symbol).clone();
            // Shared here, but not once it is written out.
            self.bytes += name.len();
            name
        };
        Ok(match (cell, self.heap.parts(cell)) {
            (Cell::Integer(value), _) => Term::Integer(value),
            (Cell::Float(value), _) => Term::Float(value),
            (Cell::Text(text), _) => Term::Text(name(text)),
            (Cell::Variable(at), _) => {
                Term::Variable(Arc::clone(self.names.entry(at).or_insert_with(|| {
                    self.unnamed += 1;
                    format!("_G{}", self.unnamed - 1).into()
                })))
            }
            (Cell::Atom(NIL), _) | (_, None) => Term::list([]),
            (Cell::Atom(atom), _) => Term::Atom(name(atom)),
            (_, Some((CONS, pair))) if pair.len() == 2 => {
                let (items, tail) = self.heap.items(cell)?;
                let items =
                    items.into_iter().map(|item| self.term(item, depth + 1)).collect::<Result<_, _>>()?;
                Term::list_with_tail(items, self.term(tail, depth + 1)?)
            }
            (_, Some((functor, arguments))) => {
                let functor = name(functor);
                Term::Compound(
                    functor,
                    arguments
                        .map(|at| self.term(self.heap.cells[at], depth + 1))
                        .collect::<Result<_, _>>()?,
                )
            }
        })
    }
}
