//! Error responses, and helpers for JSON responses.

use std::fmt::Display;

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use phalanx_host::{AdminCommandError, AdminHandleError, HostError};
use phalanx_lockstep::text::sanitize;
use serde_json::{Value, json};

/// A reason may quote the request, which can be long.
const MAX_REASON_CHARS: usize = 1000;

/// A failed request: an HTTP status, and a message that is sent as JSON.
#[derive(Debug)]
pub(crate) struct ApiError(StatusCode, String);

pub(crate) type ApiResult = Result<Response, ApiError>;

impl ApiError {
    pub(crate) fn new(status: StatusCode, reason: impl Display) -> Self {
        Self(status, sanitize(&reason.to_string(), MAX_REASON_CHARS))
    }

    /// Status 422: the request is well formed, but asks for something impossible.
    pub(crate) fn invalid(reason: impl Display) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, reason)
    }

    pub(crate) fn not_found(reason: impl Display) -> Self {
        Self::new(StatusCode::NOT_FOUND, reason)
    }

    pub(crate) fn internal(reason: impl Display) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, reason)
    }
}

pub(crate) fn reply(status: StatusCode, body: &Value) -> Response {
    (status, [(header::CONTENT_TYPE, "application/json")], format!("{body}\n")).into_response()
}

pub(crate) fn ok(body: &Value) -> ApiResult {
    Ok(reply(StatusCode::OK, body))
}

/// Runs work that blocks on the disk, off the network's thread.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, ApiError> + Send + 'static,
) -> Result<T, ApiError> {
    tokio::task::spawn_blocking(work).await.map_err(ApiError::internal)?
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        reply(self.0, &json!({"error": self.1}))
    }
}

impl From<HostError> for ApiError {
    fn from(error: HostError) -> Self {
        let status = match error {
            HostError::Full(_) => StatusCode::SERVICE_UNAVAILABLE,
            HostError::MatchExists(_) | HostError::ReplayExists(_) | HostError::Suspended(_) => StatusCode::CONFLICT,
            HostError::Seats(_)
            | HostError::MetadataTooLarge(_)
            | HostError::ChangedSetup
            | HostError::PasswordLost
            | HostError::Game(_) => StatusCode::UNPROCESSABLE_ENTITY,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self::new(status, error)
    }
}

impl From<AdminHandleError> for ApiError {
    fn from(error: AdminHandleError) -> Self {
        match error {
            AdminHandleError::Host(error) => error.into(),
            AdminHandleError::NoSuchMatch(_)
            | AdminHandleError::NoResult(_)
            | AdminHandleError::Refused(AdminCommandError::NoSuchSeat(_)) => Self::not_found(error),
            AdminHandleError::InvalidName | AdminHandleError::Refused(AdminCommandError::Empty) => Self::invalid(error),
            AdminHandleError::Refused(AdminCommandError::NotSaved) => Self::new(StatusCode::SERVICE_UNAVAILABLE, error),
            _ => Self::new(StatusCode::CONFLICT, error),
        }
    }
}
