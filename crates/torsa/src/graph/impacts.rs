//! Finding whether an island is about to take an impact which sweeps would spoil.
//!
//! Sweeps pass an impulse on one point at a time. Where a body is pinched between things far heavier than itself, that
//! takes many of them, and meanwhile their warm start acts as a spring: what should stop dead sinks in and is thrown
//! back.

use glam::Vec3;

use super::effort::MAX_LOAD_SUBSTEPS;
use super::layout::Island;
use super::links::Link;
use super::nodes::Nodes;
use super::sources::Sources;
use crate::base::tuning::ALIKE_COSINE;
use crate::contacts::ManifoldId;
use crate::math::{Dimension, Linear};

/// The most mass that a few sweeps can stop through a body, as a multiple of that body's own.
pub const MAX_SWEPT_MASS_RATIO: f32 = 4.0;
/// The substeps needed for each multiple of a body's own mass that is stopped through it.
const SUBSTEPS_PER_MASS_RATIO: f32 = 2.0;
/// What it is worth, in substeps, to get an impact exactly right where sweeps would be a little off.
const EXACTNESS: f32 = 16.0;
/// A body whose spin moves it by more than this fraction of its approach speed is tumbling, so no tilt would show.
const FLAT_SPIN_FRACTION: f32 = 0.1;

/// The impacts on one body.
#[derive(Clone, Copy, Default)]
struct Struck {
    /// The direction of the hardest impact from a far heavier body, times the square root of that body's fraction of
    /// the mass of both.
    push: Vec3,
    speed: f32,
    is_by_immovable: bool,
    /// The direction of the last fast impact, from any body.
    way: Vec3,
    has_landed: bool,
    /// The number of points at which the body is struck.
    points: u32,
}

/// How an island lands on what is immovable.
#[derive(Clone, Copy, Default)]
struct Landing {
    /// The mass that is stopped, as a multiple of that of a body through which it is stopped.
    mass_ratio: f32,
    /// How many bodies land.
    bodies: u32,
}

/// Working memory for finding impacts.
#[derive(Default)]
pub struct Impacts {
    /// The impacts on each member of the island.
    struck: Vec<Struck>,
    landing: Landing,
}

pub fn in_space<D: Dimension>(vector: D::Vector) -> Vec3 {
    Vec3::from_array(std::array::from_fn(|axis| if axis < D::AXES { vector.at(axis) } else { 0.0 }))
}

/// Whether the movable bodies that have these contacts with each other lie along one line.
fn are_in_line<D: Dimension>(contacts: &[Link<ManifoldId>], sources: &Sources<D>) -> bool {
    let mut offsets =
        contacts.iter().filter(|link| !link.is_anchored()).map(|it| sources.pairs.lane(it.constraint).offset());
    let axis = offsets.next().and_then(Linear::direction);
    axis.is_some_and(|axis| offsets.all(|offset| axis.dot(offset).abs() > ALIKE_COSINE * offset.length()))
}

impl Impacts {
    /// Finds an island's coming impacts, and raises its `jam_substeps` for them.
    pub fn find<D: Dimension>(
        &mut self,
        nodes: &Nodes,
        contacts: &[Link<ManifoldId>],
        sources: &Sources<D>,
        island: &mut Island,
    ) {
        self.struck.clear();
        self.landing = Landing::default();
        for link in contacts.iter().filter(|link| sources.may_strike(nodes, link.ends)) {
            self.note_impact(link, nodes, island, sources);
        }
        if let Landing { mass_ratio, bodies: bodies @ 1.. } = self.landing {
            island.jam(SUBSTEPS_PER_MASS_RATIO * mass_ratio / bodies as f32);
        }
        island.expects_impact |= !self.struck.is_empty();
        if contacts.len() > 1 && self.struck.iter().any(|struck| struck.way != Vec3::ZERO || struck.speed > 0.0) {
            self.find_pinches(contacts, island, sources);
        }
    }

