//! The shapes of colliders.

mod adjacency;
mod compound;
mod convex;
mod data;
#[cfg(all(feature = "decomposition", feature = "3d"))]
mod decomposition;
mod filled;
mod grid;
mod height_field;
#[cfg(feature = "3d")]
mod hull;
mod mesh;
mod naming;
#[cfg(feature = "2d")]
mod outlines;
mod parts;
#[cfg(feature = "2d")]
mod polygon;
mod primitives;
mod rays;
mod scaled_copies;
mod shells;
#[cfg(feature = "3d")]
mod solid;
#[cfg(feature = "3d")]
mod turned;

use std::sync::Arc;

use compound::Compound;
pub use convex::*;
pub use data::{PartData, ShapeData};
pub use filled::{Filled, Interior};
use grid::Grid;
use height_field::HeightField;
pub use mesh::Mesh;
pub use naming::ShapePart;
pub use parts::{Part, Surface, Verdict};
#[cfg(feature = "2d")]
pub use polygon::{FourCorners, Polygon};
pub use rays::PartEntry;
#[cfg(feature = "3d")]
pub use solid::{Solid, ball_tops, radial};

use crate::base::{Checked, InputError};
use crate::geometry::MassProperties;
use crate::math::{Aabb, Dimension, Linear, Pose, check};

/// The distance from its origin at which a half-space is taken to end, in m.
const HORIZON: f32 = 1e9;
/// The distance from its origin out to which a half-space is drawn, in m.
const DRAWN_HALF_SPACE: f32 = 50.0;

/// The geometry of a collider. Sizes are full extents. Clones share their data.
///
/// A simple shape made from a bad size remembers its error, and is refused when it is added to a world.
///
/// ```
/// # use torsa::glam::*;
/// # use torsa::*;
/// let plank = Shape::<Dim3>::cuboid(Vec3::new(2.0, 0.1, 0.5));
/// assert!((plank.mass_properties(600.0).mass - 60.0).abs() < 1e-3);
/// assert_eq!(plank.name(), "box");
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Shape<D: Dimension>(Kind<D>);

#[derive(Clone, Debug, PartialEq)]
enum Kind<D: Dimension> {
    Convex(Convex<D>),
    Compound(Arc<Compound<D>>),
    Mesh(Arc<Mesh<D>>),
    /// A mesh, while it is on a dynamic body.
    Filled(Filled<D>),
    HeightField(Arc<HeightField<D>>),
    Grid(Arc<Grid<D>>),
    /// A half-space, given by its outward normal.
    HalfSpace(D::Vector),
    Invalid(Arc<InputError>),
}

impl<D: Dimension> Shape<D> {
    fn or_invalid(build: impl FnOnce() -> Checked<Kind<D>>) -> Self {
        Self(build().unwrap_or_else(|error| Kind::Invalid(Arc::new(error))))
    }

    /// The error that the shape was made with, if any.
    pub fn check(&self) -> Result<(), InputError> {
        if let Kind::Invalid(error) = &self.0 { Err(InputError::clone(error)) } else { Ok(()) }
    }

    /// The shape scaled along its axes. A negative factor mirrors it, and a round shape scaled unevenly becomes a hull.
    pub fn scaled(&self, scale: D::Vector) -> Self {
        if scale == D::Vector::splat(1.0) {
            return self.clone();
        }
        Self::or_invalid(|| {
            check::finite("scale", scale)?;
            check::require(scale.components().all(|x| x != 0.0), "scale", scale, "make no part of it zero")?;
            Ok(match &self.0 {
                Kind::Convex(convex) => Kind::Convex(convex.scaled(scale)?),
                Kind::Compound(compound) => Kind::Compound(compound.scaled(scale)?),
                Kind::Mesh(mesh) | Kind::Filled(Filled { mesh, .. }) => Kind::Mesh(mesh.scaled(scale)?),
                Kind::HeightField(field) => Kind::HeightField(Arc::new(field.scaled(scale))),
                Kind::Grid(grid) => Kind::Grid(Arc::new(grid.scaled(scale))),
                Kind::HalfSpace(normal) => {
                    Kind::HalfSpace(check::direction("scale", *normal * scale.map_each(f32::recip))?)
                }
                Kind::Invalid(_) => self.0.clone(),
            })
        })
    }

    /// The mass properties at `density`, which is in kg/m² or kg/m³. A shape with no inside, such as a mesh that is not
    /// on a dynamic body, has no mass.
    pub fn mass_properties(&self, density: f32) -> MassProperties<D> {
        let unit = match &self.0 {
            Kind::Convex(convex) => convex.mass(),
            Kind::Compound(compound) => compound.mass,
            Kind::Grid(grid) => grid.mass(),
            Kind::Filled(filled) => filled.interior.mass,
            Kind::Mesh(_) | Kind::HeightField(_) | Kind::HalfSpace(_) | Kind::Invalid(_) => MassProperties::NOTHING,
        };
        unit * density
    }

    /// A box that holds the shape at `pose`.
    #[inline]
    pub fn bounds(&self, pose: &Pose<D>) -> Aabb<D> {
        match &self.0 {
            Kind::Convex(convex) => convex.bounds(pose),
            Kind::Compound(_)
            | Kind::Mesh(_)
            | Kind::Filled(_)
            | Kind::HeightField(_)
            | Kind::Grid(_)
            | Kind::HalfSpace(_)
            | Kind::Invalid(_) => self.local_bounds().transformed(pose),
        }
    }

