//! Bringing joints and force fields up to date. They come last, since they name bodies.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use torsa::{BodyId, InputError, Linear, Pose};

use super::Reconciler;
use crate::components::internal::{FieldComponent, JointComponent};
use crate::{ActsOn, Space};

#[derive(SystemParam)]
pub struct Links<'w, 's, D: Space> {
    joints: Query<'w, 's, &'static mut <D as Space>::Joint>,
    fields: Query<
        'w,
        's,
        (AnyOf<(&'static <D as Space>::ForceField, &'static <D as Space>::CustomField)>, Option<&'static ActsOn>),
    >,
}

impl<D: Space> Reconciler<'_, '_, '_, D> {
    /// Whether it is, or was, a joint or a field.
    pub(super) fn is_link(&mut self, entity: Entity) -> bool {
        let record = self.state.record(entity);
        record.joint.is_some()
            || record.field.is_some()
            || self.ecs.links.joints.contains(entity)
            || self.ecs.links.fields.contains(entity)
    }

    pub(super) fn sync_links(&mut self, mut links: Vec<Entity>) {
        if self.have_bodies_changed {
            links.append(&mut self.state.waiting);
            let listed = std::mem::take(&mut self.state.listed_fields);
            let (stale, sound): (Vec<_>, _) = listed.into_iter().partition(|&entity| self.has_other_subjects(entity));
            self.state.listed_fields = sound;
            links.extend(stale);
            links.retain(|entity| self.state.records.contains_key(entity));
        }
        self.state.in_order(&mut links);
        for entity in links {
            let outcome = self.sync_joint(entity).and(self.sync_field(entity));
            self.conclude(entity, outcome);
        }
        for list in [&mut self.state.waiting, &mut self.state.listed_fields] {
            list.sort_unstable();
            list.dedup();
        }
    }

    fn sync_joint(&mut self, entity: Entity) -> Result<(), InputError> {
        let outcome = self.update_joint(entity);
        if !matches!(outcome, Ok(true))
            && let Some(id) = self.state.record(entity).joint.take()
        {
            self.state.engine.remove_joint(id);
        }
        outcome.map(drop)
    }

    /// Returns whether it holds.
    fn update_joint(&mut self, entity: Entity) -> Result<bool, InputError> {
        let Some(mut joint) =
            self.ecs.links.joints.get_mut(entity).ok().filter(|_| self.ecs.hierarchy.is_enabled(entity))
        else {
            return Ok(false);
        };
        let (first, second) = joint.bodies();
        let state = &mut *self.state;
        // The world is always there.
        let first = first.map_or(Some(None), |first| state.body_of(first).map(Some));
        let Some((first, second)) = first.zip(state.body_of(second)) else {
            state.waiting.push(entity);
            return Ok(false);
        };
        let place = |id: Option<BodyId>| Some((state.engine.body(id?)?.pose(), state.synced[id?.index()].scale));
        let places = [first, Some(second)].map(|id| place(id).unwrap_or((Pose::IDENTITY, D::Vector::splat(1.0))));
        let mut settled = joint.clone();
        settled.settle(places);
        let options = settled.options(places.map(|place| place.1));
        match state.records[&entity].joint {
            Some(id) if state.engine.joint_bodies(id) == Some((first, second)) => {
                state.engine.set_joint(id, options)?
            }
            old => {
                old.map(|id| state.engine.remove_joint(id));
                state.record(entity).joint = Some(state.engine.add_joint(first, second, options, entity.to_bits())?);
            }
        }
        if !joint.is_settled() {
            *joint = settled;
        }
        Ok(true)
    }

    fn subjects(&self, entity: Entity) -> Option<Vec<BodyId>> {
        let mut ids: Vec<_> =
            self.ecs.links.fields.get(entity).ok()?.1?.0.iter().filter_map(|&body| self.state.body_of(body)).collect();
        ids.sort_unstable();
        ids.dedup();
        Some(ids)
    }

    fn has_other_subjects(&self, entity: Entity) -> bool {
        let known = self.state.records.get(&entity).and_then(|record| self.state.engine.field(record.field?));
        known.is_none_or(|(_, bodies)| bodies != self.subjects(entity).as_deref())
    }

    fn sync_field(&mut self, entity: Entity) -> Result<(), InputError> {
        let found = self.ecs.links.fields.get(entity).ok().filter(|_| self.ecs.hierarchy.is_enabled(entity));
        let named = found.and_then(|found| found.1).map(|list| list.0.len());
        let law = found.and_then(|((plain, custom), _)| {
            plain.map(|field| field.to_engine()).or(custom.map(|field| field.clone().into()))
        });
        let has_both = matches!(found, Some(((Some(_), Some(_)), _)));
        let subjects = self.subjects(entity);
        self.state.listed_fields.extend(named.map(|_| entity));
        // A spring between two bodies waits for both.
        let is_waiting = |law: &_| {
            matches!(law, torsa::ForceField::Spring { anchor: None, .. })
                && named == Some(2)
                && subjects.as_ref().is_some_and(|ids| ids.len() < 2)
        };
        let law = law.filter(|law| !has_both && !is_waiting(law));
        if let (Some(law), Some(id)) = (&law, self.state.records[&entity].field)
            && !self.has_other_subjects(entity)
            && self.state.engine.set_field(id, law.clone()).is_ok()
        {
            return Ok(());
        }
        if let Some(id) = self.state.record(entity).field.take() {
            self.state.engine.remove_field(id);
        }
        if has_both {
            return Err(InputError::new("force field", "shares its entity with a custom field", "give each an entity"));
        }
        self.state.record(entity).field =
            law.map(|law| self.state.engine.add_field(law, subjects.as_deref())).transpose()?;
        Ok(())
    }
}
