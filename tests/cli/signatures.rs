//! A real host's replay, changed by someone who can recompute every hash but has not got the host's key.

use std::fs;
use std::io::Cursor;
use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use phalanx_host::Fingerprint;
use phalanx_lockstep::{Compressed, EndStatus, Game, Note, NoteKind, PlayerId, Simulation, Tick, codec};
use phalanx_recording::{Header, Index, ReadError, Reader, Record, Rejected, ReplayFault, Signer, Writer, verify};
use phalanx_skirmish::Skirmish;
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::program::{TIMEOUT, run, start};

const TICKS: u32 = 350;
/// Ticks between two snapshots.
const INTERVAL: u32 = 100;
const MAGIC_BYTES: usize = 8;
const SIGNATURE_BYTES: usize = 64;
const TURN: u8 = 2;
const SIGNED_KINDS: [u8; 3] = [3, 129, 131];
const SERVE: &str = "serve --listen 127.0.0.1:0 --speed 10 --json --once --match m --bots 2 --snapshot-interval 5";

struct HostedReplay {
    url: String,
    fingerprint: String,
    replay: Vec<u8>,
}

static HOSTED: LazyLock<HostedReplay> =
    LazyLock::new(|| host(tempdir().unwrap().path(), &format!("--max-ticks {TICKS}")));

fn host(folder: &Path, options: &str) -> HostedReplay {
    let host = start(folder, &format!("{SERVE} {options}"));
    let url = host.url();
    let replay = fs::read(folder.join(host.event("match_ended")["replay"].as_str().unwrap())).unwrap();
    HostedReplay { fingerprint: url.split_once('#').unwrap().1.to_owned(), url, replay }
}

fn foreign_signer() -> Signer {
    Signer::from_pkcs8(&rcgen::KeyPair::generate_for(&rcgen::PKCS_ED25519).unwrap().serialize_der()).unwrap()
}

/// Splits a replay into each record's kind and body, without the hash chain.
fn split_records(replay: &[u8]) -> Vec<(u8, Vec<u8>)> {
    let mut rest = &replay[MAGIC_BYTES..];
    let next = || {
        let (kind, body) = codec::decode_next::<(u8, Vec<u8>), { 1 << 20 }>(&mut rest).ok()?;
        rest = &rest[if kind == TURN { 4 } else { 32 }..];
        Some((kind, body))
    };
    std::iter::from_fn(next).collect()
}

/// Joins records into a replay with a valid hash chain.
fn join_records(records: &[(u8, Vec<u8>)]) -> Vec<u8> {
    let mut replay = HOSTED.replay[..MAGIC_BYTES].to_vec();
    let mut chain = blake3::hash(&replay);
    for record in records {
        let bytes = codec::encode(record);
        chain = blake3::hash(&[chain.as_bytes(), bytes.as_slice()].concat());
        replay.extend(bytes.iter().chain(&chain.as_bytes()[..if record.0 == TURN { 4 } else { 32 }]));
    }
    replay
}

fn records() -> (Header, Vec<Record>) {
    let (mut reader, header) = Reader::new(HOSTED.replay.as_slice()).unwrap();
    (header, std::iter::from_fn(|| reader.next_record().unwrap()).collect())
}

/// Writes a valid replay of these records, signed by `signer` if there is one.
fn write_replay(records: &[Record], signer: Option<Signer>) -> Vec<u8> {
    let mut header = self::records().0;
    header.host_key = signer.as_ref().map_or([0; 32], Signer::public_key);
    if signer.is_none() {
        // A replay that names a hosted match is rejected without a signature.
        header.match_id = Default::default();
    }
    let mut writer = Writer::new(Vec::new(), &header).unwrap();
    if let Some(signer) = signer {
        writer = writer.signed_by(signer).unwrap();
    }
    for record in records {
        match record {
            Record::Turn { hash, turn } => writer.turn(*hash, turn).unwrap(),
            Record::Note(note) => writer.note(note).unwrap(),
            Record::Snapshot(snapshot) => writer.snapshot(snapshot).unwrap(),
            Record::End(end) => writer.end(end).unwrap(),
            other => panic!("{other:?}"),
        }
    }
    writer.get_ref().clone()
}

