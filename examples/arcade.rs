//! Helpers for the small 2D games: meshes that match their colliders, and a headless app for tests.

use bevy::asset::RenderAssetUsages;
use bevy::ecs::system::SystemParam;
use bevy::mesh::PrimitiveTopology;
use bevy::prelude::*;
use bevy_torsa::prelude::*;

#[derive(SystemParam)]
pub struct Painter<'w> {
    meshes: ResMut<'w, Assets<Mesh>>,
    materials: ResMut<'w, Assets<ColorMaterial>>,
}

impl Painter<'_> {
    /// Returns a mesh and a material that draw a collider.
    pub fn picture(&mut self, collider: &Collider2d, color: Color) -> (Mesh2d, MeshMaterial2d<ColorMaterial>) {
        let mut corners = Vec::new();
        collider.triangles(|triangle| corners.extend(triangle.map(|corner| corner.extend(0.0))));
        let mesh = Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default());
        let mesh = mesh.with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, corners);
        (Mesh2d(self.meshes.add(mesh)), MeshMaterial2d(self.materials.add(color)))
    }

    /// Bundles a collider with the mesh and material that draw it.
    pub fn solid(&mut self, collider: Collider2d, color: Color) -> impl Bundle + Clone + use<> {
        (self.picture(&collider, color), collider)
    }
}

/// A game without a window, in which each update is one fixed step.
#[cfg(test)]
pub struct Headless(pub App);

#[cfg(test)]
impl Headless {
    pub fn new(game: fn(&mut App)) -> Self {
        let mut app = App::new();
        app.add_plugins((MinimalPlugins, AssetPlugin::default(), game))
            .init_asset::<Mesh>()
            .init_asset::<ColorMaterial>();
        app.init_resource::<ButtonInput<KeyCode>>().insert_resource(bevy::time::TimeUpdateStrategy::FixedTimesteps(1));
        app.finish();
        app.update();
        Self(app)
    }

    /// Runs the game for `steps` steps with only these keys held down.
    pub fn play(&mut self, keys: &[KeyCode], steps: u32) {
        let mut input = self.0.world_mut().resource_mut::<ButtonInput<KeyCode>>();
        input.reset_all();
        keys.iter().for_each(|&key| input.press(key));
        (0..steps).for_each(|_| self.0.update());
        let problems = self.0.world().resource::<PhysicsProblems>();
        assert_eq!(problems.iter().chain(problems.warnings()).next(), None);
    }

    /// Returns the positions of all entities that have the component `C`.
    pub fn positions<C: Component>(&mut self) -> Vec<Vec2> {
        let world = self.0.world_mut();
        world.query_filtered::<&Position2d, With<C>>().iter(world).map(|position| position.0).collect()
    }
}
