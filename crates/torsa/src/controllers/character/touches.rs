//! The colliders that characters touch. A character keeps a skin clear around it, so no contact reports them.
//!
//! Two colliders touch while a contact or a character says that they do, and events are sent only when that changes. An
//! end event names the colliders in the same order as its start event.

use std::collections::BTreeMap;

use super::list::Presence;
use crate::base::ColliderId;
use crate::contacts::{Pairs, Touch, TouchChange};
use crate::controllers::Slider;
use crate::geometry::shape::ShapePart;
use crate::math::{Dimension, Linear};
use crate::model::{Collider, Model};
use crate::query::{Hit, QueryView};

/// The separations at which a touch begins and ends, in skins. The second is larger, so that a touch does not flicker.
const TOUCH_SEPARATION: f32 = 1.5;
const RELEASE_SEPARATION: f32 = 3.0;

/// The touches of characters. Each is listed under both colliders, with the collider that its start event named first.
#[derive(Clone, Default)]
pub struct CharacterTouches(BTreeMap<ColliderId, BTreeMap<ColliderId, ColliderId>>);

impl CharacterTouches {
    #[inline]
    pub fn holds(&self, [a, b]: [ColliderId; 2]) -> bool {
        self.0.get(&a).is_some_and(|others| others.contains_key(&b))
    }

    pub fn of(&self, id: ColliderId) -> impl Iterator<Item = ColliderId> {
        self.0.get(&id).into_iter().flat_map(BTreeMap::keys).copied()
    }

    fn insert(&mut self, [first, second]: [ColliderId; 2]) {
        self.0.entry(first).or_default().insert(second, first);
        self.0.entry(second).or_default().insert(first, first);
    }

    /// Removes a touch, and returns its colliders in the order of its start event.
    fn remove(&mut self, [a, b]: [ColliderId; 2]) -> [ColliderId; 2] {
        let mut first = a;
        for [own, other] in [[a, b], [b, a]] {
            let others = self.0.entry(own).or_default();
            first = others.remove(&other).unwrap_or(first);
            if others.is_empty() {
                self.0.remove(&own);
            }
        }
        if first == a { [a, b] } else { [b, a] }
    }

    pub(super) fn end_all_of<D: Dimension>(
        &mut self,
        model: &Model<D>,
        id: ColliderId,
        mut report: impl FnMut(TouchChange<D>),
    ) {
        for other in self.of(id).collect::<Vec<_>>() {
            report(TouchChange::Ended(Touch::between(model, self.remove([id, other]))));
        }
    }

    pub(super) fn update<'a, D: Dimension>(
        &mut self,
        view: QueryView<D>,
        pairs: &Pairs<D>,
        characters: impl Iterator<Item = &'a Presence<D>>,
        dt: f32,
        mut report: impl FnMut(TouchChange<D>),
    ) {
        let by_contact = |ids| view.model.pair_of(ids).map(|pair| &pairs[pair]).filter(|pair| pair.is_touching);
        let (mut hits, mut lasting) = (Vec::new(), Vec::new());
        for presence in characters.filter(|it| view.model.colliders.get(it.collider).is_some()) {
            self.for_each_touched(view, presence, dt, |hit| hits.push(*hit));
            for hit in hits.drain(..) {
                let ids = [presence.collider, hit.collider];
                lasting.push([ids[0].min(ids[1]), ids[0].max(ids[1])]);
                match by_contact(ids) {
                    _ if self.holds(ids) => {}
                    Some(pair) => self.insert(pair.collider_ids(view.model)),
                    None => {
                        self.insert(ids);
                        report(TouchChange::Started(touch(view.model, presence, &hit)));
                    }
                }
            }
        }
        lasting.sort_unstable();
        // A touch that also has a contact is kept until that ends, since the contact may name the colliders
        // in the other order.
        let is_over = |ids: &[ColliderId; 2]| {
            ids[0] < ids[1] && lasting.binary_search(ids).is_err() && by_contact(*ids).is_none()
        };
        let known = self.0.iter().flat_map(|(&a, others)| others.keys().map(move |&b| [a, b]));
        for ids in known.filter(is_over).collect::<Vec<_>>() {
            report(TouchChange::Ended(Touch::between(view.model, self.remove(ids))));
        }
    }

    /// Visits the surfaces that a character hit during its move, and those that it ended beside.
    fn for_each_touched<D: Dimension>(
        &self,
        view: QueryView<D>,
        presence: &Presence<D>,
        dt: f32,
        mut visit: impl FnMut(&Hit<D>),
    ) {
        presence.met.all().filter(|hit| view.model.colliders.get(hit.collider).is_some()).for_each(&mut visit);
        let own = &view.model.colliders[presence.collider];
        let view = view.from(view.model.bodies[own.body].center);
        let filter = |other: &Collider<D>| view.model.blocks(own, other);
        let slider = Slider::of_collider(view, dt, own, &filter);
        let (release_separation, stride) = (RELEASE_SEPARATION * slider.skin, presence.intent * dt);
        view.find_nearby(slider.shape, slider.pose, release_separation + stride.length(), &filter, &mut |hit| {
            // A body that the character pushes can get up to one stride ahead.
            let is_kept = hit.distance <= release_separation - stride.dot(hit.normal).min(0.0);
            let is_near = hit.distance <= TOUCH_SEPARATION * slider.skin
                || is_kept && self.holds([presence.collider, hit.collider]);
            if is_near && slider.is_solid(&hit) {
                visit(&view.in_world(hit));
            }
            0.0
        });
    }
}

fn touch<D: Dimension>(model: &Model<D>, presence: &Presence<D>, hit: &Hit<D>) -> Touch<D> {
    let other = &model.bodies[model.colliders[hit.collider].body];
    Touch {
        point: hit.point,
        normal: -hit.normal,
        approach_speed: (other.velocity_at(hit.point) - presence.intent).dot(hit.normal).max(0.0),
        parts: [ShapePart::Whole, hit.part],
        ..Touch::between(model, [presence.collider, hit.collider])
    }
}
