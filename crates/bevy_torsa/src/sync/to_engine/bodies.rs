//! Bringing a body up to date.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use torsa::{BodyId, BodyKind, BodyOptions, InputError, Linear, Pose};

use super::Reconciler;
use crate::debug::problems::Source;
use crate::sync::body_options::{BodyComponents, BodyDescription};
use crate::sync::clones::Place;
use crate::sync::frame::Frame;
use crate::sync::{LocalPose, Simulation, SyncedBody};
use crate::*;

#[derive(SystemParam)]
pub struct Bodies<'w, 's, D: Space> {
    options: Query<'w, 's, BodyComponents<D>>,
    pub poses: Query<'w, 's, (&'static mut <D as Space>::Position, &'static mut <D as Space>::Orientation)>,
    targets: Query<'w, 's, &'static mut <D as Space>::TargetPose>,
}

impl<D: Space> Reconciler<'_, '_, '_, D> {
    /// The body that an entity should have, if any. A collider with no body above it is given a static one of its own.
    fn wanted(&self, entity: Entity) -> Option<BodyDescription<D>> {
        if !self.ecs.hierarchy.is_enabled(entity) {
            return None;
        }
        if let Ok(components) = self.ecs.bodies.options.get(entity) {
            return Some(components.describe());
        }
        let stands_alone = self.ecs.colliders.shapes.contains(entity) && self.ecs.hierarchy.owner(entity).is_none();
        stands_alone.then(|| BodyDescription { interpolates: false, ..BodyDescription::new(BodyKind::Static) })
    }

    pub(super) fn sync_body(&mut self, entity: Entity) -> Result<(), InputError> {
        let mut wanted = self.wanted(entity);
        let fault = wanted.as_mut().and_then(|wanted| wanted.options.clamp_ground_friction());
        self.problems.update(entity, Source::GroundFriction(D::AXES), &self.ecs.names, fault);
        if wanted.is_some() || self.ecs.colliders.shapes.contains(entity) {
            self.note_ancestors(entity);
        }
        let is_wanted = wanted.is_some();
        let outcome = wanted.map_or(Ok(()), |wanted| self.update_body(entity, &wanted));
        if !is_wanted || outcome.is_err() {
            self.remove_body(entity);
        }
        outcome
    }

    pub(super) fn remove_body(&mut self, entity: Entity) {
        let Some(synced) = self.state.remove_body(entity) else { return };
        self.have_bodies_changed = true;
        // If the body comes back, whichever of `Transform` and `Position` was written last decides where.
        if let Ok(mut transform) = self.ecs.hierarchy.transforms.get_mut(entity) {
            synced.unblended(&transform).put(transform.bypass_change_detection());
        }
    }

    fn update_body(&mut self, entity: Entity, wanted: &BodyDescription<D>) -> Result<(), InputError> {
        let parent = self.ecs.hierarchy.parent_frame(self.state, entity, None, Frame::IDENTITY);
        let local = self.ecs.hierarchy.local(self.state, entity);
        let frame = parent.child(&local);
        let known = self.state.body_of(entity);
        let (placed, scale) = frame.split::<D>();
        let cloned_from = self.state.clones.get(&entity).map(|place| place.pose.position);
        let pose = self.chosen_pose(entity, known, parent, &local, placed);
        let precise = self.written_precise_position(entity, pose.position, cloned_from);

        let id = match known {
            Some(id) => id,
            None => self.add_body(entity, wanted.options, pose)?,
        };
        let Simulation { engine, synced, .. } = &mut self.state.worlds[self.slot];
        let Some((old_pose, old_options)) = engine.body(id).map(|body| (body.pose(), *body.options())) else {
            return Ok(());
        };
        if old_options != wanted.options {
            // The body's colliders are all synced again after it, and may be changing to suit its new kind.
            if wanted.options.kind == BodyKind::Dynamic && engine.set_body_options(id, wanted.options).is_err() {
                self.remove_body(entity);
                return self.update_body(entity, wanted);
            }
            engine.set_body_options(id, wanted.options)?;
        }
        let mut local = LocalPose::of(&local);
        let mut has_jumped = precise.is_some();
        let synced = &mut synced[id.index()];
        if known.is_some() && (old_pose != pose || synced.is_trailing) {
            let written = self.ecs.bodies.poses.get(entity).map(|it| Pose::new(**it.0, D::to_engine(**it.1)));
            let is_teleport = written.is_ok_and(|written| written != old_pose);
            let pose = if synced.is_trailing && !is_teleport { placed } else { pose };
            if wanted.is_animated && wanted.options.kind == BodyKind::Kinematic && !is_teleport {
                synced.lead.get_or_insert_default().target = Some(pose);
                // Until the step has moved the body to the target, its uninterpolated `Transform` is the previous one.
                local = if synced.is_trailing { local } else { synced.now };
            } else {
                synced.is_trailing = false;
                engine.set_pose(id, pose)?;
                has_jumped = true;
                if wanted.options.kind != BodyKind::Dynamic {
                    *self.state.jumps.entry(entity).or_default() += 1;
                }
            }
        }
        engine.set_mass_override(id, wanted.mass)?;
        self.settle_precise_position(entity, id, precise)?;
        match known {
            Some(_) => self.take_written_mass(entity, id)?,
            None => self.take_brought_mass(entity, id)?,
        }
        self.update_velocity(entity, id, known.is_some())?;
        self.settle_target(entity, id, has_jumped);

        let Simulation { engine, synced, .. } = &mut self.state.worlds[self.slot];
        let synced = &mut synced[id.index()];
        if synced.scale != scale {
            let joints = engine.body(id).into_iter().flat_map(|body| body.joints()).filter_map(|&id| engine.joint(id));
            self.state.waiting.extend(joints.map(|joint| Entity::from_bits(joint.tag())));
            self.have_bodies_changed = true;
        }
        synced.scale = scale;
        synced.interpolates = wanted.interpolates;
        synced.place(parent, &frame);
        let previous = if known.is_some() { old_pose } else { placed };
        self.write_pose(entity, id, previous, placed, local);

        let hierarchy = &self.ecs.hierarchy;
        if hierarchy.ancestors(entity).any(|ancestor| hierarchy.is_body(ancestor)) {
            self.state.nested.insert(entity, hierarchy.ancestors(entity).count() as u32);
        } else if known.is_some() {
            self.state.nested.remove(&entity);
        }
        self.stale_masses.push((self.slot, id));
        Ok(())
    }

    /// Resets a target to the body's pose if it was left at its default, or if it is stale after a teleport. Otherwise
    /// the body would cross the whole distance in one step.
    fn settle_target(&mut self, entity: Entity, id: BodyId, has_jumped: bool) {
        let is_unset = std::mem::take(&mut self.state.record(entity).has_unset_target);
        let Simulation { engine, synced, .. } = &mut self.state.worlds[self.slot];
        let lead = synced[id.index()].lead.as_deref_mut().filter(|_| has_jumped);
        let followed = lead.and_then(|lead| {
            (lead.target, lead.time_left) = (None, 0.0);
            lead.followed
        });
        let Some((mut target, body)) = self.ecs.bodies.targets.get_mut(entity).ok().zip(engine.body(id)) else {
            return;
        };
        let (given, own) = (D::pose(**target), body.pose());
        if is_unset {
            // A game may have written part of the target since it was added.
            let position =
                D::Vector::from_fn(|axis| if given.position.at(axis) == 0.0 { own } else { given }.position.at(axis));
            let rotation = if given.rotation == Pose::<D>::IDENTITY.rotation { own.rotation } else { given.rotation };
            **target = D::isometry_of_pose(Pose::new(position, rotation));
        } else if followed == Some(given) {
            **target = D::isometry_of_pose(own);
        }
    }

    fn add_body(&mut self, entity: Entity, options: BodyOptions, pose: Pose<D>) -> Result<BodyId, InputError> {
        let world = &mut self.state.worlds[self.slot];
        let id = world.engine.add_body(options, pose, entity.to_bits())?;
        let shown = self.ecs.hierarchy.transforms.get(entity).map(LocalPose::of).unwrap_or_default();
        let synced = SyncedBody::new(shown);
        if world.synced.len() <= id.index() {
            world.synced.resize(id.index() + 1, synced);
            world.entities.resize(id.index() + 1, entity);
        } else {
            world.synced[id.index()] = synced;
            world.entities[id.index()] = entity;
        }
        self.state.record(entity).body = Some(id);
        self.have_bodies_changed = true;
        Ok(id)
    }

    /// Chooses between the pose in the components and `placed`, which comes from the `Transform`s, by which one a user
    /// wrote.
    fn chosen_pose(
        &mut self,
        entity: Entity,
        known: Option<BodyId>,
        parent: Frame,
        local: &Transform,
        placed: Pose<D>,
    ) -> Pose<D> {
        let is_body = self.ecs.hierarchy.is_body(entity);
        let components = self.ecs.bodies.poses.get_mut(entity).ok().filter(|_| is_body);
        let written = components.as_ref().map(|(position, rotation)| Pose::new(***position, D::to_engine(***rotation)));
        let now = |pose| Place { pose, parent, local: LocalPose::of(local) };
        let original = self.state.clones.remove(&entity);
        if let Some((id, old)) = known.and_then(|id| Some((id, self.state.worlds[self.slot].engine.body(id)?.pose()))) {
            let synced = &self.state.worlds[self.slot].synced[id.index()];
            let parent = synced.placement.as_ref().map_or(Frame::IDENTITY, |placement| placement.parent);
            return Place { pose: old, parent, local: synced.now }.edited_to(&now(written.unwrap_or(old)), placed);
        }
        let Some(((position, rotation), written)) = components.zip(written) else { return placed };
        let Ok(transform) = self.ecs.hierarchy.transforms.get_mut(entity) else { return placed };
        let edited = original.map_or(written, |original| original.edited_to(&now(written), placed));
        let was_body = self.state.record(entity).was_body;
        let is_current = |tick| !was_body || !transform.last_changed().is_newer_than(tick, self.ticks.this_run());
        let has_position = **position != default() && is_current(position.last_changed());
        let has_rotation = **rotation != default() && is_current(rotation.last_changed());
        Pose::new(
            if has_position { edited.position } else { placed.position },
            if has_rotation { edited.rotation } else { placed.rotation },
        )
    }

    /// Makes the components and the `Transform` agree with the engine. Parts that were teleported are not interpolated.
    fn write_pose(&mut self, entity: Entity, id: BodyId, old: Pose<D>, placed: Pose<D>, local: LocalPose<D>) {
        let Some(pose) = self.state.worlds[self.slot].engine.body(id).map(|body| body.pose()) else { return };
        if let Ok((mut position, mut rotation)) = self.ecs.bodies.poses.get_mut(entity) {
            position.set_if_neq(pose.position.into());
            rotation.set_if_neq(D::from_engine(pose.rotation).into());
        }
        let synced = &mut self.state.worlds[self.slot].synced[id.index()];
        let derived = synced.localize(pose);
        let mut now = local;
        if pose.position != old.position && pose.position != placed.position {
            now.translation = derived.translation;
        }
        if pose.rotation != old.rotation && pose.rotation != placed.rotation {
            now.rotation = derived.rotation;
        }
        let Ok(mut transform) = self.ecs.hierarchy.transforms.get_mut(entity) else { return };
        let jumped = now.differences(&synced.now);
        synced.before = synced.before.with_parts_of(&now, jumped);
        (synced.now, synced.shown) = (now, LocalPose::of(&transform));
        synced.show(synced.shown.with_parts_of(&now, jumped), &mut transform);
    }
}
