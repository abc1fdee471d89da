//! The loads in merged welds.
//!
//! A member's change of momentum, less the external loads on it, is the sum of its welds' loads. Where welds form
//! loops, they share that sum as equal springs would: K x = f and λ = J x, with K = JᵀJ. Along each member's own axes K
//! never changes, so it is factored once.

use std::sync::Arc;

use super::{Cluster, Welds};
use crate::base::tuning::factoring_budget;
use crate::base::{BodyId, JointId};
use crate::math::sparse::{
    AllLanes, BlockMatrix, BlockVector, Entries, MinimumDegree, Pattern, add_scaled, dot, zero_vector,
};
use crate::math::{Dimension, Linear, Rotation, Spatial, Tensor};
use crate::model::{Bodies, Body, Joints, worst_overloads};

/// The relative residual above which the loads are solved for again.
const TOLERANCE: f64 = 1e-4;
/// The most conjugate gradient iterations in a step. A cluster whose whole matrix is factored needs one, and a larger
/// cluster continues in the next step.
const MAX_ITERATIONS: usize = 32;
/// A cluster's factoring budget, as a multiple of an island's. It is larger because the factors serve for many steps.
const BUDGET_RATIO: usize = 8;

/// The welds of a cluster, as an elastic frame.
#[derive(Clone)]
pub struct Frame<D: Dimension> {
    stiffness: Arc<Stiffness<D>>,
    /// The last solution x, and K x.
    displacements: Vec<BlockVector<D>>,
    balanced: Vec<BlockVector<D>>,
}

struct Stiffness<D: Dimension> {
    /// The node of each member.
    ranks: Vec<u32>,
    /// The rows of J, each with its two nodes. A weld has one row for each degree of freedom of its frame.
    rows: Vec<([u32; 2], [BlockVector<D>; 2])>,
    /// The length, in m, that converts an angle to a distance.
    lever: f32,
    pattern: Pattern,
    factors: BlockMatrix<D>,
}

fn widen<D: Dimension>(load: Spatial<D>) -> BlockVector<D> {
    let mut wide = zero_vector::<D>();
    (0..Spatial::<D>::LEN).for_each(|i| wide[i] = load.at(i).into());
    wide
}

impl<D: Dimension> Stiffness<D> {
    fn new(cluster: &Cluster<D>, bodies: &Bodies<D>, joints: &Joints<D>) -> Self {
        let member = |id: BodyId| cluster.members.partition_point(|&other| other < id) as u32;
        let welds = || cluster.welds.iter().map(|&id| &joints[id]);
        let (mut ordering, mut pattern, nodes) = (MinimumDegree::default(), Pattern::default(), cluster.members.len());
        let budget = BUDGET_RATIO * factoring_budget(D::AXES, cluster.welds.len());
        if !ordering.order(nodes, welds().map(|weld| weld.bodies.map(member)), budget, &mut pattern) {
            ordering.order(nodes, std::iter::empty(), budget, &mut pattern);
        }
        let ranks = ordering.ranks().to_vec();
        let gyration = |body: &Body<D>| (body.world_inertia().trace() * body.design.mass.inverse_mass).sqrt();
        let lever = cluster.members.iter().map(|&id| gyration(&bodies[id])).sum::<f32>() / nodes as f32;

        let mut rows = Vec::new();
        for weld in welds() {
            let nodes = weld.bodies.map(|id| ranks[member(id) as usize]);
            rows.extend((0..Spatial::<D>::LEN).map(|axis| {
                let unit = Spatial::<D>::from_fn(|i| f32::from(i == axis));
                let on = |side: usize| {
                    let frame = weld.options.frames[side];
                    let arm = frame.position - bodies[weld.bodies[side]].design.mass.center;
                    let force = frame.rotation.rotate(unit.linear);
                    Spatial::<D>::new(
                        force,
                        D::cross(arm, force) * (1.0 / lever) + frame.rotation.rotate_angular(unit.angular),
                    )
                };
                (nodes, [widen(on(0) * -1.0), widen(on(1))])
            }));
        }
        // A spring holds the last node still. It bears no load, since the loads are balanced.
        let last = nodes as u32 - 1;
        let held = |axis| [widen(Spatial::<D>::from_fn(|i| f32::from(i == axis))), zero_vector::<D>()];
        rows.extend((0..Spatial::<D>::LEN).map(|axis| ([last, last + 1], held(axis))));

        let (mut factors, strip) = (BlockMatrix::default(), Entries::new(0.0));
        factors.reset(strip, &pattern, 0.0);
        for (nodes, row) in &rows {
            factors.add_row(AllLanes(strip), (*nodes, pattern.block_between(*nodes)), row, 1.0);
        }
        factors.factor(strip, &pattern, f64::EPSILON);
        Self { ranks, rows, lever, pattern, factors }
    }

