//! Colliders, motion and contacts.

use bevy::color::palettes::css;
use torsa::{BodyKind, Linear, Pose};

use super::PhysicsGizmos;
use super::pen::{ARC_RADIUS, Pen};
use crate::Space;

/// The drawn length of a contact's normal, in m.
const NORMAL_LENGTH: f32 = 0.25;
/// The greatest angle of a curled arrow, in rad. A faster spin takes a wider circle, so that the arrow never meets its
/// tail.
const LONGEST_CURL: f32 = 5.0;
/// The greatest length of a curled arrow's tip, as a fraction of the arrow's radius.
const TIP_FRACTION_OF_RADIUS: f32 = 0.4;
/// The greatest length of a curled arrow's tip, as a fraction of the arrow's length.
const TIP_FRACTION_OF_LENGTH: f32 = 0.5;
/// The length of an arrow, in m for each m/s or rad/s.
const SPEED_SCALE: f32 = 0.1;
/// The length of a force's line, in m for each N.
const FORCE_SCALE: f32 = 0.01;

pub fn draw_colliders<D: Space>(pen: &mut Pen<D>, shown: &PhysicsGizmos) {
    let world = pen.world;
    let engine = &world.engine;
    for (id, collider) in engine.colliders().take_while(|_| shown.colliders || shown.bounding_boxes) {
        let (Some(pose), Some(body)) = (engine.collider_pose(id), engine.body(collider.body())) else { continue };
        let color = match body.options().kind {
            _ if collider.options().sensor => css::LIGHT_GREEN,
            BodyKind::Static => css::SILVER,
            BodyKind::Kinematic => css::VIOLET,
            BodyKind::Dynamic if engine.is_awake(collider.body()) => css::ORANGE,
            BodyKind::Dynamic => css::CORNFLOWER_BLUE,
        };
        if shown.colliders {
            collider
                .options()
                .shape
                .outline(|start, end| pen.line(pose.transform_point(start), pose.transform_point(end), color));
        }
        if let Some(bounds) = engine.collider_bounds(id).filter(|_| shown.bounding_boxes) {
            pen.cuboid(&Pose::IDENTITY, &bounds, css::SLATE_GRAY);
        }
    }
}

pub fn draw_bodies<D: Space>(pen: &mut Pen<D>, shown: &PhysicsGizmos) {
    let world = pen.world;
    let bodies =
        world.engine.bodies().take_while(|_| shown.centers_of_mass || shown.velocities || shown.angular_velocities);
    for (_, body) in bodies.filter(|(_, body)| body.options().kind != BodyKind::Static) {
        let center = body.center_of_mass();
        let spin = body.angular_velocity() * (SPEED_SCALE * pen.metre());
        if shown.centers_of_mass {
            pen.cross(center, css::WHITE);
        }
        if shown.velocities {
            pen.arrow(center, body.velocity() * SPEED_SCALE, css::LIME);
        }
        if shown.angular_velocities && D::AXES == 3 {
            pen.arrow(center, D::flatten(D::lift_angular(spin)), css::RED);
        } else if shown.angular_velocities && spin != D::Angular::ZERO {
            let radius = (ARC_RADIUS * pen.metre()).max(spin.length() / LONGEST_CURL);
            let [from, to] = pen
                .arc(center, D::Vector::axis(0) * radius, spin, [0.0, 1.0 / radius], css::RED)
                .map(|end| D::lift(end, 0.0).truncate());
            pen.gizmos
                .arrow_2d(from, to, css::RED)
                .with_tip_length((TIP_FRACTION_OF_RADIUS * radius).min(TIP_FRACTION_OF_LENGTH * spin.length()));
        }
    }
    for &(point, force) in world.applied.iter().filter(|_| shown.forces) {
        pen.cross(point, css::YELLOW);
        pen.line(point, point + force * FORCE_SCALE, css::YELLOW);
    }
}

pub fn draw_contacts<D: Space>(pen: &mut Pen<D>, shown: &PhysicsGizmos) {
    if shown.contacts {
        let world = pen.world;
        for (point, normal) in world
            .engine
            .contacts()
            .flat_map(|contact| contact.points().map(move |point| (point.position, contact.normal())))
        {
            pen.cross(point, css::AQUA);
            pen.line(point, point + normal * (NORMAL_LENGTH * pen.metre()), css::AQUA);
        }
    }
}
