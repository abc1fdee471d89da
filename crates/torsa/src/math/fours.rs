//! Searching short lists of vectors four at a time, in the registers that every target has.

use glam::Vec4;

/// One number from each of four successive items.
/// The last group of a list is padded with copies of the list's first item.
pub type Four = [f32; 4];

/// The group of four that starts at index `first`.
#[inline]
pub fn four_of<T: Copy>(items: &[T], first: usize, number: impl Fn(T) -> f32) -> Four {
    std::array::from_fn(|lane| number(*items.get(first + lane).unwrap_or(&items[0])))
}

/// The index and the value of the greatest score. The winner is unpredictable, so the search does not branch.
#[inline(always)]
pub fn greatest_of_fours(mut scores: impl Iterator<Item = Vec4>) -> (usize, f32) {
    let mut highest = scores.next().unwrap_or(Vec4::ZERO);
    let mut places = Vec4::ZERO;
    let mut first = Vec4::ZERO;
    for score in scores {
        first += Vec4::splat(4.0);
        (highest, places) = (highest.max(score), Vec4::select(score.cmpgt(highest), first, places));
    }
    // Adding zero turns -0 into 0, since platforms differ in which zero is the greater.
    let top = highest.max_element() + 0.0;
    let lane = highest.cmpeq(Vec4::splat(top)).bitmask().trailing_zeros() as usize % 4;
    (places.to_array()[lane] as u32 as usize + lane, top)
}

/// The value of the greatest score, without its index.
#[inline(always)]
pub fn highest_of_fours(scores: impl Iterator<Item = Vec4>) -> f32 {
    scores.fold(Vec4::MIN, Vec4::max).max_element() + 0.0
}

/// The least and the greatest of the scores along each axis.
#[inline(always)]
pub fn span_of_fours<const AXES: usize>(scores: impl Iterator<Item = [Vec4; AXES]>) -> [[f32; AXES]; 2] {
    let (mut lowest, mut highest) = ([Vec4::MAX; AXES], [Vec4::MIN; AXES]);
    for score in scores {
        for i in 0..AXES {
            lowest[i] = lowest[i].min(score[i]);
            highest[i] = highest[i].max(score[i]);
        }
    }
    [lowest.map(|four| four.min_element() + 0.0), highest.map(|four| four.max_element() + 0.0)]
}
