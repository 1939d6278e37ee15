//! Draws a map's waypoints, links, resources and starts.

use phalanx_lockstep::PlayerId;
use phalanx_maps::Map;
use phalanx_nav::{LinkKind, OffMeshLink};

use super::{Canvas, Colour, Point, cell_centre, point_of};

const WHITE: Colour = Colour::hex(0xffffff);
const WAYPOINT: Colour = Colour::hex(0xb03070);
/// The length of a dash, and of the gap after it, in pixels.
const DASH: f64 = 6.0;

pub(crate) fn draw_map_objects(canvas: &mut Canvas, map: &Map) {
    let radius = (8.0 / canvas.scale()).max(1.0);
    for line in map.waypoints() {
        for leg in line.windows(2) {
            canvas.line(cell_centre(leg[0]), cell_centre(leg[1]), 1.5, WAYPOINT);
        }
        for &cell in line {
            canvas.disc(cell_centre(cell), radius * 0.4, WAYPOINT);
        }
    }
    for link in map.links() {
        draw_link(canvas, link);
    }
    let deposits = map.deposits().iter().map(|deposit| (deposit.cell, radius, 0xe69f00));
    for (cell, radius, colour) in deposits.chain(map.starts().iter().map(|&cell| (cell, 2.0 * radius, 0x0072b2))) {
        canvas.disc(cell_centre(cell), radius * 1.2, WHITE);
        canvas.disc(cell_centre(cell), radius, Colour::hex(colour));
    }
}

/// Draws a walkable link as a band of its width, and any other as a dashed line between its ends.
fn draw_link(canvas: &mut Canvas, link: &OffMeshLink) {
    let [from, to] = [link.from, link.to].map(point_of);
    let delta = [to[0] - from[0], to[1] - from[1]];
    let width = link.width.to_f64();
    let scale = canvas.scale();
    // A link is at least a cell long.
    let length = delta[0].hypot(delta[1]);
    let position = |along: f64, aside: f64| -> Point {
        [
            from[0] + (delta[0] * along - delta[1] * aside) / length,
            from[1] + (delta[1] * along + delta[0] * aside) / length,
        ]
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
            canvas.line(position(0.0, aside), position(length, aside), 2.0, colour);
        }
    } else {
        let dash = DASH / scale;
        for number in 0..(length / dash / 2.0).ceil() as u32 {
            let along = f64::from(2 * number) * dash;
            canvas.line(position(along, 0.0), position((along + dash).min(length), 0.0), 2.0, colour);
        }
        for end in [from, to] {
            canvas.disc(end, width / 2.0, colour);
            canvas.disc(end, width / 4.0, WHITE);
        }
    }
    if !link.two_way {
        let tip = length / 2.0;
        let size = (8.0 / scale).max(1.0);
        for aside in [-size, size] {
            canvas.line(position(tip - size, aside), position(tip + size / 2.0, 0.0), 2.5, colour);
        }
    }
}
