//! Giving the entities of a loaded scene their colliders and sensors.

use bevy::prelude::*;
use torsa::{BodyKind, ColliderOptions, Dim3, InputError, Pose};

use super::scene::SceneBuilder;
use super::schema::{self, Collider, Combine, Fault, Filter, Geometry, Material};
use crate::*;

/// The density of water, in kg/m³. It suits the masses that a file gives its other bodies.
const DENSITY: f32 = 1000.0;

impl SceneBuilder<'_> {
    pub(super) fn add_collider(&mut self, node: usize, collider: Collider) -> Result<(), Fault> {
        let entity = self.entities[&node];
        let geometry = collider.geometry.ok_or("it has no geometry")?;
        let mut shape = self.file.geometries.collider(geometry)?;
        let kind = self.lineage(entity).find_map(|above| self.world.get::<RigidBody3d>(above));
        if kind == Some(&RigidBody3d::Dynamic)
            && let Err(error) = fits_dynamic_body(&shape)
        {
            shape = self
                .file
                .geometries
                .collider(Geometry { convex_hull: true, ..geometry })
                .map_err(|_| error.to_string())?;
            fits_dynamic_body(&shape).map_err(|error| error.to_string())?;
            self.note(node, format!("its collider is the hull of its mesh: {error}"));
        }
        let material: Material = self.listed(node, "physicsMaterials", collider.physics_material);
        let mut friction = Friction::new(material.dynamic_friction).with_static(material.static_friction);
        let mut restitution = Restitution::new(material.restitution);
        (friction.combine, restitution.combine) =
            (material.friction_combine.map(rule), material.restitution_combine.map(rule));
        let layers = self.layers_of(node, collider.collision_filter);
        self.put(entity, (shape, Density(DENSITY), friction, restitution, layers));
        Ok(())
    }

    pub(super) fn add_trigger(&mut self, node: usize, trigger: Collider) -> Result<(), Fault> {
        // A trigger that groups other nodes has no shape. Each of those nodes is a sensor of its own.
        let Some(geometry) = trigger.geometry else {
            return if trigger.nodes.is_empty() { Err("it has no geometry and no nodes".into()) } else { Ok(()) };
        };
        let shape = self.file.geometries.collider(geometry)?;
        let gathering = || {
            let triggers =
                self.file.nodes.values().filter_map(|parts| schema::parse::<Collider>(&parts["trigger"]).ok());
            triggers.filter(|other| other.nodes.contains(&node)).filter_map(|other| other.collision_filter).min()
        };
        let layers = self.layers_of(node, trigger.collision_filter.or_else(gathering));
        let mut entity = self.entities[&node];
        if self.world.entity(entity).contains::<Collider3d>() {
            let name = self.world.get::<Name>(entity).map_or("", Name::as_str).to_owned() + " trigger";
            entity = self.world.spawn((Name::new(name), ChildOf(entity))).id();
        }
        self.put(entity, (shape, Sensor, layers));
        Ok(())
    }

    /// Inserts a collider, unless the node's scale is zero.
    fn put(&mut self, entity: Entity, collider: impl Bundle) {
        if self.scale(entity) != Vec3::ZERO {
            self.world.entity_mut(entity).insert(collider);
        }
    }

    /// Reads an entry of one of the file's lists. The default replaces an entry that is missing or invalid.
    fn listed<T: serde::de::DeserializeOwned + Default>(&mut self, node: usize, list: &str, index: Option<usize>) -> T {
        let found = index.map(|index| schema::entry(&self.file.lists, list, index)).transpose();
        found
            .map_err(|fault| self.note(node, format!("a default stands in: {fault}")))
            .ok()
            .flatten()
            .unwrap_or_default()
    }

    /// Converts a collision filter to layers. A collider in no system is in the first layer, which every filter
    /// collides with.
    fn layers_of(&mut self, node: usize, filter: Option<usize>) -> CollisionLayers {
        let filter: Filter = self.listed(node, "collisionFilters", filter);
        let mut mask = |systems: &[String]| {
            systems.iter().fold(0, |mask, system| {
                let layer = self.layers.layer(system);
                layer
                    .is_none()
                    .then(|| self.note(node, format!("no layer is left for the collision system {system:?}")));
                mask | layer.unwrap_or(0)
            })
        };
        let member_of = Some(mask(&filter.collision_systems)).filter(|&own| own != 0).unwrap_or(1);
        let allowed = filter.collide_with_systems.map_or(u32::MAX, |systems| mask(&systems) | 1);
        CollisionLayers::new(member_of, allowed & !mask(&filter.not_collide_with_systems))
    }
}

/// Checks that a shape can be on a dynamic body. This also fills a mesh now, on the loader's thread.
fn fits_dynamic_body(shape: &Collider3d) -> Result<(), InputError> {
    let mut world = torsa::World::<Dim3>::default();
    let body = world.add_body(BodyKind::Dynamic, Pose::IDENTITY, 0)?;
    world.add_collider(body, ColliderOptions::new((**shape).clone()), 0).map(drop)
}

fn rule(combine: Combine) -> CombineRule {
    match combine {
        Combine::Average => CombineRule::Average,
        Combine::Minimum => CombineRule::Min,
        Combine::Maximum => CombineRule::Max,
        Combine::Multiply => CombineRule::Multiply,
    }
}
