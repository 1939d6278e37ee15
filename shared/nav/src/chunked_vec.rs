//! A list of values in copy-on-write chunks.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

const CHUNK_LENGTH: usize = 32;

/// A list of fixed length, in chunks that clones share until one of them writes. So a match that edits a large map copies
/// only the surroundings of its edits.
#[derive(Clone)]
pub(crate) struct ChunkedVec<T> {
    chunks: Vec<Arc<[T]>>,
}

impl<T> ChunkedVec<T> {
    pub(crate) fn len(&self) -> usize {
        self.chunks.last().map_or(0, |last| (self.chunks.len() - 1) * CHUNK_LENGTH + last.len())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.chunks.is_empty()
    }

    pub(crate) fn get(&self, index: usize) -> Option<&T> {
        self.chunks.get(index / CHUNK_LENGTH)?.get(index % CHUNK_LENGTH)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &T> {
        self.chunks.iter().flat_map(|chunk| chunk.iter())
    }
}

impl<T> Default for ChunkedVec<T> {
    fn default() -> Self {
        Self { chunks: Vec::new() }
    }
}

impl<T> FromIterator<T> for ChunkedVec<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        // The values are made first, so that the chunks lie side by side in memory, and not among what the values own.
        let mut values = Vec::from_iter(values).into_iter();
        let count = values.len().div_ceil(CHUNK_LENGTH);
        Self { chunks: (0..count).map(|_| values.by_ref().take(CHUNK_LENGTH).collect()).collect() }
    }
}

impl<T> Index<usize> for ChunkedVec<T> {
    type Output = T;

    #[inline]
    fn index(&self, index: usize) -> &T {
        &self.chunks[index / CHUNK_LENGTH][index % CHUNK_LENGTH]
    }
}

impl<T: Clone> IndexMut<usize> for ChunkedVec<T> {
    #[inline]
    fn index_mut(&mut self, index: usize) -> &mut T {
        &mut Arc::make_mut(&mut self.chunks[index / CHUNK_LENGTH])[index % CHUNK_LENGTH]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_copies_one_chunk_and_leaves_the_clone_as_it_was() {
        let original = ChunkedVec::from_iter(0..100);
        let mut edited = original.clone();
        edited[99] = 0;
        assert!(original.iter().copied().eq(0..100));
        assert!(edited.iter().copied().eq((0..99).chain([0])));
        assert_eq!((edited.len(), edited.get(100)), (100, None));
        let copied = original.chunks.iter().zip(&edited.chunks).filter(|(a, b)| !Arc::ptr_eq(a, b));
        assert_eq!(copied.count(), 1);
    }
}
