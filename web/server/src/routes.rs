//! The web server's routes: the files, the settings for WebTransport, and the WebSocket. The admin API is not among them.

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::{State, WebSocketUpgrade};
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Extension, Router, middleware};
use phalanx_host::BrowserGateway;
use phalanx_viewer::content_type;
use serde_json::json;
use tokio::task::spawn_blocking;

use crate::files::{MODULE_PREFIX, POLICY, WebFile};
use crate::web_socket::{MAX_MESSAGE_BYTES, READ_BUFFER_BYTES, WebSocketCarrier};

/// What the handlers share.
pub(crate) struct WebState {
    pub(crate) files: BTreeMap<String, WebFile>,
    pub(crate) gateway: BrowserGateway,
    pub(crate) udp_port: u16,
    pub(crate) proxies: Vec<IpAddr>,
}

/// The two ends of a request's TCP connection.
#[derive(Clone, Copy)]
pub(crate) struct Endpoints {
    pub(crate) remote: SocketAddr,
    pub(crate) local: SocketAddr,
}

pub(crate) fn router(state: Arc<WebState>) -> Router {
    Router::new()
        .route("/transport.json", get(transport))
        .route("/socket", get(socket))
        .fallback(get(file))
        .layer(middleware::map_response(add_security_headers))
        .with_state(state)
}

async fn add_security_headers(mut response: Response) -> Response {
    let policy = HeaderValue::try_from(format!("{POLICY}; frame-ancestors 'none'")).expect("the policy is plain text");
    response.headers_mut().extend([
        (header::CONTENT_SECURITY_POLICY, policy),
        (header::REFERRER_POLICY, HeaderValue::from_static("no-referrer")),
        (header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")),
    ]);
    response
}

fn text_of(headers: &HeaderMap, name: HeaderName) -> &str {
    headers.get_all(name).iter().next_back().and_then(|value| value.to_str().ok()).unwrap_or_default()
}

async fn file(State(state): State<Arc<WebState>>, uri: Uri, headers: HeaderMap) -> Response {
    let name = Some(uri.path().trim_start_matches('/')).filter(|name| !name.is_empty()).unwrap_or("index.html");
    let Some(file) = state.files.get(name) else { return StatusCode::NOT_FOUND.into_response() };
    let caching = if name.starts_with(MODULE_PREFIX) { "public, max-age=31536000, immutable" } else { "no-cache" };
    let common = [
        (header::CONTENT_TYPE, content_type(name)),
        (header::CACHE_CONTROL, caching),
        (header::ETAG, file.etag.as_str()),
        (header::VARY, "Accept-Encoding"),
    ];
    if text_of(&headers, header::IF_NONE_MATCH).contains(&file.etag) {
        return (StatusCode::NOT_MODIFIED, common).into_response();
    }
    let accepts = |coding| text_of(&headers, header::ACCEPT_ENCODING).split(',').any(|it| it.trim() == coding);
    if let Some(brotli) = file.brotli.clone().filter(|_| accepts("br")) {
        return (common, [(header::CONTENT_ENCODING, "br")], brotli).into_response();
    }
    let (state, name) = (Arc::clone(&state), name.to_owned());
    if accepts("gzip")
        && let Ok(gzip) = spawn_blocking(move || state.files[&name].gzip()).await
    {
        return (common, [(header::CONTENT_ENCODING, "gzip")], gzip).into_response();
    }
    (common, file.plain.clone()).into_response()
}

async fn transport(State(state): State<Arc<WebState>>) -> Response {
    let settings = json!({"port": state.udp_port, "hashes": state.gateway.certificate_hashes()});
    ([(header::CONTENT_TYPE, "application/json"), (header::CACHE_CONTROL, "no-store")], settings.to_string())
        .into_response()
}

async fn socket(
    State(state): State<Arc<WebState>>,
    Extension(Endpoints { mut remote, local }): Extension<Endpoints>,
    headers: HeaderMap,
    upgrade: WebSocketUpgrade,
) -> Response {
    if !state.gateway.allows_origin(text_of(&headers, header::ORIGIN), text_of(&headers, header::HOST)) {
        return (StatusCode::FORBIDDEN, "A page of that origin may not connect.").into_response();
    }
    if state.proxies.contains(&remote.ip().to_canonical()) {
        // Only the last entry is the proxy's own. The client may have written the others.
        let forwarded = text_of(&headers, HeaderName::from_static("x-forwarded-for")).rsplit(',').next();
        let Some(address) = forwarded.and_then(|address| address.trim().parse().ok()) else {
            return (StatusCode::BAD_REQUEST, "The proxy has to set X-Forwarded-For.").into_response();
        };
        remote.set_ip(address);
    }
    let Some(permit) = state.gateway.admit(remote) else { return StatusCode::TOO_MANY_REQUESTS.into_response() };
    let upgrade = upgrade
        .max_message_size(MAX_MESSAGE_BYTES)
        .max_frame_size(MAX_MESSAGE_BYTES)
        .read_buffer_size(READ_BUFFER_BYTES)
        // Otherwise the answers to the pings of a client that never reads would pile up without a limit.
        .write_buffer_size(0)
        .max_write_buffer_size(2 * MAX_MESSAGE_BYTES);
    upgrade.on_upgrade(move |socket| async move {
        state.gateway.serve(WebSocketCarrier::new(socket), permit, remote, local).await
    })
}