    /// Visits the ends of lines that show the shape, in its own frame.
    pub fn outline(&self, mut line: impl FnMut(D::Vector, D::Vector)) {
        self.for_each_shown_part(|part| {
            let pose = part.pose.unwrap_or_default();
            let mut placed = |start, end| line(pose.transform_point(start), pose.transform_point(end));
            part.convex.core.outline(part.convex.radius, &mut placed);
        });
    }

    /// Visits anticlockwise triangles that show the shape, in its own frame.
    pub fn triangles(&self, mut triangle: impl FnMut([D::Vector; 3])) {
        self.for_each_shown_part(|part| {
            let pose = part.pose.unwrap_or_default();
            let faceted = (part.convex.radius > 0.0).then(|| part.convex.faceted(D::Vector::splat(1.0)).ok()).flatten();
            let core = faceted.as_ref().unwrap_or(&part.convex.core);
            core.triangles(&mut |corners| triangle(corners.map(|corner| pose.transform_point(corner))));
        });
    }

    fn for_each_shown_part(&self, visit: impl FnMut(&Part<D>)) {
        let max_extent = if self.is_half_space() { DRAWN_HALF_SPACE } else { f32::MAX };
        let shown = self.clone().filled_if(false);
        shown
            .as_ref()
            .unwrap_or(self)
            .for_each_part(&Aabb::centered(D::Vector::ZERO, D::Vector::splat(max_extent)), visit);
    }

    fn local_bounds(&self) -> Aabb<D> {
        match &self.0 {
            Kind::Convex(convex) => convex.bounds(&Pose::IDENTITY),
            Kind::Compound(compound) => compound.tree.bounds(),
            Kind::Mesh(mesh) | Kind::Filled(Filled { mesh, .. }) => mesh.bounds(),
            Kind::HeightField(field) => field.bounds(),
            Kind::Grid(grid) => grid.bounds(),
            Kind::HalfSpace(_) => Aabb::centered(D::Vector::ZERO, D::Vector::splat(HORIZON)),
            Kind::Invalid(_) => Aabb::around([D::Vector::ZERO]),
        }
    }

    #[inline(always)]
    pub(crate) fn as_convex(&self) -> Option<&Convex<D>> {
        if let Kind::Convex(convex) = &self.0 { Some(convex) } else { None }
    }

    /// A lower bound on the distance to the shape from a point in its frame.
    pub(crate) fn clearance(&self, point: D::Vector) -> f32 {
        match &self.0 {
            Kind::Compound(compound) => compound.tree.clearance(point),
            Kind::Mesh(mesh) => mesh.clearance(point),
            Kind::Filled(filled) => filled.interior.tree.clearance(point),
            Kind::HalfSpace(normal) => normal.dot(point),
            Kind::Convex(_) | Kind::HeightField(_) | Kind::Grid(_) | Kind::Invalid(_) => {
                self.local_bounds().distance_squared(point).sqrt()
            }
        }
    }

    /// A number below 4, which is the same for shapes that take the same path through the narrow phase.
    pub(crate) fn family(&self) -> u8 {
        self.as_convex().map_or(0, |convex| convex.core.family())
    }

    /// Prefetches the data that a convex shape keeps on the heap.
    #[inline(always)]
    pub(crate) fn prefetch(&self) {
        self.as_convex().into_iter().for_each(|convex| convex.core.prefetch());
    }

    pub(crate) fn is_compound(&self) -> bool {
        matches!(self.0, Kind::Compound(_))
    }

    pub(crate) fn is_surface(&self) -> bool {
        matches!(self.0, Kind::Mesh(_) | Kind::HeightField(_))
    }

    /// The size of a grid's cells, or `None` for any other shape.
    pub(crate) fn cell_size(&self) -> Option<D::Vector> {
        if let Kind::Grid(grid) = &self.0 { Some(grid.cell_size()) } else { None }
    }

    pub(crate) fn is_half_space(&self) -> bool {
        matches!(self.0, Kind::HalfSpace(_))
    }

    /// An upper bound on how far the shape reaches from its origin.
    pub(crate) fn max_extent(&self) -> f32 {
        match &self.0 {
            Kind::Convex(convex) => convex.extent + convex.radius,
            Kind::Compound(_)
            | Kind::Mesh(_)
            | Kind::Filled(_)
            | Kind::HeightField(_)
            | Kind::Grid(_)
            | Kind::HalfSpace(_)
            | Kind::Invalid(_) => self.local_bounds().max.greater(-self.local_bounds().min).length(),
        }
    }

    /// About half the distance from one part to the next.
    pub(crate) fn part_size(&self) -> f32 {
        match &self.0 {
            Kind::Compound(it) => it.tree.bounds().half_size().length() / (it.parts.len() as f32).sqrt(),
            // A square has two triangles, whose longest edge is its diagonal.
            Kind::Mesh(mesh) | Kind::Filled(Filled { mesh, .. }) => 0.25 * mesh.facet_length(),
            Kind::HeightField(field) => 0.5 * field.spacing(),
            Kind::Grid(grid) => grid.cell.extent,
            Kind::Convex(_) | Kind::HalfSpace(_) | Kind::Invalid(_) => self.max_extent(),
        }
    }

    /// Half the width of the thinnest part, or less. Zero for a shape that has no inside.
    pub(crate) fn thickness(&self) -> f32 {
        match &self.0 {
            Kind::Convex(convex) => convex.thickness(),
            Kind::Compound(compound) => compound.thickness,
            Kind::Grid(grid) => grid.cell.thickness(),
            Kind::Filled(filled) => filled.interior.thickness,
            Kind::Mesh(_) | Kind::HeightField(_) | Kind::HalfSpace(_) | Kind::Invalid(_) => 0.0,
        }
    }
}
