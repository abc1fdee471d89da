//! Filters, events and queries.

use bevy::prelude::*;
use bevy_torsa::collision::{Impact3d, ImpactThreshold, ShapePart};
use bevy_torsa::engine::{BodyKind, Dim2, Dim3, Shape};
use bevy_torsa::prelude::*;

use crate::actors::{Emitter, Foreseen, Replayed, Scanner, Tripwire};
use crate::stage::*;

pub fn filters<D: Kit>(world: &mut World) {
    let height = slider(world, "Plank's height, m", 4.0, 3.0..=6.0);
    let interval = slider(world, "Steps between bodies", 24, 8..=64);
    const BLUE: CollisionLayers = CollisionLayers::new(2, !2);
    let mut stage = Stage::<D>::new(world, 4.0, 14.0);
    stage.ground();
    stage.fixed(cuboid(5.0, 0.2, 3.0), vec3(-4.0, height, 0.0)).insert((
        Name::new("One-way plank"),
        D::OneWay::from(D::flatten(Vec3::Y)),
        Paint::Wood,
    ));
    stage.fixed(cuboid(5.0, 0.2, 3.0), Vec3::ZERO).insert((
        Name::new("Blue bar"),
        turned(vec3(3.0, 5.0, 0.0), -0.2),
        BLUE,
        Paint::Blue,
    ));
    for at in [vec3(-4.0, 2.3, 0.0), vec3(2.5, 2.5, 0.0)] {
        stage.fixed(cuboid(3.0, 1.0, 2.0), at).insert((Name::new("Sensor"), Sensor, Tripwire, Paint::Mint));
    }
    world.spawn(Emitter::bundle(interval, 15, |world, number| match number % 3 {
        0 => loose(
            world,
            cuboid::<D>(0.6, 0.6, 0.6),
            vec3(scatter(number).x - 4.0, 0.4, 0.0),
            velocity::<D>(0.0, 10.0, 0.0),
        ),
        1 => loose(world, Shape::<D>::ball(0.3), vec3(2.5, 9.0, 0.0), (BLUE, Paint::Blue)),
        _ => loose(world, Shape::<D>::ball(0.3), vec3(2.5, 9.0, 0.0), Paint::Amber),
    }));
}

pub fn queries<D: Kit>(world: &mut World) {
    let size = slider(world, "Size of the obstacles", 1.8, 0.5..=2.5);
    let distance = slider(world, "Their distance, m", 5.0, 3.0..=7.0);
    let mut stage = Stage::<D>::new(world, 4.0, 14.0);
    stage.ground();
    for i in 0..7 {
        stage.body(assorted(i), vec3(2.0 * i as f32 - 6.0, 1.0, 0.0));
        stage.fixed(
            assorted::<D>(i).scaled(D::flatten(Vec3::splat(size))),
            (Vec2::from_angle(0.5 * i as f32) * distance).extend(0.0) + Vec3::Y * 4.5,
        );
    }
    stage.add(BodyKind::Kinematic, Shape::ball(0.2), Vec3::Y * 4.5).insert((Name::new("Scanner"), Scanner));
}

pub fn shatter(world: &mut World) {
    let mut stage = Stage::<Dim3>::new(world, 4.2, 11.5);
    stage.ground();
    stage.label("From 1 m", vec3(-2.5, 2.6, 0.0));
    stage.label("From 7 m", vec3(2.5, 8.6, 0.0));
    world.spawn(Emitter::bundle(64, 4, |world, number| {
        let at = if number % 2 == 0 { vec3(2.5, 7.6, 0.0) } else { vec3(-2.5, 1.6, 0.0) };
        let threshold = slider(world, "Breaking impulse, N s", 8.0, 2.0..=15.0);
        let mass = slider(world, "Mass, kg", 1.0, 0.5..=3.0);
        let parts = (
            Name::new("Crate"),
            Mass(mass),
            ImpactThreshold(threshold),
            Paint::Wood,
            turned(at + scatter(number) * vec3(0.0, 0.0, 2.5), 0.1),
        );
        let id = loose(world, cuboid::<Dim3>(1.2, 1.2, 1.2), at, parts);
        let on_impact =
            |impact: On<Impact3d>, mut commands: Commands| commands.run_system_cached_with(break_up, impact.body);
        world.entity_mut(id).observe(on_impact).id()
    }));
}

/// Breaks a crate into eight pieces, which stay until there are too many. Two impacts in one step break it only once.
fn break_up(
    In(body): In<Entity>,
    places: Query<&Transform>,
    pieces: Query<Entity, With<Piece>>,
    mut commands: Commands,
) {
    let Ok(&place) = places.get(body) else { return };
    commands.entity(body).despawn();
    pieces.iter().skip(24).for_each(|old| commands.entity(old).try_despawn());
    for corner in (0..8).map(|i| ivec3(i & 1, i >> 1 & 1, i >> 2).as_vec3() - 0.5) {
        let body = (RigidBody3d::Dynamic, Collider3d::cuboid(0.58, 0.58, 0.58), Mass(0.125), Paint::Amber, Piece);
        commands.spawn((
            body,
            place * Transform::from_translation(0.6 * corner),
            Velocity3d(4.0 * corner + 2.5 * Vec3::Y),
        ));
    }
}

#[derive(Component)]
struct Piece;

pub fn digging(world: &mut World) {
    let interval = slider(world, "Steps between balls", 8, 2..=40);
    let mut stage = Stage::<Dim2>::new(world, 5.0, 14.0);
    stage.ground();
    let height = |x: i32| 13 + (3.0 * (0.25 * x as f32).sin()) as i32;
    let cells = (-20..20).flat_map(|x| (0..height(x)).map(move |y| ivec3(x, y, 0)));
    stage.fixed(Dim2::grid(0.4, cells), Vec3::ZERO).insert((Name::new("Earth"), Paint::Wood)).observe(dig);
    world.spawn(Emitter::bundle(interval, 30, |world, number| {
        let radius = slider(world, "Radius of a ball, m", 0.25, 0.1..=0.6);
        loose(world, Shape::<Dim2>::ball(radius), Vec3::Y * 12.0 + 6.0 * scatter(number), Restitution::new(0.4))
    }));
}

fn dig(touch: On<CollisionStart2d>, mut grids: Query<&mut Collider2d>) -> Result {
    if let (ShapePart::Cell(cell), true) = (touch.part, touch.approach_speed > 3.0) {
        grids.get_mut(touch.collider)?.set_cell(IVec3::from(cell).truncate(), false)?;
    }
    Ok(())
}

pub fn preview<D: Kit>(world: &mut World) {
    let speed = slider(world, "Speed across, m/s", 4.5, 0.0..=12.0);
    let bounce = slider(world, "Restitution", 0.8, 0.0..=1.0);
    let mut stage = Stage::<D>::new(world, 4.0, 13.0);
    stage.ground();
    stage.fixed(cuboid(0.4, 8.0, 4.0), vec3(6.5, 4.0, 0.0));
    stage.fixed(cuboid(4.0, 0.3, 3.0), Vec3::ZERO).insert(turned(vec3(2.0, 2.5, 0.0), -0.3));
    let thrown =
        (velocity::<D>(speed, 10.5, 0.0), Restitution::new(bounce), Foreseen, Replayed::every(6.0), Paint::Coral);
    stage.body(Shape::ball(0.35), vec3(-6.5, 1.0, 0.0)).insert((Name::new("Ball"), thrown));
}
