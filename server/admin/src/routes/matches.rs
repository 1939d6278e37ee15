//! Opening, inspecting and steering matches.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use phalanx_host::{AdminCommand, AdminCommandError, AdminHandleError, MatchDetails, MatchId, MatchPhase};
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
    let MatchDetails { info, lines, .. } = shared.admin_handle.inspect(id).await?;
    let seats = info.seats.iter().zip(&info.status.seats).zip(lines).enumerate();
    let seats = seats.map(|(player, ((seat, status), line))| {
        json!({
            "player": player, "team": seat.team, "name": status.name, "open": seat.is_open, "bot": status.bot,
            "out": seat.is_out, "connected": status.connected, "address": line.map(|line| line.address.to_string()),
            "round_trip_ms": line.map(|line| line.round_trip.as_millis() as u64),
            "entrant": info.players[player].entrant,
        })
    });
    Ok(json!({
        "match": id.to_string(), "url": shared.admin_handle.url(id).to_string(), "state": info.progress.name(),
        "tick": info.tick, "map": info.map_name, "seats": Vec::from_iter(seats),
        "spectators": info.spectators, "password": info.has_password, "public": shared.admin_handle.is_public(id),
        "paused_by": info.status.paused_by, "held": info.status.held,
        "waiting_for": info.status.outage.as_ref().map(|outage| &outage.missing),
        "spectator_url": shared.admin_handle.spectator_url(id).map(|url| url.to_string()),
        "open_spectating": info.open_spectating,
    }))
}

async fn tokens_of(shared: &Shared, id: &MatchId) -> Result<Value, Problem> {
    let (store, id) = (shared.admin_handle.store(), id.clone());
    let tokens = blocking(move || Ok(store.tokens(&id))).await?;
    Ok(tokens.iter().map(|(player, token)| json!({"player": player, "token": token.reveal()})).collect())
}

pub(super) async fn list(State(shared): Service) -> Answer {
    let mut matches = Vec::new();
    for id in shared.admin_handle.matches() {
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
    shared.admin_handle.inspect(&id).await?;
    ok(&json!({"tokens": tokens_of(&shared, &id).await?}))
}

pub(super) async fn end(State(shared): Service, Named(id): Named<MatchId>, Body(end): Body<End>) -> Answer {
    // First, so that the clients who are there get the replay with the end.
    if end.release && shared.admin_handle.inspect(&id).await?.info.progress == MatchPhase::Running {
        let (store, id) = (shared.admin_handle.store(), id.clone());
        blocking(move || Ok(store.release(&id)?)).await?;
    }
    shared.admin_handle.end(&id, &end.reason).await?;
    Ok(reply(StatusCode::ACCEPTED, &json!({"match": id.to_string()})))
}

async fn execute(shared: &Shared, id: &MatchId, command: AdminCommand) -> Answer {
    shared.admin_handle.execute(id, command).await?;
    ok(&describe(shared, id).await?)
}

pub(super) async fn pause(State(shared): Service, Named(id): Named<MatchId>, Body(why): Body<Reason>) -> Answer {
    let reason = if why.reason.trim().is_empty() { "an admin asked for it".to_owned() } else { why.reason };
    execute(&shared, &id, AdminCommand::Pause(reason)).await
}

pub(super) async fn unpause(State(shared): Service, Named(id): Named<MatchId>) -> Answer {
    execute(&shared, &id, AdminCommand::Unpause).await
}

pub(super) async fn announce(
    State(shared): Service,
    Named(id): Named<MatchId>,
    Body(said): Body<Announcement>,
) -> Answer {
    execute(&shared, &id, AdminCommand::Announce(said.text)).await
}

pub(super) async fn announce_to_all(State(shared): Service, Body(said): Body<Announcement>) -> Answer {
    let mut told = 0;
    for id in shared.admin_handle.matches() {
        match shared.admin_handle.execute(&id, AdminCommand::Announce(said.text.clone())).await {
            Err(error @ AdminHandleError::Declined(AdminCommandError::Empty)) => return Err(error.into()),
            result => told += usize::from(result.is_ok()),
        }
    }
    ok(&json!({"matches": told}))
}

pub(super) async fn kick(State(shared): Service, Named(id): Named<MatchId>, Body(kick): Body<Kick>) -> Answer {
    let Kick { player, reason, ban } = kick;
    if !ban {
        return execute(&shared, &id, AdminCommand::Kick { player, reason, banned: false }).await;
    }
    shared.admin_handle.ban_player(&id, player, &reason).await?;
    ok(&describe(&shared, &id).await?)
}
