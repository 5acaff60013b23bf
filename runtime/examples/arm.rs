//! The tutorial's program: one joint at 1 kHz, under a planner that is sometimes late.

use std::process::ExitCode;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use taktboard::recording::Recorder;
use taktboard::{BuildError, Context, Entry, Feed, System};

const TICK: Duration = Duration::from_millis(1);

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
struct Joint {
    angle_rad: f64,
    rate_radps: f64,
}

fn add_hardware(system: &mut System, joint: Entry<Joint>, torque: Entry<f64>) {
    let applied = Arc::new(Mutex::new(0.0));
    let (felt, mut truth) = (applied.clone(), Joint::default());
    let encoder = move |feed: &mut Feed| {
        truth.rate_radps += *felt.lock().unwrap() * TICK.as_secs_f64();
        truth.angle_rad += truth.rate_radps * TICK.as_secs_f64();
        feed.write(joint, truth);
        Ok(())
    };
    let motor = move |torque: Option<&f64>| *applied.lock().unwrap() = *torque.unwrap_or(&0.0);
    system.source("encoder", encoder).every(TICK).writes(joint);
    system.sink("motor", torque, motor);
}

fn add_controller(system: &mut System, joint: Entry<Joint>, target: Entry<f64>, torque: Entry<f64>) {
    let stiffness = system.parameter("stiffness", 400.0, 0.0..=2000.0);
    let controller = move |cx: &mut Context| {
        if let (Some(joint), Some(stiffness)) = (cx.read(joint), cx.read(stiffness)) {
            let error = cx.read(target).map_or(0.0, |target| target - joint.angle_rad);
            cx.write(torque, stiffness * error - 40.0 * joint.rate_radps);
        }
        Ok(())
    };
    system
        .module("controller", controller)
        .on(joint)
        .reads(target)
        .reads(stiffness)
        .writes(torque)
        .stateless();
}

fn add_planner(system: &mut System, target: Entry<f64>) {
    let planner = move |cx: &mut Context| {
        let steps = if cx.random().is_multiple_of(8) { 80 } else { 10 };
        for _ in 0..steps {
            std::thread::sleep(TICK); // a step of the search
            cx.checkpoint()?;
        }
        cx.write(target, libm::sin(cx.now().as_secs_f64()));
        Ok(())
    };
    system.module("planner", planner).every(100 * TICK).deadline(50 * TICK).writes(target).stateless();
}

fn arm() -> System {
    let mut system = System::new(TICK);
    let (joint, target, torque) = (system.entry("joint"), system.entry("target"), system.entry("torque"));
    system.lifetime(joint, 20 * TICK);
    system.lifetime(target, 500 * TICK);
    system.lifetime(torque, 20 * TICK);
    add_hardware(&mut system, joint, torque);
    add_controller(&mut system, joint, target, torque);
    add_planner(&mut system, target);
    system
}

fn main() -> Result<ExitCode, BuildError> {
    let mut system = arm();
    system.stop_on_signals();
    system.record(Recorder::new("arm.mcap").overwrite(true));
    let report = system.run_for(Duration::from_secs(3))?;
    println!("{report}");
    Ok(if report.ending.is_fault() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
