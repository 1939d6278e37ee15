//! The options of the subcommands that join a match.

use std::path::PathBuf;
use std::time::Duration;

use phalanx_client::{ClientConfig, JoinUrl, SeatRequest};
use phalanx_lockstep::{PlayerId, TeamId};

use crate::failure::Failure;
use crate::identity::IdentityArgs;
use crate::seat_token::SeatTokenFile;
use crate::secrets::PasswordArgs;

/// How to reach a match.
#[derive(Debug, clap::Args)]
pub(crate) struct JoinArgs {
    #[command(flatten)]
    pub(crate) password: PasswordArgs,

    #[command(flatten)]
    pub(crate) identity: IdentityArgs,

    /// How long to try for the first connection
    #[arg(long, value_name = "SECONDS", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    connect_timeout: u32,
}

impl JoinArgs {
    pub(crate) fn config(&self, url: &str) -> Result<ClientConfig, Failure> {
        let bad_url = |error| Failure::could_not_run(format!("{url:?} is not a join URL: {error}"));
        let mut config = ClientConfig::new(url.parse::<JoinUrl>().map_err(bad_url)?);
        config.password = self.password.read()?;
        config.jitter_buffer = false;
        config.connect_timeout = self.connect_timeout();
        config.identity = self.identity.or_guest()?;
        Ok(config)
    }

    pub(crate) fn connect_timeout(&self) -> Duration {
        Duration::from_secs(self.connect_timeout.into())
    }
}

/// Where to sit.
#[derive(Debug, clap::Args)]
pub(crate) struct SeatArgs {
    /// Take this seat [default: the first open one]
    #[arg(long, value_name = "N")]
    seat: Option<u8>,

    /// Take an open seat of this team
    #[arg(long, value_name = "N", conflicts_with = "seat")]
    team: Option<u8>,

    /// A file with the seat's token. If it is missing, a new token is kept in it, to come back with after a restart
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
}

impl SeatArgs {
    pub(crate) fn is_given(&self) -> bool {
        self.seat.or(self.team).is_some() || self.token_file.is_some()
    }

    pub(crate) fn apply(&self, config: &mut ClientConfig) -> Result<SeatTokenFile, Failure> {
        if config.url.spectator_key.is_some() {
            return Err(Failure::could_not_run(
                "that is a spectator URL, for `watch` and `spectate`; a player needs the join URL",
            ));
        }
        let seat = self.seat.map(PlayerId).map(SeatRequest::Seat);
        let team = self.team.map(TeamId).map(SeatRequest::Team);
        config.seat_request = seat.or(team).unwrap_or_default();
        SeatTokenFile::for_player(self.token_file.as_deref(), config)
    }
}
