//! Joints: what a user asks for, and the constraint rows that it comes to.

mod kind;
mod rows;

pub use kind::{BallMotor, JointAxis, JointKind, Motor, Spring};
pub use rows::{Coordinate, Role, Row};
use smallvec::SmallVec;

use crate::error::{self, Checked};
use crate::math::{Dimension, Pose, Spatial};
use crate::roster::BodyId;

/// All that makes a joint. Start from [`JointOptions::new`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct JointOptions<D: Dimension> {
    /// Which ways the second frame may move in the first.
    pub kind: JointKind<D>,
    /// The joint's frame on each body, in that body's frame. Where they coincide, every coordinate is zero.
    pub frames: [Pose<D>; 2],
    /// Whether the two bodies collide with each other.
    pub bodies_collide: bool,
    /// N. A greater force breaks the joint.
    pub break_force: f32,
    /// N m. A greater torque breaks the joint.
    pub break_torque: f32,
}

impl<D: Dimension> JointOptions<D> {
    /// An unbreakable joint.
    pub fn new(kind: JointKind<D>, frames: [Pose<D>; 2]) -> Self {
        Self { kind, frames, bodies_collide: false, break_force: f32::INFINITY, break_torque: f32::INFINITY }
    }

    pub(crate) fn checked(mut self) -> Checked<Self> {
        self.frames = [error::unit_pose(self.frames[0])?, error::unit_pose(self.frames[1])?];
        self.kind.check()?;
        error::limit("break force", self.break_force)?;
        error::limit("break torque", self.break_torque)?;
        Ok(self)
    }
}

/// A joint, as a [`World`](crate::World) holds it.
#[derive(Clone, Debug)]
pub struct Joint<D: Dimension> {
    pub(crate) bodies: [BodyId; 2],
    pub(crate) rows: SmallVec<[Row; 3]>,
    pub(crate) options: JointOptions<D>,
    pub(crate) reaction: Spatial<D>,
    pub(crate) tag: u64,
}

impl<D: Dimension> Joint<D> {
    pub(crate) fn new(bodies: [BodyId; 2], options: JointOptions<D>, tag: u64) -> Self {
        Self { bodies, rows: options.kind.rows(), options, reaction: Spatial::ZERO, tag }
    }

    /// Rows that remain keep their forces, so that an edit gives no jolt.
    pub(crate) fn edit(&mut self, options: JointOptions<D>) {
        let old = std::mem::replace(&mut self.rows, options.kind.rows());
        for row in &mut self.rows {
            if let Some(before) = old.iter().find(|before| before.bit() == row.bit()) {
                row.inherit(before);
            }
        }
        self.options = options;
    }

    /// The number that it was added with.
    pub fn tag(&self) -> u64 {
        self.tag
    }

    /// What it is made of.
    pub fn options(&self) -> &JointOptions<D> {
        &self.options
    }

    /// N, on the second body at its anchor, at the end of the last step.
    pub fn force(&self) -> D::Vector {
        self.reaction.linear
    }

    /// N m, on the second body about its anchor, at the end of the last step.
    pub fn torque(&self) -> D::Angular {
        self.reaction.angular
    }

    /// Joints with the same rows are solved side by side.
    pub(crate) fn layout(&self) -> u128 {
        self.rows.iter().fold(0, |bits, row| bits | 1 << row.bit())
    }

    pub(crate) fn keeps_apart(&self, [a, b]: [BodyId; 2]) -> bool {
        !self.options.bodies_collide && (self.bodies == [a, b] || self.bodies == [b, a])
    }

    /// Whether it is trying to turn or slide, in which case its bodies must not sleep.
    pub(crate) fn is_driving(&self) -> bool {
        self.rows.iter().any(|row| row.role == Role::Motor && row.speed != 0.0 && row.max_force > 0.0)
    }
}
