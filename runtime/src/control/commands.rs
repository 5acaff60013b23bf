//! How an operator's commands reach the control thread, and its answers come back, without locks.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use crate::board::Held;
use crate::control::Control;
use crate::model::{Shared, Wiring};
use crate::{Fault, Status, Time};

/// The control thread gets at most one command in this time, however many clients ask.
const PAUSE: Duration = Duration::from_millis(10);
const PATIENCE: Duration = Duration::from_secs(2);

/// The system at one instant. It holds the one slot of each entry that is reserved for the monitor.
pub(crate) struct BoardView {
    pub now: Time,
    pub ticks: u64,
    pub skipped_ticks: u64,
    pub modules: Vec<Status>,
    /// Each entry's value, and each queue's length.
    pub entries: Vec<(Option<Held>, usize)>,
}

enum Command {
    Look(BoardView),
    Set(usize, Shared),
    Inject(usize, Time, Fault),
}

/// The operator's side.
pub(crate) struct CommandSender {
    wiring: Arc<Wiring>,
    commands: rtrb::Producer<Command>,
    answers: rtrb::Consumer<Command>,
    is_waiting: bool,
    /// The values that were set, kept so that the control thread never frees one.
    lent: Vec<Shared>,
    notify: Box<dyn Fn() + Send>,
}

/// The control thread's side.
pub(crate) struct CommandReceiver {
    commands: rtrb::Consumer<Command>,
    answers: rtrb::Producer<Command>,
}

impl CommandSender {
    pub fn new(wiring: Arc<Wiring>, notify: Box<dyn Fn() + Send>) -> (CommandSender, CommandReceiver) {
        let ((commands, incoming), (outgoing, answers)) =
            (rtrb::RingBuffer::new(1), rtrb::RingBuffer::new(1));
        let commands =
            CommandSender { wiring, commands, answers, is_waiting: false, lent: Vec::new(), notify };
        (commands, CommandReceiver { commands: incoming, answers: outgoing })
    }

    pub fn look<R>(&mut self, describe: impl FnOnce(&BoardView) -> R) -> Result<R, String> {
        let modules = Vec::with_capacity(self.wiring.modules.len());
        let entries = Vec::with_capacity(self.wiring.entries.len());
        match self.exchange(Command::Look(BoardView {
            now: Time::ZERO,
            ticks: 0,
            skipped_ticks: 0,
            modules,
            entries,
        }))? {
            Command::Look(view) => Ok(describe(&view)),
            _ => unreachable!("a command comes back as it went"),
        }
    }

    pub fn set(&mut self, entry: usize, value: Shared) -> Result<(), String> {
        self.lent.retain(|value| Arc::strong_count(value) > 1);
        self.lent.push(value.clone());
        self.exchange(Command::Set(entry, value)).map(drop)
    }

    pub fn inject(&mut self, module: usize, at: Time, fault: Fault) -> Result<(), String> {
        self.exchange(Command::Inject(module, at, fault)).map(drop)
    }

    fn exchange(&mut self, command: Command) -> Result<Command, String> {
        if self.is_waiting {
            self.await_answer()?;
        }
        self.commands.push(command).expect("the last command was answered");
        self.is_waiting = true;
        (self.notify)();
        self.await_answer()
    }

    fn await_answer(&mut self) -> Result<Command, String> {
        let last_moment = Instant::now() + PATIENCE;
        while Instant::now() < last_moment {
            thread::sleep(PAUSE);
            if let Ok(answer) = self.answers.pop() {
                self.is_waiting = false;
                return Ok(answer);
            }
        }
        Err("the control thread does not answer, and may still carry out the last command".into())
    }
}

impl CommandReceiver {
    /// Carries out a command, if one is waiting. Returns whether one was.
    #[inline]
    pub fn serve(&mut self, control: &mut Control, now: Time) -> bool {
        let Ok(mut command) = self.commands.pop() else { return false };
        match &mut command {
            Command::Look(view) => {
                (view.now, view.ticks, view.skipped_ticks) = (now, control.ticks, control.skipped_ticks);
                view.modules.extend(control.wiring.module_ids().map(|module| control.status(module)));
                view.entries.extend(
                    control.board.cells.iter().map(|cell| (cell.current().cloned(), cell.items.len())),
                );
            }
            Command::Set(entry, value) => {
                control.board.put(*entry, value.clone(), now);
                control.propagate(now, true);
            }
            Command::Inject(module, at, fault) => {
                let member = &mut control.members[*module];
                (member.live_injection, member.has_rare_ticket) = (Some((*at, *fault)), true);
            }
        }
        self.answers.push(command).expect("one command is out at a time");
        true
    }
}
