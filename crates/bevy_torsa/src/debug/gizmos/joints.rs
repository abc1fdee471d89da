//! Joints and their limits.

use bevy::color::palettes::css;
use bevy::prelude::*;
use torsa::{BodyId, JointAxis, JointKind, Linear, Pose, Rotation};

use super::PhysicsGizmos;
use super::pen::{ARC_RADIUS, Pen};
use crate::Space;

const PATH_SEGMENTS: u8 = 128;

// A joint's coordinates, numbered as the axes of a generic joint are.
const ALONG_X: usize = 0;
const ALONG_Y: usize = 1;
const ABOUT_Y: usize = 4;
const ABOUT_Z: usize = 5;
const COORDINATES: usize = 6;

impl<D: Space> Pen<'_, '_, '_, D> {
    fn limits(&mut self, frame: &Pose<D>, axis: &JointAxis, index: usize) {
        let Some([min, max]) = axis.limits.filter(|[min, max]| min < max && (max - min).is_finite()) else { return };
        let along = |i: usize| frame.rotation.rotate(D::Vector::axis(i));
        if index < D::AXES {
            self.line(frame.position + along(index) * min, frame.position + along(index) * max, css::GOLD);
        } else if index >= COORDINATES - D::Angular::LEN {
            let spin = frame.rotation.rotate_angular(D::Angular::axis(index + D::Angular::LEN - COORDINATES));
            let arm = along((index + 1) % 3) * (ARC_RADIUS * self.metre());
            self.arc(frame.position, arm, spin, [min, max], css::GOLD);
            for angle in [min, max] {
                self.line(frame.position, frame.position + D::Rotation::exp(spin * angle).rotate(arm), css::GOLD);
            }
        }
    }
}

/// Draws the connection between a joint's two anchors.
fn draw_link<D: Space>(pen: &mut Pen<D>, kind: &JointKind<D>, bodies: [Option<BodyId>; 2], [a, b]: [D::Vector; 2]) {
    match kind {
        &JointKind::Gear { ratio } => return pen.gears(bodies, ratio),
        &JointKind::RackAndPinion { radius } => return pen.pinion(bodies[0], radius),
        JointKind::Path { .. } => return pen.cross(b, css::MAGENTA),
        JointKind::Distance(JointAxis { spring: Some(_), .. })
        | JointKind::Slider(JointAxis { spring: Some(_), .. }) => pen.spring(a, b),
        JointKind::Pulley { wheels, .. } => {
            pen.polyline([a, wheels[0], wheels[1], b].into_iter(), css::MAGENTA);
            wheels.iter().for_each(|&wheel| pen.pulley_wheel(wheel));
        }
        _ => pen.line(a, b, css::MAGENTA),
    }
    pen.cross(b, css::MAGENTA);
    if bodies[0].is_some() { pen.cross(a, css::MAGENTA) } else { pen.mount(a) }
}

#[deny(clippy::wildcard_enum_match_arm, reason = "a new kind of joint needs an arm here")]
pub fn draw_joints<D: Space>(pen: &mut Pen<D>, shown: &PhysicsGizmos) {
    let world = pen.world;
    for (id, joint) in world.engine.joints().take_while(|_| shown.joints) {
        let Some([a, b]) = world.engine.joint_frames(id) else { continue };
        let Some((first, second)) = world.engine.joint_bodies(id) else { continue };
        draw_link(pen, &joint.options().kind, [first, Some(second)], [a.position, b.position]);
        match &joint.options().kind {
            JointKind::Slider(axis) => pen.limits(&a, axis, ALONG_X),
            JointKind::Distance(axis) => {
                let way = (b.position - a.position).direction().unwrap_or_default();
                axis.limits
                    .into_iter()
                    .flatten()
                    .filter(|limit| limit.is_finite())
                    .for_each(|limit| pen.cross(a.position + way * limit, css::GOLD));
            }
            JointKind::Wheel(axes) => [ALONG_Y, ABOUT_Z, ABOUT_Y]
                .into_iter()
                .zip(&**axes)
                .for_each(|(index, axis)| pen.limits(&a, axis, index)),
            JointKind::Generic(axes) => axes.iter().enumerate().for_each(|(index, axis)| pen.limits(&a, axis, index)),
            JointKind::Hinge(axis) | JointKind::Ball { twist: axis, .. } => {
                pen.limits(&a, axis, ABOUT_Z);
                pen.line(b.position, b.transform_point(D::Vector::axis(0) * (ARC_RADIUS * pen.metre())), css::MAGENTA);
            }
            JointKind::Path { path, .. } => {
                let place = |index: u8| path.pose_at(path.length() * f32::from(index) / f32::from(PATH_SEGMENTS));
                pen.polyline((0..=PATH_SEGMENTS).map(|index| (a * place(index)).position), css::GOLD);
            }
            JointKind::Fixed | JointKind::Gear { .. } | JointKind::RackAndPinion { .. } | JointKind::Pulley { .. } => {}
            other => unreachable!("the plugin cannot draw {other:?}"),
        }
        if let JointKind::Ball { max_swing: Some(swing), .. } = joint.options().kind {
            let rim =
                a.rotation.rotate(D::flatten(Vec3::new(swing.sin(), 0.0, swing.cos())) * (ARC_RADIUS * pen.metre()));
            let axis = a.rotation.rotate_angular(D::Angular::axis(D::Angular::LEN - 1));
            pen.arc(a.position, rim, axis, [0.0, std::f32::consts::TAU], css::GOLD);
            pen.line(a.position, a.position + rim, css::GOLD);
        }
    }
}
