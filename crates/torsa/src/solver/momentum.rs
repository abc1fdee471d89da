//! An island that nothing immovable holds keeps its angular momentum.
//!
//! Contacts keep their arms for a step, so some leaks away. It is given back as a turn of the whole island.

use super::review::Review;
use crate::base::BodyId;
use crate::graph::Layout;
use crate::math::{Dimension, Linear, PrecisePoint, Spatial, Tensor, invert_or_zero};
use crate::model::{Damping, Locks, Model, inverse_or_zero};

/// A body whose spin is this near its limit may have been slowed by it, which is no leak.
const AT_LIMIT: f32 = 0.99;

/// Each such island, by its place in the layout, with the angular momentum that it should end the step with.
#[derive(Default)]
pub struct FloatingIslands<D: Dimension>(Vec<(usize, D::Angular)>);

impl<D: Dimension> FloatingIslands<D> {
    pub fn note_momenta(&mut self, model: &Model<D>, layout: &Layout, dt: f32) {
        for (index, island) in layout.islands.iter().enumerate().filter(|(_, island)| !island.is_anchored) {
            let ids = &layout.bodies[island.bodies.clone()];
            if ids.iter().all(|&id| is_isolated(model, id)) {
                let (center, drift) = common_motion(model, ids);
                let gained = ids.iter().map(|&id| &model.bodies[id]).fold(D::Angular::ZERO, |sum, body| {
                    let arm = body.center - center + (body.velocity.linear - drift) * (0.5 * dt);
                    let uneven = body.steady_acceleration(model.settings.gravity) - model.settings.gravity;
                    sum + body.load.angular + D::cross(arm, uneven) * body.mass()
                });
                self.0.push((index, angular_momentum_of(model, ids, center, drift) + gained * dt));
            }
        }
    }

    pub fn restore_momenta(&mut self, model: &mut Model<D>, layout: &Layout, reviews: &[Review]) {
        for (index, expected) in self.0.drain(..) {
            // The direct solver's joints lose none.
            if layout.islands[index].contacts == 0 && reviews[index].is_solved.is_raised() {
                continue;
            }
            let ids = &layout.bodies[layout.islands[index].bodies.clone()];
            let is_at_limit = |&id: &BodyId| {
                model.bodies[id].velocity.angular.length() >= AT_LIMIT * model.settings.spin_limit(&model.bodies[id])
            };
            let (center, drift) = common_motion(model, ids);
            let inertia = ids.iter().map(|&id| &model.bodies[id]).fold(D::Inertia::NIL, |sum, body| {
                sum + body.world_inertia() + D::Inertia::of_point(body.center - center) * body.mass()
            });
            let spin = inverse_or_zero::<D>(inertia).apply(expected - angular_momentum_of(model, ids, center, drift));
            if spin.all_finite() && !ids.iter().any(is_at_limit) {
                for &id in ids {
                    let body = &mut model.bodies[id];
                    body.velocity += Spatial::new(D::swing(spin, body.center - center), spin);
                }
            }
        }
    }
}

/// Whether only contacts, joints and steady forces act on it.
fn is_isolated<D: Dimension>(model: &Model<D>, id: BodyId) -> bool {
    let body = &model.bodies[id];
    let turns_freely =
        body.principal_inertia.is_some() || body.is_isotropic() && body.mass.inverse_inertia != D::Inertia::NIL;
    let is_undamped = model.settings.damping_of(body) == Damping::default();
    turns_freely
        && is_undamped
        && body.mass.inverse_mass > 0.0
        && body.options.dominance == 0
        && body.options.locks == Locks::default()
        && !model.fields.act_on(body)
}

/// The common centre of mass, and its velocity.
fn common_motion<D: Dimension>(model: &Model<D>, ids: &[BodyId]) -> (PrecisePoint<D>, D::Vector) {
    let first = model.bodies[ids[0]].center;
    let mut mass = 0.0;
    let mut moment = D::Vector::ZERO;
    let mut momentum = D::Vector::ZERO;
    for body in ids.iter().map(|&id| &model.bodies[id]) {
        let own = body.mass();
        mass += own;
        moment += (body.center - first) * own;
        momentum += body.velocity.linear * own;
    }
    (first + moment * invert_or_zero(mass), momentum * invert_or_zero(mass))
}

fn angular_momentum_of<D: Dimension>(
    model: &Model<D>,
    ids: &[BodyId],
    center: PrecisePoint<D>,
    drift: D::Vector,
) -> D::Angular {
    ids.iter().map(|&id| &model.bodies[id]).fold(D::Angular::ZERO, |sum, body| {
        let orbital = D::cross(body.center - center, body.velocity.linear - drift);
        sum + body.angular_momentum() + orbital * body.mass()
    })
}
