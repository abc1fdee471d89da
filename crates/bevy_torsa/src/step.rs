//! The systems of a step.
//!
//! They take the whole world. That keeps them on one thread, with the engine's data warm in its cache, while the
//! engine shares its own work out on the compute pool.

use bevy::diagnostic::DiagnosticsStore;
use bevy::platform::time::Instant;
use bevy::prelude::*;

use crate::debug::diagnostics::{self, PhaseTimes};
use crate::debug::energy_monitor;
use crate::sync::to_engine::{
    crouch_characters, lead_to_targets, set_off_explosions, steer_characters, sync_to_engine, take_forces,
};
use crate::sync::{State, from_engine};
use crate::workers::ComputePool;
use crate::{EnergyMonitor, PhysicsDiagnostics, PhysicsSystems, PhysicsTime, Space, systems};

pub fn begin_tick(world: &mut World) {
    let tick = world.get_resource::<Time>().map_or(0.0, |time| time.delta_secs());
    world.resource_mut::<PhysicsTime>().begin_tick(tick);
}

pub fn is_stepping(time: Res<PhysicsTime>) -> bool {
    time.delta_secs() > 0.0
}

fn timed<D: Space>(world: &mut World, phase: PhysicsSystems, work: impl FnOnce(&mut World, f32)) {
    let dt = world.resource::<PhysicsTime>().delta_secs();
    let start = Instant::now();
    work(world, dt);
    world.resource_mut::<PhaseTimes<D>>().record(phase, start.elapsed());
}

pub fn prepare<D: Space>(world: &mut World) {
    timed::<D>(world, PhysicsSystems::Prepare, |world, _| {
        #[cfg(feature = "3d")]
        if D::AXES == 3 {
            crate::ragdolls::prepare(world);
        }
        sync_to_engine::<D>(world);
    });
    world.resource_mut::<State<D>>().ticks.prepared = world.change_tick();
}

pub fn detect<D: Space>(world: &mut World) {
    timed::<D>(world, PhysicsSystems::Detect, |world, dt| {
        // Each system that runs moves the tick on. If only `prepare` has, there is nothing new to find.
        if world.change_tick().get().wrapping_sub(world.resource::<State<D>>().ticks.prepared.get()) > 1 {
            sync_to_engine::<D>(world);
        }
        if dt > 0.0 {
            systems::run(world, crouch_characters::<D>);
            if !world.resource::<State<D>>().dirty.is_empty() {
                sync_to_engine::<D>(world);
            }
        }
        let mut state = world.resource_mut::<State<D>>();
        state.is_in_step = true;
        if dt > 0.0 {
            state.applied.clear();
        }
        if !state.with_forces.is_empty() {
            systems::run(world, take_forces::<D>);
        }
        if dt > 0.0 {
            systems::run(world, set_off_explosions::<D>);
            systems::run(world, lead_to_targets::<D>);
            systems::run(world, steer_characters::<D>);
            #[cfg(feature = "3d")]
            if D::AXES == 3 {
                systems::run(world, crate::sync::to_engine::take_controls);
            }
        }
        world.resource_mut::<State<D>>().engine.detect(dt, &ComputePool::get());
    });
}

pub fn integrate<D: Space>(world: &mut World) {
    timed::<D>(world, PhysicsSystems::Integrate, |world, _| {
        world.resource_mut::<State<D>>().engine.integrate(&ComputePool::get())
    });
}

pub fn resolve<D: Space>(world: &mut World) {
    timed::<D>(world, PhysicsSystems::Resolve, |world, _| {
        world.resource_mut::<State<D>>().engine.resolve(&ComputePool::get())
    });
}

pub fn damp<D: Space>(world: &mut World) {
    timed::<D>(world, PhysicsSystems::Damp, |world, _| {
        world.resource_mut::<State<D>>().engine.damp(&ComputePool::get())
    });
}

pub fn write_back<D: Space>(world: &mut World, mut events: Local<Vec<torsa::Event<D>>>) {
    timed::<D>(world, PhysicsSystems::WriteBack, |world, dt| {
        if dt > 0.0 {
            world.increment_change_tick();
            systems::run(world, from_engine::write_components::<D>);
            if world.resource::<State<D>>().engine.turned_joints().next().is_some() {
                systems::run(world, from_engine::write_turns::<D>);
            }
            #[cfg(feature = "3d")]
            if world.resource::<State<D>>().engine.vehicles().next().is_some() {
                systems::run(world, from_engine::write_vehicles);
            }
            if !world.resource::<State<D>>().nested.is_empty() {
                systems::run(world, from_engine::write_nested::<D>);
            }
        } else {
            let State { synced, moving, .. } = &mut *world.resource_mut::<State<D>>();
            moving.iter().for_each(|id| synced[id.index()].before = synced[id.index()].now);
        }
        world.resource_mut::<State<D>>().is_in_step = false;
        systems::run(world, from_engine::write_reports::<D>);
        from_engine::announce_events::<D>(world, &mut events);
    });
    let has_stepped = world.resource::<PhysicsTime>().delta_secs() > 0.0;
    let is_measured =
        world.contains_resource::<PhysicsDiagnostics<D>>() && world.contains_resource::<DiagnosticsStore>();
    if has_stepped && is_measured {
        systems::run(world, diagnostics::measure::<D>);
    }
    if has_stepped && world.get_resource::<EnergyMonitor>().is_some_and(|monitor| monitor.enabled) {
        systems::run(world, energy_monitor::watch::<D>);
    }
}

/// With virtual time stopped there are no fixed steps, but queries should still see what an editor moves.
pub fn refresh_if_stopped<D: Space>(world: &mut World) {
    if world.get_resource::<Time<Virtual>>().is_some_and(|time| time.effective_speed() == 0.0) {
        sync_to_engine::<D>(world);
    }
}
