//! The points at which two convex parts meet along one normal.

use crate::base::tuning::TOUCH_BAND;
use crate::geometry::shape::{DEPTH_WEIGHT, Part, Patch, Shape, ShapePart};
use crate::math::{Dimension, Few, Linear, Pose, Spatial, greatest, invert_or_zero};

#[derive(Clone, Copy, Debug, Default)]
pub struct ManifoldPoint<D: Dimension> {
    /// The vector from B's centre of mass to the point, along the world's axes.
    pub arm: D::Vector,
    /// The separation at the start of the step. The solver advances it to the start of the next.
    pub separation: f32,
    /// The normal force in the last substep, in N. It warm starts the next step.
    pub force: f32,
}

#[derive(Clone, Copy)]
pub struct Manifold<D: Dimension> {
    /// The normal from A to B, along the world's axes.
    pub normal: D::Vector,
    /// The vector from A's centre of mass to B's.
    pub offset: D::Vector,
    slots: D::Points<ManifoldPoint<D>>,
    count: u8,
    pub is_touching: bool,
    /// Whether the normal is that of a face of A.
    pub is_on_face: bool,
    /// Whether the forces came from a factored solve, and so may be larger than sweeps could take back.
    pub was_factored: bool,
    /// The fraction of the step at which the normal, the offset and the arms are measured.
    pub time: f32,
    /// The load that the manifold has borne for a long time, in N. A soft contact does not give way under it.
    pub preload: f32,
    /// The friction on B in the last substep: the force at the middle of the points, and the torque against twisting
    /// and rolling.
    pub friction: Spatial<D>,
    /// The normal impulse over the last step, in N s.
    pub impulse: f32,
    /// The approach speed before the last step's impulse, in m/s.
    pub approach_speed: f32,
    pub parts: [u32; 2],
}

impl<D: Dimension> std::fmt::Debug for Manifold<D> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Manifold").field("normal", &self.normal).field("points", &self.points()).finish()
    }
}

impl<D: Dimension> Manifold<D> {
    #[inline(always)]
    pub fn blank() -> Self {
        Self {
            normal: D::Vector::ZERO,
            offset: D::Vector::ZERO,
            slots: Few::all(ManifoldPoint::default()),
            count: 0,
            is_touching: false,
            is_on_face: false,
            was_factored: false,
            time: 0.0,
            preload: 0.0,
            friction: Spatial::ZERO,
            impulse: 0.0,
            approach_speed: 0.0,
            parts: [0; 2],
        }
    }

    /// A blank manifold with `count` points. `point_at` is called for every slot, to avoid branching on the count.
    #[inline(always)]
    pub fn with_points(count: usize, point_at: impl Fn(usize) -> ManifoldPoint<D>) -> Self {
        let mut manifold = Self { count: count as u8, ..Self::blank() };
        (0..D::MANIFOLD_POINTS).for_each(|index| manifold.slots[index] = point_at(index));
        manifold
    }

    /// A one-point manifold at B's centre of mass, which cannot rotate B. It belongs to no part.
    pub fn at_center(normal: D::Vector, offset: D::Vector, separation: f32) -> Self {
        let mut manifold = Self { normal, offset, is_touching: true, parts: [Part::<D>::NONE; 2], ..Self::blank() };
        manifold.push((D::Vector::ZERO, separation));
        manifold
    }

    #[inline(always)]
    pub fn points(&self) -> &[ManifoldPoint<D>] {
        &self.slots.as_ref()[..self.count.into()]
    }

    #[inline(always)]
    pub fn points_mut(&mut self) -> &mut [ManifoldPoint<D>] {
        &mut self.slots.as_mut()[..self.count.into()]
    }

    #[inline]
    pub fn least_separation(&self) -> f32 {
        self.points()
            .iter()
            .fold(f32::MAX, |least, point| if point.separation < least { point.separation } else { least })
    }

