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
//! The [`prelude`] has what games use. The other modules list everything, by topic.
//!
//! Components are the truth between steps: write any of them, or the `Transform`, and the next step starts from there.
//! [`PhysicsSystems`] lists the parts of a step, and [`Physics`] answers queries.

#![cfg_attr(not(any(feature = "2d", feature = "3d")), allow(unused))]

mod bevy_version;
mod components;
pub mod debug;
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
#[cfg(feature = "serialize")]
mod stored;
mod sync;
mod systems;
#[cfg(feature = "tuning")]
pub mod tuning;
mod workers;

#[cfg(feature = "2d")]
pub use plugin::Physics2dPlugin;
#[cfg(feature = "3d")]
pub use plugin::Physics3dPlugin;
pub use plugin::{PhysicsPlugin, PhysicsSystems, RefreshPhysics};

pub use space::Space;
pub use sync::from_engine::InsertFromEngine;
/// The engine crate, whose types some of the plugin's methods return.
pub use torsa as engine;
pub use torsa::InputError;
// Every item of the plugin also has a path at the root.
#[doc(no_inline)]
pub use {body::*, character::*, collision::*, debug::*, fluid::*, force::*, joint::*, query::*, worlds::*};
#[cfg(feature = "3d")]
#[doc(no_inline)]
pub use {ragdoll::*, vehicle::*};

/// Rigid bodies: their kind, pose, velocity and mass, their options, ways to drive a kinematic one, and teleports.
///
/// ```
/// use bevy::prelude::*;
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
    pub use crate::components::body::*;
    pub use crate::components::motion::*;
    pub use crate::components::options::*;
    pub use crate::sync::teleport::Teleport;
    #[cfg(feature = "2d")]
    pub use crate::sync::teleport::Teleport2d;
    #[cfg(feature = "3d")]
    pub use crate::sync::teleport::Teleport3d;
}

/// The character controller.
///
/// ```
/// use bevy::prelude::*;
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
    pub use crate::components::character::*;
    pub use crate::components::crouch::*;
}

/// Colliders, their materials and filters, colliders from meshes, and the events of collisions.
///
/// ```
/// use bevy::prelude::*;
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
    pub use torsa::{CombineRule, PlacedShape, ShapeHit, ShapePart};

    pub use crate::components::collider::*;
    pub use crate::components::collider_shape::*;
    pub use crate::components::collision::*;
    #[cfg(feature = "mesh")]
    pub use crate::components::mesh::*;
    pub use crate::components::surface::*;
    #[cfg(feature = "2d")]
    pub use crate::events::{CollisionEnd2d, CollisionStart2d, Impact2d};
    #[cfg(feature = "3d")]
    pub use crate::events::{CollisionEnd3d, CollisionStart3d, Impact3d};
    pub use crate::queries::contact_editor::*;
}

/// Water, wind and explosions.
///
/// ```
/// use bevy::prelude::*;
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

/// Forces, impulses and force fields.
pub mod force {
    pub use crate::components::field::*;
    pub use crate::components::forces::*;
}

/// Joints, with their limits, motors and springs.
pub mod joint {
    pub use torsa::{JointAxis, JointMotor, JointSpring, SpringLaw, StoredSpring};

    pub use crate::components::joint::*;
    pub use crate::components::joint_kind::*;
    pub use crate::components::templates::*;
    pub use crate::events::JointBroke;
}

/// Reading the simulation: casts, overlaps, contacts, picking, and looking ahead.
pub mod query {
    pub use crate::queries::Physics;
    pub use crate::queries::casts::*;
    #[cfg(feature = "picking")]
    pub use crate::queries::picking::PhysicsPickingPlugin;
    pub use crate::queries::preview::*;
    #[cfg(feature = "2d")]
    pub use crate::queries::{Contact2d, Physics2d};
    #[cfg(feature = "3d")]
    pub use crate::queries::{Contact3d, Physics3d};
}

/// Bodies and joints for a skeleton.
///
/// ```
/// use bevy::prelude::*;
/// use bevy_torsa::prelude::*;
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
    pub use torsa::vehicle::{Engine, Gearbox, GripCurve, Suspension, Tyre, WheelCast};

    pub use crate::components::vehicle::*;
    pub use crate::components::wheel::*;
}