    fn stretch((nodes, row): &([u32; 2], [BlockVector<D>; 2]), x: &[BlockVector<D>]) -> f64 {
        (0..2).map(|side| x.get(nodes[side] as usize).map_or(0.0, |x| dot::<D, _>(&row[side], x))).sum()
    }

    /// Adds K x to `sum`.
    fn add_product(&self, x: &[BlockVector<D>], sum: &mut [BlockVector<D>]) {
        for entry @ (nodes, row) in &self.rows {
            let load = Self::stretch(entry, x);
            (0..2).for_each(|side| {
                sum.get_mut(nodes[side] as usize).into_iter().for_each(|it| add_scaled::<D, _>(it, &row[side], load))
            });
        }
    }
}

/// Working memory for finding the loads in welds.
#[derive(Default)]
pub struct LoadSolver<D: Dimension> {
    wanted: Vec<Spatial<D>>,
    residual: Vec<BlockVector<D>>,
    search: Vec<BlockVector<D>>,
    image: Vec<BlockVector<D>>,
}

impl<D: Dimension> LoadSolver<D> {
    /// Solves K x = `residual` by preconditioned conjugate gradients, starting from the last x.
    fn solve(&mut self, Frame { stiffness, displacements, balanced }: &mut Frame<D>) {
        let Self { residual, search, image, .. } = self;
        let product =
            |a: &[BlockVector<D>], b: &[BlockVector<D>]| a.iter().zip(b).map(|(a, b)| dot::<D, _>(a, b)).sum::<f64>();
        let floor = TOLERANCE * TOLERANCE * product(residual, residual);
        if !(floor > 0.0 && floor.is_finite()) {
            balanced.fill(zero_vector::<D>());
            return displacements.fill(zero_vector::<D>());
        }
        residual.iter_mut().zip(&*balanced).for_each(|(left, part)| add_scaled::<D, _>(left, part, -1.0));
        search.clear();
        search.resize(residual.len(), zero_vector::<D>());
        let mut last_size = f64::INFINITY;
        for _ in 0..MAX_ITERATIONS {
            if product(residual, residual) <= floor {
                break;
            }
            image.clone_from(residual);
            stiffness.factors.solve(&stiffness.pattern, image);
            let size = product(residual, image);
            image.iter_mut().zip(&*search).for_each(|(next, last)| add_scaled::<D, _>(next, last, size / last_size));
            std::mem::swap(search, image);
            image.fill(zero_vector::<D>());
            stiffness.add_product(search, image);
            let length = size / product(search, image);
            displacements.iter_mut().zip(&*search).for_each(|(x, way)| add_scaled::<D, _>(x, way, length));
            residual.iter_mut().zip(&*image).for_each(|(left, part)| add_scaled::<D, _>(left, part, -length));
            balanced.iter_mut().zip(&*image).for_each(|(sum, part)| add_scaled::<D, _>(sum, part, length));
            last_size = size;
        }
    }
}

impl<D: Dimension> Cluster<D> {
    /// Finds the mean load that each member's welds must have put on it, along the world's axes half way through the
    /// step. `outside` gives the external load on the member with a given index.
    fn find_wanted(
        &self,
        bodies: &Bodies<D>,
        outside: impl Fn(usize) -> Spatial<D>,
        dt: f32,
        wanted: &mut Vec<Spatial<D>>,
    ) {
        let members = || self.members.iter().map(|&id| &bodies[id]);
        wanted.clear();
        wanted.extend(members().zip(&self.momenta).enumerate().map(|(index, (member, &before))| {
            (Spatial::new(member.momentum(), member.angular_momentum()) - before) * (1.0 / dt) - outside(index)
        }));
        // The external loads are not known exactly. Their imbalance is taken up by the inertia of the whole cluster.
        let root = &bodies[self.members[0]];
        let back = D::Rotation::exp(root.motion.angular * -0.5);
        let center =
            members().fold(D::Vector::ZERO, |sum, it| sum + (it.center - root.center) * self.mass_fraction(it));
        let arm = |member: &Body<D>| back.rotate((member.center - root.center) - center);
        let excess = members().zip(&*wanted).fold(Spatial::<D>::ZERO, |sum, (member, load)| {
            sum + Spatial::new(load.linear, load.angular + D::cross(arm(member), load.linear))
        });
        let turning = back.inverted().rotate_tensor(self.carrier.design.mass.inverse_inertia).apply(excess.angular);
        let acceleration = Spatial::<D>::new(excess.linear * (1.0 / self.mass), turning);
        for (member, load) in members().zip(wanted) {
            let torque = back.rotate_tensor(member.world_inertia()).apply(turning);
            *load = *load - Spatial::new(acceleration.at_arm(arm(member)) * member.mass(), torque);
        }
    }

