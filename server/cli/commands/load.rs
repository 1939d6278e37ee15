//! `phalanx load`.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use phalanx_client::ClientConfig;
use phalanx_soak::{LoadConfig, LoadReport, LoadScript};
use serde_json::json;

use super::admin::admin_client;
use crate::context::CommandContext;
use crate::failure::Failure;
use crate::joining::JoinArgs;
use crate::output::Output;
use crate::runtime::block_on;

/// Callback that opens a match for a script, and returns the configuration to join it with.
type MatchOpener = Box<dyn Fn(&LoadScript) -> Result<ClientConfig, String> + Send + Sync>;

/// Put load on a host of your own: play the commands of replays without simulating, and report how late turns come
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The host's admin API, such as http://127.0.0.1:7778, or the join URL of one open match
    url: String,

    /// The replays whose commands are played; the matches take them in turn
    #[arg(value_name = "REPLAY", required = true)]
    replays: Vec<PathBuf>,

    /// How many matches to play in all [default: one for each replay]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    matches: Option<u32>,

    /// How many at a time [default: all, up to 4096]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=4096))]
    at_once: Option<u32>,

    /// Start those evenly over this time
    #[arg(long, value_name = "SECONDS", default_value_t = 0, value_parser = clap::value_parser!(u32).range(..=3600))]
    ramp: u32,

    /// Play at most this much of each replay, in game time
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..=86_400))]
    seconds: u32,

    /// Exit 1 if over 1% of the turns are later than this
    #[arg(long, value_name = "MS")]
    max_late: Option<u32>,

    /// The map's name on the host [default: that in each replay]
    #[arg(long, value_name = "NAME")]
    map: Option<String>,

    /// The name of a rules file in the host's map folder [default: the host's --rules]
    #[arg(long, value_name = "NAME")]
    rules: Option<String>,

    /// A file that holds the API's token [default: phalanx-data/admin.token]
    #[arg(long, env = "PHALANX_ADMIN_TOKEN_FILE", value_name = "FILE")]
    token_file: Option<PathBuf>,

    #[command(flatten)]
    join: JoinArgs,
}

pub(crate) fn run(args: Args, context: &CommandContext) -> Result<(), Failure> {
    let scripts = args.replays.iter().map(|path| read(path, args.seconds).map(Arc::new));
    let mut load = LoadConfig::new(scripts.collect::<Result<_, _>>()?);
    load.matches = args.matches.unwrap_or(load.matches);
    load.at_once = args.at_once.unwrap_or(4096).min(load.matches);
    load.ramp = Duration::from_secs(args.ramp.into());
    let output = context.output;
    let max_late = args.max_late;
    let open =
        if args.url.starts_with("http") { admin_api_opener(args)? } else { join_url_opener(&args, load.matches)? };
    let failed = |number: u32, reason: &str| {
        let fields = json!({"event": "match_failed", "number": number, "reason": reason});
        // The last line says how many there were.
        let _ = output.emit_if_open(&fields, format_args!("match {number} failed: {reason}"));
    };
    let report = block_on(async { Ok(phalanx_soak::load(&load, open, failed).await) })?;
    print_report(&report, max_late, output)
}

fn read(path: &Path, seconds: u32) -> Result<LoadScript, Failure> {
    let wrong = |cause: String| Failure::could_not_run(format!("{}: {cause}", path.display()));
    let file = File::open(path).map_err(|error| wrong(error.to_string()))?;
    let script = LoadScript::read(BufReader::new(file), seconds).map_err(|error| wrong(error.to_string()))?;
    if script.ticks().0 == 0 { Err(wrong("it has no turns".to_owned())) } else { Ok(script) }
}

fn join_url_opener(args: &Args, matches: u32) -> Result<MatchOpener, Failure> {
    let config = args.join.config(&args.url)?;
    if matches > 1 {
        return Err(Failure::could_not_run("a join URL is one match; for more, give the URL of the host's admin API"));
    }
    Ok(Box::new(move |_| Ok(config.clone())))
}

fn admin_api_opener(Args { url, map, rules, token_file, join, .. }: Args) -> Result<MatchOpener, Failure> {
    let admin_client = admin_client(&url, token_file)?;
    // Checked first, so that a wrong address or token is reported once, and not for every match.
    admin_client.call("GET", "/v1/host", None)?;
    Ok(Box::new(move |script| {
        let setup = script.setup();
        let request = json!({
            "map": map.as_ref().unwrap_or(&setup.map_name), "rules": rules, "seed": setup.seed,
            "tick_rate": setup.tick_rate, "max_ticks": script.ticks(),
            "seats": Vec::from_iter(setup.teams.iter().map(|team| json!({"team": team}))),
        });
        let opened = admin_client.call("POST", "/v1/matches", Some(&request)).map_err(|error| error.to_string())?;
        join.config(opened["url"].as_str().unwrap_or_default()).map_err(|failure| failure.to_string())
    }))
}

/// Prints the report, and fails if a match failed or too many turns were late.
fn print_report(report: &LoadReport, max_late_ms: Option<u32>, output: Output) -> Result<(), Failure> {
    let LoadReport { played, mismatched, failed, commands, reconnects, lateness, .. } = report;

    let [p50, p99, worst] = [500, 990, 1000].map(|permille| lateness.permille(permille).as_micros() as f64 / 1000.0);
    let turns = lateness.turns();
    let fields = json!({
        "event": "load_ended", "matches": played + failed, "failures": failed,
        "mismatched": mismatched, "turns": turns,
        "commands": commands, "reconnects": reconnects, "late_ms": {"p50": p50, "p99": p99, "worst": worst},
    });
    let text = format!(
        "{played} matches played and {failed} failed, with {commands} commands; of {turns} turns, half were at most \
         {p50} ms late, 99% at most {p99} ms, and the worst {worst} ms"
    );
    output.emit_if_open(&fields, text)?;
    match max_late_ms {
        _ if *played == 0 => Err(Failure::could_not_run("no match could be played")),
        _ if *failed > 0 => Err(Failure::check_failed(format!("{failed} matches failed"))),
        _ if *mismatched > 0 => Err(Failure::check_failed(format!(
            "{mismatched} matches did not have their replay's map, rules and seed, so the host may have refused their \
             commands, and the load was too light"
        ))),
        Some(most) if p99 > f64::from(most) => {
            Err(Failure::check_failed(format!("over 1% of turns were over {most} ms late")))
        }
        _ => Ok(()),
    }
}
