//! Builds the systems of a recording again, from the setup that it holds.

use anyhow::Context;
use serde::Deserialize;
use serde_json::Value;
use taktboard::System;
use taktboard_benches::Chain;

use crate::{App, commands};

pub(crate) fn systems(setup: &Value, app: &App) -> anyhow::Result<Vec<System>> {
    let settings = &setup["settings"];
    match setup["takt"].as_str() {
        Some("latency") => Ok(vec![Chain::deserialize(settings)?.system().0]),
        Some("hub") => commands::fleet::rebuild(settings),
        Some("drive") => commands::rebuild_drive(settings, &app.plugins),
        Some("run") => commands::robot::rebuild(settings, app.plugins.parts()),
        _ => {
            let own = app.systems.as_ref();
            own.context("another program recorded it, and only that one has its modules' code")?(setup)
        }
    }
}
