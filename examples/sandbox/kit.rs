//! Lets a scene be written once for both dimensions. All values are given in 3D, and 2D ignores z.

use bevy::math::DVec3;
use bevy::prelude::*;
use bevy_torsa::Space;
use bevy_torsa::engine::{Dim2, Dim3, Shape};
use bevy_torsa::fluid::{Waves2d, Waves3d};
use bevy_torsa::prelude::*;
use bevy_torsa::worlds::*;

/// The operations that scenes need whose name or form differs between 2D and 3D.
pub trait Kit: Space {
    fn about_z(rate: f32) -> Self::Angular;
    /// Returns a hinge about z.
    fn hinge(first: Option<Entity>, second: Entity, at: Vec3, axis: JointAxis) -> Self::Joint;
    /// Returns a joint that lets a limb swing by up to `swing` rad from its own direction, `along`.
    fn socket(first: Entity, second: Entity, at: Vec3, along: Vec3, swing: f32) -> Self::Joint;
    fn wheel(chassis: Entity, wheel: Entity) -> Self::Joint;
    /// Sets a wheel's motor, whose speed is in rad/s, and its steering angle, in rad.
    fn drive(wheel: &mut Self::Joint, motor: JointMotor, steering: f32);
    fn push(forces: &mut Self::Forces, force: Vec3, local_point: Vec3);
    fn attractor(strength: f32) -> Self::ForceField;
    /// Returns a cylinder along y, or a circle in 2D.
    fn cylinder(radius: f32, height: f32) -> Shape<Self>;
    fn cone(radius: f32, height: f32) -> Shape<Self>;
    /// Returns a square height field of this width, whose heights are a function of x and z.
    fn terrain(width: f32, height: impl Fn(f32, f32) -> f32) -> Shape<Self>;
    fn grid(cell_size: f32, cells: impl Iterator<Item = IVec3>) -> Shape<Self>;
    fn isometry(at: Vec3) -> Self::Isometry;
    fn waves(height: impl Fn(Vec3, f64) -> f32 + Send + Sync + 'static) -> Self::Waves;
    fn character() -> Self::Character;
    /// Sets a character's walking velocity. If `jump` gives a speed and the character is on a floor, it also jumps.
    fn walk(character: &mut Self::Character, velocity: Vec3, jump: Option<f32>);
    fn world(gravity: Vec3) -> Self::PhysicsWorld;
    fn precise(position: DVec3) -> Self::PrecisePosition;
}

const SUSPENSION: JointSpring = JointSpring::new(2.0, 0.6);
const FRICTION: JointMotor = JointMotor::speed(0.0, 0.01);
/// The number of samples along each side of a terrain.
const SAMPLES: usize = 81;

fn sample(index: usize, width: f32) -> f32 {
    width * (index as f32 / (SAMPLES - 1) as f32 - 0.5)
}

impl Kit for Dim2 {
    fn about_z(rate: f32) -> f32 {
        rate
    }

    fn hinge(first: Option<Entity>, second: Entity, at: Vec3, axis: JointAxis) -> Joint2d {
        Joint2d::new(first, second, JointKind2d::Hinge(axis)).at(at.truncate())
    }

    fn socket(first: Entity, second: Entity, at: Vec3, _: Vec3, swing: f32) -> Joint2d {
        Joint2d::hinge(first, second).at(at.truncate()).with_limits(-swing, swing).with_motor(FRICTION)
    }

    fn wheel(chassis: Entity, wheel: Entity) -> Joint2d {
        Joint2d::wheel(chassis, wheel, SUSPENSION)
    }

    fn drive(wheel: &mut Joint2d, motor: JointMotor, _: f32) {
        wheel.set_motor(motor);
    }

    fn push(forces: &mut Forces2d, force: Vec3, local_point: Vec3) {
        forces.apply_at_local_point(force.truncate(), local_point.truncate());
    }

    fn attractor(strength: f32) -> ForceField2d {
        ForceField2d::Attractor { position: Vec2::ZERO, strength }
    }

    fn cylinder(radius: f32, _: f32) -> Shape<Self> {
        Shape::ball(radius)
    }

    fn cone(radius: f32, height: f32) -> Shape<Self> {
        let corners = [vec2(-radius, -0.5 * height), vec2(radius, -0.5 * height), vec2(0.0, 0.5 * height)];
        Shape::convex_hull(&corners).expect("a triangle has an area")
    }

