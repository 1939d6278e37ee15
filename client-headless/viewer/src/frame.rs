//! Encodes a scene as a binary frame: a JSON header, and a column of numbers for each field of the units in view.
//!
//! docs/viewer.md has the layout, and `page/frame.js` reads it.

use std::collections::BTreeMap;

use phalanx_lockstep::{PlayerId, StateHash, Tick};
use phalanx_scene::{CELL, CellRect, DebugState, Point, Projectile, Scene, SpriteKind, UnitSprite};
use serde::Serialize;
use serde_json::{Value, json};

use crate::live::PendingOrders;
use crate::message::UnitFilter;
use crate::minimap;

/// How far outside the window a unit's centre can be while a part of it is inside.
const MARGIN_CELLS: i32 = 8;
/// A unit's movement in one tick is counted in this many parts of a cell, so that the fastest fits a byte.
const STEP_PARTS: i32 = 60;
const MAX_MISSILES: usize = 2048;

/// The inputs to [`encode`] other than the scene.
pub(crate) struct FrameOptions<'a> {
    pub tick: Tick,
    pub hash: Option<StateHash>,
    pub player: Option<PlayerId>,
    /// See [`CurrentState::seeks`](crate::source::CurrentState::seeks).
    pub seeks: u32,
    pub window: CellRect,
    /// The selected units, in id order.
    pub selection: &'a [u32],
    pub filter: Option<UnitFilter>,
    pub pending: Option<&'a PendingOrders>,
    pub wants_minimap: bool,
}

/// The appearance that many units share. A frame lists each style once, and its units refer to it by index.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct SpriteStyle {
    kind: u16,
    owner: Option<u8>,
    shape: SpriteKind,
    /// In 32nds of a cell.
    extent: Point,
    mood: DebugState,
    /// In 32nds of a turn.
    #[serde(skip_serializing_if = "Option::is_none")]
    heading: Option<u8>,
}

impl SpriteStyle {
    fn of(sprite: &UnitSprite) -> Self {
        let UnitSprite { kind, owner, shape, mood, .. } = *sprite;
        Self {
            kind,
            owner,
            shape,
            mood,
            heading: sprite.heading.map(|heading| heading.wrapping_add(4) / 8),
            extent: sprite.extent.map(|part| part.saturating_add(CELL / 64) / (CELL / 32)),
        }
    }
}

/// The window plus its margin, in which positions are quantised to 16 bits.
struct QuantisedArea {
    corner: [i64; 2],
    /// The longer side, which the 16 bits span.
    length: i64,
    size: [i64; 2],
}

impl QuantisedArea {
    fn of(window: CellRect) -> Self {
        let cells = |count: u16, more: i32| (i64::from(count) + i64::from(more)) * i64::from(CELL);
        let size = [window.width, window.height].map(|side| cells(side, 2 * MARGIN_CELLS));
        Self { corner: [window.x, window.y].map(|edge| cells(edge, -MARGIN_CELLS)), length: size[0].max(size[1]), size }
    }

    fn contains(&self, at: Point) -> bool {
        (0..2).all(|axis| (0..self.size[axis]).contains(&(i64::from(at[axis]) - self.corner[axis])))
    }

    fn quantise(&self, at: Point, axis: usize) -> u16 {
        ((i64::from(at[axis]) - self.corner[axis]) * (1 << 16) / self.length) as u16
    }
}

