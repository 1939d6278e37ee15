//! Players on the client library, who do to a real host what the built-in bots never would.

use std::sync::Arc;

use phalanx_client::{Client, ClientConfig, CommandId, Event, Summary};
use phalanx_lockstep::{Bot, Game, GameError, MatchOptions, MatchSetup, PlayerId, Simulation, Tick, codec};
use phalanx_math::Vec2;
use phalanx_sim::{Owner, Selection, Units};
use phalanx_skirmish::{Command, MoveArgs, Skirmish, SkirmishSim};
use tempfile::tempdir;

use crate::program::{TIMEOUT, run, start};

const SERVE: &str = "serve --json --listen 127.0.0.1:0 --seed 7 --max-ticks 120 --speed 2 --once";

/// Plays to the end, after sending the commands from `orders` at the start.
async fn play<G: Game>(
    game: G,
    url: &str,
    orders: impl Fn(&G::Sim, PlayerId) -> Vec<Vec<u8>>,
) -> (Vec<Event>, Summary) {
    let mut client = Client::connect(Arc::new(game), ClientConfig::new(url.parse().unwrap())).unwrap();
    let mut events = Vec::new();
    loop {
        match tokio::time::timeout(TIMEOUT, client.next_event()).await.unwrap().unwrap() {
            Event::Started(me) => {
                for command in orders(client.sim().unwrap(), me) {
                    client.submit(command).unwrap();
                }
            }
            Event::Ended(summary) => return (events, summary),
            Event::Joined(_) | Event::Stepped(_) | Event::Note(_) | Event::Status => {}
            event => events.push(event),
        }
    }
}

fn units(sim: &SkirmishSim, wanted: impl Fn(PlayerId) -> bool) -> Selection {
    let ids = sim.world().units().into_iter().map(|(id, _)| id);
    ids.filter(|&id| sim.world().unit::<Owner>(id).is_some_and(|owner| wanted(owner.0))).collect()
}

#[tokio::test]
async fn illegal_commands_are_refused_on_every_peer_and_only_their_sender_is_told() {
    let folder = tempdir().unwrap();
    let host = start(folder.path(), SERVE);
    let url = host.url();
    let bot = start(folder.path(), &format!("bot {url} --json"));
    let orders = |sim: &SkirmishSim, me| {
        let (ours, theirs) = (units(sim, |owner| owner == me), units(sim, |owner| owner != me));
        vec![
            codec::encode(&Command::Stop { units: theirs }),
            codec::encode(&Command::Hold { units: ours.clone() }),
            codec::encode(&Command::Move(MoveArgs::new(ours, Vec2::from_ints(-1, 5)))),
            b"charge!".to_vec(),
        ]
    };
    let (events, ours) = play(Skirmish::default(), &url, orders).await;

    let expected = [
        (0, "none of the selected units is alive and yours"),
        (2, "is outside the map"),
        (3, "not a command of the game"),
    ];
    assert_eq!(events.len(), expected.len(), "{events:?}");
    for (event, (number, words)) in events.iter().zip(expected) {
        let told = matches!(event, Event::Refused { command, reason, .. } if *command == CommandId(number) && reason.contains(words));
        assert!(told, "{words:?} in {event:?}");
    }
    let (end, theirs) = (host.wait().last_event(0), bot.wait().last_event(0));
    assert_eq!((ours.commands, ours.refused, theirs["refused"].as_u64()), (1, 3, Some(0)));
    assert_eq!(end["commands"], theirs["commands"].as_u64().unwrap() + 1);
    let verified = run(folder.path(), &format!("verify --json {}", end["replay"].as_str().unwrap())).last_event(0);
    for peer in [end, theirs, verified] {
        assert_eq!(peer["hash"], ours.hash.to_string());
    }
}

/// Skirmish, with one bit of its state flipped before the first step.
struct CorruptedGame(Skirmish);

impl Game for CorruptedGame {
    type Sim = SkirmishSim;

