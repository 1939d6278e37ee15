//! D* Lite, against searches that begin afresh.

use std::collections::{BTreeMap, BTreeSet};

use bincode::config::standard;
use phalanx_math::Rng;
use phalanx_nav::{Cell, LinkEdge, Rect, ResolvedLinkEdge, Scout, ScoutStatus, Size};

use crate::common::{GROUND, navigator, random_cell, random_grid, random_rect};

const LEAST: u8 = 3;

/// The costs and links that a scout believes in.
struct BelievedMap {
    bounds: Rect,
    costs: Vec<u8>,
    shortcuts: Vec<ResolvedLinkEdge>,
}

impl BelievedMap {
    /// A random map and a scout on it. Odd seeds have shortcuts, from nearly free to costlier than walking.
    fn new(seed: u64) -> (Self, Scout, Rng) {
        let mut rng = Rng::new(seed);
        let bounds = Rect::new(0, 0, rng.range(2, 28), rng.range(2, 28));
        let shortcuts = Vec::from_iter((0..(seed % 2) as u8 * 7).map(|link| {
            let [from, to] = [(); 2].map(|()| random_cell(&mut rng, bounds));
            let most = *rng.pick(&[1, 1000, 12_000]).unwrap();
            ResolvedLinkEdge { hop: LinkEdge { link, backwards: false }, from, to, cost: 1 + rng.below(most) }
        }));
        let [start, goal] = [(); 2].map(|()| random_cell(&mut rng, bounds));
        let scout = Scout::new(start, goal, LEAST, shortcuts.clone());
        (Self { bounds, costs: vec![LEAST; bounds.cells().count()], shortcuts }, scout, rng)
    }

    fn belief(&self) -> impl Fn(Cell) -> u8 {
        |node| if self.bounds.contains(node) { self.costs[(node.y * self.bounds.width + node.x) as usize] } else { 0 }
    }

    fn change(&mut self, rng: &mut Rng) -> Rect {
        let (rect, cost) = (random_rect(rng, self.bounds), *rng.pick(&[0, 0, 0, LEAST, LEAST, 4, 8, 255]).unwrap());
        for node in rect.intersection(self.bounds).cells() {
            self.costs[(node.y * self.bounds.width + node.x) as usize] = cost;
        }
        rect
    }

    fn edges(&self, from: Cell) -> Vec<(Cell, Option<LinkEdge>, u64)> {
        let cost = |node| u64::from(self.belief()(node));
        let is_step = |&to: &Cell| to != from && cost(Cell::new(from.x, to.y)) * cost(Cell::new(to.x, from.y)) > 0;
        let length = |to: Cell| if to.x == from.x || to.y == from.y { 70 } else { 99 };
        let steps = Rect::spanning(from, from).grown(1).cells().filter(is_step);
        let hops = self.shortcuts.iter().filter(|it| it.from == from).map(|it| (it.to, Some(it.hop), it.cost.into()));
        let edges = steps.map(|to| (to, None, length(to) * (cost(from) + cost(to)))).chain(hops);
        edges.filter(|edge| cost(edge.0) > 0).collect()
    }

    fn dijkstra(&self, start: Cell, goal: Cell) -> ScoutStatus {
        let (mut open, mut done) = (BTreeSet::from([(0, start)]), BTreeMap::new());
        while let Some((cost, node)) = open.pop_first().filter(|_| self.belief()(start) > 0) {
            if *done.entry(node).or_insert(cost) == cost {
                open.extend(
                    self.edges(node).iter().filter(|it| !done.contains_key(&it.0)).map(|it| (cost + it.2, it.0)),
                );
            }
        }
        done.get(&goal).map_or(ScoutStatus::NoWay, |&cost| ScoutStatus::Way(cost))
    }

