//! The shapes of bodies.

use bevy::prelude::*;
use torsa::{InputError, PlacedShape, Shape};

use crate::Space;

macro_rules! collider {
    ($dimension:ty, $vector:ty, $angular:ty, $rot:ty, $name:ident, $isometry:ty, $cell:ty) => {
        /// A shape, scaled by its `Transform`. Sizes are full extents, and Bevy's primitives convert into it.
        ///
        /// It belongs to the nearest rigid body on its own entity or above it. Without a body, it is static. An invalid
        /// size is reported, with the entity, when the collider is first stepped.
        ///
        /// ```
        /// # use bevy::prelude::*;
        /// # use bevy_torsa::prelude::*;
        /// fn setup(mut commands: Commands) {
        ///     let head = (Collider3d::cuboid(0.2, 0.1, 0.1), Density(8.0), Transform::from_xyz(0.0, 0.3, 0.0));
        ///     commands.spawn((RigidBody3d::Dynamic, Collider3d::capsule(0.02, 0.5), children![head]));
        ///     commands.spawn(Collider2d::from(Circle::new(2.0)));
        /// }
        /// # bevy::ecs::system::assert_is_system(setup);
        /// ```
        #[derive(Component, Clone, Debug, PartialEq, Deref, Reflect)]
        #[type_path = "bevy_torsa"]
        #[reflect(opaque)]
        #[reflect(Component, Default, Clone, Debug, PartialEq)]
        #[cfg_attr(feature = "serialize", reflect(Serialize, Deserialize))]
        #[require(Transform)]
        pub struct $name(Shape<$dimension>);

        impl $name {
            /// A capsule along y. The length excludes the caps.
            pub fn capsule(radius: f32, length: f32) -> Self {
                Self(Shape::capsule(radius, length))
            }

            /// A line segment, which has no thickness unless it is [rounded](Self::rounded).
            pub fn segment(start: $vector, end: $vector) -> Self {
                Self(Shape::segment(start, end))
            }

            /// The smallest convex shape that contains all the points. It must have an area in 2D, or a volume in 3D.
            pub fn convex_hull(points: &[$vector]) -> Result<Self, InputError> {
                Shape::convex_hull(points).map(Self)
            }

            /// The half-space behind the plane through the origin that faces along `normal`.
            pub fn half_space(normal: $vector) -> Self {
                Self(Shape::half_space(normal))
            }

            /// A compound of convex colliders, each at its own pose.
            pub fn compound(parts: impl IntoIterator<Item = (impl Into<$isometry>, Self)>) -> Self {
                Self::weighted_compound(parts.into_iter().map(|(place, part)| (place, part, 1.0)))
            }

            /// A compound whose parts each have a density, which multiplies the collider's.
            pub fn weighted_compound(parts: impl IntoIterator<Item = (impl Into<$isometry>, Self, f32)>) -> Self {
                let parts =
                    parts.into_iter().map(|(place, part, density)| (<$dimension>::pose(place.into()), part.0, density));
                Self(Shape::weighted_compound(parts))
            }

            /// A grid with these cells filled. Cell c runs from c to c + 1, times `cell_size`. Nothing snags on
            /// internal edges.
            pub fn grid(cell_size: $vector, cells: impl IntoIterator<Item = $cell>) -> Self {
                Self(Shape::<$dimension>::grid(cell_size, cells))
            }

            /// Fills or empties a cell of a grid.
            pub fn set_cell(&mut self, cell: $cell, filled: bool) -> Result<(), InputError> {
                self.0.set_cell(cell, filled)
            }

            /// Inflates a convex collider by `radius` in every direction.
            pub fn rounded(self, radius: f32) -> Self {
                Self(self.0.rounded(radius))
            }

            /// Places the shape for casts, closest points and overlap tests against it alone, which need no entity or
            /// plugin.
            pub fn at(&self, place: impl Into<$isometry>) -> PlacedShape<'_, $dimension> {
                self.0.at(<$dimension>::pose(place.into()))
            }
        }

        /// The default is a box with sides of 1 m.
        impl Default for $name {
            fn default() -> Self {
                Self(Shape::cuboid(<$vector>::ONE))
            }
        }

        impl From<Shape<$dimension>> for $name {
            fn from(shape: Shape<$dimension>) -> Self {
                Self(shape)
            }
        }

        #[cfg(feature = "serialize")]
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                self.0.to_data().map_err(serde::ser::Error::custom)?.serialize(serializer)
            }
        }

        #[cfg(feature = "serialize")]
        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<S: serde::Deserializer<'de>>(deserializer: S) -> Result<Self, S::Error> {
                Shape::from_data(&torsa::ShapeData::deserialize(deserializer)?)
                    .map(Self)
                    .map_err(serde::de::Error::custom)
            }
        }
    };
}

