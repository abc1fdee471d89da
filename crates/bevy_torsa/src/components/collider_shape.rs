//! Colliders as plain data, for editors to author.

use bevy::prelude::*;
use bevy::reflect::GetTypeRegistration;

#[cfg(feature = "2d")]
use crate::Collider2d;
#[cfg(feature = "3d")]
use crate::Collider3d;
#[cfg(feature = "mesh")]
use crate::MeshShape;

use crate::bevy_version::{OnInsert, scene_enum};

/// The interface shared by `ColliderShape2d` and `ColliderShape3d`.
pub(crate) trait Description: Component + GetTypeRegistration {
    type Collider: Component + Clone + PartialEq;

    fn primitive(&self) -> Option<Self::Collider>;
    #[cfg(feature = "mesh")]
    fn mesh_shape(&self) -> Option<MeshShape>;
    #[cfg(feature = "mesh")]
    fn from_mesh(shape: MeshShape) -> Self;
}

macro_rules! collider_shape {
    (
        $name:ident makes $collider:ident, by default $default:expr;
        $($(#[$doc:meta])* $variant:ident { $($field:ident: $type:ty),+ } => $make:expr,)+
    ) => {
        scene_enum! {
            /// A collider as plain, reflected data, which Blender, scene files and generic inspectors can write.
            ///
            /// The plugin gives its entity the collider, and rebuilds it when this component changes. Removing this
            /// component leaves the collider in place. Sizes are full extents, in metres.
            ///
            /// ```
            /// # use bevy::prelude::*;
            /// # use bevy_torsa::prelude::*;
            /// # use bevy_torsa::collision::*;
            /// # let mut app = App::new();
            /// # let world = app.add_plugins(Physics3dPlugin::default()).world_mut();
            /// let ball = world.spawn(ColliderShape3d::Sphere { radius: 0.5 }).id();
            /// # world.flush();
            /// assert_eq!(world.get(ball), Some(&Collider3d::sphere(0.5)));
            /// ```
            #[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
            #[type_path = "bevy_torsa"]
            #[reflect(Component, Default, Clone, Debug, PartialEq)]
            #[require(Transform)]
            #[non_exhaustive]
            #[expect(missing_docs, reason = "the fields are named as the collider's constructors name them")]
            pub enum $name {
                $($(#[$doc])* $variant { $($field: $type),+ },)+
                /// A collider built from the entity's own mesh or sprite, or else from its children's meshes, where a
                /// glTF node has them. The plugin waits for them to load, and sends [`ColliderReady`]. It rebuilds the
                /// collider when a mesh or an image changes. If you replace or remove the collider, the plugin removes
                /// this description.
                ///
                /// A 3D decomposition is computed on another thread, and the hull stands in until then.
                #[cfg(feature = "mesh")]
                FromMesh(MeshShape),
            }
        }

        impl Default for $name {
            fn default() -> Self {
                $default
            }
        }

        impl Description for $name {
            type Collider = $collider;

            fn primitive(&self) -> Option<$collider> {
                match *self {
                    $(Self::$variant { $($field),+ } => Some($make),)+
                    #[cfg(feature = "mesh")]
                    Self::FromMesh(_) => None,
                }
            }

            #[cfg(feature = "mesh")]
            fn mesh_shape(&self) -> Option<MeshShape> {
                if let Self::FromMesh(shape) = *self { Some(shape) } else { None }
            }

            #[cfg(feature = "mesh")]
            fn from_mesh(shape: MeshShape) -> Self {
                Self::FromMesh(shape)
            }
        }
    };
}

#[cfg(feature = "2d")]
collider_shape! {
    ColliderShape2d makes Collider2d, by default Self::Rectangle { size: Vec2::ONE };
    /// A disc.
    Circle { radius: f32 } => Collider2d::circle(radius),
    /// A rectangle centred on the origin.
    Rectangle { size: Vec2 } => Collider2d::rectangle(size.x, size.y),
    /// A capsule along y. The length excludes the caps.
    Capsule { radius: f32, length: f32 } => Collider2d::capsule(radius, length),
    /// The half-plane behind the line through the origin that faces along the normal.
    HalfSpace { normal: Vec2 } => Collider2d::half_space(normal),
}

#[cfg(feature = "3d")]
collider_shape! {
    ColliderShape3d makes Collider3d, by default Self::Cuboid { size: Vec3::ONE };
    /// A solid ball.
    Sphere { radius: f32 } => Collider3d::sphere(radius),
    /// A box centred on the origin.
    Cuboid { size: Vec3 } => Collider3d::cuboid(size.x, size.y, size.z),
    /// A capsule along y. The length excludes the caps.
    Capsule { radius: f32, length: f32 } => Collider3d::capsule(radius, length),
    /// A cylinder along y.
    Cylinder { radius: f32, height: f32 } => Collider3d::cylinder(radius, height),
    /// A cone with its tip towards +y, and its origin half way up.
    Cone { radius: f32, height: f32 } => Collider3d::cone(radius, height),
    /// A tapered cylinder along y, with its origin half way up.
    TaperedCylinder { bottom_radius: f32, top_radius: f32, height: f32 } =>
        Collider3d::tapered_cylinder(bottom_radius, top_radius, height),
    /// A tapered capsule along y. The length is measured between the centres of the caps.
    TaperedCapsule { bottom_radius: f32, top_radius: f32, length: f32 } =>
        Collider3d::tapered_capsule(bottom_radius, top_radius, length),
    /// The half-space behind the plane through the origin that faces along the normal.
    HalfSpace { normal: Vec3 } => Collider3d::half_space(normal),
}

/// Sent when a `ColliderShape2d` or a `ColliderShape3d` has built a collider from a mesh and put it on its entity.
#[cfg(feature = "mesh")]
#[derive(EntityEvent, Message, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ColliderReady {
    /// The entity that has the shape component and the new collider.
    pub entity: Entity,
}

pub(crate) fn add_collider_shapes(app: &mut App, axes: usize) {
    #[cfg(feature = "2d")]
    if axes == 2 {
        add::<ColliderShape2d>(app);
        #[cfg(feature = "mesh")]
        super::mesh::described::add::<ColliderShape2d>(app);
        #[cfg(feature = "sprite")]
        super::mesh::sprite::add(app);
    }
    #[cfg(feature = "3d")]
    if axes == 3 {
        add::<ColliderShape3d>(app);
        #[cfg(feature = "mesh")]
        super::mesh::described::add::<ColliderShape3d>(app);
    }
}

fn add<S: Description>(app: &mut App) {
    // The observer is for a body that is spawned between two steps, and the system for edits in place.
    app.register_type::<S>().add_systems(PreUpdate, follow_edits::<S>.run_if(any_with_component::<S>));
    app.add_observer(|event: OnInsert<S>, shapes: Query<&S>, mut commands: Commands| {
        if let Some(collider) = shapes.get(event.entity).ok().and_then(S::primitive) {
            commands.entity(event.entity).try_insert(collider);
        }
    });
}

fn follow_edits<S: Description>(shapes: Query<(Entity, &S, Option<&S::Collider>), Changed<S>>, mut commands: Commands) {
    for (entity, shape, old) in &shapes {
        if let Some(collider) = shape.primitive().filter(|new| old != Some(new)) {
            commands.entity(entity).try_insert(collider);
        }
    }
}
