//! Rigid-body physics for Bevy, in 2D and 3D.
//!
//! ```
//! use bevy::prelude::*;
//! use bevy_torsa::prelude::*;
//!
//! fn setup(mut commands: Commands) {
//!     commands.spawn((RigidBody2d::Static, Collider2d::rectangle(20.0, 1.0)));
//!     commands.spawn((RigidBody2d::Dynamic, Collider2d::circle(0.5), Transform::from_xyz(0.0, 4.0, 0.0)));
//! }
//!
//! App::new().add_plugins((MinimalPlugins, Physics2dPlugin::default())).add_systems(Startup, setup).update();
//! ```
//!
//! A type that depends on the dimension ends in `2d` or `3d`, and the two mirror each other. Units are metres,
//! kilograms, seconds and radians; [`PhysicsPlugin::with_length_unit`] suits a game in pixels.
//!
//! Components are the truth between steps: write any of them, or the `Transform`, and the next step starts from there.
//! [`PhysicsSystems`] lists the parts of a step, and [`Physics`] answers queries.

#![cfg_attr(not(any(feature = "2d", feature = "3d")), allow(unused))]

mod bevy_version;
mod components;
mod debug;
mod events;
#[cfg(feature = "gltf")]
pub mod gltf;
mod order;
mod plugin;
mod queries;
#[cfg(feature = "3d")]
mod ragdolls;
mod settings;
mod snapshot;
mod space;
mod step;
mod sync;
mod systems;
#[cfg(feature = "tuning")]
pub mod tuning;
mod workers;

pub use components::templates::*;
pub use components::*;
pub use debug::diagnostics::{PhysicsDiagnostics, Totals};
#[cfg(feature = "2d")]
pub use debug::diagnostics::{PhysicsDiagnostics2d, Totals2d};
#[cfg(feature = "3d")]
pub use debug::diagnostics::{PhysicsDiagnostics3d, Totals3d};
pub use debug::energy_monitor::{EnergyJump, EnergyMonitor};
#[cfg(feature = "gizmos")]
pub use debug::gizmos::PhysicsGizmos;
pub use debug::problems::PhysicsProblems;
pub use events::*;
pub use plugin::*;
pub use queries::*;
pub use settings::*;
pub use snapshot::*;
pub use space::Space;
pub use sync::from_engine::InsertFromEngine;
/// The engine, whose types some of the plugin's readers hand out.
pub use torsa as engine;
pub use torsa::InputError;

/// Further options of a body, whether it sleeps, ways to lead a kinematic one, and teleports.
///
/// ```
/// use bevy::prelude::*;
/// use bevy_torsa::body::*;
/// use bevy_torsa::prelude::*;
///
/// fn setup(mut commands: Commands) {
///     commands.spawn((RigidBody2d::Dynamic, Collider2d::circle(0.5), GroundFriction(0.4), MaxSpeed(20.0), ReportsSleep));
///     commands.spawn((RigidBody2d::Kinematic, Collider2d::rectangle(4.0, 0.5), Animated));
/// }
///
/// fn clear_away(debris: Query<Entity, With<Sleeping>>, mut commands: Commands) {
///     debris.iter().for_each(|entity| commands.entity(entity).despawn());
/// }
/// ```
pub mod body {
    pub use crate::components::motion::*;
    pub use crate::sync::teleport::Teleport;
    #[cfg(feature = "2d")]
    pub use crate::sync::teleport::Teleport2d;
    #[cfg(feature = "3d")]
    pub use crate::sync::teleport::Teleport3d;
}

/// What a character can be given. The controller itself is in the [`prelude`].
///
/// ```
/// use bevy::prelude::*;
/// use bevy_torsa::character::Crouch3d;
/// use bevy_torsa::prelude::*;
///
/// fn setup(mut commands: Commands) {
///     commands.spawn((Character3d::default(), Collider3d::capsule(0.4, 1.0), Crouch3d::new(Collider3d::capsule(0.4, 0.2))));
/// }
///
/// fn duck(keys: Res<ButtonInput<KeyCode>>, mut crouch: Single<&mut Crouch3d>) {
///     crouch.is_wanted = keys.pressed(KeyCode::KeyC);
/// }
/// ```
pub mod character {
    pub use crate::components::crouch::*;
}

/// Impacts, what a collider touches, the parts of shapes, queries against one shape, and colliders as plain data.
///
/// ```
/// use bevy::prelude::*;
/// use bevy_torsa::collision::*;
/// use bevy_torsa::prelude::*;
///
/// fn setup(mut commands: Commands) {
///     commands
///         .spawn((RigidBody3d::Dynamic, Collider3d::sphere(0.5), ImpactThreshold(0.2), Touching::default()))
///         .observe(|impact: On<Impact3d>| info!("{} N s on {:?}", impact.impulse, impact.other_part));
/// }
///
/// let wall = Collider3d::cuboid(2.0, 2.0, 2.0);
/// assert_eq!(wall.at(Vec3::X * 5.0).cast_ray(Vec3::ZERO, Vec3::X, 100.0).unwrap().distance, 4.0);
/// ```
pub mod collision {
    pub use torsa::{PlacedShape, ShapeHit, ShapePart};

