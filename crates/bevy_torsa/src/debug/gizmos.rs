//! Drawing what physics sees.

use bevy::color::palettes::css;
use bevy::ecs::schedule::InternedScheduleLabel;
use bevy::gizmos::GizmoPlugin;
use bevy::prelude::*;
use torsa::{BodyKind, JointAxis, JointKind, Linear, Pose, Rotation};

use crate::sync::State;
use crate::{PhysicsSystems, Space};

/// m, from the middle of a cross to each tip.
const CROSS_ARM: f32 = 0.06;
/// m, of a contact's normal.
const NORMAL_LENGTH: f32 = 0.25;
/// m, of the arcs that show limits and spin.
const ARC_RADIUS: f32 = 0.3;
const ARC_SEGMENTS: u8 = 24;
/// rad. The arrow of a faster spin takes a wider circle, so that it never meets its tail.
const LONGEST_CURL: f32 = 5.0;
/// The most that a curled arrow's tip takes of its radius.
const TIP_SHARE_OF_RADIUS: f32 = 0.4;
/// The most that it takes of its length.
const TIP_SHARE_OF_LENGTH: f32 = 0.5;
/// m of arrow for each m/s or rad/s.
const SPEED_SCALE: f32 = 0.1;
/// m of line for each N.
const FORCE_SCALE: f32 = 0.01;

// A joint's coordinates, numbered as the axes of a generic joint are.
const ALONG_X: usize = 0;
const ALONG_Y: usize = 1;
const ABOUT_Y: usize = 4;
const ABOUT_Z: usize = 5;
const COORDINATES: usize = 6;

/// Which gizmos are drawn. By default none is.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_torsa::prelude::*;
/// App::new().insert_resource(PhysicsGizmos::outlines());
/// ```
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[type_path = "bevy_torsa"]
#[reflect(Resource, Default, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PhysicsGizmos {
    /// Outlines: orange if awake, blue if asleep, violet if kinematic, grey if static and green for a sensor.
    pub colliders: bool,
    /// A white cross.
    pub centers_of_mass: bool,
    /// A green arrow, 0.1 m long for each m/s.
    pub velocities: bool,
    /// A red arrow, 0.1 m long for each rad/s. In 2D it curls around the centre of mass.
    pub angular_velocities: bool,
    /// A yellow line from each force's point of application, 0.01 m long for each newton.
    pub forces: bool,
    /// Points and normals, in cyan.
    pub contacts: bool,
    /// A box along the world's axes around each collider.
    pub bounding_boxes: bool,
    /// Anchors in magenta, and limits in gold.
    pub joints: bool,
}

impl PhysicsGizmos {
    /// Colliders and joints.
    pub fn outlines() -> Self {
        Self { colliders: true, joints: true, ..default() }
    }
}

pub fn add<D: Space>(app: &mut App, schedule: InternedScheduleLabel) {
    if app.is_plugin_added::<GizmoPlugin>() {
        let draw = (draw_colliders::<D>, draw_bodies::<D>, draw_contacts::<D>, draw_joints::<D>).chain();
        app.add_systems(
            schedule,
            draw.in_set(PhysicsSystems::DebugDraw).run_if(|shown: Res<PhysicsGizmos>| *shown != default()),
        );
    }
}

/// Draws in either dimension.
struct Pen<'a, 'w, 's, D: Space> {
    gizmos: &'a mut Gizmos<'w, 's>,
    state: &'a State<D>,
}

