//! The selected body.

use bevy::prelude::*;
use bevy_egui::egui::Ui;
use bevy_torsa::engine::{BodyKind, Linear, Rotation, Settings, Tensor, Wakefulness};
use bevy_torsa::prelude::*;

use crate::inspected::{Inspected, name_of, read};
use crate::numbers::invert_or_zero;
use crate::widgets::{self, component, reset};

// Where the sliders end. A greater value can be typed.
const FRICTION_RANGE: f32 = 2.0;
const RESTITUTION_RANGE: f32 = 2.0;
const ROLLING_RESISTANCE_RANGE: f32 = 0.5;
/// Of contacts and joints together.
const MOST_LINKS: usize = 50;

pub fn show<D: Inspected>(ui: &mut Ui, world: &mut World, entity: Entity) {
    ui.strong(name_of(world, entity));
    ui.label(status::<D>(world, entity));
    let settings: Settings<D> = world.resource::<D::Settings>().clone().into();
    let body = &mut world.entity_mut(entity);
    edit_motion::<D>(ui, body);
    component(body, Damping::from(settings.damping), |damping| widgets::damping(ui, damping));
    reset::<Damping>(ui, body, "Use the world's damping");
    ui.push_id("own", |ui| {
        component(body, Integrator::from(settings.integrator), |scheme| widgets::integrator(ui, scheme))
    });
    reset::<Integrator>(ui, body, "Use the world's integrator");
    ui.collapsing("Mass", |ui| edit_mass::<D>(ui, body));
    ui.collapsing("Material", |ui| {
        component(body, Friction::default(), |friction| {
            widgets::slider(ui, "Static friction", &mut friction.static_coefficient, FRICTION_RANGE)
                | widgets::slider(ui, "Sliding friction", &mut friction.sliding_coefficient, FRICTION_RANGE)
        });
        component(body, Restitution::default(), |bounce| {
            widgets::slider(ui, "Restitution", &mut bounce.coefficient, RESTITUTION_RANGE)
        });
        component(body, RollingResistance::default(), |resistance| {
            widgets::slider(ui, "Rolling resistance", resistance, ROLLING_RESISTANCE_RANGE)
        });
    });
    ui.collapsing("Contacts and joints", |ui| {
        let links = links::<D>(world, entity);
        for (other, description) in &links {
            ui.label(format!("{}: {description}", name_of(world, *other)));
        }
        if links.is_empty() {
            ui.label("None.");
        }
    });
}

fn status<D: Inspected>(world: &mut World, entity: Entity) -> String {
    let found = read::<D, _>(world, |physics| {
        let body = physics.body(entity)?;
        let engine = physics.engine();
        let state = match body.options().kind {
            BodyKind::Static => "Static.",
            BodyKind::Kinematic => "Kinematic.",
            BodyKind::Dynamic if physics.is_sleeping(entity) => "Asleep.",
            BodyKind::Dynamic if body.is_constrained() => "Constrained: the solver advances it.",
            BodyKind::Dynamic => "Free: its integrator advances it.",
        };
        let cause = engine.wakefulness(physics.body_id(entity)?);
        Some((state, cause.and_then(|(reason, id)| Some((reason, Entity::from_bits(engine.body(id)?.tag()))))))
    });
    let Some((state, cause)) = found else {
        return "Not in the simulation: it is disabled, new, or listed under Problems.".to_owned();
    };
    let Some((reason, culprit)) = cause else { return state.to_owned() };
    let who = if culprit == entity { "it".to_owned() } else { name_of(world, culprit) };
    let reason = match reason {
        Wakefulness::SleepingIsOff => "sleeping is switched off".to_owned(),
        Wakefulness::CannotSleep => format!("{who} has NeverSleeps"),
        Wakefulness::ChangingField => format!("a changing force field acts on {who}"),
        Wakefulness::Driven => format!("a motor, a conveyor or a kinematic body drives {who}"),
        Wakefulness::Moving => format!("{who} is moving"),
        Wakefulness::Disturbed => format!("{who} keeps being pushed or edited"),
        _ => "it has not yet rested for long enough".to_owned(),
    };
    format!("{state} Awake because {reason}.")
}

fn edit_motion<D: Inspected>(ui: &mut Ui, body: &mut EntityWorldMut) {
    component(body, D::Position::from(default()), |position| widgets::vector(ui, "Position, m", &mut **position));
    component(body, D::Orientation::from(default()), |rotation| {
        let mut angle = D::to_engine(**rotation).log();
        let changed = widgets::vector(ui, "Rotation, rad", &mut angle);
        **rotation = D::from_engine(D::Rotation::exp(angle));
        changed
    });
    component(body, D::Velocity::from(default()), |velocity| widgets::vector(ui, "Velocity, m/s", &mut **velocity));
    component(body, D::AngularVelocity::from(default()), |spin| widgets::vector(ui, "Spin, rad/s", &mut **spin));
}

fn edit_mass<D: Inspected>(ui: &mut Ui, body: &mut EntityWorldMut) {
    let mass = body.get::<InverseMass>().map_or(0.0, |inverse| invert_or_zero(inverse.0));
    component(body, Mass(mass), |mass| widgets::vector(ui, "Mass, kg", &mut mass.0) && mass.0 >= 0.0);
    reset::<Mass>(ui, body, "Use the colliders' mass");
    let (axes, inverses) = body.get::<D::InverseInertia>().map_or(D::Inertia::NIL, |inverse| **inverse).principal();
    let mut moments = inverses.map_each(invert_or_zero);
    if widgets::vector(ui, "Principal moments, kg m²", &mut moments) && moments.least() >= 0.0 {
        body.insert(D::InertiaOverride::from(axes.rotate_tensor(D::Inertia::diagonal(moments))));
    }
    reset::<D::InertiaOverride>(ui, body, "Use the colliders' inertia");
    let center = body.get::<D::CenterOfMass>().map(|center| **center).unwrap_or_default();
    component(body, D::CenterOfMassOverride::from(center), |center| {
        widgets::vector(ui, "Centre of mass, m", &mut **center)
    });
    reset::<D::CenterOfMassOverride>(ui, body, "Use the colliders' centre");
}

fn links<D: Inspected>(world: &mut World, entity: Entity) -> Vec<(Entity, String)> {
    read::<D, _>(world, |physics| {
        let contacts = physics.contacts(entity).map(|(other, contact)| {
            (other, format!("touches at {} points with {:.2} N", contact.points().count(), contact.normal_force()))
        });
        let joints = physics
            .body(entity)
            .into_iter()
            .flat_map(|body| body.joints())
            .filter_map(|&id| physics.engine().joint(id));
        let joints = joints.map(|joint| {
            (
                Entity::from_bits(joint.tag()),
                format!("joint with {:.2} N and {:.2} N m", joint.force().length(), joint.torque().length()),
            )
        });
        joints.chain(contacts).take(MOST_LINKS).collect()
    })
}
