//! `phalanx list`.

use std::time::Duration;

use phalanx_client::{JoinUrl, MatchListing, list_matches};
use serde_json::json;

use crate::context::CommandContext;
use crate::failure::Failure;
use crate::runtime::block_on;

/// Show a host's public matches
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The host as phalanx://HOST:PORT#FINGERPRINT, or any join URL of its
    #[arg(value_parser = host_url)]
    url: JoinUrl,

    /// How long to try
    #[arg(long, value_name = "SECONDS", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    connect_timeout: u32,
}

fn host_url(text: &str) -> Result<JoinUrl, String> {
    let (address, fingerprint) = text.trim().split_once('#').unwrap_or((text.trim(), ""));
    let address = address.trim_end_matches('/');
    // A host's URL is a join URL without the match, which the list does not need.
    let has_match = address.split_once("://").is_some_and(|(_, rest)| rest.contains('/'));
    let url = format!("{address}{}#{fingerprint}", if has_match { "" } else { "/any" });
    let url = url.parse::<JoinUrl>().map_err(|error| error.to_string())?;
    Ok(JoinUrl { spectator_key: None, ..url })
}

pub(crate) fn run(args: Args, context: &CommandContext) -> Result<(), Failure> {
    let timeout = Duration::from_secs(args.connect_timeout.into());
    let listings = block_on(async { Ok(list_matches(args.url.clone(), timeout).await?) })?;
    if listings.is_empty() {
        context.output.print_text("The host has no public match.")?;
    }
    for MatchListing { id, map_name, phase, tick, players, open_seats, has_password, open_spectating, .. } in listings {
        let url = JoinUrl { match_id: id.clone(), ..args.url.clone() }.to_string();
        let state = phase.name();
        let fields = json!({
            "event": "match", "match": id.to_string(), "url": url, "map": map_name, "state": state, "tick": tick,
            "players": players, "open_seats": open_seats, "password": has_password, "open_spectating": open_spectating,
        });
        let seats = players.len();
        let password = if has_password { ", with a password" } else { "" };
        context.output.emit(
            &fields,
            format_args!("{url}  {state} on {map_name:?}, {open_seats} of {seats} seats open{password}"),
        )?;
    }
    Ok(())
}
