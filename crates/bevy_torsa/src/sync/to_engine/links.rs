//! Syncing joints, fields, fluids and vehicles. They name bodies or act on them, and so come last.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use torsa::PrecisePoint;
use torsa::{BodyId, InputError, Linear, Pose, Rotation};

use super::Reconciler;
use crate::components::internal::{FieldComponent, JointComponent};
use crate::debug::problems::Source;
use crate::sync::membership::across_worlds;
use crate::sync::{Hierarchy, Simulation, State};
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

impl<D: Space> Links<'_, '_, D> {
    /// The bodies that decide a link's world: a joint's second body, or the ones that a field acts on.
    pub fn named_bodies(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        let jointed = self.joints.get(entity).ok().map(|joint| joint.bodies().1);
        let listed = self.fields.get(entity).ok().and_then(|found| found.1);
        jointed.into_iter().chain(listed.into_iter().flat_map(|list| list.0.iter().copied()))
    }
}

/// Whether an entity is below a body, and has never been one itself.
fn is_part<D: Space>(hierarchy: &Hierarchy<D>, state: &State<D>, entity: Entity) -> bool {
    hierarchy.owner(entity).is_some_and(|owner| owner != entity)
        && state.records.get(&entity).is_none_or(|it| !it.was_body)
}

fn names_a_part(field: &'static str) -> InputError {
    InputError::new(field, "names a part of a body", "name the entity that has the rigid body")
}

