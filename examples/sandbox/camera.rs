//! A camera that pans, zooms and, in 3D, orbits.

use bevy::camera::ScalingMode;
use bevy::input::mouse::{AccumulatedMouseScroll, MouseScrollUnit};
use bevy::light::CascadeShadowConfigBuilder;
use bevy::prelude::*;
use bevy_egui::input::EguiWantsInput;

#[derive(Resource)]
pub struct View {
    pub is_flat: bool,
    pub target: Vec3,
    /// m, of the world at the target, from the bottom of the window to its top.
    height: f32,
    /// rad: yaw and pitch.
    angles: Vec2,
}

impl View {
    pub fn new(dimension: usize, target: Vec3, height: f32) -> Self {
        Self {
            is_flat: dimension == 2,
            target,
            height,
            angles: if dimension == 2 { Vec2::ZERO } else { Vec2::new(0.35, -0.4) },
        }
    }
}

/// The camera follows this entity.
#[derive(Component)]
pub struct Followed;

pub fn plugin(app: &mut App) {
    app.insert_resource(ClearColor(Color::srgb(0.09, 0.1, 0.13)))
        .insert_resource(GlobalAmbientLight { brightness: 500.0, ..default() })
        .add_systems(Startup, setup)
        .add_systems(Update, (steer, place).chain());
}

fn setup(mut commands: Commands, mut gizmos: ResMut<GizmoConfigStore>) {
    commands.spawn(Camera3d::default());
    let sun = DirectionalLight { illuminance: 4500.0, shadow_maps_enabled: true, ..default() };
    let shadows = CascadeShadowConfigBuilder { num_cascades: 1, maximum_distance: 60.0, ..default() }.build();
    commands.spawn((sun, shadows, Transform::from_xyz(-1.0, 2.5, 1.5).looking_at(Vec3::ZERO, Vec3::Y)));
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
        view.angles = (view.angles - moved * 0.005).clamp(Vec2::new(f32::MIN, -1.5), Vec2::new(f32::MAX, 1.5));
    } else if buttons.any_pressed([MouseButton::Right, MouseButton::Middle]) {
        let shift = camera.rotation * Vec3::new(-moved.x, moved.y, 0.0) * (view.height / window.height());
        view.target += shift;
    }
}

fn place(
    mut view: ResMut<View>,
    camera: Single<(&mut Transform, &mut Projection), With<Camera>>,
    mut sun: Single<&mut DirectionalLight>,
    followed: Query<&Transform, (With<Followed>, Without<Camera>)>,
) {
    let (mut transform, mut projection) = camera.into_inner();
    view.target = followed.single().map_or(view.target, |followed| followed.translation);
    let rotation = Quat::from_euler(EulerRot::YXZ, view.angles.x, view.angles.y, 0.0);
    // The inspector covers the right of the window.
    let offset = Vec3::new(0.15 * view.height, 0.0, if view.is_flat { 100.0 } else { 1.2 * view.height });
    *transform = Transform::from_translation(view.target + rotation * offset).with_rotation(rotation);
    let flat = OrthographicProjection {
        scaling_mode: ScalingMode::FixedVertical { viewport_height: view.height },
        ..OrthographicProjection::default_3d()
    };
    *projection = if view.is_flat { flat.into() } else { Projection::default() };
    sun.shadow_maps_enabled = !view.is_flat;
}
