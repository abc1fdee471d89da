//! Jolt, bare, through the C API of `joltc-sys`. That has no joints and no mesh shape, so it runs only some scenes.
//!
//! SAFETY, for every call below: settings come from the library's own default functions, ids from the system that
//! they are used in, borrowed geometry outlives the call, and nothing is ever freed.

use crate::Simulation;
use crate::scene::{Body, Kind, Scene, Shape};
use crate::space::d3;
use bevy::prelude::{Quat, Transform, Vec3};
use joltc_sys::*;
use serde_json::Value;
use std::ffi::{CStr, c_uint, c_void};
use std::ptr::{null, null_mut};

// `joltc-sys` leaves the C++ runtime to its user.
#[cfg_attr(target_os = "linux", link(name = "stdc++"))]
#[cfg_attr(target_os = "macos", link(name = "c++"))]
unsafe extern "C" {}

/// m/s², downwards. The C API can only scale it, body by body.
const GRAVITY: f32 = 9.81;
/// m. Jolt's own default, which the C API replaces with zero, at which touching shapes take a slower path.
const CONVEX_RADIUS: f32 = 0.05;
/// Jolt's buffers do not grow. These leave room for a dense pile.
const PAIRS_PER_BODY: u32 = 16;
const SCRATCH_BYTES_PER_PAIR: u32 = 1024;
const SCRATCH_BYTES: u32 = 32 << 20;

// Each is both an object layer and a tree of the broad phase.
const STATIC: u8 = 0;
const MOVING: u8 = 1;
const UNTOUCHABLE: u8 = 2;

pub struct Jolt {
    system: *mut JPC_PhysicsSystem,
    scratch: *mut JPC_TempAllocatorImpl,
    jobs: *mut JPC_JobSystemThreadPool,
    bodies: Vec<*mut JPC_Body>,
    dt: f32,
}

impl Jolt {
    /// Fails with the reason why Jolt cannot run the scene.
    ///
    /// It ignores `substeps`: Jolt iterates within one step, and each further step would detect collisions again.
    pub fn new(scene: &Scene, threads: usize) -> Result<Self, String> {
        let gravity = d3::vector(&scene.gravity);
        if scene.dimension != 3 {
            return Err("Jolt has no 2D".into());
        }
        if !scene.joints.is_empty() {
            return Err("joltc-sys has no joints".into());
        }
        if gravity.with_y(0.0) != Vec3::ZERO {
            return Err("joltc-sys cannot turn gravity".into());
        }
        let moving = scene.bodies.iter().filter(|body| !matches!(body.kind, Kind::Static)).count() as u32;
        let pairs = PAIRS_PER_BODY * moving.max(64);
        unsafe {
            JPC_RegisterDefaultAllocator();
            JPC_FactoryInit();
            JPC_RegisterTypes();
            let system = new_system(scene.bodies.len() as u32, pairs);
            let interface = JPC_PhysicsSystem_GetBodyInterface(system);
            let mut bodies = Vec::new();
            for body in &scene.bodies {
                let settings = JPC_BodyCreationSettings {
                    GravityFactor: -gravity.y / GRAVITY,
                    AllowSleeping: scene.sleeping,
                    ..body_settings(body)?
                };
                bodies.push(JPC_BodyInterface_CreateBody(interface, &settings));
            }
            // One by one, a large level would use up the broad phase's nodes.
            let mut ids: Vec<_> = bodies.iter().map(|&body| JPC_Body_GetID(body)).collect();
            let (batch, count) = (ids.as_mut_ptr(), ids.len() as _);
            let prepared = JPC_BodyInterface_AddBodiesPrepare(interface, batch, count);
            JPC_BodyInterface_AddBodiesFinalize(interface, batch, count, prepared, JPC_ACTIVATION_ACTIVATE);
            JPC_PhysicsSystem_OptimizeBroadPhase(system);

            let scratch = JPC_TempAllocatorImpl_new(SCRATCH_BYTES + SCRATCH_BYTES_PER_PAIR * pairs);
            // The calling thread works too.
            let helpers = threads.saturating_sub(1) as _;
            let jobs = JPC_JobSystemThreadPool_new3(JPC_MAX_PHYSICS_JOBS as _, JPC_MAX_PHYSICS_BARRIERS as _, helpers);
            Ok(Self { system, scratch, jobs, bodies, dt: (1.0 / scene.hz) as f32 })
        }
    }
}

