//! An order of an island's constraints that keeps the envelope of their matrix narrow.

/// Reverse Cuthill-McKee: bodies are ranked by a breadth-first search from a far end of the island, last first.
#[derive(Default)]
pub struct Ordering {
    /// The neighbours of body b are `neighbours[starts[b]..starts[b + 1]]`.
    starts: Vec<u32>,
    neighbours: Vec<u32>,
    queue: Vec<u32>,
    ranks: Vec<u32>,
}

const UNRANKED: u32 = u32::MAX;

impl Ordering {
    /// Sorts constraints by the ranks of their `ends`. Bodies from `movable` on join nothing.
    pub fn sort<T>(&mut self, constraints: &mut [T], movable: usize, ends: impl Fn(&T) -> [u32; 2]) {
        if constraints.len() < 3 {
            return;
        }
        let links = || constraints.iter().map(&ends).filter(|ends| ends.iter().all(|&end| (end as usize) < movable));
        self.starts.clear();
        self.starts.resize(movable + 1, 0);
        links().flatten().for_each(|end| self.starts[end as usize] += 1);
        let mut total = 0;
        for start in &mut self.starts {
            total += *start;
            *start = total;
        }
        self.neighbours.resize(total as usize, 0);
        for (from, to) in links().flat_map(|[a, b]| [(a, b), (b, a)]) {
            self.starts[from as usize] -= 1;
            self.neighbours[self.starts[from as usize] as usize] = to;
        }

        self.search(0);
        self.search(self.queue[self.queue.len() - 1]);
        constraints.sort_by_key(|constraint| {
            let [a, b] = ends(constraint).map(|end| self.ranks.get(end as usize).copied());
            std::cmp::Reverse((a.max(b), a.or(b).min(b.or(a))))
        });
    }

    fn search(&mut self, root: u32) {
        self.ranks.clear();
        self.ranks.resize(self.starts.len() - 1, UNRANKED);
        self.ranks[root as usize] = 0;
        self.queue.clear();
        self.queue.push(root);
        let mut next = 0;
        while let Some(&body) = self.queue.get(next) {
            next += 1;
            for place in self.starts[body as usize]..self.starts[body as usize + 1] {
                let neighbour = self.neighbours[place as usize];
                if self.ranks[neighbour as usize] == UNRANKED {
                    self.ranks[neighbour as usize] = self.queue.len() as u32;
                    self.queue.push(neighbour);
                }
            }
        }
    }

    /// About how many multiplications it takes to factor rows between these bodies, in this order.
    pub fn factoring_cost(&mut self, rows: impl Iterator<Item = [u32; 2]>, movable: usize) -> usize {
        let first_rows = &mut self.ranks;
        first_rows.clear();
        first_rows.resize(movable, UNRANKED);
        let mut cost = 0;
        for (row, ends) in (0..).zip(rows) {
            let mut width = 0;
            for end in ends {
                if let Some(first) = first_rows.get_mut(end as usize) {
                    *first = row.min(*first);
                    width = width.max((row - *first) as usize);
                }
            }
            cost += width * width / 2;
        }
        cost
    }
}
