//! One lock, spring, motor or limit of a joint, in each lane.

use crate::base::tuning::SERVO_FRACTION;
use crate::math::Dimension;
use crate::math::wide::{Columns, Lanes, Motion, Vector};
use crate::model::{Coordinate, Role};
use crate::solver::jacobian::{AngularJacobian, InverseMasses};
use crate::solver::timing::Timing;

/// The largest ω h of a spring, in rad. In a lattice, one sweep makes a spring's force lag by as many substeps as its
/// drag, which takes (ω h)² of its damping away. A stiffer spring would therefore shake the lattice apart.
const MAX_SPRING_ANGLE: f32 = 1.0;

#[derive(Clone, Copy)]
#[repr(C)] // What a lock needs comes first.
pub struct WideJointRow<D: Dimension, L: Lanes> {
    pub coordinate: Coordinate,
    pub role: Role,
    /// The row's index among the joint's rows, and that of the upper limit that a lower limit also stands for.
    pub source: u8,
    pub upper_source: Option<u8>,
    pub direction: Vector<D, L>,
    pub jacobian: AngularJacobian<D, L>,
    pub mass: L,
    /// The coordinate less its target.
    pub error: L,
    /// The impulse along the orthogonalised row.
    pub impulse: L,
    pub target: L,
    /// How much of each locked row was taken out of this one.
    pub projections: [L; 6],
    pub speed: L,
    pub max_impulse: L,
    pub damping_ratio: L,
    pub reference: L,
    /// The target and the error of the upper limit that a lower limit also stands for.
    pub upper_target: L,
    pub upper_error: L,
    /// The stiffness and the damping of a spring.
    pub stiffness: L,
    pub damping: L,
    /// See [`JointRow::slack`](crate::model::JointRow::slack).
    pub slack: [L; 2],
}

impl<D: Dimension, L: Lanes> WideJointRow<D, L> {
    pub fn zeroed(zero: L) -> Self {
        Self {
            coordinate: Coordinate::Distance,
            role: Role::Lock,
            source: 0,
            upper_source: None,
            direction: Columns::repeat(zero),
            jacobian: AngularJacobian::zeroed(zero),
            mass: zero,
            error: zero,
            impulse: zero,
            target: zero,
            projections: [zero; 6],
            speed: zero,
            max_impulse: zero,
            damping_ratio: zero,
            reference: zero,
            upper_target: zero,
            upper_error: zero,
            stiffness: zero,
            damping: zero,
            slack: [zero; 2],
        }
    }

    #[inline(always)]
    pub fn speed_at(&self, velocities: &[Motion<D, L>; 2]) -> L {
        self.direction.dot(velocities[1].linear - velocities[0].linear) + self.jacobian.speed(velocities)
    }

    #[inline(always)]
    pub fn push(&self, impulse: L, inverse_masses: &InverseMasses<D, L>, velocities: &mut [Motion<D, L>; 2]) {
        inverse_masses.push(self.direction * impulse, velocities);
        self.jacobian.push(impulse, velocities);
    }

    #[inline(always)]
    pub fn set_impulse(
        &mut self,
        impulse: L,
        inverse_masses: &InverseMasses<D, L>,
        velocities: &mut [Motion<D, L>; 2],
    ) {
        self.push(impulse - self.impulse, inverse_masses, velocities);
        self.impulse = impulse;
    }

