//! Adding, editing and removing joints.

use smallvec::SmallVec;

use super::World;
use super::events::Event;
use crate::base::{BodyId, InputError, JointId, PairId};
use crate::math::{Dimension, Linear, Pose, PrecisePoint, Rotation};
use crate::model::{Joint, JointKind, JointOptions, Machine, Moved, weight_fractions};

impl<D: Dimension> World<D> {
    /// Adds a joint between two bodies, or between the world and a body if `first` is `None`.
    /// `tag` is for your own use.
    ///
    /// ```
    /// # use torsa::glam::*;
    /// # use torsa::*;
    /// # let mut world = World::<Dim2>::default();
    /// let bob = world.add_body(BodyKind::Dynamic, Pose::at(Vec2::NEG_Y), 0)?;
    /// let frames = [Pose::IDENTITY, Pose::at(Vec2::Y)];
    /// let pivot = world.add_joint(None, bob, JointOptions::new(JointKind::Hinge(JointAxis::FREE), frames), 0)?;
    /// (0..8).for_each(|_| world.step(1.0 / 64.0, &SingleThread));
    /// assert!((world.joint(pivot).unwrap().force().length() - 9.81).abs() < 0.01);
    /// # Ok::<(), InputError>(())
    /// ```
    pub fn add_joint(
        &mut self,
        first: Option<BodyId>,
        second: BodyId,
        options: JointOptions<D>,
        tag: u64,
    ) -> Result<JointId, InputError> {
        let options = options.checked()?;
        first.into_iter().chain([second]).try_for_each(|id| self.editable(id).map(|_| ()))?;
        if first == Some(second) {
            return Err(InputError::new("joint", "joins a body to itself", "name two different bodies"));
        }
        let bodies = [first.unwrap_or(self.model.ground), second];
        self.model.check_mounts(bodies, &options.kind)?;
        let id = self.model.joints.insert(Joint::new(bodies, options, tag));
        bodies.into_iter().for_each(|body| self.model.bodies[body].record_mut().joints.push(id));
        self.model.joints.set_awake(id, true);
        self.model.list_machine(id);
        self.welds.note_joint(&self.model, id, bodies);
        self.model.start_turns(id);
        self.choose_point_constraint(id);
        if self.model.joints[id].is_wheel() {
            self.distribute_weight_of(bodies[0]);
        }
        self.joint_changed(bodies, true);
        Ok(id)
    }

    /// Changes a joint. The forces in it carry over.
    pub fn set_joint(&mut self, id: JointId, options: JointOptions<D>) -> Result<(), InputError> {
        let options = options.checked()?;
        self.finish_step();
        let bodies = self.model.joints.get(id).ok_or_else(|| InputError::missing("joint"))?.bodies;
        self.model.check_mounts(bodies, &options.kind)?;
        let joint = &mut self.model.joints[id];
        if joint.options == options {
            return Ok(());
        }
        let shape = |joint: &Joint<D>| {
            (
                joint.layout(),
                joint.options.bodies_collide,
                joint.is_grounded(),
                joint.options.is_breakable(),
                joint.needs_factoring(),
            )
        };
        let (before, was_hinge, was_wheel, old_frames) =
            (shape(joint), joint.is_hinge(), joint.is_wheel(), joint.options.frames);
        joint.edit(options);
        let is_reshaped = before != shape(joint);
        let has_moved = old_frames != joint.options.frames;
        let has_new_anchor = old_frames[0].position != joint.options.frames[0].position;
        if has_new_anchor && self.model.bodies[bodies[0]].is_ground() {
            self.model.bodies[bodies[0]].center = PrecisePoint::default();
        }
        if was_wheel || joint.is_wheel() {
            self.distribute_weight_of(bodies[0]);
        }
        if !was_hinge {
            self.model.start_turns(id);
        } else if self.model.joints[id].is_hinge() && self.model.rebase_turns(id) || has_moved {
            self.restart_machines_of(bodies);
        }
        self.model.list_machine(id);
        self.welds.note_joint(&self.model, id, bodies);
        self.choose_point_constraint(id);
        self.joint_changed(bodies, is_reshaped);
        Ok(())
    }

