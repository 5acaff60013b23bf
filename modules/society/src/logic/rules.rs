//! A program: the user's clauses beside the library's, indexed by their first argument.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};

use super::builtins::{BUILTINS, Builtin};
use super::heap::{Block, Cell, Symbol, Symbols};
use crate::file::{FileError, read_text};
use crate::term::read::Reader;
use crate::{SyntaxError, Term};

/// The longest file of rules, in bytes.
const MAX_RULES_BYTES: usize = 16 << 20;

static LIBRARY: LazyLock<Arc<Program>> = LazyLock::new(|| {
    let mut program = Program {
        symbols: Symbols::new(),
        definitions: BTreeMap::new(),
        predicates: Vec::new(),
        text: String::new(),
    };
    for (name, arities, builtin) in BUILTINS {
        let name = program.intern(name);
        program
            .definitions
            .extend(arities.clone().map(|arity| ((name, arity), Definition::Builtin(*builtin))));
    }
    program.consult(include_str!("library.pl"), true).expect("the library is tested");
    Arc::new(program)
});

/// Why a file of rules could not be loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RulesError {
    /// It could not be read.
    #[error(transparent)]
    File(#[from] FileError),
    /// It is no valid program.
    #[error("{path}: {cause}", path = .0.display(), cause = .1)]
    Invalid(PathBuf, SyntaxError),
}

/// Facts and rules. They never change, and can only be asked. They are serialised as their text, and are
/// cheap to clone.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Rules(pub(super) Arc<Program>);

#[derive(Clone, Debug)]
pub(super) struct Program {
    pub symbols: Symbols,
    pub definitions: BTreeMap<(Symbol, usize), Definition>,
    pub predicates: Vec<Predicate>,
    text: String,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Definition {
    Builtin(Builtin),
    Clauses(usize),
}

#[derive(Clone, Debug)]
pub(super) struct Predicate {
    pub name: Arc<str>,
    pub arity: usize,
    pub in_library: bool,
    pub clauses: Vec<Clause>,
    /// Positions in `clauses`. Those under `None` match any first argument.
    by_first_argument: BTreeMap<Option<Outside>, Vec<usize>>,
}

#[derive(Clone, Debug)]
pub(super) struct Clause {
    /// A fact's head, or `Head :- Body`.
    pub block: Block,
    pub is_rule: bool,
    pub line: usize,
}

/// What two terms must share to unify.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Outside {
    Name(Symbol, u32),
    Number(i64),
}

impl Outside {
    /// Of a resolved cell among `cells`.
    pub fn of(cell: Cell, cells: &[Cell]) -> Option<Self> {
        match cell {
            Cell::Variable(_) => None,
            Cell::Atom(name) | Cell::Text(name) => Some(Self::Name(name, 0)),
            Cell::Functor(name, arity) => Some(Self::Name(name, arity)),
            Cell::Compound(at) => Self::of(cells[at as usize], cells),
            Cell::Integer(value) => Some(Self::Number(value)),
            Cell::Float(value) => Some(Self::Number(value.to_bits() as i64)),
        }
    }
}

impl Predicate {
    /// The first clause from `from` on that a goal with this first argument may match.
    pub fn next_clause(&self, first: Option<Outside>, from: usize) -> Option<usize> {
        let next = |key| {
            let positions = self.by_first_argument.get(&key)?;
            positions.get(positions.partition_point(|&position| position < from)).copied()
        };
        match first {
            None => Some(from).filter(|&from| from < self.clauses.len()),
            Some(_) => next(first).into_iter().chain(next(None)).min(),
        }
    }
}

impl Rules {
    /// Reads a file.
    pub fn load(path: &Path) -> Result<Self, RulesError> {
        read_text(path, MAX_RULES_BYTES)?.parse().map_err(|error| RulesError::Invalid(path.into(), error))
    }

    /// The most general goal of each predicate that the user has given clauses for.
    pub(crate) fn heads(&self) -> impl Iterator<Item = Term> {
        let own = self
            .0
            .predicates
            .iter()
            .filter(|predicate| !predicate.in_library && !predicate.clauses.is_empty());
        own.map(|predicate| Term::most_general(&predicate.name, predicate.arity))
    }

    /// Whether they have clauses for this predicate, or it is built in.
    pub(crate) fn defines(&self, name: &str, arity: usize) -> bool {
        match self.0.symbols.find(name).and_then(|name| self.0.definitions.get(&(name, arity))) {
            Some(Definition::Clauses(at)) => !self.0.predicates[*at].clauses.is_empty(),
            other => other.is_some(),
        }
    }
}

