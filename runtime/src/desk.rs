//! How an operator's orders reach the control thread, and its answers come back, without locks.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use crate::board::Held;
use crate::control::Control;
use crate::system::Wiring;
use crate::value::Shared;
use crate::{Status, Time};

/// The control thread gets at most one order in this time, however many clients ask.
const PAUSE: Duration = Duration::from_millis(10);
const PATIENCE: Duration = Duration::from_secs(2);

/// The system at one instant. It holds the one slot of each entry that is reserved for the monitor.
pub(crate) struct Glance {
    pub now: Time,
    pub ticks: u64,
    pub skipped_ticks: u64,
    pub modules: Vec<Status>,
    /// Each entry's value, and each queue's length.
    pub entries: Vec<(Option<Held>, usize)>,
}

enum Order {
    Look(Glance),
    Set(usize, Shared),
}

/// The operator's side.
pub(crate) struct Desk {
    wiring: Arc<Wiring>,
    orders: rtrb::Producer<Order>,
    answers: rtrb::Consumer<Order>,
    is_waiting: bool,
    /// The values that were set, kept so that the control thread never frees one.
    lent: Vec<Shared>,
    ring_bell: Box<dyn Fn() + Send>,
}

/// The control thread's side.
pub(crate) struct Hatch {
    orders: rtrb::Consumer<Order>,
    answers: rtrb::Producer<Order>,
}

impl Desk {
    pub fn new(wiring: Arc<Wiring>, ring_bell: Box<dyn Fn() + Send>) -> (Desk, Hatch) {
        let ((orders, incoming), (outgoing, answers)) = (rtrb::RingBuffer::new(1), rtrb::RingBuffer::new(1));
        let desk = Desk { wiring, orders, answers, is_waiting: false, lent: Vec::new(), ring_bell };
        (desk, Hatch { orders: incoming, answers: outgoing })
    }

    pub fn look<R>(&mut self, describe: impl FnOnce(&Glance) -> R) -> Result<R, String> {
        let modules = Vec::with_capacity(self.wiring.modules.len());
        let entries = Vec::with_capacity(self.wiring.entries.len());
        match self.exchange(Order::Look(Glance {
            now: Time::ZERO,
            ticks: 0,
            skipped_ticks: 0,
            modules,
            entries,
        }))? {
            Order::Look(glance) => Ok(describe(&glance)),
            Order::Set(..) => unreachable!("an order comes back as it went"),
        }
    }

    pub fn set(&mut self, entry: usize, value: Shared) -> Result<(), String> {
        self.lent.retain(|value| Arc::strong_count(value) > 1);
        self.lent.push(value.clone());
        self.exchange(Order::Set(entry, value)).map(drop)
    }

    fn exchange(&mut self, order: Order) -> Result<Order, String> {
        if self.is_waiting {
            self.await_answer()?;
        }
        self.orders.push(order).expect("the last order was answered");
        self.is_waiting = true;
        (self.ring_bell)();
        self.await_answer()
    }

    fn await_answer(&mut self) -> Result<Order, String> {
        let last_moment = Instant::now() + PATIENCE;
        while Instant::now() < last_moment {
            thread::sleep(PAUSE);
            if let Ok(answer) = self.answers.pop() {
                self.is_waiting = false;
                return Ok(answer);
            }
        }
        Err("the control thread does not answer, and may still carry out the last order".into())
    }
}

impl Hatch {
    /// Carries out an order, if one is waiting. Returns whether one was.
    #[inline]
    pub fn serve(&mut self, control: &mut Control, now: Time) -> bool {
        let Ok(mut order) = self.orders.pop() else { return false };
        match &mut order {
            Order::Look(glance) => {
                (glance.now, glance.ticks, glance.skipped_ticks) =
                    (now, control.ticks, control.skipped_ticks);
                glance.modules.extend(control.wiring.module_ids().map(|module| control.status(module)));
                glance.entries.extend(
                    control.board.cells.iter().map(|cell| (cell.current().cloned(), cell.items.len())),
                );
            }
            Order::Set(entry, value) => {
                control.board.put(*entry, value.clone(), now);
                control.propagate(now, true);
            }
        }
        self.answers.push(order).expect("one order is out at a time");
        true
    }
}
