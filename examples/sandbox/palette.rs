//! The colours of the scenes. All have medium lightness, so that white and gold gizmos stand out against them.

use bevy::prelude::*;

pub const ZENITH: Color = Color::srgb_u8(0x2f, 0x55, 0x8f);
pub const HORIZON: Color = Color::srgb_u8(0x9d, 0xb6, 0xd6);
pub const GROUND: Color = Color::srgb_u8(0x8c, 0x99, 0xb0);
pub const WATER: Color = Color::srgba_u8(0x1f, 0x8f, 0xd0, 0x8c);

/// A collider's colour, which overrides the one that is chosen automatically.
#[derive(Component, Clone, Copy, PartialEq)]
pub enum Paint {
    Coral,
    Amber,
    Mint,
    Teal,
    Blue,
    Violet,
    Rose,
    Wood,
    Grass,
    Stone,
    Slate,
}

impl Paint {
    /// Returns one of the seven bright colours. The number wraps around.
    pub fn bright(number: usize) -> Self {
        [Self::Coral, Self::Amber, Self::Mint, Self::Teal, Self::Blue, Self::Violet, Self::Rose][number % 7]
    }

    pub fn color(self) -> Color {
        let [red, green, blue] = match self {
            Self::Coral => [0xf2, 0x6b, 0x50],
            Self::Amber => [0xf7, 0xb8, 0x45],
            Self::Mint => [0x6c, 0xd0, 0x9c],
            Self::Teal => [0x35, 0xb5, 0xc4],
            Self::Blue => [0x52, 0x8a, 0xf0],
            Self::Violet => [0x9d, 0x7d, 0xe8],
            Self::Rose => [0xf0, 0x84, 0xb0],
            Self::Wood => [0xd9, 0xac, 0x78],
            Self::Grass => [0x8f, 0xb8, 0x94],
            Self::Stone => [0xcd, 0xd3, 0xde],
            Self::Slate => [0x48, 0x52, 0x68],
        };
        Color::srgb_u8(red, green, blue)
    }
}
