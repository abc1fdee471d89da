//! Moving the origin.

use super::World;
use crate::base::{BodyId, InputError, JointId};
use crate::math::{Dimension, Linear, PrecisePoint, check};
use crate::model::{Body, JointKind};

impl<D: Dimension> World<D> {
    /// Makes the point `origin` the world's origin, by subtracting it from every position.
    /// Contacts, sleep and joints persist.
    ///
    /// Bodies and the anchors of joints lose no precision. Fluids, the points of fields and the wheels of pulleys are
    /// rounded to `f32` at their new positions. Waves and custom fields are called with the new coordinates.
    #[doc(alias("floating origin", "rebase"))]
    pub fn shift_origin(&mut self, origin: D::PreciseVector) -> Result<(), InputError> {
        let origin = PrecisePoint::<D>::exactly(origin);
        check::finite("origin", origin.rounded())?;
        self.finish_step();
        let moved = |point: D::Vector| PrecisePoint::new(point) - origin;
        for body in self.model.bodies.split().1.iter_mut().filter(|body| !body.is_ground()) {
            body.center = body.center.measured_from(origin);
        }
        self.model.bodies.tables_mut().clearances.iter_mut().for_each(|it| it.shift_origin(origin));
        for id in self.model.joints.ids().to_vec() {
            self.shift_world_anchor(id, origin);
            if let JointKind::Pulley { wheels, .. } = &mut self.model.joints[id].options.kind {
                *wheels = wheels.map(moved);
            }
        }
        self.model.fields.shift_origin(origin);
        self.fluids.edit().split().1.iter_mut().for_each(|fluid| fluid.pose.position = moved(fluid.pose.position));
        self.vehicles.shift_origin(origin);
        self.characters.shift_origin(origin);
        for id in self.model.colliders.ids().to_vec() {
            self.place_collider(id);
        }
        self.refresh_queries();
        Ok(())
    }

    /// Shifts a joint's anchor on the world. The remainder that an `f32` cannot hold becomes the position of a ground
    /// body that belongs to this joint alone.
    fn shift_world_anchor(&mut self, id: JointId, origin: PrecisePoint<D>) {
        let joint = &mut self.model.joints[id];
        let ground = &self.model.bodies[joint.bodies[0]];
        if !ground.is_ground() {
            return;
        }
        let anchor = (ground.center + joint.options.frames[0].position).measured_from(origin);
        joint.options.frames[0].position = anchor.rounded();
        let remainder = anchor - PrecisePoint::new(anchor.rounded());
        let ground = match joint.bodies[0] {
            own if own != self.model.ground => own,
            _ if remainder == D::Vector::ZERO => return,
            _ => self.give_own_ground(id),
        };
        self.model.bodies[ground].center = PrecisePoint::new(remainder);
    }

    fn give_own_ground(&mut self, id: JointId) -> BodyId {
        let own = self.model.bodies.insert(Body::ground());
        let shared = std::mem::replace(&mut self.model.joints[id].bodies[0], own);
        self.model.bodies[shared].record_mut().joints.retain(|&other| other != id);
        self.model.bodies[own].record_mut().joints.push(id);
        self.graph.note_joints();
        own
    }
}
