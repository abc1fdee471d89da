//! An island that nothing immovable holds keeps its angular momentum.
//!
//! Contacts keep their arms for a step, so some leaks away. It is given back as a turn of the whole island.

use super::effort::Review;
use crate::body::Locks;
use crate::dynamics::Damping;
use crate::mass::inverse_or_zero;
use crate::math::{Dimension, Linear, Place, Spatial, Tensor, invert_or_zero};
use crate::roster::BodyId;
use crate::world::World;

impl<D: Dimension> World<D> {
    /// Notes, for each such island, the angular momentum that it should end the step with.
    pub(super) fn note_floating_momenta(&self, noted: &mut Vec<(usize, D::Angular)>) {
        for (index, island) in self.plan.islands.iter().enumerate().filter(|(_, island)| !island.is_anchored) {
            let ids = &self.plan.bodies[island.bodies.clone()];
            if ids.iter().all(|&id| self.is_isolated(id)) {
                let (center, drift) = self.common_motion(ids);
                let gained = ids.iter().map(|&id| &self.bodies[id]).fold(D::Angular::ZERO, |sum, body| {
                    let arm = body.center - center + (body.velocity.linear - drift) * (0.5 * self.dt);
                    let uneven = body.steady_acceleration(self.settings.gravity) - self.settings.gravity;
                    sum + body.load.angular + D::cross(arm, uneven) * body.mass()
                });
                noted.push((index, self.angular_momentum_of(ids, center, drift) + gained * self.dt));
            }
        }
    }

    pub(super) fn restore_floating_momenta(&mut self, noted: &mut Vec<(usize, D::Angular)>, reviews: &[Review]) {
        for (index, expected) in noted.drain(..) {
            // The direct solver's joints lose none.
            if self.plan.islands[index].contacts == 0 && reviews[index].is_solved.is_raised() {
                continue;
            }
            let ids = &self.plan.bodies[self.plan.islands[index].bodies.clone()];
            let is_at_limit = |&id: &BodyId| {
                self.bodies[id].velocity.angular.length() >= 0.99 * self.settings.spin_limit(&self.bodies[id])
            };
            let (center, drift) = self.common_motion(ids);
            let inertia = ids.iter().map(|&id| &self.bodies[id]).fold(D::Inertia::NIL, |sum, body| {
                sum + body.world_inertia() + D::Inertia::of_point(body.center - center) * body.mass()
            });
            let spin = inverse_or_zero::<D>(inertia).apply(expected - self.angular_momentum_of(ids, center, drift));
            if spin.all_finite() && !ids.iter().any(is_at_limit) {
                for &id in ids {
                    let body = &mut self.bodies[id];
                    body.velocity += Spatial::new(D::swing(spin, body.center - center), spin);
                }
            }
        }
    }

    /// Whether only contacts, joints and steady forces act on it.
    fn is_isolated(&self, id: BodyId) -> bool {
        let body = &self.bodies[id];
        let turns_freely =
            body.tumbler.is_some() || body.is_isotropic() && body.mass.inverse_inertia != D::Inertia::NIL;
        let is_undamped = self.settings.damping_of(body) == Damping::default();
        turns_freely
            && is_undamped
            && body.mass.inverse_mass > 0.0
            && body.options.locks == Locks::default()
            && !self.fields.act_on(body)
    }

    /// The common centre of mass, and its velocity.
    fn common_motion(&self, ids: &[BodyId]) -> (Place<D>, D::Vector) {
        let first = self.bodies[ids[0]].center;
        let (mut mass, mut moment, mut momentum) = (0.0, D::Vector::ZERO, D::Vector::ZERO);
        for body in ids.iter().map(|&id| &self.bodies[id]) {
            let own = body.mass();
            (mass, moment, momentum) =
                (mass + own, moment + (body.center - first) * own, momentum + body.velocity.linear * own);
        }
        (first + moment * invert_or_zero(mass), momentum * invert_or_zero(mass))
    }

    fn angular_momentum_of(&self, ids: &[BodyId], center: Place<D>, drift: D::Vector) -> D::Angular {
        ids.iter().map(|&id| &self.bodies[id]).fold(D::Angular::ZERO, |sum, body| {
            let orbital = D::cross(body.center - center, body.velocity.linear - drift);
            sum + body.angular_momentum() + orbital * body.mass()
        })
    }
}
