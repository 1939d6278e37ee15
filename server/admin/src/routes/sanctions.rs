//! The routes that list, impose and lift bans and mutes. Each of the two has the same routes.

use std::sync::Arc;

use axum::extract::State;
use axum::routing::{MethodRouter, get, put};
use phalanx_host::{Sanction, SanctionTarget};
use serde_json::{Value, json};

use super::{ApiState, ApiStateRef, JsonBody, PathParam, ReasonBody};
use crate::response::{ApiError, ok};

/// The route that lists a sanction's targets, in a field with this name.
pub(super) fn list(sanction: Sanction, field: &'static str) -> MethodRouter<Arc<ApiState>> {
    get(move |State(state): ApiStateRef| async move {
        let entries = state.admin_handle.sanctioned(sanction).into_iter().map(|(target, reason)| {
            let mut entry = describe(&state, target);
            entry["reason"] = reason.into();
            entry
        });
        ok(&json!({field: Value::from_iter(entries)}))
    })
}

/// The route that imposes a sanction on one target, or lifts it. `participle` says that a target is under it.
pub(super) fn change(sanction: Sanction, participle: &'static str) -> MethodRouter<Arc<ApiState>> {
    let impose = move |State(state): ApiStateRef, PathParam(target), JsonBody(body): JsonBody<ReasonBody>| async move {
        state.admin_handle.impose(sanction, target, &body.reason).await?;
        ok(&describe(&state, target))
    };
    let lift = move |State(state): ApiStateRef, PathParam(target)| async move {
        match state.admin_handle.lift(sanction, target).await? {
            true => ok(&describe(&state, target)),
            false => Err(ApiError::not_found(format!("{target} is not {participle}"))),
        }
    };
    put(impose).delete(lift)
}

fn describe(state: &ApiState, target: SanctionTarget) -> Value {
    match target {
        SanctionTarget::Key(key) => json!({"key": key, "name": state.admin_handle.name_of(key)}),
        SanctionTarget::Address(address) => json!({"address": address.to_string()}),
    }
}
