//! The built-in map that has every kind of link.
//!
//! Two walled citadels face each other across a gorge. Only the western one's half is described here.

mod canvas;

use phalanx_math::{Fx, Vec2};
use phalanx_nav::{Cell, LinkKind, OffMeshLink, Size, Terrain};

use self::canvas::{MirroredCanvas, Point, SIDE, mirrored};
use crate::{Deposit, Map, MapError};

pub(crate) const NAME: &str = "citadel";

const START: Cell = Cell::new(19, 63);
const COURTYARD: Point = (20, 64);
/// Three at home, two in the lowland, and one at the end of the blind canyon.
const DEPOSITS: [Point; 6] = [(10, 58), (9, 64), (10, 70), (13, 98), (18, 103), (47, 11)];

/// From the middle of the map to its northern edge.
const RIVER: [Point; 8] = [(64, 64), (69, 46), (71, 38), (70, 30), (66, 22), (62, 14), (62, 6), (65, -2)];
/// Out of the open archway, along the gorge under the bridge, and over the southern ford to the other's highway.
const HIGHWAY: [Point; 12] = [
    (20, 54),
    (20, 42),
    (26, 35),
    (40, 32),
    (54, 32),
    (63, 38),
    (62, 45),
    (52, 80),
    (50, 92),
    (52, 101),
    (61, 104),
    (73, 95),
];
/// From the highway to the lowland's deposits.
const LANE: [Point; 4] = [(50, 92), (41, 93), (30, 97), (22, 97)];

pub(crate) fn map() -> Result<Map, MapError> {
    let mut canvas = MirroredCanvas::new();
    draw_wilderness(&mut canvas);
    draw_gorge(&mut canvas);
    citadel(&mut canvas);
    draw_roads(&mut canvas);
    let cell = |&(x, y): &Point| Cell::new(x, y);
    let deposits = DEPOSITS.iter().map(cell).flat_map(|cell| [cell, mirrored(cell)]);
    let lines = [&HIGHWAY[..], &LANE].map(|line| Vec::from_iter(line.iter().map(cell)));
    let lines = lines.into_iter().flat_map(|line| [line.clone(), line.into_iter().map(mirrored).collect()]);
    Map::new(NAME, canvas.0, vec![START, mirrored(START)])?
        .with_deposits(deposits.map(Deposit::new).collect())?
        .with_links(links())?
        .with_waypoints(lines.collect())
}

fn draw_wilderness(canvas: &mut MirroredCanvas) {
    canvas.rugged_line(Terrain::ROUGH, 9, &[(36, 44), (45, 42), (50, 44)]);
    canvas.rugged_line(Terrain::ROUGH, 10, &[(8, 40), (7, 33)]);
    canvas.rugged_line(Terrain::ROUGH, 9, &[(46, 24), (56, 22), (56, 16)]);
    canvas.rugged_line(Terrain::ROUGH, 8, &[(30, 87), (35, 86)]);
    canvas.rugged_line(Terrain::ROUGH, 18, &[(14, 117), (26, 114)]);
    canvas.rugged_line(Terrain::WATER, 9, &[(13, 117), (20, 116), (25, 113)]);
    canvas.rugged_line(Terrain::ROUGH, 9, &[(50, 119), (57, 116)]);
    canvas.rugged_line(Terrain::WALL, 6, &[(34, 104), (38, 102)]);
    // The mountains round the map.
    canvas.rugged_line(Terrain::WALL, 6, &[(SIDE, 0), (0, 0), (0, SIDE)]);
    canvas.rugged_line(Terrain::WALL, 20, &[(0, 12), (4, 3), (14, 0)]);
    canvas.rugged_line(Terrain::WALL, 10, &[(0, 50), (2, 55), (0, 62), (0, 82), (2, 88)]);
    canvas.rugged_line(Terrain::WALL, 12, &[(34, 128), (44, 127)]);
    // The blind canyon.
    canvas.rugged_line(Terrain::WALL, 20, &[(30, 6), (33, 14), (47, 10), (46, 4), (52, -2)]);
    canvas.rugged_line(Terrain::GROUND, 7, &[(22, 22), (28, 15), (35, 15), (43, 11)]);
    canvas.line(Terrain::GROUND, 11, &[(46, 11)]);
    // The ridge that the drop leads down from.
    canvas.rugged_line(Terrain::WALL, 6, &[(30, 77), (40, 79), (49, 78)]);
}

