//! Colliders from `Mesh` assets.

mod delivery;
pub(super) mod described;
mod scene;
#[cfg(feature = "sprite")]
pub(super) mod sprite;

use std::ops::Deref;

use bevy::mesh::{Indices, PrimitiveTopology};
use bevy::prelude::*;
pub use scene::*;
use torsa::InputError;

/// The most triangles that a mesh may have. A collider of this many takes gigabytes.
const MAX_TRIANGLES: usize = 16_000_000;

/// What kind of collider to make of a mesh.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_torsa::prelude::*;
/// let rock = Collider3d::from_mesh(&Sphere::new(1.0).mesh().ico(1)?, MeshShape::Hull)?;
/// # Ok::<(), BevyError>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reflect)]
#[type_path = "bevy_torsa"]
#[non_exhaustive]
pub enum MeshShape {
    /// The mesh's exact triangles, or in 2D its outline. On a dynamic body the mesh must be closed, and is slower than
    /// the other shapes.
    #[default]
    Surface,
    /// The smallest convex shape that contains the mesh.
    Hull,
    /// Convex parts that fill the mesh. In 3D they are approximate, take up to seconds to compute, and need the
    /// `decomposition` feature.
    Decomposition,
}

/// The vertices, and the three vertex indices of each triangle.
pub(crate) type Triangles = (Vec<Vec3>, Vec<[u32; 3]>);

/// The interface shared by `Collider2d` and `Collider3d`, for building them from meshes.
pub(super) trait MeshCollider: Component + Clone + PartialEq {
    type Mesh: Component + Deref<Target = Handle<Mesh>>;
    const IS_DECOMPOSITION_SLOW: bool;

    fn from_triangles(triangles: Triangles, shape: MeshShape) -> Result<Self, InputError>;
}

fn read(mesh: &Mesh) -> Result<Triangles, InputError> {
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
    let triangles = triangles(mesh.primitive_topology(), mesh.try_indices().ok(), positions.len())?;
    if let Some(index) = triangles.as_flattened().iter().find(|&&index| index as usize >= positions.len()) {
        return Err(InputError::new(
            "mesh index",
            format!("is {index}, but there are {} vertices", positions.len()),
            "count them from zero",
        ));
    }
    Ok((positions.iter().map(|&position| position.into()).collect(), triangles))
}

pub(crate) fn triangles(
    topology: PrimitiveTopology,
    indices: Option<&Indices>,
    vertex_count: usize,
) -> Result<Vec<[u32; 3]>, InputError> {
    let corners = indices.map_or(vertex_count, Indices::len);
    let count = match topology {
        PrimitiveTopology::TriangleList => corners / 3,
        PrimitiveTopology::TriangleStrip => corners.saturating_sub(2),
        other => return Err(InputError::new("mesh", format!("is a {other:?}"), "use one made of triangles")),
    };
    if count > MAX_TRIANGLES {
        let problem = format!("has {count} triangles, and the limit is {MAX_TRIANGLES}");
        return Err(InputError::new("mesh", problem, "simplify it, or split it"));
    }
    // The greatest value of the index type starts a new strip.
    let (corners, restart): (Vec<u32>, u32) = match indices {
        Some(Indices::U16(indices)) => (indices.iter().map(|&index| index.into()).collect(), u16::MAX.into()),
        Some(Indices::U32(indices)) => (indices.clone(), u32::MAX),
        None => ((0..vertex_count as u32).collect(), u32::MAX),
    };
    if topology == PrimitiveTopology::TriangleList {
        return Ok(corners.as_chunks().0.to_vec());
    }
    let windows = corners.split(|&index| index == restart).flat_map(|strip| strip.windows(3).enumerate());
    // Every other triangle of a strip has the opposite winding.
    Ok(windows.map(|(place, ids)| [ids[place % 2], ids[1 - place % 2], ids[2]]).collect())
}

/// The edges that only one triangle has. Triangles that are repeated or have no area do not count.
#[cfg(feature = "2d")]
fn outline(vertices: &[Vec2], mut triangles: Vec<[u32; 3]>) -> Vec<[u32; 2]> {
    let point = |id: u32| (vertices[id as usize] + 0.0).to_array().map(f32::to_bits);
    let mut seen = bevy::platform::collections::HashSet::new();
    triangles.retain(|ids| {
        let [a, b, c] = ids.map(|id| vertices[id as usize]);
        let mut corners = ids.map(point);
        corners.sort_unstable();
        (b - a).perp_dot(c - a) != 0.0 && seen.insert(corners)
    });
    let key = |edge: &[u32; 2]| {
        let [a, b] = edge.map(point);
        (a.min(b), a.max(b))
    };
    let mut edges: Vec<_> = triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]).collect();
    edges.sort_by_key(key);
    edges.chunk_by(|a, b| key(a) == key(b)).filter(|run| run.len() == 1).map(|run| run[0]).collect()
}

#[cfg(feature = "2d")]
impl crate::Collider2d {
    /// Builds a collider from the x and y of a mesh's triangles.
    pub fn from_mesh(mesh: &Mesh, shape: MeshShape) -> Result<Self, InputError> {
        Self::from_triangles(read(mesh)?, shape)
    }
}

#[cfg(feature = "2d")]
impl MeshCollider for crate::Collider2d {
    type Mesh = Mesh2d;
    const IS_DECOMPOSITION_SLOW: bool = false;

    fn from_triangles((vertices, triangles): Triangles, shape: MeshShape) -> Result<Self, InputError> {
        let vertices: Vec<Vec2> = vertices.into_iter().map(Vec3::truncate).collect();
        match shape {
            MeshShape::Hull => Self::convex_hull(&vertices),
            MeshShape::Decomposition => {
                let triangles: Vec<_> = triangles.iter().map(|ids| ids.map(|id| vertices[id as usize])).collect();
                torsa::Shape::from_triangles(&triangles).map(Self::from)
            }
            MeshShape::Surface => Self::segments(&vertices, &outline(&vertices, triangles)),
        }
    }
}

#[cfg(feature = "3d")]
impl crate::Collider3d {
    /// Builds a collider from a mesh's triangles.
    pub fn from_mesh(mesh: &Mesh, shape: MeshShape) -> Result<Self, InputError> {
        Self::from_triangles(read(mesh)?, shape)
    }
}

#[cfg(feature = "3d")]
impl MeshCollider for crate::Collider3d {
    type Mesh = Mesh3d;
    const IS_DECOMPOSITION_SLOW: bool = true;

    fn from_triangles((vertices, triangles): Triangles, shape: MeshShape) -> Result<Self, InputError> {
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
