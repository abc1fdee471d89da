//! The built-in scenes, by topic.

mod characters;
mod contacts;
mod damping;
mod events;
mod fluids;
mod forces;
mod integrators;
mod joints;
mod machines;
mod shapes;
mod spin_limit;
mod truss;
mod vehicles;
mod wall;
mod worlds;

use std::path::{Path, PathBuf};

use bevy::asset::io::embedded::EmbeddedAssetRegistry;
use bevy::prelude::*;
use bevy_torsa::engine::{Dim2, Dim3};

pub struct Topic {
    pub title: &'static str,
    pub entries: &'static [Entry],
}

pub struct Entry {
    pub name: &'static str,
    pub title: &'static str,
    /// The caption, which says what to watch for.
    pub about: &'static str,
    module: &'static str,
    /// The functions that build the scene in 2D and in 3D.
    builds: [Option<fn(&mut World)>; 2],
}

/// An entry in one of its dimensions.
#[derive(Clone, Copy)]
pub struct BuiltIn {
    pub entry: &'static Entry,
    pub axes: usize,
}

impl Entry {
    pub fn source(&self) -> String {
        format!("examples/sandbox/scenes/{}.rs", self.module)
    }

    pub fn has_both(&self) -> bool {
        self.builds.iter().all(Option::is_some)
    }

    /// Returns the scene in the dimension `axes`, or in the other if it exists only there.
    pub fn nearest(&'static self, axes: usize) -> BuiltIn {
        let only = if self.builds[0].is_some() { 2 } else { 3 };
        BuiltIn { entry: self, axes: if self.has_both() { axes } else { only } }
    }
}

impl BuiltIn {
    pub fn name(self) -> String {
        format!("{}-{}d", self.entry.name, self.axes)
    }

    pub fn build(self, world: &mut World) {
        self.entry.builds[self.axes - 2].into_iter().for_each(|build| build(world));
    }
}

pub fn all() -> impl Iterator<Item = BuiltIn> {
    let entries = TOPICS.iter().flat_map(|topic| topic.entries);
    entries.flat_map(|entry| {
        [2, 3].into_iter().filter(|axes| entry.builds[axes - 2].is_some()).map(move |axes| BuiltIn { entry, axes })
    })
}

/// Embeds the glTF level in the binary, so that it is available on the web too.
pub fn plugin(app: &mut App) {
    let files = app.world().resource::<EmbeddedAssetRegistry>();
    files.insert_asset(PathBuf::new(), Path::new("sandbox/level.gltf"), include_bytes!("level.gltf"));
}

