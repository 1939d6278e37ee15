//! The counts of what happened in a soak's matches.

use std::collections::BTreeMap;

use phalanx_lockstep::{Ending, Game};

use crate::soak_match::FaultKind;
use crate::{NetworkProfile, lobbies};

/// The name under which a twin's restore is counted.
pub(crate) const TWIN_RESTORES: &str = "restore.twin";
/// The name under which a client's jump to a snapshot is counted.
pub(crate) const CLIENT_RESTORES: &str = "restore.client";
/// The name under which a host's restart from its journal is counted.
pub(crate) const HOST_RESTORES: &str = "restore.host";
/// The name under which the repair of a desynced client is counted.
pub(crate) const REPAIRS: &str = "repair";
/// The name under which a match on real worker threads is counted.
pub(crate) const WORKER_THREADS: &str = "host.worker_threads";

/// How often each thing happened, by a name such as `command.move.refused`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Coverage(BTreeMap<String, u64>);

impl Coverage {
    /// All that a soak of this game on this network could count, each at zero.
    pub fn expected(game: &impl Game, net: NetworkProfile) -> Self {
        let endings = [Ending::Elimination, Ending::TickLimit, Ending::Objective].map(ending_name);
        let mut names = game.coverage().map(|observer| observer.names()).unwrap_or_default();
        names.extend(endings.into_iter().chain([TWIN_RESTORES]).map(str::to_owned));
        if net == NetworkProfile::Chaos {
            let faults = FaultKind::WEIGHTS.map(|(kind, _)| kind.name());
            names.extend(
                faults.into_iter().chain([CLIENT_RESTORES, HOST_RESTORES, REPAIRS, WORKER_THREADS]).map(str::to_owned),
            );
            names.extend(lobbies::COVERAGE_NAMES.map(str::to_owned));
        }
        Self(names.into_iter().map(|name| (name, 0)).collect())
    }

    /// The counts, in the order of their names.
    pub fn counts(&self) -> &BTreeMap<String, u64> {
        &self.0
    }

    /// The names of what never happened.
    pub fn never(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|&(_, &count)| count == 0).map(|(name, _)| name.as_str())
    }

    pub(crate) fn count(&mut self, name: &str) {
        *self.0.entry(name.to_owned()).or_default() += 1;
    }

    pub(crate) fn add(&mut self, other: &Self) {
        for (name, count) in &other.0 {
            *self.0.entry(name.clone()).or_default() += count;
        }
    }
}

pub(crate) fn ending_name(ending: Ending) -> &'static str {
    match ending {
        Ending::Elimination => "ending.elimination",
        Ending::TickLimit => "ending.tick_limit",
        _ => "ending.objective",
    }
}
