//! Keeps `Sleeping` and `Touching` up to date on the entities that ask for them.

use bevy::prelude::*;

use crate::body::{ReportsSleep, Sleeping};
use crate::collision::Touching;
use crate::{Physics, Space};

pub fn write_sleep<D: Space>(
    physics: Physics<D>,
    sleepers: Query<
        (Entity, Has<ReportsSleep>, Has<Sleeping>),
        (With<D::RigidBody>, Or<(With<ReportsSleep>, With<Sleeping>)>),
    >,

    mut commands: Commands,
) {
    for (entity, reports, is_marked) in &sleepers {
        match (reports && physics.is_sleeping(entity), is_marked) {
            (true, false) => _ = commands.entity(entity).try_insert(Sleeping),
            (false, true) => _ = commands.entity(entity).try_remove::<Sleeping>(),
            _ => {}
        }
    }
}

pub fn write_touching<D: Space>(
    physics: Physics<D>,
    mut touchers: Query<(Entity, &mut Touching), Or<(With<D::RigidBody>, With<D::Collider>)>>,
    mut touched: Local<Vec<Entity>>,
) {
    for (entity, mut touching) in &mut touchers {
        touched.clear();
        touched.extend(physics.touching(entity));
        physics.state.in_order(&mut touched);
        if touching.0 != *touched {
            touching.0.clone_from(&touched);
        }
    }
}
