//! Ragdolls, on the example's figure at sizes and in poses that are drawn at random.

use bevy::mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes};
use bevy_torsa::ragdoll::*;
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use crate::figure::{spawn_figure, walk};
use crate::game::*;

pub struct Stage {
    pub game: Game<Dim3>,
    pub root: Entity,
    bones: Vec<Entity>,
}

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("TORSA_RAGDOLLS").map_or(4, |count| count.parse().unwrap())
}

fn any_turn(random: &mut SmallRng, most: f32) -> Quat {
    Quat::from_scaled_axis(Vec3::from_array(std::array::from_fn(|_| random.random_range(-most..most))))
}

impl Stage {
    /// From the skin, or from a list of most of its bones.
    pub fn new(mode: RagdollMode, place: Transform, is_listed: bool) -> Self {
        let mut game = Game::with(default(), |app| {
            app.add_plugins(TransformPlugin)
                .init_resource::<Assets<Mesh>>()
                .init_resource::<Assets<SkinnedMeshInverseBindposes>>();
        });
        game.floor();
        let root = game.spawn(place);
        let mesh = spawn_figure(game.world_mut(), root);
        let bones = game.get::<SkinnedMesh>(mesh).joints;
        let is_wanted =
            |bone: &&Entity| !["Shoulder", "Fingers", "Neck"].iter().any(|it| game.get::<Name>(**bone).contains(it));
        let listed = bones.iter().filter(is_wanted).filter(|_| is_listed).map(|&bone| RagdollBone::new(bone));
        let ragdoll = Ragdoll3d::from_bones(listed).with_mode(mode);
        game.edit(root).insert(ragdoll);
        game.steps(1);
        assert_eq!(game.problems(), []);
        Self { game, root, bones }
    }

    fn edit(&mut self, edit: impl FnOnce(&mut Ragdoll3d)) {
        edit(&mut self.game.edit(self.root).get_mut().unwrap());
    }

    /// Each with its bone.
    pub fn limbs(&self) -> Vec<(Entity, Entity)> {
        let limbs = self.game.world().get::<Limbs>(self.root).unwrap().iter();
        limbs.map(|limb| (limb, self.game.get::<Limb>(limb).bone())).collect()
    }

    fn limb(&self, name: &str) -> Entity {
        self.limbs().into_iter().find(|(_, bone)| self.game.get::<Name>(*bone).as_str() == name).unwrap().0
    }

    fn is_asleep(&mut self) -> bool {
        let hips = self.limb("Hips");
        self.game.read(|physics| physics.is_sleeping(hips))
    }

    fn assert_bones_are_on_limbs(&self, tolerance: f32) {
        for (limb, bone) in self.limbs() {
            let [limb, bone] = [limb, bone].map(|entity| self.game.get::<GlobalTransform>(entity));
            assert_near!(limb.translation(), bone.translation(), tolerance);
            assert!(limb.rotation().angle_between(bone.rotation()) < 5.0 * tolerance);
        }
    }
}

#[test]
fn skin_gives_the_limbs_and_the_mass_of_a_person() {
    let stage = Stage::new(RagdollMode::Animated, at(0.0, 0.0), false);
    let names: Vec<_> = stage.limbs().into_iter().map(|(_, bone)| stage.game.get::<Name>(bone).to_string()).collect();
    let has = |name: &str| names.iter().any(|it| it == name);
    assert!(
        ["Hips", "Chest", "Head", "LeftArm", "LeftForeArm", "LeftHand", "RightUpLeg", "RightLeg", "RightFoot"].map(has)
            == [true; 9],
        "{names:?}"
    );
    assert!(["LeftFingers", "LeftShoulder", "Neck"].map(has) == [false; 3], "{names:?}");
    let mass: f32 = stage.limbs().into_iter().map(|(limb, _)| stage.game.get::<Mass>(limb).0).sum();
    assert!((45.0..90.0).contains(&mass), "{mass}");
}

