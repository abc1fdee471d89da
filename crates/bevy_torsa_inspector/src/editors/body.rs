//! The editor for the selected body.

use bevy::prelude::*;
use bevy_egui::egui::{CollapsingHeader, Ui};
use bevy_torsa::engine::{Linear, Rotation, Tensor};
use bevy_torsa::prelude::*;

use super::widgets::{self, component, measure, reset, state, switch};
use super::{collider, damping, status};
use crate::inspected::Inspected;
use crate::names::name_of;
use crate::numbers::{Units, invert_or_zero};
use crate::shown_world::{self, read};
use crate::tabs::parts;
use crate::{meeting, tuned};

/// The maximum number of a body's colliders that are listed here. The Parts tab lists them all.
const MOST_COLLIDERS: usize = 16;

pub fn show<D: Inspected>(ui: &mut Ui, world: &mut World, entity: Entity) {
    ui.strong(name_of(world, entity));
    ui.label(status::of_body::<D>(world, entity));
    meeting::show::<D>(ui, world, entity);
    let (settings, units) = (shown_world::settings::<D>(world), shown_world::units::<D>(world));
    let body = &mut world.entity_mut(entity);
    ui.separator();
    edit_motion::<D>(ui, body, units);
    let gravity = settings.gravity.length() * body.get::<GravityScale>().map_or(1.0, |scale| scale.abs());
    component(body, Damping::from(settings.damping), |value| damping::edit(ui, value, gravity, units));
    reset::<Damping>(ui, body, "Use the world's damping");
    ui.push_id("own", |ui| {
        component(body, Integrator::from(settings.integrator), |scheme| widgets::integrator(ui, scheme))
    });
    reset::<Integrator>(ui, body, "Use the world's integrator");
    ui.collapsing("Mass", |ui| edit_mass::<D>(ui, body, units));
    ui.collapsing("Options", |ui| edit_options(ui, body));
    parts::edit_components::<D>(ui, body, units);

    let mut colliders: Vec<Entity> = read::<D, _>(world, |all| {
        let physics = all.in_world_of(entity);
        let ids = physics.body(entity).into_iter().flat_map(|body| body.colliders()).take(MOST_COLLIDERS);
        ids.filter_map(|&id| Some(Entity::from_bits(physics.engine().collider(id)?.tag()))).collect()
    });
    // A collider that the engine refused is still listed, so that it can be corrected.
    if !colliders.contains(&entity) && world.get::<D::Collider>(entity).is_some() {
        colliders.insert(0, entity);
    }
    for part in colliders {
        let title = if part == entity { "Shape, material and layers".to_owned() } else { name_of(world, part) };
        CollapsingHeader::new(title).id_salt(part).show(ui, |ui| collider::show::<D>(ui, world, part, units));
    }
    CollapsingHeader::new("Contacts and joints")
        .default_open(true)
        .show(ui, |ui| status::show_links::<D>(ui, world, entity, units));
    ui.separator();
    tuned::show(ui, world, as_rust(world.entity(entity)));
}

fn edit_motion<D: Inspected>(ui: &mut Ui, body: &mut EntityWorldMut, units: Units) {
    state::<D::Position>(body, |position| measure(ui, ("Position", "L"), &mut **position, units));
    state::<D::Orientation>(body, |rotation| {
        let mut angle = D::to_engine(**rotation).log();
        let changed = widgets::vector(ui, "Rotation, rad", &mut angle);
        **rotation = D::from_engine(D::Rotation::exp(angle));
        changed
    });
    state::<D::Velocity>(body, |velocity| measure(ui, ("Velocity", "L/s"), &mut **velocity, units));
    state::<D::AngularVelocity>(body, |spin| widgets::vector(ui, "Spin, rad/s", &mut **spin));
}

fn edit_options(ui: &mut Ui, body: &mut EntityWorldMut) {
    component(body, GravityScale::default(), |scale| widgets::vector(ui, "Gravity scale", &mut scale.0));
    component(body, LockedAxes::default(), |locks| {
        let mut changed = false;
        for (label, axes) in
            [("Lock motion along", &mut locks.translation), ("Lock turning about", &mut locks.rotation)]
        {
            ui.horizontal(|ui| {
                ui.label(label);
                axes.iter_mut()
                    .zip(["x", "y", "z"])
                    .for_each(|(lock, axis)| changed |= ui.checkbox(lock, axis).changed());
            });
        }
        changed
    });
    switch(ui, body, "Bullet", Bullet);
    switch(ui, body, "Never sleeps", NeverSleeps);
}

fn edit_mass<D: Inspected>(ui: &mut Ui, body: &mut EntityWorldMut, units: Units) {
    let mass = body.get::<InverseMass>().map_or(0.0, |inverse| invert_or_zero(inverse.0));
    component(body, Mass(mass), |mass| widgets::vector(ui, "Mass, kg", &mut mass.0) && mass.0 >= 0.0);
    reset::<Mass>(ui, body, "Use the colliders' mass");
    let (axes, inverses) = body.get::<D::InverseInertia>().map_or(D::Inertia::NIL, |inverse| **inverse).principal();
    let mut moments = inverses.map_each(invert_or_zero);
    if measure(ui, ("Principal moments", "kg L²"), &mut moments, units) && moments.least() >= 0.0 {
        tuned::set(body, Some(D::InertiaOverride::from(axes.rotate_tensor(D::Inertia::diagonal(moments)))));
    }
    reset::<D::InertiaOverride>(ui, body, "Use the colliders' inertia");
    let center = body.get::<D::ComputedCenterOfMass>().map(|center| **center).unwrap_or_default();
    component(body, D::CenterOfMass::from(center), |center| measure(ui, ("Centre of mass", "L"), &mut **center, units));
    reset::<D::CenterOfMass>(ui, body, "Use the colliders' centre");
}

/// Returns Rust code for a bundle of the entity's plain-value components, if it has any.
pub fn as_rust(entity: EntityRef) -> Option<String> {
    fn plain<C: Component + std::fmt::Debug>(entity: EntityRef) -> Option<String> {
        entity.get::<C>().map(|value| format!("{value:?}"))
    }
    let rule =
        |rule: Option<CombineRule>| rule.map(|it| format!(".with_combine(CombineRule::{it:?})")).unwrap_or_default();
    let friction = |it: &Friction| {
        format!(
            "Friction::new({:?}).with_static({:?}){}",
            it.sliding_coefficient,
            it.static_coefficient,
            rule(it.combine)
        )
    };
    let parts = [
        plain::<Damping>(entity),
        plain::<Integrator>(entity).map(|scheme| format!("Integrator::{scheme}")),
        plain::<Mass>(entity),
        plain::<GravityScale>(entity),
        plain::<LockedAxes>(entity),
        plain::<Bullet>(entity),
        plain::<NeverSleeps>(entity),
        plain::<Density>(entity),
        entity.get().map(friction),
        entity.get::<Restitution>().map(|it| format!("Restitution::new({:?}){}", it.coefficient, rule(it.combine))),
        plain::<RollingResistance>(entity),
        plain::<CollisionLayers>(entity),
        plain::<Sensor>(entity),
    ];
    let lines: String = parts.into_iter().flatten().map(|part| format!("    {part},\n")).collect();
    (!lines.is_empty()).then(|| format!("(\n{lines})"))
}
