//! The settings and the clock of a world.

use bevy::prelude::*;
use torsa::{SimdWidth, SpinSubsteps};

use crate::components::for_both;
use crate::components::internal::SettingsResource;
use crate::{Damping, Integrator};

macro_rules! settings {
    ($dimension:ty, $vector:ty, $angular:ty, $rot:ty, $name:ident) => {
        /// The settings of the world. A change takes effect in the next step, and wakes every body.
        ///
        /// ```
        /// # use bevy::prelude::*;
        /// # use bevy_torsa::prelude::*;
        /// let mut settings = PhysicsSettings3d::default().with_gravity(Vec3::NEG_Y * 1.62);
        /// settings.damping.angular = 0.1;
        /// App::new().add_plugins(Physics3dPlugin::default()).insert_resource(settings);
        /// ```
        #[derive(Resource, Clone, Copy, Debug, Reflect)]
        #[type_path = "bevy_torsa"]
        #[reflect(Resource, Default, Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub struct $name {
            /// The acceleration of gravity, in m/s². The default is 9.81 along -y, times the plugin's length unit.
            pub gravity: $vector,
            /// The integrator for bodies that touch nothing, unless they have their own.
            pub integrator: Integrator,
            /// A fixed number of solver substeps for touching bodies, from 1 to 1,024, or `None` for as many as each
            /// island needs.
            pub substeps: Option<u32>,
            /// How finely a step is divided for a spinning body.
            pub spin_substeps: SpinSubsteps,
            /// The damping of bodies that have none of their own. The default is zero.
            pub damping: Damping,
            /// The angular speed limit of dynamic bodies that have none of their own, in rad/s. The default is 10,000.
            pub max_angular_speed: f32,
            /// The angular speed below which a spin that is not growing is set to zero, in rad/s. The default is
            /// 0.0001.
            pub min_angular_speed: f32,
            /// Whether bodies at rest may sleep.
            pub sleeping: bool,
            /// How many of the world's units make a metre. It scales every tolerance.
            pub length_unit: f32,
            /// Limits the solver to narrower SIMD than the processor supports.
            pub simd_width: SimdWidth,
            /// Whether gravity was set explicitly. An explicit gravity may equal the default, but the length unit must
            /// not scale it.
            #[reflect(ignore, clone)]
            is_gravity_given: bool,
        }

        impl $name {
            /// Sets the gravity, in units of length per s². The plugin's length unit does not scale it.
            pub fn with_gravity(self, gravity: $vector) -> Self {
                Self { gravity, is_gravity_given: true, ..self }
            }
        }

        impl SettingsResource for $name {
            fn in_unit(self, unit: f32) -> Self {
                let default = Self::default();
                let scale = if self.gravity == default.gravity && !self.is_gravity_given { unit } else { 1.0 };
                match self.length_unit == default.length_unit {
                    true => Self { length_unit: unit, gravity: self.gravity * scale, ..self },
                    false => self,
                }
            }
        }

        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                torsa::Settings::from(*self) == torsa::Settings::from(*other)
            }
        }

        impl Default for $name {
            fn default() -> Self {
                torsa::Settings::<$dimension>::default().into()
            }
        }

        impl From<torsa::Settings<$dimension>> for $name {
            fn from(from: torsa::Settings<$dimension>) -> Self {
                Self {
                    gravity: from.gravity,
                    integrator: from.integrator.into(),
                    substeps: from.substeps,
                    spin_substeps: from.spin_substeps,
                    damping: from.damping.into(),
                    max_angular_speed: from.max_angular_speed,
                    min_angular_speed: from.min_angular_speed,
                    sleeping: from.sleeping,
                    length_unit: from.length_unit,
                    simd_width: from.simd_width,
                    is_gravity_given: false,
                }
            }
        }

        impl From<$name> for torsa::Settings<$dimension> {
            fn from(from: $name) -> Self {
                let mut to = Self::default();
                to.gravity = from.gravity;
                to.integrator = from.integrator.into();
                to.substeps = from.substeps;
                to.damping = from.damping.into();
                to.max_angular_speed = from.max_angular_speed;
                to.min_angular_speed = from.min_angular_speed;
                to.sleeping = from.sleeping;
                to.length_unit = from.length_unit;
                to.simd_width = from.simd_width;
                to.spin_substeps = from.spin_substeps;
                to
            }
        }
    };
}

for_both!(settings, 2d: [PhysicsSettings2d], 3d: [PhysicsSettings3d]);

/// Pauses, single-steps and slows physics, in both dimensions, while the rest of the game runs on.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_torsa::prelude::*;
/// fn slow_motion(keys: Res<ButtonInput<KeyCode>>, mut time: ResMut<PhysicsTime>) {
///     time.speed = if keys.pressed(KeyCode::Tab) { 0.2 } else { 1.0 };
/// }
/// # bevy::ecs::system::assert_is_system(slow_motion);
/// ```
#[derive(Resource, Clone, Copy, Debug, PartialEq, Reflect)]
#[type_path = "bevy_torsa"]
#[reflect(Resource, Default, Clone, Debug, PartialEq)]
pub struct PhysicsTime {
    /// Whether physics is paused. While it is, edits still reach the engine and queries see them, but nothing moves.
    pub paused: bool,
    /// Multiplies the length of each step: 0.1 is slow motion. At zero or less, nothing moves.
    pub speed: f32,
    #[reflect(skip_serializing)]
    steps_due: u32,
    #[reflect(skip_serializing)]
    delta: f32,
}

impl Default for PhysicsTime {
    fn default() -> Self {
        Self { paused: false, speed: 1.0, steps_due: 0, delta: 0.0 }
    }
}

impl PhysicsTime {
    /// Pauses, and takes one more step.
    pub fn step_once(&mut self) {
        self.paused = true;
        self.steps_due = self.steps_due.saturating_add(1);
    }

    /// The length of this tick's step, in s. It is valid from [`PhysicsSystems::Forces`](crate::PhysicsSystems) on. It
    /// is zero while paused.
    pub fn delta_secs(&self) -> f32 {
        self.delta
    }

    pub(crate) fn begin_tick(&mut self, tick: f32) {
        let delta = if self.paused && self.steps_due == 0 { 0.0 } else { tick * self.speed };
        self.delta = if delta.is_normal() && delta > 0.0 { delta } else { 0.0 };
        self.steps_due = if self.paused { self.steps_due.saturating_sub(1) } else { 0 };
    }
}
