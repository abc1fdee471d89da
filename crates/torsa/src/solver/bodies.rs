//! The bodies' own part of a substep: forces, damping, movement and Euler's equations.

use arrayvec::ArrayVec;

use super::batches::Rows;
use super::context::Context;
use super::tables::InverseMassRow;
use super::timing::Timing;
use crate::base::{BodyId, prefetch};
use crate::dynamics::Decay;
use crate::math::wide::{Angular, Columns, Inertia, Lanes, MAX_LANES, Motion, Turn, WideSpace};
use crate::math::{Dimension, Linear, Rotation, Tensor};
use crate::model::{Damping, WorldInverseMass};

/// A batch of bodies in successive rows, one in each lane.
#[derive(Clone, Copy)]
pub struct BodyBatch<D: Dimension, L: Lanes> {
    /// The velocity that steady forces add in a substep, and the linear and angular fractions that damping leaves.
    steady_kick: Motion<D, L>,
    kept: [L; 2],
    max_spin: L,
    /// What the velocity would be without this substep's constraints.
    unconstrained: Motion<D, L>,
    motion: Motion<D, L>,
    turn: Turn<D, L>,
    /// 1 where a constraint acted in the last substep.
    is_held: L,
    tumbles: bool,
    /// The inertia and its inverse when the step began. They are zero for a body that does not tumble.
    inertia: Inertia<D, L>,
    inverse_inertia: Inertia<D, L>,
}

impl<D: Dimension, L: Lanes> BodyBatch<D, L> {
    #[inline(always)]
    pub fn zeroed(zero: L) -> Self {
        Self {
            steady_kick: Motion::zeroed(zero),
            kept: [zero.splat(1.0); 2],
            max_spin: zero.splat(f32::MAX),
            unconstrained: Motion::zeroed(zero),
            motion: Motion::zeroed(zero),
            turn: D::Wide::<L>::unturned(zero),
            is_held: zero,
            tumbles: false,
            inertia: Columns::repeat(zero),
            inverse_inertia: Columns::repeat(zero),
        }
    }

    /// Loads the bodies for a step, and fills their rows of the tables.
    #[inline(always)]
    pub fn prepare(&mut self, zero: L, rows: &mut Rows<D, L>, ids: &[BodyId], context: &Context<D>, h: f32) {
        *self = Self::zeroed(zero);
        let entries = D::Wide::<L>::ENTRIES;
        let (mut turns, mut inverse_moments) = ([self.turn; 2], Angular::<D, L>::repeat(zero));
        let (mut damping, mut decays) = (Damping::default(), [Decay::new(0.0, h); 2]);
        // All the bodies are looked up first, so that their designs are prefetched while the first ones are read.
        let mut bodies = ArrayVec::<_, MAX_LANES>::new();
        for &id in ids[rows.span()].iter().take(L::COUNT) {
            let body = context.welds.carrier_of(context.bodies.get(id));
            prefetch(&*body.design, usize::MAX);
            prefetch(body, usize::MAX);
            bodies.push(body);
        }
        for (lane, body) in bodies.into_iter().enumerate().take(L::COUNT) {
            let mut inverse_mass =
                WorldInverseMass { linear: body.design.linear_inverse_mass(), angular: D::Inertia::NIL };
            if let Some(principal_inertia) = &body.design.principal_inertia {
                turns[0].set_turn(lane, body.rotation.parts());
                turns[1].set_turn(lane, principal_inertia.axes.parts());
                inverse_moments.set_lane(lane, principal_inertia.inverse_moments);
                self.tumbles = true;
            } else {
                inverse_mass = body.world_inverse_mass();
            }
            let mut row = InverseMassRow::default();
            let numbers = row.as_flattened_mut();
            (0..D::AXES).for_each(|i| numbers[i] = inverse_mass.linear.at(i));
            entries.iter().enumerate().for_each(|(k, &(i, j))| numbers[D::AXES + k] = inverse_mass.angular.entry(i, j));
            let is_held = body.is_held | body.design.is_character | !body.design.is_movable;
            numbers[numbers.len() - 1] = body.design.options.gravity_scale * f32::from(!is_held) + 0.0;
            rows.start(lane, body, row);
            if !body.design.is_movable {
                continue;
            }
            // Bodies mostly share their damping, so its exponentials are kept from one to the next.
            if context.settings.damping_of(body) != damping {
                damping = context.settings.damping_of(body);
                decays = [Decay::new(damping.linear, h), Decay::new(damping.angular, h)];
            }
            let [linear, angular] = decays;
            self.kept[0][lane] = linear.kept;
            self.kept[1][lane] = angular.kept;
            self.steady_kick
                .linear
                .set_lane(lane, body.steady_acceleration(context.settings.gravity) * (h * linear.mean));
            if body.load.angular != D::Angular::ZERO {
                let acceleration = body.world_inverse_mass().angular.apply(body.load.angular);
                self.steady_kick.angular.set_lane(lane, acceleration * (h * angular.mean));
            }
            self.max_spin[lane] = context.settings.spin_limit(body);
        }
        if D::AXES == 3 && self.tumbles {
            self.turn_inertias(D::Wide::<L>::compose(turns[0], turns[1]), inverse_moments);
            rows.set_inverse_inertia(zero, self.inverse_inertia);
        }
    }

