//! Conversations that were opened together, and the monitors that watch them.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Conversation, EventKind, Status};

/// A condition on a group. A member that fails, times out or is cancelled no longer counts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Monitor {
    /// There are members, and all are in this state.
    AllIn(String),
    /// There are members, and all have been in this state.
    AllReached(String),
    /// No member is in this state.
    NoneIn(String),
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Group {
    /// Each with whether it held last time.
    monitors: Vec<(Monitor, bool)>,
    /// By peer, each with the states that it has been in.
    members: BTreeMap<String, (Conversation, BTreeSet<String>)>,
}

impl Group {
    pub fn new(monitors: Vec<Monitor>) -> Self {
        Self {
            monitors: monitors.into_iter().map(|monitor| (monitor, false)).collect(),
            members: BTreeMap::new(),
        }
    }

    pub fn note(&mut self, conversation: &Conversation) {
        let mut reached = self.members.remove(&conversation.peer).map(|member| member.1).unwrap_or_default();
        reached.insert(conversation.state.clone());
        self.members.insert(conversation.peer.clone(), (conversation.clone(), reached));
    }

    /// A member has passed to another agent.
    pub fn hand_over(&mut self, from: &str, to: &str) {
        if let Some(member) = self.members.remove(from) {
            self.members.insert(to.into(), member);
        }
    }

    pub fn is_over(&self) -> bool {
        !self.members.values().any(|(member, _)| member.status.is_open())
    }

    /// An event for each monitor that has come to hold.
    pub fn review(&mut self, id: &str) -> Vec<EventKind> {
        let counts = |status: Status| status.is_open() || status == Status::Ended;
        let counted = || self.members.values().filter(|(member, _)| counts(member.status));
        let mut events = Vec::new();
        for (monitor, held) in &mut self.monitors {
            let any = counted().next().is_some();
            let holds = match &*monitor {
                Monitor::AllIn(state) => any && counted().all(|(member, _)| member.state == *state),
                Monitor::AllReached(state) => any && counted().all(|(_, reached)| reached.contains(state)),
                Monitor::NoneIn(state) => counted().all(|(member, _)| member.state != *state),
            };
            if !std::mem::replace(held, holds) && holds {
                let members = self.members.values().map(|(member, _)| member.clone()).collect();
                events.push(EventKind::Group { id: id.into(), monitor: monitor.clone(), members });
            }
        }
        events
    }
}
