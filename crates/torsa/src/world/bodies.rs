//! Adding, editing and removing bodies.

use super::World;
use super::step::Phase;
use crate::base::{BodyId, Checked, InputError, drain_sorted};
use crate::geometry::MassProperties;
use crate::math::{Dimension, Linear, Pose, PrecisePoint, Rotation, Spatial, Tensor, check};
use crate::model::{
    Body, BodyDesign, BodyKind, BodyOptions, ColliderDesign, InverseMass, Load, MassOverride, NO_SOLVER_INDEX, stand_in,
};

impl<D: Dimension> World<D> {
    /// Adds a body at rest. Until it has colliders, a dynamic body has a mass of one kilogram.
    /// `tag` is for your own use.
    pub fn add_body(&mut self, options: impl Into<BodyOptions>, pose: Pose<D>, tag: u64) -> Result<BodyId, InputError> {
        let options = options.into();
        let pose = check::unit_pose(pose)?;
        options.check()?;
        self.finish_step();
        let id = self.model.bodies.insert(Body::new(self.body_designs.share(options.into()), pose, tag));
        self.apply_mass(id);
        self.ground_friction.note(&self.model, id);
        if options.kind == BodyKind::Static {
            self.broad_phase.moved_statics().note_addition(id);
        }
        Ok(id)
    }

    /// Removes a body with its colliders and joints. Returns whether it existed.
    pub fn remove_body(&mut self, id: BodyId) -> bool {
        if self.editable(id).is_err() {
            return false;
        }
        self.remove_vehicle(id);
        self.retire_character(id);
        while let Some(&joint) = self.model.bodies[id].joints().last() {
            self.remove_joint(joint);
        }
        while let Some(&collider) = self.model.bodies[id].colliders().last() {
            self.detach_collider(collider);
        }
        self.model.fields.release(id, &self.model.bodies[id]);
        self.model.bodies.remove(id);
        self.graph.forget_body(id, self.model.ground);
        self.skins.forget(id);
        self.characters.set_mass(id, None);
        self.ground_friction.note(&self.model, id);
        true
    }

    /// The body with this id, if it exists.
    #[inline]
    pub fn body(&self, id: BodyId) -> Option<&Body<D>> {
        self.model.bodies.get(id)
    }

    /// Every body.
    pub fn bodies(&self) -> impl Iterator<Item = (BodyId, &Body<D>)> {
        self.model.bodies.iter().filter(|(_, body)| !body.is_ground())
    }

    /// The bodies that the last step may have changed: those that are awake, and those that it put to sleep.
    #[doc(alias("active", "awake", "moved"))]
    #[inline]
    pub fn active_bodies(&self) -> impl Iterator<Item = (BodyId, &Body<D>)> {
        let fell_asleep = self.graph.fell_asleep().iter().filter_map(|&id| Some((id, self.model.bodies.get(id)?)));
        self.model.bodies.awake().chain(fell_asleep.filter(|&(id, _)| !self.model.bodies.is_awake(id)))
    }

    /// Changes a body's options.
    pub fn set_body_options(&mut self, id: BodyId, options: BodyOptions) -> Result<(), InputError> {
        options.check()?;
        self.editable(id)?;
        let colliders = self.model.bodies[id].colliders().iter();
        let fitted =
            colliders.map(|&own| Ok((own, Self::fitted(self.model.colliders[own].options().clone(), options.kind)?)));
        for (own, fitted) in fitted.collect::<Checked<Vec<_>>>()? {
            if *self.model.colliders[own].options() != fitted {
                self.model.colliders[own].set_options(ColliderDesign::share(fitted, &mut self.collider_designs));
            }
        }
        let design = &mut self.model.bodies[id].design;
        let old = design.options;
        *design = self.body_designs.share(BodyDesign { options, ..**design });
        if old.kind != options.kind {
            self.rebuild_body(id);
        } else if old.locks != options.locks {
            self.apply_mass(id);
        }
        if old.dominance != options.dominance {
            self.graph.note_dominance(id);
        }
        if old != options {
            self.ground_friction.note(&self.model, id);
            self.assign_velocity(id, self.model.bodies[id].velocity);
            self.disturb(id);
        }
        Ok(())
    }

