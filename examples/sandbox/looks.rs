//! Gives every collider a shaded mesh, but for the limbs of ragdolls, which have a skin.

use bevy::asset::RenderAssetUsages;
use bevy::mesh::PrimitiveTopology;
use bevy::prelude::*;
use bevy_torsa::Space;
use bevy_torsa::engine::{BodyKind, Dim2, Dim3, Shape};
use bevy_torsa::prelude::*;
use bevy_torsa::ragdoll::Limb;

/// A collider's hue, in degrees, in place of the one that it would be given.
#[derive(Component, Clone, Copy)]
pub struct Hue(pub f32);

/// Colliders with the same shape share a mesh.
#[derive(Resource, Default)]
struct Wardrobe<D: Space>(Vec<(Shape<D>, Handle<Mesh>)>);

pub fn plugin(app: &mut App) {
    app.init_resource::<Wardrobe<Dim2>>()
        .init_resource::<Wardrobe<Dim3>>()
        .add_systems(Update, (dress::<Dim2>, dress::<Dim3>));
}

fn mesh_of<D: Space>(shape: &Shape<D>) -> Mesh {
    let mut corners = Vec::new();
    shape.triangles(|triangle| corners.extend(triangle.map(|corner| D::lift(corner, 0.0))));
    // A line has no area, so it is shown as a thin strip. In 2D a darker rim, and a ball's spoke, show it turning.
    let fill = corners.len();
    if D::AXES == 2 || fill == 0 {
        shape.outline(|start, end| {
            let (start, end) = (D::lift(start, 0.01), D::lift(end, 0.01));
            let side = Vec3::Z.cross(end - start).normalize_or_zero() * if fill == 0 { 0.06 } else { 0.015 };
            corners.extend([start - side, end - side, end + side, start - side, end + side, start + side]);
        });
    }
    let shades: Vec<_> =
        (0..corners.len()).map(|i| if i < fill || fill == 0 { [1.0; 4] } else { [0.25, 0.25, 0.25, 1.0] }).collect();
    Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, corners)
        .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, shades)
        .with_computed_flat_normals()
}

fn dress<D: Space>(
    colliders: Query<
        (Entity, &D::Collider, Option<&Hue>, Option<&ChildOf>, Has<Sensor>),
        (Or<(Changed<D::Collider>, Changed<Hue>)>, Without<Limb>),
    >,
    kinds: Query<&D::RigidBody>,
    (mut meshes, mut materials): (ResMut<Assets<Mesh>>, ResMut<Assets<StandardMaterial>>),
    mut wardrobe: ResMut<Wardrobe<D>>,
    mut paints: Local<std::collections::HashMap<[u8; 4], Handle<StandardMaterial>>>,
    mut commands: Commands,
) {
    for (entity, collider, hue, parent, is_sensor) in &colliders {
        let known = wardrobe.0.iter().find(|entry| entry.0 == **collider).map(|entry| entry.1.clone());
        let mesh = known.unwrap_or_else(|| {
            wardrobe.0.insert(0, ((**collider).clone(), meshes.add(mesh_of(collider))));
            wardrobe.0.truncate(64);
            wardrobe.0[0].1.clone()
        });
        let body = parent.map_or(entity, ChildOf::parent);
        let color = match (hue, kinds.get(body).map_or(BodyKind::Static, |&kind| kind.into())) {
            (Some(hue), _) => Color::hsl(hue.0, 0.7, 0.55),
            (_, BodyKind::Dynamic) => Color::hsl((body.index_u32() % 12 * 150 % 360) as f32, 0.6, 0.58),
            (_, BodyKind::Kinematic) => Color::hsl(270.0, 0.25, 0.55),
            (_, BodyKind::Static) => Color::hsl(220.0, 0.12, 0.35),
        };
        let (base_color, alpha_mode) =
            if is_sensor { (color.with_alpha(0.3), AlphaMode::Blend) } else { (color, AlphaMode::Opaque) };
        let paint = paints.entry(base_color.to_srgba().to_u8_array()).or_insert_with(|| {
            materials.add(StandardMaterial {
                base_color,
                alpha_mode,
                perceptual_roughness: 0.8,
                cull_mode: None,
                double_sided: true,
                ..default()
            })
        });
        commands.entity(entity).try_insert((Mesh3d(mesh), MeshMaterial3d(paint.clone())));
    }
}
