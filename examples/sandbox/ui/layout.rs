//! Where the panels go, in a window of any size.

use bevy_egui::egui::{Rect, Vec2};

const BAR_HEIGHT: f32 = 38.0;
const GALLERY_WIDTH: f32 = 180.0;
const INSPECTOR_WIDTH: f32 = 340.0;
/// If both side panels would leave the view narrower than this, only one is shown at a time.
const LEAST_VIEW_WIDTH: f32 = 440.0;
/// The largest window that is shown unscaled. In a larger one, the whole interface is scaled up.
const LARGEST_PLAIN: Vec2 = Vec2::new(1440.0, 810.0);

pub struct Layout {
    pub bar: Rect,
    pub gallery: Rect,
    pub inspector: Rect,
    pub view: Rect,
}

/// Returns the interface's zoom factor for a window of this size in logical pixels.
pub fn zoom(window: Vec2) -> f32 {
    (window / LARGEST_PLAIN).min_elem().max(1.0)
}

pub fn fits_both(screen: Rect) -> bool {
    screen.width() >= GALLERY_WIDTH + INSPECTOR_WIDTH + LEAST_VIEW_WIDTH
}

impl Layout {
    pub fn new(screen: Rect, has_gallery: bool, has_inspector: bool) -> Self {
        let (bar, rest) = screen.split_top_bottom_at_y(screen.top() + BAR_HEIGHT);
        let (gallery, rest) = rest.split_left_right_at_x(rest.left() + GALLERY_WIDTH * f32::from(has_gallery));
        let (view, inspector) = rest.split_left_right_at_x(rest.right() - INSPECTOR_WIDTH * f32::from(has_inspector));
        Self { bar, gallery, inspector, view }
    }
}

#[test]
fn view_has_room_from_800_by_600_to_4k() {
    for size in [[800.0, 600.0], [1024.0, 768.0], [1280.0, 720.0], [1080.0, 1920.0], [3440.0, 1440.0], [3840.0, 2160.0]]
    {
        let screen = Rect::from_min_size(Default::default(), Vec2::from(size) / zoom(size.into()));
        let view = Layout::new(screen, fits_both(screen), true).view;
        assert!(view.width() >= LEAST_VIEW_WIDTH && view.height() >= 550.0, "{size:?}");
        assert!(screen.size().min_elem() <= 1100.0, "text is tiny at {size:?}");
    }
}
