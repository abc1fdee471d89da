//! Families of scenes with numbers drawn at random, each judged by a law of mechanics, at default settings.
//!
//! A family is a function that builds one scene, runs it, and says what must hold. Two variables change a run:
//!
//! - `TORSA_SEEDS=from:to` draws those seeds, without the last.
//! - `TORSA_STEP_DIVISOR=32` makes the steps that many times shorter, to tell a wrong law from a coarse step.

/// Runs each family as two tests, one in each dimension.
macro_rules! laws {
    ($($name:ident),+ $(,)?) => {
        laws! { $crate::laws::scene::Conditions::USUAL => $($name),+ }
    };
    ($conditions:expr => $($name:ident),+ $(,)?) => {
        const CONDITIONS: $crate::laws::scene::Conditions = $conditions;
        mod plane {
            $(#[test] fn $name() {
                $crate::laws::judge::<torsa::Dim2>(stringify!($name), super::CONDITIONS, super::$name)
            })+
        }
        mod space {
            $(#[test] fn $name() {
                $crate::laws::judge::<torsa::Dim3>(stringify!($name), super::CONDITIONS, super::$name)
            })+
        }
    };
}

mod random;
mod recording;
mod scene;
mod things;

mod breaking;
mod closed_forms;
mod conditions;
mod impacts;
mod large_mechanisms;
mod mechanisms;
mod motors;
mod passive;
mod pushers;
mod ragdolls;
mod sliders;
mod solids;
mod springs;
mod structures;
mod throws;
mod vehicles;

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use prelude::*;
pub use random::Random;

/// What a family is written with.
mod prelude {
    pub use std::f32::consts::{FRAC_PI_2, PI, TAU};

    pub use torsa::glam::{Vec3, vec3};
    pub use torsa::{Dimension, JointAxis, JointKind, JointMotor, JointSpring, Pose, Shape};
    pub use torsa::{Linear, Rotation};

    pub use super::random::Random;
    pub use super::recording::{Frame, Recording, worst};
    pub use super::scene::{Conditions, Scene};
    pub use super::things::*;
    pub use crate::lab::{G, With};
}

const DEFAULT_SEEDS: Range<u64> = 0..4;

fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("TORSA_SEEDS") else { return DEFAULT_SEEDS };
    let range = text.split_once(':').and_then(|(from, to)| Some(from.parse().ok()?..to.parse().ok()?));
    range.filter(|range| !range.is_empty()).expect("TORSA_SEEDS should be from:to, such as 0:100")
}

fn step_divisor() -> u32 {
    let Ok(text) = std::env::var("TORSA_STEP_DIVISOR") else { return 1 };
    text.parse().ok().filter(|&divisor| divisor > 0).expect("TORSA_STEP_DIVISOR should be a whole number above zero")
}

/// Runs a test that asserts once for each seed, and fails with the seeds that did.
pub fn draw(name: &str, test: impl Fn(&mut Random)) {
    let fails = |&seed: &u64| catch_unwind(AssertUnwindSafe(|| test(&mut Random::new(name, seed)))).is_err();
    let failures: Vec<_> = seeds().filter(fails).collect();
    assert!(failures.is_empty(), "{} of {} draws fail: {failures:?}", failures.len(), seeds().count());
}

/// Draws a family once for each seed, and fails with a line for each draw that broke a law.
fn judge<D: Dimension>(name: &str, conditions: Conditions, family: fn(&mut Scene<D>, &mut Random)) {
    let (seeds, divisor) = (seeds(), step_divisor());
    let (mut failures, mut worst_ratio) = (Vec::new(), 0f32);
    for seed in seeds.clone() {
        let mut random = Random::new(name, seed);
        let mut scene = Scene::new(conditions, divisor, &mut random);
        let outcome = catch_unwind(AssertUnwindSafe(|| family(&mut scene, &mut random)));
        let breaches = if outcome.is_ok() { scene.breaches().join("; ") } else { "panicked".to_owned() };
        worst_ratio = worst_ratio.max(scene.worst_ratio());
        if !breaches.is_empty() {
            failures.push(format!("  seed {seed}, {} Hz: {breaches}", scene.rate()));
        }
    }
    // `benches/accuracy` reads this line.
    let (test, draws) = (std::thread::current(), seeds.clone().count());
    println!("\nlaw {} {} {draws} {worst_ratio}", test.name().unwrap_or(name), draws - failures.len());
    assert!(failures.is_empty(), "{} of {} draws fail:\n{}", failures.len(), seeds.count(), failures.join("\n"));
}
