//! Distances, casts and mass properties, against `parry`.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::lab::*;

pub fn seeded() -> ProptestConfig {
    ProptestConfig {
        cases: 1500,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    }
}

pub fn vector(size: f32) -> impl Strategy<Value = Vec3> {
    [-size..size, -size..size, -size..size].prop_map(Vec3::from_array)
}

/// Turned any way, and within `size` of the origin along each axis.
pub fn pose<D: Dimension>(size: f32) -> impl Strategy<Value = Pose<D>> {
    (vector(size), vector(std::f32::consts::PI)).prop_map(|(place, angle)| {
        Pose::new(v::<D>(place.x, place.y, place.z), D::Rotation::exp(D::Angular::from_fn(|axis| angle[axis])))
    })
}

macro_rules! against_parry {
    ($module:ident, $parry:ident, $dimension:ty, $flat:expr, $angle:expr, $inertia:expr, $hull:expr, $mass:expr, $($more:expr),*) => {
        mod $module {
            use $parry::math::{Pose as Place, Vector};
            use $parry::query::{self, Ray, ShapeCastOptions};
            use $parry::shape::SharedShape;

            use super::*;

            type D = $dimension;

            fn theirs(vector: Vec3) -> Vector {
                Vector::from_array($flat(vector).to_array())
            }

            fn shape() -> impl Strategy<Value = (Shape<D>, SharedShape)> {
                (any::<prop::sample::Index>(), vector(0.9), prop::collection::vec(vector(1.0), 10)).prop_map(|(pick, size, cloud)| {
                    let size = size.abs() + 0.1;
                    let half = theirs(size);
                    let hull = Shape::convex_hull(&cloud.iter().map(|&point| $flat(point)).collect::<Vec<_>>()).unwrap();
                    let cloud: Vec<_> = cloud.into_iter().map(theirs).collect();
                    let inner_shape = $hull(&cloud);
                    let all = [
                        (Shape::ball(size.x), SharedShape::ball(size.x)),
                        (Shape::cuboid($flat(size) * 2.0), SharedShape::new($parry::shape::Cuboid::new(half))),
                        (Shape::capsule(size.x, 2.0 * size.y), SharedShape::capsule_y(size.y, size.x)),
                        (hull.clone(), SharedShape::new(inner_shape.clone())),
                        (hull.rounded(0.2), SharedShape::new($parry::shape::RoundShape { inner_shape, border_radius: 0.2 })),
                        $($more(size)),*
                    ];
                    pick.get(&all).clone()
                })
            }

            fn pose() -> impl Strategy<Value = (Pose<D>, Place)> {
                (vector(1.5), vector(3.0)).prop_map(|(position, angle)| {
                    let (ours, angle) = $angle(angle);
                    (Pose::new($flat(position), ours), Place::new(theirs(position), angle))
                })
            }

            /// Parry's inertia, at a density of 2, for the hull of a shape's outline.
            fn finely_faceted(shape: &Shape<D>) -> <D as Dimension>::Angular {
                let mut points = Vec::new();
                shape.outline(|start, _| points.push(Vector::from_array(start.to_array())));
                $inertia(SharedShape::new($hull(&points)).mass_properties(2.0).principal_inertia())
            }

            fn world_of(shape: &Shape<D>, pose: Pose<D>) -> Lab<D> {
                Lab::default().with(|lab| _ = lab.fix(ColliderOptions::new(shape.clone()), pose)).with(|lab| lab.refresh_queries())
            }

            proptest! {
                #![proptest_config(seeded())]

                #[test]
                fn distances_agree(a in shape(), b in shape(), at_a in pose(), at_b in pose()) {
                    let mut found = None;
                    world_of(&a.0, at_a.0).queries().for_each_nearby(&b.0, at_b.0, 100.0, &|_| true, |hit| found = Some(hit));
                    let (hit, expected) = (found.unwrap(), query::distance(&at_a.1, &*a.1, &at_b.1, &*b.1).unwrap());
                    // Parry's search can end early, so its distance is a bound from above. The gap between the
                    // shapes' supports along our normal is one from below.
                    let normal = Vector::from_array(hit.normal.to_array());
                    let reach = |shape: &SharedShape, place, way| shape.as_support_map().unwrap().support_point(place, way).dot(normal);
                    assert_near!(hit.distance, reach(&b.1, &at_b.1, -normal) - reach(&a.1, &at_a.1, normal), 2e-3);
                    prop_assert!((-1e-3..2e-2).contains(&(expected - hit.distance.max(0.0))));
                    // Moving out by the depth along the normal must part them.
                    let way = hit.normal * (0.01 - hit.distance.min(0.0));
                    let parted = Place { translation: at_b.1.translation + Vector::from_array(way.to_array()), ..at_b.1 };
                    prop_assert!(query::distance(&at_a.1, &*a.1, &parted, &*b.1).unwrap() > 0.005);
                }

                #[test]
                fn rays_agree(a in shape(), at_a in pose(), from in vector(1.0), to in vector(1.5)) {
                    let origin = from + Vec3::X * 6.0;
                    let way = $flat(to - origin).normalize();
                    let ours = world_of(&a.0, at_a.0).queries().cast_ray($flat(origin), way, 20.0, &|_| true);
                    let expected = a.1.cast_ray_and_get_normal(&at_a.1, &Ray::new(theirs(origin), Vector::from_array(way.to_array())), 20.0, true);
                    // A ray that grazes may go either way.
                    let along = Vector::from_array(way.to_array());
                    let goes_in = |distance: f32| a.1.contains_point(&at_a.1, theirs(origin) + along * (distance + 0.02));
                    if let Some(expected) = expected.filter(|hit| hit.normal.dot(along) < -0.2 && goes_in(hit.time_of_impact)) {
                        assert_near!(ours.unwrap().distance, expected.time_of_impact, 5e-3);
                    }
                    prop_assert!(expected.is_some() || ours.is_none_or(|hit| hit.normal.dot(way) > -0.2));
                }

                #[test]
                fn shape_casts_agree(a in shape(), b in shape(), at_a in pose(), at_b in pose()) {
                    let (start, place) = (Pose { position: at_b.0.position + $flat(Vec3::X * 8.0), ..at_b.0 }, Place { translation: at_b.1.translation + theirs(Vec3::X * 8.0), ..at_b.1 });
                    let ours = world_of(&a.0, at_a.0).queries().cast_shape(&b.0, start, $flat(-Vec3::X), 20.0, &|_| true);
                    let expected = query::cast_shapes(&at_a.1, Vector::ZERO, &*a.1, &place, theirs(-Vec3::X), &*b.1, ShapeCastOptions::with_max_time_of_impact(20.0)).unwrap();
                    if let Some(expected) = expected.filter(|hit| (at_a.1.rotation * hit.normal1).x > 0.2) {
                        assert_near!(ours.unwrap().distance, expected.time_of_impact, 1e-2);
                    }
                    prop_assert!(expected.is_some() || ours.is_none_or(|hit| hit.normal.x < 0.2));
                }

                #[test]
                fn mass_properties_agree(a in shape()) {
                    // Parry leaves the rounding out.
                    if !matches!(a.0.to_data().unwrap(), ShapeData::Rounded { .. }) {
                        let (ours, expected) = (a.0.mass_properties(2.0), $mass(&a.1));
                        assert_near!(ours.mass, expected.mass(), 1e-4 * ours.mass);
                        prop_assert!(Vector::from_array(ours.center.to_array()).distance(expected.local_com) < 1e-3);
                        let moments = Tensor::<D>::principal(ours.inertia).1;
                        // Parry's plane capsule puts each cap's centre of mass where a hemisphere has it.
                        let is_plane_capsule = D::AXES == 2 && matches!(a.0.to_data().unwrap(), ShapeData::Capsule { .. });
                        let expected = if is_plane_capsule { finely_faceted(&a.0) } else { $inertia(expected.principal_inertia()) };
                        assert_near!(moments, expected, if is_plane_capsule { 2e-2 } else { 2e-3 } * Linear::length(moments));
                    }
                }
            }
        }
    };
}

