//! Bringing a body up to date.

use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use torsa::{BodyId, BodyKind, BodyOptions, InputError, MassOverride, Pose};

use super::Intake;
use crate::frame::Frame;
use crate::state::{Local, Mirror, Placement};
use crate::*;

#[derive(SystemParam)]
pub struct Bodies<'w, 's, D: Space> {
    options: Query<'w, 's, Options<D>>,
    poses: Query<'w, 's, (&'static mut <D as Space>::Position, &'static mut <D as Space>::Orientation)>,
    velocities: Query<'w, 's, (&'static <D as Space>::Velocity, &'static <D as Space>::AngularVelocity)>,
    masses: Query<
        'w,
        's,
        (&'static mut InverseMass, &'static mut <D as Space>::InverseInertia, &'static mut <D as Space>::CenterOfMass),
    >,
}

#[derive(QueryData)]
struct Options<D: Space> {
    kind: &'static <D as Space>::RigidBody,
    damping: Option<&'static Damping>,
    gravity_scale: Option<&'static GravityScale>,
    max_angular_speed: Option<&'static MaxAngularSpeed>,
    integrator: Option<&'static Integrator>,
    locks: Option<&'static LockedAxes>,
    mass: Option<&'static Mass>,
    inertia: Option<&'static <D as Space>::InertiaOverride>,
    center: Option<&'static <D as Space>::CenterOfMassOverride>,
    bullet: Has<Bullet>,
    never_sleeps: Has<NeverSleeps>,
    drops_through: Has<DropThrough>,
    is_unblended: Has<NoInterpolation>,
}

struct Wanted<D: Space> {
    options: BodyOptions,
    mass: MassOverride<D>,
    interpolates: bool,
}

impl<D: Space> Intake<'_, '_, '_, D> {
    /// A collider with no body above it is given a static one of its own.
    fn wanted(&self, entity: Entity) -> Option<Wanted<D>> {
        if !self.ecs.hierarchy.is_enabled(entity) {
            return None;
        }
        let Ok(found) = self.ecs.bodies.options.get(entity) else {
            let stands_alone = self.ecs.colliders.shapes.contains(entity) && self.ecs.hierarchy.owner(entity).is_none();
            return stands_alone.then(|| Wanted {
                options: BodyKind::Static.into(),
                mass: default(),
                interpolates: false,
            });
        };
        let mut options = BodyOptions::from((*found.kind).into() as BodyKind);
        options.damping = found.damping.map(|&damping| damping.into());
        options.gravity_scale = found.gravity_scale.map_or(1.0, |scale| scale.0);
        options.max_angular_speed = found.max_angular_speed.map(|speed| speed.0);
        options.integrator = found.integrator.map(|&integrator| integrator.into());
        options.locks = found.locks.map(|&locks| locks.into()).unwrap_or_default();
        (options.bullet, options.can_sleep, options.drops_through) =
            (found.bullet, !found.never_sleeps, found.drops_through);
        let mut mass = MassOverride::default();
        (mass.mass, mass.inertia, mass.center) =
            (found.mass.map(|it| it.0), found.inertia.map(|it| **it), found.center.map(|it| **it));
        Some(Wanted { options, mass, interpolates: !found.is_unblended })
    }

    pub(super) fn sync_body(&mut self, entity: Entity) -> Result<(), InputError> {
        let wanted = self.wanted(entity);
        if wanted.is_some() || self.ecs.colliders.shapes.contains(entity) {
            self.ecs
                .hierarchy
                .ancestors(entity)
                .for_each(|ancestor| self.state.record(ancestor).has_physics_below = true);
        }
        let is_wanted = wanted.is_some();
        let outcome = wanted.map_or(Ok(()), |wanted| self.update_body(entity, &wanted));
        if !is_wanted || outcome.is_err() {
            self.remove_body(entity);
        }
        outcome
    }

    pub(super) fn remove_body(&mut self, entity: Entity) {
        let Some(id) = self.state.record(entity).body.take() else { return };
        let engine = &mut self.state.engine;
        let joints = engine.body(id).into_iter().flat_map(|body| body.joints()).filter_map(|&id| engine.joint(id));
        self.state.waiting.extend(joints.map(|joint| Entity::from_bits(joint.tag())));
        engine.remove_body(id);
        self.state.record(entity).was_body = true;
        self.state.nested.remove(&entity);
        self.has_census_changed = true;
        // Should it come back, whichever of `Transform` and `Position` was written last decides where.
        if let Ok(mut transform) = self.ecs.hierarchy.transforms.get_mut(entity) {
            self.state.mirrors[id.index()].unblended(&transform).put(transform.bypass_change_detection());
        }
    }

