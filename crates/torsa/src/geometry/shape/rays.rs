//! Where a ray meets a shape of many parts.

use super::parts::{Part, Surface};
use super::{Filled, Kind, Shape};
use crate::geometry::ray::{Entry, Ray};
use crate::math::{Aabb, Dimension, Linear, Rotation};

/// A distance along a ray, the surface's normal there, and the index of the part.
pub type PartEntry<D> = (f32, <D as Dimension>::Vector, u32);

/// The box around a ray is widened by this fraction of the ray's length, so that rounding loses no facet.
const BOX_MARGIN_FRACTION: f32 = 1e-3;

#[inline]
pub(super) fn enter_facet<D: Dimension>(surface: &impl Surface<D>, index: u32, ray: &Ray<D>, limit: f32) -> Entry<D> {
    let corners = surface.corners(index);
    let (distance, normal) = ray.enter_facet(&corners, surface.wound_normal(index), limit)?;
    Some((distance, normal.direction()?))
}

impl<D: Dimension> Part<'_, D> {
    fn cast_ray(&self, ray: &Ray<D>, limit: f32) -> Entry<D> {
        let pose = self.pose.unwrap_or_default();
        ray.seen_from(&pose)
            .cast_against(self.convex, limit)
            .map(|(distance, normal)| (distance, pose.rotation.rotate(normal)))
    }
}

impl<D: Dimension> Ray<D> {
    /// The bounding box of the ray as far as `limit`.
    #[inline]
    pub fn bounds(&self, limit: f32) -> Aabb<D> {
        Aabb::around([self.origin, self.at(limit)]).inflated(BOX_MARGIN_FRACTION * limit)
    }
}

impl<D: Dimension> Shape<D> {
    /// The distance at which a ray in the shape's frame hits the shape. For a box this is much quicker than finding the
    /// normal too.
    #[inline(always)]
    pub(crate) fn distance_along(&self, ray: &Ray<D>, limit: f32) -> Option<f32> {
        match self.as_convex().and_then(|it| it.as_sharp_box()) {
            Some(half_size) => ray.enter_box(half_size, limit).map(|entry| entry.0),
            None => self.cast_ray(ray, limit).map(|entry| entry.0),
        }
    }

    /// The first hit on the shape of a ray in the shape's frame.
    pub(crate) fn cast_ray(&self, ray: &Ray<D>, mut limit: f32) -> Option<PartEntry<D>> {
        let mut first = None;
        let mut offer = |index: u32, entry: Entry<D>, limit: &mut f32| {
            if let Some((distance, normal)) = entry {
                first = Some((distance, normal, index));
                *limit = distance;
            }
        };
        match &self.0 {
            Kind::Convex(convex) => offer(0, ray.cast_against(convex, limit), &mut limit),
            Kind::HalfSpace(normal) => offer(0, ray.enter_planes([(*normal, 0.0)].into_iter(), limit), &mut limit),
            Kind::Compound(compound) => {
                compound.tree.along(&ray.ray_slabs(D::Vector::ZERO), &mut limit, |index, limit| {
                    self.part(index, &mut None).inspect(|part| offer(index, part.cast_ray(ray, *limit), limit));
                })
            }
            Kind::Filled(filled) if filled.exit(ray).is_some() => return Some((0.0, -ray.direction, Part::<D>::NONE)),
            Kind::Mesh(mesh) | Kind::Filled(Filled { mesh, .. }) => mesh.along(ray, &mut limit, |index, limit| {
                offer(index, enter_facet(&**mesh, index, ray, *limit), limit);
            }),
            Kind::HeightField(field) => ray.march(&field.bounds(), field.spacing(), &mut limit, |stretch, limit| {
                field.for_each_facet(stretch, |index| offer(index, enter_facet(&**field, index, ray, *limit), limit));
            }),
            Kind::Grid(grid) => ray.march(&grid.bounds(), 2.0 * grid.cell.extent, &mut limit, |stretch, limit| {
                self.for_each_part(stretch, |part| offer(part.index, part.cast_ray(ray, *limit), limit));
            }),
            Kind::Invalid(_) => {}
        }
        first
    }
}
