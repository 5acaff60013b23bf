//! Board entries as facts.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::Value as Json;
use taktboard::{Context, Entry, ModuleId, System, Value};

use super::{Answer, Host, Index, Reply, no_kinds};
use crate::Term;

type Rows = Vec<Vec<Term>>;
type Declare = dyn Fn(&mut System, ModuleId) + Send + Sync;

/// The entries that rules can see. Rules only read: nothing in their language writes to the board.
#[derive(Clone, Default)]
pub struct Facts(Vec<Offer>);

#[derive(Clone)]
struct Offer {
    name: String,
    rows: Arc<dyn Fn(&Context) -> Rows + Send + Sync>,
    declare: Arc<Declare>,
}

impl Facts {
    /// Offers `name(Value)` or, for a struct or a map, `name(Field, Value)`. An empty entry gives no fact.
    ///
    /// Strings become atoms, sequences lists, and an inner struct a list of `Field-Value`.
    pub fn entry<T: Value>(self, name: &str, entry: Entry<T>) -> Self {
        self.rows(name, entry, |value| match serde_json::to_value(value).unwrap_or_default() {
            Json::Null => Vec::new(),
            Json::Object(fields) => {
                let known = fields.into_iter().filter(|(_, value)| !value.is_null());
                known.map(|(field, value)| vec![Term::atom(field), term(value)]).collect()
            }
            value => vec![vec![term(value)]],
        })
    }

    /// Offers a fact `name(Row...)` for each row that `rows` makes of the entry's value.
    pub fn rows<T: Value>(
        mut self,
        name: &str,
        entry: Entry<T>,
        rows: impl Fn(&T) -> Rows + Send + Sync + 'static,
    ) -> Self {
        self.0.push(Offer {
            name: name.into(),
            rows: Arc::new(move |cx| cx.read(entry).map(&rows).unwrap_or_default()),
            declare: Arc::new(move |system, module| _ = system.configure(module).reads(entry)),
        });
        self
    }

    pub(crate) fn declare(&self, system: &mut System, reader: ModuleId) {
        self.0.iter().for_each(|offer| (offer.declare)(system, reader));
    }

    /// The facts of one snapshot, with `now(Seconds)`.
    pub(crate) fn read(&self, cx: &Context) -> Given {
        let mut given = Given::default();
        given.add("now", [vec![cx.now().as_secs_f64().into()]]);
        self.0.iter().for_each(|offer| given.add(&offer.name, (offer.rows)(cx)));
        given
    }
}

fn term(value: Json) -> Term {
    match value {
        Json::Null => Term::atom("none"),
        Json::Bool(value) => Term::atom(value.to_string()),
        Json::Number(number) => {
            number.as_i64().map_or_else(|| number.as_f64().unwrap_or(f64::NAN).into(), Term::Integer)
        }
        Json::String(text) => Term::atom(text),
        Json::Array(items) => Term::list(items.into_iter().map(term)),
        Json::Object(fields) => Term::list(
            fields.into_iter().map(|(field, value)| Term::compound("-", [Term::atom(field), term(value)])),
        ),
    }
}

/// The facts that a query has beside its rules.
#[derive(Default)]
pub(crate) struct Given {
    index: Index<()>,
    /// A goal with any other name is a mistake, rather than false.
    names: BTreeSet<String>,
}

impl Given {
    pub fn add(&mut self, name: &str, rows: impl IntoIterator<Item = Vec<Term>>) {
        self.names.insert(name.into());
        rows.into_iter().for_each(|row| _ = self.index.insert(Term::compound(name, row), ()));
    }
}

impl Host for Given {
    fn call(&mut self, goal: &Term, _: bool) -> Reply {
        if !self.names.contains(goal.parts().0) {
            return Reply::Unknown;
        }
        let found = self.index.matching(goal, &no_kinds).into_iter();
        Reply::Answers(found.map(|(_, fact, ())| Answer::fact(fact.clone(), None)).collect())
    }
}