    fn update_body(&mut self, entity: Entity, wanted: &Wanted<D>) -> Result<(), InputError> {
        let parent = self.ecs.hierarchy.parent_frame(self.state, entity, None, Frame::IDENTITY);
        let local = self.ecs.hierarchy.local(self.state, entity);
        let (frame, known) = (parent.child(&local), self.state.body_of(entity));
        let (placed, scale) = frame.split::<D>();
        let pose = self.chosen_pose(entity, known, parent, &local, placed);

        let id = match known {
            Some(id) => id,
            None => self.add_body(entity, wanted.options, pose)?,
        };
        let engine = &mut self.state.engine;
        let Some((old_pose, old_options)) = engine.body(id).map(|body| (body.pose(), *body.options())) else {
            return Ok(());
        };
        if old_options != wanted.options {
            // Its colliders are all taken in again after it, and may be changing to suit its new kind.
            if wanted.options.kind == BodyKind::Dynamic && engine.set_body_options(id, wanted.options).is_err() {
                self.remove_body(entity);
                return self.update_body(entity, wanted);
            }
            engine.set_body_options(id, wanted.options)?;
        }
        if known.is_some() && old_pose != pose {
            engine.set_pose(id, pose)?;
        }
        engine.set_mass_override(id, wanted.mass)?;
        self.take_written_mass(entity, id, known.is_some())?;
        self.take_velocity(entity, id)?;

        let placement = Placement { parent, tilt: frame.tilt::<D>(), z: frame.0.translation.z };
        let is_upright_root = parent == Frame::IDENTITY && placement.tilt == Quat::IDENTITY;
        let mirror = &mut self.state.mirrors[id.index()];
        if mirror.scale != scale {
            let joints = self.state.engine.body(id).into_iter().flat_map(|body| body.joints());
            self.state.waiting.extend(
                joints.filter_map(|&id| self.state.engine.joint(id)).map(|joint| Entity::from_bits(joint.tag())),
            );
            self.has_census_changed = true;
        }
        (mirror.scale, mirror.interpolates) = (scale, wanted.interpolates);
        mirror.placement = (!is_upright_root).then(|| Box::new(placement));
        self.write_pose(entity, id, known.is_none().then_some(placed), old_pose, (placed, Local::of(&local)));

        let hierarchy = &self.ecs.hierarchy;
        if hierarchy.ancestors(entity).any(|ancestor| hierarchy.is_body(ancestor)) {
            self.state.nested.insert(entity, hierarchy.ancestors(entity).count() as u32);
        } else if known.is_some() {
            self.state.nested.remove(&entity);
        }
        self.reweighed.push(id);
        Ok(())
    }

    fn add_body(&mut self, entity: Entity, options: BodyOptions, pose: Pose<D>) -> Result<BodyId, InputError> {
        let id = self.state.engine.add_body(options, pose, entity.to_bits())?;
        let shown = self.ecs.hierarchy.transforms.get(entity).map(Local::of).unwrap_or_default();
        let mass =
            torsa::InverseMass { inverse_mass: 0.0, center: default(), inverse_inertia: torsa::math::Tensor::NIL };
        let mirror =
            Mirror { before: shown, now: shown, shown, interpolates: false, placement: None, scale: default(), mass };
        if self.state.mirrors.len() <= id.index() {
            self.state.mirrors.resize(id.index() + 1, mirror);
            self.state.entities.resize(id.index() + 1, entity);
        } else {
            (self.state.mirrors[id.index()], self.state.entities[id.index()]) = (mirror, entity);
        }
        (self.state.record(entity).body, self.has_census_changed) = (Some(id), true);
        Ok(id)
    }

    /// Of the position and of the rotation, each by itself: a written component counts first, then a written
    /// `Transform` or a moved parent, which is what `placed` comes from.
    fn chosen_pose(
        &mut self,
        entity: Entity,
        known: Option<BodyId>,
        parent: Frame,
        local: &Transform,
        placed: Pose<D>,
    ) -> Pose<D> {
        let is_body = self.ecs.hierarchy.is_body(entity);
        let written = self.ecs.bodies.poses.get_mut(entity).ok().filter(|_| is_body);
        let Some((id, old)) = known.and_then(|id| Some((id, self.state.engine.body(id)?.pose()))) else {
            let (Some((position, rotation)), Ok(transform)) = (written, self.ecs.hierarchy.transforms.get_mut(entity))
            else {
                return placed;
            };
            let was_body = self.state.record(entity).was_body;
            let is_current = |tick| !was_body || !transform.last_changed().is_newer_than(tick, self.ticks.this_run());
            return Pose::new(
                if **position != default() && is_current(position.last_changed()) {
                    **position
                } else {
                    placed.position
                },
                if **rotation != default() && is_current(rotation.last_changed()) {
                    D::to_engine(**rotation)
                } else {
                    placed.rotation
                },
            );
        };
        let (mirror, local) = (&self.state.mirrors[id.index()], Local::<D>::of(local));
        let is_carried = parent != mirror.placement.as_ref().map_or(Frame::IDENTITY, |placement| placement.parent);
        let written = written.map_or(old, |(position, rotation)| Pose::new(**position, D::to_engine(**rotation)));
        let moves = written.position == old.position && (is_carried || local.translation != mirror.now.translation);
        let turns = written.rotation == old.rotation && (is_carried || local.rotation != mirror.now.rotation);
        Pose::new(
            if moves { placed.position } else { written.position },
            if turns { placed.rotation } else { written.rotation },
        )
    }

