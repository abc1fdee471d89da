//! Validation of the numbers that users give.

use super::{Dimension, Linear, Pose, Rotation};
use crate::base::tuning::LARGEST_INPUT;
use crate::base::{Checked, InputError};

#[inline]
pub fn require(holds: bool, field: &'static str, value: impl std::fmt::Debug, remedy: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(InputError::new(field, format!("is {value:?}"), remedy)) }
}

#[inline]
pub fn finite<V: Linear>(field: &'static str, value: V) -> Checked {
    let holds = value.components().all(|x| x.abs() <= LARGEST_INPUT);
    require(holds, field, value, "use finite numbers, no larger than 1e15")
}

pub fn positive<V: Linear>(field: &'static str, value: V) -> Checked {
    finite(field, value)?;
    require(value.least() > 0.0, field, value, "make it greater than zero")
}

pub fn non_negative<V: Linear>(field: &'static str, value: V) -> Checked {
    finite(field, value)?;
    require(value.least() >= 0.0, field, value, "make it zero or greater")
}

/// Checks a limit, which may be infinite but not negative.
pub fn limit(field: &'static str, value: f32) -> Checked {
    require(value >= 0.0, field, value, "make it zero or greater")
}

pub fn direction<V: Linear>(field: &'static str, value: V) -> Checked<V> {
    value.direction().ok_or_else(|| InputError::new(field, format!("is {value:?}"), "use a finite, non-zero vector"))
}

/// Checks a pose, and normalises its rotation. A rotation that already has unit length keeps its bits.
pub fn unit_pose<D: Dimension>(pose: Pose<D>) -> Checked<Pose<D>> {
    finite("position", pose.position)?;
    let norm = pose.rotation.norm();
    require(norm > 1e-6 && norm.is_finite(), "rotation", pose.rotation, "use a finite, non-zero rotation")?;
    Ok(if (norm - 1.0).abs() < 1e-6 { pose } else { Pose::new(pose.position, pose.rotation.renormalized()) })
}
