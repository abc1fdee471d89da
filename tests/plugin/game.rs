//! An app in which each update is one fixed step. Everything is given in 3D, and the plane drops z.

use std::marker::PhantomData;

use bevy::ecs::system::SystemState;
pub use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
pub use bevy_torsa::prelude::*;
pub use bevy_torsa::{Physics, PhysicsPlugin, PhysicsSnapshot, Space};
pub use torsa::{BodyKind, Dim2, Dim3, Shape};
pub use torsa::{Linear, Rotation};

pub const G: f32 = 9.81;

pub fn v<D: Space>(x: f32, y: f32, z: f32) -> D::Vector {
    D::flatten(vec3(x, y, z))
}

pub fn at(x: f32, y: f32) -> Transform {
    Transform::from_xyz(x, y, 0.0)
}

pub fn block<D: Space>(x: f32, y: f32) -> D::Collider {
    Shape::cuboid(v::<D>(x, y, x.max(y))).into()
}

pub fn ball<D: Space>(radius: f32) -> D::Collider {
    Shape::ball(radius).into()
}

pub fn kind<D: Space>(kind: BodyKind) -> D::RigidBody {
    kind.into()
}

pub fn dynamic<D: Space>() -> D::RigidBody {
    BodyKind::Dynamic.into()
}

pub fn moving<D: Space>(x: f32, y: f32) -> D::Velocity {
    v::<D>(x, y, 0.0).into()
}

/// Each start (`true`) and end of a touch, with its two colliders.
#[derive(Resource, Default, Deref, DerefMut)]
pub struct Touches(Vec<(bool, [Entity; 2])>);

macro_rules! listen {
    ($($event:ty: $started:literal),+) => {
        fn listen(app: &mut App) {
            $(app.add_observer(|event: On<$event>, mut touches: ResMut<Touches>| {
                if event.entity == event.collider && event.collider < event.other_collider {
                    touches.push(($started, [event.collider, event.other_collider]));
                }
            });)+
        }
    };
}

listen!(CollisionStart2d: true, CollisionStart3d: true, CollisionEnd2d: false, CollisionEnd3d: false);

#[derive(Deref, DerefMut)]
pub struct Game<D: Space>(#[deref] pub App, PhantomData<D>);

impl<D: Space> Game<D> {
    pub fn with(plugin: PhysicsPlugin<D>, prepare: impl FnOnce(&mut App)) -> Self {
        let mut app = App::new();
        app.add_plugins((MinimalPlugins, plugin))
            .insert_resource(TimeUpdateStrategy::FixedTimesteps(1))
            .init_resource::<Touches>();
        listen(&mut app);
        prepare(&mut app);
        app.finish();
        app.update();
        Self(app, PhantomData)
    }

    pub fn new() -> Self {
        Self::with(default(), |_| {})
    }

    pub fn weightless() -> Self {
        let mut game = Self::new();
        game.set_gravity(D::Vector::ZERO);
        game
    }

    pub fn set_gravity(&mut self, gravity: D::Vector) {
        let mut settings: torsa::Settings<D> = self.world().resource::<D::Settings>().clone().into();
        settings.gravity = gravity;
        self.insert_resource(D::Settings::from(settings));
    }

    pub fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.world_mut().spawn(bundle).id()
    }

    pub fn edit(&mut self, entity: Entity) -> EntityWorldMut<'_> {
        self.world_mut().entity_mut(entity)
    }

    /// With its top at y = 0.
    pub fn floor(&mut self) -> Entity {
        self.spawn((block::<D>(200.0, 2.0), at(0.0, -1.0)))
    }

    pub fn get<C: Component + Clone>(&self, entity: Entity) -> C {
        self.world().get::<C>(entity).unwrap().clone()
    }

    pub fn position(&self, entity: Entity) -> D::Vector {
        *self.get::<D::Position>(entity)
    }

    pub fn velocity(&self, entity: Entity) -> D::Vector {
        *self.get::<D::Velocity>(entity)
    }

    pub fn read<R>(&mut self, look: impl FnOnce(&Physics<D>) -> R) -> R {
        look(&SystemState::<Physics<D>>::new(self.world_mut()).get(self.world()).unwrap())
    }

    pub fn ray(&mut self, from: D::Vector, way: D::Vector) -> Option<f32> {
        self.read(|physics| physics.cast_ray(from, way, 1e3, &default())).map(|hit| hit.distance)
    }

    /// The field that each problem names, with its entity.
    pub fn problems(&self) -> Vec<(Entity, &'static str)> {
        self.world().resource::<PhysicsProblems>().iter().map(|(entity, error)| (entity, error.field)).collect()
    }

    pub fn touches(&self) -> Vec<bool> {
        self.world().resource::<Touches>().iter().map(|touch| touch.0).collect()
    }

    pub fn steps(&mut self, count: u32) {
        (0..count).for_each(|_| self.update());
        self.read(|physics| physics.engine().validate()).unwrap();
    }
}
