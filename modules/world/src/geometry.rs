//! Points, angles and intervals.

use std::f64::consts::{PI, TAU};
use std::ops::{Add, Mul, Sub};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A position or a displacement, in metres.
#[derive(Clone, Copy, Default, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Point {
    /// Along the map's x axis.
    pub x: f64,
    /// Along the map's y axis.
    pub y: f64,
}

impl Point {
    /// The point at `x`, `y`.
    #[inline]
    pub const fn new(x: f64, y: f64) -> Self {
        Self { x, y }
    }

    /// The unit vector along a heading.
    pub fn unit(heading_rad: f64) -> Self {
        let (y, x) = libm::sincos(heading_rad);
        Self { x, y }
    }

    /// The scalar product.
    #[inline]
    pub fn dot(self, other: Self) -> f64 {
        self.x * other.x + self.y * other.y
    }

    /// The cross product: positive when `other` points to the left of `self`.
    #[inline]
    pub fn cross(self, other: Self) -> f64 {
        self.x * other.y - self.y * other.x
    }

    /// This vector turned a quarter to the left.
    #[inline]
    pub fn left(self) -> Self {
        Self::new(-self.y, self.x)
    }

    /// This vector's length.
    #[inline]
    pub fn length(self) -> f64 {
        self.dot(self).sqrt()
    }

    /// The distance to another point.
    #[inline]
    pub fn distance(self, other: Self) -> f64 {
        (self - other).length()
    }

    /// This vector's heading, within ±π.
    pub fn heading_rad(self) -> f64 {
        libm::atan2(self.y, self.x)
    }

    /// The point `fraction` of the way to `other`.
    #[inline]
    pub fn towards(self, other: Self, fraction: f64) -> Self {
        self + (other - self) * fraction
    }

    /// How far along the segment from `a` to `b` its nearest point lies, from 0 to 1.
    #[inline]
    pub fn fraction_along(self, a: Self, b: Self) -> f64 {
        let squared = (b - a).dot(b - a);
        if squared > 0.0 { ((self - a).dot(b - a) / squared).clamp(0.0, 1.0) } else { 0.0 }
    }

    /// The distance to the segment from `a` to `b`.
    #[inline]
    pub fn distance_to_segment(self, a: Self, b: Self) -> f64 {
        self.distance(a.towards(b, self.fraction_along(a, b)))
    }

    /// Whether both coordinates are finite.
    pub fn is_finite(self) -> bool {
        self.x.is_finite() && self.y.is_finite()
    }
}

impl Add for Point {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Point {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y)
    }
}

impl Mul<f64> for Point {
    type Output = Self;
    #[inline]
    fn mul(self, factor: f64) -> Self {
        Self::new(self.x * factor, self.y * factor)
    }
}

/// The same angle within ±π.
pub fn wrap_angle(angle_rad: f64) -> f64 {
    angle_rad - TAU * ((angle_rad + PI) / TAU).floor()
}

/// A closed interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Interval {
    /// The least value.
    pub start: f64,
    /// The greatest value.
    pub end: f64,
}

impl Interval {
    /// The interval from `start` to `end`.
    pub const fn new(start: f64, end: f64) -> Self {
        Self { start, end }
    }

    /// Whether `value` lies within.
    pub fn contains(self, value: f64) -> bool {
        self.start <= value && value <= self.end
    }

    /// Whether an angle lies on the arc that runs anticlockwise from `start` to `end`.
    pub fn contains_angle(self, angle_rad: f64) -> bool {
        (angle_rad - self.start).rem_euclid(TAU) <= self.arc_rad()
    }

    /// The length of the arc that runs anticlockwise from `start` to `end`.
    pub fn arc_rad(self) -> f64 {
        let width = self.end - self.start;
        if width >= 0.0 { width } else { width.rem_euclid(TAU) }
    }
}
