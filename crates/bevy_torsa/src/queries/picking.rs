//! A `bevy_picking` back end.

use bevy::camera::visibility::RenderLayers;
use bevy::ecs::system::SystemParam;
use bevy::picking::PickingSystems;
use bevy::picking::backend::ray::RayMap;
use bevy::picking::backend::{HitData, PointerHits};
use bevy::prelude::*;

use crate::sync::MAX_DEPTH;
use crate::{CastFilter, Physics, Space};

/// Lets pointers hover over, click and drag colliders, sensors included, in whichever dimensions and worlds the app
/// has.
///
/// Bevy's pointer events bubble up from a child collider to its body. `Pickable::IGNORE` hides a collider from them. A
/// camera picks only what is on its `RenderLayers`: a collider's own, or else those of its nearest ancestor or, failing
/// that, descendant that has any.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_torsa::prelude::*;
/// fn setup(mut commands: Commands) {
///     commands.spawn(Collider3d::sphere(0.5)).observe(|click: On<Pointer<Click>>| info!("{} was clicked", click.entity));
/// }
///
/// App::new().add_plugins((Physics3dPlugin::default(), PhysicsPickingPlugin::default())).add_systems(Startup, setup);
/// # bevy::ecs::system::assert_is_system(setup);
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct PhysicsPickingPlugin {}

impl Plugin for PhysicsPickingPlugin {
    fn build(&self, app: &mut App) {
        #[cfg(feature = "2d")]
        app.add_systems(PreUpdate, pick::<torsa::Dim2>.in_set(PickingSystems::Backend));
        #[cfg(feature = "3d")]
        app.add_systems(PreUpdate, pick::<torsa::Dim3>.in_set(PickingSystems::Backend));
    }
}

#[derive(SystemParam)]
struct Layers<'w, 's> {
    layers: Query<'w, 's, &'static RenderLayers>,
    parents: Query<'w, 's, &'static ChildOf>,
    children: Query<'w, 's, &'static Children>,
}

impl Layers<'_, '_> {
    fn is_seen(&self, collider: Entity, camera: Entity) -> bool {
        let ancestors = self.parents.iter_ancestors(collider).take(MAX_DEPTH);
        let descendants = self.children.iter_descendants(collider).take(MAX_DEPTH);
        let own = [collider].into_iter().chain(ancestors).chain(descendants).find_map(|it| self.layers.get(it).ok());
        own.unwrap_or_default().intersects(self.layers.get(camera).ok().unwrap_or_default())
    }
}

fn pick<D: Space>(
    physics: If<Physics<D>>,
    rays: Res<RayMap>,
    cameras: Query<&Camera>,
    places: Query<&GlobalTransform>,
    layers: Layers,
    mut out: MessageWriter<PointerHits>,
) {
    let filter = CastFilter::default().with_sensors();
    for (physics, (id, ray)) in rays.iter().flat_map(|ray| physics.worlds().map(move |world| (world, ray))) {
        let Some(camera) = cameras.get(id.camera).ok().filter(|camera| camera.is_active) else { continue };
        let data = |depth: f32, normal: Vec3| HitData::new(id.camera, depth, Some(ray.get_point(depth)), Some(normal));
        let mut picks: Vec<_> = if D::AXES == 3 {
            let hits = physics.cast_ray_all(D::flatten(ray.origin), D::flatten(*ray.direction), f32::INFINITY, &filter);
            hits.into_iter().map(|hit| (hit.collider, data(hit.distance, D::lift(hit.normal, 0.0)))).collect()
        } else {
            let depth_of = |z: f32| (z - ray.origin.z) / ray.direction.z;
            let found = physics.overlap_point(D::flatten(ray.get_point(depth_of(0.0))), &filter).into_iter();
            found
                .map(|entity| {
                    (entity, data(depth_of(places.get(entity).map_or(0.0, |place| place.translation().z)), Vec3::Z))
                })
                .collect()
        };
        picks.retain(|pick| layers.is_seen(pick.0, id.camera));
        if !picks.is_empty() {
            out.write(PointerHits::new(id.pointer, picks, camera.order as f32));
        }
    }
}
