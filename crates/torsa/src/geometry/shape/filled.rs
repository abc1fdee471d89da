//! A closed mesh as a solid, for a dynamic body.
//!
//! Two facets that have sunk a little into each other do not show which way is out. So each facet is the base of a
//! spike that points into the solid, and those convex spikes are what collides. Their bases make up the surface
//! exactly.

use std::sync::Arc;

use super::parts::Surface;
use super::rays::{PartEntry, enter_facet};
use super::{Convex, Core, Hint, Kind, Mesh, Shape};
use crate::base::{Checked, InputError};
use crate::geometry::MassProperties;
use crate::geometry::ray::Ray;
use crate::geometry::skin::Facet;
use crate::geometry::tree::Tree;
use crate::math::{Aabb, Dimension, Linear, Pose, Tensor, check, greatest};

/// A mesh with more facets would take seconds to fill, and milliseconds to collide.
const MAX_FACETS: usize = 50_000;
/// The most times that a spike's depth is halved while it pokes out of the solid elsewhere. Where shells overlap, a
/// spike pokes out at any depth.
const MAX_HALVINGS: usize = 4;
/// A spike that is scaled by this factor no longer touches the facets beside its own.
const SHRUNK: f32 = 0.9;
/// This many deep points keep a thin, open shape, such as a ring, from passing through the level.
const MAX_DEEP_POINTS: usize = 24;

/// A closed mesh and its interior. Clones share their data.
#[derive(Clone, Debug)]
pub struct Filled<D: Dimension> {
    pub mesh: Arc<Mesh<D>>,
    pub interior: Arc<Interior<D>>,
}

#[derive(Debug)]
pub struct Interior<D: Dimension> {
    /// One spike for each facet.
    pub spikes: Vec<Spike<D>>,
    pub tree: Tree<D>,
    /// The mass properties at unit density.
    pub mass: MassProperties<D>,
    /// The solid's volume divided by its area, which for a plate is half the width.
    pub thickness: f32,
    /// Points that are well inside and far apart, each with its depth.
    pub deep_points: Vec<(D::Vector, f32)>,
}

#[derive(Debug)]
pub struct Spike<D: Dimension> {
    /// The centre of the spike's base, which is the origin of `convex`.
    pub center: D::Vector,
    pub outward: D::Vector,
    pub convex: Convex<D>,
}

impl<D: Dimension> PartialEq for Filled<D> {
    fn eq(&self, other: &Self) -> bool {
        self.mesh == other.mesh
    }
}

impl<D: Dimension> Interior<D> {
    pub fn of(mesh: &Mesh<D>) -> Checked<Self> {
        if mesh.len() > MAX_FACETS {
            let problem = format!("is a mesh of {} facets, and a dynamic body can have {MAX_FACETS}", mesh.len());
            return Err(InputError::new("shape", problem, "use a simpler mesh, or a convex decomposition"));
        }
        let outward = mesh.outward_normals()?;
        let (mass, area) = mass_and_area(mesh, &outward);
        check::require(mass.mass > 0.0, "shape", format_args!("a mesh with no volume"), "give it an inside")?;
        let thickness = mass.mass / area;
        let (mut spikes, mut middles) = (Vec::new(), Vec::new());
        for (&normal, index) in outward.iter().zip(0..) {
            let center = middle::<D>(&mesh.corners(index)[..D::AXES]);
            let inward = Ray { origin: center, direction: -normal };
            let far_side = mesh.first_facet(&inward, |other| outward[other as usize].dot(normal) < 0.0);
            let half_width = far_side.map_or(thickness, |entry| 0.5 * entry.0);
            spikes.push(Spike { center, outward: normal, convex: spike(mesh, index, &inward, half_width) });
            middles.extend((half_width > 0.5 * thickness).then(|| inward.at(half_width.min(thickness))));
        }
        let tree = Tree::of(spikes.iter().map(|spike| spike.convex.bounds(&Pose::at(spike.center))));
        Ok(Self { deep_points: choose_deep_points(mesh, &middles, thickness), spikes, tree, mass, thickness })
    }
}