for_both!(collider, 2d: [Collider2d, Isometry2d, IVec2], 3d: [Collider3d, Isometry3d, IVec3]);

macro_rules! from_primitives {
    ($name:ident: $($primitive:ty => |$it:ident| $make:expr),+; $($fallible:ty => |$other:ident| $try:expr),+) => {
        $(impl From<$primitive> for $name {
            fn from($it: $primitive) -> Self {
                $make
            }
        })+
        $(impl TryFrom<$fallible> for $name {
            type Error = InputError;

            fn try_from($other: $fallible) -> Result<Self, InputError> {
                $try
            }
        })+
    };
}

#[cfg(feature = "2d")]
impl Collider2d {
    /// A disc.
    pub fn circle(radius: f32) -> Self {
        Self(Shape::ball(radius))
    }

    /// A rectangle centred on the origin.
    pub fn rectangle(width: f32, height: f32) -> Self {
        Self(Shape::cuboid(Vec2::new(width, height)))
    }

    /// The area within a closed outline, which may be concave. It is solid, so it can be on any kind of body.
    pub fn polygon(outline: &[Vec2]) -> Result<Self, InputError> {
        Self::from_outlines(&[outline])
    }

    /// The area within several closed outlines. An outline inside another is a hole. Outlines may have either winding,
    /// and may cross.
    pub fn from_outlines(outlines: &[impl AsRef<[Vec2]>]) -> Result<Self, InputError> {
        Shape::from_outlines(outlines).map(Self)
    }

    /// A chain of segments through the points, solid from both sides. Nothing snags where segments join.
    pub fn polyline(points: &[Vec2]) -> Result<Self, InputError> {
        Shape::polyline(points).map(Self)
    }

    /// Segments between pairs of vertices, solid from both sides. On a dynamic body they must be closed, and are
    /// filled.
    pub fn segments(vertices: &[Vec2], indices: &[[u32; 2]]) -> Result<Self, InputError> {
        Shape::segments(vertices, indices).map(Self)
    }

    /// A polyline through evenly spaced heights, which spans `width` along x and is centred on the origin.
    pub fn height_field(heights: &[f32], width: f32) -> Result<Self, InputError> {
        Shape::<torsa::Dim2>::height_field(heights, width).map(Self)
    }
}

#[cfg(feature = "2d")]
from_primitives! {
    Collider2d:
    Circle => |circle| Self::circle(circle.radius),
    Rectangle => |rectangle| Self(Shape::cuboid(rectangle.size())),
    Capsule2d => |capsule| Self::capsule(capsule.radius, 2.0 * capsule.half_length),
    Ellipse => |ellipse| Self(Shape::ball(1.0).scaled(ellipse.half_size)),
    Segment2d => |segment| Self::segment(segment.point1(), segment.point2()),
    Plane2d => |plane| Self::half_space(*plane.normal);
    Triangle2d => |triangle| Self::convex_hull(&triangle.vertices),
    RegularPolygon => |polygon| Self::convex_hull(&polygon.vertices(0.0).into_iter().collect::<Vec<_>>()),
    Rhombus => |rhombus| Self::convex_hull(&[Vec2::X, Vec2::Y, -Vec2::X, -Vec2::Y].map(|axis| axis * rhombus.half_diagonals)),
    ConvexPolygon => |polygon| Self::convex_hull(polygon.vertices()),
    Polygon => |polygon| Self::polygon(&polygon.vertices),
    Polyline2d => |polyline| Self::polyline(&polyline.vertices)
}

