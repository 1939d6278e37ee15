//! The service features of `serve`: the admin API, the webhook, and pruning old replays.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use phalanx_admin::{AdminConfig, AdminServer, Agones, ManagedMatches, Metrics, Webhook};
use phalanx_host::{AdminHandle, DataStore, Host, HostConfig, HostedMatch, Retention};
use phalanx_lockstep::{Game, MatchOptions, TeamId};
use phalanx_maps::Map;
use serde_json::json;
use tokio::sync::mpsc;
use tracing::{info, warn};

use super::address::admin_address;
use super::printer::EventPrinter;
use super::web::WebPage;
use crate::failure::Failure;
use crate::lobby::LobbyArgs;
use crate::output::Output;
use crate::secrets;

/// The file in the data folder that holds the generated admin token. `phalanx admin` reads it by default.
pub(crate) const TOKEN_FILE: &str = "admin.token";
const AGONES_PORT: (&str, u16) = ("AGONES_SDK_HTTP_PORT", 9358);
const PRUNE_INTERVAL: Duration = Duration::from_secs(60);

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "As a service")]
pub(super) struct ServiceArgs {
    /// Serve the admin API, the health checks and the metrics over HTTP [without ADDR: 127.0.0.1:7778]
    #[arg(long, value_name = "ADDR", num_args = 0..=1, default_missing_value = "true", value_parser = admin_address)]
    admin: Option<SocketAddr>,

    /// A file that holds the API's bearer token [default: admin.token in the data folder, made if it is missing]
    #[arg(long, value_name = "FILE")]
    admin_token_file: Option<PathBuf>,

    /// The folder of the maps and the rules that the API may name, and that rooms are offered
    #[arg(long, value_name = "DIR", requires = "map_folder_users")]
    pub map_folder: Option<PathBuf>,

    /// Post each match's result to this URL, until it is taken
    #[arg(long, value_name = "URL", value_parser = webhook_url)]
    webhook: Option<String>,

    /// A file that holds a secret to sign those posts with
    #[arg(long, value_name = "FILE", requires = "webhook")]
    webhook_secret_file: Option<PathBuf>,

    /// Be a game server of an Agones fleet, whose matchmaker opens each match through the admin API
    #[arg(long, requires = "admin")]
    pub agones: bool,

    /// Cancel a match that has not started this long after it was opened or resumed [default: never; 600 with --agones]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    #[arg(default_value_if("agones", "true", "600"))]
    lobby_expiry: Option<u32>,

    /// After SIGTERM, how long running matches may go on before they are suspended
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    pub drain_timeout: u32,

    /// Delete replays this long after their matches [default: never]
    #[arg(long, value_name = "DAYS", value_parser = clap::value_parser!(u32).range(1..))]
    keep_days: Option<u32>,

    /// Delete the oldest replays while all together are larger than this [default: no limit]
    #[arg(long, value_name = "MIB", value_parser = clap::value_parser!(u32).range(1..))]
    keep_mib: Option<u32>,
}

fn is_default_token_file(file: &Path, data: &Path) -> bool {
    let folder = std::path::absolute(file).ok().and_then(|file| file.parent()?.canonicalize().ok());
    file.file_name().is_some_and(|name| name == TOKEN_FILE) && folder.is_some() && folder == data.canonicalize().ok()
}

fn webhook_url(text: &str) -> Result<String, phalanx_admin::AdminError> {
    Webhook::check(text).map(|()| text.to_owned())
}

/// The event sinks and host handles that the tasks of all matches share.
pub(super) struct ServiceContext {
    pub printer: EventPrinter,
    pub admin_handle: AdminHandle,
    pub lobby_expiry: Option<Duration>,
    pub managed_matches: ManagedMatches,
    pub admin: Option<AdminServer>,
    pub webhook: Option<Webhook>,
    pub page: Option<WebPage>,
}

impl ServiceArgs {
    pub(super) fn has_admin(&self) -> bool {
        self.admin.is_some()
    }

