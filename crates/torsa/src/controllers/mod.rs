//! The features that are built on queries: sliding shapes, characters, vehicles, fluids, blasts and ground friction.

mod character;
mod explosion;
mod exposure;
mod fluid;
mod ground_friction;
mod shadows;
mod skins;
mod slide;
mod vehicle;

pub use character::{Character, CharacterContact, CharacterMove, CharacterState, Characters, Presence, Surroundings};
pub use explosion::{BlastImpulse, Explosion};
pub use fluid::{Fluid, Fluids, Waves};
pub use ground_friction::GroundFriction;
pub use skins::Skins;
pub use slide::{Slide, Slider};
pub use vehicle::{
    Engine, Gearbox, GripCurve, Suspension, Tyre, Vehicle, VehicleControls, VehicleOptions, Vehicles, Wheel, WheelCast,
    WheelOptions,
};
