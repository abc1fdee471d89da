//! Turning the engine's events into messages and triggers.

use bevy::prelude::*;
use torsa::{Event, InputError, Linear};

use crate::debug::problems::Source;
use crate::sync::{Owner, Simulation, State};
use crate::{JointBroke, PhysicsDisabled, PhysicsProblems, Space};

/// Two queues of events with their worlds: the collision ends that begin each world's list, and all the rest.
pub type EventQueues<D> = [Vec<(Option<Entity>, Event<D>)>; 2];

#[deny(clippy::wildcard_enum_match_arm, reason = "a new kind of event needs an arm here")]
pub fn announce_events<D: Space>(world: &mut World, [ends, rest]: &mut EventQueues<D>) {
    for simulation in world.resource_mut::<State<D>>().worlds.iter_mut() {
        let place = simulation.entity();
        {
            // A collision that moves to another world must end in the old one before it starts in the new.
            let mut events = simulation.engine.drain_events().map(|event| (place, event)).peekable();
            ends.extend(std::iter::from_fn(|| events.next_if(|(_, event)| matches!(event, Event::Ended(_)))));
            rest.extend(events);
        }
        if let Owner::Gone(_) = simulation.owner {
            *simulation = Simulation::default();
        }
    }
    for (place, event) in ends.drain(..).chain(rest.drain(..)) {
        match event {
            Event::Started(touch) => D::announce_start(world, &touch, place),
            Event::Ended(touch) => D::announce_end(world, &touch, place),
            Event::Impact(touch) => D::announce_impact(world, &touch, place),
            Event::JointBroke { tag, force, torque, .. } => {
                let entity = Entity::from_bits(tag);
                break_joint::<D>(
                    world,
                    JointBroke { entity, force: force.length(), torque: torque.length(), world: place },
                );
            }
            Event::Runaway { tag, .. } => report_runaway::<D>(world, Entity::from_bits(tag)),
            _ => {}
        }
    }
    world.flush();
}

fn break_joint<D: Space>(world: &mut World, event: JointBroke) {
    if let Ok(mut joint) = world.get_entity_mut(event.entity) {
        // Disabling a shared entity would take its body or its collider out too.
        if joint.contains::<D::RigidBody>() || joint.contains::<D::Collider>() {
            joint.remove::<D::Joint>();
        } else {
            joint.insert(PhysicsDisabled);
        }
    }
    world.write_message(event);
    world.trigger(event);
}

fn report_runaway<D: Space>(world: &mut World, entity: Entity) {
    let remedy = "look for a force field that gives NaN, or is too stiff for its integrator";
    let error = InputError::new("motion", "ran away, and the body was stopped", remedy);
    let name = world.get::<Name>(entity).cloned();
    world.resource_mut::<PhysicsProblems>().report(entity, Source::Motion(D::AXES), name.as_ref(), error);
}
