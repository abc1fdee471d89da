//! Spawning the limbs of a ragdoll.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use torsa::{Dim3, InputError, Rotation};

use super::anatomy::usual_joint;
use super::skeleton::{self, Bone, Places};
use crate::components::ragdoll::RagdollBlend;
use crate::debug::problems::Source;
use crate::ragdoll::*;
use crate::sync::State;
use crate::sync::frame::{compose, rotate};
use crate::*;

/// The density of water, in kg/m³.
const DENSITY: f32 = 1000.0;
/// No limb is lighter than this fraction of the mean, since great ratios make joints stretch.
const LEAST_MASS_FRACTION: f32 = 0.2;
/// The Earth's gravity, in m/s².
const GRAVITY: f32 = 9.81;
/// A joint's torque, as a multiple of the torque that holds a mass out at half the joint's reach. That mass is the
/// geometric mean of the mass that the joint carries and the whole ragdoll's.
const STRENGTH: f32 = 2.0;
/// A joint's friction torque, as a fraction of the torque that holds out the mass that it carries.
const FRICTION_FRACTION: f32 = 0.08;
/// The limbs' rolling resistance, which is high because flesh does not roll far.
const ROLLING_RESISTANCE: f32 = 0.2;
/// Two capsules never collide if, at rest, their axes are nearer than this multiple of the sum of their radii.
const TOUCHING_RATIO: f32 = 1.05;

#[cfg_attr(feature = "mesh", expect(clippy::too_many_arguments, reason = "it is a system"))]
pub fn build_ragdolls(
    mut ragdolls: Query<(Entity, &Ragdoll3d, &mut RagdollBlend), (Without<Limbs>, Without<PhysicsDisabled>)>,
    places: Places,
    wearers: Wearers,
    #[cfg(feature = "mesh")] skins: super::skin::Skins,
    state: Res<State<Dim3>>,
    conditions: super::conditions::Conditions,
    mut problems: ResMut<PhysicsProblems>,
    mut commands: Commands,
) {
    let mut waiting: Vec<_> = ragdolls.iter_mut().collect();
    waiting.sort_by_key(|(entity, ..)| state.records.get(entity).map(|record| record.serial));
    for (root, ragdoll, mut blend) in waiting {
        let bones = match ragdoll.bones[..] {
            #[cfg(feature = "mesh")]
            [] => skins.bones(root, &places),
            #[cfg(not(feature = "mesh"))]
            [] => Err(InputError::new(
                "ragdoll",
                "has no bones",
                "list some, or turn on the `mesh` feature of bevy_torsa",
            )),
            _ => skeleton::from_list(&ragdoll.bones, &places).map(Some),
        };
        let built = ragdoll.check().and(bones).and_then(|bones| {
            let Some(bones) = bones else { return Ok(()) };
            // Listed bones are measured in the world, and a skin in its own frame.
            let turn = if ragdoll.bones.is_empty() { Quat::IDENTITY } else { places.frame(root)?.0.rotation };
            let wearer = wearers.find(root, &bones, &places)?;
            Builder {
                root,
                wearer,
                ragdoll,
                bones: &bones,
                forward: rotate(turn, ragdoll.forward),
                unit: conditions.length_unit(root),
            }
            .spawn(&places, &mut commands)
        });
        match built {
            Ok(()) => problems.bypass_change_detection().clear(root, Source::Ragdoll),
            Err(error) => problems.report(root, Source::Ragdoll, places.name(root), error),
        }
        let power = f32::from(ragdoll.mode != RagdollMode::Limp);
        *blend =
            RagdollBlend { power, is_animated: true, is_suspended: false, given: Some((ragdoll.mass, ragdoll.layers)) };
    }
}

/// Hands an edit of a ragdoll's mass or layers on to its limbs. The joints' torques follow the mass.
pub fn follow_edits(
    mut ragdolls: Query<(Entity, &Ragdoll3d, &mut RagdollBlend, &Limbs), Changed<Ragdoll3d>>,
    mut limbs: Query<(&mut Limb, &mut Mass, &mut CollisionLayers, &Collider3d)>,
    conditions: super::conditions::Conditions,
) {
    for (root, ragdoll, mut blend, own) in ragdolls.iter_mut().filter(|it| it.1.check().is_ok()) {
        let Some((old_mass, old_layers)) = blend.given.replace((ragdoll.mass, ragdoll.layers)) else { continue };
        let unit = conditions.length_unit(root);
        let density = DENSITY / (unit * unit * unit);
        let parts = || own.iter().flat_map(|limb| limbs.get(limb));
        let as_water = || parts().map(|it| it.3.mass_properties(density).mass).sum();
        let scale = ragdoll.mass.unwrap_or_else(as_water) / parts().map(|it| it.1.0).sum::<f32>();
        for limb in own.iter() {
            let Ok((mut limb, mut mass, mut layers, _)) = limbs.get_mut(limb) else { continue };
            if ragdoll.mass != old_mass && scale.is_normal() {
                (mass.0, limb.torque, limb.friction) = (mass.0 * scale, limb.torque * scale, limb.friction * scale);
            }
            if ragdoll.layers != old_layers {
                *layers = ragdoll.layers;
            }
        }
    }
}

