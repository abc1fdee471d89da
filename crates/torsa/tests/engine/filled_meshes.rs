//! Closed meshes on dynamic bodies.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use torsa::fluid::Fluid;
use torsa::glam::{Vec2, vec2};

use crate::lab::*;
use crate::laws::{Random, draw};

in_both! {
    it_weighs_what_its_surface_holds_however_that_is_wound,
    cavity_weighs_nothing,
    bowl_holds_balls,
    it_rests_on_every_shape_and_bears_every_solid,
    meshes_stack,
    it_slides_by_its_friction_over_another,
    thrown_mesh_does_not_pass_through_a_thin_wall,
    it_floats_by_its_volume,
    queries_find_its_inside,
    mesh_is_a_surface_again_on_a_static_body,
    open_mesh_is_refused_with_the_place,
}

/// Facets by their corners. The plane has two each.
type Facets = Vec<Vec<Vec3>>;

fn mesh<D: Dimension>(facets: &Facets) -> ColliderOptions<D> {
    let vertices: Vec<_> = facets.concat().into_iter().map(|it| v::<D>(it.x, it.y, it.z)).collect();
    let indices = (0..vertices.len() as u32).collect::<Vec<_>>().chunks(D::AXES).map(<[_]>::to_vec).collect();
    ColliderOptions::new(Shape::from_data(&ShapeData::Mesh { vertices, indices }).unwrap())
}

fn around<T: Copy>(ring: &[T]) -> impl Iterator<Item = (T, T)> {
    (0..ring.len()).map(|i| (ring[i], ring[(i + 1) % ring.len()]))
}

/// A closed profile, turned about y.
fn lathed(profile: &[Vec2], sides: usize) -> Facets {
    let place = |point: Vec2, side: usize| {
        Quat::from_rotation_y(TAU * (side % sides) as f32 / sides as f32) * point.extend(0.0)
    };
    let quads = around(profile).flat_map(|(a, b)| {
        (0..sides).map(move |side| [place(a, side), place(a, side + 1), place(b, side + 1), place(b, side)])
    });
    quads.flat_map(|[a, b, c, d]| [vec![a, b, c], vec![a, c, d]]).collect()
}

/// With each side cut into this many cells each way.
fn boxed<D: Dimension>(size: Vec3, cells: usize) -> Facets {
    let fraction = |index: usize| index as f32 / cells as f32 - 0.5;
    let mut facets = Facets::new();
    for (axis, side) in (0..D::AXES).flat_map(|axis| [(axis, -0.5), (axis, 0.5)]) {
        let [out, first, second] = [0, 1, 2].map(|next| Vec3::axis((axis + next) % D::AXES) * size);
        let corner = |i: usize, j: usize| {
            out * side + first * fraction(i) + second * if D::AXES == 2 { 0.0 } else { fraction(j) }
        };
        let start = facets.len();
        for (i, j) in (0..cells).flat_map(|i| (0..if D::AXES == 2 { 1 } else { cells }).map(move |j| (i, j))) {
            let [a, b, c, d] = [corner(i, j), corner(i + 1, j), corner(i + 1, j + 1), corner(i, j + 1)];
            facets.extend(if D::AXES == 2 { vec![vec![a, b]] } else { vec![vec![a, b, c], vec![a, c, d]] });
        }
        if (side < 0.0) != (D::AXES == 2 && axis == 1) {
            facets[start..].iter_mut().for_each(|facet| facet.reverse());
        }
    }
    facets
}

/// Half a hollow ball, with a flat foot at y = 0. Also gives the height of its centre.
fn bowl<D: Dimension>(radius: f32, wall: f32, segments: usize) -> (Facets, f32) {
    const FOOT: f32 = 0.5;
    let height = radius * FOOT.cos() + 2.0 * wall;
    let arc = |radius: f32, from: f32| {
        let angle = move |index: usize| from + (FRAC_PI_2 - from) * index as f32 / segments as f32;
        (0..=segments).map(move |index| vec2(radius * angle(index).sin(), height - radius * angle(index).cos()))
    };
    let foot = (height / (radius + wall)).min(1.0).acos().max(FOOT);
    let inner = arc(radius, FOOT).rev().chain([vec2(0.0, 2.0 * wall)]);
    let outer = arc(radius + wall, foot).map(|point| point.with_y(point.y.max(0.0)));
    let mut half: Vec<_> = [Vec2::ZERO].into_iter().chain(outer).chain(inner).collect();
    half[1].y = 0.0;
    if D::AXES == 3 {
        return (lathed(&half, 4 * segments), height);
    }
    let ends = |(a, b): (&Vec2, &Vec2)| [1.0, -1.0].map(|x| [a, b].map(|it| vec3(it.x * x, it.y, 0.0)).to_vec());
    (half.iter().zip(&half[1..]).flat_map(ends).collect(), height)
}

