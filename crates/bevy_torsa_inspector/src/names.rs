//! What to call an entity.

use bevy::prelude::*;
use bevy_torsa::engine::BodyKind;

use crate::inspected::Inspected;

/// Its name, or else what it is, with its id.
pub fn name_of(world: &World, entity: Entity) -> String {
    world.get::<Name>(entity).map_or_else(|| format!("{} {entity}", description(world, entity)), Name::to_string)
}

/// Such as `dynamic box`, `character` or `hinge`.
pub fn description(world: &World, entity: Entity) -> String {
    let found = world.get_entity(entity).ok().and_then(|entity| {
        let in_each = [
            #[cfg(feature = "2d")]
            describe::<bevy_torsa::engine::Dim2>,
            #[cfg(feature = "3d")]
            describe::<bevy_torsa::engine::Dim3>,
        ];
        in_each.into_iter().find_map(|describe: fn(&World, EntityRef) -> Option<String>| describe(world, entity))
    });
    found.unwrap_or_else(|| "entity".to_owned())
}

fn describe<D: Inspected>(world: &World, entity: EntityRef) -> Option<String> {
    if let Some(role) = D::role(entity) {
        return Some(role);
    }
    let own = entity.get::<D::Collider>();
    let Some(&kind) = entity.get::<D::RigidBody>() else { return own.map(|shape| shape.name().to_owned()) };
    let children = entity.get::<Children>().into_iter().flatten();
    let mut shapes = own.into_iter().chain(children.filter_map(|&child| world.get::<D::Collider>(child)));
    let shape = match (shapes.next(), shapes.next()) {
        (Some(only), None) => only.name(),
        (Some(_), Some(_)) => "body of several shapes",
        (None, _) => "body",
    };
    let kind = match kind.into() {
        BodyKind::Dynamic => "dynamic",
        BodyKind::Static => "static",
        BodyKind::Kinematic => "kinematic",
    };
    Some(format!("{kind} {shape}"))
}

/// An enum's variant, as `RackAndPinion`, in plain words.
pub fn in_words(variant: &str) -> String {
    let words = variant.chars().flat_map(|letter| letter.is_uppercase().then_some(' ').into_iter().chain([letter]));
    words.collect::<String>().trim_start().to_lowercase()
}
