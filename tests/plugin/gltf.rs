//! Physics from glTF files, which are written here from the specification.

use std::f32::consts::{FRAC_1_SQRT_2, PI};
use std::path::Path;

use bevy::asset::io::memory::{Dir, MemoryAssetReader};
use bevy::asset::io::{AssetSourceBuilder, AssetSourceId};
use bevy::gltf::{GltfLoaderSettings, GltfPlugin};
use bevy::mesh::MeshPlugin;
use bevy::world_serialization::WorldSerializationPlugin;
use bevy_torsa::gltf::{GltfLayers, GltfPhysicsWarning};
use serde_json::{Value, json};

use crate::game::*;

const BODIES: &str = "KHR_physics_rigid_bodies";
const SHAPES: &str = "KHR_implicit_shapes";

fn node(name: &str, [x, y]: [f32; 2], physics: Value) -> Value {
    json!({ "name": name, "translation": [x, y, 0], "extensions": { BODIES: physics } })
}

fn with(mut value: Value, key: &str, more: Value) -> Value {
    value[key] = more;
    value
}

fn shape(index: usize) -> Value {
    json!({ "geometry": { "shape": index } })
}

/// Shapes 0 and 1 are a floor, with its top half a metre up, and a ball. Mesh 0 is a closed cube of 1 m, and mesh 1
/// lacks a triangle of that.
fn file(nodes: Vec<Value>, lists: Value, more_shapes: Value) -> Value {
    let children: Vec<_> = nodes.iter().filter_map(|node| node["children"].as_array()).flatten().collect();
    let is_shown = |index: &usize| !children.contains(&&json!(index)) && nodes[*index]["name"] != "Hidden";
    let mut shapes = vec![json!({ "type": "box", "box": { "size": [99, 1, 99] } }), json!({ "type": "sphere" })];
    shapes.extend(more_shapes.as_array().into_iter().flatten().cloned());
    let indices = |count: u32| json!({ "bufferView": 1, "componentType": 5121, "count": count, "type": "SCALAR" });
    json!({
        "asset": { "version": "2.0" },
        "extensionsUsed": [BODIES, SHAPES],
        "extensions": { BODIES: lists, SHAPES: { "shapes": shapes } },
        "scenes": [{ "nodes": (0..nodes.len()).filter(is_shown).collect::<Vec<_>>() }],
        "nodes": nodes,
        "meshes": [
            { "primitives": [{ "attributes": { "POSITION": 0 }, "indices": 1 }] },
            { "primitives": [{ "attributes": { "POSITION": 0 }, "indices": 2 }] },
        ],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "count": 8, "type": "VEC3", "min": [-0.5, -0.5, -0.5], "max": [0.5, 0.5, 0.5] },
            indices(36),
            indices(33),
        ],
        "bufferViews": [{ "buffer": 0, "byteLength": 96 }, { "buffer": 0, "byteOffset": 96, "byteLength": 36 }],
        "buffers": [{ "uri": "cube.bin", "byteLength": 132 }],
    })
}

fn cube_bytes() -> Vec<u8> {
    let corners = (0..8).flat_map(|corner| [1, 2, 4].map(|bit| if corner & bit == 0 { -0.5f32 } else { 0.5 }));
    let faces: [[u8; 4]; 6] = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    corners.flat_map(f32::to_le_bytes).chain(faces.into_iter().flat_map(|[a, b, c, d]| [a, b, c, a, c, d])).collect()
}

#[derive(Deref, DerefMut)]
struct Level(Game<Dim3>);