fn ring(radius: f32, tube: f32, sides: [usize; 2]) -> Facets {
    let angle = |index: usize| TAU * index as f32 / sides[1] as f32;
    lathed(
        &(0..sides[1]).map(|index| vec2(radius, 0.0) + Vec2::from_angle(angle(index)) * tube).collect::<Vec<_>>(),
        sides[0],
    )
}

fn assert_same_mass<D: Dimension>(lab: &Lab<D>, body: BodyId, expected: MassProperties<D>, size: f32) {
    let found = lab.get(body).inverse_mass();
    assert_near!(lab.mass(body), expected.mass, 1e-3 * expected.mass);
    assert_near!(found.center, expected.center, 1e-3 * size);
    for axis in (0..D::Angular::LEN).map(D::Angular::axis) {
        assert_near!(found.inverse_inertia.apply(expected.inertia.apply(axis)), axis, 2e-3);
    }
}

fn it_weighs_what_its_surface_holds_however_that_is_wound<D: Dimension>() {
    draw("mesh mass", |random| {
        let (mut facets, mut parts) = (Facets::new(), Vec::new());
        for x in [-3.0, 2.0] {
            let size = Vec3::from_fn(|_| random.uniform(0.2, 2.0));
            let pose = Pose::<D>::new(v::<D>(x, random.uniform(-5.0, 5.0), 1.0), random.rotation::<D>());
            for mut facet in boxed::<D>(size, random.count(1, 4)) {
                for corner in &mut facet {
                    let placed = pose.transform_point(v::<D>(corner.x, corner.y, corner.z));
                    *corner = Vec3::from_fn(|axis| if axis < D::AXES { placed.at(axis) } else { 0.0 });
                }
                if random.chance(0.5) {
                    facet.reverse();
                }
                facets.push(facet);
            }
            parts.push((pose, Shape::cuboid(v::<D>(size.x, size.y, size.z))));
        }
        let (mut lab, scale) = (Lab::<D>::default(), v::<D>(random.pick(&[-1.5, 1.5]), 1.5, 1.5));
        let body =
            lab.add(mesh(&facets).with(|it| (it.shape, it.density) = (it.shape.scaled(scale), 7.0)), Pose::IDENTITY);
        assert_same_mass(&lab, body, Shape::compound(parts).scaled(scale).mass_properties(7.0), 5.0);
    });
}

fn cavity_weighs_nothing<D: Dimension>() {
    let inner = boxed::<D>(Vec3::ONE, 1).into_iter().map(|facet| facet.with(|it| it.reverse()));
    let mut lab = Lab::<D>::default();
    let body = lab.add(mesh(&boxed::<D>(Vec3::splat(2.0), 1).into_iter().chain(inner).collect()), Pose::IDENTITY);
    assert_near!(lab.mass(body), 2f32.powi(D::AXES as i32) - 1.0, 1e-4);
}

fn bowl_holds_balls<D: Dimension>() {
    draw("bowl", |random| {
        let (mut lab, radius) = (Lab::<D>::at_any_rate(random), random.scale(0.3, 3.0));
        let floor = lab.floor(0.6, 0.0);
        let (facets, height) = bowl::<D>(radius, radius * random.uniform(0.02, 0.06), random.count(3, 7));
        let bowl = lab.add(mesh(&facets).with(|it| it.density = random.scale(1.0, 10.0)), at(0.0, 0.01));
        let size = radius * random.uniform(0.08, 0.14);
        let place =
            |index: usize| at(((index % 3) as f32 - 0.9) * 2.2 * size, height * 0.5 + (index / 3) as f32 * 2.2 * size);
        let balls: Vec<_> = (0..9).map(|index| lab.add(ball(size), place(index))).collect();
        lab.run(8.0);
        assert_near!(lab.position(bowl).at(1), 0.0, 3e-3);
        for &ball in &balls {
            let from_center =
                lab.get(bowl).pose().inverse_transform_point(lab.position(ball)) - v::<D>(0.0, height, 0.0);
            assert!(from_center.at(1) < 0.0 && from_center.length() < radius - 0.95 * size, "{from_center:?}");
        }
        assert_eq!(lab.touching(lab.get(floor).colliders()[0]).count(), 1);
    });
}

