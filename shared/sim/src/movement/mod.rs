//! Movement: orders in, positions out. docs/movement.md describes how it behaves.
//!
//! A step goes `plan` (routes and formations), `walk` (`steer`, the `crowd`, `settle`), `traffic`, `upkeep`, the `links`,
//! and then the units' own `course`s.

mod body;
mod check;
mod course;
mod crowd;
mod formation;
mod group;
mod group_id;
mod invariants;
mod level;
mod links;
mod motion;
mod movers;
mod navigation;
mod orders;
mod outcome;
mod overlay;
mod plan;
mod settle;
mod steer;
mod step;
mod task;
mod traffic;
mod trails;
mod travel;
mod untangle;
mod upkeep;
mod vehicle;
mod walk;

use phalanx_nav::Navigator;

pub use self::body::{Body, BodyError, Pathing, Radius, Speed};
pub(crate) use self::check::check;
pub(crate) use self::course::Courses;
pub use self::crowd::{Crowd, Neighbour};
pub use self::formation::{Formation, FormationError, FormationShape};
pub(crate) use self::invariants::check_invariants;
pub use self::level::Level;
pub use self::motion::{Activity, Motion, MoveOverride};
pub use self::navigation::Navigation;
pub use self::orders::{ActiveOrders, MAX_QUEUED, Orders};
pub use self::outcome::{Endings, MoveResult};
pub(crate) use self::overlay::{add_moods, marks};
pub use self::trails::Trails;
pub(crate) use self::trails::{Wear, wear};
pub use self::travel::{Destination, Travel};
pub use self::vehicle::{Chassis, ChassisError, Vehicle};
use crate::{Blueprint, Phase, fog};

pub(crate) fn build(blueprint: &mut Blueprint, navigator: Navigator) {
    blueprint
        .stored::<navigation::NavigationStore>("navigation", Navigation::new(navigator))
        .resource("groups", group::Groups::default())
        .resource("jams", traffic::Jams::default())
        .resource("signals", traffic::Signals::default())
        .resource("transits", links::Transits::default())
        .stored::<Courses>("courses", Courses::default())
        .stored::<course::Charts>("charts", course::Charts::default())
        .component::<Vehicle>("vehicle")
        .derived(crowd::Fixtures::default())
        .component::<Body>("body")
        .component::<Motion>("motion")
        .component::<orders::Itinerary>("itinerary")
        .derived(Crowd::default())
        .derived(outcome::Notebook::default())
        .derived(traffic::Board::default())
        .derived(Endings::default())
        .systems(Phase::Move, (navigation::rouse, plan::plan, traffic::switch))
        .systems(Phase::Move, (links::lay_decks, vehicle::drive, walk::walk, vehicle::roll))
        .systems(Phase::Move, (traffic::discover, traffic::relieve))
        .systems(Phase::Move, (upkeep::review_groups, upkeep::meet_needs, upkeep::end_orders, upkeep::sweep_groups))
        .systems(Phase::Move, (links::carry, links::let_in, course::draw_lines, fog::refresh, course::scout));
}
