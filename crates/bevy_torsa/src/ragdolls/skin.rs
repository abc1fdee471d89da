//! The bones of a ragdoll at rest, each with a capsule, from skinned meshes.
//!
//! A rig has far more bones than a ragdoll wants. Fingers, twist bones and most of a spine are made part of the limb
//! above.

use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::system::SystemParam;
use bevy::mesh::VertexAttributeValues;
use bevy::mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes};
use bevy::prelude::*;
use bevy::world_serialization::{WorldInstance, WorldInstanceSpawner};
use torsa::{Dim3, InputError, Tensor};

use super::anatomy::BodyPart;
use super::skeleton::{Bone, Places, size_of_points};
use crate::sync::frame::rotate;

// The lengths below are fractions of the figure's size.
/// A bone gets no limb if the vertices that it and its descendants move span less than this. A hand is 0.1.
const LEAST_LIMB: f32 = 0.08;
/// In a run of bones that are shorter than `LEAST_LIMB`, limbs start this far apart.
const RUN_SPACING: f32 = 0.12;
/// A side branch that starts this near to its parent's own line only twists the skin.
const TWIST_DISTANCE: f32 = 0.02;
/// A bone with no vertices is the root limb only if it is this near to the middle, as hips are and the floor is not.
const HUB_DISTANCE: f32 = 0.25;
const LEAST_RADIUS: f32 = 0.01;
/// The ends of a capsule's axis are this fraction of its radius short of the farthest vertices.
const INSET_FRACTION: f32 = 0.8;

#[derive(SystemParam)]
pub struct Skins<'w, 's> {
    children: Query<'w, 's, &'static Children>,
    skinned: Query<'w, 's, (&'static SkinnedMesh, &'static Mesh3d)>,
    scenes: Query<'w, 's, Option<&'static WorldInstance>, With<WorldAssetRoot>>,
    meshes: Option<Res<'w, Assets<Mesh>>>,
    bindposes: Option<Res<'w, Assets<SkinnedMeshInverseBindposes>>>,
    spawner: Option<Res<'w, WorldInstanceSpawner>>,
}

/// A bone of the rig, in the pose that the mesh was bound in.
struct RigBone {
    entity: Entity,
    rest: Transform,
    parent: Option<usize>,
    /// The vertices in which this bone has the greatest weight.
    vertices: Vec<Vec3>,
    /// The bounding box of this bone's vertices and those of its descendants.
    bounds: [Vec3; 2],
    /// The child whose branch moves the largest extent of the mesh.
    main_child: Option<usize>,
}

impl RigBone {
    fn reach(&self) -> f32 {
        (self.bounds[1] - self.bounds[0]).max_element().max(0.0)
    }
}

impl Skins<'_, '_> {
    /// Chooses bones from the skinned meshes below `root`. Returns `None` while something is still loading.
    pub fn bones(&self, root: Entity, places: &Places) -> Result<Option<Vec<Bone>>, InputError> {
        places.ancestors(root)?;
        let below: Vec<_> = self.children.iter_descendants(root).chain([root]).collect();
        let is_ready = |instance: Option<&WorldInstance>| {
            instance.zip(self.spawner.as_ref()).is_some_and(|(instance, spawner)| spawner.instance_is_ready(**instance))
        };
        if !below.iter().flat_map(|&entity| self.scenes.get(entity)).all(is_ready) {
            return Ok(None);
        }
        let mut rig: Vec<RigBone> = Vec::new();
        let mut indices = EntityHashMap::default();
        for (skin, mesh) in below.iter().flat_map(|&entity| self.skinned.get(entity)) {
            let mesh = self.meshes.as_ref().and_then(|all| all.get(mesh));
            let bindposes = self.bindposes.as_ref().and_then(|all| all.get(&skin.inverse_bindposes));
            let Some((mesh, bindposes)) = mesh.zip(bindposes) else { return Ok(None) };
            let mut own = Vec::new();
            for (&entity, inverse) in skin.joints.iter().zip(bindposes.iter()) {
                let rest = Transform::from_matrix(inverse.inverse());
                let bone = RigBone {
                    entity,
                    rest,
                    parent: None,
                    vertices: Vec::new(),
                    bounds: [Vec3::MAX, Vec3::MIN],
                    main_child: None,
                };
                own.push(*indices.entry(entity).or_insert_with(|| {
                    rig.push(bone);
                    rig.len() - 1
                }));
            }
            for (joint, position) in read_vertices(mesh)? {
                own.get(joint).into_iter().for_each(|&index| rig[index].vertices.push(position));
            }
        }
        let Some(first) = rig.iter().find(|bone| !bone.vertices.is_empty()) else {
            return Err(InputError::new("ragdoll", "has no skinned mesh below it", "give it one, or list its bones"));
        };

        let scale = places.frame(first.entity)?.0.scale.abs().max_element() / first.rest.scale.abs().max_element();
        let mut order = Vec::new();
        for (index, bone) in rig.iter_mut().enumerate() {
            let ancestors = places.ancestors(bone.entity)?;
            bone.parent = ancestors.iter().find_map(|ancestor| indices.get(ancestor).copied());
            bone.rest.translation *= scale;
            bone.vertices.iter_mut().for_each(|vertex| *vertex *= scale);
            order.push((ancestors.len(), index));
        }
        order.sort_unstable();
        let order: Vec<_> = order.into_iter().map(|(_, index)| index).collect();
        measure_branches(&mut rig, &order);
        let bones = choose_limbs(&rig, &order, places);
        let unusable =
            || InputError::new("skinned mesh", "has no bone that moves enough of it", "list the ragdoll's bones");
        if bones.is_empty() { Err(unusable()) } else { Ok(Some(bones)) }
    }
}

