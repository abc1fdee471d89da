//! Where bodies stood when the step began, in a table from which joints place their anchors a batch at a time.

use super::batches::Rows;
use crate::math::wide::{Columns, Lanes, Turn, Vector, WideSpace};
use crate::math::{Dimension, Linear, PrecisePoint, Rotation};
use crate::model::{Body, BodyKind};

pub type StartPoseRow = [[f32; 4]; 4];

/// Packs the fields of a body's [`StartPose`] into a row, in order.
#[inline(always)]
pub fn start_pose_row<D: Dimension>(body: &Body<D>) -> StartPoseRow {
    let block = |vector: D::Vector| std::array::from_fn(|i| if i < D::AXES { vector.at(i) } else { 0.0 });
    let rounded = body.center.rounded();
    let mut own_center = block(body.design.mass.center);
    own_center[3] = f32::from(body.design.options.kind != BodyKind::Static);
    [body.rotation.parts(), block(rounded), block(body.center - PrecisePoint::new(rounded)), own_center]
}

pub struct StartPose<D: Dimension, L: Lanes> {
    pub rotation: Turn<D, L>,
    /// The centre of mass in the world, rounded to `f32`, and its rounding error.
    center: Vector<D, L>,
    remainder: Vector<D, L>,
    /// The centre of mass in the body's frame.
    own_center: Vector<D, L>,
    /// 0 for a static body, and 1 for any other.
    pub can_move: L,
}

impl<D: Dimension, L: Lanes> StartPose<D, L> {
    #[inline(always)]
    pub fn gather(zero: L, rows: &Rows<D, L>, side: usize) -> Self {
        let last = rows.start_pose_block(zero, side, 3);
        Self {
            rotation: Columns::from_slice(&rows.start_pose_block(zero, side, 0)),
            center: Columns::from_slice(&rows.start_pose_block(zero, side, 1)),
            remainder: Columns::from_slice(&rows.start_pose_block(zero, side, 2)),
            own_center: Columns::from_slice(&last),
            can_move: last[3],
        }
    }

    /// The arm from the centre of mass to a point that is given in the body's frame.
    #[inline(always)]
    pub fn arm(&self, point: Vector<D, L>) -> Vector<D, L> {
        D::Wide::<L>::rotate(self.rotation, point - self.own_center)
    }

    /// The end of an arm in the world, and its rounding error, by Knuth's two-sum.
    #[inline(always)]
    pub fn end_of(&self, arm: Vector<D, L>) -> [Vector<D, L>; 2] {
        let sum = self.center + arm;
        let taken = sum - self.center;
        [sum, (self.center - (sum - taken)) + (arm - taken) + self.remainder]
    }
}
