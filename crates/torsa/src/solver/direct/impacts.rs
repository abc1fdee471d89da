//! Bounces, at the time that they happen, through all the joints and contacts that the blow reaches.
//!
//! Poisson's model: find the impulses that just stop the approach, then give the share e of them again. Friction
//! follows, and can only take energy away, so no bounce adds any unless e is above 1.

use super::contact::Share;
use super::row::Stage;
use super::{DirectSolver, Problem};
use crate::math::Dimension;

/// Bounces of one island in one step, after which its contacts are dead. Ends the rattle of a ball in a wedge.
const MAX_IMPACTS: u32 = 48;

impl<D: Dimension> DirectSolver<D> {
    /// Solves the bounces that are due, and returns the time until the next, or `longest` if that is less.
    pub(super) fn bounce(&mut self, island: &Problem<D>, longest: f32) -> f32 {
        while let Some(restitution) = self.hardest_impact() {
            self.solve_impact(island, restitution);
            self.impacts += 1;
            if self.impacts == MAX_IMPACTS {
                self.contacts.iter_mut().for_each(|contact| contact.restitution = 0.0);
            }
        }
        let contacts = self.contacts.iter_mut();
        contacts.fold(longest, |first, contact| contact.predict_impact(&self.system.rows, &self.bodies, first))
    }

    /// Its coefficient of restitution.
    fn hardest_impact(&self) -> Option<f32> {
        let impacts = (self.contacts.iter())
            .filter_map(|contact| Some((contact.impact_speed(&self.system.rows, &self.bodies)?, contact.restitution)));
        impacts.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, restitution)| restitution)
    }

    /// Contacts with this restitution that are due bounce together.
    fn solve_impact(&mut self, island: &Problem<D>, restitution: f32) {
        let Self { bodies, contacts, system, .. } = self;
        for contact in contacts.iter_mut() {
            let speed = contact.impact_speed(&system.rows, bodies).filter(|_| contact.restitution == restitution);
            contact.share = if contact.restitution == 0.0 { Share::Bearing } else { Share::Waiting };
            if let Some(speed) = speed {
                contact.begin_impact(speed, island, bodies, &mut system.rows);
            }
        }
        system.weigh(bodies, island.ids.len());
        bodies.iter_mut().for_each(|body| body.saved_velocity = body.velocity);
        self.ask(island, Stage::Impact);

        let Self { bodies, contacts, system, .. } = self;
        system.solve(bodies);
        system.rows.iter_mut().for_each(|row| row.impulse *= 1.0 + f64::from(restitution));
        system.apply(bodies);
        if contacts.iter().fold(false, |any, contact| contact.ask_for_friction(&mut system.rows) | any) {
            system.solve(bodies);
        }
        for body in bodies.iter_mut().filter(|body| body.velocity != body.saved_velocity) {
            body.last_bounce = Some((self.elapsed, body.now.motion));
        }
        self.count_impulses(island);
    }
}
