//! Finding the nearest free position for a shape that is buried in a grid.

use super::{Cast, Filter, Hit, QueryView};
use crate::base::tuning::FLAT_SINE;
use crate::geometry::ray::Ray;
use crate::geometry::{Intruder, candidate_shifts, overlaps_deeper};
use crate::math::{Dimension, Linear, Pose, Rotation};
use crate::model::Collider;

impl<D: Dimension> QueryView<'_, D> {
    /// The shortest translation along the axes of the grid `collider` that frees the intruder, if within `limit`.
    ///
    /// The intruder may pass through the `obstacles` that are grids, since they may be chunks of one level. Other
    /// obstacles block it.
    pub fn shift_out_of_grid(
        &self,
        intruder: &Intruder<D>,
        collider: &Collider<D>,
        limit: f32,
        obstacles: Filter<D>,
    ) -> Option<D::Vector> {
        let frame = self.model.standing(collider, intruder.center).path.start;
        let is_grid = |other: &Collider<D>| other.options.shape.cell_size().is_some();
        let grids = |other: &Collider<D>| is_grid(other) && obstacles(other);
        let others = |other: &Collider<D>| !is_grid(other) && obstacles(other);
        let shifts = candidate_shifts(&intruder.bounds_in(&frame), collider.options.shape.cell_size()?);
        shifts.into_iter().take_while(|shift| shift.length() <= limit).find(|&shift| {
            let shift = frame.rotation.rotate(shift);
            self.fits(intruder, shift, &grids) && !self.is_barred(intruder, shift, &others)
        })
    }

    fn fits(&self, intruder: &Intruder<D>, shift: D::Vector, obstacles: Filter<D>) -> bool {
        let center = intruder.center + shift;
        let mut fits = true;
        self.for_each_in(
            &intruder.bounds_in(&Pose::IDENTITY).shifted(center - self.origin),
            obstacles,
            |_, collider| {
                let obstacle = self.model.standing(collider, center);
                fits = fits && !intruder.shapes.iter().any(|shape| overlaps_deeper(&obstacle, shape, intruder.slack));
            },
        );
        fits
    }

    fn is_barred(&self, intruder: &Intruder<D>, shift: D::Vector, obstacles: Filter<D>) -> bool {
        let Some(direction) = shift.direction() else { return false };
        let accepts = &|hit: &Hit<D>| hit.normal.dot(direction) < -FLAT_SINE;
        intruder.shapes.iter().any(|it| {
            let Pose { position, rotation } = it.path.start;
            let ray = Ray { origin: intruder.center + position - self.origin, direction };
            let cast = Cast { rotation, ray, limit: shift.length(), skin: -intruder.slack, accepts };
            self.sweep(it.shape, &cast, obstacles).is_some()
        })
    }
}
