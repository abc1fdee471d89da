//! Machines: joints whose coordinates depend on more than the relative pose of their two frames.

use super::gear::Gear;
use super::path::{JointPath, PathPlace};
use super::{Joint, JointKind};
use crate::base::JointId;
use crate::math::{Dimension, PrecisePoint, Rotation, Spatial};
use crate::model::{Body, Model};

/// The state that a machine keeps from step to step.
#[derive(Clone, Debug)]
pub enum Machine<D: Dimension> {
    Gear(Gear<D>),
    Pulley,
    /// A path joint, with the path's parameter at the start of the step, once that is known.
    Path(Option<f32>),
}

/// A body's motion since the step began.
#[derive(Clone, Copy)]
pub struct Moved<D: Dimension> {
    /// The translation of the centre of mass, and the sum of the rotations.
    pub motion: Spatial<D>,
    pub rotation: D::Rotation,
}

impl<D: Dimension> Moved<D> {
    pub fn not_yet(body: &Body<D>) -> Self {
        Self { motion: Spatial::ZERO, rotation: body.rotation }
    }

    /// The lever arm, along the world's axes, from the body's centre of mass to a point given in its frame.
    pub fn arm(&self, body: &Body<D>, point: D::Vector) -> D::Vector {
        self.rotation.rotate(point - body.design.mass.center)
    }
}

impl<D: Dimension> Machine<D> {
    pub fn of(kind: &JointKind<D>) -> Option<Self> {
        match kind {
            JointKind::Gear { .. } | JointKind::RackAndPinion { .. } => Some(Self::Gear(Gear::default())),
            JointKind::Pulley { .. } => Some(Self::Pulley),
            JointKind::Path { .. } => Some(Self::Path(None)),
            JointKind::Fixed
            | JointKind::Hinge(_)
            | JointKind::Slider(_)
            | JointKind::Distance(_)
            | JointKind::Wheel(_)
            | JointKind::Ball { .. }
            | JointKind::Generic(_) => None,
        }
    }

    /// Whether a machine's state survives an edit from `old` to `new`.
    pub fn is_kept(old: &JointKind<D>, new: &JointKind<D>) -> bool {
        match (old, new) {
            (JointKind::Path { path: old, .. }, JointKind::Path { path: new, .. }) => old == new,
            _ => std::mem::discriminant(old) == std::mem::discriminant(new),
        }
    }

    /// Resets the state after a teleport.
    pub fn restart(&mut self) {
        match self {
            Self::Gear(gear) => gear.restart(),
            Self::Pulley => {}
            Self::Path(parameter) => *parameter = None,
        }
    }
}

impl<D: Dimension> Joint<D> {
    /// The place on the path that is nearest to the second anchor, along the world's axes.
    pub(crate) fn place_on(&self, path: &JointPath<D>, bodies: [&Body<D>; 2], moved: &[Moved<D>; 2]) -> PathPlace<D> {
        let [path_frame, own_frame] = self.options.frames;
        let rotation = moved[0].rotation.compose(path_frame.rotation);
        let near = (moved[1].motion - moved[0].motion).linear + moved[1].arm(bodies[1], own_frame.position);
        let way_from = |knot: D::Vector| {
            let knot = bodies[0].center + moved[0].arm(bodies[0], path_frame.transform_point(knot));
            rotation.unrotate((bodies[1].center - knot) + near)
        };
        let start = if let Some(&Machine::Path(parameter)) = self.machine.as_deref() { parameter } else { None };
        let place = path.nearest(start, way_from);
        PathPlace {
            separation: rotation.rotate(place.separation),
            rotation: rotation.compose(place.rotation),
            curvature: rotation.rotate_angular(place.curvature),
            ..place
        }
    }

    /// The vectors from each wheel of a pulley to its anchor.
    pub(crate) fn ropes(&self, wheels: [D::Vector; 2], bodies: [&Body<D>; 2], moved: &[Moved<D>; 2]) -> [D::Vector; 2] {
        [0, 1].map(|side| {
            let near = moved[side].motion.linear + moved[side].arm(bodies[side], self.options.frames[side].position);
            (bodies[side].center - PrecisePoint::new(wheels[side])) + near
        })
    }
}

impl<D: Dimension> Model<D> {
    /// Updates the list of machines after a joint has been added, changed or removed.
    pub fn list_machine(&mut self, id: JointId) {
        let is_machine = self.joints.get(id).is_some_and(|joint| joint.machine.is_some());
        match self.machines.binary_search(&id) {
            Ok(place) if !is_machine => _ = self.machines.remove(place),
            Err(place) if is_machine => self.machines.insert(place, id),
            _ => {}
        }
    }

    /// Updates the state of the awake machines for the start of the step.
    pub fn prepare_machines(&mut self) {
        for &id in &self.machines {
            let joint = &self.joints[id];
            let next = match (joint.machine.as_deref(), &joint.options.kind) {
                _ if !self.joints.is_awake(id) => continue,
                (Some(Machine::Gear(gear)), _) => Machine::Gear(self.next_gear(joint, gear)),
                (_, JointKind::Path { path, .. }) => {
                    let bodies = joint.bodies.map(|id| &self.bodies[id]);
                    Machine::Path(Some(joint.place_on(path, bodies, &bodies.map(Moved::not_yet)).parameter))
                }
                _ => continue,
            };
            if let Some(machine) = &mut self.joints[id].machine {
                **machine = next;
            }
        }
    }
}
