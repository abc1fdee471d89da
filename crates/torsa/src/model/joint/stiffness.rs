//! Finding the joints that sweeps cannot solve well enough, whatever their bodies are.

use super::{Joint, JointAxis, JointKind, Role};
use crate::base::tuning::SUBSTEP_ANGLE;
use crate::math::Dimension;

impl<D: Dimension> Joint<D> {
    /// Whether the joint must be factored, because it holds a pose, stores energy, or breaks at some load.
    pub(crate) fn needs_factoring(&self) -> bool {
        self.machine.is_some()
            || self.options.is_breakable()
            || matches!(self.options.kind, JointKind::Fixed | JointKind::Distance(_))
            || [Role::Servo, Role::Spring, Role::SoftLimits].iter().any(|&role| self.row_set.has(role))
            || self.has_narrow_limits()
            || self.is_ball_driven_at_limits()
    }

    /// Whether the joint's angular limits are narrow.
    /// Such a joint transmits bending, which sweeps spread far more slowly than a force.
    fn has_narrow_limits(&self) -> bool {
        match self.options.kind {
            JointKind::Ball { max_swing, .. } if D::AXES == 3 => {
                max_swing.is_some_and(|swing| 2.0 * swing <= SUBSTEP_ANGLE)
            }
            JointKind::Hinge(JointAxis { limits: Some([min, max]), .. })
            | JointKind::Ball { twist: JointAxis { limits: Some([min, max]), .. }, .. } => max - min <= SUBSTEP_ANGLE,
            _ => false,
        }
    }

    /// Whether this is a ball joint with limits and a running motor. A swept motor on one axis stops at its own limits,
    /// but a ball motor does not know of them and would push through.
    fn is_ball_driven_at_limits(&self) -> bool {
        matches!(self.options.kind, JointKind::Ball { motor: Some(_), .. })
            && (self.row_set.has(Role::Lower) || self.row_set.has(Role::Upper))
            && self.is_driving()
    }
}
