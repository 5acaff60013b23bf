//! Lets agents on a Taktboard blackboard talk and reason.
//!
//! - A [`Message`] is FIPA ACL. A [`Mailbox`] keeps them on the board, and a [`Transport`] carries them.
//! - [`Conversations`] checks each against a [`Protocol`], and raises [`Event`]s. Plans [`Talk`].
//! - [`Rules`] are Horn clauses over the same [`Term`]s, solved within a [`Budget`].
//! - A [`Facilitator`] splits a goal among the [`Member`]s of a fleet that can solve its parts.
//!
//! Nothing here blocks a module or reads a clock of its own, so all of it replays.

mod acl;
mod conversation;
mod file;
mod fleet;
mod logic;
mod mail;
mod markup;
mod network;
mod position;
mod protocol;
mod steady;
mod term;

pub use acl::{
    AgentId, Content, DateTime, Expression, MAX_MESSAGE_BYTES, MAX_MESSAGE_DEPTH, Message, Messages,
    Performative,
};
pub use conversation::{
    Act, Auction, Census, Conversation, ConversationSettings, Conversations, Event, EventKind, Manager,
    Mismatch, Monitor, Opening, Sale, Status, Talk, Transcript,
};
pub use file::FileError;
#[doc(hidden)]
pub use file::read_bytes;
pub use fleet::{
    Ask, Client, Errand, Facilitation, Facilitator, FacilitatorSettings, Fleet, Job, Member, MemberSettings,
    News, Note, Report, Verdict,
};
pub use logic::{Budget, Facts, MAX_RULES_BYTES, Policy, Query, QueryError, Rules, RulesError, Solution};
pub use mail::{MAX_MAIL_BYTES, Mailbox, Radio, RadioLink, RadioSettings, Transport};
pub use network::{Endpoint, NetworkError, check_name};
#[cfg(feature = "network")]
pub use network::{Network, make_keys};
pub use position::{Position, SyntaxError};
pub use protocol::{
    Bindings, Finding, Library, MAX_PROTOCOL_BYTES, MAX_STATES, MAX_TRANSITIONS, Protocol, ProtocolError,
};
pub use term::{MAX_TERM_DEPTH, Term};
