//! The systems of a step.
//!
//! They take the whole world. That keeps them on one thread, with the engine's data warm in its cache, while the
//! engine shares its own work out on the compute pool.

use bevy::diagnostic::DiagnosticsStore;
use bevy::platform::time::Instant;
use bevy::prelude::*;
use torsa::Workers;

use crate::body::{Animated, ReportsSleep, Sleeping};
use crate::collision::Touching;
use crate::debug::advice;
use crate::debug::bodiless::Bodiless;
use crate::debug::diagnostics::{self, PhaseTimes};
use crate::debug::energy_monitor;
use crate::order::WatchedPhases;
use crate::sync::from_engine::interpolation;
use crate::sync::to_engine::{
    allow_frame_time, begin_ticks, crouch_characters, lead_to_targets, set_off_explosions, steer_characters,
    sync_to_engine, take_forces, weigh_forces,
};
use crate::sync::{Simulation, State, from_engine, mid_step, origin, teleport};
use crate::systems::is_used;
use crate::workers::ComputePool;
use crate::{EnergyMonitor, PhysicsDiagnostics, PhysicsSystems, PhysicsTime, Space, systems};

/// Whether any world of either dimension steps in this tick.
#[derive(Resource, Default)]
pub struct AnyWorldSteps(bool);

pub fn begin_tick(world: &mut World, mut bodiless: Local<Bodiless>) {
    bodiless.report(world);
    let tick = world.get_resource::<Time>().map_or(0.0, |time| time.delta_secs());
    world.resource_mut::<PhysicsTime>().begin_tick(tick);
    world.resource_mut::<AnyWorldSteps>().0 = false;
}

pub fn is_stepping(any: Res<AnyWorldSteps>) -> bool {
    any.0
}

fn any_world<D: Space>(world: &World, holds: impl Fn(&Simulation<D>) -> bool) -> bool {
    world.resource::<State<D>>().worlds.iter().any(holds)
}

fn timed<D: Space>(world: &mut World, phase: PhysicsSystems, work: impl FnOnce(&mut World)) {
    let start = Instant::now();
    work(world);
    world.resource_mut::<PhaseTimes<D>>().record(phase, start.elapsed());
}

/// Takes every world through one of the engine's phases.
fn advance<D: Space>(world: &mut World, phase: PhysicsSystems, work: fn(&mut Simulation<D>, &dyn Workers)) {
    let worlds = &mut world.resource_mut::<State<D>>().into_inner().worlds;
    torsa::World::in_parallel(
        worlds,
        |it| &it.engine,
        &ComputePool::get(),
        |simulation, workers| {
            let start = simulation.measurements.is_some().then(Instant::now);
            work(simulation, workers);
            if let Some((own, start)) = simulation.measurements.as_mut().zip(start) {
                own.times.record(phase, start.elapsed());
            }
        },
    );
}

pub fn prepare<D: Space>(world: &mut World) {
    timed::<D>(world, PhysicsSystems::Prepare, |world| {
        if world.resource::<State<D>>().uses_worlds {
            systems::run(world, begin_ticks::<D>);
        }
        #[cfg(feature = "3d")]
        if D::AXES == 3 {
            crate::ragdolls::prepare(world);
        }

        sync_to_engine::<D>(world);
    });
    world.resource_mut::<AnyWorldSteps>().0 |= any_world::<D>(world, Simulation::is_stepping);
    world.resource_mut::<State<D>>().ticks.prepared = world.change_tick();
}

