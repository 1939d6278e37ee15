//! The routes for players' names, ratings and past matches, and for the club's rooms.

use axum::extract::State;
use phalanx_host::{RatingMode, RoomId};
use phalanx_lockstep::PlayerKey;
use serde::Deserialize;
use serde_json::json;

use super::{ApiStateRef, JsonBody, PathParam, QueryParams};
use crate::response::{ApiError, ApiResult, ok};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct OffsetQuery {
    #[serde(default)]
    offset: u32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RebindBody {
    key: PlayerKey,
}

pub(super) async fn names(State(state): ApiStateRef) -> ApiResult {
    ok(&json!({"names": state.admin_handle.names()}))
}

pub(super) async fn name(State(state): ApiStateRef, PathParam(name): PathParam<String>) -> ApiResult {
    ok(&json!(state.admin_handle.find_name(&name).ok_or_else(|| unbound(&name))?))
}

pub(super) async fn rebind_name(
    State(state): ApiStateRef,
    PathParam(name): PathParam<String>,
    JsonBody(RebindBody { key }): JsonBody<RebindBody>,
) -> ApiResult {
    let previous_key = state.admin_handle.rebind_name(&name, Some(key)).await?;
    ok(&json!({"name": name, "key": key, "previous_key": previous_key}))
}

pub(super) async fn free_name(State(state): ApiStateRef, PathParam(name): PathParam<String>) -> ApiResult {
    let previous_key = state.admin_handle.rebind_name(&name, None).await?.ok_or_else(|| unbound(&name))?;
    ok(&json!({"name": name, "previous_key": previous_key}))
}

fn unbound(name: &str) -> ApiError {
    ApiError::not_found(format!("the name {name:?} belongs to nobody"))
}

pub(super) async fn player(
    State(state): ApiStateRef,
    PathParam(key): PathParam<PlayerKey>,
    QueryParams(OffsetQuery { offset }): QueryParams<OffsetQuery>,
) -> ApiResult {
    let ratings = state.admin_handle.ratings(key).await?;
    let matches = state.admin_handle.past_matches(key, offset).await?;
    ok(&json!({"key": key, "name": state.admin_handle.name_of(key), "ratings": ratings, "matches": matches}))
}

pub(super) async fn leaderboard(
    State(state): ApiStateRef,
    PathParam(mode): PathParam<String>,
    QueryParams(OffsetQuery { offset }): QueryParams<OffsetQuery>,
) -> ApiResult {
    let unknown =
        || ApiError::not_found(format!("the leaderboards are {}", RatingMode::ALL.map(RatingMode::name).join(", ")));
    let mode = RatingMode::ALL.into_iter().find(|known| known.name() == mode).ok_or_else(unknown)?;
    ok(&json!({"mode": mode, "players": state.admin_handle.leaderboard(mode, offset).await?}))
}

pub(super) async fn rooms(State(state): ApiStateRef) -> ApiResult {
    ok(&json!({"rooms": state.admin_handle.rooms().await}))
}

pub(super) async fn close_room(State(state): ApiStateRef, PathParam(room): PathParam<u32>) -> ApiResult {
    match state.admin_handle.close_room(RoomId(room)).await {
        true => ok(&json!({"id": room})),
        false => Err(ApiError::not_found(format!("there is no room {room}"))),
    }
}