against_parry!(
    plane,
    parry2d,
    Dim2,
    Vec3::truncate,
    |angle: Vec3| (Rotation2::radians(angle.z), angle.z),
    f32::from,
    |cloud: &[Vector]| parry2d::shape::ConvexPolygon::from_convex_polyline_unmodified(
        parry2d::transformation::convex_hull(cloud)
    )
    .unwrap(),
    |shape: &SharedShape| shape.mass_properties(2.0),
);
against_parry!(
    space,
    parry3d,
    Dim3,
    Vec3::from,
    |angle: Vec3| (Quat::from_scaled_axis(angle), theirs(angle)),
    |moments: Vector| Vec3::from_array(moments.to_array().with(|it| it.sort_by(f32::total_cmp))),
    |cloud: &[Vector]| parry3d::shape::ConvexPolyhedron::from_convex_hull(cloud).unwrap(),
    // Parry's polyhedron merges faces that are only nearly flat, and loses some volume by it.
    |shape: &SharedShape| match shape
        .as_convex_polyhedron()
        .map(|hull| parry3d::transformation::convex_hull(hull.points()))
    {
        Some((points, faces)) => parry3d::mass_properties::MassProperties::from_convex_polyhedron(2.0, &points, &faces),
        None => shape.mass_properties(2.0),
    },
    |size: Vec3| (Shape::cylinder(size.x, 2.0 * size.y), SharedShape::cylinder(size.y, size.x)),
    |size: Vec3| (Shape::cone(size.x, 2.0 * size.y), SharedShape::cone(size.y, size.x))
);

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, ..seeded() })]

    /// Points on a coarse lattice are often equal, in line or in one plane.
    #[test]
    fn hull_and_mesh_builders_take_any_points(
        lattice in prop::collection::vec([-2..3i8, -2..3i8, -2..3i8], 0..24),
        scale in prop::sample::select(vec![Vec3::ONE, vec3(1e-6, 1.0, 1.0), Vec3::splat(1e-20), vec3(1e12, 1.0, 1e-3), Vec3::splat(0.1), Vec3::NAN]),
        noise in vector(1e-6),
        indices in prop::collection::vec([0..24u32, 0..24u32, 0..24u32], 0..12),
    ) {
        let points: Vec<_> = lattice.iter().zip(0..).map(|(cell, i)| (Vec3::from_array(cell.map(f32::from)) + noise * (i % 3) as f32) * scale).collect();
        if let Ok(hull) = Shape::<Dim3>::convex_hull(&points) {
            let bounds = hull.bounds(&Pose::IDENTITY);
            prop_assert!(points.iter().all(|point| (point.clamp(bounds.min, bounds.max) - point).abs().cmple(1e-3 * scale).all()));
        }
        if let Ok(hull) = Shape::<Dim2>::convex_hull(&points.iter().map(|point| point.truncate()).collect::<Vec<_>>()) {
            prop_assert!(hull.mass_properties(1.0).mass >= 0.0);
        }
        let is_in_range = indices.as_flattened().iter().all(|&index| (index as usize) < points.len());
        prop_assert!(Shape::triangle_mesh(&points, &indices).is_err() || is_in_range);

        let wrapped: Vec<_> = indices.iter().map(|ids| ids.map(|id| id % points.len().max(1) as u32)).collect();
        if !points.is_empty() {
            check_mesh(&points, &wrapped)?;
        }
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn distances_from_a_triangle_agree(
        corners in [vector(1.5), vector(1.5), vector(1.5)],
        ends in [vector(1.5), vector(1.5)],
        is_ball in any::<bool>(),
    ) {
        use parry3d::math::{Pose as Place, Vector};
        use parry3d::shape::{Segment, Triangle};
        const RADIUS: f32 = 0.05;

        let [a, b, c] = corners;
        prop_assume!((b - a).cross(c - a).length() > 0.1);
        let span = if is_ball { Vec3::ZERO } else { ends[1] - ends[0] };
        let shape = if is_ball { Shape::ball(RADIUS) } else { Shape::capsule(RADIUS, span.length()) };
        let rotation = Quat::from_rotation_arc(Vec3::Y, span.normalize_or(Vec3::Y));
        let mut lab = Lab::<Dim3>::default();
        lab.fix(ColliderOptions::new(Shape::triangle_mesh(&corners, &[[0, 1, 2]]).unwrap()), Pose::IDENTITY);
        lab.refresh_queries();
        let mut found = None;
        lab.queries().for_each_nearby(&shape, Pose::new(ends[0] + 0.5 * span, rotation), 100.0, &|_| true, |hit| found = Some(hit));

        let [a, b, c, start, end] = [a, b, c, ends[0], ends[0] + span].map(|it| Vector::from_array(it.to_array()));
        let (triangle, core) = (Triangle::new(a, b, c), Segment::new(start, end));
        let expected = parry3d::query::distance(&Place::IDENTITY, &triangle, &Place::IDENTITY, &core).unwrap();
        assert_near!((found.unwrap().distance + RADIUS).max(0.0), expected, 2e-3);
    }
}

