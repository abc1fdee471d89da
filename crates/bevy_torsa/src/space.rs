//! The traits that tie each dimension of the engine to its components.

use std::ops::{Deref, DerefMut};

use bevy::ecs::component::Mutable;
use bevy::math::DVec3;
use bevy::prelude::*;
use bevy::reflect::GetTypeRegistration;
use torsa::{BodyKind, Dimension, Pose, Shape, Touch};

use crate::PhysicsPlugin;

use crate::components::internal::{
    CharacterComponent, CrouchComponent, ExplosionComponent, FieldComponent, FluidComponent, Gathered, JointComponent,
    SettingsResource, WorldComponent,
};

/// A component that the plugin reads, writes, saves and registers.
pub trait Part: Component<Mutability = Mutable> + Clone + GetTypeRegistration {}

impl<T: Component<Mutability = Mutable> + Clone + GetTypeRegistration> Part for T {}

/// A component that wraps one value.
pub trait Holds<T>: Part + DerefMut<Target = T> + From<T> + PartialEq {}

impl<T, C: Part + DerefMut<Target = T> + From<T> + PartialEq> Holds<T> for C {}

/// A dimension, 2D or 3D, for code that serves both. Its associated types name the components, so that `D::Position` is
/// `Position2d` or `Position3d`.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_torsa::Space;
/// # use bevy_torsa::engine::{Dim2, Dim3};
/// fn stop<D: Space>(mut bodies: Query<&mut D::Velocity>) {
///     bodies.iter_mut().for_each(|mut velocity| **velocity = default());
/// }
///
/// App::new().add_systems(Update, (stop::<Dim2>, stop::<Dim3>));
/// ```
#[expect(missing_docs, reason = "each is the type of that name with the dimension's suffix")]
pub trait Space: Dimension + Wiring<Self> {
    /// `Rot2` or `Quat`.
    type Rot: Copy + Default + PartialEq + Send + Sync;
    /// `Isometry2d` or `Isometry3d`.
    type Isometry: Copy;

    type RigidBody: Part + Copy + PartialEq + Into<BodyKind> + From<BodyKind>;
    type Position: Holds<Self::Vector>;
    type PrecisePosition: Holds<Self::PreciseVector>;
    /// `Rotation2d` or `Rotation3d`. The name `Rotation` is the engine's, in [`Dimension`].
    type Orientation: Holds<Self::Rot>;
    type Velocity: Holds<Self::Vector>;
    type AngularVelocity: Holds<Self::Angular>;
    type InverseInertia: Holds<Self::Inertia>;
    type ComputedCenterOfMass: Holds<Self::Vector>;
    /// `Inertia2d` or `Inertia3d`.
    type InertiaOverride: Holds<Self::Inertia>;
    type CenterOfMass: Holds<Self::Vector>;
    type Forces: Part + Default + Gathered<Self>;
    type Collider: Part + Deref<Target = Shape<Self>> + From<Shape<Self>>;
    type SurfaceVelocity: Holds<Self::Vector>;
    type OneWay: Holds<Self::Vector>;
    type Joint: Part + JointComponent<Self>;
    type ForceField: Part + FieldComponent<Self>;
    type CustomField: Component + Clone + Into<torsa::ForceField<Self>>;
    type Fluid: Part + FluidComponent<Self>;
    type Waves: Component + Clone + Deref<Target = torsa::fluid::Waves<Self>>;
    type Explosion: Part + ExplosionComponent<Self>;
    type Character: Part + CharacterComponent<Self> + From<torsa::Character<Self>> + Into<torsa::Character<Self>>;
    type Crouch: Part + CrouchComponent<Self::Collider>;
    type TargetPose: Holds<Self::Isometry>;
    type Settings: Part
        + Resource
        + SettingsResource
        + Default
        + Into<torsa::Settings<Self>>
        + From<torsa::Settings<Self>>;
    type PhysicsWorld: Part + Default + WorldComponent<Self::Settings>;

    /// `"2d"` or `"3d"`.
    const SUFFIX: &'static str;

    /// Converts a `Vec3` to this dimension's vector. 2D drops z.
    fn flatten(vector: Vec3) -> Self::Vector;
    /// Converts this dimension's vector to a `Vec3`. 2D uses `z` as given, and 3D ignores it.
    fn lift(vector: Self::Vector, z: f32) -> Vec3;
    /// Converts a component's rotation to the engine's type.
    fn to_engine(rotation: Self::Rot) -> Self::Rotation;
    /// Converts the engine's rotation to a component's type.
    fn from_engine(rotation: Self::Rotation) -> Self::Rot;
    /// Converts the engine's rotation to a `Transform`'s quaternion.
    fn to_quat(rotation: Self::Rotation) -> Quat;
    /// The part of a `Transform`'s rotation that physics simulates, and whether the remainder flips the 2D plane over.
    fn from_quat(rotation: Quat) -> (Self::Rotation, bool);