#[test]
fn limp_ragdoll_sleeps_within_five_seconds_of_landing() {
    let mut slow = Vec::new();
    for seed in seeds() {
        let random = &mut SmallRng::seed_from_u64(seed);
        let scale = random.random_range(0.6..1.6);
        let place = at(0.0, 2.0 * scale + random.random_range(0.0..2.0)).with_rotation(any_turn(random, 2.0));
        let mut stage = Stage::new(RagdollMode::Limp, place.with_scale(Vec3::splat(scale)), seed % 2 == 1);
        stage.game.insert_resource(Time::<Fixed>::from_hz([50.0, 64.0, 120.0][seed as usize % 3]));
        while stage.game.touches().is_empty() {
            stage.game.update();
        }
        let landing = stage.game.read(|physics| physics.engine().time());
        while !stage.is_asleep() && stage.game.read(|physics| physics.engine().time()) < landing + 5.0 {
            stage.game.update();
        }
        slow.extend((!stage.is_asleep()).then_some(seed));
        stage.assert_bones_are_on_limbs(1e-3);
        assert!(stage.game.position(stage.limb("Hips")).y < 0.6 * scale, "{seed}");
    }
    assert_eq!(slow, [0u64; 0]);
}

#[test]
fn powered_ragdoll_holds_a_pose_without_buzzing() {
    for seed in seeds() {
        let random = &mut SmallRng::seed_from_u64(seed);
        let place = at(0.0, 1.5).with_scale(Vec3::splat(random.random_range(0.6..1.6)));
        let mut stage = Stage::new(RagdollMode::Powered, place, seed % 2 == 1);
        stage.game.insert_resource(Time::<Fixed>::from_hz([50.0, 64.0, 120.0][seed as usize % 3]));
        // Limbs that met each other could not hold their pose.
        stage.limbs().into_iter().for_each(|(limb, _)| _ = stage.game.edit(limb).insert(CollisionLayers::new(2, 1)));
        let pose: Vec<_> = stage.bones.iter().map(|&bone| (bone, any_turn(random, 0.7))).collect();
        pose.iter().for_each(|&(bone, turn)| stage.game.edit(bone).get_mut::<Transform>().unwrap().rotation = turn);
        stage.game.steps(180);
        for _ in 0..60 {
            stage.game.update();
            for &(bone, turn) in &pose {
                let error = stage.game.get::<Transform>(bone).rotation.angle_between(turn).to_degrees();
                assert!(error < 2.0, "{} is {error}° off in {seed}", stage.game.get::<Name>(bone));
            }
            for (limb, _) in stage.limbs() {
                assert_near!(stage.game.get::<AngularVelocity3d>(limb).0, Vec3::ZERO, 0.01, seed);
            }
        }
    }
}

#[test]
fn knee_and_elbow_bend_only_their_own_way() {
    for is_listed in [false, true] {
        for (name, way) in [("LeftLeg", Vec3::NEG_Z), ("RightForeArm", Vec3::Z)] {
            let [with, against] = [way, -way].map(|gravity| {
                let yaw = Quat::from_rotation_y(2.0);
                let mut stage = Stage::new(RagdollMode::Limp, at(0.0, 5.0).with_rotation(yaw), is_listed);
                stage.game.set_gravity(yaw * gravity * G);
                let limb = stage.limb(name);
                let parent = stage.game.get::<Joint3d>(limb).first;
                stage.game.spawn(Joint3d::fixed(None, parent.unwrap()));
                stage.game.steps(128);
                stage.game.get::<Rotation3d>(limb).angle_between(yaw)
            });
            assert!(with > 1.0 && against < 0.05, "{name}: {with}, {against}");
        }
    }
}

