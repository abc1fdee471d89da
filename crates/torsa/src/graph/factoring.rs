//! Choosing the constraints of each island that are factored, and the order of their bodies.

use super::layout::{FactoredSet, Island};
use super::nodes::{Edges, Nodes, Priority};
use super::sources::Sources;
use crate::base::tuning::factoring_budget;
use crate::base::{PairId, UnionFind};
use crate::math::Dimension;
use crate::math::sparse::MinimumDegree;

const UNUSED: u32 = u32::MAX;

/// A constraint that its island would like to factor, or a body of a mechanism.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    island: u32,
    /// Once the choice is made, the first body of those that chosen constraints join to it.
    component: u32,
    priority: Priority,
    ends: [u32; 2],
    /// A contact's manifold, by its pair and its place there.
    manifold: Option<(PairId, u32)>,
}

/// Working memory.
#[derive(Default)]
pub struct Factoring {
    /// For each island, the least urgent priority that it would like to factor.
    last_wanted: Vec<Option<Priority>>,
    candidates: Vec<Candidate>,
    /// For each body, its number among those that are being ordered, and the reverse.
    numbers: Vec<u32>,
    positions: Vec<u32>,
    ordering: MinimumDegree,
    components: UnionFind,
}

impl Factoring {
    /// Fills the first of `sets`, with bodies that are still named by their positions, and returns how many.
    pub fn choose<D: Dimension>(
        &mut self,
        sources: &Sources<D>,
        nodes: &mut Nodes,
        edges: &mut Edges,
        islands: &mut [Island],
        sets: &mut Vec<FactoredSet>,
    ) -> usize {
        let last_wanted = |island: &Island| match island.is_overloaded() {
            true => Some(Priority::Load),
            false => island.has_mechanism.then_some(Priority::Contact),
        };
        self.last_wanted.clear();
        self.last_wanted.extend(islands.iter().map(last_wanted));
        if self.last_wanted.iter().all(Option::is_none) {
            return 0;
        }
        let mut candidates = std::mem::take(&mut self.candidates);
        candidates.clear();
        let mut offer = |ends: [u32; 2], priority: Priority, manifold| {
            let island = nodes.island_of(ends);
            if Some(priority) <= self.last_wanted[island as usize] {
                islands[island as usize].mechanism_constraints +=
                    usize::from(priority < Priority::Load && ends[0] != ends[1]);
                candidates.push(Candidate { island, component: 0, priority, ends, manifold });
            }
        };
        edges.for_each(|ends, priority, manifold, _| offer(ends, priority, manifold));
        let mechanisms = nodes.all.iter().zip(0..).filter(|(node, _)| node.is_mechanism);
        mechanisms.for_each(|(_, position)| offer([position; 2], Priority::Joint, None));
        candidates.sort_unstable();
        self.numbers.resize(nodes.all.len(), UNUSED);

        let mut count = 0;
        for own in candidates.chunk_by_mut(|a, b| a.island == b.island) {
            let island = &mut islands[own[0].island as usize];
            count += self.choose_for(island, own, (nodes, sources), sets, count);
            for index in island.factored_sets.clone() {
                island.factored_bodies += sets[index].bodies.len();
                sets[index].bodies.iter().for_each(|&(position, _)| nodes.at(position).set = index as u32);
            }
        }
        self.candidates = candidates;
        edges.for_each(|ends, priority, _, is_factored| {
            let island = &mut islands[nodes.island_of(ends) as usize];
            *is_factored = !island.factored_sets.is_empty() && priority <= island.last_factored;
            island.factored += usize::from(*is_factored);
        });
        count
    }

    /// Gives up the least urgent of an island's candidates until it can afford to factor the rest. Makes their sets from
    /// `first` on, and returns how many.
    fn choose_for<D: Dimension>(
        &mut self,
        island: &mut Island,
        mut chosen: &mut [Candidate],
        (nodes, sources): (&Nodes, &Sources<D>),
        sets: &mut Vec<FactoredSet>,
        first: usize,
    ) -> usize {
        let unsweepable = chosen.partition_point(|it| it.priority <= Priority::Servo);
        let may_add_substeps = island.has_mechanism && sources.model.settings.substeps.is_none();
        let can_sweep_finely = may_add_substeps && island.can_sweep_finely(unsweepable);
        while let Some(&Candidate { priority, .. }) = chosen.last() {
            let restless = || chosen.iter().map(|it| restlessness(it, nodes, sources)).sum();
            if (island.joints == 0 || island.can_factor(restless(), can_sweep_finely))
                && let Some(count) = self.order_sets(D::AXES, nodes, chosen, sets, first)
            {
                (island.last_factored, island.factored_sets) = (priority, first..first + count);
                return count;
            }
            chosen.iter_mut().for_each(|it| it.component = 0);
            chosen.sort_unstable();
            // Fine sweeps of a whole mechanism do better than factored joints whose contacts are swept coarsely.
            island.is_finely_swept |=
                may_add_substeps && priority <= Priority::Joint || can_sweep_finely && priority < Priority::Load;
            let kept = chosen.partition_point(|it| it.priority < priority);
            chosen = &mut chosen[..if island.is_finely_swept { kept.min(unsweepable) } else { kept }];
        }
        0
    }

