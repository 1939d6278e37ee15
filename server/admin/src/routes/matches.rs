//! The routes that create, inspect and control matches.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use phalanx_host::{AdminCommand, AdminCommandError, AdminHandleError, MatchDetails, MatchId, MatchPhase, Sanction};
use phalanx_lockstep::PlayerId;
use serde::Deserialize;
use serde_json::{Value, json};

use super::service::check_not_draining;
use super::state::ApiState;
use super::{ApiStateRef, JsonBody, PathParam, ReasonBody};
use crate::create_match::CreateMatchRequest;
use crate::response::{ApiError, ApiResult, blocking, ok, reply};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct AnnouncementBody {
    text: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct KickBody {
    player: PlayerId,
    #[serde(default)]
    reason: String,
    #[serde(default)]
    ban: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SeatBody {
    player: PlayerId,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct EndBody {
    #[serde(default)]
    reason: String,
    #[serde(default)]
    release: bool,
}

/// Returns the JSON description of an open match.
async fn describe(state: &ApiState, id: &MatchId) -> Result<Value, ApiError> {
    let MatchDetails { info, connections, .. } = state.admin_handle.inspect(id).await?;
    let seats = info.seats.iter().zip(&info.status.seats).zip(connections).enumerate();
    let seats = seats.map(|(player, ((seat, status), connection))| {
        json!({
            "player": player, "team": seat.team, "name": status.name, "open": seat.is_open, "bot": status.bot,
            "out": seat.is_out, "connected": status.connected,
            "address": connection.map(|connection| connection.address.to_string()),
            "round_trip_ms": connection.map(|connection| connection.round_trip.as_millis() as u64),
            "entrant": info.players[player].entrant, "key": info.players[player].key, "ready": status.ready,
            "colour": status.colour,
        })
    });
    Ok(json!({
        "match": id.to_string(), "url": state.admin_handle.url(id).to_string(), "state": info.phase.name(),
        "tick": info.tick, "map": info.map_name, "seats": Vec::from_iter(seats),
        "spectators": info.spectators, "password": info.has_password, "public": state.admin_handle.is_public(id),
        "paused_by": info.status.paused_by, "held": info.status.held,
        "waiting_for": info.status.outage.as_ref().map(|outage| &outage.missing),
        "spectator_url": state.admin_handle.spectator_url(id).map(|url| url.to_string()),
        "open_spectating": info.open_spectating,
        "metadata": info.metadata.and_then(|json| serde_json::from_str::<Value>(&json).ok()),
    }))
}

async fn tokens_of(state: &ApiState, id: &MatchId) -> Result<Value, ApiError> {
    let store = state.admin_handle.store();
    let id = id.clone();
    let tokens = blocking(move || Ok(store.tokens(&id))).await?;
    Ok(tokens.iter().map(|(player, token)| json!({"player": player, "token": token.reveal()})).collect())
}

pub(super) async fn list(State(state): ApiStateRef) -> ApiResult {
    let mut matches = Vec::new();
    for id in state.admin_handle.matches() {
        // One that has closed meanwhile is left out.
        if let Ok(description) = describe(&state, &id).await {
            matches.push(description);
        }
    }
    ok(&json!({"matches": matches}))
}

pub(super) async fn create(State(state): ApiStateRef, JsonBody(request): JsonBody<CreateMatchRequest>) -> ApiResult {
    // On a task of its own, so that a caller who hangs up leaves no match half opened.
    let created = tokio::spawn(async move {
        let opened = state.opened.lock().await;
        check_not_draining(&state)?;
        let hosted = Arc::clone(&state.match_factory).open(request).await?;
        let id = hosted.url().match_id.clone();
        // The receiver may have been dropped, since nobody has to read a match's events.
        let _ = opened.send(hosted);
        drop(opened);
        let mut description = describe(&state, &id).await?;
        description["tokens"] = tokens_of(&state, &id).await?;
        Ok(reply(StatusCode::CREATED, &description))
    });
    created.await.map_err(ApiError::internal)?
}

pub(super) async fn inspect(State(state): ApiStateRef, PathParam(id): PathParam<MatchId>) -> ApiResult {
    ok(&describe(&state, &id).await?)
}

pub(super) async fn tokens(State(state): ApiStateRef, PathParam(id): PathParam<MatchId>) -> ApiResult {
    state.admin_handle.inspect(&id).await?;
    ok(&json!({"tokens": tokens_of(&state, &id).await?}))
}

pub(super) async fn end(
    State(state): ApiStateRef,
    PathParam(id): PathParam<MatchId>,
    JsonBody(end): JsonBody<EndBody>,
) -> ApiResult {
    // The replay is released first, so that the connected clients get it with the end.
    if end.release && state.admin_handle.inspect(&id).await?.info.phase == MatchPhase::Running {
        let store = state.admin_handle.store();
        let id = id.clone();
        blocking(move || Ok(store.release(&id)?)).await?;
    }
    state.admin_handle.end(&id, &end.reason).await?;
    Ok(reply(StatusCode::ACCEPTED, &json!({"match": id.to_string()})))
}

async fn execute(state: &ApiState, id: &MatchId, command: AdminCommand) -> ApiResult {
    state.admin_handle.execute(id, command).await?;
    ok(&describe(state, id).await?)
}

pub(super) async fn pause(
    State(state): ApiStateRef,
    PathParam(id): PathParam<MatchId>,
    JsonBody(body): JsonBody<ReasonBody>,
) -> ApiResult {
    let reason = if body.reason.trim().is_empty() { "an admin asked for it".to_owned() } else { body.reason };
    execute(&state, &id, AdminCommand::Pause(reason)).await
}

pub(super) async fn unpause(State(state): ApiStateRef, PathParam(id): PathParam<MatchId>) -> ApiResult {
    execute(&state, &id, AdminCommand::Unpause).await
}

pub(super) async fn announce(
    State(state): ApiStateRef,
    PathParam(id): PathParam<MatchId>,
    JsonBody(body): JsonBody<AnnouncementBody>,
) -> ApiResult {
    execute(&state, &id, AdminCommand::Announce(body.text)).await
}

pub(super) async fn announce_to_all(
    State(state): ApiStateRef,
    JsonBody(body): JsonBody<AnnouncementBody>,
) -> ApiResult {
    let mut announced = 0;
    for id in state.admin_handle.matches() {
        match state.admin_handle.execute(&id, AdminCommand::Announce(body.text.clone())).await {
            Err(error @ AdminHandleError::Refused(AdminCommandError::Empty)) => return Err(error.into()),
            result => announced += usize::from(result.is_ok()),
        }
    }
    state.admin_handle.announce_in_club(&body.text);
    ok(&json!({"matches": announced}))
}

pub(super) async fn kick(
    State(state): ApiStateRef,
    PathParam(id): PathParam<MatchId>,
    JsonBody(kick): JsonBody<KickBody>,
) -> ApiResult {
    let KickBody { player, reason, ban } = kick;
    if !ban {
        return execute(&state, &id, AdminCommand::Kick { player, reason, banned: false }).await;
    }
    let target = state.admin_handle.target_of(&id, player).await?;
    state.admin_handle.impose(Sanction::Ban, target, &reason).await?;
    ok(&describe(&state, &id).await?)
}

pub(super) async fn hand_to_bot(
    State(state): ApiStateRef,
    PathParam(id): PathParam<MatchId>,
    JsonBody(SeatBody { player }): JsonBody<SeatBody>,
) -> ApiResult {
    execute(&state, &id, AdminCommand::HandToBot(player)).await
}
