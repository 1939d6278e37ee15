//! `phalanx list`.

use std::thread::sleep;
use std::time::{Duration, Instant};

use phalanx_client::{HostUrl, LanHost, LanSearch, MatchListing, list_matches};
use serde_json::json;

use crate::context::CommandContext;
use crate::failure::Failure;
use crate::output::Output;
use crate::runtime::block_on;

/// How long to wait for the hosts on the local network. A query that is lost is repeated after 1 s.
const SEARCH_TIME: Duration = Duration::from_secs(2);
const SEARCH_POLL_INTERVAL: Duration = Duration::from_millis(20);

/// Show a host's public matches, or without a URL the hosts on the local network
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The host as phalanx://HOST:PORT#FINGERPRINT, or any join URL of its
    url: Option<HostUrl>,

    /// How long to try
    #[arg(long, value_name = "SECONDS", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    connect_timeout: u32,
}

pub(crate) fn run(args: &Args, context: &CommandContext) -> Result<(), Failure> {
    match &args.url {
        Some(url) => print_matches(url, Duration::from_secs(args.connect_timeout.into()), context.output),
        None => print_hosts(context.output),
    }
}

fn print_hosts(output: Output) -> Result<(), Failure> {
    let mut search = LanSearch::start()?;
    let deadline = Instant::now() + SEARCH_TIME;
    let mut hosts = Vec::new();
    while Instant::now() < deadline {
        sleep(SEARCH_POLL_INTERVAL);
        hosts = search.hosts();
    }
    if hosts.is_empty() {
        output.print_text("No host on the local network has answered.")?;
    }
    for LanHost { name, game, url, .. } in hosts {
        let fields = json!({"event": "host", "url": url.to_string(), "name": name, "game": game});
        output.emit(&fields, format_args!("{url}  {name:?}, a host of {game:?}"))?;
    }
    Ok(())
}

fn print_matches(host: &HostUrl, timeout: Duration, output: Output) -> Result<(), Failure> {
    let listings = block_on(async { Ok(list_matches(host.clone(), timeout).await?) })?;
    if listings.is_empty() {
        output.print_text("The host has no public match.")?;
    }
    for MatchListing { id, map_name, phase, tick, players, open_seats, has_password, open_spectating, .. } in listings {
        let url = host.join_url(id.clone()).to_string();
        let state = phase.name();
        let fields = json!({
            "event": "match", "match": id.to_string(), "url": url, "map": map_name, "state": state, "tick": tick,
            "players": players, "open_seats": open_seats, "password": has_password, "open_spectating": open_spectating,
        });
        let seats = players.len();
        let password = if has_password { ", with a password" } else { "" };
        output.emit(
            &fields,
            format_args!("{url}  {state} on {map_name:?}, {open_seats} of {seats} seats open{password}"),
        )?;
    }
    Ok(())
}
