//! The panels, used as a person would, on a headless app.

#![cfg(feature = "2d")]

use bevy::diagnostic::DiagnosticsPlugin;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_egui::egui::{self, accesskit::Role};
use bevy_torsa::fluid::Fluid2d;
use bevy_torsa::prelude::*;
use bevy_torsa::tuning::PhysicsTuning;
use bevy_torsa::worlds::{InWorld, PhysicsWorld2d};
use bevy_torsa_inspector::{BodyColors, PhysicsInspector, PhysicsInspectorPlugin, inspector_ui};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;

struct Lab(Harness<'static, App>, Entity);

impl Lab {
    fn new() -> Self {
        Self::with(Physics2dPlugin::default())
    }

    fn with(physics: Physics2dPlugin) -> Self {
        let mut app = App::new();
        app.add_plugins((MinimalPlugins, DiagnosticsPlugin, physics, PhysicsInspectorPlugin::default()));
        app.insert_resource(TimeUpdateStrategy::FixedTimesteps(1)).finish();
        app.world_mut().spawn((Name::new("Other"), RigidBody2d::Dynamic));
        let body = app.world_mut().spawn((Name::new("=Spinner"), RigidBody2d::Dynamic, AngularVelocity2d(10.0))).id();
        (0..2).for_each(|_| app.update());
        Self(
            Harness::builder()
                .with_size([500.0, 2000.0])
                .build_ui_state(|ui, app: &mut App| inspector_ui(ui, app.world_mut()), app),
            body,
        )
    }

    fn steps(&mut self, count: u32) {
        (0..count).for_each(|_| self.0.state_mut().update());
        self.0.run_steps(2);
    }

    /// Returns what was copied, if anything.
    fn click(&mut self, label: &str) -> Option<String> {
        self.0.get_by_label_contains(label).click_accesskit();
        self.0.step();
        let copied = self.0.output().platform_output.commands.iter().find_map(|command| match command {
            egui::OutputCommand::CopyText(text) => Some(text.clone()),
            _ => None,
        });
        self.0.run_steps(2);
        copied
    }

    /// Clicks the middle of a slider.
    fn slide(&mut self, label: &str) {
        self.0.get_by_role_and_label(Role::Slider, label).click();
        self.0.run_steps(2);
    }

    fn choose(&mut self, label: &str) {
        self.0.get_by_role_and_label(Role::Button, label).click_accesskit();
        self.0.run_steps(3);
    }

    #[track_caller]
    fn assert_says(&mut self, text: &str) {
        self.0.run_steps(2);
        let all: Vec<_> = self.0.query_all_by_role(Role::Label).filter_map(|label| label.value()).collect();
        assert!(all.iter().any(|label| label.contains(text)), "{text:?} is not in {all:#?}");
    }

    fn inspector(&mut self) -> Mut<'_, PhysicsInspector> {
        self.world().resource_mut()
    }

    /// The ground, and on it a crate of 2 kg, a metre across, in a world of that many units to the metre.
    fn resting_crate(&mut self, unit: f32, x: f32) -> [Entity; 2] {
        let place = |y: f32| Transform::from_xyz(x * unit, y * unit, 0.0);
        let ground =
            self.world().spawn((Name::new("Ground"), Collider2d::rectangle(4.0 * unit, unit), place(-0.5))).id();
        let body = (Name::new("Crate"), RigidBody2d::Dynamic, Collider2d::rectangle(unit, unit), Mass(2.0), place(0.5));
        [ground, self.world().spawn(body).id()]
    }

    fn get<C: Component + Copy>(&self) -> C {
        *self.0.state().world().get::<C>(self.1).unwrap()
    }

    fn world(&mut self) -> &mut World {
        self.0.state_mut().world_mut()
    }
}

