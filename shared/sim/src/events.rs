//! A match's events, which each renderer or bot reads once.
//!
//! Recent events are kept outside the state. Persistent events are also kept in it, in a short ring buffer, so that a
//! peer that catches up by a snapshot still gets them.

use std::collections::VecDeque;
use std::marker::PhantomData;
use std::ops::Range;

use bevy_ecs::prelude::*;
use bincode::{Decode, Encode};
use phalanx_lockstep::{PlayerId, TeamId, Tick, codec};
use serde::Serialize;

use crate::{CustomSnapshot, State, Teams};

/// How long events are kept for readers, unless there are more than [`MAX_RECENT`].
const RECENT_TICKS: u32 = 2400;
const MAX_RECENT: usize = 1 << 18;
/// The most persistent events that a snapshot holds.
const MAX_PERSISTENT: usize = 2048;

/// An event, with the tick at which it happened.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event<E> {
    /// The first tick whose state shows it.
    pub tick: Tick,
    /// Its kind and payload.
    pub what: Happening<E>,
}

/// Event kind: a game event or a refused command.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Happening<E> {
    /// An event that the game defines.
    Game(E),
    /// A command was refused. Only its sender gets this event.
    #[non_exhaustive]
    Refused {
        /// The sender.
        player: PlayerId,
        /// The reason for the refusal.
        reason: String,
    },
}

/// One reader's position in the event stream. It outlives a restore, so no event is read twice even if the match is set
/// back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Encode, Decode)]
pub struct EventCursor {
    /// The first tick whose events have not been read.
    next: Tick,
}

impl EventCursor {
    /// A cursor that skips the events up to and including `tick`.
    pub fn after(tick: Tick) -> Self {
        Self { next: tick.next() }
    }
}

/// Event batch: the events that a reader had not read yet, and any gaps in them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct News<E> {
    /// The events, oldest first.
    pub events: Vec<Event<E>>,
    /// Ticks of which only the [persistent](Events::record) events are known, as after a jump to a snapshot.
    pub skipped: Option<Range<Tick>>,
    /// The part of `skipped` that is so old that persistent events have been dropped too.
    pub lost: Option<Range<Tick>>,
}

/// The queue to which systems add the game's events. Add them in id order, never in the order of a query.
#[derive(Resource, Debug)]
pub struct Events<E: Send + Sync + 'static> {
    /// The tick that new events are stamped with.
    now: Tick,
    /// Events of every kind. Not part of the state.
    recent: EventRing<Happening<E>>,
    /// The persistent events, which are part of the state.
    persistent: EventRing<E>,
    /// The sum of the hashes of the persistent entries.
    sum: u64,
}

/// Ring buffer of the latest events, oldest first.
#[derive(Clone, Debug, Encode, Decode, Serialize)]
pub(crate) struct EventRing<T> {
    /// Nothing from this tick on has been dropped.
    whole_from: Tick,
    /// The number of entries ever added.
    count: u64,
    entries: VecDeque<EventEntry<T>>,
}

/// A stored event, with the teams that may read it.
#[derive(Clone, Debug, Encode, Decode, Serialize)]
struct EventEntry<T> {
    tick: Tick,
    audience: Teams,
    what: T,
}

impl<T> EventRing<T> {
    fn new(whole_from: Tick) -> Self {
        Self { whole_from, count: 0, entries: VecDeque::new() }
    }

    /// Appends an entry. If the ring already holds `capacity`, drops the oldest and returns it.
    fn push(&mut self, entry: EventEntry<T>, capacity: usize) -> Option<EventEntry<T>> {
        let dropped = if self.entries.len() >= capacity { self.drop_oldest() } else { None };
        self.entries.push_back(entry);
        self.count = self.count.wrapping_add(1);
        dropped
    }

    fn drop_oldest(&mut self) -> Option<EventEntry<T>> {
        let oldest = self.entries.pop_front()?;
        self.whole_from = oldest.tick.next();
        Some(oldest)
    }

    fn during(&self, ticks: Range<Tick>) -> impl Iterator<Item = &EventEntry<T>> {
        let first = self.entries.partition_point(|entry| entry.tick < ticks.start);
        self.entries.range(first..).take_while(move |entry| entry.tick < ticks.end)
    }
}

impl<E: State + Clone> Events<E> {
    pub(crate) fn new() -> Self {
        Self { now: Tick(0), recent: EventRing::new(Tick(0)), persistent: EventRing::new(Tick(0)), sum: 0 }
    }

    /// Adds a transient event, such as a shot, which a jump to a snapshot skips.
    #[inline]
    pub fn emit(&mut self, audience: Teams, event: E) {
        self.recent.push(EventEntry { tick: self.now, audience, what: Happening::Game(event) }, MAX_RECENT);
    }

