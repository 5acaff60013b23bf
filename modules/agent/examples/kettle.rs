//! An agent that switches a kettle on, waits for the water to boil, and switches it off.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use taktboard::{Context, System};
use taktboard_agent::{Agent, Domain, End, Method, Request, Step, Trigger, Wish};

#[derive(Clone, Debug, PartialEq, JsonSchema)]
struct Kitchen;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
enum Water {
    Cold,
    Boiling,
}

impl Domain for Kitchen {
    type Aim = Water;
    /// The switch's position.
    type Action = bool;
    type Condition = Water;
    /// The temperature in °C.
    type Situation = f64;

    fn holds(&self, water: &Water, celsius: &f64) -> bool {
        match water {
            Water::Cold => *celsius < 30.0,
            Water::Boiling => *celsius >= 100.0,
        }
    }

    fn methods(&self, aim: &Water, _: &f64) -> Vec<Method<Self>> {
        let switch = |on| Step::Do(on, Duration::ZERO);
        vec![Method::new("heat", [switch(true), Step::Await(aim.clone()), switch(false)])]
    }

    fn performer(&self, _: &bool) -> &'static str {
        "switch"
    }

    fn triggers(&self) -> Vec<Trigger<Self>> {
        vec![Trigger::Request(Water::Cold, Request::Create(Wish::new(Water::Boiling)))]
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let second = Duration::from_secs(1);
    let mut system = System::new(second);
    let (celsius, on) = (system.entry::<f64>("celsius"), system.entry::<bool>("on"));
    let kettle = move |cx: &mut Context| {
        let rise = if cx.read(on) == Some(&true) { 5.0 } else { 0.0 };
        cx.write(celsius, cx.read(celsius).unwrap_or(&20.0) + rise);
        Ok(())
    };
    system.module("kettle", kettle).every(second).reads(on).reads(celsius).writes(celsius);

    let agent = Agent::<Kitchen>::new(&mut system, celsius);
    let switch = move |cx: &mut Context| {
        if let Some((position, item)) = cx.read(agent.duties).and_then(|duties| duties.iter().next()) {
            cx.write(on, *position);
            cx.push(agent.reports, item.done())?;
        }
        Ok(())
    };
    let switch = system.module("switch", switch).reads(agent.duties).writes(on).writes(agent.reports).id();
    agent.staff(&mut system, Kitchen, &[("switch", switch)]);

    let mut run = system.start_virtual()?;
    run.run_until(60 * second);
    assert_eq!(run.get(celsius), Some(&100.0));
    assert!(run.get(agent.goals).is_some_and(|goals| goals.ended()[0].1 == End::Achieved));
    Ok(())
}
