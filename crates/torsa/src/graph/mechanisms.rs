//! Telling mechanisms from the articulations that the sweeps will do for.
//!
//! An articulation is some bodies that joints link. One that is a limp tree of like masses, as a ragdoll or a cart is, loses
//! energy in any case and soon lies still. Any other is a mechanism, in which a soft joint would show, and is factored.

use super::blows::MAX_SWEPT_MASS_RATIO;
use super::effort::{MAX_LOAD_SUBSTEPS, substeps_for_blow};
use super::nodes::{Edges, Nodes, Priority};
use super::sources::Sources;
use crate::base::UnionFind;
use crate::base::tuning::SUBSTEPS;
use crate::math::{Dimension, Linear, Rotation, invert_or_zero};
use crate::model::{Body, Joint, JointKind, NO_CLUSTER, Role};

/// Sweeps pass loads on through a link that is at most this many times lighter than the heaviest body of its articulation.
const MAX_LINK_MASS_RATIO: f32 = 30.0;
/// Their contacts keep a body's inertia as the step found it, which will not do for a link whose moments differ by more than this.
/// That is a stick about 12 times as long as it is thick.
const MAX_SLENDERNESS: f32 = 80.0;

/// Sums over an articulation, which its root holds.
#[derive(Clone, Copy, Default)]
struct Articulation {
    mass: f32,
    /// kg and 1/kg: the mass of its heaviest body, and the inverse of that of its lightest link between two others.
    heaviest: f32,
    lightest_link: f32,
    /// The substeps that the hardest blow on it calls for.
    blow: f32,
    /// Whether that is too many, or the blow pinches one of its bodies against a far heavier one.
    is_jammed: bool,
    needs_factoring: bool,
    /// Whether it touches anything, or has a motor or a limit.
    has_losses: bool,
}

impl Articulation {
    /// Counts a body, which has this mass with all that is welded to it.
    fn add<D: Dimension>(&mut self, body: &Body<D>, mass: f32) {
        self.mass += mass;
        self.heaviest = self.heaviest.max(mass);
        if body.joints().len() > 1 {
            self.lightest_link = self.lightest_link.max(invert_or_zero(mass));
        }
        let is_upset = body.principal_inertia.as_ref().is_some_and(|it| it.slenderness() > MAX_SLENDERNESS);
        self.needs_factoring |=
            self.heaviest * self.lightest_link > MAX_LINK_MASS_RATIO || is_upset && body.cluster == NO_CLUSTER;
    }
}

/// Working memory.
#[derive(Default)]
pub struct Mechanisms {
    linked: UnionFind,
    articulations: Vec<Articulation>,
}

/// Whether a joint holds a pose or stores energy, or has a load that decides its fate.
fn needs_factoring<D: Dimension>(joint: &Joint<D>) -> bool {
    joint.machine.is_some()
        || joint.options.is_breakable()
        || matches!(joint.options.kind, JointKind::Fixed | JointKind::Distance(_))
        || [Role::Servo, Role::Spring, Role::SoftLimits].iter().any(|&role| joint.row_set.has(role))
}

/// Whether a body is joined to one that is too heavy to be stopped through it, as a cart's wheel is. One that is joined at its
/// end swings away from a blow, and so may bear twice as much.
fn bears_far_more<D: Dimension>(body: &Body<D>, sources: &Sources<D>) -> bool {
    let Sources { model, .. } = sources;
    body.joints().iter().map(|&id| &model.joints[id]).any(|joint| {
        let own = usize::from(std::ptr::eq(body, &model.bodies[joint.bodies[1]]));
        let arm = (joint.options.frames[own].position - body.mass.center).length();
        let ratio = MAX_SWEPT_MASS_RATIO * (1.0 + (arm / (body.max_extent + body.thickness)).min(1.0));
        sources.mass_of(&model.bodies[joint.bodies[1 - own]]) > ratio * sources.mass_of(body)
    })
}

impl Mechanisms {
    /// Marks the bodies of mechanisms, and gives their constraints priority.
    pub fn find<D: Dimension>(&mut self, nodes: &mut Nodes, edges: &mut Edges, sources: &Sources<D>) {
        self.articulations.clear();
        if edges.joints.is_empty()
            && edges.controlled.is_empty()
            && sources.welds.is_empty()
            && sources.resistances.all().is_empty()
        {
            return;
        }
        self.link(nodes, edges, sources);
        self.weigh_blows(nodes, edges, sources);
        for (node, position) in nodes.all.iter_mut().zip(0..).filter(|(node, _)| node.is_articulated) {
            let Articulation { is_jammed, needs_factoring, has_losses, .. } = *self.of(position);
            node.is_mechanism = needs_factoring || !has_losses || is_jammed;
        }
        let raise = |ends: [u32; 2], priority: &mut Priority, to: Priority| {
            if *priority == Priority::Load && ends.iter().any(|&end| nodes.get(end).is_mechanism) {
                *priority = to;
            }
        };
        edges.joints.iter_mut().for_each(|edge| raise(edge.ends, &mut edge.priority, Priority::Joint));
        for edge in &mut edges.contacts {
            let to = if nodes.get(edge.ends[0]).is_movable { Priority::Contact } else { Priority::Support };
            raise(edge.ends, &mut edge.priority, to);
        }
    }

