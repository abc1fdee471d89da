//! What the left mouse button does: drag, shoot, spawn, blast, flick or only select.

use bevy::prelude::*;
use bevy_egui::input::EguiWantsInput;
use bevy_torsa::Physics;
use bevy_torsa::engine::{BodyKind, Dim2, Dim3, Linear, Shape};
use bevy_torsa::prelude::*;
use bevy_torsa::worlds::InWorld;
use bevy_torsa_inspector::{PhysicsInspector, PointerTool};

use crate::camera::View;
use crate::kit::Kit;
use crate::palette::Paint;
use crate::stage::{Prop, assorted};

/// The interval between shots or spawns while the button is held, in seconds.
const REPEAT: f32 = 0.12;
/// The duration of a blast's flash, in seconds.
const FLASH_TIME: f32 = 0.3;

#[derive(Resource, Clone, Copy, Debug, Default, PartialEq)]
pub enum Tool {
    #[default]
    Drag,
    Shoot,
    Spawn,
    Blast,
    Flick,
    Select,
}

impl Tool {
    pub const ALL: [(Self, KeyCode); 6] = [
        (Self::Drag, KeyCode::Digit1),
        (Self::Shoot, KeyCode::Digit2),
        (Self::Spawn, KeyCode::Digit3),
        (Self::Blast, KeyCode::Digit4),
        (Self::Flick, KeyCode::Digit5),
        (Self::Select, KeyCode::Digit6),
    ];
}

/// Shows the reach of a blast.
#[derive(Component)]
struct Flash {
    center: Vec3,
    radius: f32,
    age: f32,
}

pub fn plugin(app: &mut App) {
    let is_flat = |view: Res<View>| view.is_flat;
    let use_tool = (aim.pipe(act::<Dim2>).run_if(is_flat), aim.pipe(act::<Dim3>).run_if(not(is_flat)));
    app.init_resource::<Tool>().add_systems(Update, (switch, use_tool, flash).chain());
}

fn switch(keys: Res<ButtonInput<KeyCode>>, mut tool: ResMut<Tool>, mut inspector: ResMut<PhysicsInspector>) {
    if let Some((chosen, _)) = Tool::ALL.into_iter().find(|entry| keys.just_pressed(entry.1)) {
        *tool = chosen;
    }
    inspector.tool = match *tool {
        Tool::Drag => PointerTool::Drag,
        Tool::Flick => PointerTool::Flick,
        Tool::Select => PointerTool::Select,
        Tool::Shoot | Tool::Spawn | Tool::Blast => PointerTool::Off,
    };
}

/// Returns the ray under the pointer, if the tool is due to act in this frame.
fn aim(
    (window, camera): (Single<&Window>, Single<(&Camera, &GlobalTransform)>),
    (buttons, panels): (Res<ButtonInput<MouseButton>>, Res<EguiWantsInput>),
    (tool, time): (Res<Tool>, Res<Time<Real>>),
    mut due: Local<Option<f32>>,
) -> Option<Ray3d> {
    let now = time.elapsed_secs();
    if buttons.just_pressed(MouseButton::Left) && !panels.wants_any_pointer_input() {
        *due = Some(now);
    } else if !buttons.pressed(MouseButton::Left) {
        *due = None;
    }
    due.take_if(|due| *due <= now)?;
    *due = (*tool != Tool::Blast).then_some(now + REPEAT);
    camera.0.viewport_to_world(camera.1, window.cursor_position()?).ok()
}

/// Returns the median mass of the dynamic bodies. Tools scale with it, so that they suit a scene of any scale.
fn median_mass<D: Kit>(physics: &Physics<D>) -> f32 {
    let mut masses: Vec<_> =
        physics.engine().bodies().map(|(_, body)| body.mass()).filter(|&mass| mass > 0.0).collect();
    masses.sort_by(f32::total_cmp);
    masses.get(masses.len() / 2).copied().unwrap_or(1.0)
}

