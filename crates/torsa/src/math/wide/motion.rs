//! The wide counterpart of [`Spatial`].

use std::ops::{Add, Mul, Sub};

use super::{Angular, Columns, Real, Vector, WideSpace};
use crate::math::{Dimension, Spatial};

/// A linear and an angular velocity, or a translation and a rotation, in each lane.
#[derive(Clone, Copy)]
pub struct Motion<D: Dimension, L: Real> {
    pub linear: Vector<D, L>,
    pub angular: Angular<D, L>,
}

impl<D: Dimension, L: Real> Motion<D, L> {
    #[inline(always)]
    pub fn zeroed(zero: L) -> Self {
        Self { linear: Columns::repeat(zero), angular: Columns::repeat(zero) }
    }

    #[inline(always)]
    pub fn set_lane(&mut self, lane: usize, value: Spatial<D>) {
        self.linear.set_lane(lane, value.linear);
        self.angular.set_lane(lane, value.angular);
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> Spatial<D> {
        Spatial::new(self.linear.lane(lane), self.angular.lane(lane))
    }

    /// Puts `value` in every lane.
    #[inline(always)]
    pub fn splat(zero: L, value: Spatial<D>) -> Self {
        Self { linear: Columns::splat(zero, value.linear), angular: Columns::splat(zero, value.angular) }
    }

    /// A force that acts at `arm` from the centre of mass.
    #[inline(always)]
    pub fn acting_at(arm: Vector<D, L>, force: Vector<D, L>) -> Self {
        Self { linear: force, angular: D::Wide::<L>::cross(arm, force) }
    }

    #[inline(always)]
    pub fn at(&self, index: usize) -> L {
        if index < D::AXES { self.linear[index] } else { self.angular[index - D::AXES] }
    }

    /// Reads a motion and one extra number for each lane. This is quickest if the number follows the motion in memory.
    #[inline(always)]
    pub fn read(zero: L, motion_of: impl Fn(usize) -> (Spatial<D>, f32)) -> (Self, L) {
        let columns = zero.read_rows(|lane| {
            let (motion, more) = motion_of(lane);
            std::array::from_fn(|index| if index < Spatial::<D>::LEN { motion.at(index) } else { more })
        });
        let motion = Self { linear: Columns::from_slice(&columns), angular: Columns::from_slice(&columns[D::AXES..]) };
        (motion, columns[Spatial::<D>::LEN])
    }

    /// Writes each lane's motion and extra number, which reverses [`Self::read`].
    #[inline(always)]
    pub fn write(self, more: L, mut write: impl FnMut(usize, Spatial<D>, f32)) {
        let mut columns = [more; 8];
        for (index, column) in columns.iter_mut().enumerate().take(Spatial::<D>::LEN) {
            *column = self.at(index);
        }
        L::write_rows(columns, |lane, row| write(lane, Spatial::from_fn(|index| row[index]), row[Spatial::<D>::LEN]));
    }

    /// See [`Spatial::extreme`].
    #[inline(always)]
    pub fn extreme(&self, max_extent: L) -> L {
        self.linear.length() + self.angle() * max_extent
    }

    /// The magnitude of the angular part.
    #[inline(always)]
    pub fn angle(&self) -> L {
        if D::AXES == 2 { self.angular[0].magnitude() + 0.0 } else { self.angular.length() }
    }

    #[inline(always)]
    pub fn dot(&self, other: &Self) -> L {
        self.linear.dot(other.linear) + self.angular.dot(other.angular)
    }
}

impl<D: Dimension> From<Spatial<D>> for Motion<D, f32> {
    #[inline(always)]
    fn from(value: Spatial<D>) -> Self {
        Self::splat(0.0, value)
    }
}

impl<D: Dimension, L: Real> Add for Motion<D, L> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { linear: self.linear + other.linear, angular: self.angular + other.angular }
    }
}

impl<D: Dimension, L: Real> Sub for Motion<D, L> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { linear: self.linear - other.linear, angular: self.angular - other.angular }
    }
}

impl<D: Dimension, L: Real> Mul<L> for Motion<D, L> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: L) -> Self {
        Self { linear: self.linear * factor, angular: self.angular * factor }
    }
}
