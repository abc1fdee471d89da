use bevy::prelude::*;
use bevy_torsa::prelude::*;

const TILE: f32 = 16.0;
const MAP: [&str; 3] = [
    "#..............#",
    "#..............#",
    "################",
];

// The lower left corner of the map is at the entity's origin.
fn spawn_map(mut commands: Commands) {
    let rows = MAP.iter().rev().zip(0..);
    let tiles = rows.flat_map(|(row, y)| row.chars().zip(0..).map(move |(tile, x)| (tile, IVec2::new(x, y))));
    commands.spawn(Collider2d::grid(Vec2::splat(TILE), tiles.filter(|tile| tile.0 == '#').map(|tile| tile.1)));
}

fn dig(In(tile): In<IVec2>, mut map: Single<&mut Collider2d, Without<RigidBody2d>>) -> Result {
    map.set_cell(tile, false)?;
    Ok(())
}