    /// What it costs to follow the scout to its goal.
    fn follow(&self, scout: &Scout, mut at: Cell) -> u64 {
        let mut cost = 0;
        while let Some((next, hop)) = scout.next(&self.belief(), at) {
            cost += self.edges(at).into_iter().find(|edge| (edge.0, edge.1) == (next, hop)).expect("a legal step").2;
            at = next;
        }
        assert_eq!(at, scout.goal());
        cost
    }

    /// The unit's next node: mostly a step along the path, and sometimes a jump to anywhere.
    fn wander(&self, scout: &Scout, at: Cell, rng: &mut Rng) -> Cell {
        let next = scout.next(&self.belief(), at).filter(|_| rng.below(5) > 0);
        next.map_or_else(|| random_cell(rng, self.bounds), |next| next.0)
    }
}

fn finish(scout: &mut Scout, belief: &impl Fn(Cell) -> u8, budget: u32) -> ScoutStatus {
    let mut statuses = (0..1_000_000).map(|_| scout.plan(belief, &mut { budget }));
    statuses.find(|&status| status != ScoutStatus::Searching).expect("a search ends")
}

fn bytes(scout: &Scout) -> Vec<u8> {
    bincode::encode_to_vec(scout, standard()).unwrap()
}

fn decoded(bytes: &[u8]) -> Option<Scout> {
    bincode::decode_from_slice(bytes, standard().with_limit::<{ 1 << 20 }>()).ok().map(|(scout, _)| scout)
}

#[test]
fn every_repair_finds_the_cheapest_path() {
    let mut edges = 0;
    for seed in 0..120 {
        let (mut world, mut scout, mut rng) = BelievedMap::new(seed);
        let (mut at, budget) = (Cell::new(0, 0), [1, 7, u32::MAX][seed as usize % 3]);
        for round in 0..40 {
            let changed = world.change(&mut rng);
            scout.notice(&world.belief(), changed.cells());
            at = world.wander(&scout, at, &mut rng);
            scout.move_to(at);
            if rng.below(3) == 0 {
                // The next change comes in the middle of a search.
                scout.plan(&world.belief(), &mut rng.below(30));
                continue;
            }
            let status = finish(&mut scout, &world.belief(), budget);
            assert_eq!(status, world.dijkstra(at, scout.goal()), "seed {seed}, round {round}");
            assert_eq!(scout.check(world.bounds), Ok(()));
            if let ScoutStatus::Way(cost) = status {
                assert_eq!(world.follow(&scout, at), cost, "seed {seed}, round {round}");
                edges += 1;
            }
        }
    }
    assert!(edges > 1000, "only {edges} rounds had a way");
}

#[test]
fn steps_cost_what_they_do_on_a_layer() {
    for seed in 0..12 {
        let (nav, mut rng) = (navigator(&random_grid(seed)), Rng::new(seed));
        let layer = nav.layer(GROUND, Size::ALL[seed as usize % 3]);
        let [start, goal] = [(); 2].map(|()| random_cell(&mut rng, layer.bounds()));
        let best = layer.astar(start, goal).and_then(|path| layer.path_cost(&path));
        let status = finish(&mut Scout::new(start, goal, LEAST, Vec::new()), &|node| layer.cost(node), 500);
        assert_eq!(status, best.map_or(ScoutStatus::NoWay, ScoutStatus::Way), "seed {seed}");
    }
}

#[test]
fn a_decoded_copy_goes_on_as_the_original_does() {
    for seed in 0..24 {
        let (mut world, mut scout, mut rng) = BelievedMap::new(seed);
        let mut at = Cell::new(0, 0);
        for _ in 0..40 {
            let mut copy = decoded(&bytes(&scout)).unwrap();
            assert_eq!((copy.check(world.bounds), copy.digest()), (Ok(()), scout.digest()));
            let (before, changed, budget) = (copy.clone(), world.change(&mut rng), rng.below(60));
            at = world.wander(&scout, at, &mut rng);
            let [first, second] = [&mut scout, &mut copy].map(|scout| {
                let (noticed, mut steps) = (scout.notice(&world.belief(), changed.cells()), budget);
                scout.move_to(at);
                (noticed, scout.plan(&world.belief(), &mut steps), steps, scout.digest(), bytes(scout))
            });
            assert_eq!(first, second, "seed {seed}");
            assert_eq!(before.digest() == scout.digest(), bytes(&before) == bytes(&scout));
        }
    }
}

