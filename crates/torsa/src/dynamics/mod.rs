//! How bodies that touch nothing move under forces, and the passes over all awake bodies.

mod body_lanes;
mod decay;
mod field_load;
mod free;
mod gyroscopic;
mod implicit;
mod integrator;
mod limits;
mod prediction;
mod verlet;

use itertools::izip;

use crate::base::{BodyId, PerWorker, Scratch, Work, Workers, run_length, share_runs};
use crate::broad_phase::Proxy;
use crate::contacts::{Approach, Travel};
use crate::math::wide::{Lanes, WideJob, dispatch};
use crate::math::{Dimension, Rotation, Spatial};
use crate::model::{Bodies, Body, BodyTables, Clock, Damping, Fields, Settings, SpinMemory};
pub use decay::Decay;
use free::{Dampings, Flyer, FreeFlight};
use limits::Limiting;
pub use prediction::Strays;
use verlet::VerletMemories;

/// The state of integration. Its tables are indexed by the position of an awake body, and last for one step. A body
/// that wakes during the step comes after those entries.
#[derive(Clone, Default)]
pub struct Dynamics<D: Dimension> {
    /// The awake, immovable bodies, as of the last [`Self::predict`].
    kinematic: Vec<BodyId>,
    travels: Vec<Travel<D>>,
    predicted_turns: Vec<D::Angular>,
    /// The pending damping, with one list for each run of bodies.
    dampings: Vec<Dampings<D>>,
    /// The length of those runs. It is stored because the last phase may be given other workers.
    damping_run: usize,
    /// The pending damping of the bodies that fields couple, which are in no run, and of edits made during the step.
    other_dampings: Dampings<D>,
    memories: VerletMemories<D>,
    locals: PerWorker<Local<D>>,
    approaches: Scratch<Vec<Approach>>,
}

/// One worker's results.
#[derive(Default)]
struct Local<D: Dimension> {
    kinematic: Vec<BodyId>,
    outgrown: Vec<Proxy<D>>,
    runaways: Vec<BodyId>,
    strays: Strays,
    ended: Ended,
}

/// The bodies that need more work at the end of a step. The lists are unsorted.
#[derive(Clone, Default)]
pub struct Ended {
    /// Bodies that have no constraints and have rested long enough, and immovable bodies that have stopped.
    pub ready_to_sleep: Vec<BodyId>,
    /// Bodies with a hinge that may have made a whole turn.
    pub turned: Vec<BodyId>,
}

/// A run of awake bodies, of which the free ones are to be advanced.
struct FreeBodyRun<'a, D: Dimension> {
    flight: &'a FreeFlight<'a, D>,
    ids: &'a [BodyId],
    bodies: &'a mut [Body<D>],
    /// The position of the run's first body.
    first: usize,
    dampings: &'a mut Dampings<D>,
    spin_memories: &'a mut [SpinMemory<D>],
    runaways: &'a mut Vec<BodyId>,
}

impl<D: Dimension> WideJob for FreeBodyRun<'_, D> {
    fn run<L: Lanes>(self, zero: L) {
        let Self { flight, ids, bodies, first, dampings, spin_memories, runaways } = self;
        let free = izip!(ids, bodies, first.., spin_memories).filter_map(|(&id, body, position, spin_memory)| {
            body.prefetch_later(1);
            let is_free = !body.is_constrained() && body.design.is_movable && !flight.fields.couple(body);
            is_free.then_some(Flyer { id, body, position, spin_memory })
        });
        flight.advance_all(zero, free, dampings, runaways);
    }
}

