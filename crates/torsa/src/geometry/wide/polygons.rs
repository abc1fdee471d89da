//! Polygons of up to eight vertices, which include circles and capsules, in lanes. The scalar form is in
//! `geometry/polygons.rs`.

use super::{ABSENT, Kernel, WideCores, WidePoint, WideSeparation, nearest_between};
use crate::geometry::polygons::ROUNDING_FRACTION;
use crate::geometry::shape::{FourCorners, Polygon};
use crate::math::Dim2;
use crate::math::wide::{Columns, Real, Turn, Vector, Wide2, WideSpace};

type Vec2<L> = Vector<Dim2, L>;

/// The corners of a polygon in each lane. Entries past a polygon's count repeat its first corner, and so change no
/// result.
#[derive(Clone, Copy)]
struct Corners<L: Real> {
    vertices: [[Vec2<L>; 4]; 2],
    /// The normal of the edge that starts at each vertex. A lone vertex has a zero normal.
    normals: [[Vec2<L>; 4]; 2],
    /// The mask of the lanes that have been given a second group of four corners.
    has_second_four: L,
    /// The most groups of four corners that any lane needs.
    fours: usize,
}

/// The edge of a polygon whose normal is nearest to some direction.
#[derive(Clone, Copy)]
struct Edge<L: Real> {
    ends: [Vec2<L>; 2],
    normal: Vec2<L>,
}

impl<L: Real> Corners<L> {
    #[inline(always)]
    fn stage(&mut self, lane: usize, index: usize, four: &FourCorners) {
        let (vertices, normals) = (four.vertices(), four.normals());
        for i in 0..4 {
            for axis in 0..2 {
                self.vertices[index][i][axis].set_lane(lane, vertices[axis][i]);
                self.normals[index][i][axis].set_lane(lane, normals[axis][i]);
            }
        }
    }

    /// Once the lanes are filled, pads all of them to two groups of four corners if any lane has two.
    #[inline(always)]
    fn pad(&mut self) {
        let mask = self.has_second_four;
        (self.fours, self.has_second_four) = (1 + usize::from(mask.any()), mask.zero());
        if self.fours == 2 {
            for i in 0..4 {
                self.vertices[1][i] = self.vertices[1][i].only_if(mask, self.vertices[0][0]);
                self.normals[1][i] = self.normals[1][i].only_if(mask, self.normals[0][0]);
            }
        }
    }

    /// The normal of the edge with the greatest separation from `other`, and that separation.
    #[inline(always)]
    fn best_axis(&self, other: &Self) -> (Vec2<L>, L) {
        let (mut best, zero) = (self.normals[0][0], self.has_second_four.zero());
        let mut widest = zero.splat(f32::MIN);
        for (vertices, normals) in self.vertices.iter().zip(&self.normals).take(self.fours) {
            let mut separations = [zero.splat(f32::MAX); 4];
            for others in other.vertices.iter().take(other.fours) {
                for i in 0..4 {
                    for &vertex in others {
                        separations[i] = normals[i].dot(vertex - vertices[i]).min(separations[i]);
                    }
                }
            }
            for i in 0..4 {
                best = normals[i].only_if(widest.is_below(separations[i]), best);
                widest = separations[i].max(widest);
            }
        }
        (best, best.length_squared().select(widest, zero.splat(f32::MIN)))
    }

    #[inline(always)]
    fn facing(&self, direction: Vec2<L>) -> Edge<L> {
        let mut edge = Edge { ends: [self.vertices[0][0], self.vertices[0][1]], normal: self.normals[0][0] };
        let mut cosine = edge.normal.dot(direction);
        for four in (0..2).take(self.fours) {
            let (vertices, normals) = (&self.vertices[four], &self.normals[four]);
            let after = &self.vertices[usize::from(four + 1 < self.fours)][0];
            for i in 0..4 {
                let own = normals[i].dot(direction);
                let is_better = cosine.is_below(own);
                edge.ends[0] = vertices[i].only_if(is_better, edge.ends[0]);
                edge.ends[1] = vertices.get(i + 1).unwrap_or(after).only_if(is_better, edge.ends[1]);
                edge.normal = normals[i].only_if(is_better, edge.normal);
                cosine = own.max(cosine);
            }
        }
        edge
    }
}

#[derive(Clone, Copy)]
pub struct WidePolygons<L: Real>([Corners<L>; 2]);

impl<L: Real> WideCores<Dim2, L> for WidePolygons<L> {
    #[inline(always)]
    fn zeroed(zero: L) -> Self {
        let vectors = [[Columns::repeat(zero); 4]; 2];
        Self([Corners { vertices: vectors, normals: vectors, has_second_four: zero, fours: 1 }; 2])
    }

