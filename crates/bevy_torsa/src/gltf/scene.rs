//! Giving the entities of a loaded scene their bodies and joints.

use std::collections::BTreeMap;

use bevy::prelude::*;
use serde::de::DeserializeOwned;

use super::handler::PhysicsFile;
use super::schema::{self, Fault, Motion, NodeJoint};
use super::{GltfLayers, GltfVelocity, joint_kinds};
use crate::body::Animated;
use crate::sync::frame::{Frame, compose};
use crate::*;

pub struct SceneBuilder<'a> {
    pub file: &'a mut PhysicsFile,
    pub layers: &'a GltfLayers,
    /// The scene's entities, by node index.
    pub entities: &'a BTreeMap<usize, Entity>,
    pub root: Entity,
    pub world: &'a mut World,
    pub faults: BTreeMap<usize, Vec<Fault>>,
}

impl SceneBuilder<'_> {
    /// Returns what was left out or changed, by node.
    pub fn build(mut self) -> BTreeMap<usize, Vec<Fault>> {
        self.add_each("motion", Self::add_motion);
        self.add_each("collider", Self::add_collider);
        self.add_each("trigger", Self::add_trigger);
        self.add_each("joint", Self::add_joint);
        self.faults
    }

    fn add_each<T: DeserializeOwned>(&mut self, key: &str, add: fn(&mut Self, usize, T) -> Result<(), Fault>) {
        for &node in self.entities.keys() {
            let Some(part) = self.file.nodes.get(&node).and_then(|parts| parts.get(key)) else { continue };
            if let Err(fault) = schema::parse(part).and_then(|part| add(self, node, part)) {
                self.note(node, format!("its {key} is left out: {fault}"));
            }
        }
    }

    pub(super) fn note(&mut self, node: usize, fault: Fault) {
        self.faults.entry(node).or_default().push(fault);
    }

    /// The entity and then its ancestors.
    pub(super) fn lineage(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        std::iter::successors(Some(entity), |&entity| self.world.get::<ChildOf>(entity).map(ChildOf::parent))
    }

    /// An entity's frame, composed from `top`, whose frame is `base`, or from the scene's root.
    pub(super) fn frame(&self, entity: Entity, top: Option<Entity>, base: Frame) -> Frame {
        let chain: Vec<_> = self.lineage(entity).take_while(|&above| Some(above) != top).collect();
        chain
            .into_iter()
            .rev()
            .filter_map(|entity| self.world.get(entity))
            .fold(base, |frame, local| frame.child(local))
    }

    pub(super) fn scale(&self, entity: Entity) -> Vec3 {
        self.frame(entity, None, Frame::IDENTITY).0.scale
    }

    fn add_motion(&mut self, node: usize, motion: Motion) -> Result<(), Fault> {
        let scale = self.scale(self.entities[&node]);
        let mut body = self.world.entity_mut(self.entities[&node]);
        body.insert(if motion.is_kinematic { RigidBody3d::Kinematic } else { RigidBody3d::Dynamic });
        if motion.is_kinematic && self.file.animated.contains(&node) {
            body.insert(Animated);
        }
        motion.mass.map(|mass| body.insert(Mass(mass)));
        motion.center_of_mass.map(|center| body.insert(CenterOfMass3d(Vec3::from(center) * scale)));
        motion.gravity_factor.map(|factor| body.insert(GravityScale(factor)));
        if let Some(moments) = motion.inertia_diagonal {
            let axes =
                Mat3::from_quat(motion.inertia_orientation.map(Quat::from_array).unwrap_or_default().normalize());
            body.insert(Inertia3d(axes * Mat3::from_diagonal(moments.into()) * axes.transpose()));
        }
        let [linear, angular] = [motion.linear_velocity, motion.angular_velocity].map(Vec3::from);
        if [linear, angular] != [Vec3::ZERO; 2] {
            body.insert(GltfVelocity { linear, angular });
        }
        Ok(())
    }

    /// The body that a joint's node is on. A node of the static level is given a static body, so that the joint moves
    /// with the scene.
    fn body_for(&mut self, node: Entity) -> Entity {
        let is_moving =
            |&entity: &Entity| self.world.get(entity).is_some_and(|&kind: &RigidBody3d| kind != RigidBody3d::Static);
        if let Some(body) = self.lineage(node).find(is_moving) {
            return body;
        }
        let mount =
            self.lineage(node).find(|&entity| self.world.entity(entity).contains::<Collider3d>()).unwrap_or(node);
        self.world.entity_mut(mount).insert(RigidBody3d::Static).id()
    }

    fn add_joint(&mut self, node: usize, joint: NodeJoint) -> Result<(), Fault> {
        let missing = || format!("its connected node, {}, is not in the scene", joint.connected_node);
        let ends = [self.entities[&node], *self.entities.get(&joint.connected_node).ok_or_else(missing)?];
        let mut faults = Vec::new();
        let kinds = joint_kinds::of(&schema::entry(&self.file.lists, "physicsJoints", joint.joint)?, &mut faults)?;
        faults.into_iter().for_each(|fault| self.note(node, fault));
        let bodies = ends.map(|end| self.body_for(end));
        if bodies[0] == bodies[1] {
            return Err("both its nodes are on one body".into());
        }
        let frames = [0, 1].map(|side| {
            let scale = self.scale(bodies[side]);
            let frame = self.frame(ends[side], Some(bodies[side]), Frame(Transform::from_scale(scale))).0;
            (frame.translation / scale, frame.rotation)
        });
        let name = self.world.get::<Name>(ends[0]).map_or("", Name::as_str).to_owned() + " joint";
        for (kind, turn) in kinds {
            let mut made = Joint3d::new(bodies[0], bodies[1], kind).with_anchors(frames[0].0, frames[1].0);
            made.rotations = JointPlacement::Local(frames.map(|frame| compose(frame.1, turn)));
            made.bodies_collide = joint.enable_collision;
            self.world.spawn((made, Name::new(name.clone()), ChildOf(self.root)));
        }
        Ok(())
    }
}
