//! A tiny system that has no effect. The control thread runs ticks of it just before a real one, so that
//! the control unit's code is back in the caches when it counts.

use std::sync::Arc;
use std::time::Duration;

use super::RunState;
use super::control_thread::run_ready;
use super::dispatcher::Dispatcher;
use super::workers::Workers;
use crate::build::Parts;
use crate::control::Control;
use crate::epoch::Epoch;
use crate::module::Instance;
use crate::{Context, System};

const TICK: Duration = Duration::from_micros(10);
const STAGES: usize = 4;

pub(super) struct WarmUp {
    unit: Dispatcher,
    instances: Vec<Option<Instance>>,
}

impl WarmUp {
    pub fn new(shared: &Arc<RunState>) -> WarmUp {
        let mut system = System::new(TICK);
        // Most real systems are chains, so their branches go the same ways.
        let mut input = None;
        for number in 0..STAGES {
            let output = system.entry::<bool>(number.to_string());
            let copy = move |cx: &mut Context| {
                cx.write(output, input.is_some_and(|input| cx.read(input).is_some()));
                Ok(())
            };
            let module = system.module(number.to_string(), copy).writes(output).deadline(Duration::MAX);
            match input.replace(output) {
                Some(input) => module.on(input),
                None => module.every(TICK),
            };
        }
        // With a guard it goes the long way, as what runs on a thread does.
        let last = input.expect("there are stages");
        system
            .module("guarded", |_: &mut Context| Ok(()))
            .on(last)
            .guard(last, |_| true)
            .deadline(Duration::MAX);
        let Parts { wiring, board, instances, guards, settings, .. } =
            system.build(|_| true).expect("it is well wired");
        let no_supervisor = (rtrb::RingBuffer::new(0).0, rtrb::RingBuffer::new(0).1);
        let no_workers = Workers::new(shared.clone(), Vec::new(), Vec::new(), Vec::new(), no_supervisor);
        let unit = Dispatcher::new(Control::new(wiring, board, guards, &[], settings.stop_at), no_workers);
        WarmUp { unit, instances: instances.into_iter().map(Some).collect() }
    }

    pub fn tick(&mut self, epoch: Epoch) {
        // Its clock may run ahead of the real one, which only makes its durations zero.
        let now = self.unit.control.next_tick.max(epoch.now());
        self.unit.control.advance(now);
        self.unit.recent.clear();
        run_ready(&mut self.unit, &mut self.instances, epoch, now, false);
    }
}
