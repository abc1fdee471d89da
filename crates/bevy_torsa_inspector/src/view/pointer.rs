//! Selecting, dragging and flicking bodies in the view.

use bevy::camera::{NormalizedRenderTarget, RenderTarget};
use bevy::color::palettes::css;
use bevy::prelude::*;
use bevy::window::PrimaryWindow;
use bevy_egui::input::EguiWantsInput;
use bevy_torsa::{Hit, Physics};

use crate::inspected::Inspected;
use crate::tabs::Tab;
use crate::{PhysicsInspector, PointerTool};

/// The speed that a flick gives for each metre that the pointer is dragged, in 1/s.
const FLICK_RATE: f32 = 4.0;

#[derive(Resource, Default)]
pub struct Grip<D: Inspected>(Option<Held<D>>);

struct Held<D: Inspected> {
    body: Entity,
    /// The grabbed point, in the body's frame. `start` is where that point was in the world when it was grabbed.
    local: D::Vector,
    start: Vec3,
    tether: Option<Entity>,
}

impl<D: Inspected> Grip<D> {
    pub fn is_held(&self) -> bool {
        self.0.is_some()
    }
}

type View<'w, 's> = (
    Query<'w, 's, (Entity, &'static Window, Has<PrimaryWindow>)>,
    Query<'w, 's, (&'static Camera, &'static RenderTarget, &'static GlobalTransform)>,
);

/// Returns the ray through the pointer and the forward direction of the camera under it, in any window. Where cameras
/// overlap, an inset is preferred, and an overlay comes last.
fn pointer_ray((windows, cameras): &View) -> Option<(Ray3d, Dir3)> {
    let primary = windows.iter().find(|window| window.2).map(|window| window.0);
    let cursor_of = |camera: &Camera, target: &RenderTarget| {
        let Some(NormalizedRenderTarget::Window(window)) = target.normalize(primary) else { return None };
        let cursor = windows.get(window.entity()).ok()?.1.cursor_position()?;
        (camera.is_active && camera.logical_viewport_rect()?.contains(cursor)).then_some(cursor)
    };
    let under = cameras.iter().filter_map(|(camera, target, place)| Some((camera, place, cursor_of(camera, target)?)));
    let (camera, place, cursor) = under.min_by_key(|it| (it.0.viewport.is_none(), it.0.order.unsigned_abs()))?;
    Some((camera.viewport_to_world(place, cursor).ok()?, place.forward()))
}

/// Returns the nearest hit in any world, with that world. The shown world wins a tie.
fn pick<D: Inspected>(physics: &Physics<D>, ray: Ray3d, shown: Option<Entity>) -> Option<(Hit<D>, Option<Entity>)> {
    let hits = physics.worlds().filter_map(|world| Some((D::pick(&world, ray)?, world.world())));
    hits.min_by(|a, b| a.0.distance.total_cmp(&b.0.distance).then((a.1 != shown).cmp(&(b.1 != shown))))
}

pub fn point<D: Inspected>(
    (view, panel): (View, Option<Res<EguiWantsInput>>),
    (buttons, keys): (If<Res<ButtonInput<MouseButton>>>, If<Res<ButtonInput<KeyCode>>>),
    physics: Physics<D>,
    mut bodies: Query<(&mut D::Forces, &GlobalTransform)>,
    (mut grip, mut inspector): (ResMut<Grip<D>>, ResMut<PhysicsInspector>),
    mut gizmos: Gizmos,
    mut commands: Commands,
) {
    let ray = pointer_ray(&view);
    let is_pressed = buttons.just_pressed(MouseButton::Left)
        && !panel.is_some_and(|panel| panel.wants_any_pointer_input())
        && inspector.tool != PointerTool::Off;
    if let Some((ray, _)) = ray.filter(|_| is_pressed && !grip.is_held())
        && let Some((hit, world)) = pick(&physics, ray, inspector.world)
        && let Some(state) = physics.body(hit.body)
        && inspector.choose(
            Some(hit.body),
            Some(hit.collider),
            keys.any_pressed([KeyCode::ShiftLeft, KeyCode::ShiftRight]),
        )
    {
        inspector.world = world;
        if matches!(inspector.tab, Tab::World | Tab::Bodies) {
            inspector.tab = if bodies.contains(hit.body) { Tab::Bodies } else { Tab::Parts };
        }
        grip.0 = Some(Held {
            body: hit.body,
            local: state.pose().inverse_transform_point(hit.point),
            start: D::lift(hit.point, 0.0),
            tether: None,
        });
    }
    let Some(held) = &mut grip.0 else { return };
    // The pointer moves in the plane that faces the camera, or in 2D in the plane of the simulation.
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