/// A mesh's vertices, each with the joint that has the greatest weight in it.
fn read_vertices(mesh: &Mesh) -> Result<impl Iterator<Item = (usize, Vec3)>, InputError> {
    use VertexAttributeValues::{Float32x3, Float32x4, Uint16x4};
    let attributes = [Mesh::ATTRIBUTE_POSITION, Mesh::ATTRIBUTE_JOINT_INDEX, Mesh::ATTRIBUTE_JOINT_WEIGHT];
    let [Ok(Float32x3(positions)), Ok(Uint16x4(joints)), Ok(Float32x4(weights))] =
        attributes.map(|it| mesh.try_attribute(it))
    else {
        let remedy = "give it some, and keep it with RenderAssetUsages::MAIN_WORLD";
        return Err(InputError::new("skinned mesh", "has no positions, joints and weights to read", remedy));
    };
    let vertices = positions.iter().zip(joints).zip(weights);
    Ok(vertices
        .map(|((&position, joints), &weights)| (joints[Vec4::from(weights).max_position()].into(), position.into())))
}

/// Finds each bone's bounds and main child. `order` lists parents first.
fn measure_branches(rig: &mut [RigBone], order: &[usize]) {
    for &index in order.iter().rev() {
        let widen = |[min, max]: [Vec3; 2], point: &Vec3| [min.min(*point), max.max(*point)];
        let bounds = rig[index].vertices.iter().fold(rig[index].bounds, widen);
        rig[index].bounds = bounds;
        if let Some(parent) = rig[index].parent.filter(|_| rig[index].reach() > 0.0) {
            rig[parent].bounds = bounds.iter().fold(rig[parent].bounds, widen);
            if rig[parent].main_child.is_none_or(|main| rig[main].reach() < rig[index].reach()) {
                rig[parent].main_child = Some(index);
            }
        }
    }
}