#[test]
fn damping_slider_acts_on_the_next_step_and_is_copied_as_code() {
    let mut lab = Lab::new();
    lab.slide("Angular damping, 1/s");
    lab.steps(1);
    assert!((lab.get::<AngularVelocity2d>().0 - 10.0 * (-2.5f32 / 64.0).exp()).abs() < 1e-3);
    let code = lab.click("Copy as Rust").unwrap();
    assert!(
        code.contains("settings.damping = Damping { linear: 0.0, angular: 2.5 };")
            && code.contains("Vec2::new(0.0, -9.81)"),
        "{code}"
    );
}

#[test]
fn search_finds_a_body_whose_own_damping_can_be_set() {
    let mut lab = Lab::new();
    lab.click("Bodies");
    lab.0.get_by_role(Role::TextInput).focus();
    lab.0.step();
    lab.0.get_by_role(Role::TextInput).type_text("spin");
    lab.steps(0);
    assert!(lab.0.query_by_label_contains("Other").is_none());
    lab.click("=Spinner");
    lab.0.get_by_label_contains("Awake because it is moving");
    lab.slide("Linear damping, 1/s");
    assert_eq!(lab.get::<Damping>(), Damping { linear: 2.5, angular: 0.0 });
}

#[test]
fn timeline_goes_back_and_steps_on_the_same_way() {
    let mut lab = Lab::new();
    lab.click("Record");
    let path: Vec<_> = (0..21).map(|_| (lab.steps(1), lab.get::<Position2d>()).1).collect();
    lab.slide("Timeline");
    lab.steps(5);
    assert_eq!(lab.get::<Position2d>(), path[10]);
    lab.click("Step");
    lab.steps(5);
    assert_eq!(lab.get::<Position2d>(), path[11]);
    lab.click("Resume");
    lab.steps(5);
    assert_eq!(lab.get::<Position2d>(), path[16]);
}

#[test]
fn csv_has_a_row_for_each_step_that_the_panel_was_open_and_keeps_names_as_text() {
    let mut lab = Lab::new();
    lab.world().resource_mut::<PhysicsInspector>().selected = Some(lab.1);
    for (open, steps) in [(true, 3), (false, 50)] {
        lab.world().resource_mut::<PhysicsInspector>().open = open;
        lab.steps(steps);
    }
    lab.click("Plots");
    let csv = lab.click("Copy CSV").unwrap();
    let last: Vec<_> = csv.lines().last().unwrap().split(',').collect();
    assert_eq!((csv.lines().count(), last[1]), (5, "\"'=Spinner\""));
    // A kilogram with a moment of 1/6 spins at 10 rad/s, and falling trades potential for kinetic energy.
    assert!((last[4].parse::<f32>().unwrap() - 100.0 / 12.0).abs() < 1e-3);
}

#[test]
fn problems_are_listed_with_their_remedies() {
    let mut lab = Lab::new();
    lab.world().spawn((RigidBody2d::Dynamic, Collider2d::circle(-1.0)));
    lab.world().spawn((RigidBody2d::Dynamic, Collider2d::circle(40.0), AngularVelocity2d(20_000.0)));
    lab.steps(2);
    lab.click("Problems (2)");
    for remedy in ["greater than zero", "MaxAngularSpeed", "with_length_unit"] {
        assert_eq!(lab.0.query_all_by_label_contains(remedy).count(), 1, "{remedy}");
    }
}

#[test]
fn parts_tab_edits_a_fluid_and_a_joint() {
    let mut lab = Lab::new();
    let spinner = lab.1;
    let pond = lab.world().spawn((Name::new("Pond"), Fluid2d::water(Vec2::ONE))).id();
    let axle = lab.world().spawn((Name::new("Axle"), Joint2d::hinge(None, spinner))).id();
    lab.steps(1);
    for label in ["Parts", "Fluid: Pond", "has surface", "Joint: Axle", "bodies collide"] {
        lab.click(label);
    }
    assert!(!lab.world().get::<Fluid2d>(pond).unwrap().has_surface);
    assert!(lab.world().get::<Joint2d>(axle).unwrap().bodies_collide);
}

