//! The generator of fair maps.
//!
//! One player's sector is drawn as strokes, and every stroke is repeated round the centre, once for each player. With
//! two or four players the sectors are equal cell for cell. With other numbers they are equal but for rounding.

use phalanx_math::{Angle, Fx, Rng, Vec2};
use phalanx_nav::{Cell, Grid, Rect, Terrain};

use crate::{Map, MapError};

/// Each start has this much plain ground round it, inside a wall with gates.
const BASE_RADIUS: i32 = 12;
const BASE_WALL: i32 = 2;
/// How far a start is from the edge of the map.
const INSET: i32 = 16;

impl Map {
    /// A fair map for 2 to 16 players, the same for the same seed on every platform. One player gets a map for two.
    pub fn generate(players: usize, seed: u64) -> Result<Self, MapError> {
        if !(1..=Self::MAX_STARTS).contains(&players) {
            return Err(MapError::Players(players));
        }
        let mut canvas = RadialCanvas::new(players.max(2) as i32);
        let base = canvas.base();
        let mut rng = Rng::stream(seed, canvas.sectors as u64);
        canvas.scatter(&mut rng);
        canvas.divide(base, &mut rng);
        canvas.paint(base, base, Fx::from_int(BASE_RADIUS + BASE_WALL), |_| Terrain::WALL);
        canvas.connect(base, &mut rng);
        canvas.paint(base, base, Fx::from_int(BASE_RADIUS), |_| Terrain::GROUND);
        let starts: Vec<Cell> = (0..canvas.sectors).map(|sector| Cell::of(canvas.to_map(base, sector))).collect();
        canvas.fill_pockets(starts[0]);
        Self::new(&format!("generated:{players}:{seed}"), canvas.grid, starts)
    }
}

/// A terrain grid on which every stroke is repeated in each player's sector. Points are relative to the map's centre.
struct RadialCanvas {
    grid: Grid,
    sectors: i32,
    /// Half the side.
    radius: i32,
}

impl RadialCanvas {
    fn new(sectors: i32) -> Self {
        let radius = if sectors == 2 { 48 } else { 32 + 8 * sectors.max(4) };
        let grid = Grid::new(2 * radius as u32, 2 * radius as u32).expect("a side within the limit");
        let mut canvas = Self { grid, sectors, radius };
        if !canvas.is_square() {
            // The corners would belong to some players and not to others.
            canvas.grid.fill(canvas.grid.bounds(), Terrain::WALL);
            canvas.paint(Vec2::ZERO, Vec2::ZERO, Fx::from_int(radius), |_| Terrain::GROUND);
        }
        canvas
    }

    /// Whether a rotation by one sector leaves the square as it is.
    fn is_square(&self) -> bool {
        4 % self.sectors == 0
    }

    fn base(&self) -> Vec2 {
        let corner = Cell::new(INSET - self.radius, INSET - self.radius).centre();
        if self.is_square() { corner } else { corner.normalized() * (self.radius - INSET) }
    }

    /// Rotates a point by `parts / whole` of a sector. Whole quarter turns are exact.
    fn rotate(&self, point: Vec2, parts: i32, whole: i32) -> Vec2 {
        let quarters = 4 * parts;
        let per_quarter = self.sectors * whole;
        let rotated = point.rotated(Angle::turns(quarters % per_quarter, 4 * per_quarter));
        (0..quarters / per_quarter).fold(rotated, |point, _| point.perpendicular())
    }

    /// Converts a point of the first sector to the matching map position in another.
    fn to_map(&self, point: Vec2, sector: i32) -> Vec2 {
        self.rotate(point, sector, 1) + Vec2::from_ints(self.radius, self.radius)
    }