/// Writes these records with the host's own header and signatures, and a valid hash chain.
fn forged(records: &[Record]) -> Vec<u8> {
    let (real, mut forged) = (split_records(&HOSTED.replay), split_records(&write_replay(records, None)));
    forged[0] = real[0].clone();
    for ((_, body), (_, real)) in forged.iter_mut().zip(&real).filter(|((kind, _), _)| SIGNED_KINDS.contains(kind)) {
        body.extend(real.last_chunk::<SIGNATURE_BYTES>().unwrap());
    }
    join_records(&forged)
}

/// The records without the orders of one turn between the first two snapshots, and that turn's tick.
fn without_an_order() -> (Vec<Record>, u32) {
    let mut records = records().1;
    let changed = records.iter_mut().find_map(|record| match record {
        Record::Turn { turn, .. } if turn.tick.0 > INTERVAL && !turn.inputs.is_empty() => Some(turn),
        _ => None,
    });
    let changed = changed.unwrap();
    changed.inputs.clear();
    let tick = changed.tick.0;
    assert!(tick < 2 * INTERVAL - 1, "{tick}");
    (records, tick)
}

/// Makes every hash, every snapshot and the result follow from the turns.
fn resimulated(mut records: Vec<Record>) -> Vec<Record> {
    let mut sim = Skirmish::default().create(&self::records().0.setup).unwrap();
    for record in &mut records {
        match record {
            Record::Turn { hash, turn } => {
                *hash = sim.hash();
                sim.step(turn);
            }
            Record::Snapshot(snapshot) => snapshot.state = Compressed::new(&sim.snapshot()),
            Record::End(end) => (end.hash, end.conclusion) = (sim.hash(), EndStatus::Decided(sim.outcome().unwrap())),
            _ => {}
        }
    }
    records
}

fn folder_with(replay: &[u8]) -> TempDir {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("r.phx"), replay).unwrap();
    folder
}

/// Runs a subcommand on the replay, and returns its last JSON line after checking the exit status.
fn run_on(replay: &[u8], arguments: &str, status: i32) -> Value {
    run(folder_with(replay).path(), &format!("{arguments} r.phx --json")).last_event(status)
}

/// Returns why the replay is rejected, which has to be the same in one pass, in segments, and from the program.
fn rejection(replay: &[u8]) -> Rejected {
    let (game, index) = (Skirmish::default(), Index::build(replay).unwrap());
    let rejected = verify(&game, replay).unwrap_err();
    for jobs in [1, 3] {
        let in_segments = index.verify(&game, || Ok(Cursor::new(replay)), jobs.try_into().unwrap(), |_| {});
        assert_eq!(format!("{:?}", in_segments.unwrap_err()), format!("{rejected:?}"));
        let event = run_on(replay, &format!("verify --jobs {jobs} --signer {}", HOSTED.fingerprint), 1);
        assert_eq!([&event["reason"], &event["tick"]], [&json!(rejected.to_string()), &json!(rejected.tick())]);
    }
    #[cfg(unix)]
    assert_eq!(piped(replay, "")["reason"], rejected.to_string());
    rejected
}

#[cfg(unix)]
fn piped(replay: &[u8], options: &str) -> Value {
    use std::io::Write;
    let mut command = crate::program::command(Path::new("."), &format!("verify /dev/stdin --json {options}"));
    let mut child = command.stdin(std::process::Stdio::piped()).spawn().unwrap();
    // It may reject the replay before it has read everything.
    let _ = child.stdin.take().unwrap().write_all(replay);
    serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap()
}

