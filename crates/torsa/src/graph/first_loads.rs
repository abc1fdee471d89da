//! A first guess at the loads in a stack that is spawned at rest: its weight, handed down from the top.
//!
//! The sweeps would take many steps to find them, and meanwhile a tall stack would sink and spring back.

use super::demands::Demands;
use super::effort::ContactLoad;
use super::nodes::{Edges, Nodes};
use crate::base::tuning::ALIKE_COSINE;
use crate::contacts::Pairs;
use crate::math::{Dimension, Linear, Spatial, invert_or_zero};
use crate::model::Model;

/// A level contact under a body.
struct Support {
    /// Of the upper body, along gravity.
    depth: f32,
    /// The lower body, and the upper one.
    ends: [u32; 2],
    edge: usize,
}

/// Gives forces to the contacts of bodies that are new to the solver and at rest, and a demand to those bodies.
pub fn hand_down_weights<D: Dimension>(
    nodes: &Nodes,
    edges: &Edges,
    model: &Model<D>,
    (pairs, demands): (&mut Pairs<D>, &mut Demands),
    dt: f32,
) {
    let Model { bodies, settings, .. } = model;
    let Some(down) = settings.gravity.direction() else { return };
    let (ids, bodies) = (bodies.awake_ids(), bodies.awake_items());
    let is_new = |end: u32| {
        !nodes.get(end).is_movable || {
            let body = &bodies[end as usize];
            !body.is_constrained() && body.velocity == Spatial::ZERO && body.joints().is_empty()
        }
    };
    let mut supports = Vec::new();
    for (index, edge) in edges.contacts.iter().enumerate().filter(|(_, edge)| edge.ends.iter().all(|&end| is_new(end)))
    {
        let pair = &pairs[edge.constraint.0];
        let manifold = &pair.manifolds[edge.constraint.1 as usize];
        let cosine = manifold.normal.dot(down);
        let ends = if cosine < 0.0 { edge.ends } else { [edge.ends[1], edge.ends[0]] };
        let is_flat = manifold.count_within(pair.tolerance) >= D::AXES && manifold.impulse == 0.0;
        if cosine.abs() > ALIKE_COSINE && is_flat && nodes.get(ends[1]).is_movable {
            let depth = (bodies[ends[1] as usize].center - bodies[0].center).dot(down);
            supports.push(Support { depth, ends, edge: index });
        }
    }
    if supports.len() < 2 {
        return;
    }
    supports.sort_unstable_by(|a, b| b.depth.total_cmp(&a.depth).then((a.ends[1], a.edge).cmp(&(b.ends[1], b.edge))));

    // From the bottom up, each body that stands on something that stands gets its own weight.
    let mut weights = vec![None; bodies.len()];
    supports.retain(|&Support { ends: [lower, upper], .. }| {
        let stands = !nodes.get(lower).is_movable || weights[lower as usize].is_some();
        let body = &bodies[upper as usize];
        if stands {
            weights[upper as usize] =
                Some((body.steady_acceleration(settings.gravity).dot(down) * body.mass()).max(0.0));
        }
        stands
    });

    for under_one in supports.chunk_by(|a, b| a.ends[1] == b.ends[1]).rev() {
        let upper = under_one[0].ends[1] as usize;
        let force = weights[upper].unwrap_or_default() / under_one.len() as f32;
        for &Support { ends: [lower, _], edge, .. } in under_one {
            let (id, place) = edges.contacts[edge].constraint;
            let pair = &mut pairs[id];
            let manifold = &mut pair.manifolds[place as usize];
            let each = force * invert_or_zero(manifold.count_within(pair.tolerance) as f32);
            manifold
                .points_mut()
                .iter_mut()
                .filter(|point| point.gap <= pair.tolerance)
                .for_each(|point| point.force = each);
            manifold.preload = force;
            let lower = nodes.get(lower).is_movable.then_some(lower as usize);
            lower.and_then(|lower| weights[lower].as_mut()).into_iter().for_each(|weight| *weight += force);
            let load = ContactLoad {
                force,
                inverse_mass: [Some(upper), lower].iter().flatten().map(|&end| bodies[end].mass.inverse_mass).sum(),
                tolerance: pair.tolerance,
                thickness: pair.thickness,
                island_mass: f32::MAX,
                max_storeys: 1.0,
                is_anchored: lower.is_none(),
            };
            demands.set(ids[upper], demands.of(ids[upper]).max(load.substeps(settings, dt)[0]));
        }
    }
}
