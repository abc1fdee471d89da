//! A body of a chain, in each lane.

use crate::dynamics::{Decay, coast};
use crate::math::wide::{Angular, Columns, Inertia, Lanes, Motion, Turn, Vector, WideSpace};
use crate::math::{Dimension, Linear, Rotation, Spatial, Tensor};
use crate::model::{Body, Settings};
use crate::solver::context::Outcome;
use crate::solver::direct::substep::INERTIA_DECAY_RATE;

/// How far a link has come since the step began.
#[derive(Clone, Copy)]
pub struct Progress<D: Dimension, L: Lanes> {
    /// The shift of its centre of mass, and the sum of its turns.
    pub motion: Motion<D, L>,
    /// Its principal axes, in the world.
    pub frame: Turn<D, L>,
}

#[derive(Clone, Copy)]
pub struct Link<D: Dimension, L: Lanes> {
    pub velocity: Motion<D, L>,
    pub now: Progress<D, L>,
    /// Where the move that is being tried leads, and the angular momentum on the way.
    pub ahead: Progress<D, L>,
    momentum: Angular<D, L>,
    /// 1 if impulses move it, and otherwise 0.
    pub is_movable: L,
    inverse_mass: L,
    /// Its own, and with its raised inertia. An immovable link turns as a ball with ones does.
    own_inverse_moments: Angular<D, L>,
    inverse_moments: Angular<D, L>,
    inverse_inertia: Inertia<D, L>,
    /// kg m². No moment of inertia counts as less.
    pub least_inertia: L,
    /// N m / rad. The torque with which its joints' forces resist a turn.
    pub geometric_stiffness: L,
    /// In half a substep: the velocity and the angular momentum that forces add, and the shares that damping leaves.
    steady_kick: Motion<D, L>,
    kept: [L; 2],
    spin_limit: L,
}

/// In the body's frame.
pub fn principal_axes<D: Dimension>(body: &Body<D>) -> Option<D::Rotation> {
    body.principal_inertia.as_ref().map(|inertia| inertia.axes)
}

impl<D: Dimension, L: Lanes> Link<D, L> {
    /// One that nothing moves.
    #[inline(always)]
    pub fn blank(zero: L) -> Self {
        let one = zero.filled(1.0);
        let now = Progress { motion: Motion::zeroed(zero), frame: D::Wide::<L>::unturned(zero) };
        Self {
            velocity: Motion::zeroed(zero),
            now,
            ahead: now,
            momentum: Columns::repeat(zero),
            is_movable: zero,
            inverse_mass: zero,
            own_inverse_moments: Columns::repeat(one),
            inverse_moments: Columns::repeat(one),
            inverse_inertia: Columns::repeat(zero),
            least_inertia: zero,
            geometric_stiffness: zero,
            steady_kick: Motion::zeroed(zero),
            kept: [one; 2],
            spin_limit: zero.filled(f32::MAX),
        }
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, body: &Body<D>, settings: &Settings<D>, substep: f32) {
        self.velocity.linear.set_lane(lane, body.velocity.linear);
        self.velocity.angular.set_lane(lane, body.velocity.angular);
        self.now
            .frame
            .set_turn(lane, principal_axes(body).map_or(body.rotation, |it| body.rotation.compose(it)).parts());
        if !body.is_movable {
            return;
        }
        let isotropic = D::Angular::splat(body.mass.inverse_inertia.entry(0, 0));
        let inverse_moments = body.principal_inertia.as_ref().map_or(isotropic, |inertia| inertia.inverse_moments);
        self.own_inverse_moments.set_lane(lane, inverse_moments);
        self.is_movable[lane] = 1.0;
        self.inverse_mass[lane] = body.mass.inverse_mass;
        let links = body.links.as_ref().filter(|_| body.was_solved_directly);
        self.least_inertia[lane] = links.map_or(0.0, |links| links.least_inertia);
        let half = 0.5 * substep;
        let damping = settings.damping_of(body);
        let [linear, angular] = [Decay::new(damping.linear, half), Decay::new(damping.angular, half)];
        self.kept[0][lane] = linear.kept;
        self.kept[1][lane] = angular.kept;
        self.steady_kick.linear.set_lane(lane, body.steady_acceleration(settings.gravity) * (half * linear.mean));
        self.steady_kick.angular.set_lane(lane, body.load.angular * (half * angular.mean));
        self.spin_limit[lane] = settings.spin_limit(body);
    }

