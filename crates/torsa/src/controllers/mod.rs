//! What moves by queries, or is pushed by what they find: sliding shapes, characters, vehicles, fluids and blasts.

mod character;
mod explosion;
mod fluid;
mod slide;
mod step_loads;
mod vehicle;

pub use character::{CharacterMove, Footing, Walker};
pub use explosion::{Blow, Explosion};
pub use fluid::{Fluid, Fluids, Waves};
pub use slide::{Slide, Slider};
pub use step_loads::{StepLoad, StepLoads};
pub use vehicle::{
    Engine, Gearbox, GripCurve, Suspension, Tyre, Vehicle, VehicleControls, VehicleOptions, Vehicles, Wheel, WheelCast,
    WheelOptions,
};
