//! How bodies that touch nothing move under forces, and the passes over all awake bodies.

mod decay;
mod field_load;
mod free;
mod gyroscopic;
mod implicit;
mod integrator;
mod verlet;

use crate::base::{BodyId, MAX_RUN, PerWorker, Scratch, Work, Workers, drain_sorted, prefetch, run_length, share_runs};
use crate::broad_phase::{Proxy, fit_proxies};
use crate::contacts::{Travel, spend_clearances_near};
use crate::graph::rests;
use crate::math::wide::{Lanes, WideJob, dispatch};
use crate::math::{Dimension, Linear, Rotation, Spatial};
use crate::model::{Advanced, Bodies, Body, Clock, Colliders, Fields, Settings};
pub use decay::Decay;
use free::FreeFlight;
use verlet::VerletMemories;

#[derive(Clone, Default)]
pub struct Dynamics<D: Dimension> {
    /// Awake and immovable, as of the last [`Self::predict`].
    kinematic: Vec<BodyId>,
    travels: Scratch<Vec<Travel<D>>>,
    memories: VerletMemories<D>,
    locals: PerWorker<Local<D>>,
}

/// What one worker collects.
#[derive(Default)]
struct Local<D: Dimension> {
    kinematic: Vec<BodyId>,
    outgrown: Vec<Proxy<D>>,
    advanced: Advanced,
    ended: Ended,
}

/// The bodies that need more work at the end of a step, in no order.
#[derive(Clone, Default)]
pub struct Ended {
    /// They are free, and have rested long enough.
    pub ready_to_sleep: Vec<BodyId>,
    /// One of their hinges may have made a whole turn.
    pub turned: Vec<BodyId>,
}

/// A run of awake bodies, of which the free ones are to be advanced.
struct FreeBodyRun<'a, D: Dimension> {
    flight: &'a FreeFlight<'a, D>,
    ids: &'a [BodyId],
    bodies: &'a mut [Body<D>],
    advanced: &'a mut Advanced,
}

impl<D: Dimension> WideJob for FreeBodyRun<'_, D> {
    fn run<L: Lanes>(self, zero: L) {
        let Self { flight, ids, bodies, advanced } = self;
        let free = ids.iter().copied().zip(bodies).filter(|(_, body)| {
            body.prefetch_later();
            !body.is_constrained() && body.is_movable && !flight.fields.couple(body)
        });
        flight.advance_all(zero, free, |id, body, is_sound| {
            advanced.note(id, body, is_sound, flight.fields.act_on(body));
        });
    }
}

impl<D: Dimension> Dynamics<D> {
    /// Guesses each body's motion, and adds the fat boxes that are too small for it to `outgrown`.
    pub fn predict(
        &mut self,
        bodies: &mut Bodies<D>,
        (colliders, settings): (&Colliders<D>, &Settings<D>),
        dt: f32,
        workers: &dyn Workers,
        outgrown: &mut Vec<Proxy<D>>,
    ) {
        let (ids, bodies) = bodies.awake_mut();
        self.travels.resize(ids.len() + 1, Travel::default());
        self.travels[ids.len()] = Travel::default();
        let run = run_length(workers, ids.len(), Work::Light);
        let runs = ids.chunks(run).zip(bodies.chunks_mut(run)).zip(self.travels.chunks_mut(run));
        share_runs(workers, &mut self.locals, runs, |Local { kinematic, outgrown, .. }, ((ids, bodies), travels)| {
            let mut spent = [0u16; MAX_RUN];
            let mut count = 0;
            for (place, ((&id, body), travel)) in (0..).zip(ids.iter().zip(&mut *bodies).zip(travels)) {
                body.prefetch_later();
                if body.is_movable {
                    body.limit_speed();
                    body.velocity.angular = body.velocity.angular.capped(settings.spin_limit(body));
                } else {
                    kinematic.push(id);
                }
                let fall = body.predicted_acceleration(settings.gravity) * (0.5 * dt * dt);
                let motion = body.outline_motion(body.velocity * dt + Spatial::new(fall, D::Angular::ZERO));
                *travel = Travel::new([body.outline_motion(body.motion), motion], body.max_extent);
                body.set_out(motion);
                spent[count] = place;
                count += usize::from(body.fat_box_slack.is_spent());
            }
            let spent = &spent[..count];
            for (turn, &place) in spent.iter().enumerate() {
                let ahead =
                    |turns: usize| Some(&colliders[*bodies[usize::from(*spent.get(turn + turns)?)].colliders.first()?]);
                ahead(4).into_iter().for_each(|collider| prefetch(collider, 192));
                ahead(2).into_iter().for_each(|collider| collider.options.shape.prefetch());
                let body = &mut bodies[usize::from(place)];
                fit_proxies(colliders, body, body.motion, settings.length_unit, outgrown);
            }
        });
        for local in self.locals.iter_mut() {
            self.kinematic.append(&mut local.kinematic);
            outgrown.append(&mut local.outgrown);
        }
    }

