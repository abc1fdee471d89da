//! Distance and depth between two cuboids, by their fifteen separating axes (Gottschalk, Lin and Manocha 1996).

use glam::{Vec3, Vec3A, Vec3Swizzles};

use crate::geometry::shape::Separation;
use crate::math::{Dim3, Pose, greatest};

/// Edges that cross at a smaller squared sine have no reliable normal, so a face's normal is used instead.
pub const PARALLEL_EDGES: f32 = 1e-6;
/// The margin by which a later axis must beat the best so far, as a fraction of the smaller cuboid's size. It keeps
/// rounding from choosing the axis.
pub const PREFERENCE_FRACTION: f32 = 1e-5;

/// The separation of two cuboids with half sizes `a` and `b`. Returns `None` if the best axis does not lead to the
/// nearest points, as between two corners.
#[inline]
pub fn separation(a: Vec3, b: Vec3, pose: &Pose<Dim3>, limit: f32) -> Option<Separation<Dim3>> {
    let turn = Dim3::matrix(pose.rotation);
    let axes_of_b = [turn.x_axis, turn.y_axis, turn.z_axis].map(Vec3A::from);
    let spans = axes_of_b.map(Vec3A::abs);
    let preference = PREFERENCE_FRACTION * a.max_element().min(b.max_element());
    let center = Vec3A::from(pose.position);
    let half = Vec3A::from(a);
    let corner_of_b = |up: Vec3| b.copysign(-turn.mul_transpose_vec3(up));

    let over_a = center.abs() - half - (spans[0] * b.x + spans[1] * b.y + spans[2] * b.z);
    let (face_of_a, separation_of_a) = greatest(over_a.to_array().into_iter());
    let normal_of_a = Vec3::AXES[face_of_a] * pose.position[face_of_a].signum();
    if separation_of_a > limit {
        return Some(Separation { normal: normal_of_a, distance: separation_of_a, point: pose.position });
    }

    let center_in_b = turn.mul_transpose_vec3(pose.position);
    let over_b = center_in_b.abs() - b - Vec3::from_array(spans.map(|span| Vec3::from(span).dot(a)));
    let (face_of_b, separation_of_b) = greatest(over_b.to_array().into_iter());
    let normal_of_b = Vec3::from(axes_of_b[face_of_b]) * center_in_b[face_of_b].signum();
    if separation_of_b > limit {
        return Some(Separation { normal: normal_of_b, distance: separation_of_b, point: pose.position });
    }

    // Lane i is for the cross product of A's axis i with one axis of B.
    let mut over_edges = [[0.0; 3]; 3];
    for j in 0..3 {
        let (axis, span, k, l) = (axes_of_b[j], spans[j], (j + 1) % 3, (j + 2) % 3);
        let apart = (center.zxy() * axis.yzx() - center.yzx() * axis.zxy()).abs();
        let widths = half.yzx() * span.zxy() + half.zxy() * span.yzx() + spans[l] * b[k] + spans[k] * b[l];
        let squared_sine = axis.yzx() * axis.yzx() + axis.zxy() * axis.zxy();
        let separations = (apart - widths) / squared_sine.map(f32::sqrt);
        over_edges[j] =
            Vec3A::select(squared_sine.cmpgt(Vec3A::splat(PARALLEL_EDGES)), separations, Vec3A::MIN).to_array();
    }
    let (edges, separation_of_edges) = greatest(over_edges.as_flattened().iter().copied());

    if separation_of_edges > separation_of_a.max(separation_of_b) + preference {
        let (i, j) = (edges % 3, edges / 3);
        let (along_a, along_b) = (Vec3::AXES[i], Vec3::from(axes_of_b[j]));
        let cross = along_a.cross(along_b);
        let normal = cross * (cross.dot(pose.position).signum() / cross.length());
        let middle_of_a = a.copysign(normal) * (Vec3::ONE - along_a);
        let middle_of_b = turn * (corner_of_b(normal) * (Vec3::ONE - Vec3::AXES[j])) + pose.position;
        let between = middle_of_b - middle_of_a;
        let [on_a, on_b] = [along_b, along_a].map(|edge| between.cross(edge).dot(cross) / cross.length_squared());
        let distance = between.dot(normal);
        let is_found = distance > limit || (on_a.abs() <= a[i]) & (on_b.abs() <= b[j]);
        is_found.then_some(Separation { normal, distance, point: middle_of_b + along_b * on_b })
    } else if separation_of_b > separation_of_a + preference {
        let point = a.copysign(normal_of_b) + normal_of_b * separation_of_b;
        let is_on_face = turn.mul_transpose_vec3(point - pose.position).abs().cmple(b + Vec3::AXES[face_of_b] * b);
        is_on_face.all().then_some(Separation { normal: normal_of_b, distance: separation_of_b, point })
    } else {
        let point = turn * corner_of_b(normal_of_a) + pose.position;
        let is_on_face = (point * (Vec3::ONE - Vec3::AXES[face_of_a])).abs().cmple(a);
        is_on_face.all().then_some(Separation { normal: normal_of_a, distance: separation_of_a, point })
    }
}
