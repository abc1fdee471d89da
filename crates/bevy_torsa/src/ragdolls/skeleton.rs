//! The bones of a ragdoll at rest, each with a capsule, from a list.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use torsa::InputError;

use super::anatomy::BodyPart;
use crate::ragdoll::{BoneJoint, RagdollBone};
use crate::sync::frame::{Frame, rotate};

/// The most bones in a list, and the most entities above one.
const MAX_BONES: usize = 256;
/// A bone with nothing below it has this fraction of the length of the one above.
const END_FRACTION: f32 = 0.6;
/// A radius is this fraction of its bone's length, and within these fractions of the skeleton's size. A trunk has the
/// largest.
const RADIUS_FRACTION: f32 = 0.18;
const RADIUS_RANGE: [f32; 2] = [0.025, 0.07];

/// A bone at rest. Every vector is in one frame, which is the world's or the mesh's.
#[derive(Clone)]
pub struct Bone {
    pub entity: Entity,
    pub parent: Option<usize>,
    pub part: BodyPart,
    pub position: Vec3,
    pub rotation: Quat,
    /// The direction that the bone points in.
    pub direction: Vec3,
    /// The ends of the capsule's axis, and its radius.
    pub capsule: ([Vec3; 2], f32),
    pub joint: Option<BoneJoint>,
}

/// Reads where entities are.
#[derive(SystemParam)]
pub struct Places<'w, 's> {
    pub transforms: Query<'w, 's, &'static Transform>,
    parents: Query<'w, 's, &'static ChildOf>,
    names: Query<'w, 's, &'static Name>,
}

pub fn has_loop() -> InputError {
    InputError::new("skeleton", "has a loop", "give it one root, and each other bone a parent that is nearer to that")
}

impl Places<'_, '_> {
    /// An entity's ancestors, nearest first.
    pub fn ancestors(&self, entity: Entity) -> Result<Vec<Entity>, InputError> {
        let parent = |&entity: &Entity| self.parents.get(entity).ok().map(ChildOf::parent);
        let all: Vec<_> = std::iter::successors(parent(&entity), parent).take(MAX_BONES + 1).collect();
        if all.len() > MAX_BONES { Err(has_loop()) } else { Ok(all) }
    }

    /// An entity's frame in the world.
    pub fn frame(&self, entity: Entity) -> Result<Frame, InputError> {
        let lacking = || InputError::new("bone", format!("{entity} has no Transform"), "name an entity that has one");
        let own = self.transforms.get(entity).map_err(|_| lacking())?;
        let above = self.ancestors(entity)?.into_iter().rev().flat_map(|above| self.transforms.get(above));
        Ok(above.chain([own]).fold(Frame::IDENTITY, |frame, local| frame.child(local)))
    }

    pub fn name(&self, entity: Entity) -> Option<&Name> {
        self.names.get(entity).ok()
    }

    pub fn part(&self, entity: Entity, parent: Option<Entity>) -> BodyPart {
        let name = |entity: Option<Entity>| entity.and_then(|entity| self.name(entity)).map_or("", Name::as_str);
        BodyPart::named(name(Some(entity)), name(parent))
    }
}

pub fn from_list(list: &[RagdollBone], places: &Places) -> Result<Vec<Bone>, InputError> {
    if list.len() > MAX_BONES {
        return Err(InputError::new("skeleton", format!("has {} bones", list.len()), "list at most 256"));
    }
    let place_of = |entity: Entity| list.iter().position(|bone| bone.entity == entity);
    let mut frames = Vec::new();
    let mut parents = Vec::new();
    for (index, bone) in list.iter().enumerate() {
        if place_of(bone.entity) != Some(index) {
            return Err(InputError::new("bone", format!("{} is listed twice", bone.entity), "list it once"));
        }
        let stranger = |parent| InputError::new("bone's parent", format!("{parent} is not listed"), "list it too");
        frames.push(places.frame(bone.entity)?);
        parents.push(match bone.parent {
            Some(parent) => Some(place_of(parent).ok_or_else(|| stranger(parent))?),
            None => places.ancestors(bone.entity)?.into_iter().find_map(place_of),
        });
    }
    if (0..list.len()).any(|start| std::iter::successors(Some(start), |&it| parents[it]).nth(list.len()).is_some()) {
        return Err(has_loop());
    }

    let position = |index: usize| frames[index].0.translation;
    let tip = |index: usize| {
        let children = || (0..list.len()).filter(|&child| parents[child] == Some(index)).map(position);
        let Transform { translation, rotation, scale } = frames[index].0;
        match (list[index].tip, children().count(), parents[index]) {
            (Some(tip), ..) => translation + rotate(rotation, tip * scale.signum()),
            (None, 0, Some(parent)) => translation + (translation - position(parent)) * END_FRACTION,
            (None, 0, None) => translation,
            (None, count, _) => children().sum::<Vec3>() / count as f32,
        }
    };
    let size = size_of_points((0..list.len()).flat_map(|index| [position(index), tip(index)]));
    let bone = |(index, listed): (usize, &RagdollBone)| {
        let part = places.part(listed.entity, parents[index].map(|parent| list[parent].entity));
        let (start, span) = (position(index), tip(index) - position(index));
        let is_trunk =
            part.is_trunk() || parents[index].is_none() && list.len() > 1 && span.length() < RADIUS_RANGE[1] * size;
        let fitting = (RADIUS_FRACTION * span.length()).max(RADIUS_RANGE[0] * size).min(RADIUS_RANGE[1] * size);
        let radius = listed.radius.unwrap_or(if is_trunk { RADIUS_RANGE[1] * size } else { fitting });
        if radius <= 0.0 || !radius.is_finite() || !span.is_finite() {
            let problem = format!("{} has a radius of {radius} and a length of {}", listed.entity, span.length());
            return Err(InputError::new("bone", problem, "give it a finite tip, and a radius greater than zero"));
        }
        let direction = span.normalize_or(Vec3::Y);
        let inset = direction * radius.min(span.length()) * 0.5;
        Ok(Bone {
            entity: listed.entity,
            parent: parents[index],
            part,
            position: start,
            rotation: frames[index].0.rotation,
            direction,
            capsule: ([start + inset, start + span - inset], radius),
            joint: listed.joint,
        })
    };
    list.iter().enumerate().map(bone).collect()
}

/// The longest side of the points' bounding box.
pub fn size_of_points(points: impl Iterator<Item = Vec3>) -> f32 {
    let (min, max) = points.fold((Vec3::MAX, Vec3::MIN), |(min, max), point| (min.min(point), max.max(point)));
    (max - min).max_element().max(0.0)
}