impl<D: Space> Reconciler<'_, '_, '_, D> {
    /// Whether an entity is or was a joint, a field, a fluid or a part of a vehicle.
    pub(super) fn is_link(&mut self, entity: Entity) -> bool {
        #[cfg(feature = "3d")]
        if self.is_vehicle_part(entity) {
            return true;
        }
        let record = self.state.record(entity);
        record.joint.is_some()
            || record.field.is_some()
            || self.ecs.links.joints.contains(entity)
            || self.ecs.links.fields.contains(entity)
            || self.is_fluid(entity)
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
        #[cfg(feature = "3d")]
        self.mount_wheels(&mut links);
        self.state.in_order(&mut links);
        if links.is_empty() {
            return;
        }
        // Any of these joints may be one that a gear needs, so every gear is synced again, after them.
        let (mut gears, others): (Vec<_>, Vec<_>) = links.into_iter().partition(|&entity| self.is_gear(entity));
        gears.extend(std::mem::take(&mut self.state.gears).into_iter().filter(|&entity| self.is_gear(entity)));
        self.state.in_order(&mut gears);
        for &entity in others.iter().chain(&gears) {
            // The bodies that the link names have only now been assigned their worlds.
            if !self.is_routed(entity) {
                self.state.waiting.push(entity);
                continue;
            }
            self.slot = self.state.slot_of(entity);
            let outcome = self.sync_joint(entity).and(self.sync_field(entity)).and(self.sync_fluid(entity));
            #[cfg(feature = "3d")]
            let outcome = outcome.and(self.check_wheel(entity)).and(self.sync_vehicle(entity));
            self.conclude(entity, outcome);
        }
        self.state.gears = gears;
        for list in [&mut self.state.waiting, &mut self.state.listed_fields] {
            list.sort_unstable();
            list.dedup();
        }
    }

    fn is_gear(&self, entity: Entity) -> bool {
        self.ecs.links.joints.get(entity).is_ok_and(JointComponent::is_gear)
    }

    fn sync_joint(&mut self, entity: Entity) -> Result<(), InputError> {
        let misplaced = self.ecs.links.joints.get(entity).ok().and_then(JointComponent::misplaced_setting);
        let remedy = "use a kind of joint that has it, or set it on an axis of a generic joint's `kind`";
        let fault = misplaced.map(|setting| InputError::new(setting, "has no place in this kind of joint", remedy));
        self.problems.update(entity, Source::JointSetting(D::AXES), &self.ecs.names, fault);
        let outcome = self.update_joint(entity);
        if !matches!(outcome, Ok(true))
            && let Some(id) = self.state.record(entity).joint.take()
        {
            self.engine().remove_joint(id);
        }
        outcome.map(drop)
    }

    /// Syncs a joint to the engine. Returns whether the joint is in effect.
    fn update_joint(&mut self, entity: Entity) -> Result<bool, InputError> {
        let Some(mut joint) =
            self.ecs.links.joints.get_mut(entity).ok().filter(|_| self.ecs.hierarchy.is_enabled(entity))
        else {
            return Ok(false);
        };
        let (first, second) = joint.bodies();
        let state = &mut *self.state;
        if first.into_iter().chain([second]).any(|named| is_part(&self.ecs.hierarchy, state, named)) {
            state.waiting.push(entity);
            return Err(names_a_part("joint"));
        }
        if first
            .into_iter()
            .chain([second])
            .any(|it| self.ecs.hierarchy.is_foreign_body(it) && state.locate(it).is_none())
        {
            state.waiting.push(entity);
            let problem = format!("is {}D, and names a body that is not", D::AXES);
            return Err(InputError::new("joint", problem, "use a joint of the bodies' dimension"));
        }
        // A joint to the world has no first body to wait for.
        let first = first.map_or(Some(None), |first| state.locate(first).map(Some));
        let Some((first, second)) = first.zip(state.locate(second)) else {
            state.waiting.push(entity);
            return Ok(false);
        };
        if first.into_iter().chain([second]).any(|(slot, _)| slot != self.slot) {
            state.waiting.push(entity);
            return Err(across_worlds("joint"));
        }
        let (first, second) = (first.map(|first| first.1), second.1);
        let State { worlds, records, .. } = state;
        let Simulation { engine, synced, .. } = &mut worlds[self.slot];
        let Some(record) = records.get_mut(&entity) else { return Ok(false) };
        let place = |id: Option<BodyId>| Some((engine.body(id?)?.pose(), synced[id?.index()].scale));
        let places = [first, Some(second)].map(|id| place(id).unwrap_or((Pose::IDENTITY, D::Vector::splat(1.0))));
        let mut settled = joint.clone();
        if let Some([a, b]) = first.and_then(|first| Some([engine.body(first)?, engine.body(second)?])) {
            // Far from the origin, the rounded poses would lose the offset between the bodies.
            let between = PrecisePoint::<D>::exactly(b.precise_position() - a.precise_position()).rounded();
            settled
                .anchor_at_second(places[0].0.rotation.inverted().rotate(between) * places[0].1.map_each(f32::recip));
        }
        settled.settle(places);
        let known = record.joint;
        let old = known.and_then(|id| engine.joint(id));
        let options = settled.options(places.map(|place| place.1), old.map(|old| &old.options().kind));
        let written_turns = settled.turns_mut().filter(|&turns| old.and_then(torsa::Joint::turns) != Some(turns));
        let id = match known {
            Some(id) if engine.joint_bodies(id) == Some((first, second)) => {
                engine.set_joint(id, options).map(|()| id)?
            }
            old => {
                old.map(|id| engine.remove_joint(id));
                let id = engine.add_joint(first, second, options, entity.to_bits())?;
                *record.joint.insert(id)
            }
        };
        let counted = engine.joint(id).and_then(torsa::Joint::turns);
        let turns = counted.and(written_turns).or(counted);
        turns.map_or(Ok(()), |turns| engine.set_joint_turns(id, turns))?;
        if !joint.is_settled() {
            *joint = settled;
        }
        *joint.bypass_change_detection().turns_mut() = turns;
        Ok(true)
    }

    /// The bodies that a field names, if it names any. It fails if one is in another world than the field.
    fn subjects(&self, entity: Entity) -> Result<Option<Vec<BodyId>>, InputError> {
        let Ok((_, Some(ActsOn(named)))) = self.ecs.links.fields.get(entity) else { return Ok(None) };
        let own = self.state.slot_of(entity);
        let located = named.iter().filter_map(|&body| self.state.locate(body));
        let ids: Option<Vec<_>> = located.map(|(slot, id)| (slot == own).then_some(id)).collect();
        let mut ids = ids.ok_or_else(|| across_worlds("force field"))?;
        ids.sort_unstable();
        ids.dedup();
        Ok(Some(ids))
    }

    fn has_other_subjects(&self, entity: Entity) -> bool {
        let known = self.state.records.get(&entity).and_then(|it| self.state.worlds[it.world].engine.field(it.field?));
        known.zip(self.subjects(entity).ok()).is_none_or(|((_, bodies), subjects)| bodies != subjects.as_deref())
    }

    fn sync_field(&mut self, entity: Entity) -> Result<(), InputError> {
        if self.ecs.links.fields.contains(entity) {
            self.note_ancestors(entity);
        }
        let found = self.ecs.links.fields.get(entity).ok().filter(|_| self.ecs.hierarchy.is_enabled(entity));
        let mut listed = found.and_then(|found| found.1).into_iter().flat_map(|list| &list.0);
        let fault = listed.any(|&it| is_part(&self.ecs.hierarchy, self.state, it)).then(|| names_a_part("force field"));
        self.problems.update(entity, Source::Subjects(D::AXES), &self.ecs.names, fault);
        let named = found.and_then(|found| found.1).map(|list| list.0.len());
        let law = found.and_then(|((plain, custom), _)| {
            plain.map(|field| field.to_engine()).or(custom.map(|field| field.clone().into()))
        });
        let has_both = matches!(found, Some(((Some(_), Some(_)), _)));
        let subjects = if found.is_some() { self.subjects(entity) } else { Ok(None) };
        self.state.listed_fields.extend(named.map(|_| entity));
        // A spring between two bodies waits for both.
        let is_waiting = |law: &_| {
            matches!(law, torsa::ForceField::Spring { anchor: None, .. })
                && named == Some(2)
                && matches!(&subjects, Ok(Some(ids)) if ids.len() < 2)
        };
        let law = law.filter(|law| !has_both && !is_waiting(law));
        if let (Some(law), Some(id)) = (&law, self.state.records[&entity].field)
            && !self.has_other_subjects(entity)
            && self.engine().set_field(id, law.clone()).is_ok()
        {
            return Ok(());
        }
        if let Some(id) = self.state.record(entity).field.take() {
            self.engine().remove_field(id);
        }
        if has_both {
            return Err(InputError::new("force field", "shares its entity with a custom field", "give each an entity"));
        }
        let subjects = subjects?;
        self.state.record(entity).field =
            law.map(|law| self.engine().add_field(law, subjects.as_deref())).transpose()?;
        Ok(())
    }
}
