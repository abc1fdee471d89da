//! A shape as plain data, to store or to show.

use super::{Convex, Core, Filled, Kind, Shape};
use crate::base::{Checked, InputError};
use crate::math::{Dimension, Linear, Pose, check};

/// The data that a [`Shape`] is made from. Each variant takes the arguments of the constructor of that name, except
/// that `Box` is [`Shape::cuboid`], `Hull` is [`Shape::convex_hull`], and `Mesh` is segments or triangles.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(bound = "", rename_all = "snake_case", deny_unknown_fields))]
#[non_exhaustive]
#[expect(missing_docs, reason = "the constructors document the fields")]
pub enum ShapeData<D: Dimension> {
    Ball(f32),
    Box(D::Vector),
    Capsule {
        radius: f32,
        length: f32,
    },
    Segment([D::Vector; 2]),
    Hull(Vec<D::Vector>),
    Cylinder {
        radius: f32,
        height: f32,
    },
    Cone {
        radius: f32,
        height: f32,
    },
    Rounded {
        shape: Box<Self>,
        radius: f32,
    },
    HalfSpace(D::Vector),
    /// Each list of indices is a pair in 2D and a triple in 3D.
    Mesh {
        vertices: Vec<D::Vector>,
        indices: Vec<Vec<u32>>,
    },
    /// A height field, in 3D only. A negative size mirrors it.
    HeightField {
        heights: Vec<f32>,
        columns: usize,
        size: [f32; 2],
    },
    /// A grid of tiles or voxels. A negative cell size mirrors it.
    Grid {
        cell_size: D::Vector,
        cells: Vec<Vec<i32>>,
    },
    Compound(Vec<PartData<D>>),
    TaperedCylinder {
        bottom_radius: f32,
        top_radius: f32,
        height: f32,
    },
    TaperedCapsule {
        bottom_radius: f32,
        top_radius: f32,
        length: f32,
    },
}

impl<D: Dimension> ShapeData<D> {
    fn name(&self) -> &'static str {
        match self {
            Self::Ball(_) => "ball",
            Self::Box(_) => "box",
            Self::Capsule { .. } => "capsule",
            Self::Segment(_) => "segment",
            Self::Hull(_) => "hull",
            Self::Cylinder { .. } => "cylinder",
            Self::Cone { .. } => "cone",
            Self::Rounded { shape, .. } => shape.name(),
            Self::HalfSpace(_) => "half-space",
            Self::Mesh { .. } => "mesh",
            Self::HeightField { .. } => "height field",
            Self::Grid { .. } => "grid",
            Self::Compound(_) => "compound",
            Self::TaperedCylinder { .. } => "tapered cylinder",
            Self::TaperedCapsule { .. } => "tapered capsule",
        }
    }
}

/// A part of a compound.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(bound = "", deny_unknown_fields))]
#[non_exhaustive]
pub struct PartData<D: Dimension> {
    /// A convex shape or a compound.
    pub shape: ShapeData<D>,
    /// The part's position in the compound's frame.
    #[cfg_attr(feature = "serde", serde(default))]
    pub position: D::Vector,
    /// The part's rotation in the compound's frame.
    #[cfg_attr(feature = "serde", serde(default = "unturned::<D>"))]
    pub rotation: D::Rotation,
    /// The factor by which the part multiplies the collider's density.
    #[cfg_attr(feature = "serde", serde(default = "one"))]
    pub density: f32,
}

impl<D: Dimension> PartData<D> {
    /// Makes a part at `pose` in the compound's frame, with the collider's density.
    pub fn new(shape: ShapeData<D>, pose: Pose<D>) -> Self {
        Self { shape, position: pose.position, rotation: pose.rotation, density: 1.0 }
    }
}

#[cfg(feature = "serde")]
fn unturned<D: Dimension>() -> D::Rotation {
    crate::math::Pose::<D>::IDENTITY.rotation
}

#[cfg(feature = "serde")]
fn one() -> f32 {
    1.0
}

fn check_lengths<D: Dimension, T>(field: &'static str, lists: &[Vec<T>]) -> Checked {
    let Some(place) = lists.iter().position(|list| list.len() != D::AXES) else { return Ok(()) };
    let problem = format!("{place} has {} numbers", lists[place].len());
    Err(InputError::new(field, problem, "give two in the plane and three in space"))
}

