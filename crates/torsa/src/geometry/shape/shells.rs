//! Which side of each facet of a closed mesh is the outside.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::Mesh;
use super::parts::Surface;
use crate::base::{Checked, InputError};
use crate::math::{Aabb, Dimension, Linear};

/// A ridge is where facets meet: an edge in 3D or a vertex in 2D. It is given by its vertex indices in rising order.
type Ridge = [u32; 2];

/// The facets at each ridge, each with the direction in which it runs there. Two facets that are wound alike run in
/// opposite directions.
type Ridges = HashMap<Ridge, SmallVec<[(usize, f32); 2]>>;

/// A connected set of facets.
struct Shell<D: Dimension> {
    facets: Vec<usize>,
    bounds: Aabb<D>,
    /// A multiple of the shell's volume, which is negative if the shell is wound inside out.
    volume: f32,
}

fn ridges_of<D: Dimension>([a, b, c]: [u32; 3]) -> impl Iterator<Item = (Ridge, f32)> {
    let edge = |from: u32, to: u32| ([from.min(to), from.max(to)], if from < to { 1.0 } else { -1.0 });
    let all = if D::AXES == 2 {
        [([a, a], 1.0), ([b, b], -1.0), ([b, b], 0.0)]
    } else {
        [edge(a, b), edge(b, c), edge(c, a)]
    };
    all.into_iter().take(D::AXES)
}

impl<D: Dimension> Mesh<D> {
    /// The unit normal of each facet, out of the solid. The winding may be either way, and mixed.
    ///
    /// A shell within another that is mostly wound the other way is a cavity.
    pub(super) fn outward_normals(&self) -> Checked<Vec<D::Vector>> {
        let mut ridges = Ridges::default();
        for index in 0..self.len() {
            ridges_of::<D>(self.facet(index as u32))
                .for_each(|(ridge, way)| ridges.entry(ridge).or_default().push((index, way)));
        }
        let mut signs = vec![0.0; self.len()];
        let shells: Vec<_> = (0..self.len()).filter_map(|first| self.wind_shell(first, &ridges, &mut signs)).collect();
        let is_open =
            |facets: &[(usize, f32)]| facets.iter().map(|&(index, way)| signs[index] * way).sum::<f32>() != 0.0;
        if let Some(&[vertex, _]) = ridges.iter().filter(|entry| is_open(entry.1)).map(|entry| entry.0).min() {
            let problem =
                format!("is a mesh that is not closed at {:?}, so it cannot be on a dynamic body", self.vertex(vertex));
            let remedy = "close it, use a convex hull or a convex decomposition, or make the body static or kinematic";
            return Err(InputError::new("shape", problem, remedy));
        }
        let outward = shells
            .iter()
            .map(|shell| shell.volume)
            .fold(0.0, |a: f32, b| if b.abs() > a.abs() { b } else { a })
            .signum();
        for shell in &shells {
            let holds = |other: &Shell<D>| other.volume * outward > 0.0 && other.bounds.contains(&shell.bounds);
            let is_cavity = shell.volume * outward < 0.0 && shells.iter().any(holds);
            let sign = if is_cavity { outward } else { shell.volume.signum() };
            shell.facets.iter().for_each(|&index| signs[index] *= sign);
        }
        let normal = |(sign, index): (f32, u32)| (self.wound_normal(index) * sign).direction().unwrap_or_default();
        Ok(signs.into_iter().zip(0..).map(normal).collect())
    }

    /// Collects the shell that contains `first`, and gives its facets the signs that match the winding of most of them.
    /// Returns `None` if `first` already has a sign.
    fn wind_shell(&self, first: usize, ridges: &Ridges, signs: &mut [f32]) -> Option<Shell<D>> {
        if signs[first] != 0.0 {
            return None;
        }
        signs[first] = 1.0;
        let (mut facets, mut next) = (vec![first], 0);
        while let Some(&own) = facets.get(next) {
            next += 1;
            for (ridge, way) in ridges_of::<D>(self.facet(own as u32)) {
                // Where more than two facets meet, they may belong to different shells.
                let [one, two] = ridges[&ridge][..] else { continue };
                let (other, other_way) = if one.0 == own { two } else { one };
                if signs[other] == 0.0 {
                    signs[other] = -signs[own] * way * other_way;
                    facets.push(other);
                }
            }
        }
        let majority = facets.iter().map(|&index| signs[index]).sum::<f32>().signum();
        facets.iter().for_each(|&index| signs[index] *= majority);
        let bounds = Aabb::<D>::around(facets.iter().flat_map(|&index| self.corners(index as u32)));
        let cone = |index: u32| self.wound_normal(index).dot(self.corners(index)[0] - bounds.center());
        Some(Shell { volume: facets.iter().map(|&index| signs[index] * cone(index as u32)).sum(), facets, bounds })
    }
}
