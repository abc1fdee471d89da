//! The time of impact of two moving convex shapes, by conservative advancement.

use crate::geometry::shape::{Convex, Core, Hint, Separation};
use crate::math::{Aabb, Dimension, Linear, Pose, Rotation};

/// A frame that translates and rotates at constant rates while time runs from 0 to 1.
#[derive(Clone, Copy, Debug)]
pub struct Path<D: Dimension> {
    pub start: Pose<D>,
    /// The offset from the pivot, which the frame rotates about, to the frame's origin at the start.
    pub pivot_offset: D::Vector,
    /// The translation of the pivot.
    pub shift: D::Vector,
    pub turn: D::Angular,
}

impl<D: Dimension> Path<D> {
    pub fn straight(start: Pose<D>, shift: D::Vector) -> Self {
        Self { start, pivot_offset: D::Vector::ZERO, shift, turn: D::Angular::ZERO }
    }

    #[inline]
    pub fn at(&self, time: f32) -> Pose<D> {
        let position = self.start.position + self.shift * time;
        if time == 0.0 || self.turn == D::Angular::ZERO {
            return Pose::new(position, self.start.rotation);
        }
        let turn = D::Rotation::exp(self.turn * time);
        Pose::new(position + (turn.rotate(self.pivot_offset) - self.pivot_offset), turn.compose(self.start.rotation))
    }

    /// The path of a frame that is fixed in this one.
    #[inline]
    pub fn carrying(&self, inner: Option<&Pose<D>>) -> Self {
        let Some(inner) = inner else { return *self };
        Self {
            start: self.start * *inner,
            pivot_offset: self.pivot_offset + self.start.rotation.rotate(inner.position),
            ..*self
        }
    }

    /// The path that ends where this one starts, and takes `fraction` of its time.
    pub fn rewound(&self, fraction: f32) -> Self {
        let pivot_offset = D::Rotation::exp(self.turn * -fraction).rotate(self.pivot_offset);
        Self { start: self.at(-fraction), pivot_offset, shift: self.shift * fraction, turn: self.turn * fraction }
    }

    /// The greatest distance from the pivot of any point within `extent` of the origin.
    #[inline]
    pub fn max_extent(&self, extent: f32) -> f32 {
        self.pivot_offset.length() + extent
    }

    /// A box around all that `convex` sweeps on this path, as seen from a frame on the path `viewer`.
    pub fn bounds_from(&self, viewer: &Self, convex: &Convex<D>) -> Aabb<D> {
        let bounds = convex.bounds(&viewer.start.relative(&self.start));
        let shift = viewer.start.rotation.unrotate(self.shift - viewer.shift);
        bounds.swept(shift).inflated(self.swing_seen_from(viewer, convex.extent))
    }

    /// The pose at the end of this path, as seen from a frame on the path `viewer`.
    #[inline]
    pub fn end_seen_from(&self, viewer: &Self) -> Pose<D> {
        viewer.at(1.0).relative(&self.at(1.0))
    }

    /// The most that any point within `extent` of the origin deviates from a straight line, as `viewer` sees it. That
    /// is an eighth of the point's greatest acceleration: the centrifugal and Coriolis terms of the pivot, plus what
    /// the relative rotation adds about the pivot.
    #[inline]
    pub fn sag_seen_from(&self, viewer: &Self, extent: f32) -> f32 {
        let turning = (self.turn - viewer.turn).length_squared() + D::commutator(self.turn, viewer.turn).length();
        let mut acceleration = turning * self.max_extent(extent);
        if viewer.turn != D::Angular::ZERO {
            let (seen, shift) = (viewer.turn.length(), (self.shift - viewer.shift).length());
            let apart = (self.start.position - self.pivot_offset) - (viewer.start.position - viewer.pivot_offset);
            acceleration += seen * (seen * (apart.length() + shift) + 2.0 * shift);
        }
        0.125 * acceleration
    }

    /// The most that the rotation of both paths moves any point within `extent` of the origin, as `viewer` sees it.
    #[inline]
    pub fn swing_seen_from(&self, viewer: &Self, extent: f32) -> f32 {
        let own = self.turn.length().min(2.0) * self.max_extent(extent);
        if viewer.turn == D::Angular::ZERO {
            return own;
        }
        let apart = (self.start.position - viewer.start.position).length() + (self.shift - viewer.shift).length();
        own + viewer.turn.length().min(2.0) * (viewer.max_extent(apart) + extent)
    }
}

/// A convex shape on a path.
#[derive(Clone, Copy)]
pub struct SweptConvex<'a, D: Dimension> {
    pub convex: &'a Convex<D>,
    pub path: Path<D>,
}

