//! The wide narrow phase agrees with the plain one.

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};

use super::*;
use crate::contacts::collide::{MIN_LIKENESS, SAME_PARTS_LIKENESS};
use crate::contacts::lanes::LaneList;
use crate::geometry::shape::{Convex, Part, around_circle};
use crate::geometry::sweep::{Path, SweptConvex};
use crate::geometry::triangles::SHALLOW_FRACTION;
use crate::math::{Dim2, Dim3, Linear, Pose, Spatial};

const MARGIN: f32 = 0.02;
const TOLERANCE: f32 = 0.0005;
const CASES: u32 = 4000;

fn numbers<V: Linear>(size: f32) -> impl Strategy<Value = V> {
    [-size..size, -size..size, -size..size].prop_map(|all| V::from_fn(|i| all[i]))
}

/// A ball, a capsule, a box or a rounded box; or a triangle in 3D, or a polygon of up to eight sides in 2D.
fn convex<D: Dimension>() -> impl Strategy<Value = Convex<D>> {
    (0..6, numbers::<D::Vector>(1.0), 0.05..0.5f32, 3..=8usize).prop_map(|(kind, size, radius, sides)| {
        let half = size.map_each(|it| 0.05 + it.abs());
        let up = D::Vector::axis(1) * half.at(1);
        match kind {
            0 => Convex { radius, ..Convex::point() },
            1 => Convex { radius, ..Convex::simplex(&[-up, up]) },
            2 => Convex::cuboid(half),
            3 => Convex { radius, ..Convex::cuboid(half) },
            _ if D::AXES == 3 => Convex::simplex(&[-up, up, half]),
            _ => {
                let corner = |(cos, sin)| D::Vector::from_fn(|i| [cos + radius * sin, sin][i] * half.at(i));
                Convex::new(D::Core::hull(&around_circle(sides).map(corner).collect::<Vec<_>>()).unwrap(), 0.0)
            }
        }
    })
}

/// A rotation that often leaves faces parallel, or nearly so.
fn turn<D: Dimension>() -> impl Strategy<Value = D::Rotation> {
    (numbers::<D::Angular>(3.0), prop::sample::select(&[0.0, 1e-3, 0.02, 1.0, 1.0][..]))
        .prop_map(|(angle, scale)| D::Rotation::exp(angle * scale))
}

/// Compares the wide builder with the plain one, and returns whether the wide builder had an outcome.
fn compare<D: Dimension>(swept: &SweptPair<D>, method: Method) -> bool {
    let SweptPair { a, b } = swept;
    let builder = ManifoldBuilder::<D> {
        offset: -a.path.start.position,
        motions: [a, b].map(|it| Spatial::new(it.path.shift, it.path.turn)),
        margin: MARGIN,
        tolerance: TOLERANCE,
        slack: 0.01,
        phantom_separation: 0.0,
    };
    let mut wide = WideBuilder::<D, f32>::new(0.0);
    wide.stage(0, method, &builder, swept);
    wide.build(method);
    if !wide.has_outcome(0) {
        return false;
    }
    let (mut found, mut expected) = (Vec::new(), Vec::new());
    builder.build([&Part::whole(a.convex), &Part::whole(b.convex)], swept, &mut Default::default(), &mut expected);
    let distance = swept.at_start(f32::MAX, &mut Default::default()).separation.distance;
    if let Outcome::Apart(axis) = wide.outcome(0, builder.offset, &mut found) {
        assert!(axis.separation <= distance + 1e-4, "{} is more than {distance}", axis.separation);
    }
    if found.is_empty() {
        assert!(expected.is_empty());
        return true;
    }
    let ([found], [expected]) = (&found[..], &expected[..]) else { panic!("{found:?} is not {expected:?}") };
    // A face whose separation is within the tolerance of the nearest points' may take their place.
    assert!(found.is_on_face || found.normal.dot(expected.normal) > 0.999, "{found:?} is not {expected:?}");
    // In a shallow overlap, a triangle's own normal replaces any other.
    let is_shallow = (-SHALLOW_FRACTION * b.convex.extent..distance.min(0.0)).contains(&found.least_separation());
    let stands_in = method == Method::Cores(Kernel::Triangle) && found.is_on_face && is_shallow;
    assert!(
        stands_in || (found.least_separation() - distance).abs() <= 2.0 * TOLERANCE,
        "{found:?} is not at {distance}"
    );
    for point in found.points() {
        let from_b = b.convex.separation(
            &Convex::point(),
            &b.path.start.relative(&Pose::at(point.arm)),
            1.0,
            &mut Default::default(),
        );
        assert!(
            from_b.distance.abs() <= TOLERANCE + 0.01 * b.convex.radius
                || b.convex.radius > 0.0 && from_b.distance < 0.0,
            "{point:?} is off B"
        );
    }
    // From a patch of many points, the two builders may keep different ones.
    if expected.points().len() < 4 && found.normal.dot(expected.normal) > FACE_COSINE {
        for point in expected.points() {
            let is_like = |own: &_| {
                let crate::contacts::manifold::ManifoldPoint::<D> { arm, separation, .. } = *own;
                (arm - point.arm).length() < 0.01 && (separation - point.separation).abs() < 2.0 * TOLERANCE
            };
            assert!(found.points().iter().any(is_like), "{found:?} is not {expected:?}");
        }
    }
    compare_renewals(&mut wide, found, &builder);
    true
}

