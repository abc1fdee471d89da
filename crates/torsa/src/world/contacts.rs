//! Reading contacts, and altering them before they are solved.

use super::World;
use super::step::Phase;
use crate::base::ColliderId;
use crate::contacts::{Contact, ContactEdit};
use crate::math::Dimension;
use crate::model::Collider;

impl<D: Dimension> World<D> {
    /// Every contact that touches.
    pub fn contacts(&self) -> impl Iterator<Item = Contact<'_, D>> {
        let pairs = self.contacts.pairs();
        pairs.iter().flat_map(|(_, pair)| pairs.contacts(&self.model, (pair, pair.colliders[0]), self.clock.dt))
    }

    /// The contacts that touch a collider, each with that collider first.
    pub fn contacts_of(&self, id: ColliderId) -> impl Iterator<Item = Contact<'_, D>> {
        let (pairs, own) = (self.contacts.pairs(), self.model.colliders.get(id).into_iter().flat_map(|it| &it.pairs));
        own.flat_map(move |entry| pairs.contacts(&self.model, (&pairs[entry.0], id.into()), self.clock.dt))
    }

    /// The colliders that touch this one, or overlap it if either is a sensor.
    /// Each has had a start event and no end event yet.
    pub fn touching(&self, id: ColliderId) -> impl Iterator<Item = ColliderId> {
        let pairs = self.model.colliders.get(id).into_iter().flat_map(|collider| &collider.pairs);
        let by_contact = pairs.filter(|entry| self.contacts.pairs()[entry.0].is_touching);
        by_contact
            .map(|entry| self.model.colliders.id_of(entry.1))
            .filter(move |&other| !self.characters.touches().holds([id, other]))
            .chain(self.characters.touches().of(id))
    }

    /// Whether two colliders block each other, given their layers, their bodies and the joints between those bodies.
    /// A sensor blocks nothing.
    pub fn can_collide(&self, first: ColliderId, second: ColliderId) -> bool {
        let (Some(a), Some(b)) = (self.collider(first), self.collider(second)) else { return false };
        let stops_character =
            |own: &Collider<D>, other| self.model.bodies[own.body].design.is_character && self.model.blocks(own, other);
        !a.options.sensor
            && !b.options.sensor
            && (self.model.can_meet(a, b) || stops_character(a, b) || stops_character(b, a))
    }

    /// Calls `hook` on each contact of an awake body. It does nothing except between [`detect`](Self::detect) and
    /// [`integrate`](Self::integrate).
    pub fn edit_contacts(&mut self, hook: impl FnMut(&mut ContactEdit<D>)) {
        if self.phase == Phase::Integrate {
            self.contacts.edit(&self.model, hook);
        }
    }
}
