//! One step of a character that walks: a kinematic body whose velocity is found by sliding it through the world.

use smallvec::SmallVec;

use super::slide::{Escape, Slider};
use crate::base::{BodyId, Checked, ColliderId};
use crate::math::{Dimension, Linear, Pose, PrecisePoint, Rotation, Spatial, check, invert_or_zero, sin_cos};
use crate::model::{Collider, Load, Model};
use crate::query::{Hit, QueryView};

/// The edge of a stair is no floor where its normal is less upward than this.
const MIN_STAIR_COSINE: f32 = 0.02;
/// Share of the skin by which a step may be too high.
const STEP_SLACK: f32 = 0.1;
/// Share of a character's half height that it steps up, unless it says otherwise.
const DEFAULT_STEP_SHARE: f32 = 0.4;
/// Keeps a slope that is just at the limit, and level ground under a slanted up, clear of rounding.
const SLOPE_SLACK: f32 = 1e-4;
/// Share of the skin. A floor that is less far from where it was expected is there.
const MIN_LAG: f32 = 0.01;
/// Share of its motion. A climb that gains less is not made, and a fall that makes less is wedged.
const MIN_PROGRESS: f32 = 0.01;
/// Share of the skin that it backs off a steep face to look for the floor.
const WALL_STANDOFF: f32 = 0.25;
/// rad. Just short of upright.
const MAX_SLOPE: f32 = 1.57;

/// A surface that a character touches.
#[derive(Clone, Copy, Debug)]
#[doc(alias = "character contact")]
pub struct Footing<D: Dimension> {
    /// What it belongs to.
    pub collider: ColliderId,
    /// m, in the world.
    pub point: D::Vector,
    /// Out of the surface.
    pub normal: D::Vector,
}

/// A character's settings and state, for [`World::walk`](crate::World::walk). Start from [`Walker::default`].
#[derive(Clone, Copy, Debug)]
#[doc(alias = "character controller")]
pub struct Walker<D: Dimension> {
    /// It falls the other way. By default y.
    pub up: D::Vector,
    /// rad. The steepest floor that it can stand on. By default 45°.
    pub max_slope: f32,
    /// m, or `None` for a fifth of its height.
    pub step_height: Option<f32>,
    /// kg, or `None` for its collider's.
    pub mass: Option<f32>,
    /// The most that it pushes with, in its own weights. By default 1.
    pub strength: f32,
    /// m/s, relative to its floor. The level part is the game's wish, and the rest is its jump or fall.
    pub velocity: D::Vector,
    /// What it keeps, in the air, of the speed of the floor that it left.
    pub drift: D::Vector,
    /// Where it stood in its floor's frame, and where that point was expected to be by now.
    pub foothold: Option<[D::Vector; 2]>,
    /// What it stands on.
    pub floor: Option<Footing<D>>,
    /// What it walked into in the last step.
    pub wall: Option<Footing<D>>,
    /// What it hit overhead in the last step.
    pub ceiling: Option<Footing<D>>,
    /// Whether it is in an overlap that it cannot leave.
    pub is_crushed: bool,
}

impl<D: Dimension> Default for Walker<D> {
    fn default() -> Self {
        Self {
            up: D::Vector::axis(1),
            max_slope: std::f32::consts::FRAC_PI_4,
            step_height: None,
            mass: None,
            strength: 1.0,
            velocity: D::Vector::ZERO,
            drift: D::Vector::ZERO,
            foothold: None,
            floor: None,
            wall: None,
            ceiling: None,
            is_crushed: false,
        }
    }
}

impl<D: Dimension> From<Hit<D>> for Footing<D> {
    fn from(Hit { collider, point, normal, .. }: Hit<D>) -> Self {
        Self { collider, point, normal }
    }
}

impl<D: Dimension> Walker<D> {
    pub(crate) fn check(&self) -> Checked {
        check::direction("up", self.up)?;
        check::require(
            (0.0..MAX_SLOPE).contains(&self.max_slope),
            "slope limit",
            self.max_slope,
            "use from 0 to 1.57 radians",
        )?;
        check::non_negative("step height", self.step_height.unwrap_or(0.0))?;
        check::non_negative("mass", self.mass.unwrap_or(0.0))?;
        check::non_negative("strength", self.strength)?;
        check::finite("character velocity", self.velocity + self.drift)
    }

