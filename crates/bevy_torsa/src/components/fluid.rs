//! Water, wind and explosions.

use bevy::prelude::*;
use torsa::fluid::{Explosion, Fluid, Waves};

use super::internal::{ExplosionComponent, FluidComponent};

macro_rules! fluids {
    ($dimension:ty, $vector:ty, $angular:ty, $rot:ty, $fluid:ident, $waves:ident, $explosion:ident) => {
        /// A box of water or air, which lifts and drags the bodies in it.
        ///
        /// Its `Transform` is at the middle of its surface, or at its centre if it has no surface. With
        /// [`CollisionLayers`](crate::CollisionLayers), it acts only on the bodies that those layers collide with.
        ///
        /// ```
        /// # use bevy::prelude::*;
        /// # use bevy_torsa::prelude::*;
        /// # use bevy_torsa::fluid::*;
        /// fn setup(mut commands: Commands) {
        ///     commands.spawn(Fluid2d::water(Vec2::new(30.0, 4.0)).with_flow(Vec2::X * 1.5));
        ///     commands.spawn((RigidBody2d::Dynamic, Collider2d::rectangle(2.0, 0.3), Density(600.0)));
        /// }
        /// # bevy::ecs::system::assert_is_system(setup);
        /// ```
        #[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
        #[type_path = "bevy_torsa"]
        #[reflect(Component, Clone, Debug, PartialEq)]
        #[require(Transform)]
        #[doc(alias("buoyancy", "water", "wind"))]
        #[non_exhaustive]
        pub struct $fluid {
            /// The box's full extents, in m. They may be infinite.
            pub size: $vector,
            /// Whether the fluid is a liquid, which lifts what is under its surface. Air only drags.
            pub has_surface: bool,
            /// The density, in kg/m² or kg/m³ whatever the length unit. A collider's density is 1 unless it has a
            /// [`Density`](crate::Density).
            pub density: f32,
            /// The velocity of the flow, in m/s in world axes.
            pub flow: $vector,
            /// The drag coefficient. At a speed u through the fluid, the drag is ½ density × this × the projected area
            /// × u².
            pub drag: f32,
            /// The linear drag rate, in 1/s. It adds a drag of this × the displaced mass × u, which brings a slow body
            /// to rest.
            pub linear_drag: f32,
            /// The damping ratio of a floating body's bobbing and rocking, which stands in for the waves that it would
            /// make.
            pub bobbing_damping: f32,
        }

        impl $fluid {
            /// Still water, of density 1,000, that reaches down from its `Transform`.
            pub fn water(size: $vector) -> Self {
                Self::from_engine(&Fluid::water(size))
            }

            /// Air, of density 1.2, that blows everywhere at this velocity.
            pub fn wind(velocity: $vector) -> Self {
                Self::from_engine(&Fluid::wind(velocity))
            }

            /// Sets the full extents.
            pub fn with_size(self, size: $vector) -> Self {
                Self { size, ..self }
            }

            /// Sets the density.
            pub fn with_density(self, density: f32) -> Self {
                Self { density, ..self }
            }

            /// Sets the velocity of the flow.
            pub fn with_flow(self, flow: $vector) -> Self {
                Self { flow, ..self }
            }

            /// Sets the drag coefficient and the linear drag.
            pub fn with_drag(self, drag: f32, linear_drag: f32) -> Self {
                Self { drag, linear_drag, ..self }
            }
        }

        impl FluidComponent<$dimension> for $fluid {
            fn to_engine(&self) -> Fluid<$dimension> {
                let mut fluid = Fluid::water(self.size);
                (fluid.has_surface, fluid.density, fluid.flow) = (self.has_surface, self.density, self.flow);
                (fluid.drag, fluid.linear_drag, fluid.bobbing_damping) =
                    (self.drag, self.linear_drag, self.bobbing_damping);
                fluid
            }

            fn from_engine(fluid: &Fluid<$dimension>) -> Self {
                let Fluid { size, has_surface, density, flow, drag, linear_drag, bobbing_damping, .. } = *fluid;
                Self { size, has_surface, density, flow, drag, linear_drag, bobbing_damping }
            }
        }

        /// Raises and lowers the surface of the fluid on its entity. It is code, so it is not serialised.
        ///
        /// ```
        /// # use bevy::prelude::*;
        /// # use bevy_torsa::prelude::*;
        /// # use bevy_torsa::fluid::*;
        /// fn setup(mut commands: Commands) {
        ///     let swell = Waves3d::new(|point, time| 0.3 * (0.5 * point.x - 2.0 * time as f32).sin());
        ///     commands.spawn((Fluid3d::water(Vec3::new(100.0, 10.0, 100.0)), swell));
        /// }
        /// # bevy::ecs::system::assert_is_system(setup);
        /// ```
        #[derive(Component, Clone, Debug, Deref, Reflect)]
        #[type_path = "bevy_torsa"]
        #[reflect(opaque)]
        #[reflect(Clone)]
        pub struct $waves(Waves<$dimension>);

        impl $waves {
            /// Creates waves from a function of a world point on the still surface and of the [simulated
            /// time](torsa::World::time), which returns the height there, in m.
            ///
            /// The function may be called from several threads.
            pub fn new(height: impl Fn($vector, f64) -> f32 + Send + Sync + 'static) -> Self {
                Self(Waves::new(height))
            }
        }

        /// An explosion that goes off in the next step, and pushes each body in proportion to its exposed area. Each
        /// body that it reaches is sent [`Blasted`].
        ///
        /// The component then removes itself, and despawns its entity if the entity has nothing else but a parent or a
        /// world.
        ///
        /// ```
        /// # use bevy::prelude::*;
        /// # use bevy_torsa::prelude::*;
        /// # use bevy_torsa::fluid::*;
        /// fn detonate(grenade: Single<(Entity, &Position3d)>, mut commands: Commands) {
        ///     commands.spawn(Explosion3d::new(grenade.1.0, 8.0, 2000.0));
        ///     commands.entity(grenade.0).despawn();
        /// }
        /// # bevy::ecs::system::assert_is_system(detonate);
        /// ```
        #[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
        #[type_path = "bevy_torsa"]
        #[reflect(Component, Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub struct $explosion {
            /// The centre in the world, in m. A moving collider that contains this point, such as a grenade, shields
            /// nothing. If this is zero and the entity has a `Transform`, that gives the centre.
            pub position: $vector,
            /// The distance, in m, at which the impulse has fallen linearly to zero.
            pub radius: f32,
            /// The impulse at the centre, in N s per m² of exposed area, or per m in 2D. A negative value pulls.
            pub impulse_per_area: f32,
            /// Only colliders in one of these layers are pushed, or shield. The default is all layers.
            pub layers: u32,
        }

        impl $explosion {
            /// Creates an explosion that reaches every layer.
            pub const fn new(position: $vector, radius: f32, impulse_per_area: f32) -> Self {
                Self { position, radius, impulse_per_area, layers: u32::MAX }
            }
        }

        /// The default is a box of water with sides of 1 m.
        impl Default for $fluid {
            fn default() -> Self {
                Self::water(<$vector>::ONE)
            }
        }

        /// The default explosion pushes nothing.
        impl Default for $explosion {
            fn default() -> Self {
                Self::new(<$vector>::ZERO, 1.0, 0.0)
            }
        }

        impl From<Explosion<$dimension>> for $explosion {
            fn from(explosion: Explosion<$dimension>) -> Self {
                Self::new(explosion.position, explosion.radius, explosion.impulse_per_area)
            }
        }

        impl ExplosionComponent<$dimension> for $explosion {
            fn to_engine(&self) -> (Explosion<$dimension>, u32) {
                (Explosion::new(self.position, self.radius, self.impulse_per_area), self.layers)
            }

            fn position_mut(&mut self) -> &mut $vector {
                &mut self.position
            }
        }
    };
}

for_both!(fluids, 2d: [Fluid2d, Waves2d, Explosion2d], 3d: [Fluid3d, Waves3d, Explosion3d]);

/// Sent when an explosion reaches a dynamic or kinematic body, as a message and to the body's observers.
#[derive(EntityEvent, Message, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Blasted {
    /// The body's entity.
    pub entity: Entity,
    /// The entity that had the explosion, which may be gone.
    pub explosion: Entity,
    /// The impulse, in N s. In 2D its z is zero.
    pub impulse: Vec3,
    /// The world of the explosion, or `None` for the default world.
    pub world: Option<Entity>,
}
