//! Concave outlines as convex parts. The `i_triangle` crate makes a Delaunay triangulation, and joins its triangles.

use glam::{DVec2, Vec2};
use i_triangle::float::triangulatable::Triangulatable;
use i_triangle::i_overlay::core::fill_rule::FillRule;
use i_triangle::i_overlay::float::simplify::SimplifyShape;

use super::{Shape, cyclic_pairs};
use crate::base::{Checked, InputError};
use crate::math::{Dim2, Pose, check};

/// More points would take seconds to decompose, and longer to collide.
const MAX_POINTS: usize = 1_000_000;

/// An outline, in the form that `i_triangle` takes.
type Contour = Vec<[f64; 2]>;

impl Shape<Dim2> {
    /// Makes a solid compound of the area within closed outlines. An outline within another is a hole, and an outline
    /// within a hole is an island. Outlines may run either way round, and may cross.
    #[doc(alias("concave", "polygon"))]
    pub fn from_outlines(outlines: &[impl AsRef<[Vec2]>]) -> Result<Self, InputError> {
        filled(&contours(outlines)?, FillRule::EvenOdd)
    }

    /// Makes a solid compound, with few parts, of the union of these triangles.
    pub fn from_triangles(triangles: &[[Vec2; 3]]) -> Result<Self, InputError> {
        let mut contours = contours(triangles)?;
        let area =
            |contour: &Contour| cyclic_pairs(contour).map(|(a, b)| DVec2::from(a).perp_dot(b.into())).sum::<f64>();
        contours.iter_mut().filter(|contour| area(contour) < 0.0).for_each(|contour| contour.reverse());
        filled(&contours, FillRule::NonZero)
    }
}

fn contours(outlines: &[impl AsRef<[Vec2]>]) -> Checked<Vec<Contour>> {
    let points = || outlines.iter().flat_map(AsRef::as_ref);
    let count = points().count();
    check::require(count <= MAX_POINTS, "number of outline points", count, "give at most a million")?;
    points().try_for_each(|&point| check::finite("outline point", point))?;
    Ok(outlines
        .iter()
        .map(|outline| outline.as_ref().iter().map(|point| point.as_dvec2().to_array()).collect())
        .collect())
}

fn filled(contours: &[Contour], rule: FillRule) -> Checked<Shape<Dim2>> {
    let polygons = contours.simplify_shape(rule).triangulate().into_delaunay().to_convex_polygons();
    let parts: Vec<_> = polygons.iter().filter_map(placed_part).collect();
    if parts.is_empty() {
        return Err(InputError::new("outline", "has no area", "give at least three points that are not in one line"));
    }
    let compound = Shape::compound(parts);
    compound.check().map(|()| compound)
}

/// Makes a convex part about its own middle, which keeps its extent small. Returns `None` for a sliver.
fn placed_part(corners: &Contour) -> Option<(Pose<Dim2>, Shape<Dim2>)> {
    let corners = corners.iter().copied().map(DVec2::from);
    let middle = (corners.clone().sum::<DVec2>() / corners.len() as f64).as_vec2();
    let corners: Vec<_> = corners.map(|corner| (corner - middle.as_dvec2()).as_vec2()).collect();
    Some((Pose::at(middle), Shape::convex_hull(&corners).ok()?))
}
