//! The public identifiers of the parts of a shape.

use super::parts::Part;
use super::{Filled, Kind, Shape};
use crate::math::Dimension;

/// A part of a shape, as it was given when the shape was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[doc(alias("subshape", "feature", "triangle"))]
#[non_exhaustive]
pub enum ShapePart {
    /// A shape that has no parts.
    #[default]
    Whole,
    /// A triangle or a segment of a mesh, by its position in the list of indices. In a height field, the cell whose
    /// first corner is height number n has the facets 2n and 2n + 1, or in 2D only the facet n.
    Facet(u32),
    /// A cell of a grid. In 2D its last coordinate is zero.
    Cell([i32; 3]),
    /// A part of a compound, by its index. A compound within another counts as all of its own parts.
    Piece(u32),
}

impl<D: Dimension> Shape<D> {
    pub(crate) fn name_of(&self, part: &Part<D>) -> ShapePart {
        self.name_near(part.index, part.pose.unwrap_or_default().position)
    }

    /// The identifier of the part with this index. A grid's indices repeat, so `point` must be near the part, in the
    /// shape's frame.
    pub(crate) fn name_near(&self, index: u32, point: D::Vector) -> ShapePart {
        match &self.0 {
            _ if index == Part::<D>::NONE => ShapePart::Whole,
            Kind::Compound(_) => ShapePart::Piece(index),
            Kind::Mesh(mesh) | Kind::Filled(Filled { mesh, .. }) => ShapePart::Facet(mesh.input_index(index)),
            Kind::HeightField(_) => ShapePart::Facet(index),
            Kind::Grid(grid) => ShapePart::Cell(grid.cell_near(index, point)),
            Kind::Convex(_) | Kind::HalfSpace(_) | Kind::Invalid(_) => ShapePart::Whole,
        }
    }
}
