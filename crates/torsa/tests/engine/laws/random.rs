//! Random numbers that are the same on every platform.

use super::prelude::*;
use crate::lab::Lab;

/// SplitMix64.
pub struct Random(u64);

impl Random {
    /// Each family has its own stream for a seed.
    pub fn new(family: &str, seed: u64) -> Self {
        family.bytes().fold(Self(seed), |mut random, byte| Self(random.bits() ^ u64::from(byte)))
    }

    fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ mixed >> 31
    }

    pub fn uniform(&mut self, low: f32, high: f32) -> f32 {
        let fraction = (self.bits() >> 40) as f32 / (1 << 24) as f32;
        low + (high - low) * fraction
    }

    /// A size or a ratio: every order of magnitude is as likely.
    pub fn scale(&mut self, low: f32, high: f32) -> f32 {
        libm::expf(self.uniform(libm::logf(low), libm::logf(high)))
    }

    /// With both ends.
    pub fn count(&mut self, low: usize, high: usize) -> usize {
        low + (self.bits() % (high - low + 1) as u64) as usize
    }

    pub fn chance(&mut self, probability: f32) -> bool {
        self.uniform(0.0, 1.0) < probability
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.count(0, choices.len() - 1)]
    }

    /// Exactly zero in half of the draws.
    pub fn zero_or(&mut self, low: f32, high: f32) -> f32 {
        let value = self.uniform(low, high);
        self.pick(&[0.0, value])
    }

    /// With each component within `limit` of zero.
    pub fn vector(&mut self, limit: f32) -> Vec3 {
        Vec3::from_fn(|_| self.uniform(-limit, limit))
    }

    /// Every rotation is as likely (Shoemake 1992).
    pub fn rotation<D: Dimension>(&mut self) -> D::Rotation {
        let angle = self.uniform(-PI, PI);
        if D::AXES == 2 {
            return about_z::<D>(angle);
        }
        let fraction = self.uniform(0.0, 1.0);
        let (first, second) = (polar(fraction.sqrt(), angle), polar((1.0 - fraction).sqrt(), self.uniform(-PI, PI)));
        D::Rotation::from_parts([first.x, first.y, second.x, second.y])
    }
}

impl<D: Dimension> Lab<D> {
    /// At 30 to 144 steps in a second.
    pub fn at_any_rate(random: &mut Random) -> Self {
        Self::at_rate(random.pick(&[30.0, 50.0, 60.0, 64.0, 120.0, 144.0]))
    }
}
