//! Shows each liquid as a clear box, with its waves on top.

use bevy::camera::visibility::NoFrustumCulling;
use bevy::light::NotShadowCaster;
use bevy::prelude::*;
use bevy_torsa::engine::fluid::Fluid;
use bevy_torsa::{Physics, Space};

use super::{Finish, Painter, assemble};
use crate::palette::WATER;

/// The number of cells along each side of the surface.
const CELLS: usize = 24;
/// The size at which an unbounded liquid is drawn, in m.
const LARGEST: f32 = 200.0;

/// Draws all the liquids of one dimension as a single mesh.
pub fn show<D: Space>(
    physics: Physics<D>,
    mut shown: Local<Option<(Entity, Handle<Mesh>)>>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut painter: Painter,
    mut commands: Commands,
) {
    let liquids = physics.engine().fluids().map(|entry| entry.1).filter(|fluid| fluid.has_surface);
    let positions: Vec<Vec3> = liquids.flat_map(|fluid| triangles(fluid, physics.engine().time())).collect();
    if positions.is_empty() {
        return shown.take().into_iter().for_each(|(entity, _)| commands.entity(entity).despawn());
    }
    let count = positions.len();
    let mesh = assemble(positions, vec![Vec3::Y; count], vec![1.0; count], |_| Vec2::ZERO).with_computed_flat_normals();
    let (entity, handle) = shown.get_or_insert_with(|| {
        let finish = Finish { color: WATER.to_srgba().to_u8_array(), has_grid: false, is_flat: D::AXES == 2 };
        let handle = meshes.reserve_handle();
        (
            commands.spawn((Mesh3d(handle.clone()), painter.material(finish), NotShadowCaster, NoFrustumCulling)).id(),
            handle,
        )
    });
    _ = meshes.insert(handle.id(), mesh);
    // The transform is reset, since a shift of the origin may have moved it.
    commands.entity(*entity).insert(Transform::IDENTITY);
}

fn triangles<D: Space>(fluid: &Fluid<D>, time: f64) -> Vec<Vec3> {
    let size = D::lift(fluid.size, 0.0).min(Vec3::splat(LARGEST));
    // In 2D, the liquid is drawn in front of the bodies.
    let place = |local: Vec3| D::lift(fluid.pose.transform_point(D::flatten(local)), 0.1);
    let local = |[x, z]: [usize; 2]| (vec3(x as f32, 0.0, z as f32) / CELLS as f32 - vec3(0.5, 0.0, 0.5)) * size;
    let top = |at: [usize; 2]| {
        let height = fluid.waves.as_ref().map_or(0.0, |waves| waves.height(D::flatten(place(local(at))), time));
        place(local(at) + Vec3::Y * height)
    };
    let wall = |a, b| [top(a), place(local(a) - Vec3::Y * size.y), place(local(b) - Vec3::Y * size.y), top(b)];
    let mut quads: Vec<_> = (0..CELLS).map(|i| wall([i, CELLS], [i + 1, CELLS])).collect();
    if D::AXES == 3 {
        quads.extend((0..CELLS).flat_map(|i| [wall([CELLS, i + 1], [CELLS, i]), wall([0, i], [0, i + 1])]));
        let cells = (0..CELLS).flat_map(|x| (0..CELLS).map(move |z| (x, z)));
        quads.extend(cells.map(|(x, z)| [[x, z], [x, z + 1], [x + 1, z + 1], [x + 1, z]].map(top)));
    }
    quads.into_iter().flat_map(|[a, b, c, d]| [a, b, c, a, c, d]).collect()
}
