//! Adding, editing and removing joints.

use smallvec::SmallVec;

use super::World;
use super::events::Event;
use crate::base::{BodyId, InputError, JointId, PairId};
use crate::math::{Dimension, Linear, Pose, Rotation};
use crate::model::{Joint, JointKind, JointOptions};

impl<D: Dimension> World<D> {
    /// Joins two bodies, or the world, where `first` is `None`, and a body. `tag` is yours to use.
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
        let id = self.model.joints.insert(Joint::new(bodies, options, tag));
        bodies.into_iter().for_each(|body| self.model.bodies[body].links_mut().joints.push(id));
        self.model.joints.set_awake(id, true);
        self.choose_point_constraint(id);
        self.joint_changed(bodies, true);
        Ok(id)
    }

    /// Changes a joint. The forces in it carry over.
    pub fn set_joint(&mut self, id: JointId, options: JointOptions<D>) -> Result<(), InputError> {
        let options = options.checked()?;
        self.finish_step();
        let joint = self.model.joints.get_mut(id).ok_or_else(|| InputError::missing("joint"))?;
        if joint.options != options {
            let before = (joint.layout(), joint.options.bodies_collide);
            joint.edit(options);
            let bodies = joint.bodies;
            let is_reshaped = before != (joint.layout(), joint.options.bodies_collide);
            self.choose_point_constraint(id);
            self.joint_changed(bodies, is_reshaped);
        }
        Ok(())
    }

    /// Removes a joint. Returns whether it was there.
    pub fn remove_joint(&mut self, id: JointId) -> bool {
        self.finish_step();
        self.detach_joint(id).is_some()
    }

    /// The joint, if it is there.
    pub fn joint(&self, id: JointId) -> Option<&Joint<D>> {
        self.model.joints.get(id)
    }

    /// Every joint.
    pub fn joints(&self) -> impl Iterator<Item = (JointId, &Joint<D>)> {
        self.model.joints.iter()
    }

    /// A joint's bodies. The first is `None` if it is the world.
    pub fn joint_bodies(&self, id: JointId) -> Option<(Option<BodyId>, BodyId)> {
        self.model
            .joints
            .get(id)
            .map(|joint| (Some(joint.bodies[0]).filter(|&first| first != self.model.ground), joint.bodies[1]))
    }

    /// A joint's two frames, in the world.
    pub fn joint_frames(&self, id: JointId) -> Option<[Pose<D>; 2]> {
        let joint = self.model.joints.get(id)?;
        Some([0, 1].map(|side| self.model.bodies[joint.bodies[side]].pose() * joint.options.frames[side]))
    }

    /// Where a joint's main axis stands: a slider's offset or the distance, in m, or the angle about z, from -π to π.
    /// A fixed or a generic joint has none.
    pub fn joint_position(&self, id: JointId) -> Option<f32> {
        let [first, second] = self.joint_frames(id)?;
        let Pose { position, rotation } = first.relative(&second);
        match self.model.joints[id].options.kind {
            JointKind::Slider(_) => Some(position.at(0)),
            JointKind::Distance(_) => Some(position.length()),
            JointKind::Hinge(_) | JointKind::Wheel(_) | JointKind::Ball { .. } => Some(match rotation.parts() {
                [cos, sin, ..] if D::AXES == 2 => libm::atan2f(sin, cos),
                [.., z, w] => 2.0 * libm::atan2f(z * w.signum(), w.abs()),
            }),
            JointKind::Fixed | JointKind::Generic(_) => None,
        }
    }

    /// After a change to a joint or to the mass of one of its bodies.
    pub(super) fn choose_point_constraint(&mut self, id: JointId) {
        let joint = &mut self.model.joints[id];
        let has_point_constraint = joint.suits_point_constraint(joint.bodies.map(|id| &self.model.bodies[id]));
        if std::mem::replace(&mut joint.has_point_constraint, has_point_constraint) != has_point_constraint {
            self.graph.invalidate();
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
            let list = &mut self.model.bodies[body].links_mut().joints;
            list.iter().rposition(|&other| other == id).map(|place| list.swap_remove(place));
        }
        self.joint_changed(joint.bodies, true);
        Some(joint)
    }

    fn joint_changed(&mut self, bodies: [BodyId; 2], is_reshaped: bool) {
        bodies.into_iter().for_each(|body| self.wake_movable(body));
        if is_reshaped {
            self.graph.invalidate();
            let mover = if self.model.bodies[bodies[1]].is_movable { bodies[1] } else { bodies[0] };
            let pairs = self.model.pairs_of(mover);
            let is_barred = |&id: &PairId| {
                let [a, b] = self.contacts.pairs()[id].colliders.map(|id| &self.model.colliders[id]);
                !self.model.can_meet(a, b)
            };
            pairs.filter(is_barred).collect::<SmallVec<[_; 4]>>().into_iter().for_each(|id| self.remove_pair(id));
            self.broad_phase.buffer_moves(&self.model.bodies[mover]);
        }
    }
}