    /// Adding zero turns -0, which depends on what the other lanes needed, into 0.
    #[inline(always)]
    pub fn outcome(&self, lane: usize, body: &Body<D>) -> Outcome<D> {
        let of = |it: &Motion<D, L>| Spatial::new(it.linear.lane(lane), it.angular.lane(lane)) + Spatial::ZERO;
        let parts = std::array::from_fn(|i| if i < Turn::<D, L>::LEN { self.now.frame[i][lane] + 0.0 } else { 0.0 });
        let frame = D::Rotation::from_parts(parts);
        let rotation = principal_axes(body).map_or(frame, |axes| frame.compose(axes.inverted()).renormalized_fast());
        let motion = of(&self.now.motion);
        (motion, if motion.angular == D::Angular::ZERO { body.rotation } else { rotation }, of(&self.velocity))
    }

    /// For its rotation and its least inertia as they are now.
    #[inline(always)]
    pub fn find_inertia(&mut self, zero: L) {
        self.inverse_inertia = Columns::repeat(zero);
        for axis in 0..D::Angular::LEN {
            let own = self.own_inverse_moments[axis];
            self.inverse_moments[axis] = own / (own * self.least_inertia).at_least(zero.filled(1.0));
            let unit = D::Wide::<L>::rotate_angular(self.now.frame, Columns::unit(zero, axis));
            let scaled = unit * (self.inverse_moments[axis] * self.is_movable);
            for (entry, &(i, j)) in D::Wide::<L>::ENTRIES.iter().enumerate() {
                self.inverse_inertia[entry] += unit[i] * scaled[j];
            }
        }
    }

    /// The change of velocity that an impulse at an arm gives.
    #[inline(always)]
    pub fn response(&self, arm: Vector<D, L>, impulse: Vector<D, L>) -> Motion<D, L> {
        let angular = D::Wide::<L>::apply(self.inverse_inertia, D::Wide::<L>::cross(arm, impulse));
        Motion { linear: impulse * self.inverse_mass, angular }
    }

    #[inline(always)]
    pub fn push(&mut self, arm: Vector<D, L>, impulse: Vector<D, L>) {
        let change = self.response(arm, impulse);
        self.velocity.linear += change.linear;
        self.velocity.angular += change.angular;
    }

    /// Lets forces and damping act for half a substep.
    #[inline(always)]
    pub fn kick(&mut self) {
        self.velocity.linear = self.velocity.linear * self.kept[0] + self.steady_kick.linear;
        self.velocity.angular = (self.velocity.angular * self.kept[1]).capped(self.spin_limit)
            + D::Wide::<L>::apply(self.inverse_inertia, self.steady_kick.angular);
    }

    /// Finds where its velocity leads in `time`.
    #[inline(always)]
    pub fn look_ahead(&mut self, zero: L, time: L) {
        self.ahead.motion.linear = self.now.motion.linear + self.velocity.linear * time;
        self.ahead.motion.angular = self.now.motion.angular + self.velocity.angular * time;
        if D::AXES == 2 {
            self.ahead.frame = D::Wide::<L>::turned(self.now.frame, self.velocity.angular * time);
            return;
        }
        let mut local = D::Wide::<L>::rotate_angular(D::Wide::<L>::inverted(self.now.frame), self.velocity.angular);
        for axis in 0..D::Angular::LEN {
            local[axis] = local[axis] / self.inverse_moments[axis];
        }
        self.momentum = D::Wide::<L>::rotate_angular(self.now.frame, local);
        self.ahead.frame = coast::<D, L>(zero, self.now.frame, self.inverse_moments, [self.momentum, local], time);
    }

    /// Goes there, and takes the inertia that its joints' forces call for, as a
    /// [`DirectBody`](crate::solver::direct::body::DirectBody) does.
    #[inline(always)]
    pub fn advance(&mut self, zero: L, time: f32) {
        self.now = self.ahead;
        let before = self.inverse_moments;
        let needed = std::mem::replace(&mut self.geometric_stiffness, zero) * (time * time);
        self.least_inertia = needed.at_least(self.least_inertia * (1.0 / (1.0 + INERTIA_DECAY_RATE * time)));
        self.find_inertia(zero);
        // It keeps its momentum as its inertia rises, and its spin as that falls.
        let mut local = D::Wide::<L>::rotate_angular(D::Wide::<L>::inverted(self.now.frame), self.momentum);
        for axis in 0..D::Angular::LEN {
            let slower = self.inverse_moments[axis].at_most(before[axis]);
            local[axis] =
                if D::AXES == 2 { self.velocity.angular[0] * (slower / before[0]) } else { local[axis] * slower };
        }
        self.velocity.angular = D::Wide::<L>::rotate_angular(self.now.frame, local);
    }
}
