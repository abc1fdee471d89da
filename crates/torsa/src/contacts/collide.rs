//! Building the manifolds of one pair, and deciding how long they can be recycled.

use super::editor::PairEditor;
use super::manifold::Manifold;
use super::manifold_builder::ManifoldBuilder;
use super::pair::{Overlap, Pair, Solidity};
use super::recycling::{Leeway, Travel};
use super::wide_builder::Method;
use crate::base::tuning::{
    ALIKE_COSINE, FLAT_RECYCLE_FRACTION, FLAT_SINE, ONE_WAY_COSINE, PILE_RECYCLE_FRACTION, POINT_RECYCLE_FRACTION,
    TOUCH_BAND, contact_margin,
};
use crate::geometry::shape::{Convex, Core, Part, ShapePart};
use crate::geometry::sweep::{Path, SweptConvex, SweptPair};
use crate::math::{Dimension, Linear, Rotation};
use crate::model::{Body, Collider, Model};

/// The likeness, or cosine between normals, above which a new manifold is warm started from an old one.
pub const MIN_LIKENESS: f32 = 0.9;
/// The bonus to the likeness of two manifolds that belong to the same parts.
pub const SAME_PARTS_LIKENESS: f32 = 1.0 - ALIKE_COSINE;
/// A depth, in touch distances. A body that was deeper than this in a one-way collider, a step before its first
/// contact, came from inside.
const ONE_WAY_DEPTH: f32 = 10.0;