/// Each is 1 m tall, with its origin half way up, and is steady by itself.
fn solids<D: Dimension>(random: &mut Random) -> Vec<Shape<D>> {
    let corners = boxed::<D>(Vec3::ONE, 1).concat().into_iter().map(|it| v::<D>(it.x, it.y, it.z));
    let halves = [-0.5, 0.5].map(|x| (at(x, 0.0), Shape::cuboid(v::<D>(1.0, 1.0, 1.0))));
    let cylinder = Shape::from_data(&ShapeData::Cylinder { radius: 0.7, height: 1.0 });
    let all = [
        Shape::cuboid(D::Vector::splat(1.0)),
        Shape::convex_hull(&corners.collect::<Vec<_>>()).unwrap(),
        Shape::compound(halves),
        mesh(&boxed::<D>(Vec3::ONE, random.count(1, 5))).shape,
    ];
    all.into_iter().chain(cylinder).collect()
}

fn it_rests_on_every_shape_and_bears_every_solid<D: Dimension>() {
    draw("mesh and others", |random| {
        let cells = (-3..3).flat_map(|x| (-3..3).map(move |z| [x, -1, z][..D::AXES].to_vec()));
        let grid = Shape::from_data(&ShapeData::Grid { cell_size: D::Vector::splat(1.0), cells: cells.collect() });
        let field = Shape::from_data(&ShapeData::HeightField { heights: vec![0.0; 64], columns: 8, size: [8.0; 2] });
        let grounds = [(Shape::half_space(D::Vector::axis(1)), at(0.0, 0.0)), (soup(10, 0.7), at(-3.0, 0.0))];
        let level = grid.into_iter().chain(field).map(|shape| (shape, at(0.0, 0.0)));
        let blocks = solids::<D>(random).into_iter().map(|it| (it.scaled(v::<D>(4.0, 1.0, 4.0)), at(0.0, -0.5)));
        let loads = solids::<D>(random).into_iter().chain([Shape::ball(0.5), Shape::capsule(0.5, 0.0)]).cycle();
        for ((ground, pose), load) in grounds.into_iter().chain(level).chain(blocks).zip(loads.skip(random.count(0, 6)))
        {
            let mut lab = Lab::<D>::at_any_rate(random);
            lab.fix(ColliderOptions::new(ground.clone()), pose);
            let slab = lab.add(
                mesh(&boxed::<D>(vec3(2.5, 0.4, 2.0), random.count(1, 6))),
                turned(0.1, 0.6, random.uniform(-0.2, 0.2)),
            );
            lab.run(1.5);
            let top =
                lab.add(ColliderOptions::new(load.clone()), at(random.uniform(-0.3, 0.3), random.uniform(1.0, 2.5)));
            lab.run(3.0);
            assert_near!(lab.position(slab).at(1), 0.2, 3e-3, ground.to_data(), load.to_data());
            assert_near!(lab.position(top).at(1), 0.9, 5e-3, ground.to_data(), load.to_data());
        }
    });
}

fn meshes_stack<D: Dimension>() {
    draw("mesh stack", |random| {
        let (mut lab, size) = (Lab::<D>::at_any_rate(random), random.scale(0.2, 2.0));
        lab.floor(0.6, 0.0);
        let offset = random.zero_or(0.0, 0.1) * size;
        let place = |level: usize| at(offset * (level % 2) as f32, (level as f32 + 0.5) * size);
        let stack: Vec<_> = (0..6)
            .map(|level| lab.add(mesh(&boxed::<D>(Vec3::splat(size), random.count(1, 4))), place(level)))
            .collect();
        lab.run(5.0);
        for (level, &id) in stack.iter().enumerate() {
            assert_near!(lab.position(id), place(level).position, 0.01 * size.max(1.0), level, size);
            assert!(!lab.is_awake(id));
        }
    });
}