    fn find_loads(
        &mut self,
        joints: &mut Joints<D>,
        bodies: &Bodies<D>,
        solver: &mut LoadSolver<D>,
        dt: f32,
        broken: &mut Vec<JointId>,
    ) {
        let mut frame = self.frame.take().unwrap_or_else(|| Frame {
            stiffness: Arc::new(Stiffness::new(self, bodies, joints)),
            displacements: vec![zero_vector::<D>(); self.members.len()],
            balanced: vec![zero_vector::<D>(); self.members.len()],
        });
        let lever = frame.stiffness.lever;
        let back = D::Rotation::exp(bodies[self.members[0]].motion.angular * -0.5);
        solver.residual.resize(self.members.len(), zero_vector::<D>());
        for ((&id, load), &node) in self.members.iter().zip(&solver.wanted).zip(&frame.stiffness.ranks) {
            let inward = back.compose(bodies[id].rotation).inverted();
            let own =
                Spatial::<D>::new(inward.rotate(load.linear), inward.rotate_angular(load.angular) * (1.0 / lever));
            solver.residual[node as usize] = widen(own);
        }
        solver.solve(&mut frame);
        for (&id, rows) in self.welds.iter().zip(frame.stiffness.rows.chunks(Spatial::<D>::LEN)) {
            let own = Spatial::<D>::from_fn(|i| Stiffness::<D>::stretch(&rows[i], &frame.displacements) as f32);
            let joint = &mut joints[id];
            let outward = bodies[joint.bodies[1]].rotation.compose(joint.options.frames[1].rotation);
            joint.reaction = Spatial::new(outward.rotate(own.linear), outward.rotate_angular(own.angular) * lever);
            joint.warm_fraction = 1.0;
            joint.bear(joint.reaction, dt);
        }
        if self.least_rating.is_finite() {
            let overload = |&id: &JointId| (id, joints[id].options.overload(joints[id].recent_load));
            broken.extend(worst_overloads(self.welds.iter().map(overload)));
        }
        self.frame = Some(frame);
    }
}

impl<D: Dimension> Welds<D> {
    /// Computes the load in each awake, merged weld, and lists the welds that break. Call it after the bodies have been
    /// advanced. `other_loads` gives the mean load on a body from everything but joints.
    pub fn find_loads(
        &mut self,
        joints: &mut Joints<D>,
        bodies: &Bodies<D>,
        other_loads: impl Fn(BodyId) -> Spatial<D>,
        dt: f32,
        broken: &mut Vec<JointId>,
    ) {
        for cluster in self.clusters.iter_mut().flatten().filter(|cluster| bodies.is_awake(cluster.members[0])) {
            let outside = |index: usize| {
                let id = cluster.members[index];
                let has_only_welds = bodies[id].joints().len() == cluster.weld_counts[index];
                other_loads(id)
                    + if has_only_welds { Spatial::ZERO } else { load_of_unmerged_joints(joints, id, &bodies[id]) }
            };
            cluster.find_wanted(bodies, outside, dt, &mut self.load_solver.wanted);
            cluster.find_loads(joints, bodies, &mut self.load_solver, dt, broken);
        }
    }
}

/// The mean load that unmerged joints put on a body in the last step, about its centre of mass.
fn load_of_unmerged_joints<D: Dimension>(joints: &Joints<D>, id: BodyId, body: &Body<D>) -> Spatial<D> {
    let mut sum = Spatial::ZERO;
    for joint in body.joints().iter().map(|&joint| &joints[joint]).filter(|joint| !joint.is_merged) {
        let side = usize::from(joint.bodies[1] == id);
        let back = D::Rotation::exp(body.motion.angular * -0.5);
        let arm = back.rotate(body.rotation.rotate(joint.options.frames[side].position - body.design.mass.center));
        let Spatial { linear, angular } = joint.mean_reaction * if side == 1 { 1.0 } else { -1.0 };
        sum += Spatial::new(linear, angular + D::cross(arm, linear));
    }
    sum
}
