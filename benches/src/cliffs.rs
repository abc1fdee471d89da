//! Scenes whose cost could grow much faster than their size, each beside a scene that it should cost about as much as.

use std::f32::consts::{PI, TAU};
use std::time::Instant;

use torsa::fluid::Explosion;
use torsa::glam::{IVec3, Vec3, ivec3, vec3};
use torsa::{BodyId, BodyKind, ColliderOptions, Dim3, Pose, Shape, SingleThread, World};

const DT: f32 = 1.0 / 60.0;
const STEPS: usize = 30;

/// Builds a scene, and returns the milliseconds that its measured part takes.
type Scene = fn() -> f64;

/// Each has a name, a scene, what that is compared with, and the scene for that.
const CLIFFS: [(&str, Scene, &str, Scene); 16] = [
    ("1000 balls at one point", || balls(1000, 0.0), "1000 in a pile", || balls(1000, 0.2)),
    ("3000 balls at one point", || balls(3000, 0.0), "1000 at one point", || balls(1000, 0.0)),
    ("box on a dynamic grid", || box_on_grid(BodyKind::Dynamic), "a static one", || box_on_grid(BodyKind::Static)),
    ("two grids of 16³", || stack(grid(16)), "5³, a tenth of the area", || stack(grid(5))),
    ("blast and first step of 1000 crates", || first_step(true), "no blast", || first_step(false)),
    ("the blast alone", || resting_crates(true), "a step of the crates at rest", || resting_crates(false)),
    ("two compounds of 1024", || stack(tiles(32)), "121 parts", || stack(tiles(11))),
    ("two cubic compounds of 1000", || stack(blocks(10)), "125 parts", || stack(blocks(5))),
    ("two flat meshes of 4092", || stack(slab(31)), "480 triangles", || stack(slab(10))),
    ("two drums of 1024", || stack(drum(256)), "128 triangles", || stack(drum(32))),
    ("two round meshes of 3968", || stack(globe(32)), "440 triangles", || stack(globe(11))),
    ("a drum of 4096 in a sensor like it", || sensed_drum(1024), "512 triangles", || sensed_drum(128)),
    ("8000 sensors at one point", || sensors(8000), "2000", || sensors(2000)),
    ("box on a fan of 10000", || box_on_fan(10_000), "1000 triangles", || box_on_fan(1000)),
    ("200 scaled meshes", || shared_mesh(1.5), "a scale of 1", || shared_mesh(1.0)),
    ("grid edited far from 200 props", || edited_grid(true), "no edits", || edited_grid(false)),
];

pub fn names() -> Vec<String> {
    CLIFFS.iter().map(|cliff| cliff.0.to_owned()).collect()
}

pub fn measure(rounds: u32, wants: &dyn Fn(&str) -> bool) {
    println!("| Scene | ms | Against | ms | Ratio |\n| --- | --- | --- | --- | --- |");
    for (name, scene, other_name, other) in CLIFFS.into_iter().filter(|cliff| wants(cliff.0)) {
        let round = |best: [f64; 2], _| [best[0].min(scene()), best[1].min(other())];
        let [time, other_time] = (0..rounds).fold([f64::MAX; 2], round);
        println!("| {name} | {time:.2} | {other_name} | {other_time:.2} | {:.1} |", time / other_time);
    }
}

fn time(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1e3
}

fn run(world: &mut World<Dim3>, steps: usize) -> f64 {
    time(|| (0..steps).for_each(|_| world.step(DT, &SingleThread)))
}

fn add(world: &mut World<Dim3>, kind: BodyKind, shape: Shape<Dim3>, position: Vec3) -> BodyId {
    let body = world.add_body(kind, Pose::at(position), 0).expect("the position is finite");
    world.add_collider(body, ColliderOptions::new(shape), 0).expect("the shape is valid");
    body
}

fn with_floor() -> World<Dim3> {
    let mut world = World::default();
    add(&mut world, BodyKind::Static, Shape::cuboid(vec3(400.0, 2.0, 400.0)), Vec3::NEG_Y);
    world
}

/// Whole coordinates from zero, with y changing most slowly.
fn lattice(counts: IVec3) -> impl Iterator<Item = IVec3> {
    let layer = counts.x * counts.z;
    (0..counts.element_product()).map(move |i| ivec3(i % counts.x, i / layer, i % layer / counts.x))
}

