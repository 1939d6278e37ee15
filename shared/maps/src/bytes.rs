//! The compact binary encoding in which a map is sent and stored.
//!
//! After the tag come the width and the height, the name and the starts, each behind a count of one byte, and then
//! runs of terrain, row by row. A run's byte has the kind in its low five bits and the length in its high three. Where
//! those are zero, the length follows in two bytes. All these numbers are little-endian.
//! The rest is in the [codec]'s encoding: the lists of deposits, links and waypoints, and then the objects and the
//! map's properties. Each of these two parts is left out if it and all that follows is empty.

use std::num::NonZeroU32;

use phalanx_lockstep::codec;
use phalanx_nav::{Cell, Grid, OffMeshLink, Terrain};

use crate::{Deposit, Map, MapError};

const TAG: &[u8] = b"PXM1";
/// The decoding limit for deposits, links and waypoints: several times what their own limits come to.
const MAX_FEATURES_BYTES: usize = 1 << 20;
/// The decoding limit for objects. It allows for [`Map::MAX_OBJECT_BYTES`] as the decoder counts memory.
const MAX_OBJECTS_CLAIM_BYTES: usize = 2 * Map::MAX_OBJECT_BYTES;
const KIND_BITS: u32 = Terrain::KINDS.ilog2();
const SHORT_RUN: usize = u8::MAX as usize >> KIND_BITS;

type Features = (Vec<(Cell, Option<NonZeroU32>)>, Vec<OffMeshLink>, Vec<Vec<Cell>>);

impl Map {
    /// Returns the map's canonical encoding. It takes at most a byte a cell, and usually a small part of that.
    pub fn to_bytes(&self) -> Vec<u8> {
        let pair = |a: u32, b: u32| [a as u16, b as u16].into_iter().flat_map(u16::to_le_bytes);
        let mut bytes = TAG.to_vec();
        bytes.extend(pair(self.width(), self.height()));
        bytes.push(self.name().len() as u8);
        bytes.extend(self.name().bytes());
        bytes.push(self.starts().len() as u8);
        bytes.extend(self.starts().iter().flat_map(|start| pair(start.x as u32, start.y as u32)));
        for run in self.grid().cells().chunk_by(|a, b| a == b).flat_map(|run| run.chunks(u16::MAX.into())) {
            if run.len() <= SHORT_RUN {
                bytes.push((run.len() as u8) << KIND_BITS | run[0].index());
            } else {
                bytes.push(run[0].index());
                bytes.extend((run.len() as u16).to_le_bytes());
            }
        }
        let deposits = Vec::from_iter(self.deposits().iter().map(|deposit| (deposit.cell, deposit.amount)));
        let has_objects = !self.objects().is_empty() || !self.properties().is_empty();
        if has_objects || deposits.len() + self.links().len() + self.waypoints().len() > 0 {
            bytes.extend(codec::encode(&(deposits, self.links(), self.waypoints())));
        }
        if has_objects {
            bytes.extend(codec::encode(&(self.objects(), self.properties())));
        }
        bytes
    }

    /// Decodes and validates untrusted bytes. The inverse of [`Self::to_bytes`].
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, MapError> {
        let mut reader = ByteReader(bytes.strip_prefix(TAG).ok_or_else(|| invalid("its data is not an encoded map"))?);
        let (width, height) = (reader.read_u16()?.into(), reader.read_u16()?.into());
        let area = Grid::checked_area(width, height).map_err(invalid)?;
        let length = reader.byte()?;
        let name = String::from_utf8_lossy(reader.take(length.into())?);
        let starts = (0..reader.byte()?).map(|_| Ok(Cell::new(reader.read_u16()?.into(), reader.read_u16()?.into())));
        let starts = starts.collect::<Result<_, MapError>>()?;
        let mut cells = Vec::new();
        while cells.len() < area {
            let run = reader.byte()?;
            let length = if run >> KIND_BITS == 0 { reader.read_u16()? } else { (run >> KIND_BITS).into() };
            let kind = Terrain::from_index(run % Terrain::KINDS as u8).unwrap_or_default();
            cells.resize(cells.len() + usize::from(length), kind);
        }
        let map = Self::new(&name, Grid::from_cells(width, height, cells).map_err(invalid)?, starts)?;
        let (deposits, links, waypoints) = match reader.0 {
            [] => Features::default(),
            _ => codec::decode_next::<_, MAX_FEATURES_BYTES>(&mut reader.0).map_err(invalid)?,
        };
        let (objects, properties) = match reader.0 {
            [] => Default::default(),
            rest => codec::decode_large::<_, MAX_OBJECTS_CLAIM_BYTES>(rest).map_err(invalid)?,
        };
        let deposits = deposits.into_iter().map(|(cell, amount)| Deposit { cell, amount }).collect();
        let map = map.with_deposits(deposits)?.with_links(links)?.with_waypoints(waypoints)?;
        let map = map.with_objects(objects, properties)?;
        if map.to_bytes() == bytes { Ok(map) } else { Err(invalid("its data is not in the canonical form")) }
    }
}

fn invalid(cause: impl ToString) -> MapError {
    MapError::Invalid(cause.to_string())
}

struct ByteReader<'a>(&'a [u8]);

impl<'a> ByteReader<'a> {
    fn take(&mut self, length: usize) -> Result<&'a [u8], MapError> {
        self.0.split_off(..length).ok_or_else(|| invalid("its data ends too early"))
    }

    fn byte(&mut self) -> Result<u8, MapError> {
        Ok(self.take(1)?[0])
    }

    fn read_u16(&mut self) -> Result<u16, MapError> {
        Ok(u16::from_le_bytes([self.byte()?, self.byte()?]))
    }
}
