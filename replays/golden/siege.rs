//! A match on the map that has every kind of link, with every pathfinding method, and with worn trails.

use phalanx_lockstep::{Action, GameError, Input, MatchOptions, MatchSetup, PlayerId, Simulation, codec};
use phalanx_maps::Map;
use phalanx_math::Vec2;
use phalanx_nav::LinkKind;
use phalanx_sim::{Navigation, Observer, Selection};
use phalanx_skirmish::{Command, MoveArgs, Rules, Skirmish, SkirmishSim};

/// The bots take over at this tick.
pub(crate) const SCRIPTED_TICKS: u32 = 1200;

pub(crate) fn setup() -> Result<MatchSetup, GameError> {
    let army = "soldier = 20\narcher = 6\nknight = 3\ncatapult = 2\nscout = 1";
    let text =
        Rules::DEFAULT_TEXT.replace("soldier = 2", army).replace("# trails = { passes = 40", "trails = { passes = 8");
    let rules = Rules::parse(&text.replace("supplies = 15", "supplies = 60")).map_err(GameError::invalid)?;
    let options = MatchOptions::default().with_max_ticks(3600);
    Skirmish::default().setup_with(&Map::load("citadel", None).map_err(GameError::invalid)?, &rules, &options)
}

/// Returns the scripted inputs, which send a few soldiers through each kind of link, the scouts into the fog, and the
/// rest along the waypoints.
pub(crate) fn inputs(sim: &SkirmishSim) -> Vec<Input> {
    if sim.tick().0 > 0 {
        return Vec::new();
    }
    let view = sim.view(Observer::All);
    let links = sim.world().resource::<Navigation>().links();
    let mut inputs = Vec::new();
    for player in [0, 1].map(PlayerId) {
        let own = |kind: &'static str| view.units.iter().filter(move |it| it.owner == Some(player) && it.kind == kind);
        let all =
            |kinds: &[&'static str]| kinds.iter().flat_map(|kind| own(kind)).map(|it| it.id).collect::<Selection>();
        let mut order = |command| inputs.push(Input { player, action: Action::Command(codec::encode(&command)) });
        let hall = |own: bool| view.units.iter().find(|it| it.kind == "hall" && (it.owner == Some(player)) == own);
        let [home, enemy_base] = [true, false].map(|own| hall(own).map_or(Vec2::ZERO, |hall| hall.at));
        for (number, &(_, kind)) in LinkKind::NAMED.iter().enumerate() {
            let nearest = links.iter().filter(|link| link.kind == kind).min_by_key(|link| link.from.distance(home));
            let party: Selection = own("soldier").skip(4 * number).take(4).map(|it| it.id).collect();
            for end in nearest.into_iter().flat_map(|link| [link.from, link.to]) {
                order(Command::Move(MoveArgs::new(party.clone(), end).with_queued(true)));
            }
        }
        order(Command::Move(MoveArgs::new(all(&["scout"]), enemy_base)));
        order(Command::AttackMove(MoveArgs::new(all(&["knight"]), enemy_base)));
        let convoy = MoveArgs::new(all(&["archer", "catapult"]), enemy_base);
        order(Command::AttackMove(convoy.with_waypoints(true)));
    }
    inputs
}
