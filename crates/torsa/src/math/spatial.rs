use std::ops::{Add, AddAssign, Mul, Sub};

use super::{Dimension, Linear};

/// A linear and an angular part: the two velocities, a translation and a rotation, or a force and a torque.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Spatial<D: Dimension> {
    pub linear: D::Vector,
    pub angular: D::Angular,
}

impl<D: Dimension> Spatial<D> {
    pub const ZERO: Self = Self { linear: D::Vector::ZERO, angular: D::Angular::ZERO };
    pub const LEN: usize = D::Vector::LEN + D::Angular::LEN;

    #[inline(always)]
    pub fn new(linear: D::Vector, angular: D::Angular) -> Self {
        Self { linear, angular }
    }

    #[inline(always)]
    pub fn from_fn(mut component: impl FnMut(usize) -> f32) -> Self {
        Self::new(D::Vector::from_fn(&mut component), D::Angular::from_fn(|i| component(D::AXES + i)))
    }

    #[inline(always)]
    pub fn at(&self, index: usize) -> f32 {
        if index < D::AXES { self.linear.at(index) } else { self.angular.at(index - D::AXES) }
    }

    /// A force that acts at `arm` from the centre of mass.
    #[inline(always)]
    pub fn acting_at(arm: D::Vector, force: D::Vector) -> Self {
        Self::new(force, D::cross(arm, force))
    }

    /// The motion of the point at `arm` from the centre of mass.
    #[inline(always)]
    pub fn at_arm(&self, arm: D::Vector) -> D::Vector {
        self.linear + D::cross_spin(self.angular, arm)
    }

    /// An upper bound on the distance that a point within `max_extent` of the centre of mass moves.
    #[inline(always)]
    pub fn extreme(&self, max_extent: f32) -> f32 {
        self.linear.length() + self.angular.length() * max_extent
    }

    #[inline(always)]
    pub fn dot(&self, other: &Self) -> f32 {
        self.linear.dot(other.linear) + self.angular.dot(other.angular)
    }

    #[inline(always)]
    pub fn to_row(self) -> D::Row {
        let mut row = D::Row::default();
        (0..Self::LEN).for_each(|i| row.as_mut()[i / 4][i % 4] = self.at(i));
        row
    }

    /// Reads a row.
    /// Adding zero turns -0 into 0, since whether a kernel skipped a batch of zeros depends on the lane width.
    #[inline(always)]
    pub fn from_row(row: &D::Row) -> Self {
        Self::from_fn(|i| row.as_ref()[i / 4][i % 4] + 0.0)
    }
}

impl<D: Dimension> Add for Spatial<D> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self::new(self.linear + other.linear, self.angular + other.angular)
    }
}

impl<D: Dimension> AddAssign for Spatial<D> {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl<D: Dimension> Sub for Spatial<D> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self::new(self.linear - other.linear, self.angular - other.angular)
    }
}

impl<D: Dimension> Mul<f32> for Spatial<D> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: f32) -> Self {
        Self::new(self.linear * factor, self.angular * factor)
    }
}
