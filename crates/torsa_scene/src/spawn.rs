//! Spawns a scene as entities in a Bevy world.

use bevy::prelude::*;
use bevy_torsa::prelude::*;
use bevy_torsa::worlds::InWorld;
use bevy_torsa::{InsertFromEngine, Space};
use torsa::{ColliderOptions, Pose};

use crate::layout::{BodyLayout, JointLayout, Layout};
use crate::{Contents, Scene, SceneColor};

/// The entities of a scene, in the file's order. Each list has those of the default world first, and then those of the
/// additional worlds.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Spawned {
    /// The bodies. A body's wheels are its children, as are any colliders that are not on its own entity.
    pub bodies: Vec<Entity>,
    /// The joints.
    pub joints: Vec<Entity>,
    /// The force fields.
    pub forces: Vec<Entity>,
    /// The water and wind volumes.
    pub fluids: Vec<Entity>,
    /// The additional worlds, besides the default one.
    pub worlds: Vec<Entity>,
}

impl Scene {
    /// Spawns the scene, and sets the world's physics settings and its fixed rate to the scene's.
    ///
    /// The scene is simulated only if the app has the physics plugin for its [dimension](Self::dimension).
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_torsa::prelude::*;
    /// # let text = r#"{ "dimension": 2, "hz": 64, "steps": 64, "gravity": [0, -10], "bodies": [{ "shape": { "ball": 1 } }] }"#;
    /// # let scene = torsa_scene::Scene::parse(text.as_bytes())?;
    /// let mut app = App::new();
    /// app.add_plugins((MinimalPlugins, Physics2dPlugin::default()));
    /// assert_eq!(scene.spawn(app.world_mut()).bodies.len(), 1);
    /// # Ok::<(), torsa_scene::SceneError>(())
    /// ```
    pub fn spawn(&self, world: &mut World) -> Spawned {
        world.get_resource_or_init::<Time<Fixed>>().set_timestep_hz(self.hz);
        match &self.contents {
            Contents::Plane(layout) => layout.spawn(world),
            Contents::Space(layout) => layout.spawn(world),
        }
    }
}

impl<D: Space> Layout<D> {
    fn spawn(&self, world: &mut World) -> Spawned {
        // Settings are written in place, since inserting them would apply the plugin's length unit.
        *world.get_resource_or_init() = D::Settings::from(self.settings);
        let mut spawned = Spawned::default();
        self.spawn_contents(world, None, &mut spawned);
        for layout in &self.worlds {
            let mut owner = world.spawn_empty();
            owner.insert_world(layout.settings);
            let owner = owner.id();
            spawned.worlds.push(owner);
            layout.spawn_contents(world, Some(owner), &mut spawned);
        }
        spawned
    }

    fn spawn_contents(&self, world: &mut World, owner: Option<Entity>, spawned: &mut Spawned) {
        let bodies: Vec<Entity> = self.bodies.iter().map(|body| spawn_body(world, body)).collect();
        let joints = self.joints.iter().map(|&JointLayout { bodies: (first, second), ref options, turns }| {
            let mut entity = world.spawn_empty();
            entity.insert_joint(first.map(|first| bodies[first]), bodies[second], options);
            entity.get_mut::<Joint2d>().into_iter().for_each(|mut joint| joint.state.turns = turns);
            entity.get_mut::<Joint3d>().into_iter().for_each(|mut joint| joint.state.turns = turns);
            entity.id()
        });
        spawned.joints.extend(joints);
        let forces = self.fields.iter().map(|(field, subjects)| {
            let mut entity = world.spawn_empty();
            entity.insert_field(field).expect("a scene has no custom field");
            if let Some(subjects) = subjects {
                entity.insert(ActsOn(subjects.iter().map(|&body| bodies[body]).collect()));
            }
            entity.id()
        });
        let forces: Vec<_> = forces.collect();
        let fluids = self.fluids.iter().map(|(fluid, carrier)| {
            let mut entity = world.spawn(transform(fluid.pose));
            if let Some(carrier) = *carrier {
                let [own, parent] =
                    [fluid.pose, self.bodies[carrier].pose].map(|pose| GlobalTransform::from(transform(pose)));
                entity.insert((own.reparented_to(&parent), ChildOf(bodies[carrier])));
            }
            entity.insert_fluid(fluid);
            entity.id()
        });
        let fluids: Vec<_> = fluids.collect();
        let explosions: Vec<_> = self.explosions.iter().map(|&it| world.spawn(D::Explosion::from(it)).id()).collect();
        if let Some(owner) = owner {
            for &entity in [&bodies, &forces, &fluids, &explosions].into_iter().flatten() {
                world.entity_mut(entity).insert(InWorld(owner));
            }
        }
        spawned.bodies.extend(bodies);
        spawned.forces.extend(forces);
        spawned.fluids.extend(fluids);
    }
}

fn transform<D: Space>(pose: Pose<D>) -> Transform {
    Transform::from_translation(D::lift(pose.position, 0.0)).with_rotation(D::to_quat(pose.rotation))
}

fn spawn_body<D: Space>(world: &mut World, body: &BodyLayout<D>) -> Entity {
    let pose = (
        transform(body.pose),
        D::Position::from(body.pose.position),
        D::Orientation::from(D::from_engine(body.pose.rotation)),
    );
    let velocities = (D::Velocity::from(body.velocity), D::AngularVelocity::from(body.angular_velocity));
    let mut entity = world.spawn((pose, velocities));
    entity.insert_body(body.options, body.mass);
    if let Some((options, controls)) = body.vehicle.as_deref() {
        entity.insert(VehicleControls::from(*controls)).insert_vehicle(options);
    }
    if let Some(&character) = body.character.as_deref() {
        entity.insert(D::Character::from(character));
    }
    if body.is_disabled {
        entity.insert(PhysicsDisabled);
    }
    let id = entity.id();
    match &body.colliders[..] {
        [only] if only.pose == Pose::IDENTITY => insert_collider(entity, only, body.colors[0]),
        all => {
            for (collider, &color) in all.iter().zip(&body.colors) {
                insert_collider(world.spawn((transform(collider.pose), ChildOf(id))), collider, color);
            }
        }
    }
    id
}

fn insert_collider<D: Space>(mut entity: EntityWorldMut, options: &ColliderOptions<D>, color: Option<SceneColor>) {
    entity.insert_collider(options);
    if let Some(color) = color {
        entity.insert(color);
    }
}
