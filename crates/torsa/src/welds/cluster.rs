//! The single rigid body that stands for a group of welded bodies.

use std::sync::Arc;

use super::Welds;
use super::impacts::rating;
use super::loads::Frame;
use crate::base::{BodyId, JointId};
use crate::geometry::MassProperties;
use crate::math::{Dimension, Linear, Pose, Rotation, Spatial, Tensor};
use crate::model::{
    Bodies, Body, BodyOptions, Damping, Joints, MassOverride, Model, NO_CLUSTER, Resistance, Resistances,
};

#[derive(Clone)]
pub struct Cluster<D: Dimension> {
    /// The members, in order of id. The first is the root, whose row in the solver's tables the cluster uses.
    pub members: Vec<BodyId>,
    pub(super) welds: Vec<JointId>,
    /// The number of merged welds on each member.
    pub(super) weld_counts: Vec<usize>,
    /// The total mass, in kg.
    pub mass: f32,
    /// The least [`rating`] of any weld, in N. A smaller force on a member breaks none of that member's welds.
    pub(super) least_rating: f32,
    /// The whole cluster as one body, at the start of the step. Its axes are the world's, and its origin is its centre
    /// of mass.
    pub carrier: Body<D>,
    pub resistance: Option<Resistance<D>>,
    /// The momentum of each member as the step begins.
    pub(super) momenta: Vec<Spatial<D>>,
    /// The elastic frame, which is built when the welds' loads are first computed.
    pub(super) frame: Option<Frame<D>>,
}

impl<D: Dimension> Cluster<D> {
    /// Builds the cluster of the bodies that merged welds join to `first`. Returns `None` if `first` has no merged
    /// weld, or is in a cluster already.
    pub(super) fn around(bodies: &mut Bodies<D>, joints: &Joints<D>, first: BodyId, place: u32) -> Option<Self> {
        if bodies[first].cluster != NO_CLUSTER || !bodies[first].joints().iter().any(|&id| joints[id].is_merged) {
            return None;
        }
        let (mut members, mut welds, mut visited) = (vec![first], Vec::new(), 0);
        bodies[first].cluster = place;
        while let Some(&member) = members.get(visited) {
            visited += 1;
            for index in 0..bodies[member].joints().len() {
                let id = bodies[member].joints()[index];
                let joint = &joints[id];
                let other = joint.other_body(member);
                welds.extend((joint.is_merged && joint.bodies[0] == member).then_some(id));
                if joint.is_merged && std::mem::replace(&mut bodies[other].cluster, place) != place {
                    members.push(other);
                }
            }
        }
        members.sort_unstable();
        welds.sort_unstable();
        let count_welds = |&id: &BodyId| bodies[id].joints().iter().filter(|&&id| joints[id].is_merged).count();
        let weld_counts = members.iter().map(count_welds).collect();
        let mass = members.iter().map(|&id| bodies[id].mass()).sum();
        let ratings = welds.iter().flat_map(|&id| joints[id].bodies.map(|body| rating(&joints[id], &bodies[body])));
        let least_rating = ratings.fold(f32::INFINITY, f32::min);
        let carrier = Body::new(Arc::new(BodyOptions::default().into()), Pose::IDENTITY, 0);
        Some(Self {
            members,
            welds,
            weld_counts,
            mass,
            least_rating,
            carrier,
            resistance: None,
            momenta: Vec::new(),
            frame: None,
        })
    }

