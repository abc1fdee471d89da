//! Every shape as convex parts, each of which can tell its internal edges, where it joins the others.

use std::f32::consts::FRAC_1_SQRT_2;

use smallvec::SmallVec;

use super::grid::{Cell, Grid, index_of};
use super::{Convex, Core, Filled, Kind, Shape};
use crate::base::tuning::{FACE_COSINE, FLAT_SINE};
use crate::math::{Aabb, Dimension, Linear, Pose, Rotation};

/// A contact is with a whole edge, not with its corner, if the sine of the edge's slope along the normal is below this.
const EDGE_SINE: f32 = 0.02;
/// A neighbouring facet is hit first if it rises along a normal by more than this fraction of `FLAT_SINE`.
const RISE_FRACTION: f32 = 0.1;

pub type Neighbours = SmallVec<[u32; 8]>;

/// Facets that share numbered vertices.
pub trait Surface<D: Dimension> {
    fn facet(&self, index: u32) -> [u32; 3];
    fn vertex(&self, index: u32) -> D::Vector;
    /// The vertices that share an edge with `vertex`, or only the outermost of them if they are very many.
    fn neighbours(&self, vertex: u32) -> Neighbours;

    #[inline(always)]
    fn corners(&self, index: u32) -> [D::Vector; 3] {
        let [a, b, c] = self.facet(index);
        [self.vertex(a), self.vertex(b), self.vertex(c)]
    }

    /// The vertices that share an edge with both `ends`.
    fn common_neighbours(&self, ends: [u32; 2]) -> Neighbours {
        let [first, second] = ends.map(|end| self.neighbours(end));
        first.into_iter().filter(|id| second.contains(id)).collect()
    }

    /// The normal that a facet's winding gives. Its length is proportional to the facet's size.
    #[inline(always)]
    fn wound_normal(&self, index: u32) -> D::Vector {
        let [a, b, c] = self.corners(index);
        if D::AXES == 2 {
            D::perpendicular(b - a)
        } else {
            D::cross_spin(D::Angular::from_fn(|i| (b - a).at(i)), c - a)
        }
    }
}

pub struct Part<'a, D: Dimension> {
    pub convex: &'a Convex<D>,
    /// The part's pose in the shape's frame, or `None` if the two frames are the same.
    pub pose: Option<Pose<D>>,
    /// An index that distinguishes the part from those near it, and is stable from step to step.
    pub index: u32,
    joins: Joins<'a, D>,
}

