//! Builds the systems of a recording again, from the setup that it holds.

use anyhow::bail;
use serde::Deserialize;
use serde_json::Value;
use taktboard::System;
use taktboard_benches::Chain;

pub(crate) fn systems(setup: &Value) -> anyhow::Result<Vec<System>> {
    let settings = &setup["settings"];
    match setup["command"].as_str() {
        Some("latency") => Ok(vec![Chain::deserialize(settings)?.system().0]),
        _ => bail!("another program recorded it, and only that one has its modules' code"),
    }
}
