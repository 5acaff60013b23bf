//! The control unit's step, which the control thread takes, or the worker that has just finished.
//!
//! Whoever takes it neither allocates, frees nor does I/O (rule 10).

use std::sync::Arc;
use std::time::Duration;

use super::link::{Task, WorkerState};
use super::workers::Workers;
use crate::board::Frame;
use crate::control::Control;
use crate::{ModuleId, Time};

/// So many threads can be woken ahead of a tick.
const MAX_WARMED: usize = 8;
/// If a step comes this late, the modules may have stood still too.
const STALL: Duration = Duration::from_millis(10);

pub(super) struct Dispatcher {
    pub control: Control,
    pub workers: Workers,
    /// An inline activation that a worker's step has started, and that the control thread must run.
    pub inline: Option<Box<Frame>>,
    /// When the control thread wakes by itself.
    pub wakes_at: Time,
    /// By when a step is expected.
    pub expected: Time,
    /// The first few modules that ran in this tick, and are likely to run in the next.
    pub recent: heapless::Vec<ModuleId, MAX_WARMED>,
}

/// Whom a worker wakes once it has let go of the control unit. Before that, its successor would preempt it
/// and find the control unit taken.
pub(super) enum Wake {
    Nobody,
    Worker(Arc<WorkerState>),
    Control,
}

impl Dispatcher {
    pub fn new(control: Control, workers: Workers) -> Dispatcher {
        Dispatcher {
            control,
            workers,
            inline: None,
            wakes_at: Time::ZERO,
            expected: Time::ZERO,
            recent: heapless::Vec::new(),
        }
    }

    #[inline]
    pub fn notice_stall(&mut self, now: Time) {
        let expected = std::mem::replace(&mut self.expected, now);
        if now > expected + STALL {
            self.control.stood_still(now.since(expected), now);
        }
    }

    #[inline(always)]
    pub fn next_due(&mut self, now: Time) -> Option<ModuleId> {
        let module = self.control.next_due(now)?;
        if !self.recent.contains(&module) {
            let _ = self.recent.push(module);
        }
        Some(module)
    }

    /// A worker's step: its own verdict, and what follows from that. It hands the task back if the step is the
    /// control thread's, which owns the clock and every verdict on a late module.
    #[inline]
    pub fn hand_off(&mut self, task: Task, own: &WorkerState, now: Time) -> Result<Wake, Task> {
        if now > task.frame.ticket.deadline || now >= self.wakes_at || self.inline.is_some() {
            return Err(task);
        }
        let frame = self.workers.take_back(task);
        self.control.returned(frame, now);
        while let Some(module) = self.next_due(now) {
            let frame = self.control.start(module, now);
            if self.control.wiring.module(module).inline {
                self.inline = Some(frame);
                break;
            }
            self.workers.submit(frame, now);
        }
        self.workers.supervise(&mut self.control, now);
        let is_routine = self.inline.is_none()
            && self.control.stop.is_none()
            && self.control.next_event().min(self.workers.next_check()) >= self.wakes_at
            // Otherwise the tick's work is done, and the control thread may want to spin before the next.
            && self.workers.needs_control_core(&self.control);
        Ok(match self.workers.unannounced(own) {
            [None, _] if is_routine => Wake::Nobody,
            [Some(only), None] if is_routine => Wake::Worker(only.clone()),
            _ => Wake::Control,
        })
    }
}
