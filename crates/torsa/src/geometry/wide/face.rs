//! A face of a box in each lane, and the clipping of another face against it.

use super::{ABSENT, WidePoint};
use crate::base::tuning::ROUNDING;
use crate::geometry::shape::DEPTH_WEIGHT;
use crate::math::Dim3;
use crate::math::wide::{Columns, Real, Vector};

type Vec3<L> = Vector<Dim3, L>;

/// The plane of a reference face. A point's coordinates are its position along each of the two `sides`, and its
/// separation from the plane.
#[derive(Clone, Copy)]
pub struct Plane<L: Real> {
    pub origin: Vec3<L>,
    pub normal: Vec3<L>,
    pub sides: [Vec3<L>; 2],
}

/// A rectangle about the origin of a plane.
#[derive(Clone, Copy)]
pub struct Face<L: Real> {
    pub plane: Plane<L>,
    pub half_size: [L; 2],
}

impl<L: Real> Plane<L> {
    /// The plane coordinates of a face's centre, and of the vectors from that centre to two of the face's sides.
    /// Separations are measured along `direction`.
    #[inline(always)]
    pub fn project(&self, Face { plane, half_size }: &Face<L>, direction: Vec3<L>) -> (Vec3<L>, [Vec3<L>; 2]) {
        let slope = self.normal * self.normal.dot(direction).inverse_or_zero();
        let mut all = [plane.origin - self.origin, plane.sides[0] * half_size[0], plane.sides[1] * half_size[1]];
        for vector in &mut all {
            let separation = vector.dot(slope);
            let flat = *vector - direction * separation;
            *vector = Columns::from_slice(&[flat.dot(self.sides[0]), flat.dot(self.sides[1]), separation]);
        }
        (all[0], [all[1], all[2]])
    }

    /// Reduces the `corners` that are within `max_separation` to four contact points: a deep one, the farthest from
    /// that, and the farthest on each side of the line through those two.
    #[inline(always)]
    pub fn spanning_points<const COUNT: usize>(
        &self,
        (mut corners, center): ([Vec3<L>; COUNT], Vec3<L>),
        direction: Vec3<L>,
        max_separation: L,
        tolerance: L,
    ) -> [WidePoint<Dim3, L>; 4] {
        let absent = max_separation.splat(ABSENT);
        // No side or diagonal of a square is level along this slant. The solver's sweep favours the first point, so the
        // slant turns towards the incident face's `center`: a brick's two supports then favour opposite sides, and a
        // wall does not lean.
        let sign = (center[0] * 0.8).select_lt(center[1] * -0.6, absent.splat(-1.0), absent.splat(1.0));
        let (slant, mut first) = ([sign * 0.8, sign * 0.6], Best::above(max_separation.splat(f32::MIN)));
        for corner in &mut corners {
            corner[2] = corner[2].select_lt(max_separation, corner[2], absent);
            first.offer(*corner, corner[0] * slant[0] + corner[1] * slant[1] - corner[2] * DEPTH_WEIGHT);
        }
        let mut second = Best::above(tolerance * tolerance);
        for &corner in &corners {
            let offset = corner - first.corner;
            second.offer(corner, offset[0] * offset[0] + offset[1] * offset[1]);
        }
        let span = second.corner - first.corner;
        let least_area = second.corner[2].select_lt(absent, tolerance * second.score.square_root(), absent);
        let (mut left, mut right) = (Best::above(least_area), Best::above(least_area));
        for &corner in &corners {
            let offset = corner - first.corner;
            let area = span[0] * offset[1] - span[1] * offset[0];
            left.offer(corner, area);
            right.offer(corner, -area);
        }
        let mut points = [WidePoint::absent(max_separation.zero()); 4];
        for (own, Best { corner, .. }) in points.iter_mut().zip([first, second, left, right]) {
            let flat = self.origin + self.sides[0] * corner[0] + self.sides[1] * corner[1];
            *own = WidePoint { point: flat + direction * corner[2].min(max_separation), separation: corner[2] };
        }
        points
    }
}

impl<L: Real> Face<L> {
    /// Selects this face where `mask` holds, and `otherwise` elsewhere.
    #[inline(always)]
    pub fn only_if(mut self, mask: L, otherwise: &Self) -> Self {
        self.plane.normal = self.plane.normal.only_if(mask, otherwise.plane.normal);
        self.plane.origin = self.plane.origin.only_if(mask, otherwise.plane.origin);
        for i in 0..2 {
            self.plane.sides[i] = self.plane.sides[i].only_if(mask, otherwise.plane.sides[i]);
            self.half_size[i] = mask.select(self.half_size[i], otherwise.half_size[i]);
        }
        self
    }