    /// Finds the contacts that a struck body is driven into, which pinch it or pass its impact on.
    fn find_pinches<D: Dimension>(&self, contacts: &[Link<ManifoldId>], island: &mut Island, sources: &Sources<D>) {
        let least_speed = sources.least_impact_speed();
        // A fast body may have a contact with the next but one, which makes a loop in what is still a row.
        let may_be_row = island.is_tree() || are_in_line(contacts, sources);
        for link in contacts {
            for (side, sign) in [1.0, -1.0].into_iter().enumerate() {
                let Some(&Struck { push, speed, is_by_immovable, way, .. }) = self.struck.get(link.ends[side].place())
                else {
                    continue;
                };
                let normal = || in_space::<D>(sources.pairs.lane(link.constraint).normal()) * sign;
                // Sweeps pass an impact along a row as a wave, which throws its far end off with any number of
                // substeps.
                if may_be_row && way != Vec3::ZERO && !link.is_anchored() && way.dot(normal()) > ALIKE_COSINE {
                    return island.jam(f32::INFINITY);
                }
                if speed > 0.0 {
                    // What a heavy body drives this one into may be backed by any mass. The ground stops only what is
                    // behind it.
                    let bodies = sources.bodies_of(link.constraint);
                    let fraction = if is_by_immovable { sources.mass_fraction_against(bodies, side) } else { 1.0 };
                    let coupling = push.dot(normal()).max(0.0);
                    // Each sweep over the two contacts takes this fraction of the impact.
                    let taken = (1.0 - fraction * coupling * coupling).max(0.0);
                    if speed * speed > taken * least_speed * least_speed {
                        // A tight pinch has a large island factored, which is slow, only if far more mass may be behind
                        // it.
                        let for_all_mass = SUBSTEPS_PER_MASS_RATIO * island.mass / sources.mass_of(bodies[side]);
                        island.jam((SUBSTEPS_PER_MASS_RATIO / taken).min(for_all_mass.max(MAX_LOAD_SUBSTEPS)));
                    }
                }
            }
        }
    }

    fn note_impact<D: Dimension>(
        &mut self,
        link: &Link<ManifoldId>,
        nodes: &Nodes,
        island: &mut Island,
        sources: &Sources<D>,
    ) {
        let bodies = sources.bodies_of(link.constraint);
        let (speed, points) = sources.impact_at(link.constraint, bodies);
        if points == 0 {
            return;
        }
        self.struck.resize(nodes.members().len(), Struck::default());
        let normal = in_space::<D>(sources.pairs.lane(link.constraint).normal());

        let is_fast = speed >= sources.least_impact_speed();
        for (side, push) in [-normal, normal].into_iter().enumerate().filter(|it| link.ends[it.0].is_movable()) {
            let (body, struck) = (bodies[side], &mut self.struck[link.ends[side].place()]);
            let fraction = sources.mass_fraction_against(bodies, side);
            if fraction > 1.0 - 1.0 / MAX_SWEPT_MASS_RATIO && speed > struck.speed {
                *struck = Struck {
                    push: push * fraction.sqrt(),
                    speed,
                    is_by_immovable: !bodies[1 - side].design.is_movable,
                    ..*struck
                };
            }
            // Sweeps would tilt a face that lands flat, and lose some of the angular momentum of bodies in flight.
            struck.points += points;
            struck.way = if is_fast { push } else { struck.way };
            let is_flat = struck.points > 1
                && body.velocity.angular.length() * body.design.max_extent < FLAT_SPIN_FRACTION * speed;
            let is_adrift = !island.is_anchored && body.design.max_extent > 0.0;
            // Sweeps also keep a body's inertia from the start of the step.
            let turn = body
                .motion
                .angular
                .length()
                .max(0.5 * speed * sources.dt / (body.design.max_extent + body.design.thickness));
            let is_upset =
                is_fast && body.design.principal_inertia.as_ref().is_some_and(|inertia| inertia.is_upset_by(turn));
            if is_upset && island.carriers == 1 {
                // One body is quick to factor, however many of its parts land.
                island.jam(f32::INFINITY);
            } else if (is_upset || is_fast && (is_flat || is_adrift)) && island.factoring_demand() < EXACTNESS {
                island.jam(EXACTNESS * island.impact_cost());
            }
        }
        // A stack that lands is stopped through its lowest bodies.
        if is_fast && !bodies[0].design.is_movable && !nodes.get(link.ends[1]).is_articulated {
            let closing = (in_space::<D>(bodies[0].velocity.linear) * island.mass - island.momentum).dot(normal);
            let mass_ratio = (closing / speed).min(island.mass) / sources.mass_of(bodies[1]);
            let struck = &mut self.struck[link.ends[1].place()];
            let landing = &mut self.landing;
            landing.mass_ratio = landing.mass_ratio.max(mass_ratio);
            landing.bodies += u32::from(!std::mem::replace(&mut struck.has_landed, true));
        }
    }
}
