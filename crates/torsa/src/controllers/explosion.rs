//! Explosions.

use super::exposure::Exposure;
use super::shadows::Shadows;
use crate::base::{BodyId, Checked};
use crate::geometry::shape::Shape;
use crate::geometry::{Skin, SkinPart};
use crate::math::{Aabb, Dimension, Linear, Pose, PrecisePoint, Rotation, Spatial, check};
use crate::model::{BodyKind, Collider};
use crate::query::{Filter, QueryView};

/// A facet is cut into pieces no longer than this fraction of its part's radius, and each is tested for shielding.
const PIECE_FRACTION: f32 = 0.25;

/// A blast on a surface, or inside a static body, is moved this far outside it, in m.
const STAND_OFF: f32 = 0.01;

/// The impulse that a blast gave a body.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct BlastImpulse<D: Dimension> {
    /// The body that was hit. It is dynamic, or else kinematic and not moved by the impulse.
    pub body: BodyId,
    /// The linear impulse, in N s.
    pub impulse: D::Vector,
    /// The angular impulse about the body's centre of mass, in N m s.
    pub angular_impulse: D::Angular,
}

/// A blast, for [`World::explode`](crate::World::explode).
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(bound = "", deny_unknown_fields))]
#[non_exhaustive]
pub struct Explosion<D: Dimension> {
    /// The centre of the blast, in m.
    pub position: D::Vector,
    /// The distance at which the strength has fallen linearly to zero, in m.
    pub radius: f32,
    /// The impulse at the blast's centre for each unit of exposed area, in N s/m², or N s/m in 2D.
    /// A negative value pulls.
    pub impulse_per_area: f32,
}

impl<D: Dimension> Explosion<D> {
    /// Makes a blast from its centre, its radius and its strength.
    pub const fn new(position: D::Vector, radius: f32, impulse_per_area: f32) -> Self {
        Self { position, radius, impulse_per_area }
    }

    pub(crate) fn check(&self) -> Checked {
        check::finite("explosion position", self.position)?;
        check::positive("explosion radius", self.radius)?;
        check::finite("explosion impulse", self.impulse_per_area)
    }

    /// Moves the blast clear of surfaces. A ray's hit is as likely to be just inside a wall as just outside, and the
    /// blast must not come out behind the wall.
    pub(crate) fn moved_clear_of_surfaces(mut self, view: QueryView<D>, filter: Filter<D>) -> Self {
        let stand_off = STAND_OFF * view.model.settings.length_unit;
        // There is one round for each wall of a corner.
        for _ in 0..D::AXES {
            let mut shift = D::Vector::ZERO;
            view.find_nearby(&Shape::point(), Pose::at(self.position), 0.5 * stand_off, filter, &mut |hit| {
                let collider = &view.model.colliders[hit.collider];
                let is_static = view.model.bodies[collider.body].design.options.kind == BodyKind::Static;
                if !collider.options.sensor && (is_static || hit.distance > -stand_off) && shift == D::Vector::ZERO {
                    shift = hit.normal * (stand_off - hit.distance);
                }
                stand_off
            });
            self.position += shift;
        }
        self
    }

    /// The dynamic and kinematic bodies that the blast may reach, in order of id.
    pub(crate) fn candidates(&self, view: QueryView<D>, filter: Filter<D>) -> Vec<BodyId> {
        let mut found = Vec::new();
        view.for_each_moving_in(&Aabb::centered(self.position, D::Vector::splat(self.radius)), |collider| {
            found.extend((collider.has_volume() && filter(collider)).then_some(collider.body));
        });
        found.sort_unstable();
        found.dedup();
        found
    }

    pub(crate) fn impulses(
        &self,
        view: QueryView<D>,
        bodies: impl Iterator<Item = (BodyId, impl AsRef<Skin<D>>)>,
        filter: Filter<D>,
    ) -> Vec<BlastImpulse<D>> {
        let shields = &|collider: &Collider<D>| !collider.options.sensor && filter(collider);
        let mut shadows = Shadows::new(view, self.position, shields);
        let ball = SkinPart::<D>::facets_of_ball();
        let mut impulse_on = |(id, skin): (BodyId, &Skin<D>)| {
            let body = &view.model.bodies[id];
            let from_blast = body.center - PrecisePoint::new(self.position);
            let mut impulse = Spatial::ZERO;
            for part in &skin.parts {
                let (facets, scale) = if part.facets.is_empty() { (&ball, part.radius) } else { (&part.facets, 1.0) };
                let arm =
                    |corner: D::Vector| body.rotation.rotate(part.center - body.design.mass.center + corner * scale);
                for facet in facets.iter().filter(|facet| facet.is_exposed) {
                    let normal = body.rotation.rotate(facet.normal);
                    let corners = facet.corners.map(arm);
                    if (from_blast + corners[0]).dot(normal) >= 0.0 {
                        continue;
                    }
                    // A distant blast pushes along its direction of travel.
                    // A close one presses on the whole face that it spreads over.
                    let push_at = |arm: D::Vector| {
                        let (offset, size) = (from_blast + arm, skin.radius * skin.radius);
                        (offset * -offset.dot(normal) - normal * size) * (size + offset.length_squared()).recip()
                    };
                    // Facets are approximate, so a ray that hits the body within a piece's length of its
                    // target has reached it.
                    let longest = PIECE_FRACTION * part.radius;
                    let mut exposure = Exposure::<D, _, _> {
                        from_blast,
                        longest,
                        fraction_at: |arm| push_at(arm).length(),
                        sight_of: |arm| shadows.sight_of(from_blast + arm, id, longest),
                    };
                    exposure.for_each_lit_sample(corners, &mut |arm, area| {
                        let strength =
                            self.impulse_per_area * (1.0 - (from_blast + arm).length() / self.radius).max(0.0);
                        impulse += Spatial::acting_at(arm, push_at(arm) * (strength * area));
                    });
                }
            }
            impulse
        };
        let all = bodies.map(|(id, skin)| (id, impulse_on((id, skin.as_ref()))));
        let blast =
            |(body, it): (BodyId, Spatial<D>)| BlastImpulse { body, impulse: it.linear, angular_impulse: it.angular };
        all.filter(|entry| entry.1 != Spatial::ZERO).map(blast).collect()
    }
}
