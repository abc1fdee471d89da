//! Telling mechanisms from the articulations that the sweeps will do for.
//!
//! An articulation is some bodies that joints link. One that is a limp tree of like masses, as a ragdoll or a cart is, loses
//! energy in any case and soon lies still. Any other is a mechanism, in which a soft joint would show, and is factored.
//! So are its contacts, but for those of a light cargo that is spread over its links.

use super::effort::{MAX_LOAD_SUBSTEPS, substeps_for_impact};
use super::impacts::MAX_SWEPT_MASS_RATIO;
use super::islands::IslandGraph;
use super::layout::Island;
use super::links::{End, Link, Tie};
use super::nodes::Nodes;
use super::sources::Sources;
use crate::base::tuning::SUBSTEPS;
use crate::base::{BodyId, JointId, UnionFind, Workers, share_reads};
use crate::contacts::ManifoldId;
use crate::math::{Dimension, Linear, Rotation, invert_or_zero};
use crate::model::{Body, NO_CLUSTER, Resistance, Role};

/// Sweeps pass loads on through a link that is at most this many times lighter than the heaviest body of its articulation.
const MAX_LINK_MASS_RATIO: f32 = 30.0;
/// Their contacts keep a body's inertia as the step found it, which will not do for a link whose moments differ by more than this.
/// That is a stick about 12 times as long as it is thick.
const MAX_SLENDERNESS: f32 = 80.0;
/// A cargo that lies on so many links, as on the planks of a bridge, keeps shifting as they do. On one deck it mostly lies still.
const MIN_LADEN_LINKS: u32 = 3;

/// Sums over an articulation, which its root holds.
#[derive(Clone, Copy, Default)]
struct Articulation {
    mass: f32,
    /// kg and 1/kg: the mass of its heaviest body, and the inverse of that of its lightest link between two others.
    heaviest: f32,
    lightest_link: f32,
    /// 1/kg. The inverse mass of its lightest body.
    lightest: f32,
    /// How many of its bodies bear loose ones, and whether any such contact would be too much for the sweeps.
    laden_links: u32,
    is_pinched: bool,
    /// The substeps that the hardest impact on it calls for.
    impact: f32,
    /// Whether that is too many, or the impact pinches one of its bodies against a far heavier one.
    is_jammed: bool,
    needs_factoring: bool,
    /// Whether it touches anything, or has a motor or a limit.
    has_losses: bool,
}

/// What a body adds to those sums.
#[derive(Default)]
struct Part {
    /// With all that is welded to it.
    mass: f32,
    inverse_mass: f32,
    /// Whether it is joined to two others or more.
    is_link: bool,
    is_slender: bool,
}

impl Part {
    #[inline(always)]
    fn of<D: Dimension>(body: &Body<D>, sources: &Sources<D>) -> Self {
        let is_slender = body.design.principal_inertia.as_ref().is_some_and(|it| it.slenderness() > MAX_SLENDERNESS);
        let (mass, is_slender) = (sources.mass_of(body), is_slender && body.cluster == NO_CLUSTER);
        Self { mass, inverse_mass: invert_or_zero(mass), is_link: body.joints().len() > 1, is_slender }
    }
}

impl Articulation {
    #[inline(always)]
    fn add(&mut self, Part { mass, inverse_mass, is_link, is_slender }: Part) {
        self.mass += mass;
        self.heaviest = self.heaviest.greater(mass);
        self.lightest = self.lightest.greater(inverse_mass);
        self.lightest_link = self.lightest_link.greater(if is_link { inverse_mass } else { 0.0 });
        self.needs_factoring |= (self.heaviest * self.lightest_link > MAX_LINK_MASS_RATIO) | is_slender;
    }
}

/// Working memory.
#[derive(Default)]
pub struct Mechanisms {
    linked: UnionFind,
    articulations: Vec<Articulation>,
    /// What threads have read: whether each joint needs factoring and has losses, each body, and the speed of each impact.
    joints: Vec<(bool, bool)>,
    parts: Vec<Part>,
    speeds: Vec<f32>,
}

/// Whether a body is joined to one that is too heavy to be stopped through it, as a cart's wheel is. One that is joined at its
/// end swings away from an impact, and so may bear twice as much.
fn bears_far_more<D: Dimension>(body: &Body<D>, sources: &Sources<D>) -> bool {
    let Sources { model, .. } = sources;
    body.joints().iter().map(|&id| &model.joints[id]).any(|joint| {
        let own = usize::from(std::ptr::eq(body, &model.bodies[joint.bodies[1]]));
        let arm = (joint.options.frames[own].position - body.design.mass.center).length();
        let ratio = MAX_SWEPT_MASS_RATIO * (1.0 + (arm / (body.design.max_extent + body.design.thickness)).min(1.0));
        sources.mass_of(&model.bodies[joint.bodies[1 - own]]) > ratio * sources.mass_of(body)
    })
}

