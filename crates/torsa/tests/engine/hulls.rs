//! Convex hulls of points that are repeated, in line, in one plane or nearly flat, against a search of all triples.

use proptest::prelude::*;
use torsa::glam::DVec3;

use crate::geometry::{pose, seeded, vector};
use crate::lab::*;

in_both! {
    hulls_of_lattice_points_are_right,
    hulls_of_full_lattices_are_boxes,
    flat_points_are_refused,
    hulls_of_round_clouds_hold_every_point,
}

/// The hull's triangles, anticlockwise. A tiny jitter settles the ties, and the signs are exact.
fn triangles_by_search(cells: &[[i8; 3]]) -> Vec<[DVec3; 3]> {
    let mut state = 1u64;
    let mut jitter = || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        i128::from(state >> 52)
    };
    let points: Vec<[i128; 3]> = cells.iter().map(|cell| cell.map(|x| (i128::from(x) << 36) + jitter())).collect();
    let height = |[a, b, c]: [usize; 3], point: usize| -> i128 {
        let [u, v, w] = [b, c, point].map(|to| [0, 1, 2].map(|i| points[to][i] - points[a][i]));
        [(0, 1, 2), (1, 2, 0), (2, 0, 1)].map(|(i, j, k)| (u[i] * v[j] - u[j] * v[i]) * w[k]).iter().sum()
    };
    let count = points.len();
    let triples = (0..count).flat_map(|a| (a + 1..count).flat_map(move |b| (a + 1..count).map(move |c| [a, b, c])));
    let faces = triples.filter(|&face| face[1] != face[2] && (0..count).all(|point| height(face, point) <= 0));
    faces.map(|face| face.map(|index| DVec3::from_array(cells[index].map(f64::from)))).collect()
}

fn flatten<D: Dimension>(point: Vec3) -> D::Vector {
    v::<D>(point.x, point.y, point.z)
}

/// From 1 mm to 100 m, and up to a thousand times thinner along y.
fn scale() -> impl Strategy<Value = Vec3> {
    (-3.0..2.0f32, -3.0..0.0f32, 0.2..1.0f32)
        .prop_map(|(size, thinness, depth)| vec3(1.0, 10f32.powf(thinness), depth) * 10f32.powf(size))
}

/// How far the shape reaches along each axis of a turned frame is how far the points do.
fn assert_wraps<D: Dimension>(hull: &Shape<D>, points: &[D::Vector], rotation: D::Rotation, tolerance: f32) {
    let bounds = hull.bounds(&Pose::new(D::Vector::ZERO, rotation));
    for axis in 0..D::AXES {
        let along = || points.iter().map(|&point| rotation.rotate(point).at(axis));
        assert_near!(bounds.min.at(axis), along().fold(f32::MAX, f32::min), tolerance);
        assert_near!(bounds.max.at(axis), along().fold(f32::MIN, f32::max), tolerance);
    }
}

