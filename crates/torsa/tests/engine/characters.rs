//! Characters among other bodies. Their walk through a level is tested through the plugin.

use torsa::fluid::Fluid;

use crate::lab::*;
use crate::laws::{Random, draw};

in_both! {
    two_that_walk_into_each_other_stand_still_touching,
    jump_from_a_moving_floor_lands_where_it_left,
    bridge_and_its_rider_come_to_rest,
    dynamic_character_walks_climbs_and_sleeps,
    impulse_knocks_it_back_as_far_as_its_grip_allows,
    weak_force_does_not_move_it,
    boulder_shares_its_momentum,
    it_pushes_what_its_strength_can_and_jumps_on_to_it,
    heavy_character_pushes_a_light_one_and_not_the_other_way,
    tether_holds_it_and_rope_swings_it,
    it_bears_a_crate_on_its_head,
    events_begin_and_end_in_pairs,
    top_down_character_slides_along_walls_and_does_not_fall,
    it_floats_dives_and_drifts,
    change_of_kind_or_mode_leaves_no_motion_behind,
    turning_sentry_is_not_stopped_by_its_sleepy_floor,
    it_has_no_room_to_stand_under_a_ceiling,
}

/// The skin of a character whose radius is 0.4 m.
const SKIN: f32 = 0.01;

struct Stage<D: Dimension> {
    lab: Lab<D>,
    cast: Vec<(BodyId, Character<D>)>,
}

impl<D: Dimension> Stage<D> {
    fn bare(random: &mut Random) -> Self {
        Self { lab: Lab::at_any_rate(random), cast: Vec::new() }
    }

    fn new(random: &mut Random) -> Self {
        Self::bare(random).with(|stage| _ = stage.lab.floor(0.6, 0.0))
    }

    /// A capsule 1.8 m tall, with its feet at (x, y).
    fn enter(&mut self, kind: BodyKind, mass: f32, x: f32, y: f32) -> BodyId {
        let id = self.lab.spawn(kind, ColliderOptions::new(Shape::capsule(0.4, 1.0)), at(x, y + 0.9 + SKIN));
        self.cast.push((id, Character::default().with(|it| it.mass = Some(mass))));
        id
    }

    fn character(&mut self, id: BodyId) -> &mut Character<D> {
        &mut self.cast.iter_mut().find(|entry| entry.0 == id).unwrap().1
    }

    fn walk(&mut self, id: BodyId, speed: f32) {
        let velocity = &mut self.character(id).state.velocity;
        *velocity = v::<D>(speed, velocity.at(1), 0.0);
    }

    fn jump(&mut self, id: BodyId, speed: f32) {
        self.character(id).state.velocity += v::<D>(0.0, speed, 0.0);
    }

    fn feet(&self, id: BodyId) -> D::Vector {
        self.lab.position(id) - v::<D>(0.0, 0.9 + SKIN, 0.0)
    }

    fn watch(&mut self, seconds: f32, mut look: impl FnMut(&mut Self)) {
        let dt = self.lab.dt();
        for _ in 0..(seconds / dt).round() as u32 {
            self.lab.refresh_queries();
            self.cast.iter_mut().for_each(|(id, character)| self.lab.move_character(*id, character, dt).unwrap());
            self.lab.run(dt);
            look(self);
        }
    }

    fn run(&mut self, seconds: f32) {
        self.watch(seconds, |_| {});
    }
}

const KINDS: [BodyKind; 2] = [BodyKind::Kinematic, BodyKind::Dynamic];

fn two_that_walk_into_each_other_stand_still_touching<D: Dimension>() {
    draw("head on", |random| {
        for kind in KINDS {
            let (mut stage, speed) = (Stage::<D>::new(random), random.uniform(1.0, 8.0));
            let pair = [-random.uniform(1.0, 2.0), 1.0].map(|x| stage.enter(kind, 70.0, x, 0.0));
            stage.walk(pair[0], speed);
            stage.walk(pair[1], -speed);
            stage.run(2.0);
            let met = pair.map(|id| stage.feet(id));
            assert_near!((met[1] - met[0]).length(), 0.805, 0.007, kind);
            stage.watch(2.0, |stage| (0..2).for_each(|i| assert_near!(stage.feet(pair[i]), met[i], 1e-3, kind)));
        }
    });
}