pub fn detect<D: Space>(world: &mut World) {
    timed::<D>(world, PhysicsSystems::Detect, |world| {
        // Each system that runs advances the change tick. If only `prepare` has run, there are no new edits to find.
        if world.change_tick().get().wrapping_sub(world.resource::<State<D>>().ticks.prepared.get()) > 1 {
            sync_to_engine::<D>(world);
        }
        let is_stepping = any_world::<D>(world, Simulation::is_stepping);
        if is_stepping {
            if is_used::<D::Crouch>(world) {
                systems::run(world, crouch_characters::<D>);
            }
            if !world.resource::<State<D>>().dirty.is_empty() {
                sync_to_engine::<D>(world);
            }
        }
        let mut state = world.resource_mut::<State<D>>();
        (state.is_in_step, state.is_written) = (true, false);
        state.worlds.iter_mut().filter(|it| it.is_stepping()).for_each(|it| it.applied.clear());
        if !state.with_forces.is_empty() {
            systems::run(world, take_forces::<D>);
        }
        if is_stepping {
            steer::<D>(world);
        }
        advance::<D>(world, PhysicsSystems::Detect, |it, workers| it.engine.detect(it.dt, workers));
        show_if_watched::<D>(world, PhysicsSystems::Detect);
    });
}

fn steer<D: Space>(world: &mut World) {
    if is_used::<D::Explosion>(world) {
        systems::run(world, set_off_explosions::<D>);
    }
    if is_used::<D::TargetPose>(world) || is_used::<Animated>(world) {
        systems::run(world, lead_to_targets::<D>);
    }
    if is_used::<D::Character>(world) {
        systems::run(world, steer_characters::<D>);
    }
    #[cfg(feature = "3d")]
    if D::AXES == 3 && is_used::<crate::vehicle::VehicleControls>(world) {
        systems::run(world, crate::sync::to_engine::take_controls);
    }
}

pub fn integrate<D: Space>(world: &mut World) {
    continue_step::<D>(world, PhysicsSystems::Integrate, |it, workers| it.engine.integrate(workers));
}

pub fn resolve<D: Space>(world: &mut World) {
    continue_step::<D>(world, PhysicsSystems::Resolve, |it, workers| it.engine.resolve(workers));
}

pub fn damp<D: Space>(world: &mut World) {
    continue_step::<D>(world, PhysicsSystems::Damp, |it, workers| it.engine.damp(workers));
}

fn continue_step<D: Space>(world: &mut World, phase: PhysicsSystems, work: fn(&mut Simulation<D>, &dyn Workers)) {
    timed::<D>(world, phase, |world| {
        take_writes::<D>(world);
        advance::<D>(world, phase, work);
        show_if_watched::<D>(world, phase);
    });
}

/// Writes the components, if a game's system is to run before the next phase.
fn show_if_watched<D: Space>(world: &mut World, phase: PhysicsSystems) {
    if world.resource::<WatchedPhases>().contains(phase, D::AXES) && any_world::<D>(world, Simulation::is_stepping) {
        write_motions::<D>(world);
        world.resource_mut::<State<D>>().is_shown = true;
    }
}

/// Syncs to the engine what a game's system has written since the last phase.
fn take_writes<D: Space>(world: &mut World) {
    if std::mem::take(&mut world.resource_mut::<State<D>>().is_shown) {
        // Commands that were just applied carry the current tick, which must not be mistaken for the plugin's own.
        world.increment_change_tick();
        systems::run(world, mid_step::take_writes::<D>);
    }
}

pub fn write_back<D: Space>(world: &mut World, mut events: Local<from_engine::EventQueues<D>>) {
    let has_stepped = any_world::<D>(world, Simulation::is_stepping);
    timed::<D>(world, PhysicsSystems::WriteBack, |world| {
        let mut state = world.resource_mut::<State<D>>();
        for Simulation { synced, moving, .. } in state.worlds.iter_mut().filter(|it| !it.is_stepping()) {
            moving.iter().for_each(|id| synced[id.index()].before = synced[id.index()].now);
        }
        if has_stepped {
            take_writes::<D>(world);
            write_results::<D>(world);
        }
        world.resource_mut::<State<D>>().is_in_step = false;
        if is_used::<ReportsSleep>(world) || is_used::<Sleeping>(world) {
            systems::run(world, from_engine::write_sleep::<D>);
        }
        if is_used::<Touching>(world) {
            systems::run(world, from_engine::write_touching::<D>);
        }
        from_engine::announce_events::<D>(world, &mut events);
        if world.resource_mut::<State<D>>().displaced.drain().count() > 0 {
            sync_to_engine::<D>(world);
        }
        teleport::carry_out_teleports::<D>(world);
        origin::carry_out_shifts(world);
    });
    if any_world::<D>(world, advice::is_due) {
        advice::give::<D>(world);
    }
    let is_measured =
        world.contains_resource::<PhysicsDiagnostics<D>>() && world.contains_resource::<DiagnosticsStore>();
    if has_stepped && is_measured {
        systems::run(world, diagnostics::measure::<D>);
    }
    if has_stepped && world.get_resource::<EnergyMonitor>().is_some_and(|monitor| monitor.enabled) {
        systems::run(world, energy_monitor::watch::<D>);
    }
}

