//! Bodies that fixed joints hold together are one rigid body to the solver: a cluster.
//!
//! A weld is merged while it is closed. One that is open, or that an impact is about to break, is an ordinary joint.

mod cluster;
mod impacts;
mod loads;

use crate::base::tuning::TOUCH_DISTANCE;
use crate::base::{BodyId, JointId, Scratch, drain_sorted};
use crate::math::{Dimension, Linear, Rotation};
use crate::model::{Bodies, Body, Joint, JointKind, Joints, Locks, Model, NO_CLUSTER};
pub use cluster::Cluster;
use loads::LoadSolver;

/// The errors below which a weld merges, and above which it opens. They are in touch distances, with a radian counted
/// as a metre.
const MERGING_ERROR: f32 = 0.5;
const OPENING_ERROR: f32 = 2.0;

#[derive(Clone, Default)]
pub struct Welds<D: Dimension> {
    /// Every fixed joint, in order of id.
    joints: Vec<JointId>,
    /// The clusters. A body refers to its cluster by its index here.
    clusters: Vec<Option<Cluster<D>>>,
    vacant: Vec<u32>,
    /// The clusters that are out of date, and the bodies whose welds have just merged or opened.
    broken_up: Vec<u32>,
    joined: Vec<BodyId>,
    load_solver: Scratch<LoadSolver<D>>,
}

impl<D: Dimension> Welds<D> {
    /// Records that a joint between these bodies has been added, edited or removed.
    pub fn note_joint(&mut self, model: &Model<D>, id: JointId, bodies: [BodyId; 2]) {
        let is_weld = model.joints.get(id).is_some_and(|joint| matches!(joint.options.kind, JointKind::Fixed));
        match self.joints.binary_search(&id) {
            Ok(place) if !is_weld => _ = self.joints.remove(place),
            Err(place) if is_weld => self.joints.insert(place, id),
            Ok(_) => {}
            Err(_) => return,
        }
        bodies.into_iter().for_each(|body| self.note_body(model, body));
    }

    /// Marks a body's cluster as out of date, for example after the body's mass has changed.
    pub fn note_body(&mut self, model: &Model<D>, id: BodyId) {
        self.broken_up.push(model.bodies[id].cluster);
        self.broken_up.pop_if(|place| *place == NO_CLUSTER);
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.clusters.len() == self.vacant.len()
    }

    #[inline(always)]
    pub fn cluster_of(&self, body: &Body<D>) -> Option<&Cluster<D>> {
        self.clusters.get(body.cluster as usize)?.as_ref()
    }

    /// The root of a body's cluster, or the body itself if it is in none.
    #[inline]
    pub fn root_of(&self, bodies: &Bodies<D>, id: BodyId) -> BodyId {
        if self.is_empty() { id } else { self.cluster_of(&bodies[id]).map_or(id, |cluster| cluster.members[0]) }
    }

    /// The body that the solver moves in place of `body`: its cluster's carrier, or else `body` itself.
    #[inline(always)]
    pub fn carrier_of<'a>(&'a self, body: &'a Body<D>) -> &'a Body<D> {
        self.cluster_of(body).map_or(body, |cluster| &cluster.carrier)
    }

    pub fn awake<'a>(&'a self, bodies: &'a Bodies<D>) -> impl Iterator<Item = &'a Cluster<D>> {
        self.clusters.iter().flatten().filter(|cluster| bodies.is_awake(cluster.members[0]))
    }

    /// Merges the awake welds that are closed and opens the others. Returns whether any cluster has changed.
    pub fn update(&mut self, bodies: &mut Bodies<D>, joints: &mut Joints<D>, length_unit: f32) -> bool {
        for &id in &self.joints {
            let joint = &joints[id];
            if joints.is_awake(id) && joint.is_merged != can_merge(bodies, joint, length_unit) {
                self.broken_up.extend(joint.bodies.map(|id| bodies[id].cluster));
                self.joined.extend(joint.bodies);
                joints[id].is_merged ^= true;
            }
        }
        self.regroup(bodies, joints)
    }

    /// Rebuilds the clusters that are out of date. Returns whether there were any.
    fn regroup(&mut self, bodies: &mut Bodies<D>, joints: &Joints<D>) -> bool {
        let mut loose = std::mem::take(&mut self.joined);
        for place in drain_sorted(&mut self.broken_up) {
            if let Some(cluster) = self.clusters.get_mut(place as usize).and_then(Option::take) {
                self.vacant.push(place);
                loose.extend(cluster.members.into_iter().filter(|&id| bodies.get(id).is_some()));
            }
        }
        loose.iter().for_each(|&id| bodies[id].cluster = NO_CLUSTER);
        for &id in &loose {
            let place = self.vacant.last().copied().unwrap_or(self.clusters.len() as u32);
            if let Some(cluster) = Cluster::around(bodies, joints, id, place) {
                match self.vacant.pop() {
                    Some(place) => self.clusters[place as usize] = Some(cluster),
                    None => self.clusters.push(Some(cluster)),
                }
            }
        }
        !loose.is_empty()
    }
}

fn can_merge<D: Dimension>(bodies: &Bodies<D>, joint: &Joint<D>, length_unit: f32) -> bool {
    let is_free = |&id: &BodyId| {
        let body: &Body<D> = &bodies[id];
        body.design.mass.inverse_mass > 0.0
            && body.design.turns_freely()
            && body.design.options.locks == Locks::default()
    };
    if !joint.bodies.iter().all(is_free) {
        return false;
    }
    let pose = joint.pose(bodies);
    let tolerance = TOUCH_DISTANCE * if joint.is_merged { OPENING_ERROR } else { MERGING_ERROR };
    let [a, b, c, _] = pose.rotation.parts();
    let sine = if D::AXES == 2 { ((1.0 - a) * (1.0 - a) + b * b).sqrt() } else { 2.0 * (a * a + b * b + c * c).sqrt() };
    pose.position.length() <= tolerance * length_unit && sine <= tolerance
}
