//! The constraints that have come or gone since the last step, and how they get into the islands.
//!
//! Contacts change all the time, and are added one by one. Joints and ties seldom do, and are then all listed anew.

use super::Attachments;
use super::articulations::is_pinched_float;
use super::effort::substeps_for_drag;
use super::first_loads::hand_down_weights;
use super::islands::{Due, IslandGraph, Islands};
use super::links::{End, Link, Priority, Tie, UNCOLORED};
use crate::base::{BodyId, PairId};
use crate::contacts::{ManifoldId, Pairs};
use crate::math::Dimension;
use crate::model::{BodyKind, Model, Role, RowSet};
use crate::welds::Welds;

#[derive(Clone, Default)]
pub struct Changes {
    /// The pairs whose manifolds may differ from the graph's links.
    pub pairs: Vec<PairId>,
    pub losses: Losses,
    /// The jointed bodies whose velocity has been edited.
    pub jolted: Vec<BodyId>,
    /// Whether the joints must be listed anew. The ties then are too, since a cluster wakes with its welds.
    pub are_joints_stale: bool,
    pub are_ties_stale: bool,
    /// Whether clusters have changed, and with them the bodies that any constraint may end at.
    pub is_all_stale: bool,
    /// The attachments as they were last listed. Each resisted body has what its plan depends on: the substeps that its
    /// drag called for, and whether a load would pinch it.
    resisted: Vec<(BodyId, u32, bool)>,
    controlled: Vec<(u32, [BodyId; 2])>,
    /// The distinct row layouts of the awake joints, sorted. A joint's form is the index of its layout here.
    pub joint_forms: Vec<(RowSet, bool)>,
    /// Working memory.
    new_contacts: Vec<ManifoldId>,
}

/// The linked pairs that have lost manifolds.
#[derive(Clone, Default)]
pub struct Losses {
    /// Every pair that has lost a manifold.
    pairs: PairSet,
    /// The pairs that have been removed. Their ids may have been reused.
    removed: PairSet,
}

impl Losses {
    pub fn note_removal(&mut self, id: PairId) {
        self.pairs.insert(id);
        self.removed.insert(id);
    }

    #[inline(always)]
    pub fn has<D: Dimension>(&self, link: &Link<ManifoldId>, pairs: &Pairs<D>) -> bool {
        let ManifoldId(id, place) = link.constraint;
        // An uncoloured link is new, and belongs to the pair that has reused the id.
        self.pairs.contains(id)
            && link.color != UNCOLORED
            && (self.removed.contains(id) || place >= pairs[id].manifold_count)
    }

    pub fn clear(&mut self) {
        self.pairs.0.clear();
        self.removed.0.clear();
    }
}

/// A set of pairs, with one bit for each, up to the last that is in the set.
#[derive(Clone, Default)]
struct PairSet(Vec<u64>);

impl PairSet {
    fn insert(&mut self, id: PairId) {
        self.0.resize(self.0.len().max(id.index() / 64 + 1), 0);
        self.0[id.index() / 64] |= 1 << (id.index() % 64);
    }

    #[inline(always)]
    fn contains(&self, id: PairId) -> bool {
        self.0.get(id.index() / 64).is_some_and(|bits| bits >> (id.index() % 64) & 1 == 1)
    }
}

impl Changes {
    pub fn is_any(&self) -> bool {
        !(self.pairs.is_empty() && self.losses.pairs.0.is_empty())
            || self.are_joints_stale
            || self.are_ties_stale
            || self.is_all_stale
    }

    pub fn has_controllers(&self) -> bool {
        !self.controlled.is_empty()
    }

    /// The bodies that resistances and controllers act on.
    pub fn attached_bodies(&self) -> impl Iterator<Item = BodyId> {
        self.resisted.iter().map(|it| it.0).chain(self.controlled.iter().flat_map(|it| it.1))
    }

    /// Marks the ties as stale if the attachments differ from those of the last step.
    pub fn compare<D: Dimension>(&mut self, attachments: &Attachments<D>, dt: f32) {
        let resisted = || {
            attachments
                .resistances
                .all()
                .iter()
                .map(|(id, it)| (*id, substeps_for_drag(it, dt), is_pinched_float(it, dt)))
        };
        if !resisted().eq(self.resisted.iter().copied()) || self.controlled != attachments.controlled {
            self.resisted.clear();
            self.resisted.extend(resisted());
            attachments.controlled.clone_into(&mut self.controlled);
            self.are_ties_stale = true;
        }
    }

    /// Adds the new links, and marks the islands that have lost any. It also seeds the warm start of new stacks in
    /// `pairs`.
    pub fn apply<D: Dimension>(
        &mut self,
        islands: &mut Islands,
        (model, pairs, welds): (&Model<D>, &mut Pairs<D>, &Welds<D>),
        dt: f32,
    ) {
        if std::mem::take(&mut self.is_all_stale) {
            self.start_afresh(islands, pairs);
        }
        self.list_new_contacts(islands, pairs);
        hand_down_weights(&self.new_contacts, model, (pairs, islands), dt);
        let mut linker = Linker { islands, model, welds };
        if std::mem::take(&mut self.are_joints_stale) {
            linker.relist_joints(&mut self.joint_forms);
            self.are_ties_stale = true;
        }
        self.new_contacts.drain(..).for_each(|contact| linker.add_contact(contact, pairs));
        // Whether bodies that a field couples are tied depends on their contacts.
        if std::mem::take(&mut self.are_ties_stale) || !model.fields.systems().is_empty() {
            linker.relist_ties(&self.resisted, &self.controlled);
        }
    }

