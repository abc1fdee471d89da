//! Setting a ragdoll's limbs and joints for the coming step.

use std::f32::consts::PI;

use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use torsa::Rotation;

use super::conditions::Conditions;
use super::poses::parent_frame;
use crate::components::ragdoll::RagdollBlend;
use crate::debug::problems::Source;
use crate::ragdoll::*;
use crate::sync::disabling::AllowDisabled;
use crate::sync::frame::{Frame, compose, rotate};
use crate::sync::membership::Membership;
use crate::worlds::InWorld;
use crate::*;

/// If a limb would have to exceed this speed, in m/s, to follow the animation, all the limbs teleport there and push
/// nothing on the way.
const JUMP_SPEED: f32 = 60.0;
/// The weight of each step in the smoothed velocity that a limb keeps when it is released. Smoothing is needed because
/// frames and steps do not alternate.
const MOTION_FRACTION: f32 = 0.5;
/// The margin that limits leave when they widen to fit the animation, in rad.
const ROOM: f32 = 0.05;
/// The smallest change that a limb follows, in m or rad. A smaller one is rounding error, and would keep the ragdoll
/// awake.
const ROUNDING: f32 = 1e-5;

#[derive(QueryData)]
#[query_data(mutable)]
pub struct LimbParts {
    entity: Entity,
    limb: &'static mut Limb,
    kind: &'static mut RigidBody3d,
    position: &'static mut Position3d,
    rotation: &'static mut Rotation3d,
    velocity: &'static mut Velocity3d,
    spin: &'static mut AngularVelocity3d,
    center: &'static ComputedCenterOfMass3d,
    joint: Option<&'static mut Joint3d>,
}

/// Puts limbs in their ragdoll's world. They are not its descendants, so they must name the world themselves.
pub fn keep_limbs_in_world(ragdolls: Query<(Entity, &Limbs)>, membership: Membership, mut commands: Commands) {
    for (root, limbs) in &ragdolls {
        let world = membership.world_of(root);
        for limb in limbs.iter().filter(|&limb| membership.world_of(limb) != world) {
            match world {
                Some(world) => commands.entity(limb).try_insert(InWorld(world)),
                None => commands.entity(limb).try_remove::<InWorld>(),
            };
        }
    }
}

/// Takes the limbs of a ragdoll that is disabled or refused out of the world, since nothing would steer them.
pub fn suspend_limbs(
    mut ragdolls: Query<(Entity, &Ragdoll3d, &mut RagdollBlend, &Limbs, Option<&Name>), AllowDisabled>,
    enabled: Query<(), Without<PhysicsDisabled>>,
    mut problems: ResMut<PhysicsProblems>,
    mut commands: Commands,
) {
    for (root, ragdoll, mut blend, limbs, name) in &mut ragdolls {
        let outcome = ragdoll.check();
        let is_suspended = !enabled.contains(root) || outcome.is_err();
        match outcome {
            Ok(()) => problems.bypass_change_detection().clear(root, Source::Ragdoll),
            Err(error) => problems.report(root, Source::Ragdoll, name, error),
        }
        if blend.is_suspended != is_suspended {
            blend.is_suspended = is_suspended;
            for limb in limbs.iter() {
                commands.entity(limb).try_remove::<PhysicsDisabled>().try_insert_if(PhysicsDisabled, || is_suspended);
            }
        }
    }
}

/// The target pose of a limb's bone.
struct Target {
    limb: Entity,
    bone: Entity,
    /// The target as a local `Transform`, and in the world.
    local: Transform,
    world: Transform,
}

pub fn drive_limbs(
    mut ragdolls: Query<(Entity, &Ragdoll3d, &mut RagdollBlend, &Limbs)>,
    mut limbs: Query<LimbParts>,
    (bones, parents): (Query<&Transform>, Query<&ChildOf>),
    conditions: Conditions,
) {
    for (root, ragdoll, mut blend, own) in &mut ragdolls {
        let (dt, unit) = (conditions.dt(root), conditions.length_unit(root));
        if dt == 0.0 || blend.is_suspended {
            continue;
        }
        let is_animated = ragdoll.mode == RagdollMode::Animated;
        let change = dt / ragdoll.blend_time.abs();
        let power = (blend.power + if ragdoll.mode == RagdollMode::Limp { -change } else { change }).clamp(0.0, 1.0);
        blend.set_if_neq(RagdollBlend { power, is_animated, ..*blend });

        let mut order: Vec<_> =
            own.iter().flat_map(|limb| limbs.get(limb)).map(|parts| (parts.limb.depth, parts.entity)).collect();
        order.sort_unstable();
        let mut targets: Vec<Target> = Vec::new();
        let mut jumps = false;
        for &(_, entity) in order.iter() {
            let Ok(mut parts) = limbs.get_mut(entity) else { continue };
            let (limb, bone) = (parts.entity, parts.limb.bone);
            let parent = parent_frame(bone, &parents, |above| {
                let of_limb = targets.iter().find(|target| target.bone == above).map(|target| &target.local);
                of_limb.or(bones.get(above).ok()).copied().unwrap_or_default()
            });
            bones.get(bone).into_iter().for_each(|bone| parts.limb.note_animation(bone));
            let follows =
                is_animated || ragdoll.mode == RagdollMode::Powered && ragdoll.holds_root && parts.limb.is_root;
            parts.set_following(follows, change, &parent);
            let local = parts.limb.target();
            let world = parent.child(&local).0;
            jumps |= follows
                && world.translation.distance(parts.position.0) > JUMP_SPEED * unit * dt
                && !parts.limb.is_added();
            targets.push(Target { limb, bone, local, world });
        }

        for target in &targets {
            let Ok(mut parts) = limbs.get_mut(target.limb) else { continue };
            let parent = parts.joint.as_ref().and_then(|joint| targets.iter().find(|it| Some(it.limb) == joint.first));
            if let Some(parent) = parent.filter(|_| !is_animated) {
                parts.set_joint(&parent.world, &target.world, power, ragdoll.strength);
            }
            if jumps {
                (parts.position.0, parts.rotation.0) = (target.world.translation, target.world.rotation);
                (parts.velocity.0, parts.spin.0, parts.limb.motion) = default();
            } else if parts.limb.following.is_some() && !parts.limb.is_added() {
                parts.follow(&target.world, dt, unit);
            }
        }
    }
}

