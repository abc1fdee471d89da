//! Bodies and characters that are put inside a mesh floor, or inside the cells of a grid.

use proptest::prelude::*;

use crate::geometry::{pose, seeded, vector};
use crate::lab::*;
use crate::levels::terrain;

in_both! {
    half_buried_shape_comes_out_on_top,
    shape_centred_on_a_floor_comes_out_on_top,
    sunken_tip_is_not_held_under_the_next_facet,
    clamp_stays_on_its_shelf,
    buried_crate_leaves_by_the_nearest_side,
    crate_leaves_a_cell_that_is_filled_around_it,
    crate_leaves_by_a_side_that_is_not_blocked,
    crate_with_no_way_out_stays,
    floor_bears_a_crate_that_is_buried_in_a_loose_grid,
    dominant_grid_keeps_its_speed_while_a_crate_is_buried_in_it,
    character_leaves_a_cell_that_is_filled_around_it,
    character_with_no_way_out_is_crushed,
    half_buried_character_comes_out_on_top,
}

fn cases(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, ..seeded() }
}

/// A box, a capsule, a lopsided hull or a dumbbell.
fn any_shape<D: Dimension>() -> impl Strategy<Value = Shape<D>> {
    let cloud = prop::collection::vec(vector(1.0), 6);
    (0..4usize, [0.2..3.0f32, 0.2..3.0, 0.2..3.0], cloud).prop_map(|(kind, [x, y, z], cloud)| match kind {
        0 => block::<D>(x, y, z).shape,
        1 => Shape::capsule(0.25 * x, y),
        2 => {
            let base = [vec3(0.3, 0.0, 0.0), vec3(0.0, 0.3, 0.0), vec3(0.0, 0.0, 0.3), Vec3::splat(-0.3)];
            let points: Vec<_> = cloud.iter().chain(&base).map(|it| v::<D>(it.x * x, it.y, it.z)).collect();
            Shape::convex_hull(&points).unwrap()
        }
        _ => {
            let weight = |side: f32| (at::<D>(side * (0.5 * y + 0.2), 0.0), cube::<D>(0.4).shape);
            Shape::compound([weight(-1.0), (Pose::IDENTITY, block(y, 0.2, 0.2).shape), weight(1.0)])
        }
    })
}

/// Adds it with its centre of mass at `center`.
fn add_centered<D: Dimension>(lab: &mut Lab<D>, shape: &Shape<D>, center: D::Vector, rotation: D::Rotation) -> BodyId {
    let position = center - rotation.rotate(shape.mass_properties(1.0).center);
    lab.add(ColliderOptions::new(shape.clone()), Pose::new(position, rotation))
}

/// The depth of its deepest overlap with anything else.
fn depth<D: Dimension>(lab: &Lab<D>, body: BodyId) -> f32 {
    let own = lab.collider(lab.get(body).colliders()[0]).unwrap();
    let mut depth = 0.0f32;
    let is_other = |other: &Collider<D>| !std::ptr::eq(other, own);
    lab.queries().for_each_nearby(&own.options().shape, lab.get(body).pose(), 0.0, &is_other, |hit| {
        depth = depth.max(-hit.distance);
    });
    depth
}

/// The height of the ground under a point, or over it.
fn ground_height<D: Dimension>(lab: &Lab<D>, ground: BodyId, point: D::Vector) -> f32 {
    let (up, ground) = (v::<D>(0.0, 1.0, 0.0), lab.collider(lab.get(ground).colliders()[0]).unwrap());
    let hit =
        lab.queries().cast_ray(point.reject_from_unit(up) + up * 10.0, -up, 20.0, &|other| std::ptr::eq(other, ground));
    hit.unwrap().point.at(1)
}

fn half_buried_shape_comes_out_on_top<D: Dimension>() {
    let bumps = prop_oneof![Just(0.0), 0.0..0.3f32];
    proptest!(cases(300), |(shape in any_shape::<D>(), pose in pose::<D>(1.0), height in 0.005..0.1f32, pitch in 0.4..4.0f32, bumps in bumps)| {
        let mut lab = Lab::<D>::default();
        let ground = lab.fix(terrain(pitch, |x, z| bumps * (1.3 * x).sin() * z.cos()), Pose::IDENTITY);
        lab.refresh_queries();
        let rise = ground_height(&lab, ground, pose.position) + height - pose.position.at(1);
        let body = add_centered(&mut lab, &shape, pose.position + v::<D>(0.0, rise, 0.0), pose.rotation);
        lab.run(2.0);
        let center = lab.get(body).center_of_mass();
        prop_assert!(center.at(1) > ground_height(&lab, ground, center), "it is at {center:?}");
        prop_assert!(depth(&lab, body) < 0.02, "it is {} deep", depth(&lab, body));
    });
}

