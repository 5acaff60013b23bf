//! Localisation, navigation and the safety layer of a small vehicle, as [components](taktboard_kit::Component).
//! It knows no device.
//!
//! A component of your own joins a vehicle through these types. One that writes a [`Veto`] slows or stops it. One that
//! reads the [`Estimate`] and writes a [`Request`] replaces the navigator, and the safety layer does not trust it.

// Layers: each group uses only those above it.
mod geo;
mod messages;

mod odometry;
#[doc(hidden)]
pub mod spec;

mod bystanders;
#[doc(hidden)]
pub mod fence;
#[doc(hidden)]
pub mod kinematics;
#[doc(hidden)]
pub mod scan;

#[doc(hidden)]
pub mod route;

mod settings;

#[doc(hidden)]
pub mod localiser;

mod driver;
mod estimator;

mod obstacles;
#[doc(hidden)]
pub mod safety;
mod setpoint;

mod navigator;

#[doc(hidden)]
pub use estimator::FAR_M;
pub use estimator::{Estimate, Indoors};
pub use geo::{LatLon, Pose};
pub use messages::{
    Errand, Instruction, Manoeuvre, Progress, RemotePause, Request, ToolReading, ToolSet, TrackCommand,
    Tracks, Turning, Veto,
};
#[doc(hidden)]
pub use odometry::FixClock;
pub use safety::{Mode, Verdict};
#[doc(hidden)]
pub use settings::Settings;

/// Adds `estimator`, `localiser`, `navigator`, `driver`, `obstacles`, `setpoint` and `safety`.
pub fn register(registry: &mut taktboard_kit::Registry) {
    registry
        .add::<estimator::EstimatorComponent>()
        .add::<navigator::NavigatorComponent>()
        .add::<driver::Driver>();
    registry.add::<obstacles::Obstacles>().add::<setpoint::Setpoint>().add::<safety::SafetyComponent>();
    registry.add::<localiser::LocaliserComponent>();
    registry.add_type::<Veto>();
}
