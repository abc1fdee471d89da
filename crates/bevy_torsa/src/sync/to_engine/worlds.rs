//! Opening and closing worlds, and putting each entity in its own.

use bevy::ecs::system::SystemParam;
use bevy::math::DVec3;
use bevy::prelude::*;
use torsa::InputError;

use super::Reconciler;
use crate::bevy_version::{OnAdd, OnInsert, OnRemove};
use crate::components::internal::WorldComponent;
use crate::debug::diagnostics::Measurements;
use crate::debug::problems::Source;
use crate::sync::membership::{across_worlds, no_such_world};
use crate::sync::{AllowDisabled, DEFAULT_WORLD, Owner, Slot, State};
use crate::worlds::{DefaultWorld, InWorld, PhysicsOrigin, WorldOrigin};
use crate::{PhysicsDisabled, PhysicsProblems, PhysicsTime, Space};

pub fn watch_worlds<D: Space>(app: &mut App) {
    let world = app.world_mut();
    let any = world.query_filtered::<(), Or<(With<InWorld>, With<WorldOrigin>)>>().iter(world).next();
    world.resource_mut::<State<D>>().uses_worlds = any.is_some();
    fn note<D: Space>(state: &mut State<D>, entity: Entity) {
        state.uses_worlds = true;
        state.mark_if_known(entity);
    }
    app.add_observer(|event: OnInsert<InWorld>, mut state: ResMut<State<D>>| note(&mut state, event.entity));
    app.add_observer(|event: OnAdd<(D::PhysicsWorld, WorldOrigin)>, mut state: ResMut<State<D>>| {
        note(&mut state, event.entity)
    });
    app.add_observer(|event: OnRemove<(InWorld, D::PhysicsWorld, WorldOrigin)>, mut state: ResMut<State<D>>| {
        note(&mut state, event.entity);
    });
}

pub fn begin_ticks<D: Space>(time: Option<Res<Time>>, mut worlds: Query<&mut D::PhysicsWorld>) {
    let tick = time.map_or(0.0, |time| time.delta_secs());
    worlds.iter_mut().for_each(|mut world| world.bypass_change_detection().parts_mut().1.begin_tick(tick));
}

/// What a game has set for one world.
struct Conditions<'a, D: Space> {
    entity: Entity,
    name: Option<&'a Name>,
    settings: torsa::Settings<D>,
    /// The length of this tick's step, in s.
    dt: f32,
    origin: DVec3,
    diagnostics: Option<&'a str>,
}

