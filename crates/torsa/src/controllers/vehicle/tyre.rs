//! Solving the impulses of one tyre and its hub, with everything else held fixed.
//!
//! Below its peak a tyre is a damper on its slip s: λ = -s / γ, with γ = peak slip × speed / (μ λₙ). This is solved
//! implicitly, with the slip at the end of the substep, so it is stable down to a standstill, where the tyre holds
//! as a contact does.

use glam::Vec2;

use crate::math::invert_or_zero;

/// The number of Newton steps that find the direction of a sliding tyre's impulse.
const NEWTON_STEPS: u32 = 2;

/// The inputs for solving one tyre. In each vector, x is forward and y is to the right.
pub struct TyreProblem {
    /// The velocity that the chassis would have over the ground without this tyre, in m/s.
    pub free_speed: Vec2,
    /// The effective inverse mass along each direction, in 1/kg.
    pub inverse_mass: Vec2,
    pub compliance: Vec2,
    /// The radii of the friction ellipse, in N s.
    pub max_impulse: Vec2,
    pub radius: f32,
    pub inertia: f32,
    /// The spin that the wheel would have without this tyre and the hub, in rad/s.
    pub free_spin: f32,
    /// The time that the impulses cover, in s.
    pub span: f32,
}

/// A brake or an engine, which drives the wheel towards a target spin with an angular impulse between two bounds.
#[derive(Clone, Copy)]
pub struct Hub {
    pub target: f32,
    pub bounds: [f32; 2],
}

#[derive(Clone, Copy, Debug, Default)]
pub struct TyreSolution {
    /// The impulse on the chassis, in N s.
    pub impulse: Vec2,
    /// The hub's torque on the wheel, in N m.
    pub hub_torque: f32,
    pub spin: f32,
    pub is_sliding: bool,
    /// Whether the hub has reached its target.
    pub is_held: bool,
}

impl TyreProblem {
    /// Solves the tyre and the hub together. The wheel is far lighter than the chassis, so alternating between
    /// the two would hardly converge. Instead the hub is either at its target or at a bound, and its state in
    /// `last` is tried first.
    #[inline]
    pub fn solve(&self, Hub { target, bounds: [low, high] }: Hub, last: &TyreSolution) -> TyreSolution {
        if !last.is_held {
            let is_high = last.hub_torque * self.span > 0.5 * (low + high);
            let free = self.turning(if is_high { high } else { low });
            if (free.spin < target) == is_high || low == high {
                return free;
            }
        }
        let (impulse, is_sliding) = self.grip(target, 0.0);
        let hub_impulse = self.inertia * (target - self.free_spin) + self.radius * impulse.x;
        if (low..=high).contains(&hub_impulse) {
            return TyreSolution {
                impulse,
                hub_torque: hub_impulse / self.span,
                spin: target,
                is_sliding,
                is_held: true,
            };
        }
        self.turning(hub_impulse.max(low).min(high))
    }

    /// The damper that gives a solution's impulse: the speed over the ground at which its impulse is zero, and its
    /// impulse for each m/s from there.
    pub fn damper(&self, solution: &TyreSolution) -> (Vec2, Vec2) {
        if self.max_impulse.min_element() <= 0.0 {
            return (Vec2::ZERO, Vec2::ZERO);
        }
        let TyreSolution { impulse, spin, .. } = *solution;
        let of_wheel = if solution.is_held { 0.0 } else { self.radius * self.radius * invert_or_zero(self.inertia) };
        let slip = self.free_speed + self.inverse_mass * impulse - Vec2::X * (spin * self.radius);
        // This is the ν of `grip`.
        let excess = if solution.is_sliding { (-impulse.dot(slip + self.compliance * impulse)).max(0.0) } else { 0.0 };
        let compliance = self.compliance + excess / self.max_impulse / self.max_impulse + Vec2::X * of_wheel;
        (Vec2::X * (spin * self.radius + of_wheel * impulse.x), compliance.recip())
    }

    #[inline(always)]
    fn turning(&self, hub_impulse: f32) -> TyreSolution {
        let inverse_inertia = invert_or_zero(self.inertia);
        let spin = self.free_spin + hub_impulse * inverse_inertia;
        let (impulse, is_sliding) = self.grip(spin, inverse_inertia);
        let spin = spin - self.radius * impulse.x * inverse_inertia;
        TyreSolution { impulse, hub_torque: hub_impulse / self.span, spin, is_sliding, is_held: false }
    }

    /// The tyre's impulse, and whether it slides. Beyond the friction ellipse, the impulse is the one on the ellipse
    /// that dissipates the most energy: λ = -s / (w + γ + ν / radii²), with ν from Newton's method on 1 / |λ / radii|.
    #[inline(always)]
    fn grip(&self, spin: f32, inverse_inertia: f32) -> (Vec2, bool) {
        if self.max_impulse.min_element() <= 0.0 {
            return (Vec2::ZERO, true);
        }
        let slip = self.free_speed - Vec2::X * (spin * self.radius);
        let of_wheel = Vec2::X * (self.radius * self.radius * inverse_inertia);
        // The impulse is solved for in fractions of the radii.
        let wanted = -slip * self.max_impulse;
        let mut diagonal = (self.inverse_mass + self.compliance + of_wheel) * self.max_impulse * self.max_impulse;
        diagonal = diagonal.max(Vec2::splat(f32::MIN_POSITIVE));
        let mut fraction = wanted / diagonal;
        if fraction.length_squared() <= 1.0 {
            return (fraction * self.max_impulse, false);
        }
        // ν is at least this, which also keeps the squares from overflowing.
        diagonal += (wanted.abs() - diagonal).max_element().max(0.0);
        fraction = wanted / diagonal;
        for _ in 0..NEWTON_STEPS {
            let square = fraction.length_squared();
            diagonal += (square.sqrt() - 1.0).max(0.0) * square * invert_or_zero(fraction.dot(fraction / diagonal));
            fraction = wanted / diagonal;
        }
        (fraction * self.max_impulse * invert_or_zero(fraction.length()), true)
    }
}
