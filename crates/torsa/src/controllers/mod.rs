//! Things that move by queries: sliding shapes and characters.

mod character;
mod slide;

pub use character::{CharacterMove, CharacterState, CharacterSurface};
pub use slide::{Slide, Slider};
