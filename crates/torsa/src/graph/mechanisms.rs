//! Telling mechanisms from the articulations for which sweeps are good enough.
//!
//! An articulation is a set of bodies that joints link. One that is a limp tree of like masses, as a ragdoll or a cart
//! is, loses energy in any case and soon lies still. Any other is a mechanism, in which a soft joint would show, and is
//! factored. So are its contacts, except those of a light cargo that is spread over its links.

use super::articulations::{Articulation, ArticulationFinder, MAX_LINK_MASS_RATIO};
use super::effort::{MAX_LOAD_SUBSTEPS, substeps_for_impact};
use super::impacts::MAX_SWEPT_MASS_RATIO;
use super::islands::IslandGraph;
use super::layout::Island;
use super::links::{End, Link};
use super::nodes::Nodes;
use super::sources::Sources;
use crate::base::{Work, Workers, share_map};
use crate::contacts::ManifoldId;
use crate::math::{Dimension, Linear, Rotation};
use crate::model::Body;

/// A cargo that lies on this many links, as on the planks of a bridge, keeps shifting with them. On one deck it mostly
/// lies still.
const MIN_LADEN_LINKS: u32 = 3;

/// What contacts do to an articulation in the coming step.
#[derive(Clone, Copy, Default)]
struct Burden {
    is_touched: bool,
    /// The substeps that the hardest impact on the articulation calls for.
    impact: f32,
    /// Whether those substeps are too many, or the impact pinches one of its bodies against a far heavier one.
    is_jammed: bool,
    /// How many of its bodies bear loose ones, and whether any such contact would be too much for the sweeps.
    laden_links: u32,
    is_pinched: bool,
}

impl Articulation {
    fn is_mechanism(&self, burden: &Burden) -> bool {
        self.needs_factoring || !(self.has_losses || burden.is_touched) || burden.is_jammed
    }
}

/// Working memory for finding mechanisms.
#[derive(Default)]
pub struct Mechanisms {
    finder: ArticulationFinder,
    /// The burden of each articulation.
    burdens: Vec<Burden>,
    /// The speed of the impact at each contact.
    speeds: Vec<f32>,
}

/// Whether a body is joined to one that is too heavy to be stopped through it, as a cart's wheel is. One that is joined
/// at its end swings away from an impact, and so may bear twice as much.
fn is_joined_to_heavy_body<D: Dimension>(body: &Body<D>, sources: &Sources<D>) -> bool {
    let Sources { model, .. } = sources;
    body.joints().iter().map(|&id| &model.joints[id]).any(|joint| {
        let own = usize::from(std::ptr::eq(body, &model.bodies[joint.bodies[1]]));
        let arm = (joint.options.frames[own].position - body.design.mass.center).length();
        let ratio = MAX_SWEPT_MASS_RATIO * (1.0 + (arm / (body.design.max_extent + body.design.thickness)).min(1.0));
        sources.mass_of(&model.bodies[joint.bodies[1 - own]]) > ratio * sources.mass_of(body)
    })
}

impl Mechanisms {
    /// Marks the bodies of an island's mechanisms, and finds the impacts on its other articulations.
    pub fn find<D: Dimension>(
        &mut self,
        nodes: &mut Nodes,
        graph: &mut IslandGraph,
        (sources, workers): (&Sources<D>, &dyn Workers),
        island: &mut Island,
    ) {
        if graph.joints.is_empty() && graph.ties.is_empty() {
            return;
        }
        self.finder.update(graph, sources);
        let articulations = &graph.articulations;
        self.burdens.clear();
        self.burdens.resize(articulations.all.len(), Burden::default());
        if articulations.all.iter().any(|it| !it.has_losses) {
            let ends = graph.contacts.iter().flat_map(|link| link.ends);
            ends.filter_map(|end| articulations.number_of(end)).for_each(|it| self.burdens[it].is_touched = true);
        }
        island.expects_impact |= self.weigh_impacts(nodes, graph, sources, workers);
        for (articulation, burden) in articulations.all.iter().zip(&self.burdens) {
            if articulation.is_mechanism(burden) {
                island.has_mechanism = true;
                island.jam(if burden.is_jammed { f32::INFINITY } else { 0.0 });
            } else {
                island.impact_substeps = island.impact_substeps.max(burden.impact);
            }
        }
        for (place, (node, &member)) in nodes.0.iter_mut().zip(&graph.members).enumerate() {
            let Some(number) = articulations.number_of(End::member(place)) else { continue };
            node.is_articulated = true;
            if island.has_mechanism && articulations.all[number].is_mechanism(&self.burdens[number]) {
                node.is_mechanism = true;
                island.lightest_link = island.lightest_link.max(sources.model.bodies[member].design.mass.inverse_mass);
            }
        }
        if island.has_mechanism && sources.model.settings.substeps.is_none() {
            self.find_light_cargo(nodes, graph, sources, island.mass);
        }
    }

