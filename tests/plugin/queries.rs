//! Rays that go through everything, boxes of bounds, and sliding shapes, against plain geometry.

use std::f32::consts::{FRAC_PI_4, FRAC_PI_6, SQRT_2};

use bevy_torsa::Slide;

use crate::game::*;

in_both!(
    ray_meets_each_collider_once_and_nearest_first,
    ray_through_all_obeys_its_length_and_its_filter,
    bounds_are_those_of_the_turned_shape,
    bounds_follow_a_moving_body_and_obey_the_filter,
    slide_goes_all_the_way_when_nothing_is_in_it,
    slide_keeps_the_motion_along_a_slope,
    slide_stops_in_a_corner,
    slide_first_leaves_an_overlap_or_says_that_it_is_stuck,
    slide_passes_a_one_way_collider_only_from_its_open_side,
);

const RADIUS: f32 = 0.5;
/// A slide stops a fortieth of the half width short of a surface.
const CLEARANCE: f32 = RADIUS + RADIUS / 40.0;

fn turned(x: f32, y: f32, angle: f32) -> Transform {
    at(x, y).with_rotation(Quat::from_rotation_z(angle))
}

fn ray_meets_each_collider_once_and_nearest_first<D: Space>() {
    let mut game = Game::<D>::weightless();
    let far = game.spawn((block::<D>(2.0, 2.0), at(12.0, 0.0)));
    let near = game.spawn((ball::<D>(1.0), at(3.0, 0.6)));
    let body = game.spawn((dynamic::<D>(), at(7.0, 5.0)));
    let middle = game.spawn((ball::<D>(1.0), at(0.0, -5.0), ChildOf(body)));
    game.spawn((ball::<D>(1.0), at(-3.0, 0.0)));
    game.spawn((ball::<D>(1.0), at(9.0, 1.1)));
    game.steps(1);

    // The direction need not be a unit.
    let hits = game.read(|physics| physics.cast_ray_all(D::Vector::ZERO, v::<D>(2.0, 0.0, 0.0), 100.0, &default()));
    let found: Vec<_> = hits.iter().map(|hit| (hit.collider, hit.body)).collect();
    assert_eq!(found, [(near, near), (middle, body), (far, far)]);
    // The first chord is 0.6 from the centre, so it starts 0.8 before it.
    let expected = [(2.2, v::<D>(-0.8, -0.6, 0.0)), (6.0, v::<D>(-1.0, 0.0, 0.0)), (11.0, v::<D>(-1.0, 0.0, 0.0))];
    for (hit, (distance, normal)) in hits.iter().zip(expected) {
        assert_near!(hit.distance, distance, 1e-4);
        assert_near!(hit.point, v::<D>(distance, 0.0, 0.0), 1e-4);
        assert_near!(hit.normal, normal, 1e-4);
    }
}

fn ray_through_all_obeys_its_length_and_its_filter<D: Space>() {
    let mut game = Game::<D>::weightless();
    let plain = game.spawn((ball::<D>(1.0), at(3.0, 0.0)));
    let sensor = game.spawn((ball::<D>(1.0), at(6.0, 0.0), Sensor));
    let layered = game.spawn((ball::<D>(1.0), at(9.0, 0.0), CollisionLayers::new(2, u32::MAX)));
    game.steps(1);

    let mut cast = |way: f32, length: f32, filter: CastFilter| {
        let hits = game.read(|physics| physics.cast_ray_all(D::Vector::ZERO, v::<D>(way, 0.0, 0.0), length, &filter));
        hits.iter().map(|hit| hit.collider).collect::<Vec<_>>()
    };
    assert_eq!(cast(1.0, 7.99, default()), [plain]);
    assert_eq!(cast(1.0, 8.01, default()), [plain, layered]);
    assert_eq!(cast(1.0, f32::INFINITY, CastFilter::default().with_sensors()), [plain, sensor, layered]);
    assert_eq!(cast(1.0, 100.0, CastFilter::default().in_layers(2)), [layered]);
    assert_eq!(cast(1.0, 100.0, CastFilter::default().excluding(plain)), [layered]);
    assert_eq!(cast(0.0, 100.0, default()), []);
    assert_eq!(cast(f32::NAN, 100.0, default()), []);
}

/// What overlaps a thin box between two corners in the plane of x and y.
fn in_box<D: Space>(game: &mut Game<D>, min: Vec2, max: Vec2, filter: CastFilter) -> Vec<Entity> {
    game.read(|physics| physics.overlap_bounds(D::flatten(min.extend(-0.1)), D::flatten(max.extend(0.1)), &filter))
}

fn bounds_are_those_of_the_turned_shape<D: Space>() {
    let mut game = Game::<D>::weightless();
    let diamond = game.spawn((block::<D>(2.0, 2.0), turned(0.0, 0.0, FRAC_PI_4)));
    game.steps(1);

    // Its tips are √2 from its centre, and the corner of its bounds is empty space.
    let beyond = Vec2::splat(5.0);
    assert_eq!(in_box(&mut game, Vec2::splat(SQRT_2 - 0.01), beyond, default()), [diamond]);
    assert_eq!(in_box(&mut game, vec2(SQRT_2 + 0.01, 0.0), beyond, default()), []);
    assert_eq!(in_box(&mut game, vec2(0.0, SQRT_2 + 0.01), beyond, default()), []);
    assert_eq!(in_box(&mut game, Vec2::splat(-0.1), Vec2::splat(0.1), default()), [diamond]);
    assert_eq!(in_box(&mut game, Vec2::NAN, beyond, default()), []);
}

