//! The seven schemes that advance free bodies, in translation and in rotation.

use super::implicit::backward_euler;
use super::verlet::VerletMemory;
use crate::math::{Dimension, Linear, Rotation, Spatial};
use crate::model::{Integrator, PrincipalInertia, WorldInverseMass};

#[derive(Clone, Copy)]
pub struct FreeState<D: Dimension> {
    /// The translation since the start of the step.
    pub shift: D::Vector,
    pub rotation: D::Rotation,
    /// The linear velocity, with the world angular momentum if the body tumbles, or else its angular velocity.
    pub drive: Spatial<D>,
}

/// A free body's state while it is integrated through a step.
#[derive(Clone, Copy)]
pub struct FreeBody<D: Dimension> {
    pub state: FreeState<D>,
    /// The state at which the fields are being evaluated.
    pub stage: FreeState<D>,
    pub principal_inertia: Option<PrincipalInertia<D>>,
    /// The map from a load to the rate of change of `drive`.
    pub response: WorldInverseMass<D>,
    /// The rate of change of `drive` due to gravity and accumulated forces.
    pub steady_rate: Spatial<D>,
    /// The rate of change of `drive` due to fields, at `stage`.
    pub field_rate: Spatial<D>,
    pub memory: Option<VerletMemory<D>>,
    /// For Runge-Kutta, the rotation that led to `stage`, and the weighted sums of the stages' velocities and rates.
    pub sums: (D::Angular, Spatial<D>, Spatial<D>),
}

impl<D: Dimension> FreeBody<D> {
    #[inline(always)]
    pub fn velocity(&self, state: &FreeState<D>) -> Spatial<D> {
        match &self.principal_inertia {
            Some(principal_inertia) => {
                Spatial::new(state.drive.linear, principal_inertia.spin(state.rotation, state.drive.angular))
            }
            None => state.drive,
        }
    }

    #[inline(always)]
    pub fn rate(&self) -> Spatial<D> {
        self.steady_rate + self.field_rate
    }

    #[inline(always)]
    fn kick(&mut self, time: f32) {
        self.state.drive += self.rate() * time;
    }

    #[inline(always)]
    fn drift(&mut self, time: f32) {
        let FreeState { shift, rotation, drive } = &mut self.state;
        *shift += drive.linear * time;
        *rotation = match &self.principal_inertia {
            Some(principal_inertia) if drive.angular != D::Angular::ZERO => {
                principal_inertia.coast(*rotation, drive.angular, time)
            }
            _ => rotation.turned(drive.angular * time),
        };
    }

    /// The state after `motion`, with `change` added to its drive.
    #[inline(always)]
    pub fn ahead(&self, motion: Spatial<D>, change: Spatial<D>) -> FreeState<D> {
        let FreeState { shift, rotation, drive } = self.state;
        FreeState { shift: shift + motion.linear, rotation: rotation.turned(motion.angular), drive: drive + change }
    }
}

/// Sets each member's `field_rate` from all their stages, this many seconds into the substep.
pub trait Evaluate<D: Dimension>: Fn(&mut [FreeBody<D>], f32) {}

impl<D: Dimension, F: Fn(&mut [FreeBody<D>], f32)> Evaluate<D> for F {}

impl Integrator {
    /// Advances the members by one substep of length `h`, stage by stage together, since fields may couple them.
    #[inline(always)]
    pub(super) fn advance<D: Dimension>(self, members: &mut [FreeBody<D>], h: f32, evaluate: impl Evaluate<D>) {
        members.iter_mut().for_each(|member| member.stage = member.state);
        evaluate(members, 0.0);
        match self {
            Self::VelocityVerlet => velocity_verlet(members, h, evaluate),
            Self::PositionVerlet => members.iter_mut().for_each(|member| position_verlet(member, h)),
            Self::SemiImplicitEuler => members.iter_mut().for_each(|member| {
                member.kick(h);
                member.drift(h);
            }),
            Self::ExplicitEuler => runge_kutta(members, h, &[1.0], &[], evaluate),
            Self::Midpoint => runge_kutta(members, h, &[0.0, 1.0], &[0.5], evaluate),
            Self::Rk4 => {
                runge_kutta(members, h, &[1.0 / 6.0, 1.0 / 3.0, 1.0 / 3.0, 1.0 / 6.0], &[0.5, 0.5, 1.0], evaluate)
            }
            Self::BackwardEuler => backward_euler(members, h, evaluate),
        }
    }
}

#[inline(always)]
fn velocity_verlet<D: Dimension>(members: &mut [FreeBody<D>], h: f32, evaluate: impl Evaluate<D>) {
    for member in members.iter_mut() {
        member.kick(0.5 * h);
        member.drift(h);
        member.stage = FreeState { drive: member.state.drive + member.rate() * (0.5 * h), ..member.state };
    }
    evaluate(members, h);
    members.iter_mut().for_each(|member| member.kick(0.5 * h));
}

/// Position Verlet, in terms of the difference d = (x - x_before) / h:
/// d' = d + a h, x' = x + d' h, and v' = d' + a h / 2.
fn position_verlet<D: Dimension>(member: &mut FreeBody<D>, h: f32) {
    if let Some(before) = member.memory {
        member.state.drive += (member.field_rate - before.rate) * (0.5 * before.h);
    }
    member.kick(0.5 * h);
    member.drift(h);
    member.kick(0.5 * h);
    member.memory = Some(VerletMemory { rate: member.field_rate, h });
}

/// An explicit Runge-Kutta scheme in which each stage follows the slope of the one before, for the fraction `nodes[i]`
/// of the step.
///
/// Rotations do not commute, so each stage's angular velocity is carried back to the start before it is summed
/// (Munthe-Kaas 1999).
fn runge_kutta<D: Dimension>(
    members: &mut [FreeBody<D>],
    h: f32,
    weights: &[f32],
    nodes: &[f32],
    evaluate: impl Evaluate<D>,
) {
    members.iter_mut().for_each(|member| member.sums = Default::default());
    for (index, &weight) in weights.iter().enumerate() {
        for member in members.iter_mut() {
            let turn = member.sums.0;
            let mut velocity = member.velocity(&member.stage);
            let rate = member.rate();
            let twisted = D::commutator(turn, velocity.angular);
            velocity.angular += D::commutator(turn, twisted) * (1.0 / 12.0) - twisted * 0.5;
            member.sums.1 += velocity * weight;
            member.sums.2 += rate * weight;
            match nodes.get(index).map(|node| node * h) {
                Some(time) => {
                    (member.sums.0, member.stage) =
                        (velocity.angular * time, member.ahead(velocity * time, rate * time))
                }
                None => member.state = member.ahead(member.sums.1 * h, member.sums.2 * h),
            }
        }
        if let Some(node) = nodes.get(index) {
            evaluate(members, node * h);
        }
    }
}