impl Level {
    fn load(file: &Value, place: Transform) -> Self {
        let root = Dir::default();
        root.insert_asset_text(Path::new("level.gltf"), &file.to_string());
        root.insert_asset(Path::new("cube.bin"), cube_bytes());
        let mut game = Game::<Dim3>::with(default(), |app| {
            let source = AssetSourceBuilder::new(move || Box::new(MemoryAssetReader { root: root.clone() }));
            app.register_asset_source(AssetSourceId::Default, source);
            app.add_plugins((AssetPlugin::default(), WorldSerializationPlugin, MeshPlugin, GltfPlugin::default()));
            register_what_scenes_hold(app);
        });
        game.world_mut().resource_mut::<PhysicsTime>().paused = true;
        let validate = file.get("extensionsRequired").is_none();
        let assets = game.world().resource::<AssetServer>().clone();
        let handle = assets
            .load_builder()
            .with_settings(move |it: &mut GltfLoaderSettings| it.validate = validate)
            .load("level.gltf#Scene0");
        let scene = game.spawn((WorldAssetRoot(handle.clone()), place));
        while !game.edit(scene).contains::<Children>() {
            assert!(!assets.load_state(&handle).is_failed(), "{:?}", assets.load_state(&handle));
            game.update();
        }
        game.world_mut().resource_mut::<PhysicsTime>().paused = false;
        Self(game)
    }

    fn find(&mut self, name: &str) -> Entity {
        let mut names = self.world_mut().query::<(Entity, &Name)>();
        names.iter(self.world()).find(|entry| entry.1.as_str() == name).unwrap().0
    }

    fn part<C: Component + Clone>(&mut self, name: &str) -> C {
        let entity = self.find(name);
        self.get(entity)
    }

    fn place(&mut self, name: &str) -> Vec3 {
        self.part::<Position3d>(name).0
    }

    fn warnings(&mut self) -> Vec<(String, String)> {
        let mut warned = self.world_mut().query::<(&Name, &GltfPhysicsWarning)>();
        let mut all: Vec<_> = warned.iter(self.world()).map(|(name, it)| (name.to_string(), it.to_string())).collect();
        all.sort();
        all
    }

    fn assert_is_sound(&mut self) {
        assert_eq!((self.problems(), self.warnings()), (vec![], vec![]));
    }
}

/// Without the renderer's plugins, nothing else does.
fn register_what_scenes_hold(app: &mut App) {
    use bevy::camera::primitives::Aabb;
    use bevy::camera::visibility::VisibilityClass;
    use bevy::gltf::{GltfMaterialName, GltfMeshName, GltfSceneName};
    macro_rules! register {
        ($($type:ty),+) => {{ $(app.register_type::<$type>();)+ }};
    }
    register!(Transform, GlobalTransform, TransformTreeChanged, Name, ChildOf, Children, Mesh3d, Aabb);
    register!(Visibility, InheritedVisibility, ViewVisibility, VisibilityClass);
    register!(GltfMaterialName, GltfMeshName, GltfSceneName);
}

fn floor() -> Value {
    node("Floor", [0.0, -0.5], json!({ "collider": shape(0) }))
}

fn falling(name: &str, place: [f32; 2], collider: Value) -> Value {
    node(name, place, json!({ "motion": {}, "collider": collider }))
}

#[test]
fn shapes_have_their_sizes_wherever_the_file_lists_them() {
    let shapes = json!([
        { "type": "box", "box": { "size": [1, 2, 3] } },
        { "type": "capsule", "capsule": { "height": 2, "radiusBottom": 0.5, "radiusTop": 0.2 } },
        { "type": "cylinder", "cylinder": { "height": 2, "radiusBottom": 0, "radiusTop": 0.4 } },
        { "type": "capsule" },
        { "type": "plane" },
    ]);
    let expected = [
        Collider3d::sphere(0.5),
        Collider3d::cuboid(1.0, 2.0, 3.0),
        Collider3d::tapered_capsule(0.5, 0.2, 2.0),
        Collider3d::tapered_cylinder(0.0, 0.4, 2.0),
        Collider3d::capsule(0.25, 0.5),
        Collider3d::half_space(Vec3::Y),
    ];
    let nodes = (1..7).map(|index| node(&index.to_string(), [0.0; 2], json!({ "collider": shape(index) })));
    let plain = file(nodes.collect(), json!({}), shapes);
    let required = with(plain.clone(), "extensionsRequired", json!([BODIES, SHAPES]));
    let at_top =
        with(with(plain.clone(), "shapes", plain["extensions"][SHAPES]["shapes"].clone()), "extensions", json!({}));
    for file in [plain, required, at_top] {
        let mut level = Level::load(&file, default());
        assert_eq!([1, 2, 3, 4, 5, 6].map(|index| level.part::<Collider3d>(&index.to_string())), expected);
        level.assert_is_sound();
    }
}

