//! What happened in a match, for renderers and bots to hear once.
//!
//! Recent events are kept beside the state. The lasting ones are also kept in it, in a short chronicle, so that a
//! peer that catches up by a snapshot still hears of them.

use std::collections::VecDeque;
use std::marker::PhantomData;
use std::ops::Range;

use bevy_ecs::prelude::*;
use bincode::{Decode, Encode};
use phalanx_lockstep::{PlayerId, TeamId, Tick, codec};
use serde::Serialize;

use crate::{CustomSnapshot, State, Teams};

/// Events wait this long for a reader, unless there are more than [`MAX_RECENT`].
const RECENT_TICKS: u32 = 2400;
const MAX_RECENT: usize = 1 << 18;
/// The lasting events that a snapshot holds.
const MAX_CHRONICLE: usize = 2048;

/// Something that happened.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event<E> {
    /// The first tick whose state shows it.
    pub tick: Tick,
    /// What it was.
    pub what: Happening<E>,
}

/// The kinds of [`Event`](struct@Event).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Happening<E> {
    /// One of the game's own.
    Game(E),
    /// A command was not carried out. Only its sender hears of it.
    #[non_exhaustive]
    Refused {
        /// The sender.
        player: PlayerId,
        /// Why.
        reason: String,
    },
}

/// How far one reader has read. It outlives a restore, so nothing is heard twice even if the match is set back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Encode, Decode)]
pub struct EventCursor {
    next: Tick,
}

impl EventCursor {
    /// A reader that wants nothing from before or at this tick.
    pub fn after(tick: Tick) -> Self {
        Self { next: tick.next() }
    }
}

/// What a reader had not heard yet.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct News<E> {
    /// The events, oldest first.
    pub events: Vec<Event<E>>,
    /// Ticks of which only the [lasting](Events::record) events are known, as after a jump to a snapshot.
    pub skipped: Option<Range<Tick>>,
    /// The ticks among those that are too long ago even for that.
    pub lost: Option<Range<Tick>>,
}

/// Where systems put the game's events. Add them in id order, never in the order of a query.
#[derive(Resource, Debug)]
pub struct Events<E: Send + Sync + 'static> {
    now: Tick,
    recent: Shelf<Happening<E>>,
    chronicle: Shelf<E>,
    /// The sum of the hashes of the chronicle's entries.
    sum: u64,
}

/// The latest entries, in order.
#[derive(Clone, Debug, Encode, Decode, Serialize)]
pub(crate) struct Shelf<T> {
    /// Nothing from this tick on has been dropped.
    whole_from: Tick,
    /// How many have ever been added.
    count: u64,
    entries: VecDeque<Entry<T>>,
}

#[derive(Clone, Debug, Encode, Decode, Serialize)]
struct Entry<T> {
    tick: Tick,
    audience: Teams,
    what: T,
}

impl<T> Shelf<T> {
    fn new(whole_from: Tick) -> Self {
        Self { whole_from, count: 0, entries: VecDeque::new() }
    }

    /// Returns the entry that had to go.
    fn push(&mut self, entry: Entry<T>, most: usize) -> Option<Entry<T>> {
        let dropped = if self.entries.len() >= most { self.drop_oldest() } else { None };
        self.entries.push_back(entry);
        self.count = self.count.wrapping_add(1);
        dropped
    }

    fn drop_oldest(&mut self) -> Option<Entry<T>> {
        self.entries.pop_front().inspect(|oldest| self.whole_from = oldest.tick.next())
    }

    fn during(&self, ticks: Range<Tick>) -> impl Iterator<Item = &Entry<T>> {
        let first = self.entries.partition_point(|entry| entry.tick < ticks.start);
        self.entries.range(first..).take_while(move |entry| entry.tick < ticks.end)
    }
}

impl<E: State + Clone> Events<E> {
    pub(crate) fn new() -> Self {
        Self { now: Tick(0), recent: Shelf::new(Tick(0)), chronicle: Shelf::new(Tick(0)), sum: 0 }
    }

    /// Adds an event that is only of interest while it is fresh, such as a shot.
    #[inline]
    pub fn emit(&mut self, audience: Teams, event: E) {
        self.recent.push(Entry { tick: self.now, audience, what: Happening::Game(event) }, MAX_RECENT);
    }

    /// Adds a lasting event, such as a death, which is also heard across a jump to a snapshot. It is part of the state.
    pub fn record(&mut self, audience: Teams, event: E) {
        let entry = Entry { tick: self.now, audience, what: event.clone() };
        self.sum = self.sum.wrapping_add(codec::digest(&(self.chronicle.count, &entry)));
        if let Some(dropped) = self.chronicle.push(entry, MAX_CHRONICLE) {
            let number = self.chronicle.count.wrapping_sub(MAX_CHRONICLE as u64 + 1);
            self.sum = self.sum.wrapping_sub(codec::digest(&(number, &dropped)));
        }
        self.emit(audience, event);
    }