#[test]
fn side_of_a_tilted_mesh_does_not_push_on_the_floor() {
    draw("tilted mesh", |random| {
        for _ in 0..50 {
            let (mut lab, size) = (Lab::<Dim3>::weightless(), random.scale(0.1, 2.0));
            lab.floor(0.6, 0.0);
            let rotation = Quat::from_scaled_axis(random.vector(0.01).with_y(0.0));
            let height = 0.5 * size * (rotation.inverse() * Vec3::Y).abs().element_sum();
            let start = Vec3::Y * (height - random.uniform(0.0, 0.004) * size);
            let body = lab.add(mesh(&boxed::<Dim3>(Vec3::splat(size), random.count(2, 4))), Pose::new(start, rotation));
            lab.run(0.1);
            assert_near!(lab.position(body), start, 0.01 * size, size, rotation);
        }
    });
}

#[test]
fn spinning_mesh_leaves_a_slick_floor_straight_up_and_gains_no_energy() {
    draw("spinning mesh", |random| {
        for _ in 0..5 {
            let mut lab = Lab::<Dim3>::at_any_rate(random);
            lab.floor(0.0, 0.0);
            let size = Vec3::from_array([(); 3].map(|()| random.scale(0.1, 0.5)));
            let collider = surfaced(mesh(&boxed::<Dim3>(size, 3)), 0.0, random.zero_or(0.5, 0.8));
            let body = lab.add(collider, Pose::new(Vec3::Y * 2.0, random.rotation::<Dim3>()));
            lab.set_velocity(body, Vec3::ZERO, random.vector(50.0)).unwrap();
            let energy = lab.energy();
            lab.watch(1.5, |lab| {
                assert!(lab.energy() < 1.05 * energy, "{size}");
                assert_near!(lab.get(body).velocity().with_y(0.0), Vec3::ZERO, 0.05, size);
            });
        }
    });
}

fn it_slides_by_its_friction_over_another<D: Dimension>() {
    draw("mesh sliding", |random| {
        let (mut lab, speed, friction) =
            (Lab::<D>::at_any_rate(random), random.uniform(2.0, 5.0), random.uniform(0.2, 0.4));
        lab.floor(1.0, 0.0);
        let [table, puck] = [(vec3(16.0, 1.0, 4.0), 12), (vec3(1.0, 0.3, 1.0), 3)]
            .map(|(size, cells)| surfaced(mesh(&boxed::<D>(size, cells)), friction, 0.0));
        lab.add(table, at(0.0, 0.5));
        let puck = lab.throw(puck, at(-6.0, 1.15), speed, 0.0);
        lab.run(3.0);
        let expected = speed * speed / (2.0 * friction * G);
        assert_near!(lab.position(puck), v::<D>(expected - 6.0, 1.15, 0.0), 0.03 * expected);
    });
}

fn thrown_mesh_does_not_pass_through_a_thin_wall<D: Dimension>() {
    draw("thrown mesh", |random| {
        let mut lab = Lab::<D>::at_any_rate(random).without_gravity();
        lab.fix(ColliderOptions::new(soup::<D>(40, 1.0).scaled(v::<D>(1.0, 1.0, 10.0))), at(-20.0, 0.0));
        let pose = Pose::new(v::<D>(0.0, 3.0, 0.0), random.rotation::<D>());
        let thrown = lab.throw(mesh(&bowl::<D>(0.5, 0.03, 4).0), pose, 0.0, -random.scale(5.0, 100.0));
        lab.watch(0.7, |lab| {
            let center = lab.get(thrown).center_of_mass();
            assert!(center.at(1) > 0.0 || center.length() > 19.0, "{center:?}");
        });
    });
}

#[test]
fn chain_of_rings_holds_a_load() {
    draw("rings", |random| {
        let (mut lab, radius) = (Lab::<Dim3>::at_any_rate(random), random.scale(0.1, 1.0));
        let (tube, count) = (radius * random.uniform(0.15, 0.3), random.count(4, 8));
        let link = mesh(&ring(radius, tube, [random.count(10, 20), random.count(6, 10)]));
        // The facets fall short of the true ring, so they start with some slack.
        let pitch = 2.0 * (radius - tube);
        let place = |index: usize| {
            let turn = Quat::from_rotation_y(FRAC_PI_2 * index as f32) * Quat::from_rotation_x(FRAC_PI_2);
            Pose::new(Vec3::NEG_Y * 0.88 * pitch * index as f32, turn)
        };
        lab.fix(link.clone(), place(0));
        let links: Vec<_> = (1..=count).map(|index| lab.add(link.clone(), place(index))).collect();
        let load = lab.mass(links[0]) * random.scale(1.0, 30.0);
        lab.weigh(links[count - 1], load);
        lab.set_velocity(links[count - 1], Vec3::X * random.uniform(0.0, 1.5), Vec3::ZERO).unwrap();
        let stretch = |lab: &Lab<Dim3>| {
            let places: Vec<_> = [Vec3::ZERO].into_iter().chain(links.iter().map(|&id| lab.position(id))).collect();
            places.windows(2).map(|pair| pair[0].distance(pair[1]) - pitch).fold(f32::MIN, f32::max) / tube
        };
        // As it snaps taut the rings sink into each other. At two tubes, one would be through.
        lab.watch(4.0, |lab| assert!(stretch(lab) < 2.0, "at {} s", lab.time()));
        assert_near!(stretch(&lab), 0.0, 0.3);
    });
}

