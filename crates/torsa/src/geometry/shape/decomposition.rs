//! A concave mesh as convex parts, by the V-HACD method of the `parry3d` crate.

use glam::Vec3;
use parry3d::math::Vector;
use parry3d::transformation::vhacd::{VHACD, VHACDParameters};

use super::Shape;
use crate::base::InputError;
use crate::math::{Dim3, Pose};

impl Shape<Dim3> {
    /// Approximates a closed mesh by a compound of convex parts, which can be on a dynamic body.
    ///
    /// This takes up to seconds, so do it once, while loading.
    pub fn convex_decomposition(vertices: &[Vec3], indices: &[[u32; 3]]) -> Result<Self, InputError> {
        // These two calls refuse the input that the library would panic on.
        Self::triangle_mesh(vertices, indices)?;
        Self::convex_hull(&indices.as_flattened().iter().map(|&index| vertices[index as usize]).collect::<Vec<_>>())?;

        let points: Vec<_> = vertices.iter().map(|vertex| Vector::from_array(vertex.to_array())).collect();
        let pieces = VHACD::decompose(&VHACDParameters::default(), &points, indices, true);
        let hulls = pieces.compute_exact_convex_hulls(&points, indices).into_iter().filter_map(|(corners, _)| {
            Self::convex_hull(&corners.iter().map(|corner| Vec3::from_array(corner.to_array())).collect::<Vec<_>>())
                .ok()
        });
        let compound = Self::compound(hulls.map(|hull| (Pose::IDENTITY, hull)));
        compound.check().map(|()| compound)
    }
}
