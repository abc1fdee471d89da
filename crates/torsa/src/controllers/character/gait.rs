//! A character's own motion: along slopes, up stairs, and through the air.

use smallvec::SmallVec;

use super::{Character, CharacterContact, CharacterState};
use crate::controllers::Slider;
use crate::controllers::slide::SKIN_SLACK;
use crate::geometry::shape::Shape;
use crate::math::{Dimension, Linear, Pose, Rotation, sin_cos};
use crate::query::Hit;

/// The edge of a stair is not a floor if the upward component of its normal is less than this.
const MIN_STAIR_COSINE: f32 = 0.02;
/// The default step height, as a fraction of a character's half height.
const DEFAULT_STEP_FRACTION: f32 = 0.4;
/// A tolerance for rounding, for a slope that is just at the limit and for level ground under a slanted up direction.
const SLOPE_SLACK: f32 = 1e-4;
/// The least progress, as a fraction of the motion.
/// A climb that gains less is abandoned, and a character that falls less is wedged.
const MIN_PROGRESS: f32 = 0.01;

/// The values that are constant through a character's step.
pub struct Gait<D: Dimension> {
    /// The up direction, which is zero for a top-down character.
    pub up: D::Vector,
    /// The smallest upward component of a floor's normal.
    pub level: f32,
    step_height: f32,
    /// The heights of the character's lowest and highest points above its origin.
    pub feet: f32,
    pub head: f32,
}

pub type WallHits<D> = SmallVec<[Hit<D>; 4]>;

/// The surfaces that a character hit in a step.
#[derive(Clone, Default)]
pub struct Met<D: Dimension> {
    pub floor: Option<Hit<D>>,
    pub walls: WallHits<D>,
    pub ceiling: Option<Hit<D>>,
}

impl<D: Dimension> Met<D> {
    pub fn all(&self) -> impl Iterator<Item = &Hit<D>> {
        self.floor.iter().chain(&self.walls).chain(&self.ceiling)
    }

    pub fn map(self, change: impl Fn(Hit<D>) -> Hit<D> + Copy) -> Self {
        Self {
            floor: self.floor.map(change),
            walls: self.walls.into_iter().map(change).collect(),
            ceiling: self.ceiling.map(change),
        }
    }
}

impl<D: Dimension> Gait<D> {
    pub fn new(character: &Character<D>, shape: &Shape<D>, rotation: D::Rotation) -> Self {
        let up = character.unit_up();
        let to_upright =
            if character.is_top_down { D::Rotation::NONE } else { D::Rotation::between(up, D::Vector::axis(1)) };
        let bounds = shape.bounds(&Pose::new(D::Vector::ZERO, to_upright.compose(rotation)));
        Self {
            up,
            level: (sin_cos(character.max_slope).1 - SLOPE_SLACK).max(SLOPE_SLACK),
            step_height: character.step_height.unwrap_or(DEFAULT_STEP_FRACTION * bounds.half_size().at(1)),
            feet: bounds.min.at(1),
            head: bounds.max.at(1),
        }
    }

    /// Whether a hit is a floor.
    /// A round foot meets a stair's edge at a steep normal, so there the surface behind the edge decides.
    fn is_floor(&self, slider: &Slider<D>, hit: &Hit<D>) -> bool {
        let upward = hit.normal.dot(self.up);
        let height = (hit.point - slider.pose.position).dot(self.up) - self.feet;
        upward >= self.level
            || upward > MIN_STAIR_COSINE && height <= self.step_height + slider.skin && {
                let behind =
                    hit.point - hit.normal.reject_from_unit(self.up) * slider.skin + self.up * (2.0 * slider.skin);
                let top = slider.view.first_on_ray(behind, -self.up, 4.0 * slider.skin, slider.filter);
                top.is_some_and(|top| top.distance > 0.0 && top.normal.dot(self.up) >= self.level)
            }
    }

    /// Moves horizontally.
    /// The character keeps its horizontal speed on a walkable slope, and treats a steeper one as a vertical wall.
    fn move_horizontally(&self, slider: &mut Slider<D>, motion: D::Vector) -> WallHits<D> {
        let mut walls = WallHits::new();
        slider.slide(motion, |_, hit, rest, planes| {
            let upward = hit.normal.dot(self.up);
            planes.push(hit.normal);
            if upward >= self.level {
                *rest -= self.up * (rest.dot(hit.normal) / upward);
            } else {
                planes.extend(hit.normal.reject_from_unit(self.up).direction());
                walls.push(*hit);
            }
        });
        walls
    }

