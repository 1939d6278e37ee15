//! The web server's listener, and its limits on HTTP connections. A WebSocket then counts against the host's own.

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use axum::{Extension, Router};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use phalanx_host::{AddressKey, BrowserGateway};
use socket2::SockRef;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{JoinHandle, JoinSet};
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;

use crate::files::web_files;
use crate::routes::{Endpoints, WebState, router};
use crate::tls::CertificateFiles;
use crate::{BrowserModule, WebError};

/// The most HTTP connections. They also get at most a quarter of the process's file descriptors, which journals need too.
const MAX_CONNECTIONS: u64 = 2048;
/// The limit on open files that the server asks the system for. Each WebSocket takes one.
const WANTED_FILE_LIMIT: u64 = 65_536;
/// A browser opens six, and a whole club may be behind one router.
const MAX_CONNECTIONS_PER_ADDRESS: usize = 256;
/// The time for a TLS handshake, and for each request's head.
const HEAD_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_HEAD_BYTES: usize = 16 << 10;
/// The life of an HTTP connection, in which the module arrives at 64 kbit/s.
const CONNECTION_TIMEOUT: Duration = Duration::from_secs(600);
/// What the system may hold for a client that does not read. Datagrams wait behind it in a WebSocket.
const SEND_BUFFER_BYTES: usize = 256 << 10;

/// The settings of a [`WebServer`].
#[derive(Clone, Debug)]
pub struct WebConfig {
    /// The TCP address to listen on.
    pub listen: SocketAddr,
    /// The game's module.
    pub module: BrowserModule,
    /// The host's UDP port, as its players reach it.
    pub udp_port: u16,
    /// The PEM files of a certificate chain and of its key, for HTTPS.
    pub certificate: Option<(PathBuf, PathBuf)>,
    /// The addresses of the proxies whose `X-Forwarded-For` is believed.
    pub proxies: Vec<IpAddr>,
}

/// A running web server for one host. Dropping it stops it.
#[derive(Debug)]
pub struct WebServer {
    address: SocketAddr,
    task: JoinHandle<()>,
}

impl WebServer {
    /// Starts to listen.
    pub async fn start(config: WebConfig, gateway: BrowserGateway) -> Result<Self, WebError> {
        let WebConfig { listen, module, udp_port, certificate, proxies } = config;
        let certificate = certificate.map(CertificateFiles::read).transpose()?;
        let state = Arc::new(WebState { files: web_files(&module, "host")?, gateway, udp_port, proxies });
        let listener = TcpListener::bind(listen).await.map_err(|error| WebError::Listen(listen, error))?;
        let address = listener.local_addr().map_err(|error| WebError::Listen(listen, error))?;
        Ok(Self { address, task: tokio::spawn(accept_all(listener, certificate, state)) })
    }

    /// The address that it listens on.
    pub fn address(&self) -> SocketAddr {
        self.address
    }
}

impl Drop for WebServer {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn accept_all(listener: TcpListener, mut certificate: Option<CertificateFiles>, state: Arc<WebState>) {
    let router = router(Arc::clone(&state));
    let file_limit = rlimit::increase_nofile_limit(WANTED_FILE_LIMIT).unwrap_or(1024);
    let max_connections = MAX_CONNECTIONS.min(file_limit / 4) as usize;
    let mut connections = JoinSet::new();
    // Each connection holds a clone of its address's entry, which so counts them.
    let mut by_address = BTreeMap::<AddressKey, Arc<()>>::new();
    loop {
        let Ok((stream, remote)) = listener.accept().await else {
            // Such as no file descriptor being free, which will not change at once.
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        while connections.try_join_next().is_some() {}
        by_address.retain(|_, count| Arc::strong_count(count) > 1);
        let count = Arc::clone(by_address.entry(remote.ip().into()).or_default());
        let is_proxy = state.proxies.contains(&remote.ip().to_canonical());
        if connections.len() >= max_connections
            || (!is_proxy && Arc::strong_count(&count) > MAX_CONNECTIONS_PER_ADDRESS + 1)
        {
            continue;
        }
        let acceptor = match &mut certificate {
            Some(files) => Some(files.acceptor().await),
            None => None,
        };
        let served = timeout(CONNECTION_TIMEOUT, serve(stream, remote, acceptor, router.clone()));
        connections.spawn(async move { drop((served.await, count)) });
    }
}

async fn serve(stream: TcpStream, remote: SocketAddr, acceptor: Option<TlsAcceptor>, router: Router) -> Option<()> {
    stream.set_nodelay(true).ok()?;
    SockRef::from(&stream).set_send_buffer_size(SEND_BUFFER_BYTES).ok()?;
    let router = router.layer(Extension(Endpoints { remote, local: stream.local_addr().ok()? }));
    match acceptor {
        Some(acceptor) => serve_http(timeout(HEAD_TIMEOUT, acceptor.accept(stream)).await.ok()?.ok()?, router).await,
        None => serve_http(stream, router).await,
    }
}

async fn serve_http(stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static, router: Router) -> Option<()> {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEAD_TIMEOUT).max_buf_size(MAX_HEAD_BYTES);
    http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router)).with_upgrades().await.ok()
}
