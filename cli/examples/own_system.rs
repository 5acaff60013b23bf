//! A program with modules of its own, and all of `takt`'s commands for them:
//!
//! ```sh
//! cargo run --example own_system -- heat        # ten seconds, in which `top` and `param` attach
//! cargo run --example own_system -- replay heat.mcap --set target_c=25
//! cargo run --example own_system -- report heat.mcap
//! ```

use std::error::Error;
use std::process::ExitCode;
use std::time::Duration;

use taktboard::recording::Recorder;
use taktboard::{Context, Feed, System, monitor};

fn thermostat() -> System {
    let mut system = System::new(Duration::from_millis(100));
    let (temperature, heating) = (system.entry::<f64>("temperature_c"), system.entry::<bool>("heating"));
    let target = system.parameter("target_c", 21.0, 5.0..=30.0);
    let measure = move |feed: &mut Feed| {
        feed.write(temperature, 20.0 + 2.0 * feed.now().as_secs_f64().sin());
        Ok(())
    };
    let decide = move |cx: &mut Context| {
        cx.write(heating, cx.read(temperature) < cx.read(target));
        Ok(())
    };
    system.source("thermometer", measure).every(Duration::from_millis(100)).writes(temperature);
    system.module("thermostat", decide).on(temperature).reads(target).writes(heating).stateless();
    system.sink("heater", heating, |on: Option<&bool>| println!("heating: {}", on == Some(&true)));
    system
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    if std::env::args().nth(1).as_deref() != Some("heat") {
        return Ok(takt::App::new().systems(|()| Ok(vec![thermostat()])).main());
    }
    let mut system = thermostat();
    system.record(Recorder::new("heat.mcap").overwrite(true));
    system.monitor(monitor::default_socket("heat")?);
    println!("{}", system.run_for(Duration::from_secs(10))?);
    Ok(ExitCode::SUCCESS)
}