#[test]
fn meshes_come_by_mesh_or_by_node_and_as_hulls() {
    let nodes = vec![
        floor(),
        falling("Mesh", [0.0, 1.0], json!({ "geometry": { "mesh": 0 } })),
        with(
            falling("Hull", [5.0, 2.0], json!({ "geometry": { "mesh": 1, "convexHull": true } })),
            "scale",
            json!([-2, 2, 2]),
        ),
        falling("Node", [10.0, 3.0], json!({ "geometry": { "node": 4 } })),
        json!({ "name": "Hidden", "translation": [9, 9, 9], "mesh": 0, "children": [5] }),
        json!({ "translation": [0, -1.5, 0], "scale": [3, 1, 3], "mesh": 0 }),
    ];
    let mut level = Level::load(&file(nodes, json!({}), json!([])), default());
    level.steps(128);
    for (name, height, volume) in [("Mesh", 0.5, 1.0), ("Hull", 1.0, 8.0), ("Node", 2.0, 10.0)] {
        assert_near!(level.place(name).y, height, 2e-3, name);
        assert_near!(level.part::<InverseMass>(name).0 * 1000.0 * volume, 1.0, 1e-3, name);
    }
    level.assert_is_sound();
}

#[test]
fn motion_is_given_along_the_nodes_axes_wherever_the_scene_is_put() {
    let motion = json!({
        "mass": 4, "centerOfMass": [0.1, 0, 0], "gravityFactor": 0,
        "inertiaDiagonal": [1, 2, 0], "inertiaOrientation": [0, 0, FRAC_1_SQRT_2, FRAC_1_SQRT_2],
        "linearVelocity": [2, 0, 0], "angularVelocity": [3, 0, 0],
    });
    let nodes = vec![
        with(
            node("Top", [0.0; 2], json!({ "motion": motion })),
            "rotation",
            json!([0, 0, FRAC_1_SQRT_2, FRAC_1_SQRT_2]),
        ),
        node("Lift", [5.0, 0.0], json!({ "motion": { "isKinematic": true, "linearVelocity": [0, 0, 1] } })),
    ];
    let mut level =
        Level::load(&file(nodes, json!({}), json!([])), Transform::from_rotation(Quat::from_rotation_x(0.5 * PI)));
    level.steps(64);
    assert_near!(level.place("Top"), Vec3::Z * 2.0, 1e-4);
    assert_near!(level.part::<AngularVelocity3d>("Top").0, Vec3::Z * 3.0, 1e-4);
    assert_near!(level.place("Lift"), vec3(5.0, -1.0, 0.0), 1e-4);
    assert_eq!(
        (level.part::<InverseMass>("Top").0, level.part::<ComputedCenterOfMass3d>("Top").0),
        (0.25, Vec3::X * 0.1)
    );
    assert_near!(level.part::<InverseInertia3d>("Top").0 * Vec3::ONE, vec3(0.5, 1.0, 0.0), 1e-4);
    level.assert_is_sound();
}

