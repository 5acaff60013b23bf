//! How a device is doing, and what to do when it is not.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A device's health, as its entry on the board holds it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Health {
    /// The port is open.
    pub connected: bool,
    /// Readings a second, over the last second.
    pub rate_hz: f64,
    /// The time since the last reading, if there has been one.
    pub age_s: Option<f64>,
    /// Readings since the start.
    pub readings: u64,
    /// Frames that failed their check.
    pub bad_frames: u64,
    /// Writes that were given up because the device took no bytes.
    pub dropped_writes: u64,
    /// Times that the port was opened again.
    pub reconnections: u64,
    /// What is wrong. The next reading clears it.
    pub problem: Option<Problem>,
}

/// Why a device gives no readings. The text says what to do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the variants and their fields")]
pub enum Problem {
    #[error("{port} does not exist. Plug the device in, and take its name from `takt ports`.")]
    Missing { port: String },
    #[error(
        "{port}: permission denied. Join the port's group (`sudo usermod -aG dialout $USER`, or uucp on \
         some systems) and log in again."
    )]
    Denied { port: String },
    #[error(
        "{port} is busy. Stop the program that holds it (`fuser -v {port}`): often another takt, gpsd or \
         ModemManager."
    )]
    Busy { port: String },
    #[error(
        "{port} cannot be opened as a serial port at {baud} baud: {cause}. Check its name and baud rate."
    )]
    Unopenable { port: String, baud: u32, cause: String },
    #[error("{port} was lost: {cause}. Check its cable and power.")]
    Lost { port: String, cause: String },
    #[error(
        "{port} is silent at {baud} baud. Check its power, its baud rate and that TX goes to RX. {advice}"
    )]
    Silent { port: String, baud: u32, advice: String },
    #[error(
        "{port} sends bytes but no {protocol} frame at {baud} baud. The baud rate is probably wrong (usual: \
         {usual_bauds:?}), or this is another device. {advice}"
    )]
    Garbled { port: String, baud: u32, protocol: String, usual_bauds: Vec<u32>, advice: String },
    #[error("{port} speaks {protocol} but has nothing to report. {advice}")]
    Idle { port: String, protocol: String, advice: String },
    #[error("{port} cannot be used: {cause}")]
    Unusable { port: String, cause: String },
}
