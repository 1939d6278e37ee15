//! The options of `serve`.

use std::net::SocketAddr;
use std::num::{NonZeroU16, NonZeroUsize};
use std::path::PathBuf;

use phalanx_host::{HostConfig, HostLimits, HostPace, Lobby, MatchConfig, MatchId, RateLimit, Takeover, WorkerThreads};
use phalanx_lockstep::{Game, MatchOptions, TeamId};

use super::address::{advertised_address, listen_address};
use super::club::ClubArgs;
use super::service::ServiceArgs;
use super::web::WebArgs;
use crate::failure::Failure;
use crate::lobby::LobbyArgs;
use crate::options::{self, MatchArgs};

/// Host matches: print a join URL, start when the seats are taken, and record the replay
#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("map_folder_users").args(["admin", "club"]).multiple(true))]
pub(crate) struct Args {
    /// A TOML file of these options. A flag counts before a variable such as PHALANX_LISTEN, and that before the file
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// The UDP address to listen on; port 0 picks a free one, and [::] serves IPv6 and IPv4
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7777", value_parser = listen_address)]
    pub(super) listen: SocketAddr,

    /// The name or address for join URLs, and the port if that differs too, as behind a NAT [default: as --listen]
    #[arg(long, value_name = "HOST[:PORT]", value_parser = advertised_address)]
    advertise: Option<(String, Option<u16>)>,

    /// Have the home router forward the port, with UPnP, and put its address into the URLs
    #[arg(long, conflicts_with = "agones")]
    pub(super) upnp: bool,

    /// The name by which players on the local network find the host, if it listens beyond loopback
    #[arg(long, value_name = "NAME", default_value = "Phalanx")]
    lan_name: String,

    /// Don't announce the host on the local network
    #[arg(long)]
    no_mdns: bool,

    /// The folder for the host's key and the replays
    #[arg(long, value_name = "DIR", default_value = "phalanx-data")]
    pub data: PathBuf,

    #[command(flatten)]
    game: MatchArgs,

    /// The number of seats
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = options::players())]
    players: u8,

    /// The first match's seed; each further match has the next [default: random]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,

    /// Start each match from a moment of this replay or save, with its map, rules, seed, seats, teams, tokens and password
    #[arg(long, value_name = "FILE")]
    #[arg(conflicts_with_all = ["map", "rules", "max_ticks", "tick_rate", "players", "seed", "teams"])]
    pub from: Option<PathBuf>,

    /// The tick of that moment [default: the last one before the match is decided]
    #[arg(long, value_name = "TICK", requires = "from")]
    pub at: Option<u32>,

    /// Run the clock at this multiple of real time
    #[arg(long, value_name = "N", default_value = "1")]
    speed: NonZeroU16,

    /// Exit after one match: the data folder's unfinished one, if it has one
    #[arg(long)]
    pub once: bool,

    /// The match's name, in its URL and its replay's file name [default: random]
    #[arg(long = "match", value_name = "NAME", requires = "once")]
    pub name: Option<MatchId>,

    /// How many matches to keep open at a time; 0 leaves them all to the admin API and the club
    #[arg(
        long,
        value_name = "N",
        default_value_t = 1,
        conflicts_with = "once",
        default_value_ifs([("agones", "true", "0"), ("club", "true", "0")])
    )]
    pub matches: u16,

    /// Put those matches into the list that anyone can ask the host for
    #[arg(long)]
    pub public: bool,

    /// The most matches that are open at a time
    #[arg(long, value_name = "N", default_value_t = HostLimits::default().matches)]
    max_matches: usize,

    /// Open no match while the others take this share of the workers' CPU time; 0 for no limit
    #[arg(long, value_name = "PERCENT", default_value_t = 75, value_parser = clap::value_parser!(u8).range(..=100))]
    max_load: u8,

    /// The threads that all matches share [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    workers: Option<u16>,

    /// The most connections in all
    #[arg(long, value_name = "N", default_value_t = HostLimits::default().connections)]
    max_connections: usize,

    /// The most connections from one address
    #[arg(long, value_name = "N", default_value_t = HostLimits::default().connections_per_address)]
    max_per_address: usize,

    #[command(flatten)]
    pub lobby: LobbyArgs,

    #[command(flatten)]
    pub(super) club: ClubArgs,

    #[command(flatten)]
    pub(super) web: WebArgs,

    #[command(flatten)]
    pub(super) service: ServiceArgs,
}

impl Args {
    pub(super) fn host_config(&self) -> Result<HostConfig, Failure> {
        let mut config = HostConfig::new(self.listen, &self.data);
        config.pace = HostPace::Clock(self.speed);
        config.advertise = self.advertise.clone();
        config.announce_as = (!self.no_mdns && !self.service.agones).then(|| self.lan_name.clone());
        config.browsers = self.web.browser_config();
        config.ticket_keys = self.club.ticket_keys()?;
        config.club = self.club.config(self.defaults().0, self.service.map_folder.as_deref())?;
        if let Some(club) = &mut config.club {
            club.seed = self.seed;
            club.settings = self.lobby.settings();
            club.password = self.lobby.password()?;
        }
        config.workers = self
            .workers
            .and_then(|count| NonZeroUsize::new(count.into()))
            .map_or(config.workers, WorkerThreads::Threads);
        let limits = &mut config.limits;
        limits.connections = self.max_connections;
        limits.connections_per_address = self.max_per_address;
        // An address that may have many connections has to be able to make them.
        let burst = self.max_per_address.clamp(limits.handshake_rate.burst as usize, 1 << 20) as u32;
        limits.handshake_rate = RateLimit::per_second(burst / 25, burst);
        limits.matches = self.max_matches;
        limits.load_percent = (self.max_load > 0).then_some(self.max_load);
        Ok(config)
    }

    /// Returns the options and teams that the admin API uses where a request gives none. Each match gets its own seed.
    pub(super) fn defaults(&self) -> (MatchOptions, Vec<TeamId>) {
        (self.game.options(self.players, 0), self.lobby.teams())
    }

    /// Returns whether a host with these options could have opened the lobby, so that a new map or password is not
    /// ignored after a restart.
    pub(super) fn would_open(&self, game: &impl Game, takeover: Option<&Takeover>, lobby: &Lobby) -> bool {
        let seed = lobby.setup.seed;
        let Ok(mut config) = self.config(game, takeover, seed) else { return false };
        config.id = self.name.clone();
        let is_in_sequence = |first| seed == first || (seed > first && !self.once);
        self.seed.is_none_or(is_in_sequence) && !self.lobby.reserves_seats() && lobby.fits(&config)
    }

    /// Returns a match's configuration, without its name and its tokens. A takeover ignores `seed`.
    pub(super) fn config(
        &self,
        game: &impl Game,
        takeover: Option<&Takeover>,
        seed: u64,
    ) -> Result<MatchConfig, Failure> {
        self.lobby.apply(match takeover {
            Some(takeover) => MatchConfig::taking_over(takeover.clone()),
            None => MatchConfig::new(game.setup(&self.game.options(self.players, seed))?),
        })
    }
}