    /// Ends its fall and its contacts. The level velocity is the game's wish, and stays.
    fn stop(&mut self, up: D::Vector) {
        self.velocity = self.velocity.across(up);
        self.drift = D::Vector::ZERO;
        self.floor = None;
        self.wall = None;
        self.ceiling = None;
    }
}

/// What stays the same through a character's step.
struct Gait<D: Dimension> {
    up: D::Vector,
    /// The least upward part of a normal that can be stood on.
    level: f32,
    step_height: f32,
    /// The height of its lowest point over its origin.
    feet: f32,
}

pub type Blows<D> = SmallVec<[Hit<D>; 4]>;

impl<D: Dimension> Gait<D> {
    /// A round foot meets the edge of a stair at a steep normal, so there the surface behind the edge decides.
    fn is_floor(&self, slider: &Slider<D>, hit: &Hit<D>) -> bool {
        let upward = hit.normal.dot(self.up);
        let height = (hit.point - slider.pose.position).dot(self.up) - self.feet;
        upward >= self.level
            || upward > MIN_STAIR_COSINE && height <= self.step_height + slider.skin && {
                let behind = hit.point - hit.normal.across(self.up) * slider.skin + self.up * (2.0 * slider.skin);
                let top = slider.view.first_on_ray(behind, -self.up, 4.0 * slider.skin, slider.filter);
                top.is_some_and(|top| top.distance > 0.0 && top.normal.dot(self.up) >= self.level)
            }
    }

    /// Keeps its level speed on a slope that it can climb, and treats any other as upright.
    fn go_level(&self, slider: &mut Slider<D>, motion: D::Vector) -> Blows<D> {
        let mut walls = Blows::new();
        slider.slide(motion, |_, hit, rest, planes| {
            let upward = hit.normal.dot(self.up);
            planes.push(hit.normal);
            if upward >= self.level {
                *rest -= self.up * (rest.dot(hit.normal) / upward);
            } else {
                planes.extend(hit.normal.across(self.up).direction());
                walls.push(*hit);
            }
        });
        walls
    }

    /// Up, along and down again, if that ends on a floor no more than a step above `ground`.
    fn climb(&self, slider: &mut Slider<D>, motion: D::Vector, ground: f32) -> Option<(Blows<D>, Hit<D>)> {
        let start = slider.pose.position;
        slider.advance(self.up * (self.step_height + slider.skin));
        let walls = self.go_level(slider, motion);
        let (landing, _) = slider.advance(self.up * -((slider.pose.position - start).dot(self.up) + slider.skin))?;
        let is_low = landing.point.dot(self.up) - ground <= self.step_height + STEP_SLACK * slider.skin;
        (is_low && self.is_floor(slider, &landing)).then_some((walls, landing))
    }

    /// The floor within `depth` beneath, which it then stands on.
    fn settle(&self, slider: &mut Slider<D>, depth: f32) -> Option<Hit<D>> {
        let mut lowered = *slider;
        let (hit, _) = lowered.advance(self.up * -depth)?;
        if self.is_floor(&lowered, &hit) {
            *slider = lowered;
            return Some(hit);
        }
        // Beside a steep face, that face is met first although the floor is there too.
        lowered.pose.position = slider.pose.position + hit.normal.across(self.up) * (WALL_STANDOFF * slider.skin);
        lowered.cast(self.up * -slider.skin).filter(|hit| self.is_floor(&lowered, hit))
    }
}

/// What a character's step asks of the world.
pub struct CharacterMove<D: Dimension> {
    pub velocity: D::Vector,
    pub walls: Blows<D>,
    /// N, on its floor.
    weight: D::Vector,
    /// N s. The most that it shoves all its walls with.
    shove: f32,
}

impl<D: Dimension> CharacterMove<D> {
    /// Its weight, if its floor is loose.
    pub fn floor_load(&self, model: &Model<D>, character: &Walker<D>) -> Option<(BodyId, Load<D>)> {
        let floor = character.floor?;
        let id = model.colliders[floor.collider].body;
        let body = &model.bodies[id];
        let load = Spatial::<D>::acting_at(PrecisePoint::new(floor.point) - body.center, self.weight);
        body.is_movable.then_some((id, Load { force: load.linear, torque: load.angular }))
    }