/// A grid that fills a metre cube.
fn grid(side: i32) -> Shape<Dim3> {
    Shape::<Dim3>::grid(Vec3::splat(1.0 / side as f32), lattice(IVec3::splat(side)))
}

/// A compound that fills a metre cube.
fn compound(counts: IVec3) -> Shape<Dim3> {
    let size = counts.as_vec3().recip();
    Shape::compound(lattice(counts).map(|cell| (Pose::at((cell.as_vec3() + 0.5) * size), Shape::cuboid(size))))
}

fn tiles(side: i32) -> Shape<Dim3> {
    compound(ivec3(side, 1, side))
}

fn blocks(side: i32) -> Shape<Dim3> {
    compound(IVec3::splat(side))
}

/// The mesh that a line of radii and heights sweeps about the y axis.
fn lathe(profile: &[(f32, f32)], sectors: u32) -> Shape<Dim3> {
    let ring = |&(radius, y): &(f32, f32)| {
        let angles = (0..sectors).map(|sector| TAU * sector as f32 / sectors as f32);
        angles.map(move |angle| vec3(radius * angle.cos(), y, radius * angle.sin()))
    };
    let quad = |first: u32| {
        let next = first - first % sectors + (first + 1) % sectors;
        [[first, first + sectors, next], [next, first + sectors, next + sectors]]
    };
    let vertices: Vec<_> = profile.iter().flat_map(ring).collect();
    let triangles: Vec<_> = (0..vertices.len() as u32 - sectors).flat_map(quad).collect();
    Shape::triangle_mesh(&vertices, &triangles).expect("the mesh has triangles")
}

/// A metre cube, whose top and bottom are cut into squares.
fn slab(side: u32) -> Shape<Dim3> {
    let row = side + 1;
    let corners = lattice(ivec3(row as i32, 2, row as i32));
    let vertices: Vec<_> = corners.map(|it| it.as_vec3() / vec3(side as f32, 1.0, side as f32)).collect();
    let firsts = (0..side * side).map(|cell| cell + cell / side).flat_map(|first| [first, first + row * row]);
    let faces = firsts.map(|first| [first, first + 1, first + row + 1, first + row]);
    let rim = (0..side).flat_map(|i| [(i, 1), (i + side * row, 1), (i * row, row), (i * row + side, row)]);
    let walls = rim.map(|(first, step)| [first, first + step, first + step + row * row, first + row * row]);
    let triangles: Vec<_> = faces.chain(walls).flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).collect();
    Shape::triangle_mesh(&vertices, &triangles).expect("the mesh has triangles")
}

fn drum(sectors: u32) -> Shape<Dim3> {
    lathe(&[(0.0, 0.0), (0.5, 0.0), (0.5, 1.0), (0.0, 1.0)], sectors)
}

fn globe(rings: u32) -> Shape<Dim3> {
    let latitudes = (0..=rings).map(|ring| PI * ring as f32 / rings as f32);
    lathe(&latitudes.map(|angle| (0.5 * angle.sin(), 0.5 - 0.5 * angle.cos())).collect::<Vec<_>>(), 2 * rings)
}

fn balls(count: usize, pitch: f32) -> f64 {
    let mut world = with_floor();
    for place in lattice(ivec3(10, 100, 10)).take(count) {
        add(&mut world, BodyKind::Dynamic, Shape::ball(0.1), place.as_vec3() * pitch + Vec3::Y * 0.1);
    }
    run(&mut world, 2 * STEPS)
}

fn box_on_grid(kind: BodyKind) -> f64 {
    let mut world = with_floor();
    add(&mut world, kind, grid(16), Vec3::Y * 0.1);
    add(&mut world, BodyKind::Dynamic, Shape::cuboid(Vec3::ONE), vec3(0.6, 1.7, 0.55));
    run(&mut world, STEPS)
}

/// Drops one of two shapes that are a metre high on the other.
fn stack(shape: Shape<Dim3>) -> f64 {
    let mut world = with_floor();
    add(&mut world, BodyKind::Dynamic, shape.clone(), Vec3::Y * 0.1);
    add(&mut world, BodyKind::Dynamic, shape, vec3(0.13, 1.2, 0.07));
    run(&mut world, STEPS)
}

