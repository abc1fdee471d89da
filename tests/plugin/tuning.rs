//! Tuned values, from a file.

use bevy_torsa::tuning::PhysicsTuning;
use bevy_torsa::vehicle::Vehicle3d;

use crate::game::*;

fn tuning(text: &str) -> PhysicsTuning {
    text.parse().unwrap()
}

/// As the first release with tuning saves it. Such files must go on loading.
const SAVED: &str = r#"(
    settings: {
        "PhysicsSettings3d.gravity": (0.0,-2.0,0.0),
        "PhysicsSettings3d.max_angular_speed": inf,
    },
    entities: {
        "Crate": {
            "Bullet": None,
            "Collider3d": ball(2.0),
            "Friction.sliding_coefficient": 0.1,
            "Mass": (3.0),
        },
    },
)
"#;

#[test]
fn values_count_from_the_first_step_for_all_of_a_name_and_once() {
    let mut game = Game::<Dim3>::new();
    game.insert_resource(tuning(SAVED));
    let named = |x: f32| (Name::new("Crate"), RigidBody3d::Dynamic, Bullet, at(x, 0.0));
    let first = game.spawn((named(0.0), Friction::new(0.9)));
    game.steps(1);
    assert_near!(game.velocity(first).y, -2.0 / 64.0, 1e-6);
    assert_eq!(game.get::<Friction>(first), Friction::new(0.1).with_static(0.9));
    assert_eq!(game.get::<Collider3d>(first), Collider3d::sphere(2.0));
    assert!(!game.edit(first).contains::<Bullet>());

    game.edit(first).insert(Mass(5.0));
    let second = game.spawn(named(9.0));
    game.steps(2);
    game.edit(second).insert(Friction::new(0.7));
    game.steps(1);
    assert_eq!([first, second].map(|it| game.get::<Mass>(it).0), [5.0, 3.0]);
    assert_eq!(game.get::<Friction>(second).sliding_coefficient, 0.1);
}

#[test]
fn file_reads_the_same_as_editors_save_it_and_is_written_as_it_was() {
    assert_eq!(tuning(SAVED).to_string(), SAVED);
    assert_eq!(tuning(&format!("\u{feff}// Heavy crates\n{SAVED}").replace('\n', "\r\n")), tuning(SAVED));
    for (text, cause) in [("(\n setings: {})", "2:"), ("(entities: {\"A\": 3})", "1:"), ("", "1:")] {
        let error = text.parse::<PhysicsTuning>().unwrap_err().to_string();
        assert!(error.starts_with(cause), "{error}");
    }
    assert!(PhysicsTuning::load("no such.ron").unwrap_err().to_string().starts_with("no such.ron: "));
}

#[test]
fn values_that_do_not_fit_leave_the_rest() {
    let mut game = Game::<Dim3>::new();
    game.insert_resource(tuning(
        r#"(
            settings: { "Mass": (1.0), "PhysicsSettings3d": None, "PhysicsSettings3d.gravty": 1, "PhysicsSettings3d.sleeping": 7 },
            entities: { "A": {
                "Damping": (linear: 1.0), "Density": "wood", "Name": "B", "Mass.kg": 2.0, "PhysicsTime.paused": true,
                "GravityScale": (0.0),
            } },
        )"#,
    ));
    let body = game.spawn((Name::new("A"), RigidBody3d::Dynamic));
    game.steps(2);
    assert_eq!(game.velocity(body), Vec3::ZERO);
    assert_eq!(*game.world().resource::<PhysicsSettings3d>(), default());
}

#[test]
fn noted_edit_changes_only_its_fields_and_can_shorten_a_list() {
    let mut game = Game::<Dim3>::new();
    let (before, mut after) = (Vehicle3d::default(), Vehicle3d::default());
    after.gearbox.ratios.truncate(2);
    let mut noted = PhysicsTuning::default();
    noted.note(Some("Car"), [Some(&before), Some(&after)], &game.world().resource::<AppTypeRegistry>().read()).unwrap();
    game.insert_resource(tuning(&noted.to_string()));
    let mut own = Vehicle3d::default();
    own.anti_roll = 0.123;
    after.anti_roll = own.anti_roll;
    let car = game.spawn((Name::new("Car"), own));
    game.steps(1);
    assert_eq!(game.get::<Vehicle3d>(car), after);
}

#[test]
fn pooled_entities_and_those_spawned_within_a_step_are_tuned_before_they_move() {
    use bevy::ecs::entity_disabling::Disabled;
    let mut game = Game::<Dim3>::new();
    game.insert_resource(tuning(r#"(entities: { "Shot": { "GravityScale": (0.0) } })"#));
    let pooled = game.spawn((Name::new("Shot"), RigidBody3d::Dynamic, Disabled));
    let fire = |mut commands: Commands| _ = commands.spawn((Name::new("Shot"), RigidBody3d::Dynamic));
    game.add_systems(FixedUpdate, fire.in_set(PhysicsSystems::Forces));
    game.steps(2);
    game.edit(pooled).remove::<Disabled>();
    game.steps(2);
    assert_eq!(game.read(|it| (it.engine().bodies().count(), it.totals().kinetic_energy)), (5, 0.0));
}

#[test]
fn later_values_take_the_place_of_those_that_they_contradict() {
    let mut all = tuning(r#"(entities: { "A": { "Damping": None, "Friction.combine": None, "Mass": (1.0) } })"#);
    all.merge(&tuning(r#"(entities: { "A": { "Damping.linear": 1.0, "Friction": None } })"#));
    assert_eq!(all, tuning(r#"(entities: { "A": { "Damping.linear": 1.0, "Friction": None, "Mass": (1.0) } })"#));
}
