//! Other road users and obstacles: where they are, and where they will be if that is known.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Rectangle, Shape};

/// Names an object for as long as it is seen.
pub type ObjectId = u64;

/// The objects seen at one moment.
#[derive(Clone, Default, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Traffic {
    /// When they were seen.
    pub time_s: f64,
    /// The objects, moving or not.
    pub objects: Vec<Object>,
}

impl Traffic {
    /// The objects seen at `time_s`.
    pub fn new(time_s: f64, objects: Vec<Object>) -> Self {
        Self { time_s, objects }
    }
}

/// One road user or obstacle.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Object {
    /// Its name.
    pub id: ObjectId,
    /// A rectangle that encloses it, heading the way it moves.
    pub body: Rectangle,
    /// Its speed along the heading. Without it, the speed is estimated from successive positions.
    pub speed_mps: Option<f64>,
}

impl Object {
    /// An object as a sensor reports it.
    pub fn new(id: ObjectId, body: Rectangle, speed_mps: Option<f64>) -> Self {
        Self { id, body, speed_mps }
    }
}

/// The whole future of the traffic, where it is given, as in a benchmark.
#[derive(Clone, Default, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Foresight {
    /// One future for each object, those that have yet to appear included.
    pub futures: Vec<Future>,
}

impl Foresight {
    /// The traffic that has these futures.
    pub fn new(futures: Vec<Future>) -> Self {
        Self { futures }
    }
}

/// The space that one object will take.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum Future {
    /// It stays in one place for ever.
    #[non_exhaustive]
    Fixed {
        /// The object.
        id: ObjectId,
        /// The union of these shapes.
        shapes: Vec<Shape>,
    },
    /// It exists at these times only, which are in order and one driving step apart.
    #[non_exhaustive]
    Moving {
        /// The object.
        id: ObjectId,
        /// Its places.
        occupancies: Vec<Occupancy>,
    },
}

impl Future {
    /// A [`Fixed`](Self::Fixed) one.
    pub fn fixed(id: ObjectId, shapes: Vec<Shape>) -> Self {
        Self::Fixed { id, shapes }
    }

    /// A [`Moving`](Self::Moving) one.
    pub fn moving(id: ObjectId, occupancies: Vec<Occupancy>) -> Self {
        Self::Moving { id, occupancies }
    }
}

/// The space that an object takes at one moment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Occupancy {
    /// The moment.
    pub time_s: f64,
    /// The union of these shapes.
    pub shapes: Vec<Shape>,
}

impl Occupancy {
    /// The union of `shapes` at `time_s`.
    pub fn new(time_s: f64, shapes: Vec<Shape>) -> Self {
        Self { time_s, shapes }
    }
}
