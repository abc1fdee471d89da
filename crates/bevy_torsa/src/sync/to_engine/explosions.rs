//! Setting explosions off.

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;

use crate::components::internal::ExplosionComponent;
use crate::debug::problems::Source;
use crate::fluid::Blasted;
use crate::sync::frame::Frame;
use crate::sync::{Hierarchy, Simulation, State};
use crate::worlds::InWorld;
use crate::{PhysicsDisabled, PhysicsProblems, Space};

/// The time for which gizmos show an explosion, in s.
const SHOWN_TIME: f64 = 0.3;

pub fn set_off_explosions<D: Space>(
    mut state: ResMut<State<D>>,
    explosions: Query<(Entity, &D::Explosion, Option<&Name>), Without<PhysicsDisabled>>,
    hierarchy: Hierarchy<D>,
    mut problems: ResMut<PhysicsProblems>,
    mut commands: Commands,
) {
    let place = |entity| {
        let frame =
            hierarchy.parent_frame(&state, entity, None, Frame::IDENTITY).child(&hierarchy.local(&state, entity));
        (entity, D::flatten(frame.0.translation))
    };
    let places: EntityHashMap<_> =
        explosions.iter().map(|found| found.0).filter(|&it| hierarchy.transforms.contains(it)).map(place).collect();
    let State { worlds, records, .. } = &mut *state;
    for Simulation { engine, explosions: shown, .. } in worlds.iter_mut() {
        shown.retain(|(time, _)| engine.time() - time < SHOWN_TIME);
    }
    let mut due: Vec<_> = explosions.iter().filter_map(|found| Some((records.get(&found.0)?, found))).collect();
    due.retain(|(record, _)| !record.is_stranded && worlds[record.world].is_stepping());
    due.sort_by_key(|(record, _)| record.serial);
    for (record, (entity, component, name)) in due {
        let world = worlds[record.world].entity();
        let Simulation { engine, explosions: shown, .. } = &mut worlds[record.world];
        let (mut explosion, layers) = component.to_engine();
        if let Some(&place) = places.get(&entity).filter(|_| explosion.position == default()) {
            explosion.position = place;
        }
        let pushed = match engine.explode(explosion, &|collider| collider.options().layers.member_of & layers != 0) {
            Ok(pushed) => pushed,
            Err(error) => {
                problems.report(entity, Source::Motion(D::AXES), name, error);
                continue;
            }
        };
        shown.push((engine.time(), explosion));
        for (body, impulse) in
            pushed.into_iter().filter_map(|blast| Some((engine.body(blast.body)?, D::lift(blast.impulse, 0.0))))
        {
            let event = Blasted { entity: Entity::from_bits(body.tag()), explosion: entity, impulse, world };
            commands.write_message(event);
            commands.trigger(event);
        }
        commands.entity(entity).queue_silenced(|mut entity: EntityWorldMut| {
            let ties = usize::from(entity.contains::<InWorld>()) + usize::from(entity.contains::<ChildOf>());
            if entity.remove::<D::Explosion>().archetype().component_count() == ties {
                entity.despawn();
            }
        });
    }
}
