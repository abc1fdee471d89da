//! Choosing the constraints of an island that are factored, and the order of their bodies.

use super::islands::IslandGraph;
use super::layout::{FactoredSet, Island};
use super::links::{End, Priority, Tie, members_of};
use super::nodes::Nodes;
use super::sources::Sources;
use crate::base::UnionFind;
use crate::base::tuning::factoring_budget;
use crate::contacts::ManifoldId;
use crate::math::Dimension;
use crate::math::sparse::MinimumDegree;

const UNUSED: u32 = u32::MAX;
/// The active-set search for contacts multiplies the number of factorisations of a set by about this much.
const SEARCH_FACTORINGS: usize = 4;

/// A constraint that its island would like to factor, or a body of a mechanism.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    /// The root of the candidate's connected component, once the constraints to factor are chosen.
    component: u32,
    priority: Priority,
    ends: [End; 2],
    manifold: Option<ManifoldId>,
}

/// Working memory for choosing what is factored.
#[derive(Default)]
pub struct Factoring {
    candidates: Vec<Candidate>,
    /// Each member's number among the bodies that are being ordered. `places` is the inverse map.
    numbers: Vec<u32>,
    places: Vec<u32>,
    ordering: MinimumDegree,
    components: UnionFind,
}

impl Factoring {
    /// Builds an island's factored sets, and marks the links that are in them.
    pub fn choose<D: Dimension>(
        &mut self,
        nodes: &Nodes,
        graph: &mut IslandGraph,
        sources: &Sources<D>,
        island: &mut Island,
    ) {
        if island.has_mechanism {
            let mut count = |priority| island.mechanism_constraints += usize::from(priority < Priority::Load);
            graph.for_each_constraint(nodes, |_, priority, _, _| count(priority));
        }
        let last_wanted = match island.is_overloaded() {
            true => Priority::Load,
            false if island.has_mechanism => Priority::Contact,
            false => {
                graph.contacts.iter_mut().for_each(|link| link.is_factored = false);
                return graph.joints.iter_mut().for_each(|link| link.is_factored = false);
            }
        };
        let mut candidates = std::mem::take(&mut self.candidates);
        candidates.clear();
        let mut offer = |ends: [End; 2], priority: Priority, manifold| {
            if priority <= last_wanted {
                candidates.push(Candidate { component: 0, priority, ends, manifold });
            }
        };
        graph.for_each_constraint(nodes, |ends, priority, manifold, _| offer(ends, priority, manifold));
        let mechanisms = nodes.members().iter().enumerate().filter(|(_, node)| node.is_mechanism);
        mechanisms.for_each(|(place, _)| offer([End::member(place); 2], Priority::Joint, None));
        candidates.sort_unstable();
        self.numbers.resize(self.numbers.len().max(graph.members.len()), UNUSED);

        let last_factored = self.choose_among(&mut candidates, (nodes, graph), sources, island);
        self.candidates = candidates;
        island.factored_bodies = graph.sets[island.factored_sets.clone()].iter().map(|set| set.bodies.len()).sum();
        graph.for_each_constraint(nodes, |_, priority, _, is_factored| {
            *is_factored = Some(priority) <= last_factored;
            island.factored += usize::from(*is_factored);
        });
    }

    /// Gives up the least urgent of an island's candidates until it can afford to factor the rest. Makes their sets,
    /// and returns the least urgent priority in them.
    fn choose_among<D: Dimension>(
        &mut self,
        mut chosen: &mut [Candidate],
        (nodes, graph): (&Nodes, &mut IslandGraph),
        sources: &Sources<D>,
        island: &mut Island,
    ) -> Option<Priority> {
        let unsweepable = chosen.partition_point(|it| it.priority <= Priority::Servo);
        let may_add_substeps = island.has_mechanism && sources.model.settings.substeps.is_none();
        let can_sweep_finely = may_add_substeps && island.can_sweep_finely(unsweepable);
        while let Some(&Candidate { priority, .. }) = chosen.last() {
            let restless = || chosen.iter().map(|it| restlessness(it, (nodes, graph), sources)).sum();
            let has_contacts = || chosen.iter().any(|it| it.manifold.is_some());
            let is_searched = can_sweep_finely && priority < Priority::Load && has_contacts();
            let budget = |constraints| match priority {
                Priority::Machine => usize::MAX,
                _ => factoring_budget(D::AXES, constraints) / if is_searched { SEARCH_FACTORINGS } else { 1 },
            };
            if (island.joints == 0 || island.can_factor(restless(), can_sweep_finely))
                && let Some(count) = self.order_sets(budget, nodes, chosen, &mut graph.sets)
            {
                island.factored_sets = 0..count;
                return Some(priority);
            }
            chosen.iter_mut().for_each(|it| it.component = 0);
            chosen.sort_unstable();
            // Fine sweeps of a whole mechanism do better than factored joints whose contacts are swept coarsely.
            island.is_finely_swept |=
                may_add_substeps && priority <= Priority::Joint || can_sweep_finely && priority < Priority::Load;
            let kept = chosen.partition_point(|it| it.priority < priority);
            chosen = &mut chosen[..if island.is_finely_swept { kept.min(unsweepable) } else { kept }];
        }
        None
    }

