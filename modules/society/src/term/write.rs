//! Writes terms so that they read back the same, in the manner of Prolog's `writeq`.

use std::fmt::{self, Display, Write};

use super::Term;
use super::lexer::{begins_name, is_symbol, is_word};
use super::operators::{self, ARGUMENT, CLAUSE};

impl Display for Term {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut writer = Writer::default();
        writer.term(self, CLAUSE);
        out.write_str(&writer.0)
    }
}

impl Term {
    /// The term as it must be written to the right of `=`.
    pub(crate) fn to_operand(&self) -> String {
        let mut writer = Writer::default();
        writer.operand(self, operators::infix("=").map_or(0, |equals| equals.right));
        writer.0
    }
}

#[derive(Default)]
struct Writer(String);

impl Writer {
    /// Adds a token, with a space where it would otherwise join the one before.
    fn token(&mut self, token: &str) {
        if let Some((last, first)) = self.0.chars().next_back().zip(token.chars().next())
            && (is_symbol(last) && is_symbol(first) || is_word(last) && is_word(first))
        {
            self.0.push(' ');
        }
        self.0.push_str(token);
    }

    fn term(&mut self, term: &Term, most: u16) {
        match term {
            Term::Atom(name) => self.atom(name),
            Term::Integer(value) => self.token(&value.to_string()),
            Term::Float(value) => self.token(&float(*value)),
            Term::Text(text) => self.quoted(text, '"'),
            Term::Variable(name) => self.token(name),
            Term::Compound(name, arguments) => self.compound(name, arguments, most),
            Term::List(items, tail) => {
                self.0.push('[');
                self.arguments(items);
                if let Some(tail) = tail {
                    self.0.push('|');
                    self.term(tail, ARGUMENT);
                }
                self.0.push(']');
            }
        }
    }

    fn compound(&mut self, name: &str, arguments: &[Term], most: u16) {
        match (arguments, operators::infix(name), operators::prefix(name)) {
            ([left, right], Some(operator), _) => self.bracketed(operator.priority > most, |writer| {
                writer.operand(left, operator.left);
                writer.token(&if name.starts_with(is_word) { format!(" {name} ") } else { name.into() });
                writer.operand(right, operator.right);
            }),
            // `-1` would be a number, and `-(a,b)` a term with two arguments.
            ([operand], _, Some(operator)) if !begins_with_digit(operand) => {
                self.bracketed(operator.priority > most, |writer| {
                    writer.token(name);
                    let start = writer.0.len();
                    writer.operand(operand, operator.right);
                    if writer.0[start..].starts_with('(') {
                        writer.0.insert(start, ' ');
                    }
                });
            }
            _ => {
                self.atom(name);
                self.bracketed(true, |writer| writer.arguments(arguments));
            }
        }
    }

    fn operand(&mut self, term: &Term, most: u16) {
        let bare_operator = matches!(term, Term::Atom(name) if operators::is_operator(name));
        self.bracketed(bare_operator, |writer| writer.term(term, most));
    }

    fn bracketed(&mut self, needed: bool, inside: impl FnOnce(&mut Self)) {
        self.0.extend(needed.then_some('('));
        inside(self);
        self.0.extend(needed.then_some(')'));
    }

    fn arguments(&mut self, arguments: &[Term]) {
        for (index, argument) in arguments.iter().enumerate() {
            self.0.extend((index > 0).then_some(','));
            self.term(argument, ARGUMENT);
        }
    }

    fn atom(&mut self, name: &str) {
        let word = name.starts_with(begins_name) && name.chars().all(is_word);
        let symbols = name.chars().all(is_symbol) && !matches!(name, "" | ".") && !name.starts_with("/*");
        if word || symbols || matches!(name, "!" | ";") { self.token(name) } else { self.quoted(name, '\'') }
    }

    fn quoted(&mut self, text: &str, quote: char) {
        self.0.push(quote);
        for c in text.chars() {
            match c {
                '\n' => self.0.push_str("\\n"),
                '\t' => self.0.push_str("\\t"),
                _ if c == quote || c == '\\' => self.0.extend(['\\', c]),
                _ if c.is_control() => _ = write!(self.0, "\\x{:X}\\", c as u32),
                _ => self.0.push(c),
            }
        }
        self.0.push(quote);
    }
}

fn begins_with_digit(term: &Term) -> bool {
    match term {
        Term::Compound(name, arguments) if arguments.len() == 2 && operators::infix(name).is_some() => {
            begins_with_digit(&arguments[0])
        }
        other => other.number().is_some_and(f64::is_sign_positive),
    }
}

/// The shortest digits that read back the same, always with a fraction.
pub(super) fn float(value: f64) -> String {
    let digits = format!("{value:?}");
    if digits.contains('.') { digits } else { digits.replace('e', ".0e") }
}
