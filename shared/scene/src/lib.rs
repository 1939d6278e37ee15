//! Render data: what to draw of a match, in a form that is the same for every game.
//!
//! A scene comes out of an archived module as JSON, so a field that is added later needs a default.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// A position or a size, in [`CELL`]ths of a cell.
pub type Point = [i32; 2];

/// The length of a cell's side in a [`Point`].
pub const CELL: i32 = 1 << 16;

/// A rectangle of cells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CellRect {
    /// The left column.
    pub x: u16,
    /// The top row.
    pub y: u16,
    /// How many columns.
    pub width: u16,
    /// How many rows.
    pub height: u16,
}

/// The parameters of a [`Scene`]: whose fog applies, and which parts are wanted in detail.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Viewpoint {
    /// The seat whose fog of war applies. `None` sees everything.
    pub player: Option<u8>,
    /// The area in which fog and overlays are wanted in detail.
    pub window: CellRect,
    /// The debug overlays to draw. They ignore the fog, so they are not for a player in a running match.
    pub overlays: Vec<Overlay>,
    /// The units to describe in full. Some overlays follow the first.
    pub inspected: Vec<u32>,
    /// Whether only the sprites are wanted. A game may then leave out the rest of the scene.
    pub only_sprites: bool,
}

impl Viewpoint {
    /// A viewpoint with one player's fog, and no detail.
    pub fn of(player: u8) -> Self {
        Self { player: Some(player), ..Self::default() }
    }

    /// Asks for nothing but the sprites.
    #[must_use]
    pub fn with_only_sprites(self) -> Self {
        Self { only_sprites: true, ..self }
    }

    /// Asks for these overlays in this window.
    #[must_use]
    pub fn with_overlays(self, window: CellRect, overlays: Vec<Overlay>) -> Self {
        Self { window, overlays, ..self }
    }
}

/// A debug overlay, which shows some of the engine's internal state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Overlay {
    /// The remaining path of each group, as a line. The weight is 1 for an exact path, 2 for a vehicle's and 3 for a
    /// scout's.
    Routes,
    /// One route's flow field, as steps from a point in a direction.
    Fields,
    /// The borders of the hierarchy's clusters with weight 0, and its portals with weight 1.
    Clusters,
    /// Lines from units to their formation slots.
    Slots,
    /// Rectangles by two corners: where units are held up with a negative weight, and queues with their wait in cells.
    Congestion,
    /// Each sprite's [`DebugState`].
    Moods,
    /// The navigation mesh's polygons, by their corners.
    Mesh,
    /// Each link from end to end. The weight is the number of units in it, or -1 if it is closed.
    Links,
    /// Rectangles by two corners, with what the cost layers add there as the weight. A trail's weight is negative.
    Costs,
}

/// Everything to draw of one tick, from one [`Viewpoint`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Scene {
    /// The names of the sprites' kinds.
    pub kinds: Vec<String>,
    /// The units in sight in id order, on the whole map, and then the buildings that are only remembered.
    pub figures: Vec<UnitSprite>,
    /// The ids of the known units that are inside a link, and so have no sprite.
    pub away: Vec<u32>,
    /// The numbers of the map's links that are seen to be closed.
    pub closed_links: Vec<u8>,
    /// The missiles in sight.
    pub missiles: Vec<Projectile>,
    /// The fog in the window, and then more coarsely on the whole map. Empty if all is seen.
    pub fog: Vec<FogTiles>,
    /// The cells in sight whose terrain differs from the map's: x, y, and the current terrain's character.
    pub ground: Vec<(u16, u16, char)>,
    /// The shapes of the overlays.
    pub marks: Vec<DebugShape>,
    /// The latest of the events that were visible since the last scene.
    pub events: Vec<Value>,
    /// All that is known of the inspected units that are in sight.
    pub inspected: Vec<Value>,
    /// The game's own data, apart from the units.
    pub detail: Map<String, Value>,
}

/// A unit or a building to draw.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct UnitSprite {
    /// Its id.
    pub id: u32,
    /// The seat that owns it, if any.
    pub owner: Option<u8>,
    /// Its index in [`Scene::kinds`].
    pub kind: u16,
    /// Its centre.
    pub at: Point,
    /// Its centre a tick ago.
    pub previous: Point,
    /// Half its width and height.
    pub extent: Point,
    /// How it is drawn.
    pub shape: SpriteKind,
    /// The direction that a vehicle faces, in 256ths of a turn from the x axis towards the y axis.
    pub heading: Option<u8>,
    /// How much of its health it has lost, of 255.
    pub damage: u8,
    /// How much of it is still to be built, of 255.
    pub unbuilt: u8,
    /// Whether it is known to have nothing to do.
    pub is_idle: bool,
    /// Its visibility or movement state.
    pub mood: DebugState,
}

/// The shape and drawing layer of a [`UnitSprite`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SpriteKind {
    /// A disc on the ground.
    #[default]
    Walker,
    /// A disc that passes over others.
    Flyer,
    /// A rectangle.
    Building,
    /// A disc on a bridge or in a gate, above those on the ground.
    Raised,
}

/// The visibility or movement state of a [`UnitSprite`]. The last three need [`Overlay::Moods`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DebugState {
    /// Nothing of note.
    #[default]
    Plain,
    /// It is in the fog, and shown as it was last seen.
    Remembered,
    /// It is left out of movement until something touches it.
    Asleep,
    /// It waits for others to pass.
    Yielding,
    /// It is on its way, and has not come closer for a while.
    Stuck,
}

/// A projectile in flight.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Projectile {
    /// Where it is.
    pub at: Point,
    /// Where it was a tick ago.
    pub previous: Point,
    /// The radius of its splash damage.
    pub splash: i32,
}

/// The fog over a rectangle, in square tiles.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct FogTiles {
    /// The top left cell.
    pub corner: [u16; 2],
    /// The cells along a tile's side.
    pub side: u16,
    /// The tiles in a row, and the rows.
    pub size: [u16; 2],
    /// The tiles, run-length encoded row after row: four times the length, plus 0 if unexplored, 1 if explored, or 2 if
    /// in sight.
    pub runs: Vec<u32>,
}

/// One line or rectangle of an [`Overlay`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DebugShape {
    /// The overlay that it belongs to, which gives the points and the weight their meaning.
    pub overlay: Overlay,
    /// Its points.
    pub points: Vec<Point>,
    /// A value whose meaning is described at each [`Overlay`].
    pub weight: i32,
}