#[test]
fn a_damaged_scout_is_refused_or_still_leads_to_its_goal() {
    let mut accepted = 0;
    for seed in 0..16 {
        let (mut world, mut scout, mut rng) = BelievedMap::new(seed);
        scout.plan(&world.belief(), &mut 60);
        let changed = world.change(&mut rng);
        scout.notice(&world.belief(), changed.cells());
        for _ in 0..300 {
            let mut bytes = bytes(&scout);
            let at = rng.below(bytes.len() as u32) as usize;
            bytes[at] ^= 1 << rng.below(8);
            let Some(mut damaged) = decoded(&bytes).filter(|it| it.check(world.bounds).is_ok()) else { continue };
            damaged.notice(&world.belief(), world.bounds.cells());
            damaged.move_to(Cell::new(1, 1));
            if let ScoutStatus::Way(cost) = finish(&mut damaged, &world.belief(), 100) {
                // A higher least cost is another scout, and a sound one.
                assert!(world.follow(&damaged, Cell::new(1, 1)) <= cost);
            }
            accepted += 1;
        }
    }
    assert!((1..2400).contains(&accepted), "{accepted} were accepted");
}

#[test]
fn open_ground_takes_one_expansion_a_step_and_walking_on_takes_none() {
    let (belief, mut at) = (|node| u8::from(Rect::new(0, 0, 300, 300).contains(node)), Cell::new(0, 0));
    let mut scout = Scout::new(at, Cell::new(250, 100), 1, Vec::new());
    while at != scout.goal() {
        scout.move_to(at);
        finish(&mut scout, &belief, 50);
        at = scout.next(&belief, at).unwrap().0;
    }
    assert_eq!(scout.expanded(), 250);
}

#[test]
fn a_search_beyond_the_limit_gives_up() {
    let (bounds, start) = (Rect::new(0, 0, 500, 500), Cell::new(5, 5));
    let belief = |node: Cell| u8::from(bounds.contains(node) && node.steps_to(start) != 2);
    let mut scout = Scout::new(start, Cell::new(400, 400), 1, Vec::new());
    assert_eq!(finish(&mut scout, &belief, 10_000), ScoutStatus::TooFar);
    assert!(scout.expanded() <= Scout::MAX_NODES as u64 && bytes(&scout).len() < 100);
    assert_eq!((scout.plan(&belief, &mut 1), scout.check(bounds)), (ScoutStatus::TooFar, Ok(())));
}

#[test]
fn places_far_off_the_map_have_no_path() {
    let (belief, far) = (|node| u8::from(Rect::new(0, 0, 9, 9).contains(node)), Cell::new(i32::MAX, i32::MIN));
    let shortcut = ResolvedLinkEdge {
        hop: LinkEdge { link: 0, backwards: false },
        from: far,
        to: Cell::new(1, 0),
        cost: u32::MAX,
    };
    assert_eq!(finish(&mut Scout::new(Cell::new(0, 0), far, 255, Vec::new()), &belief, 9), ScoutStatus::NoWay);
    let mut scout = Scout::new(Cell::new(0, 0), Cell::new(2, 0), 1, vec![shortcut]);
    assert_eq!(finish(&mut scout, &belief, 9), ScoutStatus::Way(280));
    scout.notice(&belief, [far]);
    scout.move_to(far);
    assert_eq!((scout.plan(&belief, &mut 9), scout.next(&belief, far)), (ScoutStatus::NoWay, None));
}
