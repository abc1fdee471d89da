//! Refusing bad input, with the reason and the remedy.

use crate::math::{Dimension, Linear, Pose, Rotation};
use crate::tuning::LARGEST_INPUT;

/// A value that the engine refused. The world is as it was before the call.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{field} {problem}; {remedy}")]
#[non_exhaustive]
pub struct InputError {
    /// What the value was for, such as `"radius"`.
    pub field: &'static str,
    /// What is wrong with it.
    pub problem: String,
    /// What to do instead.
    pub remedy: &'static str,
}

pub type Checked<T = ()> = Result<T, InputError>;

impl InputError {
    /// An error for a host's own checks to report.
    #[cold]
    pub fn new(field: &'static str, problem: impl Into<String>, remedy: &'static str) -> Self {
        Self { field, problem: problem.into(), remedy }
    }

    #[cold]
    pub(crate) fn missing(field: &'static str) -> Self {
        Self::new(field, "is not in this world", "use an id that this world gave out and has not removed")
    }
}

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

/// A limit may be infinite.
pub fn limit(field: &'static str, value: f32) -> Checked {
    require(value >= 0.0, field, value, "make it zero or greater")
}

pub fn direction<V: Linear>(field: &'static str, value: V) -> Checked<V> {
    value.direction().ok_or_else(|| InputError::new(field, format!("is {value:?}"), "use a finite, non-zero vector"))
}

/// The pose with its rotation of unit length. One that already is keeps its bits.
pub fn unit_pose<D: Dimension>(pose: Pose<D>) -> Checked<Pose<D>> {
    finite("position", pose.position)?;
    let norm = pose.rotation.norm();
    require(norm > 1e-6 && norm.is_finite(), "rotation", pose.rotation, "use a finite, non-zero rotation")?;
    Ok(if (norm - 1.0).abs() < 1e-6 { pose } else { Pose::new(pose.position, pose.rotation.renormalized()) })
}
