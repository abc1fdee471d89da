//! Mass, centre of mass and inertia.

use std::ops::{Add, Mul};

use crate::error::{self, Checked};
use crate::math::{Dimension, Linear, Pose, Rotation, Tensor, invert_or_zero};

/// How much matter there is, and how it is spread.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MassProperties<D: Dimension> {
    /// kg
    pub mass: f32,
    /// m. The centre of mass, in the owner's frame.
    pub center: D::Vector,
    /// kg m², about the centre of mass, along the owner's axes.
    pub inertia: D::Inertia,
}

impl<D: Dimension> MassProperties<D> {
    pub(crate) const NOTHING: Self = Self { mass: 0.0, center: D::Vector::ZERO, inertia: D::Inertia::NIL };

    pub(crate) fn placed(self, pose: &Pose<D>) -> Self {
        Self { center: pose.transform_point(self.center), inertia: pose.rotation.rotate_tensor(self.inertia), ..self }
    }

    /// The parallel axis theorem.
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

/// Values that take the place of those that a body's colliders give it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(bound = "", default, deny_unknown_fields)
)]
#[non_exhaustive]
pub struct MassOverride<D: Dimension> {
    /// kg. The colliders' inertia is scaled to match. Zero is immovable.
    pub mass: Option<f32>,
    /// m. The centre of mass, in the body's frame. The inertia stays as it is.
    pub center: Option<D::Vector>,
    /// kg m², about the centre of mass, along the body's axes. Zero about an axis cannot be turned about it.
    pub inertia: Option<D::Inertia>,
}

impl<D: Dimension> Default for MassOverride<D> {
    fn default() -> Self {
        Self { mass: None, center: None, inertia: None }
    }
}

impl<D: Dimension> MassOverride<D> {
    pub(crate) fn check(&self) -> Checked {
        self.mass.map_or(Ok(()), |mass| error::non_negative("mass", mass))?;
        self.center.map_or(Ok(()), |center| error::finite("centre of mass", center))?;
        self.inertia.map_or(Ok(()), |inertia| check_tensor::<D>("inertia", inertia))
    }

    pub(crate) fn applied_to(&self, found: MassProperties<D>, length_unit: f32) -> InverseMass<D> {
        let mut total = found;
        if let Some(mass) = self.mass {
            total = if found.mass > 0.0 { found * (mass / found.mass) } else { stand_in(length_unit) * mass };
        }
        let inertia = if total.mass > 0.0 { self.inertia.unwrap_or(total.inertia) } else { D::Inertia::NIL };
        InverseMass {
            inverse_mass: invert_or_zero(self.mass.unwrap_or(total.mass)),
            center: self.center.unwrap_or(total.center),
            inverse_inertia: inverse_or_zero::<D>(inertia),
        }
    }
}

/// What a body without colliders weighs: a kilogram, spread as in a box with sides of a metre.
pub fn stand_in<D: Dimension>(length_unit: f32) -> MassProperties<D> {
    let inertia = D::Inertia::diagonal(D::Angular::splat(length_unit * length_unit / 6.0));
    MassProperties { mass: 1.0, center: D::Vector::ZERO, inertia }
}

/// A body's mass in the form that a step uses. Zero stands for immovable.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InverseMass<D: Dimension> {
    /// 1/kg
    pub inverse_mass: f32,
    /// m. The centre of mass, in the body's frame.
    pub center: D::Vector,
    /// 1/(kg m²), about the centre of mass, along the body's axes.
    pub inverse_inertia: D::Inertia,
}

impl<D: Dimension> InverseMass<D> {
    pub(crate) const IMMOVABLE: Self =
        Self { inverse_mass: 0.0, center: D::Vector::ZERO, inverse_inertia: D::Inertia::NIL };

    /// The override that gives this mass.
    #[doc(hidden)]
    pub fn to_override(&self) -> MassOverride<D> {
        let inertia = inverse_or_zero::<D>(self.inverse_inertia);
        MassOverride {
            mass: Some(invert_or_zero(self.inverse_mass)),
            center: Some(self.center),
            inertia: Some(inertia),
        }
    }

    /// Whether a world would take it.
    #[doc(hidden)]
    pub fn check(&self) -> Result<(), crate::InputError> {
        error::non_negative("inverse mass", self.inverse_mass)?;
        error::finite("centre of mass", self.center)?;
        check_tensor::<D>("inverse inertia", self.inverse_inertia)
    }
}

/// The inverse, with zero standing for infinity about each principal axis.
pub fn inverse_or_zero<D: Dimension>(tensor: D::Inertia) -> D::Inertia {
    let (axes, moments) = tensor.principal();
    let floor = 1e-7 * moments.greatest();
    let inverses = moments.map_each(|moment| if moment > floor { invert_or_zero(moment) } else { 0.0 });
    axes.rotate_tensor(D::Inertia::diagonal(inverses))
}

fn check_tensor<D: Dimension>(field: &'static str, tensor: D::Inertia) -> Checked {
    let row = |i| D::Angular::from_fn(|j| tensor.entry(i, j));
    let column = |j| D::Angular::from_fn(|i| tensor.entry(i, j));
    (0..D::Angular::LEN).try_for_each(|i| error::finite(field, row(i)))?;
    let moments = tensor.principal().1;
    let slack = 1e-4 * moments.greatest().abs();
    let symmetric = (0..D::Angular::LEN).all(|i| (row(i) - column(i)).length() <= slack);
    error::require(symmetric && moments.least() >= -slack, field, tensor, "make it symmetric, with no negative moment")
}
