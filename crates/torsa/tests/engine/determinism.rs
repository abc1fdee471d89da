//! The same inputs give the same bits.

use std::f32::consts::FRAC_PI_4;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use torsa::profile::{Profile, Stage};

use crate::busy::{PINNED, busy_world, hash};
use crate::lab::*;

in_both! {
    busy_world_has_its_pinned_hash_at_every_lane_width,
    threads_change_nothing,
    threads_change_nothing_in_a_churning_pile_however_they_share_it,
    profiled_step_is_a_step,
    clone_steps_as_the_original_does,
    clone_takes_nothing_for_contacts_that_are_gone,
    clone_within_a_step_goes_on_as_the_original_does,
}

fn busy_world_has_its_pinned_hash_at_every_lane_width<D: Dimension>() {
    for width in [SimdWidth::Four, SimdWidth::Eight, SimdWidth::Sixteen] {
        let mut lab = busy_world::<D>(60);
        lab.tune(|it| it.simd_width = width);
        lab.run(5.0);
        assert!(lab.bodies().any(|(id, body)| body.options().kind == BodyKind::Dynamic && !lab.is_awake(id)));
        assert_eq!(hash(&lab), PINNED[D::AXES - 2], "{width:?}");
    }
}

pub struct Threads(pub usize);

impl Workers for Threads {
    fn count(&self) -> usize {
        self.0
    }

    fn run(&self, copies: usize, job: &(dyn Fn() + Sync)) {
        std::thread::scope(|scope| (0..copies).for_each(|_| _ = scope.spawn(job)));
    }
}

fn threads_change_nothing<D: Dimension>() {
    let mut start = busy_world::<D>(600);
    // One island that is large enough to be shared colour by colour.
    for (row, column) in (0..48).flat_map(|row| (0..48 - row).map(move |column| (row, column))) {
        start.add(cube(1.0), at(40.0 + column as f32 + 0.5 * row as f32, row as f32 + 0.5));
    }
    let hashes = [1, 2, 5].map(|threads| {
        hash(&start.world.clone().with(|world| (0..90).for_each(|_| world.step(DT, &Threads(threads)))))
    });
    assert_eq!(hashes, [hashes[0]; 3]);
}

/// Every step takes as long by its clock, so a world keeps trying each way of sharing its work.
struct SteadyClock(Threads, Mutex<Instant>);

impl Workers for SteadyClock {
    fn count(&self) -> usize {
        self.0.count()
    }

    fn run(&self, copies: usize, job: &(dyn Fn() + Sync)) {
        self.0.run(copies, job);
    }

    fn now(&self) -> Option<Instant> {
        let mut now = self.1.lock().unwrap();
        *now += Duration::from_millis(1);
        Some(*now)
    }
}

fn threads_change_nothing_in_a_churning_pile_however_they_share_it<D: Dimension>() {
    let mut start = Lab::<D>::default();
    start.floor(0.5, 0.0);
    // The plough has a pair with every box, and makes pairs come and go by the hundred.
    let plough = start.spawn(BodyKind::Kinematic, block(20.0, 20.0, 20.0), turned(-14.2, 0.0, FRAC_PI_4));
    start.set_velocity(plough, v::<D>(3.0, 0.0, 0.0), D::Angular::ZERO).unwrap();
    for (row, column) in (0..25).flat_map(|row| (0..18).map(move |column| (row, column))) {
        let x = column as f32 + 0.25 * (row % 2) as f32;
        let [a, b] = [0.25, 0.75].map(|offset| start.add(cube(0.49), at(x + offset, 0.25 + 0.5 * row as f32)));
        let hinge = JointKind::Hinge(JointAxis::FREE.with(|it| it.limits = Some([-1.0, 1.0])));
        start.add_joint(Some(a), b, JointOptions::new(hinge, [at(0.25, 0.0), at(-0.25, 0.0)]), 0).unwrap();
    }
    let outcomes = [1, 2, 5].map(|threads| {
        let (mut world, mut events) = (start.world.clone(), Vec::new());
        let workers = SteadyClock(Threads(threads), Instant::now().into());
        for _ in 0..65 {
            world.step(DT, &workers);
            events.extend(world.drain_events());
        }
        world.validate().unwrap();
        assert!(world.islands().any(|island| island.contacts + island.joints > 1024));
        (hash(&world), events)
    });
    assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]));
}

fn profiled_step_is_a_step<D: Dimension>() {
    let start = busy_world::<D>(600).world;
    let plain = start.clone().with(|world| (0..10).for_each(|_| world.step(DT, &SingleThread)));
    for threads in [0, 1, 8] {
        let (mut world, mut sum) = (start.clone(), Profile::default());
        (0..10).for_each(|_| sum += world.profile_step(DT, threads));
        assert_eq!(hash(&world), hash(&plain));
        assert_eq!(sum.serial_time(Stage::Bodies) < sum.time(Stage::Bodies), threads > 1);
    }
}

fn clone_steps_as_the_original_does<D: Dimension>() {
    let mut lab = busy_world::<D>(60);
    for _ in 0..6 {
        let mut copy = lab.clone();
        lab.run(0.7);
        copy.run(0.7);
        assert_eq!((hash(&lab), &lab.events), (hash(&copy), &copy.events));
    }
}

fn clone_within_a_step_goes_on_as_the_original_does<D: Dimension>() {
    let mut plain = busy_world::<D>(60).world;
    let mut copy = plain.clone();
    for _ in 0..150 {
        plain.step(DT, &SingleThread);
        copy.detect(DT, &SingleThread);
        for phase in [World::integrate, World::resolve, World::damp] {
            copy = copy.clone();
            phase(&mut copy, &SingleThread);
        }
    }
    assert_eq!(hash(&copy), hash(&plain));
    copy.validate().unwrap();
}

fn clone_takes_nothing_for_contacts_that_are_gone<D: Dimension>() {
    let mut lab = Lab::<D>::default();
    lab.floor(0.5, 0.0);
    let before = lab.bytes();
    let crates: Vec<_> = (0..40).map(|index| lab.add(cube(0.5), at(index as f32 - 20.0, 0.25))).collect();
    lab.run(0.1);
    crates.into_iter().for_each(|id| _ = lab.remove_body(id));
    lab.run(0.1);
    assert_eq!(lab.bytes(), before);
}
