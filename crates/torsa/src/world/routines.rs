//! Generic code is compiled in the crate that names its types, which for a game in development is an unoptimised one.
//! So every heavy call goes through this table, which is compiled here.

use super::query::Cast;
use super::slide::{Slide, Slider};
use super::{Filter, Hit, Walker, World};
use crate::ColliderId;
use crate::error::Checked;
use crate::geometry::ray::Ray;
use crate::math::{Dimension, Pose};
use crate::shape::{Core, Mesh, Shape};
use crate::workers::Workers;

/// Is told of a hit, and returns how far to go on looking.
pub type Report<'a, D> = &'a mut dyn FnMut(Hit<D>) -> f32;

pub trait Routines<D: Dimension> {
    fn run_phase(&self, world: &mut World<D>, workers: &dyn Workers);
    fn walk(&self, world: &mut World<D>, collider: ColliderId, walker: &mut Walker<D>, dt: f32) -> Checked;
    fn slide(&self, slider: Slider<D>, motion: D::Vector) -> Slide<D>;
    fn hull(&self, points: &[D::Vector]) -> Checked<D::Core>;
    fn mesh(&self, vertices: &[D::Vector], indices: &[u32]) -> Checked<Mesh<D>>;
    fn ray(&self, world: &World<D>, ray: Ray<D>, limit: f32, filter: Filter<D>, report: Report<D>);
    fn sweep(&self, world: &World<D>, shape: &Shape<D>, cast: &Cast<D>, filter: Filter<D>) -> Option<Hit<D>>;
    fn nearby(
        &self,
        world: &World<D>,
        shape: &Shape<D>,
        pose: Pose<D>,
        limit: f32,
        filter: Filter<D>,
        report: Report<D>,
    );
}

pub struct Compiled;

impl<D: Dimension> Routines<D> for Compiled {
    fn run_phase(&self, world: &mut World<D>, workers: &dyn Workers) {
        world.run_phase(workers);
    }

    fn walk(&self, world: &mut World<D>, collider: ColliderId, walker: &mut Walker<D>, dt: f32) -> Checked {
        world.take_stride(collider, walker, dt)
    }

    fn slide(&self, slider: Slider<D>, motion: D::Vector) -> Slide<D> {
        slider.move_and_slide(motion)
    }

    fn hull(&self, points: &[D::Vector]) -> Checked<D::Core> {
        D::Core::hull(points)
    }

    fn mesh(&self, vertices: &[D::Vector], indices: &[u32]) -> Checked<Mesh<D>> {
        Mesh::new(vertices, indices)
    }

    fn ray(&self, world: &World<D>, ray: Ray<D>, limit: f32, filter: Filter<D>, report: Report<D>) {
        world.trace_ray(ray, limit, filter, report);
    }

    fn sweep(&self, world: &World<D>, shape: &Shape<D>, cast: &Cast<D>, filter: Filter<D>) -> Option<Hit<D>> {
        world.sweep(shape, cast, filter)
    }

    fn nearby(
        &self,
        world: &World<D>,
        shape: &Shape<D>,
        pose: Pose<D>,
        limit: f32,
        filter: Filter<D>,
        report: Report<D>,
    ) {
        world.find_nearby(shape, pose, limit, filter, report);
    }
}
