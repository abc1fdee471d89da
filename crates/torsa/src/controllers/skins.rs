//! The skins of the bodies that a fluid or a blast has reached. Each is kept until its body's colliders change.

use std::sync::Arc;

use foldhash::HashMap;

use crate::base::BodyId;
use crate::geometry::Skin;
use crate::math::Dimension;
use crate::model::{Body, Colliders};

#[derive(Clone, Default)]
pub struct Skins<D: Dimension>(HashMap<BodyId, Arc<Skin<D>>>);

impl<D: Dimension> Skins<D> {
    pub fn get(&self, id: BodyId) -> Option<&Arc<Skin<D>>> {
        self.0.get(&id)
    }

    /// A new one, which is not kept.
    pub fn make(body: &Body<D>, colliders: &Colliders<D>) -> Arc<Skin<D>> {
        let solid = body.colliders.iter().map(|&id| &colliders[id]).filter(|it| it.has_volume());
        Arc::new(Skin::new(solid.map(|it| (&it.options.shape, it.options.pose))))
    }

    pub fn get_or_make(&mut self, id: BodyId, body: &Body<D>, colliders: &Colliders<D>) -> Arc<Skin<D>> {
        self.0.entry(id).or_insert_with(|| Self::make(body, colliders)).clone()
    }

    pub fn keep(&mut self, skins: impl Iterator<Item = (BodyId, Arc<Skin<D>>)>) {
        self.0.extend(skins);
    }

    pub fn forget(&mut self, id: BodyId) {
        self.0.remove(&id);
    }
}
