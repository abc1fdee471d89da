//! Impacts that are hard enough to report, whether or not their colliders already touched.

use std::collections::BTreeSet;

use smallvec::SmallVec;

use super::{Contacts, Manifold, Pair, Pairs, Touch};
use crate::base::ColliderId;
use crate::base::tuning::{ALIKE_COSINE, RESTITUTION_THRESHOLD};
use crate::math::{Dimension, Linear};
use crate::model::Model;

#[derive(Clone, Default)]
pub struct Impacts<D: Dimension> {
    /// The colliders that have an impact threshold.
    listeners: BTreeSet<ColliderId>,
    /// The impacts of the last step, sorted by their colliders.
    last: Vec<Touch<D>>,
}

impl<D: Dimension> Contacts<D> {
    /// Updates the set of listeners after a collider has been added, edited or removed.
    pub fn note_impact_threshold(&mut self, model: &Model<D>, id: ColliderId) {
        if model.colliders.get(id).is_some_and(|collider| collider.options.impact_threshold.is_some()) {
            self.impacts.listeners.insert(id);
        } else {
            self.impacts.listeners.remove(&id);
        }
    }

    /// Reports the impacts of the step that has just been solved.
    pub fn report_impacts(&mut self, model: &Model<D>, report: impl FnMut(Touch<D>)) {
        let Impacts { listeners, last } = &mut self.impacts;
        let count = last.len();
        for &id in listeners.iter() {
            for &(pair, other) in &model.colliders[id].pairs {
                let other = model.colliders.id_of(other);
                let is_others_turn = other < id && listeners.contains(&other);
                if self.pairs.is_awake(pair) && !is_others_turn {
                    self.pairs[pair].list_impacts(model, &self.pairs, last);
                }
            }
        }
        last[count..].sort_by_key(|touch| touch.colliders);
        let (old, fresh) = last.split_at(count);
        // An impact that begins just as a step ends is finished in the next, and must not be reported twice.
        let is_rest_of_impact = |touch: &Touch<D>| {
            let earlier = &old[old.partition_point(|it| it.colliders < touch.colliders)..];
            let mut earlier = earlier.iter().take_while(|it| it.colliders == touch.colliders);
            earlier.any(|it| it.normal.dot(touch.normal) > ALIKE_COSINE && it.approach_speed > touch.approach_speed)
        };
        fresh.iter().copied().filter(|touch| !is_rest_of_impact(touch)).for_each(report);
        last.drain(..count);
    }
}

impl<D: Dimension> Pair<D> {
    fn list_impacts(&self, model: &Model<D>, pairs: &Pairs<D>, impacts: &mut Vec<Touch<D>>) {
        // A resting weight also gives an impulse in every step, but has no approach speed.
        let is_struck = |manifold: &Manifold<D>| {
            manifold.impulse > 0.0 && manifold.approach_speed > RESTITUTION_THRESHOLD * model.settings.length_unit
        };
        let manifolds: SmallVec<[_; 4]> = pairs.manifolds_of(self).filter(is_struck).collect();
        let mut struck: SmallVec<[_; 4]> = manifolds.iter().collect();
        while let Some(&hardest) = struck.iter().max_by(|a, b| a.impulse.total_cmp(&b.impulse)) {
            let is_alike =
                |other: &Manifold<D>| std::ptr::eq(other, hardest) || other.normal.dot(hardest.normal) > ALIKE_COSINE;
            let impulse = struck.iter().filter(|it| is_alike(it)).map(|it| it.impulse).sum();
            struck.retain(|it| !is_alike(it));
            let mut thresholds = self.colliders.iter().filter_map(|&id| model.colliders[id].options.impact_threshold);
            if thresholds.any(|threshold| impulse >= threshold) {
                impacts.push(Touch { impulse, ..self.touch_at(hardest, model) });
            }
        }
    }
}
