//! The springs of joints.

use std::f32::consts::TAU;

use crate::base::Checked;
use crate::math::check;

/// A spring that pulls a joint's coordinate towards a target.
///
/// ```
/// let buffer = torsa::JointSpring::new(4.0, 0.7).towards(0.5);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "bevy_reflect", derive(bevy_reflect::Reflect), type_path = "bevy_torsa")]
#[non_exhaustive]
pub struct JointSpring {
    /// The coordinate at which the spring is at rest, in m or rad.
    pub target: f32,
    /// How stiff and how damped the spring is.
    pub law: SpringLaw,
}

/// The ways to say how stiff and how damped a spring is.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize))]
#[cfg_attr(feature = "bevy_reflect", derive(bevy_reflect::Reflect), type_path = "bevy_torsa")]
#[non_exhaustive]
pub enum SpringLaw {
    /// A spring that scales with the mass that it moves.
    /// On a wheel's suspension, that is the part of the chassis which the wheel bears.
    Frequency {
        /// The undamped frequency, in Hz.
        frequency: f32,
        /// The damping ratio. At 0 the mass oscillates for ever, and at 1 it is critically damped.
        damping_ratio: f32,
    },
    /// A spring whose stiffness does not depend on the mass that it moves.
    Stiffness {
        /// The stiffness, in N/m or N m/rad.
        stiffness: f32,
        /// The damping, in N s/m or N m s/rad.
        damping: f32,
    },
    /// A spring from a scene file or a saved game that neither of the other variants can express.
    Stored(StoredSpring),
}

/// A spring as files hold it, which is the sum of a spring by frequency and one by stiffness.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize))]
#[cfg_attr(feature = "bevy_reflect", derive(bevy_reflect::Reflect), type_path = "bevy_torsa")]
pub struct StoredSpring {
    /// The undamped frequency of the first spring, in Hz.
    pub frequency: f32,
    /// The damping ratio of the first spring.
    pub damping_ratio: f32,
    /// The stiffness of the second spring, in N/m or N m/rad.
    pub stiffness: f32,
    /// The damping of the second spring, in N s/m or N m s/rad.
    pub damping: f32,
    /// Whether the frequency on a wheel's suspension is that of the chassis, and not of the wheel against the chassis.
    pub follows_chassis: bool,
}

impl StoredSpring {
    /// The simplest law that acts in the same way, on a wheel's suspension or on any other axis.
    pub fn to_law(self, is_suspension: bool) -> SpringLaw {
        let Self { frequency, damping_ratio, stiffness, damping, follows_chassis } = self;
        if (stiffness, damping) == (0.0, 0.0) && (follows_chassis || !is_suspension) {
            SpringLaw::Frequency { frequency, damping_ratio }
        } else if frequency == 0.0 && damping_ratio >= 0.0 {
            SpringLaw::Stiffness { stiffness, damping }
        } else {
            SpringLaw::Stored(self)
        }
    }
}

impl From<SpringLaw> for StoredSpring {
    fn from(law: SpringLaw) -> Self {
        match law {
            SpringLaw::Frequency { frequency, damping_ratio } => {
                Self { frequency, damping_ratio, follows_chassis: true, ..Self::default() }
            }
            SpringLaw::Stiffness { stiffness, damping } => Self { stiffness, damping, ..Self::default() },
            SpringLaw::Stored(stored) => stored,
        }
    }
}

impl From<SpringLaw> for JointSpring {
    fn from(law: SpringLaw) -> Self {
        Self { target: 0.0, law }
    }
}

impl JointSpring {
    /// A spring towards zero, by its [frequency](SpringLaw::Frequency) in Hz.
    pub const fn new(frequency: f32, damping_ratio: f32) -> Self {
        Self { target: 0.0, law: SpringLaw::Frequency { frequency, damping_ratio } }
    }

    /// A spring towards zero, by its stiffness and its damping: in N/m and N s/m, or in N m/rad and N m s/rad.
    pub const fn from_stiffness(stiffness: f32, damping: f32) -> Self {
        Self { target: 0.0, law: SpringLaw::Stiffness { stiffness, damping } }
    }

    /// The same as [`new`](Self::new).
    /// On a wheel joint, the chassis bounces at this frequency, whatever it weighs and however many wheels it has.
    pub const fn suspension(frequency: f32, damping_ratio: f32) -> Self {
        Self::new(frequency, damping_ratio)
    }

    /// The same spring, at rest at `target`, in m or rad.
    pub const fn towards(self, target: f32) -> Self {
        Self { target, ..self }
    }

    /// The spring of a wheel that bears `mass` of its chassis: k = m ω² and c = 2 ζ m ω.
    pub(super) fn bearing(self, mass: f32) -> Self {
        let StoredSpring { frequency, damping_ratio, stiffness, damping, follows_chassis } = self.law.into();
        if !(follows_chassis && mass > 0.0) {
            return self;
        }
        let rate = TAU * frequency;
        Self::from_stiffness(stiffness + mass * rate * rate, damping + 2.0 * damping_ratio * mass * rate)
            .towards(self.target)
    }

    pub(super) fn check(&self) -> Checked {
        let StoredSpring { frequency, damping_ratio, stiffness, damping, .. } = self.law.into();
        check::finite("spring target", self.target)?;
        check::non_negative("spring frequency", frequency)?;
        check::non_negative("spring damping ratio", damping_ratio)?;
        check::non_negative("spring stiffness", stiffness)?;
        check::non_negative("spring damping", damping)
    }
}