    /// Makes a set of each connected component of `chosen`. Returns the count, if each is within the `budget` for its
    /// size.
    fn order_sets(
        &mut self,
        budget: impl Fn(usize) -> usize,
        nodes: &Nodes,
        chosen: &mut [Candidate],
        sets: &mut Vec<FactoredSet>,
    ) -> Option<usize> {
        self.number(chosen);
        let Self { numbers, places, components, .. } = self;
        components.reset(places.len());
        let movable = |ends| members_of(ends).map(|place| numbers[place]);
        chosen.iter().map(|it| movable(it.ends)).for_each(|[a, b]| _ = components.join(a, b));
        chosen.iter_mut().for_each(|it| it.component = components.root(movable(it.ends)[0]));
        places.iter().for_each(|&place| numbers[place as usize] = UNUSED);
        chosen.sort_unstable();
        let mut count = 0;
        for part in chosen.chunk_by(|a, b| a.component == b.component) {
            sets.resize_with(sets.len().max(count + 1), FactoredSet::default);
            self.order(nodes, part, budget(part.len()), &mut sets[count]).then_some(())?;
            count += 1;
        }
        Some(count)
    }

    /// Numbers the movable bodies of the chosen constraints.
    fn number(&mut self, chosen: &[Candidate]) {
        self.places.clear();
        for end in chosen.iter().flat_map(|it| it.ends).filter(|end| end.is_movable()) {
            if self.numbers[end.place()] == UNUSED {
                self.numbers[end.place()] = self.places.len() as u32;
                self.places.push(end.place() as u32);
            }
        }
    }

    /// Orders a set's bodies for elimination. Returns whether factoring it takes at most `budget` products of blocks.
    fn order(&mut self, nodes: &Nodes, chosen: &[Candidate], budget: usize, set: &mut FactoredSet) -> bool {
        self.number(chosen);
        let Self { numbers, places, ordering, .. } = self;
        let inner = chosen.iter().filter(|it| it.ends.iter().all(|end| end.is_movable()));
        let is_affordable = ordering.order(
            places.len(),
            inner.map(|it| it.ends.map(|end| numbers[end.place()])),
            budget,
            &mut set.pattern,
        );
        places.iter().for_each(|&place| numbers[place as usize] = UNUSED);
        if is_affordable {
            set.bodies.resize(places.len(), Default::default());
            for (&place, &rank) in places.iter().zip(ordering.ranks()) {
                set.bodies[rank as usize] = (place, nodes.0[place as usize].is_mechanism);
            }
        }
        is_affordable
    }
}

/// Returns 1 for a contact that is likely to open, close or slip, unlike those of a cargo at rest, and otherwise 0. A
/// contact that the sweeps have loaded counts twice: it has sunk in, which takes a search to undo, and its island must
/// not alternate between plans.
fn restlessness<D: Dimension>(
    candidate: &Candidate,
    (nodes, graph): (&Nodes, &IslandGraph),
    sources: &Sources<D>,
) -> usize {
    let Candidate { ends, manifold: Some(manifold), priority, .. } = *candidate else { return 0 };
    let is_moving = || {
        let [a, b] = ends.map(|end| sources.body_at(graph, end));
        (b.velocity - a.velocity).extreme(b.design.max_extent) > 0.5 * sources.least_impact_speed()
    };
    let may_count = priority == Priority::Support || ends.iter().all(|end| end.is_movable());
    if !(may_count && (ends.iter().all(|&end| nodes.get(end).is_mechanism) || is_moving())) {
        return 0;
    }
    let lane = sources.pairs.lane(manifold);
    1 + usize::from(!lane.was_factored() && lane.impulse() > 0.0)
}

impl IslandGraph {
    /// Visits each constraint, with its ends, its priority, its manifold if it is a contact, and whether it is
    /// factored.
    fn for_each_constraint(
        &mut self,
        nodes: &Nodes,
        mut visit: impl FnMut([End; 2], Priority, Option<ManifoldId>, &mut bool),
    ) {
        for link in &mut self.contacts {
            visit(link.ends, nodes.priority_of_contact(link), Some(link.constraint), &mut link.is_factored);
        }
        for link in &mut self.joints {
            visit(link.ends, nodes.priority_of_joint(link), None, &mut link.is_factored);
        }
        for link in self.ties.iter_mut().filter(|link| matches!(link.constraint, Tie::Controller(_))) {
            visit(link.ends, link.priority, None, &mut link.is_factored);
        }
    }
}
