//! A body's mass properties, and overrides for them.

use crate::base::{Checked, InputError};
use crate::geometry::MassProperties;
use crate::math::{Dimension, Linear, Rotation, Spatial, Tensor, check, invert_or_zero};

/// A moment of inertia below this fraction of the greatest moment is rounding error.
pub const MOMENT_ROUNDING: f32 = 1e-7;
/// The asymmetry or negative moment allowed in a user's inertia tensor, as a fraction of its greatest moment.
const TENSOR_SLACK: f32 = 1e-4;

/// Values that replace the mass properties computed from a body's colliders.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(bound = "", default, deny_unknown_fields)
)]
#[non_exhaustive]
pub struct MassOverride<D: Dimension> {
    /// The mass, in kg. The colliders' inertia is scaled to match. Zero makes the body immovable.
    pub mass: Option<f32>,
    /// The centre of mass in the body's frame, in m. Setting it does not change the inertia.
    pub center: Option<D::Vector>,
    /// The inertia about the centre of mass, along the body's axes, in kg m².
    /// A zero moment prevents rotation about its axis.
    pub inertia: Option<D::Inertia>,
}

impl<D: Dimension> Default for MassOverride<D> {
    fn default() -> Self {
        Self { mass: None, center: None, inertia: None }
    }
}

impl<D: Dimension> MassOverride<D> {
    pub(crate) fn check(&self) -> Checked {
        self.mass.map_or(Ok(()), |mass| check::non_negative("mass", mass))?;
        self.center.map_or(Ok(()), |center| check::finite("centre of mass", center))?;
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

/// The mass properties of a body without colliders: one kilogram, distributed as in a box with sides of one metre.
pub fn stand_in<D: Dimension>(length_unit: f32) -> MassProperties<D> {
    let inertia = D::Inertia::diagonal(D::Angular::splat(length_unit * length_unit / 6.0));
    MassProperties { mass: 1.0, center: D::Vector::ZERO, inertia }
}

/// A body's inverse mass properties, as a step uses them. Zero means immovable.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InverseMass<D: Dimension> {
    /// The inverse mass, in 1/kg.
    pub inverse_mass: f32,
    /// The centre of mass in the body's frame, in m.
    pub center: D::Vector,
    /// The inverse inertia about the centre of mass, along the body's axes, in 1/(kg m²).
    pub inverse_inertia: D::Inertia,
}

impl<D: Dimension> InverseMass<D> {
    pub(crate) const IMMOVABLE: Self =
        Self { inverse_mass: 0.0, center: D::Vector::ZERO, inverse_inertia: D::Inertia::NIL };

    /// The override that gives this mass.
    pub fn to_override(&self) -> MassOverride<D> {
        let inertia = inverse_or_zero::<D>(self.inverse_inertia);
        MassOverride {
            mass: Some(invert_or_zero(self.inverse_mass)),
            center: Some(self.center),
            inertia: Some(inertia),
        }
    }

    /// Checks that a world would accept these values.
    pub fn check(&self) -> Result<(), InputError> {
        check::non_negative("inverse mass", self.inverse_mass)?;
        check::finite("centre of mass", self.center)?;
        check_tensor::<D>("inverse inertia", self.inverse_inertia)
    }
}

/// Inverts an inertia tensor. A zero moment about a principal axis stands for infinity.
pub fn inverse_or_zero<D: Dimension>(tensor: D::Inertia) -> D::Inertia {
    let (axes, moments) = tensor.principal();
    let floor = MOMENT_ROUNDING * moments.greatest();
    let inverses = moments.map_each(|moment| if moment > floor { invert_or_zero(moment) } else { 0.0 });
    axes.rotate_tensor(D::Inertia::diagonal(inverses))
}

fn check_tensor<D: Dimension>(field: &'static str, tensor: D::Inertia) -> Checked {
    let row = |i| D::Angular::from_fn(|j| tensor.entry(i, j));
    let column = |j| D::Angular::from_fn(|i| tensor.entry(i, j));
    (0..D::Angular::LEN).try_for_each(|i| check::finite(field, row(i)))?;
    let moments = tensor.principal().1;
    let slack = TENSOR_SLACK * moments.greatest().abs();
    let symmetric = (0..D::Angular::LEN).all(|i| (row(i) - column(i)).length() <= slack);
    check::require(symmetric && moments.least() >= -slack, field, tensor, "make it symmetric, with no negative moment")
}

/// The inverse mass along each world axis, and the inverse inertia about them.
#[derive(Clone, Copy, Debug)]
pub struct WorldInverseMass<D: Dimension> {
    pub linear: D::Vector,
    pub angular: D::Inertia,
}

impl<D: Dimension> WorldInverseMass<D> {
    #[inline(always)]
    pub fn apply(&self, impulse: Spatial<D>) -> Spatial<D> {
        Spatial::new(self.linear * impulse.linear, self.angular.apply(impulse.angular))
    }

    /// Locks angular axes. A lock applies whatever torque stops its axis, which leaves the Schur complement as the
    /// inverse inertia of the other axes.
    pub(super) fn lock(&mut self, freedom: Spatial<D>) {
        for k in (0..D::Angular::LEN).filter(|&k| freedom.angular.at(k) == 0.0) {
            let tensor = self.angular;
            let inverse = invert_or_zero(self.angular.entry(k, k));
            let reduced = |i, j| tensor.entry(i, j) - tensor.entry(i, k) * tensor.entry(k, j) * inverse;
            self.angular = D::Inertia::from_entries(|i, j| if i == k || j == k { 0.0 } else { reduced(i, j) });
        }
    }
}