/// A float that water holds far more stiffly than its own mass does is pinched by whatever bears on it.
pub fn is_pinched_float<D: Dimension>(resistance: &Resistance<D>, dt: f32) -> bool {
    resistance.added_mass + resistance.rates[0] * dt / SUBSTEPS as f32 > MAX_SWEPT_MASS_RATIO
}

impl Mechanisms {
    /// Marks the bodies of an island's mechanisms, and finds the impacts on its other articulations.
    pub fn find<D: Dimension>(
        &mut self,
        nodes: &mut Nodes,
        graph: &IslandGraph,
        (sources, workers): (&Sources<D>, &dyn Workers),
        island: &mut Island,
    ) {
        if graph.joints.is_empty() && graph.ties.is_empty() {
            return;
        }
        if !self.link(nodes, graph, sources, workers) {
            for end in graph.contacts.iter().flat_map(|link| link.ends).filter(|&end| nodes.get(end).is_articulated) {
                self.of(end).has_losses = true;
            }
        }
        island.expects_impact |= self.weigh_impacts(nodes, graph, sources, workers);
        for (place, (node, &member)) in nodes.0.iter_mut().zip(&graph.members).enumerate() {
            let Articulation { is_jammed, needs_factoring, has_losses, impact, .. } = *self.of(End::member(place));
            node.is_mechanism = node.is_articulated && (needs_factoring || !has_losses || is_jammed);
            if node.is_mechanism {
                island.has_mechanism = true;
                island.lightest_link = island.lightest_link.max(sources.model.bodies[member].design.mass.inverse_mass);
                island.jam(if is_jammed { f32::INFINITY } else { 0.0 });
            } else {
                island.impact_substeps = island.impact_substeps.max(impact);
            }
        }
        if island.has_mechanism && sources.model.settings.substeps.is_none() {
            self.find_light_cargo(nodes, graph, sources, island.mass);
        }
    }

    /// Marks the links that bear a cargo which keeps shifting, so that a search for its bounds would take most of the step. None of
    /// it may cause an impact, or be far heavier than what it lies on.
    fn find_light_cargo<D: Dimension>(
        &mut self,
        nodes: &mut Nodes,
        graph: &IslandGraph,
        sources: &Sources<D>,
        mass: f32,
    ) {
        for link in &graph.contacts {
            let Some(side) = nodes.side_with_cargo(link) else { continue };
            let (bodies, articulation) = (sources.bodies_of(link.constraint), self.of(link.ends[side]));
            articulation.laden_links +=
                u32::from(!std::mem::replace(&mut nodes.at(link.ends[side]).has_light_cargo, true));
            articulation.is_pinched |= sources.mass_of(bodies[1 - side])
                > MAX_SWEPT_MASS_RATIO * sources.mass_of(bodies[side])
                || sources.impact_at(link.constraint, bodies).0 > sources.least_impact_speed();
        }
        let loose_mass = mass - self.articulations.iter().map(|it| it.mass).sum::<f32>();
        for (place, node) in nodes.0.iter_mut().enumerate().filter(|(_, node)| node.has_light_cargo) {
            let Articulation { laden_links, is_pinched, lightest, .. } = *self.of(End::member(place));
            node.has_light_cargo =
                laden_links >= MIN_LADEN_LINKS && !is_pinched && loose_mass * lightest <= MAX_LINK_MASS_RATIO;
        }
    }

    #[inline(always)]
    fn of(&mut self, member: End) -> &mut Articulation {
        &mut self.articulations[self.linked.parent(member.place() as u32) as usize]
    }