    /// Moves a body's origin at once, without sweeping what lies between.
    pub fn set_pose(&mut self, id: BodyId, pose: Pose<D>) -> Result<(), InputError> {
        let pose = check::unit_pose(pose)?;
        let body = self.editable(id)?;
        // A position that was only read and written back keeps its precision.
        let origin =
            if pose.position == body.pose().position { body.origin() } else { PrecisePoint::new(pose.position) };
        self.place_body(id, origin, pose.rotation);
        Ok(())
    }

    /// Moves a body's origin as [`set_pose`](Self::set_pose) does, in double precision and without rotating it.
    pub fn set_precise_position(&mut self, id: BodyId, position: D::PreciseVector) -> Result<(), InputError> {
        let origin = PrecisePoint::exactly(position);
        check::finite("position", origin.rounded())?;
        let rotation = self.editable(id)?.rotation;
        self.place_body(id, origin, rotation);
        Ok(())
    }

    pub(super) fn place_body(&mut self, id: BodyId, origin: PrecisePoint<D>, rotation: D::Rotation) {
        let body = &mut self.model.bodies[id];
        if body.design.options.kind == BodyKind::Static {
            self.broad_phase.moved_statics().note_move(id, body);
        }
        body.center = origin + rotation.rotate(body.design.mass.center);
        body.rotation = rotation;
        body.restart();
        for index in 0..body.colliders().len() {
            self.place_collider(self.model.bodies[id].colliders()[index]);
        }
        self.restart_machines_of([id]);
        self.graph.note_pose(id);
        self.disturb(id);
    }

    /// Sets the velocity of a body's centre of mass, in m/s, and its angular velocity, in rad/s.
    /// A static body stays at rest.
    pub fn set_velocity(&mut self, id: BodyId, linear: D::Vector, angular: D::Angular) -> Result<(), InputError> {
        check::finite("velocity", linear)?;
        check::finite("angular_velocity", angular)?;
        if self.editable(id)?.velocity != Spatial::new(linear, angular) {
            self.assign_velocity(id, Spatial::new(linear, angular));
        }
        Ok(())
    }

    /// Sets a body's velocity between two phases of a step, which continues from that velocity.
    /// Any other edit finishes the step first.
    ///
    /// It does nothing and returns `false` if the rest of the step cannot move the body: the body is not dynamic, or it
    /// is asleep and [`integrate`](Self::integrate) has run, or no step is under way.
    pub fn set_velocity_within_step(
        &mut self,
        id: BodyId,
        linear: D::Vector,
        angular: D::Angular,
    ) -> Result<bool, InputError> {
        check::finite("velocity", linear)?;
        check::finite("angular_velocity", angular)?;
        let body = self.model.bodies.get(id).ok_or_else(|| InputError::missing("body"))?;
        let (old, is_advanced) = (body.velocity, self.phase != Phase::Integrate);
        if !body.design.is_movable || self.phase == Phase::Detect || is_advanced && !self.is_awake(id) {
            return Ok(false);
        }
        if old != Spatial::new(linear, angular) {
            self.assign_velocity(id, Spatial::new(linear, angular));
            // The body leaves its predicted path as if it had bounced at the start, so continuous
            // collision must check it.
            self.model.bodies.clearance_mut(id).note_bounce(0.0);
            if is_advanced {
                self.dynamics.note_velocity(&mut self.model.bodies, (id, old), &self.model.settings, self.clock.dt);
            }
        }
        Ok(true)
    }

