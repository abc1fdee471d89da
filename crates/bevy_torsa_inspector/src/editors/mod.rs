//! Editors for the selected entity, and for single values.

pub mod body;
pub mod collider;
pub mod damping;
pub mod reflected;
pub mod status;
pub mod widgets;