#[cfg(feature = "3d")]
impl Collider3d {
    /// A solid ball.
    pub fn sphere(radius: f32) -> Self {
        Self(Shape::ball(radius))
    }

    /// A box centred on the origin.
    pub fn cuboid(x_length: f32, y_length: f32, z_length: f32) -> Self {
        Self(Shape::cuboid(Vec3::new(x_length, y_length, z_length)))
    }

    /// A cylinder along y. It is exactly round, not faceted.
    pub fn cylinder(radius: f32, height: f32) -> Self {
        Self(Shape::cylinder(radius, height))
    }

    /// A cone with its tip towards +y, and its origin half way up.
    pub fn cone(radius: f32, height: f32) -> Self {
        Self(Shape::cone(radius, height))
    }

    /// A tapered cylinder along y, with its origin half way up. One of the radii may be zero.
    pub fn tapered_cylinder(bottom_radius: f32, top_radius: f32, height: f32) -> Self {
        Self(Shape::tapered_cylinder(bottom_radius, top_radius, height))
    }

    /// The hull of two balls along y, whose centres are `length` apart with the origin half way between.
    pub fn tapered_capsule(bottom_radius: f32, top_radius: f32, length: f32) -> Self {
        Self(Shape::tapered_capsule(bottom_radius, top_radius, length))
    }

    /// A triangle mesh, solid from both sides. Vertices need not be shared: where triangles join, nothing snags.
    ///
    /// On a dynamic body it must be closed, with at most 50,000 triangles, and is filled. Convex parts are faster.
    pub fn triangle_mesh(vertices: &[Vec3], indices: &[[u32; 3]]) -> Result<Self, InputError> {
        Shape::triangle_mesh(vertices, indices).map(Self)
    }

    /// A height field of evenly spaced heights that spans `size` along x and z, centred on the origin.
    ///
    /// `heights` holds rows of `columns` heights. A row runs along x, and the rows follow each other along z.
    pub fn height_field(heights: &[f32], columns: usize, size: Vec2) -> Result<Self, InputError> {
        Shape::<torsa::Dim3>::height_field(heights, columns, size).map(Self)
    }
}

#[cfg(feature = "3d")]
from_primitives! {
    Collider3d:
    Sphere => |sphere| Self::sphere(sphere.radius),
    Cuboid => |cuboid| Self(Shape::cuboid(cuboid.size())),
    Capsule3d => |capsule| Self::capsule(capsule.radius, 2.0 * capsule.half_length),
    Cylinder => |cylinder| Self::cylinder(cylinder.radius, 2.0 * cylinder.half_height),
    Cone => |cone| Self::cone(cone.radius, cone.height),
    ConicalFrustum => |it| Self::tapered_cylinder(it.radius_bottom, it.radius_top, it.height),
    Segment3d => |segment| Self::segment(segment.point1(), segment.point2()),
    InfinitePlane3d => |plane| Self::half_space(*plane.normal);
    Triangle3d => |triangle| Self::triangle_mesh(&triangle.vertices, &[[0, 1, 2]]),
    Tetrahedron => |tetrahedron| Self::convex_hull(&tetrahedron.vertices),
    Plane3d => |plane| {
        let turn = Quat::from_rotation_arc(Vec3::Y, *plane.normal);
        let Vec2 { x, y } = plane.half_size;
        let corners = [(-x, -y), (-x, y), (x, y), (x, -y)].map(|(x, z)| turn * Vec3::new(x, 0.0, z));
        Self::triangle_mesh(&corners, &[[0, 1, 2], [0, 2, 3]])
    }
}
