//! Backward Euler, by Newton's method.
//!
//! The unknowns u are the members' velocities at the end of the step, and the residual is
//! r(u) = u - velocity(x + u h, drive + rate(x + u h, u) h). Each Newton step is found by the generalised conjugate
//! residual method, which needs only products of the Jacobian with vectors, and those come from finite differences.

use smallvec::SmallVec;

use super::integrator::{Evaluate, FreeBody, FreeState};
use crate::math::{Dimension, Linear, Spatial, invert_or_zero};

type Unknowns<D> = SmallVec<[Spatial<D>; 2]>;

const NEWTON_STEPS: usize = 12;
const MAX_DIRECTIONS: usize = 48;
/// The step of the finite differences, as a fraction of the velocities.
const NUDGE_FRACTION: f32 = 1e-3;
/// The squared relative errors at which Newton's method and its linear solve stop.
const NEWTON_TOLERANCE: f32 = 1e-14;
const LINEAR_TOLERANCE: f32 = 1e-8;

fn dot<D: Dimension>(a: &[Spatial<D>], b: &[Spatial<D>]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a.dot(b)).sum()
}

/// Returns a + b × factor.
fn plus<D: Dimension>(a: &[Spatial<D>], b: &[Spatial<D>], factor: f32) -> Unknowns<D> {
    a.iter().zip(b).map(|(&a, &b)| a + b * factor).collect()
}

/// The state at the end of the step, if the velocity there is `velocity`.
fn arrival<D: Dimension>(member: &FreeBody<D>, velocity: Spatial<D>, h: f32) -> FreeState<D> {
    let state = member.ahead(velocity * h, Spatial::ZERO);
    let angular =
        member.principal_inertia.map_or(velocity.angular, |inertia| inertia.momentum(state.rotation, velocity.angular));
    FreeState { drive: Spatial::new(velocity.linear, angular), ..state }
}

pub fn backward_euler<D: Dimension>(members: &mut [FreeBody<D>], h: f32, evaluate: impl Evaluate<D>) {
    let mut guess: Unknowns<D> = members.iter().map(|member| member.velocity(&member.state)).collect();
    // A finite difference must move the bodies by more than the rounding error of their positions.
    let nudge = NUDGE_FRACTION * (1.0 / h + dot(&guess, &guess).sqrt());
    let mut residual = |guess: &[Spatial<D>]| -> Unknowns<D> {
        members.iter_mut().zip(guess).for_each(|(member, &velocity)| member.stage = arrival(member, velocity, h));
        evaluate(members, h);
        let implied = |m: &FreeBody<D>| m.velocity(&FreeState { drive: m.state.drive + m.rate() * h, ..m.stage });
        members.iter().zip(guess).map(|(member, &velocity)| velocity - implied(member)).collect()
    };
    let mut error = residual(&guess);
    for _ in 0..NEWTON_STEPS {
        let size = dot(&error, &error);
        if size <= NEWTON_TOLERANCE * dot(&guess, &guess) {
            break;
        }
        let correction = solve(&error, |direction| {
            let scale = nudge * invert_or_zero(dot(direction, direction).sqrt());
            let mut change = plus(&residual(&plus(&guess, direction, scale)), &error, -1.0);
            change.iter_mut().for_each(|part| *part = *part * invert_or_zero(scale));
            change
        });
        let mut tries = [1.0, 0.5, 0.25, 0.125].into_iter().map(|fraction| plus(&guess, &correction, -fraction));
        let better = tries.find_map(|next| Some(residual(&next)).filter(|r| dot(r, r) < size).map(|r| (next, r)));
        let Some(better) = better else { break };
        (guess, error) = better;
    }
    let is_lost = !dot(&error, &error).is_finite();
    for (member, velocity) in members.iter_mut().zip(guess) {
        member.state = arrival(member, velocity, h);
        if is_lost {
            member.state.shift = D::Vector::splat(f32::NAN);
        }
    }
}

/// Solves `product(x)` = `target` approximately, by the generalised conjugate residual method.
fn solve<D: Dimension>(target: &[Spatial<D>], mut product: impl FnMut(&[Spatial<D>]) -> Unknowns<D>) -> Unknowns<D> {
    let mut solution = plus(target, target, -1.0);
    let mut left = Unknowns::from_slice(target);
    let mut searched = SmallVec::<[(Unknowns<D>, Unknowns<D>, f32); 6]>::new();
    while searched.len() < MAX_DIRECTIONS.min(target.len() * Spatial::<D>::LEN)
        && dot(&left, &left) > LINEAR_TOLERANCE * dot(target, target)
    {
        let mut direction = left.clone();
        let mut image = product(&left);
        for (old_direction, old_image, inverse_square) in &searched {
            let overlap = dot(&image, old_image) * inverse_square;
            direction = plus(&direction, old_direction, -overlap);
            image = plus(&image, old_image, -overlap);
        }
        let inverse_square = invert_or_zero(dot(&image, &image));
        let length = dot(&left, &image) * inverse_square;
        solution = plus(&solution, &direction, length);
        left = plus(&left, &image, -length);
        searched.push((direction, image, inverse_square));
    }
    solution
}