#[derive(SystemParam)]
pub struct Wearers<'w, 's> {
    bodies: Query<'w, 's, Option<&'static Children>, With<RigidBody3d>>,
    colliders: Query<'w, 's, &'static Collider3d>,
}

impl Wearers<'_, '_> {
    /// Finds the body on or above a ragdoll whose collider holds the root bone, as a character's capsule does. A level or a
    /// ship that the ragdoll only stands on is none.
    fn find(&self, root: Entity, bones: &[Bone], places: &Places) -> Result<Option<Entity>, InputError> {
        let Some(hips) = bones.iter().find(|bone| bone.parent.is_none()) else { return Ok(None) };
        let hips = places.frame(hips.entity)?.0.translation;
        let holds_hips = |part: Entity| {
            let (collider, frame) = self.colliders.get(part).ok().zip(places.frame(part).ok())?;
            Some(
                collider.at(Isometry3d::IDENTITY).project_point(frame.localize(hips, Quat::IDENTITY).0)?.distance < 0.0,
            )
        };
        let wears = |&body: &Entity| {
            let parts = self.bodies.get(body).map(|children| children.into_iter().flatten().copied().chain([body]));
            parts.is_ok_and(|mut parts| parts.any(|part| holds_hips(part) == Some(true)))
        };
        Ok([root].into_iter().chain(places.ancestors(root)?).find(wears))
    }
}

impl Ragdoll3d {
    pub(super) fn check(&self) -> Result<(), InputError> {
        let numbers = [("strength", self.strength), ("blend time", self.blend_time)];
        if let Some((field, value)) = numbers.into_iter().find(|(_, value)| !(0.0..=f32::MAX).contains(value)) {
            return Err(InputError::new(field, format!("is {value}"), "make it finite, and zero or greater"));
        }
        match self.mass.filter(|&mass| mass <= 0.0 || !mass.is_finite()) {
            Some(mass) => Err(InputError::new("ragdoll's mass", format!("is {mass}"), "make it greater than zero")),
            None => Ok(()),
        }
    }
}

impl BoneJoint {
    fn check(self, bone: Entity) -> Result<Self, InputError> {
        let is_sound = match self {
            Self::Ball { max_swing, max_twist } => {
                max_swing >= 0.0 && max_twist >= 0.0 && (max_swing + max_twist).is_finite()
            }
            Self::Hinge { axis, limits: [min, max] } => {
                axis.try_normalize().is_some() && min <= max && (max - min).is_finite()
            }
        };
        let remedy = "use finite angles, with the lesser limit first, and an axis that is not zero";
        is_sound
            .then_some(self)
            .ok_or_else(|| InputError::new("bone's joint", format!("on {bone} is {self:?}"), remedy))
    }
}

struct Builder<'a> {
    root: Entity,
    /// The body that wears the ragdoll, such as a character.
    wearer: Option<Entity>,
    ragdoll: &'a Ragdoll3d,
    bones: &'a [Bone],
    forward: Vec3,
    unit: f32,
}

