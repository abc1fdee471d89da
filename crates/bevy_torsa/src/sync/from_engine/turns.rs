//! Keeping the whole turns of hinges current in their components, so that a saved game has them.

use bevy::prelude::*;

use crate::Space;
use crate::components::internal::JointComponent;
use crate::sync::State;

pub fn write_turns<D: Space>(state: Res<State<D>>, mut joints: Query<&mut D::Joint>) {
    for (_, turned) in state.worlds.iter().flat_map(|world| world.engine.turned_joints()) {
        if let Ok(mut joint) = joints.get_mut(Entity::from_bits(turned.tag())) {
            *joint.bypass_change_detection().turns_mut() = turned.turns();
        }
    }
}
