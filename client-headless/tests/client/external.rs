use std::fs::File;
use std::io::Read;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use phalanx_client::external::{BotFault, BotProcess, CommandLine, ExternalBot, ExternalConfig};
use phalanx_client::{Event, Offline, Pace, Request};
use phalanx_lockstep::Tick;
use phalanx_lockstep::testing::{Tally, TallySim};
use serde_json::{Value, json};

use crate::{ME, advance, duel};

/// Python code that defines `turns`, which logs each line as it comes, and `answer`.
const PRELUDE: &str = "
import json, os, sys, time
def lines():
    for line in sys.stdin:
        print(line, end='', file=sys.stderr, flush=True)
        yield json.loads(line)
turns = (line for line in lines() if line['type'] == 'turn')
def answer(turn, *orders):
    print(json.dumps({'tick': turn['tick'], 'orders': orders}), flush=True)
";

fn python(script: &str) -> String {
    format!("python3 -c {}", shlex::try_quote(&format!("{PRELUDE}{script}")).unwrap())
}

/// An offline duel with an external bot in our seat.
struct BotMatch {
    offline: Offline<Tally>,
    bot: ExternalBot<TallySim>,
    log: Arc<Mutex<Vec<String>>>,
}

impl BotMatch {
    fn new(command: &str, adjust: impl FnOnce(&mut ExternalConfig)) -> Self {
        let (game, log) = (Tally::default(), Arc::new(Mutex::new(Vec::new())));
        let (mut config, lines) = (ExternalConfig::new(command.parse().unwrap()), Arc::clone(&log));
        config.log = Arc::new(move |line| lines.lock().unwrap().push(line.to_owned()));
        config.turn_timeout = config.start_timeout;
        adjust(&mut config);
        let (program, offline) = (BotProcess::start(&game, config).unwrap(), duel(game, Pace::Stepped));
        Self { bot: ExternalBot::new(program, &game, offline.setup(), offline.sim(), ME).unwrap(), offline, log }
    }

    /// Plays to the end, and returns the bot's faults, our counter and the bot's standard error.
    fn play(self) -> (Vec<BotFault>, u64, Vec<String>) {
        let (Self { mut offline, mut bot, log }, mut faults) = (self, Vec::<BotFault>::new());
        while offline.end().is_none() {
            bot.offer_turn(offline.sim());
            faults.extend(bot.await_answer(|command| offline.submit(command)));
            if faults.last().is_some_and(|fault| fault.forfeits) {
                offline.request(Request::Surrender).unwrap();
            }
            for event in advance(&mut offline, 1) {
                if let Event::Refused { command, reason, .. } = event {
                    bot.refused(command, &reason);
                }
            }
        }
        bot.end(offline.end().unwrap());
        (faults, offline.sim().counter(ME), log.lock().unwrap().clone())
    }
}

#[test]
fn a_bot_gets_the_documented_lines_and_each_refusal_once() {
    let script = "
for turn in turns:
    extra = {0: [{'counter': 1, 'add': 2, 'note': 'Zoë'}, 'jump'], 160: [{'counter': 1, 'add': 3}]}
    answer(turn, {'counter': 0, 'add': 1000.0}, *extra.get(turn['tick'], []))";
    let (faults, counter, log) = BotMatch::new(&python(script), |config| config.every_ticks = 80).play();
    assert_eq!((faults, counter), (vec![], 3000));
    let lines: Vec<Value> = log.iter().map(|line| serde_json::from_str(line).unwrap()).collect();
    let refusal = |order| json!({"order": order, "reason": "counter 1 is not yours"});
    let malformed = json!({"order": "jump", "reason": "`counter`: invalid type: null, expected u8"});
    let scores = json!([3000, lines[4]["outcome"]["scores"][1]]);
    let expected = [
        json!({
            "type": "start", "protocol": 1, "game": "tally", "game_version": 1, "player": 0, "teams": [0, 1],
            "tick_rate": 20, "max_ticks": 200, "every": 80, "seed": 256, "goal": 1_000_000,
        }),
        json!({"type": "turn", "tick": 0, "counter": 0, "refused": []}),
        json!({
            "type": "turn", "tick": 80, "counter": 1000,
            "refused": [malformed, refusal(json!({"counter": 1, "add": 2, "note": "Zoë"}))],
        }),
        json!({"type": "turn", "tick": 160, "counter": 2000, "refused": []}),
        json!({
            "type": "end", "tick": 200, "result": "won", "refused": [refusal(json!({"counter": 1, "add": 3}))],
            "outcome": {"ending": "tick_limit", "winners": [0], "scores": scores}, "decided_by": "tick_limit",
        }),
    ];
    assert_eq!(lines, expected);
}

