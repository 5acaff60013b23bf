//! Terms: what messages say, what conversations bind, and what rules are made of.

pub(crate) mod acre;
mod lexer;
mod operators;
pub(crate) mod read;
mod write;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::str::FromStr;
use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::SyntaxError;

/// The deepest that a term may nest. The items of a list do not nest, however many they are.
pub(crate) const MAX_TERM_DEPTH: usize = 200;

/// A Prolog term. It is parsed, displayed and serialised in Prolog's syntax.
///
/// ```
/// # use taktboard_society::Term;
/// let term: Term = "at(rover_1, [3, 4.5])".parse()?;
/// assert_eq!(term.arguments()[0], Term::atom("rover_1"));
/// # Ok::<(), taktboard_society::SyntaxError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Term {
    /// A constant, such as `gate`.
    Atom(Arc<str>),
    /// A whole number.
    Integer(i64),
    /// A finite number with a fraction.
    Float(f64),
    /// A string in double quotes.
    Text(Arc<str>),
    /// A variable, such as `X`. Each `_` is a variable of its own.
    Variable(Arc<str>),
    /// A name with at least one argument.
    Compound(Arc<str>, Vec<Term>),
    /// A list: its items and, for `[a|Rest]`, a tail that is not itself a list.
    List(Vec<Term>, Option<Box<Term>>),
}

impl Term {
    /// The constant of this name.
    pub fn atom(name: impl AsRef<str>) -> Self {
        Self::Atom(name.as_ref().into())
    }

    /// `name(arguments...)`, or the atom if there are none.
    pub fn compound(name: impl AsRef<str>, arguments: impl IntoIterator<Item = Term>) -> Self {
        let arguments: Vec<_> = arguments.into_iter().collect();
        if arguments.is_empty() { Self::atom(name) } else { Self::Compound(name.as_ref().into(), arguments) }
    }

    /// The list of these items.
    pub fn list(items: impl IntoIterator<Item = Term>) -> Self {
        Self::List(items.into_iter().collect(), None)
    }

    pub(crate) fn list_with_tail(mut items: Vec<Term>, tail: Term) -> Self {
        match tail {
            Self::List(more, tail) => {
                items.extend(more);
                Self::List(items, tail)
            }
            tail => Self::List(items, Some(Box::new(tail))),
        }
    }

    /// The name of an atom or compound term.
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Atom(name) | Self::Compound(name, _) => Some(name),
            _ => None,
        }
    }

    /// The arguments of a compound term, or else none.
    pub fn arguments(&self) -> &[Term] {
        match self {
            Self::Compound(_, arguments) => arguments,
            _ => &[],
        }
    }

    /// The name, or else nothing, and the arguments: a form that `match` can take apart.
    pub fn parts(&self) -> (&str, &[Term]) {
        (self.name().unwrap_or_default(), self.arguments())
    }

    /// The items of a list without an open tail.
    pub fn items(&self) -> Option<&[Term]> {
        match self {
            Self::List(items, None) => Some(items),
            _ => None,
        }
    }

    /// The value of a number of either kind.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Integer(value) => Some(value as f64),
            Self::Float(value) => Some(value),
            _ => None,
        }
    }

    /// A number of seconds that is not negative.
    pub(crate) fn seconds(&self) -> Option<std::time::Duration> {
        std::time::Duration::try_from_secs_f64(self.number()?).ok()
    }

    /// The terms directly inside this one.
    pub(crate) fn children(&self) -> impl DoubleEndedIterator<Item = &Term> {
        let (items, tail) = match self {
            Self::List(items, tail) => (items.as_slice(), tail.as_deref()),
            other => (other.arguments(), None),
        };
        items.iter().chain(tail)
    }

    /// `name(_, ...)`.
    pub(crate) fn most_general(name: &str, arity: usize) -> Self {
        Self::compound(name, vec![Self::Variable("_".into()); arity])
    }

    /// `name/arity`.
    pub(crate) fn indicator(&self) -> String {
        format!("{}/{}", self.name().unwrap_or("[]"), self.arguments().len())
    }

    /// The list of its variables from left to right, except those that begin with `_`.
    pub(crate) fn shown_variables(&self) -> Self {
        let (mut pending, mut seen, mut variables) = (vec![self], BTreeSet::new(), Vec::new());
        while let Some(term) = pending.pop() {
            if matches!(term, Self::Variable(name) if !name.starts_with('_') && seen.insert(name)) {
                variables.push(term.clone());
            }
            pending.extend(term.children().rev());
        }
        Self::list(variables)
    }

    /// Whether it holds no variable.
    pub fn is_ground(&self) -> bool {
        !matches!(self, Self::Variable(_)) && self.children().all(Self::is_ground)
    }
}

impl From<i64> for Term {
    fn from(value: i64) -> Self {
        Self::Integer(value)
    }
}

/// A number that is not finite becomes the atom `inf`, `-inf` or `nan`, which no comparison accepts.
impl From<f64> for Term {
    fn from(value: f64) -> Self {
        if value.is_finite() { Self::Float(value) } else { Self::atom(value.to_string().to_lowercase()) }
    }
}

impl FromStr for Term {
    type Err = SyntaxError;

    /// Reads one term. The full stop at its end is optional.
    fn from_str(text: &str) -> Result<Self, SyntaxError> {
        read::Reader::new(text).only_term()
    }
}

impl Serialize for Term {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Term {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

impl JsonSchema for Term {
    fn schema_name() -> Cow<'static, str> {
        "Term".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}
