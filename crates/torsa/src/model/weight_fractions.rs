//! How a chassis' weight is shared among its wheels.

use glam::{DMat3, DVec3};
use smallvec::SmallVec;

use crate::math::Linear;

/// Wheels are collinear if the squared ratio of their narrower spread to their wider one is less than this.
const LINE_FRACTION: f64 = 1e-4;
/// No wheel bears less than this fraction of an even load, even if the centre of mass is outside the
/// wheels, as on a trailer.
const LEAST_FRACTION: f64 = 0.05;

/// The most even fractions of the weight that balance it.
/// `arms` run horizontally from the centre of mass to each wheel.
///
/// The fractions are 1/n + λ·(arm - mean), where the sum of (arm - mean)(arm - mean)ᵀ λ is -mean.
pub fn weight_fractions<V: Linear>(arms: impl Iterator<Item = V>) -> SmallVec<[f32; 8]> {
    let widen = |arm: V| DVec3::from_array(std::array::from_fn(|i| if i < V::LEN { arm.at(i).into() } else { 0.0 }));
    let arms: SmallVec<[DVec3; 8]> = arms.map(widen).collect();
    let even = 1.0 / arms.len() as f64;
    let mean = arms.iter().sum::<DVec3>() * even;
    let offsets = || arms.iter().map(|&arm| arm - mean);
    let spread: DMat3 = offsets().map(|it| DMat3::from_cols(it * it.x, it * it.y, it * it.z)).sum();
    let floor = LINE_FRACTION * offsets().map(DVec3::length_squared).sum::<f64>() + 1e-30;
    let tilt = (spread + DMat3::IDENTITY * floor).inverse() * -mean;
    let relief = offsets().map(|offset| -tilt.dot(offset)).fold(f64::MIN_POSITIVE, f64::max);
    let tilt = tilt * ((1.0 - LEAST_FRACTION) * even / relief).min(1.0);
    offsets().map(|offset| (even + tilt.dot(offset)) as f32).collect()
}