fn shape_centred_on_a_floor_comes_out_on_top<D: Dimension>() {
    proptest!(cases(40), |(shape in any_shape::<D>(), pose in pose::<D>(1.0), pitch in 0.4..4.0f32)| {
        let mut lab = Lab::<D>::default();
        lab.fix(terrain(pitch, |_, _| 0.0), Pose::IDENTITY);
        let body = add_centered(&mut lab, &shape, D::Vector::ZERO, pose.rotation);
        lab.run(2.0);
        prop_assert!(lab.get(body).center_of_mass().at(1) > 0.0 && depth(&lab, body) < 0.02);
    });
}

/// A wedge slides over the joins of a floor, edge first. Strong gravity and one substep keep it a little sunk.
fn sunken_tip_is_not_held_under_the_next_facet<D: Dimension>() {
    proptest!(cases(40), |(height in 0.2..0.8f32, speed in 0.5..4.0f32, pitch in 0.4..1.5f32, gravity in 50.0..200.0f32)| {
        let mut lab = Lab::<D>::default();
        lab.tune(|it| (it.substeps, it.gravity) = (Some(1), v::<D>(0.0, -gravity, 0.0)));
        lab.fix(surfaced(terrain(pitch, |_, _| 0.0), 0.0, 0.0), Pose::IDENTITY);
        let corners = [-0.3, 0.3].map(|z| [(1.0, 0.0), (0.0, 0.0), (0.0, height)].map(|(x, y)| v::<D>(x, y, z)));
        let wedge = ColliderOptions::new(Shape::convex_hull(corners.as_flattened()).unwrap());
        lab.throw(surfaced(wedge, 0.0, 0.0), at(-2.0, 0.0), speed, 0.0);
        let mut lowest = 1f32;
        lab.watch(1.0, |lab| lowest = lab.contacts().map(|it| it.normal().at(1)).fold(lowest, f32::min));
        prop_assert!(lowest > 0.0, "the floor pushes along {lowest}");
    });
}

/// Its centre is above the shelf, and its lower jaw starts a little way into the shelf from beneath.
fn clamp_stays_on_its_shelf<D: Dimension>() {
    let mut lab = Lab::<D>::weightless();
    lab.fix(terrain(1.0, |_, _| 0.0), Pose::IDENTITY);
    let jaws = [(at(0.0, 0.7), cube::<D>(1.0).shape), (at(0.0, -0.09), block(1.0, 0.2, 1.0).shape)];
    let clamp = lab.add(ColliderOptions::new(Shape::compound(jaws)), Pose::IDENTITY);
    lab.run(1.0);
    assert_near!(lab.position(clamp).at(1), -0.01, 2e-3);
}

/// The cells from `low` up to `high`, but without `high`.
fn cells<D: Dimension>(low: [i32; 3], high: [i32; 3]) -> Vec<Vec<i32>> {
    let layers = if D::AXES == 2 { 0..1 } else { low[2]..high[2] };
    let all = layers.flat_map(|z| (low[1]..high[1]).flat_map(move |y| (low[0]..high[0]).map(move |x| [x, y, z])));
    all.map(|cell| cell[..D::AXES].to_vec()).collect()
}

fn grid<D: Dimension>(pitch: f32, cells: Vec<Vec<i32>>) -> ColliderOptions<D> {
    ColliderOptions::new(Shape::from_data(&ShapeData::Grid { cell_size: D::Vector::splat(pitch), cells }).unwrap())
}

fn buried_crate_leaves_by_the_nearest_side<D: Dimension>() {
    let counts = [1..4i32, 1..4, 1..4];
    proptest!(cases(150), |(counts in counts, pitch in 0.3..1.5f32, size in vector(0.7), place in vector(0.9), frame in pose::<D>(5.0))| {
        let half_block = D::Vector::from_fn(|axis| counts[axis] as f32 * pitch);
        let half_crate = D::Vector::from_fn(|axis| 0.15 + size[axis].abs());
        let start = D::Vector::from_fn(|axis| place[axis]) * half_block;
        let mut lab = Lab::<D>::weightless();
        lab.fix(grid(pitch, cells::<D>(counts.map(|count| -count), counts)), frame);
        let body = lab.add(ColliderOptions::new(Shape::cuboid(half_crate * 2.0)), frame * Pose::at(start));
        lab.run(2.0);
        let nearest = (half_block + half_crate - start.map_each(f32::abs)).least();
        let moved = frame.inverse_transform_point(lab.position(body)) - start;
        assert_near!(moved.length(), nearest, 5e-3);
        prop_assert!(depth(&lab, body) < 5e-3 && lab.get(body).velocity().length() < 0.05);
    });
}

