//! The signed force along a rod, a rope or a spring.

use super::World;
use crate::base::JointId;
use crate::math::{Dimension, Linear, Rotation};
use crate::model::JointKind;

impl<D: Dimension> World<D> {
    /// The force along a rod, a rope or a spring in the last step, in N. It is positive if the joint pulls its ends
    /// together, and negative if it pushes them apart. Other kinds of joint have none.
    #[doc(alias("compression", "axial force"))]
    pub fn joint_tension(&self, id: JointId) -> Option<f32> {
        let joint = self.model.joints.get(id).filter(|it| matches!(it.options.kind, JointKind::Distance(_)))?;
        let first_frame = self.model.bodies[joint.bodies[0]].rotation.compose(joint.options.frames[0].rotation);
        let towards_first = first_frame.rotate(-joint.pose(&self.model.bodies).position);
        Some(joint.force().dot(towards_first.direction().unwrap_or_default()))
    }
}
