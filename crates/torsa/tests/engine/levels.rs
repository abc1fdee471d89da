//! Floors of many parts, and casts against them.

use crate::lab::*;

in_both! {
    flat_floors_are_flat,
    real_steps_still_stop_things,
    every_shape_comes_to_rest_on_every_floor,
    plank_rests_on_top_of_a_low_ridge,
    emptied_cell_lets_a_sleeper_fall,
    casts_are_precise_on_a_large_floor,
    rays_agree_on_every_kind_of_floor,
    shapes_survive_being_made_data,
}

fn grid<D: Dimension>(size: f32, cells: impl Iterator<Item = [i32; 3]>) -> Shape<D> {
    Shape::from_data(&ShapeData::Grid {
        cell_size: D::Vector::splat(size),
        cells: cells.map(|cell| cell[..D::AXES].to_vec()).collect(),
    })
    .unwrap()
}

/// A mesh that spans 24 m, in about `pitch` metre squares.
pub fn terrain<D: Dimension>(pitch: f32, height: impl Fn(f32, f32) -> f32) -> ColliderOptions<D> {
    let count = (24.0 / pitch).ceil() as u32;
    let row = count + 1;
    let vertex = |index: u32| {
        let [x, z] = [index % row, index / row].map(|i| 24.0 * i as f32 / count as f32 - 12.0);
        v::<D>(x, height(x, if D::AXES == 2 { 0.0 } else { z }), z)
    };
    let corners = (0..count * count).map(|square| square / count * row + square % count);
    let indices = match D::AXES {
        2 => (0..count).map(|i| vec![i, i + 1]).collect(),
        _ => corners.flat_map(|i| [vec![i, i + row, i + 1], vec![i + 1, i + row, i + row + 1]]).collect(),
    };
    let vertices = (0..row.pow(D::AXES as u32 - 1)).map(vertex).collect();
    ColliderOptions::new(Shape::from_data(&ShapeData::Mesh { vertices, indices }).unwrap())
}

/// Each way to make a slick floor from x = 0 to 40, with its top at y = 0.
fn floors<D: Dimension>() -> Vec<(&'static str, Lab<D>)> {
    let tile = |i: i32| (at::<D>(i as f32 + 0.5, -0.5), block::<D>(1.0, 1.0, 4.0).shape);
    let mut kinds = vec![
        ("tiles", (0..40).map(tile).collect::<Vec<_>>()),
        ("compound", vec![(Pose::IDENTITY, Shape::compound((0..40).map(tile)))]),
        ("soup", vec![(Pose::IDENTITY, soup(40, 1.0))]),
        ("meshes", (0..10).map(|i| (at(4.0 * i as f32, 0.0), soup(8, 0.5))).collect()),
        ("grid", vec![(Pose::IDENTITY, grid(0.5, (0..80).flat_map(|x| (-4..4).map(move |z| [x, -1, z]))))]),
        ("half-space", vec![(Pose::IDENTITY, Shape::half_space(v::<D>(0.0, 1.0, 0.0)))]),
    ];
    let field =
        Shape::from_data(&ShapeData::HeightField { heights: vec![0.0; 41 * 5], columns: 41, size: [40.0, 4.0] });
    kinds.extend(field.ok().map(|field| ("height field", vec![(at(20.0, 0.0), field)])));
    let build = |parts: Vec<(Pose<D>, Shape<D>)>| {
        Lab::default().with(|lab| {
            parts
                .into_iter()
                .for_each(|(pose, shape)| _ = lab.fix(surfaced(ColliderOptions::new(shape), 0.0, 0.0), pose))
        })
    };
    kinds.into_iter().map(|(name, parts)| (name, build(parts))).collect()
}

/// Each with the height of its centre at rest.
fn sliders<D: Dimension>() -> Vec<(ColliderOptions<D>, f32)> {
    let lying = ColliderOptions::new(Shape::capsule(0.2, 0.7))
        .with(|it| it.pose = turned(0.0, 0.0, std::f32::consts::FRAC_PI_2));
    let mut all =
        vec![(cube(0.8), 0.4), (block(2.3, 0.2, 0.5), 0.1), (ball(0.15), 0.15), (ball(0.6), 0.6), (lying, 0.2)];
    all.push((ColliderOptions::new(cube(0.4).shape.rounded(0.1)), 0.3));
    all.extend(
        Shape::from_data(&ShapeData::Cylinder { radius: 0.4, height: 0.5 })
            .ok()
            .map(|shape| (ColliderOptions::new(shape), 0.25)),
    );
    all
}

fn flat_floors_are_flat<D: Dimension>() {
    for (name, floor) in floors::<D>() {
        for ((slider, height), speed) in
            sliders::<D>().iter().flat_map(|slider| [0.9, 2.3, 6.0, 17.3, 90.0].map(|speed| (slider, speed)))
        {
            let mut lab = floor.clone();
            let body = lab.throw(slider.clone(), Pose::at(v::<D>(2.0, *height, 0.1)), speed, 0.0);
            lab.watch((35.0 / speed).min(6.0), |lab| {
                let allowed = if lab.time() < 0.125 { 0.02 } else { 2e-3 * speed.max(2.0) };
                assert_near!(
                    lab.get(body).velocity(),
                    v::<D>(speed, 0.0, 0.0),
                    allowed,
                    name,
                    slider.shape,
                    lab.position(body)
                );
                assert_near!(lab.position(body).at(1), *height, 1e-3, name, slider.shape);
                assert_near!(lab.position(body).at(0), 2.0 + speed * lab.time() as f32, 0.02, name, slider.shape);
            });
        }
    }
}