    /// Sets the [whole turns](Joint::turns) of a hinge or a wheel, as after loading a game. Its limits and its spring
    /// then count from there.
    pub fn set_joint_turns(&mut self, id: JointId, turns: i32) -> Result<(), InputError> {
        self.finish_step();
        let joint = self.model.joints.get(id).ok_or_else(|| InputError::missing("joint"))?;
        let refusal = || InputError::new("joint", "has no whole turns", "set them only on a hinge or a wheel");
        if joint.turns().ok_or_else(refusal)? != turns {
            let bodies = joint.bodies;
            self.model.set_turns(id, turns);
            self.restart_machines_of(bodies);
            self.joint_changed(bodies, false);
        }
        Ok(())
    }

    /// The joints whose [whole turns](Joint::turns) changed in the last step.
    pub fn turned_joints(&self) -> impl Iterator<Item = (JointId, &Joint<D>)> {
        self.turned_joints.iter().filter_map(|&id| Some((id, self.model.joints.get(id)?)))
    }

    /// Removes a joint. Returns whether it existed.
    pub fn remove_joint(&mut self, id: JointId) -> bool {
        self.finish_step();
        self.detach_joint(id).is_some()
    }

    /// The joint with this id, if it exists.
    pub fn joint(&self, id: JointId) -> Option<&Joint<D>> {
        self.model.joints.get(id)
    }

    /// Every joint.
    pub fn joints(&self) -> impl Iterator<Item = (JointId, &Joint<D>)> {
        self.model.joints.iter()
    }

    /// A joint's bodies. The first is `None` if it is the world.
    pub fn joint_bodies(&self, id: JointId) -> Option<(Option<BodyId>, BodyId)> {
        self.model.joints.get(id).map(|joint| {
            (Some(joint.bodies[0]).filter(|&first| !self.model.bodies[first].is_ground()), joint.bodies[1])
        })
    }

    /// A joint's two frames, in the world.
    pub fn joint_frames(&self, id: JointId) -> Option<[Pose<D>; 2]> {
        let joint = self.model.joints.get(id)?;
        Some([0, 1].map(|side| self.model.bodies[joint.bodies[side]].pose() * joint.options.frames[side]))
    }

    /// The coordinate of a joint's main axis. That is a slider's offset, the distance, a pulley's length or the
    /// distance along a path, in m, or the angle about z, from -π to π. Fixed, generic, gear and
    /// rack-and-pinion joints have none.
    pub fn joint_position(&self, id: JointId) -> Option<f32> {
        let joint = self.model.joints.get(id)?;
        let bodies = joint.bodies.map(|id| &self.model.bodies[id]);
        let unmoved = &bodies.map(Moved::not_yet);
        match joint.options.kind {
            JointKind::Slider(_) => Some(joint.pose(&self.model.bodies).position.at(0)),
            JointKind::Distance(_) => Some(joint.pose(&self.model.bodies).position.length()),
            JointKind::Hinge(_) | JointKind::Wheel(_) | JointKind::Ball { .. } => Some(self.model.joint_angle(joint)),
            JointKind::Pulley { wheels, ratio, .. } => {
                let [first, second] = joint.ropes(wheels, bodies, unmoved);
                Some(first.length() + ratio * second.length())
            }
            JointKind::Path { ref path, .. } => Some(joint.place_on(path, bodies, unmoved).distance),
            JointKind::Fixed | JointKind::Generic(_) | JointKind::Gear { .. } | JointKind::RackAndPinion { .. } => None,
        }
    }

