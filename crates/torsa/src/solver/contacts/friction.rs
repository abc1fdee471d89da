//! The friction of a manifold, in each lane. It acts once, at the middle of the points, with torques against twisting
//! and rolling.

use crate::base::tuning::ROUNDING;
use crate::math::wide::{Angular, Columns, Lanes, Motion, Vector, WideSpace};
use crate::math::{Dimension, Few};
use crate::solver::jacobian::{AngularJacobian, InverseMasses};
use crate::solver::timing::Timing;

type Velocities<D, L> = [Motion<D, L>; 2];

#[derive(Clone, Copy)]
struct Tangent<D: Dimension, L: Lanes> {
    direction: Vector<D, L>,
    jacobian: AngularJacobian<D, L>,
    surface_speed: L,
    /// This tangent's diagonal entry in the effective mass matrix of the tangents.
    mass: L,
}

/// The part of friction that only 3D has.
#[derive(Clone, Copy)]
struct Solid<L: Lanes> {
    /// The off-diagonal entry of the tangents' effective mass matrix, and a lower bound on its least eigenvalue.
    cross_mass: L,
    least_mass: L,
    twist_mass: L,
    twist_impulse: L,
}

#[derive(Clone, Copy)]
#[repr(C)] // Few contacts resist rolling.
pub struct Friction<D: Dimension, L: Lanes> {
    pub coefficient: L,
    tangents: D::Tangents<Tangent<D, L>>,
    pub impulses: D::Tangents<L>,
    solid: D::InSpace<Solid<L>>,
    /// The largest torque against rolling over the normal force, in m.
    pub rolling_lever: L,
    rolling_impulse: Angular<D, L>,
}

/// The inputs to friction that are needed only to begin a step.
pub struct Surfaces<D: Dimension, L: Lanes> {
    /// The force and the torque of the last substep.
    pub friction: Motion<D, L>,
    pub velocity: Vector<D, L>,
    pub static_coefficient: L,
}

impl<D: Dimension, L: Lanes> Friction<D, L> {
    pub fn zeroed(zero: L) -> Self {
        let direction = Columns::repeat(zero);
        let jacobian = AngularJacobian::zeroed(zero);
        Self {
            coefficient: zero,
            tangents: Few::all(Tangent { direction, jacobian, surface_speed: zero, mass: zero }),
            impulses: Few::all(zero),
            solid: Few::all(Solid { cross_mass: zero, least_mass: zero, twist_mass: zero, twist_impulse: zero }),
            rolling_lever: zero,
            rolling_impulse: Columns::repeat(zero),
        }
    }

    /// Computes the friction rows and their effective masses.
    #[inline(always)]
    pub fn place(&mut self, normal: Vector<D, L>, arms: [Vector<D, L>; 2], inverse_masses: &InverseMasses<D, L>) {
        let zero = normal[0].splat(0.0);
        let directions = D::Wide::<L>::tangents(normal);
        let mut couplings = [zero; 2];
        for i in 0..D::AXES - 1 {
            let direction = directions[i];
            let jacobian = AngularJacobian::along(directions[i], arms, inverse_masses);
            self.tangents[i].direction = direction;
            self.tangents[i].jacobian = jacobian;
            couplings[i] = inverse_masses.linear_coupling(direction, direction) + jacobian.coupling(&jacobian);
        }
        if D::AXES == 2 {
            self.tangents[0].mass = couplings[0].inverse_or_zero();
            return;
        }
        let [xx, yy] = couplings;
        let axis = D::Wide::<L>::axial(normal);
        let solid = &mut self.solid[0];
        solid.twist_mass = axis
            .dot(D::Wide::<L>::apply(inverse_masses.angular[0] + inverse_masses.angular[1], axis))
            .inverse_or_zero();
        let xy = inverse_masses.linear_coupling(directions[0], directions[1])
            + self.tangents[0].jacobian.coupling(&self.tangents[1].jacobian);
        solid.least_mass = (xx.max(yy) + xy.max(-xy)).inverse_or_zero();
        // Locked axes can leave the block without an inverse.
        let determinant = xx * yy - xy * xy;
        let floor = (xx + yy) * (xx + yy) * ROUNDING;
        let inverse = determinant.inverse_or_zero();
        self.tangents[0].mass = floor.select_lt(determinant, yy * inverse, solid.least_mass);
        self.tangents[1].mass = floor.select_lt(determinant, xx * inverse, solid.least_mass);
        solid.cross_mass = floor.select_lt(determinant, -xy * inverse, zero);
    }

    /// Loads the last step's forces as the warm start, and takes the static coefficient where nothing slips.
    #[inline(always)]
    pub fn begin(
        &mut self,
        normal: Vector<D, L>,
        surfaces: &Surfaces<D, L>,
        velocities: &Velocities<D, L>,
        timing: &Timing,
    ) {
        let zero = normal[0].splat(0.0);
        let mut slip = zero;
        for i in 0..D::AXES - 1 {
            self.tangents[i].surface_speed = self.tangents[i].direction.dot(surfaces.velocity);
            self.impulses[i] = self.tangents[i].direction.dot(surfaces.friction.linear) * timing.h;
            let speed = self.slip(i, velocities);
            slip += speed * speed;
        }
        let limit = zero.splat(timing.slip_speed * timing.slip_speed);
        self.coefficient = slip.select_lt(limit, surfaces.static_coefficient, self.coefficient);
        let mut torque = surfaces.friction.angular * zero.splat(timing.h);
        if D::AXES == 3 {
            let axis = D::Wide::<L>::axial(normal);
            self.solid[0].twist_impulse = axis.dot(torque);
            torque -= axis * self.solid[0].twist_impulse;
        }
        self.rolling_impulse = torque * zero.select_lt(self.rolling_lever, zero.splat(1.0), zero);
    }