/// The module of a scene, and its functions for 2D and for 3D.
type Builds = (&'static str, [Option<fn(&mut World)>; 2]);

macro_rules! builds {
    ($module:ident::$build:ident) => {
        (stringify!($module), [Some($module::$build::<Dim2>), Some($module::$build::<Dim3>)])
    };
    (2d: $module:ident::$plane:ident, 3d: $space:ident) => {
        (stringify!($module), [Some($module::$plane), Some($module::$space)])
    };
    (2d: $module:ident::$build:ident) => {
        (stringify!($module), [Some($module::$build), None])
    };
    (3d: $module:ident::$build:ident) => {
        (stringify!($module), [None, Some($module::$build)])
    };
}

const fn entry(name: &'static str, title: &'static str, (module, builds): Builds, about: &'static str) -> Entry {
    Entry { name, title, about, module, builds }
}

#[rustfmt::skip]
pub const TOPICS: &[Topic] = &[
    Topic { title: "Start here", entries: &[
        entry("playground", "Playground", builds!(contacts::playground),
            "A wrecking ball, a paddle and a rain of shapes. Drag something, then raise the damping in the inspector."),
        entry("crowd", "10,000 bodies", builds!(contacts::crowd),
            "They share two meshes and seven materials. The Profile tab shows where a step goes. It needs a release build."),
    ] },
    Topic { title: "Damping", entries: &[
        entry("coasting", "Coasting", builds!(damping::coasting),
            "Twice the linear damping stops a ball in half the way. The top one follows the world's slider."),
        entry("falling", "Terminal speed", builds!(damping::falling),
            "A damped fall levels off at gravity over the rate. The first one follows the world's slider."),
        entry("spinners", "Spinners", builds!(damping::spinners),
            "Angular damping halves a spin in a set time. The first one follows the world's slider."),
        entry("spin-limit", "Spin limit", builds!(spin_limit::spin_limit),
            "A ball that reaches its spin limit rolls no faster. The top one follows the world's slider."),
    ] },
    Topic { title: "Integrators", entries: &[
        entry("springs", "Springs", builds!(integrators::springs),
            "Seven equal springs. Explicit Euler's swing grows, backward Euler's dies, and the rest keep theirs."),
        entry("orbits", "Orbits", builds!(integrators::orbits),
            "Seven starts on one orbit. Explicit Euler spirals out, and backward Euler in."),
    ] },
    Topic { title: "Forces", entries: &[
        entry("push", "Force and torque", builds!(forces::push), "The same force on two boxes. Off the centre, it turns the box too."),
        entry("three-bodies", "Three bodies", builds!(forces::three_bodies), "Under their own gravity, they chase each other round a figure of eight."),
        entry("t-handle", "T-handle", builds!(3d: forces::t_handle), "Spun about its middle axis, it flips over and over."),
        entry("gyroscope", "Gyroscope", builds!(3d: joints::gyroscope), "A spinning wheel precesses instead of falling."),
        entry("water", "Water", builds!(fluids::water), "Densities from 100 to 1,300 float ever lower, and a raft bears a load over the waves."),
        entry("blasts", "Wind and blasts", builds!(fluids::blasts), "Wind blows boards along. A blast comes every four seconds, and the wall shields."),
    ] },
    Topic { title: "Contacts", entries: &[
        entry("pyramid", "Pyramid", builds!(contacts::pyramid), "The boxes stand, and then sleep. Try shooting them."),
        entry("heavy", "Heavy on light", builds!(contacts::heavy), "Light boxes bear a thousand times their mass. The colours show the load."),
        entry("materials", "Materials", builds!(contacts::materials), "Friction rises up the ramps, and bounce along the balls. A belt carries boxes."),
        entry("bullets", "Bullets", builds!(contacts::bullets), "At 150 m/s, they are stopped by a thin wall below and by loose planks above."),
        entry("platforms", "Moving platforms", builds!(contacts::platforms), "Kinematic bodies are led along paths, and carry their stacks."),
        entry("sleep", "Sleep", builds!(contacts::sleep), "Each island turns blue as it falls asleep. Drag a box to wake its own."),
    ] },
    Topic { title: "Shapes", entries: &[
        entry("rain", "Convex shapes", builds!(contacts::rain), "Balls, boxes, capsules, cylinders, cones and hulls settle in a bin."),
        entry("shapes", "Terrain and grids", builds!(shapes::shapes), "Nothing snags on the joins of a height field, a grid or a compound."),
        entry("concave", "Concave bodies", builds!(2d: shapes::concave_2d, 3d: concave_3d),
            "Concave shapes that move: the bowl holds its balls, and the others hook into each other. Drag them."),
    ] },
    Topic { title: "Events and queries", entries: &[
        entry("filters", "Filters and sensors", builds!(events::filters), "Sensors light up, the plank is one-way, and blue balls pass the blue bar."),
        entry("shatter", "Impacts", builds!(3d: events::shatter), "A crate breaks up at an impact of 8 N s, and survives a gentler one."),
        entry("digging", "Digging", builds!(2d: events::digging), "Each hard hit names a cell of the grid, which is then emptied."),
        entry("queries", "Casts", builds!(events::queries), "Rays in gold, a ball cast in cyan, and the nearest loose point in magenta."),
        entry("preview", "Looking ahead", builds!(events::preview), "A copy of the simulation is stepped ahead. The ball keeps to that path, bounces and all."),
    ] },
    Topic { title: "Joints", entries: &[
        entry("joints", "Kinds of joint", builds!(joints::kinds), "Hinges, limits, motors, sliders, ropes and springs. Edit them in the Parts tab."),
        entry("bridge", "Bridge", builds!(joints::bridge), "Planks on hinges bear their load without coming apart."),
        entry("breaking", "Breaking", builds!(joints::breaking), "Ever heavier balls land, and each mount gives way at its own force."),
        entry("wall", "Brick wall", builds!(wall::wall), "Cannonballs break up 500 bricks. Each is welded to its neighbours, and the lowest to the ground."),
        entry("truss", "Truss bridge", builds!(truss::truss), "Rods are red where they pull and blue where they push. The diagonals change sign as the car passes."),
        entry("double-pendulum", "Double pendulum", builds!(joints::double_pendulum), "Two that start a hair apart soon disagree. The Plots tab shows that they keep their energy."),
        entry("machines", "Machines", builds!(machines::machines), "A motor turns gears, and a weight rocks a rack. Two boxes share a pulley, and a cart runs on a loop."),
        entry("ragdoll", "Rag dolls", builds!(joints::ragdoll), "Limbs with limits tumble down the stairs."),
    ] },
    Topic { title: "Characters and cars", entries: &[
        entry("character", "Character", builds!(characters::character), "Walk with the arrow keys, and jump with Space. It climbs stairs, rides the ferry and pushes boxes."),
        entry("top-down", "From above", builds!(2d: characters::top_down), "With no gravity, ground friction stops the crates. Walk with the arrow keys."),
        entry("figures", "Skinned figures", builds!(3d: characters::figures), "Three ragdolls with one animation. Drag them, or switch their modes in the Parts tab."),
        entry("car", "Car on joints", builds!(vehicles::car), "Its wheels are bodies. Drive with the arrow keys."),
        entry("vehicle", "Vehicle", builds!(3d: vehicles::vehicle), "It has tyres, an engine and gears. Drive with the arrow keys. Space is the hand brake."),
    ] },
    Topic { title: "Worlds", entries: &[
        entry("worlds", "Three worlds", builds!(worlds::worlds), "Each has its own gravity and its own clock. Choose one in the inspector, and pause it."),
        entry("far-away", "10,000 km away", builds!(worlds::far_away), "Dominoes 3 cm thick, at a distance where single precision counts in whole metres."),
        entry("level", "From a glTF file", builds!(3d: worlds::level), "The bodies, shapes, materials and hinge are all read from the file's physics extensions."),
    ] },
];
