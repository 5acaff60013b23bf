//! The open conversations with their indices, and a short memory of those that are over.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::hash::{BuildHasherDefault, DefaultHasher};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use taktboard::Time;

use super::Conversation;

/// How long, and how many, conversations are remembered after their end.
const MEMORY: Duration = Duration::from_secs(60);
const MAX_REMEMBERED: usize = 4096;

/// A conversation's id and peer. With the peer in its key, no third agent can reach it.
pub(super) type Key = (String, String);

#[allow(clippy::disallowed_types, reason = "its hasher has no seed, and nothing follows its order")]
type Lookup<K, V> = std::collections::HashMap<K, V, BuildHasherDefault<DefaultHasher>>;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Record {
    pub view: Conversation,
    /// Positions in the library and in the protocol.
    pub protocol: usize,
    pub state: usize,
    /// Whether its messages carry no id.
    pub anonymous: bool,
    /// Whether this agent has said anything in it.
    pub answered: bool,
    pub turns_sent: u32,
    pub last_turn_heard: u32,
    /// Of the last few messages heard without a turn.
    pub fingerprints: VecDeque<u64>,
    /// What the next message should quote.
    pub reply_with: Option<crate::Expression>,
    /// While it is being cancelled: whether by this agent, and the deadline from before.
    pub cancelling: Option<(bool, Option<Time>)>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Table {
    open: Lookup<Key, Box<Record>>,
    peers_by_id: Lookup<String, BTreeSet<String>>,
    /// Only a message without an id needs these.
    ids_by_peer: BTreeMap<String, BTreeSet<String>>,
    begun_by_peer: BTreeMap<String, usize>,
    begun_by_others: usize,
    deadlines: BTreeSet<(Time, Key)>,
    over: Lookup<Key, (Time, VecDeque<u64>)>,
    over_in_order: VecDeque<(Time, Key)>,
}

impl Table {
    pub fn len(&self) -> usize {
        self.open.len()
    }

    pub fn get(&self, key: &Key) -> Option<&Record> {
        self.open.get(key).map(Box::as_ref)
    }

    pub fn with_id<'a>(&'a self, id: &'a str) -> impl Iterator<Item = (&'a Key, &'a Record)> {
        let peers = self.peers_by_id.get(id).into_iter().flatten();
        peers.filter_map(move |peer| self.entry(id, peer))
    }

    pub fn with_peer(&self, peer: &str) -> impl Iterator<Item = (&Key, &Record)> {
        let ids = self.ids_by_peer.get(peer).into_iter().flatten();
        ids.filter_map(move |id| self.entry(id, peer))
    }

    fn entry(&self, id: &str, peer: &str) -> Option<(&Key, &Record)> {
        self.open.get_key_value(&(id.into(), peer.into())).map(|(key, record)| (key, record.as_ref()))
    }

    /// How many were begun by this agent, by all others, and by `peer`.
    pub fn begun(&self, peer: &str) -> [usize; 3] {
        let by_peer = self.begun_by_peer.get(peer).copied().unwrap_or(0);
        [self.open.len() - self.begun_by_others, self.begun_by_others, by_peer]
    }

    pub fn insert(&mut self, record: Box<Record>) -> Key {
        let key = (record.view.id.clone(), record.view.peer.clone());
        self.peers_by_id.entry(key.0.clone()).or_default().insert(key.1.clone());
        self.ids_by_peer.entry(key.1.clone()).or_default().insert(key.0.clone());
        if !record.view.initiated {
            self.begun_by_others += 1;
            *self.begun_by_peer.entry(key.1.clone()).or_default() += 1;
        }
        self.deadlines.extend(record.view.deadline.map(|deadline| (deadline, key.clone())));
        self.open.insert(key.clone(), record);
        key
    }

    pub fn remove(&mut self, key: &Key) -> Option<Box<Record>> {
        let record = self.open.remove(key)?;
        if self.peers_by_id.get_mut(&key.0).is_some_and(|peers| peers.remove(&key.1) && peers.is_empty()) {
            self.peers_by_id.remove(&key.0);
        }
        let ids = self.ids_by_peer.get_mut(&key.1)?;
        ids.remove(&key.0);
        if ids.is_empty() {
            self.ids_by_peer.remove(&key.1);
            self.begun_by_peer.remove(&key.1);
        }
        if !record.view.initiated {
            self.begun_by_others -= 1;
            self.begun_by_peer.get_mut(&key.1).into_iter().for_each(|count| *count -= 1);
        }
        record.view.deadline.map(|deadline| self.deadlines.remove(&(deadline, key.clone())));
        Some(record)
    }

    /// Changes a conversation, and returns it as it then stands. One that is no longer open leaves.
    pub fn edit(&mut self, key: &Key, now: Time, change: impl FnOnce(&mut Record)) -> Option<Conversation> {
        let record = self.open.get_mut(key)?;
        let before = record.view.deadline;
        change(record);
        record.view.deadline.take_if(|_| !record.view.status.is_open());
        let view = record.view.clone();
        if view.deadline != before {
            before.map(|deadline| self.deadlines.remove(&(deadline, key.clone())));
            self.deadlines.extend(view.deadline.map(|deadline| (deadline, key.clone())));
        }
        if !view.status.is_open() {
            let fingerprints = self.remove(key)?.fingerprints;
            self.over.insert(key.clone(), (now, fingerprints));
            self.over_in_order.push_back((now, key.clone()));
            self.forget(now);
        }
        Some(view)
    }

    /// The fingerprints of a conversation that ended lately.
    pub fn remembered(&self, key: &Key) -> Option<&VecDeque<u64>> {
        self.over.get(key).map(|(_, fingerprints)| fingerprints)
    }

    pub fn forget(&mut self, now: Time) {
        while let Some((ended, key)) = self.over_in_order.front()
            && (now.since(*ended) > MEMORY || self.over_in_order.len() > MAX_REMEMBERED)
        {
            // The id may have been used again since.
            if self.over.get(key).is_some_and(|(last_ended, _)| last_ended == ended) {
                self.over.remove(key);
            }
            self.over_in_order.pop_front();
        }
    }

    pub fn next_overdue(&self, now: Time) -> Option<Key> {
        self.deadlines.first().filter(|(deadline, _)| *deadline <= now).map(|(_, key)| key.clone())
    }
}
