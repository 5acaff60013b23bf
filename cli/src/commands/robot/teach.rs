//! `takt teach`

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use taktboard_robot::devices::Ports;
use taktboard_robot::lesson::Lesson;
use taktboard_robot::route::Route;
use taktboard_robot::{Blueprint, Robot};

use super::operate::{Attachment, Options};
use crate::console;
use crate::exit::Exit;
use crate::record::refuse_to_overwrite;

/// Record a route while you drive by radio. Ctrl-C ends the lesson
#[derive(clap::Args)]
pub(crate) struct Teach {
    /// The route to write. CSV keeps the speeds
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    attachment: Attachment,
}

impl Teach {
    pub(super) fn run(self) -> anyhow::Result<Exit> {
        let blueprint = Blueprint::without_route(&self.options.config)?;
        let drive = |robot| self.options.operate(robot, &blueprint, &self.attachment);
        teach(&blueprint, &self.attachment.ports(), (&self.output, self.options.record.force), drive)
    }
}

/// Gives a lesson around `drive`. What was driven is kept however that ends.
pub(super) fn teach(
    blueprint: &Blueprint,
    ports: &Ports,
    (output, force): (&Path, bool),
    drive: impl FnOnce(Robot) -> anyhow::Result<Exit>,
) -> anyhow::Result<Exit> {
    ensure!(blueprint.config.radio.is_some(), "{} has no [radio] to drive by", blueprint.path.display());
    Route::check_name(output)?;
    refuse_to_overwrite(output, force)?;
    let journal = output.with_extension("partial.csv");
    ensure!(
        !journal.exists(),
        "{} is the route of a lesson that was cut off: rename or delete it",
        journal.display()
    );
    let mut robot = Robot::new(blueprint, ports, Default::default());
    let lesson = Lesson::begin(&mut robot, &journal)?;
    let exit = drive(robot);
    let Some(route) = lesson.finish(&blueprint.config)? else {
        fs::remove_file(&journal)?;
        exit?;
        console::log("No route was written: the vehicle did not drive a metre with a known position.");
        return Ok(Exit::Missed);
    };
    super::route::save(&route, output)?;
    fs::remove_file(&journal)?;
    route.notes.iter().for_each(console::log);
    let shape = if route.is_loop() { "a loop" } else { "a line" };
    console::print(format_args!("{}: {shape} of {:.1} m", output.display(), route.length_m()))?;
    exit
}
