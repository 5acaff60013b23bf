//! Matches terms against a transition's patterns.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use crate::Term;
use crate::term::acre;

/// A conversation's variables, by their names without question marks.
pub type Bindings = BTreeMap<String, Term>;

/// A term in which `?` matches anything, `?x` binds once, and `??x` binds anew.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Pattern {
    term: Term,
    spelled: String,
}

/// The name that a variable binds, and whether it overwrites it.
fn variable(spelled: &str) -> (&str, bool) {
    (spelled.trim_start_matches('?'), spelled.starts_with("??"))
}

/// The parts of two terms that must agree for the whole to, or `None` if their outsides differ.
fn paired<'a>(a: &'a Term, b: &'a Term) -> Option<impl Iterator<Item = (&'a Term, &'a Term)>> {
    let (a, b) = match (a, b) {
        (Term::Compound(a_name, a), Term::Compound(b_name, b)) if a_name == b_name => (&a[..], &b[..]),
        (Term::List(a, None), Term::List(b, None)) => (&a[..], &b[..]),
        _ if a == b => (&[][..], &[][..]),
        _ => return None,
    };
    (a.len() == b.len()).then(|| a.iter().zip(b))
}

impl Pattern {
    pub fn parse(text: &str) -> Option<Self> {
        Some(Self {
            term: acre::pattern(text)?,
            spelled: text.split_whitespace().collect::<Vec<_>>().join(" "),
        })
    }

    /// The name that it binds if it is one variable: empty for `?`.
    pub fn variable_name(&self) -> Option<&str> {
        match &self.term {
            Term::Variable(spelled) => Some(variable(spelled).0),
            _ => None,
        }
    }

    /// Whether it is a variable that binds anew.
    pub fn rebinds(&self) -> bool {
        matches!(&self.term, Term::Variable(spelled) if variable(spelled).1)
    }

    /// Matches `term`, given the `known` bindings, and adds what it binds to `new`.
    pub fn matches(&self, term: &Term, known: &Bindings, new: &mut Bindings) -> bool {
        fn visit(pattern: &Term, term: &Term, known: &Bindings, new: &mut Bindings) -> bool {
            let Term::Variable(spelled) = pattern else {
                return paired(pattern, term)
                    .is_some_and(|mut parts| parts.all(|(a, b)| visit(a, b, known, new)));
            };
            let (name, rebinds) = variable(spelled);
            // `?x` means the value from before this message, so that `raise(?bid, ??bid)` works either way round.
            match known.get(name).filter(|_| !rebinds).or(new.get(name)) {
                Some(bound) => bound == term,
                None if name.is_empty() => true,
                None => new.insert(name.into(), term.clone()).is_none(),
            }
        }
        visit(&self.term, term, known, new)
    }

    /// Whether some term could match both, if their variables are free to take any value.
    pub fn overlaps(&self, other: &Self) -> bool {
        fn visit(a: &Term, b: &Term) -> bool {
            matches!((a, b), (Term::Variable(_), _) | (_, Term::Variable(_)))
                || paired(a, b).is_some_and(|mut parts| parts.all(|(a, b)| visit(a, b)))
        }
        visit(&self.term, &other.term)
    }
}

impl Display for Pattern {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.spelled)
    }
}
