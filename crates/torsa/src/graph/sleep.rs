//! Islands sleep and wake as a whole. A sleeping body, and a pair of two sleeping bodies, cost a step nothing.

use super::Graph;
use crate::base::tuning::REST_SPEED;
use crate::base::{BodyId, drain_sorted};
use crate::contacts::{Contacts, Pairs};
use crate::math::wide::{Motion, Real};
use crate::math::{Dimension, Linear, Spatial};
use crate::model::{Bodies, Body, Colliders, Damping, Fields, Joints, Model, Rest, Settings};

/// A body whose speed is under this fraction of the rest speed counts as still, whether or not it is slowing.
const STILL_FRACTION: f32 = 0.02;
/// Replaces [`STILL_FRACTION`] for a floating body, which no friction stops, and which slows ever more gently.
const AFLOAT_FRACTION: f32 = 0.2;
/// A free body counts as stopped if damping will let it go no further than this, in m.
const COASTING_DISTANCE: f32 = 0.02;

/// Updates the sleep timer of a movable body that has this [speed](speeds_for_rest), and returns whether the body has
/// rested long enough.
#[inline]
pub fn rests<D: Dimension>(
    (body, speed): (&Body<D>, f32),
    rest: &mut Rest,
    settings: &Settings<D>,
    fields: &Fields<D>,
    dt: f32,
) -> bool {
    let limit = rest_limit(body, rest, settings, fields);
    if speed > limit || !body.design.options.can_sleep || body.load != Spatial::ZERO || fields.are_restless(body) {
        rest.disturb();
    } else {
        let still_speed = limit * if rest.is_supported { AFLOAT_FRACTION } else { STILL_FRACTION };
        rest.count(speed, dt, || {
            speed <= still_speed
                || body.design.options.sleep_speed.is_some()
                || body.joints().is_empty() && least_damping(body, settings, fields) > 0.0
        });
    }
    rest.is_long_enough()
}

/// The speed of each body's fastest point, from its velocity and its travel in the step, with one body in each lane.
#[inline(always)]
pub fn speeds_for_rest<D: Dimension, L: Real>(
    velocity: Motion<D, L>,
    travel: L,
    [max_extent, thickness]: [L; 2],
    settings: &Settings<D>,
    dt: f32,
) -> L {
    let radius = max_extent + thickness.min(travel.splat(settings.length_unit));
    velocity.extreme(radius).max(travel / travel.splat(dt))
}

/// A speed past which a body is sure not to be at rest. It is negative for an immovable body, whose rest is not timed.
#[inline(always)]
pub fn max_rest_speed<D: Dimension>(body: &Body<D>, settings: &Settings<D>) -> f32 {
    let Damping { linear, angular } = settings.damping_of(body);
    let coasting_speed = linear.greater(angular) * COASTING_DISTANCE;
    let speed = (REST_SPEED.greater(coasting_speed) * settings.length_unit)
        .greater(body.design.options.sleep_speed.unwrap_or(0.0));
    if body.design.is_movable { speed } else { -1.0 }
}

/// The highest speed that counts as rest.
#[inline]
fn rest_limit<D: Dimension>(body: &Body<D>, rest: &Rest, settings: &Settings<D>, fields: &Fields<D>) -> f32 {
    let rest_speed = REST_SPEED * settings.length_unit;
    if body.is_constrained() || rest.is_supported {
        return body.design.options.sleep_speed.unwrap_or(rest_speed);
    }
    // Nothing but damping will ever stop a free body, however slow it is.
    match (body.design.options.sleep_speed, least_damping(body, settings, fields)) {
        (Some(own), _) if is_adrift(body, settings, fields) => own,
        (_, 0.0) => 0.0,
        (_, rate) => rest_speed.max(rate * COASTING_DISTANCE * settings.length_unit),
    }
}

/// Whether no gravity or field acts on a body.
#[inline]
fn is_adrift<D: Dimension>(body: &Body<D>, settings: &Settings<D>, fields: &Fields<D>) -> bool {
    body.steady_acceleration(settings.gravity) == D::Vector::ZERO && !fields.act_on(body)
}

/// The lowest rate at which damping slows any of a body's motion, in 1/s. It is zero unless the body is adrift.
#[inline]
fn least_damping<D: Dimension>(body: &Body<D>, settings: &Settings<D>, fields: &Fields<D>) -> f32 {
    let Damping { linear, angular } = settings.damping_of(body);
    if linear + angular == 0.0 || !is_adrift(body, settings, fields) {
        return 0.0;
    }
    match (body.velocity.linear == D::Vector::ZERO, body.velocity.angular == D::Angular::ZERO) {
        (true, true) => linear.max(angular),
        (true, false) => angular,
        (false, true) => linear,
        (false, false) => linear.min(angular),
    }
}

