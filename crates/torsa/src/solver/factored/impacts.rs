//! Bounces, through all the joints and contacts that the impact reaches.
//!
//! Poisson's model: find the impulses that just stop the approach, then give the fraction e of them again. Friction
//! follows, and can only take energy away, so no bounce adds any unless e is above 1. A change Δv that comes τ into the
//! substep is given at its start, with a shift of -τ Δv, which leads to the same place.

use super::contact::{Arrival, FactoredContact, ImpactRole};
use super::row::Stage;
use super::{FactoredIsland, Linkage};
use crate::base::tuning::restitution_rounds;
use crate::graph::FACTORED_WORK;
use crate::math::Dimension;
use crate::solver::context::Context;

impl<D: Dimension> FactoredIsland<D> {
    /// Solves the bounces that are due in the coming substep, earliest first.
    pub fn apply_restitution(&mut self, context: &Context<D>) {
        if self.others.contacts.iter().all(|contact| !contact.strikes) {
            return;
        }
        self.linkage.system.measure_speeds(&self.linkage.nodes);
        for _ in 0..restitution_rounds(FACTORED_WORK * self.others.contacts.len()) {
            if let Some((first, _)) = self.is_adrift.then(|| self.first_arrival()).flatten() {
                self.follow_contacts(first.time);
            }
            let Some((first, restitution)) = self.first_arrival() else { return };
            self.solve_impact(context, first, restitution);
        }
    }

    /// The length of a substep, and how far the velocities lag the positions, in s.
    fn times(&self) -> [f32; 2] {
        [self.linkage.scales.h, if self.linkage.elapsed > 0.0 { self.linkage.last_kick } else { 0.0 }]
    }

    /// The earliest arrival of any contact, with that contact's restitution.
    fn first_arrival(&self) -> Option<(Arrival, f32)> {
        let (Linkage { system, nodes, .. }, times) = (&self.linkage, self.times());
        let of_contact =
            |it: &FactoredContact<D>| Some((it.first_arrival(&system.rows, nodes, times)?, it.restitution));
        self.others.contacts.iter().filter_map(of_contact).min_by(|a, b| a.0.time.total_cmp(&b.0.time))
    }

    /// Solves one bounce. Contacts with this restitution that strike within a touch distance of the first bounce
    /// together.
    fn solve_impact(&mut self, context: &Context<D>, first: Arrival, restitution: f32) {
        let (times, pattern) = (self.times(), self.linkage.pattern(context));
        let Self { linkage, others, .. } = self;
        others.ask(linkage, context, Stage::Impact);
        let Linkage { nodes, system, scales, elapsed, .. } = linkage;
        for contact in &mut others.contacts {
            let is_together = |it: &Arrival| (it.time - first.time) * it.speed <= scales.touch_distance();
            contact.impact_role = if contact.restitution == 0.0 { ImpactRole::Bearing } else { ImpactRole::Waiting };
            if let Some(arrival) = contact.first_arrival(&system.rows, nodes, times).filter(is_together)
                && contact.restitution == restitution
            {
                contact.impact_role = ImpactRole::Struck;
                if contact.bounce_time.replace(*elapsed + first.time).is_none() {
                    contact.approach_speed = arrival.speed;
                }
            }
            contact.ask_impact(first.time, times, scales, nodes, &mut system.rows);
        }
        nodes.iter_mut().for_each(|node| node.saved_velocity = node.velocity);
        system.guess_states();
        others.solve(linkage, context, Stage::Impact);

        let Linkage { nodes, system, scales, .. } = linkage;
        system.rows.iter_mut().for_each(|row| row.impulse *= 1.0 + f64::from(restitution));
        system.apply(nodes, pattern);
        if others.contacts.iter().fold(false, |any, it| it.ask_impact_friction(scales, &mut system.rows) | any) {
            system.guess_states();
            // No joint may break now: the normal impulses stay, and would fling the body that it let go of.
            others.solve_unbroken(linkage, context, Stage::Impact);
        }
        for node in &mut linkage.nodes {
            node.shift = node.shift + (node.saved_velocity - node.velocity) * first.time;
        }
        self.count_impulses(context);
    }
}
