//! Tests that run the sandbox without a window.

use std::time::Duration;

use bevy::gizmos::GizmoPlugin;
use bevy::gltf::GltfPlugin;
use bevy::input::InputPlugin;
use bevy::mesh::MeshPlugin;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy::world_serialization::WorldSerializationPlugin;
use bevy_torsa::prelude::*;
use bevy_torsa::tuning::PhysicsTuning;
use bevy_torsa_inspector::PhysicsInspector;

use crate::choice::Choice;
use crate::files::Notice;
use crate::scenes;
use crate::sliders::{Slider, Sliders};

fn sandbox(scene: &str) -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, TransformPlugin, InputPlugin, AssetPlugin::default(), MeshPlugin, GizmoPlugin))
        .add_plugins((WorldSerializationPlugin, GltfPlugin::default(), crate::simulation))
        .init_asset::<StandardMaterial>()
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / 16))
        .insert_resource(Choice::find(scene).unwrap())
        .finish();
    app
}

fn run(app: &mut App, frames: u32) {
    (0..frames).for_each(|_| app.update());
}

fn bodies(app: &mut App) -> usize {
    app.world_mut().query_filtered::<(), Or<(With<RigidBody2d>, With<RigidBody3d>)>>().iter(app.world()).count()
}

#[test]
fn every_scene_runs_with_no_problem_and_leaves_nothing_behind() {
    let mut app = sandbox("pyramid-2d");
    for scene in scenes::all() {
        let settings: [fn(&Slider) -> f32; 3] = [|it| it.value, |it| *it.range.start(), |it| *it.range.end()];
        for setting in settings {
            let sliders = app.world_mut().get_resource_mut::<Sliders>().into_iter();
            sliders.flat_map(|it| &mut it.into_inner().0).for_each(|slider| slider.value = setting(slider));
            app.insert_resource(Choice::BuiltIn(scene));
            run(&mut app, 2);
            while bodies(&mut app) == 0 {
                let level = app.world_mut().query::<&WorldAssetRoot>().single(app.world()).unwrap().0.clone();
                assert!(!app.world().resource::<AssetServer>().load_state(&level).is_failed());
                run(&mut app, 2);
            }
            let problems = app.world().resource::<PhysicsProblems>();
            assert_eq!(problems.iter().chain(problems.warnings()).next(), None, "{}", scene.name());
        }
        assert!(app.world().resource::<Sliders>().0.len() >= 2, "{}", scene.name());
    }
    app.insert_resource(Choice::find("pyramid-3d").unwrap());
    run(&mut app, 1);
    // The pyramid's slider has kept its last value of 40 rows.
    assert_eq!(bodies(&mut app), 1 + 40 * 41 / 2);
}

#[test]
fn tuning_outlasts_a_restart_and_belongs_to_its_scene() {
    let mut app = sandbox("coasting-2d");
    run(&mut app, 2);
    let tuning: PhysicsTuning = r#"(
        settings: { "PhysicsSettings2d.damping": (linear: 3.2, angular: 0.0) },
        entities: { "Damped at 1/s": { "Damping.linear": 7.0 } },
    )"#
    .parse()
    .unwrap();
    PhysicsInspector::replace_tuning(app.world_mut(), tuning);
    for (scene, is_tuned, is_paused) in
        [("coasting-2d", true, true), ("falling-2d", false, false), ("coasting-2d", true, false)]
    {
        app.world_mut().resource_mut::<PhysicsTime>().paused = true;
        app.insert_resource(Choice::find(scene).unwrap());
        run(&mut app, 2);
        let world = app.world_mut();
        assert_eq!(world.resource::<PhysicsSettings2d>().damping.linear, if is_tuned { 3.2 } else { 0.0 });
        assert_eq!(world.query::<&Damping>().iter(world).any(|damping| damping.linear == 7.0), is_tuned);
        assert_eq!(world.resource::<PhysicsTime>().paused, is_paused);
    }
}

