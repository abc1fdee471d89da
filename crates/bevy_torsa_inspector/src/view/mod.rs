//! What the inspector draws and does in the game's own view.

pub mod coloring;
pub mod paths;
pub mod pointer;

use bevy::prelude::*;
use bevy_torsa::engine::{Body, World};

use crate::inspected::Inspected;

/// The maximum number of one body's colliders that are outlined.
const MOST_OUTLINED: usize = 64;

fn outline<D: Inspected>(gizmos: &mut Gizmos, engine: &World<D>, body: &Body<D>, color: Color) {
    for placed in body.colliders().iter().take(MOST_OUTLINED).filter_map(|&id| engine.queries().placed(id)) {
        let place = |point| D::lift(placed.pose().transform_point(point), 0.0);
        placed.shape().outline(|start, end| gizmos.line(place(start), place(end), color));
    }
}
