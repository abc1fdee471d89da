//! Measuring a batch of machines, lane by lane.

use std::ops::Range;

use super::JointBatch;
use crate::math::wide::{Columns, Lanes, Motion, Turn};
use crate::math::{Dimension, Rotation, Spatial};
use crate::model::Moved;
use crate::solver::context::Context;
use crate::solver::coordinates::Measure;
use crate::solver::machines::PlacedMachine;

impl<D: Dimension, L: Lanes> JointBatch<D, L> {
    /// Its bodies have come by `motions` and `turns` since the step began.
    #[inline(never)]
    pub(super) fn measure_machines(
        &mut self,
        zero: L,
        span: Range<usize>,
        (motions, turns): (&[Motion<D, L>; 2], &[Turn<D, L>; 2]),
        context: &Context<D>,
    ) {
        let blank = Measure { value: zero, direction: Columns::repeat(zero), jacobian: [Columns::repeat(zero); 2] };
        self.machine_measures.clear();
        self.machine_measures.resize(self.rows.len(), blank);
        self.rows.iter_mut().for_each(|row| row.net_direction = blank.direction);
        for (lane, index) in span.enumerate().take(L::COUNT) {
            let joint = context.joints.at(index);
            let bodies = joint.bodies.map(|id| context.bodies.get(id));
            let moved = [0, 1].map(|side| {
                let parts = std::array::from_fn(|i| if i < Turn::<D, L>::LEN { turns[side][i][lane] } else { 0.0 });
                Moved {
                    motion: Spatial::new(motions[side].linear.lane(lane), motions[side].angular.lane(lane)),
                    rotation: D::Rotation::from_parts(parts).compose(bodies[side].rotation),
                }
            });
            let placed = PlacedMachine::new(joint, bodies, &moved);
            for (row, measure) in self.rows.iter_mut().zip(&mut self.machine_measures) {
                let (value, [first, second]) = placed.measure(&joint.rows[usize::from(row.source)]);
                measure.value[lane] = value;
                measure.direction.set_lane(lane, second.linear);
                measure.jacobian[0].set_lane(lane, -first.angular);
                measure.jacobian[1].set_lane(lane, second.angular);
                row.net_direction.set_lane(lane, first.linear + second.linear);
            }
        }
    }
}
