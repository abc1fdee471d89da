//! Keeping each swept manifold in the list of lanes that its group and its colour have.
//!
//! Groups are packed anew whenever anything changes, but mostly come out much as they were. So each group takes over
//! the lists that most of its manifolds are in already, and only the others are moved.

use super::islands::{IslandGraph, Islands};
use super::layout::{Group, IslandKind, Layout};
use super::links::{End, Link, OVERFLOW, UNCOLORED};
use crate::contacts::{ListId, ManifoldId, Pairs};
use crate::math::Dimension;

/// The lists of one group, each with its colour, sorted by colour.
#[derive(Clone, Default)]
struct ListSet {
    lists: Vec<(u8, ListId)>,
    /// The strongest claim to this set in the layout: the lead that it has among a group's manifolds, and that group.
    claim: Option<(usize, usize)>,
}

#[derive(Clone, Default)]
pub struct Filing {
    sets: Vec<ListSet>,
    /// For each group of the layout, the set that it has.
    sets_of_groups: Vec<Option<u32>>,
}

impl Filing {
    /// Moves manifolds to their lists, after the islands have been packed. The caller must then tidy the lists.
    pub fn file<D: Dimension>(&mut self, layout: &mut Layout, islands: &mut Islands, pairs: &mut Pairs<D>) {
        self.assign_sets(layout, islands);
        for (group, &set) in layout.groups.iter().zip(&self.sets_of_groups) {
            for &id in &layout.island_ids[group.islands.clone()] {
                let island = &mut islands.all[id];
                island.move_to_list_set(set);
                if !std::mem::replace(&mut island.is_filed, true) {
                    file_island(island, set.map(|set| &mut self.sets[set as usize]), pairs);
                }
            }
        }
        self.sets.iter_mut().for_each(|set| set.close_empty_lists(pairs));
        layout.contact_lists.clear();
        for (group, set) in layout.groups.iter_mut().zip(&self.sets_of_groups) {
            let (first, lists) =
                (layout.contact_lists.len(), set.iter().flat_map(|&set| &self.sets[set as usize].lists));
            layout.contact_lists.extend(lists.map(|entry| entry.1));
            group.contact_lists = first..layout.contact_lists.len();
        }
    }

    /// Gives a set to each group that sweeps any contacts.
    fn assign_sets(&mut self, layout: &Layout, islands: &Islands) {
        let Self { sets, sets_of_groups } = self;
        let needs_set = |group: &Group| group.kind != IslandKind::Factored && group.contacts > 0;
        sets.iter_mut().for_each(|set| set.claim = None);
        for (index, group) in layout.groups.iter().enumerate().filter(|(_, group)| needs_set(group)) {
            let own = layout.island_ids[group.islands.clone()].iter().map(|&id| &islands.all[id]);
            if let Some((set, lead)) = majority(own.filter_map(|it| Some((it.list_set?, it.contacts.len())))) {
                let claim = &mut sets[set as usize].claim;
                *claim = Some((lead, index)).max(*claim);
            }
        }
        sets_of_groups.clear();
        sets_of_groups.resize(layout.groups.len(), None);
        for (set, number) in sets.iter().zip(0..) {
            set.claim.into_iter().for_each(|(_, group)| sets_of_groups[group] = Some(number));
        }
        let mut spare = 0;
        for (own, _) in sets_of_groups.iter_mut().zip(&layout.groups).filter(|it| it.0.is_none() && needs_set(it.1)) {
            spare += sets[spare..].iter().take_while(|set| set.claim.is_some()).count();
            *own = Some(spare as u32);
            spare += 1;
            sets.resize_with(sets.len().max(spare), ListSet::default);
        }
    }
}

/// The choice that has more than half of the votes, if any has, and how many it leads by. This is Boyer and Moore's
/// majority vote.
fn majority(votes: impl Iterator<Item = (u32, usize)>) -> Option<(u32, usize)> {
    votes.reduce(|(leader, lead), (choice, count)| match choice == leader {
        true => (leader, lead + count),
        false => (if count > lead { choice } else { leader }, lead.abs_diff(count)),
    })
}

/// Moves an island's misfiled manifolds to their lists. An island that sweeps no contacts needs no `set`.
fn file_island<D: Dimension>(island: &mut IslandGraph, mut set: Option<&mut ListSet>, pairs: &mut Pairs<D>) {
    let body_at = |end: End| match island.members.get(end.place()) {
        Some(id) => id.index() as u32,
        None => end.immovable_index().unwrap_or(u32::MAX),
    };
    for link in island.contacts.iter_mut().filter(|link| link.filed_under != link.swept_color()) {
        link.filed_under = link.swept_color();
        let list = match set.as_deref_mut().filter(|_| !link.is_factored) {
            Some(set) => set.list_of(link.color, pairs),
            None => ListId::LOOSE,
        };
        pairs.move_manifold(link.constraint, list).set_bodies(link.ends.map(body_at));
    }
}

impl Link<ManifoldId> {
    #[inline(always)]
    fn swept_color(&self) -> u8 {
        if self.is_factored { UNCOLORED } else { self.color }
    }
}

impl ListSet {
    #[inline]
    fn list_of<D: Dimension>(&mut self, color: u8, pairs: &mut Pairs<D>) -> ListId {
        let place = self.lists.iter().filter(|entry| entry.0 < color).count();
        if self.lists.get(place).is_none_or(|entry| entry.0 != color) {
            self.lists.insert(place, (color, pairs.lanes.open_list(color == OVERFLOW)));
        }
        self.lists[place].1
    }

    fn close_empty_lists<D: Dimension>(&mut self, pairs: &mut Pairs<D>) {
        self.lists.retain(|&(_, list)| {
            let is_empty = pairs.lanes.list(list).manifold_count() == 0;
            if is_empty {
                pairs.lanes.close_list(list);
            }
            !is_empty
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn choice_with_more_than_half_of_the_votes_wins_in_any_order() {
        let votes = [(7, 3), (1, 4), (7, 2), (2, 1), (7, 2), (1, 1)];
        for (start, stride) in itertools::iproduct!(0..6, [1, 5]) {
            let winner = majority((0..6).map(|turn| votes[(start + stride * turn) % 6]));
            assert_eq!(winner.map(|(choice, _)| choice), Some(7));
        }
        assert_eq!(majority(std::iter::empty()), None);
    }
}