    /// The impulse of a spring is λ = -m h (ω² (C + θ h v) + 2 ζ ω v), with v the speed after it and θ = (ω h)². So a
    /// soft spring keeps its energy, and one that is too stiff for the substep stays stable.
    #[inline(always)]
    pub fn spring_impulse(&self, speed: L, h: f32) -> L {
        let angle = (self.speed * h).min(speed.splat(MAX_SPRING_ANGLE));
        let per_mass = self.mass.inverse_or_zero() * h;
        let most = speed.splat(MAX_SPRING_ANGLE * MAX_SPRING_ANGLE);
        let square = (angle * angle + self.stiffness * per_mass * h).min(most);
        let damping = self.damping_ratio * angle * 2.0 + self.damping * per_mass;
        let drag = square * square + damping;
        let (zero, one) = (speed.splat(0.0), speed.splat(1.0));
        let error = match self.role {
            Role::SoftLimits => self.error - self.error.max(self.slack[0]).min(self.slack[1]),
            _ => self.error,
        };
        // In this form no damper is too strong: an infinite one is rigid.
        let impulse =
            (self.impulse - self.mass * speed) / (one / drag + 1.0) - self.mass * error * square / ((drag + 1.0) * h);
        match self.role {
            // Soft limits only ever push back.
            Role::SoftLimits => (impulse * error).select_lt(zero, impulse, zero),
            _ => impulse,
        }
    }

    /// The impulse of a lock that is off by `error`. With `is_soft` it corrects the error, and otherwise it only stops
    /// the speed.
    #[inline(always)]
    pub fn holding_impulse(&self, speed: L, error: L, is_soft: bool, timing: &Timing) -> L {
        if !is_soft {
            return self.impulse - self.mass * speed;
        }
        let impulse_scale = self.impulse * timing.joint.impulse_scale;
        let fraction = match self.coordinate.is_angular() {
            true => error.splat(timing.recovery_scale),
            false => timing.recovery_fraction(error.max(-error) * timing.joint.bias),
        };
        let pull = self.mass * error * timing.joint.bias;
        let pull = pull.within(impulse_scale.max(-impulse_scale) + pull.max(-pull) * fraction);
        self.impulse - impulse_scale - pull - self.mass * speed * timing.joint.mass_scale
    }

    /// The impulse of a limit that is `error` away. The limit may be approached, and then holds as a lock does.
    #[inline(always)]
    fn limit_impulse(&self, role: Role, speed: L, error: L, is_soft: bool, timing: &Timing) -> L {
        let zero = speed.splat(0.0);
        let approaching = self.impulse - self.mass * (speed + error * timing.inverse_h);
        let pressed = self.holding_impulse(speed, error, is_soft, timing);
        if role == Role::Lower {
            zero.select_lt(error, approaching, pressed).max(zero)
        } else {
            error.select_lt(zero, approaching, pressed).min(zero)
        }
    }

    /// The impulse of a motor or a limit.
    #[inline(always)]
    pub fn bounded_impulse(&self, speed: L, is_soft: bool, timing: &Timing) -> L {
        match self.role {
            Role::Lower if self.upper_source.is_some() => {
                self.limit_impulse(Role::Lower, speed, self.error, is_soft, timing)
                    + self.limit_impulse(Role::Upper, speed, self.upper_error, is_soft, timing)
            }
            Role::Lower | Role::Upper => self.limit_impulse(self.role, speed, self.error, is_soft, timing),
            Role::Servo => {
                // A servo goes no faster than half its force can brake: v² = 2 (F / 2m) x.
                let distance = self.error.max(-self.error);
                let braking =
                    (self.max_impulse * timing.inverse_h * self.mass.inverse_or_zero() * distance).square_root();
                let wanted = (-self.error * (SERVO_FRACTION * timing.inverse_h)).within(braking.min(self.speed));
                (self.impulse - self.mass * (speed - wanted)).within(self.max_impulse)
            }
            _ => {
                // A motor stops at its limits, which comes to the same as pressing on them. A soft limit would give way
                // to a strong motor.
                let zero = speed.splat(0.0);
                let slowest = ((self.slack[0] - self.error) * timing.inverse_h).min(zero);
                let fastest = ((self.slack[1] - self.error) * timing.inverse_h).max(zero);
                let wanted = self.speed.max(slowest).min(fastest);
                (self.impulse - self.mass * (speed - wanted)).within(self.max_impulse)
            }
        }
    }
}