fn new_system(bodies: u32, pairs: u32) -> *mut JPC_PhysicsSystem {
    extern "C" fn tree_count(_: *const c_void) -> c_uint {
        c_uint::from(UNTOUCHABLE) + 1
    }
    extern "C" fn tree_of(_: *const c_void, layer: JPC_ObjectLayer) -> JPC_BroadPhaseLayer {
        layer as _
    }
    extern "C" fn meets_tree(_: *const c_void, layer: JPC_ObjectLayer, tree: JPC_BroadPhaseLayer) -> bool {
        matches!((layer as u8, tree), (MOVING, MOVING | STATIC) | (STATIC, MOVING))
    }
    extern "C" fn meets_layer(this: *const c_void, layer: JPC_ObjectLayer, other: JPC_ObjectLayer) -> bool {
        meets_tree(this, layer, other as _)
    }
    let trees =
        JPC_BroadPhaseLayerInterfaceFns { GetNumBroadPhaseLayers: Some(tree_count), GetBroadPhaseLayer: Some(tree_of) };
    let tree_filter = JPC_ObjectVsBroadPhaseLayerFilterFns { ShouldCollide: Some(meets_tree) };
    let layer_filter = JPC_ObjectLayerPairFilterFns { ShouldCollide: Some(meets_layer) };
    unsafe {
        let system = JPC_PhysicsSystem_new();
        JPC_PhysicsSystem_Init(
            system,
            bodies,
            0,
            pairs,
            pairs,
            JPC_BroadPhaseLayerInterface_new(null(), trees),
            JPC_ObjectVsBroadPhaseLayerFilter_new(null(), tree_filter),
            JPC_ObjectLayerPairFilter_new(null(), layer_filter),
        );
        system
    }
}

fn vector(Vec3 { x, y, z }: Vec3) -> JPC_Vec3 {
    JPC_Vec3 { x, y, z, _w: z }
}

fn body_settings(body: &Body) -> Result<JPC_BodyCreationSettings, String> {
    let [x, y, z, w] = d3::rotation(&body.rotation).to_array();
    let (motion, layer) = match body.kind {
        Kind::Dynamic => (JPC_MOTION_TYPE_DYNAMIC, MOVING),
        Kind::Static => (JPC_MOTION_TYPE_STATIC, STATIC),
        Kind::Kinematic => (JPC_MOTION_TYPE_KINEMATIC, MOVING),
    };
    Ok(JPC_BodyCreationSettings {
        Position: vector(d3::vector(&body.position)),
        Rotation: JPC_Quat { x, y, z, w },
        LinearVelocity: vector(d3::vector(&body.velocity)),
        AngularVelocity: vector(d3::spin(body)),
        ObjectLayer: if body.collides { layer } else { UNTOUCHABLE }.into(),
        MotionType: motion,
        MotionQuality: if body.bullet { JPC_MOTION_QUALITY_LINEAR_CAST } else { JPC_MOTION_QUALITY_DISCRETE },
        Friction: body.friction,
        Restitution: body.restitution,
        // Like friction, damping is the scene's, and it has none.
        LinearDamping: 0.0,
        AngularDamping: 0.0,
        Shape: new_shape(&body.shape, body.density)?,
        ..Default::default()
    })
}

