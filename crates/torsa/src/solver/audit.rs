//! What becomes of an island whose iterative step was not good enough.

use super::context::Context;
use super::energy::EnergyAudit;
use super::tables::Tables;
use crate::base::tuning::GROUP_CONSTRAINTS;
use crate::graph::{Group, HYSTERESIS};
use crate::math::{Dimension, Spatial};

/// Strains the islands that gained energy from nowhere, and takes it back in case the direct solver cannot help.
pub fn audit_energy<D: Dimension>(context: &Context<D>, group: &Group, tables: &mut Tables<D>) {
    for index in group.islands.clone() {
        let island = &context.layout.islands[index];
        let review = &context.reviews[index];
        if !(2..=GROUP_CONSTRAINTS).contains(&island.constraints())
            || review.is_powered.is_raised()
            || review.is_solved.is_raised()
        {
            continue;
        }
        let mut audit = EnergyAudit::default();
        for solver_index in island.bodies.clone() {
            let body = context.bodies.at(solver_index);
            let (motion, rotation, velocity) = tables.outcome(1 + solver_index - group.bodies.start, body);
            audit.add(context, body, motion, rotation, velocity);
            if context.fields.act_on(body) {
                review.is_powered.raise();
            }
        }
        if review.is_powered.is_raised() || audit.gain() <= audit.allowance && audit.allowance.is_finite() {
            continue;
        }
        review.strain.raise(f32::INFINITY);
        if audit.has_diverged(context.settings.length_unit) {
            review.has_diverged.raise();
        }
        // Undoing an overlap may lift the bodies, and that is no reason to slow them.
        let excess = audit.gain().min(audit.kinetic_rise) - audit.allowance;
        let slowing = audit.slowing(excess.max(0.0), island.is_anchored);
        for row in island.bodies.clone().map(|solver_index| 1 + solver_index - group.bodies.start) {
            tables.velocities[row] = slowing.applied_to(tables.velocity(row)).to_row();
        }
    }
}

/// The last resort: an island whose numbers blew up stays as it was, and starts its next step with no forces.
pub fn hold_diverged<D: Dimension>(context: &mut Context<D>, group: &Group) {
    let Context { layout, reviews, .. } = *context;
    let mut bodies = context.bodies.take();
    for (index, review) in group.islands.clone().zip(&reviews[group.islands.clone()]) {
        if !review.has_diverged.is_raised() || review.is_solved.is_raised() {
            continue;
        }
        review.is_solved.raise();
        for &id in &layout.bodies[layout.islands[index].bodies.clone()] {
            let body = bodies.get_mut(id);
            context.arrive(id, body, (Spatial::ZERO, body.rotation, body.velocity));
        }
        for edge in
            layout.contacts[layout.edges_of(&group.contact_colors)].iter().filter(|it| it.island as usize == index)
        {
            let (pair, place) = edge.constraint;
            context.pairs.get_mut(pair).manifolds[place as usize].forget_forces();
        }
        for edge in layout.joints[layout.edges_of(&group.joint_colors)].iter().filter(|it| it.island as usize == index)
        {
            let joint = context.joints.get_mut(edge.constraint);
            joint.reaction = Spatial::ZERO;
            joint.rows.iter_mut().for_each(|row| row.force = 0.0);
        }
    }
    context.bodies = bodies;
}

/// Whether the direct solver is to take an island's step again.
pub fn is_strained<D: Dimension>(context: &Context<D>, index: usize) -> bool {
    let island = &context.layout.islands[index];
    let review = &context.reviews[index];
    let was_direct = || context.bodies.at(island.bodies.start).was_solved_directly;
    let is_overloaded = review.load_strain() > 1.0 || review.load_strain() > HYSTERESIS && was_direct();
    let has_erred = review.strain.get() > 1.0
        || review.closing.get() > 1.0 && island.has_few_loops()
        || review.rebound.get() > 1.0 && review.is_powered.is_raised();
    has_erred && island.suits_direct_solver() || is_overloaded && island.bears_load_directly()
}
