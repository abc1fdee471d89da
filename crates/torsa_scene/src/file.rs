//! The keys of a scene file. `docs/scene-files.md` says what each means.

use serde::{Deserialize, Serialize};
use torsa::fluid::Explosion;
use torsa::vehicle::{Engine, Gearbox, Suspension, Tyre, VehicleControls, WheelCast};
use torsa::{
    BallMotor, BodyKind, CombineRule, Damping, Dimension, Integrator, JointMotor, Layers, MassOverride, PartMaterials,
    ShapeData, SimdWidth, SpinSubsteps,
};

use crate::axes::{AxisFile, SpringFile};
use crate::{SceneError, SceneView};

pub const VERSION: u32 = 1;
const MAX_BODIES: usize = 2_000_000;
const MAX_STEPS: u64 = 100_000_000;
const MIN_HZ: f64 = 1e-3;
const MAX_HZ: f64 = 1e6;

/// The keys that must be known before the rest of a file can be read.
#[derive(Deserialize)]
pub struct Header {
    pub version: Option<u32>,
    pub dimension: u32,
    pub hz: f64,
    pub steps: u64,
    pub view: Option<SceneView>,
}

impl Header {
    pub fn check(&self) -> Result<(), SceneError> {
        let require = |holds, key, cause: String| if holds { Ok(()) } else { Err(SceneError::new(key, cause)) };
        let Self { dimension, hz, steps, .. } = self;
        let version = self.version.unwrap_or(VERSION);
        require(version == VERSION, "version", format!("is {version}, and this build reads version {VERSION}"))?;
        require(matches!(dimension, 2 | 3), "dimension", format!("is {dimension}; use 2 or 3"))?;
        require((MIN_HZ..=MAX_HZ).contains(hz), "hz", format!("is {hz:?}; use from {MIN_HZ} to {MAX_HZ}"))?;
        self.view.iter().try_for_each(SceneView::check)?;
        require(*steps <= MAX_STEPS, "steps", format!("is {steps}; use at most {MAX_STEPS}"))
    }
}

pub fn check_body_count(count: usize) -> Result<(), SceneError> {
    if count > MAX_BODIES {
        return Err(SceneError::new("bodies", format!("has {count} items; use at most {MAX_BODIES}")));
    }
    Ok(())
}