    /// With `--agones`, waits for the sidecar, which also knows the address to advertise.
    pub(super) async fn join_fleet(&self, config: &mut HostConfig) -> Result<Option<Agones>, Failure> {
        if !self.agones {
            return Ok(None);
        }
        let (variable, usual) = AGONES_PORT;
        let port = match std::env::var(variable) {
            Ok(text) if !text.is_empty() => text
                .parse()
                .map_err(|_| Failure::could_not_run(format!("{variable} is {text:?}, which is not a port")))?,
            _ => usual,
        };
        let (agones, (address, port)) = tokio::task::spawn_blocking(move || Agones::connect(port)).await??;
        config.advertise.get_or_insert((address, None)).1.get_or_insert(port);
        Ok(Some(agones))
    }

    /// Starts the printer, the webhook, pruning and the admin API. Also returns a channel of the matches that are
    /// opened through the API.
    pub(super) async fn start<G: Game>(
        &self,
        (game, host): (&Arc<G>, &Arc<Host<G>>),
        metrics: Arc<Metrics>,
        (data, lobby): (&Path, &LobbyArgs),
        defaults: (MatchOptions, Vec<TeamId>),
        output: Output,
    ) -> Result<(ServiceContext, mpsc::UnboundedReceiver<HostedMatch>), Failure> {
        let printer = EventPrinter::start(output)?;
        let admin_handle = host.admin_handle();
        let lobby_expiry = self.lobby_expiry.map(|seconds| Duration::from_secs(seconds.into()));
        let mut service = ServiceContext {
            printer,
            admin_handle,
            lobby_expiry,
            managed_matches: ManagedMatches::new(data),
            admin: None,
            webhook: None,
            page: None,
        };
        if let Some(url) = &self.webhook {
            let secret =
                self.webhook_secret_file.as_deref().map(|path| secrets::secret("webhook secret", path)).transpose()?;
            service.webhook =
                Some(Webhook::start(url, secret.as_deref(), data, host.admin_handle().store(), Arc::clone(&metrics))?);
        }
        self.start_pruning(host.admin_handle().store(), data.to_owned());
        let Some(listen) = self.admin else { return Ok((service, mpsc::unbounded_channel().1)) };
        let file = self.admin_token_file.clone().unwrap_or(data.join(TOKEN_FILE));
        // `phalanx admin` reads the same variable, so it is often set to the default before the first start.
        if is_default_token_file(&file, data) {
            if !file.exists() {
                secrets::token(&file)?;
            }
            host.admin_handle().store().keep_file(&data.join(TOKEN_FILE));
        }
        let config = AdminConfig::new(listen, &secrets::secret("token", &file)?, data);
        let mut config = config.map_err(|error| Failure::could_not_run(format!("{}: {error}", file.display())))?;
        config.map_folder = self.map_folder.clone();
        config.settings = lobby.settings();
        config.password = lobby.password()?;
        (config.options, config.teams) = defaults;
        config.is_built_in_map = Map::is_built_in;
        let (admin, opened) = AdminServer::start(Arc::clone(game), Arc::clone(host), metrics, config).await?;
        let url = format!("http://{}", admin.address());
        let file = file.display().to_string();
        let fields = json!({"event": "admin_listening", "url": url, "token_file": file, "fingerprint": host.fingerprint().to_string()});
        service.printer.print(fields, format!("the admin API is at {url}, for the token in {file}"));
        service.admin = Some(admin);
        Ok((service, opened))
    }

    fn start_pruning(&self, store: DataStore, data: PathBuf) {
        let mut retention = Retention::default();
        retention.age = self.keep_days.map(|days| Duration::from_secs(u64::from(days) * 86_400));
        retention.bytes = self.keep_mib.map(|mib| u64::from(mib) << 20);
        let posts = self.webhook.is_some();
        let prune = move || match store.prune(retention, |id| posts && Webhook::is_due(&data, id)) {
            Ok(deleted) => {
                for id in &deleted {
                    info!(r#match = %id, "the replay is deleted");
                }
            }
            Err(error) => warn!("old replays stay for now: {error}"),
        };
        if retention != Retention::default() {
            tokio::spawn(async move {
                while tokio::task::spawn_blocking(prune.clone()).await.is_ok() {
                    tokio::time::sleep(PRUNE_INTERVAL).await;
                }
            });
        }
    }
}
