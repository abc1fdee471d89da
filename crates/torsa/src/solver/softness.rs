//! A constraint as a stiff, damped spring, integrated implicitly.
//!
//! With ω the angular frequency, ζ the damping ratio and k = h ω (2ζ + h ω), a row with error C, speed v, mass m and
//! impulse λ changes by -m (mass_scale v + bias C) - impulse_scale λ. (Catto, "Solver2D", 2024.)

use std::f32::consts::TAU;

#[derive(Clone, Copy)]
pub struct Softness {
    /// k / (1 + k)
    pub mass_scale: f32,
    /// mass_scale ω / (2ζ + h ω), in 1/s.
    pub bias: f32,
    /// 1 / (1 + k)
    pub impulse_scale: f32,
}

impl Softness {
    /// `frequency_ratio` is the frequency over the rate of substeps.
    pub fn new(frequency_ratio: f32, damping_ratio: f32, h: f32) -> Self {
        let angle = TAU * frequency_ratio;
        let k = angle * (2.0 * damping_ratio + angle);
        Self { mass_scale: k / (1.0 + k), bias: angle * angle / (h * (1.0 + k)), impulse_scale: 1.0 / (1.0 + k) }
    }
}
