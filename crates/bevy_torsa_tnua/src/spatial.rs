//! Tnua's spatial queries against a single collider.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy_tnua_physics_integration_layer::spatial_ext::{TnuaPointProjectionResult, TnuaSpatialExt};
use bevy_torsa::collision::PlacedShape;
use bevy_torsa::{Physics, Space};

/// The system parameter that Tnua's `TnuaRadarLens` needs.
#[derive(SystemParam)]
pub struct TnuaSpatialExtTorsa<'w, D: Space> {
    physics: Physics<'w, D>,
}

impl<D: Space> TnuaSpatialExt for TnuaSpatialExtTorsa<'_, D> {
    type ColliderData<'a>
        = PlacedShape<'a, D>
    where
        Self: 'a;

    fn fetch_collider_data(&self, entity: Entity) -> Option<PlacedShape<'_, D>> {
        self.physics.placed(entity)
    }

    fn project_point(&self, point: Vec3, solid: bool, shape: &PlacedShape<D>) -> TnuaPointProjectionResult {
        match shape.project_point(D::flatten(point)) {
            Some(hit) if hit.distance > 0.0 => TnuaPointProjectionResult::Outside(D::lift(hit.point, point.z)),
            Some(hit) if !solid => TnuaPointProjectionResult::Inside(D::lift(hit.point, point.z)),
            _ => TnuaPointProjectionResult::Inside(point),
        }
    }

    fn cast_ray(&self, origin: Vec3, direction: Vec3, max_time: f32, shape: &PlacedShape<D>) -> Option<(f32, Vec3)> {
        let speed = D::lift(D::flatten(direction), 0.0).length();
        let hit = shape.cast_ray(D::flatten(origin), D::flatten(direction), max_time * speed)?;
        Some((hit.distance / speed, D::lift(hit.normal, 0.0)))
    }

    fn can_interact(&self, first: Entity, second: Entity) -> bool {
        self.physics.can_collide(first, second)
    }
}
