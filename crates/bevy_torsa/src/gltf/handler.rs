//! What is gathered from a file while Bevy's loader goes through it.

use std::collections::{BTreeMap, HashMap, HashSet};

use bevy::asset::LoadContext;
use bevy::gltf::GltfLoaderSettings;
use bevy::gltf::extensions::{ErasedGltfExtensionHandler, GltfExtensionHandler};
use bevy::mesh::MeshVertexAttribute;
use bevy::prelude::*;
use serde_json::Value;

use super::geometry::Geometries;
use super::scene::SceneBuilder;
use super::schema::{BODIES, SHAPES};
use super::{GltfLayers, GltfPhysicsWarning};

/// The loader's handler for the physics extensions. Bevy clones it for each file.
#[derive(Clone)]
pub struct Handler {
    assets: AssetServer,
    layers: GltfLayers,
    /// The file's physics, or `None` if it has none.
    file: Option<PhysicsFile>,
    /// The entities of the current scene, by node index.
    entities: BTreeMap<usize, Entity>,
    /// The nodes that have been warned about. A node may be in several scenes, and is logged only once.
    warned: HashSet<usize>,
}

#[derive(Clone)]
pub struct PhysicsFile {
    /// The extension's lists of materials, filters and joints.
    pub lists: Value,
    /// What the extension says of each node.
    pub nodes: HashMap<usize, Value>,
    pub animated: HashSet<usize>,
    pub geometries: Geometries,
}

impl Handler {
    pub fn new(assets: AssetServer, layers: GltfLayers) -> Self {
        Self { assets, layers, file: None, entities: default(), warned: default() }
    }

    /// Reads the file's JSON again. glTF 2.1 lists its shapes at the top, under a key that Bevy's parser drops.
    ///
    /// The loader's own way to read would make the file depend on itself. The web cannot wait for a read.
    fn read_again(&self, context: &LoadContext) -> Option<Value> {
        let path = Some(context.path()).filter(|_| !cfg!(target_family = "wasm"))?;
        let mut bytes = Vec::new();
        bevy::tasks::block_on(async {
            let mut reader = self.assets.get_source(path.source()).ok()?.reader().read(path.path()).await.ok()?;
            reader.read_to_end(&mut bytes).await.ok()
        })?;
        serde_json::from_slice(gltf::Glb::from_slice(&bytes).as_ref().map_or(&bytes[..], |glb| &glb.json)).ok()
    }
}

impl GltfExtensionHandler for Handler {
    fn dyn_clone(&self) -> Box<dyn ErasedGltfExtensionHandler> {
        Box::new(self.clone())
    }

    fn on_root(&mut self, context: &mut LoadContext, gltf: &gltf::Gltf, _: &GltfLoaderSettings) {
        let nodes: HashMap<_, _> =
            gltf.nodes().filter_map(|it| Some((it.index(), it.extension_value(BODIES)?.clone()))).collect();
        if nodes.is_empty() {
            return;
        }
        let at_top = || self.read_again(context).map(|mut root| serde_json::json!({ "shapes": root["shapes"].take() }));
        let shapes = gltf.extension_value(SHAPES).cloned().or_else(at_top).unwrap_or_default();
        let channels = gltf.as_json().animations.iter().flat_map(|animation| &animation.channels);
        self.file = Some(PhysicsFile {
            lists: gltf.extension_value(BODIES).cloned().unwrap_or_default(),
            animated: channels.map(|channel| channel.target.node.value()).collect(),
            geometries: Geometries::new(gltf, shapes, nodes.values()),
            nodes,
        });
    }

    async fn on_gltf_primitive(
        &mut self,
        _: &mut LoadContext<'_>,
        _: &gltf::Gltf,
        mesh: &gltf::Mesh<'_>,
        primitive: &gltf::Primitive<'_>,
        buffers: &[Vec<u8>],
        _: &bevy::platform::collections::HashMap<Box<str>, MeshVertexAttribute>,
        _: bool,
        _: bool,
        _: &mut Option<Mesh>,
    ) {
        if let Some(file) = &mut self.file {
            file.geometries.add_primitive(mesh.index(), primitive, buffers);
        }
    }

    fn on_gltf_node(&mut self, _: &mut LoadContext, node: &gltf::Node, entity: &mut EntityWorldMut) {
        self.entities.insert(node.index(), entity.id());
    }

    fn on_scene_completed(&mut self, context: &mut LoadContext, _: &gltf::Scene, root: Entity, world: &mut World) {
        let entities = std::mem::take(&mut self.entities);
        let Some(file) = &mut self.file else { return };
        let builder = SceneBuilder { file, layers: &self.layers, entities: &entities, root, world, faults: default() };
        for (node, faults) in builder.build() {
            let mut entity = world.entity_mut(entities[&node]);
            let warning = faults.join("; ");
            if self.warned.insert(node) {
                let name = entity.get::<Name>().map_or("", Name::as_str);
                warn!("physics of node {node}, {name:?}, in {}: {warning}", context.path());
            }
            entity.insert(GltfPhysicsWarning(warning));
        }
    }
}