/// Only the library.
impl Default for Rules {
    fn default() -> Self {
        Self(LIBRARY.clone())
    }
}

impl FromStr for Rules {
    type Err = SyntaxError;

    fn from_str(text: &str) -> Result<Self, SyntaxError> {
        let mut program = Program { text: text.into(), ..Program::clone(&LIBRARY) };
        program.consult(text, false)?;
        Ok(Self(Arc::new(program)))
    }
}

impl TryFrom<String> for Rules {
    type Error = SyntaxError;

    fn try_from(text: String) -> Result<Self, SyntaxError> {
        text.parse()
    }
}

impl From<Rules> for String {
    fn from(rules: Rules) -> Self {
        rules.0.text.clone()
    }
}

impl Program {
    fn intern(&mut self, name: &str) -> Symbol {
        self.symbols.intern(&Symbols::default(), name)
    }

    fn consult(&mut self, text: &str, in_library: bool) -> Result<(), SyntaxError> {
        let (mut reader, mut line, mut counted) = (Reader::new(text), 1, 0);
        while let Some((clause, offset)) = reader.clause()? {
            line += text[counted..offset].matches('\n').count();
            counted = offset;
            self.add(&clause, line, in_library).map_err(|cause| SyntaxError::at(text, offset, cause))?;
        }
        Ok(())
    }

    fn add(&mut self, clause: &Term, line: usize, in_library: bool) -> Result<(), String> {
        let (head, is_rule) = match clause.parts() {
            (":-" | "?-", [directive]) => return self.obey(directive),
            ("-->", [_, _]) => return Err("grammar rules are not supported".into()),
            (",", [_, _]) => return Err("facts are joined by a comma here: end each with a full stop".into()),
            (":-", [head, _]) if head.parts().0 == "," => {
                return Err("a rule has one head: is a full stop missing before it?".into());
            }
            (":-", [head, _]) => (head, true),
            _ => (clause, false),
        };
        let name = head.name().ok_or("a clause must begin with a name in lower case")?;
        let position = self.predicate(name, head.arguments().len(), in_library)?;
        let (block, _) = Block::of(clause, &mut |name| self.intern(name));
        let first_argument = |cell| match cell {
            Cell::Compound(at) => Some(block.0[at as usize + 1]),
            _ => None,
        };
        let head = if is_rule { first_argument(block.0[0]) } else { Some(block.0[0]) };
        let first = head.and_then(first_argument).and_then(|first| Outside::of(first, &block.0));
        let predicate = &mut self.predicates[position];
        predicate.by_first_argument.entry(first).or_default().push(predicate.clauses.len());
        predicate.clauses.push(Clause { block, is_rule, line });
        Ok(())
    }

    /// The position of a predicate that may take clauses. The user's takes the place of the library's.
    fn predicate(&mut self, name: &str, arity: usize, in_library: bool) -> Result<usize, String> {
        let key = (self.intern(name), arity);
        match self.definitions.get(&key) {
            Some(Definition::Builtin(_)) => {
                return Err(format!("{}/{arity} is built in, and cannot be changed", Term::atom(name)));
            }
            Some(&Definition::Clauses(at)) if self.predicates[at].in_library == in_library => return Ok(at),
            _ => {}
        }
        self.definitions.insert(key, Definition::Clauses(self.predicates.len()));
        self.predicates.push(Predicate {
            name: name.into(),
            arity,
            in_library,
            clauses: Vec::new(),
            by_first_argument: BTreeMap::new(),
        });
        Ok(self.predicates.len() - 1)
    }

    fn obey(&mut self, directive: &Term) -> Result<(), String> {
        match directive.parts() {
            ("dynamic", [indicators]) => self.declare(indicators),
            ("discontiguous", [_]) | ("module", [_, _]) | ("style_check", [_]) => Ok(()),
            ("use_module" | "ensure_loaded", [library, ..]) if library.name() == Some("library") => Ok(()),
            _ => Err(
                "rules run nothing while they load: the only directives are `dynamic` and `discontiguous`"
                    .into(),
            ),
        }
    }

    fn declare(&mut self, indicators: &Term) -> Result<(), String> {
        match indicators.parts() {
            ("/", [Term::Atom(name), Term::Integer(arity @ 0..)]) => {
                self.predicate(name, *arity as usize, false).map(drop)
            }
            (name, _) if name == "," || indicators.items().is_some() => {
                indicators.children().try_for_each(|each| self.declare(each))
            }
            _ => Err("`dynamic` takes predicates such as `busy/1`".into()),
        }
    }
}
