//! The engine's behaviour, against closed-form mechanics and against `parry`.

#![cfg(all(feature = "2d", feature = "3d"))]

#[macro_use]
mod macros;

mod blasts;
mod bodies;
mod body_options;
mod bounces;
mod buried;
mod busy;
mod chains;
mod characters;
mod contacts;
mod crowds;
mod depths;
mod determinism;
mod far_away;
mod filled_meshes;
mod fluids;
mod geometry;
mod hulls;
mod integrators;
mod islands;
mod joints;
mod lab;
mod laws;
mod levels;
mod machines;
mod many_parts;
mod one_way;
mod outlines;
mod parts;
mod pitfalls;
mod splits;
mod springs;
mod stacks;
mod tapered;
mod teleports;
mod tension;
mod top_down;
mod vehicles;
mod welds;
