//! A camera that pans, zooms and, in 3D, orbits.

use bevy::camera::ScalingMode;
use bevy::core_pipeline::tonemapping::{DebandDither, Tonemapping};
use bevy::input::mouse::{AccumulatedMouseScroll, MouseScrollUnit};

use bevy::prelude::*;
use bevy_egui::input::EguiWantsInput;

use crate::ui::FreeArea;

/// The ratio of width to height that a scene needs.
const SCENE_ASPECT: f32 = 1.25;
/// The ratio of the camera's distance to the height that it sees.
const DISTANCE_RATIO: f32 = 1.5;

#[derive(Resource, Clone, Copy)]
pub struct View {
    pub is_flat: bool,
    pub target: Vec3,
    /// The height of the world that is visible between the panels, measured at the target, in m.
    pub height: f32,
    /// The yaw and the pitch, in rad.
    pub angles: Vec2,
}

impl View {
    pub fn new(dimension: usize, target: Vec3, height: f32) -> Self {
        Self {
            is_flat: dimension == 2,
            target,
            height,
            angles: if dimension == 2 { Vec2::ZERO } else { Vec2::new(0.35, -0.24) },
        }
    }
}

/// The camera follows this entity.
#[derive(Component)]
pub struct Followed;

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, setup).add_systems(Update, (steer, place).chain());
}

fn setup(mut commands: Commands, mut gizmos: ResMut<GizmoConfigStore>) {
    // Tone mapping is off, so that the palette's colours appear unchanged.
    commands.spawn((Camera3d::default(), Tonemapping::None, DebandDither::Disabled));
    gizmos.config_mut::<DefaultGizmoConfigGroup>().0.depth_bias = -1.0;
}

fn steer(
    mut view: ResMut<View>,
    (buttons, scroll, panel): (Res<ButtonInput<MouseButton>>, Res<AccumulatedMouseScroll>, Res<EguiWantsInput>),
    (window, camera): (Single<&Window>, Single<&Transform, With<Camera>>),
    mut last_cursor: Local<Option<Vec2>>,
) {
    let cursor = window.cursor_position();
    let moved =
        cursor.zip(std::mem::replace(&mut *last_cursor, cursor)).map_or(Vec2::ZERO, |(now, before)| now - before);
    if panel.wants_any_pointer_input() {
        return;
    }
    let notches = scroll.delta.y * if scroll.unit == MouseScrollUnit::Line { 1.0 } else { 0.02 };
    view.height = (view.height * 0.9f32.powf(notches)).clamp(0.1, 1e5);
    if buttons.pressed(MouseButton::Right) && !view.is_flat {
        view.angles = (view.angles - moved * 0.005).clamp(Vec2::new(f32::MIN, -1.5), Vec2::new(f32::MAX, 0.0));
    } else if buttons.any_pressed([MouseButton::Right, MouseButton::Middle]) {
        let shift = camera.rotation * Vec3::new(-moved.x, moved.y, 0.0) * (view.height / window.height());
        view.target += shift;
    }
}

/// Places the camera so that the target is in the middle of the area that the panels leave free.
pub fn place(
    (mut view, free, window): (ResMut<View>, Res<FreeArea>, Single<&Window>),
    camera: Single<(&mut Transform, &mut Projection), With<Camera>>,
    followed: Query<&Transform, (With<Followed>, Without<Camera>)>,
) {
    let (mut transform, mut projection) = camera.into_inner();
    view.target = followed.single().map_or(view.target, |followed| followed.translation);
    let (size, free_size) = (window.size().max(Vec2::ONE), (free.0.size() * window.size()).max(Vec2::ONE));
    let height = view.height * size.y / free_size.y.min(free_size.x / SCENE_ASPECT);
    let shift = (Vec2::splat(0.5) - free.0.center()) * size * vec2(1.0, -1.0) * (height / size.y);
    let rotation = Quat::from_euler(EulerRot::YXZ, view.angles.x, view.angles.y, 0.0);
    let distance = if view.is_flat { 100.0 } else { DISTANCE_RATIO * height };
    *transform = Transform::from_translation(view.target + rotation * shift.extend(distance)).with_rotation(rotation);
    *projection = if view.is_flat {
        let area = Rect::from_center_size(Vec2::ZERO, size * (height / size.y));
        let scaling_mode = ScalingMode::FixedVertical { viewport_height: height };
        OrthographicProjection { scaling_mode, area, ..OrthographicProjection::default_3d() }.into()
    } else {
        let (fov, aspect_ratio) = (2.0 * (0.5 / DISTANCE_RATIO).atan(), size.x / size.y);
        PerspectiveProjection { fov, aspect_ratio, far: 20.0 * distance, ..default() }.into()
    };
}
