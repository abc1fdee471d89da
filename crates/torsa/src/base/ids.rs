//! Typed ids of the items of an [`Arena`](super::Arena).

use std::cmp::Ordering;
use std::marker::PhantomData;
use std::num::NonZeroU32;

/// A slot in an arena, and a generation that tells apart the successive items in that slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    slot: u32,
    /// The generation is never zero, so that an optional id is no larger than an id.
    generation: NonZeroU32,
}

impl Key {
    #[inline(always)]
    pub(super) fn first_in(slot: u32) -> Self {
        Self { slot, generation: NonZeroU32::MIN }
    }

    /// The key of the next item to use this slot.
    #[inline(always)]
    pub(super) fn next(self) -> Self {
        Self { generation: self.generation.checked_add(1).unwrap_or(NonZeroU32::MIN), ..self }
    }
}

impl Ord for Key {
    /// Compares the slots and then the generations as one number, so that a sort needs no branch.
    #[inline(always)]
    fn cmp(&self, other: &Self) -> Ordering {
        let rank = |key: &Self| u64::from(key.slot) << 32 | u64::from(key.generation.get());
        rank(self).cmp(&rank(other))
    }
}

impl PartialOrd for Key {
    #[inline(always)]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

pub trait Id: Copy + PartialEq {
    fn from_key(key: Key) -> Self;
    fn key(self) -> Key;
}

/// An id without its generation, for records that are removed before the item that they name. The arena can supply the
/// generation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Short<I>(u32, PhantomData<I>);

impl<I> Short<I> {
    #[inline(always)]
    pub fn index(self) -> u32 {
        self.0
    }
}

impl<I: Id> From<I> for Short<I> {
    #[inline(always)]
    fn from(id: I) -> Self {
        Self(id.key().slot, PhantomData)
    }
}

/// A handle to a live item: either its full id or its [`Short`] id.
pub trait Name<I>: Copy {
    fn slot(self) -> u32;
    fn whole(self) -> Option<I>;
}

impl<I: Id> Name<I> for I {
    #[inline(always)]
    fn slot(self) -> u32 {
        self.key().slot
    }

    fn whole(self) -> Option<I> {
        Some(self)
    }
}

impl<I: Id> Name<I> for Short<I> {
    #[inline(always)]
    fn slot(self) -> u32 {
        self.0
    }

    fn whole(self) -> Option<I> {
        None
    }
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident),+ $(,)?) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(Key);

        impl Id for $name {
            #[inline(always)]
            fn from_key(key: Key) -> Self {
                Self(key)
            }

            #[inline(always)]
            fn key(self) -> Key {
                self.0
            }
        }
    )+};
}

ids! {
    /// Names a body of a [`World`](crate::World).
    BodyId,
    /// Names a collider of a [`World`](crate::World).
    ColliderId,
    /// Names a force field of a [`World`](crate::World).
    FieldId,
    /// Names a fluid of a [`World`](crate::World).
    FluidId,
    /// Names a joint of a [`World`](crate::World).
    JointId,
}

/// Defines ids that have no generation. They are half the size of the others, but the id of a removed item may be
/// reused for another.
macro_rules! short_ids {
    ($($(#[$doc:meta])* $name:ident),+ $(,)?) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);

        impl $name {
            /// A small number that no other live id of this type has.
            #[inline(always)]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Id for $name {
            #[inline(always)]
            fn from_key(key: Key) -> Self {
                Self(key.slot)
            }

            #[inline(always)]
            fn key(self) -> Key {
                Key::first_in(self.0)
            }
        }
    )+};
}

short_ids! {
    /// Names a pair.
    PairId,
    /// Names an island.
    IslandId,
}

impl PairId {
    /// The inverse of [`Self::index`].
    #[inline(always)]
    pub fn at_index(index: u32) -> Self {
        Self(index)
    }
}

impl IslandId {
    /// An id that names no island.
    pub const NONE: Self = Self(u32::MAX);
}

macro_rules! public_indices {
    ($($name:ident),+) => {$(
        impl $name {
            /// A small number that no other live id of this type has, for indexing a table of your own.
            #[inline(always)]
            pub fn index(self) -> usize {
                self.0.slot as usize
            }
        }
    )+};
}

public_indices!(BodyId, ColliderId, FieldId, FluidId, JointId);
