//! The rows of a node's [`Resistance`]: one for each degree of freedom in a fluid, and as many again for ground
//! friction.

use std::ops::Range;

use super::node::Node;
use super::row::{Bound, Row, Stage};
use super::scales::{Rigidity, Scales};
use crate::base::BodyId;
use crate::math::sparse::Pattern;
use crate::math::wide::Columns;
use crate::math::{Dimension, Linear, Spatial, invert_or_zero};
use crate::model::{Body, Resistance};

pub struct FactoredResistance<D: Dimension> {
    id: BodyId,
    node: usize,
    law: Resistance<D>,
    fluid_rows: Range<usize>,
    friction_rows: Range<usize>,
    first_velocity: Spatial<D>,
    max_extent: f32,
    /// The fraction of the step's first speed through the fluid that is left.
    speed_fraction: f32,
}

impl<D: Dimension> FactoredResistance<D> {
    /// Makes a resistance, and appends its rows to `rows`. `ends` are an immovable node and the body's own.
    pub fn new(
        (id, body): (BodyId, &Body<D>),
        law: &Resistance<D>,
        ends: [u32; 2],
        (scales, pattern): (&Scales, &Pattern),
        nodes: &[Node<D>],
        rows: &mut Vec<Row<D>>,
    ) -> Self {
        let node = &nodes[ends[1] as usize];
        let mut add = |is_there: bool, axis: &dyn Fn(usize) -> Spatial<D>, load: Spatial<D>| {
            let first = rows.len();
            rows.extend((0..if is_there { Spatial::<D>::LEN } else { 0 }).map(|i| {
                let row = Row::new(ends, pattern, scales.tolerance(i >= D::AXES), axis(i).dot(&load));
                Row { jacobian: [Spatial::ZERO, axis(i)].map(Into::into), ..row }
            }));
            first..rows.len()
        };
        let unit = |axis: usize| Spatial::<D>::from_fn(|i| f32::from(i == axis));
        // About its principal axes a body's inertia has no cross terms.
        let principal =
            |axis: usize| match axis.checked_sub(D::AXES).filter(|_| body.design.principal_inertia.is_some()) {
                Some(axis) => Spatial::new(D::Vector::ZERO, node.angular_roots[axis].normalized().lane(0)),
                None => unit(axis),
            };
        let is_in_fluid = law.load != Spatial::ZERO || law.rates != [0.0; 2] || law.drag_rates != [0.0; 2];
        Self {
            id,
            node: ends[1] as usize,
            law: *law,
            fluid_rows: add(is_in_fluid, &principal, Spatial::ZERO),
            friction_rows: add(law.max_friction[0] > 0.0, &unit, law.friction),
            first_velocity: node.velocity.lane(0),
            max_extent: body.design.max_extent,
            speed_fraction: 1.0,
        }
    }

    /// Updates the speed fraction, once the node has been advanced.
    pub fn advance(&mut self, nodes: &[Node<D>]) {
        let [now, first] = [nodes[self.node].velocity.lane(0), self.first_velocity]
            .map(|it| self.law.speed_squared(it, self.max_extent));
        self.speed_fraction = if now < first { (now / first).sqrt() } else { 1.0 };
    }

    pub fn ask(&self, stage: Stage, scales: &Scales, rows: &mut [Row<D>]) {
        let time = if let Stage::Settle { extra, .. } = stage { extra } else { stage.span() };
        let law = &self.law;
        for (axis, row) in rows[self.fluid_rows.clone()].iter_mut().enumerate() {
            let part = usize::from(axis >= D::AXES);
            let mass = invert_or_zero(row.inverse_mass as f32);
            let damping = time * (law.rates[part] + self.speed_fraction * law.drag_rates[part]) * mass;
            let inertia = law.added_mass * mass;
            let load = row.part(1).dot(&(law.load + law.drag * self.speed_fraction));
            let preload = time * load + damping * row.part(1).dot(&self.first_velocity) + inertia * row.speed;
            match stage {
                Stage::Move { .. } | Stage::Settle { .. } => {
                    row.ask(row.applied + f64::from(preload), 0.0, f64::from(damping + inertia), Bound::None);
                }
                Stage::Impact | Stage::Recover => row.hold(),
            }
        }
        for (axis, row) in rows[self.friction_rows.clone()].iter_mut().enumerate() {
            let ball = |rows: usize, max: f32| Bound::Ball { rows: rows as u8, radius: f64::from(max * stage.span()) };
            let bound = match axis {
                0 => ball(D::AXES, law.max_friction[0]),
                _ if axis == D::AXES => ball(D::Angular::LEN, law.max_friction[1]),
                _ => Bound::Shared,
            };
            row.ask_rigid(0.0, scales.stiffness(Rigidity::Motor, axis >= D::AXES), bound);
        }
    }

    /// The load that ground friction, if any, put on the body in the last substep.
    pub fn friction(&self, rows: &[Row<D>]) -> Option<(BodyId, Spatial<D>)> {
        let rows = &rows[self.friction_rows.clone()];
        (!rows.is_empty()).then(|| (self.id, Spatial::from_fn(|i| rows[i].force)))
    }
}