impl<D: Dimension> SweptConvex<'_, D> {
    /// The most that rotation moves any point along a unit vector.
    #[inline(always)]
    fn swing(&self, unit: D::Vector) -> f32 {
        D::cross_spin(self.path.turn, unit).length() * self.path.max_extent(self.convex.extent)
    }
}

/// The distance that a sweep aims for, so that rounding leaves it within `tolerance` above `target`.
#[inline(always)]
pub fn aim_above(target: f32, tolerance: f32) -> f32 {
    target + 0.25 * tolerance
}

/// The state of two moving shapes at one time.
#[derive(Clone, Copy, Debug)]
pub struct SweepSample<D: Dimension> {
    pub time: f32,
    /// The pose of the first shape.
    pub frame: Pose<D>,
    /// The pose of the second shape in the frame of the first.
    pub pose: Pose<D>,
    pub separation: Separation<D>,
}

/// Two shapes on their paths.
#[derive(Clone, Copy)]
pub struct SweptPair<'a, D: Dimension> {
    pub a: SweptConvex<'a, D>,
    pub b: SweptConvex<'a, D>,
}

impl<D: Dimension> SweptPair<'_, D> {
    /// Samples the pair at `time`. Beyond `limit`, the distance is only a lower bound.
    #[inline]
    pub fn at(&self, time: f32, limit: f32, hint: &mut Hint<D>) -> SweepSample<D> {
        let frame = self.a.path.at(time);
        let pose = frame.relative(&self.b.path.at(time));
        SweepSample { time, frame, pose, separation: self.a.convex.separation(self.b.convex, &pose, limit, hint) }
    }

    /// Samples the pair at time 0, as [`Self::at`] would.
    #[inline(always)]
    pub fn at_start(&self, limit: f32, hint: &mut Hint<D>) -> SweepSample<D> {
        let frame = self.a.path.start;
        let pose = self.a.path.start.relative(&self.b.path.start);
        SweepSample { time: 0.0, frame, pose, separation: self.a.convex.separation(self.b.convex, &pose, limit, hint) }
    }

    /// The most that any separation between the shapes can close over the whole path.
    #[inline]
    pub fn max_travel(&self) -> f32 {
        let swing = |mover: &SweptConvex<D>| mover.path.turn.length() * mover.path.max_extent(mover.convex.extent);
        (self.b.path.shift - self.a.path.shift).length() + swing(&self.a) + swing(&self.b)
    }

    /// The most that any point can approach along the normal of `sample` over the whole path.
    #[inline]
    pub fn approach(&self, sample: &SweepSample<D>) -> f32 {
        let normal = sample.frame.rotation.rotate(sample.separation.normal);
        (self.a.path.shift - self.b.path.shift).dot(normal) + self.a.swing(normal) + self.b.swing(normal)
    }

    /// The separation along a unit vector of A's frame, with B at `pose` in that frame.
    #[inline(always)]
    fn separation_along(&self, normal: D::Vector, pose: &Pose<D>) -> f32 {
        -self.b.convex.extent_along(pose, -normal) - self.a.convex.reach(normal)
    }

    /// Whether the face of A that points towards B proves that the shapes never overlap by `depth`. `false` proves
    /// nothing.
    #[inline]
    pub fn stays_shallower_than(&self, depth: f32) -> bool {
        let Self { a, b } = self;
        let start = a.path.start.relative(&b.path.start);
        a.convex.core.face_towards(start.position).is_some_and(|normal| {
            let least = b.path.sag_seen_from(&a.path, b.convex.extent) - depth;
            self.separation_along(normal, &start) > least
                && self.separation_along(normal, &b.path.end_seen_from(&a.path)) > least
        })
    }

    /// A time up to which the distance stays above `level`, from `sample` on, or `None` if it stays above to the end.
    /// `end` caches B's final pose in A's frame.
    ///
    /// Let the normal rotate with either shape. Each point of the other shape then stays within a parabola of its
    /// straight path, so the separation along that normal stays above its chord minus the parabola.
    #[inline]
    fn safe_until(&self, sample: &SweepSample<D>, level: f32, end: &mut Option<Pose<D>>) -> Option<f32> {
        let Separation { normal, distance, .. } = sample.separation;
        let (room, rest) = (distance - level, 1.0 - sample.time);
        let approach = self.approach(sample) * rest;
        let mut fraction = (room <= approach).then(|| room / approach)?;
        let Self { a, b } = self;
        let is_turning = a.path.turn != D::Angular::ZERO || b.path.turn != D::Angular::ZERO;
        for (viewer, seen, is_a) in [(a, b, true), (b, a, false)].into_iter().filter(|_| is_turning) {
            let bow = 4.0 * rest * rest * seen.path.sag_seen_from(&viewer.path, seen.convex.extent);
            if bow < approach {
                let end = end.get_or_insert_with(|| b.path.end_seen_from(&a.path));
                let turned = if is_a { normal } else { end.rotation.rotate(sample.pose.rotation.unrotate(normal)) };
                let slope = distance - self.separation_along(turned, end) + bow;
                // This is the first root of room - slope x + bow x², or NaN if it has none.
                let root = 2.0 * room / (slope + (slope * slope - 4.0 * bow * room).sqrt());
                fraction = fraction.max((0.0..=1.0).contains(&root).then_some(root)?);
            }
        }
        Some(sample.time + fraction * rest)
    }

    /// The first time, from `start` on, at which the distance is within `tolerance` above `target`.
    ///
    /// A search that converges slowly, as when a spinning rod skims a surface, ends early at a time that is still
    /// clear.
    pub fn time_of_impact(
        &self,
        start: SweepSample<D>,
        target: f32,
        tolerance: f32,
        mut hint: Hint<D>,
    ) -> Option<SweepSample<D>> {
        let (mut sample, mut end) = (start, None);
        for _ in 0..64 {
            if sample.separation.distance - target <= tolerance {
                break;
            }
            let time = self.safe_until(&sample, aim_above(target, tolerance), &mut end)?;
            if time <= sample.time {
                break;
            }
            sample = self.at(time, f32::MAX, &mut hint);
            // A hint sticks to the face that the shapes met on, though a shape that skims a tile is far less deep in
            // the tile's top. So an overlap is measured again without the hint.
            if sample.separation.distance < (target + tolerance).min(0.0) {
                let mut fresh = Hint::<D>::default();
                let unhinted = self.at(time, f32::MAX, &mut fresh);
                if unhinted.separation.distance > sample.separation.distance {
                    sample = unhinted;
                    hint = fresh;
                }
            }
        }
        Some(sample)
    }
}