fn jump_from_a_moving_floor_lands_where_it_left<D: Dimension>() {
    draw("moving floor", |random| {
        for kind in KINDS {
            let mut stage = Stage::<D>::bare(random);
            let floor = stage.lab.spawn(BodyKind::Kinematic, block(6.0, 1.0, 6.0), at(0.0, -0.5));
            let velocity = v::<D>(random.uniform(-8.0, 8.0), 0.0, random.uniform(-4.0, 4.0));
            let hero = stage.enter(kind, 70.0, 0.0, 0.0);
            stage.run(0.2);
            stage.lab.set_velocity(floor, velocity, D::Angular::ZERO).unwrap();
            stage.run(0.2);
            let before = stage.feet(hero) - stage.lab.position(floor);
            stage.jump(hero, random.uniform(2.0, 7.0));
            stage.run(2.0);
            assert_near!(stage.feet(hero) - stage.lab.position(floor), before, 1e-3, kind);
        }
    });
}

fn bridge_and_its_rider_come_to_rest<D: Dimension>() {
    draw("bridge", |random| {
        for kind in KINDS {
            let (mut stage, count, mass) = (Stage::<D>::bare(random), random.count(6, 16), random.scale(1.0, 30.0));
            // The planks lie along an arc.
            let bend = random.uniform(0.2, 0.8) / count as f32;
            let (mut end, mut planks) = (D::Vector::ZERO, Vec::new());
            for index in 0..=count {
                let rotation = D::Rotation::exp(about_z::<D>(bend * (index as f32 - 0.5 * (count - 1) as f32)));
                let half = rotation.rotate(v::<D>(0.5, 0.0, 0.0));
                let plank =
                    (index < count).then(|| stage.lab.add(block(0.95, 0.1, 2.0), Pose::new(end + half, rotation)));
                let frame = |id: Option<BodyId>| {
                    Pose::at(id.map_or(end, |id| stage.lab.get(id).pose().inverse_transform_point(end)))
                };
                let ends =
                    if plank.is_some() { [planks.last().copied(), plank] } else { [None, planks.last().copied()] };
                let hinge = JointOptions::new(JointKind::Hinge(JointAxis::FREE), ends.map(frame));
                stage.lab.add_joint(ends[0], ends[1].unwrap(), hinge, 0).unwrap();
                plank.into_iter().for_each(|id| stage.lab.weigh(id, mass));
                planks.extend(plank);
                end += half * 2.0;
            }
            let place = stage.lab.position(planks[random.count(1, count - 2)]);
            let hero = stage.enter(kind, random.uniform(40.0, 100.0), place.at(0), place.at(1) + 0.1);
            stage.run(10.0);
            let settled = stage.feet(hero);
            stage.watch(2.0, |stage| assert_near!(stage.feet(hero), settled, 0.01, kind, count, mass));
            stage.run(30.0);
            // Its hinges have no friction, so a ripple that has its node under the rider lasts.
            let places: Vec<_> = planks.iter().map(|&id| (id, stage.lab.position(id))).collect();
            stage.watch(2.0, |stage| {
                places.iter().for_each(|&(id, place)| assert_near!(stage.lab.position(id), place, 5e-3, kind))
            });
        }
    });
}

