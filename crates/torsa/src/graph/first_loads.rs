//! A first guess at the loads in a stack that is spawned at rest: its weight, handed down from the top.
//!
//! The sweeps would take many steps to find them, and meanwhile a tall stack would sink and spring back.

use foldhash::{HashMap, HashMapExt};

use super::effort::ContactLoad;
use super::islands::Islands;
use crate::base::tuning::ALIKE_COSINE;
use crate::base::{BodyId, Short};
use crate::contacts::{ManifoldId, Pairs};
use crate::math::{Dimension, Linear, Spatial, invert_or_zero};
use crate::model::{Body, Model};

/// A level contact under a body.
struct Support {
    /// The position of the upper body along gravity.
    depth: f32,
    /// The lower body, and the upper one.
    ends: [BodyId; 2],
    contact: ManifoldId,
}

/// Seeds the forces of those new `contacts` whose bodies are new to the solver and at rest, and those bodies' demands.
pub fn hand_down_weights<D: Dimension>(
    contacts: &[ManifoldId],
    model: &Model<D>,
    (pairs, islands): (&mut Pairs<D>, &mut Islands),
    dt: f32,
) {
    let Model { bodies, settings, .. } = model;
    let Some(down) = settings.gravity.direction() else { return };
    let is_new = |body: &Body<D>| {
        !body.design.is_movable || !body.is_constrained() && body.velocity == Spatial::ZERO && body.joints().is_empty()
    };
    let mut supports = Vec::new();
    // A body with a seat is not new. That rules out most bodies, and seats are quicker to read than bodies.
    let are_new = |ids: [Short<BodyId>; 2]| {
        ids.iter().all(|&id| islands.seat_of(id).is_none()) && ids.iter().all(|&id| is_new(&bodies[id]))
    };
    for &contact in contacts.iter().filter(|contact| are_new(pairs.note(contact.0).bodies)) {
        let pair = &pairs[contact.0];
        let manifold = pairs.lane(contact).get();
        let cosine = manifold.normal.dot(down);
        let [a, b] = pair.bodies(&model.colliders);
        let ends = if cosine < 0.0 { [a, b] } else { [b, a] };
        let is_flat = manifold.count_within(pair.tolerance) >= D::AXES && manifold.impulse == 0.0;
        if cosine.abs() > ALIKE_COSINE && is_flat && bodies[ends[1]].design.is_movable {
            let depth = (bodies[ends[1]].center - bodies.awake_items()[0].center).dot(down);
            supports.push(Support { depth, ends, contact });
        }
    }
    if supports.len() < 2 {
        return;
    }
    supports
        .sort_unstable_by(|a, b| b.depth.total_cmp(&a.depth).then((a.ends[1], a.contact).cmp(&(b.ends[1], b.contact))));

    // From the bottom up, each body that is supported from the ground gets its own weight.
    let mut weights = HashMap::new();
    supports.retain(|&Support { ends: [lower, upper], .. }| {
        let (body, stands) = (&bodies[upper], !bodies[lower].design.is_movable || weights.contains_key(&lower));
        if stands {
            weights.insert(upper, (body.steady_acceleration(settings.gravity).dot(down) * body.mass()).max(0.0));
        }
        stands
    });

    for under_one in supports.chunk_by(|a, b| a.ends[1] == b.ends[1]).rev() {
        let upper = under_one[0].ends[1];
        let force = weights[&upper] / under_one.len() as f32;
        for &Support { ends: [lower, _], contact, .. } in under_one {
            let lane = pairs.lane(contact);
            lane.update(|manifold| {
                let each = force * invert_or_zero(manifold.count_within(lane.tolerance()) as f32);
                let bearing = manifold.points_mut().iter_mut().filter(|point| point.separation <= lane.tolerance());
                bearing.for_each(|point| point.force = each);
                manifold.preload = force;
            });
            weights.entry(lower).and_modify(|weight| *weight += force);
            let load = ContactLoad {
                force,
                inverse_mass: bodies[upper].design.mass.inverse_mass + bodies[lower].design.mass.inverse_mass,
                thickness: lane.surface().thickness,
                steady_force: f32::MAX,
                max_storeys: 0.0,
                is_face: 0.0,
                is_anchored: !bodies[lower].design.is_movable,
            };
            islands.demands.set(upper, islands.demands.of(upper).max(load.substeps(settings, dt)[0]));
        }
    }
}
