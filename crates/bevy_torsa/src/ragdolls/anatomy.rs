//! Guessing how a bone can turn, from its name.

use bevy::prelude::*;
use torsa::Rotation;

use super::skeleton::Bone;
use crate::ragdoll::BoneJoint;
use crate::sync::frame::rotate;

/// The full bend of a knee or an elbow, in rad.
const FULL_BEND: f32 = 2.4;
/// The bend at rest, in rad, above which a knee or an elbow shows which way it bends.
const TELLING_BEND: f32 = 0.3;

#[derive(Clone, Copy, PartialEq)]
pub enum BodyPart {
    Spine,
    Head,
    Shoulder,
    Elbow,
    Hip,
    Knee,
    /// A hand or a foot.
    End,
    Other,
}

impl BodyPart {
    /// Guesses a body part from a bone's name. Rigs disagree on whether an "arm" or a "leg" is the upper or the lower
    /// part, so the parent's name decides.
    pub fn named(name: &str, parent: &str) -> Self {
        let has = |name: &str, words: &[&str]| {
            let name = name.to_lowercase().replace("armature", "");
            words.iter().any(|word| name.contains(word))
        };
        let (arm, leg) = (&["arm"], &["leg", "thigh"]);
        match () {
            () if has(name, &["hand", "wrist", "foot", "ankle"]) => Self::End,
            () if has(name, &["elbow", "forearm"]) || has(name, arm) && has(parent, arm) => Self::Elbow,
            () if has(name, &["knee", "calf", "shin"]) || has(name, leg) && has(parent, leg) => Self::Knee,
            () if has(name, &["arm", "shoulder"]) => Self::Shoulder,
            () if has(name, leg) || has(name, &["hip"]) && !has(name, &["hips"]) && !parent.is_empty() => Self::Hip,
            () if has(name, &["head", "neck"]) => Self::Head,
            () if has(name, &["spine", "chest", "torso", "pelvis", "hips", "abdomen"]) => Self::Spine,
            () => Self::Other,
        }
    }

    /// Whether a bone only bends the skin of its parent's limb, as the second half of a thigh or a collar bone does.
    #[cfg(feature = "mesh")]
    pub fn is_named_as_part_of(name: &str, parent: &str) -> bool {
        let lower = name.to_lowercase();
        let is_segment =
            name.strip_prefix(parent).is_some_and(|rest| rest.starts_with(".0")) && !lower.contains("spine");
        is_segment || ["twist", "clavicle", "collar"].iter().any(|word| lower.contains(word))
    }

    pub fn is_trunk(self) -> bool {
        matches!(self, Self::Spine | Self::Head)
    }
}

/// The default joint for a bone, in a figure that faces along `forward` at rest.
pub fn usual_joint(bone: &Bone, parent: &Bone, forward: Vec3) -> BoneJoint {
    let ball = |max_swing, max_twist| BoneJoint::Ball { max_swing, max_twist };
    let hinge = |towards: Vec3| {
        let bend = Quat::between(parent.direction, bone.direction).log();
        let (axis, bent) =
            if bend.length() > TELLING_BEND { (bend, bend.length()) } else { (bone.direction.cross(towards), 0.0) };
        let limits = [-bent, (FULL_BEND - bent).max(0.0)];
        let own = |axis: Vec3| BoneJoint::Hinge { axis: rotate(bone.rotation.conjugate(), axis), limits };
        axis.try_normalize().map(own)
    };
    let other = ball(0.8, 0.5);
    match bone.part {
        BodyPart::Spine => ball(0.45, 0.35),
        BodyPart::Head => ball(0.7, 0.8),
        BodyPart::Shoulder => ball(1.6, 0.8),
        BodyPart::Hip => ball(1.2, 0.4),
        BodyPart::End => ball(0.6, 0.3),
        BodyPart::Elbow => hinge(forward).unwrap_or(other),
        BodyPart::Knee => hinge(-forward).unwrap_or(other),
        BodyPart::Other => other,
    }
}
