//! The outlines of a picture. The `i_overlay` crate joins its runs of solid pixels, so true corners stay exact.

use glam::{DVec2, UVec2, Vec2};
use i_triangle::i_overlay::core::fill_rule::FillRule;
use i_triangle::i_overlay::float::simplify::SimplifyShape;

use crate::base::InputError;
use crate::math::check;

const MAX_PIXELS: u64 = 4096 * 4096;
/// The most runs of solid pixels, over all the rows. A picture with more is noise, and would take seconds to join.
const MAX_RUNS: usize = 200_000;

/// The outlines of the solid pixels in a picture of this size, for
/// [`Shape::from_outlines`](crate::Shape::from_outlines).
///
/// Pixel p runs from p to p + 1. The outlines stray from the pixels' edges by at most `tolerance` pixels: 1 smooths
/// their stairs away, and 0 keeps them.
pub fn trace_outlines(
    size: UVec2,
    tolerance: f32,
    mut is_solid: impl FnMut(UVec2) -> bool,
) -> Result<Vec<Vec<Vec2>>, InputError> {
    check::require(
        size.as_u64vec2().element_product() <= MAX_PIXELS,
        "picture size",
        size,
        "use at most 4,096² pixels",
    )?;
    check::non_negative("tolerance", tolerance)?;
    let mut runs = Vec::new();
    for y in (0..size.y).take_while(|_| size.x > 0) {
        let row: Vec<_> = (0..size.x).map(|x| is_solid(UVec2::new(x, y))).collect();
        let (mut right, [low, high]) = (0.0, [y, y + 1].map(f64::from));
        for run in row.chunk_by(|a, b| a == b) {
            let left = right;
            right += run.len() as f64;
            runs.extend(run[0].then(|| vec![[left, low], [right, low], [right, high], [left, high]]));
        }
        let remedy = "use a picture with at most 200,000 runs of solid pixels in its rows";
        check::require(runs.len() <= MAX_RUNS, "picture", format_args!("too speckled"), remedy)?;
    }
    let contours = runs.simplify_shape(FillRule::NonZero).into_iter().flatten();
    let outlines =
        contours.map(|contour| contour.into_iter().map(|point| DVec2::from(point).round().as_vec2()).collect());
    Ok(outlines.map(|outline| simplified(outline, tolerance)).collect())
}

/// Simplifies an outline by Ramer-Douglas-Peucker. An outline that would be left with no area stays as it is.
fn simplified(mut outline: Vec<Vec2>, tolerance: f32) -> Vec<Vec2> {
    // Begin at a point that is sure to be a corner.
    let key = |index: usize| outline[index].to_array();
    let first = (0..outline.len()).reduce(|least, index| if key(index) < key(least) { index } else { least });
    outline.rotate_left(first.unwrap_or(0));
    let point = |index: usize| outline[index % outline.len()];
    let (mut kept, mut spans) = (Vec::new(), vec![(0, outline.len())]);
    while let Some((start, end)) = spans.pop() {
        let distance = |index: usize| {
            let (chord, offset) = (point(end) - point(start), point(index) - point(start));
            let fraction = offset.dot(chord) / chord.length_squared().max(f32::MIN_POSITIVE);
            (offset - chord * fraction.clamp(0.0, 1.0)).length()
        };
        match (start + 1..end).map(|index| (distance(index), index)).max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((distance, furthest)) if distance > tolerance => spans.extend([(furthest, end), (start, furthest)]),
            _ => kept.extend(outline.get(start).copied()),
        }
    }
    if kept.len() >= 3 { kept } else { outline }
}
