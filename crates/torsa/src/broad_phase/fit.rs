//! The fat box that stands for a collider in the broad phase.

use crate::base::ColliderId;
use crate::base::tuning::{BOUNDS_MARGIN, BOUNDS_STEPS_AHEAD, CONTACT_MARGIN};
use crate::math::{Aabb, Dimension, Linear, Spatial};
use crate::model::{AabbMargin, Body, Collider, Colliders};

/// No margin is more than this share of a collider's size, so that dice do not make pairs as crates would.
const MAX_MARGIN_SHARE: f32 = 0.25;
/// A box that is this many times larger than it need be is given up.
const BAGGY_RATIO: f32 = 4.0;

/// A collider, and a box for it.
pub type Proxy<D> = (ColliderId, Aabb<D>);

/// The box that a collider needs now, and a roomier one to grow into.
pub struct ProxyFit<D: Dimension> {
    /// Around its body's centre of mass, at rest.
    tight: Aabb<D>,
    /// The same, however the body is turned.
    ball: Aabb<D>,
    center: D::Vector,
    max_extent: f32,
    /// Half the contact margin, and the rounding of coordinates far from the origin.
    margin: f32,
}

impl<D: Dimension> ProxyFit<D> {
    #[inline(always)]
    pub fn new(collider: &Collider<D>, body: &Body<D>, length_unit: f32) -> Self {
        let pose = collider.pose_from(body.center, body);
        let center = body.center.rounded();
        let ball = Aabb::centered(D::Vector::ZERO, D::Vector::splat(pose.position.length() + collider.max_extent));
        let margin = 0.5 * (CONTACT_MARGIN * length_unit).min(MAX_MARGIN_SHARE * collider.max_extent);
        let rounding = 2.0 * f32::EPSILON * center.map_each(f32::abs).greatest();
        Self {
            tight: collider.options.shape.bounds(&pose),
            ball,
            center,
            max_extent: body.max_extent,
            margin: margin + rounding,
        }
    }

    #[inline]
    fn turning(&self, turn: D::Angular) -> Aabb<D> {
        self.tight
            .inflated(turn.length() * self.max_extent)
            .intersection(&self.ball)
            .inflated(self.margin)
            .shifted(self.center)
    }

    #[inline]
    pub fn through(&self, motion: Spatial<D>) -> Aabb<D> {
        self.turning(motion.angular).swept(motion.linear)
    }

    pub fn roomy(&self, motion: Spatial<D>, length_unit: f32) -> Aabb<D> {
        let size = self.tight.half_size().greatest();
        // A body that crosses its own size in a step would collect pairs along a whole corridor.
        let steps = (2.0 * size / motion.linear.length()).clamp(1.0, BOUNDS_STEPS_AHEAD);
        self.through(motion * steps).inflated((BOUNDS_MARGIN * length_unit).min(MAX_MARGIN_SHARE * size))
    }
}

/// Sets the body's margin, and lists the boxes that must change to hold its colliders through `motion`.
#[inline]
pub fn fit_proxies<D: Dimension>(
    colliders: &Colliders<D>,
    body: &mut Body<D>,
    motion: Spatial<D>,
    length_unit: f32,
    outgrown: &mut Vec<Proxy<D>>,
) {
    let mut aabb_margin = AabbMargin::all_round(f32::MAX);
    for &id in &body.colliders {
        let collider = &colliders[id];
        if collider.leaf.is_none() {
            continue;
        }
        let fit = ProxyFit::new(collider, body, length_unit);
        let turning = fit.turning(motion.angular);
        let mut bounds = collider.bounds;
        let needed = turning.swept(motion.linear);
        // A body that has stopped gives up the room that it took while it was fast.
        let is_baggy = |bounds: &Aabb<D>, held: &Aabb<D>| {
            bounds.half_size().greatest() > BAGGY_RATIO * held.half_size().greatest()
        };
        if !bounds.contains(&needed) || is_baggy(&bounds, &needed) {
            bounds = fit.roomy(body.motion, length_unit).union(&needed);
            outgrown.push((id, bounds));
        }
        aabb_margin = match is_baggy(&bounds, &turning) {
            true => AabbMargin::unknown(),
            false => aabb_margin.within(&bounds, &turning.shifted(motion.linear)),
        };
    }
    body.aabb_margin = aabb_margin;
}
