//! Turns the signals that would kill or suspend the process into an orderly stop, while a run asks for that.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
use signal_hook::flag;

static HAS_COME: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
/// While this is set, a signal does what it did before.
static IS_UNWATCHED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
/// `None` until the handlers are installed, which is for good.
static WATCHES: Mutex<Option<usize>> = Mutex::new(None);

pub(super) struct Watch(());

impl Watch {
    pub fn begin() -> io::Result<Watch> {
        let mut watches = WATCHES.lock().unwrap_or_else(PoisonError::into_inner);
        if watches.is_none() {
            // Under `nohup` a hang-up must stay without effect.
            for signal in [SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP]
                .into_iter()
                .filter(|&signal| signal != SIGHUP || !super::os::is_ignored(signal))
            {
                flag::register_conditional_default(signal, IS_UNWATCHED.clone())?;
                flag::register(signal, HAS_COME.clone())?;
            }
        }
        *watches.get_or_insert(0) += 1;
        IS_UNWATCHED.store(false, Ordering::SeqCst);
        Ok(Watch(()))
    }

    pub fn has_seen_signal(&self) -> bool {
        HAS_COME.load(Ordering::SeqCst)
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let mut watches = WATCHES.lock().unwrap_or_else(PoisonError::into_inner);
        *watches = watches.map(|watches| watches - 1);
        if *watches == Some(0) {
            IS_UNWATCHED.store(true, Ordering::SeqCst);
            HAS_COME.store(false, Ordering::SeqCst);
        }
    }
}
