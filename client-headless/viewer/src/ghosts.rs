//! Ghosts: the buildings that a player last saw in the fog. They are kept for the seat, so no tab has to be open.

use phalanx_lockstep::{Narrator, PlayerId, Simulation, catch_panic};
use phalanx_scene::{DebugState, Scene, SpriteKind, UnitSprite, Viewpoint};

/// The ticks between updates, which is as often as the fog changes.
const UPDATE_TICKS: u32 = 4;

/// The buildings of other players that one player has seen.
pub(crate) struct Ghosts<S> {
    narrator: Box<dyn Narrator<S>>,
    player: PlayerId,
    /// The buildings at the last update, in sight or not, and the names of their kinds.
    buildings: Vec<(UnitSprite, String)>,
}

impl<S: Simulation> Ghosts<S> {
    pub(crate) fn new(narrator: Box<dyn Narrator<S>>, player: PlayerId) -> Self {
        Self { narrator, player, buildings: Vec::new() }
    }

    /// Updates the buildings if that is due. Call it after every step. A narrator that panics is reported by the tabs.
    pub(crate) fn update(&mut self, sim: &S) {
        let viewpoint = Viewpoint::of(self.player.0);
        if sim.tick().0.is_multiple_of(UPDATE_TICKS)
            && let Ok(Scene { figures, kinds, .. }) = catch_panic(|| self.narrator.scene(sim, &viewpoint))
        {
            let others =
                figures.into_iter().filter(|it| it.shape == SpriteKind::Building && it.owner != Some(self.player.0));
            self.buildings = others.filter_map(|it| Some((it, kinds.get(usize::from(it.kind))?.clone()))).collect();
        }
    }

    /// Replaces the scene's remembered buildings, which cover only what one tab has seen, with the seat's.
    pub(crate) fn add_to_scene(&self, scene: &mut Scene) {
        scene.figures.retain(|sprite| sprite.mood != DebugState::Remembered);
        let in_sight = scene.figures.len();
        for (sprite, name) in &self.buildings {
            if scene.figures[..in_sight].binary_search_by_key(&sprite.id, |it| it.id).is_err() {
                let kind = scene.kinds.iter().position(|known| known == name).unwrap_or_else(|| {
                    scene.kinds.push(name.clone());
                    scene.kinds.len() - 1
                });
                let mut sprite = *sprite;
                sprite.kind = kind as u16;
                sprite.mood = DebugState::Remembered;
                scene.figures.push(sprite);
            }
        }
    }
}