/// Worlds: their settings and time, snapshots, several worlds in one app, and large ones.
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
    pub use torsa::{SimdWidth, SpinSubsteps};

    pub use crate::components::origin::*;
    pub use crate::components::world::*;
    pub use crate::settings::*;
    pub use crate::snapshot::*;
}

/// The names that games use. The names for tools, for several worlds and for fine tuning are only in their topics'
/// modules.
pub mod prelude {
    #[cfg(feature = "gizmos")]
    #[doc(no_inline)]
    pub use crate::PhysicsGizmos;
    #[cfg(feature = "picking")]
    #[doc(no_inline)]
    pub use crate::PhysicsPickingPlugin;
    #[cfg(all(feature = "mesh", feature = "2d"))]
    #[doc(no_inline)]
    pub use crate::SceneColliders2d;
    #[cfg(all(feature = "mesh", feature = "3d"))]
    #[doc(no_inline)]
    pub use crate::SceneColliders3d;
    #[doc(no_inline)]
    pub use crate::{
        ActsOn, Animated, Blasted, Bullet, CastFilter, CollisionLayers, CombineRule, Damping, Density, Dominance,
        DropThrough, EnergyJump, EnergyMonitor, Friction, GravityScale, GroundFriction, ImpactThreshold, Integrator,
        InverseMass, JointAxis, JointBroke, JointMotor, JointPlacement, JointSpring, LockedAxes, Mass, MaxAngularSpeed,
        MaxSpeed, NeverSleeps, NoInterpolation, PartMaterials, PhysicsDisabled, PhysicsProblems, PhysicsSystems,
        PhysicsTime, RefreshPhysics, ReportsSleep, Restitution, RollingResistance, Sensor, ShapePart, SleepThreshold,
        Sleeping, SpinSubsteps, SpringLaw, Touching,
    };
    #[cfg(feature = "2d")]
    #[doc(no_inline)]
    pub use crate::{
        AngularVelocity2d, CenterOfMass2d, Character2d, CharacterContact2d, CharacterState2d, Collider2d,
        ColliderShape2d, CollisionEnd2d, CollisionStart2d, ComputedCenterOfMass2d, Contact2d, ContactEdit2d,
        ContactEditor2d, Crouch2d, CustomField2d, Explosion2d, FieldSample2d, Fluid2d, ForceField2d, Forces2d, Hit2d,
        Impact2d, Inertia2d, InverseInertia2d, Joint2d, JointKind2d, OneWay2d, Physics2d, Physics2dPlugin,
        PhysicsSettings2d, PhysicsSnapshot2d, Position2d, Preview2d, RigidBody2d, Rotation2d, Slide2d,
        SurfaceVelocity2d, TargetPose2d, Teleport2d, Velocity2d, Waves2d,
    };
    #[cfg(feature = "3d")]
    #[doc(no_inline)]
    pub use crate::{
        AngularVelocity3d, CenterOfMass3d, Character3d, CharacterContact3d, CharacterState3d, Collider3d,
        ColliderShape3d, CollisionEnd3d, CollisionStart3d, ComputedCenterOfMass3d, Contact3d, ContactEdit3d,
        ContactEditor3d, Crouch3d, CustomField3d, Explosion3d, FieldSample3d, Fluid3d, ForceField3d, Forces3d, Hit3d,
        Impact3d, Inertia3d, InverseInertia3d, Joint3d, JointKind3d, OneWay3d, Physics3d, Physics3dPlugin,
        PhysicsSettings3d, PhysicsSnapshot3d, Position3d, Preview3d, RigidBody3d, Rotation3d, Slide3d,
        SurfaceVelocity3d, TargetPose3d, Teleport3d, Velocity3d, Waves3d,
    };
    #[cfg(feature = "3d")]
    #[doc(no_inline)]
    pub use crate::{
        BallMotor3d, Ragdoll3d, RagdollMode, Vehicle3d, VehicleControls, VehicleState, Wheel3d, WheelState,
    };
    #[cfg(feature = "mesh")]
    #[doc(no_inline)]
    pub use crate::{ColliderReady, MeshShape, SceneCollidersReady};
}
