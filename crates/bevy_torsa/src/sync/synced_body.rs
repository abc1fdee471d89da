//! What the plugin last wrote for a body, which distinguishes a user's edit from its own.

use bevy::prelude::*;
use torsa::{InverseMass, Pose, Tensor};

use super::frame::{Frame, compose};
use crate::Space;

/// A translation and a rotation, as in a `Transform`.
#[derive(Clone, Copy, PartialEq, Default)]
pub struct LocalPose<D: Space> {
    pub translation: D::Vector,
    pub rotation: Quat,
}

impl<D: Space> LocalPose<D> {
    #[inline]
    pub fn of(transform: &Transform) -> Self {
        Self { translation: D::flatten(transform.translation), rotation: transform.rotation }
    }

    /// Writes this pose to a `Transform`. In 2D, z is left alone.
    #[inline]
    pub fn put(&self, transform: &mut Transform) {
        transform.translation = D::lift(self.translation, transform.translation.z);
        transform.rotation = self.rotation;
    }

    #[inline]
    pub fn differences(&self, other: &Self) -> Parts {
        let axes = D::lift(self.translation, 0.0).cmpne(D::lift(other.translation, 0.0));
        Parts { axes, rotation: self.rotation != other.rotation }
    }

    #[inline]
    pub fn with_parts_of(&self, other: &Self, parts: Parts) -> Self {
        let [own, theirs] = [self, other].map(|pose| D::lift(pose.translation, 0.0));
        Self {
            translation: D::flatten(Vec3::select(parts.axes, theirs, own)),
            rotation: if parts.rotation { other.rotation } else { self.rotation },
        }
    }
}

/// Some of the parts of a [`LocalPose`]. A game that writes one coordinate leaves the others to physics.
#[derive(Clone, Copy, PartialEq, Default)]
pub struct Parts {
    axes: BVec3,
    rotation: bool,
}

/// What the plugin last wrote for a body.
#[derive(Clone)]
#[repr(C)] // Keeps what every frame reads together at the front.
pub struct SyncedBody<D: Space> {
    /// The body's uninterpolated `Transform`, one step ago and now.
    pub before: LocalPose<D>,
    pub now: LocalPose<D>,
    /// The value that the body's `Transform` was last set to.
    pub shown: LocalPose<D>,
    pub interpolates: bool,
    /// Whether the body is still on its way to where a frame has put its `Transform`. The game owns that meanwhile.
    pub is_trailing: bool,
    /// The parts that a game wrote between the last two runs of fixed steps. These parts are not blended, since a game
    /// that adds to them in each frame would add to a pose that lags.
    pub steered: Parts,
    /// The parent's frame and the body's tilt, or `None` for an upright body whose parent frame is the identity.
    pub placement: Option<Box<Placement>>,
    /// The body's scale in the world.
    pub scale: D::Vector,
    pub mass: InverseMass<D>,
    pub lead: Option<Box<Lead<D>>>,
    /// The value that the body's precise position was last set to, if it has one.
    pub precise: Option<Box<D::PreciseVector>>,
}

/// The state of a kinematic body that follows targets.
#[derive(Clone, Default)]
pub struct Lead<D: Space> {
    /// The pose that the body's `Transform` has been put at since the last step.
    pub target: Option<Pose<D>>,
    /// The last target that the body was driven to.
    pub followed: Option<Pose<D>>,
    /// The velocity that the body was last given.
    pub velocity: D::Vector,
    /// The time that the frames took to move the target, less that of the steps which have followed it, in s.
    pub time_left: f32,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Placement {
    pub parent: Frame,
    pub tilt: Quat,
    /// The body's z in the world.
    pub z: f32,
}

impl<D: Space> SyncedBody<D> {
    /// The number of leading bytes that every frame reads.
    pub const HOT_BYTES: usize = std::mem::offset_of!(Self, scale);

    /// Creates the record of a body that has just been added with this `Transform`.
    pub fn new(shown: LocalPose<D>) -> Self {
        Self {
            before: shown,
            now: shown,
            shown,
            interpolates: false,
            is_trailing: false,
            steered: default(),
            placement: None,
            lead: None,
            precise: None,
            scale: default(),
            mass: InverseMass { inverse_mass: 0.0, center: default(), inverse_inertia: D::Inertia::NIL },
        }
    }

    /// Records the parent's frame, and the tilt and z of the body's own frame.
    pub fn place(&mut self, parent: Frame, own: &Frame) {
        let placement = Placement { parent, tilt: own.tilt::<D>(), z: own.0.translation.z };
        let is_upright_root = parent == Frame::IDENTITY && placement.tilt == Quat::IDENTITY;
        self.placement = (!is_upright_root).then(|| Box::new(placement));
    }

    #[inline(always)]
    pub fn localize(&self, pose: Pose<D>) -> LocalPose<D> {
        let rotation = D::to_quat(pose.rotation);
        let Some(placement) = &self.placement else { return LocalPose { translation: pose.position, rotation } };
        let (translation, rotation) =
            placement.parent.localize(D::lift(pose.position, placement.z), compose(rotation, placement.tilt));
        LocalPose { translation: D::flatten(translation), rotation }
    }

    /// The pose that the body's `Transform` stands for.
    pub fn pose_to_show(&self, body: &torsa::Body<D>) -> Pose<D> {
        self.lead.as_ref().filter(|_| self.is_trailing).and_then(|lead| lead.target).unwrap_or(body.pose())
    }

    /// A `Transform`'s pose with the plugin's interpolation undone, and a user's writes kept.
    #[inline]
    pub fn unblended(&self, transform: &Transform) -> LocalPose<D> {
        let found = LocalPose::<D>::of(transform);
        self.now.with_parts_of(&found, found.differences(&self.shown))
    }

    /// Sets the parts of a `Transform` that no user has written since they were last set. Returns the others.
    #[inline]
    pub fn show(&mut self, local: LocalPose<D>, transform: &mut Mut<Transform>) -> Parts {
        let found = LocalPose::<D>::of(transform);
        let (mut new, mut written) = (local, Parts::default());
        if found == self.shown {
            self.shown = local;
        } else {
            written = found.differences(&self.shown);
            (new, self.shown) = (local.with_parts_of(&found, written), local.with_parts_of(&self.shown, written));
        }
        if new != found {
            new.put(transform);
        }
        written
    }
}