#[test]
fn materials_filters_and_triggers_act() {
    let lists = json!({
        "physicsMaterials": [
            { "staticFriction": 0.1, "dynamicFriction": 0.1, "frictionCombine": "minimum" },
            { "restitution": 1, "restitutionCombine": "average" },
        ],
        "collisionFilters": [
            { "collisionSystems": ["ground"] },
            { "collisionSystems": ["ghost"], "notCollideWithSystems": ["ground"] },
            { "collisionSystems": ["pickup"], "collideWithSystems": ["ghost"] },
        ],
    });
    let sliding =
        json!({ "motion": { "linearVelocity": [0, 0, 3] }, "collider": with(shape(2), "physicsMaterial", json!(0)) });
    let nodes = vec![
        node("Floor", [0.0, -0.5], json!({ "collider": with(shape(0), "collisionFilter", json!(0)) })),
        node("Puck", [0.0, 0.5], sliding),
        falling("Ball", [5.0, 0.5 + 0.5 * G * 0.75 * 0.75], with(shape(1), "physicsMaterial", json!(1))),
        falling("Ghost", [10.0, 0.5], with(shape(1), "collisionFilter", json!(1))),
        falling("Pickup", [15.0, 0.5], with(shape(1), "collisionFilter", json!(2))),
        node(
            "Gate",
            [10.0, -4.5],
            json!({ "collider": with(shape(1), "collisionFilter", json!(0)), "trigger": shape(2) }),
        ),
    ];
    let mut level = Level::load(&file(nodes, lists, json!([{ "type": "box" }])), default());
    level.steps(64);
    assert_near!(level.part::<Velocity3d>("Puck").z, 3.0 - 0.1 * G, 0.02);
    assert_near!(level.part::<Velocity3d>("Ball").y, G * (0.5 * 0.75 - 0.25), 0.1);
    ["Ghost", "Pickup"].into_iter().for_each(|name| assert_near!(level.place(name).y, 0.5 - 0.5 * G, 1e-3));
    let [gate, ghost] = ["Gate trigger", "Ghost"].map(|name| level.find(name));
    assert!(level.read(|physics| physics.touching(gate).any(|it| it == ghost)));
    assert_eq!(
        Some(level.get::<CollisionLayers>(ghost).member_of),
        level.world().resource::<GltfLayers>().layer("ghost")
    );
    level.assert_is_sound();
}

/// A ball of 2 kg, 1 m along x from a pivot, in a scene that is put elsewhere. Gives where it has got to from the pivot.
fn swing(limits: Value, drives: Value, gravity: Vec3, seconds: f32) -> (Vec3, Level) {
    let nodes = vec![
        node("Pivot", [0.0; 2], json!({ "joint": { "connectedNode": 2, "joint": 0 } })),
        with(node("Bob", [1.0, 0.0], json!({ "motion": { "mass": 2 }, "collider": shape(1) })), "children", json!([2])),
        json!({ "translation": [-1, 0, 0] }),
    ];
    let lists = json!({ "physicsJoints": [{ "limits": limits, "drives": drives }] });
    let mut level = Level::load(&file(nodes, lists, json!([])), at(20.0, 30.0));
    level.set_gravity(gravity);
    level.world_mut().resource_mut::<PhysicsSettings3d>().damping =
        if gravity == Vec3::ZERO { default() } else { Damping { linear: 3.0, angular: 3.0 } };
    level.steps((64.0 * seconds) as u32);
    (level.place("Bob") - vec3(20.0, 30.0, 0.0), level)
}

fn limit(kind: &str, axes: &[usize], min: f32, max: f32) -> Value {
    json!({ format!("{kind}Axes"): axes, "min": min, "max": max })
}

#[test]
fn limits_make_every_usual_joint() {
    let [pinned, unturning] = ["linear", "angular"].map(|kind| limit(kind, &[0, 1, 2], 0.0, 0.0));
    let turned = |axis: Vec3, angle: f32| Quat::from_axis_angle(axis, angle) * Vec3::X;
    let on_rail = |axis: usize| [unturning.clone(), limit("linear", &[0, 3 - axis], 0.0, 0.0)];
    let cases = [
        (json!([pinned, unturning]), Vec3::X),
        (
            json!([pinned, limit("angular", &[0, 1], 0.0, 0.0), limit("angular", &[2], -0.3, 1.0)]),
            turned(Vec3::Z, -0.3),
        ),
        (json!([pinned, limit("angular", &[0, 2], 0.0, 0.0), limit("angular", &[1], -1.0, 0.4)]), turned(Vec3::Y, 0.4)),
        (json!([pinned, limit("angular", &[1, 2], 0.0, 0.5)]), turned(vec3(0.0, 1.0, -1.0).normalize(), 0.5)),
        (json!([pinned]), vec3(0.0, -1.0, -1.0).normalize()),
        (json!([on_rail(1)[0], on_rail(1)[1], limit("linear", &[1], -0.7, 0.1)]), vec3(1.0, -0.7, 0.0)),
        (
            json!([on_rail(2)[0], on_rail(2)[1], with(limit("linear", &[2], -0.2, 0.2), "stiffness", json!(100))]),
            vec3(1.0, 0.0, -0.3),
        ),
        (json!([unturning, limit("linear", &[0, 1, 2], 0.0, 2.0)]), Vec3::X + vec3(0.0, -2.0, -2.0) * FRAC_1_SQRT_2),
    ];
    for (limits, expected) in cases {
        let (place, mut level) = swing(limits.clone(), json!([]), vec3(0.0, -5.0, -5.0), 8.0);
        assert_near!(place, expected, 5e-3, limits.to_string());
        level.assert_is_sound();
    }
}

