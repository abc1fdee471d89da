//! Colliders from `Mesh` assets.

mod scene;
#[cfg(feature = "sprite")]
mod sprite;

use bevy::mesh::PrimitiveTopology;
use bevy::prelude::*;
pub use scene::*;
use torsa::InputError;

/// What kind of collider to make of a mesh.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[type_path = "bevy_torsa"]
#[non_exhaustive]
pub enum MeshShape {
    /// Its triangles, or in 2D its outline. Exact, but hollow, so not for a dynamic body.
    #[default]
    Surface,
    /// The smallest convex shape that holds it.
    Hull,
    /// Convex parts that fill it. In 3D they are approximate, take up to seconds to find, and need the
    /// `decomposition` feature.
    Decomposition,
}

fn read(mesh: &Mesh) -> Result<(Vec<Vec3>, Vec<[u32; 3]>), InputError> {
    let unreadable = || {
        InputError::new(
            "mesh",
            "has no positions to read",
            "give it some, and keep it with RenderAssetUsages::MAIN_WORLD",
        )
    };
    let positions = mesh
        .try_attribute(Mesh::ATTRIBUTE_POSITION)
        .ok()
        .and_then(|values| values.as_float3())
        .ok_or_else(unreadable)?;
    let indices: Vec<u32> = match mesh.try_indices() {
        Ok(indices) => indices.iter().map(|index| index as u32).collect(),
        Err(_) => (0..positions.len() as u32).collect(),
    };
    if let Some(index) = indices.iter().find(|&&index| index as usize >= positions.len()) {
        return Err(InputError::new(
            "mesh index",
            format!("is {index}, but there are {} vertices", positions.len()),
            "count them from zero",
        ));
    }
    let triangles = match mesh.primitive_topology() {
        PrimitiveTopology::TriangleList => indices.as_chunks().0.to_vec(),
        PrimitiveTopology::TriangleStrip => indices.windows(3).map(|ids| [ids[0], ids[1], ids[2]]).collect(),
        other => return Err(InputError::new("mesh", format!("is a {other:?}"), "use one made of triangles")),
    };
    Ok((positions.iter().map(|&position| position.into()).collect(), triangles))
}

#[cfg(feature = "2d")]
impl crate::Collider2d {
    /// From the x and y of a mesh's triangles.
    pub fn from_mesh(mesh: &Mesh, shape: MeshShape) -> Result<Self, InputError> {
        let (vertices, triangles) = read(mesh)?;
        let vertices: Vec<Vec2> = vertices.into_iter().map(Vec3::truncate).collect();
        match shape {
            MeshShape::Hull => Self::convex_hull(&vertices),
            MeshShape::Decomposition => {
                let triangles: Vec<_> = triangles.iter().map(|ids| ids.map(|id| vertices[id as usize])).collect();
                torsa::Shape::from_triangles(&triangles).map(Self::from)
            }
            MeshShape::Surface => {
                // The outline is the edges that only one triangle has.
                let key = |edge: &[u32; 2]| {
                    let [a, b] = edge.map(|id| (vertices[id as usize] + 0.0).to_array().map(f32::to_bits));
                    (a.min(b), a.max(b))
                };
                let mut edges: Vec<_> = triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]).collect();
                edges.sort_by_key(key);
                let outline: Vec<_> =
                    edges.chunk_by(|a, b| key(a) == key(b)).filter(|run| run.len() == 1).map(|run| run[0]).collect();
                Self::segments(&vertices, &outline)
            }
        }
    }
}

#[cfg(feature = "3d")]
impl crate::Collider3d {
    /// From a mesh's triangles.
    pub fn from_mesh(mesh: &Mesh, shape: MeshShape) -> Result<Self, InputError> {
        let (vertices, triangles) = read(mesh)?;
        match shape {
            MeshShape::Surface => Self::triangle_mesh(&vertices, &triangles),
            MeshShape::Hull => Self::convex_hull(&vertices),
            #[cfg(feature = "decomposition")]
            MeshShape::Decomposition => torsa::Shape::convex_decomposition(&vertices, &triangles).map(Self::from),
            #[cfg(not(feature = "decomposition"))]
            MeshShape::Decomposition => Err(InputError::new(
                "mesh shape",
                "is a decomposition",
                "turn on the `decomposition` feature of bevy_torsa",
            )),
        }
    }
}
