//! Shapes of many parts: how they bear on each other, and how they are scaled and edited.

use crate::lab::*;
use crate::laws::draw;

in_both! {
    stack_of_many_parts_stands_on_few_contacts,
    many_parts_slide_over_each_other_and_stop_at_a_step,
    slab_of_many_parts_rests_on_its_studs,
    scaled_mesh_answers_as_one_that_was_made_so,
    edited_cell_wakes_only_what_is_near_it,
}

/// Whole coordinates from zero. The plane has one layer.
fn cells<D: Dimension>([columns, rows, layers]: [i32; 3]) -> Vec<[i32; 3]> {
    let layers = 0..if D::AXES == 2 { 1 } else { layers };
    layers.flat_map(|z| (0..rows).flat_map(move |y| (0..columns).map(move |x| [x, y, z]))).collect()
}

fn grid<D: Dimension>(pitch: f32, cells: &[[i32; 3]]) -> ColliderOptions<D> {
    let cells = cells.iter().map(|cell| cell[..D::AXES].to_vec()).collect();
    ColliderOptions::new(Shape::from_data(&ShapeData::Grid { cell_size: D::Vector::splat(pitch), cells }).unwrap())
}

fn compound<D: Dimension>(pitch: f32, cells: &[[i32; 3]]) -> ColliderOptions<D> {
    let center = |cell: &[i32; 3]| D::Vector::from_fn(|axis| (cell[axis] as f32 + 0.5) * pitch);
    let block = Shape::cuboid(D::Vector::splat(pitch));
    ColliderOptions::new(Shape::compound(cells.iter().map(|cell| (Pose::at(center(cell)), block.clone()))))
}

fn stack_of_many_parts_stands_on_few_contacts<D: Dimension>() {
    draw("many parts", |random| {
        let mut lab = Lab::<D>::at_any_rate(random);
        lab.floor(0.6, 0.0);
        let slab = cells::<D>([24, 3, 8]);
        let shift = random.zero_or(-0.1, 0.1);
        let stack = [0.0, 1.0, 2.0].map(|level| {
            let make = random.pick(&[grid::<D>, compound::<D>]);
            (lab.add(make(0.1, &slab), at(shift * level, 0.31 * level)), v::<D>(shift * level, 0.3 * level, 0.0))
        });
        lab.run(0.3);
        let contacts: usize = lab.islands().map(|island| island.contacts).sum();
        assert!(contacts <= 12, "{contacts} contacts");
        lab.run(2.0);
        for (id, place) in stack {
            assert_near!(lab.position(id), place, 5e-3);
            assert!(!lab.is_awake(id));
        }
    });
}

/// With no friction, two bodies share their momentum only once the upper one meets the step at the lower one's end.
fn many_parts_slide_over_each_other_and_stop_at_a_step<D: Dimension>() {
    draw("many parts slide", |random| {
        let (mut lab, speed) = (Lab::<D>::at_any_rate(random), random.uniform(1.0, 3.0));
        lab.floor(0.0, 0.0);
        let step = cells::<D>([1, 1, 4]).into_iter().map(|[_, _, z]| [39, 1, z]);
        let sledge: Vec<_> = cells::<D>([40, 1, 4]).into_iter().chain(step).collect();
        let [lower, upper] = [sledge, cells::<D>([20, 1, 4])]
            .map(|cells| surfaced(random.pick(&[grid::<D>, compound::<D>])(0.2, &cells), 0.0, 0.0));
        let [lower, upper] = [lab.add(lower, at(0.0, 0.0)), lab.throw(upper, at(0.0, 0.2), speed, 0.0)];
        lab.watch(3.5 / speed, |lab| assert_near!(lab.get(upper).velocity().at(0), speed, 0.02 * speed));
        lab.run(1.0 / speed);
        // They have 20 and 41 parts in a row, and the step lets the upper one be no faster than the lower.
        let [lower, upper] = [lower, upper].map(|id| lab.get(id).velocity().at(0));
        assert_near!(20.0 * upper + 41.0 * lower, 20.0 * speed, 0.2 * speed);
        assert!(upper < lower + 0.02 * speed, "{upper} m/s on {lower} m/s");
    });
}

/// The studs are so low that the rest of the slab is within the contact margin of the floor.
fn slab_of_many_parts_rests_on_its_studs<D: Dimension>() {
    let mut lab = Lab::<D>::default();
    lab.floor(0.6, 0.0);
    let stud = |x: f32| (Pose::at(v::<D>(x, 0.0, 0.4)), block::<D>(0.1, 0.008, 0.6).shape);
    let slab = compound::<D>(0.2, &cells::<D>([20, 1, 4])).shape;
    let id =
        lab.add(ColliderOptions::new(Shape::compound([(Pose::IDENTITY, slab), stud(1.5), stud(2.5)])), at(0.0, 0.01));
    lab.run(2.0);
    assert_near!(lab.position(id).at(1), 0.004, 5e-4);
}

