//! Captures a running world as a layout.

use std::collections::HashMap;

use bevy::utils::default;
use torsa::{Character, Dim2, Dim3, Dimension, ForceField, JointAxis, JointKind, World};

use crate::file::{Header, check_body_count};
use crate::layout::{BodyLayout, JointLayout, Layout};
use crate::{Contents, Scene, SceneColor, SceneError};

impl Scene {
    /// Captures the current state of a 2D world, as a scene that runs for `steps` steps at `hz` steps per second.
    ///
    /// The engine knows nothing of characters, disabled bodies or other worlds, so in Bevy prefer
    /// [`capture_app_2d`](Self::capture_app_2d). Force fields and waves that are Rust code are left out. A world that a
    /// file could not hold gives an error.
    ///
    /// ```
    /// # use torsa_scene::Scene;
    /// let json = Scene::capture_2d(&torsa::World::default(), 64.0, 640)?.to_json();
    /// assert_eq!(Scene::parse(json.as_bytes())?.steps(), 640);
    /// # Ok::<(), torsa_scene::SceneError>(())
    /// ```
    pub fn capture_2d(world: &World<Dim2>, hz: f64, steps: u64) -> Result<Self, SceneError> {
        Header { version: None, dimension: 2, hz, steps, view: None }.check()?;
        Ok(Self { hz, steps, view: None, contents: Contents::Plane(Layout::capture(world, |_| default(), |_| None)?) })
    }

    /// Captures a 3D world, as [`capture_2d`](Self::capture_2d) does a 2D one.
    pub fn capture_3d(world: &World<Dim3>, hz: f64, steps: u64) -> Result<Self, SceneError> {
        Header { version: None, dimension: 3, hz, steps, view: None }.check()?;
        Ok(Self { hz, steps, view: None, contents: Contents::Space(Layout::capture(world, |_| default(), |_| None)?) })
    }
}

/// The properties of a body that the engine does not store.
#[derive(Default)]
pub struct Extras<D: Dimension> {
    pub character: Option<Character<D>>,
    pub is_disabled: bool,
}

impl<D: Dimension> Layout<D> {
    /// Captures a world. Given a tag, `extras` and `color` return what the engine lacks for a body and for a collider.
    pub(crate) fn capture(
        world: &World<D>,
        extras: impl Fn(u64) -> Extras<D>,
        color: impl Fn(u64) -> Option<SceneColor>,
    ) -> Result<Self, SceneError> {
        let mut bodies: Vec<_> = world.bodies().collect();
        check_body_count(bodies.len())?;
        bodies.sort_unstable_by_key(|entry| entry.0);
        let places: HashMap<_, _> = bodies.iter().enumerate().map(|(place, entry)| (entry.0, place)).collect();
        let layouts = bodies.iter().map(|&(id, body)| BodyLayout {
            options: *body.options(),
            pose: body.pose(),
            velocity: body.velocity(),
            angular_velocity: body.angular_velocity(),
            mass: body.mass_override(),
            colliders: body.colliders().iter().filter_map(|&id| Some(world.collider(id)?.options().clone())).collect(),
            colors: body.colliders().iter().filter_map(|&id| Some(color(world.collider(id)?.tag()))).collect(),
            has_own_collider: false,
            character: None,
            is_disabled: false,
            vehicle: world.vehicle(id).map(|vehicle| Box::new((vehicle.options().clone(), vehicle.controls()))),
        });
        let mut joints: Vec<_> = world.joints().collect();
        joints.sort_unstable_by_key(|entry| entry.0);
        let joints = joints.into_iter().filter_map(|(id, joint)| {
            let (first, second) = world.joint_bodies(id)?;
            let (bodies, options) = ((first.map(|first| places[&first]), places[&second]), joint.options().clone());
            // A hinge with limits always stores its turn count, since the limits could otherwise imply a different
            // turn.
            let has_limits = matches!(options.kind, JointKind::Hinge(JointAxis { limits: Some(_), .. }));
            Some(JointLayout { bodies, options, turns: joint.turns().filter(|&turns| turns != 0 || has_limits) })
        });
        let fields = world
            .fields()
            .map(|(_, field, ids)| (field.clone(), ids.map(|ids| ids.iter().map(|id| places[id]).collect::<Vec<_>>())));
        let is_storable = |(field, bodies): &(ForceField<D>, Option<Vec<usize>>)| match field {
            ForceField::Custom(_) => false,
            ForceField::Spring { anchor: None, .. } => bodies.as_ref().is_some_and(|ends| ends.len() == 2),
            _ => true,
        };
        let mut layout = Self {
            settings: *world.settings(),
            bodies: layouts.collect(),
            joints: joints.collect(),
            fields: fields.filter(is_storable).collect(),
            fluids: world
                .fluids()
                .map(|(_, it)| (it.clone(), it.carrier.and_then(|id| places.get(&id).copied())))
                .collect(),
            explosions: Vec::new(),
            worlds: Vec::new(),
        };
        layout.fluids.iter_mut().for_each(|(fluid, _)| (fluid.waves, fluid.carrier) = (None, None));
        // A mass that was set directly is detected by rebuilding the world: the colliders and the override do not give
        // it.
        let (copy, ids) = layout.build()?;
        for ((layout, (_, body)), id) in layout.bodies.iter_mut().zip(bodies).zip(ids) {
            let Extras { character, is_disabled } = extras(body.tag());
            (layout.character, layout.is_disabled) = (character.map(Box::new), is_disabled);
            if character.is_none() && copy.body(id).is_some_and(|copy| copy.inverse_mass() != body.inverse_mass()) {
                layout.mass = body.inverse_mass().to_override();
            }
        }
        Ok(layout)
    }
}
