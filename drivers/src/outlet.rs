//! The way from other threads to a device's port.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::{Outbox, Wire};

/// Sends commands to a device from another thread. It never waits, and keeps none but the safe one.
#[derive(Clone)]
pub struct Outlet(Arc<State>);

#[derive(Default)]
struct State {
    /// Present once the handshake allows commands.
    wire: Mutex<Option<Arc<dyn Wire>>>,
    safe_command: Mutex<SafeCommand>,
    dropped_writes: AtomicU64,
}

#[derive(Default)]
struct SafeCommand {
    /// Empty unless the outlet has a sink.
    bytes: Vec<u8>,
    /// It goes out as soon as it can.
    is_due: bool,
    /// The last command that went out was another one.
    is_overruled: bool,
}

impl Outlet {
    pub(crate) fn new() -> Self {
        Self(Arc::default())
    }

    /// Sends the bytes now, or drops them if the device is absent, not ready or stalled. Says whether they went.
    pub fn send(&self, bytes: &[u8]) -> bool {
        let wire = lock(&self.0.wire).clone();
        wire.is_some_and(|wire| self.write(&*wire, bytes))
    }

    /// Sends a command that only the safe one undoes.
    pub(crate) fn send_command(&self, bytes: &[u8]) {
        let mut safe = lock(&self.0.safe_command);
        if self.send(bytes) {
            (safe.is_due, safe.is_overruled) = (false, true);
        }
    }

    /// Sends it now or as soon as it can go, and at each new connection. Says whether the device is safe now.
    pub(crate) fn send_safe_command(&self, bytes: &[u8]) -> bool {
        let mut safe = lock(&self.0.safe_command);
        bytes.clone_into(&mut safe.bytes);
        safe.is_due = true;
        self.catch_up(&mut safe);
        !safe.is_overruled
    }

    pub(crate) fn dropped_writes(&self) -> u64 {
        self.0.dropped_writes.load(Ordering::Relaxed)
    }

    /// Called at each poll.
    pub(crate) fn connect(&self, wire: Option<Arc<dyn Wire>>) {
        // Bound, so that the old wire closes after the locks are released.
        let old = std::mem::replace(&mut *lock(&self.0.wire), wire);
        let mut safe = lock(&self.0.safe_command);
        safe.is_due |= old.is_none() && !safe.bytes.is_empty();
        self.catch_up(&mut safe);
    }

    pub(crate) fn deliver(&self, outbox: &mut Outbox, wire: &dyn Wire) {
        if let Some(level) = outbox.dtr {
            wire.set_dtr(level);
        }
        self.write(wire, outbox.bytes());
        outbox.clear();
    }

    fn catch_up(&self, safe: &mut SafeCommand) {
        if safe.is_due && self.send(&safe.bytes) {
            (safe.is_due, safe.is_overruled) = (false, false);
        }
    }

    fn write(&self, wire: &dyn Wire, bytes: &[u8]) -> bool {
        let went = bytes.is_empty() || wire.write(bytes);
        self.0.dropped_writes.fetch_add(u64::from(!went), Ordering::Relaxed);
        went
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