#[test]
fn drives_follow_their_equation() {
    let rail = json!([limit("angular", &[0, 1, 2], 0.0, 0.0), limit("linear", &[0, 2], 0.0, 0.0)]);
    let drive = |mode: &str, more: &[(&str, f32)]| {
        let plain = json!({ "type": "linear", "mode": mode, "axis": 1 });
        json!([more.iter().fold(plain, |drive, &(key, value)| with(drive, key, json!(value)))])
    };
    let spring = [("positionTarget", 1.0), ("stiffness", 50.0), ("velocityTarget", 0.5), ("damping", 10.0)];
    let cases = [
        (drive("force", &spring), -5.0, 6.0, 1.0 + (5.0 - 10.0) / 50.0),
        (drive("acceleration", &spring), -5.0, 6.0, 1.0 + (5.0 - 5.0) / 50.0),
        // x = v (t - τ (1 - exp(-t / τ))), with τ = m / damping.
        (drive("force", &[("velocityTarget", 3.0), ("damping", 2.0)]), 0.0, 1.0, 3.0 * (-1f32).exp()),
        (drive("acceleration", &[("velocityTarget", 3.0), ("damping", 1e3), ("maxForce", 4.0)]), 0.0, 1.0, 1.0),
    ];
    for (drives, gravity, seconds, height) in cases {
        let (place, mut level) = swing(rail.clone(), drives.clone(), Vec3::Y * gravity, seconds);
        assert_near!(place, vec3(1.0, height, 0.0), 0.02, drives.to_string());
        level.assert_is_sound();
    }
}

#[test]
fn what_is_wrong_or_not_supported_gets_one_warning_and_the_rest_loads() {
    let nodes = vec![
        floor(),
        falling("Sound", [0.0, 1.0], shape(1)),
        falling("A", [5.0, 1.0], json!({ "geometry": { "mesh": 1 }, "physicsMaterial": 7 })),
        node("B", [0.0; 2], json!({ "collider": shape(2) })),
        node("C", [0.0; 2], json!({ "collider": shape(3) })),
        node("D", [0.0; 2], json!({ "motion": { "mass": "heavy" } })),
        node(
            "E",
            [0.0; 2],
            json!({ "joint": { "connectedNode": 99, "joint": 0 }, "trigger": { "geometry": { "mesh": 9 } } }),
        ),
        node("F", [0.0; 2], json!({ "joint": { "connectedNode": 1, "joint": 0 } })),
    ];
    let lists = json!({ "physicsJoints": [{ "limits": [limit("linear", &[3], 0.0, 0.0)] }] });
    let shapes = json!([{ "type": "torus" }, { "type": "sphere", "sphere": { "radius": -1 } }]);
    let mut level = Level::load(&file(nodes, lists, shapes), default());
    level.steps(64);
    let expected: [&[&str]; 6] = [
        &["hull", "not closed", "physicsMaterials[7]"],
        &["torus"],
        &["radius"],
        &["heavy"],
        &["99", "meshes[9]"],
        &["axis 3"],
    ];
    let warnings = level.warnings();
    assert_eq!(warnings.iter().map(|it| &*it.0).collect::<String>(), "ABCDEF");
    warnings
        .iter()
        .zip(expected)
        .for_each(|(found, words)| assert!(words.iter().all(|it| found.1.contains(it)), "{found:?}"));
    ["Sound", "A"].into_iter().for_each(|name| assert_near!(level.place(name).y, 0.5, 2e-3));
    assert_eq!(level.problems(), []);
}