    /// Resets the machines of these bodies, after a teleport or a jump in a coordinate that is measured between them.
    pub(super) fn restart_machines_of(&mut self, bodies: impl IntoIterator<Item = BodyId>) {
        for body in bodies {
            let own = &self.model.bodies[body];
            for index in 0..if own.is_ground() { 0 } else { own.joints().len() } {
                let joint = &mut self.model.joints[self.model.bodies[body].joints()[index]];
                joint.machine.as_deref_mut().into_iter().for_each(Machine::restart);
                joint.bodies.into_iter().for_each(|end| self.model.bodies[end].record_mut().turn_slack.forget());
            }
        }
    }

    /// Updates the sprung mass of each wheel joint of a chassis.
    pub(super) fn distribute_weight_of(&mut self, id: BodyId) {
        let Self { model, .. } = self;
        let chassis = &model.bodies[id];
        let is_own = |&joint: &JointId| model.joints[joint].is_wheel() && model.joints[joint].bodies[0] == id;
        let wheels: SmallVec<[_; 8]> = chassis.joints().iter().copied().filter(is_own).collect();
        let arms = wheels.iter().map(|&wheel| {
            let Pose { position, rotation } = model.joints[wheel].options.frames[0];
            (position - chassis.design.mass.center).reject_from_unit(rotation.rotate(D::Vector::axis(1)))
        });
        for (&wheel, fraction) in wheels.iter().zip(weight_fractions(arms)) {
            let joint = &mut model.joints[wheel];
            if std::mem::replace(&mut joint.sprung_mass, fraction * chassis.mass()) != joint.sprung_mass {
                joint.edit(joint.options.clone());
            }
        }
    }

    /// Chooses whether a joint's anchors are solved as one block, after a change to the joint or to the mass of
    /// one of its bodies.
    pub(super) fn choose_point_constraint(&mut self, id: JointId) {
        let joint = &mut self.model.joints[id];
        let has_point_constraint = joint.suits_point_constraint(joint.bodies.map(|id| &self.model.bodies[id]));
        if std::mem::replace(&mut joint.has_point_constraint, has_point_constraint) != has_point_constraint {
            self.graph.note_joints();
        }
    }

    pub(super) fn break_joint(&mut self, id: JointId) {
        if let Some(joint) = self.detach_joint(id) {
            self.events.push(Event::JointBroke {
                joint: id,
                tag: joint.tag,
                force: joint.force(),
                torque: joint.torque(),
            });
        }
    }

    fn detach_joint(&mut self, id: JointId) -> Option<Joint<D>> {
        let joint = self.model.joints.remove(id)?;
        for body in joint.bodies {
            let list = &mut self.model.bodies[body].record_mut().joints;
            list.iter().rposition(|&other| other == id).map(|place| list.swap_remove(place));
        }
        self.model.list_machine(id);
        self.welds.note_joint(&self.model, id, joint.bodies);
        if joint.is_wheel() {
            self.distribute_weight_of(joint.bodies[0]);
        }
        self.joint_changed(joint.bodies, true);
        if joint.bodies[0] != self.model.ground && self.model.bodies[joint.bodies[0]].is_ground() {
            self.model.bodies.remove(joint.bodies[0]);
        }
        Some(joint)
    }

    fn joint_changed(&mut self, bodies: [BodyId; 2], is_reshaped: bool) {
        bodies.into_iter().for_each(|body| self.wake_movable(body));
        if is_reshaped {
            self.graph.note_joints();
            let mover = if self.model.bodies[bodies[1]].design.is_movable { bodies[1] } else { bodies[0] };
            let pairs = self.model.pairs_of(mover);
            let is_barred = |&id: &PairId| {
                let [a, b] = self.contacts.pairs()[id].colliders.map(|id| &self.model.colliders[id]);
                !self.model.can_touch(a, b)
            };
            pairs.filter(is_barred).collect::<SmallVec<[_; 4]>>().into_iter().for_each(|id| self.remove_pair(id));
            self.broad_phase.buffer_moves(&self.model.bodies[mover]);
        }
    }
}