/// Returns the tick that is reported, the tick of the false signature, and the tick of the last good one.
fn forgery(replay: &[u8]) -> (u32, u32, Option<u32>) {
    let rejected = rejection(replay);
    let ReplayFault::Read(ReadError::Forged { tick, signed_to, .. }) = rejected.fault else { panic!("{rejected}") };
    assert!(rejected.to_string().starts_with("it is forged") && rejected.verified_to == signed_to, "{rejected}");
    (rejected.tick().unwrap().0, tick.0, signed_to.map(|tick| tick.0))
}

#[test]
fn verify_and_info_name_the_host_of_the_join_url() {
    let HostedReplay { url, fingerprint, replay } = &*HOSTED;
    assert!(forged(&records().1) == *replay, "forging by itself changes nothing");
    for arguments in ["verify", &format!("verify --signer {fingerprint}"), &format!("verify --signer '{url}'")] {
        assert_eq!(run_on(replay, arguments, 0)["signer"], *fingerprint);
    }
    let info = run_on(replay, "replay info", 0);
    assert_eq!([&info["signer"], &info["signed_to"]], [&json!(fingerprint), &json!(TICKS)]);
    let folder = folder_with(replay);
    assert!(run(folder.path(), "verify r.phx").lines[0].starts_with(&format!("r.phx: known signer {fingerprint} (")));
    let signer = format!("signer   known signer {fingerprint} (");
    assert!(run(folder.path(), "replay info r.phx").lines.iter().any(|line| line.starts_with(&signer)));
    run(folder.path(), "verify r.phx --signer 0f").assert_could_not_run(&["64 hex digits"]);
    run(folder.path(), "verify r.phx --signer phalanx://a:1/m").assert_could_not_run(&["fingerprint is missing"]);
}

#[test]
fn a_changed_command_is_forged_at_the_tick_that_it_leads_to() {
    let (records, tick) = without_an_order();
    assert_eq!(forgery(&forged(&records)), (tick + 1, 2 * INTERVAL, Some(INTERVAL)));
}

#[test]
fn a_changed_command_with_every_hash_recomputed_is_forged_at_the_next_signature() {
    let records = resimulated(without_an_order().0);
    verify(&Skirmish::default(), write_replay(&records, None).as_slice()).expect("simulating can't tell");
    let replay = forged(&records);
    assert_eq!(forgery(&replay), (2 * INTERVAL, 2 * INTERVAL, Some(INTERVAL)));
    assert_eq!(run_on(&replay, "replay info", 1)["signed_to"], INTERVAL);
    let folder = folder_with(&replay);
    run(folder.path(), &format!("{SERVE} --from r.phx --at 199")).assert_could_not_run(&["r.phx", "it is forged"]);
}

#[test]
fn a_swapped_snapshot_is_forged_at_its_tick() {
    let mut records = records().1;
    let mut states = records.iter_mut().filter_map(|record| match record {
        Record::Snapshot(snapshot) => Some(&mut snapshot.state),
        _ => None,
    });
    std::mem::swap(states.nth(1).unwrap(), states.next().unwrap());
    assert_eq!(forgery(&forged(&records)), (2 * INTERVAL, 2 * INTERVAL, Some(INTERVAL)));
}

#[test]
fn a_changed_result_is_forged_at_the_end() {
    let mut records = records().1;
    let Some(Record::End(end)) = records.last_mut() else { panic!("no end") };
    let EndStatus::Decided(outcome) = &mut end.conclusion else { panic!("aborted") };
    outcome.winners = vec![PlayerId(u8::from(outcome.winners == [PlayerId(0)]))];
    assert_eq!(forgery(&forged(&records)), (TICKS, TICKS, Some(3 * INTERVAL)));
}

#[test]
fn the_hosts_header_over_another_hosts_signatures_or_none_is_forged_at_the_first() {
    for signer in [Some(foreign_signer()), None] {
        let mut theirs = split_records(&write_replay(&records().1, signer));
        theirs[0] = split_records(&HOSTED.replay).swap_remove(0);
        assert_eq!(forgery(&join_records(&theirs)), (INTERVAL, INTERVAL, None));
        assert_eq!(run_on(&join_records(&theirs), "replay info", 1)["signer"], Value::Null);
    }
}

