//! Where a replay's snapshots are, so that any tick can be reached from the last one before it.

use std::io::{BufRead, Seek, SeekFrom};

use phalanx_lockstep::{Game, MatchEnd, Tick};

use crate::{Bookmark, Header, Playback, ReadError, Reader, Record, Rejected};

/// What one pass over a replay finds out, without simulating. It is never stored, so it can't be stale or forged.
#[derive(Debug)]
pub struct Index {
    header: Header,
    /// The places from which the match can be played: after the header, and before each later tick's snapshot.
    starts: Vec<Bookmark>,
    last_tick: Tick,
    end: Result<MatchEnd, ReadError>,
}

impl Index {
    /// Reads a replay as far as it is whole, and checks its chain. Only a bad header is an error.
    pub fn build(source: impl BufRead) -> Result<Self, ReadError> {
        Self::build_with(source, |_| {})
    }

    /// Like [`build`](Self::build), and shows every record to `visit`.
    pub fn build_with(source: impl BufRead, mut visit: impl FnMut(&Record)) -> Result<Self, ReadError> {
        let (mut reader, header) = Reader::new(source)?;
        let mut starts = vec![reader.bookmark()];
        let end = loop {
            let before = reader.bookmark();
            match reader.next_record().inspect(|record| record.iter().for_each(&mut visit)) {
                Ok(Some(Record::Snapshot(_))) if starts.last().is_some_and(|last| last.tick < before.tick) => {
                    starts.push(before);
                }
                Ok(Some(Record::End(end))) => break reader.next_record().map(|_| end),
                Ok(_) => {}
                Err(error) => break Err(error),
            }
        };
        // A turn that made the host's simulation panic is on record, but led to no tick.
        let last_tick = end.as_ref().map_or(Tick(u32::MAX), |end| end.ticks).min(reader.bookmark().tick);
        Ok(Self { header, starts, last_tick, end })
    }

    /// What was played, and by whom.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The last tick that can be reached.
    pub fn last_tick(&self) -> Tick {
        self.last_tick
    }

    /// How the match ended, or why the replay does not get that far. Neither has been simulated.
    pub fn end(&self) -> Result<&MatchEnd, &ReadError> {
        self.end.as_ref()
    }

    /// The ticks that cost no simulating to reach: 0, and those of the snapshots.
    pub fn keyframes(&self) -> impl ExactSizeIterator<Item = Tick> {
        self.starts.iter().map(|start| start.tick)
    }

    /// The match at a tick, or at the [last](Self::last_tick) if that is earlier, ready to be stepped on.
    ///
    /// `source` is the same replay. The state is held to the replay's hash, but the history before it is not verified.
    pub fn seek<G: Game, R: BufRead + Seek>(
        &self,
        game: &G,
        source: R,
        tick: Tick,
    ) -> Result<Playback<G::Sim, R>, Rejected> {
        let tick = tick.min(self.last_tick);
        let mut playback = self.play_from(game, source, self.starts.partition_point(|start| start.tick <= tick) - 1)?;
        playback.advance_to(tick).map(|_| playback)
    }

    /// The match at one of the [keyframes](Self::keyframes).
    pub(crate) fn play_from<G: Game, R: BufRead + Seek>(
        &self,
        game: &G,
        mut source: R,
        keyframe: usize,
    ) -> Result<Playback<G::Sim, R>, Rejected> {
        let start = self.starts[keyframe];
        source.seek(SeekFrom::Start(start.offset_bytes)).map_err(ReadError::Io)?;
        let reader = Reader::resume(source, start, &self.header);
        let play = if keyframe == 0 { Playback::at_start } else { Playback::at_snapshot };
        play(game, &self.header, reader)
    }
}
