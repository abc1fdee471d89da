//! One row of a constraint between two bodies, A and B, in each lane.
//!
//! Along a direction n, with levers a = r_A × n and b = r_B × n, its speed is n·(v_B - v_A) + b·ω_B - a·ω_A.
//! An impulse λ along it adds n λ / m_B to v_B and I_B⁻¹ b λ to ω_B, and takes the like from A.

use super::shared::Cells;
use super::start_pose::{StartPose, StartPoseRow};
use crate::graph::Edge;
use crate::math::wide::{Angular, Columns, Inertia, Lanes, Motion, Table, Turn, Vector, WideSpace};
use crate::math::{Dimension, Rotation, Spatial};

/// The tables of a group, each with a row for each body.
#[derive(Clone, Copy)]
pub(super) struct Tables<'a, D: Dimension> {
    pub velocities: Cells<'a, D::Row>,
    /// The shift and the sum of the turns since the step began.
    pub motions: Cells<'a, D::Row>,
    /// The rotation since the step began.
    pub turns: Cells<'a, [[f32; 4]; 1]>,
    /// The inverse mass along each axis, then the entries of the inverse inertia.
    pub inverse_masses: Cells<'a, [[f32; 4]; 3]>,
    /// Empty in a group without joints.
    pub start_poses: Cells<'a, StartPoseRow>,
}

/// The memory of the [`Tables`].
#[derive(Default)]
pub(super) struct TableMemory<D: Dimension> {
    velocities: Vec<D::Row>,
    motions: Vec<D::Row>,
    turns: Vec<[[f32; 4]; 1]>,
    inverse_masses: Vec<[[f32; 4]; 3]>,
    start_poses: Vec<StartPoseRow>,
}

impl<D: Dimension> TableMemory<D> {
    pub fn make_room(&mut self, rows: usize, has_joints: bool) {
        let rows = rows.max(self.velocities.len());
        self.velocities.resize(rows, D::Row::default());
        self.motions.resize(rows, D::Row::default());
        self.turns.resize(rows, [D::Rotation::NONE.parts()]);
        self.inverse_masses.resize(rows, Default::default());
        self.start_poses.resize(if has_joints { rows } else { 0 }, Default::default());
    }

    pub fn tables(&mut self) -> Tables<'_, D> {
        Tables {
            velocities: Cells::new(&mut self.velocities),
            motions: Cells::new(&mut self.motions),
            turns: Cells::new(&mut self.turns),
            inverse_masses: Cells::new(&mut self.inverse_masses),
            start_poses: Cells::new(&mut self.start_poses),
        }
    }
}

impl<D: Dimension> Tables<'_, D> {
    /// Whether one of an edge's bodies is immovable, and moves.
    #[inline(always)]
    pub fn is_driven<T>(&self, edge: &Edge<T>, last_body_row: u32) -> bool {
        let moves = |row: u32| Spatial::<D>::from_row(self.velocities.get(row as usize)) != Spatial::ZERO;
        // The first row after the bodies' stands for the static ones.
        edge.rows.into_iter().any(|row| row > last_body_row + 1 && moves(row))
    }
}

/// A table's rows for the two bodies of each lane.
#[derive(Clone, Copy)]
pub(super) struct Ends<L: Lanes>([L::Indices; 2]);

impl<L: Lanes> Default for Ends<L> {
    fn default() -> Self {
        Self(Default::default())
    }
}

impl<L: Lanes> Ends<L> {
    #[inline(always)]
    pub fn new<D: Dimension, T>(edges: &[Edge<T>], tables: &Tables<D>) -> Self {
        let mut ends = [L::Indices::default(); 2];
        for (lane, &Edge { rows: [a, b], .. }) in edges.iter().enumerate() {
            assert!((a.max(b) as usize) < tables.velocities.len());
            (ends[0].as_mut()[lane], ends[1].as_mut()[lane]) = (a, b);
        }
        Self(ends)
    }

    #[inline(always)]
    pub fn gather<D: Dimension>(&self, zero: L, table: &impl Table) -> [Motion<D, L>; 2] {
        [D::Wide::<L>::gather(zero, table, &self.0[0]), D::Wide::<L>::gather(zero, table, &self.0[1])]
    }

    #[inline(always)]
    pub fn scatter<D: Dimension>(&self, [a, b]: [Motion<D, L>; 2], table: &impl Table, leaves_a: bool) {
        if !leaves_a {
            D::Wide::<L>::scatter(a, table, &self.0[0]);
        }
        D::Wide::<L>::scatter(b, table, &self.0[1]);
    }

    #[inline(always)]
    pub fn start_pose<D: Dimension>(&self, zero: L, side: usize, tables: &Tables<D>) -> StartPose<D, L> {
        assert!(tables.start_poses.len() == tables.velocities.len());
        StartPose::gather(zero, &tables.start_poses, &self.0[side])
    }

