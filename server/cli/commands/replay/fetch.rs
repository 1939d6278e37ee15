//! `phalanx replay fetch`.

use std::path::PathBuf;
use std::time::Duration;

use phalanx_client::{ClientConfig, ClientError, DisconnectCode, JoinUrl, SeatToken, fetch_replay};
use serde_json::json;

use crate::context::CommandContext;
use crate::failure::Failure;
use crate::replay_file::ReplayFile;
use crate::runtime::block_on;
use crate::{seat_token, secrets};

/// Get the replay of a finished match from its host, as one of its players or spectators
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The match's join URL, or its spectator URL
    url: JoinUrl,
    /// A file with your seat's token [default: the one that `play` kept in --out]
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// Where to keep the replay
    #[arg(long, value_name = "DIR", default_value = "phalanx-replays")]
    out: PathBuf,
    /// How long to try to connect
    #[arg(long, value_name = "SECONDS", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    connect_timeout: u32,
}

pub(super) fn run(args: &Args, context: &CommandContext) -> Result<(), Failure> {
    let mut config = ClientConfig::new(args.url.clone());
    config.connect_timeout = Duration::from_secs(args.connect_timeout.into());
    let replay = match &args.token_file {
        Some(path) => fetch(&mut config, Some(secrets::secret("token", path)?.parse()?))??,
        None => fetch_with_kept_token(&mut config, args)?,
    };
    let mut file = ReplayFile::new(&args.out, &args.url.match_id.to_string());
    let unwritable = |error| Failure::could_not_run(format!("{}: {error}", args.out.display()));
    let file = file.finish(&replay).map_err(unwritable)?.display().to_string();
    context.output.emit(&json!({"event": "replay_saved", "file": file}), format_args!("the replay is {file}"))
}

fn fetch_with_kept_token(config: &mut ClientConfig, args: &Args) -> Result<Vec<u8>, Failure> {
    for path in seat_token::kept_token_files(&args.out, &args.url) {
        let Some(token) = crate::secrets::secret("token", &path).ok().and_then(|text| text.parse().ok()) else {
            continue;
        };
        match fetch(config, Some(token))? {
            Err(ClientError::Disconnected(reason)) if reason.kind == DisconnectCode::SpectatorKey => {}
            result => return Ok(result?),
        }
    }
    Ok(fetch(config, None)??)
}

fn fetch(config: &mut ClientConfig, token: Option<SeatToken>) -> Result<Result<Vec<u8>, ClientError>, Failure> {
    config.token = token;
    block_on(async { Ok(fetch_replay(config).await) })
}
