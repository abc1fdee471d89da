//! The skins of the bodies that a fluid or a blast has reached. Each is kept until its body's colliders change.

use std::sync::Arc;

use foldhash::HashMap;

use crate::base::BodyId;
use crate::geometry::Skin;
use crate::geometry::shape::Shape;
use crate::math::{Dimension, Pose};
use crate::model::{Bodies, Body, Colliders};

#[derive(Clone, Default)]
pub struct Skins<D: Dimension>(HashMap<BodyId, Arc<Skin<D>>>);

impl<D: Dimension> Skins<D> {
    pub fn get(&self, id: BodyId) -> Option<&Arc<Skin<D>>> {
        self.0.get(&id)
    }

    /// Makes a skin without caching it.
    pub fn make(body: &Body<D>, colliders: &Colliders<D>) -> Arc<Skin<D>> {
        Arc::new(Skin::new(solids_of(body, colliders)))
    }

    /// Returns each body's skin, making those that are missing.
    /// Successive bodies mostly have the same shape, and then share one.
    pub fn get_or_make_all(
        &mut self,
        ids: &[BodyId],
        bodies: &Bodies<D>,
        colliders: &Colliders<D>,
    ) -> Vec<(BodyId, Arc<Skin<D>>)> {
        let solids = |id: BodyId| solids_of(&bodies[id], colliders);
        let mut skins: Vec<(BodyId, Arc<Skin<D>>)> = Vec::with_capacity(ids.len());
        for &id in ids {
            let make = || match skins.last() {
                Some((last, skin)) if solids(*last).eq(solids(id)) => skin.clone(),
                _ => Self::make(&bodies[id], colliders),
            };
            let skin = self.0.entry(id).or_insert_with(make).clone();
            skins.push((id, skin));
        }
        skins
    }

    pub fn keep(&mut self, skins: impl Iterator<Item = (BodyId, Arc<Skin<D>>)>) {
        self.0.extend(skins);
    }

    pub fn forget(&mut self, id: BodyId) {
        self.0.remove(&id);
    }
}

fn solids_of<'a, D: Dimension>(
    body: &'a Body<D>,
    colliders: &'a Colliders<D>,
) -> impl Iterator<Item = (&'a Shape<D>, Pose<D>)> + Clone {
    let solid = body.colliders().iter().map(|&id| &colliders[id]).filter(|it| it.has_volume());
    solid.map(|it| (&it.options.shape, it.options.pose))
}