    /// Converts a vector as [`flatten`](Self::flatten) does, in double precision.
    fn flatten_precise(vector: DVec3) -> Self::PreciseVector;
    /// Converts the engine's pose to Bevy's isometry.
    fn isometry_of_pose(pose: Pose<Self>) -> Self::Isometry;
    /// Converts an angular velocity or a torque to a `Vec3`. In 2D it lies along z.
    fn lift_angular(angular: Self::Angular) -> Vec3;
    /// Converts Bevy's isometry to the engine's pose.
    fn pose(isometry: Self::Isometry) -> Pose<Self>;
}

/// What the plugin needs of each dimension. Other crates cannot name it.
pub trait Wiring<D: Space> {
    /// Naming the generic systems here gets them compiled in this crate, and not in a game's unoptimised one.
    fn installers() -> [fn(&PhysicsPlugin<D>, &mut App); 2];
    fn add_messages(app: &mut App);
    fn announce_start(world: &mut World, touch: &Touch<D>, place: Option<Entity>);
    fn announce_end(world: &mut World, touch: &Touch<D>, place: Option<Entity>);
    fn announce_impact(world: &mut World, touch: &Touch<D>, place: Option<Entity>);
}

/// If the y axis, projected onto the plane, has a squared length below this, it is too near z to define an angle.
#[cfg(feature = "2d")]
const EDGE_ON: f32 = 1e-6;

#[cfg(feature = "2d")]
impl Space for torsa::Dim2 {
    type Rot = Rot2;
    type Isometry = Isometry2d;

    type RigidBody = crate::RigidBody2d;
    type Position = crate::Position2d;
    type PrecisePosition = crate::worlds::PrecisePosition2d;
    type Orientation = crate::Rotation2d;
    type Velocity = crate::Velocity2d;
    type AngularVelocity = crate::AngularVelocity2d;
    type InverseInertia = crate::InverseInertia2d;
    type ComputedCenterOfMass = crate::ComputedCenterOfMass2d;
    type InertiaOverride = crate::Inertia2d;
    type CenterOfMass = crate::CenterOfMass2d;
    type Forces = crate::Forces2d;
    type Collider = crate::Collider2d;
    type SurfaceVelocity = crate::SurfaceVelocity2d;
    type OneWay = crate::OneWay2d;
    type Joint = crate::Joint2d;
    type ForceField = crate::ForceField2d;
    type CustomField = crate::CustomField2d;
    type Fluid = crate::fluid::Fluid2d;
    type Waves = crate::fluid::Waves2d;
    type Explosion = crate::fluid::Explosion2d;
    type Character = crate::Character2d;
    type Crouch = crate::character::Crouch2d;
    type TargetPose = crate::body::TargetPose2d;
    type Settings = crate::PhysicsSettings2d;
    type PhysicsWorld = crate::worlds::PhysicsWorld2d;

    const SUFFIX: &'static str = "2d";

    #[inline]
    fn flatten(vector: Vec3) -> Vec2 {
        vector.truncate()
    }

    #[inline]
    fn lift(vector: Vec2, z: f32) -> Vec3 {
        vector.extend(z)
    }

    #[inline]
    fn lift_angular(angular: f32) -> Vec3 {
        Vec3::Z * angular
    }

    #[inline]
    fn to_engine(Rot2 { cos, sin }: Rot2) -> torsa::Rotation2 {
        torsa::Rotation2 { cos, sin }
    }

    #[inline]
    fn from_engine(torsa::Rotation2 { cos, sin }: torsa::Rotation2) -> Rot2 {
        Rot2 { cos, sin }
    }

    /// The half angle lies along (1 + cos, sin), and along (sin, 1 - cos).
    #[inline]
    fn to_quat(torsa::Rotation2 { cos, sin }: torsa::Rotation2) -> Quat {
        let half = if cos > 0.0 { Vec2::new(1.0 + cos, sin) } else { Vec2::new(sin, 1.0 - cos) };
        let half = half / half.length();
        Quat::from_xyzw(0.0, 0.0, half.y, half.x)
    }

    /// The angle comes from the rotated y axis, so that a half turn about y is a plain mirror.
    fn from_quat(rotation: Quat) -> (torsa::Rotation2, bool) {
        let [up, out] = [Vec3::Y, Vec3::Z].map(|axis| crate::sync::frame::rotate(rotation, axis));
        let up =
            if up.truncate().length_squared() < EDGE_ON { Vec2::Y } else { up.truncate() / up.truncate().length() };
        (torsa::Rotation2 { cos: up.y, sin: 0.0 - up.x }, out.z < 0.0)
    }

    #[inline]
    fn flatten_precise(vector: DVec3) -> bevy::math::DVec2 {
        vector.truncate()
    }

    fn isometry_of_pose(pose: Pose<Self>) -> Isometry2d {
        Isometry2d::new(pose.position, Self::from_engine(pose.rotation))
    }

