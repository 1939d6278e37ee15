//! A scene as the page gets it: a header of JSON, and a column of numbers for each field of the units in view.
//!
//! docs/viewer.md has the layout, and `page/frame.js` reads it.

use std::collections::{BTreeMap, BTreeSet};

use phalanx_lockstep::{PlayerId, StateHash, Tick};
use phalanx_scene::{CELL, CellRect, DebugState, Point, Projectile, Scene, SpriteKind, UnitSprite};
use serde::Serialize;
use serde_json::{Value, json};

/// How far outside the window a unit's middle can be while a part of it is inside.
const MARGIN_CELLS: i32 = 8;
/// A tick's step is in these parts of a cell, so a byte holds the fastest.
const STEP_PARTS: i32 = 60;
/// The most squares along a side of the minimap.
const MINIMAP_SQUARES: i32 = 128;
const MAX_MISSILES: usize = 2048;

pub(crate) struct Framing<'a> {
    pub tick: Tick,
    pub hash: Option<StateHash>,
    pub player: Option<PlayerId>,
    pub jumps: u32,
    pub window: CellRect,
    /// In id order.
    pub selection: &'a [u32],
    pub wants_minimap: bool,
}

/// What units that look alike have in common.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Style {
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

impl Style {
    fn of(figure: &UnitSprite) -> Self {
        let UnitSprite { kind, owner, shape, mood, .. } = *figure;
        Self {
            kind,
            owner,
            shape,
            mood,
            heading: figure.heading.map(|heading| heading.wrapping_add(4) / 8),
            extent: figure.extent.map(|part| part.saturating_add(CELL / 64) / (CELL / 32)),
        }
    }
}

/// The window with its margin, across which places run from 0 to 65,535.
struct Span {
    corner: [i64; 2],
    length: i64,
    size: [i64; 2],
}

impl Span {
    fn of(window: CellRect) -> Self {
        let cells = |count: u16, more: i32| (i64::from(count) + i64::from(more)) * i64::from(CELL);
        let size = [window.width, window.height].map(|side| cells(side, 2 * MARGIN_CELLS));
        Self { corner: [window.x, window.y].map(|edge| cells(edge, -MARGIN_CELLS)), length: size[0].max(size[1]), size }
    }

    fn holds(&self, at: Point) -> bool {
        (0..2).all(|axis| (0..self.size[axis]).contains(&(i64::from(at[axis]) - self.corner[axis])))
    }

    fn place(&self, at: Point, axis: usize) -> u16 {
        ((i64::from(at[axis]) - self.corner[axis]) * (1 << 16) / self.length) as u16
    }
}

pub(crate) fn encode(mut scene: Scene, framing: &Framing<'_>) -> Vec<u8> {
    let span = Span::of(framing.window);
    let figures: Vec<&UnitSprite> = scene.figures.iter().filter(|figure| span.holds(figure.at)).collect();
    let (mut styles, mut numbers) = (Vec::new(), BTreeMap::new());
    let mut number = |figure: &UnitSprite| {
        let add = |style: &Style| {
            styles.push(*style);
            u16::try_from(styles.len() - 1).unwrap_or(0)
        };
        *numbers.entry(Style::of(figure)).or_insert_with_key(add)
    };
    let step = |figure: &UnitSprite, axis: usize| {
        let parts = (i64::from(figure.at[axis]) - i64::from(figure.previous[axis])) * i64::from(STEP_PARTS);
        // What is further was a jump, and is not drawn as a move.
        i8::try_from((parts + i64::from(CELL / 2)).div_euclid(CELL.into())).unwrap_or(0) as u8
    };

    // The widest come first, so that each column is aligned for the page's typed arrays.
    let mut columns = Vec::with_capacity(14 * figures.len());
    columns.extend(figures.iter().flat_map(|figure| figure.id.to_le_bytes()));
    (0..2).for_each(|axis| columns.extend(figures.iter().flat_map(|it| span.place(it.at, axis).to_le_bytes())));
    columns.extend(figures.iter().flat_map(|figure| number(figure).to_le_bytes()));
    (0..2).for_each(|axis| columns.extend(figures.iter().map(|figure| step(figure, axis))));
    columns.extend(figures.iter().map(|figure| figure.damage));
    columns.extend(figures.iter().map(|figure| figure.unbuilt));

    let flight =
        |it: &Projectile| [it.at[0], it.at[1], it.previous[0], it.previous[1], it.splash].map(|part| part >> 10);
    let missiles: Vec<_> =
        scene.missiles.iter().filter(|it| span.holds(it.at)).take(MAX_MISSILES).map(flight).collect();
    let minimap = framing.wants_minimap.then(|| minimap(&scene.figures, &mut columns));
    scene.fog.truncate(if framing.wants_minimap { 2 } else { 1 });
    let header = json!({
        "tick": framing.tick, "hash": framing.hash, "jumps": framing.jumps, "count": figures.len(),
        "corner": span.corner.map(|part| part / i64::from(CELL)), "span": span.length / i64::from(CELL),
        "kinds": scene.kinds, "styles": styles, "missiles": missiles, "fog": scene.fog, "ground": scene.ground,
        "marks": scene.marks, "events": scene.events, "inspected": scene.inspected, "detail": scene.detail,
        "selection": selection(&scene, framing.selection), "minimap": minimap, "closed_links": scene.closed_links,
        "own": framing.player.map(|player| holdings(&scene, player)),
    });
    let mut header = header.to_string().into_bytes();
    header.resize(header.len().next_multiple_of(4), b' ');
    [&(header.len() as u32).to_le_bytes()[..], &header, &columns].concat()
}

