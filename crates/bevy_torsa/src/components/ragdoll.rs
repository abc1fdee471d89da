//! A ragdoll, and its limbs.

use bevy::ecs::entity::MapEntities;
use bevy::prelude::*;

use crate::CollisionLayers;

/// Gives the skeleton below this entity bodies and joints, and has the bones follow them.
///
/// The limbs are entities of their own, listed in [`Limbs`], which go when this component does. They are made once, in
/// the first step that finds the skeleton loaded, from `forward` and `bones`. They do not collide with the body that the
/// ragdoll is on or below, such as a character.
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
    /// What moves it. It can change at any time.
    pub mode: RagdollMode,
    /// Multiplies the torque of a powered ragdoll's joints. At 1 they are about as strong as a person's.
    pub strength: f32,
    /// How far the bones go from the animation to the limbs, from 0 to 1.
    pub weight: f32,
    /// s. How long the joints take to gain or lose their power, and the limbs to rejoin the animation.
    pub blend_time: f32,
    /// Whether a powered ragdoll's root limb keeps to the animation. If not, nothing keeps its balance.
    pub holds_root: bool,
    /// kg, of all the limbs. `None` gives them the density of water.
    pub mass: Option<f32>,
    /// The layers of the limbs.
    pub layers: CollisionLayers,
    /// The way that the figure faces at rest, which tells how a straight knee bends. By default +z, as in glTF.
    pub forward: Vec3,
    /// The bones that get a limb. With none, they are chosen from the skinned meshes, which needs the `mesh` feature.
    #[entities]
    pub bones: Vec<RagdollBone>,
}

impl Default for Ragdoll3d {
    fn default() -> Self {
        Self::from_bones([])
    }
}

impl Ragdoll3d {
    /// With a limb for each of these, whose present pose counts as the one of rest.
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

    /// In this mode from the start.
    pub fn with_mode(self, mode: RagdollMode) -> Self {
        Self { mode, ..self }
    }

    /// With this mass in all, in kg.
    pub fn with_mass(self, mass: f32) -> Self {
        Self { mass: Some(mass), ..self }
    }

    /// With its limbs in these layers.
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
    /// They are dynamic, and motors drive their joints towards the animation.
    Powered,
    /// They are dynamic, and their joints have only a little friction.
    Limp,
}

/// A bone that is to have a limb. What is `None` is found from its place among the others and from its `Name`.
#[derive(Clone, Copy, Debug, PartialEq, MapEntities, Reflect)]
#[type_path = "bevy_torsa"]
#[non_exhaustive]
pub struct RagdollBone {
    /// Its origin is its joint.
    #[entities]
    pub entity: Entity,
    /// The bone that it is joined to. By default the nearest one above it.
    #[entities]
    pub parent: Option<Entity>,
    /// m along its own axes, whatever its scale. Its far end.
    pub tip: Option<Vec3>,
    /// m, of its capsule.
    pub radius: Option<f32>,
    /// How it can turn on its parent.
    pub joint: Option<BoneJoint>,
}

impl RagdollBone {
    /// With all else left to be found.
    pub fn new(entity: Entity) -> Self {
        Self { entity, parent: None, tip: None, radius: None, joint: None }
    }

    /// Joined to this bone.
    pub fn with_parent(self, parent: Entity) -> Self {
        Self { parent: Some(parent), ..self }
    }

    /// As a capsule that reaches to this point along its own axes.
    pub fn with_shape(self, tip: Vec3, radius: f32) -> Self {
        Self { tip: Some(tip), radius: Some(radius), ..self }
    }

    /// Turning in this way.
    pub fn with_joint(self, joint: BoneJoint) -> Self {
        Self { joint: Some(joint), ..self }
    }
}

/// How a limb can turn from its pose of rest, in radians. A powered one goes beyond that where the animation does.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[type_path = "bevy_torsa"]
#[non_exhaustive]
pub enum BoneJoint {
    /// As a shoulder.
    Ball {
        /// From its direction of rest.
        max_swing: f32,
        /// Each way about its length.
        max_twist: f32,
    },
    /// As a knee.
    Hinge {
        /// In the bone's own frame.
        axis: Vec3,
        /// The least and the greatest angle.
        limits: [f32; 2],
    },
}

/// On a limb: the ragdoll that it is of.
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

/// A rigid body that stands for a bone, with its joint to its parent. Push it, or cast against it, as any other.
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[type_path = "bevy_torsa"]
#[reflect(Component, Clone, Debug, PartialEq)]
pub struct Limb {
    #[entities]
    pub(crate) bone: Entity,
    /// How many entities are above the bone.
    pub(crate) depth: u32,
    pub(crate) is_root: bool,
    /// How it can turn on its parent. The plugin makes its `Joint3d` from this.
    pub joint: BoneJoint,
    /// Of the joint, in the parent limb's frame and in its own.
    pub(crate) frames: [Quat; 2],
    /// N m, of its joint at a strength of 1.
    pub torque: f32,
    /// N m, of its joint when it is limp.
    pub friction: f32,
    /// While it is kinematic, how far it has come from where physics left it, at 0, to the animation, at 1.
    pub(crate) following: Option<f32>,
    /// The bone's `Transform`: as the animation has it, as physics left it, and as it was last written.
    pub(crate) animated: Transform,
    pub(crate) physical: Transform,
    pub(crate) shown: Transform,
    /// Its velocity and its spin over the last few steps of following the animation.
    pub(crate) motion: [Vec3; 2],
}

impl Limb {
    /// The bone that it stands for.
    pub fn bone(&self) -> Entity {
        self.bone
    }
}

/// How far a ragdoll has come between its modes.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[type_path = "bevy_torsa"]
#[reflect(Component, Default, Clone, Debug, PartialEq)]
pub struct RagdollBlend {
    /// From 0, limp, to 1.
    pub power: f32,
    /// As of the last step.
    pub is_animated: bool,
    /// Whether its limbs are out of the world, since it is disabled or refused.
    pub is_suspended: bool,
    /// The mass and the layers that the limbs were last given.
    #[reflect(ignore, clone)]
    pub given: Option<(Option<f32>, CollisionLayers)>,
}