    /// Marks the links that bear a cargo which keeps shifting, so that the active-set search would take most of the
    /// step. No part of the cargo may cause an impact, or be far heavier than what it lies on.
    fn find_light_cargo<D: Dimension>(
        &mut self,
        nodes: &mut Nodes,
        graph: &IslandGraph,
        sources: &Sources<D>,
        mass: f32,
    ) {
        let articulations = &graph.articulations;
        for link in &graph.contacts {
            let Some(side) = nodes.side_with_cargo(link) else { continue };
            let Some(number) = articulations.number_of(link.ends[side]) else { continue };
            let (bodies, burden) = (sources.bodies_of(link.constraint), &mut self.burdens[number]);
            burden.laden_links += u32::from(!std::mem::replace(&mut nodes.at(link.ends[side]).has_light_cargo, true));
            burden.is_pinched |= sources.mass_of(bodies[1 - side])
                > MAX_SWEPT_MASS_RATIO * sources.mass_of(bodies[side])
                || sources.impact_at(link.constraint, bodies).0 > sources.least_impact_speed();
        }
        let loose_mass = mass - articulations.all.iter().map(|it| it.mass).sum::<f32>();
        for (place, node) in nodes.0.iter_mut().enumerate().filter(|(_, node)| node.has_light_cargo) {
            let Some(number) = articulations.number_of(End::member(place)) else { continue };
            let (articulation, burden) = (&articulations.all[number], &self.burdens[number]);
            node.has_light_cargo = burden.laden_links >= MIN_LADEN_LINKS
                && !(burden.is_pinched || articulation.is_pinched)
                && loose_mass * articulation.lightest <= MAX_LINK_MASS_RATIO;
        }
    }

    /// Finds the impacts on each articulation, and returns whether there is any.
    fn weigh_impacts<D: Dimension>(
        &mut self,
        nodes: &Nodes,
        graph: &IslandGraph,
        sources: &Sources<D>,
        workers: &dyn Workers,
    ) -> bool {
        let Sources { model, dt, jolted, .. } = *sources;
        let (Self { burdens, speeds, .. }, articulations, mut expects_impact) = (self, &graph.articulations, false);
        let mut strike = |ends: [End; 2], bodies: [&Body<D>; 2], speed: f32| {
            for side in 0..2 {
                let Some(number) = articulations.number_of(ends[side]) else { continue };
                let (articulation, burden) = (&articulations.all[number], &mut burdens[number]);
                let own = sources.mass_of(bodies[side]);
                (burden.is_touched, expects_impact) = (true, true);
                if !articulation.needs_factoring && articulation.mass > own {
                    let fraction = sources.mass_fraction_against(bodies, side);
                    let impact =
                        substeps_for_impact(speed * fraction, articulation.mass / own, model.settings.length_unit, dt);
                    burden.impact = burden.impact.max(impact);
                    let is_heavy = fraction * (1.0 + MAX_SWEPT_MASS_RATIO) > MAX_SWEPT_MASS_RATIO;
                    burden.is_jammed |= impact > MAX_LOAD_SUBSTEPS
                        || (is_heavy
                            && speed * fraction >= sources.least_impact_speed()
                            && is_joined_to_heavy_body(bodies[side], sources));
                }
            }
        };
        let speed_at = |link: &Link<ManifoldId>| {
            let may_matter = sources.may_strike(nodes, link.ends)
                && link.ends.iter().any(|&end| articulations.number_of(end).is_some());
            if may_matter { sources.impact_at(link.constraint, sources.bodies_of(link.constraint)).0 } else { 0.0 }
        };
        share_map(workers, (&graph.contacts, Work::Light), speeds, speed_at);
        for (link, speed) in graph.contacts.iter().zip(speeds.drain(..)).filter(|&(_, speed)| speed > 0.0) {
            strike(link.ends, sources.bodies_of(link.constraint), speed);
        }
        for link in graph.joints.iter().filter(|_| !jolted.is_empty()) {
            let joint = &model.joints[link.constraint];
            if !joint.bodies.iter().any(|id| jolted.binary_search(id).is_ok()) {
                continue;
            }
            let bodies = joint.bodies.map(|id| &model.bodies[id]);
            let [a, b] = [0, 1].map(|side| {
                let arm = joint.options.frames[side].position - bodies[side].design.mass.center;
                bodies[side].velocity.at_arm(bodies[side].rotation.rotate(arm))
            });
            if a != b {
                strike(link.ends, bodies, (b - a).length());
            }
        }
        expects_impact
    }
}
