//! The built-in scenes.

mod contacts;
mod figures;
mod fluids;
mod joints;
mod machines;
mod motion;

use bevy::prelude::*;
use bevy_torsa::engine::{Dim2, Dim3};

#[derive(Clone)]
pub struct BuiltIn {
    pub name: String,
    pub about: &'static str,
    pub build: fn(&mut World),
}

pub fn all() -> Vec<BuiltIn> {
    let mut scenes = Vec::new();
    macro_rules! add {
        ($module:ident::$name:ident, $about:literal) => {
            add!(2, $name, $module::$name::<Dim2>, $about);
            add!(3, $name, $module::$name::<Dim3>, $about);
        };
        ($dimension:literal, $name:ident, $build:expr, $about:literal) => {
            let name = format!("{}-{}d", stringify!($name).replace('_', "-"), $dimension);
            scenes.push(BuiltIn { name, about: $about, build: $build });
        };
    }
    add!(contacts::playground, "A wrecking ball, a paddle and a rain of shapes.");
    add!(motion::push, "The same force on two boxes: through the centre, and off it.");
    add!(motion::spinners, "The top row has the world's damping, so try its slider. The others have their own.");
    add!(
        motion::orbits,
        "Seven integrators on one orbit. Red, explicit Euler, spirals out; yellow, backward Euler, in."
    );
    add!(3, t_handle, motion::t_handle, "Spun about its middle axis, it flips over and over.");
    add!(contacts::pyramid, "A stack that stands.");
    add!(contacts::rain, "Every convex shape, falling into a bin.");
    add!(contacts::shapes, "A height field, a grid and a compound, with every convex shape on them.");
    add!(contacts::bullets, "At 150 m/s, stopped by a thin wall below and by loose planks above.");
    add!(contacts::sleep, "Outlines turn blue as each island falls asleep. Drag a box to wake its own.");
    add!(contacts::materials, "Friction and bounce rise along their rows, and a belt carries boxes.");
    add!(contacts::filters, "Sensors light up, the plank is one-way, and blue balls pass the blue bar.");
    add!(contacts::queries, "Rays in gold, a ball cast in cyan, and the nearest loose point in magenta.");
    add!(joints::bridge, "Planks on hinges.");
    add!(joints::ragdoll, "Limbs with limits, on stairs.");
    add!(joints::double_pendulum, "Two that start a hair apart.");
    add!(3, gyroscope, joints::gyroscope, "A spinning wheel precesses instead of falling.");
    add!(joints::car, "On jointed wheels. Drive with the arrow keys.");
    add!(3, vehicle, machines::vehicle, "On cast wheels. Drive with the arrow keys. Space is the hand brake.");
    add!(machines::machines, "A motor turns gears and a rack. Weights share a pulley, and a cart runs on a loop.");
    add!(3, figures, figures::figures, "Three ragdolls: animated, powered and limp. Drag them, or see the Parts tab.");
    add!(fluids::water, "Densities from 100 to 1,300 in water with waves, and a raft with a load.");
    add!(fluids::blasts, "Wind blows light boards along. A blast comes every four seconds, and the wall shields.");
    scenes
}
