//! Boxes, capsules, balls and triangles, in lanes. The scalar forms are in `geometry/cuboids.rs`, `formulas.rs` and
//! `features.rs`.

use glam::Vec3 as PlainVec3;

use super::face::{Face, Plane};
use super::triangle::Triangle;
use super::{Kernel, WideCores, WidePoint, WideSeparation, nearest_between};
use crate::base::tuning::ROUNDING;
use crate::geometry::shape::Solid;
use crate::geometry::{cuboids, features};
use crate::math::Dim3;
use crate::math::wide::{Columns, Real, Turn, Vector, Wide3, WideSpace};

type Vec3<L> = Vector<Dim3, L>;

impl Solid {
    /// The solid's half size, if it can be treated as an [`OrientedBox`] about its own origin and axes.
    #[inline(always)]
    pub(in crate::geometry) fn half_size(&self) -> Option<PlainVec3> {
        match *self {
            Self::Point(point) => (point == PlainVec3::ZERO).then_some(point),
            Self::Segment([start, end]) => (start == -end && end.x == 0.0 && end.z == 0.0).then(|| end.abs()),
            Self::Cuboid(half) => Some(half),
            Self::Triangle { .. } | Self::Hull(_) | Self::Frustum { .. } | Self::TwoBalls { .. } => None,
        }
    }
}

/// A box in each lane. A capsule's core is a box with only a height, and a ball's core is a box with no size.
#[derive(Clone, Copy)]
pub struct OrientedBox<L: Real> {
    pub center: Vec3<L>,
    pub axes: [Vec3<L>; 3],
    pub half_size: Vec3<L>,
}

impl<L: Real> OrientedBox<L> {
    #[inline(always)]
    fn unturned(half_size: Vec3<L>) -> Self {
        let zero = half_size[0].zero();
        let axes = [Columns::unit(zero, 0), Columns::unit(zero, 1), Columns::unit(zero, 2)];
        Self { center: Columns::repeat(zero), axes, half_size }
    }

    /// The mask of the lanes that hold a true box, not the core of a capsule or a ball.
    #[inline(always)]
    pub fn has_faces(&self) -> L {
        self.half_size[0]
    }

    /// How far the box reaches from its centre along a unit vector.
    #[inline(always)]
    pub fn reach(&self, unit: Vec3<L>) -> L {
        let mut sum = unit[0].zero();
        for i in 0..3 {
            sum += self.axes[i].dot(unit).magnitude() * self.half_size[i];
        }
        sum
    }

    /// The face whose normal is nearest to `direction`. A capsule's core is its own face.
    #[inline(always)]
    fn facing(&self, direction: Vec3<L>) -> Face<L> {
        let mut best = self.face_across(0, direction);
        for axis in 1..3 {
            let face = self.face_across(axis, direction);
            let is_better = best.plane.normal.dot(direction).is_below(face.plane.normal.dot(direction));
            best = face.only_if(is_better.select(self.has_faces(), is_better.zero()), &best);
        }
        best
    }

    #[inline(always)]
    fn face_across(&self, axis: usize, direction: Vec3<L>) -> Face<L> {
        let (Self { center, axes, half_size }, i, j) = (*self, (axis + 1) % 3, (axis + 2) % 3);
        let normal = (-axes[axis]).only_if(-axes[axis].dot(direction), axes[axis]);
        let plane = Plane { origin: center + normal * half_size[axis], normal, sides: [axes[i], axes[j]] };
        Face { plane, half_size: [half_size[i], half_size[j]] }
    }
}

#[derive(Clone, Copy)]
pub struct WideSolids<L: Real> {
    /// A is either this box or `triangle`, depending on the kernel.
    half_size_of_a: Vec3<L>,
    triangle: Triangle<L>,
    b: OrientedBox<L>,
}

/// The best separating axis so far, which may point either way.
struct BestAxis<L: Real> {
    normal: Vec3<L>,
    separation: L,
}

impl<L: Real> BestAxis<L> {
    /// Takes an axis where `mask` holds, if its separation beats the best by more than `preference`.
    #[inline(always)]
    fn offer(&mut self, normal: Vec3<L>, separation: L, mask: L, preference: L) {
        let is_better = (self.separation + preference).select_lt(separation, mask, mask.zero());
        self.normal = normal.only_if(is_better, self.normal);
        self.separation = is_better.select(separation, self.separation);
    }
}

impl<L: Real> WideSolids<L> {
    /// Tests the fifteen axes of two boxes (Gottschalk, Lin and Manocha 1996), except those of faces and edges that B
    /// lacks.
    #[inline(always)]
    fn separating_axis(&self) -> WideSeparation<Dim3, L> {
        let (a, OrientedBox { center, axes, half_size: b }) = (self.half_size_of_a, self.b);
        let (zero, one) = (center[0].zero(), center[0].splat(1.0));
        let mut spans = axes;
        for span in &mut spans {
            *span = Columns::from_slice(&[span[0].magnitude(), span[1].magnitude(), span[2].magnitude()]);
        }
        let size = a[0].max(a[1]).max(a[2]).min(b[0].max(b[1]).max(b[2]));
        let preference = size * cuboids::PREFERENCE_FRACTION;
        let mut best = BestAxis { normal: center, separation: zero.splat(f32::MIN) };
        let reach_of_b = spans[0] * b[0] + spans[1] * b[1] + spans[2] * b[2];
        for i in 0..3 {
            best.offer(Columns::unit(zero, i), center[i].magnitude() - a[i] - reach_of_b[i], one, zero);
        }
        for j in 0..3 {
            let separation = center.dot(axes[j]).magnitude() - b[j] - spans[j].dot(a);
            best.offer(axes[j], separation, self.b.has_faces(), preference);
        }
        for j in 0..3 {
            let (p, q) = ((j + 1) % 3, (j + 2) % 3);
            for i in 0..3 {
                let (k, l) = ((i + 1) % 3, (i + 2) % 3);
                let mut cross = Vec3::<L>::repeat(zero);
                (cross[k], cross[l]) = (-axes[j][l], axes[j][k]);
                let squared_sine = cross[k] * cross[k] + cross[l] * cross[l];
                let scale = one / squared_sine.square_root();
                let widths = a[k] * spans[j][l] + a[l] * spans[j][k] + b[p] * spans[q][i] + b[q] * spans[p][i];
                let separation = ((center[k] * cross[k] + center[l] * cross[l]).magnitude() - widths) * scale;
                let crosses = zero.splat(cuboids::PARALLEL_EDGES).select_lt(squared_sine, b[j], zero);
                best.offer(cross * scale, separation, crosses, preference);
            }
        }
        let normal = (-best.normal).only_if(-center.dot(best.normal), best.normal);
        WideSeparation { normal, distance: best.separation, point: center, has_point: zero, is_least_overlap: one }
    }