fn draw_gorge(canvas: &mut MirroredCanvas) {
    canvas.rugged_line(Terrain::WALL, 25, &[(64, 64), (68, 49)]);
    canvas.line(Terrain::GROUND, 18, &RIVER[..4]);
    canvas.rugged_line(Terrain::WATER, 5, &RIVER);
    canvas.line(Terrain::WATER, 4, &RIVER);
    // The ford.
    canvas.line(Terrain::ROUGH, 9, &[(63, 26), (67, 24), (72, 25)]);
}

fn citadel(canvas: &mut MirroredCanvas) {
    canvas.line(Terrain::WALL, 35, &[COURTYARD]);
    // Towers, in pairs beside the archway and the gate, and at the corners.
    for tower in [(13, 48), (27, 48), (36, 58), (36, 70), (7, 52), (7, 76), (14, 80), (26, 80)] {
        canvas.line(Terrain::WALL, 6, &[tower]);
    }
    canvas.line(Terrain::GROUND, 30, &[COURTYARD]);
    canvas.line(Terrain::GROUND, 8, &[(20, 52), (20, 44)]);
}

fn draw_roads(canvas: &mut MirroredCanvas) {
    // The ford stays rough, so the highway is drawn in two parts.
    for road in [&HIGHWAY[..10], &[(52, 101), (54, 102)], &[(54, 32), (60, 28)], &LANE] {
        canvas.line(Terrain::ROAD, 3, road);
    }
    // To the gate, and on from it to the bridge.
    for road in [&[(28, 64), (33, 64)][..], &[(40, 64), (43, 64), (48, 60)]] {
        canvas.line(Terrain::ROAD, 4, road);
    }
    // From the bridge to the teleporter.
    canvas.line(Terrain::ROAD, 2, &[(46, 61), (42, 53), (32, 42), (26, 35), (14, 27)]);
    for pad in [(13, 26), (42, 112)] {
        canvas.line(Terrain::ROAD, 7, &[pad]);
    }
}

fn links() -> Vec<OffMeshLink> {
    // A quarter of a cell from a corner, no size of unit has two nodes that are equally near. Such a tie would be
    // broken the same way for both players, and so unfairly.
    let place = |(x, y): Point| Vec2::from_ints(x, y) + Vec2::new(Fx::ratio(1, 4), Fx::ratio(1, 4));
    let rotated = |place: Vec2| Vec2::from_ints(SIDE, SIDE) - place;
    let mut bridge = OffMeshLink::new("bridge", LinkKind::Bridge, place((48, 59)), rotated(place((48, 59))));
    bridge.width = Fx::from_int(6);
    let mut links = vec![bridge];
    for (kind, from, to) in [
        (LinkKind::Gate, (32, 64), (40, 64)),
        (LinkKind::Tunnel, (20, 75), (20, 88)),
        (LinkKind::Drop, (42, 72), (42, 86)),
        (LinkKind::Teleporter, (13, 26), (42, 112)),
    ] {
        let ends = [from, to].map(place);
        for (seat, side, [from, to]) in [(0, "west", ends), (1, "east", ends.map(rotated))] {
            let mut link = OffMeshLink::new(&format!("{side} {}", kind.name()), kind, from, to);
            match kind {
                LinkKind::Gate => {
                    link.owner = Some(seat);
                    link.width = Fx::from_int(4);
                }
                LinkKind::Tunnel => link.largest = Size::Small,
                _ => {}
            }
            links.push(link);
        }
    }
    links
}
