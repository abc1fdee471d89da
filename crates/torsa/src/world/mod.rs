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
mod slide;
mod step;
mod validate;
mod walk;
mod way_out;

pub use contacts::{Contact, ContactEdit, ContactPoint};
pub use events::{Event, Touch};
pub use query::{Filter, Hit};
pub use routines::{Compiled, Routines};
pub use sleep::Wakefulness;
pub use slide::Slide;
use step::Phase;
pub use step::Tally;
pub use walk::{Footing, Walker};
pub use way_out::{Intruder, WayOut, WaysOut};

use crate::body::{Body, BodyKind};
use crate::collider::Collider;
use crate::collision::{BroadPhase, Drift, Ending, Manifold, Narrow, Pair, PairSearch, Pairs, Parting};
use crate::dynamics::Fields;
use crate::error::InputError;
use crate::joint::Joint;
use crate::math::{Aabb, Dimension, Pose};
use crate::roster::{BodyId, ColliderId, JointId, Roster};
use crate::settings::Settings;
use crate::solver::{Plan, Planner, SolverScratch};
use crate::workers::{PerWorker, Scratch};

pub type Bodies<D> = Roster<BodyId, Body<D>>;

/// Bodies, their colliders and joints, and the forces on them.
///
/// The same calls in the same order give the same bits at any thread count and SIMD width. A clone is a whole
/// snapshot: it steps exactly as the original does. Editing a world in the middle of a step first finishes that step.
#[derive(Clone)]
pub struct World<D: Dimension> {
    pub(crate) settings: Settings<D>,
    pub(crate) bodies: Bodies<D>,
    pub(crate) colliders: Roster<ColliderId, Collider<D>>,
    pub(crate) pairs: Pairs<D>,
    pub(crate) joints: Roster<JointId, Joint<D>>,
    pub(crate) fields: Fields<D>,
    pub(crate) broad: BroadPhase<D>,
    pub(crate) plan: Plan,
    /// The static body that stands for the world in a joint.
    pub(crate) ground: BodyId,
    /// When this step began, and its length.
    pub(crate) time: f64,
    pub(crate) dt: f32,
    phase: Phase,
    events: Vec<Event<D>>,
    /// How many of the events were there when the last step ended.
    old_events: usize,
    /// The bodies that fell asleep in the last step.
    dozed: Vec<BodyId>,
    /// Steps since the plan was last made.
    pub(crate) calm_steps: u32,
    /// What one phase leaves for a later one.
    pub(crate) narrow: Narrow,
    pub(crate) tally: Tally,
    pub(crate) scratch: Scratch<WorldScratch<D>>,
}

#[derive(Default)]
pub struct WorldScratch<D: Dimension> {
    pub drifts: Vec<Drift<D>>,
    pub narrow_locals: PerWorker<(Narrow, Vec<Manifold<D>>)>,
    pub pair_search: PairSearch<D>,
    pub setbacks: PerWorker<Vec<Ending<D>>>,
    pub parting: Parting<D>,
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
            calm_steps: 0,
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

    /// Makes room for a batch at once, where growing by turns would copy the world many times over.
    #[doc(hidden)]
    pub fn reserve(&mut self, bodies: usize, colliders: usize) {
        self.bodies.reserve(bodies);
        self.colliders.reserve(colliders);
        self.broad.unsettled.reserve(colliders);
    }

    /// Changes the tag of every body, collider and joint, and those in events that have yet to be taken.
    #[doc(hidden)]
    pub fn retag(&mut self, mut change: impl FnMut(u64) -> u64) {
        let events = self.events.iter_mut().flat_map(Event::tags_mut);
        let bodies = self.bodies.split().1.iter_mut().map(|body| &mut body.tag);
        let colliders = self.colliders.split().1.iter_mut().map(|collider| &mut collider.tag);
        let joints = self.joints.split().1.iter_mut().map(|joint| &mut joint.tag);
        bodies.chain(colliders).chain(joints).chain(events).for_each(|tag| *tag = change(*tag));
    }

    /// Roughly how much memory a clone takes, apart from meshes and hulls, which it shares.
    #[doc(hidden)]
    pub fn bytes(&self) -> usize {
        // Each item also has its id, its slot and its places in lists, and a collider has two nodes of a tree.
        const OVERHEAD: usize = 64;
        let of = |count: usize, size: usize| count * (size + OVERHEAD);
        let colliders = of(self.colliders.len(), size_of::<Collider<D>>() + 2 * size_of::<Aabb<D>>() + OVERHEAD);
        colliders
            + of(self.bodies.len(), size_of::<Body<D>>())
            + of(self.pairs.len(), size_of::<Pair<D>>())
            + of(self.joints.len(), size_of::<Joint<D>>())
    }

    /// Seconds simulated.
    pub fn time(&self) -> f64 {
        self.time
    }
}
