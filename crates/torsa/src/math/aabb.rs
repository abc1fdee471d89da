use glam::Vec4;

use super::{Dimension, Linear, Pose, Rotation};

/// An axis-aligned bounding box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aabb<D: Dimension> {
    /// The corner with the least coordinates.
    pub min: D::Vector,
    /// The corner with the greatest coordinates.
    pub max: D::Vector,
}

impl<D: Dimension> Aabb<D> {
    /// The box that holds nothing, and adds nothing to a union.
    #[inline(always)]
    pub(crate) fn empty() -> Self {
        Self { min: D::Vector::splat(f32::MAX), max: D::Vector::splat(f32::MIN) }
    }

    #[inline(always)]
    pub(crate) fn centered(center: D::Vector, half_size: D::Vector) -> Self {
        Self { min: center - half_size, max: center + half_size }
    }

    #[inline(always)]
    pub(crate) fn around(points: impl IntoIterator<Item = D::Vector>) -> Self {
        points.into_iter().fold(Self::empty(), |bounds, point| bounds.union(&Self { min: point, max: point }))
    }

    #[inline(always)]
    pub(crate) fn center(&self) -> D::Vector {
        self.min * 0.5 + self.max * 0.5
    }

    #[inline(always)]
    pub(crate) fn half_size(&self) -> D::Vector {
        self.max * 0.5 - self.min * 0.5
    }

    #[inline(always)]
    pub(crate) fn union(&self, other: &Self) -> Self {
        Self { min: self.min.lesser(other.min), max: self.max.greater(other.max) }
    }

    #[inline(always)]
    pub(crate) fn intersection(&self, other: &Self) -> Self {
        Self { min: self.min.greater(other.min), max: self.max.lesser(other.max) }
    }

    #[inline(always)]
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        // The four comparisons along x and y fill one register.
        let four = |low: D::Vector, high: D::Vector| Vec4::new(low.at(0), low.at(1), high.at(0), high.at(1));
        let last = D::AXES - 1;
        four(self.min, other.min).cmple(four(other.max, self.max)).all()
            & (D::AXES == 2 || (self.min.at(last) <= other.max.at(last)) & (other.min.at(last) <= self.max.at(last)))
    }

    #[inline(always)]
    pub(crate) fn contains(&self, other: &Self) -> bool {
        (0..D::AXES)
            .fold(true, |all, i| all & (self.min.at(i) <= other.min.at(i)) & (other.max.at(i) <= self.max.at(i)))
    }

    /// The squared distance to a point, which is zero inside the box.
    #[inline(always)]
    pub(crate) fn distance_squared(&self, point: D::Vector) -> f32 {
        (self.min - point).greater(point - self.max).greater(D::Vector::ZERO).length_squared()
    }

    #[inline(always)]
    pub(crate) fn inflated(&self, margin: f32) -> Self {
        self.widened(D::Vector::splat(margin))
    }

    #[inline(always)]
    pub(crate) fn widened(&self, margins: D::Vector) -> Self {
        Self { min: self.min - margins, max: self.max + margins }
    }

    #[inline(always)]
    pub(crate) fn shifted(&self, shift: D::Vector) -> Self {
        Self { min: self.min + shift, max: self.max + shift }
    }

    /// Scales the box about the origin. A negative factor mirrors it.
    #[inline(always)]
    pub(crate) fn scaled(&self, scale: D::Vector) -> Self {
        let [a, b] = [self.min * scale, self.max * scale];
        Self { min: a.lesser(b), max: a.greater(b) }
    }

    /// The volume that the box covers while it moves by `shift`.
    #[inline(always)]
    pub(crate) fn swept(&self, shift: D::Vector) -> Self {
        self.union(&self.shifted(shift))
    }

    /// The bounds of this box once it is placed at `pose`.
    #[inline]
    pub(crate) fn transformed(&self, pose: &Pose<D>) -> Self {
        let half = self.half_size();
        let extent = |i| pose.rotation.rotate(D::Vector::axis(i)).map_each(f32::abs) * half.at(i);
        Self::centered(pose.transform_point(self.center()), (1..D::AXES).fold(extent(0), |sum, i| sum + extent(i)))
    }

    /// The interval of t in `0..=limit` over which `origin + t direction` is inside the box, given 1 / direction.
    #[inline(always)]
    pub(crate) fn crossing(&self, origin: D::Vector, inverse_direction: D::Vector, limit: f32) -> Option<(f32, f32)> {
        let mut enter = 0.0;
        let mut leave = limit;
        for i in 0..D::AXES {
            let inverse = inverse_direction.at(i);
            let low = (self.min.at(i) - origin.at(i)) * inverse;
            let high = (self.max.at(i) - origin.at(i)) * inverse;
            let (near, far) = if inverse < 0.0 { (high, low) } else { (low, high) };
            // A ray that runs along a side gives NaN, which these comparisons ignore.
            enter = if near > enter { near } else { enter };
            leave = if far < leave { far } else { leave };
        }
        (enter <= leave).then_some((enter, leave))
    }
}
