//! The sky, the sun, the haze and the ground's grid.

use bevy::image::{ImageAddressMode, ImageSampler, ImageSamplerDescriptor};
use bevy::light::{CascadeShadowConfig, CascadeShadowConfigBuilder, NotShadowCaster, NotShadowReceiver};
use bevy::mesh::VertexAttributeValues;
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};
use bevy::render::renderer::RenderAdapterInfo;

use crate::camera::{self, View};
use crate::palette::{GROUND, HORIZON, ZENITH};

/// The size of one tile of the grid, in m. The texture has a line at each metre, and a stronger one at its edge.
pub const GRID_TILE: f32 = 5.0;
const GRID_PIXELS: u32 = 512;

#[derive(Resource)]
pub struct GridTexture(pub Handle<Image>);

/// The sky: a dome around the camera in 3D, or a backdrop behind the scene in 2D.
#[derive(Component)]
struct Sky {
    is_flat: bool,
}

pub fn plugin(app: &mut App) {
    app.insert_resource(ClearColor(HORIZON))
        .insert_resource(GlobalAmbientLight::NONE)
        .add_systems(PostStartup, setup)
        .add_systems(Update, follow_view.after(camera::place));
}

/// Builds the grid texture, with mipmaps so that distant lines do not shimmer. Each pixel is shaded by the fraction of
/// it that lines cover.
fn grid(anisotropy: u16) -> Image {
    let level = |size: u32| {
        let pixel = GRID_TILE / size as f32;
        let cover = move |index: u32, spacing: f32, width: f32| {
            let up_to = |x: f32| {
                ((x + 0.5 * width) / spacing).floor() * width + (x + 0.5 * width).rem_euclid(spacing).min(width)
            };
            (up_to((index + 1) as f32 * pixel) - up_to(index as f32 * pixel)) / pixel
        };
        let line = move |index| (0.55 * cover(index, 1.0, 0.025)).max(cover(index, GRID_TILE, 0.045));
        (0..size * size).flat_map(move |at| {
            let shade = (255.0 * (0.62 + 0.38 * line(at % size).max(line(at / size)))) as u8;
            [shade, shade, shade, u8::MAX]
        })
    };
    let size = Extent3d { width: GRID_PIXELS, height: GRID_PIXELS, ..default() };
    let mut image = Image::new_uninit(size, TextureDimension::D2, TextureFormat::Rgba8Unorm, default());
    image.texture_descriptor.mip_level_count = GRID_PIXELS.ilog2() + 1;
    image.data = Some((0..=GRID_PIXELS.ilog2()).flat_map(|mip| level(GRID_PIXELS >> mip)).collect());
    let mut sampler = ImageSamplerDescriptor::linear();
    sampler.set_address_mode(ImageAddressMode::Repeat).set_anisotropic_filter(anisotropy);
    image.sampler = ImageSampler::Descriptor(sampler);
    image
}

fn setup(
    camera: Single<Entity, With<Camera>>,
    (mut meshes, mut materials, mut images): (
        ResMut<Assets<Mesh>>,
        ResMut<Assets<StandardMaterial>>,
        ResMut<Assets<Image>>,
    ),
    adapter: Res<RenderAdapterInfo>,
    mut commands: Commands,
) {
    // Without a graphics card, anisotropic filtering takes seconds for each frame.
    let anisotropy = if format!("{:?}", adapter.device_type) == "Cpu" { 1 } else { 8 };
    commands.insert_resource(GridTexture(images.add(grid(anisotropy))));
    let sun = DirectionalLight { color: Color::srgb(1.0, 0.96, 0.88), illuminance: 2300.0, ..default() };
    commands.spawn((sun, Transform::from_xyz(-1.1, 2.0, 1.3).looking_at(Vec3::ZERO, Vec3::Y)));
    let daylight = EnvironmentMapLight::hemispherical_gradient(
        &mut images,
        Color::srgb(0.92, 0.96, 1.0),
        HORIZON.lighter(0.15),
        GROUND,
    );
    commands
        .entity(*camera)
        .insert((EnvironmentMapLight { intensity: 620.0, ..daylight }, DistanceFog { color: HORIZON, ..default() }));

    let material = materials.add(StandardMaterial { unlit: true, fog_enabled: false, cull_mode: None, ..default() });
    let dome = shaded(Sphere::new(1.0).mesh().uv(32, 96).rotated_by(Quat::from_rotation_arc(Vec3::Z, Vec3::Y)), |y| {
        1.0 - (-8.0 * y.max(0.0)).exp()
    });
    let backdrop = shaded(Rectangle::new(20.0, 1.0).into(), |y| 0.72 + 0.56 * y);
    for (is_flat, mesh) in [(false, dome), (true, backdrop)] {
        commands.spawn((
            Sky { is_flat },
            Mesh3d(meshes.add(mesh)),
            MeshMaterial3d(material.clone()),
            NotShadowCaster,
            NotShadowReceiver,
        ));
    }
}

/// Colours a mesh from the horizon's colour to the zenith's. `fraction` gives the mix at each height.
fn shaded(mesh: Mesh, fraction: fn(f32) -> f32) -> Mesh {
    let positions = mesh.attribute(Mesh::ATTRIBUTE_POSITION).and_then(VertexAttributeValues::as_float3);
    let color = |position: &[f32; 3]| HORIZON.mix(&ZENITH, fraction(position[1])).to_linear().to_f32_array();
    let colors: Vec<_> = positions.into_iter().flatten().map(color).collect();
    mesh.with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, colors)
}

/// Scales the sky, the haze and the shadow range to the distance from the camera to its target.
fn follow_view(
    view: Res<View>,
    camera: Single<(&Transform, &Projection, &mut DistanceFog), With<Camera>>,
    mut skies: Query<(&Sky, &mut Transform, &mut Visibility), Without<Camera>>,
    sun: Single<(&mut DirectionalLight, &mut CascadeShadowConfig)>,
) {
    let (eye, projection, mut haze) = camera.into_inner();
    let distance = eye.translation.distance(view.target);
    for (sky, mut place, mut visibility) in &mut skies {
        visibility.set_if_neq(if sky.is_flat == view.is_flat { Visibility::Inherited } else { Visibility::Hidden });
        *place = match projection {
            Projection::Orthographic(flat) => Transform::from_translation(eye.translation - Vec3::Z * (0.9 * flat.far))
                .with_scale(Vec3::splat(1.5 * flat.area.height())),
            _ => Transform::from_translation(eye.translation).with_scale(Vec3::splat(12.0 * distance)),
        };
    }
    let start = if view.is_flat { 1e6 } else { 1.2 * distance };
    haze.falloff = FogFalloff::Linear { start, end: 6.0 * start };
    let (mut light, mut shadows) = sun.into_inner();
    light.shadow_maps_enabled = !view.is_flat;
    // WebGL supports only one shadow cascade.
    *shadows = CascadeShadowConfigBuilder {
        num_cascades: 1,
        minimum_distance: 0.0,
        maximum_distance: 2.0 * distance,
        ..default()
    }
    .build();
}