fn turn(angle: Vec3) -> Quat {
    <Quat as Rotation<_>>::exp(angle)
}

impl LimbPartsItem<'_, '_> {
    /// Makes the limb follow the animation, or releases it. `parent` is the frame of the bone's parent.
    fn set_following(&mut self, follows: bool, change: f32, parent: &Frame) {
        match (self.limb.following, follows) {
            (None, true) => {
                let (translation, rotation) = parent.localize(self.position.0, self.rotation.0);
                self.limb.physical = Transform { translation, rotation, ..self.limb.animated };
                self.limb.motion = [self.velocity.0, self.spin.0];
                self.limb.following = Some(0.0);
            }
            (Some(fraction), true) => self.limb.following = Some((fraction + change).min(1.0)),
            (Some(_), false) => {
                [self.velocity.0, self.spin.0] = self.limb.motion;
                self.limb.following = None;
            }
            (None, false) => {}
        }
        self.kind.set_if_neq(if follows { RigidBody3d::Kinematic } else { RigidBody3d::Dynamic });
    }

    fn follow(&mut self, target: &Transform, dt: f32, unit: f32) {
        let center = |position: Vec3, rotation: Quat| position + rotate(rotation, self.center.0);
        let shift = center(target.translation, target.rotation) - center(self.position.0, self.rotation.0);
        let angle = compose(target.rotation, self.rotation.conjugate()).log();
        let is_there = shift.length() < ROUNDING * unit && angle.length() < ROUNDING;
        let motion = if is_there { [Vec3::ZERO; 2] } else { [shift / dt, angle / dt] };
        self.velocity.set_if_neq(motion[0].into());
        self.spin.set_if_neq(motion[1].into());
        self.limb.motion = [0, 1].map(|part| self.limb.motion[part].lerp(motion[part], MOTION_FRACTION));
    }

    /// Sets the joint's motor and limits. As it loses power, limits that widened for the animation return to the
    /// joint's own.
    fn set_joint(&mut self, parent: &Transform, target: &Transform, power: f32, strength: f32) {
        let Some(joint) = &mut self.joint else { return };
        let Limb { mut frames, friction, torque, .. } = *self.limb;
        let [on_parent, on_own] = frames;
        let wanted = compose(compose(parent.rotation, on_parent).conjugate(), compose(target.rotation, on_own));
        let swing = Quat::between(Vec3::Z, rotate(wanted, Vec3::Z));
        let twist = compose(swing.conjugate(), wanted).log().z;
        let widened = |[min, max]: [f32; 2], angle: f32| {
            [min + power * (angle - ROOM - min).min(0.0), max + power * (angle + ROOM - max).max(0.0)]
        };
        let torque = friction + power * strength * torque;
        let is_powered = power * strength > 0.0;
        let kind = match self.limb.joint {
            BoneJoint::Ball { max_swing, max_twist } => {
                let [min, max] = widened([-max_twist, max_twist], twist);
                let motor = if is_powered {
                    BallMotor3d::rotation(wanted, torque)
                } else {
                    BallMotor3d::spin(Vec3::ZERO, torque)
                };
                let max_swing = Some(widened([0.0, max_swing], swing.log().length())[1].min(PI));
                JointKind3d::Ball { max_swing, twist: JointAxis::limited(min, max), motor: Some(motor) }
            }
            BoneJoint::Hinge { limits, .. } => {
                frames[0] = compose(on_parent, turn(swing.log() * power));
                let [min, max] = widened(limits, twist);
                let motor =
                    if is_powered { JointMotor::position(twist, torque) } else { JointMotor::speed(0.0, torque) };
                JointKind3d::Hinge(JointAxis::limited(min, max).with_motor(motor))
            }
        };
        let mut new = joint.clone();
        if power > 0.0 {
            // Bones with no limb move the joints below them.
            new = new
                .with_anchors(rotate(parent.rotation.conjugate(), target.translation - parent.translation), Vec3::ZERO);
        }
        (new.kind, new.rotations) = (kind, JointPlacement::Local(frames));
        joint.set_if_neq(new);
    }
}
