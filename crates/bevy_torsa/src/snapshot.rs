//! Saving the whole simulation, to go back to it or to step it on its own.

use std::sync::Arc;

use bevy::ecs::entity::{EntityHashMap, EntityHashSet, EntityMapper};
use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use torsa::InputError;

use crate::body::{ReportsSleep, Sleeping};
use crate::collision::Touching;
use crate::debug::problems::Source;
use crate::sync::State;
use crate::sync::disabling::is_disabled;
use crate::sync::to_engine::{Descriptions, scan};
use crate::sync::watch::{ComponentVisitor, WatchList};
use crate::{PhysicsProblems, Preview, Space, systems};

/// The whole simulation between two steps, warm starts and sleep included, with the physics components of its
/// entities. Use it as [`PhysicsSnapshot2d`] or [`PhysicsSnapshot3d`]. Clones share their data.
///
/// After a restore, the same inputs give the same steps again, bit for bit.
#[derive(Clone)]
pub struct PhysicsSnapshot<D: Space>(Arc<Saved<D>>);

/// A saved 2D simulation.
#[cfg(feature = "2d")]
pub type PhysicsSnapshot2d = PhysicsSnapshot<torsa::Dim2>;

/// A saved 3D simulation.
#[cfg(feature = "3d")]
pub type PhysicsSnapshot3d = PhysicsSnapshot<torsa::Dim3>;

struct Saved<D: Space> {
    state: State<D>,
    settings: D::Settings,
    problems: [(Source, Vec<(Entity, InputError)>); 3],
    entities: Vec<Entity>,
    disabled: EntityHashSet,
    columns: Vec<Box<dyn Column>>,
}

/// The saved values of one type of component.
trait Column: Send + Sync {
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
    groups: Vec<(&'a bevy::ecs::archetype::Archetype, Vec<EntityRef<'a>>)>,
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

impl<D: Space> PhysicsSnapshot<D> {
    /// Saves the simulation. `None` without the plugin, or between `Detect` and `WriteBack`.
    pub fn save(world: &mut World) -> Option<Self> {
        world.get_resource::<State<D>>().filter(|state| !state.is_in_step)?;
        // Edits that have yet to be taken in are saved as such.
        systems::run(world, scan::<D>);
        #[cfg(feature = "3d")]
        if D::AXES == 3 {
            crate::ragdolls::before_saving(world);
        }
        let state = world.resource::<State<D>>();
        let mut saver = Saver { world, groups: Vec::new(), columns: Vec::new() };
        for entity in state.records.keys().filter_map(|&entity| world.get_entity(entity).ok()) {
            let archetype = &world.archetypes()[entity.location().archetype_id];
            match saver.groups.iter_mut().find(|group| group.0.id() == archetype.id()) {
                Some(group) => group.1.push(entity),
                None => saver.groups.push((archetype, vec![entity])),
            }
        }
        Descriptions::<D>::for_each_type(&mut saver);
        saver.visit::<D::Collider>();
        saver.visit::<D::Character>();
        saver.visit::<D::Crouch>();
        saver.visit::<D::TargetPose>();
        saver.visit::<ReportsSleep>();
        saver.visit::<Sleeping>();
        saver.visit::<Touching>();
        saver.visit::<D::Velocity>();
        saver.visit::<D::AngularVelocity>();
        saver.visit::<D::Forces>();
        #[cfg(feature = "3d")]
        {
            use crate::components::ragdoll::{Limb, LimbOf, Ragdoll3d, RagdollBlend};
            use crate::vehicle::{VehicleControls, VehicleState, WheelState};
            saver.visit::<VehicleControls>();
            saver.visit::<VehicleState>();
            saver.visit::<WheelState>();
            saver.visit::<Ragdoll3d>();
            saver.visit::<RagdollBlend>();
            saver.visit::<Limb>();
            saver.visit::<LimbOf>();
        }
        saver.visit::<Transform>();
        saver.visit::<ChildOf>();
        saver.visit::<Disabled>();
        let entities = saver.groups.iter().flat_map(|group| &group.1).map(EntityRef::id).collect();
        let disabled_groups = saver.groups.iter().filter(|group| is_disabled(world, group.1[0]));
        let disabled = disabled_groups.flat_map(|group| &group.1).map(EntityRef::id).collect();
        let lasting = [Source::Sync(D::AXES), Source::Material(D::AXES), Source::GroundFriction(D::AXES)];
        let problems = lasting.map(|source| (source, world.resource::<PhysicsProblems>().of(source)));
        Some(Self(Arc::new(Saved {
            state: state.clone(),
            settings: world.get_resource().cloned()?,
            problems,
            entities,
            disabled,
            columns: saver.columns,
        })))
    }

