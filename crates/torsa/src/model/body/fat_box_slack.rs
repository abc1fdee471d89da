//! A cheap test, which reads no collider, that a body's colliders are still inside their fat boxes.

use crate::math::wide::{Motion, Real};
use crate::math::{Aabb, Dimension, Linear};

/// The distance that a body can still move in each direction of each axis, from the end of its motion.
#[derive(Clone, Copy, Debug)]
pub struct FatBoxSlack<D: Dimension> {
    down: D::Vector,
    up: D::Vector,
}

/// The default slack is spent, which forces a check of the fat boxes before they are next used.
impl<D: Dimension> Default for FatBoxSlack<D> {
    #[inline(always)]
    fn default() -> Self {
        Self::all_round(f32::MIN)
    }
}

impl<D: Dimension> FatBoxSlack<D> {
    #[inline(always)]
    pub fn all_round(distance: f32) -> Self {
        Self { down: D::Vector::splat(distance), up: D::Vector::splat(distance) }
    }

    /// Limits the slack to the room that `inner` has within `outer`.
    #[inline(always)]
    pub fn within(self, outer: &Aabb<D>, inner: &Aabb<D>) -> Self {
        Self { down: self.down.lesser(inner.min - outer.min), up: self.up.lesser(outer.max - inner.max) }
    }

    #[inline(always)]
    pub fn is_spent(&self) -> bool {
        self.down.lesser(self.up).least() < 0.0
    }

    /// Subtracts each body's motion from its slack, with one body in each lane. `max_extent` is the reach of the body's
    /// colliders. Returns a bit for each slack that is spent.
    #[inline(always)]
    pub fn spend<L: Real>(slacks: &mut [Self], motion: Motion<D, L>, max_extent: L) -> u32 {
        let (zero, slacks) = (max_extent.zero(), &mut slacks[..L::COUNT]);
        let mut sides = zero.read_rows(|lane| {
            let Self { down, up } = slacks[lane];
            std::array::from_fn(|index| if index < D::AXES { down.at(index) } else { up.at(index % D::AXES) })
        });
        let (swing, mut least) = (motion.angle() * max_extent, zero);
        for axis in 0..D::AXES {
            sides[axis] += motion.linear[axis] - swing;
            sides[D::AXES + axis] -= motion.linear[axis] + swing;
            least = sides[axis].min(sides[D::AXES + axis]).min(least);
        }
        L::write_rows(sides, |lane, row| {
            let [down, up] = [0, D::AXES].map(|first| D::Vector::from_fn(|axis| row[first + axis]));
            slacks[lane] = Self { down, up };
        });
        (-least).bits()
    }
}
