//! How far a body's colliders reach, and so how much of its motion can bring it nearer to anything.

use super::Body;
use crate::base::tuning::ROUNDING;
use crate::geometry::shape::Core;
use crate::math::{Dimension, Linear, Rotation, Spatial};
use crate::model::{Collider, Colliders};

impl<D: Dimension> Body<D> {
    /// After its colliders or its centre of mass have changed.
    pub(crate) fn measure(&mut self, colliders: &Colliders<D>) {
        self.has_many_colliders = self.colliders.len() > 1;
        self.max_extent = 0.0;
        self.thickness = f32::MAX;
        for collider in self.colliders.iter().map(|&id| &colliders[id]) {
            let extent = collider.options.shape.as_convex().map_or(collider.max_extent, |convex| convex.extent);
            self.max_extent =
                self.max_extent.max((collider.options.pose.position - self.mass.center).length() + extent);
            self.thickness = self.thickness.min(if collider.options.sensor { f32::MAX } else { collider.thickness });
        }
        self.axis_of_symmetry = match self.colliders[..] {
            [only] if self.is_movable => self.symmetry_of(&colliders[only]).unwrap_or_default(),
            _ => D::Angular::ZERO,
        };
    }

    /// The axis of a collider, if that passes through the centre of mass, and its surface has no direction that a turn would change.
    fn symmetry_of(&self, collider: &Collider<D>) -> Option<D::Angular> {
        let pose = &collider.options.pose;
        if collider.is_one_way || collider.options.surface_velocity != D::Vector::ZERO {
            return None;
        }
        let axis = pose.rotation.rotate_angular(collider.options.shape.as_convex()?.core.axis_of_symmetry());
        (D::swing(axis, pose.position - self.mass.center).length() <= ROUNDING * self.max_extent).then_some(axis)
    }

    #[inline(always)]
    pub(crate) fn has_axis_of_symmetry(&self) -> bool {
        D::AXES == 3 && self.axis_of_symmetry != D::Angular::ZERO
    }

    /// A motion less its turn about the axis of symmetry. A log that rolls turns fast, but moves no part of its outline by that.
    #[inline(always)]
    pub(crate) fn outline_motion(&self, motion: Spatial<D>) -> Spatial<D> {
        if !self.has_axis_of_symmetry() {
            return motion;
        }
        let axis = self.rotation.rotate_angular(self.axis_of_symmetry);
        Spatial::new(motion.linear, motion.angular - axis * axis.dot(motion.angular))
    }
}
