//! The real host on the first core, and the load generator on the second.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::process::ChildStdout;
use std::time::Instant;

use phalanx_admin::AdminClient;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::army::Recording;
use crate::process::{Pinned, line};

const PHALANX: &str = env!("CARGO_BIN_EXE_phalanx");

pub(crate) struct Served {
    process: Pinned,
    listening: Value,
    remote: AdminClient,
    _data: TempDir,
}

pub(crate) struct Reading {
    at: Instant,
    processor_seconds: f64,
    turns: f64,
    turns_on_time: f64,
    pub(crate) resident_mb: f64,
}

pub(crate) struct Loading(#[expect(dead_code, reason = "dropping it ends the process")] Pinned, BufReader<ChildStdout>);

impl Served {
    pub(crate) fn start(folder: &Path, options: &str) -> Self {
        let data = tempfile::tempdir_in(folder).expect("a folder");
        // The limit on load is out of the way, since the point is to find where it should be.
        let fixed =
            "serve --json --listen 127.0.0.1:0 --admin 127.0.0.1:0 --matches 0 --max-per-address 8192 --max-load 0";
        let mut arguments = words(&format!("{fixed} {options}"));
        arguments.extend(
            [("--data", data.path()), ("--map-folder", folder)]
                .map(|(flag, path)| format!("{flag}={}", path.display())),
        );
        let (process, mut output) = Pinned::start(0, PHALANX, &arguments);
        let listening: Value = serde_json::from_str(&line(&mut output)).expect("JSON");
        std::thread::spawn(move || io::copy(&mut output, &mut io::sink()));
        let token = std::fs::read_to_string(text(&listening["token_file"])).expect("a token");
        let remote = AdminClient::new(text(&listening["url"]), token.trim()).expect("a URL");
        Self { process, listening, remote, _data: data }
    }

    pub(crate) fn load(&self, armies: &[Recording], options: &str) -> Loading {
        let mut arguments =
            words(&format!("load --json {} --rules {} {options}", text(&self.listening["url"]), armies[0].rules));
        arguments.push(format!("--token-file={}", text(&self.listening["token_file"])));
        arguments.extend(armies.iter().map(|army| army.replay.display().to_string()));
        let (process, output) = Pinned::start(1, PHALANX, &arguments);
        Loading(process, output)
    }

    /// It runs for as long as the host does.
    pub(crate) fn open_with_bots(&self, army: &Recording) {
        let seats = [json!({"bot": "rusher"}), json!({"bot": "rusher"})];
        let request = json!({"map": army.setup.map_name, "rules": army.rules, "seats": seats});
        self.remote.call("POST", "/v1/matches", Some(&request)).expect("the match opens");
    }

    pub(crate) fn read(&self) -> Reading {
        let mut metrics = String::new();
        self.remote.stream("GET", "/metrics", None).expect("an answer").read_to_string(&mut metrics).expect("text");
        let lateness = |part: &str| {
            let figure = |line: &str| {
                line.strip_prefix("phalanx_turn_lateness_seconds_")?.strip_prefix(part)?.trim().parse().ok()
            };
            metrics.lines().find_map(figure).expect("the metric")
        };
        Reading {
            at: Instant::now(),
            processor_seconds: self.process.processor_seconds(),
            turns: lateness("count"),
            turns_on_time: lateness("bucket{le=\"0.005\"}"),
            resident_mb: self.process.resident_mb(),
        }
    }
}

impl Reading {
    pub(crate) fn cores_since(&self, before: &Self) -> f64 {
        (self.processor_seconds - before.processor_seconds) / (self.at - before.at).as_secs_f64()
    }

    pub(crate) fn on_time_since(&self, before: &Self) -> f64 {
        (self.turns_on_time - before.turns_on_time) / (self.turns - before.turns)
    }
}

impl Loading {
    /// Waits for its report.
    pub(crate) fn finish(self) -> Value {
        let lines: Vec<String> = self.1.lines().map_while(Result::ok).collect();
        let report: Value = serde_json::from_str(lines.last().expect("a report")).expect("JSON");
        assert!(report["failures"] == 0 && report["mismatched"] == 0, "{} {report}", lines[0]);
        report
    }
}

fn words(line: &str) -> Vec<String> {
    line.split_whitespace().map(str::to_owned).collect()
}

fn text(value: &Value) -> &str {
    value.as_str().expect("text")
}
