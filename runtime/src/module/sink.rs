//! Sinks: where effects leave the board.

use super::{Body, Context, Outcome};
use crate::{Entry, Queue, Time, Value};

/// Code that turns values into effects, on its own thread. A replay never runs it.
///
/// A closure `|value: Option<&T>|` is a sink too: `None` tells it to make its effector safe.
pub trait Sink<T>: Send + 'static {
    /// Carries out one value, which has not expired. An error leads to [`make_safe`](Sink::make_safe).
    fn apply(&mut self, value: &T, now: Time) -> Outcome;

    /// The safe action, such as braking. It runs on expiry even if the control thread is frozen, after a
    /// fault of this sink, and always at the end of a run.
    ///
    /// An error is reported, and at the end puts the sink among [`Report::unsafe_sinks`](crate::Report::unsafe_sinks).
    fn make_safe(&mut self, why: SafeCause, now: Time) -> Outcome;
}

impl<T, F: FnMut(Option<&T>) + Send + 'static> Sink<T> for F {
    fn apply(&mut self, value: &T, _: Time) -> Outcome {
        self(Some(value));
        Ok(())
    }

    fn make_safe(&mut self, _: SafeCause, _: Time) -> Outcome {
        self(None);
        Ok(())
    }
}

/// Why a sink is told to make its effector safe.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum SafeCause {
    /// The last value has expired, and no new one came.
    Expired,
    /// The sink failed or panicked, or the run ends in a safe stop.
    Fault,
    /// The run ends as it was asked to.
    Shutdown,
}

pub(crate) struct EntrySink<T, S> {
    entry: Entry<T>,
    sink: S,
    /// When the value in effect expires. `None` while the effector is safe or untouched.
    in_effect_until: Option<Time>,
}

impl<T, S> EntrySink<T, S> {
    pub fn new(entry: Entry<T>, sink: S) -> Self {
        EntrySink { entry, sink, in_effect_until: None }
    }
}

impl<T: Value, S: Sink<T>> Body for EntrySink<T, S> {
    fn run(&mut self, cx: &mut Context<'_>) -> Outcome {
        let now = cx.present();
        match cx.read(self.entry).zip(cx.stamp(self.entry)) {
            Some((value, stamp)) if now < stamp.expires => {
                self.in_effect_until = Some(stamp.expires);
                self.sink.apply(value, now)
            }
            _ if self.in_effect_until.is_some() => self.make_safe(SafeCause::Expired, now),
            _ => Ok(()),
        }
    }

    fn make_safe(&mut self, why: SafeCause, now: Time) -> Outcome {
        self.sink.make_safe(why, now)?;
        self.in_effect_until = None;
        Ok(())
    }

    fn expires(&self) -> Time {
        self.in_effect_until.unwrap_or(Time::NEVER)
    }
}

pub(crate) struct QueueSink<T, S>(pub Queue<T>, pub S);

impl<T: Value, S: Sink<T>> Body for QueueSink<T, S> {
    fn run(&mut self, cx: &mut Context<'_>) -> Outcome {
        let flushes = cx.wiring.job_of(cx.id()).flush_on_stop;
        while (flushes || cx.checkpoint().is_ok())
            && let Some(item) = cx.take(self.0)
        {
            self.1.apply(item, cx.present())?;
        }
        Ok(())
    }

    fn make_safe(&mut self, why: SafeCause, now: Time) -> Outcome {
        self.1.make_safe(why, now)
    }
}
