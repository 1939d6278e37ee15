//! Properties that hold on seeded random maps.

use phalanx_lockstep::{Game, MatchOptions, PlayerId, Simulation, Turn};
use phalanx_maps::{Deposit, Map};
use phalanx_math::{Rng, Vec2};
use phalanx_nav::{Cell, Grid, Rect, Terrain};
use phalanx_sim::{EventCursor, Footprint, Observer};
use phalanx_skirmish::{Command, MoveArgs, Rules, Skirmish, SkirmishSim, Stance, TargetArgs};

use crate::common::*;

/// Short cliffs, which begin inside an area.
fn cliffs(rng: &mut Rng, area: Rect, count: u32) -> Vec<Rect> {
    let cliff = |_| {
        let (x, y) = (rng.range(area.x, area.right() - 1), rng.range(area.y, area.bottom() - 1));
        let (thickness, length) = (rng.range(1, 2), rng.range(2, 10));
        if rng.chance(1, 2) { Rect::new(x, y, thickness, length) } else { Rect::new(x, y, length, thickness) }
    };
    (0..count).map(cliff).collect()
}

fn build(sim: &SkirmishSim, player: u8, kind: &str, at: Vec2) -> phalanx_lockstep::Input {
    let units = unit(own(sim, player, "worker")[0].id.0);
    input(player, &Command::Build { units, kind: kind.into(), at, queued: true })
}

/// The squares of two cells that make up a ring round (50, 16), each with whether it is a corner.
fn ring(radius: i32) -> impl Iterator<Item = (Rect, bool)> {
    let offsets = move || (-radius..radius).step_by(2);
    let is_edge = move |offset: i32| offset == -radius || offset == radius - 2;
    let squares = offsets().flat_map(move |x| offsets().map(move |y| (x, y)));
    let on_ring = squares.filter(move |&(x, y)| is_edge(x) || is_edge(y));
    on_ring.map(move |(x, y)| (Rect::new(50 + x, 16 + y, 2, 2), is_edge(x) && is_edge(y)))
}

#[test]
fn an_attack_move_on_a_hall_behind_any_wall_of_houses_kills_it() {
    // The last three have a house that is found late, an enemy in a doorway, and a house beside the way to the breach.
    for seed in (0..14).chain([90, 258, 320]) {
        let mut rng = Rng::new(seed);
        let kind = ["soldier", "archer", "knight", "soldier"][seed as usize % 4];
        let (mut walls, mut houses) = (cliffs(&mut rng, Rect::new(14, 0, 14, 32), 4), Vec::new());
        for radius in [8, 12].into_iter().take(1 + rng.below(2) as usize) {
            let doors = Vec::from_iter(ring(radius).filter(|&(_, is_corner)| !is_corner));
            let (door, percent) = (rng.pick(&doors).unwrap().0, *rng.pick(&[0, 15, 60]).unwrap());
            for (square, _) in ring(radius) {
                if square == door || rng.chance(percent, 100) { &mut houses } else { &mut walls }.push(square);
            }
        }
        let rules = starting_with(&format!("hall = 1\nworker = 1\n{kind} = {}", rng.range(4, 8)))
            .replace("gold = 1000", "gold = 10000")
            .replace("sight = 11\ncost = 300", "sight = 18\ncost = 300")
            .replace("seconds = 15", "seconds = 2");
        let mut sim = arena(&rules, &walls, &[(5, 16), (50, 16)]);
        let mut orders = Vec::from_iter(houses.iter().map(|&it| build(&sim, 1, "house", Footprint(it).centre())));
        orders.push(input(1, &Command::Stance { units: all(&sim, 1, kind), stance: Stance::HoldFire }));
        for order in orders {
            step(&mut sim, [order]);
            run(&mut sim, 5);
        }
        run(&mut sim, 600);
        assert_eq!(own(&sim, 1, "house").len(), houses.len(), "seed {seed}");
        let advance = MoveArgs::new(all(&sim, 0, kind), own(&sim, 1, "hall")[0].at);
        step(&mut sim, [input(0, &Command::AttackMove(advance))]);
        let has_fallen = (0..80).any(|_| {
            wait(&mut sim, 100);
            own(&sim, 1, "hall").is_empty()
        });
        assert!(has_fallen, "seed {seed}: {:?}", own(&sim, 0, kind));
    }
}

/// The gold that six workers gather in a minute from a deposit at (24, 16), and the number of halls by then.
fn income(grid: &Grid, second_hall: Option<Cell>) -> (u64, usize) {
    let rules = starting_with("hall = 1\nworker = 7").replace("fog = true", "fog = false");
    let rules = Rules::parse(&rules.replace("seconds = 40", "seconds = 1")).unwrap();
    let map = Map::new("mine", grid.clone(), vec![Cell::new(6, 16), Cell::new(60, 28)]).unwrap();
    let map = map.with_deposits(vec![Deposit::new(Cell::new(24, 16))]).unwrap();
    let game = Skirmish::default();
    let mut sim = game.create(&game.setup_with(&map, &rules, &MatchOptions::default()).unwrap()).unwrap();
    let deposit = sim.view(Observer::All).units.iter().find(|unit| unit.owner.is_none()).unwrap().id;
    let diggers = own(&sim, 0, "worker")[1..].iter().map(|worker| worker.id).collect();
    let mut orders = vec![input(0, &Command::Gather(TargetArgs::new(diggers, deposit)))];
    orders.extend(second_hall.map(|cell| build(&sim, 0, "hall", cell.centre())));
    step(&mut sim, orders);
    let mut gathered_after = |ticks| {
        run(&mut sim, ticks);
        sim.view(Observer::All).detail.players[0].gathered
    };
    let (before, after) = (gathered_after(600), gathered_after(2400));
    (after - before, own(&sim, 0, "hall").iter().filter(|hall| hall.detail.built.is_none()).count())
}

