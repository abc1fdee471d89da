//! The last pass over the bodies, which limits their linear and angular speeds and updates their sleep timers.

use std::hint::select_unpredictable;

use super::Ended;
use super::body_lanes::BodyLanes;
use crate::base::BodyId;
use crate::graph::{max_rest_speed, rests, speeds_for_rest};
use crate::math::wide::{Columns, Lanes, Real, WideJob, in_batches, lanes_of};
use crate::math::{Dimension, Linear, Spatial};
use crate::model::{Body, Fields, Rest, Settings};

/// The last pass over one run of consecutive awake bodies.
pub struct Limiting<'a, D: Dimension> {
    pub ids: &'a [BodyId],
    pub bodies: &'a mut [Body<D>],
    pub rests: &'a mut [Rest],
    pub fields: &'a Fields<D>,
    pub settings: &'a Settings<D>,
    pub dt: f32,
    pub ended: &'a mut Ended,
}

impl<D: Dimension> WideJob for Limiting<'_, D> {
    fn run<L: Lanes>(mut self, zero: L) {
        in_batches!(zero, self.ids.len(), |zero, first| self.end_step(zero, first));
    }
}

impl<D: Dimension> Limiting<'_, D> {
    /// Ends the step for one batch of bodies, from `first` on.
    #[inline(always)]
    fn end_step<L: Real>(&mut self, zero: L, first: usize) {
        let Self { ids, settings, ended, .. } = self;
        let mut lanes = BodyLanes::new(zero, self.bodies, first);
        let mut velocity = lanes.limit_velocities(settings);
        let (bodies, own_rests) = (&mut lanes.bodies[..L::COUNT], &mut self.rests[first..][..L::COUNT]);
        let (spin, least_spin) = (velocity.angular.length_squared(), settings.min_angular_speed);
        for lane in lanes_of(spin.select_lt(zero.splat(least_spin * least_spin), spin, zero).bits()) {
            let body = &mut bodies[lane];
            let stops = body.design.is_movable & !body.is_spinning_up;
            body.velocity.angular = select_unpredictable(stops, D::Angular::ZERO, body.velocity.angular);
            velocity.angular.set_lane(lane, body.velocity.angular);
        }

        if settings.sleeping {
            let [travel, rest_speed, ..] = zero.read_rows(|lane| {
                [bodies[lane].max_travel, max_rest_speed(&bodies[lane], settings), 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
            });
            let speed = speeds_for_rest(velocity, travel, [lanes.max_extent, lanes.thickness], settings, self.dt);
            let moving = rest_speed.is_below(speed).bits();
            lanes_of(moving).for_each(|lane| own_rests[lane].disturb());
            for lane in lanes_of(!moving & ((1 << L::COUNT) - 1)) {
                let body = &bodies[lane];
                if rests((body, speed.lane(lane)), &mut own_rests[lane], settings, self.fields, self.dt)
                    && !body.is_constrained()
                {
                    ended.ready_to_sleep.push(ids[first + lane]);
                }
            }
        }
        for (body, &id) in bodies.iter_mut().zip(&ids[first..]) {
            if !body.design.is_movable && body.velocity == Spatial::ZERO {
                ended.ready_to_sleep.push(id);
            }
            if body.spend_turn_slack() {
                ended.turned.push(id);
            }
            body.load = Spatial::ZERO;
        }
    }
}
