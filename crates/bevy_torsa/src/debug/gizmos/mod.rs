//! Drawing what physics sees.

mod bodies;
mod controllers;
mod joints;
mod machine_parts;
mod pen;

use bevy::ecs::schedule::InternedScheduleLabel;
use bevy::gizmos::GizmoPlugin;
use bevy::prelude::*;
use bodies::{draw_bodies, draw_colliders, draw_contacts};
use controllers::{draw_fluids, draw_vehicles};
use joints::draw_joints;

use pen::Pen;

use crate::plugin::InDimension;
use crate::sync::State;
use crate::worlds::WorldGizmos;
use crate::{PhysicsSystems, Space};

/// Which gizmos are drawn. By default none is.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_torsa::prelude::*;
/// App::new().insert_resource(PhysicsGizmos::outlines());
/// ```
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[type_path = "bevy_torsa"]
#[reflect(Resource, Default, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PhysicsGizmos {
    /// Draws colliders' outlines: orange if awake, blue if asleep, violet if kinematic, grey if static and green for a
    /// sensor.
    pub colliders: bool,
    /// Draws a white cross at each centre of mass.
    pub centers_of_mass: bool,
    /// Draws each linear velocity as a green arrow, 0.1 m long for each m/s.
    pub velocities: bool,
    /// Draws each angular velocity as a red arrow, 0.1 m long for each rad/s. In 2D it curls around the centre of mass.
    pub angular_velocities: bool,
    /// Draws a yellow line from each force's point of application, 0.01 m long for each newton.
    pub forces: bool,
    /// Draws contact points and normals, in cyan.
    pub contacts: bool,
    /// Draws each collider's axis-aligned bounding box.
    pub bounding_boxes: bool,
    /// Draws joints' anchors, springs, gears, pulleys and mounts in magenta, and limits in gold.
    pub joints: bool,
    /// Draws wheels in white, or red while they slide, with their travel in gold and their load in cyan.
    #[reflect(default)]
    pub vehicles: bool,
    /// Draws fluids' boxes, surfaces and flows in blue, and briefly the radius of each explosion.
    #[reflect(default)]
    pub fluids: bool,
}

impl PhysicsGizmos {
    /// Enables the gizmos of colliders, joints, wheels and fluids.
    pub fn outlines() -> Self {
        Self { colliders: true, joints: true, vehicles: true, fluids: true, ..default() }
    }
}

pub fn add<D: Space>(app: &mut App, schedule: InternedScheduleLabel) {
    if app.is_plugin_added::<GizmoPlugin>() {
        let is_wanted =
            |shown: Res<PhysicsGizmos>, own: Query<(), With<WorldGizmos>>| *shown != default() || !own.is_empty();
        app.add_systems(schedule, draw::<D>.in_set(InDimension(PhysicsSystems::DebugDraw, D::AXES)).run_if(is_wanted));
    }
}

fn draw<D: Space>(mut gizmos: Gizmos, state: Res<State<D>>, shown: Res<PhysicsGizmos>, own: Query<&WorldGizmos>) {
    for world in state.worlds.iter() {
        let shown = world.entity().and_then(|entity| own.get(entity).ok()).map_or(&*shown, |own| own);
        let pen = &mut Pen { gizmos: &mut gizmos, world };
        for part in [draw_colliders, draw_bodies, draw_contacts, draw_joints, draw_vehicles, draw_fluids] {
            part(pen, shown);
        }
    }
}
