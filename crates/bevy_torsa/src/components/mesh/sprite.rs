//! Colliders from the alpha of images and sprites.

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::sprite::Anchor;
use torsa::{InputError, trace_outlines};

use super::MeshShape;
use super::delivery::{Delivery, Made, MakeColliders, changed_assets, withdraw};
use crate::Collider2d;
use crate::bevy_version::OnRemove;
use crate::components::collider_shape::{ColliderShape2d, Description};

/// A pixel that is at least this opaque is solid.
const SOLID_ALPHA: f32 = 0.5;
/// The tolerance of an outline, in pixels. It is just enough to smooth away the pixels' stair steps.
const TOLERANCE: f32 = 1.0;

impl Collider2d {
    /// Builds a collider from the pixels that are at least half opaque, to within a pixel. It is centred on the origin,
    /// and a pixel is one unit.
    ///
    /// For another rule or tolerance, pass the result of [`trace_outlines`] to [`from_outlines`](Self::from_outlines).
    pub fn from_image(image: &Image, shape: MeshShape) -> Result<Self, InputError> {
        Self::from_sprite(&Sprite::default(), Anchor::CENTER, image, None, shape)
    }

    /// Builds a collider from what a sprite shows of its `image`, with the sprite's size, flips and anchor. Pixels
    /// count as in [`from_image`](Self::from_image). A sprite with an atlas needs the atlas's `layout`. A sliced, tiled
    /// or fitted sprite is refused.
    pub fn from_sprite(
        sprite: &Sprite,
        anchor: Anchor,
        image: &Image,
        layout: Option<&TextureAtlasLayout>,
        shape: MeshShape,
    ) -> Result<Self, InputError> {
        if sprite.image_mode != SpriteImageMode::Auto {
            return Err(InputError::new("sprite", "is sliced, tiled or fitted", "give it a collider of its own"));
        }
        let shown = shown_pixels(sprite, image, layout)?;
        let alpha =
            |pixel: UVec2| image.get_color_at(shown.min.x + pixel.x, shown.min.y + pixel.y).map(|color| color.alpha());
        if let Err(error) = alpha(UVec2::ZERO) {
            let remedy = "use one that is not compressed, and keep it with RenderAssetUsages::MAIN_WORLD";
            return Err(InputError::new("image", format!("cannot be read: {error}"), remedy));
        }
        let mut outlines =
            trace_outlines(shown.size(), TOLERANCE, |pixel| alpha(pixel).is_ok_and(|it| it >= SOLID_ALPHA))?;
        if outlines.is_empty() {
            return Err(InputError::new("image", "has no pixel that is half opaque", "use one that shows something"));
        }
        let pixels = shown.size().as_vec2();
        let size = sprite.custom_size.unwrap_or(pixels);
        // An image's rows run down.
        let signs = Vec2::select(BVec2::new(sprite.flip_x, !sprite.flip_y), Vec2::NEG_ONE, Vec2::ONE);
        for point in outlines.iter_mut().flatten() {
            *point = (*point - 0.5 * pixels) * signs * (size / pixels) - anchor.as_vec() * size;
        }
        match shape {
            MeshShape::Decomposition => Self::from_outlines(&outlines),
            MeshShape::Hull => Self::convex_hull(&outlines.concat()),
            MeshShape::Surface => {
                let mut indices = Vec::new();
                for outline in &outlines {
                    let (first, count) = (indices.len() as u32, outline.len() as u32);
                    indices.extend((0..count).map(|index| [first + index, first + (index + 1) % count]));
                }
                Self::segments(&outlines.concat(), &indices)
            }
        }
    }
}

fn shown_pixels(sprite: &Sprite, image: &Image, layout: Option<&TextureAtlasLayout>) -> Result<URect, InputError> {
    let whole = URect::from_corners(UVec2::ZERO, image.size());
    let frame = match &sprite.texture_atlas {
        None => whole,
        Some(atlas) => *layout.and_then(|layout| layout.textures.get(atlas.index)).ok_or_else(|| {
            InputError::new(
                "sprite",
                format!("shows frame {}, which is not there", atlas.index),
                "give the layout of its atlas",
            )
        })?,
    };
    let within_frame = |corner: Vec2| frame.min.saturating_add(corner.round().as_uvec2());
    let shown = sprite.rect.map_or(frame, |rect| URect::from_corners(within_frame(rect.min), within_frame(rect.max)));
    Some(shown.intersect(whole))
        .filter(|shown| !shown.is_empty())
        .ok_or_else(|| InputError::new("sprite", "shows no pixel", "keep its rectangle within its image"))
}

pub(in crate::components) fn add(app: &mut App) {
    app.add_systems(PreUpdate, follow_sprites.in_set(MakeColliders).run_if(any_with_component::<ColliderShape2d>))
        .add_observer(|event: OnRemove<Sprite>, problems: ResMut<_>| withdraw(event.entity, problems));
}

/// The inputs that a sprite's collider is built from, with floats as bits. Copies of a sprite share one collider.
#[derive(PartialEq, Eq, Hash)]
struct Recipe {
    shape: MeshShape,
    image: AssetId<Image>,
    frame: Option<(AssetId<TextureAtlasLayout>, usize)>,
    /// The two flips, and whether the sprite is plain, as opposed to sliced, tiled or fitted.
    switches: [bool; 3],
    /// The anchor, the size and the corners of the rectangle.
    points: [Option<[u32; 2]>; 4],
}

impl Recipe {
    fn new(shape: MeshShape, sprite: &Sprite, anchor: Anchor) -> Self {
        let points = [Some(anchor.0), sprite.custom_size, sprite.rect.map(|it| it.min), sprite.rect.map(|it| it.max)];
        Self {
            shape,
            image: sprite.image.id(),
            frame: sprite.texture_atlas.as_ref().map(|atlas| (atlas.layout.id(), atlas.index)),
            switches: [sprite.flip_x, sprite.flip_y, sprite.image_mode == SpriteImageMode::Auto],
            points: points.map(|point| Some(point?.to_array().map(f32::to_bits))),
        }
    }
}

/// Traces each described sprite once, and again when its image changes. It does not follow an animation's frames.
fn follow_sprites(
    sprites: Query<(Entity, Ref<ColliderShape2d>, &Sprite, &Anchor, Has<Made<Collider2d>>)>,
    (images, layouts): (Option<Res<Assets<Image>>>, Option<Res<Assets<TextureAtlasLayout>>>),
    mut events: Option<MessageReader<AssetEvent<Image>>>,
    mut delivery: Delivery,
) {
    let (changed, mut known) = (changed_assets(&mut events), HashMap::new());
    for (entity, description, sprite, &anchor, is_made) in &sprites {
        let is_due = description.is_changed() || !is_made || changed.contains(&sprite.image.id());
        let Some(shape) = description.mesh_shape().filter(|_| is_due) else { continue };
        let layout = sprite.texture_atlas.as_ref().map(|atlas| delivery.get(atlas.layout.id(), layouts.as_deref()));
        match (delivery.get(sprite.image.id(), images.as_deref()), layout.transpose()) {
            (Ok(image), Ok(layout)) => {
                let make = || Collider2d::from_sprite(sprite, anchor, image, layout, shape);
                delivery.deliver(entity, known.entry(Recipe::new(shape, sprite, anchor)).or_insert_with(make));
            }
            (Err(absence), _) => delivery.do_without::<Collider2d>(entity, "sprite's image", &absence),
            (_, Err(absence)) => delivery.do_without::<Collider2d>(entity, "sprite's atlas", &absence),
        }
    }
}
