//! Saving, restoring and hashing.

use phalanx_math::{Rng, Vec2};
use phalanx_nav::{NavState, Navigator, RouteId, Size};

use crate::common::*;

fn encode(nav: &Navigator) -> Vec<u8> {
    bincode::encode_to_vec(nav.state(), bincode::config::standard()).unwrap()
}

fn decode(bytes: &[u8]) -> Option<NavState> {
    bincode::decode_from_slice(bytes, bincode::config::standard().with_limit::<{ 1 << 24 }>()).ok().map(|found| found.0)
}

/// A tick of everything that a match does, with a budget that leaves searches half done. Returns what units were told.
fn tick(nav: &mut Navigator, units: &mut Vec<(RouteId, Vec2)>, rng: &mut Rng) -> String {
    let (at, goal) = (random_point(rng, nav.bounds()), random_point(rng, nav.bounds()));
    match rng.below(10) {
        0 => random_edit(rng, nav),
        1 | 2 => {
            let owner = rng.below(3) as u8;
            let request = order_to(*rng.pick(&Size::ALL).unwrap(), goal).with_owner(owner);
            let areas = Vec::from_iter((0..rng.range(-2, 3)).map(|_| random_rect(rng, nav.bounds())));
            let penalties = Vec::from_iter((0..rng.range(-2, 3)).map(|_| random_penalty(rng, nav.bounds())));
            units.push((nav.request_any(request, &[at], &areas, &penalties).unwrap(), at));
        }
        3 if !units.is_empty() => nav.release(units.swap_remove(rng.below(units.len() as u32) as usize).0),
        4 if !units.is_empty() => units[0].1 = at,
        _ => units.iter().for_each(|&(route, at)| nav.want(route, at)),
    }
    let steps = nav.advance(rng.below(120));
    format!("{steps} {:?}", Vec::from_iter(units.iter().map(|&(route, at)| (nav.guide(route, at), nav.goal(route)))))
}

#[test]
fn a_twin_restored_at_every_tick_goes_on_as_the_original() {
    for seed in 0..3 {
        let (grid, mut rng, mut units) = (random_grid(seed), Rng::new(seed), Vec::new());
        let mut nav = navigator(&grid);
        for _ in 0..150 {
            let mut twin = navigator(&grid);
            twin.restore(decode(&encode(&nav)).unwrap()).unwrap();
            assert_eq!(twin.digest(), nav.digest());
            assert_eq!(tick(&mut twin, &mut units.clone(), &mut rng.clone()), tick(&mut nav, &mut units, &mut rng));
            assert_eq!((encode(&twin), twin.digest()), (encode(&nav), nav.digest()));
        }
    }
}

#[test]
fn a_damaged_state_is_refused_or_has_another_digest_and_never_panics() {
    let (mut nav, mut rng, mut units) = (navigator(&random_grid(5)), Rng::new(5), Vec::new());
    for _ in 0..40 {
        tick(&mut nav, &mut units, &mut rng);
    }
    let (bytes, mut outcomes) = (encode(&nav), [0; 2]);
    for _ in 0..1500 {
        let mut damaged = bytes.clone();
        damaged[rng.below(bytes.len() as u32) as usize] ^= 1 << rng.below(8);
        let Some(state) = decode(&damaged).filter(|state| *state != nav.state()) else { continue };
        let mut twin = nav.clone();
        let accepted = twin.restore(state).is_ok();
        assert_eq!(twin.digest() != nav.digest(), accepted);
        outcomes[usize::from(accepted)] += 1;
        tick(&mut twin, &mut units.clone(), &mut rng);
        twin.advance(5000);
    }
    assert!(outcomes.iter().all(|&count| count > 100), "{outcomes:?}");
}

#[test]
fn a_navigator_can_be_shared_between_threads() {
    let nav = navigator(&random_grid(9));
    let ask = || nav.nearest_open(GROUND, Size::Medium, Vec2::ZERO);
    assert_eq!(std::thread::scope(|scope| scope.spawn(ask).join().unwrap()), ask());
}
