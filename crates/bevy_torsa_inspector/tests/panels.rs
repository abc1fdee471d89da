//! The panels, used as a person would, on a headless app.

#![cfg(feature = "2d")]

use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_egui::egui::{self, accesskit::Role};
use bevy_torsa::fluid::Fluid2d;
use bevy_torsa::prelude::*;
use bevy_torsa_inspector::{PhysicsInspector, PhysicsInspectorPlugin, inspector_ui};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;

struct Lab(Harness<'static, App>, Entity);

impl Lab {
    fn new() -> Self {
        let mut app = App::new();
        app.add_plugins((MinimalPlugins, Physics2dPlugin::default(), PhysicsInspectorPlugin::default()));
        app.insert_resource(TimeUpdateStrategy::FixedTimesteps(1)).finish();
        app.world_mut().spawn((Name::new("Other"), RigidBody2d::Dynamic));
        let body = app.world_mut().spawn((Name::new("=Spinner"), RigidBody2d::Dynamic, AngularVelocity2d(10.0))).id();
        (0..2).for_each(|_| app.update());
        Self(
            Harness::builder()
                .with_size([500.0, 1200.0])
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
    assert!(lab.0.query_by_label("Other").is_none());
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
    lab.world().spawn((RigidBody2d::Dynamic, Collider2d::circle(40.0), AngularVelocity2d(90.0)));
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