/// Encodes the part of a scene that is in the window as one frame.
pub(crate) fn encode(mut scene: Scene, options: &FrameOptions<'_>) -> Vec<u8> {
    let area = QuantisedArea::of(options.window);
    let figures: Vec<&UnitSprite> = scene.figures.iter().filter(|sprite| area.contains(sprite.at)).collect();
    let mut styles = Vec::new();
    let mut numbers = BTreeMap::new();
    let mut number = |sprite: &UnitSprite| {
        let add = |style: &SpriteStyle| {
            styles.push(*style);
            u16::try_from(styles.len() - 1).unwrap_or(0)
        };
        *numbers.entry(SpriteStyle::of(sprite)).or_insert_with_key(add)
    };
    let step = |sprite: &UnitSprite, axis: usize| {
        let parts = (i64::from(sprite.at[axis]) - i64::from(sprite.previous[axis])) * i64::from(STEP_PARTS);
        // A displacement that does not fit is a teleport, and is not drawn as a move.
        i8::try_from((parts + i64::from(CELL / 2)).div_euclid(CELL.into())).unwrap_or(0) as u8
    };

    // The widest columns come first, so that each is aligned for the page's typed arrays.
    let mut columns = Vec::with_capacity(14 * figures.len());
    columns.extend(figures.iter().flat_map(|sprite| sprite.id.to_le_bytes()));
    for axis in 0..2 {
        columns.extend(figures.iter().flat_map(|it| area.quantise(it.at, axis).to_le_bytes()));
    }
    columns.extend(figures.iter().flat_map(|sprite| number(sprite).to_le_bytes()));
    for axis in 0..2 {
        columns.extend(figures.iter().map(|sprite| step(sprite, axis)));
    }
    columns.extend(figures.iter().map(|sprite| sprite.damage));
    columns.extend(figures.iter().map(|sprite| sprite.unbuilt));

    let projectile =
        |it: &Projectile| [it.at[0], it.at[1], it.previous[0], it.previous[1], it.splash].map(|part| part >> 10);
    let missiles: Vec<_> =
        scene.missiles.iter().filter(|it| area.contains(it.at)).take(MAX_MISSILES).map(projectile).collect();
    let minimap = options.wants_minimap.then(|| minimap::encode(&scene.figures, &mut columns));
    scene.fog.truncate(if options.wants_minimap { 2 } else { 1 });
    let header = json!({
        "tick": options.tick, "hash": options.hash, "jumps": options.seeks, "count": figures.len(),
        "corner": area.corner.map(|part| part / i64::from(CELL)), "span": area.length / i64::from(CELL),
        "kinds": scene.kinds, "styles": styles, "missiles": missiles, "fog": scene.fog, "ground": scene.ground,
        "marks": scene.marks, "events": scene.events, "inspected": scene.inspected, "detail": scene.detail,
        "selection": selection_summary(&scene, options.selection), "minimap": minimap, "closed_links": scene.closed_links,
        "own": options.player.map(|player| own_units_summary(&scene, player, options.filter.as_ref())),
        "pending": options.pending.map_or(Vec::new(), PendingOrders::previews),
    });
    let mut header = header.to_string().into_bytes();
    header.resize(header.len().next_multiple_of(4), b' ');
    [&(header.len() as u32).to_le_bytes()[..], &header, &columns].concat()
}

/// Summarises a player's own units, also outside the window: their kinds, how many of each are idle, where one was last
/// hit, and those that pass the filter.
fn own_units_summary(scene: &Scene, player: PlayerId, filter: Option<&UnitFilter>) -> Value {
    let own: Vec<&UnitSprite> = scene.figures.iter().filter(|sprite| sprite.owner == Some(player.0)).collect();
    let kind_of = |sprite: &UnitSprite| scene.kinds.get(usize::from(sprite.kind)).map_or("", String::as_str);
    let mut idle_by_kind = BTreeMap::<&str, u32>::new();
    for sprite in own.iter().filter(|sprite| sprite.unbuilt == 0) {
        *idle_by_kind.entry(kind_of(sprite)).or_default() += u32::from(sprite.is_idle);
    }
    let struck = scene.events.iter().rev().filter(|event| event["event"] == "shot").find_map(|shot| {
        let index = own.binary_search_by_key(&shot["target"].as_u64()?, |sprite| sprite.id.into()).ok()?;
        Some(json!({"tick": shot["tick"], "at": own[index].at}))
    });
    let found = filter.map(|UnitFilter { kinds, only_idle }| {
        let found = own.iter().filter(|sprite| kinds.contains(kind_of(sprite)) && (sprite.is_idle || !only_idle));
        Vec::from_iter(found.map(|it| json!({"id": it.id, "kind": kind_of(it), "shape": it.shape, "at": it.at})))
    });
    json!({"idle_by_kind": idle_by_kind, "struck": struck, "found": found})
}

/// Returns the selected units that are dead or out of sight, and the centre of the others.
fn selection_summary(scene: &Scene, selected: &[u32]) -> Value {
    let mut is_there = vec![false; selected.len()];
    let mut sum = [0i64; 2];
    let mut count = 0;
    for index in scene.away.iter().filter_map(|id| selected.binary_search(id).ok()) {
        is_there[index] = true;
    }
    for (sprite, index) in scene.figures.iter().filter_map(|it| Some((it, selected.binary_search(&it.id).ok()?))) {
        is_there[index] = true;
        sum = [0, 1].map(|axis| sum[axis] + i64::from(sprite.at[axis]));
        count += 1;
    }
    let gone: Vec<u32> = selected.iter().zip(is_there).filter(|(_, is_there)| !is_there).map(|(&id, _)| id).collect();
    json!({"of": selected.len(), "gone": gone, "middle": (count > 0).then(|| sum.map(|part| part / count))})
}