    /// Clips `incident` against this face along `direction`, and returns up to four points that span the clipped
    /// polygon, each with its separation.
    ///
    /// The clipped polygon's corners are the ends of the four clipped edges, and this face's own corners that are under
    /// `incident`.
    #[inline(always)]
    pub fn clip(
        &self,
        incident: &Self,
        direction: Vec3<L>,
        max_separation: L,
        tolerance: L,
    ) -> [WidePoint<Dim3, L>; 4] {
        let (center, arms) = self.plane.project(incident, direction);
        let [x, y] = self.half_size;
        // An incident edge that runs along an edge of this face must not be lost to rounding.
        let reach = [x * (1.0 + ROUNDING), y * (1.0 + ROUNDING)];
        let mut corners: [_; 12] = clipped_edges(
            center,
            arms,
            #[inline(always)]
            |middle, way, [mut enter, mut leave]| {
                for i in 0..2 {
                    let rate = x.splat(1.0) / way[i];
                    let (near, far) = ((-reach[i] - middle[i]) * rate, (reach[i] - middle[i]) * rate);
                    enter = near.min(far).max(enter);
                    leave = near.max(far).min(leave);
                }
                [enter, leave]
            },
        );
        for (index, own) in [[-x, -y], [x, -y], [x, y], [-x, y]].into_iter().enumerate() {
            corners[8 + index] = corner_within(own, center, arms);
        }
        self.plane.spanning_points((corners, center), direction, max_separation, tolerance)
    }
}

/// Clips the four edges of a parallelogram, and returns their ends as the first eight corners. The ends of an edge that
/// is wholly clipped away are absent.
///
/// `narrow` takes an edge's middle, the vector from there to the edge's end, and a range of multiples of that vector.
/// It returns the part of the range to keep.
#[inline(always)]
pub fn clipped_edges<L: Real, const COUNT: usize>(
    center: Vec3<L>,
    arms: [Vec3<L>; 2],
    narrow: impl Fn(Vec3<L>, Vec3<L>, [L; 2]) -> [L; 2],
) -> [Vec3<L>; COUNT] {
    let (one, absent, mut corners) = (center[0].splat(1.0), center[0].splat(ABSENT), [center; COUNT]);
    for side in 0..2 {
        for (half, middle) in [center - arms[1 - side], center + arms[1 - side]].into_iter().enumerate() {
            let [enter, leave] = narrow(middle, arms[side], [-one, one]);
            for (end, place) in [enter, leave].into_iter().enumerate() {
                let corner = &mut corners[4 * side + 2 * half + end];
                *corner = middle + arms[side] * place;
                corner[2] = leave.select_lt(enter, absent, corner[2]);
            }
        }
    }
    corners
}

/// A point of a plane, with its separation from the parallelogram that reaches `u` and `v` from `center`. The
/// separation is [`ABSENT`] if the point is outside the parallelogram.
#[inline(always)]
pub fn corner_within<L: Real>([x, y]: [L; 2], center: Vec3<L>, [u, v]: [Vec3<L>; 2]) -> Vec3<L> {
    let one = x.splat(1.0);
    let scale = one / (u[0] * v[1] - u[1] * v[0]);
    let along_u = ((x - center[0]) * v[1] - (y - center[1]) * v[0]) * scale;
    let along_v = ((y - center[1]) * u[0] - (x - center[0]) * u[1]) * scale;
    let (separation, absent) = (center[2] + u[2] * along_u + v[2] * along_v, x.splat(ABSENT));
    Columns::from_slice(&[
        x,
        y,
        along_u.magnitude().select_lt(one, along_v.magnitude().select_lt(one, separation, absent), absent),
    ])
}

/// The corner with the highest score so far.
struct Best<L: Real> {
    corner: Vec3<L>,
    score: L,
}

impl<L: Real> Best<L> {
    /// Starts with an absent corner, which any corner that scores above `least` replaces.
    #[inline(always)]
    fn above(least: L) -> Self {
        Self { corner: Columns::from_slice(&[least.zero(), least.zero(), least.splat(ABSENT)]), score: least }
    }

    #[inline(always)]
    fn offer(&mut self, corner: Vec3<L>, score: L) {
        let score = corner[2].select_lt(score.splat(ABSENT), score, self.score);
        for i in 0..3 {
            self.corner[i] = self.score.select_lt(score, corner[i], self.corner[i]);
        }
        self.score = score.max(self.score);
    }
}
