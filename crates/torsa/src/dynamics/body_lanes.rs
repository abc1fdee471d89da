//! What the passes over all awake bodies share. They take one body in each SIMD lane, and leave to plain code what few bodies need.

use crate::math::wide::{Angular, Columns, Motion, Real, Turn, WideSpace, lanes_of};
use crate::math::{Dimension, Linear, Rotation};
use crate::model::{Body, Settings};

pub struct BodyLanes<'a, D: Dimension, L: Real> {
    /// One for each lane.
    pub bodies: &'a mut [Body<D>],
    /// As in their designs.
    pub max_extent: L,
    pub thickness: L,
}

impl<'a, D: Dimension, L: Real> BodyLanes<'a, D, L> {
    /// Those from `first` on.
    #[inline(always)]
    pub fn new(zero: L, bodies: &'a mut [Body<D>], first: usize) -> Self {
        let bodies = &mut bodies[first..][..L::COUNT];
        bodies.iter().for_each(|body| body.prefetch_later(L::COUNT));
        let [max_extent, thickness, ..] = zero.read_rows(|lane| {
            let design = &bodies[lane].design;
            [design.max_extent, design.thickness, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
        });
        Self { bodies, max_extent, thickness }
    }

    /// Holds the movable ones to their limits of speed and spin, and returns their velocities.
    #[inline(always)]
    pub fn limit_velocities(&mut self, settings: &Settings<D>) -> Motion<D, L> {
        let (zero, bodies) = (self.thickness.zero(), &mut self.bodies[..L::COUNT]);
        // The spare number is the one that follows in memory, which is the quickest to read.
        let (mut velocity, _) = Motion::read(zero, |lane| (bodies[lane].velocity, bodies[lane].motion.at(0)));
        let max_spin = zero.splat(settings.max_angular_speed * settings.max_angular_speed);
        let has_own_limit = bodies.iter().fold(false, |any, body| any | body.design.has_own_limit());
        let is_too_fast = max_spin.is_below(velocity.angular.length_squared()).bits();
        for lane in lanes_of(if has_own_limit { (1 << L::COUNT) - 1 } else { is_too_fast }) {
            let body = &mut bodies[lane];
            if body.design.is_movable {
                body.limit_speed();
                body.limit_spin(settings.spin_limit(body));
                velocity.set_lane(lane, body.velocity);
            }
        }
        velocity
    }

    /// Takes from motions their turns about any axis of symmetry. A log that rolls turns fast, but moves no part of its outline by that.
    #[inline(always)]
    pub fn keep_to_outlines<const COUNT: usize>(&self, motions: [&mut Motion<D, L>; COUNT]) {
        let (zero, bodies) = (self.thickness.zero(), &self.bodies[..L::COUNT]);
        if D::AXES == 2 {
            return;
        }
        let own_axis = |lane: usize| bodies[lane].design.axis_of_symmetry;
        let own_axes = zero.read_rows(|lane| std::array::from_fn(|index| own_axis(lane).at(index % D::Angular::LEN)));
        let own_axes = Angular::<D, L>::from_slice(&own_axes);
        if own_axes.length_squared().any() {
            let parts = zero.read_rows(|lane| std::array::from_fn(|index| bodies[lane].rotation.parts()[index % 4]));
            let axis = D::Wide::<L>::rotate_angular(Turn::<D, L>::from_slice(&parts), own_axes);
            for motion in motions {
                let outline = motion.angular - axis * axis.dot(motion.angular);
                motion.angular = outline.only_if(axis.length_squared(), motion.angular);
            }
        }
    }
}
