//! Selecting, dragging and flicking bodies in the view.

use bevy::color::palettes::css;
use bevy::prelude::*;
use bevy::window::PrimaryWindow;
use bevy_egui::input::EguiWantsInput;
use bevy_torsa::Physics;

use crate::inspected::Inspected;
use crate::{PhysicsInspector, PointerTool, Tab};

/// 1/s. A flick gives this much speed for each metre that the pointer is drawn away.
const FLICK_RATE: f32 = 4.0;

#[derive(Resource, Default)]
pub struct Grip<D: Inspected>(Option<Held<D>>);

struct Held<D: Inspected> {
    body: Entity,
    /// Where it was taken hold of, in its own frame and in the world.
    local: D::Vector,
    start: Vec3,
    tether: Option<Entity>,
}

impl<D: Inspected> Grip<D> {
    pub fn is_held(&self) -> bool {
        self.0.is_some()
    }
}

type View<'w, 's> =
    (Query<'w, 's, &'static Window, With<PrimaryWindow>>, Query<'w, 's, (&'static Camera, &'static GlobalTransform)>);

fn pointer_ray((windows, cameras): &View) -> Option<(Ray3d, Dir3)> {
    let cursor = windows.single().ok()?.cursor_position()?;
    let sees_it =
        |camera: &Camera| camera.is_active && camera.logical_viewport_rect().is_some_and(|view| view.contains(cursor));
    let (camera, place) = cameras.iter().filter(|entry| sees_it(entry.0)).min_by_key(|entry| entry.0.order.abs())?;
    Some((camera.viewport_to_world(place, cursor).ok()?, place.forward()))
}

pub fn point<D: Inspected>(
    (view, buttons, panel): (View, Res<ButtonInput<MouseButton>>, Res<EguiWantsInput>),
    physics: Physics<D>,
    mut bodies: Query<(&mut D::Forces, &GlobalTransform)>,
    (mut grip, mut inspector): (ResMut<Grip<D>>, ResMut<PhysicsInspector>),
    mut gizmos: Gizmos,
    mut commands: Commands,
) {
    let ray = pointer_ray(&view);
    let is_pressed = buttons.just_pressed(MouseButton::Left)
        && !panel.wants_any_pointer_input()
        && inspector.tool != PointerTool::Off;
    if let Some((body, point)) =
        ray.filter(|_| is_pressed && !grip.is_held()).and_then(|(ray, _)| D::pick(&physics, ray))
        && let Some(state) = physics.body(body)
    {
        inspector.selected = Some(body);
        if inspector.tab == Tab::World {
            inspector.tab = Tab::Bodies;
        }
        grip.0 = Some(Held {
            body,
            local: state.pose().inverse_transform_point(point),
            start: D::lift(point, 0.0),
            tether: None,
        });
    }
    let Some(held) = &mut grip.0 else { return };
    // The pointer moves in the plane that faces the camera, or in 2D in the world's own.
    let target = ray.and_then(|(ray, forward)| {
        ray.plane_intersection_point(held.start, InfinitePlane3d::new(if D::AXES == 2 { Dir3::Z } else { forward }))
    });
    let is_released = !buttons.pressed(MouseButton::Left) || !inspector.open;
    if let (Some(target), Some(body), Ok((mut forces, place))) =
        (target.map(D::flatten), physics.body(held.body), bodies.get_mut(held.body))
    {
        let point = body.pose().transform_point(held.local);
        let mass = body.mass();
        if mass > 0.0 && matches!(inspector.tool, PointerTool::Drag | PointerTool::Flick) {
            gizmos.line(D::lift(point, 0.0), D::lift(target, 0.0), css::WHITE);
        }
        match inspector.tool {
            PointerTool::Drag if mass > 0.0 => {
                let tether = *held.tether.get_or_insert_with(|| commands.spawn(Name::new("Pointer")).id());
                commands.entity(tether).try_insert(D::tether(
                    held.body,
                    target,
                    held.local * D::flatten(place.scale().recip()),
                ));
            }
            PointerTool::Flick if is_released => D::flick(&mut forces, (target - point) * (FLICK_RATE * mass), point),
            _ => {}
        }
    }
    if let Some(tether) = grip.0.take_if(|_| is_released).and_then(|held| held.tether) {
        commands.entity(tether).try_despawn();
    }
}
