//! Gives every collider a mesh and a material, except the limbs of ragdolls, which have a skinned mesh.
//!
//! Colliders of one shape share a mesh, and those of one colour a material, so that Bevy draws them in batches.

mod flat;
mod members;
mod solid;
mod surroundings;
mod water;

use std::collections::HashMap;

use bevy::ecs::system::SystemParam;
use bevy::light::NotShadowCaster;
use bevy::prelude::*;
use bevy_torsa::Space;
use bevy_torsa::engine::{BodyKind, Dim2, Dim3, Shape};
use bevy_torsa::prelude::*;
use bevy_torsa::ragdoll::Limb;
use bevy_torsa_inspector::BodyColors;
pub use members::Member;
use surroundings::GridTexture;
use torsa_scene::SceneColor;

use crate::palette::{self, Paint};

/// The number of recent shapes whose meshes are cached.
const MOST_MESHES: usize = 64;
/// The distance out to which a half-space is drawn, in m.
const GROUND_REACH: f32 = 2000.0;

#[derive(Resource, Default)]
struct Meshes<D: Space>(Vec<(Shape<D>, Handle<Mesh>)>);

/// How a collider looks while the inspector does not colour it.
#[derive(Component, Clone, Copy, PartialEq, Eq, Hash)]
struct Finish {
    color: [u8; 4],
    has_grid: bool,
    is_flat: bool,
}

#[derive(Resource, Default)]
struct Materials(HashMap<Finish, Handle<StandardMaterial>>);

#[derive(SystemParam)]
struct Painter<'w> {
    known: ResMut<'w, Materials>,
    assets: ResMut<'w, Assets<StandardMaterial>>,
    grid: Res<'w, GridTexture>,
}

impl Painter<'_> {
    fn material(&mut self, finish: Finish) -> MeshMaterial3d<StandardMaterial> {
        let make = || {
            self.assets.add(StandardMaterial {
                base_color: Srgba::from_u8_array(finish.color).into(),
                base_color_texture: finish.has_grid.then(|| self.grid.0.clone()),
                alpha_mode: if finish.color[3] < u8::MAX { AlphaMode::Blend } else { AlphaMode::Opaque },
                perceptual_roughness: if finish.has_grid { 1.0 } else { 0.5 },
                reflectance: if finish.has_grid { 0.0 } else { 0.35 },
                unlit: finish.is_flat,
                cull_mode: None,
                double_sided: true,
                ..default()
            })
        };
        MeshMaterial3d(self.known.0.entry(finish).or_insert_with(make).clone())
    }
}

pub fn plugin(app: &mut App) {
    app.world_mut().resource_mut::<BodyColors>().are_outlined = false;
    app.init_resource::<Meshes<Dim2>>()
        .init_resource::<Meshes<Dim3>>()
        .init_resource::<Materials>()
        .init_resource::<members::BarMesh>()
        .add_plugins(surroundings::plugin)
        .add_systems(Update, (dress::<Dim2>, dress::<Dim3>, tint.run_if(resource_changed::<BodyColors>)).chain())
        .add_systems(Update, (water::show::<Dim2>, water::show::<Dim3>, members::show::<Dim2>, members::show::<Dim3>));
}

fn dress<D: Space>(
    colliders: Query<
        (Entity, &D::Collider, (Option<&Paint>, Option<&SceneColor>), Option<&ChildOf>, Has<Sensor>),
        (Or<(Changed<D::Collider>, Changed<Paint>)>, Without<Limb>),
    >,
    kinds: Query<&D::RigidBody>,
    (mut known, mut meshes): (ResMut<Meshes<D>>, ResMut<Assets<Mesh>>),
    mut painter: Painter,
    mut commands: Commands,
) {
    for (entity, collider, (paint, saved), parent, is_sensor) in &colliders {
        let mesh =
            known.0.iter().find(|entry| entry.0 == **collider).map(|entry| entry.1.clone()).unwrap_or_else(|| {
                let mesh = meshes.add(if D::AXES == 2 { flat::mesh(collider) } else { solid::mesh(collider) });
                known.0.insert(0, ((**collider).clone(), mesh.clone()));
                known.0.truncate(MOST_MESHES);
                mesh
            });
        let body = parent.map(ChildOf::parent).filter(|_| !kinds.contains(entity)).unwrap_or(entity);
        let is_endless = collider.name() == "half-space";
        let color = match (paint, kinds.get(body).map_or(BodyKind::Static, |&kind| kind.into())) {
            (Some(paint), _) => paint.color(),
            _ if let Some(&SceneColor([red, green, blue])) = saved => Color::srgb_u8(red, green, blue),
            (_, BodyKind::Dynamic) => Paint::bright(body.index_u32() as usize * 3).color(),
            (_, BodyKind::Kinematic) => Paint::Slate.color(),
            (_, BodyKind::Static) if is_endless => palette::GROUND,
            (_, BodyKind::Static) => Paint::Stone.color(),
        };
        let finish = Finish {
            color: color.with_alpha(if is_sensor { 0.35 } else { 1.0 }).to_srgba().to_u8_array(),
            has_grid: is_endless || collider.name() == "height field",
            is_flat: D::AXES == 2,
        };
        let mut entity = commands.entity(entity);
        entity
            .try_insert((
                Mesh3d(mesh),
                painter.material(finish),
                finish,
                SceneColor(color.to_srgba().to_u8_array_no_alpha()),
            ))
            .try_insert_if(NotShadowCaster, || is_endless || is_sensor);
    }
}

fn tint(
    colors: Res<BodyColors>,
    mut colliders: Query<(Entity, Option<&ChildOf>, &Finish, &mut MeshMaterial3d<StandardMaterial>)>,
    mut painter: Painter,
) {
    for (entity, parent, &finish, mut material) in &mut colliders {
        let color = colors.get(entity).or_else(|| colors.get(parent?.parent()));
        let finish = color.map_or(finish, |color| Finish { color: color.to_srgba().to_u8_array(), ..finish });
        material.set_if_neq(painter.material(finish));
    }
}

/// Builds a mesh from a triangle list. Every mesh has the same attributes, so that all share one render pipeline.
fn assemble(positions: Vec<Vec3>, normals: Vec<Vec3>, shades: Vec<f32>, on_grid: fn(Vec3) -> Vec2) -> Mesh {
    let uvs: Vec<_> = positions.iter().map(|&position| on_grid(position) / surroundings::GRID_TILE).collect();
    Mesh::new(bevy::mesh::PrimitiveTopology::TriangleList, default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
        .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, normals)
        .with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, uvs)
        .with_inserted_attribute(
            Mesh::ATTRIBUTE_COLOR,
            shades.into_iter().map(|it| [it, it, it, 1.0]).collect::<Vec<_>>(),
        )
}