    /// Puts the simulation and its entities back as they were.
    ///
    /// Entities that have gained physics since are despawned. Those that have been despawned since come back as new
    /// entities, with their physics components, `Transform` and parent only; the map gives each old one's new one.
    pub fn restore(&self, world: &mut World) -> EntityHashMap<Entity> {
        self.restore_mapped(world, |entity| entity)
    }

    /// As [`restore`](Self::restore), where something else, such as a rollback library, has respawned entities first.
    pub fn restore_mapped(
        &self,
        world: &mut World,
        mut successor: impl FnMut(Entity) -> Entity,
    ) -> EntityHashMap<Entity> {
        let saved = &*self.0;
        let mut map = EntityHashMap::default();
        let Some(current) = world.get_resource::<State<D>>() else { return map };
        let has_physics = |entity: &Entity| {
            let has_role = |it: EntityRef| {
                it.contains::<D::RigidBody>()
                    || it.contains::<D::Collider>()
                    || it.contains::<D::Joint>()
                    || it.contains::<D::ForceField>()
                    || it.contains::<D::CustomField>()
                    || it.contains::<D::Fluid>()
                    || it.contains::<D::Explosion>()
            };
            #[cfg(feature = "3d")]
            let has_role = |it: EntityRef| has_role(it) || it.contains::<crate::vehicle::Wheel3d>();
            world.get_entity(*entity).is_ok_and(has_role)
        };
        let mut newcomers: EntityHashSet = current.records.keys().copied().filter(has_physics).collect();
        let mut entities = saved.entities.clone();
        let mut taken = EntityHashSet::default();
        saved.state.in_order(&mut entities);
        for &old in &entities {
            let new = Some(successor(old))
                .filter(|&new| world.get_entity(new).is_ok() && taken.insert(new))
                .unwrap_or_else(|| world.spawn_empty().id());
            map.extend((new != old).then_some((old, new)));
            newcomers.remove(&new);
        }
        saved.columns.iter().for_each(|column| column.restore(world, &entities, &mut map));
        world.flush();
        newcomers.iter().for_each(|&entity| _ = world.try_despawn(entity));

        #[cfg(feature = "3d")]
        if D::AXES == 3 {
            crate::ragdolls::after_restoring(world);
        }

        let mut state = saved.state.clone();
        state.map_entities(&map);
        // An app's own disabling components are not saved, and count as they now are.
        for &old in &entities {
            let new = map.get_mapped(old);
            if world.get_entity(new).is_ok_and(|it| is_disabled(world, it) != saved.disabled.contains(&old)) {
                state.mark_with_shape(new);
            }
        }
        state.ticks.scanned = Some(world.increment_change_tick());
        *world.resource_mut() = state;
        *world.get_resource_or_init() = saved.settings.clone();
        let mut listed = world.resource_mut::<PhysicsProblems>();
        for (source, problems) in &saved.problems {
            listed.replace(*source, problems.iter().map(|(entity, error)| (map.get_mapped(*entity), error.clone())));
        }
        listed.retain(Source::Motion(D::AXES), |_| false);
        map
    }

    /// A copy to step on its own. It lacks any edits that the last step had not taken in.
    pub fn preview(&self) -> Preview<D> {
        Preview::of(&self.0.state)
    }

    /// Roughly how much memory it takes, apart from meshes and hulls, which it shares with the world.
    pub fn bytes(&self) -> usize {
        let State { engine, records, synced, entities, .. } = &self.0.state;
        let columns: usize = self.0.columns.iter().map(|column| column.bytes()).sum();
        engine.bytes()
            + records.capacity() * size_of::<(Entity, crate::sync::Record)>()
            + size_of_val(&synced[..])
            + size_of_val(&entities[..])
            + columns
    }
}