fn real_steps_still_stop_things<D: Dimension>() {
    for (name, mut lab) in floors::<D>() {
        lab.fix(block(1.0, 0.02, 4.0), at(10.5, 0.01));
        let body = lab.throw(block(1.0, 0.2, 1.0), at(7.0, 0.1), 3.0, 0.0);
        lab.edit(body, |it| it.locks = Locks::new([false; 3], [true; 3]));
        lab.run(2.0);
        assert_near!(lab.position(body).at(0), 9.5, 2e-3, name);
    }
}

fn every_shape_comes_to_rest_on_every_floor<D: Dimension>() {
    for (name, floor) in floors::<D>() {
        for (slider, height) in sliders::<D>() {
            let mut lab = floor.clone();
            lab.tune(|it| it.damping = Damping { linear: 2.0, angular: 2.0 });
            let body = lab.add(slider.clone(), turned(20.0, 1.5, 0.2));
            lab.run(8.0);
            assert_near!(lab.position(body).at(1), height, 1e-3, name, slider.shape);
            assert!(!lab.is_awake(body), "{name} {slider:?}");
        }
    }
}

/// The ridge is pointed or flat, and so low that the ends of the plank are near the ground too.
fn plank_rests_on_top_of_a_low_ridge<D: Dimension>() {
    for (height, half_width) in [0.004, 0.012, 0.03].into_iter().flat_map(|height| [(height, 0.1), (height, 0.6)]) {
        let mut lab = Lab::<D>::default();
        lab.fix(terrain(0.5, |x, _| if x.abs() < half_width { height } else { 0.0 }), Pose::IDENTITY);
        let plank = lab.add(block(3.0, 0.2, 0.6), at(0.0, 0.15));
        lab.edit(plank, |it| it.locks = Locks::new([false; 3], [true; 3]));
        lab.run(2.0);
        assert_near!(lab.position(plank).at(1), 0.1 + height, 1e-3, height, half_width);
    }
}

fn emptied_cell_lets_a_sleeper_fall<D: Dimension>() {
    let mut lab = Lab::<D>::default();
    let column = |top: i32| ColliderOptions::new(grid(1.0, (0..=top).map(|y| [0, y, 0])));
    let (ground, body) = (lab.fix(column(1), Pose::IDENTITY), lab.add(cube(0.5), Pose::at(v::<D>(0.5, 2.25, 0.5))));
    lab.run(2.0);
    lab.world.set_collider(lab.get(ground).colliders()[0], column(0)).unwrap();
    lab.run(2.0);
    assert_near!(lab.position(body).at(1), 1.25, 1e-3);
}

fn casts_are_precise_on_a_large_floor<D: Dimension>() {
    let down = v::<D>(0.0, -1.0, 0.0);
    for floor in [
        block::<D>(1000.0, 2.0, 1000.0).with(|it| it.pose = at(0.0, -1.0)),
        ColliderOptions::new(Shape::half_space(-down)),
    ] {
        let mut lab = Lab::<D>::default();
        lab.fix(floor, Pose::IDENTITY);
        lab.refresh_queries();
        for (shape, start) in [ball::<D>(0.5).shape, cube(1.0).shape]
            .iter()
            .flat_map(|shape| [(0.0, 10.0), (431.7, 300.0)].map(|start| (shape, start)))
        {
            let hit = lab.queries().cast_shape(shape, at(start.0, start.1), down, f32::INFINITY, &|_| true).unwrap();
            assert_near!(hit.distance, start.1 - 0.5, 1e-3);
            assert_near!(hit.normal, -down, 1e-5);
            assert_near!(hit.point, v::<D>(start.0, 0.0, 0.0), if shape == &ball(0.5).shape { 1e-3 } else { 0.71 });
        }
    }
}

fn rays_agree_on_every_kind_of_floor<D: Dimension>() {
    for (name, mut lab) in floors::<D>() {
        lab.refresh_queries();
        for x in [1.0, 7.25, 30.0] {
            let (origin, target) = (v::<D>(x + 4.0, 3.0, 0.0), v::<D>(x, 0.0, 0.0));
            let hit = lab.queries().cast_ray(origin, target - origin, 100.0, &|_| true).expect(name);
            assert_near!(hit.distance, 5.0, 1e-4, name);
            assert!(lab.queries().cast_ray(origin, target - origin, 4.99, &|_| true).is_none());
            assert_near!(
                lab.queries().project_point(origin, f32::INFINITY, &|_| true).unwrap().point,
                v::<D>(x + 4.0, 0.0, 0.0),
                1e-3,
                name
            );
            assert!(!lab.queries().overlap_shape(&Shape::ball(3.01), Pose::at(origin), &|_| true).is_empty(), "{name}");
            assert!(lab.queries().overlap_shape(&Shape::ball(2.99), Pose::at(origin), &|_| true).is_empty(), "{name}");
        }
    }
}

fn shapes_survive_being_made_data<D: Dimension>() {
    let of_floors = floors::<D>().into_iter().map(|(_, lab)| lab.colliders().next().unwrap().1.options().shape.clone());
    for shape in of_floors.chain(sliders::<D>().into_iter().map(|slider| slider.0.shape)) {
        assert_eq!(Shape::from_data(&shape.to_data().unwrap()).unwrap(), shape);
    }
}