#[test]
fn modes_blend_while_it_walks() {
    let mut stage = Stage::new(RagdollMode::Animated, at(0.0, 0.1), false);
    let root = stage.root;
    // As in a game, one who has fallen goes no further.
    let advance = move |mut all: Query<(&mut Transform, &Ragdoll3d)>| {
        let (mut place, ragdoll) = all.get_mut(root).unwrap();
        place.translation.z += if ragdoll.mode == RagdollMode::Limp { 0.0 } else { 2.0 / 64.0 };
    };
    stage.game.add_systems(Update, (walk, advance).chain());
    stage.game.steps(64);
    // A step follows the last frame's pose, and is drawn a step late.
    stage.assert_bones_are_on_limbs(0.2);

    let [hips, foot] = ["Hips", "LeftFoot"].map(|name| stage.limb(name));
    let bone = stage.game.get::<Limb>(foot).bone();
    let mut last = stage.game.get::<GlobalTransform>(bone).translation();
    for mode in [
        RagdollMode::Powered,
        RagdollMode::Animated,
        RagdollMode::Limp,
        RagdollMode::Powered,
        RagdollMode::Limp,
        RagdollMode::Animated,
    ] {
        stage.edit(|it| (it.mode, it.blend_time) = (mode, 0.5));
        for step in 0..64 {
            stage.game.update();
            let now = stage.game.get::<GlobalTransform>(bone).translation();
            assert_near!(now, std::mem::replace(&mut last, now), 0.2, mode, step);
            assert!(step > 1 || mode != RagdollMode::Limp || stage.game.velocity(hips).z > 1.5);
        }
        assert_eq!(stage.game.position(hips).y < 0.8, mode == RagdollMode::Limp, "{mode:?}");
    }
}

#[test]
fn weight_shows_part_of_the_fall_and_bones_that_nothing_animates_come_back() {
    let mut stage = Stage::new(RagdollMode::Limp, at(0.0, 3.0), true);
    let hips = stage.limb("Hips");
    let bone = stage.game.get::<Limb>(hips).bone();
    let rest = stage.game.get::<Transform>(bone);
    stage.edit(|it| it.weight = 0.25);
    stage.game.steps(300);
    let fall = stage.game.position(hips) - Vec3::Y * 3.98;
    assert_near!(stage.game.get::<Transform>(bone).translation, rest.translation + 0.25 * fall, 1e-3);
    // It gets up where it lies.
    let place = Vec3::new(fall.x, 3.0, fall.z);
    stage.game.edit(stage.root).insert(Transform::from_translation(place));
    stage.edit(|it| it.mode = RagdollMode::Animated);
    let lying = stage.game.position(hips);
    stage.game.steps(2);
    assert_near!(stage.game.position(hips), lying, 0.1);
    stage.game.steps(32);
    assert_eq!(stage.game.get::<Transform>(bone), rest);
    assert_near!(stage.game.position(hips), place + Vec3::Y * 0.98, 1e-3);

    stage.game.edit(stage.root).insert(PhysicsDisabled);
    stage.game.steps(1);
    assert_eq!(stage.game.read(|physics| physics.engine().bodies().count()), 1);
    stage.game.edit(stage.root).remove::<PhysicsDisabled>();
    stage.game.steps(1);
    assert!(stage.game.read(|physics| physics.body(hips).is_some()));

    stage.game.edit(stage.root).remove::<Ragdoll3d>();
    stage.game.steps(1);
    assert_eq!(
        stage.game.read(|physics| (physics.engine().bodies().count(), physics.engine().joints().count())),
        (1, 0)
    );
}

#[test]
fn snapshot_replays_a_fall() {
    let mut stage = Stage::new(RagdollMode::Animated, at(0.0, 1.0), false);
    stage.game.steps(5);
    stage.edit(|it| it.mode = RagdollMode::Limp);
    stage.game.steps(5);
    let snapshot = PhysicsSnapshot3d::save(stage.game.world_mut()).unwrap();
    stage.game.steps(100);
    let expected = stage.game.position(stage.limb("Head"));
    stage.edit(|it| it.mode = RagdollMode::Animated);
    stage.game.steps(10);
    snapshot.restore(stage.game.world_mut());
    stage.game.steps(100);
    assert_eq!(stage.game.position(stage.limb("Head")), expected);
}