fn bounds_follow_a_moving_body_and_obey_the_filter<D: Space>() {
    let mut game = Game::<D>::weightless();
    let body = game.spawn((dynamic::<D>(), ball::<D>(0.5), moving::<D>(4.0, 0.0)));
    let sensor = game.spawn((ball::<D>(0.5), at(0.0, 3.0), Sensor));
    game.steps(64);

    // After a second it spans x from 3.5 to 4.5, however wide its box in the broad phase is.
    assert_eq!(in_box(&mut game, vec2(4.49, -1.0), vec2(9.0, 1.0), default()), [body]);
    assert_eq!(in_box(&mut game, vec2(4.51, -1.0), vec2(9.0, 1.0), default()), []);
    assert_eq!(in_box(&mut game, vec2(-1.0, -1.0), vec2(3.49, 4.0), default()), []);
    let others = CastFilter::default().with_sensors().excluding(body);
    assert_eq!(in_box(&mut game, Vec2::splat(-9.0), Vec2::splat(9.0), others), [sensor]);
}

/// A dimension in which a point can stand for a place.
trait Placed: Space<Isometry: From<Self::Vector>> {}

impl Placed for Dim2 {}
impl Placed for Dim3 {}

/// Slides a ball, in the plane of x and y.
fn slide<D: Placed>(game: &mut Game<D>, from: Vec2, motion: Vec2) -> Slide<D> {
    game.steps(1);
    let [from, motion] = [from, motion].map(|vector| D::flatten(vector.extend(0.0)));
    game.read(|physics| physics.move_and_slide(&ball::<D>(RADIUS), from, motion, &default()))
}

fn met<D: Space>(slide: &Slide<D>) -> Vec<Entity> {
    slide.hits.iter().map(|hit| hit.collider).collect()
}

fn slide_goes_all_the_way_when_nothing_is_in_it<D: Placed>() {
    let mut game = Game::<D>::new();
    game.floor();
    game.spawn((ball::<D>(1.0), at(2.0, 2.5), Sensor));
    let free = slide(&mut game, vec2(0.0, 2.0), vec2(4.0, 1.0));
    assert_near!(free.position, v::<D>(4.0, 3.0, 0.0), 1e-6);
    assert!(free.hits.is_empty() && !free.is_stuck);
    assert_eq!(slide(&mut game, vec2(0.0, 2.0), Vec2::NAN).position, v::<D>(0.0, 2.0, 0.0));
}

fn slide_keeps_the_motion_along_a_slope<D: Placed>() {
    let mut game = Game::<D>::new();
    let along = Vec2::from_angle(FRAC_PI_6);
    let normal = along.perp();
    // Its top passes through the origin.
    let slope = game.spawn((block::<D>(40.0, 2.0), turned(-normal.x, -normal.y, FRAC_PI_6)));
    let from = vec2(0.0, 3.0);
    let motion = vec2(1.0, -6.0);
    let slid = slide(&mut game, from, motion);

    let end = along * (from + motion).dot(along) + normal * CLEARANCE;
    assert_near!(slid.position, v::<D>(end.x, end.y, 0.0), 3e-3);
    assert_eq!(met(&slid), [slope]);
    assert_near!(slid.hits[0].normal, v::<D>(normal.x, normal.y, 0.0), 1e-3);
}

fn slide_stops_in_a_corner<D: Placed>() {
    let mut game = Game::<D>::new();
    let wall = game.spawn((block::<D>(2.0, 20.0), at(6.0, 0.0)));
    let floor = game.floor();
    let slid = slide(&mut game, vec2(0.0, 2.0), vec2(10.0, -10.0));
    assert_near!(slid.position, v::<D>(5.0 - CLEARANCE, CLEARANCE, 0.0), 3e-3);
    assert_eq!(met(&slid), [floor, wall]);
    assert!(!slid.is_stuck);
}

fn slide_first_leaves_an_overlap_or_says_that_it_is_stuck<D: Placed>() {
    let mut game = Game::<D>::new();
    game.floor();
    let freed = slide(&mut game, vec2(0.0, 0.2), vec2(2.0, 0.0));
    assert_near!(freed.position.at(0), 2.0, 1e-4);
    assert!((RADIUS..=CLEARANCE + 1e-4).contains(&freed.position.at(1)) && !freed.is_stuck, "{freed:?}");

    // The gap under this ceiling is 0.6, and the ball is 1 across.
    game.spawn((block::<D>(200.0, 2.0), at(0.0, 1.6)));
    assert!(slide(&mut game, vec2(0.0, 0.3), vec2(2.0, 0.0)).is_stuck);
}

fn slide_passes_a_one_way_collider_only_from_its_open_side<D: Placed>() {
    let mut game = Game::<D>::new();
    game.spawn((block::<D>(10.0, 0.2), at(0.0, -0.1), D::OneWay::from(v::<D>(0.0, 1.0, 0.0))));
    assert_near!(slide(&mut game, vec2(0.0, -2.0), vec2(0.0, 4.0)).position, v::<D>(0.0, 2.0, 0.0), 1e-5);
    assert_near!(slide(&mut game, vec2(0.0, 2.0), vec2(0.0, -4.0)).position, v::<D>(0.0, CLEARANCE, 0.0), 3e-3);
}
