//! The edges of the graph: what links the bodies of an island.

use crate::base::BodyId;
use crate::contacts::PairKind;

/// Colours from here on are for constraints with an immovable body, which are therefore solved last.
const FIRST_ANCHORED_COLOR: u8 = 40;
/// The colour of the constraints that found no free one. They are solved one by one.
pub const OVERFLOW: u8 = 64;
/// The colour of a link that is new.
pub const UNCOLORED: u8 = u8::MAX;
/// Marks a manifold that must be filed anew. No list has this colour.
pub const MISFILED: u8 = UNCOLORED - 1;

/// How badly a constraint needs to be factored. An island factors all up to some priority, as far as it can afford to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// A gear, a pulley, a path or a wheel, which the sweeps cannot solve.
    #[default]
    Machine,
    /// A joint with a servo. Sweeps do not know the inertia of all that it drives, and so cannot tell when it must
    /// brake.
    Servo,
    /// Any other joint of a mechanism.
    Joint,
    /// A contact of a mechanism with something immovable. If it were swept, a light wheel would sink under its load.
    Support,
    /// Any other contact of a mechanism.
    Contact,
    /// Any other constraint. It is factored only in an overloaded island.
    Load,
    /// A contact that pushes one body and not the other, which a symmetric matrix cannot express.
    Never,
}

impl Priority {
    #[inline(always)]
    pub fn of_contact(kind: PairKind) -> Self {
        if kind == PairKind::OneSided { Self::Never } else { Self::Load }
    }
}

/// One end of a link: a member of its island, by its index there, or an immovable body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct End(u32);

impl End {
    /// This bit marks the rest as the index of an immovable body's id.
    const IMMOVABLE: u32 = 1 << 31;
    /// The end of a contact at any static body, since a contact need not tell them apart.
    pub const STATIC: Self = Self(u32::MAX);

    #[inline(always)]
    pub fn member(place: usize) -> Self {
        Self(place as u32)
    }

    pub fn immovable(id: BodyId) -> Self {
        Self(Self::IMMOVABLE | id.index() as u32)
    }

    #[inline(always)]
    pub fn is_movable(self) -> bool {
        self.0 < Self::IMMOVABLE
    }

    /// The index of a member in its island. For an immovable body it is past the end of any table.
    #[inline(always)]
    pub fn place(self) -> usize {
        self.0 as usize
    }

    /// The index of an immovable body's id, or `None` for a member and for [`Self::STATIC`].
    #[inline(always)]
    pub fn immovable_index(self) -> Option<u32> {
        (Self::IMMOVABLE..Self::STATIC.0).contains(&self.0).then_some(self.0 & !Self::IMMOVABLE)
    }
}

/// The member indices of two ends. If only one end is movable, its index comes twice.
#[inline(always)]
pub fn members_of([a, b]: [End; 2]) -> [usize; 2] {
    [if a.is_movable() { a } else { b }, if b.is_movable() { b } else { a }].map(End::place)
}

/// What holds bodies in an island, beside contacts and joints.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tie {
    /// A tie from the root of a cluster to one of its members.
    Weld,
    /// A tie to a body that has a resistance, from the root of its cluster or else from itself.
    Resistance,
    /// A tie between bodies that a field couples. These alone make no island.
    Field,
    /// The rows of the controller that has this number.
    Controller(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct Link<T> {
    pub constraint: T,
    /// A constraint of a welded body ends at the root of its cluster. At least one end is movable.
    pub ends: [End; 2],
    /// The rank of a joint's row layout among all in use. Joints of one form stand together in their colour.
    pub form: u16,
    pub color: u8,
    /// The colour of the list that a manifold is in. It is [`UNCOLORED`] for the loose list, and [`MISFILED`] for
    /// another group's.
    pub filed_under: u8,
    /// The link's own priority, before it is raised for being part of a mechanism.
    pub priority: Priority,
    /// Whether the island's last plan factors the link.
    pub is_factored: bool,
}

impl<T> Link<T> {
    #[inline(always)]
    pub fn new(constraint: T, ends: [End; 2], form: u16, priority: Priority) -> Self {
        Self { constraint, ends, form, color: UNCOLORED, filed_under: UNCOLORED, priority, is_factored: false }
    }

    #[inline(always)]
    pub fn is_anchored(&self) -> bool {
        !(self.ends[0].is_movable() & self.ends[1].is_movable())
    }

    /// See [`members_of`].
    #[inline(always)]
    pub fn members(&self) -> [usize; 2] {
        members_of(self.ends)
    }

    /// Takes the first colour that both its bodies lack. `taken` has a bit for each colour of each member.
    #[inline(always)]
    pub fn take_color(&mut self, taken: &mut [u64]) {
        let ([a, b], early) = (self.members(), (1 << FIRST_ANCHORED_COLOR) - 1);
        let barred = if self.is_anchored() { early } else { !early };
        self.color = (barred | taken[a] | taken[b]).trailing_ones() as u8;
        let bit = self.color_bit();
        taken[a] |= bit;
        taken[b] |= bit;
    }

    #[inline(always)]
    pub fn release_color(&self, taken: &mut [u64]) {
        self.members().into_iter().for_each(|place| taken[place] &= !self.color_bit());
    }

    #[inline(always)]
    fn color_bit(&self) -> u64 {
        1u64.checked_shl(self.color.into()).unwrap_or(0)
    }

    /// The same link, after its island's members have been renumbered.
    #[inline(always)]
    pub fn renumbered(self, place_of: impl Fn(usize) -> usize) -> Self {
        let ends = self.ends.map(|end| if end.is_movable() { End::member(place_of(end.place())) } else { end });
        Self { ends, ..self }
    }
}