/// Adds x, y and the owner for each square that has a unit, and says how many squares of what side there are.
fn minimap(figures: &[UnitSprite], columns: &mut Vec<u8>) -> Value {
    let furthest = figures.iter().flat_map(|figure| figure.at).max().unwrap_or(0).max(0) / CELL;
    let side = ((furthest / MINIMAP_SQUARES + 1) as u32).next_power_of_two() as i32;
    let mut owners = vec![None; (MINIMAP_SQUARES * MINIMAP_SQUARES) as usize];
    for figure in figures {
        let square = |axis: usize, towards: i32| {
            let inside = (figure.extent[axis].saturating_sub(CELL / 2)).max(0) * towards;
            (figure.at[axis].saturating_add(inside) / CELL / side).clamp(0, MINIMAP_SQUARES - 1)
        };
        for y in square(1, -1)..=square(1, 1) {
            for x in square(0, -1)..=square(0, 1) {
                owners[(y * MINIMAP_SQUARES + x) as usize] = Some(figure.owner.unwrap_or(u8::MAX));
            }
        }
    }
    let dot = |(place, owner): (i32, &Option<u8>)| {
        Some([(place % MINIMAP_SQUARES) as u8, (place / MINIMAP_SQUARES) as u8, (*owner)?])
    };
    let before = columns.len();
    columns.extend((0..).zip(&owners).filter_map(dot).flatten());
    json!({"side": side, "count": (columns.len() - before) / 3})
}

/// What a player has to know of its own, also outside the window: the kinds that it has, and where it was last struck.
fn holdings(scene: &Scene, player: PlayerId) -> Value {
    let own: Vec<&UnitSprite> = scene.figures.iter().filter(|figure| figure.owner == Some(player.0)).collect();
    let kinds: BTreeSet<u16> = own.iter().filter(|figure| figure.unbuilt == 0).map(|figure| figure.kind).collect();
    let struck = scene.events.iter().rev().filter(|event| event["event"] == "shot").find_map(|shot| {
        let place = own.binary_search_by_key(&shot["target"].as_u64()?, |figure| figure.id.into()).ok()?;
        Some(json!({"tick": shot["tick"], "at": own[place].at}))
    });
    json!({"kinds": kinds, "struck": struck})
}

/// Which of the selected units are dead or out of sight, and where the middle of the others is.
fn selection(scene: &Scene, selected: &[u32]) -> Value {
    let (mut is_there, mut sum, mut count) = (vec![false; selected.len()], [0i64; 2], 0);
    scene.away.iter().filter_map(|id| selected.binary_search(id).ok()).for_each(|place| is_there[place] = true);
    for (figure, place) in scene.figures.iter().filter_map(|it| Some((it, selected.binary_search(&it.id).ok()?))) {
        is_there[place] = true;
        sum = [0, 1].map(|axis| sum[axis] + i64::from(figure.at[axis]));
        count += 1;
    }
    let gone: Vec<u32> = selected.iter().zip(is_there).filter(|(_, is_there)| !is_there).map(|(&id, _)| id).collect();
    json!({"of": selected.len(), "gone": gone, "middle": (count > 0).then(|| sum.map(|part| part / count))})
}