fn choose_limbs(rig: &[RigBone], order: &[usize], places: &Places) -> Vec<Bone> {
    let size = size_of_points(rig.iter().flat_map(|bone| bone.vertices.iter().copied()));
    let position = |index: usize| rig[index].rest.translation;
    let is_large = |index: &usize| rig[*index].reach() >= LEAST_LIMB * size;
    let name = |index: usize| places.name(rig[index].entity).map_or("", Name::as_str);
    let is_part = |index: &usize| {
        rig[*index].parent.is_some_and(|parent| BodyPart::is_named_as_part_of(name(*index), name(parent)))
    };
    let next = |index: usize| {
        std::iter::successors(rig[index].main_child, |&child| rig[child].main_child)
            .find(|child| !is_part(child))
            .filter(is_large)
    };
    let branches =
        |index: usize| (0..rig.len()).filter(move |child| rig[*child].parent == Some(index)).filter(is_large);
    let is_short =
        |index: usize| next(index).is_some_and(|next| position(next).distance(position(index)) < LEAST_LIMB * size);
    let only_twists = |index: usize| {
        let line = rig[index].parent.and_then(|parent| Some([parent, next(parent).filter(|&main| main != index)?]));
        let is_near = |ends: [usize; 2]| {
            Segment3d::new(position(ends[0]), position(ends[1]))
                .closest_point(position(index))
                .distance(position(index))
                < TWIST_DISTANCE * size
        };
        next(index).is_none() && line.is_some_and(is_near)
    };

    // Each limb's bone and its parent limb, and for each bone the limb that it is part of.
    let mut limbs: Vec<(usize, Option<usize>)> = Vec::new();
    let mut owners = vec![None::<usize>; rig.len()];
    for &index in order {
        let above = rig[index].parent.and_then(|parent| owners[parent]);
        let is_in_the_middle =
            position(index).distance(rig[index].bounds[0].midpoint(rig[index].bounds[1])) < HUB_DISTANCE * size;
        let is_limb = match above {
            _ if rig[index].vertices.is_empty() => above.is_none() && branches(index).count() > 1 && is_in_the_middle,
            None => is_large(&index),
            Some(_) if !is_large(&index) || is_part(&index) || only_twists(index) => false,
            Some(above) if is_short(index) => {
                next(index).is_some_and(is_short)
                    && position(index).distance(position(limbs[above].0)) >= RUN_SPACING * size
            }
            Some(_) => true,
        };
        owners[index] = if is_limb { Some(limbs.len()) } else { above };
        limbs.extend(is_limb.then_some((index, above)));
    }

    let bone = |(limb, &(index, parent)): (usize, &(usize, Option<usize>))| {
        let parts = (0..rig.len()).filter(|&part| owners[part] == Some(limb));
        let mut vertices: Vec<_> = parts.flat_map(|part| rig[part].vertices.iter().copied()).collect();
        if vertices.is_empty() {
            vertices.extend([index].into_iter().chain(next(index)).map(position));
        }
        let capsule @ ([start, end], _) = fit_capsule(&vertices, LEAST_RADIUS * size);
        // At a fork, such as the chest, no one branch gives the bone's direction.
        let forks = (0..rig.len()).any(|part| {
            owners[part] == Some(limb) && branches(part).filter(|it| !is_part(it) || next(*it).is_some()).count() > 1
        });
        let tip = next(index).filter(|_| !forks).map_or(start.midpoint(end), position);
        Bone {
            entity: rig[index].entity,
            parent,
            part: places.part(rig[index].entity, parent.map(|parent| rig[limbs[parent].0].entity)),
            position: position(index),
            rotation: rig[index].rest.rotation,
            direction: (tip - position(index)).normalize_or(Vec3::Y),
            capsule,
            joint: None,
        }
    };
    let mut bones: Vec<_> = limbs.iter().enumerate().map(bone).collect();
    let root = (0..limbs.len()).filter(|&limb| limbs[limb].1.is_none()).min_by(|&a, &b| {
        let is_spine = |limb: usize| bones[limb].part == BodyPart::Spine;
        is_spine(b).cmp(&is_spine(a)).then(rig[limbs[b].0].reach().total_cmp(&rig[limbs[a].0].reach()))
    });
    root.into_iter().for_each(|root| join_strays(&mut bones, root));
    bones
}

/// A rig that is exported without its controls falls into several trees. Each is joined to the nearest limb of the main
/// one.
fn join_strays(bones: &mut [Bone], root: usize) {
    let main: Vec<_> = (0..bones.len())
        .filter(|&it| std::iter::successors(Some(it), |&it| bones[it].parent).last() == Some(root))
        .collect();
    for stray in (0..bones.len()).filter(|&it| it != root) {
        let distance = |&other: &usize| {
            let ([start, end], radius) = bones[other].capsule;
            Segment3d::new(start, end).closest_point(bones[stray].position).distance(bones[stray].position) - radius
        };
        bones[stray].parent =
            bones[stray].parent.or(main.iter().copied().min_by(|a, b| distance(a).total_cmp(&distance(b))));
    }
}

/// Fits a capsule along the points' principal axis. Its radius is their root-mean-square distance from that axis.
fn fit_capsule(points: &[Vec3], least_radius: f32) -> ([Vec3; 2], f32) {
    let center = points.iter().sum::<Vec3>() / points.len() as f32;
    let offsets = || points.iter().map(|&point| point - center);
    let spread: Mat3 = offsets().map(|it| Mat3::from_cols(it * it.x, it * it.y, it * it.z)).sum();
    let (axes, squares) = Tensor::<Dim3>::principal(spread / points.len() as f32);
    let (axis, radius) = (rotate(axes, Vec3::Z), (squares.x + squares.y).max(0.0).sqrt().max(least_radius));
    let (low, high) =
        offsets().map(|it| it.dot(axis)).fold((0f32, 0f32), |(low, high), it| (low.min(it), high.max(it)));
    let inset = (INSET_FRACTION * radius).min(0.5 * (high - low));
    ([center + axis * (low + inset), center + axis * (high - inset)], radius)
}