    /// Makes a set, from `first` on, of each part of these that hangs together. Returns how many, if all can be factored soon
    /// enough.
    fn order_sets(
        &mut self,
        axes: usize,
        nodes: &Nodes,
        chosen: &mut [Candidate],
        sets: &mut Vec<FactoredSet>,
        first: usize,
    ) -> Option<usize> {
        let is_needed = chosen.last()?.priority == Priority::Machine;
        self.number(nodes, chosen);
        let Self { numbers, positions, components, .. } = self;
        components.reset(positions.len());
        let movable = |ends: [u32; 2]| {
            let is_movable = ends.map(|end| nodes.get(end).is_movable);
            [usize::from(!is_movable[0]), usize::from(is_movable[1])].map(|side| numbers[ends[side] as usize])
        };
        chosen.iter().map(|it| movable(it.ends)).for_each(|[a, b]| components.join(a, b));
        chosen.iter_mut().for_each(|it| it.component = components.root(movable(it.ends)[0]));
        positions.iter().for_each(|&position| numbers[position as usize] = UNUSED);
        chosen.sort_unstable();
        let mut count = 0;
        for part in chosen.chunk_by(|a, b| a.component == b.component) {
            sets.resize_with(sets.len().max(first + count + 1), FactoredSet::default);
            let budget = if is_needed { usize::MAX } else { factoring_budget(axes, part.len()) };
            self.order(nodes, part, budget, &mut sets[first + count]).then_some(())?;
            count += 1;
        }
        Some(count)
    }

    /// Numbers their movable bodies.
    fn number(&mut self, nodes: &Nodes, chosen: &[Candidate]) {
        self.positions.clear();
        for end in chosen.iter().flat_map(|it| it.ends).filter(|&end| nodes.get(end).is_movable) {
            if self.numbers[end as usize] == UNUSED {
                self.numbers[end as usize] = self.positions.len() as u32;
                self.positions.push(end);
            }
        }
    }

    /// Returns whether a factoring of these takes no more than `budget` products of blocks.
    fn order(&mut self, nodes: &Nodes, chosen: &[Candidate], budget: usize, set: &mut FactoredSet) -> bool {
        self.number(nodes, chosen);
        let Self { numbers, positions, ordering, .. } = self;
        let is_movable = |end: &u32| nodes.get(*end).is_movable;
        let inner = chosen.iter().filter(|it| it.ends.iter().all(is_movable));
        let is_affordable = ordering.order(
            positions.len(),
            inner.map(|it| it.ends.map(|end| numbers[end as usize])),
            budget,
            &mut set.pattern,
        );
        positions.iter().for_each(|&position| numbers[position as usize] = UNUSED);
        if is_affordable {
            [&mut set.contacts, &mut set.joints, &mut set.controllers].into_iter().for_each(Vec::clear);
            set.bodies.resize(positions.len(), Default::default());
            for (&position, &rank) in positions.iter().zip(ordering.ranks()) {
                set.bodies[rank as usize] = (position, nodes.get(position).is_mechanism);
            }
        }
        is_affordable
    }
}

/// 1 for a contact that is likely to open, close or slip, as those of a cargo at rest are not, and otherwise 0. One that the sweeps
/// have loaded counts twice: it has given way, which takes a search to undo, and its island must not go to and fro.
fn restlessness<D: Dimension>(candidate: &Candidate, nodes: &Nodes, sources: &Sources<D>) -> usize {
    let Candidate { ends, manifold: Some(manifold), priority, .. } = *candidate else { return 0 };
    let is_moving = || {
        let [a, b] = ends.map(|end| &sources.model.bodies[sources.model.bodies.ids()[end as usize]]);
        (b.velocity - a.velocity).extreme(b.max_extent) > 0.5 * sources.least_blow_speed()
    };
    let may_count = priority == Priority::Support || ends.iter().all(|&end| nodes.get(end).is_movable);
    if !(may_count && (ends.iter().all(|&end| nodes.get(end).is_mechanism) || is_moving())) {
        return 0;
    }
    let manifold = sources.manifold(manifold);
    1 + usize::from(!manifold.was_factored && manifold.impulse > 0.0)
}

impl Edges {
    /// Visits the ends and the priority of each, its manifold if it is a contact, and whether it is factored.
    fn for_each(&mut self, mut visit: impl FnMut([u32; 2], Priority, Option<(PairId, u32)>, &mut bool)) {
        for edge in &mut self.contacts {
            visit(edge.ends, edge.priority, Some(edge.constraint), &mut edge.is_factored);
        }
        self.joints.iter_mut().for_each(|edge| visit(edge.ends, edge.priority, None, &mut edge.is_factored));
        self.controlled.iter_mut().for_each(|edge| visit(edge.ends, edge.priority, None, &mut edge.is_factored));
    }
}
