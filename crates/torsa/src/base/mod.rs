//! Arenas and ids, errors, the worker team, the profiler and the tuning constants.

mod arena;
#[macro_use]
mod ensure;
mod error;
mod ids;
mod prefetch;
mod profile;
mod simd_width;
mod team;
mod thread_choice;
pub mod tuning;
mod union_find;
mod workers;

pub use arena::{Arena, Positions, Tables, entry_at, make_room};
pub use error::{Checked, InputError};
pub use ids::{BodyId, ColliderId, FieldId, FluidId, Id, IslandId, JointId, Name, PairId, Short};
pub use prefetch::prefetch;
pub use profile::{Profile, Stage, begin_stage, in_stage, profile};
pub use simd_width::SimdWidth;
pub use team::Team;
pub use thread_choice::{Teamwork, ThreadChoice};
pub use union_find::UnionFind;
pub use workers::{
    MAX_RUN, PerWorker, Scratch, SingleThread, Work, Workers, beside, collect_sorted, collect_sorted_by_key,
    drain_sorted, push_if, run_length, runs_of, share, share_edits, share_map, share_runs,
};
