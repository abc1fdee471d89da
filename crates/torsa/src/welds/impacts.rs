//! Opening the welds that an impact is about to break.
//!
//! A merged weld is found to be overloaded only after the step, when it has already stopped what struck it. An open
//! weld breaks within the solve, so it absorbs almost nothing and spares the welds behind it.

use std::collections::BTreeSet;

use super::Welds;
use crate::base::BodyId;
use crate::base::tuning::BREAKING_TIME;
use crate::contacts::{Lane, Pairs};
use crate::math::Dimension;
use crate::model::{Bodies, Body, Colliders, Joint, Joints};

impl<D: Dimension> Welds<D> {
    /// Opens, for this step, the welds that a coming impact would break. Returns whether there were any.
    pub fn open_struck(
        &mut self,
        (bodies, joints): (&mut Bodies<D>, &mut Joints<D>),
        (colliders, pairs): (&Colliders<D>, &Pairs<D>),
        dt: f32,
    ) -> bool {
        let mut struck = Vec::new();
        for cluster in self.awake(bodies).filter(|cluster| cluster.least_rating.is_finite()) {
            for &id in &cluster.members {
                let impacts =
                    bodies[id].pairs(colliders).map(|pair| &pairs[pair]).filter(|pair| pair.manifold_count > 0).map(
                        |pair| {
                            let bodies = pair.bodies(colliders).map(|id| &bodies[id]);
                            if bodies[0].is_welded_to(bodies[1]) {
                                return 0.0;
                            }
                            let inverse_mass = |body: &&Body<D>| {
                                self.cluster_of(body).map_or(body.design.mass.inverse_mass, |it| 1.0 / it.mass)
                            };
                            let inverse_mass: f32 = bodies.iter().map(inverse_mass).sum();
                            let changes = pairs.lanes_of(pair).map(|lane| change_of_speed(lane, bodies, dt));
                            changes.fold(0.0, f32::max) / inverse_mass
                        },
                    );
                let force = impacts.fold(0.0, f32::max) / BREAKING_TIME.max(dt);
                struck.extend((force > 0.0).then_some((id, force)));
            }
        }
        struck.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut reached = BTreeSet::new();
        for (id, force) in struck {
            self.open_around((bodies, joints), id, force, &mut reached);
        }
        self.regroup(bodies, joints)
    }

    /// Follows a force outward through the welds that can bear it, and opens the first ones that cannot.
    fn open_around(
        &mut self,
        (bodies, joints): (&Bodies<D>, &mut Joints<D>),
        struck: BodyId,
        force: f32,
        reached: &mut BTreeSet<BodyId>,
    ) {
        let Some(weakest) = self.cluster_of(&bodies[struck]).map(|cluster| cluster.least_rating) else { return };
        let mut open = if force > weakest && reached.insert(struck) { vec![struck] } else { return };
        while let Some(id) = open.pop() {
            for &weld in bodies[id].joints() {
                let joint = &mut joints[weld];
                let other = joint.other_body(id);
                if !joint.is_merged {
                    continue;
                } else if force > rating(joint, &bodies[id]) {
                    joint.is_merged = false;
                    self.broken_up.push(bodies[id].cluster);
                } else if reached.insert(other) {
                    open.push(other);
                }
            }
        }
    }
}

/// The least force on a body that could break this weld, in N.
pub fn rating<D: Dimension>(weld: &Joint<D>, body: &Body<D>) -> f32 {
    weld.options.break_force.min(weld.options.break_torque / body.design.max_extent)
}

/// The largest change of speed, in m/s, that stopping or bouncing will give any point of a manifold in a step of `dt`.
fn change_of_speed<D: Dimension>(lane: Lane<D>, bodies: [&Body<D>; 2], dt: f32) -> f32 {
    let striking =
        lane.openings(bodies.map(|body| body.velocity)).filter(|&(separation, speed)| -speed * dt > separation);
    striking.fold(0f32, |fastest, (_, speed)| fastest.max(-speed)) * (1.0 + lane.surface().coefficients.restitution)
}
