//! Finding what touches what, and when.

mod broad;
mod buried;
mod contact;
mod continuous;
mod encounters;
mod leeway;
mod manifold;
mod meeting;
mod narrow;
mod overlap;
mod pair;
mod seams;
mod sensors;
mod watch;

pub use broad::{BroadPhase, PairSearch};
pub use continuous::{Clearance, Ending, InnerBalls};
pub use encounters::{Moving, for_each_encounter};
pub use leeway::Leeway;
pub use manifold::Manifold;
pub use narrow::Narrow;
pub use overlap::Parting;
pub use pair::{Pair, Pairs};
pub use watch::{Drift, Hold, Watch};