    /// Gives a body the linear and angular velocity that take its origin to `target` in a step of `dt` seconds.
    ///
    /// Unlike [`set_pose`](Self::set_pose), this lets a kinematic body push and carry what it meets.
    #[doc(alias("set_next_kinematic_position", "target"))]
    pub fn move_to(&mut self, id: BodyId, target: Pose<D>, dt: f32) -> Result<(), InputError> {
        /// A motion below this, in m or rad, is rounding error, which must not keep a body awake.
        const NEGLIGIBLE: f32 = 1e-6;
        let target = check::unit_pose(target)?;
        check::positive("time step", dt)?;
        let least_shift = NEGLIGIBLE * self.model.settings.length_unit;
        let body = self.editable(id)?;
        let shift = PrecisePoint::new(target.position) + target.rotation.rotate(body.design.mass.center) - body.center;
        let turn = target.rotation.compose(body.rotation.inverted()).log();
        let turns = turn.length() > NEGLIGIBLE;
        let moves = turns || shift.length() > least_shift && target.position != body.pose().position;
        let velocity = if moves { shift * (1.0 / dt) } else { D::Vector::ZERO };
        self.set_velocity(id, velocity, if turns { turn * (1.0 / dt) } else { D::Angular::ZERO })
    }

    /// Adds a force through the centre of mass, and a torque, that last for the next step.
    pub fn apply_load(&mut self, id: BodyId, load: Load<D>) -> Result<(), InputError> {
        check::finite("force", load.force)?;
        check::finite("torque", load.torque)?;
        let body = self.editable(id)?;
        if body.design.is_movable && load != Load::default() {
            body.load += Spatial::new(load.force, load.torque);
            self.wake_island(id);
        }
        Ok(())
    }

    /// Applies at once an impulse through the centre of mass, in N s, and an angular impulse, in N m s.
    pub fn apply_impulse(&mut self, id: BodyId, linear: D::Vector, angular: D::Angular) -> Result<(), InputError> {
        check::finite("impulse", linear)?;
        check::finite("angular impulse", angular)?;
        let body = self.editable(id)?;
        let velocity = body.velocity + body.world_inverse_mass().apply(Spatial::new(linear, angular));
        self.set_velocity(id, velocity.linear, velocity.angular)
    }

    /// Sets the values that replace the mass properties computed from a body's colliders.
    pub fn set_mass_override(&mut self, id: BodyId, values: MassOverride<D>) -> Result<(), InputError> {
        values.check()?;
        let body = self.editable(id)?;
        if body.mass_override() != values {
            body.record_mut().mass_override = values;
            self.apply_mass(id);
            self.disturb(id);
        }
        Ok(())
    }

    /// Sets a body's mass properties directly, until its colliders, its kind, its locks or its override next change.
    pub fn set_inverse_mass(&mut self, id: BodyId, mass: InverseMass<D>) -> Result<(), InputError> {
        mass.check()?;
        self.editable(id)?;
        self.assign_mass(id, mass);
        self.disturb(id);
        Ok(())
    }

    pub(super) fn editable(&mut self, id: BodyId) -> Checked<&mut Body<D>> {
        self.finish_step();
        self.model.bodies.get_mut(id).filter(|body| !body.is_ground()).ok_or_else(|| InputError::missing("body"))
    }

    pub(super) fn assign_velocity(&mut self, id: BodyId, velocity: Spatial<D>) {
        let (is_awake, body) = (self.model.bodies.is_awake(id), &mut self.model.bodies[id]);
        let old = body.velocity;
        body.velocity = match body.design.options.kind {
            BodyKind::Dynamic => body.design.options.locks.applied_to(velocity),
            BodyKind::Kinematic => velocity,
            BodyKind::Static => Spatial::ZERO,
        };
        body.restart();
        self.graph.note_velocity(id, body);
        // A body that a game brakes in each step must be able to fall asleep.
        let is_braked = is_awake
            && body.velocity.linear.length_squared() <= old.linear.length_squared()
            && body.velocity.angular.length_squared() <= old.angular.length_squared();
        if !is_braked && (body.design.is_movable || body.velocity != Spatial::ZERO) {
            self.wake_island(id);
        }
    }