fn middle<D: Dimension>(points: &[D::Vector]) -> D::Vector {
    points.iter().fold(D::Vector::ZERO, |sum, &point| sum + point) * (1.0 / points.len() as f32)
}

/// The mass properties and the surface area of a mesh, by summing the signed cones from one point to each facet.
fn mass_and_area<D: Dimension>(mesh: &Mesh<D>, outward: &[D::Vector]) -> (MassProperties<D>, f32) {
    let tip = mesh.bounds().center();
    let axes = D::AXES as f32;
    let (mut area, mut volume, mut moment, mut inertia) = (0.0, 0.0, D::Vector::ZERO, D::Inertia::NIL);
    for (normal, index) in outward.iter().zip(0..) {
        let corners = mesh.corners(index).map(|corner| corner - tip);
        let size = Facet::<D>::size(&corners);
        let cone = size * normal.dot(corners[0]) / axes;
        let sum = middle::<D>(&corners[..D::AXES]) * axes;
        // A simplex has the inertia of equal point masses at its corners and at the sum of its corners.
        let of_points =
            corners[..D::AXES].iter().fold(D::Inertia::of_point(sum), |all, &it| all + D::Inertia::of_point(it));
        inertia = inertia + of_points * (cone / ((axes + 1.0) * (axes + 2.0)));
        moment += sum * (cone / (axes + 1.0));
        volume += cone;
        area += size;
    }
    let center = moment * volume.recip();
    (
        MassProperties {
            mass: volume,
            center: tip + center,
            inertia: inertia + D::Inertia::of_point(center) * -volume,
        },
        area,
    )
}

/// Builds a facet's spike, as deep as the facet is wide if the solid has room. A sliver has no spike, and stays a
/// facet.
fn spike<D: Dimension>(mesh: &Mesh<D>, index: u32, inward: &Ray<D>, half_width: f32) -> Convex<D> {
    let base = mesh.corners(index).map(|corner| corner - inward.origin);
    let corners = |depth: f32| [inward.direction * depth, base[0], base[1], base[2]];
    let hull = |corners: [D::Vector; 4]| D::Core::hull(&corners[..=D::AXES]).map(|core| Convex::<D>::new(core, 0.0));
    let comes_out = |depth: f32| {
        let center = middle::<D>(&corners(depth)[..=D::AXES]);
        let Ok(shrunk) = hull(corners(depth).map(|corner| (corner - center) * SHRUNK)) else { return false };
        let mut crosses = false;
        mesh.overlapping(&shrunk.bounds(&Pose::at(inward.origin + center)), |other| {
            let facet = || Convex::simplex(&mesh.corners(other).map(|it| it - inward.origin - center)[..D::AXES]);
            crosses =
                crosses || shrunk.separation(&facet(), &Pose::IDENTITY, 0.0, &mut Hint::<D>::default()).distance < 0.0;
        });
        crosses
    };
    let facet = Convex::simplex(&base[..D::AXES]);
    let mut depth = half_width.min(2.0 * facet.extent);
    for _ in 0..MAX_HALVINGS {
        if !comes_out(depth) {
            break;
        }
        depth *= 0.5;
    }
    hull(corners(depth)).unwrap_or(facet)
}

/// Chooses deep points by farthest-point sampling, until every candidate is within the solid's width of a chosen point.
fn choose_deep_points<D: Dimension>(mesh: &Mesh<D>, candidates: &[D::Vector], thickness: f32) -> Vec<(D::Vector, f32)> {
    let mut distances = vec![f32::MAX; candidates.len()];
    let mut taken = Vec::new();
    while taken.len() < MAX_DEEP_POINTS && !candidates.is_empty() {
        let (index, distance) = greatest(distances.iter().copied());
        if distance < 2.0 * thickness {
            break;
        }
        let point = candidates[index];
        let depth = mesh.nearest_facet(point, thickness).map_or(thickness, |entry| entry.0);
        distances[index] = 0.0;
        if depth >= 0.5 * thickness {
            taken.push((point, depth));
            distances
                .iter_mut()
                .zip(candidates)
                .for_each(|(least, &other)| *least = least.min((other - point).length()));
        }
    }
    taken
}

