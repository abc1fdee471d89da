//! Crowds: bodies that edits have put inside each other, many at one place.
//!
//! A crowd of n bodies would make n² pairs, whose contacts would all push along one line. So its members make no pairs
//! with each other. Depenetration scatters them, and each leaves the crowd once it has room.

use super::Proxy;
use crate::base::{BodyId, ColliderId, PerWorker, Work, Workers, collect_sorted, runs_of, share};
use crate::geometry::shape::{Convex, Hint};
use crate::geometry::tree::Tree;
use crate::math::{Aabb, Dimension, Pose, Rotation};
use crate::model::{Bodies, Collider, Colliders, Model};

/// A body is in a crowd while the middle of one of its colliders is inside this many colliders that it should collide
/// with.
const CROWD_DEPTH: usize = 4;

#[derive(Clone, Default)]
pub struct Crowds {
    /// The members of all crowds, in order of id.
    pub members: Vec<BodyId>,
    former: Vec<BodyId>,
    locals: PerWorker<Vec<BodyId>>,
}

impl Crowds {
    /// Returns the bodies to test, in order of id: the current members, and the bodies of the edited colliders in
    /// `move_buffer`. No body is a member again until [`Self::find`] confirms it.
    pub fn take_suspects<D: Dimension>(&mut self, model: &Model<D>, move_buffer: &[Proxy<D>]) -> Vec<BodyId> {
        self.former.append(&mut self.members);
        let edited = move_buffer.iter().filter(|entry| entry.1 == Aabb::empty());
        let mut suspects: Vec<_> = edited.filter_map(|entry| Some(model.colliders.get(entry.0)?.body)).collect();
        suspects.extend(&self.former);
        suspects.retain(|&id| model.bodies.get(id).is_some_and(|body| body.design.is_movable));
        suspects.sort_unstable();
        suspects.dedup();
        suspects
    }

    /// Adds the `suspects` that are in a crowd to the members.
    pub fn find<D: Dimension>(
        &mut self,
        suspects: &[BodyId],
        model: &Model<D>,
        moving: &Tree<D>,
        workers: &dyn Workers,
    ) {
        share(workers, &mut self.locals, runs_of(workers, suspects, Work::Medium), |members, ids| {
            let is_member =
                |&&id: &&BodyId| model.bodies[id].colliders().iter().any(|&it| is_crowded(model, moving, it));
            members.extend(ids.iter().filter(is_member));
        });
        collect_sorted(&mut self.locals, |local| local, &mut self.members);
    }

    /// Flags the members' colliders. Adds to `move_buffer` the colliders that must look for the pairs that they were
    /// denied, and those that a member may have reached.
    pub fn mark<D: Dimension>(
        &mut self,
        colliders: &mut Colliders<D>,
        bodies: &Bodies<D>,
        moving: &Tree<D>,
        move_buffer: &mut Vec<Proxy<D>>,
    ) {
        for body in self.former.drain(..).filter_map(|id| bodies.get(id)) {
            for &id in body.colliders() {
                colliders[id].is_crowded = false;
                move_buffer.push((id, Aabb::empty()));
            }
        }
        if self.members.is_empty() {
            return;
        }
        let mut bounds = Aabb::empty();
        for &id in self.members.iter().flat_map(|&id| bodies[id].colliders()) {
            colliders[id].is_crowded = true;
            bounds = bounds.union(&colliders[id].bounds);
        }
        // Members do not search the moving tree, where they would find each other. Their neighbours search for them.
        moving.overlapping(&bounds, |index| {
            let neighbour = colliders.at_index(index).filter(|entry| !entry.1.is_crowded);
            move_buffer.extend(neighbour.map(|entry| (entry.0, Aabb::empty())));
        });
    }
}

/// Whether a crowd lets two colliders pass through each other. A member also passes through movable colliders no larger
/// than its own, or former members would pin it down.
pub fn pass_through_each_other<D: Dimension>(model: &Model<D>, a: &Collider<D>, b: &Collider<D>) -> bool {
    let passes = |own: &Collider<D>, other: &Collider<D>| {
        let is_loose = !other.options.sensor && model.bodies[other.body].design.is_movable;
        own.is_crowded && (other.is_crowded || !own.options.sensor && is_loose && other.max_extent <= own.max_extent)
    };
    passes(a, b) || passes(b, a)
}

fn is_crowded<D: Dimension>(model: &Model<D>, moving: &Tree<D>, id: ColliderId) -> bool {
    let own = &model.colliders[id];
    if !own.has_volume() || own.is_one_way || own.tree.is_none() {
        return false;
    }
    let Some(ball) = own.inner_balls().first() else { return false };
    let body = &model.bodies[own.body];
    let middle = body.origin() + body.rotation.rotate(ball.center);
    let holds_middle = |other: &Collider<D>| {
        let other_body = &model.bodies[other.body];
        let is_obstacle =
            other.has_volume() && !other.is_one_way && other_body.design.is_movable && model.can_meet(own, other);
        is_obstacle && contains_origin(other, &other.pose_from(middle, other_body))
    };
    let mut depth = 0;
    moving.any_overlapping(&Aabb::around([middle.rounded()]), 0, &mut |index| {
        depth += usize::from(model.colliders.at_index(index).is_some_and(|entry| holds_middle(entry.1)));
        depth == CROWD_DEPTH
    })
}

fn contains_origin<D: Dimension>(collider: &Collider<D>, pose: &Pose<D>) -> bool {
    let point = pose.inverse_transform_point(Default::default());
    if let Some(filled) = collider.options.shape.as_filled() {
        return filled.contains(point);
    }
    let mut is_inside = false;
    collider.options.shape.for_each_part(&Aabb::around([point]), |part| {
        let probe = Pose::at(part.pose.unwrap_or_default().inverse_transform_point(point));
        is_inside |= part.convex.separation(&Convex::point(), &probe, 0.0, &mut Hint::<D>::default()).distance < 0.0;
    });
    is_inside
}