#[test]
fn a_stray_line_costs_its_turn_and_no_more() {
    let script = "
for turn in turns:
    if turn['tick'] % 20 == 0: print('thinking')
    answer(turn, {'counter': 0, 'add': 1})";
    let (faults, counter, _) = BotMatch::new(&python(script), |config| config.every_ticks = 5).play();
    assert_eq!(Vec::from_iter(faults.iter().map(|fault| fault.tick.0)), Vec::from_iter((0..200).step_by(20)));
    assert!(faults[9].to_string().starts_with("loses its turn at tick 180: its line `thinking` is not"), "{faults:?}");
    assert_eq!(counter, 30);
}

#[test]
fn a_bot_that_floods_or_crashes_loses_the_match() {
    for (command, tick, expected_text) in [
        ("yes", 90, "it lost 10 turns in a row, the last because its line `y` is not a JSON object"),
        ("cat", 90, "it lost 10 turns in a row"),
        ("cat /dev/zero", 0, "it printed 1048576 bytes without ending a line"),
        ("yes ''", 0, "it printed 1048576 bytes without ending a line"),
        ("true", 0, "its program ended (exit status: 0)"),
        ("sh -c 'kill -s KILL $$'", 0, "its program ended (signal: 9"),
        ("sh -c 'exec sleep 100 >&-'", 0, "it closed its standard output"),
    ] {
        let last = BotMatch::new(command, |_| {}).play().0.pop().unwrap();
        assert!(
            last.forfeits && last.tick == Tick(tick) && last.reason.starts_with(expected_text),
            "{command}: {last:?}"
        );
    }
    let (faults, _, log) = BotMatch::new(&python("answer(next(turns)); next(turns); 1 / 0"), |_| {}).play();
    assert_eq!(faults[0].to_string(), "loses the match at tick 10: its program ended (exit status: 1)");
    assert_eq!(log.last().unwrap(), "ZeroDivisionError: division by zero");
}

#[test]
fn a_bot_that_hangs_or_stops_reading_loses_the_match_after_its_time() {
    let reason =
        |command: &str, adjust: fn(&mut ExternalConfig)| BotMatch::new(command, adjust).play().0.remove(0).reason;
    let unflushed = reason("sleep 100", |config| config.start_timeout = Duration::from_millis(500));
    assert_eq!(unflushed, "it did not answer within 0.5 s; does it end each line, and flush it?");

    // Its start takes longer than a turn may. The refusal of its order then fills the pipe.
    let short = |config: &mut ExternalConfig| config.turn_timeout = Duration::from_millis(500);
    let script = |order| python(&format!("time.sleep(0.6); answer(next(turns), {order}); time.sleep(100)"));
    assert_eq!(reason(&script("0"), short), "it did not answer within 0.5 s");
    assert_eq!(reason(&script("'x' * 500000"), short), "it did not read its standard input within 0.5 s");
}

#[test]
fn a_bots_children_end_with_it() {
    // The pipe has a writer for as long as the bot or its child lives.
    let folder = tempfile::tempdir().unwrap();
    let pipe = folder.path().join("pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let script = "trap '' TERM; exec 3>$0; (sleep 60; echo child >&3) & echo >&3; sleep 60; echo bot >&3";
    let bot_match = BotMatch::new(&format!("sh -c \"{script}\" '{}'", pipe.display()), |_| {});
    let (mut pipe, mut survivors) = (File::open(pipe).unwrap(), String::new());
    pipe.read_exact(&mut [0]).unwrap();
    drop(bot_match);
    pipe.read_to_string(&mut survivors).unwrap();
    assert_eq!(survivors, "");
}

#[test]
fn a_command_is_split_without_a_shell() {
    let command: CommandLine = r#"python3 'my bot.py' "$HOME;" a\ b"#.parse().unwrap();
    assert_eq!(command.words(), ["python3", "my bot.py", "$HOME;", "a b"]);
    assert_eq!(" ".parse::<CommandLine>().unwrap_err().to_string(), "the command is empty");
    assert!("python3 'bot".parse::<CommandLine>().unwrap_err().to_string().contains("not closed"));
    let error =
        BotProcess::start(&Tally::default(), ExternalConfig::new("./no-such-bot 1".parse().unwrap())).unwrap_err();
    assert!(error.to_string().starts_with("cannot start the bot's program \"./no-such-bot\": No such file"), "{error}");
}