/// The conditions of all worlds: in resources for the default world, and in components for the others.
#[derive(SystemParam)]
pub struct AllConditions<'w, 's, D: Space> {
    default_world: Res<'w, DefaultWorld>,
    resources: (Option<Res<'w, <D as Space>::Settings>>, Option<Res<'w, PhysicsTime>>, Option<Res<'w, PhysicsOrigin>>),
    components: Query<
        'w,
        's,
        (Entity, &'static <D as Space>::PhysicsWorld, Option<&'static WorldOrigin>, Option<&'static Name>),
        AllowDisabled,
    >,
    enabled: Query<'w, 's, (), Without<PhysicsDisabled>>,
}

impl<D: Space> AllConditions<'_, '_, D> {
    fn contains(&self, world: Entity) -> bool {
        world == **self.default_world || self.components.contains(world)
    }

    /// The conditions of each world. A disabled world has a step length of zero.
    fn iter<'a>(&'a self, default_name: &'a Name) -> impl Iterator<Item = Conditions<'a, D>> {
        let (settings, time, origin) = &self.resources;
        let of_default = Conditions {
            entity: **self.default_world,
            name: Some(default_name),
            settings: settings.as_deref().cloned().unwrap_or_default().into(),
            dt: time.as_deref().map_or(0.0, PhysicsTime::delta_secs),
            origin: origin.as_deref().map_or(DVec3::ZERO, |origin| origin.0),
            diagnostics: None,
        };
        let of_others = self.components.iter().map(|(entity, world, origin, name)| {
            let (settings, time, diagnostics) = world.parts();
            Conditions {
                entity,
                name,
                settings: settings.clone().into(),
                dt: if self.enabled.contains(entity) { time.delta_secs() } else { 0.0 },
                origin: origin.map_or(DVec3::ZERO, |origin| origin.0),
                diagnostics,
            }
        });
        [of_default].into_iter().chain(of_others)
    }
}

/// Opens and closes worlds, and syncs each one's settings and clock.
pub fn sync_worlds<D: Space>(
    mut state: ResMut<State<D>>,
    worlds: AllConditions<D>,
    mut problems: ResMut<PhysicsProblems>,
) {
    let source = Source::Settings(D::AXES);
    let gone: Vec<_> = state.slots.extract_if(|&entity, _| !worlds.contains(entity)).collect();
    for &(entity, slot) in &gone {
        (state.worlds[slot].owner, state.worlds[slot].dt) = (Owner::Gone(entity), 0.0);
        problems.clear(entity, source);
    }
    let known = state.slots.len();
    for Conditions { entity, name, settings, dt, origin, diagnostics } in worlds.iter(&DefaultWorld::name()) {
        let slot = state.open_world(entity);
        let world = &mut state.worlds[slot];
        (world.dt, world.origin) = (dt, origin);
        Measurements::rename(&mut world.measurements, diagnostics);
        match take_settings(&mut state, slot, settings) {
            Ok(()) => problems.bypass_change_detection().clear(entity, source),
            Err(error) => problems.report(entity, source, name, error),
        }
    }
    let has_new = state.slots.len() > known;
    if has_new || !gone.is_empty() {
        let is_displaced = |world: Slot| matches!(state.worlds[world].owner, Owner::Gone(_));
        let displaced = state.records.iter().filter(|(_, it)| has_new && it.is_stranded || is_displaced(it.world));
        displaced.map(|entry| *entry.0).collect::<Vec<_>>().into_iter().for_each(|entity| state.mark(entity));
    }
}

/// Syncs a world's settings. Invalid settings leave the old ones in force.
fn take_settings<D: Space>(state: &mut State<D>, slot: Slot, settings: torsa::Settings<D>) -> Result<(), InputError> {
    let world = &mut state.worlds[slot];
    let old = *world.engine.settings();
    if settings != old {
        world.engine.set_settings(settings)?;
    }
    if settings.length_unit != old.length_unit {
        // The bodies' masses change with the length unit.
        let bodies: Vec<_> = world.engine.bodies().map(|(_, body)| Entity::from_bits(body.tag())).collect();
        bodies.into_iter().for_each(|entity| state.mark(entity));
    }
    Ok(())
}

impl<D: Space> Reconciler<'_, '_, '_, D> {
    /// Takes an entity out of any world that it has left, and notes the one that it is to be in.
    pub(super) fn route(&mut self, entity: Entity) -> Result<(), InputError> {
        if !self.state.uses_worlds {
            return Ok(());
        }
        let old = self.state.slot_of(entity);
        let wanted = if self.ecs.hierarchy.contains(entity) { self.wanted_world(entity) } else { Ok(old) };
        if wanted.as_ref().ok() != Some(&old) {
            self.slot = old;
            self.carry_precise_position(entity, *wanted.as_ref().unwrap_or(&DEFAULT_WORLD));
            self.remove_collider(entity);
            self.remove_body(entity);
            self.state.evict(entity);
            if self.state.record(entity).serial <= self.state.synced_serial {
                self.state.next_serial += 1;
                self.state.record(entity).migrated = self.state.next_serial;
            }
        }
        let record = self.state.record(entity);
        (record.world, record.is_stranded) = (*wanted.as_ref().unwrap_or(&DEFAULT_WORLD), wanted.is_err());
        // An entity that is only an ancestor of physics entities has no error of its own.
        wanted.map(drop).or_else(|error| if self.has_physics(entity) { Err(error) } else { Ok(()) })
    }

    fn wanted_world(&self, entity: Entity) -> Result<Slot, InputError> {
        let is_solid = self.ecs.hierarchy.is_body(entity) || self.ecs.colliders.shapes.contains(entity);
        let named = self.ecs.links.named_bodies(entity).find_map(|body| self.state.locate(body));
        if let Some((slot, _)) = named.filter(|_| !is_solid) {
            return Ok(slot);
        }
        // While its bodies are out of the simulation, a link stays in the world that they will come back to.
        let absent = self.ecs.links.named_bodies(entity).find(|&body| !is_solid && self.ecs.hierarchy.contains(body));
        let world = self.ecs.membership.world_of(absent.unwrap_or(entity));
        let owner = self.ecs.hierarchy.owner(entity).filter(|_| is_solid);
        if owner.is_some_and(|owner| self.ecs.membership.world_of(owner) != world) {
            return Err(across_worlds("collider"));
        }
        self.state.slot_for(world).ok_or_else(|| no_such_world::<D>(world.unwrap_or(entity)))
    }

    fn has_physics(&mut self, entity: Entity) -> bool {
        let is_solid = self.ecs.hierarchy.is_body(entity) || self.ecs.colliders.shapes.contains(entity);
        let takes_part = is_solid || self.is_link(entity) || self.ecs.explosions.contains(entity);
        takes_part && self.ecs.hierarchy.is_enabled(entity)
    }

    /// Records that an entity's ancestors have physics below them, so that a change to one of them reaches the entity.
    pub(super) fn note_ancestors(&mut self, entity: Entity) {
        for ancestor in self.ecs.hierarchy.ancestors(entity) {
            let is_new = self.state.uses_worlds && !self.state.records.contains_key(&ancestor);
            let world = is_new.then(|| self.state.slot_for(self.ecs.membership.world_of(ancestor))).flatten();
            let record = self.state.record(ancestor);
            record.has_physics_below = true;
            record.world = world.unwrap_or(record.world);
        }
    }
}
