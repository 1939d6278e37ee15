//! The built program, driven from outside as a user or a script would.

mod admin;
#[cfg(unix)]
mod agones;
mod api;
mod bad_input;
mod bench;
#[cfg(unix)]
mod bots;
mod clients;
mod engines;
mod golden;
mod identities;
mod interpolation;
mod known_hosts;
mod ladder;
mod load;
mod lobbies;
mod maps;
mod matches;
mod pages;
mod paths;
mod program;
mod python;
mod replays;
mod results;
mod saves;
mod scenarios;
mod settings;
#[cfg(unix)]
mod sidecar;
mod signatures;
#[cfg(unix)]
mod stalls;
mod stored;
mod takeovers;
#[cfg(unix)]
mod tournament;
mod webhooks;
