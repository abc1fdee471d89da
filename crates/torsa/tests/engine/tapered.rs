//! Tapered cylinders and capsules.

use std::f32::consts::{FRAC_PI_2, PI};

use crate::lab::*;
use crate::laws::{Random, draw};

/// Radii at the bottom and the top, and the length between.
fn any_sizes(random: &mut Random) -> [f32; 3] {
    let [bottom, top] = [0, 1].map(|_| random.scale(0.1, 0.6));
    [bottom, top, (bottom - top).abs() + random.uniform(0.6, 2.0)]
}

/// The radius at a height, of the widest of the balls that lie between the two at the ends.
fn capsule_radius([bottom, top, length]: [f32; 3], y: f32) -> f32 {
    let ball = |fraction: f32| {
        ((bottom + (top - bottom) * fraction).powi(2) - (y - (fraction - 0.5) * length).powi(2)).max(0.0)
    };
    (0..=500).map(|index| ball(index as f32 / 500.0)).fold(0.0, f32::max).sqrt()
}

fn cylinder_radius([bottom, top, length]: [f32; 3], y: f32) -> f32 {
    if y.abs() < 0.5 * length { bottom + (top - bottom) * (y / length + 0.5) } else { 0.0 }
}

fn both(sizes @ [bottom, top, length]: [f32; 3]) -> [(Shape<Dim3>, Box<dyn Fn(f32) -> f32>); 2] {
    [
        (Shape::tapered_capsule(bottom, top, length), Box::new(move |y| capsule_radius(sizes, y))),
        (Shape::tapered_cylinder(bottom, top, length), Box::new(move |y| cylinder_radius(sizes, y))),
    ]
}

#[test]
fn they_weigh_as_their_slices_do_and_rays_find_their_sides() {
    draw("tapered mass", |random| {
        let sizes = any_sizes(random);
        for (shape, radius) in both(sizes) {
            let step = sizes[2] / 2000.0;
            let heights = (-4000..4000).map(|index| (index as f32 + 0.5) * step);
            let slices: Vec<_> = heights.map(|y| (y, radius(y))).map(|(y, r)| (y, r * r, PI * r * r * step)).collect();
            let sum =
                |term: &dyn Fn(f32, f32) -> f32| slices.iter().map(|&(y, r2, mass)| mass * term(y, r2)).sum::<f32>();
            let (mass, found) = (sum(&|_, _| 1.0), shape.mass_properties(1.0));
            let center = sum(&|y, _| y) / mass;
            let moments = [sum(&|y, r2| r2 / 4.0 + (y - center).powi(2)), sum(&|_, r2| r2 / 2.0)];
            assert_near!(found.mass, mass, 1e-3 * mass);
            assert_near!(found.center, Vec3::Y * center, 1e-3);
            (0..2).for_each(|axis| assert_near!(found.inertia.entry(axis, axis), moments[axis], 2e-3 * moments[axis]));

            let stored = Shape::from_data(&shape.scaled(vec3(2.0, -2.0, 2.0)).to_data().unwrap()).unwrap();
            for _ in 0..20 {
                let (y, way) =
                    (random.uniform(-0.49, 0.49) * sizes[2], Quat::from_rotation_y(random.uniform(-PI, PI)) * Vec3::X);
                let hit = stored.at(Pose::IDENTITY).cast_ray(Vec3::Y * -2.0 * y - way * 5.0, way, 9.0).unwrap();
                assert_near!(hit.distance, 5.0 - 2.0 * radius(y), 1e-3, sizes);
            }
        }
    });
}

