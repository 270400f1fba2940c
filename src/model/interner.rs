use std::collections::HashSet;
use std::hash::Hash;

/// Lets equal reference-counted values share their memory, where a million would each have a copy.
pub struct Interner<T>(HashSet<T>);

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self(HashSet::new())
    }
}

impl<T: Clone + Eq + Hash> Interner<T> {
    /// Replaces `value` by the first equal one that was seen.
    pub fn share(&mut self, value: &mut T) {
        match self.0.get(value) {
            Some(first) => *value = first.clone(),
            None => _ = self.0.insert(value.clone()),
        }
    }
}
