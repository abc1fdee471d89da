//! A triangle in each lane, against a box, a capsule or a ball. The scalar form is in `geometry/triangles.rs`.

use super::face::{Face, Plane, clipped_edges, corner_within};
use super::solids::OrientedBox;
use super::{WidePoint, WideSeparation, nearest_between};
use crate::base::tuning::ROUNDING;
use crate::geometry::features::GLANCING;
use crate::geometry::triangles::SHALLOW_FRACTION;
use crate::math::Dim3;
use crate::math::wide::{Columns, Real, Vector, Wide3, WideSpace};

type Vec3<L> = Vector<Dim3, L>;

#[derive(Clone, Copy)]
pub struct Triangle<L: Real> {
    pub vertices: [Vec3<L>; 3],
    /// The unit normal, about which the vertices run anticlockwise.
    pub normal: Vec3<L>,
}

impl<L: Real> Triangle<L> {
    /// The triangle's normal, flipped if need be to point along `direction`.
    #[inline(always)]
    pub fn facing(&self, direction: Vec3<L>) -> Vec3<L> {
        (-self.normal).only_if(-self.normal.dot(direction), self.normal)
    }

    /// The separation along the better of two axes: the triangle's normal, and the shortest line from an edge to the
    /// core of a capsule or to the centre of a box.
    #[inline(always)]
    pub fn separation(&self, solid: &OrientedBox<L>) -> WideSeparation<Dim3, L> {
        let (vertices, zero) = (self.vertices, self.normal[0].zero());
        let up = self.facing(solid.center - vertices[0]);
        let height = up.dot(solid.center - vertices[0]) - solid.reach(up);

        let half_way = solid.axes[1] * solid.has_faces().select(zero, solid.half_size[1]);
        let spine = [solid.center - half_way, solid.center + half_way];
        let [mut from, mut to] = nearest_between::<Dim3, L>([vertices[2], vertices[0]], spine);
        for i in 0..2 {
            let [own_from, own_to] = nearest_between::<Dim3, L>([vertices[i], vertices[i + 1]], spine);
            let is_nearer = (own_to - own_from).length_squared().is_below((to - from).length_squared());
            (from, to) = (own_from.only_if(is_nearer, from), own_to.only_if(is_nearer, to));
        }
        let (away, length) = ((to - from).normalized(), (to - from).length());
        let top = away.dot(vertices[0]).max(away.dot(vertices[1])).max(away.dot(vertices[2]));
        let separation = away.dot(solid.center) - solid.reach(away) - top;

        let shallow = solid.half_size.length() * SHALLOW_FRACTION;
        let is_at_edge = height.select_lt(separation, length - shallow, zero);
        let (normal, distance) = (away.only_if(is_at_edge, up), is_at_edge.select(separation, height));
        // A capsule that meets the rim from the side may lie along it, and would then need two points.
        let is_one_point =
            normal.dot(up).select_lt(zero.splat(GLANCING), shallow.is_below(zero.splat(f32::MIN_POSITIVE)), length);
        let is_nearest = (length - separation).select_lt(length * ROUNDING.sqrt(), is_one_point, zero);
        let has_point = solid.has_faces().select(zero, is_at_edge.select(is_nearest, zero));
        WideSeparation { normal, distance, point: to, has_point, is_least_overlap: distance + shallow }
    }

    /// Clips `incident` against the triangle along `direction`, and returns up to four points that span the clipped
    /// polygon, each with its separation.
    #[inline(always)]
    pub fn clip(
        &self,
        incident: &Face<L>,
        direction: Vec3<L>,
        max_separation: L,
        tolerance: L,
    ) -> [WidePoint<Dim3, L>; 4] {
        let ([origin, second, third], zero) = (self.vertices, max_separation.zero());
        let along = (second - origin).normalized();
        let plane = Plane { origin, normal: self.facing(direction), sides: [along, Wide3::cross(self.normal, along)] };
        let (center, arms) = plane.project(incident, direction);
        let vertices = [
            [zero; 2],
            [(second - origin).dot(along), zero],
            [(third - origin).dot(along), (third - origin).dot(plane.sides[1])],
        ];

        let mut corners: [_; 11] = clipped_edges(
            center,
            arms,
            #[inline(always)]
            |middle, way, [mut enter, mut leave]| {
                for i in 0..3 {
                    let ([x, y], [next_x, next_y]) = (vertices[i], vertices[(i + 1) % 3]);
                    let inside = (next_x - x) * (middle[1] - y) - (next_y - y) * (middle[0] - x);
                    let rate = (next_x - x) * way[1] - (next_y - y) * way[0];
                    let crossing = inside / rate.magnitude().max(zero.splat(f32::MIN_POSITIVE));
                    enter = zero.select_lt(rate, (-crossing).max(enter), enter);
                    leave = zero.select_lt(rate, leave, crossing.min(leave));
                }
                [enter, leave]
            },
        );
        for i in 0..3 {
            corners[8 + i] = corner_within(vertices[i], center, arms);
        }
        let max_separation =
            zero.splat(GLANCING).select_lt(plane.normal.dot(direction), max_separation, zero.splat(f32::MIN));
        plane.spanning_points((corners, center), direction, max_separation, tolerance)
    }
}