enum Joins<'a, D: Dimension> {
    Nothing,
    /// A block that stands in for a half-space. Only its +y face is real.
    Slab,
    Facet(&'a dyn Surface<D>),
    /// The spike under a facet of a filled mesh. Only that facet is real.
    Spike(&'a Filled<D>),
    Cell(&'a Grid<D>, Cell),
}

/// What to do with a normal that was found for a part without regard to its neighbours.
#[derive(Clone, Copy, PartialEq)]
pub enum Verdict<D: Dimension> {
    Keep,
    /// The normal belongs to an internal edge, and this is the surface's true normal there.
    Replace(D::Vector),
    /// The normal belongs to an internal edge, and a neighbouring part has the true contact.
    Drop,
}

impl<'a, D: Dimension> Part<'a, D> {
    /// An index that no part has.
    pub const NONE: u32 = u32::MAX;

    #[inline(always)]
    pub fn whole(convex: &'a Convex<D>) -> Self {
        Self { convex, pose: None, index: 0, joins: Joins::Nothing }
    }

    #[inline(always)]
    pub fn has_joins(&self) -> bool {
        !matches!(self.joins, Joins::Nothing)
    }

    /// Whether the part is a facet with no solid behind it, which can be hit from either side.
    #[inline(always)]
    pub fn is_two_sided(&self) -> bool {
        matches!(self.joins, Joins::Facet(_))
    }

    /// How far the part reaches along a unit vector while its shape is at `pose`.
    #[inline(always)]
    pub fn extent_along(&self, pose: &Pose<D>, unit: D::Vector) -> f32 {
        let local = pose.rotation.unrotate(unit);
        pose.position.dot(unit)
            + match &self.pose {
                Some(own) => self.convex.extent_along(own, local),
                None => self.convex.reach(local),
            }
    }

    /// Checks an outward normal, in the part's frame, against the part's internal edges.
    #[inline]
    pub fn judge(&self, normal: D::Vector) -> Verdict<D> {
        match self.joins {
            Joins::Nothing => Verdict::Keep,
            Joins::Slab if normal.at(1) >= FACE_COSINE => Verdict::Keep,
            Joins::Slab => Verdict::Replace(D::Vector::axis(1)),
            Joins::Facet(surface) => {
                self.judge_facet(surface, self.convex.core.face_normal(normal).unwrap_or(normal), normal)
            }
            Joins::Spike(filled) => self.judge_spike(filled, normal),
            Joins::Cell(grid, cell) => match grid.exposed(cell, normal) {
                exposed if exposed.length_squared() >= FACE_COSINE => Verdict::Keep,
                exposed if exposed.length() > FLAT_SINE => exposed.direction().map_or(Verdict::Drop, Verdict::Replace),
                _ => Verdict::Drop,
            },
        }
    }

    fn judge_spike(&self, filled: &Filled<D>, normal: D::Vector) -> Verdict<D> {
        let spike = &filled.interior.spikes[self.index as usize];
        let top = filled.mesh.corners(self.index).map(|corner| (corner - spike.center).dot(normal));
        let top = top.into_iter().fold(f32::MIN, f32::max);
        let is_at_tip = self.convex.core.reach(normal) > top + FLAT_SINE * self.convex.extent;
        if is_at_tip { Verdict::Drop } else { self.judge_facet(&*filled.mesh, spike.outward, normal) }
    }

    /// An edge or a vertex is a true contact only if the surface falls away from it on every side.
    fn judge_facet(&self, surface: &dyn Surface<D>, face: D::Vector, normal: D::Vector) -> Verdict<D> {
        if face.dot(normal) >= FACE_COSINE {
            return Verdict::Keep;
        }
        let ids = surface.facet(self.index);
        let mut corners = ids.map(|id| (id, surface.vertex(id)));
        corners[..D::AXES].sort_unstable_by(|a, b| b.1.dot(normal).total_cmp(&a.1.dot(normal)));
        let [(first, top), (second, next), _] = corners;
        let rises = |way: D::Vector, up: D::Vector, slack: f32| way.dot(up) > slack * way.length();

        let leaning = normal.reject_from_unit(face).direction().unwrap_or(normal);
        let is_at_edge = D::AXES == 3 && !rises(top - next, leaning, EDGE_SINE);
        let beyond = if is_at_edge { surface.common_neighbours([first, second]) } else { surface.neighbours(first) };
        // Only the direction across an edge counts, or a sliver beyond the edge would seem to run along it.
        let along = (next - top).direction().filter(|_| is_at_edge).unwrap_or_default();
        let ways =
            beyond.iter().filter(|id| !ids.contains(id)).map(|&id| (surface.vertex(id) - top).reject_from_unit(along));
        let mut verdict = Verdict::Keep;
        for way in ways.filter(|&way| rises(way, normal, RISE_FRACTION * FLAT_SINE)) {
            // The surface must continue in the direction that the normal leans. A neighbour along a crease would turn
            // the normal through a right angle.
            let goes_on = rises(way, face, -FLAT_SINE) && rises(way.reject_from_unit(face), leaning, FRAC_1_SQRT_2);
            if goes_on && face.dot(normal) > FLAT_SINE {
                return Verdict::Replace(face);
            }
            verdict = Verdict::Drop;
        }
        verdict
    }
}

/// Makes a part from a facet. `convex` provides the storage for the part's shape.
#[inline(always)]
fn facet_part<'a, D: Dimension>(
    surface: &'a impl Surface<D>,
    index: u32,
    convex: &'a mut Option<Convex<D>>,
) -> Part<'a, D> {
    let [a, b, c] = surface.corners(index);
    let center = Aabb::<D> { min: a.lesser(b).lesser(c), max: a.greater(b).greater(c) }.center();
    let convex = convex.insert(Convex::simplex(&[a - center, b - center, c - center][..D::AXES]));
    Part { convex, pose: Some(Pose::at(center)), index, joins: Joins::Facet(surface) }
}

#[inline(always)]
fn cell_part<D: Dimension>(grid: &Grid<D>, cell: Cell) -> Part<'_, D> {
    let pose = Some(Pose::at(grid.center(cell)));
    Part { convex: &grid.cell, pose, index: index_of(cell), joins: Joins::Cell(grid, cell) }
}

impl<D: Dimension> Shape<D> {
    /// Whether a part can be found again from its index.
    #[inline(always)]
    pub(crate) fn has_numbered_parts(&self) -> bool {
        match self.0 {
            Kind::Convex(_) | Kind::Compound(_) | Kind::Mesh(_) | Kind::Filled(_) | Kind::HeightField(_) => true,
            Kind::Grid(_) | Kind::HalfSpace(_) | Kind::Invalid(_) => false,
        }
    }

    /// A convex shape itself, or a part of a compound.
    #[inline(always)]
    pub(crate) fn convex_part(&self, index: u32) -> Option<&Convex<D>> {
        if let Kind::Compound(compound) = &self.0 { Some(&compound.parts[index as usize].1) } else { self.as_convex() }
    }