impl<D: Dimension> Dynamics<D> {
    /// Advances the movable bodies that are not in the solver. `constrained` is the number that are. Adds the bodies
    /// whose state blows up to `runaways`.
    pub fn advance_free_bodies(
        &mut self,
        bodies: &mut Bodies<D>,
        (fields, settings): (&Fields<D>, &Settings<D>),
        constrained: usize,
        clock: Clock,
        workers: &dyn Workers,
        runaways: &mut Vec<BodyId>,
    ) {
        let flight = FreeFlight { settings, fields, memories: &self.memories, time: clock.time, dt: clock.dt };
        let run = run_length(workers, bodies.awake_ids().len(), Work::Light);
        self.damping_run = run;
        if bodies.awake_ids().len() > constrained {
            let (ids, bodies, BodyTables { spin_memories, .. }) = bodies.awake_with_tables();
            let dampings = for_runs(&mut self.dampings, ids.len().div_ceil(run));
            let runs = izip!(ids.chunks(run), bodies.chunks_mut(run), dampings, spin_memories.chunks_mut(run));
            share_runs(workers, &mut self.locals, runs.enumerate(), |Local { runaways, .. }, (number, own)| {
                let ((ids, bodies, dampings, spin_memories), first) = (own, number * run);
                let job = FreeBodyRun { flight: &flight, ids, bodies, first, dampings, spin_memories, runaways };
                dispatch(settings.simd_width, job);
            });
            self.locals.iter_mut().for_each(|local| runaways.append(&mut local.runaways));
        }
        for system in fields.systems() {
            if !bodies[system[0]].is_constrained() {
                flight.advance_together(system, bodies, &mut self.other_dampings, runaways);
            }
        }
        self.memories.end_step();
    }

    /// Records an edit to an awake body's velocity after its advance, so that the last phase damps the change too.
    pub fn note_velocity(
        &mut self,
        bodies: &mut Bodies<D>,
        (id, old): (BodyId, Spatial<D>),
        settings: &Settings<D>,
        dt: f32,
    ) {
        let (body, position, _) = bodies.locate_mut(id);
        let (rates, change) = (settings.damping_of(body), body.velocity - old);
        if !body.is_constrained() && rates != Damping::default() {
            let [linear, angular] = [rates.linear, rates.angular].map(|rate| 1.0 - Decay::new(rate, dt).kept);
            self.other_dampings.push((position as u32, Spatial::new(change.linear * linear, change.angular * angular)));
        }
    }

    pub fn release_memory(&mut self) {
        (self.locals, self.approaches) = Default::default();
    }

    /// Advances the kinematic bodies. They move last, so that the solver sees them where they began the step.
    pub fn advance_kinematic_bodies(&self, bodies: &mut Bodies<D>, runaways: &mut Vec<BodyId>) {
        for &id in &self.kinematic {
            let body = &mut bodies[id];
            if !body.arrive(body.motion, body.rotation.turned(body.motion.angular), body.velocity) {
                runaways.push(id);
            }
        }
    }

    /// Applies damping and the limits on linear and angular speed, and updates each body's sleep timer.
    pub fn apply_limits(
        &mut self,
        bodies: &mut Bodies<D>,
        (fields, settings): (&Fields<D>, &Settings<D>),
        dt: f32,
        workers: &dyn Workers,
        ended: &mut Ended,
    ) {
        let (ids, bodies, BodyTables { rests, .. }) = bodies.awake_with_tables();
        damp(bodies, 0, &mut self.other_dampings);
        let run = self.damping_run;
        let dampings = for_runs(&mut self.dampings, ids.len().div_ceil(run));
        let runs = izip!(ids.chunks(run), bodies.chunks_mut(run), dampings, rests.chunks_mut(run));
        share_runs(workers, &mut self.locals, runs.enumerate(), |Local { ended, .. }, (number, own)| {
            let (ids, bodies, dampings, rests) = own;
            damp(bodies, number * run, dampings);
            dispatch(settings.simd_width, Limiting { ids, bodies, rests, fields, settings, dt, ended });
        });
        for local in self.locals.iter_mut() {
            ended.ready_to_sleep.append(&mut local.ended.ready_to_sleep);
            ended.turned.append(&mut local.ended.turned);
        }
    }
}

/// Returns the first `count` lists, adding any that are missing. Later lists keep their capacity.
fn for_runs<D: Dimension>(dampings: &mut Vec<Dampings<D>>, count: usize) -> &mut [Dampings<D>] {
    dampings.resize_with(dampings.len().max(count), Vec::new);
    &mut dampings[..count]
}

/// Applies and empties `dampings`. `first` is the position of the first of the `bodies`.
#[inline(always)]
fn damp<D: Dimension>(bodies: &mut [Body<D>], first: usize, dampings: &mut Dampings<D>) {
    for (position, damping) in dampings.drain(..) {
        let body = &mut bodies[position as usize - first];
        body.velocity = body.velocity - damping;
    }
}
