//! The constraint graph: islands, the groups and colours that they are solved in, and sleep.

mod blows;
mod builder;
mod demands;
mod effort;
mod factoring;
mod first_loads;
mod layout;
mod mechanisms;
mod nodes;
mod sleep;
mod sources;

use std::collections::HashSet;

use crate::base::tuning::{CALM_STEPS, GROUP_CONSTRAINTS};
use crate::base::{BodyId, Scratch};
use crate::contacts::Pairs;
use crate::math::Dimension;
use crate::model::{Bodies, Model, Resistances, Settings};
use crate::welds::Welds;
use builder::GraphBuilder;
use demands::Demands;
use effort::substeps_for_drag;
pub use effort::{ContactLoad, Effort, substeps_for_joint, substeps_for_spin, substeps_for_swing};
pub use layout::{Color, Edge, FactoredSet, Group, IslandKind, Layout};
pub use sleep::{Sleepers, Wakefulness, rests};

/// What holds bodies in a step, beside their contacts and joints.
pub struct Attachments<'a, D: Dimension> {
    pub welds: &'a Welds<D>,
    pub resistances: &'a Resistances<D>,
    /// Each controller's number, in order, with two bodies that it has rows between. The second is movable.
    pub controlled: &'a [(u32, [BodyId; 2])],
}

/// The constraint graph. It is kept from step to step, and built anew once a constraint has come or gone.
#[derive(Clone, Default)]
pub struct Graph {
    layout: Layout,
    demands: Demands,
    /// Whether its islands are out of date.
    is_stale: bool,
    /// Whether an island may need another plan, though it has the same constraints.
    needs_planning: bool,
    /// Steps since it was last built.
    age: u32,
    fell_asleep: Vec<BodyId>,
    /// The jointed bodies whose velocity has been edited since the last step.
    jolted: Vec<BodyId>,
    /// The attachments that it was built with. Each resisted body has the substeps that its drag called for.
    resisted: Vec<(BodyId, u32)>,
    controlled: Vec<(u32, [BodyId; 2])>,
    builder: Scratch<GraphBuilder>,
    waking: Scratch<Vec<BodyId>>,
}

impl Graph {
    /// As of the last [`Self::update`].
    #[inline]
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// After a constraint has come or gone, or a body's part in one has changed.
    pub fn invalidate(&mut self) {
        self.is_stale = true;
    }

    /// After an edit to the velocity of a jointed body, which is a blow to its joints.
    pub fn note_jolt(&mut self, id: BodyId) {
        self.jolted.push(id);
        self.is_stale = true;
    }

    pub fn begin_step(&mut self) {
        self.fell_asleep.clear();
    }

    /// After a body has been removed.
    pub fn forget_body(&mut self, id: BodyId) {
        self.demands.set(id, 0.0);
    }

    /// Builds it anew if its islands or their plans are out of date. It then returns `true`, and [`Self::index_bodies`] must
    /// follow. It gives first forces to the `pairs` of stacks that are new.
    pub fn update<D: Dimension>(
        &mut self,
        model: &Model<D>,
        pairs: &mut Pairs<D>,
        attachments: &Attachments<D>,
        dt: f32,
    ) -> bool {
        let resisted = || attachments.resistances.all().iter().map(|(id, it)| (*id, substeps_for_drag(it, dt)));
        let is_due = self.is_stale
            || self.needs_planning
            || !resisted().eq(self.resisted.iter().copied())
            || self.controlled != attachments.controlled;
        if is_due {
            self.resisted.clear();
            self.resisted.extend(resisted());
            attachments.controlled.clone_into(&mut self.controlled);
            self.is_stale = false;
            self.demands.take_from(&self.layout, &model.bodies);
            let own = (&mut self.layout, &mut self.demands);
            self.needs_planning = self.builder.build(own, (model, pairs), attachments, &self.jolted, dt);
            self.jolted.clear();
            self.layout.version += 1;
            self.age = 0;
        }
        self.age = self.age.saturating_add(1);
        is_due
    }

    /// Tells each body its place in the layout.
    pub fn index_bodies<D: Dimension>(&mut self, bodies: &mut Bodies<D>) {
        self.builder.give_indices(&self.layout, bodies);
    }

    /// Takes up what each island's step called for, in the order of the layout.
    pub fn adapt<D: Dimension>(&mut self, efforts: impl Iterator<Item = Effort>, settings: &Settings<D>, dt: f32) {
        for (island, effort) in self.layout.islands.iter_mut().zip(efforts) {
            island.demand = island.next_demand(&effort, dt);
            (island.jam_substeps, island.blow_substeps) = (0.0, 0.0);
            self.needs_planning |= island.choose_plan(effort.spin_substeps, 0.0, settings) != island.plan;
        }
    }

    /// Contacts that form all at once leave long lists behind, which a world at peace does not need.
    /// Returns whether now is the time to give such memory back.
    pub fn release_memory_if_calm(&mut self) -> bool {
        let is_time = self.age == CALM_STEPS && self.layout.contacts.len() > GROUP_CONSTRAINTS;
        if is_time {
            self.builder = Scratch::default();
            self.layout.contacts.shrink_to_fit();
        }
        is_time
    }

    /// A movable body belongs to one group, with all its constraints, and no two of one colour share it.
    pub fn validate<D: Dimension>(&self, model: &Model<D>, pairs: &Pairs<D>, welds: &Welds<D>) -> Result<(), String> {
        if self.is_stale {
            return Ok(());
        }
        for (id, pair) in pairs.iter() {
            ensure!(pair.in_graph == if pairs.is_awake(id) { pair.active } else { 0 }, id);
        }
        let Layout { bodies, groups, colors, contacts, joints, .. } = &self.layout;
        for (&id, solver_index) in bodies.iter().zip(0..) {
            ensure!(
                model.bodies.get(id).is_some_and(|body| body.solver_index == solver_index && body.is_movable)
                    && model.bodies.is_awake(id),
                id
            );
        }
        for group in groups {
            let sorts = [(&group.contact_colors, true), (&group.joint_colors, false)];
            for (color, is_contact) in
                sorts.iter().flat_map(|&(range, sort)| colors[range.clone()].iter().map(move |color| (color, sort)))
            {
                let mut taken = HashSet::new();
                for edge in color.edges.clone() {
                    let (ends, rows) = match is_contact {
                        true => (pairs[contacts[edge].constraint.0].bodies, contacts[edge].rows),
                        false => (model.joints[joints[edge].constraint].bodies, joints[edge].rows),
                    };
                    for (side, (id, row)) in ends.into_iter().zip(rows).enumerate() {
                        let is_only_read = is_contact && side == 0 && !model.bodies[id].is_movable;
                        ensure!(row > 0 && (is_only_read || color.is_serial || taken.insert(row)), id, row);
                        ensure!(!is_contact || side == 0 || model.bodies[id].is_movable, id);
                        let own = bodies[group.bodies.clone()].get((row as usize).wrapping_sub(1));
                        let root = welds.cluster_of(&model.bodies[id]).map_or(id, |cluster| cluster.members[0]);
                        ensure!(own == model.bodies[id].is_movable.then_some(&root), id, row);
                    }
                }
            }
        }
        Ok(())
    }
}
