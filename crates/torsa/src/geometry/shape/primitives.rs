//! The constructors of convex shapes and of the half-space.

use super::{Convex, Core, Kind, Shape};
use crate::base::InputError;
use crate::math::{Dimension, Linear, check};

impl<D: Dimension> Shape<D> {
    /// A circle or a sphere.
    pub fn ball(radius: f32) -> Self {
        Self::capsule(radius, 0.0)
    }

    pub(crate) fn point() -> Self {
        Self(Kind::Convex(Convex::point()))
    }

    /// A rectangle or a cuboid.
    pub fn cuboid(size: D::Vector) -> Self {
        Self::or_invalid(|| check::positive("size", size).map(|()| Kind::Convex(Convex::cuboid(size * 0.5))))
    }

    /// A capsule along y. The length leaves out the caps.
    pub fn capsule(radius: f32, length: f32) -> Self {
        Self::or_invalid(|| {
            check::positive("radius", radius)?;
            check::non_negative("length", length)?;
            let end = D::Vector::axis(1) * (0.5 * length);
            let line = if length > 0.0 { Convex::simplex(&[-end, end]) } else { Convex::point() };
            Ok(Kind::Convex(Convex { radius, ..line }))
        })
    }

    /// A line with no thickness, until it is [rounded](Self::rounded).
    pub fn segment(start: D::Vector, end: D::Vector) -> Self {
        Self::or_invalid(|| {
            check::finite("segment start", start)?;
            check::finite("segment end", end)?;
            check::require(start != end, "segment end", end, "make it differ from the start")?;
            Ok(Kind::Convex(Convex::simplex(&[start, end])))
        })
    }

    /// The smallest convex shape that holds all the points. It must have an inside.
    pub fn convex_hull(points: &[D::Vector]) -> Result<Self, InputError> {
        points.iter().try_for_each(|&point| check::finite("hull point", point))?;
        Ok(Self(Kind::Convex(Convex::new(D::routines().hull(points)?, 0.0))))
    }

    /// The solid half-space behind the plane through the origin that faces along `normal`.
    pub fn half_space(normal: D::Vector) -> Self {
        Self::or_invalid(|| check::direction("normal", normal).map(Kind::HalfSpace))
    }

    pub(super) fn frustum(bottom: f32, top: f32, height: f32) -> Self {
        Self::or_invalid(|| {
            check::positive("radius", if bottom == 0.0 { top } else { bottom })?;
            check::non_negative("radius", top)?;
            check::positive("height", height)?;
            let flat = || InputError::new("shape", "is a cylinder or a cone in the plane", "use a box or a hull there");
            Ok(Kind::Convex(Convex::new(D::Core::frustum([bottom, top, height]).ok_or_else(flat)?, 0.0)))
        })
    }

    pub(super) fn two_balls(bottom: f32, top: f32, length: f32) -> Self {
        if bottom == top {
            return Self::capsule(top, length);
        }
        Self::or_invalid(|| {
            check::positive("radius", bottom)
                .and(check::positive("radius", top))
                .and(check::finite("length", length))?;
            check::require(length > (bottom - top).abs(), "length", length, "make it more than the radii differ by")?;
            let radius = bottom.min(top);
            let flat = || InputError::new("shape", "is a tapered capsule in the plane", "use a rounded hull there");
            Ok(Kind::Convex(Convex::new(
                D::Core::two_balls([bottom - radius, top - radius, length]).ok_or_else(flat)?,
                radius,
            )))
        })
    }

    /// Grows a convex shape by `radius` on all sides, which rounds its corners.
    pub fn rounded(self, radius: f32) -> Self {
        Self::or_invalid(|| {
            self.check()?;
            check::non_negative("rounding radius", radius)?;
            match self.0 {
                Kind::Convex(convex) => Ok(Kind::Convex(Convex { radius: convex.radius + radius, ..convex })),
                Kind::Compound(_)
                | Kind::Mesh(_)
                | Kind::Filled(_)
                | Kind::HeightField(_)
                | Kind::Grid(_)
                | Kind::HalfSpace(_)
                | Kind::Invalid(_) => {
                    Err(InputError::new("rounded shape", "is not convex", "round each convex part by itself"))
                }
            }
        })
    }
}

#[cfg(feature = "3d")]
impl Shape<crate::Dim3> {
    /// A cylinder along y. It is truly round, not faceted.
    pub fn cylinder(radius: f32, height: f32) -> Self {
        Self::frustum(radius, radius, height)
    }

    /// A tapered cylinder along y, with its origin half way up. One of the radii may be zero.
    #[doc(alias("frustum", "truncated cone"))]
    pub fn tapered_cylinder(bottom_radius: f32, top_radius: f32, height: f32) -> Self {
        Self::frustum(bottom_radius, top_radius, height)
    }

    /// The hull of two balls along y, whose centres are `length` apart with the origin half way between.
    pub fn tapered_capsule(bottom_radius: f32, top_radius: f32, length: f32) -> Self {
        Self::two_balls(bottom_radius, top_radius, length)
    }

    /// A cone with its tip towards +y, and its origin half way up.
    pub fn cone(radius: f32, height: f32) -> Self {
        Self::frustum(radius, 0.0, height)
    }
}
