//! How far the sweeps are from the most arithmetic that one core can do.

use std::hint::black_box;
use std::time::Instant;

use bevy::prelude::*;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use serde_json::json;

use crate::costs::{least, run_bare};
use crate::parts::{Space, with};

/// They stand in towers, so that each has one contact below it.
const BOXES: usize = 4000;
const SUBSTEPS: [u32; 2] = [4, 20];

/// Operations per nanosecond, in a loop of multiplications and additions. They are not fused, since the engine's never are.
#[inline(always)]
fn peak_rate<S: Simd>(simd: S) -> f64 {
    // There are enough chains to hide each operation's latency, and few enough to fit sixteen registers.
    const CHAINS: usize = 7;
    const ROUNDS: usize = 20_000_000;
    let one = black_box(S::f32s::splat(simd, 1.0));
    let start = Instant::now();
    let (mut products, mut sums) = black_box(([one; CHAINS], [one; CHAINS]));
    for _ in 0..ROUNDS {
        for chain in 0..CHAINS {
            products[chain] *= one;
            sums[chain] += one;
        }
    }
    black_box((products, sums));
    (2 * CHAINS * ROUNDS * S::f32s::LEN) as f64 / start.elapsed().as_nanos() as f64
}

/// Nanoseconds that one more substep takes, for each box with its contact.
fn substep_time(space: Space) -> Result<f64> {
    let place = |at: Vec3| at + Vec3::Y * 0.5;
    let boxes = space.grid(BOXES, 2.0, 4).into_iter().map(|at| space.block(Vec3::ONE, place(at)));
    let scene = space.scene(100, boxes.chain([space.floor(BOXES as f32)]));
    let step_time = |substeps: u32| run_bare(&with(scene.clone(), json!({ "substeps": substeps })), 200).map(|it| it.0);
    let [few, many] = least(|| Ok([step_time(SUBSTEPS[0])?, step_time(SUBSTEPS[1])?]))?;
    Ok((many - few) * 1e6 / f64::from(SUBSTEPS[1] - SUBSTEPS[0]) / BOXES as f64)
}

pub fn measure() -> Result {
    let peak = (0..3).map(|_| dispatch!(Level::new(), simd => peak_rate(simd))).fold(0.0, f64::max);
    println!("One core does at most {peak:.1} operations per ns");
    for axes in [2, 3] {
        let time = substep_time(Space(axes))?;
        println!(
            "{axes}D: a substep takes {time:.1} ns for a box and its contact, the time of {:.0} operations",
            time * peak
        );
    }
    Ok(())
}
