//! Telling which components a user has written, from their change ticks.

use bevy::ecs::change_detection::Tick;
use bevy::ecs::query::ArchetypeFilter;
use bevy::prelude::*;

use super::prefetch::prefetch;

/// How many ticks are tested at once.
const RUN: usize = 256;
/// The number of runs to prefetch ahead, which is enough to hide the memory latency.
const RUNS_AHEAD: usize = 2;

pub type Watch<'w, 's, C, F = ()> = Query<'w, 's, (Entity, Ref<'static, C>), F>;

/// The ticks at which a user may have written.
pub struct EditWindow {
    pub now: u32,
    pub age: u32,
    /// The ticks at which the plugin wrote.
    pub own: [u32; 2],
    pub within_step: Vec<Tick>,
}

impl EditWindow {
    /// The window of every write after one tick, and before another.
    pub fn between(since: Tick, now: Tick) -> Self {
        let age = now.get().wrapping_sub(since.get());
        Self { now: now.get(), age, own: [since.get(); 2], within_step: Vec::new() }
    }
    #[inline(always)]
    fn is_recent(&self, tick: Tick) -> bool {
        self.now.wrapping_sub(tick.get()) < self.age
    }

    #[inline(always)]
    fn may_hold(&self, tick: Tick) -> bool {
        self.is_recent(tick) & (tick.get() != self.own[0]) & (tick.get() != self.own[1])
    }

    #[inline(always)]
    fn holds(&self, tick: Tick) -> bool {
        self.may_hold(tick) && !self.within_step.contains(&tick)
    }
}

#[inline(always)]
fn any(ticks: &[Tick], test: impl Fn(Tick) -> bool) -> bool {
    ticks.iter().fold(0u32, |found, &tick| found | u32::from(test(tick)).wrapping_neg()) != 0
}

pub trait Changes {
    fn for_each_changed(&self, window: &EditWindow, visit: &mut impl FnMut(Entity));
}

impl<C: Component, F: ArchetypeFilter> Changes for Watch<'_, '_, C, F> {
    /// Reads ticks in runs that compile to SIMD, which is ten times as fast as a `Changed` filter.
    fn for_each_changed(&self, window: &EditWindow, visit: &mut impl FnMut(Entity)) {
        let Ok(tables) = self.contiguous_iter() else {
            return self.iter().filter(|entry| window.holds(entry.1.last_changed())).for_each(|entry| visit(entry.0));
        };
        for (entities, column) in tables {
            for (entities, ticks) in entities.chunks(RUN).zip(column.changed_ticks_slice().chunks(RUN)) {
                prefetch(ticks.as_ptr().cast::<[Tick; RUN]>().wrapping_add(RUNS_AHEAD), usize::MAX);
                // Most of a level is never written, which the first test detects more cheaply.
                if any(ticks, |tick| window.is_recent(tick)) && any(ticks, |tick| window.may_hold(tick)) {
                    entities.iter().zip(ticks).filter(|entry| window.holds(*entry.1)).for_each(|entry| visit(*entry.0));
                }
            }
        }
    }
}

impl<A: Changes, B: Changes> Changes for (A, B) {
    fn for_each_changed(&self, window: &EditWindow, visit: &mut impl FnMut(Entity)) {
        self.0.for_each_changed(window, visit);
        self.1.for_each_changed(window, visit);
    }
}

/// An operation to run for each of several component types.
pub trait ComponentVisitor {
    fn visit<C: Component + Clone>(&mut self);
}

/// Types of component whose every change, removal included, marks the entity.
pub trait WatchList {
    fn for_each_type(visitor: &mut impl ComponentVisitor);
    fn observe_removals(app: &mut App);
}

/// Declares a system parameter that watches each of these components.
macro_rules! watch_list {
    ($(#[$doc:meta])* $name:ident { $($(#[$only:meta])* $field:ident: $type:ty,)+ }) => {
        $(#[$doc])*
        #[derive(bevy::ecs::system::SystemParam)]
        pub struct $name<'w, 's, D: Space> {
            $($(#[$only])* $field: Watch<'w, 's, $type>,)+
        }

        impl<D: Space> Changes for $name<'_, '_, D> {
            fn for_each_changed(&self, window: &EditWindow, visit: &mut impl FnMut(Entity)) {
                $($(#[$only])* self.$field.for_each_changed(window, visit);)+
            }
        }

        impl<D: Space> WatchList for $name<'_, '_, D> {
            fn for_each_type(visitor: &mut impl ComponentVisitor) {
                $($(#[$only])* visitor.visit::<$type>();)+
            }

            fn observe_removals(app: &mut App) {
                $(
                    $(#[$only])*
                    app.add_observer(|event: $crate::bevy_version::OnRemove<$type>, mut state: ResMut<State<D>>| state.mark_if_known(event.entity));
                )+
            }
        }
    };
}
pub(super) use watch_list;
