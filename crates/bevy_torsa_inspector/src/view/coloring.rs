//! Colouring bodies by island, sleep, speed or load.

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use bevy_egui::egui::{self, Color32, Ui};
use bevy_torsa::engine::{Body, BodyId, Linear, World as Engine};

use crate::PhysicsInspector;
use crate::inspected::Inspected;
use crate::numbers::{Units, brief};
use crate::shown_world::Shown;

/// The number of shades in a scale, and of island colours. A game that paints bodies needs no more materials than this.
const SHADES: usize = 16;
/// The colour scale, from low to high. Its lightness rises throughout, so it can be read without telling hues apart.
const SCALE: [Color; 4] = [
    Color::srgb(0.16, 0.2, 0.52),
    Color::srgb(0.62, 0.22, 0.56),
    Color::srgb(0.96, 0.47, 0.28),
    Color::srgb(0.98, 0.91, 0.35),
];
const ASLEEP: Color = Color::srgb(0.35, 0.5, 0.8);
const AWAKE: Color = Color::srgb(0.98, 0.6, 0.2);
const IN_NO_ISLAND: Color = Color::srgb(0.6, 0.62, 0.66);

/// The property that dynamic bodies are coloured by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Coloring {
    /// Bodies are not coloured.
    #[default]
    Off,
    /// Awake bodies that are solved together share a colour.
    Island,
    /// The colour shows whether a body is asleep.
    Sleep,
    /// The colour shows a body's speed.
    Speed,
    /// The colour shows the sum of the normal contact forces on a body.
    Load,
}

/// The colours that [`PhysicsInspector::coloring`] assigns, for a game that wants to paint its own meshes with them.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_torsa_inspector::BodyColors;
/// # #[derive(Component)] struct Tint(Option<Color>);
/// fn tint(colors: Res<BodyColors>, mut bodies: Query<(Entity, &mut Tint)>) {
///     bodies.iter_mut().for_each(|(body, mut tint)| tint.0 = colors.get(body));
/// }
/// # bevy::ecs::system::assert_is_system(tint);
/// ```
#[derive(Resource, Debug)]
pub struct BodyColors {
    /// Whether the inspector draws outlines in these colours. The default is `true`.
    pub are_outlined: bool,
    colors: EntityHashMap<Color>,
    /// The value at the top of the scale, in SI units.
    top: f32,
}

impl Default for BodyColors {
    fn default() -> Self {
        Self { are_outlined: true, colors: default(), top: 0.0 }
    }
}

impl BodyColors {
    /// Returns a body's colour, or `None` if colouring is off or it is not a dynamic body of the shown world.
    pub fn get(&self, body: Entity) -> Option<Color> {
        self.colors.get(&body).copied()
    }
}

#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Painting;

pub fn is_on(inspector: Res<PhysicsInspector>) -> bool {
    inspector.open && inspector.coloring != Coloring::Off
}

pub fn has_colors(colors: Res<BodyColors>) -> bool {
    !colors.colors.is_empty()
}

pub fn clear(mut colors: ResMut<BodyColors>) {
    colors.colors.clear();
    colors.top = 0.0;
}

fn shade(fraction: f32) -> Color {
    let last = (SHADES - 1) as f32;
    let place = (fraction.clamp(0.0, 1.0) * last).round() / last * (SCALE.len() - 1) as f32;
    let low = (place as usize).min(SCALE.len() - 2);
    SCALE[low].mix(&SCALE[low + 1], place - low as f32)
}

fn dynamic<D: Inspected>(engine: &Engine<D>) -> impl Iterator<Item = (Entity, BodyId, &Body<D>)> {
    engine.bodies().filter(|entry| entry.1.mass() > 0.0).map(|(id, body)| (Entity::from_bits(body.tag()), id, body))
}

