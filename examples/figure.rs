//! A skinned figure, built in code with the structure that a glTF file would have, and its walk animation.

use std::f32::consts::TAU;

use bevy::mesh::VertexAttributeValues;
use bevy::mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes};
use bevy::prelude::*;

/// A bone's name, parent, start, end and radius, with lengths in m. The figure faces +z, with its arms out.
type BoneRow = (&'static str, Option<usize>, Vec3, Vec3, f32);

const TRUNK: [BoneRow; 5] = [
    ("Hips", None, vec3(0.0, 0.98, 0.0), vec3(0.0, 1.08, 0.0), 0.14),
    ("Spine", Some(0), vec3(0.0, 1.08, 0.0), vec3(0.0, 1.22, 0.0), 0.125),
    ("Chest", Some(1), vec3(0.0, 1.22, 0.0), vec3(0.0, 1.42, 0.0), 0.15),
    ("Neck", Some(2), vec3(0.0, 1.48, 0.0), vec3(0.0, 1.57, 0.0), 0.05),
    ("Head", Some(3), vec3(0.0, 1.57, 0.0), vec3(0.0, 1.76, 0.02), 0.1),
];
/// The bones of the left side. Here, a parent of `None` means the bone in the previous row.
const SIDE: [BoneRow; 8] = [
    ("Shoulder", Some(2), vec3(0.05, 1.43, 0.0), vec3(0.18, 1.43, 0.0), 0.06),
    ("Arm", None, vec3(0.18, 1.43, 0.0), vec3(0.46, 1.43, 0.0), 0.05),
    ("ForeArm", None, vec3(0.46, 1.43, 0.0), vec3(0.72, 1.43, 0.0), 0.04),
    ("Hand", None, vec3(0.72, 1.43, 0.0), vec3(0.81, 1.43, 0.0), 0.04),
    ("Fingers", None, vec3(0.81, 1.43, 0.0), vec3(0.88, 1.43, 0.0), 0.025),
    ("UpLeg", Some(0), vec3(0.09, 0.93, 0.0), vec3(0.09, 0.51, 0.0), 0.075),
    ("Leg", None, vec3(0.09, 0.51, 0.0), vec3(0.09, 0.09, 0.0), 0.055),
    ("Foot", None, vec3(0.09, 0.06, -0.02), vec3(0.09, 0.05, 0.17), 0.045),
];

/// The swing of a bone that the walk animates.
#[derive(Component)]
pub struct Stride {
    rest: Quat,
    /// The mean angle and the amplitude of the swing about x, in rad.
    swing: Vec2,
    phase: f32,
}

/// Spawns the bones below `root`, and returns the entity of the mesh, which has no material.
pub fn spawn_figure(world: &mut World, root: Entity) -> Entity {
    let mut rows: Vec<_> = TRUNK.map(|row| (row.0.to_owned(), row)).into();
    for (side, mirror) in [("Left", Vec3::ONE), ("Right", vec3(-1.0, 1.0, 1.0))] {
        for (name, parent, start, end, radius) in SIDE {
            rows.push((
                format!("{side}{name}"),
                (name, parent.or(Some(rows.len() - 1)), start * mirror, end * mirror, radius),
            ));
        }
    }

    let (mut joints, mut bindposes, mut flesh) = (Vec::new(), Vec::new(), Vec::new());
    for (index, (full_name, (name, parent, start, end, radius))) in (0..).zip(&rows) {
        let from_parent = *start - parent.map_or(Vec3::ZERO, |parent| rows[parent].1.2);
        let above = parent.map_or(root, |parent| joints[parent]);
        let mut bone =
            world.spawn((Name::new(full_name.clone()), Transform::from_translation(from_parent), ChildOf(above)));
        if let Some(stride) = stride(name, start.x.signum()) {
            bone.insert(stride);
        }
        joints.push(bone.id());
        bindposes.push(Mat4::from_translation(-*start));

        let place = Transform::from_translation(start.midpoint(*end));
        let capsule =
            Capsule3d::new(*radius, (start.distance(*end) - radius).max(0.0)).mesh().longitudes(12).latitudes(8);
        let part = capsule
            .build()
            .transformed_by(place.with_rotation(Quat::from_rotation_arc(Vec3::Y, (end - start).normalize())));
        let count = part.count_vertices();
        flesh.push(
            part.with_inserted_attribute(
                Mesh::ATTRIBUTE_JOINT_INDEX,
                VertexAttributeValues::Uint16x4(vec![[index, 0, 0, 0]; count]),
            )
            .with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT, vec![Vec4::X; count]),
        );
    }
    let mut mesh = flesh.remove(0);
    flesh.iter().for_each(|part| mesh.merge(part).expect("the parts have the same attributes"));
    let mesh = world.resource_mut::<Assets<Mesh>>().add(mesh);
    let inverse_bindposes = world.resource_mut::<Assets<SkinnedMeshInverseBindposes>>().add(bindposes);
    world.spawn((Mesh3d(mesh), SkinnedMesh { inverse_bindposes, joints }, ChildOf(root))).id()
}

fn stride(name: &str, side: f32) -> Option<Stride> {
    let (rest, swing, phase) = match name {
        "Arm" => (Quat::from_rotation_z(-1.25 * side), vec2(0.0, 0.5), 0.5),
        "UpLeg" => (Quat::IDENTITY, vec2(-0.15, 0.45), 0.0),
        "Leg" => (Quat::IDENTITY, vec2(0.5, 0.45), 0.2),
        _ => return None,
    };
    Some(Stride { rest, swing, phase: phase + 0.25 * side })
}

/// Animates the walk, in place of an `AnimationPlayer`.
pub fn walk(time: Res<Time>, mut bones: Query<(&Stride, &mut Transform)>) {
    for (stride, mut transform) in &mut bones {
        let angle = stride.swing.x + stride.swing.y * (TAU * (0.8 * time.elapsed_secs() + stride.phase)).sin();
        transform.rotation = Quat::from_rotation_x(angle) * stride.rest;
    }
}
