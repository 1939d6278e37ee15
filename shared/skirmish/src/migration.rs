//! What an upgrade from an earlier version of skirmish needs beyond matching by name. No system depends on a version.

use phalanx_lockstep::{GameError, OldMatch};

use crate::bots;

pub(crate) fn upgrade_state(old: &mut OldMatch) {
    if old.version() < 2 {
        old.rename_field("weapon", "balked_ticks", "blocked_ticks");
        old.rename_field("treasury", "sites_until", "site_limit_until");
    }
}

pub(crate) fn upgrade_memory(version: u32, strategy: &str, memory: Vec<u8>) -> Result<Vec<u8>, GameError> {
    if version < 2 { bots::name_positional_memory(strategy, &memory) } else { Ok(memory) }
}
