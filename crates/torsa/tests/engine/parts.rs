//! The parts of shapes: their names, their materials and the joins between them. Also queries against one shape.

use crate::lab::*;
use crate::laws::{Random, draw};

in_both! {
    hits_and_contacts_name_the_part_as_it_was_given,
    each_part_has_its_own_friction,
    nothing_snags_on_top_of_a_dynamic_compound,
    dynamic_compound_does_not_snag_on_what_it_slides_over,
    lone_shape_answers_as_it_does_in_a_world,
    colliders_can_collide_unless_layers_joints_or_a_sensor_say_not,
}

/// Floors from x = 0 to 40 with their top at y = 0, each with the name of its part under (x, 0, -1.5).
fn floors<D: Dimension>() -> [(Shape<D>, fn(f32) -> ShapePart); 3] {
    let cells =
        (0..40).flat_map(|x| (-2..if D::AXES == 2 { -1 } else { 2 }).map(move |z| [x, -1, z][..D::AXES].to_vec()));
    let grid = Shape::from_data(&ShapeData::Grid { cell_size: D::Vector::splat(1.0), cells: cells.collect() });
    let slabs = (0..40).map(|x| (at(x as f32 + 0.5, -0.5), Shape::cuboid(v::<D>(1.0, 1.0, 4.0))));
    [
        (soup(40, 1.0), |x| ShapePart::Facet(x as u32 * D::AXES as u32)),
        (grid.unwrap(), |x| ShapePart::Cell([x as i32, -1, if D::AXES == 2 { 0 } else { -2 }])),
        (Shape::compound(slabs), |x| ShapePart::Piece(x as u32)),
    ]
}

fn hits_and_contacts_name_the_part_as_it_was_given<D: Dimension>() {
    draw("parts", |random| {
        for (shape, name) in floors::<D>() {
            let (mut lab, x) = (Lab::<D>::default(), random.count(0, 39) as f32 + 0.3);
            let stored = Shape::from_data(&shape.to_data().unwrap()).unwrap();
            let floor = lab.fix(ColliderOptions::new(stored), at(0.0, 0.0));
            lab.refresh_queries();
            let (above, down, probe) = (v::<D>(x, 0.3, -1.5), v::<D>(0.0, -1.0, 0.0), Shape::ball(0.1));
            let hits = [
                lab.queries().cast_ray(above, down, 5.0, &|_| true),
                lab.queries().cast_shape(&probe, Pose::at(above), down, 5.0, &|_| true),
                lab.queries().project_point(above, 5.0, &|_| true),
            ];
            assert_eq!(hits.map(|hit| hit.unwrap().part), [name(x); 3]);
            lab.add(ball(0.1), Pose::at(above));
            lab.run(1.0);
            assert_eq!(lab.starts()[0].parts, [name(x), ShapePart::Whole]);
            assert_eq!(
                lab.contacts_of(lab.get(floor).colliders()[0]).next().unwrap().parts(),
                [name(x), ShapePart::Whole]
            );
        }
    });
}

fn each_part_has_its_own_friction<D: Dimension>() {
    draw("part materials", |random| {
        for (shape, _) in floors::<D>() {
            let (mut lab, speed, friction) =
                (Lab::<D>::at_any_rate(random), random.uniform(3.0, 6.0), random.uniform(0.3, 0.5));
            let places = (0..200)
                .flat_map(|x| (0..20).map(move |z| v::<D>(0.025 + 0.05 * x as f32, 1.0, 0.2 * z as f32 - 1.93)));
            let part_under =
                |place| shape.at(Pose::IDENTITY).cast_ray(place, v::<D>(0.0, -1.0, 0.0), 2.0).unwrap().part;
            let ice = PartMaterials::default().with(Material::default().with_friction(0.0), places.map(part_under));
            lab.fix(
                surfaced(ColliderOptions::new(shape.clone()), friction, 0.0).with(|it| it.part_materials = ice),
                at(0.0, 0.0),
            );
            let id = lab.throw(surfaced(block(0.4, 0.1, 0.4), friction, 0.0), at(1.0, 0.05), speed, 0.0);
            lab.run(8.0 / speed);
            assert_near!(lab.get(id).velocity().at(0), speed, 0.01 * speed);
            lab.run(4.0);
            assert_near!(lab.position(id).at(0), 10.0 + speed * speed / (2.0 * friction * G), 0.25);
        }
    });
}

/// A slippery dynamic plank of `count` blocks, from x = 0, with its bottom at `y`: one compound, or a collider for each.
fn plank<D: Dimension>(lab: &mut Lab<D>, random: &mut Random, count: usize, size: D::Vector, y: f32) -> BodyId {
    let id = lab.add_body(BodyKind::Dynamic, at(0.0, y + 0.5 * size.at(1)), 0).unwrap();
    let blocks = (0..count).map(|index| (at((index as f32 + 0.5) * size.at(0), 0.0), Shape::cuboid(size)));
    let colliders = match random.chance(0.5) {
        true => vec![(Pose::IDENTITY, Shape::compound(blocks))],
        false => blocks.collect(),
    };
    for (pose, shape) in colliders {
        lab.add_collider(id, surfaced(ColliderOptions::new(shape), 0.0, 0.0).with(|it| it.pose = pose), 0).unwrap();
    }
    id
}

