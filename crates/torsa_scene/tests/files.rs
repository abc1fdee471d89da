//! Reading, writing and running scene files.

use std::num::NonZeroUsize;
use std::process::Command;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use torsa::glam::Vec2;
use torsa::{BodyKind, Dim2, ForceField, InverseMass, Pose, SpinSubsteps, World};
use torsa_scene::{BodyState, Host, Scene, Simulation};

const SCENES: [&str; 6] = [
    include_str!("every_key_2d.json"),
    include_str!("every_key_3d.json"),
    include_str!("machines_2d.json"),
    include_str!("vehicle_3d.json"),
    include_str!("top_down_2d.json"),
    include_str!("worlds_2d.json"),
];

fn states(scene: &Scene, host: Host) -> Vec<BodyState> {
    let mut simulation = Simulation::new(scene, host, NonZeroUsize::MIN).unwrap();
    (0..scene.steps()).for_each(|_| simulation.step());
    simulation.states()
}

fn parse(text: &str) -> Scene {
    Scene::parse(text.as_bytes()).unwrap()
}

#[test]
fn bevy_and_the_bare_engine_give_the_same_states() {
    for scene in SCENES.map(parse) {
        assert_eq!(states(&scene, Host::Bevy), states(&scene, Host::Bare));
    }
}

#[test]
fn saved_scene_runs_as_the_original_does() {
    let folder = tempfile::tempdir().unwrap();
    for scene in SCENES.map(parse) {
        scene.save(folder.path().join("scene.json")).unwrap();
        assert_eq!(
            states(&Scene::load(folder.path().join("scene.json")).unwrap(), Host::Bare),
            states(&scene, Host::Bare)
        );
        assert!(scene.save(folder.path()).is_err());
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}

#[test]
fn capture_keeps_a_mass_that_was_set_outright_and_limits_that_are_infinite() {
    let mut world = World::<Dim2>::default();
    let mut settings = *world.settings();
    (settings.gravity, settings.spin_substeps) = (Vec2::ZERO, SpinSubsteps::MaxAngle(f32::INFINITY));
    world.set_settings(settings).unwrap();
    let body = world.add_body(BodyKind::Dynamic, Pose::IDENTITY, 0).unwrap();
    world.set_inverse_mass(body, InverseMass { inverse_mass: 0.25, center: Vec2::ZERO, inverse_inertia: 1.0 }).unwrap();
    let spring = ForceField::Spring { anchor: Some(Vec2::X), stiffness: 4.0, damping: 0.0, rest_length: 0.0 };
    world.add_field(spring, None).unwrap();
    assert_eq!(Scene::capture_2d(&world, 0.0, 64).err().unwrap().place, "hz");

    // With k = m, x = 1 - cos t.
    let scene = parse(&Scene::capture_2d(&world, 64.0, 64).unwrap().to_json());
    let BodyState::Plane { position, .. } = states(&scene, Host::Bare)[0] else { panic!("the scene is flat") };
    assert!((position.x - (1.0 - 1f32.cos())).abs() < 1e-4, "{position}");
}

/// The second release saved these scenes, and took their bodies to those places.
#[test]
fn scenes_saved_by_an_earlier_release_run_as_they_did_there() {
    let files = [
        (include_str!("captured_2d.json"), include_str!("captured_2d_later.json")),
        (include_str!("captured_3d.json"), include_str!("captured_3d_later.json")),
    ];
    for (text, later) in files {
        let later: Vec<Vec<f32>> = serde_json::from_str(later).unwrap();
        let found = states(&parse(&parse(text).to_json()), Host::Bevy);
        assert_eq!(found.len(), later.len());
        for (index, (state, expected)) in found.iter().zip(later).enumerate() {
            let position = match state {
                BodyState::Plane { position, .. } => position.to_array().to_vec(),
                BodyState::Space { position, .. } => position.to_array().to_vec(),
            };
            assert!(
                position.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 0.02),
                "{index}: {position:?} {expected:?}"
            );
        }
    }
}