    /// Of the awake bodies as of the last [`Self::predict`], and then one that stands for all the rest.
    pub fn travels(&self) -> &[Travel<D>] {
        &self.travels
    }

    /// Advances the movable bodies that the solver does not, which has `constrained` of them.
    pub fn advance_free_bodies(
        &mut self,
        bodies: &mut Bodies<D>,
        (fields, settings): (&Fields<D>, &Settings<D>),
        constrained: usize,
        clock: Clock,
        workers: &dyn Workers,
        advanced: &mut Advanced,
    ) {
        let flight = FreeFlight { settings, fields, memories: &self.memories, time: clock.time, dt: clock.dt };
        if bodies.awake_ids().len() > constrained {
            let (ids, bodies) = bodies.awake_mut();
            let run = run_length(workers, ids.len(), Work::Light);
            share_runs(
                workers,
                &mut self.locals,
                ids.chunks(run).zip(bodies.chunks_mut(run)),
                |local, (ids, bodies)| {
                    let advanced = &mut local.advanced;
                    dispatch(settings.simd_width, FreeBodyRun { flight: &flight, ids, bodies, advanced });
                },
            );
            self.locals.iter_mut().for_each(|local| advanced.append(&mut local.advanced));
        }
        for system in fields.systems() {
            if !bodies[system[0]].is_constrained() {
                flight.advance_together(system, bodies, &mut advanced.runaways);
                system.iter().for_each(|&id| advanced.note(id, &bodies[id], true, true));
            }
        }
        self.memories.end_step();
    }

    /// They go last, so that the solver sees them where the step began.
    pub fn advance_kinematic_bodies(
        &mut self,
        bodies: &mut Bodies<D>,
        (colliders, fields): (&Colliders<D>, &Fields<D>),
        advanced: &mut Advanced,
    ) {
        for id in drain_sorted(&mut self.kinematic) {
            let body = &mut bodies[id];
            let is_sound = body.arrive(body.motion, body.rotation.turned(body.motion.angular), body.velocity);
            advanced.note(id, body, is_sound, false);
            spend_clearances_near(bodies, (colliders, fields), id, &mut advanced.to_sweep);
        }
    }

    /// Applies damping and the limits on speed and spin, and times each body's rest.
    pub fn apply_limits(
        &mut self,
        bodies: &mut Bodies<D>,
        (fields, settings): (&Fields<D>, &Settings<D>),
        dt: f32,
        workers: &dyn Workers,
        ended: &mut Ended,
    ) {
        let (ids, bodies, all_rests) = bodies.awake_noted();
        let run = run_length(workers, ids.len(), Work::Light);
        let runs = ids.chunks(run).zip(bodies.chunks_mut(run)).zip(all_rests.chunks_mut(run));
        share_runs(workers, &mut self.locals, runs, |local, ((ids, bodies), own_rests)| {
            for ((&id, body), rest) in ids.iter().zip(bodies).zip(own_rests) {
                body.prefetch_later();
                if body.is_movable {
                    body.velocity = body.velocity - std::mem::take(&mut body.decay);
                    body.limit_speed();
                    let spin = body.velocity.angular.capped(settings.spin_limit(body));
                    let is_negligible = spin.length_squared() < settings.min_angular_speed * settings.min_angular_speed;
                    body.velocity.angular = if is_negligible && !body.is_spinning_up { D::Angular::ZERO } else { spin };
                }

                if rests(body, rest, settings, fields, dt) && !body.is_constrained() {
                    local.ended.ready_to_sleep.push(id);
                }
                if body.spend_turn_slack() {
                    local.ended.turned.push(id);
                }
                body.load = Spatial::ZERO;
            }
        });
        for local in self.locals.iter_mut() {
            ended.ready_to_sleep.append(&mut local.ended.ready_to_sleep);
            ended.turned.append(&mut local.ended.turned);
        }
    }
}