/// The result of casting a ball along a straight path.
#[derive(Clone, Copy, Debug)]
pub enum BallCast<D: Dimension> {
    /// The ball hits nothing, and ends with at least this separation, which is negative only if it began in overlap.
    Clear(f32),
    Hit {
        time: f32,
        /// The normal, which points out of the obstacle.
        normal: D::Vector,
        /// The point of the obstacle that the ball touches.
        surface: D::Vector,
        /// The distance from the obstacle to the ball's centre at time 0.
        start_distance: f32,
    },
    /// The ball's centre began inside the obstacle, so there is no side to keep it on.
    Buried,
}

impl<D: Dimension> BallCast<D> {
    /// Combines the casts against two parts of one obstacle.
    #[inline]
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Buried, _) | (_, Self::Buried) => Self::Buried,
            (Self::Clear(first), Self::Clear(second)) => Self::Clear(first.min(second)),
            (Self::Hit { time: first, .. }, Self::Hit { time: second, .. }) if second < first => other,
            (Self::Hit { .. }, _) => self,
            (Self::Clear(_), Self::Hit { .. }) => other,
        }
    }
}

/// Sweeps a ball's centre from one point to another, past `convex` at `pose`. Overlap that is growing is a hit at once.
pub fn pass_ball<D: Dimension>(
    convex: &Convex<D>,
    pose: &Pose<D>,
    [from, to]: [D::Vector; 2],
    radius: f32,
) -> BallCast<D> {
    /// The separation within which the ball has hit, as a fraction of its radius.
    const TOLERANCE: f32 = 0.01;
    /// Each advance at least halves the time that is left before a hit, even at a graze.
    const MAX_ADVANCES: usize = 32;

    let start = pose.inverse_transform_point(from);
    let shift = pose.rotation.unrotate(to - from);
    let point = Convex::point();
    let mut hint = Hint::<D>::default();
    let mut at = |time: f32| convex.separation(&point, &Pose::at(start + shift * time), f32::MAX, &mut hint);
    let mut separation = at(0.0);
    let start_distance = separation.distance;
    if start_distance <= 0.0 || start_distance.is_nan() {
        return BallCast::Buried;
    }
    let mut time = 0.0;
    for _ in 0..MAX_ADVANCES {
        let clearance = separation.distance - radius;
        let closing = -shift.dot(separation.normal);
        // The distance is convex in time, so it stays above its tangent.
        let last_separation = clearance - closing * (1.0 - time);
        if last_separation >= 0.0 || closing <= 0.0 {
            return BallCast::Clear(last_separation);
        }
        if clearance <= TOLERANCE * radius {
            break;
        }
        time += clearance / closing;
        separation = at(time);
    }
    let surface = pose.transform_point(start + shift * time - separation.normal * separation.distance);
    BallCast::Hit { time, normal: pose.rotation.rotate(separation.normal), surface, start_distance }
}

#[cfg(all(test, feature = "3d"))]
mod tests;
