//! Optional features of the engine, which a game has to turn on.

use crate::blueprint::Phase;
use crate::movement::{Trails, UnitPaths, update_trails};
use crate::{Blueprint, Fog, Navigation, TrailRules};

impl Blueprint {
    /// Turns on fog of war, which hides from each team whatever is outside the [`Sight`](crate::Sight) of its units.
    ///
    /// A team's routes then go by the map as it [last saw it](Navigation::known_to).
    pub fn fog(&mut self) -> &mut Self {
        let fog = Fog::new(self.world.resource::<Navigation>().bounds(), self.world.resource());
        self.world.insert_resource(fog);
        self.world.resource_mut::<Navigation>().add_known_maps();
        self
    }

    /// Turns on scouting: units with [`Pathing::Scout`](crate::Pathing::Scout) take the ground that their team has
    /// never seen through the [fog](Self::fog) for plain. Others know the original map.
    pub fn scouting(&mut self) -> &mut Self {
        self.world.resource_mut::<UnitPaths>().has_scouts = true;
        self
    }

    /// Turns on trails: ground gets cheaper where many units walk.
    pub fn trails(&mut self, rules: TrailRules) -> &mut Self {
        self.stored::<Trails>("trails", Trails::new(rules)).systems(Phase::Move, update_trails)
    }
}
