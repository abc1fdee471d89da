//! Removes bodies that have left the scene, so that an endless fall does not swamp the plots.

use bevy::prelude::*;
use bevy_torsa::Space;
use bevy_torsa::engine::{Dim2, Dim3};
use bevy_torsa::prelude::*;
use bevy_torsa::ragdoll::Limb;

use crate::camera::Followed;
use crate::choice::Choice;

#[derive(Resource)]
pub struct Bounds {
    /// The y coordinate below which a body has left the scene, in m.
    pub lowest: f32,
    /// The distance from the origin beyond which a body has left the scene, in m.
    pub reach: f32,
}

pub fn plugin(app: &mut App) {
    let systems = (remove_lost::<Dim2>, remove_lost::<Dim3>).run_if(resource_exists::<Bounds>);
    app.add_systems(FixedUpdate, systems.in_set(PhysicsSystems::Forces));
}

fn remove_lost<D: Space>(
    bodies: Query<(Entity, &D::Position, &InverseMass, Has<Followed>), (Changed<D::Position>, Without<Limb>)>,
    bounds: Res<Bounds>,
    mut choice: ResMut<Choice>,
    mut commands: Commands,
) {
    for (entity, position, inverse_mass, is_followed) in &bodies {
        let place = D::lift(**position, 0.0);
        if place.y >= bounds.lowest && place.length() <= bounds.reach {
            continue;
        }
        if is_followed {
            choice.set_changed();
        } else if inverse_mass.0 > 0.0 {
            commands.entity(entity).try_despawn();
        }
    }
}