    /// The manifold's part of one side's shape. `pose` is that shape's, measured from B's centre of mass.
    pub fn part_of(&self, side: usize, shape: &Shape<D>, pose: &Pose<D>) -> ShapePart {
        shape.name_near(self.parts[side], pose.inverse_transform_point(self.slots.as_ref()[0].arm))
    }

    /// How many points have at most this separation.
    #[inline(always)]
    pub fn count_within(&self, separation: f32) -> usize {
        self.points().iter().filter(|point| point.separation <= separation).count()
    }

    /// How much the separation at `arm` grows when A and B move by `motions`.
    #[inline(always)]
    pub fn opening(&self, arm: D::Vector, motions: [Spatial<D>; 2]) -> f32 {
        opening([self.normal, self.offset], arm, motions)
    }

    #[inline(always)]
    fn push(&mut self, (arm, separation): (D::Vector, f32)) {
        self.slots.as_mut()[usize::from(self.count)] = ManifoldPoint { arm, separation, force: 0.0 };
        self.count += 1;
    }

    /// Reduces a patch to as many points as the manifold can hold: a deep one, and those that span the most with it.
    #[inline]
    pub fn set_points(&mut self, patch: &Patch<D>, tolerance: f32) {
        self.count = 0;
        if let [only] = patch[..] {
            return self.push(only);
        }
        if let [first, second] = patch[..]
            && (second.0 - first.0).reject_from_unit(self.normal).length_squared() > tolerance * tolerance
        {
            self.push(first);
            return self.push(second);
        }
        let tangent = D::perpendicular(self.normal);
        self.span_from(
            best::<D>(patch, |arm, separation| arm.dot(tangent) - DEPTH_WEIGHT * separation).1,
            patch,
            tolerance,
        );
    }

    /// Like [`Self::set_points`], for a patch from several parts. Many of its points lie along its sides, so the choice
    /// starts at a corner.
    pub fn set_outermost_points(&mut self, patch: &Patch<D>, tolerance: f32) {
        let tangent = D::perpendicular(self.normal);
        let rim = best::<D>(patch, |arm, _| -arm.dot(tangent)).1.0;
        let corner = best::<D>(patch, |arm, separation| {
            (arm - rim).reject_from_unit(self.normal).length() - DEPTH_WEIGHT * separation
        })
        .1;
        self.count = 0;
        self.span_from(corner, patch, tolerance);
    }

    #[inline(always)]
    fn span_from(&mut self, first: (D::Vector, f32), patch: &Patch<D>, tolerance: f32) {
        self.push(first);
        let (span, second) = best::<D>(patch, |arm, _| (arm - first.0).reject_from_unit(self.normal).length_squared());
        if span <= tolerance * tolerance {
            return;
        }
        self.push(second);
        if D::AXES == 3 {
            let side = D::cross_spin(D::Angular::from_fn(|i| self.normal.at(i)), second.0 - first.0);
            for side in [side, -side] {
                let (area, point) = best::<D>(patch, |arm, _| (arm - first.0).dot(side));
                if area > tolerance * span.sqrt() {
                    self.push(point);
                }
            }
        }
    }

    /// Whether A's surface is at the same height under the points of both manifolds.
    ///
    /// Only then do the outermost points stand for the rest. A ridge between them would be lost.
    pub fn is_coplanar_with(&self, other: &Self, tolerance: f32) -> bool {
        let heights =
            self.points().iter().chain(other.points()).map(|point| point.arm.dot(self.normal) - point.separation);
        let (low, high) = heights.fold((f32::MAX, f32::MIN), |(low, high), height| (low.min(height), high.max(height)));
        high - low <= tolerance
    }

    /// Adds the points of a manifold with the same normal.
    pub fn absorb(&mut self, other: &Self, tolerance: f32) {
        let patch = self.points().iter().chain(other.points()).map(|point| (point.arm, point.separation)).collect();
        self.set_outermost_points(&patch, tolerance);
        self.is_on_face |= other.is_on_face;
    }

