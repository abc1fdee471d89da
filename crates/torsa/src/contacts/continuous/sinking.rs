//! Holding back a fast body before its shape sinks far into something.

use super::{Sweeper, carried, within_locks};
use crate::base::tuning::{SINK_FRACTION, TOUCH_FRACTION};
use crate::base::{BodyId, ColliderId};
use crate::broad_phase::ProxyFit;
use crate::geometry::shape::Hint;
use crate::geometry::sweep::Path;
use crate::geometry::{SweptShape, for_each_listed_part_pair};
use crate::math::{Dimension, Linear, Pose, Rotation, Spatial};
use crate::model::{Body, BodyKind, Collider, JointKind};

/// The tolerance of a sweep, as a fraction of the allowed penetration depth.
const DEPTH_PRECISION: f32 = 0.25;

/// The moment when a body reaches its allowed penetration depth.
#[derive(Clone, Copy)]
struct Impact<D: Dimension> {
    /// The time of impact, as a fraction of the path.
    time: f32,
    obstacle: BodyId,
    /// The normal out of the obstacle, along the world's axes.
    normal: D::Vector,
}

impl<D: Dimension> Sweeper<'_, D> {
    /// The corrected end pose of a body's centre of mass, if the body sank too far since its last bounce.
    pub(super) fn stop_sinking(&self, body: &Body<D>, bounced_at: Option<f32>) -> Option<Pose<D>> {
        let fraction = 1.0 - bounced_at.unwrap_or(0.0);
        let end = Path::straight(Pose::new(D::Vector::ZERO, body.rotation), body.motion.linear);
        let path = Path { turn: body.motion.angular, ..end }.rewound(fraction);
        let impact = self.first_sinking(body, &path, fraction)?;
        if self.is_ram(body) {
            return Some(path.at(impact.time));
        }

        // The body moves with the obstacle for the rest of the step, and keeps the part of its motion that does not
        // lead inward.
        let obstacle = &self.model.bodies[impact.obstacle];
        let rest = obstacle.motion * (fraction * (1.0 - impact.time));
        let held = carried(path.at(impact.time), obstacle.center - body.center, rest);
        let normal = D::Rotation::exp(rest.angular).rotate(impact.normal);
        let slide = Path::straight(held, normal * held.position.dot(normal).max(0.0) - held.position);
        let slid = self.first_sinking(body, &slide, 0.0).map_or(1.0, |impact| impact.time);
        Some(within_locks(body, slide.at(slid)))
    }

    /// Finds the first impact along a path of the body's centre of mass, while the obstacles move through the last
    /// `fraction` of their step.
    fn first_sinking(&self, body: &Body<D>, path: &Path<D>, fraction: f32) -> Option<Impact<D>> {
        let (mut first, is_bullet) = (None::<Impact<D>>, body.design.options.bullet || self.is_ram(body));
        for &id in body.colliders() {
            let mover = &self.model.colliders[id];
            if mover.options.sensor || mover.tree.is_none() {
                continue;
            }
            // Holding a jointed body back would open its joints by more than it sinks. Its inner balls still stop it.
            let may_sink = !body.joints().is_empty() && !is_bullet && !mover.is_one_way;
            let fit = ProxyFit::new(mover, body, self.model.settings.length_unit);
            let bounds = fit.through(Spatial::new(path.shift, body.motion.angular)).shifted(path.start.position);
            let inner = Pose::new(mover.options.pose.position - body.design.mass.center, mover.options.pose.rotation);
            let moving = SweptShape { shape: &mover.options.shape, path: path.carrying(Some(&inner)) };
            self.for_each_obstacle(id, &bounds, is_bullet || self.are_overtakers, |other, obstacle| {
                if obstacle.bounds.overlaps(&bounds)
                    && (is_bullet || self.may_hold_back([other, id], body))
                    && (!may_sink || obstacle.is_one_way)
                    && !self.is_faster_bullet(obstacle.body, mover.body)
                    && let Some(impact) = self.sinking_into(other, mover, &moving, fraction)
                    && first.is_none_or(|first| impact.time < first.time)
                {
                    first = Some(impact);
                }
            });
        }
        first
    }

    /// Whether the first collider may hold back the second, whose body is not a bullet.
    fn may_hold_back(&self, colliders: [ColliderId; 2], body: &Body<D>) -> bool {
        let other = &self.model.bodies[self.model.colliders[colliders[0]].body];
        // The members of a crowd have no pairs, and pass through each other.
        !other.design.is_movable || body.may_overtake(other) && self.model.pair_of(colliders).is_some()
    }

    /// Whether a body is a ram: its only joint is a slider to a static body. A motor or a spring can drive a ram
    /// further in one step than was predicted, and holding it back along its own path does not open the joint.
    fn is_ram(&self, body: &Body<D>) -> bool {
        let &[id] = body.joints() else { return false };
        let joint = &self.model.joints[id];
        matches!(joint.options.kind, JointKind::Slider(_))
            && joint.bodies.iter().any(|&id| self.model.bodies[id].design.options.kind == BodyKind::Static)
    }

    /// Whether `obstacle` is a faster bullet than `mover`. When two bullets meet, it is enough to hold back the faster.
    fn is_faster_bullet(&self, obstacle: BodyId, mover: BodyId) -> bool {
        let other = &self.model.bodies[obstacle];
        other.design.options.bullet
            && other.design.is_movable
            && (other.max_travel, obstacle) > (self.model.bodies[mover].max_travel, mover)
    }

    fn sinking_into(
        &self,
        id: ColliderId,
        mover: &Collider<D>,
        moving: &SweptShape<D>,
        fraction: f32,
    ) -> Option<Impact<D>> {
        let obstacle = &self.model.colliders[id];
        let trail = self.model.trail(id, self.model.bodies[mover.body].center, fraction);
        // A flat shape is given a least thickness, equal to the largest touch distance that it can have.
        let thickness = mover.options.thickness.max(TOUCH_FRACTION * mover.max_extent);
        let allowance = SINK_FRACTION * thickness;
        let mut first: Option<Impact<D>> = None;
        for_each_listed_part_pair(&trail, moving, 0.0, |_, swept| {
            if swept.stays_shallower_than((1.0 - DEPTH_PRECISION) * allowance) {
                return;
            }
            let mut hint = Hint::<D>::default();
            let start = swept.at_start(swept.max_travel(), &mut hint);
            let target = start.separation.distance.min(0.0) - allowance;
            let Some(sample) = swept.time_of_impact(start, target, DEPTH_PRECISION * allowance, hint) else { return };
            let normal = sample.frame.rotation.rotate(sample.separation.normal);
            if self.is_solid(obstacle, mover, normal) && first.is_none_or(|first| sample.time < first.time) {
                // A one-way collider lets through whatever is found inside it, so the body is stopped at the surface.
                let surface = || swept.time_of_impact(start, 0.0, TOUCH_FRACTION * thickness, hint).unwrap_or(sample);
                let time = if obstacle.is_one_way || mover.is_one_way { surface().time } else { sample.time };
                first = Some(Impact { time, obstacle: obstacle.body, normal });
            }
        });
        first
    }
}
