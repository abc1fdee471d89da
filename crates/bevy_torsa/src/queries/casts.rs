//! Rays, casts and overlaps. A query that is given NaN, a zero direction or a bad shape finds nothing.

use bevy::prelude::*;
use torsa::{Aabb, Collider, ColliderId, PlacedShape, Pose, ShapePart};

use crate::{Physics, Space};

/// Says which colliders a query may find. By default, all but sensors.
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
    /// Only colliders that are in one of these layers.
    pub fn in_layers(self, layers: u32) -> Self {
        Self { layers, ..self }
    }

    /// Sensors too.
    pub fn with_sensors(self) -> Self {
        Self { sensors: true, ..self }
    }

    /// Not this collider, nor any of this body's.
    pub fn excluding(mut self, entity: Entity) -> Self {
        self.excluded.push(entity);
        self
    }

    /// Only colliders for which `predicate` holds.
    pub fn only_if(self, predicate: &'a dyn Fn(Entity) -> bool) -> Self {
        Self { predicate: Some(predicate), ..self }
    }
}

/// A place on a collider that a query found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit<D: Space> {
    /// The collider.
    pub collider: Entity,
    /// Its body, or the collider again if it has none.
    pub body: Entity,
    /// m, along the cast or from the projected point. For that, it is negative inside the collider.
    pub distance: f32,
    /// m, on the collider, in the world.
    pub point: D::Vector,
    /// Out of the collider.
    pub normal: D::Vector,
    /// The triangle, cell or piece of the collider.
    pub part: ShapePart,
    /// Which of the collider's [`PartMaterials`](crate::collision::PartMaterials) that has, if any.
    pub material: Option<usize>,
}

/// What a 2D query found.
#[cfg(feature = "2d")]
pub type Hit2d = Hit<torsa::Dim2>;

/// What a 3D query found.
#[cfg(feature = "3d")]
pub type Hit3d = Hit<torsa::Dim3>;

/// Where [`Physics::move_and_slide`] took a shape, and what it met.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Slide<D: Space> {
    /// m, of the shape's origin.
    pub position: D::Vector,
    /// In the order that it met them.
    pub hits: Vec<Hit<D>>,
    /// Whether it began in an overlap that it could not leave.
    pub is_stuck: bool,
}

/// Where a 2D shape slid to.
#[cfg(feature = "2d")]
pub type Slide2d = Slide<torsa::Dim2>;

/// Where a 3D shape slid to.
#[cfg(feature = "3d")]
pub type Slide3d = Slide<torsa::Dim3>;

impl<D: Space> Physics<'_, D> {
    /// The first hit of a ray, within `max_distance` metres. One that starts inside a solid collider hits it at once.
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

    /// The first hit of a shape that moves up to `max_distance` metres without turning.
    ///
    /// What it starts out touching counts only if it moves in.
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

    /// Moves a shape by `motion` without turning it, sliding along what it meets. It first leaves any overlap.
    ///
    /// It stops a fortieth of its half width short of a surface. One-way colliders stop it only from their solid side.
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

    /// The colliders that hold a point.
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

    /// A box along the world's axes that holds a collider, as its `min` and `max`.
    pub fn bounds(&self, collider: Entity) -> Option<Aabb<D>> {
        self.placed(collider).map(|placed| placed.shape().bounds(&placed.pose()))
    }

    /// A collider's shape where it is now, for casts, nearest points and overlaps against it alone.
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
