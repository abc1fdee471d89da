//! The public views through which a user reads and edits contacts.

use super::Contacts;
use super::collide::Sides;
use super::lanes::{Lane, LaneStore, Surface};
use super::narrow_phase::PairLists;
use super::pair::{Pair, Solidity};
use super::pairs::Pairs;
use super::recycling::Recycling;
use crate::base::{ColliderId, InputError, PairId, Short};
use crate::geometry::shape::ShapePart;
use crate::math::{Dimension, check, invert_or_zero};
use crate::model::{Coefficients, Model};

/// Where two colliders touch along one normal.
#[derive(Clone, Copy)]
pub struct Contact<'a, D: Dimension> {
    model: &'a Model<D>,
    pair: &'a Pair<D>,
    lane: Lane<'a, D>,
    /// The sign of the normal: -1 if the colliders are in the opposite order to the pair's, and otherwise 1.
    sign: f32,
    dt: f32,
}

impl<D: Dimension> std::fmt::Debug for Contact<'_, D> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let mut fields = formatter.debug_struct("Contact");
        fields.field("colliders", &self.colliders()).field("normal", &self.normal());
        fields.field("points", &self.points().collect::<Vec<_>>()).finish()
    }
}

/// One point of a [`Contact`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ContactPoint<D: Dimension> {
    /// The position in world space, in m.
    pub position: D::Vector,
    /// The separation along the normal, in m. It is negative where the colliders overlap.
    #[doc(alias("gap", "penetration", "depth"))]
    pub separation: f32,
    /// The normal force at the end of the last step, in N.
    pub force: f32,
}

impl<'a, D: Dimension> Contact<'a, D> {
    /// The two colliders.
    pub fn colliders(&self) -> [ColliderId; 2] {
        self.in_order(self.pair.collider_ids(self.model))
    }

    /// The part of each collider's shape. Coplanar facets or cells of one material make one contact, which names one of
    /// them.
    pub fn parts(&self) -> [ShapePart; 2] {
        self.in_order(self.pair.parts_of(&self.pair.manifold_in(self.lane), self.model))
    }

    fn in_order<T>(&self, [a, b]: [T; 2]) -> [T; 2] {
        if self.sign > 0.0 { [a, b] } else { [b, a] }
    }

    /// The normal, from the first collider towards the second.
    pub fn normal(&self) -> D::Vector {
        self.lane.normal() * self.sign
    }

    /// The mean normal force over the last step, in N. It is zero within a [`ContactEdit`].
    pub fn normal_force(&self) -> f32 {
        self.lane.impulse() * invert_or_zero(self.dt)
    }

    /// The friction force on the second collider at the end of the last step, in N.
    pub fn friction_force(&self) -> D::Vector {
        self.lane.get().friction.linear * self.sign
    }

    /// The contact points: up to two in 2D, and up to four in 3D.
    pub fn points(&self) -> impl Iterator<Item = ContactPoint<D>> + use<'a, D> {
        let origin = Sides::of(self.pair, self.model).bodies[1].center;
        self.lane.points().map(move |p| ContactPoint {
            position: (origin + p.arm).rounded(),
            separation: p.separation,
            force: p.force,
        })
    }
}

/// Two colliders that touch or are about to. Changes last for one step.
pub struct ContactEdit<'a, D: Dimension> {
    id: PairId,
    pair: &'a mut Pair<D>,
    recycling: &'a mut Recycling<D>,
    lanes: &'a LaneStore<D>,
    lists: &'a mut PairLists,
    tags: [u64; 2],
    body_tags: [u64; 2],
    model: &'a Model<D>,
}

