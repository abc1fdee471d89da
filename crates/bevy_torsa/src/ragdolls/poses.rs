//! Distinguishing the animation's pose from the ragdoll's own, and writing the limbs' poses to the bones.
//!
//! Both are in the bones' `Transform`s in turn. Whatever differs from what was last written there is the animation's.

use bevy::prelude::*;
use torsa::Rotation;

use crate::components::ragdoll::RagdollBlend;
use crate::ragdoll::{Limb, Limbs, Ragdoll3d};
use crate::sync::frame::{Frame, compose};

/// Bevy allows a cycle of parents, so a walk up the hierarchy ends after this many levels.
const MAX_DEPTH: usize = 256;

impl Limb {
    pub(super) fn note_animation(&mut self, bone: &Transform) {
        if bone.translation != self.shown.translation {
            self.animated.translation = bone.translation;
        }
        if bone.rotation != self.shown.rotation {
            self.animated.rotation = bone.rotation;
        }
        self.animated.scale = bone.scale;
        self.shown = *bone;
    }

    /// The bone's `Transform` that the limb should follow, or be driven towards.
    pub(super) fn target(&self) -> Transform {
        let fraction = self.following.unwrap_or(1.0);
        mix(&self.animated, &self.physical, 1.0 - fraction * fraction * (3.0 - 2.0 * fraction))
    }
}

/// Copies the animation into the limbs before a snapshot is saved, since a snapshot holds the limbs and not the bones.
pub fn note_animations(mut limbs: Query<&mut Limb>, bones: Query<&Transform>) {
    for mut limb in &mut limbs {
        bones.get(limb.bone).into_iter().for_each(|bone| limb.note_animation(bone));
    }
}

/// Resets the bones from the limbs after a snapshot is restored.
pub fn restore_bones(limbs: Query<&Limb>, mut bones: Query<&mut Transform>) {
    for limb in &limbs {
        bones.get_mut(limb.bone).into_iter().for_each(|mut bone| *bone = limb.shown);
    }
}

/// Interpolates translation and rotation, and keeps the scale of `from`.
fn mix(from: &Transform, to: &Transform, fraction: f32) -> Transform {
    let turn = compose(to.rotation, from.rotation.conjugate()).log();
    let rotation = compose(<Quat as Rotation<_>>::exp(turn * fraction), from.rotation);
    if fraction == 0.0 {
        *from
    } else {
        Transform { translation: from.translation.lerp(to.translation, fraction), rotation, ..*from }
    }
}

/// The frame of an entity's parent. `local` gives the `Transform` of each ancestor.
pub fn parent_frame(entity: Entity, parents: &Query<&ChildOf>, local: impl Fn(Entity) -> Transform) -> Frame {
    let above: Vec<_> = parents.iter_ancestors(entity).take(MAX_DEPTH).collect();
    above.into_iter().rev().fold(Frame::IDENTITY, |frame, ancestor| frame.child(&local(ancestor)))
}

pub fn show_limbs(
    ragdolls: Query<(&Ragdoll3d, &RagdollBlend, &Limbs)>,
    mut limbs: Query<(Entity, &mut Limb, &Transform)>,
    mut bones: Query<&mut Transform, Without<Limb>>,
    parents: Query<&ChildOf>,
    mut order: Local<Vec<(u32, Entity)>>,
) {
    for (ragdoll, blend, own) in ragdolls.iter().filter(|(_, blend, _)| !blend.is_suspended) {
        let weight = if ragdoll.weight >= 0.0 { ragdoll.weight.min(1.0) } else { 0.0 };
        order.clear();
        order.extend(own.iter().flat_map(|limb| limbs.get(limb)).map(|(entity, limb, _)| (limb.depth, entity)));
        order.sort_unstable();
        // Each bone is first put where its limb is, since the bones below it are placed relative to it.
        for &(_, entity) in order.iter() {
            let Ok((_, mut limb, body)) = limbs.get_mut(entity) else { continue };
            let parent = parent_frame(limb.bone, &parents, |above| bones.get(above).copied().unwrap_or_default());
            let Ok(mut bone) = bones.get_mut(limb.bone) else { continue };
            limb.note_animation(&bone);
            if !blend.is_animated {
                (bone.translation, bone.rotation) = parent.localize(body.translation, body.rotation);
            }
        }
        for &(_, entity) in order.iter() {
            let Ok((_, mut limb, _)) = limbs.get_mut(entity) else { continue };
            let Ok(mut bone) = bones.get_mut(limb.bone) else { continue };
            let full = if blend.is_animated { limb.target() } else { *bone };
            limb.shown = mix(&limb.animated, &full, if full == limb.animated { 0.0 } else { weight });
            bone.set_if_neq(limb.shown);
        }
    }
}
