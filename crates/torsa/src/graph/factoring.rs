//! Choosing the constraints of each island that are factored, and the order of their bodies.

use super::layout::{FactoredSet, Island};
use super::nodes::{Edges, Nodes, Priority, RawEdge};
use crate::base::tuning::factoring_budget;
use crate::math::sparse::MinimumDegree;

const UNUSED: u32 = u32::MAX;

/// A constraint that its island would like to factor, or a body of a mechanism.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    island: u32,
    priority: Priority,
    ends: [u32; 2],
}

/// Working memory.
#[derive(Default)]
pub struct Factoring {
    candidates: Vec<Candidate>,
    /// For each body, its number among those that are being ordered, and the reverse.
    numbers: Vec<u32>,
    positions: Vec<u32>,
    ordering: MinimumDegree,
}

impl Factoring {
    /// Fills the first of `sets`, with bodies that are still named by their positions, and returns how many.
    pub fn choose(
        &mut self,
        axes: usize,
        nodes: &Nodes,
        edges: &mut Edges,
        islands: &mut [Island],
        sets: &mut Vec<FactoredSet>,
    ) -> usize {
        if islands.iter().all(|island| !island.has_mechanism && !island.is_overloaded()) {
            return 0;
        }
        let mut candidates = std::mem::take(&mut self.candidates);
        candidates.clear();
        let mut offer = |ends: [u32; 2], priority: Priority| {
            let island = nodes.island_of(ends);
            let own = &mut islands[island as usize];
            own.mechanism_constraints += usize::from(priority < Priority::Load && ends[0] != ends[1]);
            candidates.push(Candidate { island, priority, ends });
        };
        edges.for_each(|ends, priority, _| offer(ends, priority));
        let mechanisms = nodes.all.iter().zip(0..).filter(|(node, _)| node.is_mechanism);
        mechanisms.for_each(|(_, position)| offer([position; 2], Priority::Joint));
        let last_wanted = |island: &Island| if island.is_overloaded() { Priority::Load } else { Priority::Contact };
        candidates.retain(|it| it.priority <= last_wanted(&islands[it.island as usize]));
        candidates.sort_unstable();
        self.numbers.resize(nodes.all.len(), UNUSED);

        let mut count = 0;
        for mut chosen in candidates.chunk_by(|a, b| a.island == b.island) {
            sets.resize_with(sets.len().max(count + 1), FactoredSet::default);
            while let [.., last] = chosen {
                if self.order(axes, nodes, chosen, &mut sets[count]) {
                    let island = &mut islands[last.island as usize];
                    (island.last_factored, island.factored_set) = (last.priority, Some(count as u32));
                    island.factored_bodies = sets[count].bodies.len();
                    count += 1;
                    break;
                }
                chosen = &chosen[..chosen.partition_point(|it| it.priority < last.priority)];
            }
        }
        self.candidates = candidates;
        edges.for_each(|ends, priority, is_factored| {
            let island = &mut islands[nodes.island_of(ends) as usize];
            *is_factored = island.factored_set.is_some() && priority <= island.last_factored;
            island.factored += usize::from(*is_factored);
        });
        count
    }

    /// Returns whether these can be factored soon enough.
    fn order(&mut self, axes: usize, nodes: &Nodes, chosen: &[Candidate], set: &mut FactoredSet) -> bool {
        let Self { numbers, positions, ordering, .. } = self;
        let is_movable = |end: &u32| nodes.get(*end).is_movable;
        positions.clear();
        for end in chosen.iter().flat_map(|it| it.ends).filter(is_movable) {
            if numbers[end as usize] == UNUSED {
                numbers[end as usize] = positions.len() as u32;
                positions.push(end);
            }
        }
        let is_needed = chosen.last().is_some_and(|last| last.priority == Priority::Machine);
        let budget = if is_needed { usize::MAX } else { factoring_budget(axes, chosen.len()) };
        let inner = chosen.iter().filter(|it| it.ends.iter().all(is_movable));
        let is_affordable = ordering.order(
            positions.len(),
            inner.map(|it| it.ends.map(|end| numbers[end as usize])),
            budget,
            &mut set.pattern,
        );
        positions.iter().for_each(|&position| numbers[position as usize] = UNUSED);
        if is_affordable {
            set.bodies.resize(positions.len(), Default::default());
            for (&position, &rank) in positions.iter().zip(ordering.ranks()) {
                set.bodies[rank as usize] = (position, nodes.get(position).is_mechanism);
            }
        }
        is_affordable
    }
}

impl Edges {
    /// Visits the ends and the priority of each, and whether it is factored.
    fn for_each(&mut self, mut visit: impl FnMut([u32; 2], Priority, &mut bool)) {
        fn parts<T>(edge: &mut RawEdge<T>) -> ([u32; 2], Priority, &mut bool) {
            (edge.ends, edge.priority, &mut edge.is_factored)
        }
        let others = self.joints.iter_mut().map(parts).chain(self.controlled.iter_mut().map(parts));
        self.contacts
            .iter_mut()
            .map(parts)
            .chain(others)
            .for_each(|(ends, priority, is_factored)| visit(ends, priority, is_factored));
    }
}
