//! `verify` says whether this user knows a replay's signer.

use std::fs;
use std::path::Path;

use phalanx_recording::{Header, Reader, Record, Signer, Writer};
use rcgen::{KeyPair, PKCS_ED25519};
use tempfile::tempdir;

use crate::program::{ExitedProgram, RunningProgram, command};

/// Starts the program as a user who has their own file of known hosts.
fn start_as(user: &str, folder: &Path, arguments: &str) -> RunningProgram {
    let mut command = command(folder, arguments);
    command.env("PHALANX_KNOWN_HOSTS", folder.join(user).join("known_hosts"));
    RunningProgram::of(command)
}

/// Returns a copy of the replay with a changed header, signed by `signer` if there is one.
fn forge(replay: &Path, signer: Option<Signer>, change: fn(&mut Header)) -> Vec<u8> {
    let bytes = fs::read(replay).unwrap();
    let (mut reader, mut header) = Reader::new(bytes.as_slice()).unwrap();
    header.host_key = signer.as_ref().map_or([0; 32], Signer::public_key);
    change(&mut header);
    let mut writer = Writer::new(Vec::new(), &header).unwrap();
    if let Some(signer) = signer {
        writer = writer.signed_by(signer).unwrap();
    }
    while let Some(record) = reader.next_record().unwrap() {
        match record {
            Record::Turn { hash, turn } => writer.turn(hash, &turn).unwrap(),
            Record::End(end) => writer.end(&end).unwrap(),
            _ => {}
        }
    }
    writer.get_ref().clone()
}

#[test]
fn only_a_host_that_the_user_ran_or_played_on_verifies_a_replay() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    let serve = "serve --listen 127.0.0.1:0 --json --once --match m --bots 1 --max-ticks 40 --speed 20";
    let host = start_as("host", folder, serve);
    let url = host.url();
    start_as("player", folder, &format!("bot {url} --json")).wait().last_event(0);
    host.wait();
    let real = folder.join("phalanx-data/replays/m.phx");
    let key = Signer::from_pkcs8(&KeyPair::generate_for(&PKCS_ED25519).unwrap().serialize_der());
    fs::copy(&real, folder.join("real.phx")).unwrap();
    fs::write(folder.join("resigned.phx"), forge(&real, key, |header| header.seats[0].name = "Eve".into())).unwrap();
    fs::write(folder.join("stripped.phx"), forge(&real, None, |_| {})).unwrap();
    fs::write(folder.join("offline.phx"), forge(&real, None, |header| header.match_id.clear())).unwrap();

    let run = |user, arguments: String| -> ExitedProgram { start_as(user, folder, &arguments).wait() };
    for (user, file, status, words) in [
        ("host", "real.phx", "known", "known signer"),
        ("player", "real.phx", "known", "known signer"),
        ("stranger", "real.phx", "unknown", "UNKNOWN signer"),
        ("player", "resigned.phx", "unknown", "UNKNOWN signer"),
        ("player", "offline.phx", "absent", "unsigned"),
    ] {
        let (json, text) = (run(user, format!("verify {file} --json")), run(user, format!("verify {file}")));
        assert!(json.lines[0].starts_with(&format!(r#"{{"event":"verified","signer_status":"{status}""#)), "{json:?}");
        assert!(text.lines[0].starts_with(&format!("{file}: {words}")), "{text:?}");
        assert_eq!(text.lines[0].contains("verified"), status == "known", "{text:?}");
        assert_eq!(run(user, format!("replay info {file} --json")).last_event(0)["signer_status"], status);
    }
    assert_eq!(
        run("stranger", format!("verify real.phx --json --signer {url}")).last_event(0)["signer_status"],
        "known"
    );
    let rejected = run("player", "verify stripped.phx --json".to_owned()).last_event(1);
    assert!(rejected["reason"].as_str().unwrap().contains("names a hosted match, and has no signature"), "{rejected}");
}
