//! A whole vehicle on a system.

use std::path::Path;

use taktboard::System;
use taktboard_kit::files::read_text;
use taktboard_kit::{Description, FileError, Registry, Resources, SystemFile};

use crate::operator::Operator;
use crate::{Blueprint, Ports, Uplink, dashboard, fleet, operator};

/// The stock components, the devices, and all that a vehicle is made of.
pub fn registry() -> Registry {
    let mut registry = Registry::new();
    taktboard_drivers::components::register(&mut registry);
    taktboard_vehicle::register(&mut registry);
    registry.add::<operator::OperatorSource>().add::<operator::DisplaySink>();
    registry.add::<dashboard::DashboardComponent>().add::<fleet::FleetComponent>();
    registry.add::<crate::GroundStation>().add::<crate::twist::TwistComponent>();
    taktboard_ros::register(&mut registry);
    registry
}

/// A vehicle that is wired, and has opened nothing yet.
pub struct Robot {
    /// Add to it, then start it on any clock.
    pub system: System,
    /// The owner's way in and out.
    pub operator: Operator,
    /// The way to its fleet, if it has one.
    pub uplink: Uplink,
}

impl Robot {
    /// Builds the blueprint's description. It fails if the file's own tables are wrong.
    pub fn new(
        blueprint: &Blueprint,
        ports: &Ports,
        registry: &Registry,
        mut resources: Resources,
    ) -> Result<Self, FileError> {
        let system = build(blueprint.description()?, blueprint, ports, registry, &mut resources)?;
        Ok(Self::around(system, &mut resources))
    }

    /// For a system that was built with these resources.
    pub fn around(system: System, resources: &mut Resources) -> Self {
        Self {
            system,
            operator: resources.get::<Operator>().clone(),
            uplink: resources.get::<Uplink>().clone(),
        }
    }
}

pub(crate) fn build(
    description: Description,
    blueprint: &Blueprint,
    ports: &Ports,
    registry: &Registry,
    resources: &mut Resources,
) -> Result<System, FileError> {
    *resources.get() = ports.substitutes(&blueprint.config, blueprint.path.parent().unwrap_or(Path::new("")));
    if let Some(floor_plan) = &blueprint.floor_plan {
        resources.get::<Operator>().set_floor_plan(floor_plan);
    }
    let file = |text: &str| SystemFile::derived(description.clone(), text, &blueprint.path);
    // A blueprint does not hold the file's text, which only the lines of an error need.
    file("")
        .build(registry, resources)
        .or_else(|_| file(&read_text(&blueprint.path, 1).unwrap_or_default()).build(registry, resources))
}
