//! Telling of one match: on standard output, in the log, in the API's stream, and to the webhook.

use std::rc::Rc;

use phalanx_host::{Cancellation, DesyncReport, HostedMatch, MatchEvent, MatchSummary};
use phalanx_lockstep::{DecidedBy, EndStatus};
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};
use tracing::{info, warn};

use super::service::Service;
use crate::failure::Failure;
use crate::lobby::TokenFiles;
use crate::output::add_fields;

/// A match's place among those that are kept open. Dropping it makes room for the next.
pub(super) struct Slot(pub mpsc::UnboundedSender<()>);

impl Drop for Slot {
    fn drop(&mut self) {
        let _ = self.0.send(());
    }
}

/// Tells what happens in a match until it is closed.
pub(super) async fn follow(
    mut hosted: HostedMatch,
    tokens: TokenFiles,
    service: Rc<Service>,
    mut slot: Option<Slot>,
) -> Result<(), Failure> {
    let (url, id) = (hosted.url().to_string(), hosted.url().match_id.clone());
    let print = |(mut fields, text): (Value, String)| {
        fields["match"] = json!(id.to_string());
        info!(r#match = %id, event = fields["event"].as_str(), "{}", phalanx_lockstep::text::printable(&text));
        service.admin.iter().for_each(|admin| admin.tell(&fields));
        service.printer.print(fields, format!("match {id}: {text}"))
    };
    let announce = |line| drop(print(line));
    let spectator_url = hosted.spectator_url().to_string();
    let listening = json!({"event": "listening", "url": url, "spectator_url": spectator_url});
    let mut introduced = print((listening, format!("join at {url}")));
    // It is a secret, so it stays out of the log, and out of the line that is passed on to the players.
    service.printer.say(format!("match {id}: spectators, but not the players, watch at {spectator_url}"));
    for (player, file) in tokens.iter().map(|(player, path)| (player, path.display().to_string())) {
        let text = format!("seat {player} is reserved for the token in {file}");
        announce((json!({"event": "seat_reserved", "player": player, "token_file": file}), text));
    }
    // Unless the API can tell of it, nobody would find a match whose address was not printed.
    let mut must_introduce = service.admin.is_none();
    let mut expiry = service.lobby_expiry.map(|wait| Instant::now() + wait);
    let mut result = Err(Failure::wrong(format!("match {id} stopped without an end")));
    loop {
        let event = tokio::select! {
            biased;
            printed = &mut introduced, if must_introduce => {
                must_introduce = false;
                printed.unwrap_or(Ok(()))?;
                continue;
            }
            event = hosted.next_event() => event,
            () = sleep_until(expiry.unwrap_or_else(Instant::now)), if expiry.is_some() => {
                expiry = None;
                // It fails only if the match has closed meanwhile.
                let _ = service.admin_handle.end_lobby(&id, "it did not start in time").await;
                continue;
            }
        };
        let Some(event) = event else { break };
        match event {
            MatchEvent::Started => {
                expiry = None;
                service.webhook.iter().for_each(|webhook| webhook.expect(&id));
                announce((json!({"event": "match_started"}), "started".to_owned()));
            }
            MatchEvent::Note(note) => announce((json!(note), note.to_string())),
            MatchEvent::NotesMissed(count) => {
                let text = format!("{count} notes are left out here, because they came too fast");
                announce((json!({"event": "notes_missed", "count": count}), text));
            }
            MatchEvent::DesyncReport(report) => announce(describe_desync(&report)),
            MatchEvent::Ended(summary) => {
                service.webhook.iter().for_each(|webhook| webhook.post(&id));
                announce(describe_end(&summary));
                result = match summary.end.conclusion {
                    EndStatus::Decided(_) => Ok(()),
                    EndStatus::Aborted(reason) => Err(Failure::wrong(format!("match {id} was aborted: {reason}"))),
                };
                slot.take();
            }
            MatchEvent::Cancelled(Cancellation { reason, by_admin, players, .. }) => {
                if let Some(webhook) = &service.webhook {
                    webhook.post_cancellation(&id, &reason, by_admin, &players);
                }
                let decided_by = by_admin.then_some(DecidedBy::Admin);
                let fields = json!({"event": "match_cancelled", "reason": reason, "decided_by": decided_by});
                announce((fields, format!("cancelled: {reason}")));
                service.admin_handle.store().remove_tokens(&id).unwrap_or_else(|error| warn!("{error}"));
                result = Err(Failure::wrong(format!("match {id} was cancelled: {reason}")));
                slot.take();
            }
            MatchEvent::Failed(error) => {
                if let Some(webhook) = &service.webhook {
                    let players = service.admin_handle.inspect(&id).await.map(|found| found.info.players);
                    webhook.post_cancellation(
                        &id,
                        "the host cannot write its journal",
                        false,
                        &players.unwrap_or_default(),
                    );
                }
                result = Err(error.into());
            }
            _ => {}
        }
    }
    service.register.remove(&service.admin_handle.store(), &id);
    result
}

fn describe_desync(DesyncReport { player, tick, finding, file, .. }: &DesyncReport) -> (Value, String) {
    let mut fields = json!({"event": "desync_report", "player": player, "tick": tick, "finding": finding});
    let whereabouts = match file {
        Ok(path) => {
            fields["report"] = json!(path.display().to_string());
            format!("the report is {}", path.display())
        }
        Err(error) => error.to_string(),
    };
    (fields, format!("player {player} at tick {tick}: {finding}; {whereabouts}"))
}

fn describe_end(MatchSummary { end, replay, commands, players, .. }: &MatchSummary) -> (Value, String) {
    let replay = replay.display().to_string();
    let text = format!("{end} at tick {}, hash {}; the replay is {replay}", end.ticks, end.hash);
    let mut fields = json!({"event": "match_ended", "replay": replay, "commands": commands, "players": players});
    add_fields(&mut fields, end);
    (fields, text)
}
