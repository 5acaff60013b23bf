//! Balances an inverted pendulum while its controller hangs: a fallback keeps it up, on the virtual clock.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use taktboard::{BuildError, Context, Entry, Fault, Injection, Module, System};

const TICK: Duration = Duration::from_millis(5);
/// Gravity over the rod's length, in 1/s².
const TOPPLING: f64 = 9.81 / 0.5;

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
struct Rod {
    angle_rad: f64,
    rate_radps: f64,
}

/// On a robot, a source and a sink take this module's place.
fn physics(rod: Entry<Rod>, torque: Entry<f64>) -> impl Module {
    move |cx: &mut Context| {
        let Some(&Rod { angle_rad, rate_radps }) = cx.read(rod) else { return Ok(()) };
        let gust = (cx.random() % 1001) as f64 / 100.0 - 5.0;
        let acceleration = TOPPLING * libm::sin(angle_rad) + cx.read(torque).unwrap_or(&0.0) + gust;
        let rate_radps = rate_radps + acceleration * TICK.as_secs_f64();
        cx.write(rod, Rod { angle_rad: angle_rad + rate_radps * TICK.as_secs_f64(), rate_radps });
        if angle_rad.abs() > 1.0 {
            cx.stop("the rod fell");
        }
        Ok(())
    }
}

fn controller(rod: Entry<Rod>, torque: Entry<f64>, stiffness: f64, damping: f64) -> impl Module {
    move |cx: &mut Context| {
        if let Some(rod) = cx.read(rod) {
            cx.write(torque, -stiffness * rod.angle_rad - damping * rod.rate_radps);
        }
        Ok(())
    }
}

fn main() -> Result<(), BuildError> {
    let mut system = System::new(TICK);
    let (rod, torque) = (system.entry("rod"), system.entry("torque"));
    system.initial(rod, Rod { angle_rad: 0.3, rate_radps: 0.0 });
    system.lifetime(torque, 4 * TICK);
    system.module("physics", physics(rod, torque)).every(TICK).reads(rod).reads(torque).writes(rod);
    let tight = system.module("tight", controller(rod, torque, 120.0, 18.0)).on(rod).writes(torque).id();
    system.fallback(tight, "gentle", controller(rod, torque, 40.0, 8.0));
    system.inject(Injection::new("tight", Fault::Hang, 40 * TICK));

    let mut run = system.start_virtual()?;
    while run.now().as_secs_f64() < 3.0 && run.run_until(run.now() + 20 * TICK) {
        let angle = run.get(rod).map_or(0.0, |rod| rod.angle_rad);
        println!("{} {:>width$}", run.now(), "o", width = (30.0 + 100.0 * angle) as usize);
    }
    println!("{}", run.finish());
    Ok(())
}