/// A floor of metre cells with its top at y = 0, and what fills the column of `height` cells at the origin.
fn floor_and_filling<D: Dimension>(height: i32) -> [ColliderOptions<D>; 2] {
    let floor = cells::<D>([-4, -3, -4], [5, 0, 5]);
    [grid(1.0, floor.clone()), grid(1.0, [floor, cells::<D>([0; 3], [1, height, 1])].concat())]
}

/// How far a box of half width `half` at `start` is from the nearest side of the column at the origin.
fn way_to_the_side<D: Dimension>(start: D::Vector, half: f32) -> f32 {
    (0..D::AXES).step_by(2).map(|axis| 0.5 + half - (start.at(axis) - 0.5).abs()).fold(f32::MAX, f32::min)
}

fn crate_leaves_a_cell_that_is_filled_around_it<D: Dimension>() {
    proptest!(cases(60), |(size in 0.2..1.0f32, place in vector(0.3), wait in 0.1..1.5f32)| {
        let [floor, filled] = floor_and_filling::<D>(2);
        let mut lab = Lab::<D>::default();
        let ground = lab.fix(floor, Pose::IDENTITY);
        let start = v::<D>(0.5 + place.x, 0.5 * size, 0.5 + place.z);
        let body = lab.add(cube(size), Pose::at(start));
        lab.run(wait);
        lab.world.set_collider(lab.get(ground).colliders()[0], filled).unwrap();
        lab.watch(2.0, |lab| assert_near!(lab.position(body).at(1), 0.5 * size, 5e-3));
        assert_near!((lab.position(body) - start).length(), way_to_the_side::<D>(start, 0.5 * size), 5e-3);
        prop_assert!(depth(&lab, body) < 5e-3 && !lab.is_awake(body));
    });
}

/// The nearest side of the cell is its bottom, which stands on another collider.
fn crate_leaves_by_a_side_that_is_not_blocked<D: Dimension>() {
    proptest!(cases(60), |(size in 0.2..0.4f32, place in vector(0.1), kind in 0..3usize)| {
        let mut lab = Lab::<D>::default();
        match kind {
            0 => lab.floor(0.5, 0.0),
            1 => lab.fix(terrain(1.0, |_, _| 0.0), Pose::IDENTITY),
            _ => lab.fix(grid(1.0, cells::<D>([-4, -3, -4], [5, 0, 5])), Pose::IDENTITY),
        };
        lab.fix(grid(1.0, cells::<D>([0; 3], [1; 3])), Pose::IDENTITY);
        let start = v::<D>(0.5 + place.x, 0.5 * size, 0.5 + place.z);
        let body = lab.add(cube(size), Pose::at(start));
        lab.watch(2.0, |lab| assert_near!(lab.position(body).at(1), 0.5 * size, 5e-3));
        assert_near!((lab.position(body) - start).length(), way_to_the_side::<D>(start, 0.5 * size), 5e-3);
    });
}

fn crate_with_no_way_out_stays<D: Dimension>() {
    let mut lab = Lab::<D>::default();
    lab.fix(grid(1.0, cells::<D>([-1; 3], [1; 3])), Pose::IDENTITY);
    for side in (0..D::AXES).flat_map(|axis| [D::Vector::axis(axis), -D::Vector::axis(axis)]) {
        lab.fix(cube(2.0), Pose::at(side * 2.0));
    }
    let body = lab.add(cube(0.5), at(0.1, 0.2));
    lab.run(3.0);
    assert_near!(lab.position(body), v::<D>(0.1, 0.2, 0.0), 5e-3);
    assert!(!lab.is_awake(body));
}

struct Character<D: Dimension> {
    body: BodyId,
    controller: torsa::Character<D>,
}

impl<D: Dimension> Character<D> {
    fn new(lab: &mut Lab<D>, shape: Shape<D>, position: D::Vector) -> Self {
        let controller = torsa::Character::default();
        Self { body: lab.spawn(BodyKind::Kinematic, ColliderOptions::new(shape), Pose::at(position)), controller }
    }

    fn stand(&mut self, lab: &mut Lab<D>, seconds: f32) {
        lab.refresh_queries();
        lab.move_character(self.body, &mut self.controller, DT).unwrap();
        lab.watch(seconds, |lab| lab.move_character(self.body, &mut self.controller, DT).unwrap());
    }
}

/// A box or a capsule, with its half width and half height.
fn figure<D: Dimension>() -> impl Strategy<Value = (Shape<D>, f32, f32)> {
    (0.15..0.45f32, 0.5..0.95f32, any::<bool>()).prop_map(|(radius, half_height, is_round)| {
        let upright = block::<D>(2.0 * radius, 2.0 * half_height, 2.0 * radius).shape;
        (if is_round { Shape::capsule(radius, 2.0 * (half_height - radius)) } else { upright }, radius, half_height)
    })
}

