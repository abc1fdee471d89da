//! Finding the ground under a wheel.

use super::WheelOptions;
use super::solve::CRAWLING_SPEED;
use crate::base::tuning::ONE_WAY_COSINE;
use crate::geometry::ray::Ray;
use crate::geometry::shape::Shape;
use crate::math::{Dimension, Linear, PrecisePoint, Rotation};
use crate::model::{Body, Collider};
use crate::query::{Cast, Filter, Hit, QueryView};

/// A surface whose normal has a smaller cosine with the strut is a wall, which a wheel does not stand on.
const GROUND_COSINE: f32 = 0.3;
/// A shape starts this share of its radius above its hard stop, so that it can tell how far it is past that.
const HEADROOM_SHARE: f32 = 0.5;
/// The top of an edge is looked for within this share of the radius.
const EDGE_SHARE: f32 = 0.05;

#[derive(Clone, Copy)]
pub struct Ground<D: Dimension> {
    pub hit: Hit<D>,
    /// From the chassis' centre of mass.
    pub arm: D::Vector,
    /// m. How far above its place of rest the wheel would be, standing on it.
    pub compression: f32,
}

/// A wheel's strut, along the world's axes.
pub struct Strut<'a, D: Dimension> {
    pub view: QueryView<'a, D>,
    pub chassis: &'a Body<D>,
    pub wheel: &'a WheelOptions<D>,
    pub up: D::Vector,
    pub axle: D::Vector,
}

impl<D: Dimension> Strut<'_, D> {
    /// As far down as the wheel can come in `dt`.
    pub fn find_ground(&self, shape: Option<&Shape<D>>, dt: f32) -> Option<Ground<D>> {
        let Self { view, chassis, wheel, up, .. } = *self;
        let own = chassis.colliders.iter().map(|&id| &view.model.colliders[id]).find(|own| !own.options.sensor);
        let filter = &|other: &Collider<D>| {
            let is_solid_here = |side| view.model.pose_of(other).rotation.rotate(side).dot(up) > ONE_WAY_COSINE;
            !other.options.sensor
                && other.options.one_way.is_none_or(is_solid_here)
                && own.map_or(!std::ptr::eq(&view.model.bodies[other.body], chassis), |own| {
                    view.model.can_meet(own, other)
                })
        };
        let height = wheel.travel() + if shape.is_some() { HEADROOM_SHARE * wheel.radius } else { 0.0 };
        let top = chassis.rotation.rotate(wheel.position - chassis.mass.center) + up * height;
        let origin = (chassis.center + top).rounded();
        let reach = height + wheel.travel().max(-chassis.velocity.at_arm(top).dot(up) * dt - wheel.travel());

        let ray = Ray { origin, direction: -up };
        let mut hit = match shape {
            Some(shape) => self.cast(shape, ray, reach, filter),
            None => self
                .trace(ray, reach + wheel.radius, filter)
                .map(|hit| Hit { distance: hit.distance - wheel.radius, ..hit }),
        }?;
        // Far from the origin, the start of the cast was rounded.
        let rounding = (chassis.center + top) - PrecisePoint::new(origin);
        let drop = hit.distance + rounding.dot(hit.normal) / hit.normal.dot(up);
        let down = if shape.is_some() { -hit.normal.across(self.axle).direction().unwrap_or(up) } else { -up };
        if shape.is_some() {
            hit.normal = self.felt_normal(&hit, filter);
        }
        Some(Ground { hit, arm: top - up * drop + down * wheel.radius, compression: height - drop })
    }

    fn trace(&self, ray: Ray<D>, limit: f32, filter: Filter<D>) -> Option<Hit<D>> {
        let mut first = None::<Hit<D>>;
        self.view.trace_ray(ray, limit, filter, &mut |hit| {
            if hit.distance > 0.0 && hit.normal.dot(self.up) > GROUND_COSINE {
                first = Some(hit);
            }
            first.map_or(limit, |first| first.distance)
        });
        first
    }

    fn cast(&self, shape: &Shape<D>, ray: Ray<D>, limit: f32, filter: Filter<D>) -> Option<Hit<D>> {
        let rotation = D::Rotation::between(D::Vector::axis(1), self.axle);
        let accepts = &|hit: &Hit<D>| hit.normal.dot(self.up) > GROUND_COSINE;
        self.view.sweep(shape, &Cast { rotation, ray, limit, skin: 0.0, accepts }, filter)
    }

    /// The normal that the wheel feels. A fast tyre gives way to an edge, and rolls on to its top. If it took the edge for
    /// a ramp, it would be thrown into the air.
    fn felt_normal(&self, hit: &Hit<D>, filter: Filter<D>) -> D::Vector {
        let Some(outward) = hit.normal.across(self.up).direction() else { return hit.normal };
        let near = EDGE_SHARE * self.wheel.radius;
        let probe = Ray { origin: hit.point + (self.up * 2.0 - outward * 0.5) * near, direction: -self.up };
        let top = self.trace(probe, 4.0 * near, filter).map_or(self.up, |top| top.normal);
        let speed = self.chassis.velocity.linear.length() / (CRAWLING_SPEED * self.view.model.settings.length_unit);
        let share = 1.0 / (speed * speed).max(1.0);
        (top + (hit.normal - top) * share).direction().unwrap_or(top)
    }
}