impl<D: Dimension> ContactEdit<'_, D> {
    /// The colliders' tags.
    pub fn tags(&self) -> [u64; 2] {
        self.tags
    }

    /// The tags of the colliders' bodies.
    pub fn body_tags(&self) -> [u64; 2] {
        self.body_tags
    }

    /// The contacts at which the colliders touch, or are about to.
    pub fn contacts(&self) -> impl Iterator<Item = Contact<'_, D>> {
        let (model, pair) = (self.model, &*self.pair);
        pair.lanes_in(self.lanes).map(move |lane| Contact { model, pair, lane, sign: 1.0, dt: 0.0 })
    }

    /// The combined coefficients of the two materials, at the first contact.
    pub fn coefficients(&self) -> Coefficients {
        // A pair that has been rejected still has its lanes.
        self.lanes.lane(self.pair.lane_id(0)).surface().coefficients
    }

    /// Lets the colliders pass through each other, with no event. Continuous collision may still hold back a fast body
    /// that had no contact to reject, so use layers for colliders that must never collide.
    pub fn reject(&mut self) {
        self.pair.manifold_count = 0;
        self.pair.solidity = Solidity::Rejected;
        self.recycling.expire();
        self.lists.changed.push(self.id);
        self.lists.touch_changes.push(self.id);
    }

    /// Uses these coefficients in place of those combined from the materials.
    pub fn set_coefficients(&mut self, coefficients: Coefficients) -> Result<(), InputError> {
        coefficients.check()?;
        self.change_surfaces(|surface| Surface { coefficients, ..surface });
        Ok(())
    }

    /// Makes friction drag the second collider along the first at this velocity, in m/s.
    pub fn set_surface_velocity(&mut self, velocity: D::Vector) -> Result<(), InputError> {
        check::finite("surface velocity", velocity)?;
        self.pair.make_extras().surface_velocity = -velocity;
        self.change_surfaces(|surface| Surface { is_unusual: true, ..surface });
        Ok(())
    }

    fn change_surfaces(&mut self, change: impl Fn(Surface) -> Surface) {
        let lanes = (0..self.pair.lane_count() as u16).map(|place| self.lanes.lane(self.pair.lane_id(place)));
        lanes.for_each(|lane| lane.set_surface(change(lane.surface())));
        self.lists.edited.push(self.id);
    }
}

impl<D: Dimension> Contacts<D> {
    /// Restores the surface properties of the pairs that a hook changed in the last step.
    pub(super) fn undo_edits(&mut self, model: &Model<D>) {
        for id in self.lists.edited.drain(..) {
            // The id may have been reused for another pair, which this does not harm.
            if let Some(sides) = self.pairs.get(id).map(|pair| Sides::of(pair, model)) {
                self.pairs.edit(id, |editor| editor.learn_surfaces(&sides));
            }
        }
    }

    /// Calls `hook` for each awake pair that has a contact.
    pub fn edit(&mut self, model: &Model<D>, mut hook: impl FnMut(&mut ContactEdit<D>)) {
        let (ids, pairs, recycling_states) = self.pairs.arena.awake_noted();
        for ((&id, pair), recycling) in
            ids.iter().zip(pairs).zip(recycling_states).filter(|((_, pair), _)| pair.manifold_count > 0)
        {
            let Sides { bodies, colliders, .. } = Sides::of(pair, model);
            hook(&mut ContactEdit {
                id,
                pair,
                recycling,
                lanes: &self.pairs.lanes,
                lists: &mut self.lists,
                tags: colliders.map(|collider| collider.tag),
                body_tags: bodies.map(|body| body.tag),
                model,
            });
        }
    }
}

impl<D: Dimension> Pairs<D> {
    /// The touching contacts of a pair after a step of `dt`, with `first` as their first collider.
    pub fn contacts<'a>(
        &'a self,
        model: &'a Model<D>,
        (pair, first): (&'a Pair<D>, Short<ColliderId>),
        dt: f32,
    ) -> impl Iterator<Item = Contact<'a, D>> {
        let sign = if first == pair.colliders[0] { 1.0 } else { -1.0 };
        self.lanes_of(pair).filter(|lane| lane.is_touching()).map(move |lane| Contact { model, pair, lane, sign, dt })
    }
}
