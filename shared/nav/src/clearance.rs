//! Clearance: the distance from each cell to the nearest cell of another kind. Raycasts skip ahead by it.

use crate::chunked_grid::ChunkedGrid;
use crate::{MoveClass, Rect};

/// The most that [`Navigator::clearance`](crate::Navigator::clearance) reports.
pub const MAX_CLEARANCE: u8 = 16;

/// The cells whose clearance a change in `changed` can alter, and the window that is needed to measure them.
pub(crate) fn affected_rects(changed: Rect, bounds: Rect) -> (Rect, Rect) {
    let altered = changed.grown(MAX_CLEARANCE.into()).intersection(bounds);
    (altered, altered.grown(MAX_CLEARANCE.into()).intersection(bounds.grown(1)))
}

/// For each cell of a window, the Chebyshev distance to the nearest cell with another key, or 0 where the key is 0.
pub(crate) fn distance_transform(keys: &[u8], width: usize) -> Vec<u8> {
    let mut clearance: Vec<u8> = keys.iter().map(|&key| key.min(1)).collect();
    let rows = keys.len() / width;
    let inner = width - 2;
    for y in 1..rows - 1 {
        let own = &keys[y * width + 1..][..inner];
        let row = &mut clearance[y * width + 1..][..inner];
        row.iter_mut().for_each(|clearance| *clearance = clearance.wrapping_mul(MAX_CLEARANCE));
        for start in (y - 1..=y + 1).flat_map(|y| y * width..y * width + 3) {
            for ((clearance, own), other) in row.iter_mut().zip(own).zip(&keys[start..]) {
                *clearance = (*clearance).min(if own == other { MAX_CLEARANCE } else { 1 });
            }
        }
    }
    for y in 1..rows - 1 {
        let (above, row) = clearance[(y - 1) * width..][..2 * width].split_at_mut(width);
        spread_across(above, row);
        spread_along(row.iter_mut());
    }
    for y in (1..rows - 1).rev() {
        let (row, below) = clearance[y * width..][..2 * width].split_at_mut(width);
        spread_across(below, row);
        spread_along(row.iter_mut().rev());
    }
    clearance
}

/// Propagates distances from the adjacent row, as one step of a two-pass distance transform.
fn spread_across(from: &[u8], row: &mut [u8]) {
    for (((clearance, a), b), c) in row[1..].iter_mut().zip(from).zip(&from[1..]).zip(&from[2..]) {
        *clearance = (*clearance).min((*a).min(*b).min(*c).wrapping_add(1));
    }
}

/// Propagates distances along a row, in the iterator's direction.
fn spread_along<'a>(row: impl Iterator<Item = &'a mut u8>) {
    row.fold(MAX_CLEARANCE, |last, clearance| {
        *clearance = (*clearance).min(last.wrapping_add(1));
        *clearance
    });
}

/// Updates a class's clearance after a change of terrain.
pub(crate) fn refresh(clearance: &mut ChunkedGrid<u8>, terrain: &ChunkedGrid<u8>, class: &MoveClass, changed: Rect) {
    let (altered, window) = affected_rects(changed, terrain.bounds());
    let mut open = costs_in(terrain, class, window);
    open.iter_mut().for_each(|cost| *cost = (*cost).min(1));
    clearance.write(altered, window, &distance_transform(&open, window.width as usize));
}

/// A class's cost for each cell of a window, with 0 for closed cells and those outside the map.
pub(crate) fn costs_in(terrain: &ChunkedGrid<u8>, class: &MoveClass, window: Rect) -> Vec<u8> {
    let bytes = terrain.read(window);
    let inside = window.intersection(terrain.bounds());
    let mut costs = vec![0; bytes.len()];
    for first in (Rect { width: 1, ..inside }).cells().map(|cell| window.index(cell)) {
        for (cost, &byte) in costs[first..][..inside.width as usize].iter_mut().zip(&bytes[first..]) {
            *cost = class.cost_of(byte);
        }
    }
    costs
}