fn dynamic_character_walks_climbs_and_sleeps<D: Dimension>() {
    draw("dynamic walk", |random| {
        let (mut stage, rise, speed) = (Stage::<D>::new(random), random.uniform(0.1, 0.33), random.uniform(1.0, 8.0));
        (0..4).for_each(|i| {
            _ = stage.lab.fix(block(20.0, rise, 4.0), at(11.0 + 0.5 * i as f32, rise * (i as f32 + 0.5)))
        });
        let hero = stage.enter(BodyKind::Dynamic, 70.0, 0.0, 0.0);
        if random.chance(0.5) {
            let collider = stage.lab.get(hero).colliders()[0];
            stage.lab.set_collider(collider, block(0.8, 1.8, 0.8)).unwrap();
        }
        stage.run(0.2);
        for (way, end) in [(1.0, v::<D>(5.0, 4.0 * rise, 0.0)), (-1.0, D::Vector::ZERO)] {
            stage.walk(hero, way * speed);
            stage.watch(5.0 / speed, |stage| {
                assert_near!(stage.character(hero).state.knock_back, D::Vector::ZERO, 0.01)
            });
            assert_near!(stage.feet(hero), end, 0.3);
        }
        stage.walk(hero, 0.0);
        stage.run(2.0);
        assert!(!stage.lab.is_awake(hero) && stage.lab.angle(hero) == 0.0);
    });
}

fn impulse_knocks_it_back_as_far_as_its_grip_allows<D: Dimension>() {
    draw("knock-back", |random| {
        let (mut stage, mass, speed, grip) =
            (Stage::<D>::new(random), random.scale(1.0, 500.0), random.uniform(2.0, 10.0), random.scale(0.3, 2.0));
        let hero = stage.enter(BodyKind::Dynamic, mass, 0.0, 0.0);
        stage.character(hero).grip = grip;
        stage.run(1.0);
        stage.lab.apply_impulse(hero, v::<D>(mass * speed, 0.0, 0.0), about_z::<D>(50.0)).unwrap();
        stage.run(4.0);
        assert_near!(stage.feet(hero), v::<D>(speed * speed / (2.0 * grip * G), 0.0, 0.0), speed * stage.lab.dt());
        stage.lab.apply_impulse(hero, v::<D>(0.0, mass * speed, 0.0), D::Angular::ZERO).unwrap();
        let mut apex = 0.0f32;
        stage.watch(3.0, |stage| apex = apex.max(stage.feet(hero).at(1)));
        assert_near!(apex, speed * speed / (2.0 * G), 0.01);
    });
}

fn weak_force_does_not_move_it<D: Dimension>() {
    draw("weak force", |random| {
        let mut stage = Stage::<D>::new(random);
        let hero = stage.enter(BodyKind::Dynamic, 70.0, 0.0, 0.0);
        let load = Load { force: v::<D>(random.uniform(0.1, 0.9) * 70.0 * G, 0.0, 0.0), ..Load::default() };
        stage.watch(5.0, |stage| stage.lab.apply_load(hero, load).unwrap());
        assert_near!(stage.feet(hero), D::Vector::ZERO, 0.01);
    });
}

fn boulder_shares_its_momentum<D: Dimension>() {
    draw("boulder", |random| {
        let (mut stage, mass, speed) = (Stage::<D>::new(random), random.scale(5.0, 2000.0), random.uniform(2.0, 10.0));
        let hero = stage.enter(BodyKind::Dynamic, 70.0, 0.0, 0.0);
        stage.character(hero).grip = 0.0;
        let boulder = stage.lab.throw(ball(0.5), at(-3.0, 0.9), speed, 0.0);
        stage.lab.weigh(boulder, mass);
        stage.lab.edit(boulder, |it| it.gravity_scale = 0.0);
        stage.run(2.0);
        for id in [hero, boulder] {
            assert_near!(stage.lab.get(id).velocity(), v::<D>(speed * mass / (mass + 70.0), 0.0, 0.0), 0.02 * speed);
        }
    });
}

