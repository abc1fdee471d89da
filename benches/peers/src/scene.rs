//! The scene file, as far as the other engines can run it.

use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scene {
    pub dimension: u8,
    pub hz: f64,
    pub steps: u32,
    pub substeps: Option<u32>,
    pub gravity: Vec<f32>,
    #[serde(default = "yes")]
    pub sleeping: bool,
    pub bodies: Vec<Body>,
    #[serde(default)]
    pub joints: Vec<Joint>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Body {
    #[serde(default)]
    pub kind: Kind,
    pub shape: Shape,
    #[serde(default)]
    pub position: Vec<f32>,
    pub rotation: Option<Angular>,
    #[serde(default)]
    pub velocity: Vec<f32>,
    pub angular_velocity: Option<Angular>,
    #[serde(default = "one")]
    pub density: f32,
    #[serde(default = "default_friction")]
    pub friction: f32,
    #[serde(default)]
    pub restitution: f32,
    #[serde(default = "yes")]
    pub collides: bool,
    #[serde(default)]
    pub bullet: bool,
}

#[derive(Deserialize, Default, Clone, Copy)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[default]
    Dynamic,
    Static,
    Kinematic,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    Ball(f32),
    Box(Vec<f32>),
    Capsule { radius: f32, length: f32 },
    Hull(Vec<Vec<f32>>),
    Mesh { vertices: Vec<Vec<f32>>, indices: Vec<Vec<u32>> },
    Cylinder { radius: f32, height: f32 },
    Compound(Vec<Part>),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Part {
    pub shape: Shape,
    #[serde(default)]
    pub position: Vec<f32>,
}

/// A number in 2D; a vector or a quaternion in 3D.
#[derive(Deserialize)]
#[serde(untagged)]
pub enum Angular {
    Planar(f32),
    Spatial(Vec<f32>),
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Joint {
    Pin(Link),
    Hinge(Link),
    Ball(Link),
    Fixed(Link),
}

impl Joint {
    pub fn link(&self) -> &Link {
        let (Self::Pin(link) | Self::Hinge(link) | Self::Ball(link) | Self::Fixed(link)) = self;
        link
    }
}

/// The keys of every kind of joint. A hinge turns about its frames' z, and a ball joint's cone is about z too.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Link {
    pub bodies: [usize; 2],
    pub anchors: [Vec<f32>; 2],
    #[serde(default)]
    pub rotations: [Option<Angular>; 2],
    pub limits: Option<[f32; 2]>,
    pub motor: Option<Motor>,
    pub max_swing: Option<f32>,
    pub twist: Option<Twist>,
}

#[derive(Deserialize, Clone, Copy)]
#[serde(deny_unknown_fields)]
pub struct Motor {
    pub speed: f32,
    pub max_force: f32,
}

#[derive(Deserialize, Clone, Copy)]
#[serde(deny_unknown_fields)]
pub struct Twist {
    pub limits: [f32; 2],
}

fn yes() -> bool {
    true
}

fn one() -> f32 {
    1.0
}

fn default_friction() -> f32 {
    0.6
}
