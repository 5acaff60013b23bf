//! Seeded chance, the same on every machine.

use taktboard_world::Point;

pub(crate) struct Noise(fastrand::Rng);

impl Noise {
    /// Each `stream` of a seed is independent of the others.
    pub fn new(seed: u64, stream: u64) -> Self {
        Self(fastrand::Rng::with_seed(
            fastrand::Rng::with_seed(seed).u64(..) ^ stream.wrapping_mul(0x9E37_79B9_7F4A_7C15),
        ))
    }

    pub fn between(&mut self, least: f64, most: f64) -> f64 {
        least + (most - least) * self.0.f64()
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.0.f64() < probability
    }

    pub fn normal(&mut self, deviation: f64) -> f64 {
        self.point(deviation).x
    }

    /// Normal along each axis.
    pub fn point(&mut self, deviation: f64) -> Point {
        let radius = (-2.0 * libm::log(1.0 - self.0.f64())).sqrt();
        Point::unit(self.between(0.0, std::f64::consts::TAU)) * (radius * deviation)
    }
}