#[test]
fn joint_is_known_by_what_it_joins() {
    let mut lab = Lab::new();
    let spinner = lab.1;
    lab.world().spawn(Joint2d::hinge(None, spinner));
    lab.steps(1);
    lab.click("Parts");
    lab.click("hinge joint of =Spinner and the world");
    assert!(lab.0.query_by_label_contains("anchors: Local").is_some());
    assert!(lab.0.query_by_label_contains(": Some").is_none());
}

#[test]
fn tuned_value_outlasts_a_rewind() {
    let mut lab = Lab::new();
    lab.click("Record");
    lab.steps(20);
    lab.slide("Angular damping, 1/s");
    lab.inspector().selected = Some(lab.1);
    lab.click("Bodies");
    lab.slide("Linear damping, 1/s");
    lab.steps(2);
    lab.slide("Timeline");
    assert_eq!((lab.world().resource::<PhysicsSettings2d>().damping.angular, lab.get::<Damping>().linear), (2.5, 2.5));
}

#[test]
fn plots_of_a_new_level_start_at_zero() {
    let mut lab = Lab::new();
    lab.steps(20);
    PhysicsInspector::forget_past(lab.world());
    lab.steps(1);
    lab.click("Plots");
    assert!(lab.click("Copy CSV").unwrap().lines().nth(1).unwrap().starts_with("0.015625,"));
}

#[test]
fn units_are_right_in_a_pixel_game() {
    let mut lab = Lab::with(Physics2dPlugin::default().with_length_unit(100.0));
    let [_, body] = lab.resting_crate(100.0, 0.0);
    lab.steps(20);
    lab.assert_says("Gravity, units/s²");
    lab.inspector().selected = Some(body);
    lab.click("Bodies");
    lab.assert_says("Position, units");
    lab.assert_says("Ground presses with 19.6 N at 2 points");
    lab.inspector().selected = Some(lab.1);
    lab.steps(1);
    lab.click("Plots");
    // After 22 steps of falling.
    lab.assert_says("speed: 3.37 m/s");
}

#[test]
fn damping_is_shown_as_a_half_life_and_a_terminal_speed_that_come_true() {
    let mut lab = Lab::new();
    lab.slide("Linear damping, 1/s");
    lab.assert_says("Speed halves in 0.277 s. A fall levels off at 3.92 m/s.");
    lab.steps(256);
    assert!((lab.get::<Velocity2d>().y + 3.92).abs() < 0.01);
}

#[test]
fn it_says_why_two_colliders_do_or_do_not_collide() {
    type Edit = fn(&mut World, [Entity; 2]);
    let cases: [(Edit, &str); 9] = [
        (|_, _| {}, "Now they touch at 2 points, with 19.6 N."),
        (
            |world, [_, it]| _ = world.entity_mut(it).insert((GravityScale(0.0), Position2d(Vec2::Y * 3.0))),
            "2.50 m apart",
        ),
        (
            |world, [it, _]| _ = world.entity_mut(it).insert(CollisionLayers::new(1, 0b110)),
            "Ground collides with layers 1, 2, and Crate is a member of layer 0",
        ),
        (|world, [it, _]| _ = world.entity_mut(it).insert(Sensor), "Ground is a sensor"),
        (|world, [_, it]| _ = world.entity_mut(it).insert(RigidBody2d::Kinematic), "neither is dynamic"),
        (|world, [it, _]| _ = world.entity_mut(it).insert(PhysicsDisabled), "Ground has PhysicsDisabled"),
        (|world, [it, _]| _ = world.entity_mut(it).insert(Collider2d::circle(-1.0)), "Ground was refused: radius"),
        (
            |world, [ground, body]| {
                world.entity_mut(ground).insert(RigidBody2d::Static);
                world.spawn(Joint2d::hinge(ground, body));
            },
            "a joint joins them",
        ),
        (
            |world, [ground, _]| {
                let other = world.spawn(PhysicsWorld2d::default()).id();
                world.entity_mut(ground).insert(InWorld(other));
            },
            "different worlds",
        ),
    ];
    for (edit, reason) in cases {
        let mut lab = Lab::new();
        let pair = lab.resting_crate(1.0, 0.0);
        edit(lab.world(), pair);
        lab.steps(20);
        (lab.inspector().selected, lab.inspector().compared) = (Some(pair[1]), Some(pair[0]));
        lab.click("Bodies");
        lab.assert_says(reason);
    }
}

