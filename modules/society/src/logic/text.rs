//! Takes names and numbers apart into characters, and puts them together. The library builds on these.

use std::sync::Arc;

use super::builtins::invalid;
use super::heap::{Cell, Halt, NIL};
use super::machine::Machine;
use super::rules::Program;
use crate::Term;

fn spelling(machine: &mut Machine, program: &Program, atomic: Cell) -> Result<Arc<str>, Halt> {
    let text = match machine.heap.resolve(atomic) {
        Cell::Atom(name) | Cell::Text(name) => machine.heap.symbols.name(&program.symbols, name).clone(),
        Cell::Integer(value) => value.to_string().into(),
        Cell::Float(value) => Term::Float(value).to_string().into(),
        _ => return invalid("text is made of atoms, strings and numbers, and this is none"),
    };
    machine.heap.charge(text.len(), 0)?;
    Ok(text)
}

fn atom(machine: &mut Machine, program: &Program, name: &str) -> Cell {
    Cell::Atom(machine.heap.symbols.intern(&program.symbols, name))
}

pub(super) fn characters(
    machine: &mut Machine,
    program: &Program,
    [atomic, list, _]: [Cell; 3],
) -> Result<bool, Halt> {
    let text = spelling(machine, program, atomic)?;
    machine.heap.charge(0, text.len() * size_of::<Cell>())?;
    let characters: Vec<_> =
        text.chars().map(|c| atom(machine, program, c.encode_utf8(&mut [0; 4]))).collect();
    machine.unify_with_list(list, &characters)
}

pub(super) fn join(
    machine: &mut Machine,
    program: &Program,
    [list, whole, _]: [Cell; 3],
) -> Result<bool, Halt> {
    let (parts, Cell::Atom(NIL)) = machine.heap.items(list)? else {
        return invalid("only a list can be joined");
    };
    let mut text = String::new();
    for part in parts {
        text += &spelling(machine, program, part)?;
        machine.heap.charge(0, 2 * text.len())?;
    }
    let joined = atom(machine, program, &text);
    machine.heap.unify(whole, joined)
}

/// Fails if the text is no number.
pub(super) fn number(
    machine: &mut Machine,
    program: &Program,
    [atomic, number, _]: [Cell; 3],
) -> Result<bool, Halt> {
    let text = spelling(machine, program, atomic)?;
    let is_plain =
        !text.ends_with('.') && text.chars().all(|c| c.is_ascii_alphanumeric() || "+-._".contains(c));
    match is_plain.then(|| text.strip_prefix('+').unwrap_or(&text).parse()) {
        Some(Ok(Term::Integer(value))) => machine.heap.unify(number, Cell::Integer(value)),
        Some(Ok(Term::Float(value))) => machine.heap.unify(number, Cell::Float(value)),
        _ => Ok(false),
    }
}

pub(super) fn char_code(
    machine: &mut Machine,
    program: &Program,
    [character, code, _]: [Cell; 3],
) -> Result<bool, Halt> {
    if let (Cell::Variable(_), Cell::Integer(code)) = (character, code)
        && let Some(c) = u32::try_from(code).ok().and_then(char::from_u32)
    {
        let named = atom(machine, program, c.encode_utf8(&mut [0; 4]));
        return machine.heap.unify(character, named);
    }
    match spelling(machine, program, character).map(|text| text.parse::<char>()) {
        Ok(Ok(c)) => machine.heap.unify(code, Cell::Integer(u32::from(c).into())),
        Ok(Err(_)) | Err(Halt::Invalid(_)) => invalid("char_code/2 needs a character or its code"),
        Err(halt) => Err(halt),
    }
}