    #[inline(always)]
    fn nearest_points(&self) -> WideSeparation<Dim3, L> {
        let (center, up_a, up_b) = (self.b.center, self.half_size_of_a, self.b.axes[1] * self.b.half_size[1]);
        let [from, to] = nearest_between::<Dim3, L>([-up_a, up_a], [center - up_b, center + up_b]);
        let distance = (to - from).length();
        let normal = (to - from) * distance.inverse_or_zero();
        // Parallel segments need two points. Segments that intersect have no nearest direction, only rounding error.
        let (u, v) = (up_a - normal * up_a.dot(normal), up_b - normal * up_b.dot(normal));
        let (zero, least) = (distance.zero(), u.length_squared() * v.length_squared() * features::PARALLEL_EDGES);
        let has_point = Wide3::cross(u, v).length_squared().select_lt(least, zero, distance - to.length() * ROUNDING);
        // Rounding may miss the nearest points, but the separation along their direction is still a lower bound.
        let separation = center.dot(normal) - up_a.dot(normal).magnitude() - up_b.dot(normal).magnitude();
        WideSeparation {
            normal,
            distance: has_point.select(distance, separation),
            point: to,
            has_point,
            is_least_overlap: has_point,
        }
    }

    /// Clips the incident face against the reference face, which is the one more nearly aligned with the normal.
    #[inline(always)]
    fn clip_faces(&self, normal: Vec3<L>, max_separation: L, tolerance: L) -> [WidePoint<Dim3, L>; 4] {
        let (of_a, of_b) = (OrientedBox::unturned(self.half_size_of_a).facing(normal), self.b.facing(-normal));
        let (zero, lead) = (max_separation.zero(), -of_b.plane.normal.dot(normal) - of_a.plane.normal.dot(normal));
        let is_of_b = zero.splat(features::FIRST_FACE_BIAS).select_lt(lead, self.b.has_faces(), zero);
        let (reference, incident) = (of_b.only_if(is_of_b, &of_a), of_a.only_if(is_of_b, &of_b));
        let mut points = reference.clip(&incident, (-normal).only_if(is_of_b, normal), max_separation, tolerance);
        for WidePoint { point, separation } in &mut points {
            *point += normal * is_of_b.select(separation.min(max_separation), zero);
        }
        points
    }
}

impl<L: Real> WideCores<Dim3, L> for WideSolids<L> {
    #[inline(always)]
    fn zeroed(zero: L) -> Self {
        let vector = Columns::repeat(zero);
        let triangle = Triangle { vertices: [vector; 3], normal: vector };
        Self {
            half_size_of_a: vector,
            triangle,
            b: OrientedBox { center: vector, axes: [vector; 3], half_size: vector },
        }
    }

    #[inline(always)]
    fn stage(&mut self, lane: usize, [a, b]: [&Solid; 2]) {
        self.b.half_size.set_lane(lane, b.half_size().unwrap_or_default());
        let Solid::Triangle { vertices, normal } = *a else {
            return self.half_size_of_a.set_lane(lane, a.half_size().unwrap_or_default());
        };
        self.triangle.normal.set_lane(lane, normal);
        for (own, vertex) in self.triangle.vertices.iter_mut().zip(vertices) {
            own.set_lane(lane, vertex);
        }
    }

    #[inline(always)]
    fn place(&mut self, position: Vec3<L>, rotation: Turn<Dim3, L>) {
        (self.b.center, self.b.axes) = (position, Wide3::axes(rotation));
    }

    #[inline(always)]
    fn separation(&self, kernel: Kernel) -> WideSeparation<Dim3, L> {
        match kernel {
            Kernel::Faces => self.separating_axis(),
            Kernel::Triangle => self.triangle.separation(&self.b),
            Kernel::Segments => self.nearest_points(),
        }
    }

    #[inline(always)]
    fn face_normal(&self, kernel: Kernel, direction: Vec3<L>) -> Vec3<L> {
        match kernel {
            Kernel::Faces => OrientedBox::unturned(self.half_size_of_a).facing(direction).plane.normal,
            Kernel::Triangle => self.triangle.facing(direction),
            Kernel::Segments => Columns::repeat(direction[0].zero()),
        }
    }

    #[inline(always)]
    fn clip(&self, kernel: Kernel, normal: Vec3<L>, max_separation: L, tolerance: L) -> [WidePoint<Dim3, L>; 4] {
        match kernel {
            Kernel::Faces => self.clip_faces(normal, max_separation, tolerance),
            Kernel::Triangle => self.triangle.clip(&self.b.facing(-normal), normal, max_separation, tolerance),
            Kernel::Segments => [WidePoint::absent(max_separation.zero()); 4],
        }
    }
}
