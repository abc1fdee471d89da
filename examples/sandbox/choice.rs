//! The choice of scene, and the system that loads it.

use std::collections::HashMap;
use std::path::Path;

use bevy::prelude::*;
use bevy_torsa::engine::{Dim2, Dim3, Linear};

use bevy_torsa::prelude::*;
use bevy_torsa::tuning::PhysicsTuning;
use bevy_torsa::worlds::{PhysicsOrigin, ShiftOrigin, WorldOrigin};
use bevy_torsa::{Physics, Space};
use bevy_torsa_inspector::{Coloring, PhysicsInspector};
use torsa_scene::{Scene, SceneView};

use crate::bounds::Bounds;
use crate::camera::View;
use crate::scenes::{self, BuiltIn};
use crate::sliders::Sliders;
use crate::stage::Prop;

/// The scene that is shown. Changing this resource, or marking it as changed, reloads the scene.
#[derive(Resource, Clone)]
pub enum Choice {
    BuiltIn(BuiltIn),
    /// A scene file, with its path.
    File(String, Box<Scene>),
}

impl Choice {
    pub fn find(name: &str) -> Result<Self, String> {
        match scenes::all().find(|scene| scene.name().eq_ignore_ascii_case(name)) {
            Some(scene) => Ok(Self::BuiltIn(scene)),
            None if !Path::new(name).exists() => {
                Err(format!("{name} is neither a file nor a built-in scene; --list names those"))
            }
            None => Scene::load(name)
                .map(|scene| Self::File(name.to_owned(), Box::new(scene)))
                .map_err(|error| format!("{name}: {error}")),
        }
    }
}

pub fn plugin(app: &mut App) {
    app.add_systems(PreUpdate, load.run_if(resource_changed::<Choice>));
}

type Physical = Or<(
    With<Prop>,
    With<WorldOrigin>,
    With<RigidBody2d>,
    With<RigidBody3d>,
    With<Collider2d>,
    With<Collider3d>,
    With<Joint2d>,
    With<Joint3d>,
    With<ForceField2d>,
    With<ForceField3d>,
    With<Fluid2d>,
    With<Fluid3d>,
)>;

/// The settings that a scene keeps while another scene is shown.
#[derive(Default)]
struct Kept {
    tuning: PhysicsTuning,
    sliders: Sliders,
}

fn load(world: &mut World, mut last: Local<String>, mut kept: Local<HashMap<String, Kept>>) {
    clear(world);
    let (choice, view) = (world.resource::<Choice>().clone(), world.get_resource::<View>().copied());
    let tuning = PhysicsInspector::replace_tuning(world, default());
    kept.insert(last.clone(), Kept { tuning, sliders: world.remove_resource().unwrap_or_default() });
    let name = match &choice {
        Choice::BuiltIn(scene) => scene.name(),
        Choice::File(path, scene) => format!("{path} in {}D", scene.dimension()),
    };
    let Kept { tuning, sliders } = kept.remove(&name).unwrap_or_default();
    PhysicsInspector::replace_tuning(world, tuning.clone());
    world.insert_resource(tuning);
    world.insert_resource(sliders);
    match &choice {
        Choice::BuiltIn(scene) => scene.build(world),
        Choice::File(_, scene) => _ = scene.spawn(world),
    }
    RefreshPhysics.apply(world);
    if let Choice::File(_, scene) = choice {
        _ = match scene.dimension() {
            2 => world.run_system_cached(frame::<Dim2>),
            _ => world.run_system_cached(frame::<Dim3>),
        };
        if let Some(SceneView { target, height, angles }) = scene.view() {
            world.insert_resource(View { is_flat: scene.dimension() == 2, target, height, angles });
        }
    }
    // A restart or a reload keeps the camera, the pause state and the simulation speed.
    match view.filter(|_| *last == name) {
        Some(view) => world.insert_resource(view),
        None => world.insert_resource(PhysicsTime::default()),
    }
    *last = name;
}

fn clear(world: &mut World) {
    for entity in world.query_filtered::<Entity, Physical>().iter(world).collect::<Vec<_>>() {
        _ = world.try_despawn(entity);
    }
    let origin = world.get_resource::<PhysicsOrigin>().map(|origin| **origin).unwrap_or_default();
    ShiftOrigin::by(-origin).apply(world);
    world.insert_resource(PhysicsSettings2d::default());
    world.insert_resource(PhysicsSettings3d::default());
    world.insert_resource(PhysicsGizmos::default());
    world.resource_mut::<Time<Fixed>>().set_timestep_hz(64.0);
    PhysicsInspector::forget_past(world);
    let mut inspector = world.resource_mut::<PhysicsInspector>();
    (inspector.selected, inspector.compared, inspector.world, inspector.coloring) = (None, None, None, Coloring::Off);
}

/// Points the camera at the dynamic bodies of a scene file. If the scene has static bodies, those that fall far below
/// all of them will be removed.
fn frame<D: Space>(physics: Physics<D>, mut commands: Commands) {
    let engine = physics.engine();
    let unit = engine.settings().length_unit;
    let boxes = |moves: bool| {
        let own = engine
            .colliders()
            .filter(move |it| engine.body(it.1.body()).is_some_and(|body| (body.mass() > 0.0) == moves));
        own.filter_map(|(id, _)| engine.collider_bounds(id)).map(|it| (D::lift(it.min, 0.0), D::lift(it.max, 0.0)))
    };
    let around = |moves: bool| boxes(moves).reduce(|all, next| (all.0.min(next.0), all.1.max(next.1)));
    let (min, max) = around(true).unwrap_or_default();
    let height = (2.0 * (max - min).max_element()).max(10.0 * unit);
    commands.insert_resource(View::new(D::AXES, min.midpoint(max), height));
    let falls = engine.settings().gravity.at(1) < 0.0;
    let lowest = around(false).filter(|_| falls).map_or(f32::NEG_INFINITY, |fixed| fixed.0.y.min(min.y) - height);
    commands.insert_resource(Bounds { lowest, reach: f32::INFINITY });
}
