//! Finding the bodies that may have gone through a movable one, because either was knocked off its predicted path.
//!
//! When two crates fall together, the upper has no contact with the lower, which then lands. The faster body of such a
//! pair is swept against the slower. If the sweep holds it back, it counts as knocked too, and the body behind it is
//! swept next.

use crate::base::BodyId;
use crate::contacts::{Contacts, PairKind};
use crate::math::{Dimension, Linear};
use crate::model::{Body, Model};

impl<D: Dimension> Body<D> {
    /// Whether the body missed its predicted position by more than half the width of its thinnest collider.
    #[inline(always)]
    pub(crate) fn is_knocked(&self) -> bool {
        self.deviation > self.design.thickness
    }

    /// Whether either body was knocked, this one is the faster, and dominance lets the other stop it. Their order in
    /// the array of bodies breaks a tie.
    #[inline(always)]
    pub(super) fn may_overtake(&self, other: &Self) -> bool {
        let rank = |body: &Self| (body.motion.linear.length_squared(), std::ptr::from_ref(body));
        (self.is_knocked() || other.is_knocked())
            && rank(self) > rank(other)
            && self.design.options.dominance <= other.design.options.dominance
    }
}

impl<D: Dimension> Contacts<D> {
    /// Drains `knocked`, and adds to `due` each of those bodies and their neighbours that may have overtaken another.
    pub fn list_overtakers(&self, model: &Model<D>, knocked: &mut Vec<BodyId>, due: &mut Vec<BodyId>) {
        for pair in knocked.drain(..).flat_map(|id| model.pairs_of(id)) {
            let recycling = self.pairs.note(pair);
            if let PairKind::Mutual | PairKind::OneSided = recycling.kind {
                let [a, b] = recycling.bodies;
                let overtakes = |&[own, other]: &[_; 2]| {
                    model.bodies[own].may_overtake(&model.bodies[other]) && model.bodies[own].joints().is_empty()
                };
                due.extend([[a, b], [b, a]].into_iter().find(overtakes).map(|[own, _]| model.bodies.id_of(own)));
            }
        }
    }
}
