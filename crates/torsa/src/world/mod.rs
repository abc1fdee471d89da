//! The world, and all that can be asked of it or done to it.

mod bodies;
mod colliders;
mod contacts;
mod events;
mod fields;
mod joints;
mod query;
mod routines;
mod sleep;
mod step;
mod validate;

pub use contacts::{Contact, ContactEdit, ContactPoint};
pub use events::{Event, Touch};
pub use query::{Filter, Hit};
pub use routines::{Compiled, Routines};
use step::Phase;
pub use step::Tally;

use crate::body::{Body, BodyKind};
use crate::collider::Collider;
use crate::collision::{BroadPhase, Impacts, Narrow, Pair};
use crate::dynamics::Fields;
use crate::error::InputError;
use crate::joint::Joint;
use crate::math::{Aabb, Dimension, Pose, Spatial};
use crate::roster::{BodyId, ColliderId, JointId, PairId, Roster};
use crate::settings::Settings;
use crate::solver::{Plan, Planner, SolverScratch};
use crate::workers::{PerWorker, Scratch};

pub type Bodies<D> = Roster<BodyId, Body<D>>;

/// Bodies, their colliders and joints, and the forces on them.
///
/// The same calls in the same order give the same bits on every platform. A clone is a whole snapshot: it steps
/// exactly as the original does. Editing a world in the middle of a step first finishes that step.
#[derive(Clone)]
pub struct World<D: Dimension> {
    pub(crate) settings: Settings<D>,
    pub(crate) bodies: Bodies<D>,
    pub(crate) colliders: Roster<ColliderId, Collider<D>>,
    pub(crate) pairs: Roster<PairId, Pair<D>>,
    pub(crate) joints: Roster<JointId, Joint<D>>,
    pub(crate) fields: Fields<D>,
    pub(crate) broad: BroadPhase<D>,
    pub(crate) plan: Plan,
    /// The static body that stands for the world in a joint.
    ground: BodyId,
    /// When this step began, and its length.
    pub(crate) time: f64,
    pub(crate) dt: f32,
    phase: Phase,
    events: Vec<Event<D>>,
    /// How many of the events were there when the last step ended.
    old_events: usize,
    /// The bodies that fell asleep in the last step.
    dozed: Vec<BodyId>,
    /// What one phase leaves for a later one.
    pub(crate) narrow: Narrow,
    pub(crate) tally: Tally,
    pub(crate) scratch: Scratch<WorldScratch<D>>,
}

#[derive(Default)]
pub struct WorldScratch<D: Dimension> {
    pub narrow_locals: PerWorker<Narrow>,
    pub new_pairs: (PerWorker<Vec<[ColliderId; 2]>>, Vec<[ColliderId; 2]>),
    pub setbacks: PerWorker<Vec<(BodyId, Spatial<D>)>>,
    pub impacts: Impacts<D>,
    pub planner: Planner,
    pub solver: SolverScratch<D>,
    tallies: PerWorker<(Tally, Vec<(ColliderId, Aabb<D>)>)>,
    outgrown: Vec<(ColliderId, Aabb<D>)>,
    waking: Vec<BodyId>,
}

impl<D: Dimension> Default for World<D> {
    fn default() -> Self {
        let mut bodies = Roster::default();
        Self {
            ground: bodies.insert(Body::new(BodyKind::Static.into(), Pose::IDENTITY, 0)),
            bodies,
            settings: Settings::default(),
            colliders: Roster::default(),
            pairs: Roster::default(),
            joints: Roster::default(),
            fields: Fields::default(),
            broad: BroadPhase::default(),
            plan: Plan::default(),
            time: 0.0,
            dt: 0.0,
            phase: Phase::Detect,
            events: Vec::new(),
            old_events: 0,
            dozed: Vec::new(),
            narrow: Narrow::default(),
            tally: Tally::default(),
            scratch: Scratch::default(),
        }
    }
}

impl<D: Dimension> World<D> {
    /// Its settings.
    pub fn settings(&self) -> &Settings<D> {
        &self.settings
    }

    /// Changes the settings, and wakes every body if they differ.
    pub fn set_settings(&mut self, settings: Settings<D>) -> Result<(), InputError> {
        settings.check()?;
        self.finish_step();
        let old = std::mem::replace(&mut self.settings, settings);
        if old.length_unit != settings.length_unit {
            for id in self.bodies.ids().to_vec() {
                self.reconsider_body(id);
            }
        }
        if old != (Settings { simd_width: old.simd_width, ..settings }) {
            self.wake_all();
        }
        Ok(())
    }

    /// Seconds simulated.
    pub fn time(&self) -> f64 {
        self.time
    }
}
