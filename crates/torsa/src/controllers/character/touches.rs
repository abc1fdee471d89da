//! What characters touch. They keep a skin clear around them, so no contact says so.
//!
//! Two colliders touch while a contact or a character says that they do, and events come only when that changes.

use std::collections::{BTreeMap, BTreeSet};

use super::list::Presence;
use crate::base::ColliderId;
use crate::contacts::{Pairs, Touch, TouchChange};
use crate::controllers::Slider;
use crate::geometry::shape::ShapePart;
use crate::math::{Dimension, Linear};
use crate::model::{Collider, Model};
use crate::query::{Hit, QueryView};

/// In skins. A touch ends further out than it begins, so that it does not flicker.
const TOUCH_GAP: f32 = 1.5;
const RELEASE_GAP: f32 = 3.0;

/// Each is listed both ways round.
#[derive(Clone, Default)]
pub struct CharacterTouches(BTreeMap<ColliderId, BTreeSet<ColliderId>>);

impl CharacterTouches {
    #[inline]
    pub fn holds(&self, [a, b]: [ColliderId; 2]) -> bool {
        self.0.get(&a).is_some_and(|others| others.contains(&b))
    }

    pub fn of(&self, id: ColliderId) -> impl Iterator<Item = ColliderId> {
        self.0.get(&id).into_iter().flatten().copied()
    }

    fn set(&mut self, [a, b]: [ColliderId; 2], is_touching: bool) {
        for [own, other] in [[a, b], [b, a]] {
            let others = self.0.entry(own).or_default();
            if is_touching {
                others.insert(other);
            } else if others.remove(&other) && others.is_empty() {
                self.0.remove(&own);
            }
        }
    }

    pub(super) fn end_all_of<D: Dimension>(
        &mut self,
        model: &Model<D>,
        id: ColliderId,
        mut report: impl FnMut(TouchChange<D>),
    ) {
        for other in self.of(id).collect::<Vec<_>>() {
            self.set([id, other], false);
            report(TouchChange::Ended(Touch::between(model, [id, other])));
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
        let is_news = |ids: [ColliderId; 2]| view.model.pair_of(ids).is_none_or(|pair| !pairs[pair].is_touching);
        let mut found = Vec::new();
        for presence in characters.filter(|it| it.met.is_some() && view.model.colliders.get(it.collider).is_some()) {
            let first = found.len();
            self.for_each_touched(view, presence, dt, |hit| found.push((presence, *hit)));
            for (presence, hit) in &found[first..] {
                let ids = [presence.collider, hit.collider];
                if !self.holds(ids) {
                    self.set(ids, true);
                    is_news(ids).then(|| report(TouchChange::Started(touch(view.model, presence, hit))));
                }
            }
        }
        let in_order = |(presence, hit): &(&Presence<D>, Hit<D>)| {
            [presence.collider.min(hit.collider), presence.collider.max(hit.collider)]
        };
        let mut lasting: Vec<_> = found.iter().map(in_order).collect();
        lasting.sort_unstable();
        let known = self.0.iter().flat_map(|(&a, others)| others.iter().map(move |&b| [a, b]));
        for ids in known.filter(|ids| ids[0] < ids[1] && lasting.binary_search(ids).is_err()).collect::<Vec<_>>() {
            self.set(ids, false);
            is_news(ids).then(|| report(TouchChange::Ended(Touch::between(view.model, ids))));
        }
    }

    /// What it met on its way, and what it has ended beside.
    fn for_each_touched<D: Dimension>(
        &self,
        view: QueryView<D>,
        presence: &Presence<D>,
        dt: f32,
        mut visit: impl FnMut(&Hit<D>),
    ) {
        let met = presence.met.iter().flat_map(|met| met.all());
        met.filter(|hit| view.model.colliders.get(hit.collider).is_some()).for_each(&mut visit);
        let own = &view.model.colliders[presence.collider];
        let filter = |other: &Collider<D>| view.model.blocks(own, other);
        let slider = Slider::of_collider(view, dt, own, &filter);
        let (release_gap, stride) = (RELEASE_GAP * slider.skin, presence.intent * dt);
        view.find_nearby(slider.shape, slider.pose, release_gap + stride.length(), &filter, &mut |hit| {
            // What it pushes along gets up to a stride ahead.
            let is_kept = hit.distance <= release_gap - stride.dot(hit.normal).min(0.0);
            let is_near =
                hit.distance <= TOUCH_GAP * slider.skin || is_kept && self.holds([presence.collider, hit.collider]);
            if is_near && slider.is_solid(&hit) {
                visit(&hit);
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