    /// Sums the members' mass, momentum, loads and damping into the carrier. An impulse on one member is thus shared
    /// with the rest.
    fn gather(&mut self, model: &Model<D>, resistances: &Resistances<D>) {
        let members = || self.members.iter().map(|&id| &model.bodies[id]);
        let root = &model.bodies[self.members[0]];
        let mass = self.mass;
        let mean = |of: &dyn Fn(&Body<D>) -> D::Vector| {
            members().fold(D::Vector::ZERO, |sum, member| sum + of(member) * (member.mass() / mass))
        };
        let center = root.center + mean(&|member| member.center - root.center);
        let velocity = root.velocity.linear + mean(&|member| member.velocity.linear - root.velocity.linear);

        let carrier = &mut self.carrier;
        let (mut inertia, mut momentum) = (D::Inertia::NIL, D::Angular::ZERO);
        let (mut load, mut max_extent, mut spin_limit) = (Spatial::ZERO, 0f32, f32::INFINITY);
        self.momenta.clear();
        for member in members() {
            let arm = member.center - center;
            self.momenta.push(Spatial::new(member.momentum(), member.angular_momentum()));
            inertia = inertia + member.world_inertia() + D::Inertia::of_point(arm) * member.mass();
            momentum += member.angular_momentum() + D::cross(arm, member.velocity.linear - velocity) * member.mass();
            let lightness = model.settings.gravity * (member.mass() * (member.design.options.gravity_scale - 1.0));
            load += Spatial::acting_at(arm, member.load.linear + lightness)
                + Spatial::new(D::Vector::ZERO, member.load.angular);
            max_extent = max_extent.max(arm.length() + member.design.max_extent);
            spin_limit = spin_limit.min(model.settings.spin_limit(member));
        }
        let whole = MassProperties { mass, center: D::Vector::ZERO, inertia };
        let design = Arc::make_mut(&mut carrier.design);
        *design = design.with_mass(MassOverride::default().applied_to(whole, model.settings.length_unit));
        design.max_extent = max_extent;
        carrier.center = center;
        carrier.velocity = Spatial::new(velocity, carrier.design.mass.inverse_inertia.apply(momentum));
        carrier.load = load;
        carrier.solver_index = root.solver_index;
        carrier.set_least_inertia(root.least_inertia());
        carrier.is_held = root.is_held;

        let mut damping = Damping::default();
        self.resistance = None;
        for (&id, member) in self.members.iter().zip(members()) {
            let Damping { linear, angular } = model.settings.damping_of(member);
            if linear + angular > 0.0 {
                let [linear, angular] = member.rates_within(carrier, [linear, angular]);
                damping = Damping { linear: damping.linear + linear, angular: damping.angular + angular };
            }
            if let Some(resistance) = resistances.of(id) {
                self.resistance.get_or_insert_default().add(&resistance.carried(member, carrier));
            }
        }
        let options = &mut Arc::make_mut(&mut carrier.design).options;
        (options.damping, options.max_angular_speed) = (Some(damping), Some(spin_limit));
    }

    /// A member's fraction of the cluster's mass.
    pub fn mass_fraction(&self, member: &Body<D>) -> f32 {
        member.mass() / self.mass
    }

    /// A member's motion, rotation and velocity, given those of the carrier. `member` must be as it was at the start of
    /// the step.
    #[inline]
    pub fn place(
        &self,
        member: &Body<D>,
        (motion, turn, velocity): (Spatial<D>, D::Rotation, Spatial<D>),
    ) -> (Spatial<D>, D::Rotation, Spatial<D>) {
        let arm = member.center - self.carrier.center;
        let swing = turn.displacement(arm);
        let rotation =
            if turn == D::Rotation::NONE { member.rotation } else { turn.compose(member.rotation).renormalized_fast() };
        (
            Spatial::new(motion.linear + swing, motion.angular),
            rotation,
            Spatial::new(velocity.at_arm(arm + swing), velocity.angular),
        )
    }
}

impl<D: Dimension> Welds<D> {
    /// Updates the awake clusters' carriers for the start of the step. The members must have their solver indices.
    pub fn gather(&mut self, model: &Model<D>, resistances: &Resistances<D>) {
        for cluster in self.clusters.iter_mut().flatten().filter(|it| model.bodies.is_awake(it.members[0])) {
            cluster.gather(model, resistances);
        }
    }
}
