//! A ragdoll, and its limbs.

use bevy::ecs::entity::MapEntities;
use bevy::prelude::*;

use crate::CollisionLayers;

/// Gives the skeleton below this entity bodies and joints, and makes the bones follow them.
///
/// The limbs are entities of their own, listed in [`Limbs`], and are despawned when this component is removed. They are
/// made once, in the first step that finds the skeleton loaded, from `forward` and `bones`. They do not collide with
/// a body on or above the ragdoll whose collider holds the root bone, as a character's capsule does.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_torsa::ragdoll::*;
/// fn load(assets: Res<AssetServer>, mut commands: Commands) {
///     let ragdoll = Ragdoll3d::default().with_mode(RagdollMode::Powered);
///     commands.spawn((WorldAssetRoot(assets.load("hero.glb#Scene0")), ragdoll));
/// }
/// # bevy::ecs::system::assert_is_system(load);
/// ```
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[type_path = "bevy_torsa"]
#[reflect(Component, Default, Clone, Debug, PartialEq)]
#[require(Transform, RagdollBlend)]
#[non_exhaustive]
pub struct Ragdoll3d {
    /// What moves the ragdoll. The mode can change at any time.
    pub mode: RagdollMode,
    /// Multiplies the torque of a powered ragdoll's joints. At 1 they are about as strong as a person's.
    pub strength: f32,
    /// The blend weight of the bones, from 0 for the animation to 1 for the limbs.
    pub weight: f32,
    /// The time that the joints take to gain or lose their power, and the limbs to rejoin the animation, in s.
    pub blend_time: f32,
    /// Whether a powered ragdoll's root limb follows the animation. If not, nothing balances the ragdoll.
    pub holds_root: bool,
    /// The total mass of the limbs, in kg. `None` gives them the density of water.
    pub mass: Option<f32>,
    /// The layers of the limbs.
    pub layers: CollisionLayers,
    /// The direction that the figure faces at rest, which decides how a straight knee bends. The default is +z, as in
    /// glTF.
    pub forward: Vec3,
    /// The bones that get a limb. If the list is empty, they are chosen from the skinned meshes, which needs the `mesh`
    /// feature.
    #[entities]
    pub bones: Vec<RagdollBone>,
}

impl Default for Ragdoll3d {
    fn default() -> Self {
        Self::from_bones([])
    }
}

impl Ragdoll3d {
    /// Creates a ragdoll with a limb for each of these bones. Their current pose is taken as the rest pose.
    pub fn from_bones(bones: impl IntoIterator<Item = RagdollBone>) -> Self {
        Self {
            mode: default(),
            strength: 1.0,
            weight: 1.0,
            blend_time: 0.25,
            holds_root: true,
            mass: None,
            layers: default(),
            forward: Vec3::Z,
            bones: bones.into_iter().collect(),
        }
    }

    /// Sets the initial mode.
    pub fn with_mode(self, mode: RagdollMode) -> Self {
        Self { mode, ..self }
    }

    /// Sets the total mass, in kg.
    pub fn with_mass(self, mass: f32) -> Self {
        Self { mass: Some(mass), ..self }
    }

    /// Sets the limbs' collision layers.
    pub fn with_layers(self, layers: CollisionLayers) -> Self {
        Self { layers, ..self }
    }
}

/// What moves a ragdoll. The animation is whatever writes the bones' `Transform`s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[type_path = "bevy_torsa"]
#[non_exhaustive]
pub enum RagdollMode {
    /// The limbs are kinematic, and follow the animation.
    #[default]
    Animated,
    /// The limbs are dynamic, and motors drive their joints towards the animation.
    Powered,
    /// The limbs are dynamic, and their joints have only a little friction.
    Limp,
}

/// A bone that should have a limb. Fields that are `None` are derived from its place in the skeleton and its `Name`.
#[derive(Clone, Copy, Debug, PartialEq, MapEntities, Reflect)]
#[type_path = "bevy_torsa"]
#[non_exhaustive]
pub struct RagdollBone {
    /// The bone's entity, whose origin is the position of the joint.
    #[entities]
    pub entity: Entity,
    /// The bone that this one is joined to. The default is the nearest one above it.
    #[entities]
    pub parent: Option<Entity>,
    /// The bone's far end, in m along its local axes, whatever its scale.
    pub tip: Option<Vec3>,
    /// The radius of the limb's capsule, in m.
    pub radius: Option<f32>,
    /// How the bone can rotate relative to its parent.
    pub joint: Option<BoneJoint>,
}

