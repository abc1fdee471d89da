//! What earlier releases have stored opens whole. The files beside this one were written by those releases.
//!
//! The second saved game has every component that a game can give an entity. The file that ends in `later` has the places
//! to which that release took its bodies in 32 more steps.

use std::collections::BTreeMap;

use bevy::world_serialization::DynamicWorldBuilder;
use bevy_torsa::tuning::PhysicsTuning;

use crate::game::*;
use crate::saved_games::{game_of_both_dimensions, load};

const SECOND: &str = include_str!("saved_game_2.ron");

fn named(game: &mut Game<Dim3>, name: &str) -> Entity {
    let mut names = game.world_mut().query::<(Entity, &Name)>();
    names.iter(game.world()).find(|it| it.1.as_str() == name).expect(name).0
}

fn get<C: Component + Clone>(game: &mut Game<Dim3>, name: &str) -> C {
    let entity = named(game, name);
    game.get(entity)
}

#[test]
fn game_saved_by_the_first_release_opens_whole() {
    let mut game = game_of_both_dimensions();
    let (saved, map) = load(include_str!("saved_game_1.ron"), game.world_mut());
    for entity in &saved.entities {
        assert!(game.world().entity(map[&entity.entity]).archetype().component_count() >= entity.components.len());
    }
    game.steps(1);
    assert!(game.world().resource::<PhysicsProblems>().is_empty());
    assert_eq!(game.world().resource::<PhysicsSettings2d>().gravity, Vec2::new(1.0, -5.0));
    let joint = *game.world_mut().query::<&Joint3d>().iter(game.world()).map(|joint| &joint.second).next().unwrap();
    assert_eq!(game.read(|physics| physics.body(joint).map(|body| body.mass())), Some(3.0));
}

#[test]
fn game_saved_by_the_second_release_goes_on_as_it_did_there() {
    let mut game = game_of_both_dimensions();
    let (saved, map) = load(SECOND, game.world_mut());
    for entity in &saved.entities {
        assert!(game.world().entity(map[&entity.entity]).archetype().component_count() >= entity.components.len());
    }
    game.steps(32);
    assert_eq!(game.problems(), []);
    let later: BTreeMap<String, Vec3> = ron::from_str(include_str!("saved_game_2_later.ron")).unwrap();
    for (name, place) in later {
        assert_near!(get::<Transform>(&mut game, &name).translation, place, 0.02, name);
    }
}

/// The fields that have moved since, with the values that the second saved game gave them.
fn assert_moved_fields_are_kept(game: &mut Game<Dim3>) {
    assert_eq!(get::<CenterOfMass3d>(game, "solid").0, Vec3::Z * 0.25);
    assert_eq!(get::<CenterOfMass2d>(game, "flat").0, Vec2::X * 0.25);
    let hero = get::<Character3d>(game, "hero");
    assert_eq!((hero.state.velocity, hero.knock_back().x, hero.grip), (Vec3::Z, 3.754_749_3, 0.2));
    assert_eq!((hero.step_height, hero.turns_with_floor), (Some(0.3), true));
    let mut law = |name| get::<Joint3d>(game, name).axis_mut().unwrap().spring.unwrap();
    let by_frequency = bevy_torsa::joint::StoredSpring::from(law("spring by frequency").law).to_law(false);
    assert_eq!(by_frequency, JointSpring::new(0.8, 0.05).law);
    assert_eq!(law("spring by stiffness"), JointSpring::from_stiffness(20.0, 0.1).towards(0.5));
    let SpringLaw::Stored(sum) = law("spring by both").law else { panic!("one of its terms is lost") };
    assert_eq!([sum.frequency, sum.damping_ratio, sum.stiffness, sum.damping], [0.5, 0.1, 5.0, 0.3]);
}

#[test]
fn moved_fields_are_kept_through_loading_and_saving_again() {
    let (mut game, mut copy) = (game_of_both_dimensions(), game_of_both_dimensions());
    let (_, map) = load(SECOND, game.world_mut());
    let registry = game.world().resource::<AppTypeRegistry>().clone();
    let types = registry.read();
    let again = DynamicWorldBuilder::from_world(game.world(), &types).extract_entities(map.values().copied()).build();
    load(&again.serialize(&types).unwrap(), copy.world_mut());
    for game in [&mut game, &mut copy] {
        assert_moved_fields_are_kept(game);
        assert_eq!(get::<Joint3d>(game, "wound hinge").state.turns, Some(3));
        assert_eq!(get::<Character2d>(game, "jumper").state.velocity, vec2(2.0, 8.0));
        let spring = get::<Joint3d>(game, "spring by frequency").axis_mut().unwrap().spring;
        assert_eq!(spring, Some(JointSpring::new(0.8, 0.05).towards(0.5)));
        let lopsided = named(game, "lopsided");
        assert_eq!(game.get::<ComputedCenterOfMass3d>(lopsided).0, Vec3::X);
        assert!(!game.edit(lopsided).contains::<CenterOfMass3d>());
    }
}

#[test]
fn first_tuning_file_gives_each_of_its_values() {
    let text = include_str!("tuning_1.ron");
    let mut game = game_of_both_dimensions();
    let body = game.spawn(RigidBody3d::Dynamic);
    let mut keys = Vec::new();
    for line in text.lines().skip_while(|line| !line.contains("entities")) {
        match line.split('"').nth(1) {
            Some(name) if line.ends_with('{') => {
                let parts = (Joint2d::fixed(None, body), Joint3d::fixed(None, body), Character2d::default());
                let entity = game.spawn((Name::new(name.to_owned()), parts, Wheel3d::default(), Ragdoll3d::default()));
                keys.push((entity, Vec::new()));
            }
            Some(key) if !key.contains('.') => keys.last_mut().unwrap().1.push(key),
            _ => {}
        }
    }
    text.parse::<PhysicsTuning>().unwrap().apply(game.world_mut());

    let registry = game.world().resource::<AppTypeRegistry>().clone();
    for (entity, key) in keys.iter().flat_map(|(entity, keys)| keys.iter().map(move |key| (*entity, key))) {
        let types = registry.read();
        let component = types.get_with_type_path(&format!("bevy_torsa::{key}")).unwrap().data::<ReflectComponent>();
        assert!(component.unwrap().contains(game.world().entity(entity)), "{key}");
    }
    assert_moved_fields_are_kept(&mut game);
    let (jumper, wheel) = (get::<Character2d>(&mut game, "jumper"), get::<Wheel3d>(&mut game, "wheel"));
    assert_eq!((jumper.mass, jumper.strength, jumper.buoyancy), (Some(60.0), 3.0, 1.5));
    assert_eq!((wheel.radius, wheel.suspension.frequency, wheel.tyre.forward.peak_grip), (0.4, 2.0, 1.3));
    assert_eq!(get::<Ragdoll3d>(&mut game, "doll").mass, Some(50.0));
    let settings = game.world().resource::<PhysicsSettings2d>();
    assert_eq!((settings.spin_substeps, settings.simd_width), (SpinSubsteps::MaxAngle(0.2), torsa::SimdWidth::Four));
}
