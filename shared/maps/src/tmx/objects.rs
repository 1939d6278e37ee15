//! From objects to starts and deposits.
#![allow(clippy::float_arithmetic, reason = "Tiled places objects in pixels; a match only ever sees the cells")]

use std::num::NonZeroU32;

use phalanx_nav::{Cell, Rect};
use tiled::{Object, ObjectShape, Orientation, PropertyValue};

use super::{Placed, property};
use crate::{Deposit, Map};

pub(super) fn sum(a: [f32; 2], b: [f32; 2]) -> [f32; 2] {
    [a[0] + b[0], a[1] + b[1]]
}

/// The starts in the order of their players, and the deposits. An error comes with the id of its object.
pub(super) fn find(
    map: &tiled::Map,
    layers: &[Placed],
    origin: Cell,
    bounds: Rect,
) -> Result<(Vec<Cell>, Vec<Deposit>), (u32, String)> {
    let (mut starts, mut deposits) = (Vec::new(), Vec::new());
    for placed in layers {
        for object in placed.layer.as_object_layer().iter().flat_map(|layer| layer.objects()) {
            let Some(role) = ["start", "resource"].into_iter().find(|role| is(&object, role)) else { continue };
            let fault = |cause: String| (object.id(), cause);
            let [x, y] = middle(map, &object, placed.offset).map(|part| part.floor().clamp(-1e8, 1e8) as i32);
            let cell = Cell::new(x - origin.x, y - origin.y);
            if !bounds.contains(cell) {
                return Err(fault(format!(
                    "the {role} at {cell} is outside the map, which is {} by {} cells",
                    bounds.width, bounds.height
                )));
            }
            if role == "resource" {
                let empty =
                    || fault("a resource's \"amount\" must be above 0; leave it out for the game's own".to_owned());
                let amount = whole(&object, "amount").map_err(fault)?.map(|it| NonZeroU32::new(it).ok_or_else(empty));
                deposits.push(Deposit { cell, amount: amount.transpose()? });
            } else if starts.len() == Map::MAX_STARTS {
                return Err(fault(format!("a map has at most {} starts", Map::MAX_STARTS)));
            } else {
                starts.push((whole(&object, "player").map_err(fault)?.unwrap_or(u32::MAX), cell));
            }
        }
    }
    starts.sort_by_key(|&(player, _)| player);
    Ok((starts.into_iter().map(|(_, cell)| cell).collect(), deposits))
}

/// Whether an object's class, its tile's class or its name is a role. A number may follow, as in "Start 2".
fn is(object: &Object, role: &str) -> bool {
    let of_tile = object.get_tile().and_then(|tile| Some(tile.get_tile()?.user_type.clone())).unwrap_or_default();
    let is_role = |name: &str| {
        name.trim_end_matches(|c: char| c.is_ascii_digit() || " _-#".contains(c)).trim().eq_ignore_ascii_case(role)
    };
    [&object.user_type, &of_tile, &object.name].into_iter().any(|name| is_role(name))
}

/// In tiles.
fn middle(map: &tiled::Map, object: &Object, offset: [f32; 2]) -> [f32; 2] {
    let is_isometric = map.orientation == Orientation::Isometric;
    let (x, y) = match object.shape {
        // An image stands on its place: with its corner on an orthogonal map, and with its foot on an isometric one.
        ObjectShape::Rect { .. } if object.get_tile().is_some() && is_isometric => (-map_half(map), -map_half(map)),
        ObjectShape::Rect { width, height } if object.get_tile().is_some() => (width / 2.0, -height / 2.0),
        ObjectShape::Rect { width, height }
        | ObjectShape::Ellipse { width, height }
        | ObjectShape::Capsule { width, height } => (width / 2.0, height / 2.0),
        _ => (0.0, 0.0),
    };
    let (sine, cosine) = object.rotation.to_radians().sin_cos();
    let at = [object.x + x * cosine - y * sine, object.y + x * sine + y * cosine];
    let (width, height) = (map.tile_width.max(1) as f32, map.tile_height.max(1) as f32);
    let (right, down) = (offset[0] / width, offset[1] / height);
    // On an isometric map, places count in tile heights along both axes, but a layer's offset is on the screen.
    if is_isometric {
        sum(at.map(|part| part / height), [down + right, down - right])
    } else {
        sum([at[0] / width, at[1] / height], [right, down])
    }
}

fn map_half(map: &tiled::Map) -> f32 {
    map.tile_height as f32 / 2.0
}

fn whole(object: &Object, key: &str) -> Result<Option<u32>, String> {
    let number = match property(&object.properties, key) {
        None => return Ok(None),
        Some(PropertyValue::IntValue(value)) => u32::try_from(*value).ok(),
        Some(PropertyValue::FloatValue(value)) => {
            (value.fract() == 0.0 && (0.0..4e9).contains(value)).then_some(*value as u32)
        }
        Some(PropertyValue::StringValue(value)) => value.trim().parse().ok(),
        Some(_) => None,
    };
    number.map(Some).ok_or_else(|| format!("the property {key:?} must be a whole number, and not below 0"))
}
