//! Display names for entities.

use bevy::prelude::*;
use bevy_torsa::engine::BodyKind;

use crate::inspected::Inspected;

/// Returns an entity's `Name`, or else its description and id. An unnamed joint is named after the bodies it joins.
pub fn name_of(world: &World, entity: Entity) -> String {
    match joined_by(world, entity).filter(|_| world.get::<Name>(entity).is_none()) {
        Some(bodies) => format!("{} of {bodies}", description(world, entity)),
        None => own_name(world, entity),
    }
}

fn own_name(world: &World, entity: Entity) -> String {
    world.get::<Name>(entity).map_or_else(|| format!("{} {entity}", description(world, entity)), Name::to_string)
}

/// Names the two bodies of a joint, as in `Door and the world`.
pub fn joined_by(world: &World, joint: Entity) -> Option<String> {
    let bodies = [
        #[cfg(feature = "2d")]
        world.get::<bevy_torsa::Joint2d>(joint).map(|joint| (joint.first, joint.second)),
        #[cfg(feature = "3d")]
        world.get::<bevy_torsa::Joint3d>(joint).map(|joint| (joint.first, joint.second)),
    ];
    let (first, second): (Option<Entity>, Entity) = bodies.into_iter().flatten().next()?;
    let first = first.map_or_else(|| "the world".to_owned(), |first| own_name(world, first));
    Some(format!("{} and {first}", own_name(world, second)))
}

/// Describes what an entity is, such as `dynamic box`, `character` or `hinge joint`.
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

/// Converts the name of an enum variant, such as `RackAndPinion`, to lower-case words.
pub fn in_words(variant: &str) -> String {
    let words = variant.chars().flat_map(|letter| letter.is_uppercase().then_some(' ').into_iter().chain([letter]));
    words.collect::<String>().trim_start().to_lowercase()
}
