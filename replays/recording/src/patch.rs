//! Storing a snapshot as a patch to the one before it.
//!
//! Much of a state is the same half a minute later: past events, buildings, routes. Without patches, those repeats
//! are most of a long replay.

use phalanx_lockstep::Compressed;
use phalanx_lockstep::codec::DecodeError;

/// The most patches in a row, and so the most that a seek has to apply.
const MAX_PATCHES: usize = 31;
/// The largest state that is patched. A larger one is mostly units, which have moved, and would hold up the match.
const MAX_STATE_BYTES: usize = 1 << 20;
/// The smallest compressed snapshot that is worth a patch.
const MIN_COMPRESSED_BYTES: usize = 1024;

/// The base for the next patch: the last snapshot that a writer wrote or a reader read.
#[derive(Debug, Default)]
pub(crate) struct PatchBase {
    state: BaseState,
    /// How many patches there have been since the last whole snapshot.
    patches: usize,
}

/// The form in which a [`PatchBase`] holds its snapshot.
#[derive(Debug, Default)]
enum BaseState {
    /// There is none, or none that can be patched.
    #[default]
    Missing,
    Compressed(Compressed),
    Unpacked(Vec<u8>),
}

impl PatchBase {
    pub(crate) fn patches(&self) -> usize {
        self.patches
    }

    /// The state that the last patch gave, unless a whole snapshot has come since.
    pub(crate) fn patched(&self) -> Option<&[u8]> {
        if let BaseState::Unpacked(state) = &self.state { Some(state) } else { None }
    }

    /// Returns a patch from the base to `state`, if one is allowed and saves a tenth of the size.
    pub(crate) fn patch_to(&self, state: &Compressed) -> Option<Compressed> {
        let BaseState::Compressed(base) = &self.state else { return None };
        if self.patches >= MAX_PATCHES || !(MIN_COMPRESSED_BYTES..=MAX_STATE_BYTES).contains(&state.size_bytes()) {
            return None;
        }
        let patch = Compressed::against(&base.unpack(MAX_STATE_BYTES).ok()?, &state.unpack(MAX_STATE_BYTES).ok()?);
        (patch.size_bytes() < state.size_bytes() / 10 * 9).then_some(patch)
    }

    /// Makes `state` the base. `as_patch` says whether it was stored as a patch.
    pub(crate) fn set(&mut self, state: &Compressed, as_patch: bool) {
        self.state = if state.size_bytes() <= MAX_STATE_BYTES {
            BaseState::Compressed(state.clone())
        } else {
            BaseState::Missing
        };
        self.patches = if as_patch { self.patches + 1 } else { 0 };
    }

    /// Counts a patch and checks that one is allowed, without applying it.
    pub(crate) fn count_patch(&mut self) -> Result<(), DecodeError> {
        if matches!(self.state, BaseState::Missing) {
            return Err(DecodeError::Malformed("a patch has no snapshot to apply to".to_owned()));
        }
        if self.patches >= MAX_PATCHES {
            return Err(DecodeError::Malformed(format!("more than {MAX_PATCHES} patches in a row")));
        }
        self.patches += 1;
        Ok(())
    }

    /// Applies a patch, makes the result the base, and passes it to `visit`.
    pub(crate) fn apply<T>(&mut self, patch: &Compressed, visit: impl FnOnce(&[u8]) -> T) -> Result<T, DecodeError> {
        self.count_patch()?;
        let base = match std::mem::take(&mut self.state) {
            BaseState::Missing => Vec::new(),
            BaseState::Compressed(base) => base.unpack(MAX_STATE_BYTES)?,
            BaseState::Unpacked(base) => base,
        };
        let state = patch.unpack_against(&base, MAX_STATE_BYTES)?;
        let visited = visit(&state);
        self.state = BaseState::Unpacked(state);
        Ok(visited)
    }
}
