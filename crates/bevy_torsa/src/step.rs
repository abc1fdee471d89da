//! The systems of a step.
//!
//! They take the whole world. That keeps them on one thread, with the engine's data warm in its cache, while the
//! engine shares its own work out on the compute pool.

use bevy::platform::time::Instant;
use bevy::prelude::*;

use crate::diagnostics::{self, PhaseTimes};
use crate::intake::{take_forces, take_in};
use crate::spread::ComputePool;
use crate::state::State;
use crate::{EnergyMonitor, PhysicsDiagnostics, PhysicsTime, Space, character, energy_monitor, write_back};

pub fn begin_tick(world: &mut World) {
    let tick = world.get_resource::<Time>().map_or(0.0, |time| time.delta_secs());
    world.resource_mut::<PhysicsTime>().begin_tick(tick);
}

pub fn is_stepping(time: Res<PhysicsTime>) -> bool {
    time.delta_secs() > 0.0
}

fn timed<D: Space>(world: &mut World, phase: usize, work: impl FnOnce(&mut World, f32)) {
    let (start, dt) = (Instant::now(), world.resource::<PhysicsTime>().delta_secs());
    work(world, dt);
    world.resource_mut::<PhaseTimes<D>>().spent[phase] = start.elapsed();
}

pub fn prepare<D: Space>(world: &mut World) {
    timed::<D>(world, 0, |world, _| take_in::<D>(world));
    world.resource_mut::<State<D>>().ticks.prepared = world.change_tick();
}

pub fn detect<D: Space>(world: &mut World) {
    timed::<D>(world, 1, |world, dt| {
        // Each system that runs moves the tick on. If only `prepare` has, there is nothing new to find.
        if world.change_tick().get().wrapping_sub(world.resource::<State<D>>().ticks.prepared.get()) > 1 {
            take_in::<D>(world);
        }
        let mut state = world.resource_mut::<State<D>>();
        state.is_in_step = true;
        if dt > 0.0 {
            state.applied.clear();
        }
        if !state.loaded.is_empty() {
            _ = world.run_system_cached(take_forces::<D>);
        }
        if dt > 0.0 {
            _ = world.run_system_cached(character::steer::<D>);
        }
        world.resource_mut::<State<D>>().engine.detect(dt, &ComputePool::get());
    });
}

pub fn integrate<D: Space>(world: &mut World) {
    timed::<D>(world, 2, |world, _| world.resource_mut::<State<D>>().engine.integrate(&ComputePool::get()));
}

pub fn resolve<D: Space>(world: &mut World) {
    timed::<D>(world, 3, |world, _| world.resource_mut::<State<D>>().engine.resolve(&ComputePool::get()));
}

pub fn damp<D: Space>(world: &mut World) {
    timed::<D>(world, 4, |world, _| world.resource_mut::<State<D>>().engine.damp(&ComputePool::get()));
}

pub fn write_back<D: Space>(world: &mut World, mut events: Local<Vec<torsa::Event<D>>>) {
    timed::<D>(world, 5, |world, dt| {
        if dt > 0.0 {
            world.increment_change_tick();
            _ = world.run_system_cached(write_back::write_components::<D>);
            if !world.resource::<State<D>>().nested.is_empty() {
                _ = world.run_system_cached(write_back::write_nested::<D>);
            }
        } else {
            let State { mirrors, moving, .. } = &mut *world.resource_mut::<State<D>>();
            moving.iter().for_each(|id| mirrors[id.index()].before = mirrors[id.index()].now);
        }
        world.resource_mut::<State<D>>().is_in_step = false;
        write_back::announce_events::<D>(world, &mut events);
    });
    let has_stepped = world.resource::<PhysicsTime>().delta_secs() > 0.0;
    if has_stepped && world.contains_resource::<PhysicsDiagnostics<D>>() {
        _ = world.run_system_cached(diagnostics::measure::<D>);
    }
    if has_stepped && world.get_resource::<EnergyMonitor>().is_some_and(|monitor| monitor.enabled) {
        _ = world.run_system_cached(energy_monitor::watch::<D>);
    }
}

/// With virtual time stopped there are no fixed steps, but queries should still see what an editor moves.
pub fn refresh_if_stopped<D: Space>(world: &mut World) {
    if world.get_resource::<Time<Virtual>>().is_some_and(|time| time.effective_speed() == 0.0) {
        take_in::<D>(world);
    }
}
