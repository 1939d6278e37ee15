//! A bot's view, sorted into its own units, enemies and known buildings.

use phalanx_lockstep::PlayerId;
use phalanx_maps::Map;
use phalanx_math::{Fx, Vec2};
use phalanx_nav::Cell;
use phalanx_sim::{Footprint, Landmarks, Lens, Pathing, Selection, UnitView, View};

use crate::{KindRules, PlayerDetail, Rules, SkirmishLogic, UnitDetail, UnitStatus};

pub(super) type Unit<'a> = UnitView<'a, UnitDetail>;

/// How far from its start, towards the middle of the map, a bot keeps its army.
const STAGING_DISTANCE: Fx = Fx::from_int(9);

/// A bot's knowledge at one decision, with the units sorted by role.
pub(super) struct Perception<'a> {
    pub rules: &'a Rules,
    pub map: &'a Map,
    pub lens: Lens<'a>,
    pub me: &'a PlayerDetail,
    pub start: Cell,
    /// The point at which the army gathers. See [`STAGING_DISTANCE`].
    pub staging_point: Vec2,
    pub workers: Vec<&'a Unit<'a>>,
    pub soldiers: Vec<&'a Unit<'a>>,
    pub scouts: Vec<&'a Unit<'a>>,
    /// The bot's own buildings, including construction sites.
    pub buildings: Vec<&'a Unit<'a>>,
    /// The enemy units and buildings in sight.
    pub enemies: Vec<&'a Unit<'a>>,
    /// Every building and deposit that it knows of.
    pub landmarks: Vec<Unit<'a>>,
}

impl<'a> Perception<'a> {
    pub(super) fn new(
        player: PlayerId,
        rules: &'a Rules,
        map: &'a Map,
        view: &'a View<'a, SkirmishLogic>,
        landmarks: &'a Landmarks<UnitDetail>,
    ) -> Option<Self> {
        let own = |wanted: fn(&KindRules) -> bool| {
            let is_wanted = |unit: &&Unit| unit.detail.number.is_some_and(|kind| wanted(rules.of(kind)));
            view.units.iter().filter(|unit| unit.owner == Some(player)).filter(is_wanted).collect()
        };
        let start = *map.starts().get(player.index())?;
        Some(Self {
            rules,
            map,
            lens: view.lens,
            me: view.detail.players.iter().find(|detail| detail.player == player)?,
            start,
            staging_point: start.centre()
                + (Footprint(map.grid().bounds()).centre() - start.centre()).clamp_length(STAGING_DISTANCE),
            workers: own(KindRules::is_worker),
            soldiers: own(|kind| !kind.is_building() && !kind.is_worker() && !is_scout(kind)),
            scouts: own(is_scout),
            buildings: own(KindRules::is_building),
            enemies: view.units.iter().filter(|unit| unit.owner.is_some_and(|it| !view.lens.is_privy_to(it))).collect(),
            landmarks: landmarks.iter().collect(),
        })
    }

    /// Returns the rules of a unit's or building's kind. Panics for a deposit.
    pub(super) fn kind(&self, unit: &Unit) -> &'a KindRules {
        // A building that is remembered from a save has only its kind's name.
        self.rules.of(unit.detail.number.or_else(|| self.rules.kind(unit.kind)).expect("only a deposit has no kind"))
    }

    /// The kinds that a kind builds or trains.
    pub(super) fn products(&self, maker: &'a KindRules) -> impl Iterator<Item = &'a KindRules> + use<'a> {
        let rules = self.rules;
        maker.makes.iter().filter_map(move |name| Some(rules.of(rules.kind(name)?)))
    }

    pub(super) fn is_unlocked(&self, kind: &KindRules) -> bool {
        kind.needs.iter().all(|name| self.buildings.iter().any(|has| has.kind == name && !is_site(has)))
    }

    pub(super) fn deposits(&self) -> impl Iterator<Item = &Unit<'a>> {
        self.landmarks.iter().filter(|landmark| landmark.owner.is_none())
    }

    /// The distance from a point to its nearest depot, finished or not.
    pub(super) fn depot_distance(&self, point: Vec2) -> Option<Fx> {
        self.buildings.iter().filter(|building| self.kind(building).depot).map(|depot| depot.at.distance(point)).min()
    }
}

pub(super) fn is_scout(kind: &KindRules) -> bool {
    !kind.is_worker() && kind.weapon.is_none() && kind.body.is_some_and(|body| body.pathing() == Pathing::Scout)
}

pub(super) fn is_site(building: &Unit) -> bool {
    building.detail.built.is_some()
}

pub(super) fn has_status(unit: &Unit, doing: UnitStatus) -> bool {
    unit.detail.doing == Some(doing)
}

pub(super) fn nearest<'u, 'a>(units: impl IntoIterator<Item = &'u Unit<'a>>, to: Vec2) -> Option<&'u Unit<'a>> {
    units.into_iter().min_by_key(|unit| (unit.at - to).length_squared())
}

pub(super) fn select<'u, 'a: 'u>(units: impl IntoIterator<Item = &'u Unit<'a>>) -> Selection {
    units.into_iter().map(|unit| unit.id).collect()
}