#[test]
fn asking_for_the_host_rejects_a_replay_that_was_signed_anew_or_stripped() {
    for signer in [Some(foreign_signer()), None] {
        let theirs = signer.as_ref().map(|signer| Fingerprint(signer.public_key()).to_string());
        let replay = write_replay(&resimulated(without_an_order().0), signer);
        assert_eq!(run_on(&replay, "verify", 0)["signer"], json!(theirs));
        let found = theirs.map_or("it is unsigned".to_owned(), |theirs| format!("it names host {theirs}"));
        let reason = format!("it is not signed by host {}: {found}", HOSTED.fingerprint);
        let option = format!("--signer {}", HOSTED.fingerprint);
        assert_eq!(run_on(&replay, &format!("verify {option}"), 1)["reason"], reason);
        #[cfg(unix)]
        assert_eq!(piped(&replay, &option)["reason"], reason);
    }
}

#[test]
fn a_forger_who_cuts_off_the_next_signature_gets_no_word_that_the_host_signed() {
    let (records, tick) = without_an_order();
    let cut = |records: &[Record]| {
        let whole = split_records(&forged(records));
        join_records(&whole[..(0..).filter(|&at| SIGNED_KINDS.contains(&whole[at].0)).nth(1).unwrap()])
    };
    let diverged = rejection(&cut(&records));
    assert!(matches!(diverged.fault, ReplayFault::Diverged { tick: Tick(at), .. } if at == tick + 1), "{diverged}");
    let replay = cut(&resimulated(records));
    for rejected in [diverged, rejection(&replay)] {
        assert!(rejected.to_string().ends_with("; it is signed only up to tick 100"), "{rejected}");
    }
    assert_eq!(run_on(&replay, "verify", 1)["signed_to"], INTERVAL);

    for (at, from_host) in [(INTERVAL, json!(HOSTED.fingerprint)), (INTERVAL + 1, Value::Null)] {
        let new = host(folder_with(&replay).path(), &format!("--from r.phx --at {at}"));
        run_on(&new.replay, &format!("verify --signer {}", new.fingerprint), 0);
        assert_eq!(run_on(&new.replay, "replay info", 0)["notes"][0]["from_host"], from_host);
    }
}

#[test]
fn a_crashed_hosts_journal_is_resumed_only_unchanged_and_with_its_key_and_then_verifies() {
    let folder = tempdir().unwrap();
    let (folder, serve) = (folder.path(), format!("{SERVE} --max-ticks 1200"));
    let [key, path] = ["identity.key", "replays/m.phx"].map(|file| folder.join("phalanx-data").join(file));
    let crashing = start(folder, &serve);
    let (url, began) = (crashing.url(), Instant::now());
    let signed_to = || Index::build(fs::read(&path).ok()?.as_slice()).ok()?.signed_to();
    while signed_to().is_none() {
        assert!(began.elapsed() < TIMEOUT, "nothing was signed");
        std::thread::sleep(Duration::from_millis(10));
    }
    drop(crashing);
    let (own_key, journal) = (fs::read(&key).unwrap(), fs::read(&path).unwrap());
    let refusal = |name: &str, bytes: &[u8]| {
        fs::write(&path, bytes).unwrap();
        let other = run(folder, &format!("{SERVE} --max-ticks 1").replace("--match m", &format!("--match {name}")));
        assert!(fs::read(&path).unwrap() == bytes);
        other.errors
    };

    let mut changed = split_records(&journal);
    changed.iter_mut().find(|(kind, _)| *kind == TURN).unwrap().1[0] ^= 1;
    let errors = refusal("a", &join_records(&changed));
    assert!(errors.contains("m.phx: it is forged: the signature of tick 100"), "{errors}");
    fs::remove_file(&key).unwrap();
    let errors = refusal("b", &journal);
    assert!(errors.contains(&format!("it is the journal of host {}", url.split_once('#').unwrap().1)), "{errors}");

    fs::write(&key, own_key).unwrap();
    start(folder, &serve).event("match_ended");
    let replay = fs::read(&path).unwrap();
    assert_eq!(run_on(&replay, &format!("verify --signer '{url}'"), 0)["ticks"], 1200);
    assert!(
        run_on(&replay, "replay info", 0)["notes"].as_array().unwrap().iter().any(|note| note["event"] == "resumed")
    );
}

