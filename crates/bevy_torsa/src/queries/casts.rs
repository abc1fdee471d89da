//! Rays, casts and overlaps. A query that is given NaN, a zero direction or an invalid shape finds nothing.

use bevy::prelude::*;
use torsa::{Aabb, Collider, ColliderId, PlacedShape, Pose, ShapePart};

use crate::{Physics, Space};

/// Selects the colliders that a query may find. The default accepts all but sensors.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_torsa::prelude::*;
/// fn look(physics: Physics3d, guard: Single<(Entity, &Position3d)>) {
///     let filter = CastFilter::default().in_layers(0b11).excluding(guard.0);
///     info!("{:?}", physics.cast_ray(guard.1.0, Vec3::NEG_Z, 30.0, &filter));
/// }
/// # bevy::ecs::system::assert_is_system(look);
/// ```
#[derive(Clone)]
pub struct CastFilter<'a> {
    layers: u32,
    sensors: bool,
    excluded: Vec<Entity>,
    predicate: Option<&'a dyn Fn(Entity) -> bool>,
}

impl Default for CastFilter<'_> {
    fn default() -> Self {
        Self { layers: u32::MAX, sensors: false, excluded: Vec::new(), predicate: None }
    }
}

impl<'a> CastFilter<'a> {
    /// Accepts only colliders that are in one of these layers.
    pub fn in_layers(self, layers: u32) -> Self {
        Self { layers, ..self }
    }

    /// Accepts sensors too.
    pub fn with_sensors(self) -> Self {
        Self { sensors: true, ..self }
    }

    /// Excludes this collider, or all of this body's colliders.
    pub fn excluding(mut self, entity: Entity) -> Self {
        self.excluded.push(entity);
        self
    }

    /// Accepts only colliders for which `predicate` returns true.
    pub fn only_if(self, predicate: &'a dyn Fn(Entity) -> bool) -> Self {
        Self { predicate: Some(predicate), ..self }
    }
}

/// A point on a collider that a query found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit<D: Space> {
    /// The collider's entity.
    pub collider: Entity,
    /// The collider's body, or the collider itself if it has no body.
    pub body: Entity,
    /// The distance along the cast, or from the projected point, in m. The latter is negative inside the collider.
    pub distance: f32,
    /// The point on the collider, in world space, in m.
    pub point: D::Vector,
    /// The normal, pointing out of the collider.
    pub normal: D::Vector,
    /// The triangle, cell or piece of the collider.
    pub part: ShapePart,
    /// The index of that part's material in the collider's [`PartMaterials`](crate::collision::PartMaterials), if it
    /// has one.
    pub material: Option<usize>,
}

/// A hit of a 2D query.
#[cfg(feature = "2d")]
pub type Hit2d = Hit<torsa::Dim2>;

/// A hit of a 3D query.
#[cfg(feature = "3d")]
pub type Hit3d = Hit<torsa::Dim3>;

/// The result of [`Physics::move_and_slide`]: where the shape ended, and what it hit.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Slide<D: Space> {
    /// The final position of the shape's origin, in m.
    pub position: D::Vector,
    /// The hits, in the order that they happened.
    pub hits: Vec<Hit<D>>,
    /// Whether the shape began in an overlap that it could not leave.
    pub is_stuck: bool,
}

/// The result of sliding a 2D shape.
#[cfg(feature = "2d")]
pub type Slide2d = Slide<torsa::Dim2>;

/// The result of sliding a 3D shape.
#[cfg(feature = "3d")]
pub type Slide3d = Slide<torsa::Dim3>;