/// The bodies and colliders of a pair, in the order A, B.
#[derive(Clone, Copy)]
pub struct Sides<'a, D: Dimension> {
    pub bodies: [&'a Body<D>; 2],
    pub colliders: [&'a Collider<D>; 2],
    /// The vector from A's centre of mass to B's.
    pub offset: D::Vector,
}

impl<'a, D: Dimension> Sides<'a, D> {
    pub fn of(pair: &Pair<D>, model: &'a Model<D>) -> Self {
        let colliders = pair.colliders.map(|collider| &model.colliders[collider]);
        Self::new(colliders.map(|collider| &model.bodies[collider.body]), colliders)
    }

    #[inline(always)]
    pub fn new(bodies: [&'a Body<D>; 2], colliders: [&'a Collider<D>; 2]) -> Self {
        Self { bodies, colliders, offset: bodies[1].center - bodies[0].center }
    }

    /// The extent of the smaller collider.
    #[inline(always)]
    pub fn size(&self) -> f32 {
        self.colliders[0].max_extent.lesser(self.colliders[1].max_extent)
    }

    #[inline(always)]
    pub fn builder(&self, tolerance: f32, length_unit: f32) -> ManifoldBuilder<D> {
        let Self { bodies, offset, .. } = *self;
        // A character skims the edges of stairs, where even a slight phantom contact would stop it.
        let skims = bodies[1].design.is_character & !bodies[0].design.is_movable;
        let is_held = |body: &Body<D>| body.is_constrained() | !body.design.is_movable;
        let may_be_pushed = is_held(bodies[0]) & is_held(bodies[1]) & !skims;
        ManifoldBuilder {
            offset,
            motions: [bodies[0].motion, bodies[1].motion],
            margin: contact_margin(self.size(), length_unit),
            tolerance,
            slack: FLAT_RECYCLE_FRACTION * self.size() * f32::from(may_be_pushed),
            phantom_separation: if skims { 2.0 * tolerance } else { 0.0 },
        }
    }

    /// The manifold builder for two convex shapes. Bodies that were knocked off their predicted paths in the last step
    /// usually are again, as in a heap that things fall on. So the contact margin grows to that error, and a shorter
    /// approach needs no sweep. Meshes and compounds do not get this, since too many of their parts would then have
    /// contacts.
    #[inline(always)]
    pub fn convex_builder(&self, tolerance: f32, length_unit: f32) -> ManifoldBuilder<D> {
        let builder = self.builder(tolerance, length_unit);
        // A body that has been made static keeps its last deviation, which no longer counts.
        let deviation_of = |body: &Body<D>| body.deviation * f32::from(body.design.is_movable);
        let deviation = deviation_of(self.bodies[0]) + deviation_of(self.bodies[1]);
        let doubt = if builder.slack > 0.0 { deviation.lesser(self.size()) } else { 0.0 };
        ManifoldBuilder { margin: builder.margin.greater(doubt), slack: builder.slack + doubt, ..builder }
    }

    /// The two shapes, if both are convex.
    #[inline(always)]
    pub fn convexes(&self) -> Option<[&'a Convex<D>; 2]> {
        Some([self.colliders[0].options.shape.as_convex()?, self.colliders[1].options.shape.as_convex()?])
    }

    #[inline(always)]
    pub fn swept(&self, [a, b]: [&'a Convex<D>; 2]) -> SweptPair<'a, D> {
        SweptPair { a: SweptConvex { convex: a, path: self.path(0) }, b: SweptConvex { convex: b, path: self.path(1) } }
    }

    /// The method that collides these convex shapes in SIMD lanes, if there is one.
    #[inline(always)]
    pub fn wide_method(&self, [a, b]: [&Convex<D>; 2]) -> Option<Method> {
        if self.is_centered_ball(0, a) & self.is_centered_ball(1, b) {
            Some(Method::Balls)
        } else {
            a.core.kernel(&b.core).map(Method::Cores)
        }
    }

    #[inline(always)]
    fn is_centered_ball(&self, side: usize, convex: &Convex<D>) -> bool {
        (convex.extent == 0.0) & !self.colliders[side].is_offset & (self.bodies[side].design.max_extent == 0.0)
    }

    /// For a manifold on a face of A, the radius of curvature of B's surface there, about a point that moves with B.
    #[inline(always)]
    fn radius_on_face(&self, manifold: &Manifold<D>) -> Option<f32> {
        let shape = manifold.is_on_face.then_some(&self.colliders[1].options.shape)?;
        // Only convex shapes, alone or in a compound, can be round.
        let Some(convex) = shape.convex_part(manifold.parts[1]) else { return Some(0.0) };
        let is_curved = convex.core.as_frustum().or(convex.core.as_two_balls()).is_some();
        // The line that a cone rolls on turns with its outline.
        let is_rolling = self.bodies[1].design.has_axis_of_symmetry() && manifold.points().len() == 2;
        (!is_curved || is_rolling).then_some(convex.radius)
    }

    /// The path of one side's collider in this step, measured from B's centre of mass.
    #[inline(always)]
    pub fn path(&self, side: usize) -> Path<D> {
        let center = if side == 0 { -self.offset } else { D::Vector::ZERO };
        self.colliders[side].path(self.bodies[side], center, self.bodies[side].motion)
    }
}

impl<D: Dimension> Pair<D> {
    /// Whether the pair can be renewed in SIMD lanes: it is solid, is not one-way, reduced or welded, and has at most
    /// one manifold, which the graph knows of.
    #[inline(always)]
    pub(super) fn is_plain(&self, Sides { bodies, colliders, .. }: &Sides<D>) -> bool {
        let is_one_way = colliders[0].is_one_way | colliders[1].is_one_way;
        (self.manifold_count == self.in_graph)
            & ((self.manifold_count == 1) | (self.manifold_count == 0) & !self.is_touching)
            & (self.solidity == Solidity::Solid)
            & !(is_one_way | self.is_reduced() | bodies[0].is_welded_to(bodies[1]))
    }

    /// Prefetches the heap data of the pair and of its shapes.
    #[inline(always)]
    pub(super) fn prefetch_parts(&self, sides: &Sides<D>) {
        sides.colliders.iter().for_each(|collider| collider.options.shape.prefetch());
        self.extras().into_iter().for_each(|extras| extras.near_parts.prefetch());
    }

    /// The part of each shape that a manifold belongs to.
    pub(super) fn parts_of(&self, manifold: &Manifold<D>, model: &Model<D>) -> [ShapePart; 2] {
        let Sides { bodies, colliders, .. } = Sides::of(self, model);
        [0, 1].map(|side| {
            let pose = colliders[side].pose_from(bodies[1].center, bodies[side]);
            manifold.part_of(side, &colliders[side].options.shape, &pose)
        })
    }
}

impl<D: Dimension> PairEditor<'_, D> {
    /// Rebuilds the pair's manifolds with `build`, and returns how far the bodies can move before the next rebuild.
    #[inline(always)]
    pub(super) fn renew_manifolds(
        &mut self,
        sides: &Sides<D>,
        travels: [&Travel<D>; 2],
        build: impl FnOnce(&mut Self) -> Leeway<D>,
    ) -> Leeway<D> {
        let (Sides { bodies, colliders, .. }, size) = (*sides, sides.size());
        self.load_old();
        let was_reduced = self.pair.extras_mut().is_some_and(|extras| std::mem::take(&mut extras.is_reduced));
        let leeway = build(self);
        if self.old_manifolds.is_empty() && self.manifolds.is_empty() && self.pair.solidity != Solidity::PassingThrough
        {
            self.pair.solidity = Solidity::Solid;
            self.pair.overlap = Overlap::Solved;
            return leeway;
        }
        let mut recycle_distance = self
            .manifolds
            .iter()
            .fold(leeway.distance, |least, manifold| (size * self.recycle_fraction(manifold, bodies)).lesser(least));
        if colliders[0].is_one_way | colliders[1].is_one_way {
            let up = |side: usize| colliders[side].options.one_way.map(|up| sides.path(side).start.rotation.rotate(up));
            let drops = bodies.iter().any(|body| body.design.options.drops_through);
            filter_one_way(self, [up(0), up(1).map(|up| -up)], drops, travels);
            recycle_distance = recycle_distance.min(POINT_RECYCLE_FRACTION * size);
        }
        let is_deep = || self.manifolds.iter().any(|it| it.least_separation() < -TOUCH_BAND * self.pair.tolerance);
        self.pair.overlap =
            if self.pair.overlap.needs_depenetration() && is_deep() { Overlap::Edited } else { Overlap::Solved };
        match was_reduced | self.pair.is_reduced() {
            true => inherit_forces_by_plane(self.manifolds, self.old_manifolds),
            false => {
                inherit_forces(self.manifolds, self.old_manifolds, colliders[1].options.shape.as_filled().is_some())
            }
        }
        for manifold in
            self.manifolds.iter_mut().filter(|it| it.time == 0.0 && it.points().iter().any(|it| it.force > 0.0))
        {
            if let Some(radius) = sides.radius_on_face(manifold) {
                manifold.center_in_step(radius, [bodies[0].motion, bodies[1].motion]);
            }
        }
        self.pair.forget_rejection();
        self.store(sides);
        Leeway::all_round(if self.pair.overlap.needs_depenetration() { 0.0 } else { recycle_distance })
    }

    /// Rebuilds the pair's manifolds without a SIMD kernel, and returns the leeway until the next rebuild.
    #[inline(never)]
    pub(super) fn collide_alone(&mut self, sides: &Sides<D>, travels: [&Travel<D>; 2], model: &Model<D>) -> Leeway<D> {
        let Some([a, b]) = sides.convexes() else {
            let listed = self.pair.list_parts(sides, model.settings.length_unit);
            let build = |editor: &mut Self| Leeway::all_round(editor.collide_parts(&listed, model, &mut |_| None));
            return self.renew_manifolds(sides, travels, build);
        };
        let (builder, swept) =
            (sides.convex_builder(self.pair.tolerance, model.settings.length_unit), sides.swept([a, b]));
        self.renew_manifolds(sides, travels, |editor| {
            let mut hint = editor.pair.extras().map(|extras| extras.hint).unwrap_or_default();
            let outcome = builder.build([&Part::whole(a), &Part::whole(b)], &swept, &mut hint, editor.manifolds);
            if D::AXES == 3 && a.core.kernel(&b.core).is_none() {
                editor.pair.make_extras().hint = hint;
            }
            outcome.leeway(builder.margin, |axis| swept.a.path.start.rotation.rotate(axis))
        })
    }

    /// How far the bodies can move and still recycle this manifold, as a fraction of the smaller collider's size.
    #[inline(always)]
    fn recycle_fraction(&self, manifold: &Manifold<D>, bodies: [&Body<D>; 2]) -> f32 {
        // Only a body that rests on a point or an edge can rock.
        let bearing = manifold.count_within(self.pair.tolerance);
        let is_steady =
            (bearing == 0) | (bearing >= D::AXES) | manifold.is_on_face & (bodies[1].design.max_extent == 0.0);
        if is_steady { FLAT_RECYCLE_FRACTION } else { rocking_recycle_fraction(bodies[0]) }
    }
}

/// The [`PairEditor::recycle_fraction`] of a manifold that may rock. `first` is body A.
#[inline(always)]
pub fn rocking_recycle_fraction<D: Dimension>(first: &Body<D>) -> f32 {
    if first.design.is_movable { PILE_RECYCLE_FRACTION } else { POINT_RECYCLE_FRACTION }
}

/// Each fresh manifold is warm started from the old one that is most like it.
#[inline]
fn inherit_forces<D: Dimension>(fresh: &mut [Manifold<D>], old: &[Manifold<D>], is_b_one_part: bool) {
    for old in old {
        // Among manifolds with similar normals, the one on the same parts is preferred.
        let likeness = |new: &Manifold<D>| {
            new.normal.dot(old.normal) + if new.parts == old.parts { SAME_PARTS_LIKENESS } else { 0.0 }
        };
        let alike = fresh
            .iter_mut()
            .filter(|new| (is_b_one_part || new.parts[1] == old.parts[1]) && likeness(new) > MIN_LIKENESS);
        if let Some(heir) = alike.reduce(|a, b| if likeness(b) > likeness(a) { b } else { a }) {
            heir.inherit(old);
        }
    }
}

/// Warm starts reduced manifolds, which stand for many parts. Each old manifold passes its forces to the new one whose
/// plane is nearest.
#[inline(never)]
fn inherit_forces_by_plane<D: Dimension>(fresh: &mut [Manifold<D>], old: &[Manifold<D>]) {
    for old in old {
        let distance = |new: &Manifold<D>| {
            let apart = old.points()[0].arm - new.points()[0].arm;
            apart.dot(new.normal).abs() + apart.dot(old.normal).abs() + FLAT_SINE * apart.length()
        };
        let alike = fresh.iter_mut().filter(|new| new.normal.dot(old.normal) > MIN_LIKENESS);
        if let Some(heir) = alike.min_by(|a, b| distance(a).total_cmp(&distance(b))) {
            heir.inherit(old);
        }
    }
}

/// Drops the manifolds that a one-way collider lets through. `sides` has the normal along which each collider is solid,
/// if it is one-way.
fn filter_one_way<D: Dimension>(
    PairEditor { pair, manifolds: fresh, old_manifolds, .. }: &mut PairEditor<D>,
    sides: [Option<D::Vector>; 2],
    drops: bool,
    [a, b]: [&Travel<D>; 2],
) {
    let was_solid = !old_manifolds.is_empty();
    let overlaps = fresh.iter().any(|manifold| manifold.least_separation() < -pair.tolerance);
    let is_near = fresh.iter().any(|manifold| manifold.least_separation() < pair.tolerance);
    fresh.retain(|manifold| {
        let is_on_top = sides.iter().flatten().all(|side| side.dot(manifold.normal) >= ONE_WAY_COSINE);
        // An impact can drive a body in from above, in a step for which no contact was predicted.
        let separation_before = manifold.least_separation() + a.last_approach(b, manifold.normal).max(0.0);
        is_on_top && (was_solid || separation_before >= -ONE_WAY_DEPTH * pair.tolerance)
    });
    let was_passing = pair.solidity == Solidity::PassingThrough;
    let is_passing = is_near && (drops || was_passing) || overlaps && fresh.is_empty();
    pair.solidity = if is_passing { Solidity::PassingThrough } else { Solidity::Solid };
    if drops || is_passing {
        fresh.clear();
    }
}
