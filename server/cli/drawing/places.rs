//! What a map has beside its terrain: waypoints, links, resources and starts.

use phalanx_lockstep::PlayerId;
use phalanx_maps::Map;
use phalanx_nav::{LinkKind, OffMeshLink};

use super::{Canvas, Colour, Point, middle, point_of};

const WHITE: Colour = Colour::hex(0xffffff);
const WAYPOINT: Colour = Colour::hex(0xb03070);
/// The length of a dash, and of the gap after it, in pixels.
const DASH: f64 = 6.0;

pub(crate) fn draw_places(canvas: &mut Canvas, map: &Map) {
    let radius = (8.0 / canvas.scale()).max(1.0);
    for line in map.waypoints() {
        line.windows(2).for_each(|leg| canvas.line(middle(leg[0]), middle(leg[1]), 1.5, WAYPOINT));
        line.iter().for_each(|&cell| canvas.disc(middle(cell), radius * 0.4, WAYPOINT));
    }
    map.links().iter().for_each(|link| draw_link(canvas, link));
    let deposits = map.deposits().iter().map(|deposit| (deposit.cell, radius, 0xe69f00));
    for (cell, radius, colour) in deposits.chain(map.starts().iter().map(|&cell| (cell, 2.0 * radius, 0x0072b2))) {
        canvas.disc(middle(cell), radius * 1.2, WHITE);
        canvas.disc(middle(cell), radius, Colour::hex(colour));
    }
}

/// One that is walked is a band of its width. Any other is a dashed line between its mouths.
fn draw_link(canvas: &mut Canvas, link: &OffMeshLink) {
    let [from, to] = [link.from, link.to].map(point_of);
    let (way, width, scale) = ([to[0] - from[0], to[1] - from[1]], link.width.to_f64(), canvas.scale());
    // A link is at least a cell long.
    let length = way[0].hypot(way[1]);
    let place = |along: f64, aside: f64| -> Point {
        [from[0] + (way[0] * along - way[1] * aside) / length, from[1] + (way[1] * along + way[0] * aside) / length]
    };
    let of_kind = Colour::hex(match link.kind {
        LinkKind::Teleporter => 0x7b3fc4,
        LinkKind::Drop => 0xd55e00,
        _ => 0x6b4423,
    });
    let colour = link.owner.map_or(of_kind, |seat| Colour::of_player(PlayerId(seat)));
    if link.kind.is_walked() {
        canvas.line(from, to, width * scale, colour.faded(0.5));
        for aside in [-width / 2.0, width / 2.0] {
            canvas.line(place(0.0, aside), place(length, aside), 2.0, colour);
        }
    } else {
        let dash = DASH / scale;
        for number in 0..(length / dash / 2.0).ceil() as u32 {
            let along = f64::from(2 * number) * dash;
            canvas.line(place(along, 0.0), place((along + dash).min(length), 0.0), 2.0, colour);
        }
        for mouth in [from, to] {
            canvas.disc(mouth, width / 2.0, colour);
            canvas.disc(mouth, width / 4.0, WHITE);
        }
    }
    if !link.two_way {
        let (tip, size) = (length / 2.0, (8.0 / scale).max(1.0));
        for aside in [-size, size] {
            canvas.line(place(tip - size, aside), place(tip + size / 2.0, 0.0), 2.5, colour);
        }
    }
}