fn character_leaves_a_cell_that_is_filled_around_it<D: Dimension>() {
    proptest!(cases(100), |((shape, radius, half_height) in figure::<D>(), place in vector(0.3), height in 1..3)| {
        let [floor, filled] = floor_and_filling::<D>(height);
        let mut lab = Lab::<D>::default();
        let ground = lab.fix(floor, Pose::IDENTITY);
        let start = v::<D>(0.5 + place.x, half_height, 0.5 + place.z);
        let mut character = Character::new(&mut lab, shape, start);
        character.stand(&mut lab, 0.2);
        lab.world.set_collider(lab.get(ground).colliders()[0], filled).unwrap();
        character.stand(&mut lab, 0.5);
        let moved = lab.position(character.body) - start;
        // It keeps a skin of a fortieth of its half width.
        assert_near!(moved.length(), way_to_the_side::<D>(start, radius), 0.05 * radius);
        assert_near!(moved.at(1), 0.0, 0.05 * radius);
        prop_assert!(!character.controller.state.is_crushed && character.controller.state.floor.is_some());
    });
}

fn character_with_no_way_out_is_crushed<D: Dimension>() {
    proptest!(cases(30), |((shape, ..) in figure::<D>(), place in vector(1.0))| {
        let mut lab = Lab::<D>::default();
        let ground = lab.fix(grid(1.0, cells::<D>([-6; 3], [6; 3])), Pose::IDENTITY);
        let start = v::<D>(place.x, place.y, place.z);
        let mut character = Character::new(&mut lab, shape, start);
        character.stand(&mut lab, 0.5);
        prop_assert!(character.controller.state.is_crushed);
        assert_near!(lab.position(character.body), start, 1e-5);

        // Dug out to the waist, it climbs out with no speed saved up.
        lab.world.set_collider(lab.get(ground).colliders()[0], grid(1.0, cells::<D>([-6; 3], [6, 0, 6]))).unwrap();
        character.stand(&mut lab, 1.0);
        prop_assert!(!character.controller.state.is_crushed && character.controller.state.floor.is_some());
        prop_assert!(lab.position(character.body).at(1) > 0.0);
    });
}

fn half_buried_character_comes_out_on_top<D: Dimension>() {
    proptest!(cases(100), |((shape, radius, half_height) in figure::<D>(), place in vector(1.0), pitch in 0.2..4.0f32)| {
        let mut lab = Lab::<D>::default();
        lab.fix(terrain(pitch, |_, _| 0.0), Pose::IDENTITY);
        let mut character = Character::new(&mut lab, shape, v::<D>(place.x, 0.4 * place.y.abs(), place.z));
        character.stand(&mut lab, 0.5);
        assert_near!(lab.position(character.body).at(1), half_height, 0.05 * radius);
        prop_assert!(!character.controller.state.is_crushed);
    });
}

fn floor_bears_a_crate_that_is_buried_in_a_loose_grid<D: Dimension>() {
    let mut lab = Lab::<D>::default();
    let cells = |size: D::Vector| {
        let layer = (0..1 << (D::AXES - 1)).map(|cell| v::<D>(-((cell & 1) as f32), -1.0, -((cell >> 1) as f32)));
        let cells = layer.map(|cell| (0..D::AXES).map(|axis| cell.at(axis) as i32).collect()).collect();
        ColliderOptions::new(Shape::from_data(&ShapeData::Grid { cell_size: size, cells }).unwrap())
    };
    lab.fix(cells(D::Vector::splat(5.0)), Pose::IDENTITY);
    lab.add(cells(v::<D>(1.0, 0.2, 1.0)), at(0.0, 0.8));
    let heavy = lab.throw(cube(1.0), at(0.0, 0.7), 0.0, -5.0);
    lab.weigh(heavy, 1000.0);
    lab.watch(1.0, |lab| assert!(lab.position(heavy).at(1) > 0.48));
}

fn dominant_grid_keeps_its_speed_while_a_crate_is_buried_in_it<D: Dimension>() {
    let mut lab = Lab::<D>::weightless();
    let ship = lab.throw(grid(1.0, cells::<D>([0; 3], [5; 3])), Pose::IDENTITY, 1.0, 0.0);
    lab.edit(ship, |it| it.dominance = 1);
    let stowaway = lab.add(cube(0.4), Pose::new(D::Vector::splat(2.5), D::Rotation::NONE));
    lab.weigh(stowaway, 1e5);
    lab.watch(1.0, |lab| {
        lab.validate().unwrap();
        assert_near!(lab.get(ship).velocity(), v::<D>(1.0, 0.0, 0.0), 1e-4);
    });
}
