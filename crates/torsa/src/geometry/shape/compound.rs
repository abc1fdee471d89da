//! Several convex shapes as one.

use std::sync::Arc;

use super::scaled_copies::ScaledCopies;
use super::{Convex, Kind, Shape};
use crate::base::{Checked, InputError};
use crate::geometry::MassProperties;
use crate::geometry::tree::Tree;
use crate::math::{Dimension, Pose, check};

#[derive(Debug)]
pub struct Compound<D: Dimension> {
    pub parts: Vec<(Pose<D>, Convex<D>)>,
    pub densities: Vec<f32>,
    pub tree: Tree<D>,
    /// The mass properties at unit density.
    pub mass: MassProperties<D>,
    pub thickness: f32,
    copies: ScaledCopies<Self>,
}

impl<D: Dimension> PartialEq for Compound<D> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || (&self.parts, &self.densities) == (&other.parts, &other.densities)
    }
}

impl<D: Dimension> Compound<D> {
    fn new(parts: Vec<(Pose<D>, Convex<D>)>, densities: Vec<f32>) -> Self {
        let masses =
            parts.iter().zip(&densities).map(|((pose, convex), &density)| convex.mass().placed(pose) * density);
        let mass = masses.fold(MassProperties::NOTHING, |sum, part| sum + part);
        let tree = Tree::of(parts.iter().map(|(pose, convex)| convex.bounds(pose)));
        let thickness = parts.iter().map(|(_, convex)| convex.thickness()).fold(f32::MAX, f32::min);
        Self { parts, densities, tree, mass, thickness, copies: ScaledCopies::default() }
    }

    pub fn scaled(&self, scale: D::Vector) -> Checked<Arc<Self>> {
        let scaled = |(pose, convex): &(Pose<D>, Convex<D>)| {
            Ok((Pose::new(pose.position * scale, pose.rotation), convex.placed_and_scaled(pose, scale)?))
        };
        self.copies.get_or_make(scale, || {
            Ok(Self::new(self.parts.iter().map(scaled).collect::<Checked<_>>()?, self.densities.clone()))
        })
    }
}

impl<D: Dimension> Shape<D> {
    /// Combines convex shapes or other compounds, each at its pose, into one shape.
    pub fn compound(shapes: impl IntoIterator<Item = (Pose<D>, Self)>) -> Self {
        Self::weighted_compound(shapes.into_iter().map(|(pose, shape)| (pose, shape, 1.0)))
    }

    /// A compound whose parts each have a density, which multiplies the collider's density.
    pub fn weighted_compound(shapes: impl IntoIterator<Item = (Pose<D>, Self, f32)>) -> Self {
        Self::or_invalid(|| {
            let mut parts = Vec::new();
            let mut densities = Vec::new();
            for (pose, shape, density) in shapes {
                shape.check()?;
                check::non_negative("density", density)?;
                let pose = check::unit_pose(pose)?;
                match shape.0 {
                    Kind::Convex(convex) => {
                        parts.push((pose, convex));
                        densities.push(density);
                    }
                    Kind::Compound(inner) => {
                        parts.extend(inner.parts.iter().map(|(inner, convex)| (pose * *inner, convex.clone())));
                        densities.extend(inner.densities.iter().map(|inner| inner * density));
                    }
                    Kind::Mesh(_)
                    | Kind::Filled(_)
                    | Kind::HeightField(_)
                    | Kind::Grid(_)
                    | Kind::HalfSpace(_)
                    | Kind::Invalid(_) => {
                        return Err(InputError::new("compound part", "is not convex", "give it a collider of its own"));
                    }
                }
            }
            check::require(!parts.is_empty(), "compound", format_args!("empty"), "give it at least one part")?;
            Ok(Kind::Compound(Arc::new(Compound::new(parts, densities))))
        })
    }
}