    /// The impulse that brings a loose wall up to the character's speed, as far as its strength allows.
    pub fn wall_impulse(&self, model: &Model<D>, character: &Walker<D>, wall: &Hit<D>) -> (BodyId, Spatial<D>) {
        let id = model.colliders[wall.collider].body;
        let body = &model.bodies[id];
        let way = -wall.normal.across(character.up.direction().unwrap_or_default());
        let unit = Spatial::acting_at(PrecisePoint::new(wall.point) - body.center, way.direction().unwrap_or_default());
        let closing = (character.velocity + character.drift).dot(unit.linear) - body.velocity.dot(&unit);
        let needed = closing * invert_or_zero(body.world_inverse_mass().apply(unit).dot(&unit));
        (id, unit * needed.clamp(0.0, self.shove / self.walls.len() as f32))
    }
}

impl<D: Dimension> QueryView<'_, D> {
    /// Slides the collider `own` through a step of `dt` seconds.
    pub fn move_character(self, own: ColliderId, character: &mut Walker<D>, dt: f32) -> Checked<CharacterMove<D>> {
        let (collider, id) = (&self.model.colliders[own], self.model.colliders[own].body);
        let shape = &collider.options.shape;
        let body = &self.model.bodies[id];
        let up = check::direction("up", character.up)?;
        let pose = collider.pose_from(PrecisePoint::default(), body);
        let upright = Pose::new(D::Vector::ZERO, D::Rotation::between(up, D::Vector::axis(1)).compose(pose.rotation));
        let bounds = shape.bounds(&upright);
        let step_height = character.step_height.unwrap_or(DEFAULT_STEP_SHARE * bounds.half_size().at(1));
        let gait =
            Gait { up, level: sin_cos(character.max_slope).1 - SLOPE_SLACK, step_height, feet: bounds.min.at(1) };
        let gravity = self.model.settings.gravity.length() * body.options.gravity_scale;

        let filter = |other: &Collider<D>| {
            other.body != id && !other.options.sensor && other.options.layers.meets(collider.options.layers)
        };
        let mut slider =
            Slider { drops_through: body.options.drops_through, ..Slider::new(self, dt, shape, pose, &filter) };
        character.floor = character.floor.filter(|floor| self.model.colliders.get(floor.collider).is_some());
        self.catch_up_with_floor(&mut slider, character, up);
        // A loose body is the solver's to push away, unless it is underfoot.
        let escape = slider.escape(|hit| {
            !self.model.bodies[self.model.colliders[hit.collider].body].is_movable || hit.normal.dot(up) >= gait.level
        });
        character.is_crushed = escape != Escape::Free;
        let walls = if escape == Escape::Buried {
            character.stop(up);
            Blows::new()
        } else {
            gait.step(&mut slider, character, gravity, dt)
        };
        self.ride_floor(&mut slider, character, up, dt);

        let velocity = (slider.pose.position - pose.position) * (1.0 / dt);
        let mass = character.mass.unwrap_or_else(|| collider.mass(self.model.settings.length_unit).mass);
        let force = mass * self.model.settings.reference_gravity() * character.strength;
        Ok(CharacterMove { velocity, walls, weight: up * -(mass * gravity), shove: force * dt })
    }

    /// Follows a floor that did not go where its velocity said, as one that is moved by its `Transform` does not.
    fn catch_up_with_floor(&self, slider: &mut Slider<D>, character: &mut Walker<D>, up: D::Vector) {
        let Some((floor, [local, expected])) = character.floor.zip(character.foothold) else { return };
        let lag = self.model.bodies[self.model.colliders[floor.collider].body].pose().transform_point(local) - expected;
        if (MIN_LAG * slider.skin..slider.shape.max_extent()).contains(&lag.length()) {
            self.carry(slider, floor.collider, lag);
            character.floor = Some(Footing { point: floor.point + lag, ..floor });
        }
        let hit = Hit { collider: floor.collider, distance: 0.0, point: floor.point, normal: floor.normal };
        if let Some(depth) = slider.one_way_depth(&hit).filter(|_| slider.drops_through) {
            slider.advance(up * -(2.0 * slider.skin + depth));
            character.floor = None;
        }
    }

    fn carry(&self, slider: &mut Slider<D>, floor: ColliderId, motion: D::Vector) {
        let carrier = self.model.colliders[floor].body;
        let filter = |other: &Collider<D>| other.body != carrier && (slider.filter)(other);
        let mut rider = Slider { filter: &filter, ..*slider };
        rider.slide(motion, |_, hit, _, planes| planes.push(hit.normal));
        slider.pose = rider.pose;
    }

    /// Goes where the floor is about to.
    fn ride_floor(&self, slider: &mut Slider<D>, character: &mut Walker<D>, up: D::Vector, dt: f32) {
        character.foothold = None;
        let Some(floor) = &mut character.floor else { return };
        let collider = &self.model.colliders[floor.collider];
        let body = &self.model.bodies[self.model.colliders[floor.collider].body];
        let underfoot = floor.point + (slider.pose.position - floor.point).across(up);
        let arm = PrecisePoint::new(underfoot) - body.center;
        let motion = body.velocity.linear * dt + (D::Rotation::exp(body.velocity.angular * dt).rotate(arm) - arm);
        let belt = body
            .rotation
            .compose(collider.options.pose.rotation)
            .rotate(collider.options.surface_velocity)
            .across(floor.normal);
        let local = body.pose().inverse_transform_point(underfoot);
        character.foothold = Some([local, body.pose().transform_point(local) + motion]);
        character.drift = motion * (1.0 / dt) + belt;
        floor.point += motion;
        self.carry(slider, floor.collider, motion + belt * dt);
    }
}

