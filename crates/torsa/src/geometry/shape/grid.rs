//! Tiles or voxels that can be filled and emptied one by one.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Convex, Kind, Shape, ShapeData};
use crate::base::{Checked, InputError};
use crate::geometry::MassProperties;
use crate::math::{Aabb, Dimension, Linear, Pose, check};

/// The integer coordinates of a cell. In 2D the last is zero.
pub type Cell = [i32; 3];

/// No cell is further out than this, since an `f32` could not tell it from the next.
const LARGEST_COORDINATE: i32 = 1 << 20;

#[derive(Clone, Debug, PartialEq)]
pub struct Grid<D: Dimension> {
    /// One bit for each cell of a run of 64 along x, keyed by z, y and run.
    runs: Arc<BTreeMap<Cell, u64>>,
    /// The least and the greatest coordinates of any cell that was ever filled.
    span: Option<[Cell; 2]>,
    /// The size of a cell, which is negative along a mirrored axis.
    pitch: D::Vector,
    pub cell: Convex<D>,
}

/// The number of low bits of each coordinate that a cell's index keeps.
const INDEX_BITS: u32 = 10;

/// An index that distinguishes a cell from those near it. Distant cells may have the same index.
pub fn index_of(cell: Cell) -> u32 {
    cell.iter().fold(0, |index, &x| index << INDEX_BITS | x as u32 & ((1 << INDEX_BITS) - 1))
}

fn run_of([x, y, z]: Cell) -> (Cell, u64) {
    ([z, y, x >> 6], 1 << (x & 63))
}

/// The cells that these bits of a run stand for.
#[inline]
fn cells_of([z, y, run]: Cell, mut bits: u64) -> impl Iterator<Item = Cell> {
    std::iter::from_fn(move || {
        let x = (bits != 0).then(|| run * 64 + bits.trailing_zeros() as i32)?;
        bits &= bits - 1;
        Some([x, y, z])
    })
}

impl<D: Dimension> Grid<D> {
    fn new(pitch: D::Vector) -> Self {
        Self { runs: Arc::default(), span: None, pitch, cell: Convex::cuboid(pitch.map_each(f32::abs) * 0.5) }
    }

    pub fn scaled(&self, scale: D::Vector) -> Self {
        Self { runs: self.runs.clone(), span: self.span, ..Self::new(self.pitch * scale) }
    }

    pub fn data(&self) -> ShapeData<D> {
        let mut cells = Vec::new();
        self.for_each_cell(&self.bounds(), |cell| cells.push(cell[..D::AXES].to_vec()));
        ShapeData::Grid { cell_size: self.pitch, cells }
    }

    fn is_filled(&self, cell: Cell) -> bool {
        let (key, bit) = run_of(cell);
        self.runs.get(&key).is_some_and(|run| run & bit != 0)
    }

    fn set(&mut self, cell: Cell, filled: bool) -> Checked {
        let is_near = cell.iter().all(|x| (-LARGEST_COORDINATE..LARGEST_COORDINATE).contains(x));
        check::require(is_near, "cell", &cell[..D::AXES], "keep within a million cells of the origin")?;
        let (key, bit) = run_of(cell);
        let runs = Arc::make_mut(&mut self.runs);
        let run = runs.remove(&key).unwrap_or(0) & !bit | if filled { bit } else { 0 };
        runs.extend((run != 0).then_some((key, run)));
        if filled {
            let [low, high] = self.span.unwrap_or([cell; 2]);
            self.span = Some([[0, 1, 2].map(|i| low[i].min(cell[i])), [0, 1, 2].map(|i| high[i].max(cell[i]))]);
        }
        Ok(())
    }

    pub fn cell_size(&self) -> D::Vector {
        self.pitch.map_each(f32::abs)
    }

    pub fn center(&self, cell: Cell) -> D::Vector {
        D::Vector::from_fn(|i| cell[i] as f32 + 0.5) * self.pitch
    }

    /// The cell with this index that is nearest to a point.
    pub fn cell_near(&self, index: u32, point: D::Vector) -> Cell {
        [0, 1, 2].map(|axis| {
            let near = if axis < D::AXES { (point.at(axis) / self.pitch.at(axis)) as i32 } else { 0 };
            let low_bits = (index >> (INDEX_BITS * (2 - axis as u32))) as i32;
            let unknown_bits = i32::BITS - INDEX_BITS;
            near.wrapping_add(low_bits.wrapping_sub(near) << unknown_bits >> unknown_bits)
        })
    }

    pub fn bounds(&self) -> Aabb<D> {
        let centers = self.span.unwrap_or_default().map(|cell| self.center(cell));
        Aabb::around(centers).widened(self.cell_size() * 0.5)
    }

    pub fn mass(&self) -> MassProperties<D> {
        let mut total = MassProperties::NOTHING;
        let one = self.cell.mass();
        self.for_each_cell(&self.bounds(), |cell| total = total + one.placed(&Pose::at(self.center(cell))));
        total
    }

    pub fn for_each_cell(&self, bounds: &Aabb<D>, mut visit: impl FnMut(Cell)) {
        self.for_each_run(bounds, |key, bits| cells_of(key, bits).for_each(&mut visit));
    }

    /// Visits the filled cells within `bounds` that have an empty neighbour.
    pub fn for_each_outer_cell(&self, bounds: &Aabb<D>, mut visit: impl FnMut(Cell)) {
        let bits_at = |key: Cell| self.runs.get(&key).copied().unwrap_or(0);
        self.for_each_run(bounds, |key @ [z, y, run], bits| {
            let beside = [[z, y + 1, run], [z, y - 1, run], [z + 1, y, run], [z - 1, y, run]];
            let still_inner = |inner: u64, &key: &Cell| if inner == 0 { 0 } else { inner & bits_at(key) };
            let mut inner = beside[..2 * D::AXES - 2].iter().fold(bits, still_inner);
            if inner != 0 {
                let own = bits_at(key);
                let before = if inner & 1 == 0 { 0 } else { bits_at([z, y, run - 1]) >> 63 };
                let after = if inner >> 63 == 0 { 0 } else { bits_at([z, y, run + 1]) << 63 };
                inner &= (own << 1 | before) & (own >> 1 | after);
            }
            cells_of(key, bits & !inner).for_each(&mut visit);
        });
    }