#[test]
fn characters_disabled_bodies_and_further_worlds_run_and_are_captured() {
    let scene = parse(SCENES[5]);
    let mut app = bevy::app::App::new();
    app.add_plugins(bevy_torsa::Physics2dPlugin::default());
    scene.spawn(app.world_mut());
    let captured = Scene::capture_app_2d(app.world_mut(), 64).unwrap().with_view(scene.view().unwrap()).unwrap();
    assert!(Scene::capture_app_3d(app.world_mut(), 64).is_err());
    let text = captured.to_json();
    assert!(text.contains(r#""color":[10,20,30]"#) && text.contains(r#""color":[1,2,3]"#), "{text}");
    assert_eq!(parse(&text).view().map(|view| view.height), Some(12.0));

    // The character walks through the disabled ball, whose joint holds nothing. The last ball has no floor in its world.
    let expected = [[0.0, -1.0], [3.0, 0.91], [1.5, 0.5], [-9.0, 15.0], [0.0, -0.5]];
    for scene in [scene, parse(&text)] {
        let found = states(&scene, Host::Bevy);
        assert_eq!(found.len(), expected.len());
        for place in expected.map(Vec2::from) {
            let is_there =
                |state: &_| matches!(state, BodyState::Plane { position, .. } if position.abs_diff_eq(place, 1e-3));
            assert!(found.iter().any(is_there), "{place} is not in {found:?}");
        }
    }
}

#[test]
fn softening_of_an_attractor_is_read_and_written() {
    let scene = parse(
        r#"{"dimension": 2, "hz": 64, "steps": 1, "gravity": [0, 0], "bodies": [{"shape": {"ball": 1}}],
            "forces": [{"attractor": {"position": [3, 0], "strength": 125, "softening": 4}}]}"#,
    );
    // The acceleration is 125 × 3 / 5³.
    for host in [Host::Bare, Host::Bevy] {
        let BodyState::Plane { velocity, .. } = states(&parse(&scene.to_json()), host)[0] else {
            panic!("the scene is flat")
        };
        assert!((64.0 * velocity.x - 3.0).abs() < 1e-3, "{velocity}");
    }
}

#[test]
fn files_as_people_save_them_read_as_clean_ones() {
    let clean = SCENES[0];
    let messy = format!(
        "\u{feff}// Ünïcode \" {{\n{}",
        clean.to_uppercase().replace(']', ", /* * */ ]").replace('\n', " // note\r\n")
    );
    let wide: Vec<u8> = messy.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [messy.as_bytes(), &wide] {
        assert_eq!(Scene::parse(bytes).unwrap().to_json(), parse(clean).to_json());
    }
}

#[test]
fn whole_number_is_read_however_a_script_writes_it() {
    let text = |steps: &str, index: &str| {
        let body = r#"{"shape": {"ball": 0.50}, "position": [-0.0, 1e-1]}"#;
        let joint = format!(r#"{{"pin": {{"bodies": [null, {index}], "anchors": [[0, 0], [0, 0]]}}}}"#);
        let header = format!(r#""dimension": 2.0, "hz": 6.4e1, "steps": {steps}, "gravity": [0, -10.0]"#);
        format!(r#"{{{header}, "bodies": [{body}], "joints": [{joint}]}}"#)
    };
    for steps in ["1000.0", "1e3", "1.0E+03", "1000.000"] {
        assert_eq!(parse(&text(steps, "0.0")).to_json(), parse(&text("1000", "0")).to_json());
    }
    assert!(Scene::parse(text("1000.5", "0").as_bytes()).is_err_and(|error| error.to_string().contains("steps")));
}

#[test]
fn errors_name_the_place_and_the_cause() {
    let with = |body: &str| {
        format!(
            r#"{{"dimension": 2, "hz": 64, "steps": 1, "gravity": [0, 0], "bodies": [{{"shape": {{"ball": 1}}}}, {body}]}}"#
        )
    };
    let and = |keys: &str| with(r#"{"shape": {"ball": 1}}"#).replacen('{', &format!("{{{keys}, "), 1);
    let cases = [
        (with(r#"{"shape": {"ball": -1}}"#), "bodies[1].shape.ball", "greater than zero"),
        (with(r#"{"shape": {"ball": "big"}}"#), "bodies[1].shape.ball", "a number"),
        (with(r#"{"shape": {"ball": 1}, "frictoin": 1}"#), "bodies[1].frictoin", "nearest known one is `friction`"),
        (with(r#"{"shape": {"ball": 1}, "position": [1, 2, 3]}"#), "bodies[1].position", "too many"),
        (with(r#"{"shape": {"ball": 1}, "restitution": -2}"#), "bodies[1].restitution", "zero or greater"),
        (with(r#"{"shape": {"mesh": {"vertices": [[0, 0]], "indices": [[0, 7]]}}}"#), "bodies[1].shape.mesh", "is 7"),
        (with(r#"{"shape": {"ball": 1e14}}"#), "bodies[1].shape", "too large"),
        (with(r#"{"shape": {"ball": 1}, "friction": -1}"#), "bodies[1].friction", "zero or greater"),
        (with(r#"{"shape": {"ball": 1}, "static_friction": -1}"#), "bodies[1].static_friction", "zero or greater"),
        (
            with(r#"{"shape": {"ball": 1}, "colliders": [{"shape": {"ball": 1}, "density": -1}]}"#),
            "bodies[1].colliders[0].density",
            "-1",
        ),
        (with(r#"{"shape": {"ball": 1}, "collides": false, "layers": {}}"#), "bodies[1]", "one or the other"),
        (and(r#""joints": [{"ball": {"bodies": [0, 1], "anchors": [[0, 0], [0, 0]]}}]"#), "joints[0].ball", "`hinge`"),
        (
            and(r#""forces": [{"spring": {"body": 0, "stiffness": 1, "anchor": [0, 0], "other": 1}}]"#),
            "forces[0].spring",
            "either",
        ),
        (
            and(r#""forces": [{"attractor": {"position": [0, 0], "strength": 1, "softening": -1}}]"#),
            "forces[0]",
            "softening",
        ),
        (and(r#""joints": [{"gear": {"bodies": [0, 1], "ratio": 2}}]"#), "joints[0]", "is on no hinge"),
        (and(r#""fluids": [{"water": {"density": -1}}]"#), "fluids[0]", "zero or greater"),
        (and(r#""explosions": [{"position": [0, 0], "radius": 0, "impulse_per_area": 1}]"#), "explosions[0]", "radius"),
        (
            SCENES[2].replace(r#""stiffness": 0.5, "damping": 0.1"#, r#""frequency": 1"#),
            "joints[1].hinge.spring",
            "`damping_ratio`",
        ),
        (
            SCENES[3].replace(r#""radius": 0.35}"#, r#""radius": 0}"#),
            "bodies[1].vehicle.wheels[0]",
            "greater than zero",
        ),
        (with(r#"{"shape": {"circle": 1}}"#), "bodies[1].shape", "nearest known one is `ball`"),
        (
            with(r#"{"shape": {"ball": 1}, "kind": "statik"}"#),
            "bodies[1].kind",
            "name `statik`; the nearest known one is `static`",
        ),
        (with(r#"{"shape": {"ball": 1}, "a`b": 1}"#), "bodies[1].a`b", "unknown key `a`b`"),
        (with(r#"{"shape": {"capsule": {"raduis": 1}}}"#), "bodies[1].shape.capsule.raduis", "is `radius`"),
        (
            with(r#"{"shape": {"compound": [{"shape": {"cuboid": [1, 1]}}]}}"#),
            "bodies[1].shape.compound[0].shape",
            "is `box`",
        ),
        (and(r#""joints": [{"hinge": {"motor": {"sped": 1}}}]"#), "joints[0].hinge.motor.sped", "is `speed`"),
        (with("{}"), "bodies[1]", "`shape`"),
        (with(r#"{"shape": {"ball": 1}, "character": {"grip": -1}}"#), "bodies[1].character", "grip is -1"),
        (with(r#"{"shape": {"ball": 1}, "disabled": true, "density": -1}"#), "bodies[1].density", "-1"),
        (with(r#"{"shape": {"ball": 1}, "damping": {"linear": -1}}"#), "bodies[1].damping.linear", "-1"),
        (with(r#"{"shape": {"ball": 1}, "mass_override": {"mass": -1}}"#), "bodies[1].mass_override", "-1"),
        (with(r#"{"shape": {"ball": 1}, "one_way": [0, 0]}"#), "bodies[1].one_way", "non-zero"),
        (and(r#""max_angular_speed": -1"#), "max_angular_speed", "-1"),
        (and(r#""view": {"target": [0, 0, 0], "height": 0}"#), "view", "above zero"),
        (and(r#""worlds": [{"gravity": [0, 0], "bodies": [], "hz": 1}]"#), "worlds[0].hz", "the top"),
        (and(r#""worlds": [{"gravity": [0, 0], "bodies": [{}]}]"#), "worlds[0].bodies[0]", "`shape`"),
        (with("{}").replace("\"steps\": 1", "\"steps\": 1000000000000"), "steps", "at most"),
        (with("{}").replace("\"hz\"", "\"version\": 2, \"hz\""), "version", "reads version 1"),
        (with("{}").replace("\"steps\"", "\"stpes\""), "stpes", "`steps`"),
        ("[".repeat(100_000), "line 1", "nested"),
    ];
    for (text, place, cause) in cases {
        let error = Scene::parse(text.as_bytes()).err().unwrap();
        assert!(error.place == place && error.cause.contains(cause), "{error}");
    }
}

#[test]
fn runner_prints_frames_and_refuses_bad_files() {
    let run = |arguments: &[&str]| Command::new(env!("CARGO_BIN_EXE_torsa-run")).args(arguments).output().unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, SCENES[0]).unwrap();
    let path = file.path().to_str().unwrap();
    let output = String::from_utf8(run(&[path, "--every", "50"]).stdout).unwrap();
    let lines: Vec<serde_json::Value> = output.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(
        lines.iter().map(|line| line["step"].as_u64()).collect::<Vec<_>>(),
        [Some(50), Some(100), Some(120), None]
    );
    assert!(lines[3]["mean_step_ms"].is_number());
    assert!(lines[3]["p99_step_ms"].as_f64().unwrap() <= lines[3]["worst_step_ms"].as_f64().unwrap());
    let table = String::from_utf8(run(&[path, "--format", "csv"]).stdout).unwrap();
    assert_eq!(table.lines().count(), 1 + lines[0]["bodies"].as_array().unwrap().len());
    let refusal = run(&["Cargo.toml"]);
    assert_eq!((refusal.status.code(), refusal.stdout.len()), (Some(2), 0));
}

const SPLICES: [&str; 14] =
    ["", "0", "-1", "1e39", "1e-40", "1e14", "0.00001", "4294967295", "null", "[", "}", "\"", "/*", "[0, 0]"];

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// `PROPTEST_CASES` makes this a long fuzzing run.
    #[test]
    fn damaged_file_is_refused_or_runs_to_finite_states(which in 0..2usize, edits in prop::collection::vec((any::<prop::sample::Index>(), 0..SPLICES.len()), 1..4)) {
        let mut tokens: Vec<_> = SCENES[which].split_inclusive([' ', '[', ',', '}', ']']).map(str::to_owned).collect();
        let numbers: Vec<_> = (0..tokens.len()).filter(|&i| tokens[i].starts_with(|first: char| first.is_ascii_digit() || first == '-')).collect();
        for (place, splice) in edits {
            let token = &mut tokens[*place.get(&numbers)];
            token.replace_range(..token.len() - 1, SPLICES[splice]);
        }
        match Scene::parse(tokens.concat().as_bytes()) {
            Err(error) => prop_assert!(!error.cause.is_empty()),
            Ok(scene) => {
                let mut simulation = Simulation::new(&scene, Host::Bare, NonZeroUsize::MIN).unwrap();
                (0..3).for_each(|_| simulation.step());
                prop_assert!(!serde_json::to_string(&simulation.states()).unwrap().contains("null"));
            }
        }
    }
}