    fn pose(isometry: Isometry2d) -> Pose<Self> {
        Pose::new(isometry.translation, Self::to_engine(isometry.rotation))
    }
}

#[cfg(feature = "2d")]
impl Wiring<Self> for torsa::Dim2 {
    #[inline(never)]
    fn installers() -> [fn(&PhysicsPlugin<Self>, &mut App); 2] {
        [PhysicsPlugin::install, PhysicsPlugin::install_extras]
    }

    fn add_messages(app: &mut App) {
        app.add_message::<crate::CollisionStart2d>().add_message::<crate::CollisionEnd2d>();
        app.add_message::<crate::collision::Impact2d>();
    }

    fn announce_start(world: &mut World, touch: &Touch<Self>, place: Option<Entity>) {
        crate::CollisionStart2d::announce(world, touch, place);
    }

    fn announce_end(world: &mut World, touch: &Touch<Self>, place: Option<Entity>) {
        crate::CollisionEnd2d::announce(world, touch, place);
    }

    fn announce_impact(world: &mut World, touch: &Touch<Self>, place: Option<Entity>) {
        crate::collision::Impact2d::announce(world, touch, place);
    }
}

#[cfg(feature = "3d")]
impl Space for torsa::Dim3 {
    type Rot = Quat;
    type Isometry = Isometry3d;

    type RigidBody = crate::RigidBody3d;
    type Position = crate::Position3d;
    type PrecisePosition = crate::worlds::PrecisePosition3d;
    type Orientation = crate::Rotation3d;
    type Velocity = crate::Velocity3d;
    type AngularVelocity = crate::AngularVelocity3d;
    type InverseInertia = crate::InverseInertia3d;
    type ComputedCenterOfMass = crate::ComputedCenterOfMass3d;
    type InertiaOverride = crate::Inertia3d;
    type CenterOfMass = crate::CenterOfMass3d;
    type Forces = crate::Forces3d;
    type Collider = crate::Collider3d;
    type SurfaceVelocity = crate::SurfaceVelocity3d;
    type OneWay = crate::OneWay3d;
    type Joint = crate::Joint3d;
    type ForceField = crate::ForceField3d;
    type CustomField = crate::CustomField3d;
    type Fluid = crate::fluid::Fluid3d;
    type Waves = crate::fluid::Waves3d;
    type Explosion = crate::fluid::Explosion3d;
    type Character = crate::Character3d;
    type Crouch = crate::character::Crouch3d;
    type TargetPose = crate::body::TargetPose3d;
    type Settings = crate::PhysicsSettings3d;
    type PhysicsWorld = crate::worlds::PhysicsWorld3d;

    const SUFFIX: &'static str = "3d";

    #[inline]
    fn flatten(vector: Vec3) -> Vec3 {
        vector
    }

    #[inline]
    fn lift(vector: Vec3, _: f32) -> Vec3 {
        vector
    }

    #[inline]
    fn lift_angular(angular: Vec3) -> Vec3 {
        angular
    }

    #[inline]
    fn to_engine(rotation: Quat) -> Quat {
        rotation
    }

    #[inline]
    fn from_engine(rotation: Quat) -> Quat {
        rotation
    }

    #[inline]
    fn to_quat(rotation: Quat) -> Quat {
        rotation
    }

    #[inline]
    fn from_quat(rotation: Quat) -> (Quat, bool) {
        (rotation, false)
    }

    #[inline]
    fn flatten_precise(vector: DVec3) -> DVec3 {
        vector
    }

    fn isometry_of_pose(pose: Pose<Self>) -> Isometry3d {
        Isometry3d::new(pose.position, Self::from_engine(pose.rotation))
    }

    fn pose(isometry: Isometry3d) -> Pose<Self> {
        Pose::new(isometry.translation.into(), isometry.rotation)
    }
}

#[cfg(feature = "3d")]
impl Wiring<Self> for torsa::Dim3 {
    #[inline(never)]
    fn installers() -> [fn(&PhysicsPlugin<Self>, &mut App); 2] {
        [PhysicsPlugin::install, PhysicsPlugin::install_extras]
    }

    fn add_messages(app: &mut App) {
        app.add_message::<crate::CollisionStart3d>().add_message::<crate::CollisionEnd3d>();
        app.add_message::<crate::collision::Impact3d>();
    }

    fn announce_start(world: &mut World, touch: &Touch<Self>, place: Option<Entity>) {
        crate::CollisionStart3d::announce(world, touch, place);
    }

    fn announce_end(world: &mut World, touch: &Touch<Self>, place: Option<Entity>) {
        crate::CollisionEnd3d::announce(world, touch, place);
    }

    fn announce_impact(world: &mut World, touch: &Touch<Self>, place: Option<Entity>) {
        crate::collision::Impact3d::announce(world, touch, place);
    }
}