/// What keeps a body awake.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(alias("sleep reason", "activation"))]
#[non_exhaustive]
pub enum Wakefulness {
    /// The world's settings turn sleeping off.
    SleepingIsOff,
    /// The body's own options forbid sleep.
    CannotSleep,
    /// A field that couples bodies, or a custom field, acts on the body.
    ChangingField,
    /// A motor, a conveyor or a moving kinematic body acts on the body.
    Driven,
    /// The body moves too fast to sleep.
    Moving,
    /// Forces or edits keep disturbing the body.
    Disturbed,
    /// The body is at rest, but has not been so for long enough.
    Settling,
}

/// The tables whose items sleep moves in and out of the awake set, and the colliders that list the pairs.
pub struct Sleepers<'a, D: Dimension> {
    bodies: &'a mut Bodies<D>,
    joints: &'a mut Joints<D>,
    pairs: &'a mut Pairs<D>,
    colliders: &'a Colliders<D>,
}

impl<'a, D: Dimension> Sleepers<'a, D> {
    #[inline]
    pub fn of(Model { bodies, joints, colliders, .. }: &'a mut Model<D>, contacts: &'a mut Contacts<D>) -> Self {
        Self { bodies, joints, pairs: contacts.pairs_mut(), colliders }
    }
}

impl Graph {
    pub fn wakefulness<D: Dimension>(
        &self,
        model: &Model<D>,
        pairs: &Pairs<D>,
        dt: f32,
        id: BodyId,
    ) -> Option<(Wakefulness, BodyId)> {
        let solver_index =
            model.bodies.get(id).filter(|body| body.design.is_movable && model.bodies.is_awake(id))?.solver_index
                as usize;
        let island = self.layout.islands.iter().find(|island| island.bodies.contains(&solver_index));
        let mates = island.map_or(&[][..], |island| &self.layout.bodies[island.bodies.clone()]);
        let reason = |id: BodyId| {
            let body = model.bodies.get(id)?;
            let rest = model.bodies.rest(id);
            let sizes = [body.design.max_extent, body.design.thickness];
            let speed = speeds_for_rest(body.velocity.into(), body.max_travel, sizes, &model.settings, dt);
            let limit = rest_limit(body, rest, &model.settings, &model.fields);
            let reason = match () {
                () if !model.settings.sleeping => Wakefulness::SleepingIsOff,
                () if !body.design.options.can_sleep => Wakefulness::CannotSleep,
                () if model.fields.are_restless(body) => Wakefulness::ChangingField,
                () if is_driven(model, pairs, id) => Wakefulness::Driven,
                () if speed > limit => Wakefulness::Moving,
                () if rest.is_newer_than(dt) => Wakefulness::Disturbed,
                () => return None,
            };
            Some((reason, id))
        };
        reason(id).or_else(|| mates.iter().find_map(|&mate| reason(mate))).or(Some((Wakefulness::Settling, id)))
    }

    /// The bodies that the last step put to sleep.
    pub fn fell_asleep(&self) -> &[BodyId] {
        &self.fell_asleep
    }

    /// Wakes every movable body, and has every island planned anew.
    pub fn wake_all<D: Dimension>(&mut self, Sleepers { bodies, joints, pairs, colliders }: Sleepers<D>) {
        self.plan_all_anew();
        let movable: Vec<_> = bodies.iter().filter(|(_, body)| body.design.is_movable).map(|(id, _)| id).collect();
        movable.into_iter().for_each(|id| self.wake_island(Sleepers { bodies, joints, pairs, colliders }, id));
    }

    /// Wakes a body of any kind, and the movable bodies that contacts and joints connect to it.
    pub fn wake_island<D: Dimension>(
        &mut self,
        Sleepers { bodies, joints, pairs, colliders }: Sleepers<D>,
        id: BodyId,
    ) {
        bodies.rest_mut(id).disturb();
        if !bodies.set_awake(id, true) {
            return;
        }
        let (waking, changes) = (&mut self.work.waking, &mut self.changes);
        waking.push(id);
        while let Some(id) = waking.pop() {
            let first = waking.len();
            for &(pair, _) in bodies[id].colliders().iter().flat_map(|&collider| &colliders[collider].pairs) {
                pairs.set_awake(pair, true);
                if pairs[pair].manifold_count > pairs[pair].in_graph {
                    waking.extend(pairs[pair].bodies(colliders));
                    changes.pairs.push(pair);
                }
            }
            for &joint in bodies[id].joints() {
                joints.set_awake(joint, true);
                changes.are_joints_stale = true;
                waking.extend(joints[joint].bodies);
            }
            for index in (first..waking.len()).rev() {
                let other = waking[index];
                if bodies[other].design.is_movable && bodies.set_awake(other, true) {
                    bodies.rest_mut(other).disturb();
                } else {
                    waking.swap_remove(index);
                }
            }
        }
    }

