//! A client's events, as they are printed.

use phalanx_client::{Event, Summary};
use serde_json::{Value, json};

use crate::output::add_fields;

/// Returns an event as JSON and as text, or `None` if it is not printed.
pub(crate) fn describe(event: &Event) -> Option<(Value, String)> {
    Some(match event {
        Event::Joined(player) => {
            (json!({"event": "joined", "player": player}), format!("joined as player {player}; waiting for the start"))
        }
        Event::Started(player) => (json!({"event": "match_started", "player": player}), "the match started".to_owned()),
        Event::Refused { command, reason, .. } => (
            json!({"event": "refused", "command": command.0, "reason": reason}),
            format!("command {command} was refused: {reason}"),
        ),
        Event::Desynced(tick) => (json!({"event": "desync", "tick": tick}), format!("desynced at tick {tick}")),
        Event::Restored(tick) => (json!({"event": "restored", "tick": tick}), format!("jumped to tick {tick}")),
        Event::Watching => (json!({"event": "watching"}), "watching".to_owned()),
        Event::Note(note) => (json!({"event": "note", "note": note}), note.to_string()),
        Event::Disconnected => (json!({"event": "disconnected"}), "lost the connection; trying again".to_owned()),
        Event::Reconnected => (json!({"event": "reconnected"}), "connected again".to_owned()),
        Event::Ended(summary) => describe_end(summary),
        _ => return None,
    })
}

fn describe_end(summary: &Summary) -> (Value, String) {
    let Summary { player, end, ticks, hash, commands, refused, desyncs, reconnects, .. } = summary;
    let mut fields = json!({
        "event": "match_ended", "player": player, "ticks": ticks, "hash": hash,
        "commands": commands, "refused": refused, "desyncs": desyncs, "reconnects": reconnects,
        "decided_by": end.decided_by, "taken_over_at": end.taken_over_at,
    });
    add_fields(&mut fields, &end.conclusion);
    (fields, format!("{end} at tick {ticks}, hash {hash}; {commands} of our commands were applied"))
}
