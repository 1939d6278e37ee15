//! Records a 1v1 match on the real host, in which the fighting never stops.

use std::fs;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use phalanx_host::{Host, HostConfig, HostPace, MatchConfig, MatchEvent, SeatConfig};
use phalanx_lockstep::{Game, MatchOptions, Tick};
use phalanx_recording::{Index, Record};
use phalanx_sim::{EventCursor, Happening, Observer};
use phalanx_skirmish::{Event, Skirmish};
use tokio::runtime::Builder;

use crate::{open, size_bytes};

const HOUR_TICKS: u32 = 72_000;
/// The length of the intervals in each of which both players have to give orders and lose units.
const INTERVAL_TICKS: u32 = HOUR_TICKS / 6;
const MIN_ORDERS: u32 = 100;
const MIN_DEATHS: u32 = 20;

/// Returns the built-in rules, changed so that gold never runs out, and a hall never falls and drives off those who
/// would camp at it.
fn endless_rules() -> String {
    let changes = [
        ("deposit_gold = 4000", "deposit_gold = 1000000000"),
        ("health = 1500", "health = 1000000000\ndamage = 100\nrange = 11\nreload = 0.25\nhits_air = true"),
    ];
    changes.into_iter().fold(include_str!("../../../shared/skirmish/rules.toml").to_owned(), |rules, (old, new)| {
        assert_eq!(rules.matches(old).count(), 1, "the rules say {old:?} once");
        rules.replace(old, new)
    })
}

/// Has two bots play for `hours`, and returns the replay's path.
pub(crate) fn record(folder: &Path, hours: u32) -> PathBuf {
    let game = Arc::new(Skirmish::default());
    let rules = folder.join("rules.toml");
    fs::write(&rules, endless_rules()).expect("the rules are written");
    let max_ticks = hours * HOUR_TICKS;
    let options = MatchOptions::default().with_rules(rules).with_seed(1).with_max_ticks(max_ticks);
    let mut config = MatchConfig::new(game.setup(&options).expect("a valid setup"));
    config.seats.fill(SeatConfig::Bot("economic".to_owned()));
    let mut hosting = HostConfig::new((Ipv4Addr::LOCALHOST, 0).into(), folder.join(format!("{hours}-hours")));
    hosting.pace = HostPace::Stepped;

    let summary = Builder::new_current_thread().enable_all().build().expect("a runtime").block_on(async {
        let (host, _) = Host::start(Arc::clone(&game), hosting).await.expect("the host starts");
        let mut hosted = host.open(config).await.expect("the match opens");
        loop {
            if let MatchEvent::Ended(summary) = hosted.next_event().await.expect("the match has an end") {
                return summary;
            }
        }
    });
    assert_eq!(summary.end.ticks.0, max_ticks, "the match ended early");
    describe(&game, &summary.replay, hours);
    summary.replay
}

/// Prints how much happened, and checks that the fight never died down.
fn describe(game: &Skirmish, replay: &Path, hours: u32) {
    let mut orders = vec![[0; 2]; (hours * HOUR_TICKS / INTERVAL_TICKS) as usize];
    let index = Index::build_with(open(replay), |record| {
        if let Record::Turn { turn, .. } = record {
            let interval = &mut orders[(turn.tick.0 / INTERVAL_TICKS) as usize];
            for input in &turn.inputs {
                interval[input.player.index()] += 1;
            }
        }
    });
    let index = index.expect("the replay is whole");
    assert_eq!(index.signed_to(), Some(index.last_tick()), "its size includes the host's signatures");
    let mut all_orders = 0;
    let mut all_deaths = 0;
    for (from, orders) in (0..).step_by(INTERVAL_TICKS as usize).zip(orders) {
        let playback = index.seek(game, open(replay), Tick(from + INTERVAL_TICKS)).expect("the replay holds");
        let mut deaths = [0; 2];
        for event in playback.sim().events(&mut EventCursor::after(Tick(from)), Observer::All).events {
            if let Happening::Game(Event::Death { owner, .. }) = event.what {
                deaths[owner.index()] += 1;
            }
        }
        let is_fought = (0..2).all(|seat| orders[seat] >= MIN_ORDERS && deaths[seat] >= MIN_DEATHS);
        assert!(is_fought, "no fight after tick {from}: {orders:?} orders, {deaths:?} deaths");
        all_orders += orders[0] + orders[1];
        all_deaths += deaths[0] + deaths[1];
    }
    let bytes = size_bytes(replay);
    let snapshots = index.keyframes().len() - 1;
    println!("{hours} h: {all_orders} orders, {all_deaths} deaths, {snapshots} snapshots, {bytes} bytes");
}