#[test]
fn bad_skeleton_gets_one_error_and_no_limbs() {
    let mut game = Game::<Dim3>::new();
    let [a, b, c] = [0.0, 1.0, 2.0].map(|y| game.spawn(at(0.0, y)));
    let root = game.spawn(Transform::default());
    let bone = RagdollBone::new;
    let lists = [
        (vec![bone(a).with_parent(c), bone(b).with_parent(a), bone(c).with_parent(b)], "skeleton"),
        (vec![bone(a), bone(a)], "bone"),
        (vec![bone(a), bone(b).with_parent(c)], "bone's parent"),
        (vec![bone(a).with_shape(Vec3::Y, 0.0)], "bone"),
        (vec![], "ragdoll"),
    ];
    for (list, field) in lists {
        game.edit(root).insert(Ragdoll3d::from_bones(list));
        game.steps(2);
        assert_eq!(game.problems(), [(root, field)]);
        assert_eq!(game.read(|physics| physics.engine().bodies().count()), 0);
    }
    game.edit(root).insert(Ragdoll3d::from_bones([bone(a), bone(b).with_parent(a), bone(c).with_parent(b)]));
    game.steps(2);
    assert_eq!((game.problems(), game.read(|physics| physics.engine().bodies().count())), (vec![], 3));
    game.edit(root).despawn();
    game.steps(1);
    assert_eq!(game.read(|physics| physics.engine().bodies().count()), 0);
}

#[test]
fn character_walks_freely_within_its_own_ragdoll() {
    for kind in [RigidBody3d::Kinematic, RigidBody3d::Dynamic] {
        let mut game = Game::<Dim3>::with(default(), |app| {
            app.add_plugins(TransformPlugin)
                .init_resource::<Assets<Mesh>>()
                .init_resource::<Assets<SkinnedMeshInverseBindposes>>();
        });
        game.floor();
        let hero = game.spawn((Character3d::default(), kind, Collider3d::capsule(0.4, 1.0), at(0.0, 0.91)));
        let root = game.spawn((Ragdoll3d::default(), at(0.0, -0.9), ChildOf(hero)));
        spawn_figure(game.world_mut(), root);
        game.edit(hero).get_mut::<Character3d>().unwrap().walk(Vec3::X * 2.0);
        game.steps(64);
        assert!(game.world().get::<Limbs>(root).unwrap().len() > 5);
        assert_near!(game.position(hero), vec3(2.0, 0.91, 0.0), 0.01, kind);
        let problems = game.world().resource::<PhysicsProblems>();
        assert_eq!(problems.iter().chain(problems.warnings()).next(), None);
    }
}

#[test]
fn mass_and_layers_can_be_edited_after_the_limbs_are_made() {
    let mut stage = Stage::new(RagdollMode::Limp, at(0.0, 3.0), false);
    let limbs = stage.limbs();
    let mass = |stage: &Stage| limbs.iter().map(|it| 1.0 / stage.game.get::<InverseMass>(it.0).0).sum::<f32>();
    let (as_water, layers) = (mass(&stage), CollisionLayers::new(4, 1));
    for wanted in [Some(23.0), None] {
        stage.edit(|ragdoll| (ragdoll.mass, ragdoll.layers) = (wanted, layers));
        stage.game.steps(1);
        assert_near!(mass(&stage), wanted.unwrap_or(as_water), 1e-3);
        assert!(limbs.iter().all(|it| stage.game.get::<CollisionLayers>(it.0) == layers));
    }
}

#[test]
fn ragdoll_below_a_level_lands_on_it() {
    let mut stage = Stage::new(RagdollMode::Limp, at(0.0, 5.0), false);
    let deck = children![(Collider3d::cuboid(20.0, 1.0, 20.0), at(0.0, 4.4))];
    let level = stage.game.spawn((RigidBody3d::Static, deck));
    stage.game.edit(stage.root).remove::<Ragdoll3d>().insert(ChildOf(level));
    stage.game.steps(1);
    stage.game.edit(stage.root).insert(Ragdoll3d::default().with_mode(RagdollMode::Limp));
    stage.game.steps(128);
    assert!(stage.limbs().iter().all(|it| stage.game.position(it.0).y > 4.8));
}