    /// The part with this index. A part that has to be built on demand is stored in `facet`.
    #[inline(always)]
    pub(crate) fn part<'a>(&'a self, index: u32, facet: &'a mut Option<Convex<D>>) -> Option<Part<'a, D>> {
        match &self.0 {
            Kind::Convex(convex) => Some(Part::whole(convex)),
            Kind::Compound(compound) => {
                let (pose, convex) = &compound.parts[index as usize];
                Some(Part { convex, pose: Some(*pose), index, joins: Joins::Nothing })
            }
            Kind::Mesh(mesh) => Some(facet_part(&**mesh, index, facet)),
            Kind::Filled(filled) => {
                let spike = &filled.interior.spikes[index as usize];
                Some(Part {
                    convex: &spike.convex,
                    pose: Some(Pose::at(spike.center)),
                    index,
                    joins: Joins::Spike(filled),
                })
            }
            Kind::HeightField(field) => Some(facet_part(&**field, index, facet)),
            Kind::Grid(_) | Kind::HalfSpace(_) | Kind::Invalid(_) => None,
        }
    }

    /// Visits at least the numbered parts that overlap `bounds`, in the shape's frame.
    #[inline]
    pub(crate) fn for_each_part_index(&self, bounds: &Aabb<D>, mut visit: impl FnMut(u32)) {
        match &self.0 {
            Kind::Convex(_) => visit(0),
            Kind::Compound(compound) => compound.tree.overlapping(bounds, visit),
            Kind::Mesh(mesh) => mesh.overlapping(bounds, visit),
            Kind::Filled(filled) => filled.interior.tree.overlapping(bounds, visit),
            Kind::HeightField(field) => field.for_each_facet(bounds, visit),
            Kind::Grid(_) | Kind::HalfSpace(_) | Kind::Invalid(_) => {}
        }
    }

    /// Visits at most `most` of the numbered parts that overlap `bounds`. `most` must not be zero. The search of a tree
    /// stops once it has found that many. Each `route` gives a different sample.
    pub(crate) fn sample_part_indices(
        &self,
        bounds: &Aabb<D>,
        mut most: usize,
        route: u32,
        mut visit: impl FnMut(u32),
    ) {
        let is_last = &mut |index| {
            visit(index);
            most -= 1;
            most == 0
        };
        match &self.0 {
            Kind::Compound(compound) => _ = compound.tree.any_overlapping(bounds, route, is_last),
            Kind::Mesh(mesh) => _ = mesh.any_overlapping(bounds, route, is_last),
            Kind::Filled(filled) => _ = filled.interior.tree.any_overlapping(bounds, route, is_last),
            Kind::HeightField(field) => {
                let mut count = 0usize;
                field.for_each_facet(bounds, |_| count += 1);
                let stride = count.div_ceil(most).max(1);
                field.for_each_facet(bounds, |index| {
                    count -= 1;
                    if (count + route as usize).is_multiple_of(stride) {
                        visit(index);
                    }
                });
            }
            Kind::Convex(_) | Kind::Grid(_) | Kind::HalfSpace(_) | Kind::Invalid(_) => {
                self.for_each_part_index(bounds, visit)
            }
        }
    }

    /// Works like [`for_each_part`](Self::for_each_part), but skips the cells of a grid that have no open side.
    #[inline]
    pub(crate) fn for_each_outer_part(&self, bounds: &Aabb<D>, mut visit: impl FnMut(&Part<D>)) {
        match &self.0 {
            Kind::Grid(grid) => grid.for_each_outer_cell(bounds, |cell| visit(&cell_part(grid, cell))),
            _ => self.for_each_part(bounds, visit),
        }
    }

    /// Visits at least the parts that overlap `bounds`, in the shape's frame, for any kind of shape.
    pub(crate) fn for_each_part(&self, bounds: &Aabb<D>, mut visit: impl FnMut(&Part<D>)) {
        match &self.0 {
            Kind::Convex(convex) => visit(&Part::whole(convex)),
            Kind::Compound(_) | Kind::Mesh(_) | Kind::Filled(_) | Kind::HeightField(_) => {
                self.for_each_part_index(bounds, |index| self.part(index, &mut None).iter().for_each(&mut visit))
            }
            Kind::Grid(grid) => grid.for_each_cell(bounds, |cell| visit(&cell_part(grid, cell))),
            &Kind::HalfSpace(normal) => {
                let bounds = bounds.intersection(&self.local_bounds());
                let height = bounds.center().dot(normal);
                let radius = bounds.half_size().length();
                if height <= bounds.half_size().dot(normal.map_each(f32::abs)) {
                    let half = 1.5 * radius + (-height).max(1e-6);
                    let rotation = D::Rotation::between(D::Vector::axis(1), normal);
                    let pose = Some(Pose::new(bounds.center() - normal * (height + half), rotation));
                    visit(&Part {
                        convex: &Convex::cuboid(D::Vector::splat(half)),
                        pose,
                        index: 0,
                        joins: Joins::Slab,
                    });
                }
            }
            Kind::Invalid(_) => {}
        }
    }
}
