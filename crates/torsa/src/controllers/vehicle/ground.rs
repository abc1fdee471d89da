//! Finding the ground under a vehicle's wheels.

use arrayvec::ArrayVec;

use super::setup::WheelSetup;
use super::{CRAWLING_SPEED, WheelOptions};
use crate::base::tuning::ONE_WAY_COSINE;
use crate::geometry::ray::Ray;
use crate::geometry::shape::Shape;
use crate::math::{Dimension, Linear, Rotation};
use crate::model::{Body, Collider};
use crate::query::{Cast, Filter, Hit, QueryView};

/// A surface whose normal has a smaller cosine with the strut is a wall, which a wheel does not stand on.
pub const GROUND_COSINE: f32 = 0.3;
/// A shape cast starts this fraction of the radius above the hard stop, so that it can measure travel past the stop.
const HEADROOM_FRACTION: f32 = 0.5;
/// The top of an edge is searched for within this fraction of the radius.
const EDGE_FRACTION: f32 = 0.05;

#[derive(Clone, Copy)]
pub struct Ground<D: Dimension> {
    pub hit: Hit<D>,
    /// The vector from the chassis' centre of mass to the contact point.
    pub arm: D::Vector,
    /// The height of the wheel above its rest position if it stood on this ground, in m.
    pub compression: f32,
}

/// One wheel during the search for its ground.
pub struct Strut<'a, D: Dimension> {
    pub options: &'a WheelOptions<D>,
    pub setup: &'a WheelSetup<D>,
    pub ground: Option<Ground<D>>,
    /// The wheel's forward direction, along the world's axes.
    pub heading: D::Vector,
}

/// The struts of a vehicle's wheels, along the world's axes.
pub struct Struts<'a, D: Dimension> {
    pub view: QueryView<'a, D>,
    pub chassis: &'a Body<D>,
    pub up: D::Vector,
    pub dt: f32,
}

impl<D: Dimension> Struts<'_, D> {
    /// Finds each wheel's ground, searching as far down as the wheel can reach in this step.
    pub fn find_grounds(&self, wheels: &mut [Strut<D>]) {
        let Self { view, chassis, up, .. } = *self;
        let own = chassis.colliders().iter().map(|&id| &view.model.colliders[id]).find(|own| !own.options.sensor);
        let filter = &|other: &Collider<D>| {
            let is_solid_here = |side| view.model.pose_of(other).rotation.rotate(side).dot(up) > ONE_WAY_COSINE;
            !other.options.sensor
                && other.options.one_way.is_none_or(is_solid_here)
                && own.map_or(!std::ptr::eq(&view.model.bodies[other.body], chassis), |own| {
                    view.model.can_meet(own, other)
                })
        };
        for wheels in wheels.chunks_mut(4) {
            let mut with_rays = ArrayVec::<_, 4>::new();
            for wheel in wheels {
                match &wheel.setup.shape {
                    Some(shape) => wheel.ground = self.cast(wheel, shape, filter),
                    None => with_rays.push(wheel),
                }
            }
            if !with_rays.is_empty() {
                self.trace(&mut with_rays, filter);
            }
        }
    }

    /// The ray and the length of a wheel centre's path down from `height` above its rest position, measured from the
    /// chassis' centre of mass.
    fn downward_ray(&self, wheel: &Strut<D>, height: f32) -> (Ray<D>, f32) {
        let Self { chassis, up, dt, .. } = *self;
        let travel = wheel.options.travel();
        let top = chassis.rotation.rotate(wheel.options.position - chassis.design.mass.center) + up * height;
        let reach = height + travel.max(-chassis.velocity.at_arm(top).dot(up) * dt - travel);
        (Ray { origin: top, direction: -up }, reach)
    }

    fn is_ground(&self, hit: &Hit<D>) -> bool {
        hit.normal.dot(self.up) > GROUND_COSINE
    }

    fn trace(&self, wheels: &mut [&mut Strut<D>], filter: Filter<D>) {
        let ray_of = |wheel: &&mut Strut<D>| {
            let (ray, reach) = self.downward_ray(wheel, wheel.options.travel());
            (ray, reach + wheel.options.radius)
        };
        let rays: ArrayVec<_, 4> = wheels.iter().map(ray_of).collect();
        self.view.trace_short_rays(self.chassis.center, &rays, filter, |place, hit| {
            let Strut { options, ground, .. } = &mut *wheels[place];
            if hit.distance > 0.0 && self.is_ground(&hit) && ground.is_none_or(|it| hit.distance < it.hit.distance) {
                let compression = options.travel() - (hit.distance - options.radius);
                *ground = Some(Ground { hit, arm: rays[place].0.at(hit.distance), compression });
            }
        });
    }

    fn cast(&self, wheel: &Strut<D>, shape: &Shape<D>, filter: Filter<D>) -> Option<Ground<D>> {
        let radius = wheel.options.radius;
        let height = wheel.options.travel() + HEADROOM_FRACTION * radius;
        let (ray, limit) = self.downward_ray(wheel, height);
        let view = self.view.from(self.chassis.center);
        let axle = D::cross_spin(D::Angular::from_fn(|axis| wheel.heading.at(axis)), self.up);
        let rotation = D::Rotation::between(D::Vector::axis(1), axle);
        let accepts = &|hit: &Hit<D>| self.is_ground(hit);
        let hit = view.sweep(shape, &Cast { rotation, ray, limit, skin: 0.0, accepts }, filter)?;
        let arm = ray.at(hit.distance) - hit.normal.reject_from_unit(axle).direction().unwrap_or(self.up) * radius;
        let normal = self.effective_normal(view, &hit, EDGE_FRACTION * radius, filter);
        Some(Ground { hit: view.in_world(Hit { normal, ..hit }), arm, compression: height - hit.distance })
    }

    /// The normal that acts on a wheel. A fast tyre deforms around an edge and rolls on to its top. Treating the edge
    /// as a ramp would throw the wheel into the air.
    fn effective_normal(&self, view: QueryView<D>, hit: &Hit<D>, near: f32, filter: Filter<D>) -> D::Vector {
        let Some(outward) = hit.normal.reject_from_unit(self.up).direction() else { return hit.normal };
        let probe = Ray { origin: hit.point + (self.up * 2.0 - outward * 0.5) * near, direction: -self.up };
        let (mut top, mut limit) = (self.up, 4.0 * near);
        view.trace_ray(probe, limit, filter, &mut |hit| {
            if hit.distance > 0.0 && self.is_ground(&hit) {
                (top, limit) = (hit.normal, hit.distance);
            }
            limit
        });
        let speed = self.chassis.velocity.linear.length() / (CRAWLING_SPEED * self.view.model.settings.length_unit);
        let fraction = 1.0 / (speed * speed).max(1.0);
        (top + (hit.normal - top) * fraction).direction().unwrap_or(top)
    }
}
