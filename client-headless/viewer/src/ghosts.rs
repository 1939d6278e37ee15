//! Ghosts: the buildings that a player last saw in the fog. They are kept apart from the tabs, so that they outlast a
//! reload and a seek.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use phalanx_lockstep::{Game, Narrator, PlayerId, Simulation, Tick, catch_panic};
use phalanx_scene::{DebugState, Scene, SpriteKind, UnitSprite, Viewpoint};

/// The fewest ticks between two updates for one player, which is as often as the fog changes.
const MIN_UPDATE_TICKS: u32 = 4;
/// The most past sightings that are kept for one player. Beyond it, the oldest are dropped.
const MAX_PAST_SIGHTINGS: usize = 50_000;

/// One building of another player, from when it came into sight until it was next seen, or seen to be gone.
struct Sighting {
    from: Tick,
    /// How it looked when it was last in sight.
    sprite: UnitSprite,
    kind: String,
    /// It has been out of sight since.
    is_hidden: bool,
}

/// All that one player has seen of others' buildings.
#[derive(Default)]
struct Sightings {
    /// The tick of the next update. Nothing is known from there on.
    known_until: Tick,
    /// By building.
    current: BTreeMap<u32, Sighting>,
    /// Each with the tick at which it ended, oldest first.
    past: VecDeque<(Sighting, Tick)>,
}

/// A shared handle to the ghosts of some players, at every tick so far.
#[derive(Clone, Default)]
pub(crate) struct Ghosts(Arc<Mutex<BTreeMap<PlayerId, Sightings>>>);

/// The writer of [`Ghosts`], which follows a match from tick to tick.
pub(crate) struct GhostTracker<S> {
    narrators: Vec<(PlayerId, Box<dyn Narrator<S>>)>,
    ghosts: Ghosts,
}

impl<S: Simulation> GhostTracker<S> {
    pub(crate) fn new(game: &impl Game<Sim = S>, players: impl IntoIterator<Item = PlayerId>) -> Self {
        let narrators = players.into_iter().filter_map(|player| Some((player, game.narrator()?))).collect();
        Self { narrators, ghosts: Ghosts::default() }
    }

    pub(crate) fn ghosts(&self) -> &Ghosts {
        &self.ghosts
    }

    /// Call it after every step. The players take turns, so that it builds at most one scene.
    pub(crate) fn update(&mut self, sim: &S) {
        let now = sim.tick();
        let period = MIN_UPDATE_TICKS.max(self.narrators.len() as u32);
        // A narrator that panics is reported by the tabs.
        if let Some((player, narrator)) = self.narrators.get_mut((now.0 % period) as usize)
            && let Ok(scene) = catch_panic(|| narrator.scene(sim, &Viewpoint::of(player.0).with_only_sprites()))
        {
            let mut players = self.ghosts.lock();
            let sightings = players.entry(*player).or_default();
            sightings.update(now, *player, &scene);
            sightings.known_until = Tick(now.0 + period);
        }
    }
}

impl Sightings {
    fn update(&mut self, now: Tick, player: PlayerId, scene: &Scene) {
        let mut ended = std::mem::take(&mut self.current);
        for &sprite in scene.figures.iter().filter(|it| it.shape == SpriteKind::Building && it.owner != Some(player.0))
        {
            let is_hidden = sprite.mood == DebugState::Remembered;
            let goes_on = ended.get(&sprite.id).is_some_and(|known| is_hidden || !known.is_hidden);
            let known = goes_on.then(|| ended.remove(&sprite.id)).flatten();
            let new_kind = || scene.kinds.get(usize::from(sprite.kind)).cloned().unwrap_or_default();
            let (from, kind) = known.map_or_else(|| (now, new_kind()), |known| (known.from, known.kind));
            self.current.insert(sprite.id, Sighting { from, sprite, kind, is_hidden });
        }
        self.past.extend(ended.into_values().filter(|known| known.is_hidden).map(|known| (known, now)));
        self.past.drain(..self.past.len().saturating_sub(MAX_PAST_SIGHTINGS));
    }

    fn at(&self, tick: Tick) -> impl Iterator<Item = &Sighting> {
        let past = self.past.iter().rev().take_while(move |(_, until)| tick < *until).map(|(known, _)| known);
        past.chain(self.current.values()).filter(move |known| known.from <= tick)
    }
}

impl Ghosts {
    fn lock(&self) -> MutexGuard<'_, BTreeMap<PlayerId, Sightings>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Replaces a scene's remembered buildings, which cover only what one tab has seen, with the player's. It does
    /// nothing if the tracker has not come that far.
    pub(crate) fn add_to_scene(&self, scene: &mut Scene, player: PlayerId, tick: Tick) {
        let players = self.lock();
        let Some(sightings) = players.get(&player).filter(|sightings| tick <= sightings.known_until) else { return };
        let in_sight = scene.figures.partition_point(|sprite| sprite.mood != DebugState::Remembered);
        let remembered_by_tab = scene.figures.split_off(in_sight);
        let has = |sprites: &[UnitSprite], id| sprites.binary_search_by_key(&id, |sprite| sprite.id).is_ok();
        for Sighting { sprite, kind, is_hidden, .. } in sightings.at(tick) {
            // One that has vanished since the last update is either destroyed or in the fog, and only the tab knows which.
            if has(&scene.figures[..in_sight], sprite.id) || !(*is_hidden || has(&remembered_by_tab, sprite.id)) {
                continue;
            }
            let mut ghost = *sprite;
            ghost.mood = DebugState::Remembered;
            ghost.kind = scene.kinds.iter().position(|known| known == kind).unwrap_or_else(|| {
                scene.kinds.push(kind.clone());
                scene.kinds.len() - 1
            }) as u16;
            scene.figures.push(ghost);
        }
    }
}
