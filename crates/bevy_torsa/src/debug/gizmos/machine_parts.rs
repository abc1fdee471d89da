//! The pictures of springs, gears, pulleys' wheels and mounts.

use std::f32::consts::TAU;

use bevy::color::palettes::css;
use bevy::prelude::*;
use torsa::{BodyId, JointKind, Linear, Pose};

use super::pen::Pen;
use crate::Space;

/// Half the width of a spring or a mount, and the radius of a pulley's wheel, in m.
const HALF_WIDTH: f32 = 0.15;
/// How often a spring crosses its axis.
const SPRING_BENDS: u8 = 12;
/// A gear has this many teeth if it is the smaller of two.
const LEAST_TEETH: f32 = 10.0;
const MOST_TEETH: f32 = 120.0;

impl<D: Space> Pen<'_, '_, '_, D> {
    pub fn spring(&mut self, start: D::Vector, end: D::Vector) {
        let span = D::lift(end - start, 0.0);
        let side = D::flatten(span.cross(Vec3::Z).normalize_or(Vec3::X)) * (HALF_WIDTH * self.metre());
        let bend = |index: u8| {
            let along = (f32::from(index) + 1.5) / f32::from(SPRING_BENDS + 2);
            start + (end - start) * along + if index.is_multiple_of(2) { side } else { -side }
        };
        let lead = (end - start) * (1.0 / f32::from(SPRING_BENDS + 2));
        let points = [start, start + lead].into_iter().chain((0..SPRING_BENDS).map(bend)).chain([end - lead, end]);
        self.polyline(points, css::MAGENTA);
    }

    /// Draws the symbol for a point that is fixed to the world: a bracket on hatched ground.
    pub fn mount(&mut self, at: D::Vector) {
        let size = HALF_WIDTH * self.metre();
        let point = |x: f32, y: f32| at + D::flatten(vec3(x, y, 0.0)) * size;
        self.polyline([point(-1.0, 1.5), at, point(1.0, 1.5)].into_iter(), css::MAGENTA);
        self.line(point(-1.5, 1.5), point(1.5, 1.5), css::MAGENTA);
        [-1.5, -0.5, 0.5, 1.5].into_iter().for_each(|x| self.line(point(x, 1.5), point(x + 0.7, 2.2), css::MAGENTA));
    }

    pub fn pulley_wheel(&mut self, at: D::Vector) {
        let arm = D::Vector::axis(0) * (HALF_WIDTH * self.metre());
        self.arc(at, arm, D::Angular::axis(D::Angular::LEN - 1), [0.0, TAU], css::MAGENTA);
        self.mount(at);
    }

    /// Draws two meshing gears, where the second makes `ratio` turns for each of the first's.
    pub fn gears(&mut self, bodies: [Option<BodyId>; 2], ratio: f32) {
        let [Some(first), Some(second)] = bodies.map(|body| self.axle(body?)) else { return };
        let radius = (second.position - first.position).length() / (1.0 + ratio.abs());
        let radii = [radius * ratio.abs(), radius];
        [first, second].iter().zip(radii).for_each(|(axle, own)| self.gear(axle, own, radii[0].min(radii[1])));
    }

    pub fn pinion(&mut self, body: Option<BodyId>, radius: f32) {
        if let Some(axle) = body.and_then(|body| self.axle(body)) {
            self.gear(&axle, radius.abs(), radius.abs());
        }
    }

    /// The frame of a body's hinge, which turns with that body about its own z.
    fn axle(&self, body: BodyId) -> Option<Pose<D>> {
        let engine = &self.world.engine;
        let is_hinge = |&&id: &&_| engine.joint(id).is_some_and(|it| matches!(it.options().kind, JointKind::Hinge(_)));
        let &hinge = engine.body(body)?.joints().iter().find(is_hinge)?;
        Some(engine.joint_frames(hinge)?[usize::from(engine.joint_bodies(hinge)?.1 == body)])
    }

    fn gear(&mut self, axle: &Pose<D>, radius: f32, least_radius: f32) {
        let teeth = (LEAST_TEETH * radius / least_radius).round().min(MOST_TEETH);
        let corner = |index: u16| {
            let height = if index % 4 < 2 { 1.0 } else { -1.0 } * least_radius / LEAST_TEETH;
            let way = Vec2::from_angle(TAU * f32::from(index) / (4.0 * teeth));
            axle.transform_point(D::flatten((way * (radius + height)).extend(0.0)))
        };
        self.polyline((0..=4 * teeth as u16).map(corner), css::MAGENTA);
    }
}
