//! The character controller, with scripted input, at 30, 64 and 144 Hz.

/// The two controllers are different types with the same methods, so the tests are stamped out for each.
macro_rules! character_tests {
    ($module:ident, $dimension:ty, $character:ident) => {
        mod $module {
            use proptest::test_runner::{RngAlgorithm, TestRng};
            use rand::RngExt;

            use crate::game::*;

            type D = $dimension;
            type Vector = <D as torsa::Dimension>::Vector;

            /// A character 1.8 m tall and 0.8 m wide, on a floor.
            #[derive(Deref, DerefMut)]
            struct Course {
                #[deref]
                game: Game<D>,
                hero: Entity,
                hz: f32,
            }

            fn courses() -> impl Iterator<Item = Course> {
                let shapes = [Shape::capsule(0.4, 1.0), Shape::cuboid(v::<D>(0.8, 1.8, 0.8))];
                shapes.into_iter().flat_map(|shape| [30.0, 64.0, 144.0].map(|hz| Course::new(shape.clone(), hz)))
            }

            impl Course {
                fn new(shape: Shape<D>, hz: f32) -> Self {
                    let mut game = Game::<D>::new();
                    game.insert_resource(Time::<Fixed>::from_hz(hz.into()));
                    game.floor();
                    Self {
                        hero: game.spawn(($character::default(), <D as Space>::Collider::from(shape), at(0.0, 0.92))),
                        game,
                        hz,
                    }
                }

                fn hero(&mut self) -> Mut<'_, $character> {
                    self.game.world_mut().get_mut(self.hero).unwrap()
                }

                fn feet(&self) -> Vector {
                    self.position(self.hero) - Vector::Y * 0.91
                }

                fn walk(&mut self, x: f32, z: f32, seconds: f32, mut look: impl FnMut(&mut Self)) {
                    for _ in 0..(seconds * self.hz).round() as u32 {
                        self.hero().walk(v::<D>(x, 0.0, z));
                        self.update();
                        look(self);
                    }
                }

                fn wait(&mut self, seconds: f32) {
                    self.walk(0.0, 0.0, seconds, |_| {});
                }

                /// It rises along +x from x = 2.
                fn ramp(&mut self, degrees: f32) -> Entity {
                    let turn = at(2.0, 0.0).with_rotation(Quat::from_rotation_z(degrees.to_radians()));
                    self.spawn((block::<D>(40.0, 1.0), turn * at(20.0, -0.5)))
                }
            }

            #[test]
            fn stops_at_a_wall_without_jitter_and_reports_it() {
                for mut course in courses() {
                    let wall = course.spawn((block::<D>(1.0, 60.0), at(2.5, 0.0)));
                    course.walk(4.0, 1.0, 1.0, |_| {});
                    let x = course.feet().x;
                    course.walk(4.0, 1.0, 1.0, |course| assert_near!(course.feet().x, x, 1e-4));
                    assert_near!(course.feet(), v::<D>(1.59, 0.0, 2.0), 0.01);
                    assert!(
                        course.hero().wall().is_some_and(|it| it.collider == wall && it.normal.x < -0.999)
                            && course.hero().is_on_floor()
                    );
                }
            }

            #[test]
            fn climbs_slopes_up_to_its_limit_and_does_not_creep() {
                for (mut course, degrees) in
                    [20.0f32, 48.0, 55.0].into_iter().flat_map(|degrees| courses().map(move |course| (course, degrees)))
                {
                    course.ramp(degrees);
                    course.walk(3.0, 0.0, 2.0, |_| {});
                    let top = course.feet();
                    assert!(
                        if degrees < 50.0 { (top.x - 6.0).abs() < 0.05 } else { top.y < 0.05 },
                        "{top} at {degrees}"
                    );
                    course.wait(1.0);
                    assert_near!(course.feet(), top, 1e-3, degrees);
                    course.walk(-6.0, 0.0, 1.0, |course| assert!(course.hero().is_on_floor()));
                }
            }

            #[test]
            fn climbs_stairs_up_to_its_step_and_keeps_to_them_going_down() {
                for (mut course, (rise, speed)) in [(0.2, 3.0), (0.33, 1.0), (0.42, 3.0)]
                    .into_iter()
                    .flat_map(|it| courses().map(move |course| (course, it)))
                {
                    for i in 0..4 {
                        course.spawn((block::<D>(20.0, rise), at(11.0 + 0.5 * i as f32, rise * (i as f32 + 0.5))));
                    }
                    course.wait(0.2);
                    course.walk(speed, 0.0, 4.0 / speed, |course| assert!(course.hero().is_on_floor()));
                    assert_near!(
                        course.feet(),
                        if rise < 0.36 { v::<D>(4.0, 4.0 * rise, 0.0) } else { v::<D>(0.6, 0.0, 0.0) },
                        0.15,
                        rise,
                        course.hz
                    );
                    course.walk(-speed, 0.0, 4.0 / speed, |course| {
                        assert!(course.hero().is_on_floor(), "{rise} {}", course.feet())
                    });
                }
            }

            #[test]
            fn jump_reaches_its_height_unless_a_ceiling_is_there() {
                for (mut course, has_ceiling) in courses().map(|it| (it, false)).chain(courses().map(|it| (it, true))) {
                    let ceiling = has_ceiling.then(|| course.spawn((block::<D>(4.0, 1.0), at(0.0, 3.0))));
                    course.wait(0.5);
                    let (start, mut apex, mut bumped) = (course.feet().y, 0f32, None);
                    course.hero().jump(6.0);
                    course.walk(0.0, 0.0, 2.0, |course| {
                        (apex, bumped) = (apex.max(course.feet().y), bumped.or(course.hero().ceiling()))
                    });
                    assert_near!(apex - start, if has_ceiling { 0.68 } else { 18.0 / G }, 2e-3);
                    assert!(bumped.map(|it| it.collider) == ceiling && course.hero().is_on_floor());
                }
            }

            #[test]
            fn rides_platforms_and_lifts() {
                for (mut course, (x, y)) in [(2.0, 0.0), (0.0, 3.0), (-1.0, -3.0)]
                    .into_iter()
                    .flat_map(|it| courses().map(move |course| (course, it)))
                {
                    let (hero, platform) = (
                        course.hero,
                        course.spawn((kind::<D>(BodyKind::Kinematic), block::<D>(3.0, 0.2), at(0.0, 9.9))),
                    );
                    course.edit(hero).insert(at(0.5, 10.92));
                    course.wait(0.5);
                    course.edit(platform).insert(moving::<D>(x, y));
                    course.walk(0.0, 0.0, 2.0, |course| {
                        assert_eq!(course.hero().floor().map(|floor| floor.collider), Some(platform))
                    });
                    assert_near!(course.feet(), v::<D>(0.5 + 2.0 * x, 10.0 + 2.0 * y, 0.0), 0.01);
                }
            }

            #[test]
            fn rides_a_turning_platform() {
                // About y in space. In the plane it tilts.
                let turn = <D as torsa::Dimension>::Angular::axis(<D as torsa::Dimension>::Angular::LEN / 2)
                    * if Vector::LEN == 2 { 0.1 } else { 1.0 };
                for mut course in courses() {
                    let (hero, platform) = (
                        course.hero,
                        course.spawn((kind::<D>(BodyKind::Kinematic), block::<D>(9.0, 0.2), at(0.0, 4.9))),
                    );
                    course.edit(hero).insert(at(3.0, 5.92));
                    course.wait(0.5);
                    course.edit(platform).insert(<D as Space>::AngularVelocity::from(turn));
                    course.wait(2.0);
                    let expected =
                        <D as torsa::Dimension>::Rotation::exp(turn * 2.0).rotate(Vector::X * 3.0) + Vector::Y * 5.0;
                    assert_near!(course.feet(), expected, 0.12);
                }
            }

            #[test]
            fn jumps_up_and_drops_down_through_a_one_way_platform() {
                for mut course in courses() {
                    let hero = course.hero;
                    course.spawn((block::<D>(4.0, 0.2), <D as Space>::OneWay::default(), at(0.0, 2.4)));
                    course.hero().jump(8.0);
                    course.wait(2.0);
                    assert_near!(course.feet().y, 2.5, 0.01);
                    course.edit(hero).insert(DropThrough);
                    course.update();
                    course.edit(hero).remove::<DropThrough>();
                    course.wait(2.0);
                    assert_near!(course.feet().y, 0.0, 0.01);
                }
            }

            #[test]
            fn pushes_light_bodies_but_not_heavy_ones_and_trips_sensors() {
                for (mut course, mass) in
                    [5.0, 2000.0].into_iter().flat_map(|mass| courses().map(move |course| (course, mass)))
                {
                    course.hero().mass = Some(70.0);
                    let load = course.spawn((
                        dynamic::<D>(),
                        block::<D>(1.5, 1.0),
                        LockedAxes::ROTATION,
                        Mass(mass),
                        at(2.0, 0.5),
                    ));
                    let sensor = course.spawn((ball::<D>(0.1), Sensor, at(0.9, 1.3)));
                    let mut is_tripped = false;
                    course.walk(2.0, 0.0, 3.0, |course| {
                        is_tripped |= course.read(|physics| physics.touching(sensor).count() == 1)
                    });
                    assert!(
                        is_tripped
                            && if mass < 100.0 {
                                course.position(load).x > 6.0
                            } else {
                                course.position(load).x < 2.01
                            },
                        "{}",
                        course.position(load)
                    );
                }
            }

            #[test]
            fn leaves_an_overlap_and_reports_being_crushed() {
                for mut course in courses() {
                    course.spawn((block::<D>(1.0, 6.0), at(0.6, 0.0)));
                    course.walk(0.0, 0.0, 0.2, |course| assert!(!course.hero().is_crushed()));
                    assert_near!(course.feet(), v::<D>(-0.31, 0.0, 0.0), 0.01);
                    course.spawn((
                        kind::<D>(BodyKind::Kinematic),
                        block::<D>(3.0, 1.0),
                        at(0.0, 3.0),
                        moving::<D>(0.0, -1.0),
                    ));
                    course.wait(1.0);
                    assert!(course.hero().is_crushed() && course.feet().y > -0.02);
                }
            }

            #[test]
            fn up_can_be_any_direction() {
                for hz in [30.0, 64.0, 144.0] {
                    let (mut course, up) = (Course::new(Shape::ball(0.4), hz), v::<D>(0.6, -0.8, 0.0));
                    let hero = course.hero;
                    course.spawn((<D as Space>::Collider::from(Shape::half_space(up)), at(0.0, 50.0)));
                    course.edit(hero).insert(($character::default().with_up(up), at(3.0, 46.0)));
                    course.wait(2.0);
                    course.walk(0.8 * 3.0, 0.0, 1.0, |course| {
                        assert!(course.hero().floor().is_some_and(|floor| floor.normal.dot(up) > 0.999))
                    });
                    assert_near!((course.position(hero) - Vector::Y * 50.0).dot(up), 0.41, 2e-3);
                }
            }

            #[test]
            fn random_walk_never_ends_inside_or_beyond_a_wall() {
                use torsa::{Character, ColliderOptions, Pose, SingleThread, World};
                let (mut world, mut random) =
                    (World::<D>::default(), TestRng::from_seed(RngAlgorithm::ChaCha, &[3; 32]));
                let mut fix = |shape, place: Transform| {
                    let body = world
                        .add_body(
                            BodyKind::Static,
                            Pose::new(D::flatten(place.translation), D::from_quat(place.rotation).0),
                            0,
                        )
                        .unwrap();
                    world.add_collider(body, ColliderOptions::new(shape), 0).unwrap();
                };
                for (axis, side) in (0..Vector::LEN).flat_map(|axis| [(axis, -6.0), (axis, 6.0)]) {
                    fix(
                        Shape::cuboid(Vector::splat(13.0) - Vector::axis(axis) * 12.98),
                        Transform::from_translation(Vec3::AXES[axis] * side),
                    );
                }
                for i in 0..6 * Vector::LEN {
                    let place = Transform::from_xyz(
                        random.random_range(-6.0..6.0),
                        random.random_range(-6.5..-5.0),
                        random.random_range(-6.0..6.0),
                    );
                    let shape = if i % 3 == 0 { Shape::ball(0.8) } else { Shape::cuboid(v::<D>(2.5, 0.6, 1.5)) };
                    fix(
                        shape,
                        place.with_rotation(
                            Quat::from_euler(EulerRot::ZYX, random.random(), 0.0, 0.0)
                                * if Vector::LEN == 3 { Quat::from_rotation_y(i as f32) } else { Quat::IDENTITY },
                        ),
                    );
                }
                let (shape, hero) =
                    (Shape::capsule(0.4, 1.0), world.add_body(BodyKind::Kinematic, Pose::IDENTITY, 0).unwrap());
                world.add_collider(hero, ColliderOptions::new(shape.clone()), 1).unwrap();
                world.refresh_queries();
                let mut character = Character::<D>::default();
                (character.max_slope, character.strength) = (0.87, 1.0);
                let mut travelled = 0.0;
                for step in 0..100_000 {
                    if step % 20 == 0 {
                        let rise = if character.state.floor.is_some() && random.random_bool(0.3) {
                            9.0
                        } else {
                            character.state.velocity.y
                        };
                        character.state.velocity =
                            v::<D>(random.random_range(-20.0..20.0), rise, random.random_range(-20.0..20.0));
                    }
                    world.move_character(hero, &mut character, 1.0 / 64.0).unwrap();
                    world.step(1.0 / 64.0, &SingleThread);
                    let body = world.body(hero).unwrap();
                    travelled += body.velocity().length() / 64.0;
                    assert!(
                        body.pose().position.abs().max_element() < 6.0
                            && world.queries().overlap_shape(&shape, body.pose(), &|it| it.tag() == 0).is_empty(),
                        "{step}"
                    );
                }
                assert!(travelled > 5000.0);
            }
        }
    };
}

character_tests!(plane, Dim2, Character2d);
character_tests!(space, Dim3, Character3d);

#[test]
fn character_rests_still_in_a_sharp_corner() {
    use crate::game::*;
    let mut game = Game::<Dim3>::new();
    game.floor();
    for side in [-1.0, 1.0] {
        game.spawn((Collider3d::half_space(vec3(-0.4, 0.0, side)), at(5.0, 0.0)));
    }
    let mut character = Character3d::default();
    character.walk(vec3(5.0, 0.0, 1.0));
    let hero = game.spawn((character, Collider3d::capsule(0.4, 1.0), at(0.0, 0.92)));
    game.steps(128);
    let corner = game.position(hero);
    assert_near!(corner, vec3(5.0 - 0.41 * 1.16f32.sqrt() / 0.4, 0.91, 0.0), 0.01);
    for _ in 0..64 {
        game.steps(1);
        assert_near!(game.position(hero), corner, 1e-4);
    }
}
