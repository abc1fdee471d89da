//! The state of a group's bodies during its step, in the form that SIMD lanes gather.

use super::context::Outcome;
use super::start_pose::StartPoseRow;
use crate::math::{Dimension, Linear, Rotation, Spatial};
use crate::model::Body;

pub type TurnRow = [[f32; 4]; 1];
/// The inverse mass along each axis, then the entries of the inverse inertia, and last the gravity scale, which is zero
/// for a body that is held.
pub type InverseMassRow = [[f32; 4]; 3];

/// Each table has a row for each body. Row 0 is for unused lanes.
#[derive(Default)]
pub struct Tables<D: Dimension> {
    pub velocities: Vec<D::Row>,
    /// The translation and the sum of the rotation angles since the step began.
    pub motions: Vec<D::Row>,
    /// The rotation since the step began.
    pub turns: Vec<TurnRow>,
    pub inverse_masses: Vec<InverseMassRow>,
    /// The poses when the step began. It is empty in a group without swept joints.
    pub start_poses: Vec<StartPoseRow>,
}

impl<D: Dimension> Tables<D> {
    pub fn make_room(&mut self, rows: usize, has_joints: bool) {
        let rows = rows.max(self.velocities.len());
        self.velocities.resize(rows, D::Row::default());
        self.motions.resize(rows, D::Row::default());
        self.turns.resize(rows, [D::Rotation::NONE.parts()]);
        self.inverse_masses.resize(rows, Default::default());
        self.start_poses.resize(if has_joints { rows } else { 0 }, Default::default());
    }

    #[inline(always)]
    pub fn velocity(&self, row: usize) -> Spatial<D> {
        Spatial::from_row(&self.velocities[row])
    }

    #[inline(always)]
    pub fn motion(&self, row: usize) -> Spatial<D> {
        Spatial::from_row(&self.motions[row])
    }

    /// The current rotation of the body in `row`. `body` must not have been written back yet.
    #[inline(always)]
    fn rotation(&self, row: usize, body: &Body<D>) -> D::Rotation {
        D::Rotation::from_parts(self.turns[row][0].map(|part| part + 0.0)).compose(body.rotation)
    }

    /// The outcome of the body in `row`. `body` must not have been written back yet.
    #[inline(always)]
    pub fn outcome(&self, row: usize, body: &Body<D>) -> Outcome<D> {
        let motion = self.motion(row);
        let has_turned = motion.angular != D::Angular::ZERO;
        let rotation = if has_turned { self.rotation(row, body).renormalized_fast() } else { body.rotation };
        (motion, rotation, self.velocity(row))
    }
}
