//! Bevy's `Disabled`, and every other component that an app has registered to hide entities from queries.

use std::marker::PhantomData;

use bevy::ecs::archetype::Archetype;
use bevy::ecs::change_detection::Tick;
use bevy::ecs::component::{ComponentId, Components};
use bevy::ecs::entity_disabling::DefaultQueryFilters;
use bevy::ecs::query::{FilteredAccess, QueryFilter, WorldQuery};
use bevy::ecs::storage::{Table, TableRow};
use bevy::ecs::world::unsafe_world_cell::UnsafeWorldCell;
use bevy::prelude::*;

use super::State;
use crate::Space;
use crate::bevy_version::{OnAdd, OnRemove, without_nested_queries};

fn disabling_ids(world: &World) -> impl Iterator<Item = ComponentId> {
    world.get_resource::<DefaultQueryFilters>().into_iter().flat_map(DefaultQueryFilters::disabling_ids)
}

pub fn is_disabled(world: &World, entity: EntityRef) -> bool {
    disabling_ids(world).any(|id| entity.contains_id(id))
}

/// How many of the disabling components are observed.
#[derive(Resource, Default)]
struct Watched<D: Space>(usize, PhantomData<D>);

/// Observes the disabling components that have been registered since the last call, as by a later plugin.
pub fn watch<D: Space>(world: &mut World) {
    let watched = world.get_resource_or_init::<Watched<D>>().0;
    let new: Vec<_> = disabling_ids(world).skip(watched).collect();
    for id in new {
        let leave = |event: OnAdd, mut state: ResMut<State<D>>| state.mark_if_known(event.entity);
        let come_back = |event: OnRemove, mut state: ResMut<State<D>>| state.mark_with_shape(event.entity);
        world.spawn(Observer::new(leave).with_component(id));
        world.spawn(Observer::new(come_back).with_component(id));
        world.resource_mut::<Watched<D>>().0 += 1;
    }
}

/// A filter like Bevy's `Allow`, for all disabling components at once.
pub struct AllowDisabled;

#[expect(unsafe_code, reason = "Bevy has no filter for components that are known only at run time")]
// SAFETY: the filter reads no component and matches every archetype. The access that it declares is archetypal only.
unsafe impl WorldQuery for AllowDisabled {
    type Fetch<'w> = ();
    type State = Vec<ComponentId>;

    const IS_DENSE: bool = true;

    fn shrink_fetch<'long: 'short, 'short>(_: Self::Fetch<'long>) -> Self::Fetch<'short> {}

    unsafe fn init_fetch(_: UnsafeWorldCell, _: &Self::State, _: Tick, _: Tick) {}

    unsafe fn set_archetype(_: &mut (), _: &Self::State, _: &Archetype, _: &Table) {}

    unsafe fn set_table(_: &mut (), _: &Self::State, _: &Table) {}

    fn update_component_access(ids: &Self::State, access: &mut FilteredAccess) {
        ids.iter().for_each(|&id| access.access_mut().add_archetypal(id));
    }

    fn init_state(world: &mut World) -> Self::State {
        disabling_ids(world).collect()
    }

    fn get_state(_: &Components) -> Option<Self::State> {
        None
    }

    fn matches_component_set(_: &Self::State, _: &impl Fn(ComponentId) -> bool) -> bool {
        true
    }

    without_nested_queries!();
}

#[expect(unsafe_code, reason = "Bevy has no filter for components that are known only at run time")]
// SAFETY: the filter reads nothing.
unsafe impl QueryFilter for AllowDisabled {
    const IS_ARCHETYPAL: bool = true;

    unsafe fn filter_fetch(_: &Self::State, _: &mut (), _: Entity, _: TableRow) -> bool {
        true
    }
}
