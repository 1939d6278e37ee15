//! Cost layers.

use phalanx_math::{Rng, Vec2};
use phalanx_nav::{Cell, Class, CostLayer, Grid, MoveClass, Navigator, Rect, Size};

use crate::common::{
    AIR, GROUND, navigator, open_map, random_cell, random_edit, random_grid, random_rect, request_field, walk,
};

const WEATHER: CostLayer = CostLayer::new(0).unwrap();
const DANGER: CostLayer = CostLayer::new(1).unwrap();

#[test]
fn layers_add_up_within_the_limits_for_the_classes_that_heed_them() {
    let classes = [MoveClass::ground(), MoveClass::air(), MoveClass::ground().heeding([WEATHER])];
    let mut nav = Navigator::new(&Grid::new(20, 20).unwrap(), &classes).unwrap();
    nav.block(Rect::new(3, 0, 1, 1));
    nav.set_costs(WEATHER, Rect::new(0, 0, 4, 1), |cell| [2, -9, 100, 1][cell.x as usize]);
    nav.set_costs(DANGER, Rect::new(-5, -5, 99, 99), |_| 3);
    let costs = |class| [0, 1, 2, 3, 4].map(|x| nav.layer(class, Size::Small).cost(Cell::new(x, 0)));
    assert_eq!([costs(GROUND), costs(AIR), costs(Class(2))], [[9, 1, 24, 0, 7], [1; 5], [6, 1, 24, 0, 4]]);
}

#[test]
fn a_route_goes_round_danger_and_straight_again_when_it_is_over() {
    let (mut nav, danger) = (open_map(64, 64, &[]), Rect::new(24, 20, 16, 24));
    let (start, fresh) = (Vec2::from_ints(5, 32), nav.state());
    let route = request_field(&mut nav, Size::Small, Vec2::from_ints(60, 32), start);
    for (extra, enters) in [(0, true), (12, false), (0, true)] {
        nav.set_costs(DANGER, danger, |_| extra);
        nav.advance(Navigator::DEFAULT_BUDGET);
        let trajectory = walk(&mut nav, route, start, Size::Small.radius());
        assert_eq!(trajectory.iter().any(|&at| danger.grown(-1).contains(Cell::of(at))), enters, "at {extra}");
    }
    nav.restore(fresh).unwrap();
    assert_eq!(nav.cost_overlay_cells().count(), 0);
}

#[test]
fn a_restored_navigator_answers_as_the_one_that_was_written_to() {
    for seed in 0..8 {
        let (grid, mut rng) = (random_grid(seed), Rng::new(seed));
        let (mut nav, mut twin) = (navigator(&grid), navigator(&grid));
        Size::ALL.into_iter().for_each(|size| nav.prepare(GROUND, size));
        for _ in 0..20 {
            random_edit(&mut rng, &mut nav);
            let (rect, extra) = (random_rect(&mut rng, nav.bounds()).grown(3), rng.range(-4, 12) as i8);
            nav.set_costs(*rng.pick(&[WEATHER, DANGER]).unwrap(), rect, |_| extra);
        }
        twin.restore(nav.state()).unwrap();
        assert_eq!(twin.digest(), nav.digest());
        for size in Size::ALL.repeat(8) {
            let [start, goal] = [0; 2].map(|_| random_cell(&mut rng, nav.bounds()));
            assert_eq!(nav.layer(GROUND, size).path(start, goal), twin.layer(GROUND, size).path(start, goal));
        }
    }
}
