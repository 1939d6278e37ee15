//! The sandbox as a [`Game`], which is what a host, a client or a verifier runs.

use phalanx_lockstep::limits::MAX_RULES_BYTES;
use phalanx_lockstep::{
    Archived, Bot, BuildFingerprint, Game, GameError, MatchOptions, MatchSetup, Narrator, OldMatch, PlayerId, TeamId,
    codec, rules,
};
use phalanx_maps::Map;
use phalanx_math::{Fx, Vec2};
use phalanx_nav::Navigator;
use phalanx_nav::graph::Waypoints;
use phalanx_sim::{
    Body, ComputePool, MAX_UNITS, Observer, Position, Radius, SceneBuilder, Sim, Speed, UnitId, Units, Vehicle,
    encode_named, fingerprint,
};
use serde_json::Value;

use crate::bot::WandererBot;
use crate::logic::{Rules, SandboxLogic, Spawn, classes};
use crate::narrator::SandboxNarrator;
use crate::{Command, SandboxSim};

const NAME: &str = "sandbox";
const VERSION: u32 = 2;
/// The length of the match from which the build's fingerprint is computed.
const CANNED_MATCH_TICKS: u32 = 400;

/// Without a scenario, each player has this many units for this many seconds.
const DEFAULT_UNITS: usize = 25;
const DEFAULT_SECONDS: u32 = 60;

pub(crate) const DEFAULT_RADIUS: Radius = Radius::new(Fx::ratio(2, 5)).unwrap();
pub(crate) const DEFAULT_SPEED: Speed = Speed::new(Fx::from_int(3)).unwrap();

/// The sandbox game.
#[derive(Clone, Debug, Default)]
pub struct Sandbox {
    pool: ComputePool,
}

impl Sandbox {
    /// Spreads each match's heavy work over this many threads. No result depends on it. With 0, large matches use the
    /// idle cores.
    #[must_use]
    pub fn with_threads(self, threads: usize) -> Self {
        self.with_pool(ComputePool::new(threads))
    }

    /// Does each match's heavy work on these workers, which other games may share.
    #[must_use]
    pub fn with_pool(self, pool: ComputePool) -> Self {
        Self { pool }
    }
}

/// Returns every unit's position, in id order.
pub fn positions(sim: &SandboxSim) -> Vec<(UnitId, Vec2)> {
    let world = sim.world();
    world.units().into_iter().filter_map(|(id, entity)| Some((id, world.get::<Position>(entity)?.0))).collect()
}

impl Game for Sandbox {
    type Sim = SandboxSim;

    fn name(&self) -> &str {
        NAME
    }

    fn version(&self) -> u32 {
        VERSION
    }

    fn fingerprint(&self) -> Option<BuildFingerprint> {
        fingerprint(self, || self.setup(&MatchOptions::default().with_max_ticks(CANNED_MATCH_TICKS)))
    }

    fn setup(&self, options: &MatchOptions) -> Result<MatchSetup, GameError> {
        if let Some(rules) = &options.rules {
            return Err(GameError::invalid(format!("{}: the sandbox has no rules file", rules.display())));
        }
        let players = usize::from(options.players);
        let map = options.map.as_ref().map_or_else(|| Map::default_for(players), |name| Map::load(name, None));
        let map = map.map_err(GameError::invalid)?;
        let spawn = |(player, start): (u8, phalanx_nav::Cell)| Spawn {
            player: PlayerId(player),
            body: Body::new(DEFAULT_RADIUS, DEFAULT_SPEED),
            vehicle: None,
            positions: vec![start.centre(); DEFAULT_UNITS],
        };
        let spawns: Vec<Spawn> = (0..).zip(map.starts_for(players).map_err(GameError::invalid)?).map(spawn).collect();
        let setup = build_setup(&map, &Rules { spawns, trails: None }, options);
        setup.check(NAME, VERSION)?;
        Ok(setup)
    }

    fn create(&self, setup: &MatchSetup) -> Result<SandboxSim, GameError> {
        let (logic, navigator) = decode_setup(setup)?;
        Sim::new(logic, setup, navigator, self.pool.clone())
    }

    fn restore(&self, setup: &MatchSetup, snapshot: &[u8]) -> Result<SandboxSim, GameError> {
        let (logic, navigator) = decode_setup(setup)?;
        Sim::restore(logic, setup, navigator, self.pool.clone(), snapshot)
    }

