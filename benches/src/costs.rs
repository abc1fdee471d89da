//! What things cost beside each other, each pair measured in one run.

use std::alloc::{GlobalAlloc, Layout, System};
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use bevy::ecs::system::SystemState;
use bevy::prelude::*;
use bevy_torsa::prelude::*;
use bevy_torsa::{Physics, PhysicsSnapshot};
use serde_json::Value;
use torsa::{Dim2, Dim3};
use torsa_scene::{Host, Scene, Simulation};

use crate::headless::app;
use crate::parts::Space;
use crate::probes;
use crate::runner::Runner;

static BYTES: AtomicUsize = AtomicUsize::new(0);
static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: every call is passed on to the system's allocator as it is.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        BYTES.fetch_add(layout.size(), Relaxed);
        ALLOCATIONS.fetch_add(1, Relaxed);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        BYTES.fetch_sub(layout.size(), Relaxed);
        unsafe { System.dealloc(pointer, layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        BYTES.fetch_add(size.wrapping_sub(layout.size()), Relaxed);
        ALLOCATIONS.fetch_add(1, Relaxed);
        unsafe { System.realloc(pointer, layout, size) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Milliseconds for each of `count` calls.
fn time(count: u32, mut work: impl FnMut()) -> f64 {
    let start = Instant::now();
    (0..count).for_each(|_| work());
    start.elapsed().as_secs_f64() * 1e3 / f64::from(count)
}

/// The least of each figure over some rounds, since a busy machine only ever adds time.
pub fn least<const N: usize>(mut round: impl FnMut() -> Result<[f64; N]>) -> Result<[f64; N]> {
    (0..3).try_fold([f64::MAX; N], |least, _| round().map(|times| std::array::from_fn(|i| times[i].min(least[i]))))
}

/// Milliseconds per step, the bytes that the world holds, and the allocations of ten more steps.
pub fn run_bare(scene: &Value, steps: u32) -> Result<(f64, usize, usize)> {
    let scene = Scene::parse(scene.to_string().as_bytes())?;
    let before = BYTES.load(Relaxed);
    let mut simulation = Simulation::new(&scene, Host::Bare, NonZeroUsize::MIN)?;
    simulation.step();
    let (mean, allocations) = (time(steps, || simulation.step()), ALLOCATIONS.load(Relaxed));
    (0..10).for_each(|_| simulation.step());
    Ok((mean, BYTES.load(Relaxed) - before, ALLOCATIONS.load(Relaxed) - allocations))
}

fn measure_in<D: bevy_torsa::Space>(rapier: &Runner) -> Result {
    let (space, axes) = (Space(D::AXES), D::AXES);
    let [small_time, large_time, small_bytes, large_bytes, allocations] = least(|| {
        let (small, large) = (run_bare(&space.pyramids(19), 40)?, run_bare(&space.pyramids(60), 40)?);
        Ok([small.0, large.0, small.1 as f64, large.1 as f64, small.2 as f64])
    })?;
    let (slower, larger) = (large_time / small_time, large_bytes / small_bytes);
    println!("{axes}D: 198,000 boxes take {slower:.1} times the time and {larger:.1} times the memory of 19,855");
    println!(
        "{axes}D: an awake box takes {:.0} bytes, and ten settled steps allocate {allocations} times",
        small_bytes / 19_855.0
    );

    for (name, scene, steps) in [
        ("many_pyramids", space.pyramids(14), 100),
        ("mixer", space.mixer(), 400),
        ("terrain", space.terrain(2000), 300),
    ] {
        let mut adaptive = scene.clone();
        adaptive["substeps"] = Value::Null;
        let [fixed, own] = least(|| Ok([run_bare(&scene, steps)?.0, run_bare(&adaptive, steps)?.0]))?;
        println!("{axes}D: {name} with its own substeps takes {:.2} times as long as with 4", own / fixed);
    }

    let mut game = app::<D>(Some(&space.pyramids(4)))?;
    let (step, save) = (time(200, || game.update()), time(200, || drop(PhysicsSnapshot::<D>::save(game.world_mut()))));
    println!("{axes}D: saving 880 bodies takes {:.2} of the time of a step", save / step);

    let place = |i: u32| Transform::from_xyz((i % 316) as f32, (i / 316) as f32, 0.0);
    let tile = |i: u32| (D::Collider::from(torsa::Shape::cuboid(D::flatten(Vec3::ONE))), place(i));
    let [bare, tiles, streaming] = least(|| {
        let (mut plain, mut game) = (app::<D>(None)?, app::<D>(None)?);
        let bare = time(1, || (plain.world_mut().spawn_batch((0..100_000).map(place)).count(), plain.update()).1);
        let tiles = time(1, || (game.world_mut().spawn_batch((0..100_000).map(tile)).count(), game.update()).1);
        let streaming = time(10, || {
            let chunk: Vec<_> = game.world_mut().spawn_batch((100_000..101_000).map(tile)).collect();
            game.update();
            chunk.into_iter().for_each(|entity| _ = game.world_mut().despawn(entity));
            game.update();
        });
        Ok([bare, tiles, streaming])
    })?;
    println!("{axes}D: 100,000 static colliders spawn in {:.1} times the time of bare entities", tiles / bare);
    println!("{axes}D: streaming 1,000 more in and out takes {:.3} of that time", streaming / tiles);

    let (mut game, level) = (app::<D>(None)?, Scene::parse(space.pyramids(1).to_string().as_bytes())?);
    let mut reload = |_| {
        let bodies = level.spawn(game.world_mut()).bodies;
        game.update();
        bodies.into_iter().for_each(|entity| _ = game.world_mut().despawn(entity));
        game.update();
        BYTES.load(Relaxed) as i64
    };
    let (early, late) =
        ((0..100).map(&mut reload).fold(0, |_, last| last), (100..1000).map(reload).fold(0, |_, last| last));
    println!("{axes}D: from the 100th to the 1,000th load of a level, memory grows by {} bytes", late - early);

    for (name, scene) in [("quiet_world", space.quiet_world()), ("terrain", space.terrain(2000))] {
        let mut game = app::<D>(Some(&scene))?;
        let physics = SystemState::<Physics<D>>::new(game.world_mut()).get(game.world())?;
        let (filter, mut hits) = (CastFilter::default(), 0);
        let cast = |(origin, way): (Vec3, Vec3)| physics.cast_ray(D::flatten(origin), D::flatten(way), 1e3, &filter);
        let mut their_hits = Value::Null;
        let [ours, theirs] = least(|| {
            let ours = time(1, || hits = (0..probes::RAYS).map(probes::ray).filter_map(cast).count());
            let theirs = &rapier.run(&scene, &["--rays"])?[0];
            their_hits = theirs["hits"].clone();
            Ok([ours, theirs["ms"].as_f64().ok_or("no time")?])
        })?;
        println!("{axes}D: rays on {name} lead Rapier's by {:.2} ({hits} hits, and {their_hits})", theirs / ours);
    }
    Ok(())
}

pub fn measure(rapier: &Runner) -> Result {
    measure_in::<Dim2>(rapier)?;
    measure_in::<Dim3>(rapier)?;

    let level = Space(3).terrain(0);
    let mut game = app::<Dim3>(Some(&level))?;
    let character =
        |i| (Character3d::default(), Collider3d::capsule(0.4, 1.0), Transform::from_translation(probes::start(i)));
    game.world_mut().spawn_batch((0..probes::CHARACTERS).map(character));
    let (mut characters, mut step) = (game.world_mut().query::<&mut Character3d>(), 0);
    let ours = time(probes::WALK_STEPS, || {
        characters.iter_mut(game.world_mut()).for_each(|mut character| character.walk(probes::velocity(step)));
        game.update();
        step += 1;
    });
    let (standing, theirs) = (
        characters.iter(game.world()).filter(|it| it.is_on_floor()).count(),
        &rapier.run(&level, &["--characters"])?[0],
    );
    println!(
        "3D: 500 characters lead Rapier's by {:.2} ({standing} end on the ground, and {})",
        theirs["ms"].as_f64().ok_or("no time")? / ours,
        theirs["standing"]
    );
    Ok(())
}
