//! Lets [Tnua](https://docs.rs/bevy-tnua), the floating character controller, run on Torsa.
//!
//! ```
//! use bevy::prelude::*;
//! use bevy_tnua::prelude::*;
//! use bevy_torsa::prelude::*;
//! use bevy_torsa_tnua::TnuaTorsa3dPlugin;
//!
//! #[derive(TnuaScheme)]
//! #[scheme(basis = TnuaBuiltinWalk)]
//! enum Moves {
//!     Jump(TnuaBuiltinJump),
//! }
//!
//! App::new().add_plugins((MinimalPlugins, AssetPlugin::default())).add_plugins((
//!     Physics3dPlugin::default(),
//!     TnuaTorsa3dPlugin::default(),
//!     TnuaControllerPlugin::<Moves>::new(FixedUpdate),
//! ));
//! ```
//!
//! A character is a dynamic body with a collider and a `TnuaController`. Tnua runs within `PhysicsSystems::Forces`,
//! and so pauses when physics does. A `TnuaGhostPlatform` must not stop the character: make it a `Sensor`, or give it a
//! layer that the character does not collide with.

mod motors;
mod sensors;
mod spatial;

use std::marker::PhantomData;

use bevy::ecs::schedule::{InternedScheduleLabel, ScheduleLabel};
use bevy::prelude::*;
use bevy_tnua_physics_integration_layer::{TnuaPipelineSystems, TnuaSystems};
use bevy_torsa::engine::Linear;
use bevy_torsa::{PhysicsSystems, Space};
pub use sensors::TnuaTorsaSensorShape;
pub use spatial::TnuaSpatialExtTorsa;

/// Tnua's back end in one dimension. Use it as [`TnuaTorsa2dPlugin`] or [`TnuaTorsa3dPlugin`].
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_torsa::prelude::*;
/// let tnua = bevy_torsa_tnua::TnuaTorsa3dPlugin::default();
/// App::new().add_plugins((MinimalPlugins, Physics3dPlugin::default(), tnua));
/// ```
pub struct TnuaTorsaPlugin<D: Space> {
    schedule: InternedScheduleLabel,
    dimension: PhantomData<D>,
}

impl<D: Space> TnuaTorsaPlugin<D> {
    /// Creates the plugin for an app that runs both physics and Tnua in `schedule`. The default is `FixedUpdate`.
    pub fn new(schedule: impl ScheduleLabel) -> Self {
        Self { schedule: schedule.intern(), dimension: PhantomData }
    }

    fn add(&self, app: &mut App) {
        app.configure_sets(self.schedule, TnuaSystems.in_set(PhysicsSystems::Forces));
        let sensors = (sensors::track_bodies::<D>, sensors::sense_ground::<D>, sensors::scan_for_obstacles::<D>);
        app.add_systems(self.schedule, sensors.chain().in_set(TnuaPipelineSystems::Sensors));
    }
}

impl<D: Space> Default for TnuaTorsaPlugin<D> {
    fn default() -> Self {
        Self::new(FixedUpdate)
    }
}

/// Converts an angular velocity to the 3D vector that Tnua always uses. A 2D rotation is about z.
fn spin_in_space<D: Space>(spin: D::Angular) -> Vec3 {
    let first = 3 - D::Angular::LEN;
    Vec3::from_fn(|axis| axis.checked_sub(first).map_or(0.0, |own| spin.at(own)))
}

macro_rules! back_end {
    ($feature:literal, $dimension:ident, $plugin:ident, $shape:ident, $spatial:ident, $forces:ident) => {
        /// Tnua's back end for the physics plugin of this dimension.
        #[cfg(feature = $feature)]
        pub type $plugin = TnuaTorsaPlugin<bevy_torsa::engine::$dimension>;

        /// The shape that a character of this dimension casts to find the ground.
        #[cfg(feature = $feature)]
        pub type $shape = TnuaTorsaSensorShape<bevy_torsa::engine::$dimension>;

        /// The system parameter that Tnua's `TnuaRadarLens` needs in this dimension.
        #[cfg(feature = $feature)]
        pub type $spatial<'w> = TnuaSpatialExtTorsa<'w, bevy_torsa::engine::$dimension>;

        #[cfg(feature = $feature)]
        impl Plugin for $plugin {
            fn build(&self, app: &mut App) {
                self.add(app);
                let drive = motors::drive::<bevy_torsa::engine::$dimension>(bevy_torsa::$forces::apply);
                app.add_systems(self.schedule, drive.in_set(TnuaPipelineSystems::Motors));
            }
        }
    };
}

back_end!("2d", Dim2, TnuaTorsa2dPlugin, TnuaTorsa2dSensorShape, TnuaSpatialExtTorsa2d, Forces2d);
back_end!("3d", Dim3, TnuaTorsa3dPlugin, TnuaTorsa3dSensorShape, TnuaSpatialExtTorsa3d, Forces3d);
