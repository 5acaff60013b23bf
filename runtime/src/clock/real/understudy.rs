//! A tiny system of no consequence. The control thread runs ticks of it just before a real one, so that
//! the control unit's code is back in the caches when it counts.

use std::time::Duration;

use super::Epoch;
use super::conductor::run_inline;
use crate::control::Control;
use crate::module::Instance;
use crate::system::Parts;
use crate::{Context, System};

const TICK: Duration = Duration::from_micros(10);

pub(super) struct Understudy {
    control: Control,
    instances: Vec<Instance>,
}

impl Understudy {
    pub fn new() -> Understudy {
        let mut system = System::new(TICK);
        let (cue, line) = (system.entry::<bool>("cue"), system.entry::<bool>("line"));
        let say = |heard, said| {
            move |cx: &mut Context| {
                cx.write(said, cx.read(heard).is_some());
                Ok(())
            }
        };
        system.module("prompt", say(line, cue)).every(TICK).reads(line).writes(cue).deadline(Duration::MAX);
        system.module("answer", say(cue, line)).on(cue).writes(line).deadline(Duration::MAX);
        let Parts { wiring, board, instances, guards, settings, .. } =
            system.build(|_| true).expect("it is well wired");
        Understudy { control: Control::new(wiring, board, guards, &settings), instances }
    }

    pub fn rehearse(&mut self, epoch: Epoch) {
        let now = self.control.next_tick.max(epoch.now());
        self.control.advance(now);
        while let Some(frame) = self.control.next_activation(now) {
            run_inline(&mut self.control, &mut self.instances[frame.ticket.module.index()], frame, epoch);
        }
    }
}