impl<D: Dimension> Gait<D> {
    /// The character's own motion: first level, then up or down. Returns the walls that it met.
    fn step(&self, slider: &mut Slider<D>, character: &mut Walker<D>, gravity: f32, dt: f32) -> Blows<D> {
        let level = character.velocity.across(self.up);
        let mut rise = character.velocity.dot(self.up);
        // Rounding leaves a little of any level velocity along a slanted up.
        let ground = character.floor.filter(|_| rise <= SLOPE_SLACK * level.length() + slider.skin);
        if ground.is_none() {
            rise += character.drift.dot(self.up);
            character.drift = character.drift.across(self.up);
        }
        let motion = if ground.is_some() { level } else { level + character.drift } * dt;
        let start = *slider;
        let mut walls = self.go_level(slider, motion);
        let mut floor = None;
        if let Some(ground) = ground {
            let mut climber = start;
            let height = ground.point.dot(self.up).max(start.pose.position.dot(self.up) + self.feet - self.step_height);
            if !walls.is_empty()
                && let Some((higher_walls, landing)) = self.climb(&mut climber, motion, height)
                && (climber.pose.position - slider.pose.position).dot(motion) > MIN_PROGRESS * motion.length_squared()
            {
                *slider = climber;
                walls = higher_walls;
                floor = Some(landing);
            }
            let slope = (1.0 - self.level * self.level).sqrt() / self.level;
            floor =
                floor.or_else(|| self.settle(slider, self.step_height + 2.0 * slider.skin + motion.length() * slope));
            rise = if floor.is_some() { 0.0 } else { character.drift.dot(self.up) };
            character.drift = character.drift.across(self.up);
        }
        character.ceiling = walls.iter().find(|hit| hit.normal.dot(self.up) <= -self.level).map(|&hit| hit.into());
        if floor.is_none() {
            let height = (rise - 0.5 * gravity * dt) * dt;
            let before = slider.pose.position;
            rise -= gravity * dt;
            slider.slide(self.up * height, |slider, hit, rest, planes| {
                planes.push(hit.normal);
                if height < 0.0 && self.is_floor(slider, hit) {
                    floor = Some(*hit);
                    *rest = D::Vector::ZERO;
                    rise = 0.0;
                } else if hit.normal.dot(self.up) <= -self.level {
                    character.ceiling = Some((*hit).into());
                    *rest = D::Vector::ZERO;
                    rise = rise.min(0.0);
                } else {
                    walls.push(*hit);
                }
            });
            // Wedged between steep faces, it stands on them.
            if floor.is_none() && height < 0.0 && (before - slider.pose.position).dot(self.up) < -MIN_PROGRESS * height
            {
                floor = walls.last().copied();
                rise = 0.0;
            }
        }
        character.velocity = level + self.up * rise;
        character.floor = floor.map(Into::into);
        character.wall = walls.iter().find(|hit| hit.normal.dot(self.up) > -self.level).map(|&hit| hit.into());
        walls
    }
}
