//! The swept rows of each body's [`Resistance`](crate::model::Resistance), with one body in each lane.
//!
//! The rows are kept as the changes of velocity that they give in a substep, so that one number serves all of a body's
//! axes.

use super::batches::Rows;
use super::context::Context;
use super::timing::Timing;
use crate::graph::Group;
use crate::math::wide::{Columns, Lanes, Motion, Vector};
use crate::math::{Dimension, Linear, Spatial, Tensor};

#[derive(Clone, Copy)]
pub struct ResistanceBatch<D: Dimension, L: Lanes> {
    /// The changes of velocity that the load and the drag give in a substep.
    load: Motion<D, L>,
    drag: Motion<D, L>,
    /// The linear and angular damping rates, times the length of a substep.
    rates: [L; 2],
    drag_rates: [L; 2],
    added_mass: L,
    flow: Vector<D, L>,
    max_extent: L,
    max_friction: [L; 2],
    /// The velocity when the step began, and when the substep began.
    first_velocity: Motion<D, L>,
    last_velocity: Motion<D, L>,
    /// The fraction of the step's first speed through the fluid that is left.
    speed_fraction: L,
    /// The changes of velocity that the fluid and ground friction give in this substep.
    of_fluid: Motion<D, L>,
    of_friction: Motion<D, L>,
    /// 1 for a body whose island has no constraints, and otherwise 0.
    is_alone: L,
}

impl<D: Dimension, L: Lanes> ResistanceBatch<D, L> {
    #[inline(always)]
    pub fn zeroed(zero: L) -> Self {
        let motion = Motion::zeroed(zero);
        Self {
            load: motion,
            drag: motion,
            rates: [zero; 2],
            drag_rates: [zero; 2],
            added_mass: zero,
            flow: motion.linear,
            max_extent: zero,
            max_friction: [zero; 2],
            first_velocity: motion,
            last_velocity: motion,
            speed_fraction: zero,
            of_fluid: motion,
            of_friction: motion,
            is_alone: zero,
        }
    }

    #[inline(always)]
    pub fn prepare(&mut self, zero: L, rows: &Rows<D, L>, context: &Context<D>, group: &Group, h: f32) {
        *self = Self::zeroed(zero);
        self.first_velocity = rows.velocity(zero);
        for (lane, index) in rows.span().map(|place| group.bodies.start + place).enumerate().take(L::COUNT) {
            let Some(law) = context.resistance_of(context.layout.bodies[index]) else { continue };
            let body = context.welds.carrier_of(context.bodies.at(index));
            let inverse_mass = body.world_inverse_mass();
            for (kick, load) in
                [(&mut self.load, law.load), (&mut self.drag, law.drag), (&mut self.of_friction, law.friction)]
            {
                kick.set_lane(lane, inverse_mass.apply(load) * h);
            }
            let spin = body.velocity.angular.direction().unwrap_or_default();
            let turning = if spin == D::Angular::ZERO {
                inverse_mass.angular.trace() / D::Angular::LEN as f32
            } else {
                spin.dot(inverse_mass.angular.apply(spin))
            };
            for (part, inverse) in [body.design.mass.inverse_mass, turning].into_iter().enumerate() {
                self.rates[part][lane] = law.rates[part] * h;
                self.drag_rates[part][lane] = law.drag_rates[part] * h;
                self.max_friction[part][lane] = law.max_friction[part] * inverse * h;
            }
            self.added_mass[lane] = law.added_mass;
            self.flow.set_lane(lane, law.flow);
            self.max_extent[lane] = body.design.max_extent;
            self.is_alone[lane] = f32::from(context.layout.island_of(group, index).constraints() == 0);
        }
    }

    #[inline(always)]
    fn speed_squared(&self, velocity: &Motion<D, L>) -> L {
        let through = velocity.linear - self.flow;
        through.dot(through) + velocity.angular.dot(velocity.angular) * self.max_extent * self.max_extent
    }

    /// Records the velocity before a substep's forces act.
    #[inline(always)]
    pub fn begin(&mut self, zero: L, rows: &Rows<D, L>) {
        self.last_velocity = rows.velocity(zero);
        let [now, first] = [self.speed_squared(&self.last_velocity), self.speed_squared(&self.first_velocity)];
        self.speed_fraction = now.select_lt(first, (now / first).square_root(), zero.splat(1.0));
    }

    /// Applies the rows' changes of velocity from the last substep again, after the forces have acted.
    #[inline(always)]
    pub fn warm_start(&mut self, zero: L, rows: &mut Rows<D, L>) {
        let mut velocity = rows.velocity(zero);
        velocity.linear += self.of_fluid.linear + self.of_friction.linear;
        velocity.angular += self.of_fluid.angular + self.of_friction.angular;
        rows.set_velocity(velocity);
    }

    #[inline(always)]
    pub fn solve(&mut self, zero: L, rows: &mut Rows<D, L>) {
        let mut velocity = rows.velocity(zero);
        let (fraction, added_mass) = (self.speed_fraction, self.added_mass);
        macro_rules! solve {
            ($part:ident, $index:literal) => {
                let rate = self.rates[$index] + self.drag_rates[$index] * fraction;
                let dry = velocity.$part - self.of_fluid.$part;
                let pull = self.load.$part + self.drag.$part * fraction
                    - (dry - self.first_velocity.$part) * rate
                    - (dry - self.last_velocity.$part) * added_mass;
                let inverse_mass = (rate + added_mass + 1.0).inverse_or_zero();
                let friction = (self.of_friction.$part - (dry + pull * inverse_mass) * (rate + added_mass + 1.0))
                    .clamp_length_to(self.max_friction[$index]);
                let change = friction - self.of_friction.$part;
                self.of_fluid.$part = (pull - change * (rate + added_mass)) * inverse_mass;
                self.of_friction.$part = friction;
                velocity.$part = dry + change + self.of_fluid.$part;
            };
        }
        solve!(linear, 0);
        solve!(angular, 1);
        rows.set_velocity(velocity);
    }

    /// Makes a body that nothing else holds move by the mean of its velocities, which is exact under a steady force.
    #[inline(always)]
    pub fn center_move(&self, zero: L, rows: &mut Rows<D, L>, timing: &Timing) {
        let (velocity, mut motion) = (rows.velocity(zero), rows.motion(zero));
        let time = self.is_alone * (0.5 * timing.h);
        motion.linear += (self.last_velocity.linear - velocity.linear) * time;
        motion.angular += (self.last_velocity.angular - velocity.angular) * time;
        rows.set_motion(motion);
    }

    /// The acceleration that ground friction, if any, gave one lane's body in the last substep, in m/s² and rad/s².
    pub fn friction(&self, lane: usize, timing: &Timing) -> Option<Spatial<D>> {
        (self.max_friction[0][lane] > 0.0).then(|| self.of_friction.lane(lane) * timing.inverse_h + Spatial::ZERO)
    }
}
