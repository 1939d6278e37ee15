//! The ladder over a game whose results are known beforehand.

use std::fs::File;
use std::io::BufReader;
use std::time::Duration;

use clap::Parser;
use phalanx_lockstep::testing::{Order, Tally, TallySim};
use phalanx_lockstep::{
    Bot, EndStatus, Interpreter, Outcome, Refusal, Simulation, StateDump, StateHash, Tick, Turn, codec,
};
use serde_json::{Map, Value, json};
use tempfile::TempDir;

use super::*;

/// Tally, with an invariant that no counter is over 1,000, and no generator of maps. A bot adds its name at each tick.
struct CappedGame;

struct CappedSim(TallySim);

struct RepeatingBot(Option<Vec<u8>>);

struct CappedInterpreter(Box<dyn Interpreter<TallySim>>);

impl Game for CappedGame {
    type Sim = CappedSim;

    fn name(&self) -> &str {
        "tally"
    }

    fn version(&self) -> u32 {
        1
    }

    fn setup(&self, options: &MatchOptions) -> Result<MatchSetup, GameError> {
        if options.map.is_some() {
            Err(GameError::invalid("there is one map"))
        } else {
            Tally::default().setup(options)
        }
    }

    fn create(&self, setup: &MatchSetup) -> Result<CappedSim, GameError> {
        Tally::default().create(setup).map(CappedSim)
    }

    fn restore(&self, setup: &MatchSetup, snapshot: &[u8]) -> Result<CappedSim, GameError> {
        Tally::default().restore(setup, snapshot).map(CappedSim)
    }

    fn strategies(&self) -> &[&str] {
        &["1", "2", "3", "30", "bomb", "fragile"]
    }

    fn bot(&self, strategy: &str, player: PlayerId, _: u64) -> Option<Box<dyn Bot<CappedSim>>> {
        let bomb = (strategy == "bomb").then(|| codec::encode(&Order::Panic));
        Some(Box::new(RepeatingBot(bomb.or(strategy.parse().ok().map(|amount| Order::add(player, amount))))))
    }

    fn interpreter(&self, player: PlayerId) -> Option<Box<dyn Interpreter<CappedSim>>> {
        Some(Box::new(CappedInterpreter(Tally::default().interpreter(player)?)))
    }
}

impl Bot<CappedSim> for RepeatingBot {
    fn think(&mut self, _: &CappedSim) -> Vec<Vec<u8>> {
        vec![self.0.clone().expect("out of ideas")]
    }
}

impl Interpreter<CappedSim> for CappedInterpreter {
    fn briefing(&self, sim: &CappedSim) -> Map<String, Value> {
        self.0.briefing(&sim.0)
    }

    fn observe(&mut self, sim: &CappedSim) -> Map<String, Value> {
        self.0.observe(&sim.0)
    }

    fn command(&self, order: &Value) -> Result<Vec<u8>, String> {
        self.0.command(order)
    }
}

impl Simulation for CappedSim {
    fn tick(&self) -> Tick {
        self.0.tick()
    }

    fn step(&mut self, turn: &Turn) -> Vec<Refusal> {
        self.0.step(turn)
    }

    fn hash(&self) -> StateHash {
        self.0.hash()
    }

    fn snapshot(&self) -> Vec<u8> {
        self.0.snapshot()
    }

    fn dump(&self) -> StateDump {
        self.0.dump()
    }

    fn is_defeated(&self, player: PlayerId) -> bool {
        self.0.is_defeated(player)
    }

    fn outcome(&self) -> Option<Outcome> {
        self.0.outcome()
    }

    fn check_invariants(&self) -> Result<(), String> {
        let over = [0, 1].into_iter().find(|&player| self.0.counter(PlayerId(player)) > 1000);
        over.map_or(Ok(()), |player| Err(format!("counter {player} is too high")))
    }
}

/// Parses options that are separated by `|`.
fn args(options: &str, folder: &TempDir) -> Args {
    #[derive(Parser)]
    struct TestCli {
        #[command(flatten)]
        args: Args,
    }
    TestCli::parse_from(["ladder", "--out", folder.path().to_str().unwrap()].into_iter().chain(options.split('|'))).args
}

