//! Finding out what differs between a desynced client's state and the host's.

use std::error::Error;
use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::Path;

use phalanx_lockstep::text::sanitize;
use phalanx_lockstep::{Difference, Game, MatchSetup, Simulation, catch_panic};
use phalanx_match::MatchCore;
use phalanx_protocol::{DesyncDump, MatchId};
use phalanx_recording::{Reader, Seeker};
use serde_json::json;

use crate::matches::open::HostContext;
use crate::{DesyncReport, HostError};

const MAX_DIFFERENCES: usize = 100;
const MAX_FINDING_CHARS: usize = 500;

/// Rebuilds the host's state at the tick from the journal, compares the two, and writes a report.
pub(crate) fn write_desync_report<G: Game>(context: &HostContext<G>, id: &MatchId, dump: &DesyncDump) -> DesyncReport {
    let DesyncDump { player, name, tick, host_hash, client_hash, .. } = dump;
    // The client's state is untrusted input to the game's own code.
    let compared = catch_panic(|| compare(&*context.game, &context.folder.replay(id), dump));
    let (differences, finding) = match compared.unwrap_or_else(|panicked| Err(panicked.into())) {
        Ok(differences) => {
            let finding = differences.first().map(|first| format!("{first}, the host's against the client's"));
            (
                differences,
                finding.unwrap_or_else(|| "the client has the host's state, and sent a false hash".to_owned()),
            )
        }
        Err(error) => (Vec::new(), error.to_string()),
    };
    let finding = sanitize(&finding, MAX_FINDING_CHARS);
    let describe = |difference| {
        let Difference { unit, component, field, first, second, .. } = difference;
        json!({"unit": unit, "component": component, "field": field, "host": first, "client": second})
    };
    let report = json!({
        "match": id.to_string(), "player": player, "name": name, "tick": tick,
        "host_hash": host_hash, "client_hash": client_hash, "finding": finding,
        "differences": differences.into_iter().map(describe).collect::<Vec<_>>(),
    });
    let path = context.folder.desync_report(id, *player, *tick);
    let write = || -> io::Result<()> {
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder)?;
        }
        fs::write(&path, format!("{report:#}\n"))
    };
    let file = write().map_err(HostError::file("write", &path)).map(|()| path.clone());
    DesyncReport { player: *player, tick: *tick, finding, file }
}

fn compare<G: Game>(game: &G, replay: &Path, dump: &DesyncDump) -> Result<Vec<Difference>, Box<dyn Error>> {
    let state = dump.state.as_ref().ok_or("the client did not hand in its state")?;
    let RebuiltState { setup, core } =
        rebuild(game, replay, dump).map_err(|error| format!("the host can't rebuild its own state: {error}"))?;
    let ours = core.sim();
    // No honest state is much larger than the host's.
    let state = state.unpack(2 * ours.snapshot().len() + (1 << 20));
    let theirs = state.map_err(Box::<dyn Error>::from).and_then(|state| Ok(game.restore(&setup, &state)?));
    let theirs = theirs.map_err(|error| format!("the client's state can't be read: {error}"))?;
    let differences: Vec<_> = ours.dump().differences(&theirs.dump()).take(MAX_DIFFERENCES).collect();
    if differences.is_empty() && ours.hash() != theirs.hash() {
        return Err("the states differ in something that the game's dump does not show".into());
    }
    Ok(differences)
}

/// The host's own state at the tick of a desync.
struct RebuiltState<S: Simulation> {
    setup: MatchSetup,
    core: MatchCore<S>,
}

/// Simulates the journal again, up to the tick of the desync.
fn rebuild<G: Game>(game: &G, replay: &Path, dump: &DesyncDump) -> Result<RebuiltState<G::Sim>, Box<dyn Error>> {
    let (mut reader, header) = Reader::new(BufReader::new(File::open(replay)?))?;
    let mut seeker = Seeker::new(&header);
    while seeker.tick() < dump.tick || seeker.setup().version != game.version() {
        seeker.push(reader.next_record()?.ok_or("the journal ends before that tick")?)?;
    }
    let unsaved = "the game has state that its snapshots leave out, or is not deterministic";
    let core = seeker.simulate(game, |_, _| {}).map_err(|fault| format!("{fault}; {unsaved}"))?;
    if core.hash() == dump.host_hash {
        Ok(RebuiltState { setup: seeker.setup().clone(), core })
    } else {
        Err(unsaved.into())
    }
}