    fn archive(&self) -> Vec<Archived> {
        // No module holds its predecessors. A browser loads one only when a replay needs it.
        if cfg!(target_arch = "wasm32") { Vec::new() } else { phalanx_archive::SANDBOX.to_vec() }
    }

    fn upgrade_setup(&self, old: &MatchSetup) -> Result<MatchSetup, GameError> {
        let mut setup = MatchSetup { version: VERSION, ..old.clone() };
        if rules::is_positional(&old.rules) {
            let old_rules = codec::decode::<Rules, { 4 * MAX_RULES_BYTES }>(&old.rules).map_err(GameError::invalid)?;
            setup.rules = rules::encode(&old_rules)?;
        }
        Ok(setup)
    }

    fn upgrade(&self, old: OldMatch) -> Result<(MatchSetup, SandboxSim), GameError> {
        let setup = self.upgrade_setup(&old.setup)?;
        let (logic, navigator) = decode_setup(&setup)?;
        let sim = Sim::upgrade(logic, &setup, navigator, self.pool.clone(), old, |_| Ok(()))?;
        Ok((setup, sim))
    }

    fn upgrade_command(&self, _: u32, command: Value) -> Result<Vec<u8>, GameError> {
        encode_named::<Command>(&command).map_err(GameError::invalid)
    }

    fn strategies(&self) -> &[&str] {
        &["wanderer"]
    }

    fn bot(&self, strategy: &str, player: PlayerId, seed: u64) -> Option<Box<dyn Bot<SandboxSim>>> {
        (strategy == "wanderer").then(|| Box::new(WandererBot::new(player, seed)) as _)
    }

    fn narrator(&self) -> Option<Box<dyn Narrator<SandboxSim>>> {
        Some(Box::new(SandboxNarrator(SceneBuilder::new(Observer::All))))
    }
}

/// Builds a match's setup from its map, rules and options.
pub(crate) fn build_setup(map: &Map, rules: &Rules, options: &MatchOptions) -> MatchSetup {
    MatchSetup {
        game: NAME.to_owned(),
        version: VERSION,
        seed: options.seed,
        tick_rate: options.tick_rate,
        max_ticks: options.max_ticks.unwrap_or(DEFAULT_SECONDS * u32::from(options.tick_rate)),
        teams: (0..options.players).map(TeamId).collect(),
        map_name: map.name().to_owned(),
        map: map.clone().keeping_only(&[], &[]).to_bytes(),
        rules: rules::encode(rules).expect("the sandbox's rules have only keys that JSON allows"),
    }
}

/// Decodes and validates an untrusted setup, and prepares its navigator.
fn decode_setup(setup: &MatchSetup) -> Result<(SandboxLogic, Navigator), GameError> {
    setup.check(NAME, VERSION)?;
    let map = Map::from_bytes(&setup.map).map_err(GameError::invalid)?;
    let navigator = map.navigator(&classes()).map_err(GameError::invalid)?;
    let rules: Rules = rules::decode(&setup.rules)?;
    let spawns = &rules.spawns;
    let is_valid = |spawn: &Spawn| {
        spawn.body.check().is_ok()
            && usize::from(spawn.body.class().0) < navigator.classes().len()
            && spawn.vehicle.as_ref().is_none_or(Vehicle::is_valid)
            && spawn.positions.iter().all(|&position| is_on_map(&map, position))
    };
    if !spawns.iter().all(is_valid) || spawns.iter().map(|spawn| spawn.positions.len()).sum::<usize>() > MAX_UNITS {
        return Err(GameError::invalid("the match starts with too many units, or with one that is out of range"));
    }
    // Prepared now, so that the first order does not hold up its tick.
    for spawn in spawns {
        spawn.body.prepare(&navigator);
    }
    Ok((SandboxLogic { rules, waypoints: Waypoints::of_lines(map.waypoints()), map }, navigator))
}

/// Whether a point is on a map, or on its edge.
pub(crate) fn is_on_map(map: &Map, point: Vec2) -> bool {
    let within = |part: Fx, side: u32| (Fx::ZERO..=Fx::from_int(side as i32)).contains(&part);
    within(point.x, map.width()) && within(point.y, map.height())
}
