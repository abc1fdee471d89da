//! Mass, centre of mass and inertia.

use std::ops::{Add, Mul};

use crate::math::{Dimension, Linear, Pose, Rotation, Tensor};

/// The mass of a shape or a body, and how it is distributed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MassProperties<D: Dimension> {
    /// The mass, in kg.
    pub mass: f32,
    /// The centre of mass in the owner's frame, in m.
    pub center: D::Vector,
    /// The rotational inertia about the centre of mass, along the owner's axes, in kg m².
    pub inertia: D::Inertia,
}

impl<D: Dimension> MassProperties<D> {
    pub(crate) const NOTHING: Self = Self { mass: 0.0, center: D::Vector::ZERO, inertia: D::Inertia::NIL };

    pub(crate) fn placed(self, pose: &Pose<D>) -> Self {
        Self { center: pose.transform_point(self.center), inertia: pose.rotation.rotate_tensor(self.inertia), ..self }
    }

    /// The inertia about `point`, by the parallel axis theorem.
    pub(crate) fn inertia_about(&self, point: D::Vector) -> D::Inertia {
        self.inertia + D::Inertia::of_point(self.center - point) * self.mass
    }
}

impl<D: Dimension> Add for MassProperties<D> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        if self.mass == 0.0 {
            return other;
        }
        let mass = self.mass + other.mass;
        let center = self.center + (other.center - self.center) * (other.mass / mass);
        Self { mass, center, inertia: self.inertia_about(center) + other.inertia_about(center) }
    }
}

/// Scales the density.
impl<D: Dimension> Mul<f32> for MassProperties<D> {
    type Output = Self;

    fn mul(self, factor: f32) -> Self {
        Self { mass: self.mass * factor, inertia: self.inertia * factor, ..self }
    }
}
