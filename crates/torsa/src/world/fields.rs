//! Adding and removing force fields.

use super::World;
use crate::base::{BodyId, FieldId, InputError};
use crate::math::Dimension;
use crate::model::ForceField;

impl<D: Dimension> World<D> {
    /// Adds a field that acts on these bodies or, with `None`, on every dynamic body.
    ///
    /// ```
    /// # use torsa::glam::*;
    /// # use torsa::*;
    /// # let mut world = World::<Dim2>::default();
    /// let bob = world.add_body(BodyKind::Dynamic, Pose::IDENTITY, 0)?;
    /// let spring = ForceField::Spring { anchor: Some(Vec2::ZERO), stiffness: 100.0, damping: 20.0, rest_length: 0.0 };
    /// world.add_field(spring, Some(&[bob]))?;
    /// (0..128).for_each(|_| world.step(1.0 / 64.0, &SingleThread));
    /// assert!((world.body(bob).unwrap().pose().position.y + 0.0981).abs() < 1e-3);
    /// # Ok::<(), InputError>(())
    /// ```
    pub fn add_field(&mut self, field: ForceField<D>, bodies: Option<&[BodyId]>) -> Result<FieldId, InputError> {
        field.check(bodies)?;
        self.finish_step();
        let mut bodies = bodies.map(<[_]>::to_vec);
        if let Some(list) = &mut bodies {
            list.iter().try_for_each(|&id| self.editable(id).map(|_| ()))?;
            list.sort_unstable();
            list.dedup();
        }
        let id = self.model.fields.add(field, bodies.clone());
        bodies.iter().flatten().for_each(|&body| self.model.bodies[body].record_mut().fields.push(id));
        self.wake_subjects(bodies.as_deref());
        Ok(id)
    }

    /// Changes what a field does to the bodies that it acts on.
    pub fn set_field(&mut self, id: FieldId, field: ForceField<D>) -> Result<(), InputError> {
        self.finish_step();
        let entry = self.model.fields.get(id).ok_or_else(|| InputError::missing("force field"))?;
        field.check(entry.bodies.as_deref())?;
        let bodies = entry.bodies.clone();
        self.model.fields.set_law(id, field);
        self.wake_subjects(bodies.as_deref());
        Ok(())
    }

    /// Removes a field. Returns whether it existed.
    pub fn remove_field(&mut self, id: FieldId) -> bool {
        self.finish_step();
        let Some(field) = self.model.fields.remove(id) else { return false };
        field
            .bodies
            .iter()
            .flatten()
            .for_each(|&body| self.model.bodies[body].record_mut().fields.retain(|&other| other != id));
        self.wake_subjects(field.bodies.as_deref());
        true
    }

    /// The field with this id, if it exists, and the bodies that it is limited to, in order of id.
    pub fn field(&self, id: FieldId) -> Option<(&ForceField<D>, Option<&[BodyId]>)> {
        self.model.fields.get(id).map(|field| (&field.law, field.bodies.as_deref()))
    }

    /// Every field, with the bodies that it is limited to.
    pub fn fields(&self) -> impl Iterator<Item = (FieldId, &ForceField<D>, Option<&[BodyId]>)> {
        self.model.fields.iter().map(|(id, field)| (id, &field.law, field.bodies.as_deref()))
    }

    fn wake_subjects(&mut self, bodies: Option<&[BodyId]>) {
        match bodies {
            Some(list) => list.iter().for_each(|&id| {
                self.graph.note_body(id);
                self.wake_movable(id);
            }),
            None => self.wake_all(),
        }
    }
}
