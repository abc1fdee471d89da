//! Finding the islands that are about to take a blow which sweeps would spoil.
//!
//! Sweeps pass an impulse on one point at a time. Where a body is pinched between things far heavier than itself, that
//! takes many of them, and meanwhile their warm start acts as a spring: what should stop dead sinks in and is thrown back.

use glam::Vec3;

use super::layout::Island;
use super::nodes::{Edges, Nodes, RawEdge};
use super::sources::Sources;
use crate::base::PairId;
use crate::math::{Dimension, Linear};
use crate::model::Body;

/// m/s. A slower blow would throw nothing back far enough to see.
pub const LEAST_BLOW_SPEED: f32 = 0.5;
/// The most mass that a few sweeps can stop through a body, in times its own.
pub const MAX_SWEPT_MASS_RATIO: f32 = 4.0;
/// For each time its own mass that is stopped through a body.
const SUBSTEPS_PER_MASS_RATIO: f32 = 2.0;
/// What it is worth, in substeps, to get a blow exactly right where sweeps would be a little off.
const EXACTNESS: f32 = 16.0;
/// A body whose spin moves it by more than this fraction of its approach is tumbling, and no tilt would show.
const FLAT_SPIN_FRACTION: f32 = 0.1;

/// The blows on one body.
#[derive(Clone, Copy, Default)]
struct Struck {
    /// Of the hardest from something far heavier: the way that it pushes, times the root of the striker's share of their mass.
    push: Vec3,
    speed: f32,
    is_by_immovable: bool,
    /// How many points it is struck at.
    points: u32,
}

/// Working memory.
#[derive(Default)]
pub struct Blows {
    /// By a body's position.
    struck: Vec<Struck>,
    /// By an island's number.
    momenta: Vec<Vec3>,
}

fn in_space<D: Dimension>(vector: D::Vector) -> Vec3 {
    Vec3::from_array(std::array::from_fn(|axis| if axis < D::AXES { vector.at(axis) } else { 0.0 }))
}

/// The other body's share of the mass of both.
fn share_against<D: Dimension>(bodies: [&Body<D>; 2], side: usize, sources: &Sources<D>) -> f32 {
    let [own, other] = [side, 1 - side].map(|side| sources.mass_of(bodies[side]));
    if bodies[1 - side].is_movable { other / (own + other) } else { 1.0 }
}

impl Blows {
    /// Raises the `jam_substeps` of the islands that may jam.
    pub fn find<D: Dimension>(&mut self, nodes: &Nodes, edges: &Edges, islands: &mut [Island], sources: &Sources<D>) {
        let model = sources.model;
        if model.settings.substeps.is_some() || !islands.iter().any(Island::may_jam) {
            return;
        }
        self.struck.clear();
        self.struck.resize(nodes.all.len(), Struck::default());
        self.momenta.clear();
        self.momenta.resize(islands.len(), Vec3::ZERO);
        for ((_, body), node) in model.bodies.awake().zip(&nodes.all).filter(|(_, node)| node.is_constrained) {
            self.momenta[node.island as usize] += in_space::<D>(body.velocity.linear) * body.mass();
        }
        for edge in &edges.contacts {
            let number = nodes.island_of(edge.ends) as usize;
            if islands[number].may_jam() {
                self.note_blow(edge, nodes, (&mut islands[number], self.momenta[number]), sources);
            }
        }
        let least_speed = sources.least_blow_speed();
        for edge in &edges.contacts {
            for (side, sign) in [1.0, -1.0].into_iter().enumerate().filter(|it| nodes.get(edge.ends[it.0]).is_movable) {
                let Struck { push, speed, is_by_immovable, .. } = self.struck[edge.ends[side] as usize];
                if speed > 0.0 {
                    // What a heavy body drives it into may be backed by anything. The ground only stops what is behind it.
                    let bodies = sources.pairs[edge.constraint.0].bodies.map(|id| &model.bodies[id]);
                    let share = if is_by_immovable { share_against(bodies, side, sources) } else { 1.0 };
                    let coupling = (push.dot(in_space::<D>(sources.manifold(edge.constraint).normal)) * sign).max(0.0);
                    // Each sweep over the two contacts takes this fraction of the blow.
                    let taken = (1.0 - share * coupling * coupling).max(0.0);
                    if speed * speed > taken * least_speed * least_speed {
                        islands[nodes.island_of(edge.ends) as usize].jam(SUBSTEPS_PER_MASS_RATIO / taken);
                    }
                }
            }
        }
    }

    fn note_blow<D: Dimension>(
        &mut self,
        edge: &RawEdge<(PairId, u32)>,
        nodes: &Nodes,
        (island, momentum): (&mut Island, Vec3),
        sources: &Sources<D>,
    ) {
        let bodies = sources.pairs[edge.constraint.0].bodies.map(|id| &sources.model.bodies[id]);
        let (speed, points) = sources.blow_at(edge.constraint, bodies);
        if points == 0 {
            return;
        }
        let normal = in_space::<D>(sources.manifold(edge.constraint).normal);

        let is_fast = speed >= sources.least_blow_speed();
        for (side, push) in [-normal, normal].into_iter().enumerate().filter(|it| bodies[it.0].is_movable) {
            let (body, struck) = (bodies[side], &mut self.struck[edge.ends[side] as usize]);
            let share = share_against(bodies, side, sources);
            if share > 1.0 - 1.0 / MAX_SWEPT_MASS_RATIO && speed > struck.speed {
                *struck = Struck {
                    push: push * share.sqrt(),
                    speed,
                    is_by_immovable: !bodies[1 - side].is_movable,
                    ..*struck
                };
            }
            // Sweeps would tilt a face that lands flat, and lose some of the angular momentum of bodies in flight.
            struck.points += points;
            let is_flat =
                struck.points > 1 && body.velocity.angular.length() * body.max_extent < FLAT_SPIN_FRACTION * speed;
            let is_adrift = !island.is_anchored && body.max_extent > 0.0;
            if is_fast && (is_flat || is_adrift) && island.factoring_demand() < EXACTNESS {
                island.jam(EXACTNESS);
            }
        }
        // A stack that lands is stopped through its lowest body.
        if is_fast && !bodies[0].is_movable && !nodes.get(edge.ends[1]).is_articulated {
            let closing = (in_space::<D>(bodies[0].velocity.linear) * island.mass - momentum).dot(normal);
            island.jam(SUBSTEPS_PER_MASS_RATIO * (closing / speed).min(island.mass) / sources.mass_of(bodies[1]));
        }
    }
}
