//! Bringing a fluid up to date.

use bevy::prelude::*;
use torsa::{InputError, Layers, Linear};

use super::Reconciler;
use crate::components::internal::FluidComponent;
use crate::sync::frame::Frame;

use crate::{CollisionLayers, Space};

pub type Fluids<'w, 's, D> = Query<
    'w,
    's,
    (&'static <D as Space>::Fluid, Option<&'static <D as Space>::Waves>, Option<&'static CollisionLayers>),
>;

impl<D: Space> Reconciler<'_, '_, '_, D> {
    /// Whether an entity is or was a fluid.
    pub(super) fn is_fluid(&self, entity: Entity) -> bool {
        self.ecs.fluids.contains(entity) || self.state.fluids.contains_key(&entity)
    }

    pub(super) fn sync_fluid(&mut self, entity: Entity) -> Result<(), InputError> {
        if self.ecs.fluids.contains(entity) {
            self.note_ancestors(entity);
        }
        let hierarchy = &self.ecs.hierarchy;
        let wanted =
            self.ecs.fluids.get(entity).ok().filter(|_| hierarchy.is_enabled(entity)).map(|(own, waves, layers)| {
                let parent = hierarchy.parent_frame(self.state, entity, None, Frame::IDENTITY);
                let (pose, scale) = parent.child(&hierarchy.local(self.state, entity)).split::<D>();
                let mut fluid = own.to_engine();
                (fluid.pose, fluid.size) = (pose, fluid.size * scale.map_each(f32::abs));
                fluid.carrier = hierarchy.owner(entity).and_then(|owner| self.state.body_in(self.slot, owner));
                fluid.waves = waves.map(|waves| (**waves).clone());
                fluid.layers = layers
                    .map_or(fluid.layers, |it| Layers { member_of: it.member_of, collides_with: it.collides_with });
                fluid
            });
        let engine = &mut self.state.worlds[self.slot].engine;
        if let (Some(fluid), Some(&id)) = (&wanted, self.state.fluids.get(&entity))
            && engine.set_fluid(id, fluid.clone()).is_ok()
        {
            return Ok(());
        }
        self.state.fluids.remove(&entity).map(|id| engine.remove_fluid(id));
        self.state.fluids.extend(wanted.map(|fluid| engine.add_fluid(fluid)).transpose()?.map(|id| (entity, id)));
        Ok(())
    }
}
