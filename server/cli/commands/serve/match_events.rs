//! Reports one match's events: on standard output, in the log, in the API's event stream, and to the webhook.

use std::rc::Rc;

use phalanx_host::{Cancellation, DesyncReport, HostedMatch, MatchEvent, MatchSummary};
use phalanx_lockstep::{DecidedBy, EndStatus};
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};
use tracing::{info, warn};

use super::service::ServiceContext;
use crate::failure::Failure;
use crate::lobby::TokenFiles;
use crate::output::add_fields;

/// Guard that counts a match as open. Dropping it lets the server open the next.
pub(super) struct OpenMatchGuard(pub mpsc::UnboundedSender<()>);

impl Drop for OpenMatchGuard {
    fn drop(&mut self) {
        let _ = self.0.send(());
    }
}

/// Reports a match's events until it is closed.
pub(super) async fn follow(
    mut hosted: HostedMatch,
    tokens: TokenFiles,
    service: Rc<ServiceContext>,
    mut guard: Option<OpenMatchGuard>,
) -> Result<(), Failure> {
    let url = hosted.url().to_string();
    let id = hosted.url().match_id.clone();
    let print = |(mut fields, text): (Value, String)| {
        fields["match"] = json!(id.to_string());
        info!(r#match = %id, event = fields["event"].as_str(), "{}", phalanx_lockstep::text::printable(&text));
        if let Some(admin) = &service.admin {
            admin.publish_event(&fields);
        }
        service.printer.print(fields, format!("match {id}: {text}"))
    };
    let print_detached = |line| {
        print(line);
    };
    let spectator_url = hosted.spectator_url().to_string();
    let links =
        service.page.as_ref().map(|page| [hosted.url(), &hosted.spectator_url()].map(|url| page.match_link(url)));
    let mut listening = json!({"event": "listening", "url": url, "spectator_url": spectator_url});
    if let Some([link, spectator_link]) = &links {
        add_fields(&mut listening, &json!({"link": link, "spectator_link": spectator_link}));
    }
    let mut url_printed = print((listening, format!("join at {url}")));
    // It is a secret, so it stays out of the log, and out of the line that is passed on to the players.
    service.printer.print_text(format!("match {id}: spectators, but not the players, watch at {spectator_url}"));
    if let Some([link, spectator_link]) = &links {
        service.printer.print_text(format!("match {id}: in a browser, join at {link}"));
        service.printer.print_text(format!("match {id}: in a browser, spectators watch at {spectator_link}"));
    }
    for (player, file) in tokens.iter().map(|(player, path)| (player, path.display().to_string())) {
        let text = format!("seat {player} is reserved for the token in {file}");
        print_detached((json!({"event": "seat_reserved", "player": player, "token_file": file}), text));
    }
    // Without the admin API, nobody would find a match that is kept open unless its URL is printed.
    let mut must_print_url = service.admin.is_none() && guard.is_some();
    let mut expiry = service.lobby_expiry.map(|wait| Instant::now() + wait);
    let mut result = Err(Failure::check_failed(format!("match {id} stopped without an end")));
    loop {
        let event = tokio::select! {
            biased;
            printed = &mut url_printed, if must_print_url => {
                must_print_url = false;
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
                if let Some(webhook) = &service.webhook {
                    webhook.mark_pending(&id);
                }
                print_detached((json!({"event": "match_started"}), "started".to_owned()));
            }
            MatchEvent::Note(note) => print_detached((json!(note), note.to_string())),
            MatchEvent::NotesMissed(count) => {
                let text = format!("{count} notes are left out here, because they came too fast");
                print_detached((json!({"event": "notes_missed", "count": count}), text));
            }
            MatchEvent::DesyncReport(report) => print_detached(describe_desync(&report)),
            MatchEvent::Ended(summary) => {
                if let Some(webhook) = &service.webhook {
                    webhook.post(&id);
                }
                print_detached(describe_end(&summary));
                result = match summary.end.conclusion {
                    EndStatus::Decided(_) => Ok(()),
                    EndStatus::Aborted(reason) => {
                        Err(Failure::check_failed(format!("match {id} was aborted: {reason}")))
                    }
                };
                drop(guard.take());
            }
            MatchEvent::Cancelled(Cancellation { reason, by_admin, players, metadata, .. }) => {
                if let Some(webhook) = &service.webhook {
                    webhook.post_cancellation(&id, &reason, by_admin, &players, metadata.as_ref());
                }
                let decided_by = by_admin.then_some(DecidedBy::Admin);
                let fields = json!({"event": "match_cancelled", "reason": reason, "decided_by": decided_by, "metadata": metadata});
                print_detached((fields, format!("cancelled: {reason}")));
                service.admin_handle.store().remove_tokens(&id).unwrap_or_else(|error| warn!("{error}"));
                result = Err(Failure::check_failed(format!("match {id} was cancelled: {reason}")));
                drop(guard.take());
            }
            MatchEvent::Failed(error) => {
                if let Some(webhook) = &service.webhook {
                    let found =
                        service.admin_handle.inspect(&id).await.map(|found| (found.info.players, found.info.metadata));
                    let (players, metadata) = found.unwrap_or_default();
                    let metadata = metadata.and_then(|json| serde_json::from_str(&json).ok());
                    webhook.post_cancellation(
                        &id,
                        "the host cannot write its journal",
                        false,
                        &players,
                        metadata.as_ref(),
                    );
                }
                result = Err(error.into());
            }
            _ => {}
        }
    }
    service.managed_matches.remove(&service.admin_handle.store(), &id);
    result
}

fn describe_desync(DesyncReport { player, tick, finding, file, .. }: &DesyncReport) -> (Value, String) {
    let mut fields = json!({"event": "desync_report", "player": player, "tick": tick, "finding": finding});
    let location = match file {
        Ok(path) => {
            fields["report"] = json!(path.display().to_string());
            format!("the report is {}", path.display())
        }
        Err(error) => error.to_string(),
    };
    (fields, format!("player {player} at tick {tick}: {finding}; {location}"))
}

fn describe_end(MatchSummary { end, replay, commands, players, metadata, .. }: &MatchSummary) -> (Value, String) {
    let replay = replay.display().to_string();
    let text = format!("{end} at tick {}, hash {}; the replay is {replay}", end.ticks, end.hash);
    let mut fields = json!({"event": "match_ended", "replay": replay, "commands": commands, "players": players, "metadata": metadata});
    add_fields(&mut fields, end);
    (fields, text)
}
