//! Whether a character has room to take another shape, as when it stands up.

use super::Character;
use super::gait::Gait;
use crate::controllers::Slider;
use crate::controllers::slide::SKIN_SLACK;
use crate::geometry::shape::Shape;
use crate::math::{Dimension, Pose};
use crate::model::Collider;
use crate::query::QueryView;

impl<D: Dimension> Character<D> {
    /// The translation with which `shape` fits in place of the collider's shape. The feet stay where they are or, in
    /// the air, the head may instead.
    pub(crate) fn room_for(&self, view: QueryView<D>, own: &Collider<D>, shape: &Shape<D>) -> Option<D::Vector> {
        let view = view.from(view.model.bodies[own.body].center);
        let filter = |other: &Collider<D>| !other.is_one_way && view.model.blocks(own, other);
        let Slider { pose, skin, .. } = Slider::of_collider(view, 0.0, own, &filter);
        let depth = |shape: &Shape<D>, shift: D::Vector| {
            let mut deepest = 0.0f32;
            view.find_nearby(shape, Pose { position: pose.position + shift, ..pose }, 0.0, &filter, &mut |hit| {
                deepest = deepest.max(-hit.distance);
                0.0
            });
            deepest
        };
        let [old, new] = [&own.options.shape, shape].map(|shape| Gait::new(self, shape, pose.rotation));
        let by_head = self.state.floor.is_none().then_some(old.head - new.head);
        let allowed = depth(&own.options.shape, D::Vector::default()) + SKIN_SLACK * skin;
        let mut shifts = [old.feet - new.feet].into_iter().chain(by_head).map(|height| old.up * height);
        shifts.find(|&shift| depth(shape, shift) <= allowed)
    }
}