#[test]
fn lists_say_what_things_are_and_edit_colliders_fields_and_characters() {
    let mut lab = Lab::new();
    let ball =
        lab.world().spawn((RigidBody2d::Dynamic, Collider2d::circle(0.5), Transform::from_xyz(9.0, 0.0, 0.0))).id();
    let hero = lab.world().spawn((Character2d::default(), Collider2d::capsule(0.3, 1.0))).id();
    let spring = lab
        .world()
        .spawn(ForceField2d::Spring { anchor: Some(Vec2::ONE), stiffness: 0.0, damping: 0.0, rest_length: 0.0 })
        .id();
    lab.steps(1);
    for label in ["Parts", "Collider: dynamic ball", "Sensor", "Member of layer 0"] {
        lab.click(label);
    }
    lab.choose("13");
    lab.slide("Restitution");
    for label in ["Character: character", "turns with floor", "Field: spring field"] {
        lab.click(label);
    }
    lab.0.query_all_by_role(Role::CheckBox).last().unwrap().click_accesskit();
    lab.steps(0);
    let world = lab.world();
    assert!(world.entity(ball).contains::<Sensor>() && world.get::<Character2d>(hero).unwrap().turns_with_floor);
    assert_eq!(world.get(ball), Some(&CollisionLayers::new(1 | 1 << 13, u32::MAX)));
    assert_eq!(world.get(ball), Some(&Restitution::new(1.0)));
    assert!(matches!(world.get(spring), Some(ForceField2d::Spring { anchor: None, .. })));
}