fn it_pushes_what_its_strength_can_and_jumps_on_to_it<D: Dimension>() {
    draw("pushing", |random| {
        for fraction in [random.uniform(0.02, 0.6), random.uniform(1.3, 10.0)] {
            let (mut stage, speed) = (Stage::<D>::new(random), random.uniform(1.0, 4.0));
            let hero = stage.enter(BodyKind::Dynamic, 70.0, 0.0, 0.0);
            let load = stage.lab.add(block(3.0, 1.0, 3.0), at(2.5, 0.5));
            stage.lab.weigh(load, fraction * 2.0 * 70.0 / 0.6);
            stage.walk(hero, speed);
            stage.run(3.0);
            let before = stage.lab.position(load);
            stage.run(1.0);
            // It lags by what the load takes from its speed in a step.
            let (expected, lag) =
                if fraction < 1.0 { (speed, fraction * 2.0 * G * stage.lab.dt()) } else { (0.0, 0.0) };
            assert_near!(stage.lab.position(load).at(0) - before.at(0), expected, lag + 0.02, fraction);
            if fraction > 1.0 {
                stage.jump(hero, 6.0);
                stage.run(1.1);
                assert_near!(stage.feet(hero).at(1), 1.0, 0.1);
            }
        }
    });
}

fn heavy_character_pushes_a_light_one_and_not_the_other_way<D: Dimension>() {
    draw("shoving", |random| {
        for (kind, mass) in KINDS.into_iter().flat_map(|kind| [(kind, 100.0), (kind, 10.0)]) {
            let mut stage = Stage::<D>::new(random);
            let (bully, victim) = (stage.enter(kind, mass, 0.0, 0.0), stage.enter(BodyKind::Dynamic, 60.0, 1.0, 0.0));
            stage.walk(bully, 2.0);
            stage.run(2.0);
            let before = stage.feet(victim);
            stage.run(2.0);
            let (expected, tolerance) = if mass > 60.0 { (4.0, 0.7) } else { (0.0, 0.01) };
            assert_near!(stage.feet(victim) - before, v::<D>(expected, 0.0, 0.0), tolerance, kind, mass);
        }
    });
}

fn tether_holds_it_and_rope_swings_it<D: Dimension>() {
    draw("rope", |random| {
        let length = random.uniform(2.0, 6.0);
        let tie = |stage: &mut Stage<D>, hero, y| {
            let rope = JointKind::Distance(JointAxis::limited(0.0, length));
            stage.lab.add_joint(None, hero, JointOptions::new(rope, [at(0.0, y), Pose::IDENTITY]), 0).unwrap();
        };
        let mut stage = Stage::<D>::new(random);
        let hero = stage.enter(BodyKind::Dynamic, 70.0, 0.0, 0.0);
        tie(&mut stage, hero, 0.9 + SKIN);
        stage.walk(hero, 4.0);
        stage.run(3.0);
        stage.walk(hero, 0.0);
        stage.run(1.0);
        assert_near!(stage.feet(hero), v::<D>(length, 0.0, 0.0), 0.02);

        let mut stage = Stage::<D>::bare(random);
        let hero = stage.enter(BodyKind::Dynamic, 70.0, -0.6 * length, -0.8 * length);
        tie(&mut stage, hero, 0.9 + SKIN);
        let mut furthest = 0.0f32;
        stage.watch(4.0, |stage| {
            assert_near!(stage.feet(hero).length(), length, 0.02);
            furthest = furthest.max(stage.feet(hero).at(0));
        });
        assert_near!(furthest, 0.6 * length, 0.03 * length);
    });
}

fn it_bears_a_crate_on_its_head<D: Dimension>() {
    draw("burden", |random| {
        let mut stage = Stage::<D>::new(random);
        stage.enter(BodyKind::Dynamic, 70.0, 0.0, 0.0);
        let burden = stage.lab.add(cube(0.5), at(0.0, 2.3));
        stage.lab.weigh(burden, random.scale(1.0, 100.0));
        stage.lab.edit(burden, |it| it.locks = Locks::new([false; 3], [true; 3]));
        stage.run(1.0);
        // It may give way by its skin.
        stage.watch(5.0, |stage| assert_near!(stage.lab.position(burden), v::<D>(0.0, 2.055, 0.0), 0.007));
        assert!(!stage.lab.is_awake(burden));
    });
}