    /// Returns whether every articulation is known to have losses, even if it touches nothing.
    fn link<D: Dimension>(
        &mut self,
        nodes: &mut Nodes,
        graph: &IslandGraph,
        sources: &Sources<D>,
        workers: &dyn Workers,
    ) -> bool {
        let (model, mut all_have_losses) = (sources.model, true);
        self.linked.reset(graph.members.len());
        self.articulations.clear();
        self.articulations.resize(graph.members.len(), Articulation::default());
        let mut join = |members: [usize; 2], (needs_factoring, has_losses): (bool, bool)| {
            members.into_iter().for_each(|place| nodes.0[place].is_articulated = true);
            // A joint to something immovable counts as a loop.
            let closes_loop = !self.linked.join(members[0] as u32, members[1] as u32);
            self.articulations[members[0]].needs_factoring |= closes_loop | needs_factoring;
            members.into_iter().for_each(|place| self.articulations[place].has_losses |= has_losses);
        };
        let read = |link: &Link<JointId>| {
            let joint = &model.joints[link.constraint];
            (joint.needs_factoring(), [Role::Motor, Role::Lower, Role::Upper].iter().any(|&it| joint.row_set.has(it)))
        };
        share_reads(workers, (&graph.joints, &mut self.joints), read, |link, traits| join(link.members(), traits));
        let controlled = graph.ties.iter().filter(|link| matches!(link.constraint, Tie::Controller(_)));
        controlled.for_each(|link| join(link.members(), (true, false)));
        self.linked.flatten();
        let is_welded = graph.ties.iter().any(|link| link.constraint == Tie::Weld);
        let is_alone = graph.contacts.is_empty() && graph.joints.is_empty() && !is_welded;
        for &Link { constraint, ends: [own, member], .. } in &graph.ties {
            if constraint == Tie::Weld {
                nodes.at(own).is_articulated = true;
            } else if constraint == Tie::Resistance
                && !is_alone
                && sources
                    .resistances
                    .of(graph.members[member.place()])
                    .is_some_and(|it| is_pinched_float(it, sources.dt))
            {
                nodes.at(own).is_articulated = true;
                (self.of(own).needs_factoring, self.of(own).is_pinched) = (true, true);
            }
        }
        let Self { linked, articulations, parts, .. } = self;
        let (read, mut places) = (|&id: &BodyId| Part::of(&model.bodies[id], sources), 0..);
        share_reads(workers, (&graph.members, parts), read, |_, part| {
            let Some(place) = places.next().filter(|&place| nodes.0[place].is_articulated) else { return };
            let Articulation { needs_factoring, has_losses, .. } = articulations[place];
            let whole = &mut articulations[linked.parent(place as u32) as usize];
            whole.needs_factoring |= needs_factoring;
            whole.has_losses |= has_losses;
            whole.add(part);
            all_have_losses &= whole.has_losses;
        });
        all_have_losses
    }

    /// Returns whether there is any.
    fn weigh_impacts<D: Dimension>(
        &mut self,
        nodes: &Nodes,
        graph: &IslandGraph,
        sources: &Sources<D>,
        workers: &dyn Workers,
    ) -> bool {
        let Sources { model, dt, jolted, .. } = *sources;
        let (mut expects_impact, mut speeds) = (false, std::mem::take(&mut self.speeds));
        let mut strike = |ends: [End; 2], bodies: [&Body<D>; 2], speed: f32| {
            for side in (0..2).filter(|&side| speed > 0.0 && nodes.get(ends[side]).is_articulated) {
                let (articulation, own) = (self.of(ends[side]), sources.mass_of(bodies[side]));
                (articulation.has_losses, expects_impact) = (true, true);
                if !articulation.needs_factoring && articulation.mass > own {
                    let fraction = sources.mass_fraction_against(bodies, side);
                    let impact =
                        substeps_for_impact(speed * fraction, articulation.mass / own, model.settings.length_unit, dt);
                    articulation.impact = articulation.impact.max(impact);
                    let is_heavy = fraction * (1.0 + MAX_SWEPT_MASS_RATIO) > MAX_SWEPT_MASS_RATIO;
                    articulation.is_jammed |= impact > MAX_LOAD_SUBSTEPS
                        || (is_heavy
                            && speed * fraction >= sources.least_impact_speed()
                            && bears_far_more(bodies[side], sources));
                }
            }
        };
        let speed_at = |link: &Link<ManifoldId>| {
            let may_matter =
                sources.may_strike(nodes, link.ends) && link.ends.iter().any(|&end| nodes.get(end).is_articulated);
            if may_matter { sources.impact_at(link.constraint, sources.bodies_of(link.constraint)).0 } else { 0.0 }
        };
        share_reads(workers, (&graph.contacts, &mut speeds), speed_at, |link, speed| {
            if speed > 0.0 {
                strike(link.ends, sources.bodies_of(link.constraint), speed);
            }
        });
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
            strike(link.ends, bodies, (b - a).length());
        }
        self.speeds = speeds;
        expects_impact
    }
}
