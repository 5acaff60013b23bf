//! Prolog's standard operators. The table is fixed.

/// An operator's priority, and the highest priorities of its operands.
#[derive(Clone, Copy)]
pub(super) struct Operator {
    pub priority: u16,
    pub left: u16,
    pub right: u16,
}

/// The priority of a whole clause.
pub(super) const CLAUSE: u16 = 1200;
/// The priority of an argument or list item: just below the comma's.
pub(super) const ARGUMENT: u16 = 999;

pub(super) fn infix(name: &str) -> Option<Operator> {
    let (priority, left_associative, right_associative) = match name {
        ":-" | "-->" => (1200, false, false),
        ";" => (1100, false, true),
        "->" => (1050, false, true),
        "," => (1000, false, true),
        "=" | "\\=" | "==" | "\\==" | "@<" | "@>" | "@=<" | "@>=" | "=.." | "is" | "=:=" | "=\\=" | "<"
        | ">" | "=<" | ">=" => (700, false, false),
        "+" | "-" | "/\\" | "\\/" | "xor" => (500, true, false),
        "*" | "/" | "//" | "mod" | "rem" | "div" | "<<" | ">>" => (400, true, false),
        "**" => (200, false, false),
        "^" | ":" => (200, false, true),
        _ => return None,
    };
    let operand = |associative: bool| priority - u16::from(!associative);
    Some(Operator { priority, left: operand(left_associative), right: operand(right_associative) })
}

pub(super) fn prefix(name: &str) -> Option<Operator> {
    let (priority, right) = match name {
        ":-" | "?-" => (1200, 1199),
        "dynamic" | "discontiguous" => (1150, 1149),
        "\\+" => (900, 900),
        "-" | "+" | "\\" => (200, 200),
        _ => return None,
    };
    Some(Operator { priority, left: 0, right })
}

pub(super) fn is_operator(name: &str) -> bool {
    infix(name).is_some() || prefix(name).is_some()
}