impl Builder<'_> {
    /// Spawns the limbs and their joints, or nothing if it fails.
    fn spawn(&self, places: &Places, commands: &mut Commands) -> Result<(), InputError> {
        let bones = self.bones;
        let colliders: Vec<_> = bones.iter().map(collider).collect();
        colliders.iter().try_for_each(|collider| collider.check())?;
        let masses = self.masses(&colliders);
        let describe = |(index, bone): (usize, &Bone)| {
            let frame = places.frame(bone.entity)?.0.with_scale(Vec3::ONE);
            Ok((self.limb(index, &masses, places)?, frame))
        };
        let limbs = bones.iter().enumerate().map(describe).collect::<Result<Vec<_>, InputError>>()?;

        let entities: Vec<_> = bones.iter().map(|_| commands.spawn(LimbOf(self.root)).id()).collect();
        for (index, ((limb, frame), collider)) in limbs.into_iter().zip(colliders).enumerate() {
            let bone = &bones[index];
            let mut entity = commands.entity(entities[index]);
            if let Some(parent) = bone.parent {
                let anchor = rotate(bones[parent].rotation.conjugate(), bone.position - bones[parent].position);
                let mut joint = Joint3d::ball(entities[parent], entities[index]).with_anchors(anchor, Vec3::ZERO);
                joint.rotations = JointPlacement::Local(limb.frames);
                entity.insert(joint);
            }
            let surface = (self.ragdoll.layers, RollingResistance(ROLLING_RESISTANCE));
            entity.insert((limb, frame, RigidBody3d::Kinematic, collider, Mass(masses[index]), surface));
            if let Some(name) = places.name(bone.entity) {
                entity.insert(Name::new(format!("{name} (limb)")));
            }
        }
        let free = JointKind3d::Generic { slides: [JointAxis::FREE; 3], turns: [JointAxis::FREE; 3] };
        // A joint with no constraints only keeps its bodies from colliding.
        for (wearer, &limb) in self.wearer.into_iter().flat_map(|wearer| std::iter::repeat(wearer).zip(&entities)) {
            commands.spawn((ChildOf(limb), Joint3d::new(wearer, limb, free.clone())));
        }
        for (a, b) in (0..bones.len()).flat_map(|b| (0..b).map(move |a| (a, b))) {
            if bones[a].parent != Some(b) && bones[b].parent != Some(a) && touch(&bones[a], &bones[b]) {
                commands.spawn((ChildOf(entities[b]), Joint3d::new(entities[a], entities[b], free.clone())));
            }
        }
        Ok(())
    }

    fn masses(&self, colliders: &[Collider3d]) -> Vec<f32> {
        let density = DENSITY / (self.unit * self.unit * self.unit);
        let own = || colliders.iter().map(|collider| collider.mass_properties(density).mass);
        let total: f32 = own().sum();
        let raised = || own().map(|mass| mass.max(LEAST_MASS_FRACTION * total / colliders.len() as f32));
        let scale = self.ragdoll.mass.unwrap_or(total) / raised().sum::<f32>();
        raised().map(|mass| mass * scale).collect()
    }

    fn limb(&self, index: usize, masses: &[f32], places: &Places) -> Result<Limb, InputError> {
        let bones = self.bones;
        let bone = &bones[index];
        let parent = &bones[bone.parent.unwrap_or(index)];
        let joint = bone.joint.unwrap_or_else(|| usual_joint(bone, parent, self.forward)).check(bone.entity)?;
        let axis = match joint {
            BoneJoint::Ball { .. } => bone.direction,
            BoneJoint::Hinge { axis, .. } => rotate(bone.rotation, axis.normalize()),
        };
        let frame = Quat::between(Vec3::Z, axis);

        let hangs_on_it =
            |&other: &usize| std::iter::successors(Some(other), |&it| bones[it].parent).any(|it| it == index);
        let borne = || (0..bones.len()).filter(hangs_on_it);
        let mass: f32 = borne().map(|other| masses[other]).sum();
        let reach_of = |other: usize| {
            let (ends, radius) = bones[other].capsule;
            radius + ends.map(|end| end.distance(bone.position)).into_iter().fold(0.0, f32::max)
        };
        let torque_per_mass = GRAVITY * self.unit * 0.5 * borne().map(reach_of).fold(0.0, f32::max);
        let local = places.transforms.get(bone.entity).copied().unwrap_or_default();
        Ok(Limb {
            bone: bone.entity,
            depth: places.ancestors(bone.entity)?.len() as u32,
            is_root: bone.parent.is_none(),
            joint,
            frames: [parent, bone].map(|end| compose(end.rotation.conjugate(), frame)),
            torque: STRENGTH * (mass * masses.iter().sum::<f32>()).sqrt() * torque_per_mass,
            friction: FRICTION_FRACTION * mass * torque_per_mass,
            following: Some(1.0),
            animated: local,
            physical: local,
            shown: local,
            motion: default(),
        })
    }
}

/// A bone's collider, in the bone's frame.
fn collider(bone: &Bone) -> Collider3d {
    let [start, end] = bone.capsule.0.map(|end| rotate(bone.rotation.conjugate(), end - bone.position));
    if start == end {
        return Collider3d::compound([(start, Collider3d::sphere(bone.capsule.1))]);
    }
    Collider3d::segment(start, end).rounded(bone.capsule.1)
}

fn touch(a: &Bone, b: &Bone) -> bool {
    const PROJECTIONS: usize = 8;
    let nearest = |([start, end], _): ([Vec3; 2], f32), point: Vec3| {
        let fraction = (point - start).dot(end - start) / start.distance_squared(end).max(f32::MIN_POSITIVE);
        start.lerp(end, fraction.clamp(0.0, 1.0))
    };
    // Alternating projections between two convex sets converge to their closest points.
    let on_a = (0..PROJECTIONS).fold(a.capsule.0[0], |on_a, _| nearest(a.capsule, nearest(b.capsule, on_a)));
    on_a.distance(nearest(b.capsule, on_a)) < TOUCHING_RATIO * (a.capsule.1 + b.capsule.1)
}