    /// The cells that are filled in only one of two grids, or `None` if the grids' cells differ in size.
    fn difference(&self, other: &Self) -> Option<Self> {
        if self.pitch != other.pitch {
            return None;
        }
        let mut changed = Self::new(self.pitch);
        for (own, others) in [(&self.runs, &other.runs), (&other.runs, &self.runs)] {
            for (&key, &bits) in own.iter() {
                let only_own = bits & !others.get(&key).unwrap_or(&0);
                cells_of(key, only_own).try_for_each(|cell| changed.set(cell, true)).ok()?;
            }
        }
        Some(changed)
    }

    /// Visits the key of each run that `bounds` reach, with the bits of its cells that are within them.
    #[inline]
    fn for_each_run(&self, bounds: &Aabb<D>, mut visit: impl FnMut(Cell, u64)) {
        let Some([mut low, mut high]) = self.span else { return };
        for i in 0..D::AXES {
            let [a, b] = [bounds.min, bounds.max].map(|end| end.at(i) / self.pitch.at(i));
            low[i] = low[i].max(a.min(b).floor() as i32);
            high[i] = high[i].min(a.max(b).floor() as i32);
        }
        if (0..3).any(|i| low[i] > high[i]) {
            return;
        }
        let mut from = run_of(low).0;
        let last = run_of(high).0;
        while from <= last
            && let Some((&[z, y, run], &bits)) = self.runs.range(from..=last).next()
        {
            let first_run = low[0] >> 6;
            from = match () {
                () if y < low[1] => [z, low[1], first_run],
                () if y > high[1] => [z + 1, low[1], first_run],
                () if run < first_run => [z, y, first_run],
                () if run > high[0] >> 6 => [z, y + 1, first_run],
                () => {
                    let [first, last] = [low[0], high[0]].map(|x| (x - run * 64).clamp(0, 63));
                    visit([z, y, run], bits & u64::MAX << first & u64::MAX >> (63 - last));
                    [z, y, run + 1]
                }
            };
        }
    }

    /// A normal of `cell`, without the components that point into filled neighbours.
    pub fn exposed(&self, cell: Cell, normal: D::Vector) -> D::Vector {
        D::Vector::from_fn(|axis| {
            let mut beside = cell;
            beside[axis] += if normal.at(axis) * self.pitch.at(axis) > 0.0 { 1 } else { -1 };
            if normal.at(axis) == 0.0 || self.is_filled(beside) { 0.0 } else { normal.at(axis) }
        })
    }
}

impl<D: Dimension> Shape<D> {
    pub(super) fn grid_of(cell_size: D::Vector, cells: impl Iterator<Item = Cell>) -> Self {
        Self::or_invalid(|| {
            check::positive("cell size", cell_size)?;
            let mut grid = Grid::new(cell_size);
            cells.into_iter().try_for_each(|cell| grid.set(cell, true))?;
            Ok(Kind::Grid(Arc::new(grid)))
        })
    }

    fn set_grid_cell(&mut self, cell: Cell, filled: bool) -> Checked {
        match &mut self.0 {
            Kind::Grid(grid) => Arc::make_mut(grid).set(cell, filled),
            Kind::Convex(_)
            | Kind::Compound(_)
            | Kind::Mesh(_)
            | Kind::Filled(_)
            | Kind::HeightField(_)
            | Kind::HalfSpace(_)
            | Kind::Invalid(_) => Err(InputError::new("shape", "is not a grid", "make it with `grid`")),
        }
    }

    /// A grid of the cells in which two grids differ. `None` for other shapes, and for cells of different sizes.
    pub(crate) fn changed_cells(&self, other: &Self) -> Option<Self> {
        let (Kind::Grid(own), Kind::Grid(other)) = (&self.0, &other.0) else { return None };
        Some(Self(Kind::Grid(Arc::new(own.difference(other)?))))
    }

    fn has_grid_cell(&self, cell: Cell) -> bool {
        matches!(&self.0, Kind::Grid(grid) if grid.is_filled(cell))
    }
}

macro_rules! grid_methods {
    ($feature:literal, $dimension:ident, $vector:ident, $cell:ident, $widen:expr) => {
        #[cfg(feature = $feature)]
        impl Shape<crate::$dimension> {
            /// A grid with these cells filled. Cell c runs from c to c + 1, times `cell_size`. Nothing snags on the
            /// internal edges.
            pub fn grid(cell_size: glam::$vector, cells: impl IntoIterator<Item = glam::$cell>) -> Self {
                Self::grid_of(cell_size, cells.into_iter().map($widen))
            }

            /// Fills or empties a cell of a grid.
            pub fn set_cell(&mut self, cell: glam::$cell, filled: bool) -> Result<(), InputError> {
                self.set_grid_cell($widen(cell), filled)
            }

            /// Whether this is a grid with that cell filled.
            pub fn has_cell(&self, cell: glam::$cell) -> bool {
                self.has_grid_cell($widen(cell))
            }
        }
    };
}

grid_methods!("2d", Dim2, Vec2, IVec2, |cell: glam::IVec2| [cell.x, cell.y, 0]);
grid_methods!("3d", Dim3, Vec3, IVec3, |cell: glam::IVec3| cell.to_array());