    /// The substeps that the hardest blow on an articulated body calls for.
    pub fn blow_on(&mut self, position: u32) -> f32 {
        self.of(position).blow
    }

    /// Whether an articulated body is about to take a blow that sweeps cannot pass on.
    pub fn is_jammed(&mut self, position: u32) -> bool {
        self.of(position).is_jammed
    }

    fn of(&mut self, position: u32) -> &mut Articulation {
        &mut self.articulations[self.linked.root(position) as usize]
    }

    fn link<D: Dimension>(&mut self, nodes: &mut Nodes, edges: &Edges, sources: &Sources<D>) {
        let model = sources.model;
        self.linked.reset(nodes.all.len());
        self.articulations.resize(nodes.all.len(), Articulation::default());
        let joints = edges.joints.iter().map(|edge| (edge.ends, Some(&model.joints[edge.constraint])));
        for (ends, joint) in joints.chain(edges.controlled.iter().map(|edge| (edge.ends, None))) {
            let is_movable = ends.map(|end| nodes.get(end).is_movable);
            let own = [ends[usize::from(!is_movable[0])], ends[usize::from(is_movable[1])]];
            own.into_iter().for_each(|end| nodes.at(end).is_articulated = true);
            let [a, b] = own.map(|end| *self.of(end));
            // A joint to something immovable counts as a loop.
            let closes_loop = self.linked.root(own[0]) == self.linked.root(own[1]);
            let has_role = |role: &Role| joint.is_some_and(|joint| joint.row_set.has(*role));
            self.linked.join(own[0], own[1]);
            *self.of(own[0]) = Articulation {
                needs_factoring: a.needs_factoring
                    || b.needs_factoring
                    || closes_loop
                    || joint.is_none_or(needs_factoring),
                has_losses: a.has_losses
                    || b.has_losses
                    || [Role::Motor, Role::Lower, Role::Upper].iter().any(has_role),
                ..a
            };
        }
        // A float that water holds far more stiffly than its own mass does is pinched by whatever bears on it.
        for (id, resistance) in sources.resistances.all() {
            let (position, h) = (sources.position(*id), sources.dt / SUBSTEPS as f32);
            if resistance.added_mass + resistance.rates[0] * h > MAX_SWEPT_MASS_RATIO && nodes.get(position).is_touched
            {
                nodes.at(position).is_articulated = true;
                self.of(position).needs_factoring = true;
            }
        }
        for cluster in sources.welds.awake(&model.bodies) {
            nodes.at(sources.position(cluster.members[0])).is_articulated = true;
        }
        for ((_, body), position) in model.bodies.awake().zip(0..) {
            if nodes.get(position).is_articulated {
                self.of(position).add(body, sources.mass_of(body));
            }
        }
    }

    fn weigh_blows<D: Dimension>(&mut self, nodes: &Nodes, edges: &Edges, sources: &Sources<D>) {
        let Sources { model, pairs, dt, .. } = *sources;
        for end in edges.contacts.iter().flat_map(|edge| edge.ends).filter(|&end| nodes.get(end).is_articulated) {
            self.of(end).has_losses = true;
        }
        let mut strike = |ends: [u32; 2], bodies: [&Body<D>; 2], speed: f32| {
            for side in (0..2).filter(|&side| speed > 0.0 && nodes.get(ends[side]).is_articulated) {
                let (articulation, own) = (self.of(ends[side]), sources.mass_of(bodies[side]));
                articulation.has_losses = true;
                if !articulation.needs_factoring && articulation.mass > own {
                    let share = sources.share_against(bodies, side);
                    let blow =
                        substeps_for_blow(speed * share, articulation.mass / own, model.settings.length_unit, dt);
                    articulation.blow = articulation.blow.max(blow);
                    let is_heavy = share * (1.0 + MAX_SWEPT_MASS_RATIO) > MAX_SWEPT_MASS_RATIO;
                    articulation.is_jammed |= blow > MAX_LOAD_SUBSTEPS
                        || (is_heavy
                            && speed * share >= sources.least_blow_speed()
                            && bears_far_more(bodies[side], sources));
                }
            }
        };
        for edge in edges.contacts.iter().filter(|edge| sources.may_strike(nodes, edge.ends)) {
            if edge.ends.iter().any(|&end| nodes.get(end).is_articulated) {
                let bodies = pairs[edge.constraint.0].bodies.map(|id| &model.bodies[id]);
                strike(edge.ends, bodies, sources.blow_at(edge.constraint, bodies).0);
            }
        }
        let jolted = sources.jolted.iter().filter_map(|&id| model.bodies.get(id)).flat_map(|body| body.joints());
        for joint in jolted.map(|&id| &model.joints[id]) {
            let bodies = joint.bodies.map(|id| &model.bodies[id]);
            let [a, b] = [0, 1].map(|side| {
                let arm = joint.options.frames[side].position - bodies[side].mass.center;
                bodies[side].velocity.at_arm(bodies[side].rotation.rotate(arm))
            });
            strike(joint.bodies.map(|id| sources.position(id)), bodies, (b - a).length());
        }
    }
}
