//! The World tab: settings and gizmos.

use bevy::prelude::*;
use bevy_egui::egui::{self, Ui};
use bevy_torsa::engine::{Linear, Settings};
use bevy_torsa::prelude::*;
use bevy_torsa::worlds::WorldGizmos;

use crate::editors::{damping, widgets};
use crate::inspected::Inspected;
use crate::shown_world::{self, read};
use crate::tuned;
use crate::view::coloring;

/// The slider's initial value when fixed substeps are turned on.
const FIRST_SUBSTEPS: u32 = 4;
// These are the upper ends of the sliders.
const SUBSTEP_RANGE: u32 = 64;
const SPIN_LIMIT_RANGE: f32 = 200.0;

pub fn show<D: Inspected>(ui: &mut Ui, world: &mut World) {
    let (before, units) = (shown_world::settings::<D>(world), shown_world::units::<D>(world));
    let mut settings = before;
    let mut damping = Damping::from(before.damping);
    let mut integrator = Integrator::from(before.integrator);
    damping::edit(ui, &mut damping, before.gravity.length(), units);
    widgets::measure(ui, ("Gravity", "L/s²"), &mut settings.gravity, units);
    if units.0 != 1.0 {
        ui.weak(format!("{} units make a metre.", units.0));
    }
    widgets::integrator(ui, &mut integrator);
    settings.damping = damping.into();
    settings.integrator = integrator.into();
    ui.horizontal(|ui| {
        let mut is_fixed = settings.substeps.is_some();
        let mut count = settings.substeps.unwrap_or(FIRST_SUBSTEPS);
        ui.checkbox(&mut is_fixed, "Fixed substeps");
        ui.add_enabled(
            is_fixed,
            egui::Slider::new(&mut count, 1..=SUBSTEP_RANGE).clamping(egui::SliderClamping::Edits),
        );
        settings.substeps = is_fixed.then_some(count);
    });
    widgets::slider(ui, "Spin limit, rad/s", &mut settings.max_angular_speed, SPIN_LIMIT_RANGE);
    ui.checkbox(&mut settings.sleeping, "Let bodies sleep");
    if settings != before {
        shown_world::set_settings(world, settings);
    }
    tuned::show(ui, world, Some(as_rust(&settings)));

    ui.separator();
    coloring::show(ui, world);
    ui.separator();
    let own = shown_world::entity::<D>(world);
    let before =
        own.and_then(|entity| world.get::<WorldGizmos>(entity)).map_or(*world.resource::<PhysicsGizmos>(), |own| own.0);
    let mut shown = before;
    egui::Grid::new("gizmos").show(ui, |ui| {
        let rows = [
            [(&mut shown.colliders, "Colliders"), (&mut shown.bounding_boxes, "Bounding boxes")],
            [(&mut shown.velocities, "Velocities"), (&mut shown.angular_velocities, "Angular velocities")],
            [(&mut shown.forces, "Forces"), (&mut shown.centers_of_mass, "Centres of mass")],
            [(&mut shown.contacts, "Contacts"), (&mut shown.joints, "Joints")],
            [(&mut shown.vehicles, "Vehicles"), (&mut shown.fluids, "Fluids")],
        ];
        for row in rows {
            row.into_iter().for_each(|(switch, label)| _ = ui.checkbox(switch, label));
            ui.end_row();
        }
    });
    match own {
        _ if shown == before => {}
        Some(entity) => _ = world.entity_mut(entity).insert(WorldGizmos(shown)),
        None => world.insert_resource(shown),
    }

    ui.separator();
    ui.label(read::<D, _>(world, |physics| {
        let engine = physics.engine();
        format!(
            "bodies: {}, awake: {}, joints: {}",
            engine.bodies().count(),
            engine.active_bodies().filter(|body| engine.is_awake(body.0)).count(),
            engine.joints().count()
        )
    }));
}

fn as_rust<D: Inspected>(settings: &Settings<D>) -> String {
    let number = |value: f32| if value == f32::INFINITY { "f32::INFINITY".to_owned() } else { format!("{value:?}") };
    let lines = [
        format!("gravity = {}", format!("{:?}", settings.gravity).replace('(', "::new(")),
        format!("damping = {:?}", Damping::from(settings.damping)),
        format!("integrator = Integrator::{:?}", settings.integrator),
        format!("substeps = {:?}", settings.substeps),
        format!("spin_substeps = SpinSubsteps::{:?}", settings.spin_substeps),
        format!("max_angular_speed = {}", number(settings.max_angular_speed)),
        format!("min_angular_speed = {:?}", settings.min_angular_speed),
        format!("sleeping = {}", settings.sleeping),
        format!("length_unit = {:?}", settings.length_unit),
    ];
    let body: String = lines.iter().map(|line| format!("settings.{line};\n")).collect();
    format!("let mut settings = PhysicsSettings{}d::default();\n{body}app.insert_resource(settings);\n", D::AXES)
}
