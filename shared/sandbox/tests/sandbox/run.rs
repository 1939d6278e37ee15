//! Plays a scenario, and keeps what happened.

use std::collections::BTreeSet;

use phalanx_lockstep::{Game, Simulation, StateHash};
use phalanx_nav::{Cell, Class};
use phalanx_sandbox::{Sandbox, SandboxSim, Scenario, positions};
use phalanx_sim::{CollisionLayer, Endings, Motion, MoveResult, Navigation, Units, Vehicle};

pub(crate) type Point = [f64; 2];

/// The record of a scenario that was played to its end.
pub(crate) struct ScenarioRun {
    /// The positions, by tick and then by unit.
    pub(crate) places: Vec<Vec<Point>>,
    pub(crate) levels: Vec<Vec<CollisionLayer>>,
    /// The vehicles' states, by tick.
    pub(crate) vehicles: Vec<Vec<Vehicle>>,
    pub(crate) hashes: Vec<StateHash>,
    /// The ticks in which somebody gave way to everybody.
    pub(crate) yielded_ticks: usize,
    /// The tick and the result of each order's end.
    endings: Vec<(usize, MoveResult)>,
    pub(crate) sim: SandboxSim,
}

impl ScenarioRun {
    pub(crate) fn of(text: &str) -> Self {
        Self::on(&Sandbox::default(), &Scenario::parse(text).unwrap())
    }

    pub(crate) fn on(game: &Sandbox, scenario: &Scenario) -> Self {
        let sim = game.create(scenario.setup()).unwrap();
        let mut run = Self {
            places: Vec::new(),
            levels: Vec::new(),
            vehicles: Vec::new(),
            hashes: Vec::new(),
            yielded_ticks: 0,
            endings: Vec::new(),
            sim,
        };
        run.record_tick();
        while run.sim.outcome().is_none() {
            assert_eq!(run.sim.step(&scenario.turn(run.sim.tick())), []);
            run.record_tick();
        }
        run
    }

    fn record_tick(&mut self) {
        let (tick, endings) = (self.places.len(), self.sim.world().resource::<Endings>());
        self.endings.extend(endings.iter().map(|(_, ending)| (tick, ending)));
        self.places.push(positions(&self.sim).iter().map(|(_, at)| [at.x.to_f64(), at.y.to_f64()]).collect());
        let world = self.sim.world();
        let yields = |&(_, entity): &(_, _)| world.get::<Motion>(entity).is_some_and(Motion::is_yielding);
        self.yielded_ticks += usize::from(world.units().iter().any(yields));
        let level = |&(_, entity): &(_, _)| world.get::<Motion>(entity).unwrap().level(world.get(entity).unwrap());
        self.levels.push(world.units().iter().map(level).collect());
        self.vehicles.push(world.units().iter().filter_map(|&(_, entity)| world.get(entity).cloned()).collect());
        self.hashes.push(self.sim.hash());
    }

    /// Like [`Self::of`]. A twin that is restored from a snapshot now and then has to agree, and the invariants to hold.
    pub(crate) fn checked(text: &str) -> Self {
        let (game, scenario, run) = (Sandbox::default(), Scenario::parse(text).unwrap(), Self::of(text));
        let mut twin = game.create(scenario.setup()).unwrap();
        while twin.outcome().is_none() {
            twin.step(&scenario.turn(twin.tick()));
            if twin.tick().0.is_multiple_of(23) {
                twin = game.restore(scenario.setup(), &twin.snapshot()).unwrap();
                assert_eq!(twin.check_invariants(), Ok(()));
            }
            assert_eq!(twin.hash(), run.hashes[twin.tick().0 as usize], "at tick {}", twin.tick());
        }
        run
    }

    /// How many units are on a level at each tick.
    pub(crate) fn on_level(&self, level: CollisionLayer) -> impl Iterator<Item = usize> {
        self.levels.iter().map(move |levels| levels.iter().filter(|&&own| own == level).count())
    }

    /// How far a unit went in all.
    pub(crate) fn length(&self, unit: usize) -> f64 {
        self.places.windows(2).map(|pair| distance(pair[0][unit], pair[1][unit])).sum()
    }

    pub(crate) fn last(&self) -> &[Point] {
        &self.places[self.places.len() - 1]
    }

    /// The tick by which every unit's order had ended, all in this way.
    #[track_caller]
    pub(crate) fn all_ended(&self, expected: MoveResult) -> usize {
        assert_eq!(Vec::from_iter(self.endings.iter().map(|end| end.1)), vec![expected; self.last().len()]);
        self.endings[self.endings.len() - 1].0
    }

    pub(crate) fn count(&self, ending: MoveResult) -> usize {
        self.endings.iter().filter(|end| end.1 == ending).count()
    }

    /// The units that are in a rectangle, given as x, y, width and height, at a tick.
    pub(crate) fn within(&self, tick: usize, [x, y, width, height]: [f64; 4]) -> Vec<usize> {
        let holds = |at: Point| (x..x + width).contains(&at[0]) && (y..y + height).contains(&at[1]);
        (0..self.last().len()).filter(|&unit| holds(self.places[tick][unit])).collect()
    }

    /// How many units were ever in a rectangle.
    pub(crate) fn visitors(&self, area: [f64; 4]) -> usize {
        BTreeSet::from_iter((0..self.places.len()).flat_map(|tick| self.within(tick, area))).len()
    }

    /// The least distance between two units at the end.
    pub(crate) fn least_spacing(&self) -> f64 {
        let pairs = self
            .last()
            .iter()
            .enumerate()
            .flat_map(|(unit, &a)| self.last()[..unit].iter().map(move |&b| distance(a, b)));
        pairs.fold(f64::MAX, f64::min)
    }

    /// The farthest that any unit moved in the last second.
    pub(crate) fn final_movement(&self) -> f64 {
        let before = &self.places[self.places.len() - 21];
        before.iter().zip(self.last()).map(|(&from, &to)| distance(from, to)).fold(0.0, f64::max)
    }

    /// The least distance that any unit's centre ever had from the walls that stand at the end, up to one cell.
    pub(crate) fn least_clearance(&self) -> f64 {
        let navigation = self.sim.world().resource::<Navigation>();
        let clearance = |&[x, y]: &Point| {
            let near = (0..9).map(|i| Cell::new(x as i32 + i % 3 - 1, y as i32 + i / 3 - 1));
            let nearest = |part: f64, low: i32| part.clamp(low.into(), (low + 1).into());
            let walls = near.filter(|&cell| !navigation.is_open(Class(0), cell));
            walls.map(|cell| distance([x, y], [nearest(x, cell.x), nearest(y, cell.y)])).fold(1.0, f64::min)
        };
        self.places[1..].iter().flatten().map(clearance).fold(1.0, f64::min)
    }
}

pub(crate) fn distance(a: Point, b: Point) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

pub(crate) fn centre(places: &[Point]) -> Point {
    [0, 1].map(|axis| places.iter().map(|place| place[axis]).sum::<f64>() / places.len() as f64)
}

/// The width and the height of the box round some places.
pub(crate) fn extent(places: &[Point]) -> Point {
    [0, 1].map(|axis| {
        let along = || places.iter().map(|place| place[axis]);
        along().fold(f64::MIN, f64::max) - along().fold(f64::MAX, f64::min)
    })
}
