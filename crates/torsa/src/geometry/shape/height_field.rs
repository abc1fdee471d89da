//! A surface of triangles over a regular grid in x and z. Only the heights are stored.

use std::sync::Arc;

use super::parts::{Neighbours, Surface};
use super::{Kind, Shape, ShapeData};
use crate::base::Checked;
use crate::math::{Aabb, Dimension, Linear, check};

#[derive(Clone, Debug, PartialEq)]
pub struct HeightField<D: Dimension> {
    /// The heights, row after row. A row runs along x.
    heights: Arc<[f32]>,
    /// How many heights there are along x and along z.
    counts: [u32; 2],
    /// The lengths of one step along x, one unit of height and one step along z.
    scale: D::Vector,
    range: [f32; 2],
}

impl<D: Dimension> HeightField<D> {
    pub fn scaled(&self, scale: D::Vector) -> Self {
        Self { scale: self.scale * scale, ..self.clone() }
    }

    pub fn data(&self) -> ShapeData<D> {
        let heights = self.heights.iter().map(|height| height * self.scale.at(1)).collect();
        let size = [0, 1].map(|side| self.scale.at(side * (D::AXES - 1)) * (self.counts[side] - 1) as f32);
        ShapeData::HeightField { heights, columns: self.counts[0] as usize, size }
    }

    pub fn bounds(&self) -> Aabb<D> {
        let last = self.counts.map(|count| count - 1);
        Aabb::around([self.point([0, 0], self.range[0]), self.point(last, self.range[1])])
    }

    pub fn spacing(&self) -> f32 {
        self.scale.at(0).abs().min(self.scale.at(D::AXES - 1).abs())
    }

    #[inline]
    fn point(&self, place: [u32; 2], height: f32) -> D::Vector {
        let centered = |side: usize| place[side] as f32 - 0.5 * (self.counts[side] - 1) as f32;
        D::Vector::from_fn(|axis| if axis == 1 { height } else { centered(axis / 2) }) * self.scale
    }

    pub fn for_each_facet(&self, bounds: &Aabb<D>, mut visit: impl FnMut(u32)) {
        let [columns, rows] = [0, 1].map(|side| {
            let axis = side * (D::AXES - 1);
            let cells = self.counts[side] - 1;
            let [a, b] = [bounds.min, bounds.max].map(|end| end.at(axis) / self.scale.at(axis) + 0.5 * cells as f32);
            (a.min(b) - 1e-3) as u32..((a.max(b) + 1.001) as u32).min(cells)
        });
        for cell in rows.flat_map(|row| columns.clone().map(move |column| row * self.counts[0] + column)) {
            for facet in [2 * cell, 2 * cell + 1] {
                if Aabb::around(self.corners(facet)).overlaps(bounds) {
                    visit(facet);
                }
            }
        }
    }
}

impl<D: Dimension> Surface<D> for HeightField<D> {
    #[inline]
    fn facet(&self, index: u32) -> [u32; 3] {
        let corner = index / 2;
        let row = self.counts[0];
        if index.is_multiple_of(2) {
            [corner, corner + row, corner + 1]
        } else {
            [corner + 1, corner + row, corner + row + 1]
        }
    }

    #[inline]
    fn vertex(&self, index: u32) -> D::Vector {
        self.point([index % self.counts[0], index / self.counts[0]], self.heights[index as usize])
    }

    fn neighbours(&self, vertex: u32) -> Neighbours {
        let [columns, rows] = self.counts;
        let beside = |(x, z): (i32, i32)| {
            let x = (vertex % columns).checked_add_signed(x)?;
            let z = (vertex / columns).checked_add_signed(z)?;
            (x < columns && z < rows).then_some(z * columns + x)
        };
        [(1, 0), (-1, 0), (0, 1), (0, -1), (1, -1), (-1, 1)].into_iter().filter_map(beside).collect()
    }
}

#[cfg(feature = "3d")]
impl Shape<crate::Dim3> {
    /// Evenly spaced heights that span `size` along x and z, centred on the origin.
    ///
    /// `heights` holds rows of `columns` heights. A row runs along x, and the rows follow each other along z.
    pub fn height_field(heights: &[f32], columns: usize, size: glam::Vec2) -> Result<Self, crate::base::InputError> {
        Self::heights(heights, columns, size.to_array())
    }
}

impl<D: Dimension> Shape<D> {
    pub(super) fn heights(heights: &[f32], columns: usize, size: [f32; 2]) -> Checked<Self> {
        check::positive("size", glam::Vec2::from(size))?;
        check::require(columns >= 2, "number of columns", columns, "give at least two")?;
        let count = heights.len();
        let rows = heights.len() / columns;
        let is_whole = rows >= 2 && rows * columns == count && count < 1 << 30;
        check::require(is_whole, "number of heights", count, "give two or more whole rows")?;
        heights.iter().try_for_each(|&height| check::finite("height", height))?;
        Ok(Self(Kind::HeightField(Arc::new(HeightField {
            heights: heights.into(),
            counts: [columns as u32, rows as u32],
            scale: D::Vector::from_fn(|axis| [size[0] / (columns - 1) as f32, 1.0, size[1] / (rows - 1) as f32][axis]),
            range: heights.iter().fold([f32::MAX, f32::MIN], |[low, high], &y| [low.min(y), high.max(y)]),
        }))))
    }
}
