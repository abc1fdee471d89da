//! Generic code is compiled in the crate that names its types, which for a game in development is an unoptimised one.
//! So every heavy call goes through this table, which is compiled here.

use super::World;
use crate::base::{Checked, ColliderId, Workers};
use crate::controllers::{BlastImpulse, Character, Explosion, Slide, Slider};
use crate::geometry::ray::Ray;
use crate::geometry::shape::{Core, Interior, Mesh, Shape};
use crate::math::{Dimension, Pose};
use crate::query::{Cast, Filter, Hit, PlacedShape, QueryView, Report, ShapeHit, Sweep};

pub trait Routines<D: Dimension> {
    fn run_phase(&self, world: &mut World<D>, workers: &dyn Workers);
    fn walk(&self, world: &mut World<D>, collider: ColliderId, character: &mut Character<D>, dt: f32) -> Checked;
    fn slide(&self, slider: Slider<D>, motion: D::Vector) -> Slide<D>;
    fn explode(&self, world: &mut World<D>, explosion: &Explosion<D>, filter: Filter<D>) -> Vec<BlastImpulse<D>>;
    fn hull(&self, points: &[D::Vector]) -> Checked<D::Core>;
    fn mesh(&self, vertices: &[D::Vector], indices: &[u32]) -> Checked<Mesh<D>>;
    fn interior(&self, mesh: &Mesh<D>) -> Checked<Interior<D>>;
    fn ray(&self, view: QueryView<D>, ray: Ray<D>, limit: f32, filter: Filter<D>, report: Report<D>);
    fn sweep(&self, view: QueryView<D>, shape: &Shape<D>, cast: &Cast<D>, filter: Filter<D>) -> Option<Hit<D>>;
    fn nearby(
        &self,
        view: QueryView<D>,
        shape: &Shape<D>,
        pose: Pose<D>,
        limit: f32,
        filter: Filter<D>,
        report: Report<D>,
    );
    fn ray_at(&self, target: &PlacedShape<D>, ray: Ray<D>, limit: f32) -> Option<ShapeHit<D>>;
    fn sweep_at(
        &self,
        target: &PlacedShape<D>,
        sweep: &Sweep<D>,
        accepts: &dyn Fn(&ShapeHit<D>) -> bool,
    ) -> Option<ShapeHit<D>>;
    fn nearby_at(
        &self,
        target: &PlacedShape<D>,
        shape: &Shape<D>,
        pose: Pose<D>,
        limit: f32,
        visit: &mut dyn FnMut(ShapeHit<D>),
    );
}

pub struct Compiled;

impl<D: Dimension> Routines<D> for Compiled {
    fn run_phase(&self, world: &mut World<D>, workers: &dyn Workers) {
        world.run_phase(workers);
    }

    fn walk(&self, world: &mut World<D>, collider: ColliderId, character: &mut Character<D>, dt: f32) -> Checked {
        world.walk_collider(collider, character, dt)
    }

    fn slide(&self, slider: Slider<D>, motion: D::Vector) -> Slide<D> {
        slider.move_and_slide(motion)
    }

    fn explode(&self, world: &mut World<D>, explosion: &Explosion<D>, filter: Filter<D>) -> Vec<BlastImpulse<D>> {
        world.find_blast_impulses(explosion, filter)
    }

    fn hull(&self, points: &[D::Vector]) -> Checked<D::Core> {
        D::Core::hull(points)
    }

    fn mesh(&self, vertices: &[D::Vector], indices: &[u32]) -> Checked<Mesh<D>> {
        Mesh::new(vertices, indices)
    }

    fn interior(&self, mesh: &Mesh<D>) -> Checked<Interior<D>> {
        Interior::of(mesh)
    }

    fn ray(&self, view: QueryView<D>, ray: Ray<D>, limit: f32, filter: Filter<D>, report: Report<D>) {
        view.trace_ray(ray, limit, filter, report);
    }

    fn sweep(&self, view: QueryView<D>, shape: &Shape<D>, cast: &Cast<D>, filter: Filter<D>) -> Option<Hit<D>> {
        view.sweep(shape, cast, filter)
    }

    fn nearby(
        &self,
        view: QueryView<D>,
        shape: &Shape<D>,
        pose: Pose<D>,
        limit: f32,
        filter: Filter<D>,
        report: Report<D>,
    ) {
        view.find_nearby(shape, pose, limit, filter, report);
    }

    fn ray_at(&self, target: &PlacedShape<D>, ray: Ray<D>, limit: f32) -> Option<ShapeHit<D>> {
        target.trace(ray, limit)
    }

    fn sweep_at(
        &self,
        target: &PlacedShape<D>,
        sweep: &Sweep<D>,
        accepts: &dyn Fn(&ShapeHit<D>) -> bool,
    ) -> Option<ShapeHit<D>> {
        target.first_swept(sweep, sweep.limit, accepts)
    }

    fn nearby_at(
        &self,
        target: &PlacedShape<D>,
        shape: &Shape<D>,
        pose: Pose<D>,
        limit: f32,
        visit: &mut dyn FnMut(ShapeHit<D>),
    ) {
        target.for_each_nearby(shape, pose, limit, visit);
    }
}
