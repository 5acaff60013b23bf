//! What plans ask of the conversation manager.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Conversation, Monitor};
use crate::{Message, Performative, Term};

/// The first message of a conversation or, with several receivers, of a group.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Opening {
    pub(super) id: Option<String>,
    pub(super) protocol: String,
    pub(super) peers: Vec<String>,
    pub(super) performative: Performative,
    pub(super) content: Term,
    pub(super) within: Option<Duration>,
    pub(super) monitors: Vec<Monitor>,
}

impl Opening {
    /// Opens the protocol with this name or identifier.
    pub fn new(protocol: impl Into<String>, performative: Performative, content: Term) -> Self {
        let protocol = protocol.into();
        Self {
            id: None,
            protocol,
            peers: Vec::new(),
            performative,
            content,
            within: None,
            monitors: Vec::new(),
        }
    }

    /// Offers protocols, best first. The other agent's manager answers by itself: the conversation ends
    /// in the state `chosen`, with `protocol` bound, or in `none`.
    pub fn choice_of<'a>(protocols: impl IntoIterator<Item = &'a str>) -> Self {
        let offer = Term::compound("protocols", [Term::list(protocols.into_iter().map(Term::atom))]);
        Self::new("choose-protocol", Performative::Propose, offer)
    }

    /// Adds a receiver.
    pub fn to(self, peer: impl Into<String>) -> Self {
        self.to_all([peer])
    }

    /// Adds receivers.
    pub fn to_all(mut self, peers: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.peers.extend(peers.into_iter().map(Into::into));
        self
    }

    /// Lets the conversation time out if no reply comes within this time.
    pub fn within(self, patience: Duration) -> Self {
        Self { within: Some(patience), ..self }
    }

    /// Chooses the conversation id, which must not have been used lately.
    pub fn named(self, id: impl Into<String>) -> Self {
        Self { id: Some(id.into()), ..self }
    }

    /// Raises an event whenever the monitor comes to hold for the group.
    pub fn monitor(mut self, monitor: Monitor) -> Self {
        self.monitors.push(monitor);
        self
    }
}

/// One thing for the conversation manager to do. What follows from it comes back as events.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Act(pub(super) Deed);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Deed {
    Start(Opening),
    Advance {
        id: String,
        peer: Option<String>,
        performative: Performative,
        content: Term,
        within: Option<Duration>,
    },
    Cancel {
        id: String,
        peer: Option<String>,
    },
    RefuseCancel {
        id: String,
        peer: String,
    },
    Send(Box<Message>),
    Learn(String),
}

impl Act {
    /// Advances each open conversation with this id. A message that its protocol forbids is not sent.
    pub fn advance(id: impl Into<String>, performative: Performative, content: Term) -> Self {
        Self(Deed::Advance { id: id.into(), peer: None, performative, content, within: None })
    }

    /// Cancels each open conversation with this id.
    pub fn cancel(id: impl Into<String>) -> Self {
        Self(Deed::Cancel { id: id.into(), peer: None })
    }

    /// Sends a message as it is, even if it matches nothing or fails its conversation.
    pub fn send(message: Message) -> Self {
        Self(Deed::Send(Box::new(message)))
    }

    /// Adds the protocol in an XML text.
    pub fn learn(xml: impl Into<String>) -> Self {
        Self(Deed::Learn(xml.into()))
    }

    /// Narrows an advance or a cancel to one member of a group.
    pub fn with(mut self, member: impl Into<String>) -> Self {
        if let Deed::Advance { peer, .. } | Deed::Cancel { peer, .. } = &mut self.0 {
            *peer = Some(member.into());
        }
        self
    }

    /// Lets the conversation time out if no reply to this start or advance comes within this time.
    pub fn within(mut self, patience: Duration) -> Self {
        if let Deed::Advance { within, .. } | Deed::Start(Opening { within, .. }) = &mut self.0 {
            *within = Some(patience);
        }
        self
    }
}

impl From<Opening> for Act {
    fn from(opening: Opening) -> Self {
        Self(Deed::Start(opening))
    }
}

impl Conversation {
    /// Advances it.
    pub fn reply(&self, performative: Performative, content: Term) -> Act {
        Act::advance(&self.id, performative, content).with(&self.peer)
    }

    /// Asks to cancel it, or grants the other agent's request to.
    pub fn cancel(&self) -> Act {
        Act::cancel(&self.id).with(&self.peer)
    }

    /// Refuses the other agent's request to cancel it.
    pub fn refuse_cancel(&self) -> Act {
        Act(Deed::RefuseCancel { id: self.id.clone(), peer: self.peer.clone() })
    }
}
