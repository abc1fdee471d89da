//! The world, with all its queries and edits.

mod bodies;
mod colliders;
mod contacts;
mod controllers;
mod events;
mod fields;
mod fluids;
mod joints;
mod origin;
mod query;
mod routines;
mod sleep;
mod step;
mod teleport;
mod tension;
mod vehicles;
mod workload;

use crate::base::{BodyId, InputError, JointId, Scratch, ThreadChoice};
use crate::broad_phase::BroadPhase;
use crate::contacts::{Contacts, Pair};
use crate::controllers::{Characters, Fluids, GroundFriction, Skins, Vehicles};
use crate::dynamics::Dynamics;
use crate::graph::Graph;
use crate::math::{Aabb, Dimension};
use crate::model::{
    Body, BodyDesign, Clearance, Clock, Collider, ColliderDesign, FatBoxSlack, Joint, Model, Resistances, Settings,
    Shared,
};
use crate::solver::Solver;
use crate::welds::Welds;
pub use events::Event;
pub use query::Queries;
pub use routines::{Compiled, Routines};
use step::{Handover, Phase};
pub use workload::Island;

/// Bodies, their colliders and joints, and the forces on them.
///
/// The same calls in the same order give the same bits at any thread count and SIMD width. A clone is a whole
/// snapshot: it steps exactly as the original does. Editing a world in the middle of a step first finishes that step.
///
/// ```
/// # use torsa::*;
/// let mut world = World::<Dim3>::default();
/// let stone = world.add_body(BodyKind::Dynamic, Pose::IDENTITY, 0)?;
/// (0..64).for_each(|_| world.step(1.0 / 64.0, &SingleThread));
/// assert!((world.body(stone).unwrap().velocity().y + 9.81).abs() < 1e-3);
/// # Ok::<(), InputError>(())
/// ```
#[derive(Clone, Default)]
pub struct World<D: Dimension> {
    model: Model<D>,
    body_designs: Shared<BodyDesign<D>>,
    collider_designs: Shared<ColliderDesign<D>>,
    broad_phase: BroadPhase<D>,
    contacts: Contacts<D>,
    welds: Welds<D>,
    graph: Graph,
    dynamics: Dynamics<D>,
    solver: Scratch<Solver<D>>,
    fluids: Fluids<D>,
    skins: Skins<D>,
    vehicles: Vehicles<D>,
    characters: Characters<D>,
    ground_friction: GroundFriction<D>,
    resistances: Resistances<D>,
    clock: Clock,
    phase: Phase,
    handover: Handover<D>,
    thread_choice: Scratch<ThreadChoice>,
    /// The bodies whose mass has changed since the last step.
    mass_changed: Vec<BodyId>,
    /// The hinges whose whole turns changed in the last step.
    turned_joints: Vec<JointId>,
    events: Vec<Event<D>>,
    /// The number of events that there were when the last step ended.
    old_events: usize,
}

impl<D: Dimension> World<D> {
    /// The world's settings.
    pub fn settings(&self) -> &Settings<D> {
        &self.model.settings
    }

    /// Changes the settings, and wakes every body if they differ.
    pub fn set_settings(&mut self, settings: Settings<D>) -> Result<(), InputError> {
        settings.check()?;
        self.finish_step();
        let old = std::mem::replace(&mut self.model.settings, settings);
        if old.length_unit != settings.length_unit {
            for id in self.model.bodies.ids().to_vec() {
                self.rebuild_body(id);
            }
        }
        if old != (Settings { simd_width: old.simd_width, ..settings }) {
            self.wake_all();
        }
        Ok(())
    }

    /// Reserves room for more bodies and colliders at once, since growing gradually would copy the
    /// world many times over.
    pub fn reserve(&mut self, bodies: usize, colliders: usize) {
        self.model.bodies.reserve(bodies);
        self.model.colliders.reserve(colliders);
        self.broad_phase.reserve(colliders);
    }

    /// Changes the tag of every body, collider, joint and wheel, and those in events that have yet to be taken.
    pub fn retag(&mut self, mut change: impl FnMut(u64) -> u64) {
        let events = self.events.iter_mut().flat_map(Event::tags_mut);
        let bodies = self.model.bodies.split().1.iter_mut().map(|body| &mut body.tag);
        let colliders = self.model.colliders.split().1.iter_mut().map(|collider| &mut collider.tag);
        let joints = self.model.joints.split().1.iter_mut().map(|joint| &mut joint.tag);
        bodies
            .chain(colliders)
            .chain(joints)
            .chain(self.vehicles.tags_mut())
            .chain(events)
            .for_each(|tag| *tag = change(*tag));
    }

    /// The approximate memory that a clone takes, in bytes, apart from meshes and hulls, which it shares.
    pub fn bytes(&self) -> usize {
        // Each item also has its id, its slot and its places in lists, and a collider has its share of a tree.
        const OVERHEAD: usize = 64;
        let of = |count: usize, size: usize| count * (size + OVERHEAD);
        let colliders = of(self.model.colliders.len(), size_of::<Collider<D>>() + 2 * size_of::<Aabb<D>>() + OVERHEAD);
        colliders
            + of(self.model.bodies.len(), size_of::<(Body<D>, Clearance<D>, FatBoxSlack<D>)>())
            + of(self.contacts.pairs().len(), size_of::<Pair<D>>())
            + self.contacts.pairs().lanes.bytes()
            + of(self.model.joints.len(), size_of::<Joint<D>>())
    }

    /// Checks the world's invariants, and describes the first violation.
    /// It is slow, and any error is a bug in the engine.
    pub fn validate(&self) -> Result<(), String> {
        self.model.validate()?;
        self.broad_phase.validate(&self.model)?;
        self.contacts.validate(&self.model)?;
        self.graph.validate(&self.model, self.contacts.pairs(), &self.welds)
    }

    /// The simulated time, in s.
    pub fn time(&self) -> f64 {
        self.clock.time
    }
}
