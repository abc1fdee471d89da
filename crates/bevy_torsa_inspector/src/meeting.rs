//! Explains why two colliders do or do not collide.

use bevy::prelude::*;
use bevy_egui::egui::Ui;
use bevy_torsa::engine::{Body, BodyKind, Collider, ColliderId, Linear};
use bevy_torsa::{Physics, PhysicsDisabled, PhysicsProblems};

use crate::PhysicsInspector;
use crate::inspected::Inspected;
use crate::names::name_of;
use crate::numbers::{Units, brief, count};
use crate::shown_world::read;

/// The maximum number of each body's colliders that are searched for the nearest pair.
const MOST_TRIED: usize = 32;

/// Shows whether `first`, which is a body or a collider, collides with the compared entity.
pub fn show<D: Inspected>(ui: &mut Ui, world: &mut World, first: Entity) {
    let compared = world.resource::<PhysicsInspector>().compared;
    let second = compared.filter(|&second| second != first && world.get_entity(second).is_ok());
    let other = second.map(|second| name_of(world, second));
    let mut inspector = world.resource_mut::<PhysicsInspector>();
    ui.horizontal_wrapped(|ui| match other {
        Some(other) => {
            ui.strong(format!("And {other}"));
            if ui.small_button("Forget").clicked() {
                inspector.compared = None;
            }
        }
        None => {
            ui.toggle_value(&mut inspector.is_comparing, "Does it collide with...");
            ui.weak(if inspector.is_comparing { "Click the other." } else { "or Shift-click" });
        }
    });
    let Some(second) = second else { return };
    let names = [first, second].map(|entity| name_of(world, entity));
    let absences = [first, second].map(|entity| why_absent::<D>(world, entity));
    for sentence in read::<D, _>(world, |physics| explain(physics, [first, second], &names, &absences)) {
        ui.label(sentence);
    }
}

/// Returns the explanation to give if an entity turns out to have no collider in the simulation.
fn why_absent<D: Inspected>(world: &World, entity: Entity) -> String {
    let mut lineage = std::iter::successors(Some(entity), |&it| world.get::<ChildOf>(it).map(ChildOf::parent));
    let reason = lineage.find_map(|it| match world.resource::<PhysicsProblems>().get(it) {
        Some(error) => Some(format!("was refused: {error}")),
        None => world.get::<PhysicsDisabled>(it).map(|_| "has PhysicsDisabled".to_owned()),
    });
    let has_collider = world.get::<D::Collider>(entity).is_some();
    reason.unwrap_or_else(|| {
        if has_collider { "is disabled, or new since the last step" } else { "has no collider" }.into()
    })
}

fn explain<D: Inspected>(
    all: &Physics<D>,
    ends: [Entity; 2],
    names: &[String; 2],
    absences: &[String; 2],
) -> Vec<String> {
    let worlds = ends.map(|entity| all.in_world_of(entity));
    let lists = [0, 1].map(|side| colliders_of(&worlds[side], ends[side]));
    if let Some(side) = lists.iter().position(Vec::is_empty) {
        return vec![format!("They do not collide: {} {}.", names[side], absences[side])];
    }
    if worlds[0].world() != worlds[1].world() {
        return vec!["They do not collide: they are in different worlds.".to_owned()];
    }
    let engine = worlds[0].engine();
    let pairs = lists[0].iter().flat_map(|&a| lists[1].iter().map(move |&b| [a, b]));
    let gap = |[a, b]: [ColliderId; 2]| {
        Some(engine.queries().placed(a)?.nearest_to(&engine.queries().placed(b)?, f32::INFINITY)?.distance)
    };
    let nearest = pairs.map(|ids| (ids, gap(ids).unwrap_or(f32::INFINITY))).min_by(|a, b| a.1.total_cmp(&b.1));
    let side = |id| engine.collider(id).and_then(|collider| Some((collider, engine.body(collider.body())?)));
    let Some((([a, b], gap), sides)) = nearest.and_then(|it| Some((it, [side(it.0[0])?, side(it.0[1])?]))) else {
        return Vec::new();
    };

    let mut sentences = match engine.can_collide(a, b) {
        true => vec!["They collide when they meet.".to_owned()],
        false => obstacles(engine, sides, names)
            .into_iter()
            .map(|reason| format!("They do not collide: {reason}."))
            .collect(),
    };
    for (own, other) in [(0, 1), (1, 0)].into_iter().filter(|&(own, _)| sides[own].0.options().one_way.is_some()) {
        sentences.push(match sides[other].1.options().drops_through {
            true => format!("But {} is one-way, and {} passes it while it has DropThrough.", names[own], names[other]),
            false => format!("{} is one-way, so it is solid from one side only.", names[own]),
        });
    }
    let units = Units(engine.settings().length_unit);
    let contacts: Vec<_> = engine.contacts_of(a).filter(|contact| contact.colliders()[1] == b).collect();
    let points: usize = contacts.iter().map(|contact| contact.points().count()).sum();
    let force =
        contacts.iter().map(|contact| contact.normal() * contact.normal_force()).fold(D::Vector::ZERO, |a, b| a + b);
    sentences.push(match () {
        () if points > 0 => {
            format!("Now they touch at {}, with {} N.", count(points, "point", "points"), brief(units.to_si(force.length(), 1)))
        }
        () if gap > 0.0 && gap.is_finite() => format!("Now they are {} {} apart.", brief(gap), units.length()),
        () if gap.is_finite() && engine.can_collide(a, b) => {
            "Now they overlap with no contact: one passes a one-way side, a ContactEditor rejects it, or no step has been taken."
                .to_owned()
        }
        () if gap.is_finite() => "Now they overlap.".to_owned(),
        () => return sentences,
    });
    sentences
}