fn nothing_snags_on_top_of_a_dynamic_compound<D: Dimension>() {
    draw("joins on top", |random| {
        let (mut lab, speed, size) = (Lab::<D>::at_any_rate(random), random.scale(0.5, 10.0), random.scale(0.2, 1.0));
        lab.floor(0.0, 0.0);
        let cell = v::<D>(random.uniform(0.5, 1.5), 0.5, 3.0);
        let plank = plank(&mut lab, random, 20, cell, 0.0);
        let slider = lab.throw(
            if random.chance(0.7) { cube(size) } else { ball(0.5 * size) },
            at(1.0, 0.5 + 0.5 * size),
            speed,
            0.0,
        );
        lab.weigh(slider, random.scale(0.01, 1.0) * lab.mass(plank));
        lab.watch(8.0 / speed, |lab| {
            assert_near!(lab.get(slider).velocity().at(0), speed, 0.02 * speed);
            assert_near!(lab.position(slider).at(1), 0.5 + 0.5 * size, 0.005);
        });
    });
}

fn dynamic_compound_does_not_snag_on_what_it_slides_over<D: Dimension>() {
    draw("joins beneath", |random| {
        let (mut lab, speed) = (Lab::<D>::at_any_rate(random), random.scale(0.5, 10.0));
        let (length, is_round) = (random.uniform(0.5, 1.5), D::AXES == 2 && random.chance(0.3));
        for x in [7.0, 13.0] {
            let support = if is_round { ball(0.5) } else { block(1.0, 1.0, 3.0) };
            lab.fix(surfaced(support, 0.0, 0.0), at(x * length, -0.5));
        }
        let plank = plank(&mut lab, random, 20, v::<D>(length, 0.3, 2.0), 0.0);
        lab.set_velocity(plank, v::<D>(speed, 0.0, 0.0), D::Angular::ZERO).unwrap();
        lab.watch(2.5 * length / speed, |lab| {
            assert_near!(lab.get(plank).velocity(), v::<D>(speed, 0.0, 0.0), 0.02 * speed + 0.03)
        });
    });
}

fn lone_shape_answers_as_it_does_in_a_world<D: Dimension>() {
    draw("lone shape", |random| {
        let (radius, reach) = (random.scale(0.1, 1.0), random.uniform(3.0, 50.0));
        let (shape, probe) = (Shape::<D>::cuboid(D::Vector::splat(2.0)), Shape::ball(radius));
        let pose = Pose::new(v::<D>(random.uniform(-9.0, 9.0), 3.0, 1.0), random.rotation::<D>());
        let mut lab = Lab::<D>::default();
        let body = lab.fix(ColliderOptions::new(shape.clone()), pose);
        let outward = pose.rotation.rotate(D::Vector::axis(0));
        let (face, from) = (pose.position + outward, pose.position + outward * (1.0 + reach));
        for target in [shape.at(pose), lab.queries().placed(lab.get(body).colliders()[0]).unwrap()] {
            let ball = probe.at(Pose::at(from));
            let found = [
                (target.cast_ray(from, -outward, 99.0), reach),
                (target.project_point(from), reach),
                (target.project_point(face - outward * 0.25), -0.25),
                (target.cast_shape(&ball, -outward, 99.0), reach - radius),
                (target.nearest_to(&ball, 99.0), reach - radius),
                (target.nearest_to(&Shape::half_space(-outward).at(Pose::at(from)), 99.0), reach),
            ];
            for (index, (hit, distance)) in found.into_iter().enumerate() {
                let hit = hit.unwrap();
                assert_near!(hit.distance, distance, 1e-3, index);
                assert_near!(hit.normal, outward, 1e-2, index);
                assert_near!((hit.point - face).dot(outward), 0.0, 1e-3, index);
            }
            assert!(target.cast_ray(from, outward, 99.0).or(target.nearest_to(&ball, 1.0)).is_none());
            assert!(target.overlaps(&probe.at(Pose::at(face))) && !target.overlaps(&ball));
            assert!(target.contains(pose.position) && !target.contains(from));
            assert!(
                target
                    .project_point(D::Vector::splat(f32::NAN))
                    .or(target.nearest_to(&Shape::ball(-1.0).at(pose), 9.0))
                    .is_none()
            );
        }
    });
}

fn colliders_can_collide_unless_layers_joints_or_a_sensor_say_not<D: Dimension>() {
    let mut lab = Lab::<D>::default();
    let others =
        [ball(1.0), ball(1.0), ball(1.0).with(|it| it.sensor = true), ball(1.0).with(|it| it.layers.collides_with = 2)];
    let (own, others) = (lab.add(ball(1.0), at(0.0, 0.0)), others.map(|it| lab.add(it, at(9.0, 0.0))));
    lab.add_joint(Some(own), others[1], JointOptions::new(JointKind::Fixed, Default::default()), 0).unwrap();
    let collider = |id| lab.get(id).colliders()[0];
    assert_eq!(others.map(|id| lab.can_collide(collider(own), collider(id))), [true, false, false, false]);
    assert!(!lab.can_collide(collider(own), collider(own)));
}