fn hulls_of_lattice_points_are_right<D: Dimension>() {
    let cells = prop::collection::vec([-2..3i8, -2..3i8, -2..3i8], 4..24);
    let targets = prop::collection::vec(vector(1.0), 8);
    proptest!(seeded(), |(cells in cells, scale in scale(), place in pose::<D>(2.0), view in pose::<D>(1.0), targets in targets)| {
        // In the plane, the oracle is the prism of height 1.
        let prism: Vec<_> = cells.iter().flat_map(|&[x, y, _]| [[x, y, 0], [x, y, 1]]).collect();
        let triangles = triangles_by_search(if D::AXES == 2 { &prism } else { &cells });
        let volume_of = |[a, b, c]: &[DVec3; 3]| a.dot(b.cross(*c)) / 6.0;
        let volume: f64 = triangles.iter().map(volume_of).sum();
        let place = Pose::<D>::new(place.position * scale.x, place.rotation);
        let placed = |point: DVec3| place.transform_point(flatten::<D>(point.as_vec3() * scale));
        let points: Vec<_> = cells.iter().map(|cell| placed(DVec3::from_array(cell.map(f64::from)))).collect();
        let built = Shape::<D>::convex_hull(&points);
        if volume < 0.01 {
            prop_assert!(built.is_err());
            return Ok(());
        }
        let hull = built.unwrap();

        // Rounding the points to `f32` moves the faces by this fraction of the thickness.
        let rounding = 1e-5 + 2e-6 * scale.x / scale.y;
        let mass = hull.mass_properties(1.0);
        let cell_volume: f32 = flatten::<D>(scale).components().product();
        assert_near!(mass.mass / cell_volume / volume as f32, 1.0, rounding);
        let center = triangles.iter().map(|it| it.iter().sum::<DVec3>() * volume_of(it)).sum::<DVec3>() / (4.0 * volume);
        assert_near!(mass.center, placed(center), 4.0 * rounding * scale.x);
        assert_wraps(&hull, &points, view.rotation, 1e-4 * scale.x);

        // The faces: a ray toward the centre is stopped where it crosses the last plane.
        let mut lab = Lab::<D>::default();
        lab.fix(ColliderOptions::new(hull), Pose::IDENTITY);
        lab.refresh_queries();
        for target in targets {
            let way = target.with_z(if D::AXES == 2 { 0.0 } else { target.z }).as_dvec3().normalize() * 8.0;
            let planes = triangles.iter().map(|&[a, b, c]| ((b - a).cross(c - a), a)).filter(|(normal, _)| normal.dot(way) > 0.0);
            let fraction = planes.map(|(normal, corner)| normal.dot(corner - center) / normal.dot(way)).fold(1.0, f64::min);
            let (from, to) = (placed(center + way), placed(center));
            let hit = lab.queries().cast_ray(from, to - from, f32::INFINITY, &|_| true).unwrap();
            assert_near!(hit.distance / (to - from).length(), 1.0 - fraction as f32, 4.0 * rounding);
        }
    });
}

fn hulls_of_full_lattices_are_boxes<D: Dimension>() {
    let shuffled = (2..7usize).prop_flat_map(|count| {
        let coordinate = move |index: usize, axis: usize| (index / count.pow(axis as u32) % count) as f32;
        let point = |index| D::Vector::from_fn(|axis| coordinate(index, axis) / (count - 1) as f32 - 0.5);
        Just((0..2 * count.pow(D::AXES as u32)).map(point).collect::<Vec<_>>()).prop_shuffle()
    });
    proptest!(seeded(), |(lattice in shuffled, scale in scale(), place in pose::<D>(1.0))| {
        let size = flatten::<D>(scale);
        let points: Vec<_> = lattice.iter().map(|&point| place.rotation.rotate(point * size)).collect();
        let hull = Shape::<D>::convex_hull(&points).unwrap();
        let [found, expected] = [&hull, &Shape::cuboid(size)].map(|shape| shape.mass_properties(1.0));
        let rounding = 1e-5 + 1e-6 * scale.x / scale.y;
        assert_near!(found.mass / expected.mass, 1.0, rounding);
        let [found, expected] = [found, expected].map(|it| Tensor::<D>::principal(it.inertia).1 * (1.0 / it.mass));
        assert_near!(found, expected, 4.0 * rounding * expected.length());

        // Each face is drawn as a ring of four edges.
        let mut edges = 0;
        hull.outline(|_, _| edges += 1);
        prop_assert_eq!(edges, if D::AXES == 2 { 4 } else { 24 });
    });
}

fn flat_points_are_refused<D: Dimension>() {
    proptest!(seeded(), |(cloud in prop::collection::vec(vector(1.0), 0..20), scale in scale(), place in pose::<D>(5.0))| {
        let placed = |point: &Vec3| place.transform_point(flatten::<D>(point.with_y(0.0))) * scale.x;
        prop_assert!(Shape::<D>::convex_hull(&cloud.iter().map(placed).collect::<Vec<_>>()).is_err());
    });
}

fn hulls_of_round_clouds_hold_every_point<D: Dimension>() {
    let config = ProptestConfig { cases: 100, ..seeded() };
    proptest!(config, |(cloud in prop::collection::vec(vector(1.0), 20..1000), scale in scale(), place in pose::<D>(1.0), view in pose::<D>(1.0))| {
        let on_rim = |point: &Vec3| Some(place.rotation.rotate(flatten::<D>(*point).direction()? * flatten::<D>(scale)));
        let points: Vec<_> = cloud.iter().filter_map(on_rim).collect();
        assert_wraps(&Shape::<D>::convex_hull(&points).unwrap(), &points, view.rotation, 1e-4 * scale.x);
    });
}