pub fn paint<D: Inspected>(shown: Shown<D>, mut colors: ResMut<BodyColors>) {
    let physics = shown.physics();
    let engine = physics.engine();
    let BodyColors { colors, top, .. } = &mut *colors;
    let mut on_scale = |measure: &dyn Fn(&Body<D>) -> f32, least_top: f32| {
        let units = Units(engine.settings().length_unit);
        let values: Vec<_> = dynamic(engine).map(|(entity, _, body)| (entity, units.to_si(measure(body), 1))).collect();
        // Rounding up to a power of two keeps the scale steady while the maximum fluctuates.
        let own_top = values.iter().fold(least_top, |most, it| most.max(it.1)).log2().ceil().exp2();
        colors.extend(values.iter().map(|&(entity, value)| (entity, shade(value / own_top))));
        *top = if values.is_empty() { *top } else { own_top };
    };
    match shown.inspector.coloring {
        Coloring::Off => {}
        Coloring::Speed => on_scale(&|body| body.velocity().length(), 1.0),
        Coloring::Load => {
            let load = |body: &Body<D>| {
                body.colliders().iter().flat_map(|&id| engine.contacts_of(id)).map(|it| it.normal_force()).sum()
            };
            on_scale(&load, f32::EPSILON);
        }
        Coloring::Sleep => {
            colors.extend(
                dynamic(engine).map(|(entity, id, _)| (entity, if engine.is_awake(id) { AWAKE } else { ASLEEP })),
            );
        }
        Coloring::Island => {
            colors.extend(dynamic(engine).map(|(entity, ..)| (entity, IN_NO_ISLAND)));
            for island in engine.islands() {
                let members =
                    || island.bodies.iter().filter_map(|&id| engine.body(id)).map(|it| Entity::from_bits(it.tag()));
                // The hue comes from the lowest entity index, so that an island keeps its colour as other bodies join
                // and leave. Multiplying by seven gives neighbouring indices distant hues.
                let hue = members().map(Entity::index_u32).min().unwrap_or(0) as usize % SHADES * 7 % SHADES;
                let color = Color::oklch(0.72, 0.15, 360.0 * hue as f32 / SHADES as f32);
                colors.extend(members().map(|entity| (entity, color)));
            }
        }
    }
}

pub fn outline<D: Inspected>(shown: Shown<D>, colors: Res<BodyColors>, mut gizmos: Gizmos) {
    let physics = shown.physics();
    if colors.are_outlined {
        for (body, &color) in colors.colors.iter().filter_map(|(&entity, color)| Some((physics.body(entity)?, color))) {
            super::outline(&mut gizmos, physics.engine(), body, color);
        }
    }
}

/// Shows the choice of colouring, and its legend.
pub fn show(ui: &mut Ui, world: &mut World) {
    use Coloring::*;
    let top = brief(world.resource::<BodyColors>().top);
    let mut inspector = world.resource_mut::<PhysicsInspector>();
    ui.horizontal_wrapped(|ui| {
        ui.label("Colour by:");
        for choice in [Off, Island, Sleep, Speed, Load] {
            ui.selectable_value(&mut inspector.coloring, choice, format!("{choice:?}"));
        }
    });
    let scale = |unit: &str| {
        (0..5)
            .map(|i| (shade(i as f32 / 4.0), if i == 4 { format!("0 to {top} {unit}") } else { String::new() }))
            .collect()
    };
    let key: Vec<(Color, String)> = match inspector.coloring {
        Off => return,
        Island => vec![(IN_NO_ISLAND, "asleep, or touching nothing".into())],
        Sleep => vec![(AWAKE, "awake".into()), (ASLEEP, "asleep".into())],
        Speed => scale("m/s"),
        Load => scale("N"),
    };
    ui.horizontal_wrapped(|ui| {
        for (color, meaning) in key {
            let [red, green, blue] = color.to_srgba().to_u8_array_no_alpha();
            crate::editors::widgets::swatch(ui, Color32::from_rgb(red, green, blue));
            if !meaning.is_empty() {
                ui.add(egui::Label::new(meaning));
            }
        }
    });
}
