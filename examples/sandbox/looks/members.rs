//! Draws rods as bars, in the colour of their signed tension.

use bevy::prelude::*;
use bevy_torsa::engine::Shape;
use bevy_torsa::{Physics, Space};

use super::{Finish, Painter, solid};
use crate::palette::Paint;

/// The diameter of a bar, in m.
const THICKNESS: f32 = 0.16;
/// The number of shades for each sign. Rods of one shade share a material.
const SHADES: f32 = 16.0;
/// In 2D, bars are drawn this far in front of bodies, in m.
const FLAT_DEPTH: f32 = 0.5;

/// Marks a rod joint that is drawn as a bar.
#[derive(Component)]
#[require(Transform, Visibility)]
pub struct Member {
    pub bodies: [Entity; 2],
    /// The anchor in the frame of each body.
    pub anchor: Vec3,
    /// The force at which the bar reaches its full colour, in N.
    pub full_scale: f32,
}

impl Member {
    pub const TENSION: Paint = Paint::Coral;
    pub const COMPRESSION: Paint = Paint::Blue;

    /// The shade follows the square root of the force, so that the lightly loaded diagonals show too.
    fn color(&self, tension: f32) -> Color {
        let shade = ((tension.abs() / self.full_scale).min(1.0).sqrt() * SHADES).round() / SHADES;
        Color::srgb(1.0, 1.0, 1.0).mix(&if tension > 0.0 { Self::TENSION } else { Self::COMPRESSION }.color(), shade)
    }
}

#[derive(Resource)]
pub(super) struct BarMesh(Handle<Mesh>);

impl FromWorld for BarMesh {
    fn from_world(world: &mut World) -> Self {
        Self(world.add_asset(solid::mesh(&Shape::cylinder(0.5 * THICKNESS, 1.0))))
    }
}

pub(super) fn show<D: Space>(
    physics: Physics<D>,
    members: Query<(Entity, &Member), With<D::Joint>>,
    places: Query<&Transform>,
    mesh: Res<BarMesh>,
    mut painter: Painter,
    mut commands: Commands,
) {
    for (entity, member) in &members {
        let Some((tension, bodies)) = physics.joint_tension(entity).zip(places.get_many(member.bodies).ok()) else {
            commands.entity(entity).try_remove::<Mesh3d>();
            continue;
        };
        let [start, end] = bodies.map(|body| D::lift(D::flatten(body.transform_point(member.anchor)), FLAT_DEPTH));
        let place = Transform {
            translation: start.midpoint(end),
            rotation: Quat::from_rotation_arc(Vec3::Y, (end - start).normalize_or(Vec3::Y)),
            scale: vec3(1.0, start.distance(end), 1.0),
        };
        let color = member.color(tension).to_srgba().to_u8_array();
        let material = painter.material(Finish { color, has_grid: false, is_flat: D::AXES == 2 });
        commands.entity(entity).try_insert((place, Mesh3d(mesh.0.clone()), material));
    }
}