    #[inline(always)]
    fn stage(&mut self, lane: usize, cores: [&Polygon; 2]) {
        for (corners, core) in self.0.iter_mut().zip(cores) {
            let [first, rest @ ..] = core.fours() else { continue };
            corners.stage(lane, 0, first);
            if let [second] = rest {
                corners.stage(lane, 1, second);
                corners.has_second_four.set_lane(lane, 1.0);
            }
        }
    }

    #[inline(always)]
    fn place(&mut self, position: Vec2<L>, rotation: Turn<Dim2, L>) {
        let [a, b] = &mut self.0;
        a.pad();
        b.pad();
        for (vertices, normals) in b.vertices.iter_mut().zip(&mut b.normals).take(b.fours) {
            for i in 0..4 {
                vertices[i] = Wide2::rotate(rotation, vertices[i]) + position;
                normals[i] = Wide2::rotate(rotation, normals[i]);
            }
        }
    }

    #[inline(always)]
    fn separation(&self, _: Kernel) -> WideSeparation<Dim2, L> {
        let [a, b] = &self.0;
        let ((normal_of_a, separation_of_a), (normal_of_b, separation_of_b)) = (a.best_axis(b), b.best_axis(a));
        let (is_of_b, distance) = (separation_of_a.is_below(separation_of_b), separation_of_b.max(separation_of_a));
        let (normal, zero) = ((-normal_of_b).only_if(is_of_b, normal_of_a), distance.zero());
        let (of_a, of_b) = (a.facing(normal).ends, b.facing(-normal).ends);

        // The axis is the answer if the cores overlap, or if the nearest corner is over the reference edge.
        let corner_of_a = of_a[1].only_if(normal.dot(of_a[1] - of_a[0]), of_a[0]);
        let corner_of_b = of_b[1].only_if(normal.dot(of_b[0] - of_b[1]), of_b[0]);
        let corner = corner_of_a.only_if(is_of_b, corner_of_b);
        let [start, end] = [of_b[0].only_if(is_of_b, of_a[0]), of_b[1].only_if(is_of_b, of_a[1])];
        let is_over = (corner - start).dot(end - start).min((end - corner).dot(end - start));
        let rounding = ((of_a[1] - of_a[0]).length() + (of_b[1] - of_b[0]).length()) * ROUNDING_FRACTION;
        let [from, to] = nearest_between::<Dim2, L>(of_a, of_b);
        let (offset, is_off_edge) = (to - from, zero.select_lt(is_over, zero, distance + rounding));
        let is_at_corners = rounding.select_lt(Wide2::cross(offset, normal)[0].magnitude(), is_off_edge, zero);

        let on_axis = (corner + normal * distance).only_if(is_of_b, corner);
        let length = offset.length();
        WideSeparation {
            normal: (offset * length.inverse_or_zero()).only_if(is_at_corners, normal),
            distance: is_at_corners.select(length, distance),
            point: to.only_if(is_off_edge, on_axis),
            has_point: zero.splat(1.0),
            is_least_overlap: zero.splat(1.0),
        }
    }

    #[inline(always)]
    fn face_normal(&self, _: Kernel, direction: Vec2<L>) -> Vec2<L> {
        self.0[0].facing(direction).normal
    }

    #[inline(always)]
    fn clip(&self, _: Kernel, normal: Vec2<L>, max_separation: L, tolerance: L) -> [WidePoint<Dim2, L>; 2] {
        let ([a0, a1], [b0, b1]) = (self.0[0].facing(normal).ends, self.0[1].facing(-normal).ends);
        let tangent = Vec2::<L>::from_slice(&[-normal[1], normal[0]]);
        // Facing edges run opposite ways, so along the tangent a0 <= a1 and b1 <= b0.
        let [at_a0, at_a1, at_b0, at_b1] = [a0.dot(tangent), a1.dot(tangent), b0.dot(tangent), b1.dot(tangent)];
        let [low, high] = [at_a0.max(at_b1), at_a1.min(at_b0)];
        let along_a = (a1 - a0) * (at_a1 - at_a0).inverse_or_zero();
        let along_b = (b0 - b1) * (at_b0 - at_b1).inverse_or_zero();
        let absent = max_separation.splat(ABSENT);
        let mut points = [WidePoint::absent(max_separation.zero()); 2];
        for (own, at) in points.iter_mut().zip([low, high]) {
            let point = b1 + along_b * (at - at_b1);
            let separation = normal.dot(point - (a0 + along_a * (at - at_a0)));
            *own = WidePoint {
                point,
                separation: high.select_lt(low, absent, max_separation.select_lt(separation, absent, separation)),
            };
        }
        points[1].separation = (low + tolerance).select_lt(
            high,
            points[1].separation,
            points[0].separation.select_lt(absent, absent, points[1].separation),
        );
        points
    }
}
