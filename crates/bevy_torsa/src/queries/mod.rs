//! Reading the simulation from a system, and altering its contacts.

pub mod casts;
pub mod contact_editor;
#[cfg(feature = "picking")]
pub mod picking;
pub mod preview;
mod viewpoint;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use torsa::{Body, BodyKind, ColliderId, Contact, Joint};

use crate::sync::State;
use crate::{Preview, Space};

/// A system parameter for queries, contacts and the state of bodies. Use it as [`Physics2d`] or [`Physics3d`].
///
/// It sees the world as of the last step, or of the last [`RefreshPhysics`](crate::RefreshPhysics). A question about an
/// entity is answered from the world that the entity is in. Casts and totals use the default world, or the one that
/// [`in_world`](Self::in_world) selects.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_torsa::prelude::*;
/// fn look_down(physics: Physics3d) {
///     if let Some(hit) = physics.cast_ray(Vec3::Y * 10.0, Vec3::NEG_Y, 100.0, &CastFilter::default()) {
///         info!("{} is {} m below", hit.collider, hit.distance);
///     }
/// }
/// ```
#[derive(SystemParam)]
pub struct Physics<'w, D: Space> {
    pub(crate) state: Res<'w, State<D>>,
    viewpoint: viewpoint::Viewpoint<D>,
}

/// Reads the 2D simulation.
#[cfg(feature = "2d")]
pub type Physics2d<'w> = Physics<'w, torsa::Dim2>;

/// Reads the 3D simulation.
#[cfg(feature = "3d")]
pub type Physics3d<'w> = Physics<'w, torsa::Dim3>;

/// A contact manifold: the points where two 2D colliders touch along one normal.
#[cfg(feature = "2d")]
pub type Contact2d<'a> = Contact<'a, torsa::Dim2>;

/// A contact manifold: the points where two 3D colliders touch along one normal.
#[cfg(feature = "3d")]
pub type Contact3d<'a> = Contact<'a, torsa::Dim3>;

impl<D: Space> Physics<'_, D> {
    /// An entity's body as the engine has it now, with its energy, its momentum and its velocity at any point.
    ///
    /// In 2D its rotation has the engine's type, whose `sin` and `cos` are those of a `Rot2`.
    pub fn body(&self, entity: Entity) -> Option<&Body<D>> {
        self.state.body(entity)
    }

    /// The id of an entity's body in [`engine`](Self::engine).
    pub fn body_id(&self, entity: Entity) -> Option<torsa::BodyId> {
        self.state.body_in(self.viewpoint.world, entity)
    }

    /// The id of an entity's collider in [`engine`](Self::engine).
    pub fn collider_id(&self, entity: Entity) -> Option<ColliderId> {
        self.state.collider_in(self.viewpoint.world, entity)
    }

    /// An entity's joint, with its reaction force and torque, or `None` if the joint is not in effect.
    pub fn joint(&self, entity: Entity) -> Option<&Joint<D>> {
        self.engine_of(entity).joint(self.state.records.get(&entity)?.joint?)
    }

    /// The position of a joint's main axis: a translation or a distance, in m, or an angle from -π to π.
    pub fn joint_position(&self, entity: Entity) -> Option<f32> {
        self.engine_of(entity).joint_position(self.state.records.get(&entity)?.joint?)
    }

    /// The force along a rod, a rope or a spring, in N: positive if it pulls, and negative if it pushes.
    #[doc(alias("compression", "axial force"))]
    pub fn joint_tension(&self, entity: Entity) -> Option<f32> {
        self.engine_of(entity).joint_tension(self.state.records.get(&entity)?.joint?)
    }

    /// Whether an entity is a dynamic body that is asleep. Any edit or force wakes it.
    pub fn is_sleeping(&self, entity: Entity) -> bool {
        let is_dynamic = self.body(entity).is_some_and(|body| body.options().kind == BodyKind::Dynamic);
        is_dynamic && self.state.body_of(entity).is_some_and(|id| !self.engine_of(entity).is_awake(id))
    }

    /// The contacts of a collider, or of all of a body's: the other collider, and the points, normal and forces.
    /// Each normal points from this entity towards the other.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_torsa::prelude::*;
    /// fn weigh(physics: Physics3d, scales: Single<Entity, With<Name>>) {
    ///     let load: f32 = physics.contacts(*scales).map(|(_, contact)| contact.normal_force()).sum();
    ///     info!("{:.1} kg", load / 9.81);
    /// }
    /// # bevy::ecs::system::assert_is_system(weigh);
    /// ```
    pub fn contacts(&self, entity: Entity) -> impl Iterator<Item = (Entity, Contact<'_, D>)> {
        let engine = self.engine_of(entity);
        let contacts = self.colliders_of(entity).flat_map(|id| engine.contacts_of(id));
        contacts.filter_map(|contact| Some((entity_of(engine, contact.colliders()[1])?, contact)))
    }

    /// The colliders that touch a collider or a body, or overlap it where either is a sensor.
    pub fn touching(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        let engine = self.engine_of(entity);
        self.colliders_of(entity).flat_map(|id| engine.touching(id)).filter_map(|id| entity_of(engine, id))
    }

    /// Whether two colliders, or any two colliders of these bodies, can collide, given their layers, their kinds of
    /// body and the joints between the bodies. A sensor collides with nothing.
    pub fn can_collide(&self, first: Entity, second: Entity) -> bool {
        let engine = self.engine_of(first);
        self.state.slot_of(first) == self.state.slot_of(second)
            && self.colliders_of(first).any(|a| self.colliders_of(second).any(|b| engine.can_collide(a, b)))
    }

    /// A copy of the simulation that can be stepped separately, such as to predict the path of a throw.
    pub fn preview(&self) -> Preview<D> {
        Preview::of(self.engine())
    }

    /// The engine's whole world, for tools. Each tag in it is the bits of an entity.
    pub fn engine(&self) -> &torsa::World<D> {
        &self.simulation().engine
    }

    fn engine_of(&self, entity: Entity) -> &torsa::World<D> {
        &self.state.worlds[self.state.slot_of(entity)].engine
    }

    fn collider_of(&self, entity: Entity) -> Option<ColliderId> {
        self.state.collider_in(self.state.slot_of(entity), entity)
    }

    fn colliders_of(&self, entity: Entity) -> impl Iterator<Item = ColliderId> {
        let of_body = self.body(entity).map(Body::colliders);
        of_body.into_iter().flatten().copied().chain(self.collider_of(entity).filter(|_| of_body.is_none()))
    }
}

fn entity_of<D: Space>(engine: &torsa::World<D>, id: ColliderId) -> Option<Entity> {
    engine.collider(id).map(|collider| Entity::from_bits(collider.tag()))
}