fn events_begin_and_end_in_pairs<D: Dimension>() {
    draw("character events", |random| {
        for kind in KINDS {
            let (mut stage, speed) = (Stage::<D>::bare(random), random.uniform(1.0, 6.0));
            let floor = stage.lab.floor(0.6, 0.0);
            let wall = stage.lab.fix(block(1.0, 9.0, 9.0), at(2.0, 0.0));
            let load = stage.lab.add(cube(1.0), at(-2.0, 0.5));
            stage.lab.edit(load, |it| it.locks = Locks::new([false; 3], [true; 3]));
            let hero = stage.enter(kind, 70.0, 0.0, 0.0);
            let own = stage.lab.get(hero).colliders()[0];
            let [floor, wall, load] = [floor, wall, load].map(|id| stage.lab.get(id).colliders()[0]);
            stage.run(0.3);
            stage.jump(hero, 3.0);
            stage.run(1.0);
            for (way, seconds) in [(1.0, 2.0), (0.0, 0.5), (-1.0, 4.0)] {
                stage.walk(hero, way * speed);
                stage.run(seconds);
            }
            assert_eq!(stage.lab.touching(own).collect::<Vec<_>>(), [floor, load], "{kind:?}");
            stage.lab.remove_body(hero);
            stage.lab.run(0.1);
            let story = |other| {
                let is_ours = |touch: &Touch<D>| touch.colliders.contains(&own) && touch.colliders.contains(&other);
                let told = stage.lab.events.iter().filter_map(|event| match event {
                    Event::Started(touch) if is_ours(touch) => Some(true),
                    Event::Ended(touch) if is_ours(touch) => Some(false),
                    _ => None,
                });
                told.collect::<Vec<_>>()
            };
            assert_eq!(
                [floor, wall, load].map(story),
                [&[true, false, true, false][..], &[true, false], &[true, false]],
                "{kind:?}"
            );
            let mut open = std::collections::HashSet::new();
            for event in &stage.lab.events {
                match event {
                    Event::Started(touch) => assert!(open.insert(touch.colliders)),
                    Event::Ended(touch) => assert!(open.remove(&touch.colliders)),
                    _ => {}
                }
            }
            let bump = stage.lab.starts().into_iter().find(|it| it.colliders == [own, wall]).unwrap();
            assert_near!(bump.normal * bump.approach_speed, v::<D>(speed, 0.0, 0.0), 1e-3);
        }
    });
}

fn top_down_character_slides_along_walls_and_does_not_fall<D: Dimension>() {
    draw("top-down", |random| {
        for kind in KINDS {
            let (mut stage, speed) = (Stage::<D>::bare(random), random.uniform(1.0, 8.0));
            stage.lab.fix(block(100.0, 1.0, 9.0), at(0.0, -1.0));
            let hero = stage.enter(kind, 70.0, 0.0, 0.0);
            stage.character(hero).is_top_down = true;
            stage.run(1.0);
            assert_near!(stage.feet(hero), D::Vector::ZERO, 1e-5);
            stage.character(hero).state.velocity = v::<D>(speed, -speed, 0.0);
            stage.run(2.0);
            assert_near!(stage.feet(hero), v::<D>(2.0 * speed, -0.5, 0.0), 2e-3, kind);
            let CharacterState { floor, wall, .. } = stage.character(hero).state;
            assert!(floor.is_none() && wall.is_some());
        }
    });
}

fn it_floats_dives_and_drifts<D: Dimension>() {
    draw("swimming", |random| {
        for kind in KINDS {
            let (mut stage, buoyancy, flow) =
                (Stage::<D>::new(random), random.uniform(1.1, 2.0), random.uniform(-2.0, 2.0));
            let water = Fluid::water(D::Vector::splat(200.0))
                .with(|it| (it.pose, it.flow) = (at(0.0, 4.0), v::<D>(flow, 0.0, 0.0)));
            stage.lab.add_fluid(water).unwrap();
            let hero = stage.enter(kind, 70.0, 0.0, random.pick(&[0.0, 7.0]));
            stage.character(hero).buoyancy = buoyancy;
            stage.run(25.0);
            assert_near!(stage.character(hero).state.immersion, 1.0 / buoyancy, 0.01);
            assert_near!(stage.lab.get(hero).velocity(), v::<D>(flow, 0.0, 0.0), 0.01);
            stage.character(hero).state.stroke = -3.0;
            stage.run(4.0);
            assert_near!(stage.feet(hero).at(1), 0.0, 0.01);
        }
    });
}

