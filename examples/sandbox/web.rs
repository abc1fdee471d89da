//! Requests from the web page, which stand in for the command line and the file paths that a browser lacks.

use std::sync::Mutex;

use bevy::prelude::*;
use torsa_scene::Scene;
use wasm_bindgen::prelude::wasm_bindgen;

use crate::choice::Choice;
use crate::files::{self, Notice};

static REQUEST: Mutex<Option<(String, Option<Vec<u8>>)>> = Mutex::new(None);

/// Opens a built-in scene, or a file with these contents.
#[wasm_bindgen]
pub fn open_scene(name: String, contents: Option<Vec<u8>>) {
    if let Ok(mut slot) = REQUEST.lock() {
        *slot = Some((name, contents));
    }
}

pub fn take_requests(mut choice: ResMut<Choice>, mut notice: ResMut<Notice>) {
    match REQUEST.lock().ok().and_then(|mut slot| slot.take()) {
        Some((name, Some(contents))) => files::show(name, Scene::parse(&contents), &mut choice, &mut notice),
        Some((name, None)) => match Choice::find(&name) {
            Ok(found) => *choice = found,
            Err(_) => *notice = Notice::Error(format!("There is no scene called {name}.")),
        },
        None => {}
    }
}