    /// Adds the bodies of the islands that have rested long enough to `sleepy`, which already lists such free bodies.
    pub fn list_sleepy<D: Dimension>(&self, model: &Model<D>, pairs: &Pairs<D>, sleepy: &mut Vec<BodyId>) {
        sleepy.sort_unstable();
        let (free, mut riders) = (sleepy.len(), Vec::new());
        // A broken joint leaves the islands out of date.
        for island in self.layout.islands.iter().filter(|_| model.settings.sleeping && !self.is_stale()) {
            let ids = &self.layout.bodies[island.bodies.clone()];
            let bodies = || ids.iter().map(|&id| &model.bodies[id]);
            let stops_alone = |body: &Body<D>| {
                body.velocity == Spatial::ZERO
                    || body.design.options.sleep_speed.is_some() && is_adrift(body, &model.settings, &model.fields)
                    || least_damping(body, &model.settings, &model.fields) > 0.0
            };
            let rests = || ids.iter().map(|&id| model.bodies.rest(id));
            let can_stop = || island.is_anchored || rests().any(|rest| rest.is_supported) || bodies().all(stops_alone);
            if rests().all(Rest::is_long_enough) && can_stop() && !ids.iter().any(|&id| is_driven(model, pairs, id)) {
                sleepy.extend_from_slice(ids);
                // An awake kinematic body that does not drive the island is a character that stands still on it.
                riders.extend(ids.iter().flat_map(|&id| awake_kinematics_on(model, pairs, id)));
            }
        }
        riders.retain(|id| sleepy[..free].binary_search(id).is_err());
        sleepy.extend(drain_sorted(&mut riders));
    }

    /// Puts the bodies in `sleepy` to sleep, and empties that list.
    pub fn put_to_sleep<D: Dimension>(&mut self, sleepers: Sleepers<D>, sleepy: &mut Vec<BodyId>) {
        let Sleepers { bodies, joints, pairs, colliders } = sleepers;
        self.fell_asleep.append(sleepy);
        for index in 0..self.fell_asleep.len() {
            let id = self.fell_asleep[index];
            if let Some(island) = self.note_departure(id) {
                self.islands.dissolve(island);
            }
            self.retired.extend(bodies[id].is_constrained().then_some(id));
            bodies.put_to_sleep(id);
        }
        let is_asleep = |ends: [BodyId; 2]| !ends.iter().any(|&end| bodies.is_awake(end));
        for body in self.fell_asleep.iter().map(|&id| &bodies[id]) {
            for id in body.pairs(colliders) {
                // The body's last travel can no longer be counted against the pair's recycling, so the pair expires.
                pairs.note_mut(id).expire();
                if is_asleep(pairs[id].bodies(colliders)) {
                    pairs.unlink(id);
                    pairs.set_awake(id, false);
                }
            }
            for &id in body.joints() {
                joints.set_awake(id, !is_asleep(joints[id].bodies));
            }
        }
    }
}

/// Whether a motor, a conveyor or a moving kinematic body acts on a body, however slowly.
fn is_driven<D: Dimension>(model: &Model<D>, pairs: &Pairs<D>, id: BodyId) -> bool {
    // A character that stands still moves as its floor does, and the two would keep each other awake.
    let is_riding = |body: &Body<D>| {
        body.design.is_character
            && body.velocity.angular == D::Angular::ZERO
            && body.velocity.linear.length() < REST_SPEED * model.settings.length_unit
    };
    model.pairs_of(id).any(|pair| pairs[pair].manifold_count > 0 && pairs[pair].surface_velocity() != D::Vector::ZERO)
        || model.bodies[id].joints().iter().any(|&joint| model.joints[joint].is_driving())
        || awake_kinematics_on(model, pairs, id).any(|kinematic| !is_riding(&model.bodies[kinematic]))
}

/// The awake, immovable bodies that touch a body or are joined to it.
fn awake_kinematics_on<D: Dimension>(model: &Model<D>, pairs: &Pairs<D>, id: BodyId) -> impl Iterator<Item = BodyId> {
    let touched = model
        .pairs_of(id)
        .map(|pair| &pairs[pair])
        .filter(|pair| pair.manifold_count > 0)
        .flat_map(|pair| pair.bodies(&model.colliders));
    touched
        .chain(model.constrained_to(id))
        .filter(|&end| !model.bodies[end].design.is_movable && model.bodies.is_awake(end))
}