    fn terrain(width: f32, height: impl Fn(f32, f32) -> f32) -> Shape<Self> {
        let heights: Vec<_> = (0..SAMPLES).map(|i| height(sample(i, width), 0.0)).collect();
        Shape::<Self>::height_field(&heights, width).expect("the heights are finite")
    }

    fn grid(cell_size: f32, cells: impl Iterator<Item = IVec3>) -> Shape<Self> {
        Shape::<Self>::grid(Vec2::splat(cell_size), cells.map(IVec3::truncate))
    }

    fn isometry(at: Vec3) -> Isometry2d {
        at.truncate().into()
    }

    fn waves(height: impl Fn(Vec3, f64) -> f32 + Send + Sync + 'static) -> Waves2d {
        Waves2d::new(move |point, time| height(point.extend(0.0), time))
    }

    fn character() -> Character2d {
        Character2d::default()
    }

    fn walk(character: &mut Character2d, velocity: Vec3, jump: Option<f32>) {
        character.walk(velocity.truncate());
        if let Some(speed) = jump.filter(|_| character.is_on_floor()) {
            character.jump(speed);
        }
    }

    fn world(gravity: Vec3) -> PhysicsWorld2d {
        PhysicsWorld2d::new(PhysicsSettings2d::default().with_gravity(gravity.truncate()))
    }

    fn precise(position: DVec3) -> PrecisePosition2d {
        PrecisePosition2d(position.truncate())
    }
}

impl Kit for Dim3 {
    fn about_z(rate: f32) -> Vec3 {
        Vec3::Z * rate
    }

    fn hinge(first: Option<Entity>, second: Entity, at: Vec3, axis: JointAxis) -> Joint3d {
        Joint3d::new(first, second, JointKind3d::Hinge(axis)).at(at)
    }

    fn socket(first: Entity, second: Entity, at: Vec3, along: Vec3, swing: f32) -> Joint3d {
        Joint3d::cone(first, second, along, swing).at(at).with_limits(-0.4, 0.4).with_motor(FRICTION)
    }

    fn wheel(chassis: Entity, wheel: Entity) -> Joint3d {
        Joint3d::wheel(chassis, wheel, Vec3::Z, SUSPENSION)
    }

    fn drive(wheel: &mut Joint3d, motor: JointMotor, angle: f32) {
        if let JointKind3d::Wheel { spin, steering, .. } = &mut wheel.kind {
            (spin.motor, *steering) =
                (Some(motor), JointAxis::FREE.with_motor(JointMotor::position(angle, 100.0).with_speed(3.0)));
        }
    }

    fn push(forces: &mut Forces3d, force: Vec3, local_point: Vec3) {
        forces.apply_at_local_point(force, local_point);
    }

    fn attractor(strength: f32) -> ForceField3d {
        ForceField3d::Attractor { position: Vec3::ZERO, strength }
    }

    fn cylinder(radius: f32, height: f32) -> Shape<Self> {
        Shape::cylinder(radius, height)
    }

    fn cone(radius: f32, height: f32) -> Shape<Self> {
        Shape::cone(radius, height)
    }

    fn terrain(width: f32, height: impl Fn(f32, f32) -> f32) -> Shape<Self> {
        let heights: Vec<_> =
            (0..SAMPLES * SAMPLES).map(|i| height(sample(i % SAMPLES, width), sample(i / SAMPLES, width))).collect();
        Shape::<Self>::height_field(&heights, SAMPLES, Vec2::splat(width)).expect("the heights are finite")
    }

    fn grid(cell_size: f32, cells: impl Iterator<Item = IVec3>) -> Shape<Self> {
        Shape::<Self>::grid(Vec3::splat(cell_size), cells)
    }

    fn isometry(at: Vec3) -> Isometry3d {
        at.into()
    }

    fn waves(height: impl Fn(Vec3, f64) -> f32 + Send + Sync + 'static) -> Waves3d {
        Waves3d::new(height)
    }

    fn character() -> Character3d {
        Character3d::default()
    }

    fn walk(character: &mut Character3d, velocity: Vec3, jump: Option<f32>) {
        character.walk(velocity);
        if let Some(speed) = jump.filter(|_| character.is_on_floor()) {
            character.jump(speed);
        }
    }

    fn world(gravity: Vec3) -> PhysicsWorld3d {
        PhysicsWorld3d::new(PhysicsSettings3d::default().with_gravity(gravity))
    }

    fn precise(position: DVec3) -> PrecisePosition3d {
        PrecisePosition3d(position)
    }
}