#[test]
fn a_join_url_demands_its_own_match() {
    let verified = run_on(&HOSTED.replay, &format!("verify --signer {}", HOSTED.url), 0);
    assert_eq!((&verified["match"], &verified["taken_over_at"]), (&json!("m"), &Value::Null));
    let rejected = run_on(&HOSTED.replay, &format!("verify --signer {}", HOSTED.url.replace("/m#", "/final#")), 1);
    assert_eq!(rejected["reason"], r#"it is match "m" of that host, and not "final""#);
}

#[test]
fn a_changed_header_or_a_record_of_an_unknown_kind_is_forged_and_not_too_new() {
    let (real, (header, _)) = (split_records(&HOSTED.replay), records());
    let with_header = |change: fn(&mut Header)| {
        let mut header = header.clone();
        change(&mut header);
        [&split_records(Writer::new(Vec::new(), &header).unwrap().get_ref()), &real[1..]].concat()
    };
    let inserted = [&real[..5], &[(9, Vec::new())], &real[5..]].concat();
    for records in [with_header(|it| it.setup.version += 6), with_header(|it| it.setup.rules.clear()), inserted] {
        let rejected = run_on(&join_records(&records), "verify", 1);
        assert!(rejected["reason"].as_str().unwrap().starts_with("it is forged"), "{rejected}");
        assert_eq!(rejected["tick"], INTERVAL);
    }
}

#[test]
fn a_note_that_is_added_to_a_cut_replay_is_shown_as_unsigned_and_renames_nobody() {
    let mut records = split_records(&HOSTED.replay);
    records.truncate(records.iter().position(|(kind, _)| SIGNED_KINDS.contains(kind)).unwrap() + 1);
    let note = Note { tick: Tick(20), player: Some(PlayerId(0)), kind: NoteKind::Joined { name: "false".into() } };
    records.push((128, codec::encode(&note)));
    let info = run_on(&join_records(&records), "replay info", 0);
    assert_eq!(info["unsigned_notes"], json!([note]));
    assert!(!format!("{} {}", info["notes"], info["players"][0]["name"]).contains("\"false\""), "{info}");
    assert_eq!(run_on(&join_records(&records), "verify", 1)["signed_to"], INTERVAL);
}

#[test]
fn diff_finds_a_command_or_a_result_that_was_changed_under_the_same_hashes() {
    let ((fewer, tick), mut other_end) = (without_an_order(), records().1);
    let Some(Record::End(end)) = other_end.last_mut() else { panic!("it has no end") };
    end.conclusion = EndStatus::Aborted("no".to_owned());
    for (records, tick, cause) in
        [(fewer, tick, "their commands differ, and no hash does"), (other_end, TICKS, "their results differ")]
    {
        let folder = folder_with(&HOSTED.replay);
        fs::write(folder.path().join("stripped.phx"), write_replay(&records, None)).unwrap();
        let parted = run(folder.path(), "replay diff r.phx stripped.phx --json").last_event(1);
        assert_eq!((&parted["tick"], &parted["cause"]), (&json!(tick), &json!(cause)));
        fs::write(folder.path().join("forged.phx"), forged(&records)).unwrap();
        let parted = run(folder.path(), "replay diff r.phx forged.phx");
        assert!(parted.status == Some(1) && parted.errors.contains("forged.phx: it is forged"), "{parted:?}");
    }
}
