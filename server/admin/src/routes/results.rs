//! The routes for match results and replays. A result is read from its replay, so the two can't disagree.

use std::fs::File;
use std::io::{self, BufReader, ErrorKind};

use axum::body::Body;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use phalanx_host::{DataStore, MatchId};
use phalanx_lockstep::PlayerId;
use phalanx_recording::{EXTENSION, ReadError, ReplayOverview};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::AsyncReadExt;

use super::{ApiStateRef, JsonBody, PathParam, QueryParams};
use crate::response::{ApiError, ApiResult, blocking, ok};

const MAX_PAGE: usize = 100;
const CHUNK_BYTES: usize = 64 << 10;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PageQuery {
    #[serde(default)]
    after: String,
    limit: Option<usize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RulingBody {
    winners: Option<Vec<PlayerId>>,
    #[serde(default)]
    void: bool,
    #[serde(default)]
    reason: String,
}

/// Opens a match's replay. It must be a regular file, since a symbolic link could lead out of the folder.
fn open(store: &DataStore, id: &MatchId) -> Result<File, ApiError> {
    let path = store.replay(id);
    let open = || if path.symlink_metadata()?.is_file() { File::open(&path) } else { Err(ErrorKind::NotFound.into()) };
    open().map_err(|error| match error.kind() {
        ErrorKind::NotFound => ApiError::not_found(format!("match {id} has no replay")),
        _ => ApiError::internal(format!("cannot read the replay of {id}: {error}")),
    })
}

/// Returns the result of a match, or why it has none yet.
pub(crate) fn result_of(store: &DataStore, id: &MatchId) -> Result<Value, ApiError> {
    let overview = match ReplayOverview::read(BufReader::new(open(store, id)?)) {
        Ok(overview) => overview,
        Err(error) => return Ok(json!({"match": id.to_string(), "unfinished": why_unfinished(&error)})),
    };
    let header = overview.index.header();
    let setup = &overview.index.header().setup;
    let ruling = store.ruling(id).map_or_else(|error| json!({"error": error.to_string()}), |ruling| json!(ruling));
    let mut result = json!({
        "match": id.to_string(), "map": setup.map_name, "seed": setup.seed, "started": header.started_unix_s,
        "tick_rate": setup.tick_rate, "players": overview.players(), "taken_over_from": overview.taken_over_from(),
        "withheld": overview.index.end().is_ok_and(|end| store.is_withheld(id, end)),
        "options": setup.seat_choices(), "metadata": store.metadata(id), "ruling": ruling,
    });
    let end = overview.index.end().map_or_else(|error| json!({"unfinished": why_unfinished(error)}), |end| json!(end));
    for (name, value) in end.as_object().into_iter().flatten() {
        result[name] = value.clone();
    }
    Ok(result)
}

fn why_unfinished(error: &ReadError) -> String {
    match error {
        ReadError::CutShort { .. } => "the match has not ended".to_owned(),
        error => error.to_string(),
    }
}

pub(super) async fn list(
    State(state): ApiStateRef,
    QueryParams(PageQuery { after, limit }): QueryParams<PageQuery>,
) -> ApiResult {
    let limit = limit.unwrap_or(MAX_PAGE);
    let store = state.admin_handle.store();
    if !(1..=MAX_PAGE).contains(&limit) {
        return Err(ApiError::invalid(format!("limit: it must be from 1 to {MAX_PAGE}")));
    }
    blocking(move || {
        let mut ids = store.replays()?.into_iter().map(|replay| replay.id).filter(|id| id.to_string() > after);
        let page: Vec<MatchId> = ids.by_ref().take(limit).collect();
        let next = ids.next().and(page.last()).map(MatchId::to_string);
        let results = Vec::from_iter(page.iter().filter_map(|id| result_of(&store, id).ok()));
        ok(&json!({"results": results, "next": next}))
    })
    .await
}

pub(super) async fn one(State(state): ApiStateRef, PathParam(id): PathParam<MatchId>) -> ApiResult {
    let store = state.admin_handle.store();
    blocking(move || ok(&result_of(&store, &id)?)).await
}

pub(super) async fn release(State(state): ApiStateRef, PathParam(id): PathParam<MatchId>) -> ApiResult {
    let store = state.admin_handle.store();
    blocking(move || {
        if result_of(&store, &id)?.get("unfinished").is_some() {
            return Err(ApiError::new(StatusCode::CONFLICT, format!("match {id} has not ended")));
        }
        store.release(&id)?;
        ok(&result_of(&store, &id)?)
    })
    .await
}

pub(super) async fn rule(
    State(state): ApiStateRef,
    PathParam(id): PathParam<MatchId>,
    JsonBody(RulingBody { winners, void, reason }): JsonBody<RulingBody>,
) -> ApiResult {
    if winners.is_some() == void {
        return Err(ApiError::invalid("a ruling has either winners or void"));
    }
    state.admin_handle.rule(&id, winners, &reason).await?;
    one(State(state), PathParam(id)).await
}

pub(super) async fn withdraw_ruling(State(state): ApiStateRef, PathParam(id): PathParam<MatchId>) -> ApiResult {
    match state.admin_handle.withdraw_ruling(&id).await? {
        true => one(State(state), PathParam(id)).await,
        false => Err(ApiError::not_found(format!("match {id} has no ruling"))),
    }
}

pub(super) async fn replay(State(state): ApiStateRef, PathParam(id): PathParam<MatchId>) -> ApiResult {
    let store = state.admin_handle.store();
    let name = format!("attachment; filename=\"{id}.{EXTENSION}\"");
    let (file, length) = blocking(move || {
        let file = open(&store, &id)?;
        let length = file.metadata().map_err(ApiError::internal)?.len();
        Ok((file, length))
    })
    .await?;
    // A running match's journal grows, and is sent as far as it went at the request.
    let chunks = futures_util::stream::try_unfold(tokio::fs::File::from_std(file).take(length), async |mut file| {
        let mut chunk = Vec::with_capacity(CHUNK_BYTES);
        Ok::<_, io::Error>((file.read_buf(&mut chunk).await? > 0).then_some((chunk, file)))
    });
    let headers = [
        (header::CONTENT_TYPE, "application/octet-stream".to_owned()),
        (header::CONTENT_LENGTH, length.to_string()),
        (header::CONTENT_DISPOSITION, name),
    ];
    Ok((headers, Body::from_stream(chunks)).into_response())
}
