//! Lets a scene be written once for both dimensions. Everything is given in 3D, and the plane drops z.

use std::marker::PhantomData;

use bevy::prelude::*;
use bevy_torsa::Space;
use bevy_torsa::engine::{BodyKind, Dim2, Dim3, Settings, Shape};
use bevy_torsa::fluid::{Waves2d, Waves3d};
use bevy_torsa::prelude::*;

use crate::camera::View;

/// Goes when the scene does, although it has no physics of its own.
#[derive(Component)]
pub struct Prop;

/// What scenes need that has another name or form in each dimension.
pub trait Kit: Space {
    fn about_z(rate: f32) -> Self::Angular;
    /// About z.
    fn hinge(first: Option<Entity>, second: Entity, at: Vec3, axis: JointAxis) -> Self::Joint;
    /// Swings about `along`, the limb's own direction.
    fn socket(first: Entity, second: Entity, at: Vec3, along: Vec3, swing: f32) -> Self::Joint;
    fn wheel(chassis: Entity, wheel: Entity) -> Self::Joint;
    /// At a speed in rad/s, and steered by an angle in rad.
    fn drive(wheel: &mut Self::Joint, motor: JointMotor, steering: f32);
    fn push(forces: &mut Self::Forces, force: Vec3, local_point: Vec3);
    fn attractor(strength: f32) -> Self::ForceField;
    /// Along y.
    fn cylinder(radius: f32, height: f32) -> Shape<Self>;
    fn cone(radius: f32, height: f32) -> Shape<Self>;
    /// A square of this width, from a function of x and z.
    fn terrain(width: f32, height: fn(f32, f32) -> f32) -> Shape<Self>;
    fn grid(cell_size: f32, cells: impl Iterator<Item = IVec3>) -> Shape<Self>;
    fn isometry(at: Vec3) -> Self::Isometry;
    fn waves(height: fn(Vec3, f64) -> f32) -> Self::Waves;
}

const SUSPENSION: JointSpring = JointSpring::new(5.0, 0.8);
const FRICTION: JointMotor = JointMotor::speed(0.0, 0.01);
/// Samples along each side of a terrain.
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

    fn terrain(width: f32, height: fn(f32, f32) -> f32) -> Shape<Self> {
        let heights: Vec<_> = (0..SAMPLES).map(|i| height(sample(i, width), 0.0)).collect();
        Shape::<Self>::height_field(&heights, width).expect("the heights are finite")
    }

    fn grid(cell_size: f32, cells: impl Iterator<Item = IVec3>) -> Shape<Self> {
        Shape::<Self>::grid(Vec2::splat(cell_size), cells.map(IVec3::truncate))
    }

    fn isometry(at: Vec3) -> Isometry2d {
        at.truncate().into()
    }

    fn waves(height: fn(Vec3, f64) -> f32) -> Waves2d {
        Waves2d::new(move |point, time| height(point.extend(0.0), time))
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

    fn terrain(width: f32, height: fn(f32, f32) -> f32) -> Shape<Self> {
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

    fn waves(height: fn(Vec3, f64) -> f32) -> Waves3d {
        Waves3d::new(height)
    }
}

pub fn cuboid<D: Kit>(x: f32, y: f32, z: f32) -> Shape<D> {
    Shape::cuboid(D::flatten(vec3(x, y, z)))
}

/// One of each convex shape, about a metre across, by any number.
pub fn assorted<D: Kit>(number: usize) -> Shape<D> {
    let gem = || {
        let corners = (0..14).map(|i| (i as f32 * 2.4, 1.0 - i as f32 / 6.5));
        let corners = corners.map(|(angle, y)| {
            D::flatten(Vec2::from_angle(angle).extend(0.0).xzy() * (1.0 - y * y).max(0.0).sqrt() + Vec3::Y * y) * 0.5
        });
        Shape::convex_hull(&corners.collect::<Vec<_>>()).expect("the corners lie on a ball")
    };
    match number % 7 {
        0 => Shape::ball(0.4),
        1 => cuboid(0.8, 0.6, 0.7),
        2 => Shape::capsule(0.25, 0.6),
        3 => D::cylinder(0.35, 0.8),
        4 => D::cone(0.45, 0.9),
        5 => cuboid(0.5, 0.5, 0.5).rounded(0.15),
        _ => gem(),
    }
}

pub fn velocity<D: Kit>(x: f32, y: f32, z: f32) -> D::Velocity {
    D::flatten(vec3(x, y, z)).into()
}

pub fn turned(at: Vec3, angle: f32) -> Transform {
    Transform::from_translation(at).with_rotation(Quat::from_rotation_z(angle))
}

pub struct Stage<'a, D: Kit>(pub &'a mut World, PhantomData<D>);

impl<'a, D: Kit> Stage<'a, D> {
    /// With the camera looking at this height, and seeing that much of it.
    pub fn new(world: &'a mut World, target_height: f32, view_height: f32) -> Self {
        world.insert_resource(View::new(D::AXES, Vec3::Y * target_height, view_height));
        Self(world, PhantomData)
    }

    pub fn add(&mut self, kind: BodyKind, shape: Shape<D>, at: Vec3) -> EntityWorldMut<'_> {
        self.0.spawn((
            D::RigidBody::from(kind),
            D::Collider::from(shape),
            Transform::from_translation(D::lift(D::flatten(at), 0.0)),
        ))
    }

    pub fn body(&mut self, shape: Shape<D>, at: Vec3) -> EntityWorldMut<'_> {
        self.add(BodyKind::Dynamic, shape, at)
    }

    pub fn fixed(&mut self, shape: Shape<D>, at: Vec3) -> EntityWorldMut<'_> {
        self.add(BodyKind::Static, shape, at)
    }

    /// With its top at y = 0.
    pub fn floor(&mut self, width: f32) {
        self.fixed(cuboid(width, 1.0, 0.7 * width), Vec3::Y * -0.5).insert(Name::new("Floor"));
    }

    pub fn pyramid(&mut self, base: usize, size: f32, at: Vec3) {
        for (row, column) in (0..base).flat_map(|row| (0..base - row).map(move |column| (row, column))) {
            let place = vec3(column as f32 - 0.5 * (base - row - 1) as f32, row as f32 + 0.5, 0.0) * size;
            self.body(cuboid(size, size, size), at + place).insert(Name::new(format!("Box {row}-{column}")));
        }
    }

    pub fn weightless(&mut self) {
        let mut settings = Settings::<D>::default();
        settings.gravity = default();
        self.0.insert_resource(D::Settings::from(settings));
    }

    pub fn gizmos(&mut self) -> Mut<'_, PhysicsGizmos> {
        self.0.resource_mut()
    }
}