impl RagdollBone {
    /// Creates a bone whose other fields are all derived.
    pub fn new(entity: Entity) -> Self {
        Self { entity, parent: None, tip: None, radius: None, joint: None }
    }

    /// Sets the bone that this one is joined to.
    pub fn with_parent(self, parent: Entity) -> Self {
        Self { parent: Some(parent), ..self }
    }

    /// Sets the capsule's radius, and its far end along the bone's local axes.
    pub fn with_shape(self, tip: Vec3, radius: f32) -> Self {
        Self { tip: Some(tip), radius: Some(radius), ..self }
    }

    /// Sets the joint.
    pub fn with_joint(self, joint: BoneJoint) -> Self {
        Self { joint: Some(joint), ..self }
    }
}

/// How a limb can rotate from its rest pose, in radians. A powered limb exceeds the limits where the animation does.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[type_path = "bevy_torsa"]
#[non_exhaustive]
pub enum BoneJoint {
    /// A ball joint, such as a shoulder.
    Ball {
        /// The greatest swing from the rest direction.
        max_swing: f32,
        /// The greatest twist each way about the limb's length.
        max_twist: f32,
    },
    /// A hinge, such as a knee.
    Hinge {
        /// The hinge's axis, in the bone's local frame.
        axis: Vec3,
        /// The least and the greatest angle.
        limits: [f32; 2],
    },
}

/// The ragdoll that a limb belongs to.
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[type_path = "bevy_torsa"]
#[reflect(Component, Clone, Debug, PartialEq)]
#[relationship(relationship_target = Limbs)]
pub struct LimbOf(#[entities] pub Entity);

/// The limbs of the ragdoll on this entity, once they have been made.
#[derive(Component, Debug, Default, Deref, Reflect)]
#[type_path = "bevy_torsa"]
#[reflect(Component, Default, Debug)]
#[relationship_target(relationship = LimbOf, linked_spawn)]
pub struct Limbs(Vec<Entity>);

/// A rigid body that stands for a bone, with its joint to its parent. Push it, or cast against it, like any other body.
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[type_path = "bevy_torsa"]
#[reflect(Component, Clone, Debug, PartialEq)]
pub struct Limb {
    #[entities]
    pub(crate) bone: Entity,
    /// How many entities are above the bone.
    pub(crate) depth: u32,
    pub(crate) is_root: bool,
    /// How the limb can rotate relative to its parent. The plugin builds the limb's `Joint3d` from this.
    pub joint: BoneJoint,
    /// The rotations of the joint's frames, in the parent limb's frame and in this limb's.
    pub(crate) frames: [Quat; 2],
    /// The joint's torque at a strength of 1, in N m.
    pub torque: f32,
    /// The joint's friction torque when the ragdoll is limp, in N m.
    pub friction: f32,
    /// A kinematic limb's progress from the pose that physics left it in, at 0, to the animation, at 1.
    pub(crate) following: Option<f32>,
    /// The bone's `Transform`: as the animation has it, as physics left it, and as it was last written.
    pub(crate) animated: Transform,
    pub(crate) physical: Transform,
    pub(crate) shown: Transform,
    /// The limb's linear and angular velocity over the last few steps of following the animation.
    pub(crate) motion: [Vec3; 2],
}

impl Limb {
    /// The bone that the limb stands for.
    pub fn bone(&self) -> Entity {
        self.bone
    }
}

/// The progress of a ragdoll's blend between modes.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[type_path = "bevy_torsa"]
#[reflect(Component, Default, Clone, Debug, PartialEq)]
pub struct RagdollBlend {
    /// The power of the joints, from 0 for limp to 1.
    pub power: f32,
    /// Whether the ragdoll was animated in the last step.
    pub is_animated: bool,
    /// Whether the limbs are out of the simulation, because the ragdoll is disabled or was refused.
    pub is_suspended: bool,
    /// The mass and the layers that the limbs were last given.
    #[reflect(ignore, clone)]
    pub given: Option<(Option<f32>, CollisionLayers)>,
}
