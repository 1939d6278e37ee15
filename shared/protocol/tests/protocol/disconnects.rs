//! Lost connections and the grace period.

use phalanx_lockstep::{Action, DisconnectPolicy, NoteKind};

use crate::harness::{Harness, credentials};
use crate::{assert_in_sync, manifest};

#[test]
fn a_dropped_player_has_a_grace_period_and_then_forfeits_or_is_replaced_by_a_bot() {
    for disconnect_policy in [DisconnectPolicy::Forfeit, DisconnectPolicy::Bot] {
        let manifest = manifest(3, |settings| (settings.grace_s, settings.disconnect_policy) = (5, disconnect_policy));
        let mut harness = Harness::with_manifest(manifest, 400, 1).seated();
        for away_ms in [4900, 6000] {
            harness.run_ms(1000);
            harness.disconnect(2);
            harness.run_ms(away_ms);
            assert_eq!(
                harness.host.status().seats[2].bot,
                disconnect_policy == DisconnectPolicy::Bot && away_ms > 5000
            );
            harness.connect(2);
        }
        harness.run_ms(8000);
        let kind = if disconnect_policy == DisconnectPolicy::Bot { NoteKind::BotTookOver } else { NoteKind::Forfeited };
        assert_eq!(harness.noted(&kind), [(harness.disconnects()[1].0 + 100, 2)]);
        let resigned = harness.journal.iter().flat_map(|turn| &turn.inputs).any(|input| input.action == Action::Resign);
        assert_eq!(
            (resigned, harness.host.status().seats[2].bot),
            (disconnect_policy == DisconnectPolicy::Forfeit, false)
        );
        assert_in_sync(&harness, 0..3);
    }
}

#[test]
fn a_drop_is_noted_with_the_start_of_its_silence_even_if_the_player_is_back_before_the_timeout() {
    for is_back in [true, false] {
        let mut harness = Harness::started(2, 400, 1);
        harness.run_ms(1000);
        // The host is not told that the client is gone.
        let peer = harness.clients[1].peer.take().unwrap();
        harness.run_ms(8000);
        if is_back {
            harness.add(credentials(1));
        } else {
            harness.host.handle_disconnected(harness.now, peer);
        }
        harness.run_ms(100);
        let disconnects = harness.disconnects();
        let [(noted, silent_from)] = disconnects[..] else { panic!("{disconnects:?}") };
        assert!(silent_from >= 15 && (155..=165).contains(&(noted - silent_from)), "{disconnects:?}");
        assert_eq!(harness.notes.last().unwrap().kind == NoteKind::Rejoined, is_back);
    }
}
