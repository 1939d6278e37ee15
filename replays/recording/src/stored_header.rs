//! A [`Header`] as it is stored: the fields of format 1, and then those that format 2 adds.

use bincode::{Decode, Encode};
use phalanx_lockstep::codec::{self, DecodeError};
use phalanx_lockstep::limits::MAX_SETUP_BYTES;
use phalanx_lockstep::{BuildFingerprint, Compressed, DisconnectPolicy, MatchSettings, PlayerKey};

use crate::{FORMAT_VERSION, Header, Seat};

const MAX_HEADER_BYTES: usize = 2 * MAX_SETUP_BYTES;

/// The fields of format 1.
#[derive(Encode, Decode)]
struct HeaderV1 {
    match_id: String,
    host_key: [u8; 32],
    started_unix_s: u64,
    /// Each seat's name, and whether it was a bot's.
    seats: Vec<(String, bool)>,
    settings: SettingsV1,
    setup: Compressed,
}

/// The fields that format 2 adds.
#[derive(Encode, Decode)]
struct HeaderV2 {
    build: Option<BuildFingerprint>,
    outage_wait_s: u32,
    open_spectating: bool,
    records_team_chat: bool,
    is_rated: bool,
    has_password: bool,
    seats: Vec<SeatV2>,
}

/// The fields of a [`Seat`] that format 2 adds.
#[derive(Encode, Decode)]
struct SeatV2 {
    is_reserved: bool,
    has_fixed_name: bool,
    entrant: Option<String>,
    key: Option<PlayerKey>,
    colour: Option<u8>,
}

/// The body of a header record.
pub(crate) fn stored_header(header: &Header) -> impl Encode {
    let first = HeaderV1 {
        match_id: header.match_id.clone(),
        host_key: header.host_key,
        started_unix_s: header.started_unix_s,
        seats: header.seats.iter().map(|seat| (seat.name.clone(), seat.bot)).collect(),
        settings: SettingsV1::from(&header.settings),
        setup: Compressed::from_setup(&header.setup),
    };
    let seat = |seat: &Seat| SeatV2 {
        is_reserved: seat.is_reserved,
        has_fixed_name: seat.has_fixed_name,
        entrant: seat.entrant.clone(),
        key: seat.key,
        colour: seat.colour,
    };
    let second = HeaderV2 {
        build: header.build,
        outage_wait_s: header.settings.outage_wait_s,
        open_spectating: header.settings.open_spectating,
        records_team_chat: header.settings.records_team_chat,
        is_rated: header.settings.is_rated,
        has_password: header.has_password,
        seats: header.seats.iter().map(seat).collect(),
    };
    (FORMAT_VERSION, first, second)
}

/// Decodes what follows the format's version in a header record.
pub(crate) fn read_header(format: u16, body: &[u8]) -> Result<Header, DecodeError> {
    if format == 1 {
        return codec::decode_large::<HeaderV1, MAX_HEADER_BYTES>(body)?.into_header();
    }
    let (first, second) = codec::decode_large::<(HeaderV1, HeaderV2), MAX_HEADER_BYTES>(body)?;
    let mut header = Header { format, build: second.build, has_password: second.has_password, ..first.into_header()? };
    check_seats(second.seats.len(), header.seats.len())?;
    header.settings.outage_wait_s = second.outage_wait_s;
    header.settings.open_spectating = second.open_spectating;
    header.settings.records_team_chat = second.records_team_chat;
    header.settings.is_rated = second.is_rated;
    for (seat, stored) in header.seats.iter_mut().zip(second.seats) {
        seat.is_reserved = stored.is_reserved;
        seat.has_fixed_name = stored.has_fixed_name;
        seat.entrant = stored.entrant;
        seat.key = stored.key;
        seat.colour = stored.colour;
    }
    Ok(header)
}

impl HeaderV1 {
    fn into_header(self) -> Result<Header, DecodeError> {
        let Self { match_id, host_key, started_unix_s, seats, settings, setup } = self;
        let setup = setup.to_setup()?;
        check_seats(seats.len(), setup.players())?;
        let seats = seats.into_iter().map(|(name, bot)| Seat::new(name, bot)).collect();
        Ok(Header {
            match_id,
            host_key,
            started_unix_s,
            seats,
            settings: settings.into(),
            format: 1,
            ..Header::new(setup)
        })
    }
}

fn check_seats(seats: usize, players: usize) -> Result<(), DecodeError> {
    if seats == players { Ok(()) } else { Err(DecodeError::Malformed(format!("{seats} seats for {players} players"))) }
}

/// The outage wait of a replay in format 1. It is part of the format, so it stays if the default changes.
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
