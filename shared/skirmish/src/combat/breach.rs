//! Breaches: an attack-move that enemy buildings bar is interrupted by an order to break the first on the cheapest way.

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemState;
use phalanx_lockstep::PlayerId;
use phalanx_math::{Fx, Vec2};
use phalanx_nav::{Breakable, Region, ResolvedLinkEdge};
use phalanx_sim::{
    ActiveOrders, Body, Clock, Destination, Endings, Footprint, Motion, Navigation, Orders, Owner, Position, Roster,
    Travel, UnitId, UnitIndex,
};

use super::seen_buildings::{BuildingQuery, SeenBuilding, SeenBuildings};
use crate::rules::SharedRules;
use crate::unit::{Intent, Weapon};
use crate::{Kind, KindRules, Rules, Stance};

/// The most searches for one player in a tick. The other squads have their turn later.
const MAX_SEARCHES: usize = 8;
/// About this many units can strike at one building of a wall.
const MAX_ATTACKERS: usize = 8;
/// No building costs more than this many cells.
const MAX_COST: u64 = 1 << 24;

type AttackerQuery =
    (&'static UnitId, &'static Owner, &'static Position, &'static Kind, &'static Motion, &'static Weapon);
type SquadParams = (Query<'static, 'static, AttackerQuery>, ActiveOrders<'static>);

/// The armed units under one order that have the same way to go: of one kind, and in one region.
struct AttackSquad {
    owner: PlayerId,
    kind: Kind,
    order: Travel,
    /// Whether the order has just ended short of its goal.
    has_ended: bool,
    /// The members in id order, and the position of the first.
    units: Vec<UnitId>,
    at: Vec2,
}

/// What makes units one squad: their owner, their order's goal or target, their kind and their region.
type SquadKey = (PlayerId, Result<Vec2, UnitId>, Kind, Option<Region>);

/// System that looks at all attack-moves once a second, and at each that ends short of its goal.
pub(super) fn order_breaches(
    world: &mut World,
    params: &mut SystemState<SquadParams>,
    buildings: &mut QueryState<BuildingQuery>,
) {
    let clock = *world.resource::<Clock>();
    let is_due = clock.is_turn_of(0, clock.rate().into());
    let has_learnt = |world: &World, player| !world.resource::<Navigation>().learnt_by(player).is_empty();
    if !is_due
        && world.resource::<Endings>().unreachable().next().is_none()
        && !world.resource::<Roster>().players().any(|player| has_learnt(world, player))
    {
        return;
    }
    let rules = SharedRules::from(world);
    let squads = squads(world, params, &rules, is_due);
    world.resource_scope(|world, mut seen: Mut<SeenBuildings>| {
        // A team's memory is updated only for its own sake, or its age would tell when others fight.
        for player in world.resource::<Roster>().players() {
            if is_due || has_learnt(world, player) || squads.iter().any(|squad| squad.owner == player) {
                seen.update(player, world, buildings, &rules);
            }
        }
        for squads in squads.chunk_by(|a, b| a.owner == b.owner) {
            let known = seen.of(world.resource::<Roster>().team(squads[0].owner));
            let first = (clock.tick().0 / u32::from(clock.rate())) as usize % squads.len();
            let mut searches = 0;
            for squad in squads[first..].iter().chain(&squads[..first]).filter(|_| !known.is_empty()) {
                if searches < MAX_SEARCHES && (squad.has_ended || squad.is_cut_off(world, &rules, known)) {
                    searches += 1;
                    squad.order_breach(world, &rules, known);
                } else if squad.has_ended {
                    // Its order will soon end again, and it then has another turn.
                    world.travel_first(&squad.units, squad.order, None);
                }
            }
        }
    });
}

/// The squads whose attack-move has just ended short of its goal, and if `all` are wanted, those under way.
fn squads(world: &mut World, params: &mut SystemState<SquadParams>, rules: &Rules, all: bool) -> Vec<AttackSquad> {
    let Ok((attackers, active_orders)) = params.get(world) else { return Vec::new() };
    let navigation = world.resource::<Navigation>();
    let index = world.resource::<UnitIndex>();
    let ended = world.resource::<Endings>().unreachable().filter(|(_, order)| !order.patrol);
    let ended = ended.filter_map(|(id, order)| Some((attackers.get(index.entity(id)?).ok()?, order, true)));
    let under_way = attackers.iter().take(if all { usize::MAX } else { 0 });
    let under_way = under_way.filter_map(|unit| Some((unit, *active_orders.order(unit.4)?, false)));

    let mut squads: BTreeMap<(SquadKey, bool), AttackSquad> = BTreeMap::new();
    for ((&id, &Owner(owner), &Position(at), &kind, _, weapon), order, has_ended) in ended.chain(under_way) {
        let goal = match (Intent::of(order.tag), order.to) {
            (Intent::AttackMove, Destination::Point(goal)) => Ok(goal),
            (Intent::Breach, Destination::Unit(building)) if !has_ended => Err(building),
            _ => continue,
        };
        let Some(body) = rules.of(kind).body.filter(|it| !it.is_airborne() && weapon.stance != Stance::HoldFire) else {
            continue;
        };
        let region = navigation.known_to(owner).region(body.class(), body.size(), at);
        let new = || AttackSquad { owner, kind, order, has_ended, units: Vec::new(), at };
        let squad = squads.entry(((owner, goal, kind, region), has_ended)).or_insert_with(new);
        squad.units.push(id);
        let last = squad.units.len() - 1;
        if id < squad.units[0] {
            squad.units.swap(0, last);
            (squad.at, squad.order) = (at, order);
        }
    }
    let mut squads = Vec::from_iter(squads.into_values());
    for squad in &mut squads {
        squad.units.sort_unstable();
    }
    squads
}

impl AttackSquad {
    /// The goal of its attack-move, or the building that it is to break.
    fn goal(&self, known: &[SeenBuilding]) -> Option<Vec2> {
        match self.order.to {
            Destination::Point(goal) => Some(goal),
            Destination::Unit(id) => known.iter().find(|it| it.id == id).map(|it| Footprint(it.cells).centre()),
            _ => None,
        }
    }

    /// Whether it can't get to the open ground that is nearest to its goal, or beside the building that it is to break.
    fn is_cut_off(&self, world: &World, rules: &Rules, known: &[SeenBuilding]) -> bool {
        let Some((body, goal)) = rules.of(self.kind).body.zip(self.goal(known)) else { return false };
        let navigation = world.resource::<Navigation>();
        let layer = navigation.known_to(self.owner).layer(body.class(), body.size());
        let Some((start, end)) = layer.node_of(self.at).zip(layer.nearest_node(goal, None)) else { return false };
        let is_in = |regions: Vec<Region>| layer.region(end).is_some_and(|region| regions.contains(&region));
        !layer.connects(start, end)
            && !is_in(layer.reachable_regions(start, &navigation.shortcuts_for(self.owner, &body)))
    }

    /// Finds the first building on the cheapest way to the goal, and sends the squad at it before its order.
    fn order_breach(&self, world: &mut World, rules: &Rules, known: &[SeenBuilding]) {
        let kind = rules.of(self.kind);
        let Some((body, goal)) = kind.body.zip(self.goal(known)) else { return };
        let breakable = |it: &SeenBuilding| Breakable::new(it.cells, self.cost_of(kind, rules.of(it.kind), it.health));
        let buildings = Vec::from_iter(known.iter().map(breakable));
        let links = self.links(world, &body);
        let known_map = world.resource::<Navigation>().known_to(self.owner);
        let found = known_map.first_breach((body.class(), body.size()), [self.at, goal], &buildings, &links);
        match (found.map(|number| known[number]), self.order.to) {
            (Some(building), Destination::Point(_)) => {
                if self.has_ended {
                    world.travel_first(&self.units, self.order, None);
                }
                let order = Travel::after(building.id).with_tag(Intent::Breach as u8);
                world.travel_first(&self.units, order, Some(Footprint(building.cells).centre()));
            }
            // Something else has turned out to stand in the way, so the attack-move looks for its breach anew.
            (found, Destination::Unit(id)) if found.is_none_or(|building| building.id != id) => world.skip(&self.units),
            _ => {}
        }
    }

    /// The cells that the squad would walk in the time that it takes to break a building.
    fn cost_of(&self, kind: &KindRules, building: &KindRules, health: u32) -> u32 {
        let Some((weapon, body)) = kind.weapon.zip(kind.body) else { return 0 };
        let blows = u64::from(health.div_ceil(weapon.damage.saturating_sub(building.armour).max(1)));
        let cells_a_blow = (weapon.reload * body.speed()).to_bits() as u64;
        let attackers = self.units.len().clamp(1, MAX_ATTACKERS) as u64;
        (((blows * cells_a_blow) >> Fx::FRACTION_BITS) / attackers).min(MAX_COST) as u32
    }

    /// The links that the squad may use, also those with a mouth that is built over.
    fn links(&self, world: &World, body: &Body) -> Vec<ResolvedLinkEdge> {
        let known_map = world.resource::<Navigation>().known_to(self.owner);
        let (class, size) = (body.class(), body.size());
        let layer = known_map.layer(class, size);
        let mut links = known_map.link_edges_with(class, size, |end| layer.node_of(end).or(Some(size.node_at(end))));
        links.retain(|edge| {
            let owner = known_map.links()[usize::from(edge.hop.link)].owner;
            known_map.is_link_open(edge.hop.link)
                && owner.is_none_or(|owner| !world.resource::<Roster>().are_enemies(self.owner, PlayerId(owner)))
        });
        links
    }
}