#[test]
fn rings_that_begin_in_each_other_gain_no_speed() {
    draw("overlapping rings", |random| {
        let mut lab = Lab::<Dim3>::at_any_rate(random).without_gravity();
        let link = mesh(&ring(0.5, 0.15, [12, 8]));
        let pair = [0, 1].map(|_| lab.add(link.clone(), Pose::new(random.vector(0.3), random.rotation::<Dim3>())));
        lab.watch(2.0, |lab| assert!(pair.iter().all(|&id| lab.get(id).velocity().length() < 1.0)));
    });
}

fn it_floats_by_its_volume<D: Dimension>() {
    draw("floating mesh", |random| {
        let (mut lab, density) = (Lab::<D>::at_any_rate(random), random.uniform(200.0, 800.0));
        lab.add_fluid(Fluid::water(D::Vector::splat(50.0))).unwrap();
        let facets = if D::AXES == 3 { ring(1.0, 0.2, [16, 8]) } else { boxed::<D>(vec3(3.0, 0.4, 0.0), 3) };
        let float = lab.add(mesh(&facets).with(|it| it.density = density), at(0.0, 0.3));
        lab.run(12.0);
        assert_near!(lab.get(float).submerged_volume() * 1000.0, lab.mass(float), 0.01 * lab.mass(float));
        assert!(D::AXES == 2 || (lab.mass(float) / (density * 2.0 * PI * PI * 0.04) - 1.0).abs() < 0.15);
    });
}

fn queries_find_its_inside<D: Dimension>() {
    let mut lab = Lab::<D>::default();
    lab.add(mesh(&boxed::<D>(Vec3::splat(4.0), 8)), Pose::IDENTITY);
    lab.refresh_queries();
    let (inside, outside, way) = (v::<D>(0.5, 0.1, 0.2), v::<D>(5.0, 0.1, 0.2), v::<D>(-1.0, 0.0, 0.0));
    let distances = [inside, outside].map(|from| lab.queries().cast_ray(from, way, 9.0, &|_| true).unwrap().distance);
    assert_eq!(distances, [0.0, 3.0]);
    assert_eq!([inside, outside].map(|point| lab.queries().overlap_point(point, &|_| true).len()), [1, 0]);
    for (point, distance) in [(inside, -1.5), (outside, 3.0)] {
        let nearest = lab.queries().project_point(point, 9.0, &|_| true).unwrap();
        assert_near!(nearest.distance, distance, 1e-4);
        assert_near!(nearest.point, v::<D>(2.0, 0.1, 0.2), 1e-3);
    }
}

fn mesh_is_a_surface_again_on_a_static_body<D: Dimension>() {
    let mut lab = Lab::<D>::default();
    let room = lab.fix(mesh(&boxed::<D>(Vec3::splat(4.0), 1)), Pose::IDENTITY);
    lab.edit(room, |it| it.kind = BodyKind::Dynamic);
    assert_near!(lab.mass(room), 4f32.powi(D::AXES as i32), 1e-3);
    lab.edit(room, |it| it.kind = BodyKind::Static);
    let inside = lab.add(ball(0.5), Pose::IDENTITY);
    lab.run(2.0);
    assert_near!(lab.position(inside), v::<D>(0.0, -1.5, 0.0), 2e-3);
}

fn open_mesh_is_refused_with_the_place<D: Dimension>() {
    let mut lab = Lab::<D>::default();
    let body = lab.add_body(BodyKind::Dynamic, Pose::IDENTITY, 0).unwrap();
    let error = lab.add_collider(body, mesh(&boxed::<D>(Vec3::splat(3.0), 1).split_off(1)), 0).unwrap_err().to_string();
    assert!(error.contains("not closed") && error.contains("-1.5"), "{error}");
}