    pub(crate) fn refuse(&mut self, player: PlayerId, reason: String) {
        let what = Happening::Refused { player, reason };
        self.recent.push(Entry { tick: self.now, audience: Teams::ALL, what }, MAX_RECENT);
    }

    /// Starts the step that leads to a tick.
    pub(crate) fn turn_to(&mut self, tick: Tick) {
        self.now = tick;
        while self.recent.entries.front().is_some_and(|oldest| oldest.tick.0 + RECENT_TICKS < tick.0) {
            self.recent.drop_oldest();
        }
    }

    /// Takes note that the state of a tick came from a snapshot.
    pub(crate) fn resume_at(&mut self, tick: Tick) -> Result<(), String> {
        let ticks = || self.chronicle.entries.iter().map(|entry| entry.tick);
        if !ticks().chain([tick]).is_sorted() || self.chronicle.whole_from > tick.next() {
            return Err("they are out of order".to_owned());
        }
        (self.now, self.recent) = (tick, Shelf::new(tick.next()));
        Ok(())
    }

    /// What one player, of one team, has not heard. Without one, everything.
    pub(crate) fn read(&self, cursor: &mut EventCursor, reader: Option<(PlayerId, TeamId)>) -> News<E> {
        let (from, end) = (cursor.next, self.now.next());
        cursor.next = from.max(end);
        let gap = |whole_from: Tick| Some(from..whole_from).filter(|ticks| !ticks.is_empty());
        let recent_from = from.max(self.recent.whole_from);
        let is_heard = |audience: Teams| reader.is_none_or(|(_, team)| audience.contains(team));
        let old = self.chronicle.during(from..recent_from).filter(|entry| is_heard(entry.audience));
        let new = self.recent.during(recent_from..end).filter(|entry| match entry.what {
            Happening::Game(_) => is_heard(entry.audience),
            Happening::Refused { player, .. } => reader.is_none_or(|(reader, _)| reader == player),
        });
        let old = old.map(|entry| Event { tick: entry.tick, what: Happening::Game(entry.what.clone()) });
        News {
            events: old.chain(new.map(|entry| Event { tick: entry.tick, what: entry.what.clone() })).collect(),
            skipped: gap(recent_from),
            lost: gap(self.chronicle.whole_from.min(recent_from)),
        }
    }
}

/// Stores [`Events`]. On the public type, this would make the saved form a part of the API.
pub(crate) struct EventStore<E>(PhantomData<E>);

impl<E: State + Clone> CustomSnapshot for EventStore<E> {
    type Resource = Events<E>;
    type Saved = Shelf<E>;

    fn save<T>(events: &Events<E>, visit: impl FnOnce(&Shelf<E>) -> T) -> T {
        visit(&events.chronicle)
    }

    fn load(world: &mut World, chronicle: Shelf<E>) -> Result<(), String> {
        if chronicle.entries.len() > MAX_CHRONICLE {
            return Err(format!("it holds more than {MAX_CHRONICLE}"));
        }
        let first = chronicle.count.wrapping_sub(chronicle.entries.len() as u64);
        let hashes = (0..).zip(&chronicle.entries).map(|(n, entry)| codec::digest(&(first.wrapping_add(n), entry)));
        let sum = hashes.fold(0, u64::wrapping_add);
        world.insert_resource(Events { chronicle, sum, ..Events::new() });
        Ok(())
    }

    fn digest(events: &Events<E>) -> u64 {
        codec::digest(&(events.sum, events.chronicle.whole_from, events.chronicle.count))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each tick has its number as a lasting event, and a passing 0.
    fn after(ticks: u32) -> Events<u32> {
        let mut events = Events::new();
        for tick in 1..=ticks {
            events.turn_to(Tick(tick));
            events.emit(Teams::ALL, 0);
            events.record(Teams::ALL, tick);
        }
        events
    }

    fn restored(events: &Events<u32>) -> Events<u32> {
        let mut world = World::new();
        EventStore::load(&mut world, events.chronicle.clone()).unwrap();
        let mut twin = world.remove_resource::<Events<u32>>().unwrap();
        twin.resume_at(events.now).unwrap();
        twin
    }

    #[test]
    fn a_full_chronicle_hashes_like_its_restored_twin() {
        let events = after(MAX_CHRONICLE as u32 + 50);
        assert_eq!(EventStore::digest(&events), EventStore::digest(&restored(&events)));
    }

    #[test]
    fn a_reader_is_told_what_it_has_missed() {
        let news = restored(&after(3000)).read(&mut EventCursor::after(Tick(100)), None);
        assert_eq!((news.skipped, news.lost), (Some(Tick(101)..Tick(3001)), Some(Tick(101)..Tick(953))));
        assert!(news.events.iter().map(|event| event.what.clone()).eq((953..=3000).map(Happening::Game)));

        let news = after(3000).read(&mut EventCursor::after(Tick(700)), None);
        assert_eq!((news.events.len(), news.skipped, news.lost), (4600, None, None));
    }
}
