//! How manifolds are laid out in memory.
//!
//! Four lanes make a quad, which has a block of four numbers for each field. A register of any width is loaded from
//! whole blocks, with no shuffle. Blocks as wide as the widest register would spread one manifold over four times as
//! many cache lines.

use std::marker::PhantomData;
use std::sync::atomic::AtomicU32;

use crate::math::{Dimension, Spatial};

/// The number of lanes in a quad.
pub const QUAD: usize = 4;
/// The separation that marks an absent point. Such a point's arm and force are zero.
pub const ABSENT_SEPARATION: f32 = 1e18;

/// One field of a quad. Threads write different lanes of a quad at once, so the numbers are atomic. Relaxed ordering
/// makes that free.
pub type Block = [AtomicU32; QUAD];

/// The index of each field among the blocks of a quad. The fields that the narrow phase renews come first.
pub struct Fields<D>(PhantomData<D>);

impl<D: Dimension> Fields<D> {
    /// See [`header`].
    pub const HEADER: usize = 0;
    pub const PAIR: usize = 1;
    pub const BODIES: usize = 2;
    pub const NORMAL: usize = 4;
    pub const OFFSET: usize = Self::NORMAL + D::AXES;
    pub const TIME: usize = Self::OFFSET + D::AXES;
    pub const TOLERANCE: usize = Self::TIME + 1;
    pub const IMPULSE: usize = Self::TOLERANCE + 1;
    pub const APPROACH_SPEED: usize = Self::IMPULSE + 1;
    pub const FRICTION: usize = Self::arm(D::MANIFOLD_POINTS);
    pub const PRELOAD: usize = Self::FRICTION + Spatial::<D>::LEN;
    pub const STATIC_FRICTION: usize = Self::PRELOAD + 1;
    pub const SLIDING_FRICTION: usize = Self::STATIC_FRICTION + 1;
    pub const RESTITUTION: usize = Self::SLIDING_FRICTION + 1;
    pub const ROLLING_RESISTANCE: usize = Self::RESTITUTION + 1;
    pub const THICKNESS: usize = Self::ROLLING_RESISTANCE + 1;
    pub const COUNT: usize = Self::THICKNESS + 1;

    pub const fn arm(point: usize) -> usize {
        Self::APPROACH_SPEED + 1 + point * (D::AXES + 2)
    }

    pub const fn separation(point: usize) -> usize {
        Self::arm(point) + D::AXES
    }

    pub const fn force(point: usize) -> usize {
        Self::separation(point) + 1
    }

    /// A quad with no manifolds, padded to a length that suits either dimension.
    pub const BLANK: &[[f32; QUAD]; 64] = &{
        let (mut blocks, mut point) = ([[0.0; QUAD]; 64], 0);
        while point < D::MANIFOLD_POINTS {
            blocks[Self::separation(point)] = [ABSENT_SEPARATION; QUAD];
            point += 1;
        }
        blocks
    };
}

/// The bits of a lane's first field.
pub mod header {
    /// The mask of the point count. A hole has no points.
    pub const POINTS: u32 = 0b111;
    pub const IS_TOUCHING: u32 = 1 << 3;
    pub const IS_ON_FACE: u32 = 1 << 4;
    pub const WAS_FACTORED: u32 = 1 << 5;
    /// The pair has a dominant body or a surface velocity, which the solver must look up.
    pub const IS_UNUSUAL: u32 = 1 << 6;
    /// The manifold's index within its pair is in the upper 16 bits.
    pub const PLACE_SHIFT: u32 = 16;
}
