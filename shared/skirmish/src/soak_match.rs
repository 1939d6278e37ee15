//! The matches of a soak test, which start in the middle of a game, and the conditions that they should reach.

use bevy_ecs::world::World;
use phalanx_kit::CoverageProbe;
use phalanx_lockstep::{GameError, MatchOptions, MatchSetup};
use phalanx_maps::Map;
use phalanx_math::{Fx, Rng};
use phalanx_nav::{Cell, Grid, LinkKind, OffMeshLink, Rect, Terrain};
use phalanx_sim::{Body, CollisionLayer, Motion, Navigation, Units};

use crate::{DefeatCondition, Rules, Skirmish};

/// The width of the strip of the map on which two players face each other.
const LANE_CELLS: i32 = 30;
/// The room behind a start, for its buildings and deposits.
const REAR_CELLS: i32 = 16;

pub(crate) const PROBES: &[CoverageProbe] = &[
    CoverageProbe::new("unit_in_teleporter_or_tunnel", |world| has_unit_on(world, CollisionLayer::Away)),
    CoverageProbe::new("unit_on_bridge", |world| has_unit_on(world, CollisionLayer::Deck)),
    CoverageProbe::new("unit_yielding", |world| has_unit(world, |motion, _| motion.is_yielding())),
    CoverageProbe::new("gate_closed", |world| {
        let navigation = world.resource::<Navigation>();
        (0..navigation.links().len() as u8).any(|link| !navigation.is_link_open(link))
    }),
];

fn has_unit_on(world: &World, layer: CollisionLayer) -> bool {
    has_unit(world, |motion, body| motion.level(body) == layer)
}

fn has_unit(world: &World, is_wanted: impl Fn(&Motion, &Body) -> bool) -> bool {
    let mut movers = world.units().into_iter().filter_map(|(_, unit)| world.get(unit).zip(world.get(unit)));
    movers.any(|(motion, body)| is_wanted(motion, body))
}

/// Bases close together, each with an army, under rules that let a match be decided within a minute.
pub(crate) fn setup(game: &Skirmish, options: &MatchOptions) -> Result<MatchSetup, GameError> {
    let mut rng = Rng::stream(options.seed, u64::from_le_bytes(*b"skirmish"));
    game.setup_with(&map(options.players.into(), &mut rng)?, &rules(&mut rng), options)
}

/// Two rows of starts. Between each pair lies a barrier with a gate of each player, and a link of some other kind.
fn map(players: usize, rng: &mut Rng) -> Result<Map, GameError> {
    let lanes = players.div_ceil(2) as i32;
    let distance = rng.range(20, 27);
    let (width, height) = (lanes * LANE_CELLS + 12, distance + 2 * REAR_CELLS);
    let mut grid = Grid::new(width as u32, height as u32).map_err(GameError::invalid)?;
    let (mut starts, mut links) = (Vec::new(), Vec::new());
    for lane in 0..lanes {
        let (x, y) = (6 + lane * LANE_CELLS + LANE_CELLS / 2, height / 2);
        starts.extend([Cell::new(x, REAR_CELLS), Cell::new(x, REAR_CELLS + distance)]);
        let barrier = [Terrain::WALL, Terrain::WATER, Terrain::ROUGH, Terrain::ROAD][rng.below(4) as usize];
        let reach = rng.range(7, 11);
        grid.fill(Rect::new(x - reach, y - 1, 2 * reach + 1, 2), barrier);
        let link = |kind: LinkKind, offset: i32| {
            let [from, to] = [y - 3, y + 2].map(|y| Cell::new(x + offset, y).centre());
            OffMeshLink::new(&format!("{} {lane}/{offset}", kind.name()), kind, from, to)
        };
        for (seat, offset) in [(2 * lane, -5), (2 * lane + 1, 5)].into_iter().filter(|&(seat, _)| seat < players as i32)
        {
            let mut gate = link(LinkKind::Gate, offset);
            gate.owner = Some(seat as u8);
            links.push(gate);
        }
        let kinds = [LinkKind::Teleporter, LinkKind::Tunnel, LinkKind::Drop, LinkKind::Bridge, LinkKind::Bridge];
        links.push(link(kinds[rng.below(5) as usize], 0));
    }
    starts.truncate(players);
    Map::new("soak", grid, starts).and_then(|map| map.with_links(links)).map_err(GameError::invalid)
}

fn rules(rng: &mut Rng) -> Rules {
    let text = match rng.chance(1, 4) {
        true => Rules::DEFAULT_TEXT.replace("# trails = { passes = 40", "trails = { passes = 6"),
        false => Rules::DEFAULT_TEXT.to_owned(),
    };
    let mut rules = Rules::parse(&text).expect("the default rules are valid");
    rules.fog = rng.chance(3, 4);
    rules.scouting = rng.chance(1, 2);
    rules.defeat = if rng.chance(5, 6) { DefeatCondition::NoBuildings } else { DefeatCondition::NothingLeft };
    let economy = &mut rules.economy;
    economy.gold = 100 + rng.below(900);
    economy.queue = 1 + rng.below(6);
    economy.deposit_gold = 40 + rng.below(400);
    economy.home_deposits = 1 + rng.below(2) as u8;
    economy.far_deposits = 0;
    let army = 3 + rng.below(6);
    let (unit_health_divisor, building_health_divisor) = (1 + rng.below(3), 5 + rng.below(12));
    let time_divisor = rng.range(2, 5);
    for kind in &mut rules.kinds {
        kind.seconds = (kind.seconds / time_divisor).max(Fx::ONE);
        kind.health =
            (kind.health / if kind.is_building() { building_health_divisor } else { unit_health_divisor }).max(1);
        if kind.is_building() {
            kind.at_start = kind.at_start.max(rng.chance(1, 3).into());
            kind.supplies *= 6;
        } else if kind.weapon.is_none() {
            kind.at_start = rng.below(2);
        } else if !kind.is_worker() {
            kind.at_start = (army + rng.below(army)) / kind.supply;
            // Bots attack once their army has enough supply, so this makes them attack with half the units.
            kind.supply *= 2;
        }
    }
    rules
}