impl<D: Space> Pen<'_, '_, '_, D> {
    fn metre(&self) -> f32 {
        self.state.engine.settings().length_unit
    }

    fn line(&mut self, start: D::Vector, end: D::Vector, color: Srgba) {
        self.gizmos.line(D::lift(start, 0.0), D::lift(end, 0.0), color);
    }

    fn arrow(&mut self, start: D::Vector, span: D::Vector, color: Srgba) {
        let (start, end) = (D::lift(start, 0.0), D::lift(start + span, 0.0));
        match D::AXES {
            _ if start == end => {}
            2 => _ = self.gizmos.arrow_2d(start.truncate(), end.truncate(), color),
            _ => _ = self.gizmos.arrow(start, end, color),
        }
    }

    fn cross(&mut self, at: D::Vector, color: Srgba) {
        for axis in 0..D::AXES {
            let arm = D::Vector::axis(axis) * (CROSS_ARM * self.metre());
            self.line(at - arm, at + arm, color);
        }
    }

    /// The path of `arm` as it turns about `axis` through a range of angles. Returns its last stretch.
    fn arc(
        &mut self,
        center: D::Vector,
        arm: D::Vector,
        axis: D::Angular,
        [from, to]: [f32; 2],
        color: Srgba,
    ) -> [D::Vector; 2] {
        let point = |i: u8| {
            center + D::Rotation::exp(axis * (from + (to - from) * f32::from(i) / f32::from(ARC_SEGMENTS))).rotate(arm)
        };
        (0..ARC_SEGMENTS).for_each(|i| self.line(point(i), point(i + 1), color));
        [point(ARC_SEGMENTS - 2), point(ARC_SEGMENTS)]
    }

    fn limits(&mut self, frame: &Pose<D>, axis: &JointAxis, index: usize) {
        let Some([min, max]) = axis.limits.filter(|[min, max]| min < max && (max - min).is_finite()) else { return };
        let along = |i: usize| frame.rotation.rotate(D::Vector::axis(i));
        if index < D::AXES {
            self.line(frame.position + along(index) * min, frame.position + along(index) * max, css::GOLD);
        } else if index >= COORDINATES - D::Angular::LEN {
            let spin = frame.rotation.rotate_angular(D::Angular::axis(index + D::Angular::LEN - COORDINATES));
            let arm = along((index + 1) % 3) * (ARC_RADIUS * self.metre());
            self.arc(frame.position, arm, spin, [min, max], css::GOLD);
            for angle in [min, max] {
                self.line(frame.position, frame.position + D::Rotation::exp(spin * angle).rotate(arm), css::GOLD);
            }
        }
    }
}

fn draw_colliders<D: Space>(mut gizmos: Gizmos, state: Res<State<D>>, shown: Res<PhysicsGizmos>) {
    let mut pen = Pen { gizmos: &mut gizmos, state: &state };
    let engine = &state.engine;
    for (id, collider) in engine.colliders().take_while(|_| shown.colliders || shown.bounding_boxes) {
        let (Some(pose), Some(body)) = (engine.collider_pose(id), engine.body(collider.body())) else { continue };
        let color = match body.options().kind {
            _ if collider.options().sensor => css::LIGHT_GREEN,
            BodyKind::Static => css::SILVER,
            BodyKind::Kinematic => css::VIOLET,
            BodyKind::Dynamic if engine.is_awake(collider.body()) => css::ORANGE,
            BodyKind::Dynamic => css::CORNFLOWER_BLUE,
        };
        if shown.colliders {
            collider
                .options()
                .shape
                .outline(|start, end| pen.line(pose.transform_point(start), pose.transform_point(end), color));
        }
        if let Some(bounds) = engine.collider_bounds(id).filter(|_| shown.bounding_boxes) {
            let corner = |bits: usize| {
                D::Vector::from_fn(|i| if bits >> i & 1 == 0 { bounds.min.at(i) } else { bounds.max.at(i) })
            };
            let edges = (0..1 << D::AXES).flat_map(|from| (0..D::AXES).map(move |axis| (from, from | 1 << axis)));
            edges
                .filter(|(from, to)| from != to)
                .for_each(|(from, to)| pen.line(corner(from), corner(to), css::SLATE_GRAY));
        }
    }
}

