//! What the conversation manager tells the agent.

use std::fmt::{self, Display};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use taktboard::Time;

use super::{Conversation, Monitor};
use crate::Message;

/// Something that happened to a conversation or a message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Event {
    /// When.
    pub time: Time,
    /// What.
    pub kind: EventKind,
    /// The conversation, as the event left it.
    pub conversation: Option<Conversation>,
    /// The message that caused it. Of the events that one message causes, only one has it.
    pub message: Option<Message>,
    /// Whether this agent caused it, rather than another or the clock.
    pub own: bool,
}

impl Event {
    /// The conversation, if another agent's message has just taken it to this state of this protocol.
    pub fn heard(&self, protocol: &str, state: &str) -> Option<&Conversation> {
        let reached =
            |conversation: &&Conversation| conversation.protocol == protocol && conversation.state == state;
        self.conversation.as_ref().filter(|_| self.kind == EventKind::Advanced && !self.own).filter(reached)
    }
}

/// What happened.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum EventKind {
    /// A conversation began. `Advanced` follows.
    Started,
    /// A message took a transition.
    Advanced,
    /// The conversation reached an end state.
    Ended,
    /// One of its agents sent what its protocol forbids.
    Failed,
    /// The message moved nothing.
    Unmatched(Mismatch),
    /// The message could have moved any of these conversations or protocols, so it moved none.
    Ambiguous(Vec<String>),
    /// One side asked to cancel.
    Cancelling,
    /// The other side refused, and the conversation goes on.
    CancelRefused,
    /// The conversation was cancelled.
    Cancelled,
    /// Its deadline passed.
    TimedOut,
    /// A monitor came to hold for a group.
    #[non_exhaustive]
    Group {
        /// The id that its conversations share.
        id: String,
        /// The monitor.
        monitor: Monitor,
        /// All of its conversations, open or not.
        members: Vec<Conversation>,
    },
    /// The protocol with this identifier is now known.
    Learned(String),
    /// A protocol could not be learned, for this cause.
    NotLearned(String),
}

/// Why a message moved nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Mismatch {
    /// It neither advances a conversation nor starts one.
    NoTransition,
    /// It quotes a conversation that its sender is no part of.
    Stranger,
    /// It was heard before, or a later one of its sender was.
    Duplicate,
    /// Its conversation is over.
    Late,
    /// It would start a conversation, but too many are open.
    TooMany,
}

impl Display for Mismatch {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::NoTransition => "no transition fits",
            Self::Stranger => "from a stranger",
            Self::Duplicate => "duplicate or overtaken",
            Self::Late => "the conversation is over",
            Self::TooMany => "too many conversations",
        })
    }
}
