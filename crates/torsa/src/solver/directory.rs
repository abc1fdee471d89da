//! Where a group has each of its bodies, which its manifolds know only by their ids.

use crate::base::entry_at;
use crate::graph::{Group, Layout};

/// Working memory.
#[derive(Default)]
pub struct Directory {
    /// By the index of a body's id. Only those of the bodies that the group's contacts have are up to date.
    rows: Vec<u32>,
    static_row: u32,
    /// By a body's row, its island's place in the group. It is empty if the group is one island.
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

    /// Of one of the [bodies of a lane](crate::contacts::Lane::bodies).
    #[inline(always)]
    pub fn row_of(&self, body: u32) -> u32 {
        self.rows.get(body as usize).copied().unwrap_or(self.static_row)
    }

    /// The place in the layout of the group's island, if it has only one.
    #[inline(always)]
    pub fn only_island(&self) -> Option<usize> {
        self.islands.is_empty().then_some(self.first_island)
    }

    /// Otherwise, that of the island of the body in a row.
    #[inline(always)]
    pub fn island_at(&self, row: usize) -> usize {
        self.first_island + usize::from(self.islands[row])
    }
}