    /// Rebuilds a body's mass, pairs and fat boxes, after a change that they depend on.
    pub(super) fn rebuild_body(&mut self, id: BodyId) {
        self.disturb(id);
        self.compute_mass(id);
        for index in 0..self.model.bodies[id].colliders().len() {
            let collider = self.model.bodies[id].colliders()[index];
            self.remove_pairs_of(collider);
            self.place_collider(collider);
        }
    }

    /// Computes a body's mass from all its colliders.
    pub(super) fn compute_mass(&mut self, id: BodyId) {
        let body = &mut self.model.bodies[id];
        body.set_found_mass(None);
        if body.design.options.kind != BodyKind::Static && body.colliders().len() > 1 {
            let mass = self.mass_of_colliders(id);
            self.model.bodies[id].set_found_mass(Some(mass));
        }
        self.apply_mass(id);
    }

    fn mass_of_colliders(&self, id: BodyId) -> MassProperties<D> {
        let body = &self.model.bodies[id];
        let masses = body.colliders().iter().map(|&id| self.model.colliders[id].mass(self.model.settings.length_unit));
        body.found_mass().unwrap_or_else(|| masses.fold(MassProperties::NOTHING, |sum, it| sum + it))
    }

    pub(super) fn apply_mass(&mut self, id: BodyId) {
        let body = &self.model.bodies[id];
        let unit = self.model.settings.length_unit;
        if body.design.options.kind == BodyKind::Static {
            if body.design.mass != InverseMass::IMMOVABLE {
                self.assign_mass(id, InverseMass::IMMOVABLE);
            }
            return;
        }
        let is_bare = body.colliders().iter().all(|&id| self.model.colliders[id].options.sensor);
        let mut values = body.mass_override();
        values.mass = self.characters.mass_of(id).or(values.mass);
        self.assign_mass(
            id,
            values.applied_to(if is_bare { stand_in(unit) } else { self.mass_of_colliders(id) }, unit),
        );
    }

    /// Updates the extents of the bodies whose mass has changed, and resets their contacts. Doing so at each change
    /// would make building a body from many colliders take quadratic time.
    pub(super) fn measure_changed_bodies(&mut self) {
        let mut mass_changed = std::mem::take(&mut self.mass_changed);
        for id in drain_sorted(&mut mass_changed) {
            let Some(body) = self.model.bodies.get_mut(id) else { continue };
            body.has_stepped = true;
            let colliders = body.colliders().iter().map(|&id| &self.model.colliders[id]);
            body.design = self.body_designs.share(body.design.with_extents(colliders));
            self.disturb(id);
        }
        self.mass_changed = mass_changed;
    }

    fn assign_mass(&mut self, id: BodyId, mass: InverseMass<D>) {
        self.welds.note_body(&self.model, id);
        self.graph.note_body(id);
        self.skins.forget(id);
        self.model.bodies.forget_fat_box_slack(id);
        let body = &mut self.model.bodies[id];
        let was_movable = body.design.is_movable;
        // Sums of extreme masses can still overflow.
        let is_finite = mass.center.all_finite() && mass.inverse_inertia.apply(D::Angular::splat(1.0)).all_finite();
        let design = body.design.with_mass(if is_finite { mass } else { InverseMass::IMMOVABLE });
        body.set_mass(self.body_designs.share(design));
        if self.mass_changed.last() != Some(&id) {
            self.mass_changed.push(id);
        }
        if was_movable != body.design.is_movable {
            body.solver_index = NO_SOLVER_INDEX;
            body.load = Spatial::ZERO;
            self.model.fields.invalidate_systems();
            if !body.joints().is_empty() {
                self.graph.note_joints();
            }
            for index in 0..body.colliders().len() {
                self.remove_pairs_of(self.model.bodies[id].colliders()[index]);
            }
            self.graph.forget_body(id, self.model.ground);
            self.broad_phase.buffer_moves(&self.model.bodies[id]);
        }
        (0..self.model.bodies[id].joints().len())
            .for_each(|index| self.choose_point_constraint(self.model.bodies[id].joints()[index]));
        if !self.model.bodies[id].joints().is_empty() {
            self.distribute_weight_of(id);
        }
        self.wake_movable(id);
    }
}
