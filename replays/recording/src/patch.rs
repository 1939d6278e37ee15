//! Storing a snapshot as a patch to the one before it.
//!
//! Much of a state is the same half a minute later: past events, buildings, routes. Without patches, those repeats
//! are most of a long replay.

use phalanx_lockstep::Compressed;
use phalanx_lockstep::codec::DecodeError;

/// The most patches in a row, and so the most that a seek has to apply.
const MAX_PATCHES: usize = 31;
/// A larger state is mostly units, which have moved, and patching it would hold up the match.
const MAX_STATE_BYTES: usize = 1 << 20;
/// A snapshot below this is not worth a patch.
const MIN_PACKED_BYTES: usize = 1024;

/// A replay's last snapshot, as a writer or a reader knows it.
#[derive(Debug, Default)]
pub(crate) struct Base {
    state: State,
    /// How many patches there have been since the last whole snapshot.
    patches: usize,
}

#[derive(Debug, Default)]
enum State {
    /// There is none, or none that can be patched.
    #[default]
    Missing,
    Compressed(Compressed),
    Unpacked(Vec<u8>),
}

impl Base {
    pub(crate) fn patches(&self) -> usize {
        self.patches
    }

    /// The state that the last patch gave, unless a whole snapshot has come since.
    pub(crate) fn patched(&self) -> Option<&[u8]> {
        if let State::Unpacked(state) = &self.state { Some(state) } else { None }
    }

    /// The patch that gives this state, if one is allowed and saves a tenth.
    pub(crate) fn patch_to(&self, state: &Compressed) -> Option<Compressed> {
        let State::Compressed(base) = &self.state else { return None };
        if self.patches >= MAX_PATCHES || !(MIN_PACKED_BYTES..=MAX_STATE_BYTES).contains(&state.size_bytes()) {
            return None;
        }
        let patch = Compressed::against(&base.unpack(MAX_STATE_BYTES).ok()?, &state.unpack(MAX_STATE_BYTES).ok()?);
        (patch.size_bytes() < state.size_bytes() / 10 * 9).then_some(patch)
    }

    /// Goes on from this state, which was stored whole or as a patch.
    pub(crate) fn keep(&mut self, state: &Compressed, as_patch: bool) {
        self.state =
            if state.size_bytes() <= MAX_STATE_BYTES { State::Compressed(state.clone()) } else { State::Missing };
        self.patches = if as_patch { self.patches + 1 } else { 0 };
    }

    /// Takes note of a patch, without applying it.
    pub(crate) fn count_patch(&mut self) -> Result<(), DecodeError> {
        if matches!(self.state, State::Missing) {
            return Err(DecodeError::Malformed("a patch has no snapshot to apply to".to_owned()));
        }
        if self.patches >= MAX_PATCHES {
            return Err(DecodeError::Malformed(format!("more than {MAX_PATCHES} patches in a row")));
        }
        self.patches += 1;
        Ok(())
    }

    /// Goes on from the state that a patch gives, and shows that to `visit`.
    pub(crate) fn apply<T>(&mut self, patch: &Compressed, visit: impl FnOnce(&[u8]) -> T) -> Result<T, DecodeError> {
        self.count_patch()?;
        let base = match std::mem::take(&mut self.state) {
            State::Missing => Vec::new(),
            State::Compressed(base) => base.unpack(MAX_STATE_BYTES)?,
            State::Unpacked(base) => base,
        };
        let state = patch.unpack_against(&base, MAX_STATE_BYTES)?;
        let visited = visit(&state);
        self.state = State::Unpacked(state);
        Ok(visited)
    }
}
