//! A crossing of two roads at right angles, with traffic on the right.

use std::f64::consts::FRAC_PI_2;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use taktboard_world::Point;

/// The square between the four stop lines. Its arms are numbered anticlockwise from 0.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Junction {
    /// Its centre.
    pub centre: Point,
    /// The direction from there along arm 0.
    pub heading_rad: f64,
    /// From there to each stop line.
    pub half_m: f64,
    /// The width of a lane.
    pub lane_m: f64,
}

/// The arms by which a vehicle comes and goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Way {
    /// It comes from this one.
    pub from: u8,
    /// It leaves by this one.
    pub to: u8,
}

impl Junction {
    /// The direction from the centre along an arm.
    pub fn outwards(&self, arm: u8) -> Point {
        Point::unit(self.heading_rad + f64::from(arm) * FRAC_PI_2)
    }

    /// The middle of the lane that leads in, so far before its stop line.
    pub fn entry(&self, arm: u8, before_m: f64) -> Point {
        self.centre
            + self.outwards(arm) * (self.half_m + before_m)
            + self.outwards(arm).left() * (self.lane_m / 2.0)
    }

    /// The middle of the lane that leads out, so far beyond the square.
    pub fn exit(&self, arm: u8, beyond_m: f64) -> Point {
        self.entry(arm, beyond_m) - self.outwards(arm).left() * self.lane_m
    }

    /// The arm nearest to a point, and how far outside the square the point is.
    pub(crate) fn locate(&self, point: Point) -> (u8, f64) {
        let along = |arm| (arm, self.outwards(arm).dot(point - self.centre) - self.half_m);
        (1..4).map(along).fold(along(0), |best, other| if other.1 > best.1 { other } else { best })
    }
}

impl Way {
    /// How many arms anticlockwise it leaves: 1 is a turn to the right, and 3 one to the left.
    pub fn turn(self) -> u8 {
        (self.to + 4 - self.from) % 4
    }

    /// Whether two vehicles that take these ways at once could meet.
    pub fn conflicts_with(self, other: Self) -> bool {
        // Around the square, each arm's exit comes just before its entry.
        let place = |arm: u8, is_entry: bool| (2 * arm + u8::from(is_entry) + 7 - 2 * self.from) % 8;
        let [own_exit, entry, exit] =
            [place(self.to, false), place(other.from, true), place(other.to, false)];
        let both_turn_left = self.turn() == 3 && other.turn() == 3;
        self.from == other.from
            || self.to == other.to
            || (entry < own_exit) != (exit < own_exit)
            || both_turn_left
    }
}

#[cfg(test)]
mod tests {
    use super::Way;

    #[test]
    fn ways_conflict_where_they_cross_or_merge() {
        let conflict = |a: [u8; 2], b: [u8; 2]| {
            let [a, b] = [a, b].map(|[from, to]| Way { from, to });
            assert_eq!(a.conflicts_with(b), b.conflicts_with(a));
            a.conflicts_with(b)
        };
        assert!(
            conflict([0, 2], [1, 3])
                && conflict([0, 2], [1, 2])
                && conflict([0, 2], [2, 1])
                && conflict([0, 3], [2, 1])
        );
        assert!(
            !conflict([0, 2], [2, 0])
                && !conflict([0, 1], [1, 2])
                && !conflict([0, 1], [2, 0])
                && !conflict([0, 1], [1, 0])
        );
    }
}
