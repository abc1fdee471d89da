//! Undoing overlap and joint error by moving the bodies, which leaves them no speed. Substeps only keep those from growing.

use super::FactoredIsland;
use super::node::Node;
use super::row::Stage;
use crate::base::tuning::MAX_PUSH_SPEED;
use crate::math::{Dimension, Linear, Rotation};
use crate::solver::context::Context;

/// In touch distances. Less overlap or joint error than this is left as it is.
const SLOP: f32 = 0.25;
/// rad. The most that undoing it turns a body in one step.
const MAX_RECOVERY_ANGLE: f32 = 0.2;

impl<D: Dimension> FactoredIsland<D> {
    fn joint_violation(&self, context: &Context<D>) -> f32 {
        self.joints.iter().map(|joint| joint.violation(context, &self.scales, &self.joint_errors)).fold(0.0, f32::max)
    }

    /// The displacement is solved for as a velocity that lasts one second.
    pub(super) fn recover(&mut self, context: &Context<D>) {
        let violation = self.joint_violation(context);
        let slop = SLOP * self.scales.touch_distance();
        if violation <= slop && !self.contacts.iter().any(|contact| contact.is_deeper_than(SLOP)) {
            return;
        }
        self.nodes.iter_mut().for_each(|node| node.saved_velocity = std::mem::take(&mut node.velocity));
        self.system.rows.iter_mut().for_each(|row| row.speed = 0.0);
        self.begin_solve(context, Stage::Recover);
        self.system.guess_states();
        self.solve_rows(context, Stage::Recover);
        let farthest = (MAX_PUSH_SPEED * self.scales.length_unit * context.dt).max(0.5 * violation);
        let excess = |node: &Node<D>| {
            (node.velocity.linear.length() / farthest).max(node.velocity.angular.length() / MAX_RECOVERY_ANGLE)
        };
        let whole = 1.0 / self.nodes.iter().map(excess).fold(1.0, f32::max);
        // Joints that cannot all be met, as in a chain that is too short, would have their bodies flung to and fro.
        let helps = |fraction: &f32| {
            self.displace(context, *fraction);
            self.joint_violation(context) <= violation.max(slop)
        };
        let fraction = [whole, 0.25 * whole].into_iter().find(helps).unwrap_or(0.0);
        self.displace(context, fraction);
        self.contacts.iter_mut().for_each(|contact| contact.advance(fraction, &self.system.rows, &self.nodes));
        for node in &mut self.nodes {
            node.now = node.ahead;
            node.velocity = node.saved_velocity;
            node.find_inertia();
        }
        self.place_joints(context);
        self.system.rows.iter_mut().for_each(|row| row.speed = row.speed_at(&self.nodes) as f32);
    }

    fn displace(&mut self, context: &Context<D>, fraction: f32) {
        for node in &mut self.nodes {
            let motion = node.velocity * fraction;
            node.ahead.motion = node.now.motion + motion;
            node.ahead.rotation = node.now.rotation.turned(motion.angular);
        }
        self.joints.iter_mut().for_each(|joint| joint.measure(context, &self.nodes, &mut self.joint_errors, None));
    }
}
