//! The fat box that stands for a collider in the broad phase.

use crate::base::ColliderId;
use crate::base::tuning::{FAT_BOX_MARGIN, FAT_BOX_STEPS, MAX_MARGIN_FRACTION, contact_margin};
use crate::math::{Aabb, Dimension, Linear, Spatial};
use crate::model::{Body, Collider, Colliders, FatBoxSlack, TreeKind};

/// A fat box that is this many times larger than needed is replaced.
const OVERSIZE_RATIO: f32 = 4.0;

/// A collider, and a box for it.
pub type Proxy<D> = (ColliderId, Aabb<D>);

/// The box that a collider needs now, and a fat one to grow into.
pub struct ProxyFit<D: Dimension> {
    /// The collider's tight box, measured from its body's centre of mass.
    tight: Aabb<D>,
    /// A box about the centre of mass that holds the collider at any rotation of the body.
    ball: Aabb<D>,
    center: D::Vector,
    max_extent: f32,
    /// Half the contact margin, plus the rounding error of coordinates far from the origin.
    margin: f32,
}

impl<D: Dimension> ProxyFit<D> {
    #[inline(always)]
    pub fn new(collider: &Collider<D>, body: &Body<D>, length_unit: f32) -> Self {
        let pose = collider.pose_from(body.center, body);
        let center = body.center.rounded();
        let ball = Aabb::centered(D::Vector::ZERO, D::Vector::splat(pose.position.length() + collider.max_extent));
        let margin = 0.5 * contact_margin(collider.max_extent, length_unit);
        let rounding = 2.0 * f32::EPSILON * center.map_each(f32::abs).greatest();
        Self {
            tight: collider.options.shape.bounds(&pose),
            ball,
            center,
            max_extent: body.design.max_extent,
            margin: margin + rounding,
        }
    }

    #[inline(always)]
    fn turning(&self, turn: D::Angular) -> Aabb<D> {
        self.tight
            .inflated(turn.length() * self.max_extent)
            .intersection(&self.ball)
            .inflated(self.margin)
            .shifted(self.center)
    }

    #[inline(always)]
    pub fn through(&self, motion: Spatial<D>) -> Aabb<D> {
        self.turning(motion.angular).swept(motion.linear)
    }

    #[inline(always)]
    pub fn fat(&self, motion: Spatial<D>, length_unit: f32) -> Aabb<D> {
        let size = self.tight.half_size().greatest();
        // A body that crosses its own size in a step would collect pairs along a whole corridor.
        let steps = (2.0 * size / motion.linear.length()).clamp(1.0, FAT_BOX_STEPS);
        self.through(motion * steps).inflated((FAT_BOX_MARGIN * length_unit).lesser(MAX_MARGIN_FRACTION * size))
    }
}

/// Lists the fat boxes that must change to hold a body's colliders through `motion`, and returns the body's slack
/// within its boxes.
#[inline]
pub fn fit_proxies<D: Dimension>(
    colliders: &Colliders<D>,
    body: &Body<D>,
    motion: Spatial<D>,
    length_unit: f32,
    outgrown: &mut Vec<Proxy<D>>,
) -> FatBoxSlack<D> {
    let mut fat_box_slack = FatBoxSlack::all_round(f32::MAX);
    for &id in body.colliders() {
        let collider = &colliders[id];
        if collider.tree != Some(TreeKind::Moving) {
            continue;
        }
        let fit = ProxyFit::new(collider, body, length_unit);
        let turning = fit.turning(motion.angular);
        let mut bounds = collider.bounds;
        let needed = turning.swept(motion.linear);
        // A body that has stopped gives up the room that it took while it was fast.
        let is_oversized = |bounds: &Aabb<D>, held: &Aabb<D>| {
            bounds.half_size().greatest() > OVERSIZE_RATIO * held.half_size().greatest()
        };
        if !bounds.contains(&needed) | is_oversized(&bounds, &needed) {
            bounds = fit.fat(body.motion, length_unit).union(&needed);
            outgrown.push((id, bounds));
        }
        fat_box_slack = match is_oversized(&bounds, &turning) {
            true => FatBoxSlack::default(),
            false => fat_box_slack.within(&bounds, &turning.shifted(motion.linear)),
        };
    }
    fat_box_slack
}
