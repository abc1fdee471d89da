//! Keeping the entities and the engine in step: `to_engine` before a step, and `from_engine` after it.

pub mod body_options;
mod body_set;
pub mod clones;
pub mod disabling;
mod excerpt;
pub mod frame;
pub mod from_engine;
mod hierarchy;
pub mod membership;
pub mod mid_step;
pub mod origin;
mod prefetch;
mod simulation;
mod state;
mod synced_body;
pub mod teleport;
pub mod to_engine;
pub mod watch;

pub(crate) use disabling::AllowDisabled;
pub use hierarchy::Hierarchy;
#[cfg(any(feature = "picking", feature = "mesh"))]
pub use hierarchy::MAX_DEPTH;
#[cfg(feature = "mesh")]
pub use hierarchy::subtree;
pub use simulation::{DEFAULT_WORLD, Owner, Simulation, Slot};
#[cfg(feature = "3d")]
pub use state::WheelMount;
pub use state::{Record, State};
use synced_body::{LocalPose, Placement, SyncedBody};
