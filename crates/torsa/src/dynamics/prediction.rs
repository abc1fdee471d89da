//! The passes that keep track of where bodies go: the guess that a step begins with, and the reckoning once they have moved.

use itertools::izip;

use super::{Dynamics, Local};
use crate::base::{BodyId, MAX_RUN, Work, Workers, drain_sorted, prefetch, push_if, run_length, share_runs};
use crate::broad_phase::{Proxy, fit_proxies};
use crate::contacts::{Mover, Travel, spend_clearances_near};
use crate::math::{Dimension, Linear, Spatial};
use crate::model::{Bodies, BodyTables, Collider, Colliders, Fields, Settings};

/// The few bodies that need more work once they have been advanced, in no order.
#[derive(Clone, Default)]
pub struct Strays {
    /// They left their predicted path fast enough to sink into something, or have spent their clearance.
    pub to_sweep: Vec<BodyId>,
    /// They were knocked off their predicted path by more than half their width.
    pub knocked: Vec<BodyId>,
    /// They may have left their fat boxes.
    pub to_refit: Vec<BodyId>,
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
        let (ids, bodies, BodyTables { fat_box_slacks, clearances, .. }) = bodies.awake_with_tables();
        self.travels.resize(ids.len() + 1, Travel::default());
        self.travels[ids.len()] = Travel::default();
        self.predictions.resize(ids.len(), Spatial::ZERO);
        let run = run_length(workers, ids.len(), Work::Light);
        let runs = izip!(
            ids.chunks(run),
            bodies.chunks_mut(run),
            fat_box_slacks.chunks_mut(run),
            clearances.chunks_mut(run),
            self.travels.chunks_mut(run),
            self.predictions.chunks_mut(run),
        );
        share_runs(workers, &mut self.locals, runs, |Local { kinematic, outgrown, .. }, run| {
            let (ids, bodies, slacks, clearances, travels, predictions) = run;
            let (mut spent, mut count) = ([0u16; MAX_RUN], 0);
            for (place, (&id, body, slack, clearance, travel, prediction)) in
                izip!(ids, &mut *bodies, &mut *slacks, clearances, travels, predictions).enumerate()
            {
                body.prefetch_later();
                if body.design.is_movable {
                    body.limit_speed();
                    body.limit_spin(settings.spin_limit(body));
                } else {
                    kinematic.push(id);
                }
                let fall = body.predicted_acceleration(settings.gravity) * (0.5 * dt * dt);
                let motion = body.outline_motion(body.velocity * dt + Spatial::new(fall, D::Angular::ZERO));
                *travel = Travel::new([body.outline_motion(body.motion), motion], body.design.max_extent);
                *prediction = motion;
                body.set_out(motion);
                clearance.begin_step(body);
                let left = slack.after(motion, body.design.max_extent);
                *slack = left;
                spent[count % MAX_RUN] = place as u16;
                count += usize::from(left.is_spent());
            }
            let spent = &spent[..count];
            for (turn, &place) in spent.iter().enumerate() {
                let ahead = |turns: usize| {
                    Some(&colliders[*bodies[usize::from(*spent.get(turn + turns)?)].colliders().first()?])
                };
                if let Some(collider) = ahead(4) {
                    prefetch(collider, Collider::<D>::HOT_BYTES);
                }
                if let Some(collider) = ahead(2) {
                    prefetch(&collider.options.shape, usize::MAX);
                }
                if let Some(collider) = ahead(1) {
                    collider.options.shape.prefetch();
                }
                let body = &bodies[usize::from(place)];
                slacks[usize::from(place)] = fit_proxies(colliders, body, body.motion, settings.length_unit, outgrown);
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

    /// Counts the motions that the bodies have made against their fat boxes and their clearances.
    pub fn find_strays(
        &mut self,
        bodies: &mut Bodies<D>,
        (colliders, fields): (&Colliders<D>, &Fields<D>),
        workers: &dyn Workers,
        strays: &mut Strays,
    ) {
        let (ids, awake, BodyTables { fat_box_slacks, clearances, .. }) = bodies.awake_with_tables();
        // Those that have woken since were predicted to stay.
        self.predictions.resize(ids.len(), Spatial::ZERO);
        let run = run_length(workers, ids.len(), Work::Light);
        let runs = izip!(
            ids.chunks(run),
            awake.chunks_mut(run),
            fat_box_slacks.chunks_mut(run),
            clearances.chunks_mut(run),
            self.predictions.chunks(run),
        );
        share_runs(workers, &mut self.locals, runs, |Local { strays, .. }, run| {
            let (ids, bodies, slacks, clearances, predictions) = run;
            for (&id, body, slack, clearance, &prediction) in izip!(ids, bodies, slacks, clearances, predictions) {
                body.prefetch_later();
                let motion = body.outline_motion(body.motion);
                body.max_travel = motion.extreme(body.design.max_extent);
                let error = motion - prediction;
                body.deviation = error.extreme(body.design.max_extent) * f32::from(body.is_held);
                let fat_box_slack = &slack.after(error, body.design.max_extent);
                *slack = *fat_box_slack;
                clearance.end_step(body);
                push_if(&mut strays.to_sweep, Mover { body, clearance, fat_box_slack }.needs_sweep(fields), id);
                if body.is_knocked() {
                    strays.knocked.push(id);
                }
                push_if(&mut strays.to_refit, fat_box_slack.is_spent(), id);
            }
        });
        for local in self.locals.iter_mut() {
            strays.to_sweep.append(&mut local.strays.to_sweep);
            strays.knocked.append(&mut local.strays.knocked);
            strays.to_refit.append(&mut local.strays.to_refit);
        }
        for id in drain_sorted(&mut self.kinematic) {
            spend_clearances_near(bodies, (colliders, fields), id, &mut strays.to_sweep);
        }
    }
}
