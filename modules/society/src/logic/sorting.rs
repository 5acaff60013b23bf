//! Sorts lists by the standard order of terms, within the budget.

use super::builtins::invalid;
use super::heap::{Cell, Halt, NIL};
use super::machine::Machine;
use super::rules::Program;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sorting {
    KeepAll,
    Unique,
    ByKey,
}

pub(super) fn sort(
    machine: &mut Machine,
    program: &Program,
    [list, sorted, _]: [Cell; 3],
    sorting: Sorting,
) -> Result<bool, Halt> {
    let heap = &mut machine.heap;
    let (items, Cell::Atom(NIL)) = heap.items(list)? else { return invalid("only a list can be sorted") };
    let keyed = items.into_iter().map(|item| {
        let item = heap.resolve(item);
        match heap.parts(item) {
            _ if sorting != Sorting::ByKey => Ok((item, item)),
            Some((name, pair)) if pair.len() == 2 && &**heap.symbols.name(&program.symbols, name) == "-" => {
                Ok((heap.cells[pair.start], item))
            }
            _ => invalid("keysort/2 needs pairs such as `3-a`"),
        }
    });
    let mut keyed = keyed.collect::<Result<Vec<_>, _>>()?;
    // The standard library's sort cannot be stopped half-way.
    let mut width = 1;
    while width < keyed.len() {
        let mut merged = Vec::with_capacity(keyed.len());
        for both in keyed.chunks(2 * width) {
            let (mut left, mut right) = both.split_at(width.min(both.len()));
            while let ([a, ..], [b, ..]) = (left, right) {
                let side =
                    if heap.compare(&program.symbols, a.0, b.0)?.is_le() { &mut left } else { &mut right };
                merged.extend(side.split_off_first());
            }
            merged.extend(left.iter().chain(right));
        }
        (keyed, width) = (merged, 2 * width);
    }
    let mut items = Vec::new();
    for (_, item) in keyed {
        match items.last() {
            Some(&last)
                if sorting == Sorting::Unique && heap.compare(&program.symbols, last, item)?.is_eq() => {}
            _ => items.push(item),
        }
    }
    machine.unify_with_list(sorted, &items)
}
