//! `phalanx replay info`. It simulates nothing, so it reads a replay of any game and simulation version.

use phalanx_host::Fingerprint;
use phalanx_lockstep::NoteKind;
use phalanx_recording::VersionChange;
use serde_json::{Value, json};
use time::UtcDateTime;

use super::IndexedReplay;
use crate::context::CommandContext;
use crate::failure::Failure;
use crate::known_hosts::{KnownHosts, Signer};
use crate::output::add_fields;

pub(super) fn run(replay: &IndexedReplay, context: &CommandContext) -> Result<(), Failure> {
    let index = &replay.index;
    let output = context.output;
    let header = index.header();
    let setup = &index.header().setup;
    let ticks = index.last_tick();
    let (notes, unsigned_notes) = replay.notes.split_at(replay.notes.len() - replay.unsigned_notes);
    let notes_of = |seat: usize| notes.iter().filter(move |note| note.player.is_some_and(|it| it.index() == seat));
    let (infos, choices) = (replay.players(), setup.seat_choices());
    let player = |(seat, name): (usize, &String)| {
        let count = |wanted: NoteKind| notes_of(seat).filter(|note| note.kind == wanted).count();
        let drops = notes_of(seat).filter(|note| matches!(note.kind, NoteKind::Left { .. })).count();
        json!({
            "player": seat, "name": name, "team": setup.teams[seat], "bot": header.seats[seat].bot,
            "pauses": count(NoteKind::Paused), "drops": drops, "desyncs": count(NoteKind::Desynced),
            "entrant": header.seats[seat].entrant, "key": infos[seat].key, "options": choices[seat],
        })
    };
    let players: Vec<Value> = replay.names.iter().enumerate().map(player).collect();
    // The header's key is only a claim until a signature has held.
    let signer = KnownHosts::load().signer(index.signed_to().and(header.signer()).map(Fingerprint));
    let name = Some(&header.match_id).filter(|name| !name.is_empty());
    let format = index.format();
    let upgrade = |it: &VersionChange| json!({"tick": it.tick, "game_version": it.version, "build": it.build});
    let mut fields = json!({
        "event": "replay", "file": replay.path.display().to_string(), "format": format,
        "build": header.build, "upgrades": Value::from_iter(index.upgrades().iter().map(upgrade)),
        "game": setup.game, "game_version": setup.version, "match": name, "started": header.started_unix_s,
        "map": setup.map_name, "seed": setup.seed, "tick_rate": setup.tick_rate, "ticks": ticks,
        "snapshots": index.keyframes().len() - 1, "players": players, "notes": notes,
        "signed_to": index.signed_to(), "unsigned_notes": unsigned_notes, "taken_over_from": replay.taken_over_from(),
    });
    add_fields(&mut fields, &signer.fields());
    match index.end() {
        Ok(end) => add_fields(&mut fields, end),
        Err(error) => fields["unfinished"] = error.to_string().into(),
    }
    let game = &setup.game;
    let version = setup.version;
    let describe_build = |build: Option<_>| build.map(|build| format!(", build {build}")).unwrap_or_default();
    let build = describe_build(header.build);
    output
        .emit(&fields, format_args!("game     {game}, simulation version {version}{build}, replay format {format}"))?;
    for VersionChange { tick, version, build, .. } in index.upgrades() {
        output.print_text(format_args!(
            "upgrade  at tick {tick}, to simulation version {version}{}",
            describe_build(*build)
        ))?;
    }
    match name {
        None => output.print_text("match    none: it was played offline")?,
        Some(name) => output.print_text(format_args!("match    {name:?}"))?,
    }
    if header.started_unix_s > 0 {
        output.print_text(format_args!("started  {}", date(header.started_unix_s)))?;
    }
    output.print_text(format_args!("map      {}, with seed {}", setup.map_name, setup.seed))?;
    output.print_text(format_args!(
        "length   {}: {ticks} ticks at {} a second",
        replay.format_time(ticks),
        setup.tick_rate
    ))?;
    let result = index.end().map_or_else(|error| format!("none: {error}"), ToString::to_string);
    output.print_text(format_args!("result   {result}"))?;
    match (&signer, index.signed_to()) {
        (Signer::Absent, _) if header.signer().is_some() || name.is_some() => {
            output.print_text("signer   none: it names a hosted match, and has no signature")?;
        }
        (_, Some(tick)) if index.end().is_err() => {
            output.print_text(format_args!("signer   {signer}; only up to tick {tick}"))?
        }
        _ => output.print_text(format_args!("signer   {signer}"))?,
    }
    for (seat, (name, player)) in replay.names.iter().zip(&players).enumerate() {
        let [team, pauses, drops, desyncs] = ["team", "pauses", "drops", "desyncs"].map(|key| &player[key]);
        let bot = if header.seats[seat].bot { ", a built-in bot" } else { "" };
        let entrant = header.seats[seat].entrant.as_ref().map(|id| format!(", entrant {id:?}")).unwrap_or_default();
        let key = infos[seat].key.map(|key| format!(", key {key}")).unwrap_or_default();
        let options = String::from_iter(choices[seat].iter().map(|(name, choice)| format!(", {name:?} is {choice:?}")));
        output.print_text(format_args!(
            "player {seat} {name:?}{bot}{entrant}{key}: team {team}{options}, pauses {pauses}, drops {drops}, desyncs {desyncs}"
        ))?;
    }
    for (position, note) in replay.notes.iter().enumerate() {
        let doubt = if position < notes.len() { "" } else { "unsigned: " };
        output.print_text(format_args!("{}  tick {}  {doubt}{note}", replay.format_time(note.tick), note.tick))?;
    }
    replay.check_intact()
}

/// Formats a Unix time as a date and a time.
fn date(unix_s: u64) -> String {
    match i64::try_from(unix_s).ok().and_then(|seconds| UtcDateTime::from_unix_timestamp(seconds).ok()) {
        Some(at) => format!("{} {:02}:{:02}:{:02} UTC", at.date(), at.hour(), at.minute(), at.second()),
        None => format!("{unix_s} s after 1970"),
    }
}