    /// Changes the terrain within `reach` of a line, in every sector.
    fn paint(&mut self, from: Vec2, to: Vec2, reach: Fx, change: impl Fn(Terrain) -> Terrain) {
        for sector in 0..self.sectors {
            let (from, to) = (self.to_map(from, sector), self.to_map(to, sector));
            let (direction, length) = (to - from).direction_and_length();
            for cell in Rect::spanning(Cell::of(from), Cell::of(to)).grown(reach.ceil() + 1).cells() {
                let along = (cell.centre() - from).dot(direction).to_fx().clamp(Fx::ZERO, length);
                if let Some(old) =
                    self.grid.get(cell).filter(|_| cell.centre().is_within(reach, from + direction * along))
                {
                    self.grid.set(cell, change(old));
                }
            }
        }
    }

    /// Draws rough ground, lakes and rocks, each as a short chain of strokes.
    fn scatter(&mut self, rng: &mut Rng) {
        let count = self.radius * self.radius / (220 * self.sectors) + 1;
        for (terrain, widest) in [(Terrain::ROUGH, 5), (Terrain::WATER, 4), (Terrain::WALL, 3)] {
            for _ in 0..if terrain == Terrain::WATER { (count + 1) / 2 } else { count } {
                let mut from = jitter(rng, self.radius);
                for _ in 0..2 {
                    let to = from + jitter(rng, 6);
                    self.paint(from, to, rng.between(Fx::from_int(2), Fx::from_int(widest)), |old| {
                        if old == Terrain::WALL { old } else { terrain }
                    });
                    from = to;
                }
            }
        }
    }

    /// Draws a ridge or a river between neighbours. The lanes that cut it are the map's choke points.
    fn divide(&mut self, base: Vec2, rng: &mut Rng) {
        let outwards = self.rotate(base, 1, 2).normalized();
        let terrain = if rng.chance(1, 2) { Terrain::WALL } else { Terrain::WATER };
        let bend = outwards * (self.radius * 2 / 3) + jitter(rng, 4);
        for end in [outwards * (self.radius / 3), outwards * (self.radius * 3 / 2)] {
            self.paint(bend, end, Fx::from_int(2), |old| if old == Terrain::WALL { old } else { terrain });
        }
    }

    /// Draws a road from each base to an open centre, and a lane to the next base. The largest unit fits all of them.
    fn connect(&mut self, base: Vec2, rng: &mut Rng) {
        let open = |old| if old == Terrain::WALL || old == Terrain::WATER { Terrain::GROUND } else { old };
        let pass = self.rotate(base, 1, 2) * Fx::ratio(rng.range(80, 95), 100);
        let width = rng.between(Fx::from_int(3), Fx::from_int(4));
        for end in [base, self.rotate(base, 1, 1)] {
            self.paint(pass, end, width, open);
        }
        let bend = base / 2 + jitter(rng, 6);
        let hub = base / 5;
        self.paint(Vec2::ZERO, Vec2::ZERO, hub.length() + Fx::from_int(3), open);
        for end in [base, hub] {
            self.paint(bend, end, Fx::ratio(7, 2), open);
            self.paint(bend, end, Fx::ratio(3, 2), |_| Terrain::ROAD);
        }
    }

    /// Walls up the dry ground that can't be reached from a start.
    fn fill_pockets(&mut self, start: Cell) {
        let is_dry = |terrain| terrain != Terrain::WALL && terrain != Terrain::WATER;
        let mut unreached = self.grid.clone();
        let mut stack = vec![start];
        while let Some(cell) = stack.pop() {
            if unreached.get(cell).is_some_and(is_dry) {
                unreached.set(cell, Terrain::WALL);
                stack.extend([(1, 0), (0, 1), (-1, 0), (0, -1)].map(|(dx, dy)| cell.offset(dx, dy)));
            }
        }
        for cell in unreached.bounds().cells().filter(|&cell| unreached.get(cell).is_some_and(is_dry)) {
            self.grid.set(cell, Terrain::WALL);
        }
    }
}

fn jitter(rng: &mut Rng, most: i32) -> Vec2 {
    let most = Fx::from_int(most);
    Vec2::new(rng.between(-most, most), rng.between(-most, most))
}
