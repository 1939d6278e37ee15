//! Finds a replay's battles in its events.

use std::collections::BTreeMap;

use phalanx_lockstep::{PlayerId, Simulation, Tick};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

const MAX_BATTLES: usize = 2000;
/// The fewest deaths that count as a battle.
const MIN_DEATHS: u32 = 3;
/// The longest gap between two deaths of one battle.
const MAX_GAP_S: u32 = 10;
/// The greatest distance of a battle's deaths from its first.
const RADIUS_CELLS: f64 = 20.0;

/// The fields of a game's events that battles are made from. A game need not have all of them.
#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum CombatEvent {
    Shot { target: u32, owner: PlayerId },
    Death { unit: Option<u32>, owner: Option<PlayerId>, at: Option<Position> },
}

#[derive(Clone, Copy, Deserialize, Serialize)]
struct Position {
    x: f64,
    y: f64,
}

/// A cluster of deaths that are close in time and space.
#[derive(Serialize)]
struct Battle {
    from: Tick,
    to: Tick,
    deaths: u32,
    /// The position of the first death.
    at: Option<Position>,
    /// The units that each player who fought has lost, by seat.
    losses: BTreeMap<u8, u32>,
}

/// Builder of the list of battles. It serializes as those that are large enough so far.
pub(super) struct BattleFinder {
    gap_ticks: u32,
    battles: Vec<Battle>,
    /// For each living unit that has been shot at, the owner of the last shot.
    attackers: BTreeMap<u32, PlayerId>,
}

impl BattleFinder {
    pub(super) fn new(tick_rate: u32) -> Self {
        Self { gap_ticks: MAX_GAP_S * tick_rate, battles: Vec::new(), attackers: BTreeMap::new() }
    }

    /// Adds the events of the step that led to `sim`.
    pub(super) fn add_events(&mut self, sim: &impl Simulation, events: &[Value]) {
        // After an upgrade, the earlier deaths are reported again.
        let new_events = events.iter().filter(|event| event["tick"] == sim.tick().0);
        for event in new_events.filter_map(|event| CombatEvent::deserialize(event).ok()) {
            match event {
                CombatEvent::Shot { target, owner } => _ = self.attackers.insert(target, owner),
                CombatEvent::Death { unit, owner, at } => {
                    let attacker = unit.and_then(|unit| self.attackers.remove(&unit));
                    // Units that are removed with a defeated player did not die in battle.
                    if !owner.is_some_and(|owner| sim.is_defeated(owner))
                        && let Some(battle) = self.battle_at(sim.tick(), at)
                    {
                        battle.add_death(sim.tick(), owner, attacker);
                    }
                }
            }
        }
    }

    /// Returns a nearby battle that is still going on, or starts a new one.
    fn battle_at(&mut self, now: Tick, at: Option<Position>) -> Option<&mut Battle> {
        let goes_on = |battle: &Battle| now.0 - battle.to.0 <= self.gap_ticks;
        let is_near =
            |battle: &Battle| battle.at.zip(at).is_none_or(|(a, b)| (a.x - b.x).hypot(a.y - b.y) <= RADIUS_CELLS);
        if let Some(index) = self.battles.iter().rposition(|battle| goes_on(battle) && is_near(battle)) {
            return self.battles.get_mut(index);
        }
        self.battles.retain(|battle| goes_on(battle) || battle.deaths >= MIN_DEATHS);
        let battle = Battle { from: now, to: now, deaths: 0, at, losses: BTreeMap::new() };
        (self.battles.len() < MAX_BATTLES).then(|| self.battles.push_mut(battle))
    }
}

impl Battle {
    fn add_death(&mut self, now: Tick, owner: Option<PlayerId>, attacker: Option<PlayerId>) {
        self.to = now;
        self.deaths = self.deaths.saturating_add(1);
        for (player, lost) in [(owner, 1), (attacker, 0)] {
            if let Some(player) = player {
                let losses = self.losses.entry(player.0).or_default();
                *losses = losses.saturating_add(lost);
            }
        }
    }
}

impl Serialize for BattleFinder {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.battles.iter().filter(|battle| battle.deaths >= MIN_DEATHS))
    }
}
