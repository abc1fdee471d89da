//! A small ball deep inside each convex part of a collider, which continuous collision keeps out of the level.

use std::sync::OnceLock;

use smallvec::SmallVec;

use super::collider::Collider;
use crate::math::{Dimension, Pose};

/// An inner ball's radius, as a fraction of its part's thickness.
/// The penetration that a body is allowed must not reach the ball.
pub const INNER_RADIUS_FRACTION: f32 = 0.25;

#[derive(Clone, Copy, Debug)]
pub struct InnerBall<D: Dimension> {
    /// The ball's centre, in its body's frame.
    pub center: D::Vector,
    pub radius: f32,
}

/// One ball for each convex part of a collider, except the inner cells of a grid. The balls are computed on first use,
/// so never for a static collider.
#[derive(Debug, Default)]
pub struct InnerBalls<D: Dimension>(OnceLock<SmallVec<[InnerBall<D>; 1]>>);

impl<D: Dimension> Collider<D> {
    pub(crate) fn inner_balls(&self) -> &[InnerBall<D>] {
        self.options.inner_balls.0.get_or_init(|| {
            if let Some(filled) = self.options.shape.as_filled() {
                let ball = |&(center, depth)| InnerBall {
                    center: self.options.pose.transform_point(center),
                    radius: INNER_RADIUS_FRACTION * depth,
                };
                return filled.interior.deep_points.iter().map(ball).collect();
            }
            let mut balls = SmallVec::new();
            self.options.shape.for_each_outer_part(&self.options.shape.bounds(&Pose::IDENTITY), |part| {
                let center =
                    (self.options.pose * part.pose.unwrap_or_default()).transform_point(part.convex.mass().center);
                balls.push(InnerBall { center, radius: INNER_RADIUS_FRACTION * part.convex.thickness() });
            });
            balls
        })
    }
}
