//! The manifolds of one pair.
//!
//! Most pairs are of two simple convex shapes, which have at most one manifold and need nothing else. That manifold is kept in
//! place. Any other pair keeps its manifolds on the heap, and uses the room for its [`Extras`].

use std::ops::{Deref, DerefMut};

use smallvec::SmallVec;

use super::manifold::Manifold;
use super::near_parts::NearParts;
use crate::base::prefetch;
use crate::geometry::shape::Hint;
use crate::math::Dimension;
use crate::model::Coefficients;

#[derive(Clone, Debug, Default)]
pub enum ManifoldList<D: Dimension> {
    #[default]
    Empty,
    Single(Manifold<D>),
    Spilled(Vec<Manifold<D>>, Extras<D>),
}

/// What only some pairs have.
#[derive(Clone, Debug, Default)]
pub struct Extras<D: Dimension> {
    /// For shapes that are not both convex.
    pub near_parts: NearParts<D>,
    /// For two convex shapes that have no kernel.
    pub hint: Hint<D>,
    pub surfaces: Option<Box<Surfaces<D>>>,
}

/// What the surfaces of only a few pairs have.
#[derive(Clone, Debug, Default)]
pub struct Surfaces<D: Dimension> {
    /// Of B's surface relative to A's, beyond what their bodies' motion gives.
    pub velocity: D::Vector,
    /// Where a collider has materials for its parts, what the manifold of each two parts has in place of the pair's coefficients.
    pub part_coefficients: SmallVec<[([u32; 2], Coefficients); 2]>,
}

impl<D: Dimension> ManifoldList<D> {
    #[inline(always)]
    pub fn push(&mut self, manifold: Manifold<D>) {
        match self {
            Self::Empty => *self = Self::Single(manifold),
            Self::Single(_) | Self::Spilled(..) => {
                let list = self.spill().0;
                // A `Vec` would start with room for four, and most pairs need one.
                list.reserve_exact(usize::from(list.capacity() == 0));
                list.push(manifold);
            }
        }
    }

    #[inline(always)]
    pub fn truncate(&mut self, len: usize) {
        match self {
            Self::Single(_) if len == 0 => *self = Self::Empty,
            Self::Spilled(list, _) => list.truncate(len),
            Self::Empty | Self::Single(_) => {}
        }
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.truncate(0);
    }

    #[inline(always)]
    pub fn remove_last(&mut self) {
        self.truncate(self.len().saturating_sub(1));
    }

    pub fn remove(&mut self, place: usize) {
        self[place..].rotate_left(1);
        self.remove_last();
    }

    pub fn retain(&mut self, is_kept: impl Fn(&Manifold<D>) -> bool) {
        match self {
            Self::Single(only) if !is_kept(only) => *self = Self::Empty,
            Self::Spilled(list, _) => list.retain(is_kept),
            Self::Empty | Self::Single(_) => {}
        }
    }

    #[inline(always)]
    pub fn extras(&self) -> Option<&Extras<D>> {
        if let Self::Spilled(_, extras) = self { Some(extras) } else { None }
    }

    #[inline(always)]
    pub fn extras_mut(&mut self) -> Option<&mut Extras<D>> {
        if let Self::Spilled(_, extras) = self { Some(extras) } else { None }
    }

    /// Its extras, which it makes room for if it has none.
    #[inline(always)]
    pub fn make_extras(&mut self) -> &mut Extras<D> {
        self.spill().1
    }

    /// Asks for what it keeps on the heap to be brought into the cache.
    #[inline(always)]
    pub fn prefetch(&self) {
        if let Self::Spilled(list, extras) = self {
            extras.near_parts.prefetch();
            list.iter().take(4).for_each(|manifold| prefetch(manifold, usize::MAX));
        }
    }

    #[inline(always)]
    fn spill(&mut self) -> (&mut Vec<Manifold<D>>, &mut Extras<D>) {
        if self.extras().is_none() {
            *self = Self::Spilled(self.to_vec(), Extras::default());
        }
        let Self::Spilled(list, extras) = self else { unreachable!("it has just been spilled") };
        (list, extras)
    }
}

impl<D: Dimension> Deref for ManifoldList<D> {
    type Target = [Manifold<D>];

    #[inline(always)]
    fn deref(&self) -> &[Manifold<D>] {
        match self {
            Self::Empty => &[],
            Self::Single(only) => std::slice::from_ref(only),
            Self::Spilled(list, _) => list,
        }
    }
}

impl<D: Dimension> DerefMut for ManifoldList<D> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Manifold<D>] {
        match self {
            Self::Empty => &mut [],
            Self::Single(only) => std::slice::from_mut(only),
            Self::Spilled(list, _) => list,
        }
    }
}

#[cfg(all(test, feature = "2d"))]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::Dim2;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]
        #[test]
        fn holds_what_a_vec_would_and_keeps_its_extras(edits in prop::collection::vec((0..8, 0..4u32), 20)) {
            let (mut list, mut expected, mut has_surfaces) = (ManifoldList::<Dim2>::Empty, Vec::new(), false);
            for (edit, number) in edits {
                match edit {
                    0 => {
                        list.clear();
                        expected.clear();
                    }
                    1 => {
                        list.remove_last();
                        expected.pop();
                    }
                    2 => {
                        list.retain(|it| it.parts[0] != number);
                        expected.retain(|&it| it != number);
                    }
                    3 if list.len() > number as usize => {
                        list.remove(number as usize);
                        expected.remove(number as usize);
                    }
                    4 if number == 0 => (list.make_extras().surfaces, has_surfaces) = (Some(Box::default()), true),
                    _ => {
                        let mut manifold = Manifold::blank();
                        manifold.parts[0] = number;
                        list.push(manifold);
                        expected.push(number);
                    }
                }
                assert_eq!(list.iter().map(|it| it.parts[0]).collect::<Vec<_>>(), expected);
                assert_eq!(list.extras().is_some_and(|extras| extras.surfaces.is_some()), has_surfaces);
            }
        }
    }
}