impl<D: Dimension> Shape<D> {
    /// Builds a shape from its data.
    pub fn from_data(data: &ShapeData<D>) -> Result<Self, InputError> {
        let shape = match data {
            &ShapeData::Ball(radius) => Self::ball(radius),
            &ShapeData::Box(size) => Self::cuboid(size),
            &ShapeData::Capsule { radius, length } => Self::capsule(radius, length),
            &ShapeData::Segment([start, end]) => Self::segment(start, end),
            ShapeData::Hull(points) => Self::convex_hull(points)?,
            &ShapeData::Cylinder { radius, height } => Self::frustum(radius, radius, height),
            &ShapeData::Cone { radius, height } => Self::frustum(radius, 0.0, height),
            &ShapeData::TaperedCylinder { bottom_radius, top_radius, height } => {
                Self::frustum(bottom_radius, top_radius, height)
            }
            &ShapeData::TaperedCapsule { bottom_radius, top_radius, length } => {
                Self::two_balls(bottom_radius, top_radius, length)
            }
            ShapeData::Rounded { shape, radius } => Self::from_data(shape)?.rounded(*radius),
            &ShapeData::HalfSpace(normal) => Self::half_space(normal),
            ShapeData::Mesh { vertices, indices } => {
                check_lengths::<D, _>("mesh facet", indices)?;
                Self::mesh(vertices, &indices.concat())?
            }
            ShapeData::HeightField { heights, columns, size } => {
                check::require(D::AXES == 3, "height field", format_args!("in the plane"), "use a mesh there")?;
                let signs = D::Vector::from_fn(|axis| if axis == 1 { 1.0 } else { size[axis / 2].signum() });
                Self::heights(heights, *columns, size.map(f32::abs))?.scaled(signs)
            }
            ShapeData::Grid { cell_size, cells } => {
                check_lengths::<D, _>("cell", cells)?;
                let cells = cells.iter().map(|cell| [0, 1, 2].map(|axis| cell.get(axis).copied().unwrap_or(0)));
                Self::grid_of(cell_size.map_each(f32::abs), cells).scaled(cell_size.map_each(f32::signum))
            }
            ShapeData::Compound(parts) => {
                let part = |part: &PartData<D>| {
                    Ok((Pose::new(part.position, part.rotation), Self::from_data(&part.shape)?, part.density))
                };
                Self::weighted_compound(parts.iter().map(part).collect::<Checked<Vec<_>>>()?)
            }
        };
        shape.check().map(|()| shape)
    }

    /// The data that would build this shape again, or the error that it was made with.
    pub fn to_data(&self) -> Result<ShapeData<D>, InputError> {
        Ok(match &self.0 {
            Kind::Convex(convex) => convex_data(convex),
            Kind::Compound(compound) => {
                let part = |((pose, convex), &density): (&(Pose<D>, _), _)| PartData {
                    shape: convex_data(convex),
                    position: pose.position,
                    rotation: pose.rotation,
                    density,
                };
                ShapeData::Compound(compound.parts.iter().zip(&compound.densities).map(part).collect())
            }
            Kind::Mesh(mesh) | Kind::Filled(Filled { mesh, .. }) => mesh.data(),
            Kind::HeightField(field) => field.data(),
            Kind::Grid(grid) => grid.data(),
            &Kind::HalfSpace(normal) => ShapeData::HalfSpace(normal),
            Kind::Invalid(error) => return Err(InputError::clone(error)),
        })
    }

    /// The kind of shape, such as `"capsule"` or `"height field"`. Unlike [`to_data`](Self::to_data), this copies no
    /// mesh.
    pub fn name(&self) -> &'static str {
        match &self.0 {
            Kind::Convex(convex) => convex_data(convex).name(),
            Kind::Compound(_) => "compound",
            Kind::Mesh(_) | Kind::Filled(_) => "mesh",
            Kind::HeightField(_) => "height field",
            Kind::Grid(_) => "grid",
            Kind::HalfSpace(_) => "half-space",
            Kind::Invalid(_) => "invalid shape",
        }
    }

    /// Whether the shape is one convex solid or a half-space, and is not made of parts.
    pub fn is_convex(&self) -> bool {
        matches!(self.0, Kind::Convex(_) | Kind::HalfSpace(_))
    }
}

fn convex_data<D: Dimension>(convex: &Convex<D>) -> ShapeData<D> {
    let corners = convex.core.corners();
    let radius = convex.radius;
    if let Some([bottom, top, length]) = convex.core.as_two_balls() {
        return ShapeData::TaperedCapsule { bottom_radius: bottom + radius, top_radius: top + radius, length };
    }
    let half = corners[0].map_each(f32::abs);
    let core = match (&corners[..], convex.core.as_frustum()) {
        (_, Some([bottom, top, height])) if top == bottom => ShapeData::Cylinder { radius: bottom, height },
        (_, Some([bottom, 0.0, height])) => ShapeData::Cone { radius: bottom, height },
        (_, Some([bottom_radius, top_radius, height])) => {
            ShapeData::TaperedCylinder { bottom_radius, top_radius, height }
        }
        ([_], _) => return ShapeData::Ball(radius),
        (&[start, end], _)
            if radius > 0.0 && start == -end && half.reject_from_unit(D::Vector::axis(1)) == D::Vector::ZERO =>
        {
            return ShapeData::Capsule { radius, length: 2.0 * half.at(1) };
        }
        (&[start, end], _) => ShapeData::Segment([start, end]),
        _ if convex.core == D::Core::cuboid(half) => ShapeData::Box(half * 2.0),
        _ => ShapeData::Hull(corners.to_vec()),
    };
    if radius > 0.0 { ShapeData::Rounded { shape: Box::new(core), radius } } else { core }
}
