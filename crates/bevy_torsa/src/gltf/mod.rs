//! Physics from glTF files, by the draft extensions `KHR_physics_rigid_bodies` and `KHR_implicit_shapes`.
//!
//! With the `gltf` feature, a scene that has them spawns with its bodies, colliders, sensors and joints.
//! Bevy refuses a file that lists them as required, unless it is loaded without validation:
//!
//! ```
//! use bevy::gltf::GltfLoaderSettings;
//! use bevy::prelude::*;
//!
//! fn load(mut commands: Commands, assets: Res<AssetServer>) {
//!     let loader = assets.load_builder().with_settings(|settings: &mut GltfLoaderSettings| settings.validate = false);
//!     commands.spawn(WorldAssetRoot(loader.load("level.glb#Scene0")));
//! }
//! ```

mod colliders;
mod geometry;
mod handler;
mod joint_kinds;
mod layers;
mod scene;
mod schema;

use bevy::gltf::extensions::GltfExtensionHandlers;
use bevy::prelude::*;
use bevy::world_serialization::WorldInstanceReady;
pub use layers::GltfLayers;

use crate::sync::frame::{Frame, rotate};
use crate::sync::{Hierarchy, State};
use crate::{AngularVelocity3d, Velocity3d};

/// A warning on a glTF node, which lists the parts of its physics that were left out or changed. It is also logged,
/// once, as the file loads.
#[derive(Component, Clone, Debug, Default, PartialEq, Deref, Reflect)]
#[type_path = "bevy_torsa"]
#[reflect(Component, Default, Clone, Debug, PartialEq)]
pub struct GltfPhysicsWarning(String);

/// A body's initial velocity along its node's local axes. Their world directions are known only once the scene has been
/// spawned.
#[derive(Component, Clone, Copy, Reflect)]
#[type_path = "bevy_torsa"]
#[reflect(Component, Clone)]
struct GltfVelocity {
    linear: Vec3,
    angular: Vec3,
}

pub(crate) fn install(app: &mut App) {
    let layers = app.world_mut().get_resource_or_init::<GltfLayers>().clone();
    app.register_type::<GltfPhysicsWarning>().register_type::<GltfVelocity>().add_observer(set_going);
    let world = app.world();
    if let Some((handlers, assets)) =
        world.get_resource::<GltfExtensionHandlers>().zip(world.get_resource::<AssetServer>())
    {
        let handler = handler::Handler::new(assets.clone(), layers);
        bevy::tasks::block_on(handlers.0.write()).push(Box::new(handler));
    }
}

fn set_going(
    _: On<WorldInstanceReady>,
    mut bodies: Query<(Entity, &GltfVelocity, &mut Velocity3d, &mut AngularVelocity3d)>,
    (hierarchy, state): (Hierarchy<torsa::Dim3>, Res<State<torsa::Dim3>>),
    mut commands: Commands,
) {
    for (entity, own, mut linear, mut angular) in &mut bodies {
        let frame =
            hierarchy.parent_frame(&state, entity, None, Frame::IDENTITY).child(&hierarchy.local(&state, entity));
        let Transform { rotation, scale, .. } = frame.0;
        linear.0 = rotate(rotation, own.linear * scale.signum());
        angular.0 = rotate(rotation, own.angular * scale.signum() * scale.signum().element_product());
        commands.entity(entity).remove::<GltfVelocity>();
    }
}
