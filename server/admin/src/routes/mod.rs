//! The routing table, authentication and request extractors.

mod matches;
mod players;
mod results;
mod sanctions;
mod service;
mod state;

use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::to_bytes;
use axum::extract::{FromRequest, FromRequestParts, Path, Query, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, delete, get, post, put};
use phalanx_host::Sanction;
use serde::Deserialize;
use serde::de::DeserializeOwned;

pub(crate) use self::results::result_of;
pub(crate) use self::state::ApiState;
use crate::response::ApiError;

const MAX_BODY_BYTES: usize = 64 << 10;
const BODY_TIMEOUT: Duration = Duration::from_secs(10);
const HEALTH_CHECKS: [&str; 2] = ["/healthz", "/readyz"];

type ApiStateRef = State<Arc<ApiState>>;

fn routes() -> Vec<(&'static str, MethodRouter<Arc<ApiState>>)> {
    vec![
        ("/healthz", get(service::health)),
        ("/readyz", get(service::readiness)),
        ("/metrics", get(service::metrics)),
        ("/openapi.json", get(service::description)),
        ("/v1/host", get(service::host)),
        ("/v1/events", get(service::events)),
        ("/v1/matches", get(matches::list).post(matches::create)),
        ("/v1/matches/{match}", get(matches::inspect)),
        ("/v1/matches/{match}/tokens", get(matches::tokens)),
        ("/v1/matches/{match}/end", post(matches::end)),
        ("/v1/matches/{match}/pause", post(matches::pause)),
        ("/v1/matches/{match}/unpause", post(matches::unpause)),
        ("/v1/matches/{match}/announce", post(matches::announce)),
        ("/v1/matches/{match}/kick", post(matches::kick)),
        ("/v1/matches/{match}/hand-to-bot", post(matches::hand_to_bot)),
        ("/v1/announce", post(matches::announce_to_all)),
        ("/v1/bans", sanctions::list(Sanction::Ban, "bans")),
        ("/v1/bans/{target}", sanctions::change(Sanction::Ban, "banned")),
        ("/v1/mutes", sanctions::list(Sanction::Mute, "mutes")),
        ("/v1/mutes/{target}", sanctions::change(Sanction::Mute, "muted")),
        ("/v1/names", get(players::names)),
        ("/v1/names/{name}", get(players::name).put(players::rebind_name).delete(players::free_name)),
        ("/v1/players/{key}", get(players::player)),
        ("/v1/leaderboards/{mode}", get(players::leaderboard)),
        ("/v1/rooms", get(players::rooms)),
        ("/v1/rooms/{room}", delete(players::close_room)),
        ("/v1/results", get(results::list)),
        ("/v1/results/{match}", get(results::one)),
        ("/v1/results/{match}/replay", get(results::replay)),
        ("/v1/results/{match}/release", post(results::release)),
        ("/v1/results/{match}/ruling", put(results::rule).delete(results::withdraw_ruling)),
    ]
}

pub(crate) fn router(state: Arc<ApiState>) -> Router {
    let router = routes().into_iter().fold(Router::new(), |router, (path, methods)| router.route(path, methods));
    router
        .fallback(async || ApiError::not_found("there is no such route; /openapi.json lists them"))
        .method_not_allowed_fallback(async || {
            ApiError::new(StatusCode::METHOD_NOT_ALLOWED, "the route has no such method")
        })
        .layer(middleware::from_fn_with_state(Arc::clone(&state), authenticate))
        .with_state(state)
}

/// Middleware that requires the bearer token on every route but the health checks.
async fn authenticate(State(state): ApiStateRef, request: Request, next: Next) -> Response {
    let given = request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let is_admin = given.is_some_and(|(scheme, token)| {
        scheme.eq_ignore_ascii_case("bearer") && blake3::hash(token.trim().as_bytes()) == state.token
    });
    if is_admin || HEALTH_CHECKS.contains(&request.uri().path()) {
        return next.run(request).await;
    }
    let mut response = ApiError::new(StatusCode::UNAUTHORIZED, "the bearer token is missing or wrong").into_response();
    response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    response
}

/// Extracts a request's JSON body. No body counts as `{}`, and the content type does not matter, since the token is
/// never ambient.
struct JsonBody<T>(T);

impl<S: Sync, T: DeserializeOwned> FromRequest<S> for JsonBody<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> Result<Self, ApiError> {
        let too_large = |_| {
            ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, format!("the body is cut, or over {MAX_BODY_BYTES} bytes"))
        };
        let bytes = tokio::time::timeout(BODY_TIMEOUT, to_bytes(request.into_body(), MAX_BODY_BYTES)).await;
        let bytes = bytes
            .map_err(|_| ApiError::new(StatusCode::REQUEST_TIMEOUT, "the body took too long"))?
            .map_err(too_large)?;
        let text = phalanx_lockstep::text::decode(&bytes)
            .map_err(|cause| ApiError::new(StatusCode::BAD_REQUEST, format!("in the body, {cause}")))?;
        let malformed =
            |cause| ApiError::new(StatusCode::BAD_REQUEST, format!("the body is not a JSON object: {cause}"));
        let value: serde_json::Map<_, _> =
            serde_json::from_str(if text.trim().is_empty() { "{}" } else { &text }).map_err(malformed)?;
        serde_path_to_error::deserialize(serde_json::Value::Object(value)).map(Self).map_err(ApiError::invalid)
    }
}

/// Extracts the one parameter of a route's path.
struct PathParam<T>(T);

impl<S: Send + Sync, T: FromStr<Err: std::fmt::Display>> FromRequestParts<S> for PathParam<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, ApiError> {
        let malformed = |cause: String| ApiError::new(StatusCode::BAD_REQUEST, format!("the path is wrong: {cause}"));
        let Path(text) =
            Path::<String>::from_request_parts(parts, state).await.map_err(|it| malformed(it.to_string()))?;
        text.parse().map(Self).map_err(|error: T::Err| malformed(error.to_string()))
    }
}

/// Extracts a request's query.
struct QueryParams<T>(T);

impl<S: Sync, T: DeserializeOwned> FromRequestParts<S> for QueryParams<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        let query = Query::try_from_uri(&parts.uri);
        query.map(|Query(query)| Self(query)).map_err(|error| ApiError::new(StatusCode::BAD_REQUEST, error.body_text()))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ReasonBody {
    #[serde(default)]
    reason: String,
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    #[test]
    fn the_document_has_every_route_and_no_other() {
        let document: serde_json::Value = serde_json::from_str(super::service::DESCRIPTION).unwrap();
        let described: BTreeSet<&str> = document["paths"].as_object().unwrap().keys().map(String::as_str).collect();
        assert_eq!(described, super::routes().iter().map(|(path, _)| *path).collect());
    }
}
