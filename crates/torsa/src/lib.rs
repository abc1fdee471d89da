//! Rigid-body physics in 2D and 3D: the engine behind `bevy_torsa`. It does not depend on Bevy.
//!
//! Units are metres, kilograms, seconds and radians.
//!
//! ```
//! use torsa::glam::Vec2;
//! use torsa::{BodyKind, ColliderOptions, Dim2, Pose, Shape, SingleThread, World};
//!
//! let mut world = World::<Dim2>::default();
//! let floor = world.add_body(BodyKind::Static, Pose::IDENTITY, 0)?;
//! world.add_collider(floor, ColliderOptions::new(Shape::half_space(Vec2::Y)), 0)?;
//! let ball = world.add_body(BodyKind::Dynamic, Pose::at(Vec2::new(0.0, 3.0)), 1)?;
//! world.add_collider(ball, ColliderOptions::new(Shape::ball(0.5)), 1)?;
//!
//! for _ in 0..128 {
//!     world.step(1.0 / 64.0, &SingleThread);
//! }
//! assert!((world.body(ball).unwrap().pose().position.y - 0.5).abs() < 1e-3);
//! # Ok::<(), torsa::InputError>(())
//! ```

#![cfg_attr(not(any(feature = "2d", feature = "3d")), allow(unused))]

#[macro_use]
mod base;
mod broad_phase;
mod contacts;
mod controllers;
mod dynamics;
mod geometry;
mod graph;
mod math;
mod model;
mod per_dimension;
mod query;
mod solver;
mod welds;
mod world;

pub use base::{BodyId, ColliderId, FieldId, InputError, JointId, SimdWidth, SingleThread, Workers};
pub use contacts::{Contact, ContactEdit, ContactPoint, Touch};
pub use controllers::{Character, CharacterContact, CharacterState, Slide};
pub use geometry::MassProperties;
pub use geometry::shape::{PartData, Shape, ShapeData, ShapePart};
#[cfg(feature = "2d")]
pub use geometry::tracing::trace_outlines;
pub use glam;
pub use graph::Wakefulness;
#[cfg(feature = "3d")]
pub use math::Dim3;
pub use math::{Aabb, Dimension, Linear, Pose, PrecisePoint, Rotation, Tensor};
#[cfg(feature = "2d")]
pub use math::{Dim2, Rotation2};
pub use model::{
    BallMotor, Body, BodyKind, BodyOptions, Coefficients, Collider, ColliderOptions, CombineRule, Damping, FieldSample,
    ForceField, Integrator, InverseMass, Joint, JointAxis, JointKind, JointMotor, JointOptions, JointPath, JointSpring,
    Layers, Load, Locks, MassOverride, Material, PartMaterials, Settings, SpinSubsteps, SpringLaw, StoredSpring,
};
pub use query::{Filter, Hit, PlacedShape, ShapeHit};
pub use world::{Event, Island, Queries, World};

/// Water, wind and blasts. See [`World::add_fluid`] and [`World::explode`].
pub mod fluid {
    pub use crate::base::FluidId;
    pub use crate::controllers::{BlastImpulse, Explosion, Fluid, Waves};
}

/// Where the time of a step goes. See [`World::profile_step`].
pub mod profile {
    pub use crate::base::{Profile, Stage};
}

/// Vehicles whose wheels are casts. See [`World::set_vehicle`].
pub mod vehicle {
    pub use crate::controllers::{
        Engine, Gearbox, GripCurve, Suspension, Tyre, Vehicle, VehicleControls, VehicleOptions, Wheel, WheelCast,
        WheelOptions,
    };
}
