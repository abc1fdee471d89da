//! What can be set on a body, in either dimension. `sync/body_options.rs` says what each means to the engine.

use std::ops::BitOr;

use bevy::prelude::*;

use crate::bevy_version::scene_enum;

/// Damping rates, in 1/s. With no other forces, a speed decays as exp(-rate t), at any tick rate.
///
/// On a body, it overrides the world's damping.
///
/// ```
/// # use bevy_torsa::prelude::*;
/// // A speed that halves in each second.
/// let damping = Damping::from_share_kept(0.5, 1.0);
/// assert!((damping.linear - std::f32::consts::LN_2).abs() < 1e-6);
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[type_path = "bevy_torsa"]
#[reflect(Component, Default, Clone, Debug, PartialEq)]
pub struct Damping {
    /// The damping rate of the linear velocity.
    pub linear: f32,
    /// The damping rate of the angular velocity.
    pub angular: f32,
}

impl Damping {
    /// Creates damping from the fractions of linear and angular velocity that remain after a second: 0.99 means
    /// velocity *= 0.99^dt.
    pub fn from_share_kept(linear: f32, angular: f32) -> Self {
        torsa::Damping::from_share_kept(linear, angular).into()
    }
}

impl From<Damping> for torsa::Damping {
    fn from(Damping { linear, angular }: Damping) -> Self {
        Self { linear, angular }
    }
}

impl From<torsa::Damping> for Damping {
    fn from(torsa::Damping { linear, angular }: torsa::Damping) -> Self {
        Self { linear, angular }
    }
}

scene_enum! {
    /// The scheme that advances a body while it has no contact and no joint. On a body, it overrides the world's.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_torsa::prelude::*;
    /// fn setup(mut commands: Commands) {
    ///     commands.spawn((RigidBody3d::Dynamic, Integrator::Rk4));
    /// }
    /// # bevy::ecs::system::assert_is_system(setup);
    /// ```
    #[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
    #[type_path = "bevy_torsa"]
    #[reflect(Component, Default, Clone, Debug, PartialEq)]
    #[non_exhaustive]
    pub enum Integrator {
        /// A first-order scheme, under which an oscillator's energy grows.
        ExplicitEuler,
        /// A first-order scheme with bounded energy.
        SemiImplicitEuler,
        /// A first-order scheme, under which energy decays and no force is too stiff.
        BackwardEuler,
        /// A second-order scheme, under which energy grows slowly.
        Midpoint,
        /// A fourth-order scheme, under which energy decays very slowly.
        Rk4,
        /// A second-order scheme with bounded energy and one force evaluation.
        PositionVerlet,
        /// A second-order scheme with bounded energy.
        #[default]
        VelocityVerlet,
    }
}

impl Integrator {
    /// Every scheme.
    pub const ALL: &[Self] = &[
        Self::ExplicitEuler,
        Self::SemiImplicitEuler,
        Self::BackwardEuler,
        Self::Midpoint,
        Self::Rk4,
        Self::PositionVerlet,
        Self::VelocityVerlet,
    ];
}

convert_enum!(
    Integrator,
    torsa::Integrator,
    [VelocityVerlet, ExplicitEuler, SemiImplicitEuler, BackwardEuler, Midpoint, Rk4, PositionVerlet]
);

/// The world axes that a dynamic body may not move along or rotate about. Combine them with `|`. A 2D body rotates
/// about z.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_torsa::prelude::*;
/// fn setup(mut commands: Commands) {
///     let in_plane = LockedAxes::TRANSLATION_Z | LockedAxes::ROTATION_X | LockedAxes::ROTATION_Y;
///     commands.spawn((RigidBody3d::Dynamic, Collider3d::default(), in_plane));
/// }
/// # bevy::ecs::system::assert_is_system(setup);
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[type_path = "bevy_torsa"]
#[reflect(Component, Default, Clone, Debug, PartialEq)]
pub struct LockedAxes {
    /// Whether translation along x, y and z is locked.
    pub translation: [bool; 3],
    /// Whether rotation about x, y and z is locked.
    pub rotation: [bool; 3],
}

#[expect(missing_docs, reason = "their names say it all")]
impl LockedAxes {
    pub const TRANSLATION: Self = Self { translation: [true; 3], rotation: [false; 3] };
    pub const TRANSLATION_X: Self = Self { translation: [true, false, false], ..Self::TRANSLATION };
    pub const TRANSLATION_Y: Self = Self { translation: [false, true, false], ..Self::TRANSLATION };
    pub const TRANSLATION_Z: Self = Self { translation: [false, false, true], ..Self::TRANSLATION };
    pub const ROTATION: Self = Self { translation: [false; 3], rotation: [true; 3] };
    pub const ROTATION_X: Self = Self { rotation: [true, false, false], ..Self::ROTATION };
    pub const ROTATION_Y: Self = Self { rotation: [false, true, false], ..Self::ROTATION };
    pub const ROTATION_Z: Self = Self { rotation: [false, false, true], ..Self::ROTATION };
}

impl BitOr for LockedAxes {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        (torsa::Locks::from(self) | other.into()).into()
    }
}

impl From<LockedAxes> for torsa::Locks {
    fn from(axes: LockedAxes) -> Self {
        Self::new(axes.translation, axes.rotation)
    }
}

impl From<torsa::Locks> for LockedAxes {
    fn from(locks: torsa::Locks) -> Self {
        Self { translation: locks.translation(), rotation: locks.rotation() }
    }
}

value_component! {
    /// Multiplies the world's gravity for a body.
    GravityScale(f32) = 1.0
}

value_component! {
    /// A dynamic body's angular speed limit, in rad/s, which overrides the world's. It may be infinite.
    MaxAngularSpeed(f32) = 50.0
}

marker_component! {
    /// Marks a body for continuous collision detection against moving bodies. Every fast body has it against static
    /// ones.
    Bullet
}

marker_component! {
    /// Keeps a body, and so its island, awake.
    NeverSleeps
}

marker_component! {
    /// Makes a body or a character fall through one-way colliders. One step is enough to start the fall.
    DropThrough
}

marker_component! {
    /// Makes a body's `Transform` show the last step exactly, instead of interpolating between the last two.
    NoInterpolation
}

marker_component! {
    /// Takes a body, a collider, a joint or a force field out of the simulation. A joint that breaks is given it.
    PhysicsDisabled
}