/// Compares the wide renewal with the plain one. The old manifold is a displaced and loaded copy of `fresh`.
fn compare_renewals<D: Dimension>(wide: &mut WideBuilder<D, f32>, fresh: &Manifold<D>, builder: &ManifoldBuilder<D>) {
    let mut old = *fresh;
    for (index, point) in old.points_mut().iter_mut().enumerate() {
        point.arm = point.arm * 0.9 + builder.motions[1].linear * 20.0;
        point.force = (1 << index) as f32;
    }
    old.normal = (old.normal + builder.motions[1].linear * 40.0).direction().unwrap();
    let mut expected = *fresh;
    if fresh.normal.dot(old.normal) + SAME_PARTS_LIKENESS > MIN_LIKENESS {
        expected.inherit(&old);
        if expected.time == 0.0 && expected.is_on_face {
            expected.center_in_step(wide.movers[1].radius, builder.motions);
        }
    }
    let mut renewal = WideRenewal::new(0.0);
    let mut list = LaneList::default();
    list.take_lane(None);
    list.lane(0).set(&old);
    renewal.stage_old(0, list.lane(0), builder.offset);
    renewal.renew(wide);
    renewal.store(wide, 0, list.lane(0));
    let numbers = |it: &Manifold<D>| {
        let points: Vec<_> = it.points().iter().map(|point| (point.arm, point.separation, point.force)).collect();
        (it.normal, it.offset, it.time, it.is_on_face, points)
    };
    assert_eq!(numbers(&list.lane(0).get()), numbers(&expected));
}

fn agrees_with_the_plain_builder<D: Dimension>() {
    let config =
        ProptestConfig { cases: CASES, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() };
    let poses = (numbers::<D::Angular>(3.0), turn::<D>(), numbers::<D::Vector>(1.0), -0.01..0.04f32);
    let motion = (numbers::<D::Vector>(0.015), numbers::<D::Angular>(0.005));
    let (taken, decided) = (std::cell::Cell::new(0), std::cell::Cell::new(0));
    let result =
        TestRunner::new(config).run(&([convex::<D>(), convex::<D>()], poses, motion), |([a, b], poses, motion)| {
            let method = if a.extent + b.extent == 0.0 {
                Some(Method::Balls)
            } else {
                a.core.kernel(&b.core).map(Method::Cores)
            };
            let ((angle, turn, way, separation), Some(method)) = (poses, method) else { return Ok(()) };
            // B is moved along the normal until the shapes have the chosen separation.
            let far = Pose::new(way.direction().unwrap_or(D::Vector::axis(0)) * 5.0 * way.length().sqrt(), turn);
            let apart = a.separation(&b, &far, f32::MAX, &mut Default::default());
            let frame = D::Rotation::exp(angle);
            let of_a = Pose::new(-frame.rotate(far.position + apart.normal * (separation - apart.distance)), frame);
            let of_b = Pose::new(D::Vector::ZERO, frame.compose(turn));
            let swept = SweptPair {
                a: SweptConvex { convex: &a, path: Path::straight(of_a, D::Vector::ZERO) },
                b: SweptConvex { convex: &b, path: Path { turn: motion.1, ..Path::straight(of_b, motion.0) } },
            };
            taken.set(taken.get() + 1);
            decided.set(decided.get() + u32::from(compare(&swept, method)));
            Ok(())
        });
    result.unwrap();
    assert!(2 * taken.get() > CASES && 3 * decided.get() > taken.get(), "it decided {decided:?} of {taken:?}");
}

#[test]
fn agrees_with_the_plain_builder_in_the_plane() {
    agrees_with_the_plain_builder::<Dim2>();
}

#[test]
fn agrees_with_the_plain_builder_in_space() {
    agrees_with_the_plain_builder::<Dim3>();
}
