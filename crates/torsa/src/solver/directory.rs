//! The map from body ids, which are all that manifolds store, to the rows of a group's tables.

use crate::base::entry_at;
use crate::graph::{Group, Layout};

/// Working memory that maps one group's bodies to their rows and islands.
#[derive(Default)]
pub struct Directory {
    /// Each body's row, by the index of its id. Only the entries for the bodies of the group's contacts are up to date.
    rows: Vec<u32>,
    static_row: u32,
    /// The index in the group of each body's island, by the body's row. It is empty if the group is one island.
    islands: Vec<u16>,
    first_island: usize,
}

impl Directory {
    pub fn make(&mut self, layout: &Layout, group: &Group) {
        (self.static_row, self.first_island) = (group.bodies.len() as u32 + 1, group.islands.start);
        let kinematics = layout.immovables[group.immovables.clone()].iter().zip(self.static_row..).skip(1);
        let rows = layout.bodies[group.bodies.clone()].iter().zip(1..).chain(kinematics.take(group.kinematics));
        rows.for_each(|(id, row)| *entry_at(&mut self.rows, id.index(), 0) = row);
        self.islands.clear();
        for (island, place) in layout.islands[group.islands.clone()].iter().zip(0..).filter(|_| group.islands.len() > 1)
        {
            self.islands.resize(1 + island.bodies.end - group.bodies.start, place);
        }
    }

    /// The row of one of the [bodies of a lane](crate::contacts::Lane::bodies).
    #[inline(always)]
    pub fn row_of(&self, body: u32) -> u32 {
        self.rows.get(body as usize).copied().unwrap_or(self.static_row)
    }

    /// The index in the layout of the group's island, if it has only one.
    #[inline(always)]
    pub fn only_island(&self) -> Option<usize> {
        self.islands.is_empty().then_some(self.first_island)
    }

    /// The index in the layout of the island of the body in a row. The group must have several islands.
    #[inline(always)]
    pub fn island_at(&self, row: usize) -> usize {
        self.first_island + usize::from(self.islands[row])
    }
}
