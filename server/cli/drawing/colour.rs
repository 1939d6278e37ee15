//! Colours.

use phalanx_lockstep::PlayerId;
use phalanx_nav::Terrain;

/// An RGB colour with an opacity.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Colour {
    rgb: [u8; 3],
    opacity: f64,
}

impl Colour {
    /// A solid colour, from `0xRRGGBB`.
    pub(crate) const fn hex(hex: u32) -> Self {
        let [_, red, green, blue] = hex.to_be_bytes();
        Self { rgb: [red, green, blue], opacity: 1.0 }
    }

    /// Returns a terrain's colour, which is muted so that what is drawn on it stands out.
    pub(crate) fn of_terrain(terrain: Terrain) -> Self {
        Self::hex(match terrain {
            Terrain::GROUND => 0xeeeae0,
            Terrain::ROAD => 0xdcc79c,
            Terrain::ROUGH => 0xb5c4a0,
            Terrain::WATER => 0x93b7d4,
            Terrain::WALL => 0x45464d,
            _ => 0xc4b3cc,
        })
    }

    /// Returns a player's colour from the colour-blind-safe Okabe-Ito palette. Each further six players are lighter.
    pub(crate) fn of_player(player: PlayerId) -> Self {
        const PALETTE: [u32; 6] = [0x0072b2, 0x009e73, 0x000000, 0xcc79a7, 0x56b4e9, 0xd55e00];
        let round = player.index() / PALETTE.len() % 3;
        let index = player.index() % PALETTE.len();
        Self { rgb: Self::hex(0xffffff).faded(0.3 * round as f64).over(Self::hex(PALETTE[index]).rgb), opacity: 1.0 }
    }

    /// Returns a heat map colour: from pale yellow at 0, through orange, to deep purple at 1. It gets steadily darker,
    /// and so also reads in greyscale.
    pub(crate) fn heat(heat: f64) -> Self {
        const STOPS: [u32; 5] = [0xfff0a0, 0xfdb448, 0xec6a3c, 0xb03070, 0x4a1878];
        let along = heat.clamp(0.0, 1.0) * (STOPS.len() - 1) as f64;
        let below = (along as usize).min(STOPS.len() - 2);
        let rgb = Self::hex(STOPS[below + 1]).faded(along - below as f64).over(Self::hex(STOPS[below]).rgb);
        Self { rgb, opacity: 1.0 }
    }

    /// Returns the colour with its opacity multiplied by `share`.
    pub(crate) const fn faded(self, share: f64) -> Self {
        Self { opacity: self.opacity * share, ..self }
    }

    /// Blends this colour over `under`.
    pub(super) fn over(self, under: [u8; 3]) -> [u8; 3] {
        let mix = |own: u8, under: u8| f64::from(under) + (f64::from(own) - f64::from(under)) * self.opacity;
        std::array::from_fn(|part| mix(self.rgb[part], under[part]).round() as u8)
    }
}