    /// Makes the components and the `Transform` agree with the engine. What has jumped is not interpolated.
    fn write_pose(
        &mut self,
        entity: Entity,
        id: BodyId,
        first: Option<Pose<D>>,
        old: Pose<D>,
        (placed, local): (Pose<D>, Local<D>),
    ) {
        let Some(pose) = self.state.engine.body(id).map(|body| body.pose()) else { return };
        if let Ok((mut position, mut rotation)) = self.ecs.bodies.poses.get_mut(entity) {
            position.set_if_neq(pose.position.into());
            rotation.set_if_neq(D::from_engine(pose.rotation).into());
        }
        let (mirror, old) = (&mut self.state.mirrors[id.index()], first.unwrap_or(old));
        let (derived, mut now) = (mirror.localize(pose), local);
        if pose.position != old.position && pose.position != placed.position {
            now.translation = derived.translation;
        }
        if pose.rotation != old.rotation && pose.rotation != placed.rotation {
            now.rotation = derived.rotation;
        }
        let Ok(mut transform) = self.ecs.hierarchy.transforms.get_mut(entity) else { return };
        let (before, mut shown) = (mirror.now, Local::<D>::of(&transform));
        mirror.shown = shown;
        if now.translation != before.translation {
            (mirror.before.translation, shown.translation) = (now.translation, now.translation);
        }
        if now.rotation != before.rotation {
            (mirror.before.rotation, shown.rotation) = (now.rotation, now.rotation);
        }
        mirror.now = now;
        mirror.show(shown, &mut transform);
    }

    fn take_written_mass(&mut self, entity: Entity, id: BodyId, was_known: bool) -> Result<(), InputError> {
        let (Ok((mass, inertia, center)), Some(body)) =
            (self.ecs.bodies.masses.get(entity), self.state.engine.body(id))
        else {
            return Ok(());
        };
        let (last, mut now) = (self.state.mirrors[id.index()].mass, *body.inverse_mass());
        let written = torsa::InverseMass { inverse_mass: mass.0, center: **center, inverse_inertia: **inertia };
        if !was_known {
            // What a new body brings along is stale, but one that was refused stays refused.
            return if self.problems.get(entity).is_some() { written.check() } else { Ok(()) };
        }
        if written == last {
            return Ok(());
        }
        now.inverse_mass =
            if written.inverse_mass == last.inverse_mass { now.inverse_mass } else { written.inverse_mass };
        now.center = if written.center == last.center { now.center } else { written.center };
        now.inverse_inertia =
            if written.inverse_inertia == last.inverse_inertia { now.inverse_inertia } else { written.inverse_inertia };
        if written.inverse_mass == 0.0 && last.inverse_mass != 0.0 {
            now.inverse_inertia = torsa::math::Tensor::NIL;
        }
        self.state.engine.set_inverse_mass(id, now)
    }

    fn take_velocity(&mut self, entity: Entity, id: BodyId) -> Result<(), InputError> {
        let Ok((linear, angular)) = self.ecs.bodies.velocities.get(entity) else { return Ok(()) };
        self.state.engine.set_velocity(id, **linear, **angular)
    }

    /// The quick way for the commonest edit. Anything amiss takes the long one.
    pub(super) fn take_velocities(&mut self) {
        let mut nudged = std::mem::take(&mut self.state.nudged);
        self.state.in_order(&mut nudged);
        for entity in nudged.drain(..) {
            if self.state.body_of(entity).is_none_or(|id| self.take_velocity(entity, id).is_err()) {
                self.state.mark_if_known(entity);
            }
        }
        self.state.nudged = nudged;
    }

    pub(super) fn write_masses(&mut self) {
        for id in self.reweighed.drain(..) {
            let (Some(body), mirror) = (self.state.engine.body(id), &mut self.state.mirrors[id.index()]) else {
                continue;
            };
            mirror.mass = *body.inverse_mass();
            if let Ok((mut mass, mut inertia, mut center)) =
                self.ecs.bodies.masses.get_mut(self.state.entities[id.index()])
            {
                mass.set_if_neq(InverseMass(mirror.mass.inverse_mass));
                inertia.set_if_neq(mirror.mass.inverse_inertia.into());
                center.set_if_neq(mirror.mass.center.into());
            }
        }
    }
}
