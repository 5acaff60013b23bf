//! The system in these tests. `files/version-1.mcap` was recorded from it, so it must not change.

use std::path::{Path, PathBuf};
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use taktboard::recording::{Event, Recorder, Recording};
use taktboard::*;

pub const TICK: Duration = Duration::from_millis(100);

#[derive(Serialize, Deserialize, JsonSchema)]
struct Command {
    valve: Valve,
    not_a_number: f64,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Valve {
    opening: f64,
}

struct Controller {
    level: Entry<f64>,
    limit: Entry<f64>,
    command: Entry<Command>,
    alarms: Queue<String>,
    late_gain: f64,
    sum: f64,
}

impl Module for Controller {
    fn activate(&mut self, cx: &mut Context) -> Outcome {
        self.sum += cx.read(self.level).unwrap_or(&0.0);
        let gain = if cx.now().as_secs_f64() < 3.0 { 1.0 } else { self.late_gain };
        let opening = (gain * self.sum).min(*cx.read(self.limit).unwrap());
        cx.write(self.command, Command { valve: Valve { opening }, not_a_number: f64::NAN });
        if cx.random().is_multiple_of(8) {
            cx.push(self.alarms, "high".to_owned())?;
        }
        Ok(())
    }

    fn save(&self, saved: &mut Saved) {
        saved.put(&self.sum);
    }

    fn restore(&mut self, saved: &Saved) -> Outcome {
        self.sum = saved.get()?;
        Ok(())
    }
}

/// The controller's gain is 1 for three seconds, and then `late_gain`.
pub fn plant(late_gain: f64) -> System {
    let mut system = System::new(TICK);
    let (level, command, alarms) =
        (system.entry("level"), system.entry("command"), system.queue("alarms", 4));
    let limit = system.parameter("limit", 100.0, 0.0..=1000.0);
    system.lifetime(command, 2 * TICK);
    let gauge = move |feed: &mut Feed| {
        feed.write(level, 1.0);
        Ok(())
    };
    system.source("gauge", gauge).every(TICK).writes(level);
    let controller = Controller { level, limit, command, alarms, late_gain, sum: 0.0 };
    let id =
        system.module("controller", controller).on(level).reads(limit).writes(command).writes(alarms).id();
    system.status(id);
    system.reaction("count", Operation::Write, level, 0_u32, |count, _| {
        *count += 1;
        Ruling::Pass
    });
    system.sink("horn", alarms, |_: Option<&String>| {});
    system.inject(Injection::new("controller", Fault::Late(3 * TICK), 5 * TICK));
    system
}

pub fn record(folder: &Path, ticks: u32) -> PathBuf {
    let (mut system, path) = (plant(1.0), folder.join("new folder/plant.mcap"));
    system.record(Recorder::new(&path).setup(&"a tank"));
    system.simulate(ticks * TICK).unwrap();
    path
}

pub fn events(file: &mut Recording) -> Vec<Event> {
    std::iter::from_fn(|| file.next_event().unwrap()).map(|(_, event)| event).collect()
}
