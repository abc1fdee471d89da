//! What the graph is built from.

use std::cell::Cell;

use super::nodes::Nodes;
use crate::base::tuning::{BOUNCE_SPEED, LEAST_BLOW_SPEED};
use crate::base::{BodyId, PairId};
use crate::contacts::{Manifold, Pairs};
use crate::math::{Dimension, Linear};
use crate::model::{Body, Model, Resistances};
use crate::welds::Welds;

pub struct Sources<'a, D: Dimension> {
    pub model: &'a Model<D>,
    pub pairs: &'a Pairs<D>,
    pub welds: &'a Welds<D>,
    pub resistances: &'a Resistances<D>,
    /// The jointed bodies whose velocity has been edited since the last step.
    pub jolted: &'a [BodyId],
    pub dt: f32,
    /// Whether a contact is closing at speed, so that the next step must look for blows again.
    pub expects_blow: Cell<bool>,
}

impl<D: Dimension> Sources<'_, D> {
    /// Where a body, or the root of its cluster, stands in the arena.
    pub fn position(&self, id: BodyId) -> u32 {
        let root = self.welds.cluster_of(&self.model.bodies[id]).map_or(id, |cluster| cluster.members[0]);
        self.model.bodies.position(root) as u32
    }

    /// With all that is welded to it.
    pub fn mass_of(&self, body: &Body<D>) -> f32 {
        self.welds.cluster_of(body).map_or(body.mass(), |cluster| cluster.mass)
    }

    /// The other body's fraction of the mass of both.
    pub fn share_against(&self, bodies: [&Body<D>; 2], side: usize) -> f32 {
        let [own, other] = [side, 1 - side].map(|side| self.mass_of(bodies[side]));
        if other > 0.0 { other / (own + other) } else { 1.0 }
    }

    pub fn manifold(&self, (pair, place): (PairId, u32)) -> &Manifold<D> {
        &self.pairs[pair].manifolds[place as usize]
    }

    pub fn least_blow_speed(&self) -> f32 {
        LEAST_BLOW_SPEED * self.model.settings.length_unit
    }

    /// Whether the bodies at these positions move fast enough to strike a blow.
    #[inline(always)]
    pub fn may_strike(&self, nodes: &Nodes, ends: [u32; 2]) -> bool {
        nodes.get(ends[0]).max_travel + nodes.get(ends[1]).max_travel >= 0.5 * self.least_blow_speed() * self.dt
    }

    /// The speed of the fastest point of a contact that closes in this step, and how many do.
    #[inline]
    pub fn blow_at(&self, contact: (PairId, u32), bodies: [&Body<D>; 2]) -> (f32, u32) {
        let (mut fastest, mut count) = (0f32, 0);
        let (manifold, settings) = (self.manifold(contact), &self.model.settings);
        let gained = settings.gravity.length() * self.dt;
        for point in manifold.points() {
            let speed = -manifold.opening(point.arm, bodies.map(|body| body.velocity));
            if speed > BOUNCE_SPEED * settings.length_unit {
                self.expects_blow.set(true);
                if (speed + gained) * self.dt + self.pairs[contact.0].tolerance > point.gap {
                    (fastest, count) = (fastest.max(speed), count + 1);
                }
            }
        }
        (fastest, count)
    }
}