impl<D: Space> Physics<'_, D> {
    /// The first hit of a ray, within `max_distance` metres. A ray that starts inside a solid collider hits it at once.
    pub fn cast_ray(
        &self,
        origin: D::Vector,
        direction: impl Into<D::Vector>,
        max_distance: f32,
        filter: &CastFilter,
    ) -> Option<Hit<D>> {
        self.hit(self.queries().cast_ray(origin, direction.into(), max_distance, &self.admits(filter))?)
    }

    /// Where a ray first meets each collider, within `max_distance` metres, nearest first.
    pub fn cast_ray_all(
        &self,
        origin: D::Vector,
        direction: impl Into<D::Vector>,
        max_distance: f32,
        filter: &CastFilter,
    ) -> Vec<Hit<D>> {
        self.hits(self.queries().cast_ray_all(origin, direction.into(), max_distance, &self.admits(filter)))
    }

    /// The first hit of a shape that moves up to `max_distance` metres without rotating.
    ///
    /// A collider that the shape touches at the start counts only if the shape moves into it.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_torsa::prelude::*;
    /// fn find_room(physics: Physics3d) {
    ///     let (probe, start) = (Collider3d::sphere(0.3), Isometry3d::from_xyz(0.0, 2.0, 0.0));
    ///     let room = physics.cast_shape(&probe, start, Vec3::Z, 5.0, &default()).map_or(5.0, |hit| hit.distance);
    ///     info!("the camera can go back by {room} m");
    /// }
    /// # bevy::ecs::system::assert_is_system(find_room);
    /// ```
    pub fn cast_shape(
        &self,
        shape: &D::Collider,
        start: impl Into<D::Isometry>,
        direction: impl Into<D::Vector>,
        max_distance: f32,
        filter: &CastFilter,
    ) -> Option<Hit<D>> {
        self.hit(self.queries().cast_shape(shape, pose(start), direction.into(), max_distance, &self.admits(filter))?)
    }

    /// Moves a shape by `motion` without rotating it, sliding along what it hits. The shape first leaves any overlap.
    ///
    /// The shape stops a fortieth of its half width short of a surface. One-way colliders stop it only from their solid
    /// side.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_torsa::prelude::*;
    /// fn glide(physics: Physics2d, ghost: Single<(Entity, &Collider2d, &mut Position2d)>) {
    ///     let (entity, shape, mut position) = ghost.into_inner();
    ///     let (start, filter) = (Isometry2d::from_translation(position.0), CastFilter::default().excluding(entity));
    ///     position.0 = physics.move_and_slide(shape, start, Vec2::X * physics.delta_secs(), &filter).position;
    /// }
    /// # bevy::ecs::system::assert_is_system(glide);
    /// ```
    pub fn move_and_slide(
        &self,
        shape: &D::Collider,
        start: impl Into<D::Isometry>,
        motion: D::Vector,
        filter: &CastFilter,
    ) -> Slide<D> {
        let slide = self.queries().move_and_slide(shape, pose(start), motion, &self.admits(filter));
        Slide { position: slide.position, hits: self.hits(slide.hits), is_stuck: slide.is_stuck }
    }

    /// The nearest point of any collider's surface, within `max_distance` metres of `point`.
    pub fn project_point(&self, point: D::Vector, max_distance: f32, filter: &CastFilter) -> Option<Hit<D>> {
        self.hit(self.queries().project_point(point, max_distance, &self.admits(filter))?)
    }

    /// The colliders that contain a point.
    pub fn overlap_point(&self, point: D::Vector, filter: &CastFilter) -> Vec<Entity> {
        self.entities(self.queries().overlap_point(point, &self.admits(filter)))
    }

    /// The colliders that a shape overlaps.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_torsa::prelude::*;
    /// fn count_near(physics: Physics2d) {
    ///     let near = physics.overlap_shape(&Collider2d::circle(5.0), Isometry2d::from_xy(2.0, 0.0), &default());
    ///     info!("{} colliders are within 5 m", near.len());
    /// }
    /// # bevy::ecs::system::assert_is_system(count_near);
    /// ```
    pub fn overlap_shape(
        &self,
        shape: &D::Collider,
        place: impl Into<D::Isometry>,
        filter: &CastFilter,
    ) -> Vec<Entity> {
        self.entities(self.queries().overlap_shape(shape, pose(place), &self.admits(filter)))
    }

    /// The colliders whose bounding boxes overlap the box from `min` to `max`.
    pub fn overlap_bounds(&self, min: D::Vector, max: D::Vector, filter: &CastFilter) -> Vec<Entity> {
        self.entities(self.queries().overlap_bounds(Aabb { min, max }, &self.admits(filter)))
    }

    /// A collider's axis-aligned bounding box in the world, as its `min` and `max`.
    pub fn bounds(&self, collider: Entity) -> Option<Aabb<D>> {
        self.placed(collider).map(|placed| placed.shape().bounds(&placed.pose()))
    }

    /// A collider's shape at its current pose, for casts, closest points and overlap tests against it alone.
    pub fn placed(&self, collider: Entity) -> Option<PlacedShape<'_, D>> {
        self.queries_of(self.state.slot_of(collider)).placed(self.collider_of(collider)?)
    }

    fn admits(&self, filter: &CastFilter) -> impl Fn(&Collider<D>) -> bool {
        move |collider| {
            let options = collider.options();
            let entity = Entity::from_bits(collider.tag());
            let is_excluded = |&excluded: &Entity| excluded == entity || Some(excluded) == self.body_entity(collider);
            options.layers.member_of & filter.layers != 0
                && (filter.sensors || !options.sensor)
                && !filter.excluded.iter().any(is_excluded)
                && filter.predicate.is_none_or(|holds| holds(entity))
        }
    }

    fn body_entity(&self, collider: &Collider<D>) -> Option<Entity> {
        self.engine().body(collider.body()).map(|body| Entity::from_bits(body.tag()))
    }

    fn hit(&self, torsa::Hit { collider, distance, point, normal, part, .. }: torsa::Hit<D>) -> Option<Hit<D>> {
        let collider = self.engine().collider(collider)?;
        Some(Hit {
            collider: Entity::from_bits(collider.tag()),
            body: self.body_entity(collider)?,
            distance,
            point,
            normal,
            part,
            material: collider.options().part_materials.index_of(part),
        })
    }

    fn hits(&self, hits: Vec<torsa::Hit<D>>) -> Vec<Hit<D>> {
        hits.into_iter().filter_map(|hit| self.hit(hit)).collect()
    }

    fn entities(&self, ids: Vec<ColliderId>) -> Vec<Entity> {
        ids.into_iter().filter_map(|id| super::entity_of(self.engine(), id)).collect()
    }
}

fn pose<D: Space>(place: impl Into<D::Isometry>) -> Pose<D> {
    D::pose(place.into())
}
