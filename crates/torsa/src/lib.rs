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

mod body;
mod collider;
mod collision;
mod crew;
mod dynamics;
mod error;
mod geometry;
mod joint;
mod mass;
mod material;
#[doc(hidden)]
pub mod math;
mod partition;
mod roster;
mod settings;
mod shape;
mod solver;
mod tree;
mod tuning;
mod wide;
mod workers;
mod world;

pub use body::{Body, BodyKind, BodyOptions, Locks};
pub use collider::{Collider, ColliderOptions, Layers};
pub use dynamics::{Damping, FieldSample, ForceField, Integrator, Load};
pub use error::InputError;
pub use glam;
pub use joint::{BallMotor, Joint, JointAxis, JointKind, JointOptions, Motor, Spring};
pub use mass::{InverseMass, MassOverride, MassProperties};
pub use material::{Coefficients, Combine, Material};
#[cfg(feature = "3d")]
pub use math::Dim3;
pub use math::{Aabb, Dimension, Linear, Pose, Rotation, Tensor};
#[cfg(feature = "2d")]
pub use math::{Dim2, Rotation2};
pub use roster::{BodyId, ColliderId, FieldId, JointId};
pub use settings::{Settings, SimdWidth, SpinSubsteps};
pub use shape::{PartData, Shape, ShapeData};
#[doc(hidden)]
pub use wide::{prefetch, prefetch_later};
pub use workers::{SingleThread, Workers};
pub use world::{Contact, ContactEdit, ContactPoint, Event, Filter, Hit, Slide, Touch, Wakefulness, World};
#[doc(hidden)]
pub use world::{Footing, Walker};