/// Defines a JSON object with the required keys in the first braces, and the optional keys after `or`.
macro_rules! object {
    ($name:ident { $($(#[$attribute:meta])* $required:ident: $required_type:ty),* $(,)? } or { $($key:ident: $type:ty),* $(,)? }) => {
        #[derive(Serialize, Deserialize)]
        #[serde(bound = "", deny_unknown_fields)]
        pub struct $name<D: Dimension> {
            $($(#[$attribute])* pub $required: $required_type,)*
            $(#[serde(default, skip_serializing_if = "Option::is_none")] pub $key: Option<$type>,)*
        }
    };
}

/// Works like `object!`, and adds a constructor that takes only the required keys. The rest can be set one by one.
macro_rules! object_with_new {
    ($name:ident { $($(#[$attribute:meta])* $required:ident: $required_type:ty),* $(,)? } or { $($key:ident: $type:ty),* $(,)? }) => {
        object!($name { $($(#[$attribute])* $required: $required_type),* } or { $($key: $type),* });

        impl<D: Dimension> $name<D> {
            pub fn new($($required: $required_type),*) -> Self {
                Self { $($required,)* $($key: None),* }
            }
        }
    };
}

/// Calls `$macro` with its arguments, followed by the settings whose keys match their field names.
macro_rules! with_setting_keys {
    ($macro:ident!($($argument:expr),+)) => {
        $macro!($($argument),+, sleeping, integrator, damping, spin_substeps, max_angular_speed, min_angular_speed, length_unit, simd_width)
    };
}
pub(crate) use with_setting_keys;

// The header checks that a scene has the first three keys. An additional world has none of them.
object_with_new!(SceneFile {
    #[serde(skip_serializing_if = "Option::is_none")] dimension: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")] hz: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")] steps: Option<u64>,
    gravity: D::Vector,
    bodies: Vec<BodyFile<D>>,
} or {
    version: u32,
    substeps: u32,
    sleeping: bool,
    integrator: Integrator,
    damping: Damping,
    spin_substeps: SpinSubsteps,
    max_angular_speed: f32,
    min_angular_speed: f32,
    length_unit: f32,
    simd_width: SimdWidth,
    joints: Vec<JointFile<D>>,
    forces: Vec<ForceFile<D>>,
    fluids: Vec<FluidFile<D>>,
    explosions: Vec<Explosion<D>>,
    worlds: Vec<SceneFile<D>>,
    view: SceneView,
});

/// Defines bodies and colliders. A body holds one collider's keys among its own, and any more colliders in a list.
macro_rules! body_and_collider {
    ($($key:ident: $type:ty),* $(,)?) => {
        object_with_new!(ColliderFile {} or { position: D::Vector, rotation: D::Rotation, $($key: $type),* });
        object_with_new!(BodyFile {} or {
            kind: BodyKind,
            position: D::Vector,
            rotation: D::Rotation,
            velocity: D::Vector,
            angular_velocity: D::Angular,
            $($key: $type,)*
            damping: Damping,
            bullet: bool,
            gravity_scale: f32,
            integrator: Integrator,
            max_angular_speed: f32,
            can_sleep: bool,
            drops_through: bool,
            dominance: i8,
            max_speed: f32,
            sleep_speed: f32,
            ground_friction: f32,
            lock_translation: [bool; 3],
            lock_rotation: [bool; 3],
            mass_override: MassOverride<D>,
            colliders: Vec<ColliderFile<D>>,
            vehicle: Box<VehicleFile<D>>,
            character: Box<CharacterFile<D>>,
            disabled: bool,
        });

        impl<D: Dimension> BodyFile<D> {
            /// Swaps the body's collider keys with those of `collider`.
            pub fn swap_collider(&mut self, collider: &mut ColliderFile<D>) {
                $(std::mem::swap(&mut self.$key, &mut collider.$key);)*
            }
        }

        impl<D: Dimension> ColliderFile<D> {
            pub fn is_blank(&self) -> bool {
                $(self.$key.is_none())&&*
            }
        }
    };
}

body_and_collider! {
    shape: ShapeData<D>,
    density: f32,
    friction: f32,
    static_friction: f32,
    restitution: f32,
    rolling_resistance: f32,
    friction_combine: CombineRule,
    restitution_combine: CombineRule,
    surface_velocity: D::Vector,
    collides: bool,
    layers: Layers,
    sensor: bool,
    one_way: D::Vector,
    impact_threshold: f32,
    part_materials: PartMaterials,
    color: [u8; 3],
}

/// The keys that every joint has.
pub struct Ends<D: Dimension> {
    pub bodies: (Option<usize>, usize),
    pub anchors: [D::Vector; 2],
    pub rotations: Option<[D::Rotation; 2]>,
    pub bodies_collide: Option<bool>,
    pub break_force: Option<f32>,
    pub break_torque: Option<f32>,
}

macro_rules! joints {
    ($($name:ident { $($key:ident: $type:ty),* }),* $(,)?) => {$(
        object!($name { bodies: (Option<usize>, usize), anchors: [D::Vector; 2] } or {
            rotations: [D::Rotation; 2], bodies_collide: bool, break_force: f32, break_torque: f32, $($key: $type),*
        });

        impl<D: Dimension> $name<D> {
            pub fn ends(&self) -> Ends<D> {
                let Self { bodies, anchors, rotations, bodies_collide, break_force, break_torque, .. } = *self;
                Ends { bodies, anchors, rotations, bodies_collide, break_force, break_torque }
            }

            pub fn with(ends: Ends<D>, $($key: Option<$type>),*) -> Self {
                let Ends { bodies, anchors, rotations, bodies_collide, break_force, break_torque } = ends;
                Self { bodies, anchors, rotations, bodies_collide, break_force, break_torque, $($key),* }
            }
        }
    )*};
}

joints! {
    PlainJoint {},
    AxisJoint { limits: [f32; 2], spring: SpringFile, motor: JointMotor, soft_limits: SpringFile, turns: i32 },
    WheelJoint { suspension: AxisFile, spin: AxisFile, steering: AxisFile, turns: i32 },
    BallJoint { max_swing: f32, twist: AxisFile, motor: BallMotor<D> },
    GenericJoint { slides: [AxisFile; 3], turns: [AxisFile; 3] },
    PulleyJoint { wheels: [D::Vector; 2], ratio: f32, length: f32 },
    PathJoint { points: Vec<D::Vector>, closed: bool, travel: AxisFile, aligns: bool },
}

/// Defines the gear and rack joints, which have no frames.
macro_rules! gears {
    ($($name:ident { $key:ident }),*) => {$(
        #[derive(Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            pub bodies: (usize, usize),
            pub $key: f32,
            #[serde(default, skip_serializing_if = "Option::is_none")]
            pub bodies_collide: Option<bool>,
            #[serde(default, skip_serializing_if = "Option::is_none")]
            pub break_force: Option<f32>,
            #[serde(default, skip_serializing_if = "Option::is_none")]
            pub break_torque: Option<f32>,
        }

        impl $name {
            pub fn ends<D: Dimension>(&self) -> Ends<D> {
                let Self { bodies: (first, second), bodies_collide, break_force, break_torque, .. } = *self;
                let anchors = Default::default();
                Ends { bodies: (Some(first), second), anchors, rotations: None, bodies_collide, break_force, break_torque }
            }

            pub fn with<D: Dimension>(ends: Ends<D>, $key: f32) -> Self {
                let Ends { bodies: (first, second), bodies_collide, break_force, break_torque, .. } = ends;
                Self { bodies: (first.unwrap_or(second), second), $key, bodies_collide, break_force, break_torque }
            }
        }
    )*};
}

gears!(GearJoint { ratio }, RackJoint { radius });

#[derive(Serialize, Deserialize)]
#[serde(bound = "", rename_all = "snake_case")]
pub enum JointFile<D: Dimension> {
    Pin(PlainJoint<D>),
    Fixed(PlainJoint<D>),
    Hinge(Box<AxisJoint<D>>),
    Slider(Box<AxisJoint<D>>),
    Distance(Box<AxisJoint<D>>),
    Wheel(Box<WheelJoint<D>>),
    Ball(Box<BallJoint<D>>),
    Generic(Box<GenericJoint<D>>),
    Gear(GearJoint),
    RackAndPinion(RackJoint),
    Pulley(PulleyJoint<D>),
    Path(Box<PathJoint<D>>),
}

object!(SpringForceFile { body: usize, stiffness: f32 } or { anchor: D::Vector, other: usize, damping: f32, rest_length: f32 });
object!(AttractorFile { position: D::Vector, strength: f32 } or { softening: f32, bodies: Vec<usize> });
object!(GravityFile { acceleration: D::Vector } or { bodies: Vec<usize> });
object!(DragFile {} or { linear: f32, quadratic: f32, angular: f32, wind: D::Vector, bodies: Vec<usize> });

#[derive(Serialize, Deserialize)]
#[serde(bound = "", rename_all = "snake_case", deny_unknown_fields)]
pub enum ForceFile<D: Dimension> {
    Spring(SpringForceFile<D>),
    Attractor(AttractorFile<D>),
    Gravity(GravityFile<D>),
    Drag(DragFile<D>),
    MutualGravity {
        constant: f32,
        #[serde(default)]
        softening: f32,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        bodies: Option<Vec<usize>>,
    },
}

object_with_new!(FluidKeys {} or {
    position: D::Vector,
    rotation: D::Rotation,
    size: D::Vector,
    density: f32,
    flow: D::Vector,
    drag: f32,
    linear_drag: f32,
    bobbing_damping: f32,
    layers: Layers,
    carrier: usize,
});

#[derive(Serialize, Deserialize)]
#[serde(bound = "", rename_all = "snake_case")]
pub enum FluidFile<D: Dimension> {
    Water(FluidKeys<D>),
    Wind(FluidKeys<D>),
}

object_with_new!(VehicleFile { wheels: Vec<WheelFile<D>> } or {
    engine: Engine,
    gearbox: Gearbox,
    limited_slip: f32,
    anti_roll: f32,
    roll_center: f32,
    understeer: f32,
    steering_time: f32,
    steering_assist: bool,
    anti_lock: bool,
    traction_control: bool,
    controls: VehicleControls,
});

object_with_new!(WheelFile { position: D::Vector, radius: f32 } or {
    width: f32,
    inertia: f32,
    cast: WheelCast,
    suspension: Suspension,
    tyre: Tyre,
    max_steering: f32,
    drive: f32,
    brake_torque: f32,
    hand_brake_torque: f32,
});

object_with_new!(CharacterFile {} or {
    up: D::Vector,
    max_slope: f32,
    step_height: f32,
    mass: f32,
    strength: f32,
    grip: f32,
    buoyancy: f32,
    is_top_down: bool,
    turns_with_floor: bool,
    stays_upright: bool,
    velocity: D::Vector,
    stroke: f32,
    drift: D::Vector,
    knock_back: D::Vector,
});