    #[inline(always)]
    pub fn turn<D: Dimension>(&self, zero: L, side: usize, tables: &Tables<D>) -> Turn<D, L> {
        Turn::<D, L>::from_slice(&zero.gather(&tables.turns, &self.0[side], 0))
    }
}

/// How the two bodies answer an impulse.
#[derive(Clone, Copy)]
pub(super) struct InverseMasses<D: Dimension, L: Lanes> {
    pub linear: [Vector<D, L>; 2],
    pub angular: [Inertia<D, L>; 2],
}

impl<D: Dimension, L: Lanes> InverseMasses<D, L> {
    #[inline(always)]
    pub fn zeroed(zero: L) -> Self {
        Self { linear: [Columns::repeat(zero); 2], angular: [Columns::repeat(zero); 2] }
    }

    #[inline(always)]
    pub fn gather(zero: L, tables: &Tables<D>, ends: &Ends<L>) -> Self {
        let mut both = Self::zeroed(zero);
        for side in 0..2 {
            let mut columns = [[zero; 4]; 3];
            for (part, block) in columns.iter_mut().enumerate().take((D::AXES + Inertia::<D, L>::LEN).div_ceil(4)) {
                *block = zero.gather(&tables.inverse_masses, &ends.0[side], part);
            }
            both.linear[side] = Columns::from_slice(columns.as_flattened());
            both.angular[side] = Columns::from_slice(&columns.as_flattened()[D::AXES..]);
        }
        both
    }

    /// Has the bodies of one lane ignore its impulses.
    #[inline(always)]
    pub fn clear_lane(&mut self, lane: usize) {
        for side in 0..2 {
            (0..D::AXES).for_each(|i| self.linear[side][i][lane] = 0.0);
            (0..Inertia::<D, L>::LEN).for_each(|i| self.angular[side][i][lane] = 0.0);
        }
    }

    /// The speed along `a` that a unit impulse along `b` gives, without turning.
    #[inline(always)]
    pub fn linear_coupling(&self, a: Vector<D, L>, b: Vector<D, L>) -> L {
        a.dot((self.linear[0] + self.linear[1]).times(b))
    }

    #[inline(always)]
    pub fn push(&self, impulse: Vector<D, L>, velocities: &mut [Motion<D, L>; 2]) {
        velocities[0].linear -= self.linear[0].times(impulse);
        velocities[1].linear += self.linear[1].times(impulse);
    }

    #[inline(always)]
    pub fn twist(&self, impulse: Angular<D, L>, velocities: &mut [Motion<D, L>; 2]) {
        velocities[0].angular -= D::Wide::<L>::apply(self.angular[0], impulse);
        velocities[1].angular += D::Wide::<L>::apply(self.angular[1], impulse);
    }
}

/// The angular half of a row.
#[derive(Clone, Copy)]
pub(super) struct AngularJacobian<D: Dimension, L: Lanes> {
    pub axes: [Angular<D, L>; 2],
    /// The spin that a unit impulse gives.
    pub spins: [Angular<D, L>; 2],
}

impl<D: Dimension, L: Lanes> AngularJacobian<D, L> {
    #[inline(always)]
    pub fn zeroed(zero: L) -> Self {
        Self { axes: [Columns::repeat(zero); 2], spins: [Columns::repeat(zero); 2] }
    }

    #[inline(always)]
    pub fn new([a, b]: [Angular<D, L>; 2], inverse_masses: &InverseMasses<D, L>) -> Self {
        Self {
            axes: [a, b],
            spins: [
                D::Wide::<L>::apply(inverse_masses.angular[0], a),
                D::Wide::<L>::apply(inverse_masses.angular[1], b),
            ],
        }
    }

    #[inline(always)]
    pub fn along(direction: Vector<D, L>, [a, b]: [Vector<D, L>; 2], inverse_masses: &InverseMasses<D, L>) -> Self {
        Self::new([D::Wide::<L>::cross(a, direction), D::Wide::<L>::cross(b, direction)], inverse_masses)
    }

    #[inline(always)]
    pub fn speed(&self, [a, b]: &[Motion<D, L>; 2]) -> L {
        self.axes[1].dot(b.angular) - self.axes[0].dot(a.angular)
    }

    /// The speed of this row that a unit impulse along `other` gives.
    #[inline(always)]
    pub fn coupling(&self, other: &Self) -> L {
        self.axes[0].dot(other.spins[0]) + self.axes[1].dot(other.spins[1])
    }

    #[inline(always)]
    pub fn push(&self, impulse: L, velocities: &mut [Motion<D, L>; 2]) {
        velocities[0].angular -= self.spins[0] * impulse;
        velocities[1].angular += self.spins[1] * impulse;
    }

    #[inline(always)]
    pub fn subtract(&mut self, other: &Self, share: L) {
        for side in 0..2 {
            self.axes[side] -= other.axes[side] * share;
            self.spins[side] -= other.spins[side] * share;
        }
    }
}