    fn name(&self) -> &str {
        self.0.name()
    }

    fn version(&self) -> u32 {
        self.0.version()
    }

    fn setup(&self, options: &MatchOptions) -> Result<MatchSetup, GameError> {
        self.0.setup(options)
    }

    fn create(&self, setup: &MatchSetup) -> Result<SkirmishSim, GameError> {
        let snapshot = self.0.create(setup)?.snapshot();
        let mut damaged = (0..snapshot.len()).rev().filter_map(|place| {
            let mut bytes = snapshot.clone();
            bytes[place] ^= 1;
            self.0.restore(setup, &bytes).ok()
        });
        Ok(damaged.next().expect("some change leaves a valid state"))
    }

    fn restore(&self, setup: &MatchSetup, snapshot: &[u8]) -> Result<SkirmishSim, GameError> {
        self.0.restore(setup, snapshot)
    }

    fn strategies(&self) -> &[&str] {
        &[]
    }

    fn bot(&self, _: &str, _: PlayerId, _: u64) -> Option<Box<dyn Bot<SkirmishSim>>> {
        None
    }
}

#[tokio::test]
async fn one_wrong_bit_in_a_client_is_reported_and_repaired() {
    let folder = tempdir().unwrap();
    let host = start(folder.path(), SERVE);
    let url = host.url();
    let bot = start(folder.path(), &format!("bot {url} --json"));
    let (events, ours) = play(CorruptedGame(Skirmish::default()), &url, |_, _| Vec::new()).await;
    assert!(matches!(events[..], [Event::Desynced(Tick(0)), Event::Restored(_)]), "{events:?}");

    let desync = host.event("desync_report");
    let finding = desync["finding"].as_str().unwrap();
    assert!(
        finding.contains(" against ") && folder.path().join(desync["report"].as_str().unwrap()).exists(),
        "{desync}"
    );
    assert_eq!((desync["player"].as_u64(), desync["tick"].as_u64()), (Some(ours.player.unwrap().0.into()), Some(0)));
    let (end, theirs) = (host.event("match_ended"), bot.wait().last_event(0));
    assert_eq!((&theirs["hash"], theirs["desyncs"].as_u64()), (&end["hash"], Some(0)));
    assert_eq!((ours.desyncs, ours.hash.to_string()), (1, end["hash"].as_str().unwrap().to_owned()));
    run(folder.path(), &format!("verify --json {}", end["replay"].as_str().unwrap())).last_event(0);
}

#[tokio::test]
async fn an_order_to_ten_thousand_scattered_units_is_applied() {
    let folder = tempdir().unwrap();
    let rules = include_str!("../../shared/skirmish/rules.toml").replace("soldier = 2", "soldier = 20000");
    std::fs::write(folder.path().join("huge.toml"), rules).unwrap();
    let map = format!("type octile\nheight 400\nwidth 400\nmap\n{}", format!("{}\n", ".".repeat(400)).repeat(400));
    std::fs::write(folder.path().join("plain.map"), map).unwrap();
    let serve = "serve --json --listen 127.0.0.1:0 --once --bots 1 --max-ticks 40 --rules huge.toml --map plain.map";
    let host = start(folder.path(), serve);
    let orders = |sim: &SkirmishSim, me| {
        // Every other unit, which is the worst case for a selection's size.
        let selection: Selection = units(sim, |owner| owner == me).ids().step_by(2).take(10_000).collect();
        assert_eq!(selection.ids().count(), 10_000);
        let order = codec::encode(&Command::Move(MoveArgs::new(selection, Vec2::from_ints(200, 200))));
        assert!(order.len() < 20_100, "{}", order.len());
        vec![order]
    };
    let (_, ours) = play(Skirmish::default(), &host.url(), orders).await;
    assert_eq!((ours.commands, ours.desyncs), (1, 0));
    assert_eq!(host.wait().last_event(0)["hash"], ours.hash.to_string());
}
