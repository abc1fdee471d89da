//! Why a body is awake, and what acts on it.

use bevy::prelude::*;
use bevy_egui::egui::Ui;
use bevy_torsa::PhysicsProblems;
use bevy_torsa::engine::{BodyKind, Joint, Linear, Wakefulness};

use crate::inspected::Inspected;
use crate::names::name_of;
use crate::numbers::{Units, brief, count};
use crate::shown_world::read;

/// The maximum number of contacts and joints that are listed, counted together.
const MOST_LINKS: usize = 50;

pub fn of_body<D: Inspected>(world: &mut World, entity: Entity) -> String {
    let found = read::<D, _>(world, |all| {
        let physics = all.in_world_of(entity);
        let body = physics.body(entity)?;
        let engine = physics.engine();
        let state = match body.options().kind {
            BodyKind::Static => "Static.",
            BodyKind::Kinematic => "Kinematic.",
            BodyKind::Dynamic if physics.is_sleeping(entity) => "Asleep.",
            BodyKind::Dynamic if body.is_constrained() => "Constrained: the solver advances it.",
            BodyKind::Dynamic => "Free: its integrator advances it.",
        };
        let cause = engine.wakefulness(physics.body_id(entity)?);
        Some((state, cause.and_then(|(reason, id)| Some((reason, Entity::from_bits(engine.body(id)?.tag()))))))
    });
    let Some((state, cause)) = found else {
        return match world.resource::<PhysicsProblems>().get(entity) {
            Some(error) => format!("Not in the simulation: {error}."),
            None => "Not in the simulation: it is disabled, new, or has a collider that is listed under Problems."
                .to_owned(),
        };
    };
    let Some((reason, culprit)) = cause else { return state.to_owned() };
    let who = if culprit == entity { "it".to_owned() } else { format!("{}, in its island,", name_of(world, culprit)) };
    let reason = match reason {
        Wakefulness::SleepingIsOff => "sleeping is switched off".to_owned(),
        Wakefulness::CannotSleep => format!("{who} has NeverSleeps"),
        Wakefulness::ChangingField => format!("{who} is in a changing force field"),
        Wakefulness::Driven => format!("{who} is driven by a motor, a conveyor or a kinematic body"),
        Wakefulness::Moving => format!("{who} is moving"),
        Wakefulness::Disturbed => format!("{who} keeps being pushed or edited"),
        _ => "it has not yet rested for long enough".to_owned(),
    };
    format!("{state} Awake because {reason}.")
}

pub fn joint_load<D: Inspected>(joint: &Joint<D>, units: Units) -> String {
    let [force, torque] = [units.to_si(joint.force().length(), 1), units.to_si(joint.torque().length(), 2)].map(brief);
    format!("holds with {force} N and {torque} N m")
}

/// Lists a body's contacts and joints, in order of decreasing force.
pub fn show_links<D: Inspected>(ui: &mut Ui, world: &mut World, entity: Entity, units: Units) {
    let mut links: Vec<(f32, Entity, String)> = read::<D, _>(world, |all| {
        let physics = all.in_world_of(entity);
        let contacts = physics.contacts(entity).map(|(other, contact)| {
            let [normal, friction] =
                [contact.normal_force(), contact.friction_force().length()].map(|it| brief(units.to_si(it, 1)));
            let points = count(contact.points().count(), "point", "points");
            (contact.normal_force(), other, format!("presses with {normal} N at {points}, and rubs with {friction} N"))
        });
        let joints = physics
            .body(entity)
            .into_iter()
            .flat_map(|body| body.joints())
            .filter_map(|&id| physics.engine().joint(id));
        joints
            .map(|it| (it.force().length(), Entity::from_bits(it.tag()), joint_load(it, units)))
            .chain(contacts)
            .collect()
    });
    links.sort_by(|a, b| b.0.total_cmp(&a.0));
    for (_, other, text) in links.iter().take(MOST_LINKS) {
        ui.label(format!("{} {text}.", name_of(world, *other)));
    }
    if links.is_empty() {
        ui.label("None.");
    }
}
