use glam::Vec2;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::Dim2;

fn point(reach: f32) -> impl Strategy<Value = Vec2> {
    [-reach..reach, -reach..reach].prop_map(Vec2::from)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn finds_what_a_linear_search_finds(
        edits in prop::collection::vec((0..8u8, any::<prop::sample::Index>(), point(9.0)), 1..400),
    ) {
        let mut tree = DynamicTree::<Dim2>::default();
        let mut leaves = Vec::<(u32, Aabb<Dim2>)>::new();
        for (value, (edit, pick, point)) in (0..).zip(edits) {
            let bounds = Aabb::centered(point, Vec2::ONE);
            match edit {
                0..3 => {
                    tree.insert(value, bounds);
                    leaves.push((value, bounds));
                }
                3 if !leaves.is_empty() => tree.remove(leaves.remove(pick.index(leaves.len())).0),
                4 | 5 if !leaves.is_empty() => {
                    let (value, own) = pick.get_mut(&mut leaves);
                    *own = if edit == 4 { bounds } else { own.shifted(0.1 * point) };
                    tree.relocate(*value, *own);
                }
                _ => {
                    tree.rebuild();
                    let expected: Vec<_> = leaves.iter().filter(|it| it.1.overlaps(&bounds)).map(|it| it.0).collect();
                    let (mut found, mut offered) = (Vec::new(), Vec::new());
                    tree.overlapping(&bounds, |value| found.push(value));
                    tree.any_overlapping(&bounds, value, &mut |value| offered.push_mut(value) == &u32::MAX);
                    for mut values in [found, offered] {
                        values.sort_unstable();
                        prop_assert_eq!(&values, &expected);
                    }
                    let nearest = leaves.iter().map(|it| it.1.distance_squared(point)).fold(f32::MAX, f32::min).sqrt();
                    prop_assert!((0.5 * nearest..=nearest).contains(&tree.clearance(point)));
                    prop_assert!(tree.nodes_in_use() <= 1 + leaves.len() / 2);
                }
            }
        }
    }

    #[test]
    fn finds_each_new_overlap_once(boxes in prop::collection::vec((point(9.0), prop::option::of(point(2.0))), 1..200)) {
        let (mut tree, mut movers, mut found) = (DynamicTree::<Dim2>::default(), Movers::default(), Vec::new());
        let before: Vec<_> = boxes.iter().map(|it| Aabb::centered(it.0, Vec2::ONE)).collect();
        let after: Vec<_> = boxes.iter().zip(&before).map(|(it, before)| before.shifted(it.1.unwrap_or_default())).collect();
        before.iter().zip(0..).for_each(|(&bounds, value)| tree.insert(value, bounds));
        tree.rebuild();
        let moved = || (0..boxes.len()).filter(|&index| boxes[index].1.is_some());
        moved().for_each(|index| tree.relocate(index as u32, after[index]));
        tree.rebuild();
        movers.list(&tree, moved().map(|index| (index as u32, before[index])));
        let visit = |[a, b]: [u32; 2]| found.push((a.min(b) as usize, a.max(b) as usize));
        movers.self_overlap(&tree, &movers.nodes, &mut Vec::new(), usize::MAX, visit);
        found.sort_unstable();
        let all = (0..boxes.len()).flat_map(|a| (a + 1..boxes.len()).map(move |b| (a, b)));
        let expected = all.filter(|&(a, b)| after[a].overlaps(&after[b]) && !before[a].overlaps(&before[b]));
        prop_assert_eq!(found, expected.collect::<Vec<_>>());
    }
}

#[test]
fn boxes_added_one_by_one_at_one_place_make_a_shallow_tree() {
    let mut tree = DynamicTree::<Dim2>::default();
    for value in 0..2000 {
        tree.insert(value, Aabb::centered(Vec2::ZERO, Vec2::ONE));
        tree.rebuild();
    }
    let parent = |&place: &Place| tree.nodes[node_and_slot(place).0].parent;
    let depth = (0..2000).map(|value| std::iter::successors(Some(tree.place_of(value)), parent).count()).max().unwrap();
    assert!(depth <= 2 * usize::from(build::MAX_UNEVEN_DEPTH), "{depth}");
}
