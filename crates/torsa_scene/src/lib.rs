//! Scene files: a simulation as JSON, to run without writing Rust or to attach to a bug report.
//!
//! ```
//! let text = r#"{ "dimension": 2, "hz": 64, "steps": 64, "gravity": [0, -9.81],
//!                 "bodies": [{ "shape": { "ball": 0.5 } }] }"#;
//! let scene = torsa_scene::Scene::parse(text.as_bytes())?;
//! assert_eq!(scene.steps(), 64);
//! # Ok::<(), torsa_scene::SceneError>(())
//! ```

mod axes;
mod capture;
mod capture_app;
mod error;
mod file;
mod headless;
mod layout;
mod looks;
mod read;
mod run;
mod spawn;
mod text;
mod unknown;
mod write;

use std::io::{Read, Write};
use std::path::Path;

pub use error::SceneError;
use layout::Layout;
pub use looks::{SceneColor, SceneView};
pub use run::{BodyState, Host, Simulation};
pub use spawn::Spawned;
use torsa::{Dim2, Dim3, Dimension};

/// The maximum size of a file, in bytes. A larger file is refused.
const MAX_FILE_SIZE: u64 = 256 << 20;

/// A scene that has been read and checked.
#[derive(Clone)]
pub struct Scene {
    hz: f64,
    steps: u64,
    view: Option<SceneView>,
    contents: Contents,
}

#[derive(Clone)]
enum Contents {
    Plane(Layout<Dim2>),
    Space(Layout<Dim3>),
}

impl Scene {
    /// Reads a scene file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, SceneError> {
        let read = || {
            let file = std::fs::File::open(&path)?;
            let mut bytes = Vec::new();
            if file.metadata()?.len() <= MAX_FILE_SIZE {
                // The read is limited too, since a pipe's size is unknown until it is read.
                file.take(MAX_FILE_SIZE + 1).read_to_end(&mut bytes)?;
                return Ok(Some(bytes));
            }
            Ok(None)
        };
        let bytes = read().map_err(|error: std::io::Error| SceneError::new("", format!("cannot be read: {error}")))?;
        Self::parse(&bytes.ok_or_else(too_large)?)
    }

    /// Reads the text of a scene file.
    pub fn parse(bytes: &[u8]) -> Result<Self, SceneError> {
        if bytes.len() as u64 > MAX_FILE_SIZE {
            return Err(too_large());
        }
        let json = text::to_plain_json(bytes)?;
        // A missing key is usually a misspelt one, which parsing the whole file can identify.
        let misspelt = || {
            let in_plane = error::find_unknown::<file::SceneFile<Dim2>>(&json);
            in_plane.or_else(|| error::find_unknown::<file::SceneFile<Dim3>>(&json))
        };
        let header: file::Header = error::from_json(&json).map_err(|error| misspelt().unwrap_or(error))?;
        header.check()?;
        let contents = match header.dimension {
            2 => Contents::Plane(Layout::read(error::from_json(&json)?)?),
            _ => Contents::Space(Layout::read(error::from_json(&json)?)?),
        };
        Ok(Self { hz: header.hz, steps: header.steps, view: header.view, contents })
    }

    /// Returns the text of a scene file, with one body or joint on each line.
    pub fn to_json(&self) -> String {
        match &self.contents {
            Contents::Plane(layout) => text::to_text(&self.to_file(layout)),
            Contents::Space(layout) => text::to_text(&self.to_file(layout)),
        }
    }

    fn to_file<D: Dimension>(&self, layout: &Layout<D>) -> file::SceneFile<D> {
        let (dimension, version) = (Some(D::AXES as u32), Some(file::VERSION));
        file::SceneFile {
            dimension,
            hz: Some(self.hz),
            steps: Some(self.steps),
            version,
            view: self.view,
            ..layout.write()
        }
    }

    /// Writes a scene file. If that fails, whatever was at `path` is left as it was.
    pub fn save(&self, path: impl AsRef<Path>) -> std::io::Result<()> {
        let folder = path.as_ref().parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let mut draft = tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
        draft.write_all(self.to_json().as_bytes())?;
        draft.as_file().sync_all()?;
        draft.persist(path).map(drop).map_err(|error| error.error)
    }

    /// Returns the scene's dimension: 2 or 3.
    pub fn dimension(&self) -> usize {
        match self.contents {
            Contents::Plane(_) => 2,
            Contents::Space(_) => 3,
        }
    }

    /// Returns the number of fixed steps per second.
    pub fn hz(&self) -> f64 {
        self.hz
    }

    /// Returns the number of steps that the file asks for.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// Returns the camera view, if the file has one.
    pub fn view(&self) -> Option<SceneView> {
        self.view
    }

    /// Returns the scene with this camera view. The view must be finite, and its height must be above zero.
    pub fn with_view(self, view: SceneView) -> Result<Self, SceneError> {
        view.check().map(|()| Self { view: Some(view), ..self })
    }
}

fn too_large() -> SceneError {
    SceneError::new("", "is larger than 256 MiB")
}
