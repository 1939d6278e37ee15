//! The routes that list, add and remove bans of IP addresses.

use std::net::IpAddr;

use axum::extract::State;
use serde_json::{Value, json};

use super::{ApiStateRef, JsonBody, PathParam, ReasonBody};
use crate::response::{ApiError, ApiResult, ok};

pub(super) async fn list(State(state): ApiStateRef) -> ApiResult {
    let bans = state.admin_handle.bans().into_iter();
    let bans: Value =
        bans.map(|(address_key, reason)| json!({"address": address_key.to_string(), "reason": reason})).collect();
    ok(&json!({"bans": bans}))
}

pub(super) async fn add(
    State(state): ApiStateRef,
    PathParam(address): PathParam<IpAddr>,
    JsonBody(body): JsonBody<ReasonBody>,
) -> ApiResult {
    let address_key = state.admin_handle.ban(address, &body.reason).await?;
    ok(&json!({"address": address_key.to_string()}))
}

pub(super) async fn remove(State(state): ApiStateRef, PathParam(address): PathParam<IpAddr>) -> ApiResult {
    match state.admin_handle.unban(address).await? {
        true => ok(&json!({"address": address.to_string()})),
        false => Err(ApiError::not_found(format!("{address} is not banned"))),
    }
}