    fn start_afresh<D: Dimension>(&mut self, islands: &mut Islands, pairs: &mut Pairs<D>) {
        while let Some(&last) = islands.all.ids().last() {
            islands.dissolve(last);
        }
        self.are_joints_stale = true;
        self.pairs.clear();
        self.pairs.extend(pairs.awake_ids().iter().filter(|&&id| pairs.note(id).has_manifolds));
        self.pairs.iter().for_each(|&id| pairs.unlink(id));
    }

    fn list_new_contacts<D: Dimension>(&mut self, islands: &mut Islands, pairs: &mut Pairs<D>) {
        for id in self.pairs.drain(..) {
            if pairs.get(id).is_none() || !pairs.is_awake(id) {
                continue;
            }
            let (pair, position, recycling_states) = pairs.locate_mut(id);
            self.new_contacts.extend((pair.in_graph..pair.manifold_count).map(|place| ManifoldId(id, place)));
            if pair.manifold_count < pair.in_graph {
                self.losses.pairs.insert(id);
                islands
                    .island_of(recycling_states[position].bodies[1])
                    .into_iter()
                    .for_each(|island| island.require(Due::Loss));
            }
            pair.in_graph = pair.manifold_count;
            recycling_states[position].has_manifolds = pair.manifold_count > 0;
        }
    }

    pub fn release_memory(&mut self) {
        self.pairs.shrink_to_fit();
        self.new_contacts.shrink_to_fit();
    }
}

/// Adds constraints to the islands as links.
struct Linker<'a, D: Dimension> {
    islands: &'a mut Islands,
    model: &'a Model<D>,
    welds: &'a Welds<D>,
}

impl<D: Dimension> Linker<'_, D> {
    /// Puts two bodies, or the roots of their clusters, in one island. Returns `None` if they have the same root.
    #[inline]
    fn join_roots(&mut self, bodies: [BodyId; 2]) -> Option<(&mut IslandGraph, [End; 2])> {
        let roots = Some(bodies.map(|id| self.welds.root_of(&self.model.bodies, id))).filter(|[a, b]| a != b)?;
        self.islands.join(roots, self.model)
    }

    fn add_contact(&mut self, contact: ManifoldId, pairs: &Pairs<D>) {
        let bodies = pairs.note(contact.0).bodies.map(|body| self.model.bodies.id_of(body));
        let is_static =
            pairs.note(contact.0).is_anchored() && self.model.bodies[bodies[0]].design.options.kind == BodyKind::Static;
        if let Some((island, [a, b])) = self.join_roots(bodies) {
            let priority = Priority::of_contact(pairs.note(contact.0).kind);
            island.contacts.push(Link::new(contact, [if is_static { End::STATIC } else { a }, b], 0, priority));
        }
    }

    fn relist_joints(&mut self, forms: &mut Vec<(RowSet, bool)>) {
        for island in self.islands.all.awake_mut().1 {
            island.articulations.are_known = false;
            if !island.joints.is_empty() {
                island.joints.clear();
                island.require(Due::Split);
            }
        }
        let model = self.model;
        let joints = || model.joints.awake().filter(|(_, joint)| !joint.is_merged);
        forms.clear();
        for (_, joint) in joints() {
            if let Err(place) = forms.binary_search(&joint.layout()) {
                forms.insert(place, joint.layout());
            }
        }
        for (id, joint) in joints() {
            let priority = match joint.machine {
                Some(_) => Priority::Machine,
                None if joint.row_set.has(Role::Servo) => Priority::Servo,
                None => Priority::Load,
            };
            let form = forms.partition_point(|form| *form < joint.layout()) as u16;
            if let Some((island, ends)) = self.join_roots(joint.bodies) {
                island.joints.push(Link::new(id, ends, form, priority));
            }
        }
    }

    fn relist_ties(&mut self, resisted: &[(BodyId, u32, bool)], controlled: &[(u32, [BodyId; 2])]) {
        for island in self.islands.all.awake_mut().1.iter_mut().filter(|island| !island.ties.is_empty()) {
            island.ties.clear();
            island.require(Due::Split);
        }
        let (model, welds) = (self.model, self.welds);
        for cluster in welds.awake(&model.bodies) {
            cluster.members.iter().for_each(|&id| self.tie([cluster.members[0], id], Tie::Weld));
        }
        resisted.iter().for_each(|&(id, ..)| self.tie([welds.root_of(&model.bodies, id), id], Tie::Resistance));
        for &(controller, bodies) in controlled {
            self.tie(bodies.map(|id| welds.root_of(&model.bodies, id)), Tie::Controller(controller));
        }
        // Bodies that fields couple must see each other at the same stage, so the solver takes all of them or none.
        for system in model.fields.systems() {
            if system.iter().any(|&id| self.islands.seat_of(id).is_some()) {
                system.iter().for_each(|&id| self.tie([system[0], id], Tie::Field));
            }
        }
    }

    fn tie(&mut self, bodies: [BodyId; 2], tie: Tie) {
        if let Some((island, ends)) = self.islands.join(bodies, self.model) {
            island.ties.push(Link::new(tie, ends, 0, Priority::Machine));
        }
    }
}
