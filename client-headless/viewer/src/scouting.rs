//! What a player has seen of the buildings in the fog. It is the seat's, so no tab has to be open to keep it.

use phalanx_lockstep::{Narrator, PlayerId, Simulation, catch_panic};
use phalanx_scene::{DebugState, Scene, SpriteKind, UnitSprite, Viewpoint};

/// As often as the fog moves.
const LOOK_TICKS: u32 = 4;

pub(crate) struct Scouting<S> {
    narrator: Box<dyn Narrator<S>>,
    player: PlayerId,
    /// The buildings of the last look, in sight or not, and the names of their kinds.
    buildings: Vec<(UnitSprite, String)>,
}

impl<S: Simulation> Scouting<S> {
    pub(crate) fn new(narrator: Box<dyn Narrator<S>>, player: PlayerId) -> Self {
        Self { narrator, player, buildings: Vec::new() }
    }

    /// To be called after every step. A narrator that panics is reported by the tabs.
    pub(crate) fn follow(&mut self, sim: &S) {
        let viewpoint = Viewpoint::of(self.player.0);
        if sim.tick().0.is_multiple_of(LOOK_TICKS)
            && let Ok(Scene { figures, kinds, .. }) = catch_panic(|| self.narrator.scene(sim, &viewpoint))
        {
            let others =
                figures.into_iter().filter(|it| it.shape == SpriteKind::Building && it.owner != Some(self.player.0));
            self.buildings = others.filter_map(|it| Some((it, kinds.get(usize::from(it.kind))?.clone()))).collect();
        }
    }

    /// Replaces what a tab remembers by itself.
    pub(crate) fn recall_into(&self, scene: &mut Scene) {
        scene.figures.retain(|figure| figure.mood != DebugState::Remembered);
        let in_sight = scene.figures.len();
        for (figure, name) in &self.buildings {
            if scene.figures[..in_sight].binary_search_by_key(&figure.id, |it| it.id).is_err() {
                let kind = scene.kinds.iter().position(|known| known == name).unwrap_or_else(|| {
                    scene.kinds.push(name.clone());
                    scene.kinds.len() - 1
                });
                let mut figure = *figure;
                (figure.kind, figure.mood) = (kind as u16, DebugState::Remembered);
                scene.figures.push(figure);
            }
        }
    }
}
