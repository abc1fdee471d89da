//! The Problems tab: errors and likely mistakes, each with its remedy.

use std::collections::BTreeMap;

use bevy::prelude::*;
use bevy_egui::egui::Ui;
use bevy_torsa::engine::{BodyId, Linear};
use bevy_torsa::{EnergyJump, EnergyMonitor, Physics, PhysicsProblems};

use crate::inspected::Inspected;
use crate::names::name_of;
use crate::numbers::Units;
use crate::shown_world::read;

/// The maximum number of problems of each kind that are listed.
const MOST_LISTED: usize = 20;
/// A greater mass ratio between bodies that touch or are joined is reported.
const EXTREME_MASS_RATIO: f32 = 1000.0;
/// If most dynamic bodies are larger than this, in m, the game is probably in pixels.
const SUSPECT_SIZE: f32 = 10.0;
/// The number of bodies that are sampled for the median size.
const SIZE_SAMPLE: usize = 101;
/// This margin keeps rounding from pushing a ratio of exactly [`EXTREME_MASS_RATIO`] over the threshold.
const RATIO_MARGIN: f32 = 1.001;
/// An angular speed counts as clamped from this fraction of its limit, which allows for rounding.
const AT_LIMIT: f32 = 0.9999;

/// The problems that occurred in past steps, by entity.
#[derive(Resource, Default)]
pub struct Log {
    jumps: BTreeMap<Entity, String>,
    limited: BTreeMap<Entity, String>,
}

impl Log {
    pub fn len(&self) -> usize {
        self.jumps.len() + self.limited.len()
    }
}

pub fn watch<D: Inspected>(physics: Physics<D>, mut jumps: MessageReader<EnergyJump>, mut log: ResMut<Log>) {
    for EnergyJump { entity, before, after, .. } in jumps.read() {
        if log.jumps.len() < MOST_LISTED && physics.body(*entity).is_some() {
            let units = Units(physics.in_world_of(*entity).engine().settings().length_unit);
            let [before, after] = [*before, *after].map(|energy| units.to_si(energy, 2));
            let remedy =
                "unless it was struck or pushed, look for a stiff force field, an explicit integrator or a teleport";
            log.jumps.insert(
                *entity,
                format!("kinetic energy went from {before:.1} J to {after:.1} J in one step; {remedy}"),
            );
        }
    }
    physics.worlds().for_each(|world| watch_spins(&world, &mut log));
}

fn watch_spins<D: Inspected>(physics: &Physics<D>, log: &mut Log) {
    for (_, body) in physics.engine().active_bodies().filter(|(_, body)| body.inverse_mass().inverse_mass > 0.0) {
        let limit = body.options().max_angular_speed.unwrap_or(physics.engine().settings().max_angular_speed);
        // Only the default limit is reported, since a limit that the game has set is meant to be reached.
        let is_default = limit == bevy_torsa::engine::Settings::<D>::default().max_angular_speed;
        if log.limited.len() < MOST_LISTED && is_default && body.angular_velocity().length() >= AT_LIMIT * limit {
            let text = || {
                format!(
                    "was held to the spin limit of {limit} rad/s; if it should spin faster, give it a MaxAngularSpeed"
                )
            };
            log.limited.entry(Entity::from_bits(body.tag())).or_insert_with(text);
        }
    }
}

fn suspicions<D: Inspected>(physics: &Physics<D>) -> Vec<(Entity, String)> {
    let engine = physics.engine();
    let touching = engine.contacts().filter_map(|contact| {
        let [a, b] = contact.colliders().map(|id| engine.collider(id).map(|collider| collider.body()));
        a.zip(b)
    });
    let joined = engine
        .joints()
        .filter_map(|(id, _)| engine.joint_bodies(id))
        .filter_map(|(first, second)| Some((first?, second)));
    let lopsided = |(a, b): (BodyId, BodyId)| {
        let mut bodies = [engine.body(a)?, engine.body(b)?].map(|body| (body.inverse_mass().inverse_mass, body.tag()));
        bodies.sort_by(|a, b| a.0.total_cmp(&b.0));
        let ratio = bodies[1].0 / bodies[0].0;
        let text = || {
            format!(
                "bears a body {ratio:.0} times its mass, and may be squashed or stretched; bring their masses closer"
            )
        };
        (ratio.is_finite() && ratio > RATIO_MARGIN * EXTREME_MASS_RATIO)
            .then(|| (Entity::from_bits(bodies[1].1), text()))
    };
    let mut found: Vec<_> = touching.chain(joined).filter_map(lopsided).take(MOST_LISTED).collect();

    let dynamic = engine.bodies().filter(|(_, body)| body.inverse_mass().inverse_mass > 0.0).take(SIZE_SAMPLE);
    let bounds =
        dynamic.filter_map(|(_, body)| Some((engine.collider_bounds(*body.colliders().first()?)?, body.tag())));
    let mut sizes: Vec<_> = bounds
        .map(|(bounds, tag)| ((bounds.max - bounds.min).greatest() / engine.settings().length_unit, tag))
        .collect();
    sizes.sort_by(|a, b| a.0.total_cmp(&b.0));
    found.extend(sizes.get(sizes.len() / 2).filter(|median| median.0 > SUSPECT_SIZE).map(|&(size, tag)| {
        (Entity::from_bits(tag), format!("is {size:.0} m across, as most bodies are; for a game in pixels, add the plugin with_length_unit(100.0)"))
    }));
    found
}

pub fn show<D: Inspected>(ui: &mut Ui, world: &mut World) {
    let mut monitor = *world.resource::<EnergyMonitor>();
    ui.horizontal(|ui| {
        ui.checkbox(&mut monitor.enabled, "Watch for energy jumps");
        if ui.button("Clear").clicked() {
            world.insert_resource(Log::default());
        }
    });
    world.resource_mut::<EnergyMonitor>().set_if_neq(monitor);

    let problems = world.resource::<PhysicsProblems>();
    let mut rows: Vec<_> = (problems.iter().chain(problems.warnings()))
        .take(MOST_LISTED)
        .map(|(entity, error)| (entity, error.to_string()))
        .collect();
    let log = world.resource::<Log>();
    rows.extend(log.jumps.iter().chain(&log.limited).map(|(&entity, text)| (entity, text.clone())));
    rows.extend(read::<D, _>(world, suspicions));
    if rows.is_empty() {
        ui.label("None found.");
    }
    for (entity, text) in rows {
        ui.separator();
        let name =
            if super::is_default_world(world, entity) { "The settings".to_owned() } else { name_of(world, entity) };
        super::link::<D>(ui, world, entity, name);
        ui.label(text);
    }
}