fn colliders_of<D: Inspected>(physics: &Physics<D>, entity: Entity) -> Vec<ColliderId> {
    match physics.body(entity) {
        Some(body) => body.colliders().iter().take(MOST_TRIED).copied().collect(),
        None => physics.collider_id(entity).into_iter().collect(),
    }
}

/// Lists every reason why two colliders do not collide.
fn obstacles<D: Inspected>(
    engine: &bevy_torsa::engine::World<D>,
    sides: [(&Collider<D>, &Body<D>); 2],
    names: &[String; 2],
) -> Vec<String> {
    let bodies = sides.map(|side| side.0.body());
    if bodies[0] == bodies[1] {
        return vec!["they belong to one body".to_owned()];
    }
    let mut reasons = Vec::new();
    for (own, other) in [(0, 1), (1, 0)] {
        let (wanted, offered) =
            (sides[own].0.options().layers.collides_with, sides[other].0.options().layers.member_of);
        if wanted & offered == 0 {
            let (wanted, offered) = (layers(wanted), layers(offered));
            reasons
                .push(format!("{} collides with {wanted}, and {} is a member of {offered}", names[own], names[other]));
        }
        if sides[own].0.options().sensor {
            reasons.push(format!("{} is a sensor, which only reports overlaps", names[own]));
        }
    }
    let joins_them = |&&id: &&_| {
        engine
            .joint_bodies(id)
            .is_some_and(|(first, second)| first.is_some_and(|it| bodies.contains(&it)) && bodies.contains(&second))
    };
    let mut joints = sides[0].1.joints().iter().filter(joins_them).filter_map(|&id| engine.joint(id));
    if joints.any(|joint| !joint.options().bodies_collide) {
        reasons.push("a joint joins them, and it was not made with_collisions".to_owned());
    }
    if sides.iter().all(|side| side.1.options().kind != BodyKind::Dynamic) {
        reasons.push("neither is dynamic".to_owned());
    } else if reasons.is_empty() {
        reasons.push("neither can be moved, for want of mass or of a free axis".to_owned());
    }
    reasons
}

/// Describes a layer mask in words, naming layers by their bit indices.
pub fn layers(mask: u32) -> String {
    let list = |mask: u32| {
        (0..u32::BITS).filter(|bit| mask >> bit & 1 == 1).map(|bit| bit.to_string()).collect::<Vec<_>>().join(", ")
    };
    match mask.count_ones() {
        0 => "no layer".to_owned(),
        1 => format!("layer {}", list(mask)),
        u32::BITS => "every layer".to_owned(),
        ones if 2 * ones > u32::BITS => format!("all layers but {}", list(!mask)),
        _ => format!("layers {}", list(mask)),
    }
}