    pub use crate::components::collider_shape::*;
    pub use crate::components::collision::*;
    pub use crate::events::impacts::*;
}

/// Water, wind and blasts.
///
/// ```
/// use bevy::prelude::*;
/// use bevy_torsa::fluid::*;
/// use bevy_torsa::prelude::*;
///
/// fn setup(mut commands: Commands) {
///     commands.spawn(Fluid3d::water(Vec3::new(20.0, 5.0, 20.0)));
///     commands.spawn((RigidBody3d::Dynamic, Collider3d::cuboid(2.0, 0.3, 2.0), Density(600.0)));
///     commands.spawn(Explosion3d::new(Vec3::new(3.0, 0.5, 0.0), 8.0, 2000.0));
/// }
/// ```
pub mod fluid {
    pub use crate::components::fluid::*;
}

/// Bodies and joints for a skeleton.
///
/// ```
/// use bevy::prelude::*;
/// use bevy_torsa::ragdoll::*;
///
/// fn load(mut commands: Commands, assets: Res<AssetServer>) {
///     commands.spawn((WorldAssetRoot(assets.load("hero.glb#Scene0")), Ragdoll3d::default()));
/// }
///
/// fn faint(mut hero: Single<&mut Ragdoll3d>) {
///     hero.mode = RagdollMode::Limp;
/// }
/// ```
#[cfg(feature = "3d")]
pub mod ragdoll {
    pub use crate::components::ragdoll::{BoneJoint, Limb, LimbOf, Limbs, Ragdoll3d, RagdollBone, RagdollMode};
}

/// Cars, trucks and trailers.
///
/// ```
/// use bevy::prelude::*;
/// use bevy_torsa::prelude::*;
/// use bevy_torsa::vehicle::*;
///
/// fn setup(mut commands: Commands) {
///     let car = commands.spawn((Vehicle3d::default(), Collider3d::cuboid(1.8, 0.6, 4.2), Mass(1200.0))).id();
///     for [x, z] in [[-0.8, -1.3], [0.8, -1.3], [-0.8, 1.3], [0.8, 1.3]] {
///         commands.spawn((Wheel3d::new(0.35), Transform::from_xyz(x, -0.35, z), ChildOf(car)));
///     }
/// }
///
/// fn drive(keys: Res<ButtonInput<KeyCode>>, mut controls: Single<&mut VehicleControls>) {
///     controls.throttle = f32::from(keys.pressed(KeyCode::ArrowUp));
/// }
/// ```
#[cfg(feature = "3d")]
pub mod vehicle {
    pub use crate::components::vehicle::*;
    pub use crate::components::wheel::*;
}

/// Several worlds in one app, and large ones.
///
/// ```
/// use bevy::prelude::*;
/// use bevy_torsa::prelude::*;
/// use bevy_torsa::worlds::*;
///
/// fn setup(mut commands: Commands) {
///     let moon = commands.spawn(PhysicsWorld3d::new(PhysicsSettings3d::default().with_gravity(Vec3::Y * -1.6))).id();
///     commands.spawn((RigidBody3d::Dynamic, Collider3d::sphere(0.5), InWorld(moon)));
/// }
///
/// fn look_down(physics: Physics3d, moon: Single<Entity, With<PhysicsWorld3d>>) {
///     let Some(moon) = physics.in_world(*moon) else { return };
///     info!("{:?}", moon.cast_ray(Vec3::Y * 10.0, Vec3::NEG_Y, 100.0, &CastFilter::default()));
/// }
/// ```
pub mod worlds {
    pub use crate::components::origin::*;
    pub use crate::components::world::*;
}

/// All that most games need. The other modules are imported by themselves, since their names are
/// ones that a game may well have too.
pub mod prelude {
    #[doc(no_inline)]
    pub use crate::{CastFilter, EnergyJump, EnergyMonitor, PhysicsProblems, PhysicsSystems, RefreshPhysics};
    #[doc(no_inline)]
    pub use crate::{components::*, events::*, settings::*};

    #[cfg(feature = "gizmos")]
    #[doc(no_inline)]
    pub use crate::PhysicsGizmos;
    #[cfg(feature = "picking")]
    #[doc(no_inline)]
    pub use crate::PhysicsPickingPlugin;

    #[cfg(feature = "2d")]
    #[doc(no_inline)]
    pub use crate::{
        Contact2d, ContactEdit2d, ContactEditor2d, Hit2d, Physics2d, Physics2dPlugin, PhysicsSnapshot2d, Preview2d,
        Slide2d,
    };
    #[cfg(feature = "3d")]
    #[doc(no_inline)]
    pub use crate::{
        Contact3d, ContactEdit3d, ContactEditor3d, Hit3d, Physics3d, Physics3dPlugin, PhysicsSnapshot3d, Preview3d,
        Slide3d,
    };
}

/// For the tests of the first release. It is not stable API: use [`InsertFromEngine`].
#[doc(hidden)]
pub mod internal {
    pub use crate::components::internal::{FieldComponent, JointComponent};
}
