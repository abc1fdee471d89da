//! The editor for a collider's shape, material and layers.

use bevy::prelude::*;
use bevy_egui::egui::{self, Ui};
use bevy_torsa::engine::{Linear, Shape, ShapeData};
use bevy_torsa::prelude::*;

use super::reflected;
use super::widgets::{self, component, measure, slider, switch};
use crate::inspected::Inspected;
use crate::numbers::Units;
use crate::tuned;

// These are the upper ends of the sliders. A greater value can be typed.
const FRICTION_RANGE: f32 = 2.0;
const RESTITUTION_RANGE: f32 = 2.0;
const ROLLING_RESISTANCE_RANGE: f32 = 0.5;
const LAYERS_IN_ROW: u32 = 8;

pub fn show<D: Inspected>(ui: &mut Ui, world: &mut World, entity: Entity, units: Units) {
    let (density, friction, restitution) =
        (of_body::<D, _>(world, entity), of_body::<D, _>(world, entity), of_body::<D, _>(world, entity));
    let (rolling, layers) = (of_body::<D, _>(world, entity), of_body::<D, _>(world, entity));
    let collider = &mut world.entity_mut(entity);
    edit_shape::<D>(ui, collider, units);

    let label = if D::AXES == 2 { "Density, kg/m²" } else { "Density, kg/m³" };
    component::<Density>(collider, density, |density| widgets::vector(ui, label, &mut density.0) && density.0 >= 0.0);
    component::<Friction>(collider, friction, |friction| {
        slider(ui, "Static friction", &mut friction.static_coefficient, FRICTION_RANGE)
            | slider(ui, "Sliding friction", &mut friction.sliding_coefficient, FRICTION_RANGE)
            | edit_rule(ui, "Frictions combine by", &mut friction.combine)
    });
    component::<Restitution>(collider, restitution, |bounce| {
        slider(ui, "Restitution", &mut bounce.coefficient, RESTITUTION_RANGE)
            | edit_rule(ui, "Restitutions combine by", &mut bounce.combine)
    });
    component::<RollingResistance>(collider, rolling, |it| {
        slider(ui, "Rolling resistance", it, ROLLING_RESISTANCE_RANGE)
    });
    component(collider, D::SurfaceVelocity::from(default()), |belt| {
        measure(ui, ("Surface velocity", "L/s"), &mut **belt, units)
    });

    ui.horizontal(|ui| {
        switch(ui, collider, "Sensor", Sensor);
        switch(ui, collider, "One-way", D::OneWay::from(D::Vector::axis(1)));
    });
    component::<CollisionLayers>(collider, layers, |layers| {
        edit_mask(ui, "Member of", &mut layers.member_of) | edit_mask(ui, "Collides with", &mut layers.collides_with)
    });
}

/// Returns the value that a collider without the component `C` uses: its body's, or else the default.
fn of_body<D: Inspected, C: Component + Copy + Default>(world: &World, collider: Entity) -> C {
    let mut lineage = std::iter::successors(Some(collider), |&it| world.get::<ChildOf>(it).map(ChildOf::parent));
    let body = lineage.find(|&it| world.get::<D::RigidBody>(it).is_some());
    body.and_then(|body| world.get(body)).copied().unwrap_or_default()
}

fn edit_shape<D: Inspected>(ui: &mut Ui, entity: &mut EntityWorldMut, units: Units) {
    // The collider is generated from its `ColliderShape`, so a direct edit of the collider would be overwritten.
    if entity.contains::<D::ColliderShape>() {
        return reflected::component::<D::ColliderShape>(ui, entity);
    }
    let Some(shape) = entity.get::<D::Collider>() else { return };
    ui.label(format!("Shape: {}", shape.name()));
    if let Some(mut data) = shape.is_convex().then(|| shape.to_data().ok()).flatten()
        && edit_sizes(ui, &mut data, units)
        && let Ok(shape) = Shape::from_data(&data)
    {
        tuned::set(entity, Some(D::Collider::from(shape)));
    }
}

fn edit_sizes<D: Inspected>(ui: &mut Ui, data: &mut ShapeData<D>, units: Units) -> bool {
    let mut lengths = |all: &mut [(&str, &mut f32)]| {
        all.iter_mut().fold(false, |changed, (name, value)| changed | measure(ui, (name, "L"), *value, units))
    };
    match data {
        ShapeData::Ball(radius) => lengths(&mut [("Radius", radius)]),
        ShapeData::Capsule { radius, length } => lengths(&mut [("Radius", radius), ("Length", length)]),
        ShapeData::Cylinder { radius, height } | ShapeData::Cone { radius, height } => {
            lengths(&mut [("Radius", radius), ("Height", height)])
        }
        ShapeData::TaperedCylinder { bottom_radius, top_radius, height: length }
        | ShapeData::TaperedCapsule { bottom_radius, top_radius, length } => {
            lengths(&mut [("Bottom radius", bottom_radius), ("Top radius", top_radius), ("Length", length)])
        }
        ShapeData::Rounded { shape, radius } => lengths(&mut [("Rounding", radius)]) | edit_sizes(ui, shape, units),
        ShapeData::Box(size) => measure(ui, ("Size", "L"), size, units),
        ShapeData::Segment([start, end]) => {
            measure(ui, ("Start", "L"), start, units) | measure(ui, ("End", "L"), end, units)
        }
        ShapeData::HalfSpace(normal) => widgets::vector(ui, "Normal", normal),
        _ => false,
    }
}

fn edit_rule(ui: &mut Ui, label: &str, rule: &mut Option<CombineRule>) -> bool {
    use CombineRule::*;
    let name = |rule: Option<CombineRule>| rule.map_or("Default".to_owned(), |rule| format!("{rule:?}"));
    let before = *rule;
    egui::ComboBox::from_label(label).selected_text(name(before)).show_ui(ui, |ui| {
        for choice in [None].into_iter().chain([GeometricMean, Average, Min, Multiply, Max].map(Some)) {
            ui.selectable_value(rule, choice, name(choice));
        }
    });
    before != *rule
}

/// Shows a toggle for each layer, labelled with its bit index.
fn edit_mask(ui: &mut Ui, label: &str, mask: &mut u32) -> bool {
    let before = *mask;
    egui::CollapsingHeader::new(format!("{label} {}", crate::meeting::layers(before))).id_salt(label).show(ui, |ui| {
        egui::Grid::new(label).min_col_width(0.0).spacing([2.0, 2.0]).show(ui, |ui| {
            for bit in 0..u32::BITS {
                *mask ^= u32::from(ui.selectable_label(*mask >> bit & 1 == 1, bit.to_string()).clicked()) << bit;
                if (bit + 1).is_multiple_of(LAYERS_IN_ROW) {
                    ui.end_row();
                }
            }
        });
    });
    before != *mask
}