/// Writes the poses and the velocities of the bodies that the step has moved.
fn write_motions<D: Space>(world: &mut World) {
    world.increment_change_tick();
    if !world.resource::<State<D>>().displaced.is_empty() {
        systems::run(world, mid_step::carry_written_poses::<D>);
    }
    let is_first = !std::mem::replace(&mut world.resource_mut::<State<D>>().is_written, true);
    systems::run_with(world, from_engine::write_components::<D>, is_first);
    if is_used::<D::PrecisePosition>(world) {
        systems::run(world, from_engine::write_precise_positions::<D>);
    }
    if !world.resource::<State<D>>().nested.is_empty() {
        systems::run(world, from_engine::write_nested::<D>);
    }
}

fn write_results<D: Space>(world: &mut World) {
    write_motions::<D>(world);
    if any_world::<D>(world, |it| it.engine.turned_joints().next().is_some()) {
        systems::run(world, from_engine::write_turns::<D>);
    }
    #[cfg(feature = "3d")]
    if any_world::<D>(world, |it| it.engine.vehicles().next().is_some()) {
        systems::run(world, from_engine::write_vehicles);
    }
}

/// With virtual time stopped there are no fixed steps, but queries should still see what an editor moves.
fn refresh_if_stopped<D: Space>(world: &mut World) {
    if world.get_resource::<Time<Virtual>>().is_some_and(|time| time.effective_speed() == 0.0) {
        sync_to_engine::<D>(world);
    }
}

/// Scales the forces that were applied since this last ran. Those from between two frames' fixed steps act for the length of
/// the frame, and those from within the fixed steps act for a whole step.
pub fn weigh_pending_forces<D: Space>(world: &mut World) {
    let is_from_a_frame = world.resource::<State<D>>().frame.is_some();
    // The first frame has no length, and what was applied before it acts for a step.
    let is_timed = |time: &&Time<Virtual>| is_from_a_frame && (time.is_paused() || !time.elapsed().is_zero());
    let frame = world.get_resource::<Time<Virtual>>().filter(is_timed).map(|time| time.delta());
    let step = world.get_resource::<Time<Fixed>>().map(|time| time.timestep());
    let weight = frame.zip(step).map_or(1.0, |(frame, step)| frame.div_duration_f32(step));
    systems::run_with(world, weigh_forces::<D>, weight);
}

/// Runs before a frame's fixed steps, however many those are.
pub fn before_fixed_steps<D: Space>(world: &mut World) {
    weigh_pending_forces::<D>(world);
    if is_used::<D::TargetPose>(world) || is_used::<Animated>(world) {
        systems::run(world, allow_frame_time::<D>);
    }
    world.resource_mut::<State<D>>().frame = None;
    interpolation::unblend::<D>(world);
}

/// Runs after a frame's fixed steps.
pub fn after_fixed_steps<D: Space>(world: &mut World) {
    weigh_pending_forces::<D>(world);
    refresh_if_stopped::<D>(world);
    interpolation::blend::<D>(world);
    let length = world.get_resource::<Time<Virtual>>().map_or(0.0, |time| time.delta_secs());
    let began = world.increment_change_tick();
    world.resource_mut::<State<D>>().frame = Some((began, length));
}
