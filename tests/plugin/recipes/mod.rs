//! Each recipe of the manual does what its text promises. The files beside this one are its snippets, word for word.

use bevy::ecs::system::RunSystemOnce;
use bevy::prelude::{Component, Entity, With};

use crate::game::{G, Game};

macro_rules! recipes {
    ($(mod $name:ident { $($test:item)+ })+) => {
        $(mod $name {
            include!(concat!(stringify!($name), ".rs"));
            use super::*;
            $($test)+
        })+

        #[test]
        fn manual_has_these_snippets_and_no_others() {
            let page = include_str!("../../../docs/recipes.md").replace("\r\n", "\n");
            let snippets: Vec<_> = page.split("```rust\n").skip(1).filter_map(|it| it.split("```").next()).collect();
            assert_eq!(snippets, [$(include_str!(concat!(stringify!($name), ".rs")).replace("\r\n", "\n")),+]);
        }
    };
}

type Game2d = Game<torsa::Dim2>;
type Game3d = Game<torsa::Dim3>;

fn in_pixels() -> Game2d {
    Game2d::with(bevy_torsa::Physics2dPlugin::default().with_length_unit(20.0), |_| {})
}

impl<D: bevy_torsa::Space> Game<D> {
    fn all<C: Component>(&mut self) -> Vec<Entity> {
        let world = self.world_mut();
        world.query_filtered::<Entity, With<C>>().iter(world).collect()
    }
}

