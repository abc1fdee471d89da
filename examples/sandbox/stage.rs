//! Helpers for building scenes.

use std::marker::PhantomData;

use bevy::prelude::*;
use bevy_egui::egui::Align2;
use bevy_torsa::InsertFromEngine;
use bevy_torsa::engine::{BodyKind, ForceField, JointKind, JointOptions, Pose, Settings, Shape};
use bevy_torsa::prelude::*;
use bevy_torsa_inspector::{Coloring, PhysicsInspector};

use crate::bounds::Bounds;
use crate::camera::View;
pub use crate::kit::Kit;
pub use crate::palette::Paint;
pub use crate::sliders::slider;
use crate::ui::Label;

/// The default gravity, in m/s², from which scenes derive their loads and speeds.
pub const GRAVITY: f32 = 9.81;

/// Marks an entity that has no physics of its own, so that it is despawned with the scene.
#[derive(Component)]
pub struct Prop;

pub fn cuboid<D: Kit>(x: f32, y: f32, z: f32) -> Shape<D> {
    Shape::cuboid(D::flatten(vec3(x, y, z)))
}

/// Returns one of seven convex shapes, each about a metre across. The number wraps around.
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

/// Returns a point of a low-discrepancy sequence, which evenly covers -1 to 1 in x and z.
pub fn scatter(number: usize) -> Vec3 {
    (vec3(0.754_877, 0.0, 0.569_840) * number as f32).fract() * 2.0 - vec3(1.0, 0.0, 1.0)
}

/// Spawns a dynamic body for an emitter.
pub fn loose<D: Kit>(world: &mut World, shape: Shape<D>, at: Vec3, more: impl Bundle) -> Entity {
    Stage::<D>(world, PhantomData).body(shape, at).insert(more).id()
}

pub struct Stage<'a, D: Kit>(pub &'a mut World, PhantomData<D>);

impl<'a, D: Kit> Stage<'a, D> {
    /// Starts a scene whose camera looks at y = `target_height`, and sees `view_height` from bottom to top.
    pub fn new(world: &'a mut World, target_height: f32, view_height: f32) -> Self {
        world.insert_resource(View::new(D::AXES, Vec3::Y * target_height, view_height));
        world.insert_resource(Bounds { lowest: target_height - view_height, reach: 3.0 * view_height });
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

    /// Spawns an infinite ground at y = 0.
    pub fn ground(&mut self) -> EntityWorldMut<'_> {
        let mut ground = self.fixed(Shape::half_space(D::flatten(Vec3::Y)), Vec3::ZERO);
        ground.insert(Name::new("Ground"));
        ground
    }

    /// Spawns a label that is centred on a point.
    pub fn label(&mut self, text: impl Into<String>, at: Vec3) -> EntityWorldMut<'_> {
        self.0.spawn((
            Label { text: text.into(), anchor: Align2::CENTER_CENTER },
            Transform::from_translation(at),
            Prop,
        ))
    }

    /// Spawns a legend entry for a colour, with its left end at a point.
    pub fn key(&mut self, text: impl Into<String>, at: Vec3, paint: Paint) {
        self.0.spawn((
            Label { text: text.into(), anchor: Align2::LEFT_CENTER },
            Transform::from_translation(at),
            paint,
            Prop,
        ));
    }

    /// Joins two bodies. Each anchor is in its body's frame, or in the world's if `first` is `None`.
    pub fn join(&mut self, first: Option<Entity>, second: Entity, kind: JointKind<D>, anchors: [Vec3; 2]) {
        let options = JointOptions::new(kind, anchors.map(|anchor| Pose::at(D::flatten(anchor))));
        self.0.spawn_empty().insert_joint(first, second, &options);
    }

    pub fn field(&mut self, field: ForceField<D>) -> EntityWorldMut<'_> {
        let mut entity = self.0.spawn_empty();
        entity.insert_field(&field).expect("it is no custom field");
        entity
    }

    pub fn view(&mut self) -> Mut<'_, View> {
        self.0.resource_mut()
    }

    /// Turns the camera to look from straight ahead, so that rows can be compared.
    pub fn face_on(&mut self) {
        self.view().angles *= vec2(0.0, 0.4);
    }

    pub fn color_by(&mut self, coloring: Coloring) {
        self.0.resource_mut::<PhysicsInspector>().coloring = coloring;
    }

    pub fn pyramid(&mut self, base: usize, size: f32, at: Vec3) {
        for (row, column) in (0..base).flat_map(|row| (0..base - row).map(move |column| (row, column))) {
            let place = vec3(column as f32 - 0.5 * (base - row - 1) as f32, row as f32 + 0.5, 0.0) * size;
            self.body(cuboid(size, size, size), at + place)
                .insert((Name::new(format!("Box {row}-{column}")), Paint::bright(4 + 6 * row)));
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
