//! The real host on the first core, and the load generator on the second.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::process::ChildStdout;
use std::time::Instant;

use phalanx_admin::AdminClient;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::process::{PinnedProcess, line};
use crate::recording::RecordedMatch;

const PHALANX: &str = env!("CARGO_BIN_EXE_phalanx");

/// A running `phalanx serve`, with a client for its admin API.
pub(crate) struct HostProcess {
    process: PinnedProcess,
    listening: Value,
    admin_client: AdminClient,
    _data: TempDir,
}

/// The host's CPU time, turn counters and memory at one instant.
pub(crate) struct HostSample {
    at: Instant,
    cpu_seconds: f64,
    turns: f64,
    turns_on_time: f64,
    pub(crate) resident_mb: f64,
}

/// A running `phalanx load`, with its standard output.
pub(crate) struct LoadProcess(
    #[expect(dead_code, reason = "dropping it ends the process")] PinnedProcess,
    BufReader<ChildStdout>,
);

impl HostProcess {
    pub(crate) fn start(folder: &Path, options: &str) -> Self {
        let data = tempfile::tempdir_in(folder).expect("a folder");
        // The load limit is off, since the point is to find where it should be.
        let fixed =
            "serve --json --listen 127.0.0.1:0 --admin 127.0.0.1:0 --matches 0 --max-per-address 8192 --max-load 0";
        let mut arguments = words(&format!("{fixed} {options}"));
        arguments.extend(
            [("--data", data.path()), ("--map-folder", folder)]
                .map(|(flag, path)| format!("{flag}={}", path.display())),
        );
        let (process, mut output) = PinnedProcess::start(0, PHALANX, &arguments);
        let listening: Value = serde_json::from_str(&line(&mut output)).expect("JSON");
        std::thread::spawn(move || io::copy(&mut output, &mut io::sink()));
        let token = std::fs::read_to_string(text(&listening["token_file"])).expect("a token");
        let admin_client = AdminClient::new(text(&listening["url"]), token.trim()).expect("a URL");
        Self { process, listening, admin_client, _data: data }
    }

    pub(crate) fn load(&self, recordings: &[RecordedMatch], options: &str) -> LoadProcess {
        let mut arguments =
            words(&format!("load --json {} --rules {} {options}", text(&self.listening["url"]), recordings[0].rules));
        arguments.push(format!("--token-file={}", text(&self.listening["token_file"])));
        arguments.extend(recordings.iter().map(|recording| recording.replay.display().to_string()));
        let (process, output) = PinnedProcess::start(1, PHALANX, &arguments);
        LoadProcess(process, output)
    }

    pub(crate) fn url(&self) -> String {
        text(&self.admin_client.call("GET", "/v1/host", None).expect("an answer")["url"]).to_owned()
    }

    /// The number of the club's rooms, and of their members who are connected.
    pub(crate) fn club_size(&self) -> (usize, usize) {
        let answer = self.admin_client.call("GET", "/v1/rooms", None).expect("an answer");
        let rooms = answer["rooms"].as_array().expect("a list");
        let members = rooms.iter().flat_map(|room| room["members"].as_array().expect("a list"));
        (rooms.len(), members.filter(|member| member["is_connected"] == true).count())
    }

    /// Opens a match between bots on the host, which runs for as long as the host does.
    pub(crate) fn open_with_bots(&self, recording: &RecordedMatch) {
        let seats = [json!({"bot": "rusher"}), json!({"bot": "rusher"})];
        let request = json!({"map": recording.setup.map_name, "rules": recording.rules, "seats": seats});
        self.admin_client.call("POST", "/v1/matches", Some(&request)).expect("the match opens");
    }

    pub(crate) fn sample(&self) -> HostSample {
        let mut metrics = String::new();
        self.admin_client
            .stream("GET", "/metrics", None)
            .expect("an answer")
            .read_to_string(&mut metrics)
            .expect("text");
        let lateness = |part: &str| {
            let figure = |line: &str| {
                line.strip_prefix("phalanx_turn_lateness_seconds_")?.strip_prefix(part)?.trim().parse().ok()
            };
            metrics.lines().find_map(figure).expect("the metric")
        };
        HostSample {
            at: Instant::now(),
            cpu_seconds: self.process.cpu_seconds(),
            turns: lateness("count"),
            turns_on_time: lateness("bucket{le=\"0.005\"}"),
            resident_mb: self.process.resident_mb(),
        }
    }
}

impl HostSample {
    pub(crate) fn cores_since(&self, before: &Self) -> f64 {
        (self.cpu_seconds - before.cpu_seconds) / (self.at - before.at).as_secs_f64()
    }

    pub(crate) fn on_time_since(&self, before: &Self) -> f64 {
        (self.turns_on_time - before.turns_on_time) / (self.turns - before.turns)
    }
}

impl LoadProcess {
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
