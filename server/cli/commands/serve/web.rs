//! The options of `serve` for players in browsers, and the links that those are given.

use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use phalanx_host::{BrowserConfig, BrowserGateway, HostUrl, JoinUrl};
use phalanx_lockstep::Game;
use phalanx_web::{BrowserModule, WebConfig, WebServer};
use tracing::warn;

use super::address::{lan_address, listen_address};
use crate::browser_module::ModuleArgs;
use crate::context::CommandContext;
use crate::failure::Failure;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Players in browsers")]
pub(super) struct WebArgs {
    /// Serve the game to browsers, and print links [without ADDR: the address of --listen, over TCP]
    #[arg(long, value_name = "ADDR", num_args = 0..=1, default_missing_value = "true", value_parser = web_address)]
    web: Option<WebAddress>,

    /// The page's address as players reach it, such as https://play.example.org/ behind a proxy
    #[arg(long, value_name = "URL", requires = "web", value_parser = page_url)]
    web_url: Option<String>,

    /// A PEM file with a certificate chain, to serve the page over HTTPS. It is read again every minute
    #[arg(long, value_name = "FILE", requires_all = ["web", "web_key"])]
    web_certificate: Option<PathBuf>,

    /// A PEM file with that certificate's key
    #[arg(long, value_name = "FILE", requires = "web_certificate")]
    web_key: Option<PathBuf>,

    /// The addresses of proxies, whose X-Forwarded-For says where a player is
    #[arg(long, value_name = "LIST", value_delimiter = ',', requires = "web")]
    web_proxy: Vec<IpAddr>,

    /// How often the certificate for WebTransport is replaced [default and most: 4 days]
    #[arg(long, value_name = "SECONDS", requires = "web", value_parser = clap::value_parser!(u64).range(1..))]
    web_rotation: Option<u64>,

    #[command(flatten)]
    module: ModuleArgs,
}

/// The address of `--web`. `None` for that of the UDP socket.
#[derive(Clone, Copy, Debug)]
struct WebAddress(Option<SocketAddr>);

fn web_address(text: &str) -> Result<WebAddress, &'static str> {
    (text != "true").then(|| listen_address(text)).transpose().map(WebAddress)
}

fn page_url(text: &str) -> Result<String, &'static str> {
    let is_plain = !text.contains(['#', '?']) && !text.contains(char::is_whitespace);
    let has_host = text.strip_prefix("https://").or(text.strip_prefix("http://")).is_some_and(|rest| !rest.is_empty());
    (is_plain && has_host)
        .then(|| format!("{}/", text.trim_end_matches('/')))
        .ok_or("give a URL such as https://play.example.org/")
}

/// A running web server, with the address of its page.
pub(super) struct WebPage {
    _server: WebServer,
    url: String,
}

impl WebArgs {
    /// Returns the host's settings for browsers, if it is to take them.
    pub(super) fn browser_config(&self) -> Option<BrowserConfig> {
        let mut config = self.web.map(|_| BrowserConfig::default())?;
        config.certificate_interval = self.web_rotation.map_or(config.certificate_interval, Duration::from_secs);
        config.origins.extend(self.web_url.as_ref().map(|url| Vec::from_iter(url.split('/').take(3)).join("/")));
        Some(config)
    }

    /// Returns the address to serve the page on, if it is to be served.
    pub(super) fn address(&self, udp_address: SocketAddr) -> Option<SocketAddr> {
        self.web.map(|address| address.0.unwrap_or(udp_address))
    }

    /// Returns the game's module, if the page is to be served.
    pub(super) fn module(&self, game: &impl Game, context: &CommandContext) -> Result<Option<BrowserModule>, Failure> {
        self.web.map(|_| self.module.load(game, context.browser_module)).transpose()
    }

    /// Starts the web server of a host whose UDP socket is bound to `bound`.
    pub(super) async fn start(
        &self,
        module: BrowserModule,
        gateway: BrowserGateway,
        host: &HostUrl,
        bound: SocketAddr,
    ) -> Result<WebPage, Failure> {
        let own_address = self.web.and_then(|address| address.0);
        let config = WebConfig {
            listen: own_address.unwrap_or(bound),
            module,
            udp_port: host.port,
            certificate: self.web_certificate.clone().zip(self.web_key.clone()),
            proxies: self.web_proxy.clone(),
        };
        let scheme = if config.certificate.is_some() { "https" } else { "http" };
        let server = WebServer::start(config, gateway.clone()).await?;
        let port = if own_address.is_some() { server.address().port() } else { host.port };
        let is_host_local = host.host.parse().is_ok_and(|address: IpAddr| address.is_loopback());
        let name = match own_address.map(|address| address.ip()) {
            Some(address) if address.is_unspecified() => lan_address().filter(|_| is_host_local),
            address => address.filter(|address| address.is_loopback() || is_host_local),
        };
        let name = name.map_or_else(|| host.host.clone(), |address| address.to_string());
        if self.web_url.is_some() && self.web_proxy.is_empty() && server.address().ip().is_loopback() {
            warn!(
                "without --web-proxy, all players on WebSockets have the proxy's address, and share its limits and bans"
            );
        }
        let url = self
            .web_url
            .clone()
            .unwrap_or_else(|| format!("{scheme}://{}/", HostUrl { host: name, port, ..host.clone() }.authority()));
        let page = WebPage { _server: server, url };
        gateway.set_host_link(page.host_link(host));
        Ok(page)
    }
}

impl WebPage {
    /// The link to a host's rooms and public matches.
    pub(super) fn host_link(&self, host: &HostUrl) -> String {
        format!("{}#host={}", self.url, host.fingerprint)
    }

    /// The link for a join URL or a spectator URL.
    pub(super) fn match_link(&self, url: &JoinUrl) -> String {
        let watch = url.spectator_key.map(|key| format!("&watch={}", key.reveal())).unwrap_or_default();
        format!("{}&match={}{watch}", self.host_link(&url.host_url()), url.match_id)
    }
}