fn create<Settings>(
    function: unsafe extern "C" fn(*const Settings, *mut *mut JPC_Shape, *mut *mut JPC_String) -> bool,
    settings: Settings,
) -> Result<*const JPC_Shape, String> {
    let (mut shape, mut error) = (null_mut(), null_mut());
    unsafe {
        if function(&settings, &mut shape, &mut error) {
            Ok(shape)
        } else {
            Err(format!("Jolt refuses a shape: {}", CStr::from_ptr(JPC_String_c_str(error)).to_string_lossy()))
        }
    }
}

fn new_shape(shape: &Shape, density: f32) -> Result<*const JPC_Shape, String> {
    // Jolt refuses a radius that does not fit within the shape.
    let convex_radius = |half_width: f32| CONVEX_RADIUS.min(0.5 * half_width);
    match shape {
        &Shape::Ball(radius) => create(
            JPC_SphereShapeSettings_Create,
            JPC_SphereShapeSettings { Density: density, Radius: radius, ..Default::default() },
        ),
        Shape::Box(size) => create(
            JPC_BoxShapeSettings_Create,
            JPC_BoxShapeSettings {
                Density: density,
                HalfExtent: vector(d3::vector(size) / 2.0),
                ConvexRadius: convex_radius(d3::vector(size).min_element() / 2.0),
                ..Default::default()
            },
        ),
        &Shape::Capsule { radius, length } => create(
            JPC_CapsuleShapeSettings_Create,
            JPC_CapsuleShapeSettings {
                Density: density,
                Radius: radius,
                HalfHeightOfCylinder: length / 2.0,
                ..Default::default()
            },
        ),
        &Shape::Cylinder { radius, height } => create(
            JPC_CylinderShapeSettings_Create,
            JPC_CylinderShapeSettings {
                Density: density,
                Radius: radius,
                HalfHeight: height / 2.0,
                ConvexRadius: convex_radius(radius.min(height / 2.0)),
                ..Default::default()
            },
        ),
        Shape::Hull(points) => {
            let points: Vec<_> = points.iter().map(|point| vector(d3::vector(point))).collect();
            let hull = JPC_ConvexHullShapeSettings {
                Density: density,
                Points: points.as_ptr(),
                PointsLen: points.len(),
                MaxConvexRadius: CONVEX_RADIUS,
                ..Default::default()
            };
            create(JPC_ConvexHullShapeSettings_Create, hull)
        }
        Shape::Compound(parts) => {
            let mut placed = Vec::new();
            for part in parts {
                placed.push(JPC_SubShapeSettings {
                    Shape: new_shape(&part.shape, density)?,
                    Position: vector(d3::vector(&part.position)),
                    ..Default::default()
                });
            }
            let compound = JPC_StaticCompoundShapeSettings {
                SubShapes: placed.as_ptr(),
                SubShapesLen: placed.len(),
                ..Default::default()
            };
            create(JPC_StaticCompoundShapeSettings_Create, compound)
        }
        // A compound of triangles would have neither the tree nor the smooth edges of Jolt's mesh.
        Shape::Mesh { .. } => Err("joltc-sys has no mesh shape".into()),
    }
}

impl Simulation for Jolt {
    fn step(&mut self) {
        let error = unsafe { JPC_PhysicsSystem_Update(self.system, self.dt, 1, self.scratch, self.jobs) };
        assert_eq!(error, JPC_PHYSICS_UPDATE_ERROR_NONE, "Jolt ran out of room, and dropped contacts");
    }

    fn states(&self) -> Vec<Value> {
        let read = |v: JPC_Vec3| Vec3::new(v.x, v.y, v.z);
        let state = |&body: &*mut JPC_Body| unsafe {
            let JPC_Quat { x, y, z, w } = JPC_Body_GetRotation(body);
            let pose = Transform::from_translation(read(JPC_Body_GetPosition(body)))
                .with_rotation(Quat::from_xyzw(x, y, z, w));
            d3::state(&pose, read(JPC_Body_GetLinearVelocity(body)), read(JPC_Body_GetAngularVelocity(body)))
        };
        self.bodies.iter().map(state).collect()
    }
}
