//! The depth of an overlap is the least one, against a search of separating axes.

use proptest::prelude::*;

use crate::geometry::{pose, seeded, vector};
use crate::lab::*;

in_both! {
    boxes_overlap_by_the_least_depth,
    boxes_in_line_overlap_by_the_least_depth,
    hulls_and_capsules_overlap_by_the_least_depth,
}

/// Lengths of about a metre agree within this.
const TOLERANCE: f32 = 2e-4;

fn reported_distance<D: Dimension>(a: &Shape<D>, b: &Shape<D>, pose: Pose<D>) -> f32 {
    let mut lab = Lab::<D>::default();
    lab.fix(ColliderOptions::new(a.clone()), Pose::IDENTITY);
    lab.refresh_queries();
    let mut distance = f32::NAN;
    lab.queries().for_each_nearby(b, pose, 100.0, &|_| true, |hit| distance = hit.distance);
    distance
}

/// The corners of a shape, and the directions of its edges. The plane's shapes are prisms along z.
struct Polytope {
    corners: Vec<Vec3>,
    edges: Vec<Vec3>,
}

impl Polytope {
    fn of<D: Dimension>(core: &Shape<D>, pose: Pose<D>) -> Self {
        let placed = |point| {
            let point = pose.transform_point(point);
            Vec3::from_fn(|axis| if axis < D::AXES { point.at(axis) } else { 0.0 })
        };
        let mut polytope = Self { corners: Vec::new(), edges: vec![Vec3::Z] };
        core.outline(|start, end| {
            polytope.corners.extend([placed(start), placed(end)]);
            polytope.edges.push(placed(end) - placed(start));
        });
        polytope.corners.sort_by(|a, b| a.to_array().partial_cmp(&b.to_array()).unwrap());
        polytope.corners.dedup();
        polytope
    }

    fn reach(&self, axis: Vec3) -> f32 {
        self.corners.iter().map(|corner| corner.dot(axis)).fold(f32::MIN, f32::max)
    }
}

/// The best axis is a face's normal or is across an edge of each, so it is across two edges of some kind.
fn least_depth<D: Dimension>(a: &Shape<D>, b: &Shape<D>, pose: Pose<D>) -> f32 {
    let (a, b) = (Polytope::of(a, Pose::IDENTITY), Polytope::of(b, pose));
    let edges = || a.edges.iter().chain(&b.edges);
    let axes = edges().flat_map(|u| edges().filter_map(|w| u.cross(*w).try_normalize()));
    axes.filter(|axis| D::AXES == 3 || axis.z == 0.0)
        .map(|axis| a.reach(axis) + b.reach(-axis))
        .fold(f32::MAX, f32::min)
}

fn assert_least<D: Dimension>(a: &Shape<D>, core: &Shape<D>, radius: f32, pose: Pose<D>) {
    let depth = least_depth(a, core, pose);
    let b = if radius > 0.0 { core.clone().rounded(radius) } else { core.clone() };
    if depth > 0.0 {
        assert_near!(-reported_distance(a, &b, pose), depth + radius, TOLERANCE, a, b, pose);
    }
}

fn cuboid<D: Dimension>() -> impl Strategy<Value = Shape<D>> {
    [0.1..3.0f32, 0.1..3.0, 0.1..3.0].prop_map(|[x, y, z]| block::<D>(x, y, z).shape)
}

fn boxes_overlap_by_the_least_depth<D: Dimension>() {
    let config = ProptestConfig { cases: 10_000, ..seeded() };
    proptest!(config, |(a in cuboid::<D>(), b in cuboid::<D>(), pose in pose::<D>(1.2))| assert_least(&a, &b, 0.0, pose));
}

/// Whole sizes and places, and eighths of a turn, make corners coincide and faces lie in one plane.
fn boxes_in_line_overlap_by_the_least_depth<D: Dimension>() {
    let whole = |range: std::ops::Range<i8>| {
        [range.clone(), range.clone(), range].prop_map(|all| D::Vector::from_fn(|axis| all[axis].into()))
    };
    let config = ProptestConfig { cases: 5000, ..seeded() };
    proptest!(config, |(a in whole(1..4), b in whole(1..4), place in whole(-2..3), eighths in 0..4u8)| {
        let rotation = turned::<D>(0.0, 0.0, f32::from(eighths) * std::f32::consts::FRAC_PI_4).rotation;
        assert_least(&Shape::<D>::cuboid(a), &Shape::cuboid(b), 0.0, Pose::new(place * 0.5, rotation));
    });
}

fn hulls_and_capsules_overlap_by_the_least_depth<D: Dimension>() {
    let cloud = || {
        let flatten = |point: Vec3| v::<D>(point.x, point.y, point.z);
        prop::collection::vec(vector(1.0).prop_map(flatten), 5..10)
    };
    proptest!(seeded(), |(a in cloud(), b in cloud(), pose in pose::<D>(0.7), radius in 0.05..0.3f32)| {
        let hull = Shape::<D>::convex_hull(&a).unwrap();
        assert_least(&hull, &Shape::convex_hull(&b).unwrap(), 0.0, pose);
        assert_least(&hull, &Shape::segment(b[0], b[1]), radius, pose);
    });
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, ..seeded() })]

    /// A curved side has no list of axes, but none of many directions may be better than the one that is found.
    #[test]
    fn round_solids_overlap_by_the_least_depth(a in vector(1.0), b in vector(1.0), is_cone: bool, pose in pose::<Dim3>(0.5)) {
        let (a, b) = (a.abs() + 0.1, b.abs() + 0.1);
        let first = Shape::cylinder(a.x, 2.0 * a.y);
        let second = if is_cone { Shape::cone(b.x, 2.0 * b.y) } else { Shape::cuboid(2.0 * b) };
        let depth_along = |axis: Vec3| {
            let view = Pose::new(Vec3::ZERO, Quat::from_rotation_arc(axis, Vec3::Y));
            first.bounds(&view).max.y - second.bounds(&(view * pose)).min.y
        };
        let spiral = (0..4000).map(|i| {
            let (height, (sin, cos)) = ((i as f32 + 0.5) / 2000.0 - 1.0, (i as f32 * 2.399_963).sin_cos());
            vec3(cos, 0.0, sin) * (1.0 - height * height).sqrt() + Vec3::Y * height
        });
        let sampled = spiral.map(depth_along).fold(f32::MAX, f32::min);
        if sampled > 0.1 {
            let depth = -reported_distance(&first, &second, pose);
            // The directions are 0.06 rad apart, and the solids reach 2 m.
            prop_assert!((sampled - 0.1..sampled + 1e-3).contains(&depth), "{depth} against {sampled}");
        }
    }
}
