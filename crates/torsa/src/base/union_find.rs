//! Disjoint sets of small numbers.

#[derive(Clone, Default)]
pub struct UnionFind {
    parents: Vec<u32>,
}

impl UnionFind {
    /// Puts each number below `count` in a set of its own.
    pub fn reset(&mut self, count: usize) {
        self.parents.clear();
        self.parents.extend(0..count as u32);
    }

    /// The root of the set that holds `member`, which is the set's least member.
    #[inline(always)]
    pub fn root(&mut self, mut member: u32) -> u32 {
        while self.parents[member as usize] != member {
            let grandparent = self.parents[self.parents[member as usize] as usize];
            self.parents[member as usize] = grandparent;
            member = grandparent;
        }
        member
    }

    /// Makes each member's [parent](Self::parent) its root, until the next join. A parent is never greater than its
    /// child.
    pub fn flatten(&mut self) {
        for member in 0..self.parents.len() {
            self.parents[member] = self.parents[self.parents[member] as usize];
        }
    }

    #[inline(always)]
    pub fn parent(&self, member: u32) -> u32 {
        self.parents[member as usize]
    }

    /// Merges the sets of `a` and `b`, and returns whether they were different sets.
    #[inline(always)]
    pub fn join(&mut self, a: u32, b: u32) -> bool {
        // In a pile most members have been joined already, and their paths to the root are short.
        let grandparent = |member: u32| self.parents[self.parents[member as usize] as usize];
        if grandparent(a) == grandparent(b) {
            return false;
        }
        let (a, b) = (self.root(a), self.root(b));
        self.parents[a.max(b) as usize] = a.min(b);
        a != b
    }
}
