//! ACRE's content language: constants, quoted strings, `f(a,b)` and lists. Capitals and hyphens are
//! ordinary letters here, and a variable begins with `?`.

use super::{MAX_TERM_DEPTH, Term, write};

/// The term that a message's content stands for. Text of any other form is one constant.
pub(crate) fn content(text: &str) -> Term {
    Reader { rest: text, variables: false }.whole().unwrap_or_else(|| Term::atom(text.trim()))
}

/// A protocol's pattern, whose variables keep their question marks. `None` if it is malformed.
pub(crate) fn pattern(text: &str) -> Option<Term> {
    let plain = || {
        (!text.contains(['(', ')', '[', ']', '"']) && !has_variable(text)).then(|| Term::atom(text.trim()))
    };
    Reader { rest: text, variables: true }.whole().or_else(plain)
}

fn has_variable(text: &str) -> bool {
    text.split([' ', ',']).any(|word| word.starts_with('?'))
}

/// The term in this language, if that can say it.
pub(crate) fn written(term: &Term) -> Option<String> {
    let joined = |terms: &[Term]| Some(terms.iter().map(written).collect::<Option<Vec<_>>>()?.join(","));
    let bare =
        |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-@.".contains(c));
    match term {
        Term::Atom(name) if bare(name) && number(name).is_none() => Some(name.to_string()),
        Term::Atom(name) => Some(format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\""))),
        Term::Integer(value) => Some(value.to_string()),
        Term::Float(value) => Some(write::float(*value)),
        Term::Compound(name, arguments) if bare(name) => Some(format!("{name}({})", joined(arguments)?)),
        Term::List(items, None) => Some(format!("[{}]", joined(items)?)),
        _ => None,
    }
}

/// Digits with a leading zero, as in `007`, are a name.
fn number(word: &str) -> Option<Term> {
    let digits = word.strip_prefix('-').unwrap_or(word).as_bytes();
    if !matches!(digits, [b'0'] | [b'0', b'.', ..] | [b'1'..=b'9', ..]) {
        return None;
    }
    let fraction = || word.parse().ok().filter(|value: &f64| value.is_finite() && word.contains('.'));
    word.parse().map(Term::Integer).ok().or_else(|| fraction().map(Term::Float))
}

struct Reader<'a> {
    rest: &'a str,
    variables: bool,
}

impl Reader<'_> {
    fn whole(mut self) -> Option<Term> {
        self.term(0).filter(|_| self.rest.trim().is_empty())
    }

    fn accept(&mut self, c: char) -> bool {
        self.rest.trim_start().strip_prefix(c).map(|rest| self.rest = rest).is_some()
    }

    fn term(&mut self, depth: usize) -> Option<Term> {
        if depth > MAX_TERM_DEPTH {
            return None;
        }
        if self.accept('"') {
            return self.quoted();
        }
        if self.accept('[') {
            return self.until(']', depth).map(Term::list);
        }
        let (word, rest) =
            self.rest.split_at(self.rest.find(['(', ')', '[', ']', ',', '"']).unwrap_or(self.rest.len()));
        let word = word.trim();
        self.rest = rest;
        if self.variables && has_variable(word) {
            let name = word.strip_prefix("??").or(word.strip_prefix('?'))?;
            let valid = name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
            return valid.then(|| Term::Variable(word.into()));
        }
        match word {
            "" => None,
            _ if self.accept('(') => self.until(')', depth).map(|arguments| Term::compound(word, arguments)),
            _ => Some(number(word).unwrap_or_else(|| Term::atom(word))),
        }
    }

    fn until(&mut self, close: char, depth: usize) -> Option<Vec<Term>> {
        let mut terms = Vec::new();
        while !self.accept(close) {
            if !terms.is_empty() && !self.accept(',') {
                return None;
            }
            terms.push(self.term(depth + 1)?);
        }
        Some(terms)
    }

    fn quoted(&mut self) -> Option<Term> {
        let (mut chars, mut text) = (self.rest.chars(), String::new());
        loop {
            match chars.next()? {
                '"' => break,
                '\\' => text.push(chars.next()?),
                c => text.push(c),
            }
        }
        self.rest = chars.as_str();
        Some(Term::atom(text))
    }
}
