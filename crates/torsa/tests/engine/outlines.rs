//! Concave outlines.

use std::f32::consts::PI;

use torsa::glam::{UVec2, Vec2, vec2};

use crate::lab::*;
use crate::laws::{Random, draw};

/// A star whose corners are from `low` to `high` from the origin, either way round.
fn star(random: &mut Random, low: f32, high: f32) -> Vec<Vec2> {
    let (count, way) = (random.count(12, 60), random.pick(&[-1.0, 1.0]));
    let corner = |index| Vec2::from_angle(way * 2.0 * PI * index as f32 / count as f32) * random.uniform(low, high);
    (0..count).map(corner).collect()
}

fn edges(outline: &[Vec2]) -> impl Iterator<Item = (Vec2, Vec2)> {
    outline.iter().copied().zip(outline.iter().copied().cycle().skip(1))
}

fn area(outline: &[Vec2]) -> f32 {
    0.5 * edges(outline).map(|(a, b)| a.perp_dot(b)).sum::<f32>().abs()
}

#[test]
fn outline_with_a_hole_and_an_island_has_their_area_and_their_inside() {
    draw("outline", |random| {
        let size = random.scale(0.01, 1000.0);
        let outlines = [(4.0, 8.0), (2.0, 3.0), (0.5, 1.5)].map(|(low, high)| star(random, low * size, high * size));
        let shape = Shape::from_outlines(&outlines).unwrap();
        let expected = area(&outlines[0]) - area(&outlines[1]) + area(&outlines[2]);
        assert_near!(shape.mass_properties(1.0).mass, expected, 1e-4 * expected);
        for point in (0..200).map(|_| random.vector(8.0 * size).truncate()) {
            let crosses = |&(a, b): &(Vec2, Vec2)| {
                (a.y > point.y) != (b.y > point.y) && (b - a).perp_dot(point - a) * (b.y - a.y) > 0.0
            };
            let crossings = outlines.iter().flat_map(|it| edges(it)).filter(crosses).count();
            assert_eq!(shape.at(Pose::IDENTITY).contains(point), crossings % 2 == 1);
        }
    });
}

#[test]
fn dynamic_cup_holds_a_ball() {
    let mut lab = Lab::<Dim2>::default();
    lab.floor(0.6, 0.0);
    let outline = [(-1.0, 0.0), (1.0, 0.0), (1.2, 2.0), (1.0, 2.0), (0.8, 0.2), (-0.8, 0.2), (-1.0, 2.0), (-1.2, 2.0)];
    let cup = lab.add(ColliderOptions::new(Shape::from_outlines(&[outline.map(Vec2::from)]).unwrap()), at(0.0, 0.5));
    let ball = lab.add(ball(0.3), at(0.0, 3.0));
    lab.run(4.0);
    assert_near!(lab.position(ball) - lab.position(cup), vec2(0.0, 0.5), 5e-3);
    assert!(!lab.is_awake(cup));
}

#[test]
fn untidy_outline_gives_what_a_clean_one_does_and_a_flat_one_is_refused() {
    let mass = |points: &[(f32, f32)]| {
        let outline: Vec<_> = points.iter().map(|&it| Vec2::from(it)).collect();
        Shape::from_outlines(&[outline]).map(|shape| shape.mass_properties(1.0).mass).map_err(|error| error.field)
    };
    assert_eq!(mass(&[(0.0, 0.0), (0.0, 0.0), (1.0, 0.0), (2.0, 0.0), (2.0, 2.0), (0.0, 2.0), (0.0, 0.0)]), Ok(4.0));
    assert_near!(mass(&[(0.0, 0.0), (2.0, 2.0), (2.0, 0.0), (0.0, 2.0)]).unwrap(), 2.0, 1e-5);
    for flat in [&[][..], &[(1.0, 1.0)], &[(1.0, 1.0); 3], &[(0.0, 0.0), (1.0, 1.0), (2.0, 2.0)]] {
        assert_eq!(mass(flat), Err("outline"));
    }
    assert_eq!(mass(&[(0.0, 0.0), (1.0, f32::NAN), (2.0, 2.0)]), Err("outline point"));
    assert!(
        mass(&[(0.0, 0.0), (1e15, 0.0), (0.0, 1e15)]).is_ok()
            && mass(&[(0.0, 0.0), (1e-40, 0.0), (0.0, 1e-40)]).is_err()
    );
}

#[test]
fn traced_ring_has_its_area_and_traced_box_its_corners() {
    draw("tracing", |random| {
        let (outer, fraction) = (random.uniform(20.0, 200.0), random.uniform(0.2, 0.8));
        let is_solid = |pixel: UVec2| (fraction * outer..outer).contains(&(pixel.as_vec2() - outer).length());
        let outlines = trace_outlines(UVec2::splat(2 * outer as u32 + 2), 1.0, is_solid).unwrap();
        let (area, perimeter) = (PI * outer * outer * (1.0 - fraction * fraction), 2.0 * PI * outer * (1.0 + fraction));
        assert_near!(Shape::from_outlines(&outlines).unwrap().mass_properties(1.0).mass, area, 0.5 * perimeter);
        assert!(outlines.len() == 2 && outlines.concat().len() < perimeter as usize / 3);
    });
    let corners = [vec2(2.0, 0.0), vec2(9.0, 0.0), vec2(9.0, 5.0), vec2(2.0, 5.0)];
    assert_eq!(trace_outlines(UVec2::new(9, 5), 1.0, |pixel| pixel.x >= 2).unwrap(), [corners]);
    assert!(trace_outlines(UVec2::splat(9), 1.0, |_| false).unwrap().is_empty());
    assert_eq!(trace_outlines(UVec2::splat(2000), 1.0, |it| (it.x + it.y) % 2 == 0).unwrap_err().field, "picture");
    assert_eq!(trace_outlines(UVec2::splat(9000), 1.0, |_| true).unwrap_err().field, "picture size");
}
