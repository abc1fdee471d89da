//! Wheels, fluids and explosions.

use std::f32::consts::TAU;

use bevy::color::palettes::css;
use bevy::prelude::*;
use torsa::{Aabb, Linear, Pose, Rotation};

use super::PhysicsGizmos;
use super::pen::Pen;
use crate::Space;

/// The distance from its origin to which an unbounded fluid is drawn, in m.
const DRAWN_FLUID: f32 = 30.0;
/// The number of grid lines each way across a surface, and the number of segments in each line.
const SURFACE_LINES: u8 = 10;
const SURFACE_SEGMENTS: u8 = 64;

pub fn draw_vehicles<D: Space>(pen: &mut Pen<D>, shown: &PhysicsGizmos) {
    let world = pen.world;
    for (id, vehicle) in world.engine.vehicles().take_while(|_| shown.vehicles) {
        let Some(chassis) = world.engine.body(id) else { continue };
        let even_load = chassis.mass() * world.engine.settings().gravity.length() / vehicle.wheels().len() as f32;
        for (wheel, options) in vehicle.wheels().iter().zip(&vehicle.options().wheels) {
            let Pose { position, rotation } = chassis.pose() * wheel.pose();
            let spoke = rotation.rotate(D::Vector::axis(1) * options.radius);
            let is_sliding = wheel.slip().abs() > options.tyre.forward.sliding_slip
                || wheel.slip_angle().abs() > options.tyre.sideways.sliding_slip;
            let color = if is_sliding { css::RED } else { css::WHITE };
            for side in [-0.5, 0.5] {
                let center = position + rotation.rotate(D::Vector::axis(0) * (side * options.width()));
                pen.arc(center, spoke, rotation.rotate_angular(D::Angular::axis(0)), [0.0, TAU], color);
                pen.line(center, center + spoke, color);
            }
            let [low, high] = [-1.0, 1.0].map(|end| options.position + D::Vector::axis(1) * (end * options.travel()));
            pen.line(chassis.pose().transform_point(low), chassis.pose().transform_point(high), css::GOLD);
            if let Some(hit) = wheel.contact().filter(|_| even_load > 0.0) {
                pen.line(hit.point, hit.point + hit.normal * (options.radius * wheel.load() / even_load), css::AQUA);
            }
        }
    }
}

pub fn draw_fluids<D: Space>(pen: &mut Pen<D>, shown: &PhysicsGizmos) {
    let world = pen.world;
    for (_, fluid) in world.engine.fluids().take_while(|_| shown.fluids) {
        let mut bounds: Aabb<D> = fluid.bounds();
        let reach = DRAWN_FLUID * pen.metre();
        let is_endless = |axis: usize| bounds.max.at(axis) - bounds.min.at(axis) > 1e3 * reach;
        let drawn = |end: D::Vector| {
            D::Vector::from_fn(|axis| if is_endless(axis) { end.at(axis).clamp(-reach, reach) } else { end.at(axis) })
        };
        (bounds.min, bounds.max) = (drawn(bounds.min), drawn(bounds.max));
        pen.cuboid(&fluid.pose, &bounds, css::STEEL_BLUE);
        pen.arrow(fluid.pose.position, fluid.flow, css::DEEP_SKY_BLUE);
        let on_surface = |shares: Vec3| {
            let own = bounds.min + (bounds.max - bounds.min) * D::flatten(shares.with_y(1.0));
            let height = fluid
                .waves
                .as_ref()
                .map_or(0.0, |waves| waves.height(fluid.pose.transform_point(own), world.engine.time()));
            fluid.pose.transform_point(own + D::Vector::axis(1) * height)
        };
        let lines = if D::AXES == 3 { SURFACE_LINES } else { 0 };
        for (along, across) in [(Vec3::X, Vec3::Z), (Vec3::Z, Vec3::X)].into_iter().take(D::AXES - 1) {
            for line in (0..=lines).take_while(|_| fluid.has_surface) {
                let start = across * f32::from(line) / f32::from(SURFACE_LINES);
                let point = |index: u8| on_surface(start + along * f32::from(index) / f32::from(SURFACE_SEGMENTS));
                pen.polyline((0..=SURFACE_SEGMENTS).map(point), css::DEEP_SKY_BLUE);
            }
        }
    }
    for (_, explosion) in world.explosions.iter().take_while(|_| shown.fluids) {
        for axis in 0..D::Angular::LEN {
            let arm = D::Vector::axis((axis + 1) % D::AXES) * explosion.radius;
            pen.arc(explosion.position, arm, D::Angular::axis(axis), [0.0, TAU], css::ORANGE_RED);
        }
    }
}
