//! The keys of a joint's axes and springs.

use serde::{Deserialize, Serialize};
use torsa::{JointAxis, JointMotor, JointSpring, StoredSpring};

use crate::write::bounded;

/// The role of an axis in its joint. `follows_chassis` applies only to a wheel's suspension.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Suspension,
    Other,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AxisFile {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limits: Option<[f32; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spring: Option<SpringFile>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub motor: Option<JointMotor>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub soft_limits: Option<SpringFile>,
}

impl AxisFile {
    pub fn read(self, role: Role) -> JointAxis {
        let read =
            |SpringFile { target, terms }| JointSpring::from(terms.to_law(role == Role::Suspension)).towards(target);
        let mut axis = JointAxis::FREE;
        (axis.limits, axis.motor) = (self.limits, self.motor);
        (axis.spring, axis.soft_limits) = (self.spring.map(read), self.soft_limits.map(read));
        axis
    }

    pub fn write(axis: &JointAxis, role: Role) -> Self {
        let write = |spring: JointSpring| {
            let mut terms = StoredSpring::from(spring.law);
            terms.follows_chassis &= role == Role::Suspension;
            SpringFile { target: spring.target, terms }
        };
        let bound = |mut motor: JointMotor| {
            (motor.speed, motor.max_force) = (bounded(motor.speed), bounded(motor.max_force));
            motor
        };
        Self {
            limits: axis.limits.map(|limits| limits.map(bounded)),
            spring: axis.spring.map(write),
            motor: axis.motor.map(bound),
            soft_limits: axis.soft_limits.map(write),
        }
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "SpringKeys", into = "SpringKeys")]
pub struct SpringFile {
    target: f32,
    terms: StoredSpring,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct SpringKeys {
    target: f32,
    #[serde(skip_serializing_if = "Option::is_none")]
    frequency: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    damping_ratio: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stiffness: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    damping: Option<f32>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    follows_chassis: bool,
}

impl From<SpringFile> for SpringKeys {
    fn from(SpringFile { target, terms }: SpringFile) -> Self {
        let has_stiffness = (terms.stiffness, terms.damping) != (0.0, 0.0);
        let has_frequency = terms.frequency != 0.0 || !has_stiffness;
        Self {
            target,
            frequency: has_frequency.then_some(terms.frequency),
            damping_ratio: has_frequency.then_some(terms.damping_ratio),
            stiffness: has_stiffness.then_some(terms.stiffness),
            damping: has_stiffness.then_some(terms.damping),
            follows_chassis: terms.follows_chassis,
        }
    }
}

impl TryFrom<SpringKeys> for SpringFile {
    type Error = &'static str;

    fn try_from(keys: SpringKeys) -> Result<Self, Self::Error> {
        let SpringKeys { target, follows_chassis, .. } = keys;
        let given = [keys.frequency, keys.damping_ratio, keys.stiffness, keys.damping];
        if keys.frequency.is_some() != keys.damping_ratio.is_some() || given == [None; 4] {
            return Err("a spring needs `frequency` and `damping_ratio`, or `stiffness`");
        }
        let [frequency, damping_ratio, stiffness, damping] = given.map(Option::unwrap_or_default);
        Ok(Self { target, terms: StoredSpring { frequency, damping_ratio, stiffness, damping, follows_chassis } })
    }
}
