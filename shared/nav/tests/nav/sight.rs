//! Clearance and lines of sight, against plain and slow definitions.

use phalanx_math::{Fx, Rng, Vec2};
use phalanx_nav::{Cell, MAX_CLEARANCE, Rect};

use crate::common::*;

#[test]
fn clearance_is_the_distance_to_the_nearest_closed_cell() {
    let walls = [Rect::new(20, 30, 3, 1), Rect::new(70, 64, 1, 9)];
    let nav = open_map(100, 90, &walls);
    let rim = nav.bounds().grown(1).cells().filter(|&cell| !nav.bounds().contains(cell));
    let closed = Vec::from_iter(walls.into_iter().flat_map(Rect::cells).chain(rim));
    for cell in nav.bounds().grown(1).cells() {
        let nearest = closed.iter().map(|&wall| cell.steps_to(wall)).min().unwrap();
        assert_eq!(u32::from(nav.clearance(GROUND, cell)), nearest.min(MAX_CLEARANCE.into()), "at {cell}");
    }
}

#[test]
fn a_disc_can_walk_where_it_touches_nothing() {
    let (nav, mut rng, mut counts) = (navigator(&random_grid(2)), Rng::new(1), [0; 2]);
    for _ in 0..1500 {
        let from = random_point(&mut rng, nav.bounds());
        let delta = (random_point(&mut rng, nav.bounds()) - from).clamp_length(Fx::from_int(rng.range(0, 20)));
        let radius = rng.between(Fx::ratio(1, 10), Fx::ratio(3, 2));
        let gap = |at: Vec2| {
            let near = Rect::spanning(Cell::of(at), Cell::of(at)).grown(2).cells();
            near.filter(|&cell| !nav.is_open(GROUND, cell)).map(|cell| at.distance(nearest_in(cell, at))).min()
        };
        let least = (0..=400).filter_map(|i| gap(from + delta * Fx::ratio(i, 400))).min().unwrap_or(Fx::from_int(2));
        if (least - radius).abs() > Fx::ratio(1, 20) {
            assert_eq!(
                nav.can_walk(GROUND, from, from + delta, radius),
                least > radius,
                "{from} by {delta}, radius {radius}"
            );
            counts[usize::from(least > radius)] += 1;
        }
    }
    assert!(counts.iter().all(|&count| count > 300), "{counts:?}");
}

#[test]
fn a_disc_can_slide_along_a_wall_and_a_point_cannot_slip_between_two() {
    let nav = open_map(9, 9, &[Rect::new(4, 4, 1, 1), Rect::new(5, 5, 1, 1)]);
    assert!(nav.can_walk(GROUND, Cell::new(0, 3).centre(), Cell::new(8, 3).centre(), Fx::HALF));
    assert!(!nav.can_walk(GROUND, Cell::new(5, 4).centre(), Cell::new(4, 5).centre(), Fx::ZERO));
}