fn it_has_no_room_to_stand_under_a_ceiling<D: Dimension>() {
    draw("headroom", |random| {
        let (mut stage, ceiling) = (Stage::<D>::new(random), random.uniform(1.9, 3.0));
        stage.lab.fix(block(4.0, 1.0, 4.0), at(0.0, ceiling + 0.5));
        let hero = stage.enter(BodyKind::Kinematic, 70.0, 0.0, 0.0);
        stage.run(0.2);
        let character = *stage.character(hero);
        let mut room =
            |height: f32| stage.lab.room_for_character(hero, &character, &Shape::capsule(0.4, height - 0.8)).unwrap();
        assert_near!(room(1.0).unwrap(), v::<D>(0.0, -0.4, 0.0), 1e-5);
        assert!(room(ceiling - 0.02).is_some() && room(ceiling + 0.02).is_none());
    });
}

fn change_of_kind_or_mode_leaves_no_motion_behind<D: Dimension>() {
    draw("changes", |random| {
        let mut stage = Stage::<D>::new(random);
        let [stunned, flier, tumbler, jumper] =
            [0.0, 10.0, 20.0, 30.0].map(|x| stage.enter(BodyKind::Dynamic, 70.0, x, 0.0));
        stage.lab.set_velocity(tumbler, D::Vector::ZERO, about_z::<D>(3.0)).unwrap();
        stage.jump(jumper, 5.0);
        stage.run(0.2);
        assert!(stage.feet(jumper).at(1) > 0.5);
        stage.lab.apply_impulse(stunned, v::<D>(-350.0, 0.0, 0.0), D::Angular::ZERO).unwrap();
        stage.run(0.1);
        stage.lab.edit(stunned, |it| it.kind = BodyKind::Kinematic);
        stage.character(flier).state.drift = v::<D>(4.0, 0.0, 0.0);
        stage.character(flier).is_top_down = true;
        stage.run(0.1);
        for id in [stunned, flier, tumbler] {
            assert_near!(stage.lab.get(id).velocity(), D::Vector::ZERO, 1e-3);
            assert_eq!(stage.lab.angle(id), 0.0);
        }
    });
}

fn turning_sentry_is_not_stopped_by_its_sleepy_floor<D: Dimension>() {
    draw("sentry", |random| {
        let mut stage = Stage::<D>::new(random);
        stage.lab.add(block(4.0, 1.0, 4.0), at(0.0, 0.5));
        let sentry = stage.enter(BodyKind::Kinematic, 1.0, 0.0, 1.0);
        let spin = D::Angular::axis(D::Angular::LEN / 2) * 1e-3;
        stage.lab.set_velocity(sentry, D::Vector::ZERO, spin).unwrap();
        stage.run(3.0);
        assert_eq!(stage.lab.get(sentry).angular_velocity(), spin);
    });
}

#[test]
fn it_turns_with_a_turntable_if_asked() {
    draw("turntable", |random| {
        let (mut stage, spin) = (Stage::<Dim3>::bare(random), random.uniform(-1.0, 1.0));
        let table = stage.lab.spawn(BodyKind::Kinematic, block(20.0, 1.0, 20.0), at(0.0, -0.5));
        let riders =
            [(KINDS[0], 0.0), (KINDS[1], 2.0), (KINDS[0], 4.0)].map(|(kind, x)| stage.enter(kind, 70.0, x, 0.0));
        riders[..2].iter().for_each(|&id| stage.character(id).turns_with_floor = true);
        stage.run(0.2);
        stage.lab.set_velocity(table, Vec3::ZERO, Vec3::Y * spin).unwrap();
        stage.run(2.0);
        for (id, angle) in riders.into_iter().zip([2.0 * spin, 2.0 * spin, 0.0]) {
            assert_near!(stage.lab.get(id).pose().rotation.log(), Vec3::Y * angle, 1e-3);
        }
    });
}