    /// Steps up, forward and down again. Returns `None` unless that ends on a floor at most a step above `ground`.
    fn climb(&self, slider: &mut Slider<D>, motion: D::Vector, ground: f32) -> Option<(WallHits<D>, Hit<D>)> {
        let start = slider.pose.position;
        slider.advance(self.up * (self.step_height + slider.skin));
        let walls = self.move_horizontally(slider, motion);
        let (landing, _) = slider.advance(self.up * -((slider.pose.position - start).dot(self.up) + slider.skin))?;
        let is_low = landing.point.dot(self.up) - ground <= self.step_height + SKIN_SLACK * slider.skin;
        (is_low && self.is_floor(slider, &landing)).then_some((walls, landing))
    }

    /// Snaps the character down to a floor within `depth`, and returns that floor.
    fn settle(&self, slider: &mut Slider<D>, depth: f32) -> Option<Hit<D>> {
        let mut lowered = *slider;
        let (hit, _) = lowered.advance(self.up * -depth)?;
        if self.is_floor(&lowered, &hit) {
            *slider = lowered;
            return Some(hit);
        }
        // Beside a steep face, the cast hits that face first, although the floor is there too.
        lowered.pose.position =
            slider.pose.position + hit.normal.reject_from_unit(self.up) * (SKIN_SLACK * slider.skin);
        lowered.cast(self.up * -slider.skin).filter(|hit| self.is_floor(&lowered, hit))
    }

    /// The floor that the character stands on, unless it has jumped.
    pub fn ground(&self, state: &CharacterState<D>, skin: f32) -> Option<CharacterContact<D>> {
        // Rounding gives any horizontal velocity a small component along a slanted up direction.
        let slack = SLOPE_SLACK * state.velocity.reject_from_unit(self.up).length() + skin;
        state.floor.filter(|_| state.velocity.dot(self.up) <= slack)
    }

    /// Moves the character horizontally, and then vertically. `push` is a horizontal velocity added to its own.
    pub fn step(&self, slider: &mut Slider<D>, state: &mut CharacterState<D>, push: D::Vector, gravity: f32) -> Met<D> {
        let dt = slider.dt;
        let level = state.velocity.reject_from_unit(self.up);
        let mut rise = state.velocity.dot(self.up);
        let ground = self.ground(state, slider.skin);
        if ground.is_none() {
            rise += state.drift.dot(self.up);
            state.drift = state.drift.reject_from_unit(self.up);
        }
        let motion = (if ground.is_some() { level } else { level + state.drift } + push) * dt;
        let start = *slider;
        let mut met = Met { walls: self.move_horizontally(slider, motion), ..Met::default() };
        if self.up == D::Vector::ZERO {
            return met;
        }
        if let Some(ground) = ground {
            let mut climber = start;
            let height = ground.point.dot(self.up).max(start.pose.position.dot(self.up) + self.feet - self.step_height);
            if !met.walls.is_empty()
                && let Some((higher_walls, landing)) = self.climb(&mut climber, motion, height)
                && (climber.pose.position - slider.pose.position).dot(motion) > MIN_PROGRESS * motion.length_squared()
            {
                *slider = climber;
                met.walls = higher_walls;
                met.floor = Some(landing);
            }
            let slope = (1.0 - self.level * self.level).sqrt() / self.level;
            let depth = self.step_height + 2.0 * slider.skin + motion.length() * slope;
            met.floor = met.floor.or_else(|| self.settle(slider, depth));
            rise = if met.floor.is_some() { 0.0 } else { state.drift.dot(self.up) };
            state.drift = state.drift.reject_from_unit(self.up);
        }
        met.ceiling = met.walls.iter().find(|hit| self.is_ceiling(hit)).copied();
        if met.floor.is_none() {
            rise = self.fall(slider, rise, gravity, &mut met);
        }
        state.velocity = level + self.up * rise;
        met
    }

    pub fn is_ceiling(&self, hit: &Hit<D>) -> bool {
        hit.normal.dot(self.up) <= -self.level
    }

    /// Moves the character vertically under gravity, and returns its final upward speed.
    fn fall(&self, slider: &mut Slider<D>, mut rise: f32, gravity: f32, met: &mut Met<D>) -> f32 {
        let height = (rise - 0.5 * gravity * slider.dt) * slider.dt;
        let before = slider.pose.position;
        let level_walls = met.walls.len();
        rise -= gravity * slider.dt;
        slider.slide(self.up * height, |slider, hit, rest, planes| {
            planes.push(hit.normal);
            if height < 0.0 && self.is_floor(slider, hit) {
                met.floor = Some(*hit);
                *rest = D::Vector::ZERO;
                rise = 0.0;
            } else if self.is_ceiling(hit) {
                met.ceiling = Some(*hit);
                *rest = D::Vector::ZERO;
                rise = rise.min(0.0);
            } else {
                met.walls.push(*hit);
            }
        });
        // A character that is wedged between steep faces stands on them.
        let is_held_up = height < 0.0 && (before - slider.pose.position).dot(self.up) < -MIN_PROGRESS * height;
        if met.floor.is_none() && met.walls.len() > level_walls && is_held_up {
            met.floor = met.walls.last().copied();
            rise = 0.0;
        }
        rise
    }
}
