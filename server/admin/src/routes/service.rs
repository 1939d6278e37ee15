//! The routes for the host as a whole: health checks, metrics, the OpenAPI document and the event stream.

use std::convert::Infallible;
use std::sync::atomic::Ordering;
use std::time::Duration;

use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::IntoResponse;
use serde_json::json;
use tokio::sync::broadcast::error::RecvError;
use tokio::time::timeout;

use super::ApiStateRef;
use super::state::ApiState;
use crate::metrics::in_classic_format;
use crate::response::{ApiError, ApiResult, ok};

pub(super) const DESCRIPTION: &str = include_str!("../../openapi.json");
/// A quiet stream gets a comment this often, so that proxies keep it open and a reader that is gone is noticed.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

pub(super) async fn health() -> ApiResult {
    ok(&json!({"status": "alive"}))
}

pub(super) fn check_not_draining(state: &ApiState) -> Result<(), ApiError> {
    match state.is_draining.load(Ordering::Relaxed) {
        true => Err(ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "the host is draining")),
        false => Ok(()),
    }
}

pub(super) async fn readiness(State(state): ApiStateRef) -> ApiResult {
    check_not_draining(&state)?;
    // Anyone may ask, so the figures stay behind the token.
    state
        .match_factory
        .check_capacity()
        .map_err(|_| ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "the host is full"))?;
    let unusable = |_| ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "the host cannot use its data folder");
    state.admin_handle.check_folder().await.map_err(unusable)?;
    ok(&json!({"status": "ready"}))
}

pub(super) async fn metrics(State(state): ApiStateRef, headers: HeaderMap) -> ApiResult {
    let text = state.metrics.render(state.admin_handle.load());
    let accepts = headers.get(header::ACCEPT).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let (kind, text) = match accepts.contains("application/openmetrics-text") {
        true => ("application/openmetrics-text; version=1.0.0; charset=utf-8", text),
        false => ("text/plain; version=0.0.4; charset=utf-8", in_classic_format(&text)),
    };
    Ok(([(header::CONTENT_TYPE, kind)], text).into_response())
}

pub(super) async fn description() -> ApiResult {
    Ok(([(header::CONTENT_TYPE, "application/json")], DESCRIPTION).into_response())
}

pub(super) async fn host(State(state): ApiStateRef) -> ApiResult {
    let load = state.admin_handle.load();
    let url = state.admin_handle.host_url();
    ok(&json!({
        "url": url.to_string(), "address": url.authority(), "fingerprint": url.fingerprint.to_string(), "version": env!("CARGO_PKG_VERSION"),
        "matches": load.matches, "connections": load.connections, "load_cores": load.core_percent as f64 / 100.0,
        "draining": check_not_draining(&state).is_err(), "full": state.match_factory.check_capacity().is_err(),
    }))
}

pub(super) async fn events(State(state): ApiStateRef) -> ApiResult {
    let stream = futures_util::stream::unfold(state.events.subscribe(), async |mut events| {
        let text = match timeout(KEEP_ALIVE, events.recv()).await {
            Ok(Ok(event)) => format!("data: {event}\n\n"),
            Ok(Err(RecvError::Lagged(count))) => {
                format!("data: {}\n\n", json!({"event": "events_missed", "count": count}))
            }
            Ok(Err(RecvError::Closed)) => return None,
            Err(_) => ":\n\n".to_owned(),
        };
        Some((Ok::<_, Infallible>(text), events))
    });
    let headers = [(header::CONTENT_TYPE, "text/event-stream"), (header::CACHE_CONTROL, "no-store")];
    Ok((headers, Body::from_stream(stream)).into_response())
}
