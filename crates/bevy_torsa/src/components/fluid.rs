//! Water, wind and blasts.

use bevy::prelude::*;
use torsa::fluid::{Explosion, Fluid, Waves};

use super::internal::{ExplosionComponent, FluidComponent};

macro_rules! fluids {
    ($dimension:ty, $vector:ty, $angular:ty, $rot:ty, $fluid:ident, $waves:ident, $explosion:ident) => {
        /// A box of water or air, which lifts and drags the bodies in it.
        ///
        /// Its `Transform` is at the middle of its surface, or if it has none at its centre. With
        /// [`CollisionLayers`](crate::CollisionLayers), it acts only on the bodies that those meet.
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
            /// m. Its full extents, which may be infinite.
            pub size: $vector,
            /// Whether it is a liquid, which lifts what is under its surface. Air only drags.
            pub has_surface: bool,
            /// kg/m² or kg/m³, whatever the length unit. A collider's is 1 unless it has a [`Density`](crate::Density).
            pub density: f32,
            /// m/s, along the world's axes.
            pub flow: $vector,
            /// The drag coefficient. At a speed u through the fluid, the drag is ½ density × this × the area shown × u².
            pub drag: f32,
            /// 1/s. A further drag of this times the mass of fluid displaced times u, which stops a slow body in the end.
            pub linear_drag: f32,
            /// The damping ratio of a floating body's bobbing and rocking, for the waves that it would make.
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

            /// With these full extents.
            pub fn with_size(self, size: $vector) -> Self {
                Self { size, ..self }
            }

            /// With this density.
            pub fn with_density(self, density: f32) -> Self {
                Self { density, ..self }
            }

            /// With this velocity.
            pub fn with_flow(self, flow: $vector) -> Self {
                Self { flow, ..self }
            }

            /// With this drag coefficient, and this linear drag.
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
            /// From a function of a world point on the still surface, and of the
            /// [simulated time](torsa::World::time), that gives the height there, in m.
            ///
            /// It may be called from several threads.
            pub fn new(height: impl Fn($vector, f64) -> f32 + Send + Sync + 'static) -> Self {
                Self(Waves::new(height))
            }
        }

        /// Goes off in the next step, and pushes each body by the area of it that it can see. Each is sent [`Blasted`].
        ///
        /// It then removes itself, and its entity too if that has nothing else but a parent or a world.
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
            /// m, in the world. A moving collider that holds this point, such as a grenade, does not shield.
            pub position: $vector,
            /// m. Its strength falls evenly to nothing at this distance.
            pub radius: f32,
            /// N s for each m² that a body shows to it, or each m in 2D, at its centre. A negative one pulls.
            pub impulse_per_area: f32,
            /// Only colliders in one of these layers are pushed, or shield. By default all.
            pub layers: u32,
        }

        impl $explosion {
            /// One that reaches every layer.
            pub const fn new(position: $vector, radius: f32, impulse_per_area: f32) -> Self {
                Self { position, radius, impulse_per_area, layers: u32::MAX }
            }
        }

        /// A metre of water each way.
        impl Default for $fluid {
            fn default() -> Self {
                Self::water(<$vector>::ONE)
            }
        }

        /// One that pushes nothing.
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

/// An explosion reached a dynamic or a kinematic body. It comes as a message, and to the body's observers.
#[derive(EntityEvent, Message, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Blasted {
    /// The body.
    pub entity: Entity,
    /// The entity that had the explosion, which may be gone.
    pub explosion: Entity,
    /// N s. In 2D its z is zero.
    pub impulse: Vec3,
    /// Where it happened, unless that is the default world.
    pub world: Option<Entity>,
}