    #[inline(always)]
    fn slip(&self, i: usize, velocities: &Velocities<D, L>) -> L {
        let Tangent { direction, jacobian, surface_speed, .. } = &self.tangents[i];
        direction.dot(velocities[1].linear - velocities[0].linear) + jacobian.speed(velocities) + *surface_speed
    }

    #[inline(always)]
    pub fn linear(&self, impulses: D::Tangents<L>) -> Vector<D, L> {
        let first = self.tangents[0].direction * impulses[0];
        if D::AXES == 2 { first } else { first + self.tangents[1].direction * impulses[1] }
    }

    #[inline(always)]
    pub fn torque(&self, normal: Vector<D, L>) -> Angular<D, L> {
        let rolling = self.rolling_impulse;
        if D::AXES == 3 { rolling + D::Wide::<L>::axial(normal) * self.solid[0].twist_impulse } else { rolling }
    }

    #[inline(always)]
    pub fn push(
        &self,
        impulses: D::Tangents<L>,
        inverse_masses: &InverseMasses<D, L>,
        velocities: &mut Velocities<D, L>,
    ) {
        inverse_masses.push(self.linear(impulses), velocities);
        for i in 0..D::AXES - 1 {
            self.tangents[i].jacobian.push(impulses[i], velocities);
        }
    }

    /// Stops the slip if the normal impulse `load` allows. If not, the impulse steps straight against the slip, and so
    /// favours no axis.
    #[inline(always)]
    pub fn solve_tangents(&mut self, load: L, inverse_masses: &InverseMasses<D, L>, velocities: &mut Velocities<D, L>) {
        let limit = load * self.coefficient;
        let mut changes = self.impulses;
        let x = self.impulses[0];
        let xx = self.tangents[0].mass;
        let u = self.slip(0, velocities);
        if D::AXES == 2 {
            self.impulses[0] = (x - xx * u).within(limit);
        } else {
            let y = self.impulses[1];
            let yy = self.tangents[1].mass;
            let v = self.slip(1, velocities);
            let Solid { cross_mass: xy, least_mass, .. } = self.solid[0];
            let stick = [x - (xx * u + xy * v), y - (xy * u + yy * v)];
            let slide = [x - least_mass * u, y - least_mass * v];
            let length = (slide[0] * slide[0] + slide[1] * slide[1]).square_root();
            let fraction = limit.select_lt(length, limit / length, limit.splat(1.0));
            let need = stick[0] * stick[0] + stick[1] * stick[1];
            for i in 0..2 {
                self.impulses[i] = need.select_lt(limit * limit, stick[i], slide[i] * fraction);
            }
        }
        for i in 0..D::AXES - 1 {
            changes[i] = self.impulses[i] - changes[i];
        }
        self.push(changes, inverse_masses, velocities);
    }

    /// Solves the tangents for a bounce whose normal impulse is `load`. The result is left out of the warm start.
    #[inline(always)]
    pub fn solve_for_bounce(
        &mut self,
        load: L,
        inverse_masses: &InverseMasses<D, L>,
        velocities: &mut Velocities<D, L>,
    ) {
        let kept = std::mem::replace(&mut self.impulses, Few::all(load.splat(0.0)));
        self.solve_tangents(load, inverse_masses, velocities);
        self.impulses = kept;
    }

    /// Solves twist friction. `moment` is the sum of each normal impulse times its distance from the middle.
    #[inline(always)]
    pub fn solve_twist(
        &mut self,
        normal: Vector<D, L>,
        moment: L,
        inverse_masses: &InverseMasses<D, L>,
        velocities: &mut Velocities<D, L>,
    ) {
        let axis = D::Wide::<L>::axial(normal);
        let solid = &mut self.solid[0];
        let before = solid.twist_impulse;
        let spin = axis.dot(velocities[1].angular - velocities[0].angular);
        solid.twist_impulse = (before - solid.twist_mass * spin).within(moment * self.coefficient);
        inverse_masses.twist(axis * (solid.twist_impulse - before), velocities);
    }

    #[inline(always)]
    pub fn solve_rolling(
        &mut self,
        normal: Vector<D, L>,
        load: L,
        inverse_masses: &InverseMasses<D, L>,
        velocities: &mut Velocities<D, L>,
    ) {
        let mut spin = velocities[1].angular - velocities[0].angular;
        if D::AXES == 3 {
            let axis = D::Wide::<L>::axial(normal);
            spin -= axis * axis.dot(spin);
        }
        let inverse_mass = spin.dot(D::Wide::<L>::apply(inverse_masses.angular[0] + inverse_masses.angular[1], spin));
        let before = self.rolling_impulse;
        let limit = load * self.rolling_lever;
        self.rolling_impulse =
            (before - spin * (spin.dot(spin) * inverse_mass.inverse_or_zero())).clamp_length_to(limit);
        inverse_masses.twist(self.rolling_impulse - before, velocities);
    }
}