#[test]
fn a_second_depot_never_lowers_the_income_by_over_a_tenth() {
    for seed in 0..12 {
        let mut rng = Rng::new(seed);
        let mut grid = Grid::new(64, 32).unwrap();
        // The long cliff puts much of the ground that is near the deposit far from it on foot.
        let long = Rect::new(rng.range(27, 29), rng.range(0, 3), 1, 27);
        for cliff in cliffs(&mut rng, Rect::new(10, 0, 30, 32), 6).into_iter().chain([long]) {
            grid.fill(cliff, Terrain::WALL);
        }
        grid.fill(Rect::new(22, 14, 5, 5), Terrain::GROUND);
        let is_free = |cell: &Cell| {
            let is_ground = |cell| grid.get(cell) == Some(Terrain::GROUND);
            cell.steps_to(Cell::new(24, 16)) > 5 && Rect::spanning(*cell, *cell).grown(2).cells().all(is_ground)
        };
        let site = std::iter::repeat_with(|| Cell::new(rng.range(14, 38), rng.range(6, 26))).find(is_free);
        let ((alone, _), (with_two, halls)) = (income(&grid, None), income(&grid, site));
        assert!(halls == 2 && alone > 0, "seed {seed}");
        assert!(10 * with_two >= 9 * alone, "seed {seed}: {with_two} with a hall at {site:?}, and {alone} without");
    }
}

#[test]
fn a_team_sees_the_same_whatever_is_done_out_of_its_sight() {
    const FIRST: Observer = Observer::Player(PlayerId(0));
    let kinds = ["worker", "soldier", "knight", "catapult", "scout"];
    let rules = starting_with("hall = 1\nworker = 2\nsoldier = 6\nknight = 2\ncatapult = 2\nscout = 1")
        .replace("sight = 11\ncost = 300", "sight = 16\ncost = 300")
        .replace("supplies = 15", "supplies = 60")
        .replace("seconds = 9", "seconds = 1");
    for seed in 0..8 {
        let mut rng = Rng::new(seed);
        // A cliff with two gaps. In one match the enemy blocks the nearer, and trains workers.
        let gap = rng.range(10, 16);
        let mut walls = vec![Rect::new(46, 4, 2, gap - 4), Rect::new(46, gap + 4, 2, 32)];
        walls.extend(cliffs(&mut rng, Rect::new(12, 0, 22, 32), 5));
        let mut sims = [(); 2].map(|()| arena(&rules, &walls, &[(5, 16), (59, 16)]));
        let train = |sim: &SkirmishSim, player| {
            input(player, &Command::Train { building: own(sim, player, "hall")[0].id, kind: "worker".into() })
        };
        let mut hidden = [1, 3].map(|down| build(&sims[1], 1, "house", Vec2::from_ints(47, gap + down))).to_vec();
        hidden.push(input(1, &Command::Stop { units: all(&sims[1], 1, "worker") }));
        hidden.extend([(); 3].map(|()| train(&sims[1], 1)));
        let mut cursors = [EventCursor::default(), EventCursor::default()];
        loop {
            let tick = sims[0].tick();
            let mut shared = Vec::from_iter((tick.0 % 30 == 10 && tick.0 < 100).then(|| train(&sims[0], 0)));
            if let Some(kind) = kinds.get(tick.0.wrapping_sub(40) as usize) {
                let to = Vec2::from_ints(rng.range(52, 62), rng.range(20, 30));
                shared.push(input(0, &Command::Move(MoveArgs::new(all(&sims[0], 0, kind), to))));
            }
            assert_eq!(sims[0].step(&Turn { tick, inputs: shared.clone() }), []);
            shared.append(&mut hidden);
            assert_eq!(sims[1].step(&Turn { tick, inputs: shared }), []);
            let views = sims.each_ref().map(|sim| sim.view(FIRST));
            if views[1].units.iter().any(|unit| unit.owner == Some(PlayerId(1))) {
                assert!(tick.0 > 100 && own(&sims[0], 0, "worker").len() == 5, "seed {seed} ends at tick {tick}");
                break;
            }
            let [plain, other] = [0, 1].map(|at| {
                let events = sims[at].events(&mut cursors[at], FIRST).events;
                format!("{} {events:?}", serde_json::to_string(&views[at]).unwrap())
            });
            assert_eq!(plain, other, "seed {seed}");
        }
    }
}
