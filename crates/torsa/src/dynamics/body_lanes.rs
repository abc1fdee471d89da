//! Code shared by the passes over all awake bodies. They take one body in each SIMD lane, and leave rare cases to
//! scalar code.

use crate::math::wide::{Angular, Columns, Motion, Real, Turn, WideSpace, lanes_of};
use crate::math::{Dimension, Linear, Rotation};
use crate::model::{Body, Settings};

pub struct BodyLanes<'a, D: Dimension, L: Real> {
    /// One body for each lane.
    pub bodies: &'a mut [Body<D>],
    /// The extent and the thickness from each body's design.
    pub max_extent: L,
    pub thickness: L,
}

impl<'a, D: Dimension, L: Real> BodyLanes<'a, D, L> {
    /// Loads one batch of bodies, from `first` on.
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

    /// Clamps the movable bodies' linear and angular speeds to their limits, and returns every body's velocity.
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

    /// Removes from each motion the rotation about the body's axis of symmetry, if it has one. A rolling log spins
    /// fast, but that does not move its outline.
    #[inline(always)]
    pub fn remove_axial_spin<const COUNT: usize>(&self, motions: [&mut Motion<D, L>; COUNT]) {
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
