//! The options of a body.

use std::ops::BitOr;

use crate::base::{Checked, InputError};
use crate::math::{Dimension, Linear, Spatial, check};
use crate::model::damping::Damping;
use crate::model::integrator::Integrator;
use crate::model::material::clamped;

/// The kind of a body, which decides what moves it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
pub enum BodyKind {
    /// The body is moved by forces, contacts and joints.
    #[default]
    Dynamic,
    /// The body is not moved by the simulation.
    Static,
    /// The body moves at its own velocity, whatever is in the way.
    Kinematic,
}

/// The world axes that a body may not move along or rotate about. Combine them with `|`. In 2D, rotation is about z.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Locks(u8);

impl Locks {
    /// Locks the world axes, x, y and z, that are `true`.
    pub const fn new(translation: [bool; 3], rotation: [bool; 3]) -> Self {
        const fn bits([x, y, z]: [bool; 3]) -> u8 {
            x as u8 | (y as u8) << 1 | (z as u8) << 2
        }
        Self(bits(translation) | bits(rotation) << 3)
    }

    /// Whether translation is locked along each of x, y and z.
    pub fn translation(self) -> [bool; 3] {
        [0, 1, 2].map(|bit| self.0 >> bit & 1 == 1)
    }

    /// Whether rotation is locked about each of x, y and z.
    pub fn rotation(self) -> [bool; 3] {
        Self(self.0 >> 3).translation()
    }

    /// A mask with 1 for each free axis and 0 for each locked one.
    #[inline(always)]
    pub(super) fn freedom<D: Dimension>(self) -> Spatial<D> {
        if self == Self::default() {
            return Spatial::from_fn(|_| 1.0);
        }
        let free = |bit: usize| f32::from(!self.0 >> bit & 1);
        Spatial::new(D::Vector::from_fn(free), D::Angular::from_fn(|i| free(6 - D::Angular::LEN + i)))
    }

    #[inline(always)]
    pub(crate) fn applied_to<D: Dimension>(self, motion: Spatial<D>) -> Spatial<D> {
        if self == Self::default() {
            return motion;
        }
        let free = self.freedom::<D>();
        Spatial::new(motion.linear * free.linear, motion.angular * free.angular)
    }

    #[inline(always)]
    pub(super) fn holds_rotation(self) -> bool {
        self.0 >> 3 != 0
    }
}

impl BitOr for Locks {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// The options of a body. Start from [`BodyOptions::default`], or from a [`BodyKind`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct BodyOptions {
    /// Whether the body is dynamic, static or kinematic.
    pub kind: BodyKind,
    /// The factor on the world's gravity for this body.
    pub gravity_scale: f32,
    /// The damping, if it overrides the world's.
    pub damping: Option<Damping>,
    /// The limit on angular speed, in rad/s, if it overrides the world's.
    pub max_angular_speed: Option<f32>,
    /// The integrator, if it overrides the world's.
    pub integrator: Option<Integrator>,
    /// The axes that a dynamic body may not move along or rotate about.
    pub locks: Locks,
    /// Whether the body is swept against all moving bodies in its way, as every fast body is against static ones.
    /// Otherwise it is swept only against the moving bodies near its predicted path.
    pub bullet: bool,
    /// Whether the body may sleep.
    pub can_sleep: bool,
    /// Whether the body falls through one-way colliders.
    pub drops_through: bool,
    /// The body's dominance, by default 0. A contact with a dynamic body of lower dominance does not move this body.
    pub dominance: i8,
    /// The speed limit of a dynamic body, in m/s. By default it is infinite.
    pub max_speed: f32,
    /// A sleep threshold, in m/s.
    /// The body may sleep while its fastest point is slower than this, even if it is not slowing down.
    pub sleep_speed: Option<f32>,
    /// The coefficient of friction with the ground of a top-down game, under the Earth's gravity.
    pub ground_friction: f32,
}

impl Default for BodyOptions {
    fn default() -> Self {
        BodyKind::default().into()
    }
}

impl From<BodyKind> for BodyOptions {
    fn from(kind: BodyKind) -> Self {
        Self {
            kind,
            gravity_scale: 1.0,
            damping: None,
            max_angular_speed: None,
            integrator: None,
            locks: Locks::default(),
            bullet: false,
            can_sleep: true,
            drops_through: false,
            dominance: 0,
            max_speed: f32::INFINITY,
            sleep_speed: None,
            ground_friction: 0.0,
        }
    }
}

impl BodyOptions {
    /// Clamps an invalid ground friction to the nearest valid value, or to zero if it is not finite.
    /// Returns the error that it corrected.
    pub fn clamp_ground_friction(&mut self) -> Option<InputError> {
        let fault = check::non_negative("ground_friction", self.ground_friction).err()?;
        self.ground_friction = clamped(self.ground_friction, 0.0);
        Some(fault)
    }

    pub(crate) fn check(&self) -> Checked {
        check::finite("gravity_scale", self.gravity_scale)?;
        check::limit("max_speed", self.max_speed)?;
        check::non_negative("sleep_speed", self.sleep_speed.unwrap_or(0.0))?;
        check::non_negative("ground_friction", self.ground_friction)?;
        self.damping.map_or(Ok(()), |damping| damping.check())?;
        self.max_angular_speed.map_or(Ok(()), |speed| check::limit("max_angular_speed", speed))
    }
}
