//! A [`Header`] as it is stored: the header record, and the optional extension record that follows it.

use bincode::{Decode, Encode};
use phalanx_lockstep::codec::{self, DecodeError};
use phalanx_lockstep::limits::MAX_SETUP_BYTES;
use phalanx_lockstep::{Compressed, DisconnectPolicy, MatchSettings};

use crate::frame::MAX_SMALL_BYTES;
use crate::{Header, Seat};

/// The body of the header record, after the format's version.
#[derive(Encode, Decode)]
pub(crate) struct StoredHeader {
    match_id: String,
    host_key: [u8; 32],
    started_unix_s: u64,
    /// Each seat's name, and whether it was a bot's.
    seats: Vec<(String, bool)>,
    settings: SettingsV1,
    setup: Compressed,
}

impl StoredHeader {
    pub(crate) fn from_header(header: &Header) -> Self {
        Self {
            match_id: header.match_id.clone(),
            host_key: header.host_key,
            started_unix_s: header.started_unix_s,
            seats: header.seats.iter().map(|seat| (seat.name.clone(), seat.bot)).collect(),
            settings: SettingsV1::from(&header.settings),
            setup: Compressed::from_setup(&header.setup),
        }
    }

    /// Decodes a header record's body, with defaults for all that is in an [`HeaderExtension`].
    pub(crate) fn read(body: &[u8]) -> Result<Header, DecodeError> {
        let Self { match_id, host_key, started_unix_s, seats, settings, setup } =
            codec::decode_large::<_, { 2 * MAX_SETUP_BYTES }>(body)?;
        let setup = setup.to_setup()?;
        check_seats(seats.len(), setup.players())?;
        let seats = seats.into_iter().map(|(name, bot)| Seat::new(name, bot)).collect();
        Ok(Header { match_id, host_key, started_unix_s, seats, settings: settings.into(), has_password: false, setup })
    }
}

/// The fields of a header that format 1 has no place for. New ones go at the end, where earlier readers ignore them.
#[derive(PartialEq, Encode, Decode)]
pub(crate) struct HeaderExtension {
    outage_wait_s: u32,
    open_spectating: bool,
    records_team_chat: bool,
    has_password: bool,
    seats: Vec<SeatExtension>,
}

/// The fields of a [`Seat`] that are stored in the [`HeaderExtension`].
#[derive(Clone, Default, PartialEq, Encode, Decode)]
struct SeatExtension {
    is_reserved: bool,
    has_fixed_name: bool,
    entrant: Option<String>,
}

impl HeaderExtension {
    /// Returns the header's extension, or `None` if it would hold only what a reader assumes without one.
    pub(crate) fn from_header(header: &Header) -> Option<Self> {
        let seat = |seat: &Seat| SeatExtension {
            is_reserved: seat.is_reserved,
            has_fixed_name: seat.has_fixed_name,
            entrant: seat.entrant.clone(),
        };
        let extension = Self {
            outage_wait_s: header.settings.outage_wait_s,
            open_spectating: header.settings.open_spectating,
            records_team_chat: header.settings.records_team_chat,
            has_password: header.has_password,
            seats: header.seats.iter().map(seat).collect(),
        };
        let assumed = Self {
            outage_wait_s: ASSUMED_OUTAGE_WAIT_S,
            open_spectating: false,
            records_team_chat: false,
            has_password: false,
            seats: vec![SeatExtension::default(); header.seats.len()],
        };
        (extension != assumed).then_some(extension)
    }

    /// Decodes an extension record's body into `header`.
    pub(crate) fn read_into(header: &mut Header, mut body: &[u8]) -> Result<(), DecodeError> {
        let extension = codec::decode_next::<Self, MAX_SMALL_BYTES>(&mut body)?;
        check_seats(extension.seats.len(), header.seats.len())?;
        header.settings.outage_wait_s = extension.outage_wait_s;
        header.settings.open_spectating = extension.open_spectating;
        header.settings.records_team_chat = extension.records_team_chat;
        header.has_password = extension.has_password;
        for (seat, stored) in header.seats.iter_mut().zip(extension.seats) {
            seat.is_reserved = stored.is_reserved;
            seat.has_fixed_name = stored.has_fixed_name;
            seat.entrant = stored.entrant;
        }
        Ok(())
    }
}

fn check_seats(seats: usize, players: usize) -> Result<(), DecodeError> {
    if seats == players { Ok(()) } else { Err(DecodeError::Malformed(format!("{seats} seats for {players} players"))) }
}

/// The outage wait of a replay without an extension. It is part of the format, so it stays if the default changes.
const ASSUMED_OUTAGE_WAIT_S: u32 = 900;

/// The [`MatchSettings`] that format 1 of replays, and of data folders, stores.
#[derive(Debug, Encode, Decode)]
pub struct SettingsV1 {
    lobby_wait_s: Option<u32>,
    load_deadline_s: u32,
    pauses: u8,
    pause_budget_s: u32,
    grace_s: u32,
    disconnect_policy: DisconnectPolicy,
    replacement_bot: String,
    spectators: u16,
    spectator_delay_s: u32,
    snapshot_interval_s: u32,
    linger_s: u32,
}

impl From<&MatchSettings> for SettingsV1 {
    fn from(settings: &MatchSettings) -> Self {
        Self {
            lobby_wait_s: settings.lobby_wait_s,
            load_deadline_s: settings.load_deadline_s,
            pauses: settings.pauses,
            pause_budget_s: settings.pause_budget_s,
            grace_s: settings.grace_s,
            disconnect_policy: settings.disconnect_policy,
            replacement_bot: settings.replacement_bot.clone(),
            spectators: settings.spectators,
            spectator_delay_s: settings.spectator_delay_s,
            snapshot_interval_s: settings.snapshot_interval_s,
            linger_s: settings.linger_s,
        }
    }
}

impl From<SettingsV1> for MatchSettings {
    fn from(stored: SettingsV1) -> Self {
        let mut settings = Self::default();
        settings.lobby_wait_s = stored.lobby_wait_s;
        settings.load_deadline_s = stored.load_deadline_s;
        settings.pauses = stored.pauses;
        settings.pause_budget_s = stored.pause_budget_s;
        settings.grace_s = stored.grace_s;
        settings.disconnect_policy = stored.disconnect_policy;
        settings.replacement_bot = stored.replacement_bot;
        settings.spectators = stored.spectators;
        settings.spectator_delay_s = stored.spectator_delay_s;
        settings.snapshot_interval_s = stored.snapshot_interval_s;
        settings.linger_s = stored.linger_s;
        settings.outage_wait_s = ASSUMED_OUTAGE_WAIT_S;
        settings.open_spectating = false;
        settings.records_team_chat = false;
        settings
    }
}
