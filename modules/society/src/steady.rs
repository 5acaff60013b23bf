//! Lets a module keep large private state although its activations may be discarded.
//!
//! A discard gives taken items back and drops pushed ones, but does not roll back private state. An
//! [`Intake`] therefore skips the items that come back, and a [`Backlog`] pushes its items again.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use taktboard::{Context, Queue, Value};

/// The most items that wait for room in one queue.
const MAX_BACKLOG: usize = 16_384;

/// The items of one queue that were handled, but whose take is not yet known to be committed.
#[derive(Serialize, Deserialize)]
pub(crate) struct Intake<T>(Vec<T>);

impl<T> Default for Intake<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Value + Clone + PartialEq> Intake<T> {
    /// Takes all items, and returns those that are new. Call it once in every activation.
    pub fn take<'a>(&mut self, cx: &mut Context<'a>, queue: Queue<T>) -> Vec<&'a T> {
        if cx.last_discard().is_none() {
            self.0.clear();
        }
        let (mut handled, mut new) = (std::mem::take(&mut self.0).into_iter(), Vec::new());
        while let Some(item) = cx.take(queue) {
            // The runtime may have dropped some of them.
            if !handled.any(|known| known == *item) {
                new.push(item);
            }
            self.0.push(item.clone());
        }
        new
    }
}

/// Items on their way into one queue.
#[derive(Serialize, Deserialize)]
pub(crate) struct Backlog<T> {
    items: VecDeque<T>,
    /// How many of them the last activation pushed.
    pushed: usize,
    /// How many found no room even here.
    pub dropped: u64,
}

impl<T> Default for Backlog<T> {
    fn default() -> Self {
        Self { items: VecDeque::new(), pushed: 0, dropped: 0 }
    }
}

impl<T: Value + Clone> Backlog<T> {
    /// Pushes what waits and what is `new`, as far as there is room. Call it once in every activation.
    pub fn push(&mut self, cx: &mut Context, queue: Queue<T>, new: impl IntoIterator<Item = T>) {
        if cx.last_discard().is_none() {
            self.items.drain(..self.pushed);
        }
        self.items.extend(new);
        self.dropped += self.items.len().saturating_sub(MAX_BACKLOG) as u64;
        self.items.truncate(MAX_BACKLOG);
        self.pushed = self.items.iter().take_while(|&item| cx.push(queue, item.clone()).is_ok()).count();
    }
}

/// FNV-1a, which is the same on every machine and allocates nothing.
pub(crate) fn fingerprint(bytes: impl AsRef<[u8]>) -> u64 {
    let step = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    bytes.as_ref().iter().fold(0xcbf2_9ce4_8422_2325, step)
}

/// Implements `Module::save` and `Module::restore` for a module whose state is its field `state`.
macro_rules! saves_state {
    () => {
        fn save(&self, saved: &mut taktboard::Saved) {
            saved.put(&self.state);
        }

        fn restore(&mut self, saved: &taktboard::Saved) -> taktboard::Outcome {
            self.state = saved.get()?;
            Ok(())
        }
    };
}
pub(crate) use saves_state;
