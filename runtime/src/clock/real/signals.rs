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
            for signal in [SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP] {
                match super::os::disposition(signal) {
                    // Under `nohup` a hang-up must stay without effect.
                    libc::SIG_IGN if signal == SIGHUP => continue,
                    libc::SIG_DFL => _ = flag::register_conditional_default(signal, IS_UNWATCHED.clone())?,
                    _ => {}
                }
                flag::register(signal, HAS_COME.clone())?;
            }
        }
        // A signal that the process outlived between two runs is not meant for this one.
        if watches.unwrap_or(0) == 0 {
            HAS_COME.store(false, Ordering::SeqCst);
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
        IS_UNWATCHED.store(*watches == Some(0), Ordering::SeqCst);
    }
}
