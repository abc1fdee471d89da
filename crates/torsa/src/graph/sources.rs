//! What an island is planned from.

use super::demands::Demands;
use super::islands::IslandGraph;
use super::links::{End, Link};
use super::nodes::Nodes;
use crate::base::BodyId;
use crate::base::tuning::{LEAST_IMPACT_SPEED, RESTITUTION_THRESHOLD};
use crate::contacts::{ManifoldId, Pairs};
use crate::math::{Dimension, Linear};
use crate::model::{Body, Model, Resistances};
use crate::welds::Welds;

pub struct Sources<'a, D: Dimension> {
    pub model: &'a Model<D>,
    pub pairs: &'a Pairs<D>,
    pub welds: &'a Welds<D>,
    pub resistances: &'a Resistances<D>,
    pub demands: &'a Demands,
    /// The jointed bodies whose velocity has been edited since the last step, sorted.
    pub jolted: &'a [BodyId],
    pub dt: f32,
}

impl<D: Dimension> Sources<'_, D> {
    /// The body at an end of one of an island's links.
    #[inline]
    pub fn body_at(&self, graph: &IslandGraph, end: End) -> &Body<D> {
        let Model { bodies, ground, .. } = self.model;
        let immovable = || end.immovable_index().and_then(|index| bodies.at_index(index)).map_or(*ground, |it| it.0);
        &bodies[graph.members.get(end.place()).copied().unwrap_or_else(immovable)]
    }

    #[inline(always)]
    pub fn bodies_of(&self, ManifoldId(pair, _): ManifoldId) -> [&Body<D>; 2] {
        self.pairs.note(pair).bodies.map(|id| &self.model.bodies[id])
    }

    /// The mass of a body, with all that is welded to it.
    pub fn mass_of(&self, body: &Body<D>) -> f32 {
        self.welds.cluster_of(body).map_or(body.mass(), |cluster| cluster.mass)
    }

    /// The other body's fraction of the mass of both.
    pub fn mass_fraction_against(&self, bodies: [&Body<D>; 2], side: usize) -> f32 {
        let [own, other] = [side, 1 - side].map(|side| self.mass_of(bodies[side]));
        if other > 0.0 { other / (own + other) } else { 1.0 }
    }

    pub fn least_impact_speed(&self) -> f32 {
        LEAST_IMPACT_SPEED * self.model.settings.length_unit
    }

    /// Whether the bodies at these ends move fast enough to cause an impact.
    #[inline(always)]
    pub fn may_strike(&self, nodes: &Nodes, ends: [End; 2]) -> bool {
        self.is_fast(nodes.get(ends[0]).max_travel + nodes.get(ends[1]).max_travel)
    }

    #[inline(always)]
    fn is_fast(&self, travel: f32) -> bool {
        travel >= 0.5 * self.least_impact_speed() * self.dt
    }

    /// Whether any of these contacts is about to cause an impact.
    pub fn is_any_closing(&self, contacts: &[Link<ManifoldId>]) -> bool {
        contacts.iter().any(|link| {
            let bodies = self.bodies_of(link.constraint);
            self.is_fast(bodies[0].max_travel + bodies[1].max_travel) && self.impact_at(link.constraint, bodies).1 > 0
        })
    }

    /// The highest approach speed among a contact's points that close in this step, and the number of those points.
    #[inline]
    pub fn impact_at(&self, contact: ManifoldId, bodies: [&Body<D>; 2]) -> (f32, u32) {
        let (mut fastest, mut count) = (0f32, 0);
        let (lane, settings) = (self.pairs.lane(contact), &self.model.settings);
        let (gained, tolerance) = (settings.gravity.length() * self.dt, lane.tolerance());
        for (separation, parting_speed) in lane.openings(bodies.map(|body| body.velocity)) {
            let speed = -parting_speed;
            let closes = (speed + gained) * self.dt + tolerance > separation;
            if closes & (speed > RESTITUTION_THRESHOLD * settings.length_unit) {
                (fastest, count) = (fastest.max(speed), count + 1);
            }
        }
        (fastest, count)
    }
}
