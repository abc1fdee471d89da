//! Telling the joints that sweeps will not do for, whatever their bodies are.

use super::{Joint, JointAxis, JointKind, Role};
use crate::base::tuning::SUBSTEP_ANGLE;
use crate::math::Dimension;

impl<D: Dimension> Joint<D> {
    /// Whether it holds a pose or stores energy, or has a load that decides its fate.
    pub(crate) fn needs_factoring(&self) -> bool {
        self.machine.is_some()
            || self.options.is_breakable()
            || matches!(self.options.kind, JointKind::Fixed | JointKind::Distance(_))
            || [Role::Servo, Role::Spring, Role::SoftLimits].iter().any(|&role| self.row_set.has(role))
            || self.has_little_play()
            || self.is_ball_driven_at_limits()
    }

    /// Such a joint passes bending on, which sweeps are far slower to spread than a force.
    fn has_little_play(&self) -> bool {
        match self.options.kind {
            JointKind::Ball { max_swing, .. } if D::AXES == 3 => {
                max_swing.is_some_and(|swing| 2.0 * swing <= SUBSTEP_ANGLE)
            }
            JointKind::Hinge(JointAxis { limits: Some([min, max]), .. })
            | JointKind::Ball { twist: JointAxis { limits: Some([min, max]), .. }, .. } => max - min <= SUBSTEP_ANGLE,
            _ => false,
        }
    }

    /// A swept motor of one axis stops at its own limits. That of a ball joint does not know of them, and would push through.
    fn is_ball_driven_at_limits(&self) -> bool {
        matches!(self.options.kind, JointKind::Ball { motor: Some(_), .. })
            && (self.row_set.has(Role::Lower) || self.row_set.has(Role::Upper))
            && self.is_driving()
    }
}
