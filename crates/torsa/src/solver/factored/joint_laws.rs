//! What a factored joint has beside its locks: limits, springs, motors, and a load at which it breaks.

use super::drives::{ask_motor, ask_spring};
use super::joint::{FactoredJoint, JointError};
use super::row::{Bound, Row, Stage};
use super::scales::{Rigidity, Scales};
use super::system::System;
use crate::math::{Dimension, Spatial};
use crate::model::Role;
use crate::solver::context::Context;

impl<D: Dimension> FactoredJoint<D> {
    /// Sets the laws of the limits, springs and motors. Those of the locks must have been set already.
    pub fn ask(
        &self,
        stage: Stage,
        context: &Context<D>,
        scales: &Scales,
        errors: &[JointError],
        system: &mut System<D>,
    ) {
        if self.is_broken {
            return self.ask_nothing(&mut system.rows);
        }
        let first = self.rows.start;
        let locks = first..first + errors[self.rows.clone()].iter().take_while(|it| it.role == Role::Lock).count();
        for index in locks.end..self.rows.end {
            let (row, error) = (&mut system.rows[index], &errors[index]);
            let models = || &context.joints.at(self.edge).rows[index - first..];
            match (error.role, stage) {
                (Role::Lock, _) => {}
                (Role::Lower | Role::Upper, _) => ask_limit(stage, error, scales, row),
                (Role::Spring | Role::SoftLimits, Stage::Move { .. } | Stage::Settle { .. }) => {
                    let inverse_mass = system.inverse_mass_within(index..index + 1, locks.clone()).x_axis.x;
                    ask_spring(stage, scales.h, &models()[0], error.now, inverse_mass, &mut system.rows[index]);
                }
                (Role::Spring | Role::SoftLimits, _) | (_, Stage::Recover) => row.hold(),
                (Role::Motor | Role::Servo, _) => {
                    ask_motor(stage, scales, models(), &errors[index..], (index, locks.clone()), system);
                }
            }
        }
    }

    fn ask_nothing(&self, rows: &mut [Row<D>]) {
        let own = rows[self.rows.start..self.sway_rows.end].iter_mut();
        own.for_each(|row| row.ask(0.0, 0.0, 0.0, Bound::Between(0.0, 0.0)));
    }

    /// The joint's recent load, if the step were to end with the impulses that have been found so far.
    fn load(&self, context: &Context<D>, rows: &[Row<D>]) -> Spatial<D> {
        let impulse = (self.total_impulse + self.reaction::<false>(rows)).lane(0);
        context.joints.at(self.edge).load_after(impulse * (1.0 / context.dt), context.dt)
    }

    /// The ratio of that load to the one that breaks the joint.
    pub fn overload(&self, context: &Context<D>, rows: &[Row<D>]) -> f32 {
        if self.is_broken || !self.is_breakable {
            return 0.0;
        }
        context.joints.at(self.edge).options.overload(self.load(context, rows))
    }

    /// Takes the joint out of the solve that is under way, and keeps the load that it would have had to bear.
    pub fn break_off(&mut self, context: &Context<D>, errors: &mut [JointError], rows: &mut [Row<D>]) {
        self.total_impulse = self.load(context, rows).into();
        self.is_broken = true;
        self.ask_nothing(rows);
        // The rows are marked as springs, whose error is not a violation.
        errors[self.rows.clone()].iter_mut().for_each(|error| error.role = Role::Spring);
    }
}

/// Sets the law of a limit, which is that of a contact with no restitution.
fn ask_limit<D: Dimension>(stage: Stage, error: &JointError, scales: &Scales, row: &mut Row<D>) {
    let is_angular = error.coordinate.is_angular();
    let room = error.now - error.held_part(error.now);
    let bias = match stage {
        Stage::Move { .. } => room / scales.h + error.bend,
        Stage::Settle { .. } | Stage::Impact
            if row.applied == 0.0 && room.abs() * scales.length_of(is_angular) > scales.touch_distance() =>
        {
            return row.hold();
        }
        Stage::Settle { .. } if row.applied != 0.0 => 0.0,
        Stage::Settle { .. } => room / scales.h,
        Stage::Impact => -error.held_part(row.speed),
        Stage::Recover => error.now,
    };
    let bound = if error.role == Role::Lower { Bound::PUSHES } else { Bound::PULLS };
    row.ask_rigid(bias, scales.stiffness(Rigidity::Joint, is_angular), bound);
}
