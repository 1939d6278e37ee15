//! A club's session with four players, whose frames are the input. All that it sends has to be readable.

use std::net::IpAddr;
use std::time::{Duration, Instant};

use phalanx_lockstep::PlayerKey;
use phalanx_protocol::club::{
    ClubAction, ClubCatalog, ClubHello, ClubPolicy, ClubSession, ClubView, RoomMatch, RoomSettings,
};
use phalanx_protocol::{GameBuild, IdentityProof, MatchId, MatchManifest, PeerId, PeerIdentity};

const PLAYERS: usize = 4;

pub(crate) fn run(mut data: &[u8]) {
    let build = GameBuild { game: "tally".to_owned(), version: 1, fingerprint: None };
    let names = || vec!["a".to_owned()];
    let policy = ClubPolicy {
        build: build.clone(),
        offer: ClubCatalog {
            has_rooms: true,
            maps: names(),
            rules: names(),
            strategies: names(),
            seat_options: vec![],
        },
        settings: RoomSettings::new(&MatchManifest::open(2).settings),
        password: None,
        max_rooms: 3,
        max_rooms_per_address: 3,
    };
    let mut now = Instant::now();
    let mut session = ClubSession::new(policy, now);
    let mut peers = [PeerId(0); PLAYERS];
    let mut connections = 0;
    let match_id = MatchId::from_number(1);
    while let [kind, length, rest @ ..] = data {
        let message;
        (message, data) = rest.split_at(rest.len().min((*length).into()));
        let player = usize::from(*kind) % PLAYERS;
        match usize::from(*kind) / PLAYERS % 8 {
            0 => {
                session.handle_disconnected(now, peers[player]);
                connections += 1;
                peers[player] = PeerId(connections);
                let name = format!("player {player}");
                let hello = ClubHello { build: build.clone(), name, proof: IdentityProof::Guest, password: None };
                let identity = PeerIdentity { key: Some(PlayerKey([player as u8; 32])), ..PeerIdentity::default() };
                session.handle_hello(now, peers[player], IpAddr::from([127, 0, 0, 1]).into(), &hello, &identity);
            }
            1 => session.handle_disconnected(now, peers[player]),
            2 => now += Duration::from_secs((*length).into()),
            3 => session.handle_match_ended(now, &match_id, None),
            4 => drop((ClubHello::from_frame(message), ClubView::default().handle_frame(message))),
            _ => session.handle_frame(now, peers[player], message),
        }
        session.advance(now);
        while let Some(action) = session.poll_action() {
            match action {
                ClubAction::Send(_, frame) => drop(ClubView::default().handle_frame(&frame[4..]).unwrap()),
                ClubAction::CheckSetup(setup) => session.handle_setup_checked(setup, Ok(None)),
                ClubAction::OpenMatch(room) => {
                    let opened = RoomMatch { id: match_id.clone(), tokens: Default::default(), spectator_key: None };
                    session.handle_match_opened(now, room.id, Ok(opened));
                }
                _ => {}
            }
        }
    }
}