/// The fans that close the two drums lie just clear of each other.
fn sensed_drum(sectors: u32) -> f64 {
    let mut world = World::default();
    for (height, sensor) in [(0.0, true), (1.005, false)] {
        let body = add(&mut world, BodyKind::Kinematic, drum(sectors), vec3(0.1 * height, height, 0.0));
        world.set_velocity(body, Vec3::ZERO, Vec3::Y * height).expect("the spin is finite");
        make_sensor(&mut world, body, sensor);
    }
    run(&mut world, 3)
}

fn sensors(count: usize) -> f64 {
    let mut world = World::default();
    for _ in 0..count {
        let body = add(&mut world, BodyKind::Dynamic, Shape::ball(0.5), Vec3::ZERO);
        make_sensor(&mut world, body, true);
    }
    run(&mut world, 1)
}

fn make_sensor(world: &mut World<Dim3>, body: BodyId, sensor: bool) {
    let collider = world.body(body).expect("the body is there").colliders()[0];
    let mut options = world.collider(collider).expect("the collider is there").options().clone();
    options.sensor = sensor;
    world.set_collider(collider, options).expect("the collider is valid");
}

fn crates() -> World<Dim3> {
    let mut world = with_floor();
    for place in lattice(ivec3(15, 5, 15)).take(1000) {
        let position = (place.as_vec3() - vec3(7.0, -0.5, 7.0)) * vec3(0.525, 0.5, 0.525);
        add(&mut world, BodyKind::Dynamic, Shape::cuboid(Vec3::splat(0.5)), position);
    }
    world
}

fn blast(world: &mut World<Dim3>) -> f64 {
    time(|| _ = world.explode(Explosion::new(Vec3::Y * 4.0, 100.0, 1.0), &|_| true))
}

fn first_step(explodes: bool) -> f64 {
    let mut world = crates();
    (if explodes { blast(&mut world) } else { 0.0 }) + run(&mut world, 1)
}

/// Times the blast, or else the mean of the ten steps before it.
fn resting_crates(explodes: bool) -> f64 {
    let mut world = crates();
    let step = run(&mut world, 10) / 10.0;
    if explodes { blast(&mut world) } else { step }
}

fn box_on_fan(triangles: u32) -> f64 {
    let mut world = World::default();
    add(&mut world, BodyKind::Static, lathe(&[(0.0, 0.0), (5.0, 0.0)], triangles), Vec3::ZERO);
    add(&mut world, BodyKind::Dynamic, Shape::cuboid(Vec3::ONE), vec3(0.51, 0.5, 0.0));
    add(&mut world, BodyKind::Dynamic, Shape::cuboid(Vec3::ONE), vec3(-0.495, 0.6, 0.0));
    run(&mut world, STEPS)
}

/// Times making the mesh too.
fn shared_mesh(scale: f32) -> f64 {
    time(|| {
        let (mut world, mesh) = (World::default(), globe(50));
        for place in lattice(ivec3(20, 1, 10)) {
            add(&mut world, BodyKind::Static, mesh.scaled(Vec3::splat(scale)), place.as_vec3() * 2.0);
        }
        world.step(DT, &SingleThread);
    })
}

fn edited_grid(edits: bool) -> f64 {
    let mut world = World::default();
    let mut ground = ColliderOptions::new(Shape::<Dim3>::grid(Vec3::ONE, lattice(ivec3(40, 2, 10))));
    let body = add(&mut world, BodyKind::Static, ground.shape.clone(), Vec3::Y * -2.0);
    let collider = world.body(body).expect("it was just added").colliders()[0];
    for place in lattice(ivec3(20, 1, 10)) {
        add(&mut world, BodyKind::Dynamic, Shape::cuboid(Vec3::splat(0.5)), place.as_vec3() + vec3(0.5, 0.25, 0.5));
    }
    time(|| {
        for step in 0..10 * STEPS {
            ground.shape.set_cell(ivec3(39, 1, 5), !edits || step % 2 == 0).expect("it is a grid");
            world.set_collider(collider, ground.clone()).expect("the collider is valid");
            world.step(DT, &SingleThread);
        }
    })
}