fn draw_bodies<D: Space>(mut gizmos: Gizmos, state: Res<State<D>>, shown: Res<PhysicsGizmos>) {
    let mut pen = Pen { gizmos: &mut gizmos, state: &state };
    let bodies =
        state.engine.bodies().take_while(|_| shown.centers_of_mass || shown.velocities || shown.angular_velocities);
    for (_, body) in bodies.filter(|(_, body)| body.options().kind != BodyKind::Static) {
        let center = body.center_of_mass();
        let spin = body.angular_velocity() * (SPEED_SCALE * pen.metre());
        if shown.centers_of_mass {
            pen.cross(center, css::WHITE);
        }
        if shown.velocities {
            pen.arrow(center, body.velocity() * SPEED_SCALE, css::LIME);
        }
        if shown.angular_velocities && D::AXES == 3 {
            pen.arrow(center, D::flatten(D::lift_angular(spin)), css::RED);
        } else if shown.angular_velocities && spin != D::Angular::ZERO {
            let radius = (ARC_RADIUS * pen.metre()).max(spin.length() / LONGEST_CURL);
            let [from, to] = pen
                .arc(center, D::Vector::axis(0) * radius, spin, [0.0, 1.0 / radius], css::RED)
                .map(|end| D::lift(end, 0.0).truncate());
            pen.gizmos
                .arrow_2d(from, to, css::RED)
                .with_tip_length((TIP_SHARE_OF_RADIUS * radius).min(TIP_SHARE_OF_LENGTH * spin.length()));
        }
    }
    for &(point, force) in state.applied.iter().filter(|_| shown.forces) {
        pen.cross(point, css::YELLOW);
        pen.line(point, point + force * FORCE_SCALE, css::YELLOW);
    }
}

fn draw_contacts<D: Space>(mut gizmos: Gizmos, state: Res<State<D>>, shown: Res<PhysicsGizmos>) {
    if shown.contacts {
        let mut pen = Pen { gizmos: &mut gizmos, state: &state };
        for (point, normal) in state
            .engine
            .contacts()
            .flat_map(|contact| contact.points().map(move |point| (point.position, contact.normal())))
        {
            pen.cross(point, css::AQUA);
            pen.line(point, point + normal * (NORMAL_LENGTH * pen.metre()), css::AQUA);
        }
    }
}

#[deny(clippy::wildcard_enum_match_arm, reason = "a new kind of joint needs an arm here")]
fn draw_joints<D: Space>(mut gizmos: Gizmos, state: Res<State<D>>, shown: Res<PhysicsGizmos>) {
    let mut pen = Pen { gizmos: &mut gizmos, state: &state };
    for (id, joint) in state.engine.joints().take_while(|_| shown.joints) {
        let Some([a, b]) = state.engine.joint_frames(id) else { continue };
        pen.cross(a.position, css::MAGENTA);
        pen.cross(b.position, css::MAGENTA);
        pen.line(a.position, b.position, css::MAGENTA);
        match &joint.options().kind {
            JointKind::Slider(axis) => pen.limits(&a, axis, ALONG_X),
            JointKind::Distance(axis) => {
                let way = (b.position - a.position).direction().unwrap_or_default();
                axis.limits
                    .into_iter()
                    .flatten()
                    .filter(|limit| limit.is_finite())
                    .for_each(|limit| pen.cross(a.position + way * limit, css::GOLD));
            }
            JointKind::Wheel(axes) => [ALONG_Y, ABOUT_Z, ABOUT_Y]
                .into_iter()
                .zip(&**axes)
                .for_each(|(index, axis)| pen.limits(&a, axis, index)),
            JointKind::Generic(axes) => axes.iter().enumerate().for_each(|(index, axis)| pen.limits(&a, axis, index)),
            JointKind::Hinge(axis) | JointKind::Ball { twist: axis, .. } => {
                pen.limits(&a, axis, ABOUT_Z);
                pen.line(b.position, b.transform_point(D::Vector::axis(0) * (ARC_RADIUS * pen.metre())), css::MAGENTA);
            }
            JointKind::Fixed => {}
            other => unreachable!("the plugin cannot draw {other:?}"),
        }
        if let JointKind::Ball { max_swing: Some(swing), .. } = joint.options().kind {
            let rim =
                a.rotation.rotate(D::flatten(Vec3::new(swing.sin(), 0.0, swing.cos())) * (ARC_RADIUS * pen.metre()));
            let axis = a.rotation.rotate_angular(D::Angular::axis(D::Angular::LEN - 1));
            pen.arc(a.position, rim, axis, [0.0, std::f32::consts::TAU], css::GOLD);
            pen.line(a.position, a.position + rim, css::GOLD);
        }
    }
}
