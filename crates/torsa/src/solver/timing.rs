//! The constants of a group's substeps.

use super::context::Context;
use super::softness::Softness;
use crate::base::prefetch;
use crate::base::tuning::{
    CONTACT_DAMPING_RATIO, CONTACT_FREQUENCY_RATIO, JOINT_DAMPING_RATIO, JOINT_FREQUENCY_RATIO, MAX_PUSH_SPEED,
    SLIP_SPEED, SUBSTEPS,
};
use crate::graph::Group;
use crate::math::Dimension;
use crate::math::wide::Real;

pub struct Timing {
    pub dt: f32,
    pub h: f32,
    pub inverse_h: f32,
    /// The softness of a contact between movable bodies, and of one against an immovable body.
    pub contact: [Softness; 2],
    pub joint: Softness,
    /// The default number of substeps over this group's, if that is less than 1. Extra substeps bear more load, but
    /// undo an error no faster, so that a change in their number does no work on the bodies.
    pub recovery_scale: f32,
    pub max_push_speed: f32,
    pub slip_speed: f32,
    /// Whether the inertia that joints act on turns with their bodies, without which links that tumble gain energy.
    /// Contacts keep the inertia of the step's start.
    pub turns_inertia: bool,
    /// Whether a load can get any of the group's islands more effort.
    pub adapts: bool,
    /// Whether the batches are too large to stay in the cache.
    pub is_cold: bool,
}

impl Timing {
    pub fn new<D: Dimension>(context: &Context<D>, group: &Group, is_cold: bool) -> Self {
        let h = context.dt / group.substeps as f32;
        let unit = context.settings.length_unit;
        let is_automatic = context.settings.substeps.is_none();
        Self {
            dt: context.dt,
            h,
            inverse_h: 1.0 / h,
            contact: [1.0, 2.0].map(|factor| Softness::new(factor * CONTACT_FREQUENCY_RATIO, CONTACT_DAMPING_RATIO, h)),
            joint: Softness::new(JOINT_FREQUENCY_RATIO, JOINT_DAMPING_RATIO, h),
            recovery_scale: if is_automatic { SUBSTEPS as f32 / group.substeps as f32 } else { 1.0 },
            max_push_speed: MAX_PUSH_SPEED * unit,
            slip_speed: SLIP_SPEED * unit,
            turns_inertia: D::AXES == 3 && !group.joint_colors.is_empty(),
            adapts: is_automatic && context.layout.islands[group.islands.start].can_stiffen(),

            is_cold,
        }
    }

    /// The fraction of a joint's bias that may correct its error, where all of it would give this `speed`.
    #[inline(always)]
    pub fn recovery_fraction<L: Real>(&self, speed: L) -> L {
        fraction_within(speed, self.max_push_speed / self.recovery_scale) * self.recovery_scale
    }

    /// The fraction of a factored constraint's force that warm starts the sweeps, where all of it would give this
    /// `speed` in a substep. The constraint may have borne a car on a pebble, or the stress of a wedge, of which the
    /// sweeps know nothing. So it may give no more than the sweeps' own maximum push speed.
    #[inline(always)]
    pub fn inherited_fraction<L: Real>(&self, speed: L) -> L {
        fraction_within(speed, self.max_push_speed)
    }

    /// Prefetches one of `parts` equal parts of the batch after this one. A kernel spreads these calls over its length,
    /// since a burst of prefetches for a whole batch is more than a core can have under way.
    #[inline(always)]
    pub fn fetch_next<B>(&self, batch: &B, part: usize, parts: usize) {
        self.fetch_next_front(batch, size_of::<B>(), part, parts);
    }

    /// Like [`Self::fetch_next`], for only the first `bytes` of the next batch.
    #[inline(always)]
    pub fn fetch_next_front<B>(&self, batch: &B, bytes: usize, part: usize, parts: usize) {
        if self.is_cold {
            let bytes = bytes.div_ceil(64 * parts) * 64;
            prefetch(std::ptr::from_ref(batch).wrapping_add(1).wrapping_byte_add(part * bytes), bytes);
        }
    }
}

/// The greatest fraction of a speed, up to 1, that is within a limit.
#[inline(always)]
fn fraction_within<L: Real>(speed: L, limit: f32) -> L {
    let limit = speed.splat(limit);
    limit / speed.max(limit)
}