impl<D: Dimension> Mesh<D> {
    fn first_facet(&self, ray: &Ray<D>, counts: impl Fn(u32) -> bool) -> Option<PartEntry<D>> {
        let mut first = None;
        self.along(ray, &mut { f32::MAX }, |index, limit| {
            if let Some((distance, normal)) = enter_facet(self, index, ray, *limit).filter(|_| counts(index)) {
                (first, *limit) = (Some((distance, normal, index)), distance);
            }
        });
        first
    }

    /// The facet nearest to `point` within `limit`, with the distance and the direction to it.
    fn nearest_facet(&self, point: D::Vector, limit: f32) -> Option<PartEntry<D>> {
        let mut nearest = None::<PartEntry<D>>;
        self.overlapping(&Aabb::around([point]).inflated(limit), |index| {
            let limit = nearest.map_or(limit, |entry| entry.0);
            let facet = Convex::<D>::simplex(&self.corners(index).map(|corner| corner - point)[..D::AXES]);
            let found = facet.separation(&Convex::point(), &Pose::IDENTITY, limit, &mut Hint::<D>::default());
            if found.distance <= limit {
                nearest = Some((found.distance.max(0.0), -found.normal, index));
            }
        });
        nearest
    }
}

impl<D: Dimension> Filled<D> {
    /// Where a ray leaves the solid, if it starts inside.
    pub fn exit(&self, ray: &Ray<D>) -> Option<PartEntry<D>> {
        if self.mesh.bounds().distance_squared(ray.origin) > 0.0 {
            return None;
        }
        let leaves = |entry: &PartEntry<D>| self.interior.spikes[entry.2 as usize].outward.dot(ray.direction) > 0.0;
        self.mesh.first_facet(ray, |_| true).filter(|entry| entry.0 > 0.0 && leaves(entry))
    }

    /// For a point inside the solid: the distance to the surface along an arbitrary direction, that direction, and the
    /// facet there.
    fn any_way_out(&self, point: D::Vector) -> Option<PartEntry<D>> {
        // Any direction will do, but a skew one seldom meets an edge.
        let direction = D::Vector::from_fn(|axis| [0.3, 0.8, 0.5][axis]).direction()?;
        self.exit(&Ray { origin: point, direction }).map(|(distance, _, index)| (distance, direction, index))
    }

    pub fn contains(&self, point: D::Vector) -> bool {
        self.any_way_out(point).is_some()
    }

    /// For a point inside the solid: its depth, the direction to the nearest surface, and the facet there.
    pub fn way_out(&self, point: D::Vector) -> Option<PartEntry<D>> {
        self.any_way_out(point).map(|way| self.mesh.nearest_facet(point, way.0).unwrap_or(way))
    }
}

impl<D: Dimension> Shape<D> {
    /// Turns a mesh into a solid, for which it must be closed, or back into a surface. Any other shape stays as it is.
    pub(crate) fn filled_if(self, is_filled: bool) -> Checked<Self> {
        let mesh = if let Kind::Mesh(mesh) = &self.0 { Some(mesh) } else { self.as_filled().map(|it| &it.mesh) };
        let Some(mesh) = mesh.cloned() else { return Ok(self) };
        if !is_filled {
            return Ok(Self(Kind::Mesh(mesh)));
        }
        let interior = mesh.interior.get_or_init(|| D::routines().interior(&mesh).map(Arc::new)).clone()?;
        Ok(Self(Kind::Filled(Filled { mesh, interior })))
    }

    #[inline(always)]
    pub(crate) fn as_filled(&self) -> Option<&Filled<D>> {
        if let Kind::Filled(filled) = &self.0 { Some(filled) } else { None }
    }
}
