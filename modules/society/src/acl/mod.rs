//! Messages in FIPA's agent communication language, and their string form (FIPA00070).

mod date;
mod performative;
mod read;
mod write;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::date::DateTime;
pub use self::performative::Performative;
pub use self::read::Messages;
use crate::Term;
use crate::term::acre;

/// The longest message, in bytes.
const MAX_MESSAGE_BYTES: usize = 1 << 20;
/// The deepest that a message's brackets may nest, outside its strings.
const MAX_MESSAGE_DEPTH: usize = 32;

/// The `:language` of content in Prolog's syntax.
const PROLOG: &str = "prolog";

/// One message. [`Message::parse`] reads its string form, and [`Message::to_bytes`] writes it.
///
/// ```
/// # use taktboard_society::{Message, Performative};
/// let message = Message::new(Performative::Request).sent_by("rover").to("dock").saying(&"dock(3)".parse()?);
/// assert_eq!(Message::parse(message.to_bytes())?, message);
/// # Ok::<(), taktboard_society::SyntaxError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Message {
    /// What kind of act it is.
    pub performative: Performative,
    /// Who sent it.
    pub sender: Option<AgentId>,
    /// Whom it is for.
    pub receiver: Vec<AgentId>,
    /// Who should get the replies in the sender's place.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reply_to: Vec<AgentId>,
    /// What it says.
    pub content: Option<Content>,
    /// The content's language.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<Expression>,
    /// The content's encoding.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encoding: Option<Expression>,
    /// What gives the content's symbols their meaning.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ontology: Option<Expression>,
    /// The protocol that the sender follows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub protocol: Option<String>,
    /// The conversation that it belongs to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conversation_id: Option<Expression>,
    /// What a reply should quote.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reply_with: Option<Expression>,
    /// What the message that this answers asked to have quoted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub in_reply_to: Option<Expression>,
    /// When a reply is due.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reply_by: Option<DateTime>,
    /// The `:X-` parameters, by their names without that prefix. A name must be one word.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub user_defined: BTreeMap<String, Expression>,
}

impl Message {
    /// A message with no parameters.
    pub fn new(performative: Performative) -> Self {
        Self {
            performative,
            sender: None,
            receiver: Vec::new(),
            reply_to: Vec::new(),
            content: None,
            language: None,
            encoding: None,
            ontology: None,
            protocol: None,
            conversation_id: None,
            reply_with: None,
            in_reply_to: None,
            reply_by: None,
            user_defined: BTreeMap::new(),
        }
    }

    /// Adds a receiver.
    pub fn to(mut self, agent: impl Into<String>) -> Self {
        self.receiver.push(AgentId::new(agent));
        self
    }

    /// Makes `agent` its sender. Addresses that the message gives for that very agent are kept.
    pub fn sent_by(mut self, agent: &str) -> Self {
        self.sender.take_if(|claimed| claimed.name != agent);
        self.sender.get_or_insert_with(|| AgentId::new(agent));
        self
    }

    /// Sets the content: in ACRE's syntax where that can say it, and otherwise with `:language prolog`.
    pub fn saying(mut self, term: &Term) -> Self {
        let acre = acre::written(term);
        self.language = acre.is_none().then(|| PROLOG.into());
        self.content = Some(Content::Text(acre.unwrap_or_else(|| term.to_string())));
        self
    }

    /// The content as a term. Content that is none, such as FIPA SL or prose, is one atom.
    pub fn term(&self) -> Term {
        let text = self.content.as_ref().map(Content::to_text).unwrap_or_default();
        match &self.language {
            Some(Expression::Text(language)) if language.eq_ignore_ascii_case(PROLOG) => {
                text.parse().unwrap_or_else(|_| Term::atom(text))
            }
            _ => acre::content(&text),
        }
    }

    /// The `:X-` parameter of this name, unless it is a list.
    pub fn parameter(&self, name: &str) -> Option<&str> {
        match self.user_defined.get(name)? {
            Expression::Text(text) => Some(text),
            Expression::List(_) => None,
        }
    }

    pub(crate) fn set_parameter(&mut self, name: &str, value: impl ToString) {
        self.user_defined.insert(name.into(), value.to_string().into());
    }

    /// The sender's name, or nothing.
    pub fn sender_name(&self) -> &str {
        self.sender.as_ref().map_or("", |sender| &sender.name)
    }
}

/// An agent's name, and the ways to reach it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AgentId {
    /// Its name.
    pub name: String,
    /// Its transport addresses, best first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub addresses: Vec<String>,
    /// Agents that know its addresses.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub resolvers: Vec<AgentId>,
    /// The `:X-` slots, by their names without that prefix.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub user_defined: BTreeMap<String, Expression>,
}

impl AgentId {
    /// An agent known by its name alone.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            addresses: Vec::new(),
            resolvers: Vec::new(),
            user_defined: BTreeMap::new(),
        }
    }
}

/// A message's content, byte for byte.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Content {
    /// UTF-8.
    Text(String),
    /// Anything else, which only a byte-length string can hold.
    Bytes(Vec<u8>),
}

impl Content {
    /// The text, with a replacement character for what is not UTF-8.
    pub fn to_text(&self) -> std::borrow::Cow<'_, str> {
        match self {
            Self::Text(text) => text.into(),
            Self::Bytes(bytes) => String::from_utf8_lossy(bytes),
        }
    }
}

/// The value of a parameter.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Expression {
    /// A word, string, number or date, as it was spelled.
    Text(String),
    /// Expressions in brackets.
    List(Vec<Expression>),
}

impl<T: Into<String>> From<T> for Expression {
    fn from(text: T) -> Self {
        Self::Text(text.into())
    }
}

/// Whether the grammar lets this text stand without quotes as a word.
fn is_word(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit() && !"#-@\":".contains(c))
        && !text.contains(|c: char| c <= ' ' || c.is_whitespace() || "()".contains(c))
}

/// Whether it may stand without quotes as an expression: as a word, a number or a date.
fn is_bare(text: &str) -> bool {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let hex = unsigned.strip_prefix("0x").or(unsigned.strip_prefix("0X"));
    is_word(text)
        || unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.') && text.parse::<f64>().is_ok()
        || hex.is_some_and(|digits| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_hexdigit()))
        || DateTime::parse(text).is_some()
}
