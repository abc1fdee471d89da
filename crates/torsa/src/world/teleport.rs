//! Moving a body together with all that is jointed to it.

use std::collections::BTreeSet;

use super::World;
use crate::base::{BodyId, InputError};
use crate::math::{Dimension, Pose, Rotation, Spatial};

impl<D: Dimension> World<D> {
    /// Moves a body as [`set_pose`](Self::set_pose) does, and with it every movable body that joints lead to, as one
    /// rigid whole. Their velocities rotate with them. Returns the bodies that were moved, this one first.
    ///
    /// The body itself may be of any kind.
    /// The world and other immovable bodies stay in place, as do the bodies beyond them.
    ///
    /// ```
    /// # use torsa::glam::*;
    /// # use torsa::*;
    /// # let mut world = World::<Dim2>::default();
    /// let hook = world.add_body(BodyKind::Kinematic, Pose::IDENTITY, 0)?;
    /// let lamp = world.add_body(BodyKind::Dynamic, Pose::at(Vec2::NEG_Y), 0)?;
    /// world.add_joint(Some(hook), lamp, JointOptions::new(JointKind::PIN, [Pose::IDENTITY, Pose::at(Vec2::Y)]), 0)?;
    /// world.teleport(hook, Pose::at(Vec2::X * 50.0))?;
    /// assert_eq!(world.body(lamp).unwrap().pose().position, Vec2::new(50.0, -1.0));
    /// # Ok::<(), InputError>(())
    /// ```
    pub fn teleport(&mut self, id: BodyId, pose: Pose<D>) -> Result<Vec<BodyId>, InputError> {
        let body = self.editable(id)?;
        let (old_origin, old_rotation) = (body.origin(), body.rotation);
        self.set_pose(id, pose)?;
        let (new_origin, new_rotation) = (self.model.bodies[id].origin(), self.model.bodies[id].rotation);
        // A pure translation must not round the rotations and the velocities.
        let turn = (new_rotation != old_rotation).then(|| new_rotation.compose(old_rotation.inverted()).renormalized());

        let assembly = self.assembly_of(id);
        for &follower in &assembly[1..] {
            let body = &self.model.bodies[follower];
            let offset = body.origin() - old_origin;
            let (offset, rotation) = turn.map_or((offset, body.rotation), |turn| {
                (turn.rotate(offset), turn.compose(body.rotation).renormalized())
            });
            self.place_body(follower, new_origin + offset, rotation);
        }
        if let Some(turn) = turn {
            assembly.iter().for_each(|&member| self.turn_motion(member, turn));
        }
        Ok(assembly)
    }

    /// Lists `root`, and then the movable bodies that joints connect to it through movable bodies.
    fn assembly_of(&self, root: BodyId) -> Vec<BodyId> {
        let (mut assembly, mut seen, mut next) = (vec![root], BTreeSet::from([root]), 0);
        while let Some(&member) = assembly.get(next) {
            let ends = self.model.constrained_to(member);
            assembly.extend(ends.filter(|&end| self.model.bodies[end].design.is_movable && seen.insert(end)));
            next += 1;
        }
        assembly
    }

    /// Rotates a body's velocity, and the reactions of the joints that have it as their second body.
    fn turn_motion(&mut self, id: BodyId, turn: D::Rotation) {
        let turned = |it: Spatial<D>| Spatial::new(turn.rotate(it.linear), turn.rotate_angular(it.angular));
        self.assign_velocity(id, turned(self.model.bodies[id].velocity));
        for &joint in self.model.bodies[id].joints() {
            let joint = &mut self.model.joints[joint];
            if joint.bodies[1] == id {
                joint.reaction = turned(joint.reaction);
            }
        }
    }
}
