//! The page's files, and the sockets of its tabs. None of this touches a simulation.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use axum::Router;
use axum::extract::ws::{CloseFrame, Message, WebSocket, WebSocketUpgrade, close_code};
use axum::extract::{Path, Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use bytes::Bytes;
use include_dir::{Dir, include_dir};
use tokio::sync::{Semaphore, mpsc};

use crate::guard::Token;
use crate::message::{Batch, Inbound, Wish};

static PAGE: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/page");

const MAX_TABS: usize = 16;
/// Room for the ids of the largest selection.
const MAX_MESSAGE_BYTES: usize = 4 << 20;
/// The page runs only its own files, talks only to us, and is framed by nobody.
const POLICY: &str = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

pub(crate) struct Site {
    token: Token,
    inbox: mpsc::Sender<Inbound>,
    /// The replay of a match that has ended.
    download: Arc<OnceLock<Bytes>>,
    places: Semaphore,
    tabs: AtomicU64,
}

pub(crate) fn router(token: Token, inbox: mpsc::Sender<Inbound>, download: Arc<OnceLock<Bytes>>) -> Router {
    let site = Arc::new(Site { token, inbox, download, places: Semaphore::new(MAX_TABS), tabs: AtomicU64::new(0) });
    Router::new()
        .route("/{token}", get(async |Path(token): Path<String>| Redirect::to(&format!("/{token}/"))))
        .route("/{token}/", get(async || file("index.html")))
        .route("/{token}/socket", get(socket))
        .route("/{token}/replay.phx", get(replay))
        .route("/{token}/{*name}", get(async |Path((_, name)): Path<(String, String)>| file(&name)))
        .fallback(async || StatusCode::NOT_FOUND)
        .layer(middleware::from_fn_with_state(Arc::clone(&site), admit))
        .with_state(site)
}

async fn admit(State(site): State<Arc<Site>>, request: Request, next: Next) -> Response {
    let mut response = match site.token.admit(request.uri().path(), request.headers()) {
        Ok(()) => next.run(request).await,
        Err(reason) => (StatusCode::FORBIDDEN, reason).into_response(),
    };
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

fn file(name: &str) -> Response {
    let kind = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    let found = |file: &'static include_dir::File| ([(header::CONTENT_TYPE, kind)], file.contents()).into_response();
    PAGE.get_file(name).map_or_else(|| StatusCode::NOT_FOUND.into_response(), found)
}

async fn replay(State(site): State<Arc<Site>>) -> Response {
    match site.download.get() {
        Some(bytes) => ([(header::CONTENT_TYPE, "application/octet-stream")], bytes.clone()).into_response(),
        None => (StatusCode::NOT_FOUND, "There is no replay before a match has ended.").into_response(),
    }
}

async fn socket(State(site): State<Arc<Site>>, upgrade: WebSocketUpgrade) -> Response {
    let upgrade = upgrade.max_message_size(MAX_MESSAGE_BYTES).max_frame_size(MAX_MESSAGE_BYTES);
    upgrade.on_upgrade(async move |mut socket| {
        let complaint = match site.places.try_acquire() {
            Err(_) => Some(format!("This match is open in {MAX_TABS} tabs already.")),
            Ok(_place) => {
                let tab = site.tabs.fetch_add(1, Ordering::Relaxed);
                let complaint = converse(&site, tab, &mut socket).await;
                let _ = site.inbox.send(Inbound::Closed(tab)).await;
                complaint
            }
        };
        if let Some(complaint) = complaint {
            // A close frame holds 123 bytes of text.
            let reason = complaint[..complaint.floor_char_boundary(120)].into();
            let _ = socket.send(Message::Close(Some(CloseFrame { code: close_code::POLICY, reason }))).await;
        }
    })
}

/// Carries messages both ways until either side is gone, or gives what was wrong with the tab's last.
async fn converse(site: &Site, tab: u64, socket: &mut WebSocket) -> Option<String> {
    let (outbox, mut batches) = mpsc::channel::<Batch>(1);
    site.inbox.send(Inbound::Opened(tab, outbox)).await.ok()?;
    loop {
        tokio::select! {
            batch = batches.recv() => {
                let Batch { texts, frame } = batch?;
                for message in texts.into_iter().map(Message::text).chain([Message::binary(frame)]) {
                    socket.send(message).await.ok()?;
                }
            }
            message = socket.recv() => match message?.ok()? {
                Message::Text(text) => match serde_json::from_str::<Wish>(&text) {
                    Ok(wish) => site.inbox.send(Inbound::Wish(tab, wish)).await.ok()?,
                    Err(error) => return Some(format!("A message is malformed: {error}")),
                },
                Message::Binary(_) => return Some("A message is not text.".to_owned()),
                _ => {}
            },
        }
    }
}