/// Plays a ladder, and returns each match's JSON line, the totals as JSON, and the totals as text.
fn play(game: impl Game, options: &str, folder: &TempDir) -> (Vec<Value>, Value, String) {
    let (ladder, mut lines) = (Ladder::new(game, args(options, folder)).unwrap(), Vec::new());
    let played = ladder.play(|scheduled, played| {
        lines.push(report::MatchReport::new(&ladder.entrants, scheduled, played).fields);
        Ok(())
    });
    let standings = played.unwrap();
    let totals = report::LadderReport::new(&ladder.entrants, &standings, Duration::from_secs(2), folder.path());
    (lines, json!(totals), totals.lines().join("\n"))
}

fn verified(line: &Value) -> phalanx_recording::Verified {
    phalanx_recording::verify(&CappedGame, BufReader::new(File::open(line["replay"].as_str().unwrap()).unwrap()))
        .unwrap()
}

fn column(rows: &Value, key: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

#[test]
fn the_stronger_bot_is_rated_higher_and_every_figure_adds_up() {
    let folder = TempDir::new().unwrap();
    let (lines, totals, text) = play(CappedGame, "--bot=1,3,2,2|--matches=32|--mirror|--max-ticks=50", &folder);
    let bots = &totals["standings"];
    assert_eq!(column(bots, "name"), json!(["3", "2", "2-2", "1"]));
    assert_eq!(
        ["wins", "draws", "losses"].map(|key| column(bots, key)),
        [json!([12, 4, 4, 0]), json!([0, 4, 4, 0]), json!([0, 4, 4, 12])]
    );
    assert_eq!((&bots[1]["rating"], &bots[2]["rating"]), (&json!(0), &json!(0)));
    assert_eq!(bots[0]["rating"].as_i64(), bots[3]["rating"].as_i64().map(|rating| -rating));
    assert_eq!(bots[1]["against"]["3"], json!({"wins": 0, "draws": 0, "losses": 4}));
    assert_eq!(totals["starts"], json!({"matches": 32, "draws": 12, "wins": [10, 10]}));
    assert_eq!(totals["mirror_starts"], json!({"matches": 8, "draws": 8, "wins": [0, 0]}));
    assert_eq!((&totals["event"], &totals["ticks_per_second"]), (&json!("ladder_ended"), &json!(800.0)));
    assert!(text.contains("\n2              0-0-4      -  0-4-0  4-0-0\n"), "{text}");
    assert!(text.contains("0 (0.0%) ended by elimination, 32 (100.0%) at the tick limit, and 0 failed"), "{text}");
    for line in &lines {
        let replay = verified(line);
        assert_eq!(json!(replay.end.hash), line["hash"]);
        assert_eq!(replay.header.seats.len(), 2);
    }
}

#[test]
fn the_seed_decides_everything_and_no_replay_is_overwritten() {
    let folder = TempDir::new().unwrap();
    let results = |options| {
        let (lines, totals, _) = play(Tally::default(), options, &folder);
        let lines = Value::from(lines);
        (["number", "seed", "map", "bots", "hash"].map(|key| column(&lines, key)), totals["standings"].clone())
    };
    let first = results("--matches=40|--jobs=1");
    assert_eq!(first.0[0][2], 3);
    assert_eq!(first.0[2][2], "generated:2:2");
    assert_eq!(results("--matches=40|--jobs=7"), first);
    assert_ne!(results("--matches=40|--seed=2").0[4], first.0[4]);
    assert_eq!(folder.path().read_dir().unwrap().count(), 120);
}

#[test]
fn seats_rotate_among_many_players_and_a_team_is_one_bots() {
    let folder = TempDir::new().unwrap();
    let (_, totals, _) = play(CappedGame, "--bot=1,2,3|--players=3|--matches=9|--max-ticks=20", &folder);
    assert_eq!(totals["starts"]["wins"], json!([3, 3, 3]));
    assert_eq!(column(&totals["standings"], "losses"), json!([0, 9, 9]));

    let (lines, totals, _) = play(CappedGame, "--bot=1,2|--teams=5,0,0,5|--matches=2|--max-ticks=20", &folder);
    assert_eq!(column(&json!(lines), "bots"), json!([["2", "1", "1", "2"], ["1", "2", "2", "1"]]));
    assert_eq!(verified(&lines[0]).header.setup.teams, [5, 0, 0, 5].map(TeamId));
    assert_eq!(column(&totals["standings"], "wins"), json!([2, 0]));
}

#[test]
fn a_broken_invariant_or_a_panic_fails_its_match_and_keeps_the_replay() {
    let folder = TempDir::new().unwrap();
    for (options, reason, is_aborted) in [
        ("--bot=30,1", "an invariant is broken at tick 40: counter 0 is too high", true),
        ("--bot=30,1|--max-ticks=35", "an invariant is broken at tick 35: counter 0 is too high", false),
        ("--bot=bomb,1", "the simulation panicked: ordered to panic", true),
        ("--bot=fragile,1", "the simulation panicked: in player 0's bot: out of ideas", true),
    ] {
        let (lines, totals, _) = play(CappedGame, &format!("{options}|--matches=2"), &folder);
        assert_eq!((&lines[0]["event"], &lines[0]["reason"]), (&json!("match_failed"), &json!(reason)));
        assert_eq!(verified(&lines[0]).end.conclusion == EndStatus::Aborted(reason.to_owned()), is_aborted);
        assert_eq!((&totals["failures"], column(&totals["standings"], "wins")), (&json!(2), json!([0, 0])));
    }
    let report = folder.path().join("junit.xml");
    let args = args(&format!("--bot=1,2,30|--matches=6|--junit={}", report.display()), &folder);
    let result = run(
        CappedGame,
        args,
        &CommandContext { output: crate::output::Output::new(true), threads: 1, browser_module: None },
    );
    assert!(matches!(&result, Err(Failure::CheckFailed(message)) if message == "4 of 6 matches failed"), "{result:?}");
    assert_eq!(fs::read_to_string(report).unwrap().matches("<failure message=\"an invariant is broken").count(), 4);
}

#[cfg(unix)]
#[test]
fn external_bots_hear_only_their_own_refusals_and_a_crash_is_a_forfeit() {
    // It adds to both counters, and then as much as the number of the refusals that quote its own order.
    let script = "import sys, json\nme = json.loads(input())['player']\nfor turn in map(json.loads, sys.stdin):\n \
        if turn['type'] == 'end': break\n \
        bonus = sum(refusal['order']['counter'] == 1 - me for refusal in turn['refused'])\n \
        orders = [{'counter': me, 'add': 100 + bonus}, {'counter': 1 - me, 'add': 1}]\n \
        print(json.dumps({'tick': turn['tick'], 'orders': orders}), flush=True)";
    let folder = TempDir::new().unwrap();
    let quitter = r#"sh -c 'read start; read turn; echo "{\"tick\": 0, \"orders\": []}"; exit 1'"#;
    let options = format!("--exec=<&>={quitter}|--exec=py=python3 -c \"{script}\"|--mirror|--matches=4|--max-ticks=30");
    let (lines, totals, _) = play(CappedGame, &options, &folder);
    assert_eq!(lines[3]["outcome"]["scores"], json!([302, 302]));
    assert_eq!(lines[3]["refused"], json!([3, 3]));
    assert_eq!(
        lines[1]["forfeits"],
        json!([{"player": 1, "tick": 10, "reason": "its program ended (exit status: 1)"}])
    );
    assert!(lines[1]["replay"].as_str().unwrap().ends_with("0002-seed-1-py-vs-___.phx"), "{}", lines[1]);
    assert_eq!(totals["endings"], json!({"elimination": 0, "objective": 0, "tick_limit": 1, "forfeit": 3}));
    assert_eq!(["wins", "forfeits"].map(|key| column(&totals["standings"], key)), [json!([2, 0]), json!([0, 4])]);
    assert_eq!((&totals["failures"], &lines[1]["decided_by"]), (&json!(3), &json!("forfeit")));
}

#[test]
fn bots_get_names_of_their_own_and_a_lone_one_meets_the_built_in_ones() {
    let folder = TempDir::new().unwrap();
    let names = |options| {
        let entrants = Ladder::new(Tally::default(), args(options, &folder)).unwrap().entrants;
        Vec::from_iter(entrants.into_iter().map(|entrant| entrant.name)).join(" ")
    };
    assert_eq!(names("--exec=python3 -u README.md --depth=3"), "steady cheat README");
    assert_eq!(names("--exec=./a=b|--exec=Zoë\u{1b}=./a|--exec==steady|--bot=steady"), "steady a=b Zoë steady-2");
    assert_eq!(names("--bot=cheat"), "cheat steady");
    assert_eq!(names("--bot=cheat|--mirror"), "cheat");
}