#[test]
fn they_come_to_lie_on_their_sides_and_roll_in_a_circle() {
    draw("tapered rest", |random| {
        let (small, ratio) = (random.scale(0.1, 0.3), random.uniform(1.5, 2.5));
        let (large, length) = (small * ratio, small * random.uniform(5.0, 9.0));
        let lie = [((large - small) / length).asin(), ((large - small) / length).atan()];
        for (index, (shape, _)) in both([large, small, length]).into_iter().enumerate() {
            let mut lab = Lab::<Dim3>::at_any_rate(random);
            let floor = if random.chance(0.5) { block(60.0, 2.0, 60.0) } else { cylinder_floor() };
            lab.fix(surfaced(floor, 1.0, 0.0), at(0.0, -1.0));
            let body = lab.add(ColliderOptions::new(shape), turned(0.0, large + 0.1, -FRAC_PI_2));
            lab.run(2.0);
            let slope = |lab: &Lab<Dim3>| (lab.get(body).pose().rotation * Vec3::Y).y;
            let height = 0.5 * (large + small) * [1.0, lie[1].cos()][index];
            assert_near!(lab.position(body).y, height, 2e-3, index);
            assert_near!(slope(&lab), -lie[index].sin(), 5e-3, index);

            // A cone rolls about its tip, which stays where it is.
            let tip = |lab: &Lab<Dim3>| {
                lab.get(body).pose().transform_point(Vec3::Y * (0.5 * length * (large + small) / (large - small)))
            };
            let (start, center) = (tip(&lab), lab.get(body).center_of_mass());
            let spin = (start - center).with_y(0.0).normalize() * (0.3 / large);
            lab.set_velocity(body, spin.cross(center - start), spin).unwrap();
            lab.run(2.0);
            assert!(lab.get(body).center_of_mass().distance(center) > 0.1);
            assert_near!(tip(&lab), start, 0.02, index);
        }
    });
}

#[test]
fn they_roll_fast_without_sinking_at_one_end() {
    draw("fast cone", |random| {
        let (small, length) = (random.scale(0.1, 0.2), random.uniform(1.2, 2.0));
        let large = small * random.uniform(1.5, 2.5);
        for (shape, _) in both([large, small, length]) {
            let mut lab = Lab::<Dim3>::at_any_rate(random);
            lab.floor(1.0, 0.0);
            let body = lab.add(ColliderOptions::new(shape), turned(0.0, large + 0.1, -FRAC_PI_2));
            lab.run(2.0);
            let (pose, center) = (lab.get(body).pose(), lab.get(body).center_of_mass());
            let tip = pose.transform_point(Vec3::Y * (0.5 * length * (large + small) / (large - small)));
            let spin = (tip - center).with_y(0.0).normalize() * (2.5 / large);
            lab.set_velocity(body, spin.cross(center - tip), spin).unwrap();
            lab.watch(2.0, |lab| {
                let slope = (lab.get(body).pose().rotation * Vec3::Y).y;
                assert_near!(slope * length, (pose.rotation * Vec3::Y).y * length, 5e-3);
            });
        }
    });
}

fn cylinder_floor() -> ColliderOptions<Dim3> {
    ColliderOptions::new(Shape::tapered_cylinder(9.0, 12.0, 2.0))
}

#[test]
fn heap_of_them_stays_apart_and_gains_no_energy() {
    draw("tapered heap", |random| {
        let mut lab = Lab::<Dim3>::at_any_rate(random);
        lab.floor(0.6, 0.0);
        for level in 0..10 {
            let [capsule, cylinder] = both(any_sizes(random)).map(|entry| entry.0);
            let pose = Pose::new(random.vector(0.3) + Vec3::Y * (2.5 + 4.0 * level as f32), random.rotation::<Dim3>());
            lab.add(ColliderOptions::new(if level % 2 == 0 { capsule } else { cylinder }), pose);
        }
        let start = lab.energy();
        lab.watch(8.0, |lab| assert!(lab.energy() < 1.01 * start));
        let deepest = lab
            .contacts()
            .flat_map(|contact| contact.points().map(|point| point.separation).collect::<Vec<_>>())
            .fold(0.0, f32::min);
        assert!(deepest > -0.01, "{deepest}");
    });
}

#[test]
fn bad_sizes_are_refused() {
    let fields = [
        Shape::tapered_cylinder(0.0, 0.0, 1.0),
        Shape::tapered_capsule(1.0, 0.0, 2.0),
        Shape::tapered_capsule(2.0, 1.0, 0.5),
    ];
    assert_eq!(fields.map(|shape| shape.check().unwrap_err().field), ["radius", "radius", "length"]);
    assert!(Shape::tapered_cylinder(0.0, 1.0, 1.0).check().is_ok());
}