    /// Computes the world inertia of the bodies that tumble, whose principal axes lie along those of `frame`.
    #[inline(always)]
    fn turn_inertias(&mut self, frame: Turn<D, L>, inverse_moments: Angular<D, L>) {
        for (axis, direction) in D::Wide::<L>::axes(frame).into_iter().enumerate().take(D::Angular::LEN) {
            let moment = inverse_moments[axis].inverse_or_zero();
            for (k, &(i, j)) in D::Wide::<L>::ENTRIES.iter().enumerate() {
                self.inertia[k] += direction[i] * direction[j] * moment;
                self.inverse_inertia[k] += direction[i] * direction[j] * inverse_moments[axis];
            }
        }
    }

    /// Records the change of velocity that contacts gave each body in the last substep. Contact rows are frozen for a
    /// step, so that is their warm start. [`Self::accelerate`] applies it again, which saves a sweep over all the
    /// contacts.
    #[inline(always)]
    pub fn note_warm_start(&mut self, zero: L, rows: &Rows<D, L>) {
        let velocity = rows.velocity(zero);
        self.unconstrained.linear -= velocity.linear;
        self.unconstrained.angular -= velocity.angular;
    }

    /// Integrates forces and damping. With `repeats` it also applies the warm start that was recorded.
    #[inline(always)]
    pub fn accelerate(&mut self, zero: L, rows: &mut Rows<D, L>, repeats: bool) {
        let before = rows.velocity(zero);
        let noted = self.unconstrained;
        let mut velocity = Motion {
            linear: before.linear * self.kept[0] + self.steady_kick.linear,
            angular: before.angular * self.kept[1] + self.steady_kick.angular,
        };
        self.unconstrained = velocity;
        if repeats {
            velocity.linear -= noted.linear;
            velocity.angular -= noted.angular;
        }
        rows.set_velocity(velocity);
    }

    pub fn is_held(&self, lane: usize) -> bool {
        self.is_held[lane] != 0.0
    }

    /// Integrates positions. Contacts do not read the rotations, so in a pile only the last substep sets `stores_turn`.
    /// `is_shifted` means that the table of motions has been added to since the last substep.
    #[inline(always)]
    pub fn advance(&mut self, zero: L, rows: &mut Rows<D, L>, timing: &Timing, [stores_turn, is_shifted]: [bool; 2]) {
        /// The largest angle, in rad, for which the series for a rotation is accurate. Only a ball, which looks the
        /// same however it is turned, goes past it.
        const MAX_TURN: f32 = 2.0;
        let mut velocity = rows.velocity(zero);
        let h = zero.splat(timing.h);
        let mut spin = velocity.angular.clamp_length_to(self.max_spin);
        let mut turn = spin * h;
        if is_shifted {
            let shifted = rows.motion(zero);
            turn += shifted.angular - self.motion.angular;
            self.motion.linear = shifted.linear;
        }
        // A body in free fall moves by the mean of its velocities, and so keeps to its parabola.
        let constrained = velocity.linear - self.unconstrained.linear;
        self.is_held = zero.select_lt(constrained.dot(constrained), zero.splat(1.0), zero);
        self.motion.linear += (velocity.linear + self.steady_kick.linear * ((self.is_held - 1.0) * 0.5)) * h;
        self.motion.angular += turn;
        let before = self.turn;
        self.turn = D::Wide::<L>::turned(before, turn.clamp_length_to(zero.splat(MAX_TURN)));
        if self.tumbles {
            let local = D::Wide::<L>::rotate_angular(D::Wide::<L>::inverted(before), spin);
            // A shift rotates about another axis than the spin, so a tumbling body's spin is rotated too, to keep its
            // energy.
            let (carried, shift) = (D::Wide::<L>::rotate_angular(self.turn, local) - spin, turn - spin * h);
            spin += carried * zero.select_lt(shift.dot(shift).min(self.inertia[0]), zero.splat(1.0), zero);
            spin += D::Wide::<L>::rotate_angular(self.turn, self.precession(local, h));
            if timing.turns_inertia {
                rows.set_inverse_inertia(zero, self.turned_inverse_inertia(zero));
            }
        }
        self.unconstrained.angular += spin - velocity.angular;
        velocity.angular = spin;
        rows.set_velocity(velocity);
        rows.set_motion(self.motion);
        if stores_turn {
            rows.set_turn(zero, self.turn);
        }
    }

    /// Returns R I⁻¹ Rᵀ, with R the body's rotation since the step began.
    #[inline(always)]
    fn turned_inverse_inertia(&self, zero: L) -> Inertia<D, L> {
        let rows = D::Wide::<L>::axes(D::Wide::<L>::inverted(self.turn));
        let mut turned = Inertia::<D, L>::repeat(zero);
        for (k, &(i, j)) in D::Wide::<L>::ENTRIES.iter().enumerate() {
            turned[k] = rows[i].dot(D::Wide::<L>::apply(self.inverse_inertia, rows[j]));
        }
        turned
    }

    /// The gyroscopic change of angular velocity, in the body's frame, by a midpoint step of L' = L × ω that is scaled
    /// so as not to gain energy.
    #[inline(always)]
    fn precession(&self, spin: Angular<D, L>, h: L) -> Angular<D, L> {
        let momentum = D::Wide::<L>::apply(self.inertia, spin);
        let half = D::Wide::<L>::commutator(momentum, spin) * (h * 0.5);
        let change =
            D::Wide::<L>::commutator(momentum + half, spin + D::Wide::<L>::apply(self.inverse_inertia, half)) * h;
        let gained = D::Wide::<L>::apply(self.inverse_inertia, change);
        let before = spin.dot(momentum);
        let after = (spin + gained).dot(momentum + change);
        let excess = before.select_lt(after, (before / after).square_root() - 1.0, h.splat(0.0));
        gained + (spin + gained) * excess
    }
}
