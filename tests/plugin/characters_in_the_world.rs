//! Characters that are pushed, that crouch, and that stand on what moves. The engine's tests draw the numbers.

macro_rules! character_tests {
    ($module:ident, $dimension:ty, $character:ident, $crouch:ident, $joint:ident, $forces:ident, $target:ident) => {
        mod $module {
            use bevy_torsa::body::*;
            use bevy_torsa::character::*;
            use bevy_torsa::collision::*;

            use crate::game::*;

            type D = $dimension;
            type Collider = <D as Space>::Collider;

            /// 1.8 m tall, with its feet at the origin.
            fn hero(game: &mut Game<D>, bundle: impl Bundle) -> Entity {
                let hero = game.spawn(($character::default(), Collider::capsule(0.4, 1.0), at(0.0, 0.91)));
                game.edit(hero).insert(bundle).id()
            }

            fn steer(game: &mut Game<D>, hero: Entity, edit: impl FnOnce(&mut $character)) {
                edit(&mut game.edit(hero).get_mut().unwrap());
            }

            fn warnings(game: &Game<D>) -> Vec<(Entity, &'static str)> {
                game.world().resource::<PhysicsProblems>().warnings().map(|(entity, it)| (entity, it.field)).collect()
            }

            #[test]
            fn impulse_and_velocity_move_a_dynamic_one_and_warn_of_a_kinematic_one() {
                let pushes: [(fn(EntityWorldMut), &str); 2] = [
                    (
                        |mut it| it.get_mut::<$forces>().unwrap().apply_impulse(v::<D>(400.0, 0.0, 0.0)),
                        "force or impulse",
                    ),
                    (|mut it| _ = it.insert(moving::<D>(5.0, 0.0)), "velocity"),
                ];
                for ((push, field), is_dynamic) in pushes.into_iter().flat_map(|it| [(it, false), (it, true)]) {
                    let mut game = Game::<D>::new();
                    game.floor();
                    let body = kind::<D>(if is_dynamic { BodyKind::Dynamic } else { BodyKind::Kinematic });
                    let hero = hero(&mut game, (body, Mass(80.0)));
                    game.steps(64);
                    push(game.edit(hero));
                    game.steps(64);
                    assert_near!(game.position(hero).x, if is_dynamic { 12.5 / G } else { 0.0 }, 0.05);
                    assert_eq!(warnings(&game), if is_dynamic { vec![] } else { vec![(hero, field)] });
                    assert_eq!(game.problems(), []);
                }
            }

            #[test]
            fn kinematic_one_warns_only_of_its_joint_and_only_while_it_is_kinematic() {
                let mut game = Game::<D>::new();
                game.floor();
                let hero = hero(&mut game, ());
                steer(&mut game, hero, |it| it.state.velocity = v::<D>(2.0, 4.0, 0.0));
                game.steps(128);
                assert_eq!(warnings(&game), []);
                game.spawn($joint::rope(None, hero, 50.0));
                game.steps(2);
                assert_eq!(warnings(&game), [(hero, "joint")]);
                game.edit(hero).insert(dynamic::<D>());
                game.steps(2);
                assert_eq!(warnings(&game), []);
            }

            #[test]
            fn dynamic_one_is_a_plain_body_again_without_its_controller() {
                let mut game = Game::<D>::new();
                game.floor();
                let hero = hero(&mut game, dynamic::<D>());
                game.steps(64);
                game.edit(hero).remove::<$character>().insert(moving::<D>(3.0, 0.0));
                game.steps(192);
                assert_near!(game.position(hero).y, 0.4, 0.01);
            }

            #[test]
            fn events_come_by_default_and_end_with_a_despawn() {
                let mut game = Game::<D>::new();
                let floor = game.floor();
                let hero = hero(&mut game, Touching::default());
                game.steps(8);
                assert_eq!(*game.get::<Touching>(hero), [floor]);
                game.edit(floor).despawn();
                game.steps(2);
                assert_eq!(game.touches(), [true, false]);
            }

            #[test]
            fn jump_from_an_animated_or_a_led_floor_lands_where_it_left() {
                for is_animated in [false, true] {
                    let mut game = Game::<D>::new();
                    let floor = game.spawn((kind::<D>(BodyKind::Kinematic), block::<D>(4.0, 1.0), at(0.0, -0.5)));
                    match is_animated {
                        true => game.edit(floor).insert(Animated),
                        false => game.edit(floor).insert($target(v::<D>(0.0, -0.5, 0.0).into())),
                    };
                    let hero = hero(&mut game, ());
                    game.steps(8);
                    let animate = |mut it: Query<&mut Transform, With<Animated>>, mut led: Query<&mut $target>| {
                        it.iter_mut().for_each(|mut it| it.translation.x += 4.0 / 64.0);
                        led.iter_mut().for_each(|mut it| it.translation.x += 4.0 / 64.0);
                    };
                    game.add_systems(FixedUpdate, animate.before(PhysicsSystems::Prepare));
                    game.steps(32);
                    assert_near!(game.velocity(floor), v::<D>(4.0, 0.0, 0.0), 1e-3);
                    steer(&mut game, hero, |it| it.jump(5.0));
                    game.steps(96);
                    assert_near!(game.position(floor), v::<D>(8.0, -0.5, 0.0), 1e-4);
                    assert_near!(game.position(hero), v::<D>(8.0, 0.91, 0.0), 1e-3);
                    game.edit(floor).remove::<(Animated, $target)>();
                    game.steps(8);
                    assert_near!(game.position(floor), v::<D>(8.0, -0.5, 0.0), 1e-4);
                }
            }

            #[test]
            fn it_crouches_into_a_tunnel_and_stands_up_beyond_it() {
                for body in [BodyKind::Kinematic, BodyKind::Dynamic] {
                    let mut game = Game::<D>::new();
                    game.floor();
                    game.spawn((block::<D>(2.0, 1.0), at(2.0, 1.7)));
                    let hero = hero(&mut game, (kind::<D>(body), $crouch::new(Collider::capsule(0.4, 0.2))));
                    steer(&mut game, hero, |it| it.walk(v::<D>(2.0, 0.0, 0.0)));
                    for (is_wanted, steps, x, is_crouching) in [
                        (false, 64, 0.59, false),
                        (true, 32, 1.59, true),
                        (false, 16, 2.09, true),
                        (false, 64, 4.09, false),
                    ] {
                        game.edit(hero).get_mut::<$crouch>().unwrap().is_wanted = is_wanted;
                        for _ in 0..steps {
                            game.steps(1);
                            assert!(game.get::<$character>(hero).is_on_floor());
                        }
                        assert_near!(game.position(hero), v::<D>(x, if is_crouching { 0.51 } else { 0.91 }, 0.0), 0.01);
                        assert_eq!(game.get::<$crouch>(hero).is_crouching(), is_crouching);
                    }
                }
            }

            #[test]
            fn it_walks_round_a_small_planet_upright_and_jumps_there() {
                for (radius, speed, body) in
                    [(3.0, 6.0, BodyKind::Kinematic), (20.0, 3.0, BodyKind::Kinematic), (5.0, 8.0, BodyKind::Dynamic)]
                {
                    let mut game = Game::<D>::new();
                    game.spawn(ball::<D>(radius));
                    let hero = hero(&mut game, (kind::<D>(body), at(0.0, radius + 0.91)));
                    let walk = move |hero: Single<(&mut $character, &<D as Space>::Position)>| {
                        let (mut character, position) = hero.into_inner();
                        let up = position.normalize();
                        character.turn_up(up);
                        character.walk(v::<D>(up.y, -up.x, 0.0) * speed);
                    };
                    game.add_systems(FixedUpdate, walk.in_set(PhysicsSystems::Forces));
                    game.steps(4);
                    for _ in 0..(64.0 * std::f32::consts::TAU * (radius + 0.91) / speed) as u32 - 4 {
                        game.steps(1);
                        assert!(game.get::<$character>(hero).is_on_floor());
                        assert_near!(game.position(hero).length(), radius + 0.91, 5e-3);
                        let own_up =
                            D::to_engine(*game.get::<<D as Space>::Orientation>(hero)).rotate(v::<D>(0.0, 1.0, 0.0));
                        assert_near!(own_up, game.position(hero).normalize(), 0.05);
                    }
                    assert_near!(game.position(hero), v::<D>(0.0, radius + 0.91, 0.0), speed / 64.0 + 0.02);
                    steer(&mut game, hero, |it| it.jump(4.0));
                    game.steps(8);
                    assert!(!game.get::<$character>(hero).is_on_floor());
                    game.steps(128);
                    assert!(game.get::<$character>(hero).is_on_floor());
                }
            }

            #[test]
            fn its_floor_names_the_part_and_the_material() {
                let mut game = Game::<D>::new();
                let slabs = [-2.0, 2.0].map(|x| (v::<D>(x, -0.5, 0.0), block::<D>(4.0, 1.0)));
                let ice = PartMaterials::default().with(Friction::new(0.0), default(), [ShapePart::Piece(1)]);
                game.spawn((Collider::compound(slabs), ice));
                let hero = hero(&mut game, ());
                for (x, expected) in [(-1.0, (ShapePart::Piece(0), None)), (1.0, (ShapePart::Piece(1), Some(0)))] {
                    game.edit(hero).insert(at(x, 0.91));
                    game.steps(4);
                    let floor = game.get::<$character>(hero).floor().unwrap();
                    let hit = game
                        .read(|it| it.cast_ray(v::<D>(3.0 * x, 1.0, 0.0), v::<D>(0.0, -1.0, 0.0), 9.0, &default()))
                        .unwrap();
                    assert_eq!([(floor.part, floor.material), (hit.part, hit.material)], [expected; 2]);
                }
            }

            #[test]
            fn snapshot_replays_a_knock_back_to_the_bit() {
                let mut game = Game::<D>::new();
                game.floor();
                let hero = hero(&mut game, (dynamic::<D>(), Mass(50.0), $character::default()));
                game.spawn((dynamic::<D>(), ball::<D>(0.5), Mass(200.0), at(-2.0, 0.5), moving::<D>(8.0, 0.0)));
                game.steps(16);
                let snapshot = PhysicsSnapshot::<D>::save(game.world_mut()).unwrap();
                let [first, second] = [(); 2].map(|()| {
                    snapshot.restore(game.world_mut());
                    game.steps(64);
                    game.position(hero)
                });
                assert!(first == second && first.x > 1.0, "{first} {second}");
            }
        }
    };
}

character_tests!(plane, Dim2, Character2d, Crouch2d, Joint2d, Forces2d, TargetPose2d);
character_tests!(space, Dim3, Character3d, Crouch3d, Joint3d, Forces3d, TargetPose3d);