recipes! {
    mod platform {
        #[test]
        fn starts_where_it_is_put_carries_its_load_and_keeps_to_the_time_of_physics() {
            let mut game = Game3d::with(default(), plugin);
            let platform = game.spawn(platform(Transform::from_xyz(7.0, -2.0, 0.0)));
            let load = game.spawn((RigidBody3d::Dynamic, Collider3d::cuboid(1.0, 1.0, 1.0), Transform::from_xyz(7.0, -1.4, 0.0)));
            for (paused, speed, age) in [(false, 1.0, 1.0), (true, 1.0, 1.0), (false, 0.25, 1.25)] {
                let mut time = game.world_mut().resource_mut::<PhysicsTime>();
                (time.paused, time.speed) = (paused, speed);
                game.steps(64);
                let place = Vec3::new(9.0 - 2.0 * f32::cos(age), -2.0, 0.0);
                assert_near!(game.position(platform), place, 0.02);
                assert_near!(game.position(load), place + Vec3::Y * 0.6, 0.03);
            }
        }
    }

    mod trigger {
        #[test]
        fn marks_what_is_inside() {
            let mut game = Game3d::weightless();
            game.world_mut().run_system_once(spawn_trigger).unwrap();
            let ball = (Collider3d::sphere(0.2), Transform::from_xyz(-4.0, 0.0, 0.0), Velocity3d(Vec3::X * 8.0));
            let ball = game.spawn((RigidBody3d::Dynamic, ball));
            for expected in [&[][..], &[ball], &[]] {
                game.steps(16);
                assert_eq!(game.all::<Inside>(), expected);
            }
        }
    }

    mod bullet {
        #[test]
        fn passes_a_sensor_and_ends_at_a_thin_wall() {
            let mut game = Game3d::new();
            game.spawn((Collider3d::sphere(1.0), Sensor, Transform::from_xyz(0.0, 0.0, -5.0)));
            let wall = game.spawn((Collider3d::cuboid(9.0, 9.0, 0.01), Transform::from_xyz(0.0, 0.0, -30.0)));
            game.world_mut().run_system_once(|mut commands: Commands| fire(&mut commands, Transform::IDENTITY)).unwrap();
            game.steps(4);
            assert_eq!(game.all::<Bullet>().len(), 1);
            game.steps(4);
            assert_eq!(game.all::<Bullet>(), []);
            assert!(game.world().resource::<crate::game::Touches>().iter().any(|touch| touch.1.contains(&wall)));
        }
    }

    mod pick_up {
        /// The eye follows a player whose feet are at this height. A crate half a metre high is at x.
        fn play(feet: f32, x: f32, look: Vec3) -> (Vec3, Vec3) {
            let mut game = Game3d::with(default(), plugin);
            game.floor();
            let hero = (Character3d::default(), Collider3d::capsule(0.3, 1.0), Transform::from_xyz(0.0, feet + 0.82, 0.0));
            let hero = game.spawn(hero);
            let load = (RigidBody3d::Dynamic, Collider3d::cuboid(1.0, 0.5, 1.0), Mass(10.0), Transform::from_xyz(x, 0.25, 0.0));
            let (load, eye) = (game.spawn(load), game.spawn(Camera::default()));
            for step in 0..128 {
                let place = Transform::from_translation(game.position(hero) + Vec3::Y * 0.6);
                let way = if step <= 16 { game.position(load) - place.translation } else { look };
                game.edit(eye).insert(place.looking_to(way, Vec3::Z));
                if step == 16 {
                    game.world_mut().run_system_once(grab).unwrap();
                }
                game.steps(1);
            }
            (game.position(hero), game.position(load))
        }

        #[test]
        fn carries_a_crate_before_the_eye() {
            let (hero, load) = play(0.0, 2.0, Vec3::X);
            assert_near!(load - hero, Vec3::new(1.5, 0.6, 0.0), 0.02);
        }

        #[test]
        fn player_cannot_fly_on_what_he_holds() {
            assert_near!(play(0.5, 0.0, Vec3::Y).0.y, 1.3, 0.05);
        }
    }

    mod breakable {
        #[test]
        fn breaks_only_above_five_metres_a_second() {
            for (speed, pieces) in [(4.5f32, 1), (5.5, 2)] {
                let mut game = Game3d::new();
                game.spawn((Collider3d::half_space(Vec3::Y), Transform::from_xyz(0.0, -0.5 - speed * speed / (2.0 * G), 0.0)));
                game.world_mut().run_system_once(spawn_crate).unwrap();
                game.steps(64);
                assert_eq!(game.all::<Mass>().len(), pieces);
            }
        }
    }

    mod rope {
        #[test]
        fn hangs_four_metres_down() {
            let mut game = Game3d::new();
            game.world_mut().run_system_once(spawn_rope).unwrap();
            game.steps(64);
            let lowest = game.all::<Mass>().into_iter().map(|link| game.position(link).y).fold(f32::MAX, f32::min);
            assert_near!(lowest, 1.1, 2e-3);
        }
    }

    mod door {
        #[test]
        fn opens_one_way_and_swings_shut() {
            for (spin, widest) in [(12.0, 0.2..1.61), (-12.0, 0.0..0.01)] {
                let mut game = Game3d::new();
                game.world_mut().run_system_once(spawn_door).unwrap();
                game.steps(1);
                let (door, hinge) = (game.all::<Mass>()[0], game.all::<Joint3d>()[0]);
                game.edit(door).insert(AngularVelocity3d(Vec3::Y * spin));
                let angle = |_| {
                    game.steps(1);
                    game.read(|physics| physics.joint_position(hinge)).unwrap().abs()
                };
                let angles: Vec<_> = (0..192).map(angle).collect();
                assert!(widest.contains(&angles.iter().copied().fold(0.0, f32::max)) && angles[191] < 0.01, "{angles:?}");
            }
        }
    }

    mod pixels {
        #[test]
        fn crate_weighs_a_kilogram_and_rises_as_on_the_earth() {
            let mut app = App::new();
            app.add_plugins((MinimalPlugins, plugin)).add_systems(Startup, spawn_crate);
            app.insert_resource(bevy::time::TimeUpdateStrategy::FixedTimesteps(1));
            (0..33).for_each(|_| app.update());
            let world = app.world_mut();
            let (position, inverse_mass) = world.query::<(&Position2d, &InverseMass)>().single(world).unwrap();
            assert_near!(position.y / PIXELS_PER_METRE, 2.5 - G / 8.0, 1e-4);
            assert_near!(inverse_mass.0, 1.0, 1e-6);
        }
    }

    mod tile_map {
        #[test]
        fn box_slides_over_the_joins_and_falls_through_a_dug_tile() {
            let mut game = in_pixels();
            game.world_mut().run_system_once(spawn_map).unwrap();
            let shape = (Collider2d::rectangle(12.0, 12.0), Friction::new(0.0));
            let body = game.spawn((RigidBody2d::Dynamic, shape, Transform::from_xyz(30.0, 22.0, 0.0), Velocity2d(Vec2::X * 170.0)));
            game.steps(64);
            assert_near!(game.position(body), Vec2::new(200.0, 22.0), 0.1);
            game.edit(body).insert(Velocity2d::default());
            game.world_mut().run_system_once_with::<_, _, (), _>(dig, IVec2::new(12, 0)).unwrap();
            game.steps(64);
            assert!(game.position(body).y < -20.0);
        }
    }

    mod grappling_hook {
        #[test]
        fn player_swings_climbs_and_drops() {
            let mut game = in_pixels();
            game.spawn((Collider2d::rectangle(900.0, 20.0), Transform::from_xyz(0.0, 170.0, 0.0)));
            let player = game.spawn((Player, RigidBody2d::Dynamic, Collider2d::circle(8.0)));
            RefreshPhysics.apply(game.world_mut());
            game.world_mut().run_system_once_with(throw_hook, Vec2::new(3.0, 4.0)).unwrap();
            let length = |game: &Game2d| game.position(player).distance(Vec2::new(120.0, 160.0));
            game.steps(128);
            assert_near!(length(&game), 200.0, 0.5);
            assert!(game.position(player).x > 120.0);
            for _ in 0..64 {
                game.world_mut().run_system_once(reel_in).unwrap();
                game.steps(1);
            }
            assert_near!(length(&game), 140.0, 1.0);
            game.world_mut().run_system_once(let_go).unwrap();
            game.steps(192);
            assert!(length(&game) > 300.0);
        }
    }
}