/// A mesh keeps each plain triangle that it is given, and makes up none.
fn check_mesh(points: &[Vec3], indices: &[[u32; 3]]) -> Result<(), TestCaseError> {
    let mesh = Shape::triangle_mesh(points, indices);
    if !points.iter().all(|point| point.is_finite()) {
        prop_assert!(mesh.is_err());
        return Ok(());
    }
    let mut kept = Vec::new();
    mesh.iter().for_each(|mesh| mesh.triangles(|corners| kept.push(corners)));
    let given: Vec<_> = indices.iter().map(|ids| ids.map(|id| points[id as usize])).collect();
    let size = points.iter().map(|point| point.abs().max_element()).fold(0.0, f32::max);
    // Welding moves a vertex by no more than rounding does.
    let is_same = |a: &[Vec3; 3], b: &[Vec3; 3]| {
        a.iter().all(|corner| b.iter().any(|other| corner.abs_diff_eq(*other, 1e-5 * size)))
    };
    for triangle @ &[a, b, c] in &given {
        // Neither a sliver nor a speck, and with an area that an `f32` can hold.
        let is_plain = (b - a).cross(c - a).length() > 1e-2 * size * size && (1e-3..1e3).contains(&size);
        prop_assert!(!is_plain || kept.iter().any(|own| is_same(triangle, own)), "{triangle:?} is lost: {mesh:?}");
    }
    for triangle in &kept {
        prop_assert!(given.iter().any(|own| is_same(triangle, own)), "{triangle:?} was not given");
    }
    Ok(())
}
