//! The HTTP server for the page's files and the tabs' WebSockets. None of this touches a simulation.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use axum::Router;
use axum::extract::ws::{CloseFrame, Message, WebSocket, WebSocketUpgrade, close_code};
use axum::extract::{Path, Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use axum::serve::ListenerExt;
use include_dir::{Dir, include_dir};
use tokio::net::TcpListener;
use tokio::sync::{Semaphore, mpsc};
use tokio::task::JoinHandle;

use crate::access::AccessToken;
use crate::message::{TabEvent, TabMessage, TabUpdate};
use crate::source::Download;
use crate::{Viewer, ViewerError};

/// The page's files.
pub static PAGE: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/page");

const MAX_TABS: usize = 16;
/// Room for the ids of the largest selection.
const MAX_MESSAGE_BYTES: usize = 4 << 20;
/// The content security policy: the page runs only its own files, connects only to this server, and can't be framed.
const POLICY: &str = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/// The state that the HTTP handlers share.
pub(crate) struct ServerState {
    token: AccessToken,
    inbox: mpsc::Sender<TabEvent>,
    download: Download,
    tab_permits: Semaphore,
    next_tab_id: AtomicU64,
}

impl Viewer {
    /// Serves the page on a port of 127.0.0.1. Port 0 picks a free one. It needs a tokio runtime with a worker thread,
    /// since the caller's thread simulates.
    pub async fn bind(port: u16) -> Result<(Self, PageServer), ViewerError> {
        let refused = |cause| ViewerError::Listen { port, cause };
        let listener = TcpListener::bind(SocketAddr::from((Ipv4Addr::LOCALHOST, port))).await.map_err(refused)?;
        let token = AccessToken::random()?;
        let (viewer, inbox) = Self::new();
        let url = format!("http://{}/{}/", listener.local_addr().map_err(refused)?, token.as_str());
        let router = router(token, inbox, viewer.download.clone());
        // Frames are small and wanted at once.
        let listener = listener.tap_io(|stream| _ = stream.set_nodelay(true));
        Ok((viewer, PageServer { url, task: tokio::spawn(async { _ = axum::serve(listener, router).await }) }))
    }
}

/// The HTTP server of a [`Viewer`]. Dropping it stops it.
#[derive(Debug)]
pub struct PageServer {
    url: String,
    task: JoinHandle<()>,
}

impl PageServer {
    /// The page's address. Whoever has it can watch and give orders.
    pub fn url(&self) -> &str {
        &self.url
    }
}

impl Drop for PageServer {
    fn drop(&mut self) {
        self.task.abort();
    }
}

fn router(token: AccessToken, inbox: mpsc::Sender<TabEvent>, download: Download) -> Router {
    let state = Arc::new(ServerState {
        token,
        inbox,
        download,
        tab_permits: Semaphore::new(MAX_TABS),
        next_tab_id: AtomicU64::new(0),
    });
    Router::new()
        .route("/{token}", get(async |Path(token): Path<String>| Redirect::to(&format!("/{token}/"))))
        .route("/{token}/", get(async || file("index.html")))
        .route("/{token}/socket", get(socket))
        .route("/{token}/replay.phx", get(replay))
        .route("/{token}/{*name}", get(async |Path((_, name)): Path<(String, String)>| file(&name)))
        .fallback(async || StatusCode::NOT_FOUND)
        .layer(middleware::from_fn_with_state(Arc::clone(&state), admit))
        .with_state(state)
}

/// Middleware that checks the access token, and adds the security headers.
async fn admit(State(state): State<Arc<ServerState>>, request: Request, next: Next) -> Response {
    let mut response = match state.token.admit(request.uri().path(), request.headers()) {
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

/// The media type of one of the page's files.
pub fn content_type(name: &str) -> &'static str {
    match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        Some("module") => "application/octet-stream",
        Some("wasm") => "application/wasm",
        _ => "text/javascript; charset=utf-8",
    }
}

fn file(name: &str) -> Response {
    let kind = content_type(name);
    let found = |file: &'static include_dir::File| ([(header::CONTENT_TYPE, kind)], file.contents()).into_response();
    PAGE.get_file(name).map_or_else(|| StatusCode::NOT_FOUND.into_response(), found)
}

async fn replay(State(state): State<Arc<ServerState>>) -> Response {
    match &*state.download.borrow() {
        Some(bytes) => ([(header::CONTENT_TYPE, "application/octet-stream")], bytes.clone()).into_response(),
        None => (StatusCode::NOT_FOUND, "There is no replay before a match has ended.").into_response(),
    }
}

async fn socket(State(state): State<Arc<ServerState>>, upgrade: WebSocketUpgrade) -> Response {
    let upgrade = upgrade.max_message_size(MAX_MESSAGE_BYTES).max_frame_size(MAX_MESSAGE_BYTES);
    upgrade.on_upgrade(async move |mut socket| {
        let close_reason = match state.tab_permits.try_acquire() {
            Err(_) => Some(format!("This match is open in {MAX_TABS} tabs already.")),
            Ok(_permit) => {
                let tab_id = state.next_tab_id.fetch_add(1, Ordering::Relaxed);
                let close_reason = serve_socket(&state, tab_id, &mut socket).await;
                let _ = state.inbox.send(TabEvent::Closed(tab_id)).await;
                close_reason
            }
        };
        if let Some(close_reason) = close_reason {
            // A close frame holds 123 bytes of text.
            let reason = close_reason[..close_reason.floor_char_boundary(120)].into();
            let _ = socket.send(Message::Close(Some(CloseFrame { code: close_code::POLICY, reason }))).await;
        }
    })
}

/// Relays messages both ways until either side is gone. Returns the reason if the tab sent an invalid one.
async fn serve_socket(state: &ServerState, tab_id: u64, socket: &mut WebSocket) -> Option<String> {
    let (outbox, mut updates) = mpsc::channel::<TabUpdate>(1);
    state.inbox.send(TabEvent::Opened(tab_id, outbox)).await.ok()?;
    loop {
        tokio::select! {
            update = updates.recv() => {
                let TabUpdate { texts, frame } = update?;
                for message in texts.into_iter().map(Message::text).chain([Message::binary(frame)]) {
                    socket.send(message).await.ok()?;
                }
            }
            message = socket.recv() => match message?.ok()? {
                Message::Text(text) => match serde_json::from_str::<TabMessage>(&text) {
                    Ok(message) => state.inbox.send(TabEvent::Message(tab_id, message)).await.ok()?,
                    Err(error) => return Some(format!("A message is malformed: {error}")),
                },
                Message::Binary(_) => return Some("A message is not text.".to_owned()),
                _ => {}
            },
        }
    }
}
