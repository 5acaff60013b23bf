//! The chain on Copper: four tasks in its single-threaded loop, without logging.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use clap::Parser;
use cu29::prelude::*;
use pacing::{Arrival, Pacing, now_ns};

// The runtime owns the tasks, so the tick loop reaches the chain's ends through statics.
static INPUT: AtomicU64 = AtomicU64::new(0);
static RESULT: AtomicU64 = AtomicU64::new(0);
static RESULT_AT_NS: AtomicU64 = AtomicU64::new(0);

#[derive(Reflect)]
struct First;

impl Freezable for First {}

impl CuSrcTask for First {
    type Resources<'r> = ();
    type Output<'m> = output_msg!(u64);

    fn new(_: Option<&ComponentConfig>, _: ()) -> CuResult<Self> {
        Ok(Self)
    }

    fn process(&mut self, _: &CuContext, output: &mut Self::Output<'_>) -> CuResult<()> {
        output.set_payload(INPUT.load(Relaxed) + 1);
        Ok(())
    }
}

#[derive(Reflect)]
struct Middle;

impl Freezable for Middle {}

impl CuTask for Middle {
    type Resources<'r> = ();
    type Input<'m> = input_msg!(u64);
    type Output<'m> = output_msg!(u64);

    fn new(_: Option<&ComponentConfig>, _: ()) -> CuResult<Self> {
        Ok(Self)
    }

    fn process(
        &mut self,
        _: &CuContext,
        input: &Self::Input<'_>,
        output: &mut Self::Output<'_>,
    ) -> CuResult<()> {
        output.set_payload(input.payload().ok_or("no input")? + 1);
        Ok(())
    }
}

#[derive(Reflect)]
struct Last;

impl Freezable for Last {}

impl CuSinkTask for Last {
    type Resources<'r> = ();
    type Input<'m> = input_msg!(u64);

    fn new(_: Option<&ComponentConfig>, _: ()) -> CuResult<Self> {
        Ok(Self)
    }

    fn process(&mut self, _: &CuContext, input: &Self::Input<'_>) -> CuResult<()> {
        RESULT.store(input.payload().ok_or("no input")? + 1, Relaxed);
        // This is the ticking thread. What Copper does afterwards counts for the tick, not the chain.
        RESULT_AT_NS.store(now_ns(), Relaxed);
        Ok(())
    }
}

#[copper_runtime(config = "chain.ron")]
struct Chain {}

#[derive(Parser)]
struct Options {
    #[command(flatten)]
    pacing: Pacing,
}

fn main() -> anyhow::Result<()> {
    let options = Options::parse();
    let mut chain = Chain::builder().build()?.start().map_err(CuError::from)?;
    options.pacing.run(|value| {
        INPUT.store(value, Relaxed);
        chain.run_one_iteration()?;
        Ok(Arrival { value: RESULT.load(Relaxed), at_ns: RESULT_AT_NS.load(Relaxed) })
    })?;
    chain.stop().map_err(CuError::from)?;
    Ok(())
}
