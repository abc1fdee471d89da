//! Things that move by queries: sliding shapes and characters.

mod character;
mod slide;

pub use character::{CharacterMove, Footing, Walker};
pub use slide::{Slide, Slider};