    /// Adds a persistent event, such as a death, which is delivered even across a jump to a snapshot. It is part of the
    /// state.
    pub fn record(&mut self, audience: Teams, event: E) {
        let entry = EventEntry { tick: self.now, audience, what: event.clone() };
        self.sum = self.sum.wrapping_add(codec::digest(&(self.persistent.count, &entry)));
        if let Some(dropped) = self.persistent.push(entry, MAX_PERSISTENT) {
            let number = self.persistent.count.wrapping_sub(MAX_PERSISTENT as u64 + 1);
            self.sum = self.sum.wrapping_sub(codec::digest(&(number, &dropped)));
        }
        self.emit(audience, event);
    }

    pub(crate) fn refuse(&mut self, player: PlayerId, reason: String) {
        let what = Happening::Refused { player, reason };
        self.recent.push(EventEntry { tick: self.now, audience: Teams::ALL, what }, MAX_RECENT);
    }

    /// Starts the step that leads to `tick`, and drops expired events.
    pub(crate) fn begin_tick(&mut self, tick: Tick) {
        self.now = tick;
        while self.recent.entries.front().is_some_and(|oldest| oldest.tick.0 + RECENT_TICKS < tick.0) {
            self.recent.drop_oldest();
        }
    }

    /// Resumes at `tick` after a restore. Fails if the persistent events are out of order.
    pub(crate) fn resume_at(&mut self, tick: Tick) -> Result<(), String> {
        let ticks = || self.persistent.entries.iter().map(|entry| entry.tick);
        if !ticks().chain([tick]).is_sorted() || self.persistent.whole_from > tick.next() {
            return Err("they are out of order".to_owned());
        }
        self.now = tick;
        self.recent = EventRing::new(tick.next());
        Ok(())
    }

    /// Returns the events after `cursor` that `reader` may see, and advances the cursor. A `reader` of `None` sees all.
    pub(crate) fn read(&self, cursor: &mut EventCursor, reader: Option<(PlayerId, TeamId)>) -> News<E> {
        let from = cursor.next;
        let end = self.now.next();
        cursor.next = from.max(end);
        let gap = |whole_from: Tick| Some(from..whole_from).filter(|ticks| !ticks.is_empty());
        let recent_from = from.max(self.recent.whole_from);
        let is_visible = |audience: Teams| reader.is_none_or(|(_, team)| audience.contains(team));
        let old = self.persistent.during(from..recent_from).filter(|entry| is_visible(entry.audience));
        let new = self.recent.during(recent_from..end).filter(|entry| match entry.what {
            Happening::Game(_) => is_visible(entry.audience),
            Happening::Refused { player, .. } => reader.is_none_or(|(reader, _)| reader == player),
        });
        let old = old.map(|entry| Event { tick: entry.tick, what: Happening::Game(entry.what.clone()) });
        News {
            events: old.chain(new.map(|entry| Event { tick: entry.tick, what: entry.what.clone() })).collect(),
            skipped: gap(recent_from),
            lost: gap(self.persistent.whole_from.min(recent_from)),
        }
    }
}

/// Snapshot format of [`Events`]. Implementing the trait on the public type would make the format a part of the API.
pub(crate) struct EventsSnapshot<E>(PhantomData<E>);

impl<E: State + Clone> CustomSnapshot for EventsSnapshot<E> {
    type Resource = Events<E>;
    type Saved = EventRing<E>;

    fn save<T>(events: &Events<E>, visit: impl FnOnce(&EventRing<E>) -> T) -> T {
        visit(&events.persistent)
    }

    fn load(world: &mut World, persistent: EventRing<E>) -> Result<(), String> {
        if persistent.entries.len() > MAX_PERSISTENT {
            return Err(format!("it holds more than {MAX_PERSISTENT}"));
        }
        let first = persistent.count.wrapping_sub(persistent.entries.len() as u64);
        let hashes = (0..).zip(&persistent.entries).map(|(n, entry)| codec::digest(&(first.wrapping_add(n), entry)));
        let sum = hashes.fold(0, u64::wrapping_add);
        world.insert_resource(Events { persistent, sum, ..Events::new() });
        Ok(())
    }

    fn digest(events: &Events<E>) -> u64 {
        codec::digest(&(events.sum, events.persistent.whole_from, events.persistent.count))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Events of `ticks` ticks. Each tick has its number as a persistent event, and 0 as a transient one.
    fn after(ticks: u32) -> Events<u32> {
        let mut events = Events::new();
        for tick in 1..=ticks {
            events.begin_tick(Tick(tick));
            events.emit(Teams::ALL, 0);
            events.record(Teams::ALL, tick);
        }
        events
    }

    fn restored(events: &Events<u32>) -> Events<u32> {
        let mut world = World::new();
        EventsSnapshot::load(&mut world, events.persistent.clone()).unwrap();
        let mut twin = world.remove_resource::<Events<u32>>().unwrap();
        twin.resume_at(events.now).unwrap();
        twin
    }

    #[test]
    fn a_full_persistent_ring_hashes_like_its_restored_twin() {
        let events = after(MAX_PERSISTENT as u32 + 50);
        assert_eq!(EventsSnapshot::digest(&events), EventsSnapshot::digest(&restored(&events)));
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
