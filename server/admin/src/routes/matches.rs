//! Opening, inspecting and steering matches.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use phalanx_host::{ConsoleError, Declined, Directive, Inspection, MatchId, Progress};
use phalanx_lockstep::PlayerId;
use serde::Deserialize;
use serde_json::{Value, json};

use super::service::check_not_draining;
use super::shared::Shared;
use super::{Body, Named, Reason, Service};
use crate::founder::NewMatch;
use crate::problem::{Answer, Problem, blocking, ok, reply};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Announcement {
    text: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Kick {
    player: PlayerId,
    #[serde(default)]
    reason: String,
    #[serde(default)]
    ban: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct End {
    #[serde(default)]
    reason: String,
    #[serde(default)]
    release: bool,
}

async fn describe(shared: &Shared, id: &MatchId) -> Result<Value, Problem> {
    let Inspection { situation, lines, .. } = shared.console.inspect(id).await?;
    let seats = situation.seats.iter().zip(&situation.status.seats).zip(lines).enumerate();
    let seats = seats.map(|(player, ((seat, status), line))| {
        json!({
            "player": player, "team": seat.team, "name": status.name, "open": seat.is_open, "bot": status.bot,
            "out": seat.is_out, "connected": status.connected, "address": line.map(|line| line.address.to_string()),
            "round_trip_ms": line.map(|line| line.round_trip.as_millis() as u64),
            "entrant": situation.players[player].entrant,
        })
    });
    Ok(json!({
        "match": id.to_string(), "url": shared.console.url(id).to_string(), "state": situation.progress.name(),
        "tick": situation.tick, "map": situation.map_name, "seats": Vec::from_iter(seats),
        "spectators": situation.spectators, "password": situation.has_password, "public": shared.console.is_public(id),
        "paused_by": situation.status.paused_by, "held": situation.status.held,
        "waiting_for": situation.status.outage.as_ref().map(|outage| &outage.missing),
        "spectator_url": shared.console.spectator_url(id).map(|url| url.to_string()),
        "open_spectating": situation.open_spectating,
    }))
}

async fn tokens_of(shared: &Shared, id: &MatchId) -> Result<Value, Problem> {
    let (shelf, id) = (shared.console.shelf(), id.clone());
    let tokens = blocking(move || Ok(shelf.tokens(&id))).await?;
    Ok(tokens.iter().map(|(player, token)| json!({"player": player, "token": token.reveal()})).collect())
}

pub(super) async fn list(State(shared): Service) -> Answer {
    let mut matches = Vec::new();
    for id in shared.console.matches() {
        // One that has closed meanwhile is left out.
        matches.extend(describe(&shared, &id).await.ok());
    }
    ok(&json!({"matches": matches}))
}

pub(super) async fn create(State(shared): Service, Body(wanted): Body<NewMatch>) -> Answer {
    // On a task of its own, so that a caller who hangs up leaves no match half opened.
    let created = tokio::spawn(async move {
        let opened = shared.opened.lock().await;
        check_not_draining(&shared)?;
        let hosted = Arc::clone(&shared.founder).open(wanted).await?;
        let id = hosted.url().match_id.clone();
        // Nobody has to follow a match.
        let _ = opened.send(hosted);
        drop(opened);
        let mut description = describe(&shared, &id).await?;
        description["tokens"] = tokens_of(&shared, &id).await?;
        Ok(reply(StatusCode::CREATED, &description))
    });
    created.await.map_err(Problem::ours)?
}

pub(super) async fn inspect(State(shared): Service, Named(id): Named<MatchId>) -> Answer {
    ok(&describe(&shared, &id).await?)
}

pub(super) async fn tokens(State(shared): Service, Named(id): Named<MatchId>) -> Answer {
    shared.console.inspect(&id).await?;
    ok(&json!({"tokens": tokens_of(&shared, &id).await?}))
}

pub(super) async fn end(State(shared): Service, Named(id): Named<MatchId>, Body(end): Body<End>) -> Answer {
    // First, so that the clients who are there get the replay with the end.
    if end.release && shared.console.inspect(&id).await?.situation.progress == Progress::Running {
        let (shelf, id) = (shared.console.shelf(), id.clone());
        blocking(move || Ok(shelf.release(&id)?)).await?;
    }
    shared.console.end(&id, &end.reason).await?;
    Ok(reply(StatusCode::ACCEPTED, &json!({"match": id.to_string()})))
}

async fn direct(shared: &Shared, id: &MatchId, directive: Directive) -> Answer {
    shared.console.direct(id, directive).await?;
    ok(&describe(shared, id).await?)
}

pub(super) async fn pause(State(shared): Service, Named(id): Named<MatchId>, Body(why): Body<Reason>) -> Answer {
    let reason = if why.reason.trim().is_empty() { "an admin asked for it".to_owned() } else { why.reason };
    direct(&shared, &id, Directive::Pause(reason)).await
}

pub(super) async fn unpause(State(shared): Service, Named(id): Named<MatchId>) -> Answer {
    direct(&shared, &id, Directive::Unpause).await
}

pub(super) async fn announce(
    State(shared): Service,
    Named(id): Named<MatchId>,
    Body(said): Body<Announcement>,
) -> Answer {
    direct(&shared, &id, Directive::Announce(said.text)).await
}

pub(super) async fn announce_to_all(State(shared): Service, Body(said): Body<Announcement>) -> Answer {
    let mut told = 0;
    for id in shared.console.matches() {
        match shared.console.direct(&id, Directive::Announce(said.text.clone())).await {
            Err(error @ ConsoleError::Declined(Declined::Empty)) => return Err(error.into()),
            result => told += usize::from(result.is_ok()),
        }
    }
    ok(&json!({"matches": told}))
}

pub(super) async fn kick(State(shared): Service, Named(id): Named<MatchId>, Body(kick): Body<Kick>) -> Answer {
    let Kick { player, reason, ban } = kick;
    if !ban {
        return direct(&shared, &id, Directive::Kick { player, reason, banned: false }).await;
    }
    shared.console.ban_player(&id, player, &reason).await?;
    ok(&describe(&shared, &id).await?)
}