    /// Records whether the manifold touched in the step just solved, and returns whether that has changed.
    #[inline(always)]
    pub fn update_touch(&mut self, least_separation: f32, tolerance: f32) -> bool {
        // A touch ends at a larger separation than it begins at, so that it does not flicker.
        let is_near = (least_separation <= tolerance) | self.is_touching & (least_separation <= TOUCH_BAND * tolerance);
        let is_touching = (self.impulse > 0.0) | is_near;
        std::mem::replace(&mut self.is_touching, is_touching) != is_touching
    }

    /// The mean force and torque of the last step on one side's body, about its centre of mass.
    pub fn mean_load(&self, side: usize, dt: f32) -> Spatial<D> {
        let least_separation = self.least_separation();
        let weight = |point: &ManifoldPoint<D>| {
            point.force + if point.separation == least_separation { f32::EPSILON } else { 0.0 }
        };
        let scale = invert_or_zero(self.points().iter().map(weight).sum());
        let middle = self.points().iter().fold(D::Vector::ZERO, |sum, point| sum + point.arm * (weight(point) * scale));
        let force = self.normal * (self.impulse / dt) + self.friction.linear;
        let (arm, sign) = if side == 1 { (middle, 1.0) } else { (middle + self.offset, -1.0) };
        Spatial::new(force, D::cross(arm, force) + self.friction.angular) * sign
    }

    /// Advances the points to where the bodies will be half way through their motions. The solver keeps the arms for a
    /// whole step, and arms from its start would lag, making a rocking body rock ever further. B's surface curves with
    /// `radius` about a point fixed in B.
    #[inline]
    pub fn center_in_step(&mut self, radius: f32, [a, b]: [Spatial<D>; 2]) {
        let normal = self.normal + D::cross_spin(a.angular, self.normal) * 0.5;
        let normal =
            if a.angular == D::Angular::ZERO { self.normal } else { normal.direction().unwrap_or(self.normal) };
        let [before, after] = [self.normal, normal].map(|normal| normal * radius);
        for point in self.points_mut() {
            point.arm += D::cross_spin(b.angular, point.arm + before) * 0.5 + (before - after);
        }
        self.offset += (b.linear - a.linear) * 0.5;
        self.normal = normal;
        self.time = 0.5;
    }

    /// Scales the forces that warm start the next step.
    #[inline]
    pub fn scale_forces(&mut self, fraction: f32) {
        self.friction = self.friction * fraction;
        self.points_mut().iter_mut().for_each(|point| point.force *= fraction);
    }

    pub fn forget_forces(&mut self) {
        self.preload = 0.0;
        self.friction = Spatial::ZERO;
        self.points_mut().iter_mut().for_each(|point| point.force = 0.0);
    }

    /// Warm starting: each old point hands its force to the nearest new one.
    #[inline]
    pub fn inherit(&mut self, old: &Self) {
        self.friction = old.friction;
        self.preload += old.preload;
        self.is_touching = old.is_touching;
        self.was_factored |= old.was_factored;
        for before in old.points().iter().filter(|point| point.force > 0.0) {
            let distance = |point: &ManifoldPoint<D>| (point.arm - before.arm).length_squared();
            if let Some(heir) =
                self.points_mut().iter_mut().reduce(|a, b| if distance(b) < distance(a) { b } else { a })
            {
                heir.force += before.force;
            }
        }
    }
}

/// See [`Manifold::opening`].
#[inline(always)]
pub fn opening<D: Dimension>([normal, offset]: [D::Vector; 2], arm: D::Vector, [a, b]: [Spatial<D>; 2]) -> f32 {
    normal.dot(b.at_arm(arm) - a.at_arm(arm + offset))
}

#[inline(always)]
fn best<D: Dimension>(patch: &[(D::Vector, f32)], score: impl Fn(D::Vector, f32) -> f32) -> (f32, (D::Vector, f32)) {
    let (index, highest) = greatest(patch.iter().map(|&(arm, separation)| score(arm, separation)));
    (highest, patch.get(index).copied().unwrap_or_default())
}
