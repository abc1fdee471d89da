//! What a collider is made of, and what it collides with.
//!
//! A collider without a density, a friction, a restitution, a rolling resistance or layers takes those of its body, or of a nearer
//! ancestor that has no collider.

use bevy::prelude::*;
use torsa::CombineRule;

value_component! {
    /// A collider's density, in kg/m² or kg/m³ whatever the length unit. A collider without one takes its body's, or
    /// else 1.
    Density(f32) = 1.0
}

/// The ratio of friction to normal force. A collider without one takes its body's, or else 0.6.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_torsa::prelude::*;
/// fn setup(mut commands: Commands) {
///     // Ice is slippery under anything.
///     commands.spawn((Collider2d::rectangle(10.0, 1.0), Friction::new(0.02).with_combine(CombineRule::Min)));
/// }
/// # bevy::ecs::system::assert_is_system(setup);
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[type_path = "bevy_torsa"]
#[reflect(Component, Default, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Friction {
    /// The coefficient of static friction: the greatest ratio that holds without slipping.
    pub static_coefficient: f32,
    /// The coefficient of friction while slipping.
    pub sliding_coefficient: f32,
    /// How two surfaces' coefficients combine. `None` uses the other surface's rule, or else the geometric mean.
    pub combine: Option<CombineRule>,
}

impl Friction {
    /// Creates friction with the same static and sliding coefficient.
    pub const fn new(coefficient: f32) -> Self {
        Self { static_coefficient: coefficient, sliding_coefficient: coefficient, combine: None }
    }

    /// Sets the static coefficient.
    pub const fn with_static(self, static_coefficient: f32) -> Self {
        Self { static_coefficient, ..self }
    }

    /// Sets the combine rule.
    pub const fn with_combine(self, rule: CombineRule) -> Self {
        Self { combine: Some(rule), ..self }
    }

    pub(crate) fn apply_to(&self, material: &mut torsa::Material) {
        material.coefficients.static_friction = self.static_coefficient;
        material.coefficients.sliding_friction = self.sliding_coefficient;
        material.friction_combine = self.combine;
    }
}

impl Default for Friction {
    fn default() -> Self {
        Self::new(torsa::Material::default().coefficients.sliding_friction)
    }
}

/// The ratio of separation speed to approach speed. A collider without one takes its body's, or else 0.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_torsa::prelude::*;
/// fn setup(mut commands: Commands) {
///     commands.spawn((RigidBody3d::Dynamic, Collider3d::sphere(0.12), Restitution::new(0.8)));
/// }
/// # bevy::ecs::system::assert_is_system(setup);
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[type_path = "bevy_torsa"]
#[reflect(Component, Default, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Restitution {
    /// The coefficient of restitution: 0 for no bounce, 1 for a bounce that loses nothing, and more for a bumper.
    pub coefficient: f32,
    /// How two surfaces' coefficients combine. `None` uses the other surface's rule, or else the maximum.
    pub combine: Option<CombineRule>,
}

impl Restitution {
    /// Creates restitution with no combine rule of its own.
    pub const fn new(coefficient: f32) -> Self {
        Self { coefficient, combine: None }
    }

    /// Sets the combine rule.
    pub const fn with_combine(self, rule: CombineRule) -> Self {
        Self { combine: Some(rule), ..self }
    }

    pub(crate) fn apply_to(&self, material: &mut torsa::Material) {
        material.coefficients.restitution = self.coefficient;
        material.restitution_combine = self.combine;
    }
}

value_component! {
    /// The torque that resists rolling, divided by normal force times radius. The greater of two colliders' values is
    /// used.
    RollingResistance(f32) = 0.0
}

/// A collider's collision layers. Two colliders collide if each is in a layer that the other collides with. Each bit is
/// a layer.
///
/// A collider without them takes its body's.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_torsa::prelude::*;
/// const PLAYER: u32 = 1 << 1;
/// const SHOT: u32 = 1 << 2;
///
/// fn setup(mut commands: Commands) {
///     commands.spawn((Character2d::default(), Collider2d::circle(0.4), CollisionLayers::new(PLAYER, u32::MAX)));
///     commands.spawn((RigidBody2d::Dynamic, Collider2d::circle(0.05), CollisionLayers::new(SHOT, !(PLAYER | SHOT))));
/// }
/// # bevy::ecs::system::assert_is_system(setup);
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[type_path = "bevy_torsa"]
#[reflect(Component, Default, Clone, Debug, PartialEq)]
pub struct CollisionLayers {
    /// The layers that the collider is in. The default is the first layer.
    pub member_of: u32,
    /// The layers that the collider collides with. The default is all layers.
    pub collides_with: u32,
}

impl CollisionLayers {
    /// Layers with which a collider hits nothing and is found by no query, but keeps its mass.
    pub const NONE: Self = Self::new(0, 0);

    /// Creates layers from the two bit masks.
    pub const fn new(member_of: u32, collides_with: u32) -> Self {
        Self { member_of, collides_with }
    }
}

impl Default for CollisionLayers {
    fn default() -> Self {
        Self::new(1, u32::MAX)
    }
}

marker_component! {
    /// Makes a collider a sensor, which reports overlaps, pushes nothing and has no mass. On an entity with no collider, it makes
    /// sensors of the colliders below.
    Sensor
}

value_components! {
    /// The velocity of a collider's surface, in m/s along its local axes. Friction drags what touches it, as a conveyor
    /// belt would.
    SurfaceVelocity2d(Vec2) = Vec2::ZERO,
    SurfaceVelocity3d(Vec3) = Vec3::ZERO
}

value_components! {
    /// The only side from which a collider is solid, as a direction in its local axes. The default is its top.
    OneWay2d(Vec2) = Vec2::Y,
    OneWay3d(Vec3) = Vec3::Y
}