fn scaled_mesh_answers_as_one_that_was_made_so<D: Dimension>() {
    draw("scaled mesh", |random| {
        let mut point = |limit: f32| Some(random.vector(limit)).map(|it| v::<D>(it.x, it.y, it.z)).unwrap();
        let vertices: Vec<_> = (0..30 * D::AXES).map(|_| point(2.0)).collect();
        let scale = point(3.0).map_each(|x| x + 0.2f32.copysign(x));
        let mesh = |scale: D::Vector| {
            let indices = (0..vertices.len() as u32).collect::<Vec<_>>().chunks(D::AXES).map(<[_]>::to_vec).collect();
            let vertices = vertices.iter().map(|&vertex| vertex * scale).collect();
            Shape::<D>::from_data(&ShapeData::Mesh { vertices, indices }).unwrap()
        };
        let shapes = [mesh(D::Vector::splat(1.0)).scaled(scale), mesh(scale)];
        assert!(shapes[0] == shapes[1]);
        for _ in 0..50 {
            let (origin, direction) = (point(4.0), point(1.0));
            let [found, expected] = shapes.each_ref().map(|shape| {
                let placed = shape.at(Pose::IDENTITY);
                [placed.cast_ray(origin, direction, 5.0), placed.project_point(origin)].map(|it| Some(it?.distance))
            });
            for (found, expected) in found.into_iter().zip(expected) {
                assert_near!(found.unwrap_or(-1.0), expected.unwrap_or(-1.0), 1e-4);
            }
        }
    });
}

fn edited_cell_wakes_only_what_is_near_it<D: Dimension>() {
    let mut lab = Lab::<D>::default();
    let whole = cells::<D>([30, 1, 1]);
    let ground = lab.fix(grid(1.0, &whole), Pose::at(v::<D>(-5.0, -1.0, -0.5)));
    let ground = lab.get(ground).colliders()[0];
    let [near, far] = [0.5, 19.5].map(|x| lab.add(cube(0.5), at(x, 0.25)));
    let without = |x: i32| grid(1.0, &whole.clone().with(|cells| cells.retain(|cell| cell[0] != x)));
    for step in 0..128 {
        lab.set_collider(ground, without(12 + step % 2)).unwrap();
        lab.run(DT);
    }
    assert!(!lab.is_awake(near) && !lab.is_awake(far));
    lab.set_collider(ground, without(5)).unwrap();
    lab.watch(0.5, |lab| assert!(!lab.is_awake(far)));
    assert_near!(lab.position(near).at(1), 0.25 - 0.5 * G * 0.25, 0.05);
}

#[test]
fn crate_slides_over_the_hub_of_a_fan() {
    let rim = (0..500).map(|i| Quat::from_rotation_y(std::f32::consts::TAU * i as f32 / 500.0) * Vec3::X * 5.0);
    let triangles: Vec<_> = (0..500).map(|i| [500, i, (i + 1) % 500]).collect();
    let fan = Shape::triangle_mesh(&rim.chain([Vec3::ZERO]).collect::<Vec<_>>(), &triangles).unwrap();
    for collider in [cube::<Dim3>(0.5), ball(0.25)] {
        let mut lab = Lab::<Dim3>::default();
        lab.fix(surfaced(ColliderOptions::new(fan.clone()), 0.0, 0.0), Pose::IDENTITY);
        let id = lab.throw(surfaced(collider, 0.0, 0.0), at(-1.0, 0.25), 2.0, 0.0);
        lab.watch(1.0, |lab| assert_near!(lab.get(id).velocity(), Vec3::X * 2.0, 0.04));
    }
}

/// Every triangle of one's lid crosses a great many of the other's base, so only a sample of those pairs is collided.
#[test]
fn drum_stands_on_a_drum_whose_ends_are_fans() {
    let sectors = 512;
    let rim = |y: f32| {
        let angles = (0..sectors).map(|i| std::f32::consts::TAU * i as f32 / sectors as f32);
        angles.map(move |angle| vec3(0.5 * angle.cos(), y, 0.5 * angle.sin()))
    };
    let vertices: Vec<_> = rim(0.0).chain(rim(1.0)).chain([Vec3::ZERO, Vec3::Y]).collect();
    let sector = |i: u32| {
        let [a, b, c, d] = [i, (i + 1) % sectors, i + sectors, (i + 1) % sectors + sectors];
        [[2 * sectors, a, b], [a, c, b], [b, c, d], [2 * sectors + 1, d, c]]
    };
    let drum = Shape::triangle_mesh(&vertices, &(0..sectors).flat_map(sector).collect::<Vec<_>>()).unwrap();
    let mut lab = Lab::<Dim3>::default();
    lab.floor(0.6, 0.0);
    let places = [Vec3::ZERO, vec3(0.13, 1.0, 0.07)];
    let drums = places.map(|place| lab.add(ColliderOptions::new(drum.clone()), Pose::at(place * vec3(1.0, 1.05, 1.0))));
    lab.run(1.0);
    drums.into_iter().zip(places).for_each(|(id, place)| assert_near!(lab.position(id), place, 5e-3));
}
