//! Water, wind and blasts, as components.

use bevy_torsa::InsertFromEngine;
use bevy_torsa::fluid::*;
use torsa::fluid::{Explosion, Fluid};

use crate::game::*;

in_both! {
    float_follows_its_water_and_falls_without_it,
    explosion_goes_off_once_and_tells_what_it_hit,
    snapshot_brings_back_water_and_a_waiting_explosion,
    bad_fluid_and_bad_explosion_are_named_and_harm_nothing,
}

fn pond<D: Space>(game: &mut Game<D>, size: f32) -> (Entity, Entity) {
    let water = game.spawn(at(0.0, 0.0));
    game.edit(water).insert_fluid(&Fluid::<D>::water(D::Vector::splat(size)));
    (water, game.spawn((dynamic::<D>(), block::<D>(2.0, 0.5), Density(600.0), at(0.0, 1.0))))
}

fn blast<D: Space>(x: f32, radius: f32) -> D::Explosion {
    Explosion::new(v::<D>(x, 0.0, 0.0), radius, 10.0).into()
}

fn float_follows_its_water_and_falls_without_it<D: Space>() {
    let mut game = Game::<D>::new();
    let (water, float) = pond(&mut game, 20.0);
    game.steps(640);
    assert_near!(game.position(float).at(1), -0.05, 0.003);
    assert!(game.read(|physics| physics.is_sleeping(float)));
    let holder = game.spawn(at(0.0, 1.0));
    game.edit(water).insert(ChildOf(holder));
    game.steps(1);
    game.edit(holder).insert(at(0.0, 2.0));
    game.steps(900);
    assert_near!(game.position(float).at(1), 1.95, 0.003);
    game.edit(water).insert(CollisionLayers::new(2, 2));
    game.steps(32);
    assert_near!(game.velocity(float).at(1), -0.5 * G, 0.01);
    game.edit(holder).despawn();
    game.steps(1);
    assert_eq!(game.read(|physics| physics.engine().fluids().count()), 0);
}

#[test]
fn waves_raise_the_surface() {
    let mut game = Game::<Dim2>::new();
    let (water, float) = pond(&mut game, 20.0);
    game.edit(water).insert(Waves2d::new(|_, _| 0.5));
    game.steps(640);
    assert_near!(game.position(float).y, 0.45, 0.003);
}

fn explosion_goes_off_once_and_tells_what_it_hit<D: Space>() {
    #[derive(Resource, Default)]
    struct Hits(Vec<Blasted>);

    let mut game = Game::<D>::weightless();
    game.init_resource::<Hits>().add_observer(|hit: On<Blasted>, mut hits: ResMut<Hits>| hits.0.push(*hit));
    let target = game.spawn((dynamic::<D>(), block::<D>(1.0, 1.0), at(0.5, 0.0)));
    let [bare, named] =
        [game.spawn(blast::<D>(-50.0, 100.0)), game.spawn((blast::<D>(-50.0, 100.0), Name::new("Mine")))];
    game.steps(3);
    assert_near!(game.velocity(target), v::<D>(10.0, 0.0, 0.0), 0.01);
    let hits = &game.world().resource::<Hits>().0;
    assert_eq!(
        hits.iter().map(|hit| (hit.entity, hit.explosion)).collect::<Vec<_>>(),
        [(target, bare), (target, named)]
    );
    assert!(game.world().get_entity(bare).is_err() && !game.edit(named).contains::<D::Explosion>());
}

fn snapshot_brings_back_water_and_a_waiting_explosion<D: Space>() {
    let mut game = Game::<D>::new();
    let (water, float) = pond(&mut game, 20.0);
    game.steps(30);
    game.spawn(blast::<D>(-3.0, 10.0));
    let snapshot = PhysicsSnapshot::<D>::save(game.world_mut()).unwrap();
    game.steps(60);
    let expected = game.position(float);
    assert!(expected.at(0) > 0.0);
    game.edit(water).despawn();
    pond(&mut game, 5.0);
    game.steps(5);
    snapshot.restore(game.world_mut());
    game.steps(60);
    assert_eq!(game.position(float), expected);
    assert_eq!(game.world_mut().query::<&D::Fluid>().iter(game.world()).count(), 1);
}

fn bad_fluid_and_bad_explosion_are_named_and_harm_nothing<D: Space>() {
    let mut game = Game::<D>::new();
    let (water, float) = pond(&mut game, -1.0);
    game.steps(32);
    assert_eq!(game.problems(), [(water, "fluid size")]);
    let dud = game.spawn(blast::<D>(0.0, 0.0));
    game.edit(water).despawn();
    game.steps(32);
    assert_eq!(game.problems(), [(dud, "explosion radius")]);
    assert_near!(game.velocity(float), v::<D>(0.0, -G, 0.0), 1e-3);
    game.edit(dud).despawn();
    game.steps(1);
    assert_eq!(game.problems(), []);
}
