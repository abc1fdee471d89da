//! Saving the components of some entities, type by type.

use bevy::ecs::archetype::Archetype;
use bevy::ecs::entity::{EntityHashMap, EntityMapper};
use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;

use crate::Space;
use crate::body::{ReportsSleep, Sleeping};
use crate::collision::Touching;
use crate::sync::to_engine::Descriptions;
use crate::sync::watch::{ComponentVisitor, WatchList};
use crate::worlds::InWorld;

/// The saved values of one type of component.
pub trait Column: Send + Sync {
    fn restore(&self, world: &mut World, entities: &[Entity], map: &mut EntityHashMap<Entity>);
    fn bytes(&self) -> usize;
}

impl<C: Component + Clone> Column for Vec<(Entity, C)> {
    fn restore(&self, world: &mut World, entities: &[Entity], map: &mut EntityHashMap<Entity>) {
        if self.is_empty() && world.component_id::<C>().is_none() {
            return;
        }
        let saved: EntityHashMap<&C> = self.iter().map(|(entity, value)| (*entity, value)).collect();
        for &old in entities {
            let Ok(mut entity) = world.get_entity_mut(map.get_mapped(old)) else { continue };
            match saved.get(&old).map(|&value| value.clone()) {
                Some(mut value) => {
                    C::map_entities(&mut value, map);
                    entity.insert(value);
                }
                None if entity.contains::<C>() => _ = entity.remove::<C>(),
                None => {}
            }
        }
    }

    fn bytes(&self) -> usize {
        size_of_val(&self[..])
    }
}

/// Copies columns from the archetypes that have physics, and from the few other entities that have a record.
struct Saver<'a> {
    world: &'a World,
    groups: Vec<(&'a Archetype, Vec<EntityRef<'a>>)>,
    columns: Vec<Box<dyn Column>>,
}

impl ComponentVisitor for Saver<'_> {
    fn visit<C: Component + Clone>(&mut self) {
        let id = self.world.component_id::<C>();
        let having =
            self.groups.iter().filter(|group| id.is_some_and(|id| group.0.contains(id))).flat_map(|group| &group.1);
        self.columns.push(Box::new(
            having.filter_map(|entity| Some((entity.id(), entity.get::<C>()?.clone()))).collect::<Vec<_>>(),
        ));
    }
}

/// Saves every component of these entities that physics reads or writes.
pub fn save<D: Space>(world: &World, entities: &[Entity]) -> Vec<Box<dyn Column>> {
    let mut saver = Saver { world, groups: Vec::new(), columns: Vec::new() };
    for entity in entities.iter().filter_map(|&entity| world.get_entity(entity).ok()) {
        let archetype = &world.archetypes()[entity.location().archetype_id];
        match saver.groups.iter_mut().find(|group| group.0.id() == archetype.id()) {
            Some(group) => group.1.push(entity),
            None => saver.groups.push((archetype, vec![entity])),
        }
    }
    saver.visit_all::<D>();
    saver.columns
}

impl Saver<'_> {
    fn visit_all<D: Space>(&mut self) {
        Descriptions::<D>::for_each_type(self);
        self.visit::<D::Collider>();
        self.visit::<D::Character>();
        self.visit::<D::Crouch>();
        self.visit::<D::TargetPose>();
        self.visit::<ReportsSleep>();
        self.visit::<Sleeping>();
        self.visit::<Touching>();
        self.visit::<D::Velocity>();
        self.visit::<D::AngularVelocity>();
        self.visit::<D::Forces>();
        #[cfg(feature = "3d")]
        {
            use crate::components::ragdoll::{Limb, LimbOf, Ragdoll3d, RagdollBlend};
            use crate::vehicle::{VehicleControls, VehicleState, WheelState};
            self.visit::<VehicleControls>();
            self.visit::<VehicleState>();
            self.visit::<WheelState>();
            self.visit::<Ragdoll3d>();
            self.visit::<RagdollBlend>();
            self.visit::<Limb>();
            self.visit::<LimbOf>();
        }
        self.visit::<Transform>();
        self.visit::<ChildOf>();
        self.visit::<Disabled>();
        self.visit::<InWorld>();
    }
}