#[test]
fn truss_chords_bear_the_bending_moment_of_the_car_at_mid_span() {
    let mut app = sandbox("truss-2d");
    let is_half_way = |app: &mut App| {
        let mut bodies = app.world_mut().query::<(&Name, &Position2d)>();
        bodies.iter(app.world()).any(|(name, position)| name.as_str() == "Car" && position.x > -0.1)
    };
    assert!((0..160).any(|_| {
        run(&mut app, 1);
        is_half_way(&mut app)
    }));
    let least = |physics: Physics2d, rods: Query<Entity, With<Joint2d>>| {
        rods.iter().filter_map(|rod| physics.joint_tension(rod)).fold(0.0, f32::min)
    };
    // Each axle puts 1.4 kg a metre from the middle, and 1.5 kg of bridge is spread over 18 m. The truss is 2.6 m high.
    let expected = -9.81 * (1.4 * 8.0 + 1.5 * 18.0 / 8.0) / 2.6;
    let found = app.world_mut().run_system_cached(least).unwrap();
    assert!((found / expected - 1.0).abs() < 0.05, "{found} N, and not {expected}");
}

fn scene_file(balls: usize) -> String {
    let balls = (0..balls).map(|i| format!(r#", {{ "shape": {{ "ball": 0.5 }}, "position": [{}, 1] }}"#, 3 * i));
    let floor = r#"{ "kind": "static", "shape": { "box": [2, 1] } }"#;
    format!(
        r#"{{ "dimension": 2, "hz": 64, "steps": 1, "gravity": [0, -9.81], "bodies": [{floor}{}] }}"#,
        balls.collect::<String>()
    )
}

#[test]
fn dropped_file_opens_and_follows_its_changes_and_errors() {
    let path = std::env::temp_dir().join(format!("torsa-sandbox-{}.json", std::process::id()));
    let mut app = sandbox("pyramid-2d");
    run(&mut app, 2);
    std::fs::write(&path, scene_file(1).replace("ball", "bowl")).unwrap();
    app.world_mut().write_message(FileDragAndDrop::DroppedFile { window: Entity::PLACEHOLDER, path_buf: path.clone() });
    run(&mut app, 2);
    assert!(matches!(app.world().resource(), Notice::Error(text) if text.contains("bodies[1].shape")));
    assert_eq!(bodies(&mut app), 211);

    for balls in [1, 3] {
        std::fs::write(&path, scene_file(balls)).unwrap();
        run(&mut app, 6);
        assert_eq!((bodies(&mut app), app.world().resource()), (1 + balls, &Notice::None));
    }
    run(&mut app, 80);
    assert_eq!(bodies(&mut app), 2, "the two that miss the floor are removed");
    std::fs::remove_file(path).unwrap();
}

#[test]
fn saved_scene_opens_with_its_view_and_its_characters() {
    use crate::camera::View;

    let mut app = sandbox("character-2d");
    run(&mut app, 2);
    app.world_mut().resource_mut::<View>().height = 7.0;
    let (count, target) = (bodies(&mut app), app.world().resource::<View>().target);
    let text = crate::files::capture(app.world_mut()).unwrap().to_json();
    app.insert_resource(Choice::File("saved".into(), Box::new(torsa_scene::Scene::parse(text.as_bytes()).unwrap())));
    run(&mut app, 1);
    let view = *app.world().resource::<View>();
    assert_eq!((view.is_flat, view.height, view.target, bodies(&mut app)), (true, 7.0, target, count));
    assert!(app.world_mut().query::<&Character2d>().iter(app.world()).next().is_some());
}

/// Set `TORSA_SECONDS=60` to run each scene for longer.
#[test]
fn no_scene_lists_a_problem_when_it_is_left_alone() {
    let seconds = std::env::var("TORSA_SECONDS").map_or(0.6, |text| text.parse().unwrap());
    let mut app = sandbox("pyramid-2d");
    let mut listed = std::collections::BTreeMap::new();
    for scene in scenes::all() {
        app.insert_resource(Choice::BuiltIn(scene));
        for _ in 0..(16.0f32 * seconds).ceil() as u32 {
            run(&mut app, 1);
            let problems = app.world().resource::<PhysicsProblems>();
            listed.extend(problems.iter().chain(problems.warnings()).map(|it| (scene.name(), it.1.to_string())));
        }
    }
    assert!(listed.is_empty(), "{listed:#?}");
}