#[test]
fn saved_tuning_is_loaded_by_another_app_and_keeps_what_the_file_had() {
    let path = std::env::temp_dir().join(format!("torsa-tuning-{}.ron", std::process::id()));
    let mut lab = Lab::new();
    lab.inspector().tuning_file = path.clone();
    lab.slide("Angular damping, 1/s");
    lab.inspector().selected = Some(lab.1);
    lab.click("Bodies");
    lab.slide("Linear damping, 1/s");
    assert_eq!(lab.click("Copy as Rust").unwrap(), "(\n    Damping { linear: 2.5, angular: 2.5 },\n)");

    std::fs::write(&path, "(entities: oops)").unwrap();
    lab.click("Save tuning");
    lab.assert_says("Not saved");
    assert_eq!(std::fs::read_to_string(&path).unwrap(), "(entities: oops)");
    std::fs::write(&path, r#"(settings: { "PhysicsSettings2d.sleeping": false })"#).unwrap();
    lab.click("Save tuning");

    let mut game = Lab::new();
    game.world().insert_resource(PhysicsTuning::load(&path).unwrap());
    game.steps(1);
    assert_eq!(game.get::<Damping>(), Damping { linear: 2.5, angular: 2.5 });
    let settings = game.world().resource::<PhysicsSettings2d>();
    assert_eq!((settings.damping, settings.sleeping), (Damping { linear: 0.0, angular: 2.5 }, false));
    std::fs::remove_file(path).unwrap();
}

#[test]
fn profile_counts_and_colours_tell_islands_apart() {
    let mut lab = Lab::new();
    let crates = [10.0, 20.0].map(|x| lab.resting_crate(1.0, x)[1]);
    let top = lab
        .world()
        .spawn((RigidBody2d::Dynamic, Collider2d::rectangle(1.0, 1.0), Transform::from_xyz(10.0, 1.5, 0.0)))
        .id();
    let spinner = lab.1;
    let mut colors = |coloring: &str, steps: u32| {
        lab.choose(coloring);
        lab.steps(steps);
        [crates[0], top, crates[1], spinner].map(|body| lab.world().resource::<BodyColors>().get(body))
    };
    let [low, high, apart, _] = colors("Island", 10);
    assert!(low == high && low != apart);
    let [low, high, _, free] = colors("Load", 1).map(|color| color.unwrap().luminance());
    assert!(low > high && high > free);
    let [low, .., free] = colors("Speed", 1).map(|color| color.unwrap().luminance());
    assert!(free > low);
    assert_eq!(colors("Off", 1), [None; 4]);

    lab.click("Profile");
    for text in [
        "awake bodies: 5",
        "pairs: 3",
        "contacts: 3",
        "islands: 2",
        "2 bodies, 2 contacts, 0 joints",
        "The slowest phase is",
    ] {
        lab.assert_says(text);
    }
    lab.steps(100);
    lab.assert_says("islands: 0");
}

#[test]
fn timeline_reaches_back_a_minute_in_a_budget_of_a_few_seconds() {
    let mut lab = Lab::new();
    lab.inspector().timeline_budget = 1 << 20;
    lab.click("Record");
    lab.steps(64 * 70);
    lab.slide("Timeline");
    let mut labels = lab.0.query_all_by_label_contains(" s back, of ").filter_map(|label| label.value());
    let numbers: Vec<f32> = labels.next().unwrap().split(' ').filter_map(|word| word.parse().ok()).collect();
    // Half of the moments are of the last few seconds.
    assert!(numbers[0] < 15.0 && (60.0..63.0).contains(&numbers[1]) && numbers[2] <= 1.0, "{numbers:?}");
}

#[test]
fn it_tunes_pauses_and_rewinds_the_chosen_world_alone() {
    let mut lab = Lab::new();
    let moon = lab.world().spawn((Name::new("Moon"), PhysicsWorld2d::default())).id();
    let rock = lab.world().spawn((Name::new("Rock"), RigidBody2d::Dynamic, InWorld(moon))).id();
    lab.steps(1);
    lab.click("Shown world");
    lab.choose("Moon");
    lab.click("Record");
    lab.slide("Linear damping, 1/s");
    let path: Vec<_> = (0..21).map(|_| (lab.steps(1), *lab.world().get::<Position2d>(rock).unwrap()).1).collect();
    let before = lab.get::<Position2d>();
    lab.slide("Timeline");
    lab.steps(5);
    assert_eq!(lab.world().get(rock), Some(&path[10]));
    assert!(lab.get::<Position2d>().y < before.y);
    assert_eq!(lab.world().get::<PhysicsWorld2d>(moon).unwrap().settings.damping.linear, 2.5);
    assert_eq!(lab.world().resource::<PhysicsSettings2d>().damping.linear, 0.0);
    lab.click("Bodies");
    assert!(lab.0.query_by_label_contains("Rock").is_some() && lab.0.query_by_label_contains("Spinner").is_none());
    lab.world().despawn(moon);
    lab.steps(31);
    lab.0.get_by_label_contains("Spinner");
}

#[test]
fn number_that_is_only_looked_at_is_not_rounded() {
    let mut lab = Lab::new();
    let spinner = lab.1;
    lab.world().entity_mut(spinner).insert(Mass(0.000_271_8));
    lab.steps(1);
    lab.inspector().selected = Some(spinner);
    lab.click("Bodies");
    lab.choose("Mass");
    for (typed, mass) in [("", 0.000_271_8), ("2.5", 2.5)] {
        lab.0.get_by_role_and_label(Role::SpinButton, "Mass, kg").focus();
        lab.0.run_steps(2);
        lab.0.get_by_role_and_label(Role::SpinButton, "Mass, kg").type_text(typed);
        lab.0.key_press(egui::Key::Tab);
        lab.0.run_steps(3);
        assert_eq!(lab.get::<Mass>(), Mass(mass));
    }
}