/// Throws every body within `radius` outwards, adding `speed` at the centre and less further out. This does not use an
/// `Explosion`, which the first bodies that it hits would block, so that a pile would hardly move.
fn scatter<D: Kit>(physics: &Physics<D>, center: D::Vector, radius: f32, speed: f32, commands: &mut Commands) {
    for (_, body) in physics.engine().bodies().filter(|(_, body)| body.mass() > 0.0) {
        let offset = body.center_of_mass() - center;
        let distance = offset.length();
        if distance > 0.0 && distance < radius {
            let kick = offset * (speed * (1.0 - distance / radius) / distance);
            commands.entity(Entity::from_bits(body.tag())).try_insert(D::Velocity::from(body.velocity() + kick));
        }
    }
}

fn act<D: Kit>(
    In(ray): In<Option<Ray3d>>,
    (tool, view, inspector): (Res<Tool>, Res<View>, Res<PhysicsInspector>),
    physics: Physics<D>,
    mut number: Local<usize>,
    mut commands: Commands,
) {
    let Some(ray) = ray else { return };
    let physics = inspector.world.and_then(|world| physics.in_world(world)).unwrap_or(physics.in_default_world());
    let mass = median_mass(&physics);
    let hit = (D::AXES == 3)
        .then(|| physics.cast_ray(D::flatten(ray.origin), D::flatten(*ray.direction), 4.0 * view.height, &default()));
    let depth = hit
        .flatten()
        .map_or_else(|| (view.target - ray.origin).dot(*ray.direction), |hit| hit.distance - 0.01 * view.height);
    let point = D::lift(D::flatten(ray.get_point(depth)), 0.0);
    let body = |shape: Shape<D>, at: Vec3| {
        (D::RigidBody::from(BodyKind::Dynamic), D::Collider::from(shape), Transform::from_translation(at))
    };
    *number += 1;
    let mut made = match *tool {
        Tool::Drag | Tool::Flick | Tool::Select => return,
        Tool::Shoot => {
            // In 2D, the shot comes in from the upper left.
            let way = if D::AXES == 2 { vec3(0.8, -0.6, 0.0) } else { *ray.direction };
            let velocity = D::Velocity::from(D::flatten(way * 3.0 * view.height));
            let start = point - way * depth.min(view.height * if D::AXES == 2 { 0.4 } else { 1.0 });
            commands.spawn((
                body(Shape::ball(0.02 * view.height), start),
                velocity,
                Mass(3.0 * mass),
                Bullet,
                Paint::Slate,
            ))
        }
        Tool::Spawn => {
            let scale = 0.06 * view.height;
            let lift = if D::AXES == 2 { 0.0 } else { 3.0 * scale };
            let shape = assorted::<D>(*number).scaled(D::Vector::splat(scale));
            commands.spawn((body(shape, point + Vec3::Y * lift), Mass(mass)))
        }
        Tool::Blast => {
            let radius = 0.35 * view.height;
            commands.spawn((Flash { center: point, radius, age: 0.0 }, Prop));
            return scatter(&physics, D::flatten(point), radius, 2.0 * view.height, &mut commands);
        }
    };
    if let Some(world) = physics.world() {
        made.insert(InWorld(world));
    }
}

fn flash(
    mut flashes: Query<(Entity, &mut Flash)>,
    eye: Single<&Transform, With<Camera>>,
    time: Res<Time<Real>>,
    mut gizmos: Gizmos,
    mut commands: Commands,
) {
    for (entity, mut flash) in &mut flashes {
        let fraction = (flash.age / FLASH_TIME).min(1.0);
        let color = Paint::Amber.color().with_alpha(1.0 - fraction);
        gizmos
            .circle(Isometry3d::new(flash.center, eye.rotation), flash.radius * fraction.sqrt(), color)
            .resolution(64);
        flash.age += time.delta_secs();
        if fraction >= 1.0 {
            commands.entity(entity).despawn();
        }
    }
}
