//! The JSON of the two extensions. Each part is read only where a node uses it, so that a fault costs only that node.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub const BODIES: &str = "KHR_physics_rigid_bodies";
pub const SHAPES: &str = "KHR_implicit_shapes";

/// What is wrong with a part of a node, or not supported in it.
pub type Fault = String;

pub fn parse<T: DeserializeOwned>(value: &Value) -> Result<T, Fault> {
    T::deserialize(value).map_err(|error| error.to_string())
}

/// An entry of one of the lists in `parent`.
pub fn entry<T: DeserializeOwned>(parent: &Value, list: &str, index: usize) -> Result<T, Fault> {
    let value = parent[list].get(index).ok_or_else(|| format!("the file has no {list}[{index}]"))?;
    parse(value).map_err(|fault| format!("{list}[{index}]: {fault}"))
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
pub struct Motion {
    pub is_kinematic: bool,
    pub mass: Option<f32>,
    pub center_of_mass: Option<[f32; 3]>,
    pub inertia_diagonal: Option<[f32; 3]>,
    pub inertia_orientation: Option<[f32; 4]>,
    pub linear_velocity: [f32; 3],
    pub angular_velocity: [f32; 3],
    pub gravity_factor: Option<f32>,
}

/// A collider or a trigger. A trigger has no material, and no geometry if it only groups other `nodes`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Collider {
    pub geometry: Option<Geometry>,
    pub physics_material: Option<usize>,
    pub collision_filter: Option<usize>,
    #[serde(default)]
    pub nodes: Vec<usize>,
}

#[derive(Deserialize, Clone, Copy, PartialEq, Eq, Hash)]
#[serde(rename_all = "camelCase")]
pub struct Geometry {
    pub shape: Option<usize>,
    pub mesh: Option<usize>,
    pub node: Option<usize>,
    #[serde(default)]
    pub convex_hull: bool,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Shape {
    Sphere {
        #[serde(default)]
        sphere: Sphere,
    },
    Box {
        #[serde(default, rename = "box")]
        cuboid: Cuboid,
    },
    Capsule {
        #[serde(default)]
        capsule: Tapered,
    },
    Cylinder {
        #[serde(default)]
        cylinder: Tapered,
    },
    Plane {
        #[serde(default)]
        plane: Plane,
    },
}

#[derive(Deserialize)]
#[serde(default)]
pub struct Sphere {
    pub radius: f32,
}

impl Default for Sphere {
    fn default() -> Self {
        Self { radius: 0.5 }
    }
}

#[derive(Deserialize)]
#[serde(default)]
pub struct Cuboid {
    pub size: [f32; 3],
}

impl Default for Cuboid {
    fn default() -> Self {
        Self { size: [1.0; 3] }
    }
}

#[derive(Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Tapered {
    pub height: f32,
    pub radius_bottom: f32,
    pub radius_top: f32,
}

impl Default for Tapered {
    fn default() -> Self {
        Self { height: 0.5, radius_bottom: 0.25, radius_top: 0.25 }
    }
}

/// A plane that faces along y. It is unbounded along any axis that has no size.
#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
pub struct Plane {
    pub size_x: Option<f32>,
    pub size_z: Option<f32>,
    pub double_sided: bool,
}

#[derive(Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Material {
    pub static_friction: f32,
    pub dynamic_friction: f32,
    pub restitution: f32,
    pub friction_combine: Option<Combine>,
    pub restitution_combine: Option<Combine>,
}

impl Default for Material {
    fn default() -> Self {
        Self {
            static_friction: 0.6,
            dynamic_friction: 0.6,
            restitution: 0.0,
            friction_combine: None,
            restitution_combine: None,
        }
    }
}

#[derive(Deserialize, Clone, Copy)]
#[serde(rename_all = "camelCase")]
pub enum Combine {
    Average,
    Minimum,
    Maximum,
    Multiply,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
pub struct Filter {
    pub collision_systems: Vec<String>,
    pub collide_with_systems: Option<Vec<String>>,
    pub not_collide_with_systems: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct NodeJoint {
    pub connected_node: usize,
    pub joint: usize,
    #[serde(default)]
    pub enable_collision: bool,
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Joint {
    pub limits: Vec<Limit>,
    pub drives: Vec<Drive>,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
pub struct Limit {
    pub linear_axes: Vec<usize>,
    pub angular_axes: Vec<usize>,
    pub min: Option<f32>,
    pub max: Option<f32>,
    pub stiffness: Option<f32>,
    pub damping: f32,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Drive {
    #[serde(rename = "type")]
    pub kind: DriveKind,
    pub mode: DriveMode,
    pub axis: usize,
    pub max_force: Option<f32>,
    #[serde(default)]
    pub position_target: f32,
    #[serde(default)]
    pub velocity_target: f32,
    #[serde(default)]
    pub stiffness: f32,
    #[serde(default)]
    pub damping: f32,
}

#[derive(Deserialize, Clone, Copy, PartialEq)]
#[serde(rename_all = "camelCase")]
pub enum DriveKind {
    Linear,
    Angular,
}

#[derive(Deserialize, Clone, Copy, PartialEq)]
#[serde(rename_all = "camelCase")]
pub enum DriveMode {
    Force,
    Acceleration,
}
