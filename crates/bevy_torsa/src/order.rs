//! Where a game's systems stand among the phases of a step.
//!
//! Components are written between two phases only if some system runs there, which must be known before that system
//! runs. So each time that Bevy builds the schedule, every system is given one place: right after the last phase that
//! it is in or is ordered after. A system with no such order goes before the step. Bevy alone might put it between any
//! two phases, and somewhere else in the next tick.

use std::collections::HashMap;

use bevy::ecs::schedule::graph::{DiGraph, Direction};
use bevy::ecs::schedule::{
    FlattenedDependencies, NodeId, ScheduleBuildError, ScheduleBuildPass, ScheduleBuildSettings, ScheduleGraph,
    SystemKey, SystemSetKey,
};
use bevy::platform::hash::FixedHasher;
use bevy::prelude::*;
use indexmap::IndexSet;

use crate::PhysicsSystems::{self, Damp, Detect, Integrate, Prepare, Resolve, WriteBack};
use crate::plugin::InDimension;

/// The sets in which the plugin has a system for each dimension, in order.
const PHASES: [PhysicsSystems; 6] = [Prepare, Detect, Integrate, Resolve, Damp, WriteBack];

/// The phases within a step that a game's system runs right after.
#[derive(Resource, Default)]
pub struct WatchedPhases(Vec<InDimension>);

impl WatchedPhases {
    pub fn contains(&self, phase: PhysicsSystems, axes: usize) -> bool {
        self.0.contains(&InDimension(phase, axes))
    }
}

pub fn install(schedule: &mut Schedule) {
    // Bevy's pass that adds sync points for commands must run after this one, so it is removed and added again. That
    // pass shares sync points among systems, which would otherwise tie unrelated systems to the step.
    let settings = schedule.get_build_settings();
    schedule.set_build_settings(ScheduleBuildSettings { auto_insert_apply_deferred: false, ..settings.clone() });
    schedule.add_build_pass(PlaceSystems).set_build_settings(settings);
}

/// The pass that gives the systems of one schedule their places.
#[derive(Debug)]
struct PlaceSystems;

impl ScheduleBuildPass for PlaceSystems {
    type EdgeOptions = ();

    fn add_dependency(&mut self, _: NodeId, _: NodeId, _: Option<&()>) {}

    fn collapse_set(
        &mut self,
        _: SystemSetKey,
        _: &IndexSet<SystemKey, FixedHasher>,
        _: &DiGraph<NodeId>,
    ) -> impl Iterator<Item = (NodeId, NodeId)> {
        std::iter::empty()
    }

    fn build(
        &mut self,
        world: &mut World,
        graph: &mut ScheduleGraph,
        mut order: FlattenedDependencies,
    ) -> Result<(), ScheduleBuildError> {
        // The plugin's own systems make one chain.
        let sets = PHASES.into_iter().flat_map(|phase| [2, 3].map(|axes| InDimension(phase, axes)));
        let chain: Vec<_> = sets.filter_map(|set| Some((set, *systems_in(graph, set).first()?))).collect();
        let (sorted, edges) = order.toposort_and_graph().map_err(ScheduleBuildError::FlatDependencySort)?;
        let places = find_places(&chain, graph, sorted, edges);

        let WatchedPhases(watched) = &mut *world.get_resource_or_init();
        watched.retain(|set| chain.iter().all(|link| link.0 != *set));
        for (system, place) in places {
            if let Some(&(_, next)) = chain.get(place) {
                order.add_edge(system, next);
            }
            if let Some(&(InDimension(phase, _), last)) = chain[..place].last() {
                order.add_edge(last, system);
                watched.extend(chain.iter().map(|link| link.0).filter(|set| set.0 == phase));
            }
        }
        Ok(())
    }
}

/// Returns each system outside the `chain`, with the number of the chain's systems that run before it. `sorted` lists
/// all systems, in a topological order of `edges`.
fn find_places(
    chain: &[(InDimension, SystemKey)],
    graph: &ScheduleGraph,
    sorted: &[SystemKey],
    edges: &DiGraph<SystemKey>,
) -> Vec<(SystemKey, usize)> {
    let own: HashMap<_, _> = chain.iter().enumerate().map(|(place, link)| (link.1, place)).collect();
    let mut latest = own.clone();
    for &system in sorted.iter().rev().filter(|system| !own.contains_key(system)) {
        let place = edges.neighbors(system).map(|next| latest[&next]).min();
        latest.insert(system, place.unwrap_or(chain.len()));
    }
    let mut earliest = HashMap::new();
    for (place, &(InDimension(phase, _), system)) in chain.iter().enumerate() {
        let members = systems_in(graph, phase).into_iter().filter(|member| latest[member] > place);
        earliest.extend(members.chain([system]).map(|member| (member, place + 1)));
    }
    let others = sorted.iter().filter(|system| !own.contains_key(system));
    let place = |&system: &SystemKey| {
        let before = edges.neighbors_directed(system, Direction::Incoming).chain([system]);
        let place = before.filter_map(|other| earliest.get(&other)).max().copied().unwrap_or(0);
        earliest.insert(system, place);
        (system, place)
    };
    others.map(place).collect()
}

/// The systems in a set and in its nested sets. Bevy's own list is not available while a schedule is being built.
fn systems_in(graph: &ScheduleGraph, set: impl SystemSet) -> Vec<SystemKey> {
    let mut nodes: Vec<_> = graph.system_sets.get_key(set.intern()).map(NodeId::Set).into_iter().collect();
    let mut systems = Vec::new();
    while let Some(node) = nodes.pop() {
        systems.extend(node.as_system());
        nodes.extend(graph.hierarchy().neighbors(node));
    }
    systems
}
