//! The club protocol: who is online, rooms and their lobbies, the quick-match queue, and ratings.
//!
//! A client has one connection to a host's club, beside any that it has to a match. It sends [`ClubRequest`]s. The
//! host's [`ClubSession`] checks each, and sends whatever has changed as a whole, which a [`ClubView`] keeps. So a
//! client that reconnects has nothing to catch up on.

pub mod limits;
mod message;
mod ratings;
mod request;
mod room;
mod session;
mod view;

pub use message::{
    ChatMessage, ClubCatalog, ClubDirectory, ClubHello, ClubPlayer, MatchCredentials, OfferedOption, QueueStatus,
};
pub use ratings::{LeaderboardEntry, PastMatch, PastSeat, Rating, RatingMode, Ratings};
pub use request::ClubRequest;
pub use room::{MatchSetupKey, Member, Occupant, Room, RoomId, RoomPhase, RoomSeat, RoomSettings, RoomSummary};
pub use session::{ClubAction, ClubPolicy, ClubSession, RoomMatch, SavedRooms};
pub use view::{ClubEvent, ClubView};
