//! Captures all the physics worlds of a Bevy app as a layout.

use bevy::ecs::entity::{EntityHashMap, EntityHashSet};
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::system::SystemState;
use bevy::prelude::*;
use bevy_torsa::prelude::*;
use bevy_torsa::worlds::{DefaultWorld, InWorld, PhysicsSnapshot};
use bevy_torsa::{Physics, PhysicsPlugin, Space};

use crate::capture::Extras;
use crate::file::{Header, check_body_count};
use crate::layout::Layout;
use crate::{Contents, Scene, SceneError};

impl Scene {
    /// Captures the current state of an app's 2D physics, as a scene that runs for `steps` steps at the app's fixed
    /// rate. The scene holds every world, with its characters, its disabled bodies and each collider's
    /// [`SceneColor`](crate::SceneColor).
    ///
    /// The scene leaves out force fields and waves that are Rust code, anything that the engine refused, and disabled
    /// entities that are not bodies.
    ///
    /// ```
    /// use bevy::prelude::*;
    ///
    /// fn report_bug(world: &mut World) -> Result {
    ///     Ok(torsa_scene::Scene::capture_app_2d(world, 640)?.save("bug.json")?)
    /// }
    /// ```
    pub fn capture_app_2d(world: &mut World, steps: u64) -> Result<Self, SceneError> {
        Self::capture_app(world, steps, Contents::Plane)
    }

    /// Captures an app's 3D physics, as [`capture_app_2d`](Self::capture_app_2d) does its 2D physics.
    pub fn capture_app_3d(world: &mut World, steps: u64) -> Result<Self, SceneError> {
        Self::capture_app(world, steps, Contents::Space)
    }

    fn capture_app<D: Space>(
        world: &mut World,
        steps: u64,
        wrap: fn(Layout<D>) -> Contents,
    ) -> Result<Self, SceneError> {
        let hz = 1.0 / world.get_resource::<Time<Fixed>>().copied().unwrap_or_default().timestep().as_secs_f64();
        Header { version: None, dimension: D::AXES as u32, hz, steps, view: None }.check()?;
        let mut layout = capture_world::<D>(world, None)?;
        let mut owners: Vec<_> = world.query_filtered::<Entity, With<D::PhysicsWorld>>().iter(world).collect();
        owners.sort_unstable_by_key(|owner| owner.index_u32());
        layout.worlds = owners.into_iter().map(|it| capture_world(world, Some(it))).collect::<Result<_, _>>()?;
        check_body_count(layout.all().map(|layout| layout.bodies.len()).sum())?;
        Ok(Self { hz, steps, view: None, contents: wrap(layout) })
    }
}

/// Captures one world. The engine does not hold disabled bodies, so the world is first copied to a separate app, where
/// they can be enabled without affecting the game.
fn capture_world<D: Space>(world: &mut World, owner: Option<Entity>) -> Result<Layout<D>, SceneError> {
    let snapshot = match owner {
        Some(owner) => PhysicsSnapshot::<D>::save_world(world, owner),
        None => PhysicsSnapshot::<D>::save(world),
    };
    let cause = "cannot be captured in the middle of a step, or without the physics plugin of its dimension";
    let snapshot = snapshot.ok_or_else(|| SceneError::new("", cause))?;
    let mut app = App::new();
    let copy = app.add_plugins(PhysicsPlugin::<D>::default()).world_mut();
    let successors = snapshot.restore_mapped(copy, |_| Entity::PLACEHOLDER);
    let originals: EntityHashMap<Entity> = successors.iter().map(|(&old, &new)| (new, old)).collect();

    let mut disabled =
        copy.query_filtered::<Entity, (With<D::RigidBody>, Or<(With<PhysicsDisabled>, With<Disabled>)>)>();
    let disabled: EntityHashSet = disabled.iter(copy).collect();
    disabled.iter().for_each(|&entity| _ = copy.entity_mut(entity).remove::<(PhysicsDisabled, Disabled)>());
    let [old, new] = [&*world, &*copy].map(|it| InWorld(**it.resource::<DefaultWorld>()));
    for &entity in successors.values().filter(|new| world.get(originals[*new]) == Some(&old)) {
        copy.entity_mut(entity).insert(new);
    }
    RefreshPhysics.apply(copy);

    let mut physics = SystemState::<Physics<D>>::new(copy);
    let physics = physics.get(copy).map_err(|error| SceneError::new("", error))?;
    let own = owner.and_then(|owner| physics.in_world(*successors.get(&owner)?));
    let extras = |tag| {
        let entity = Entity::from_bits(tag);
        Extras {
            character: copy.get::<D::Character>(entity).cloned().map(Into::into),
            is_disabled: disabled.contains(&entity),
        }
    };
    let color = |tag| world.get(*originals.get(&Entity::from_bits(tag))?).copied();
    Layout::capture(own.as_ref().unwrap_or(&physics).engine(), extras, color)
}
