//! A scene runner with the command line of `torsa-run`, for the engines that we measure against.

mod avian;
mod catto;
#[cfg(feature = "jolt")]
mod jolt;
mod plugin;
mod probes;
mod rapier;
mod rapier_cars;
mod scene;
mod space;

use plugin::host;
use scene::Scene;
use serde_json::{Value, json};
use std::{error::Error, time::Instant};

trait Simulation {
    fn step(&mut self);
    fn states(&self) -> Vec<Value>;

    /// Milliseconds that the last step's broad phase, narrow phase and solver took, if the engine tells.
    fn phases(&self) -> [f32; 3] {
        [0.0; 3]
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [name, path, options @ ..] = &args[..] else {
        return Err(
            "usage: torsa_peers avian|rapier|box|jolt SCENE.json [--threads N] [--every N] [--rays|--characters|--cars]"
                .into(),
        );
    };
    let option = |flag| options.windows(2).find(|pair| pair[0] == flag).map(|pair| pair[1].parse::<u32>()).transpose();
    let scene: Scene = serde_json::from_slice(&std::fs::read(path)?)?;
    let threads = option("--threads")?.unwrap_or(1) as usize;
    let every = option("--every")?.unwrap_or(scene.steps);
    let probe: Option<fn(&Scene) -> Value> = match (options.first().map(String::as_str), scene.dimension) {
        (Some("--rays"), 2) => Some(rapier::d2::cast_rays),
        (Some("--rays"), _) => Some(rapier::d3::cast_rays),
        (Some("--characters"), _) => Some(rapier::walk),
        (Some("--cars"), _) => Some(rapier_cars::drive),
        _ => None,
    };
    if let Some(probe) = probe {
        println!("{}", probe(&scene));
        return Ok(());
    }
    let mut simulation: Box<dyn Simulation> = match (name.as_str(), scene.dimension) {
        ("avian", 2) => Box::new(host(avian::d2::ENGINE, &scene, threads)),
        ("avian", 3) => Box::new(host(avian::d3::ENGINE, &scene, threads)),
        ("rapier", 2) => Box::new(host(rapier::d2::ENGINE, &scene, threads)),
        ("rapier", 3) => Box::new(host(rapier::d3::ENGINE, &scene, threads)),
        ("box", 2) => Box::new(catto::box2d(&scene, threads)),
        ("box", 3) => Box::new(catto::box3d(&scene, threads)),
        #[cfg(feature = "jolt")]
        ("jolt", _) => match jolt::Jolt::new(&scene, threads) {
            Ok(jolt) => Box::new(jolt),
            Err(reason) => {
                println!("{}", json!({ "unsupported": reason }));
                return Ok(());
            }
        },
        #[cfg(not(feature = "jolt"))]
        ("jolt", _) => return Err("Jolt needs a build with `--features jolt`".into()),
        _ => return Err("unknown engine or dimension".into()),
    };

    let (mut times, mut phases) = (Vec::new(), [0.0; 3]);
    for step in 1..=scene.steps {
        let start = Instant::now();
        simulation.step();
        times.push(start.elapsed().as_secs_f64() * 1e3);
        if step > 1 {
            phases.iter_mut().zip(simulation.phases()).for_each(|(sum, time)| *sum += f64::from(time));
        }
        if step % every == 0 || step == scene.steps {
            println!("{}", json!({ "step": step, "bodies": simulation.states() }));
        }
    }
    let (first, rest) = times.split_first_mut().ok_or("a scene needs at least one step")?;
    rest.sort_by(|a, b| b.total_cmp(a));
    let timing = json!({
        "first_step_ms": first,
        "mean_step_ms": rest.iter().sum::<f64>() / rest.len().max(1) as f64,
        "mean_phase_ms": phases.map(|sum| sum / rest.len().max(1) as f64),
        "worst_step_ms": rest.first().unwrap_or(&0.0),
        "p99_step_ms": rest.get(rest.len() / 100).unwrap_or(&0.0),
    });
    println!("{timing}");
    Ok(())
}
