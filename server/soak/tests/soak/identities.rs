//! Keys, names, join tickets, bans and mutes.

use std::time::SystemTime;

use jsonwebtoken::{EncodingKey, Header};
use phalanx_client::club::ClubRequest;
use phalanx_client::{ClientError, Dialer, DisconnectCode, DisconnectReason, Event, Identity, Request};
use phalanx_host::{Sanction, SanctionTarget, SeatConfig, SeatToken, TicketKeys};
use phalanx_lockstep::Audience;
use phalanx_lockstep::testing::Tally;
use phalanx_protocol::club::ClubHello;
use phalanx_protocol::{ChannelBinding, GameBuild};
use phalanx_soak::SimulatedNetwork;
use quinn::ConnectionError;
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::club_harness::{ask, grant, identity, key, restart_club, settle, start_club, with_club};
use crate::harness::{Harness, connect, connect_raw, finish, match_config, poll_to_tick, seconds, spawn_bot};

#[tokio::test(start_paused = true)]
async fn a_name_and_its_look_alikes_stay_with_the_first_key_until_an_admin_rebinds_it() {
    let (harness, data) = start_club().await;
    drop(harness.enter_as(1, identity(1), "alice").await.unwrap());
    let harness = restart_club(&harness.kill().await, data.path()).await;
    // Cyrillic, another case, a capital I, an invisible space, and full-width letters.
    for stolen in ["alice", "\u{430}lice", "ALICE", "aIice", "ali\u{200b}ce", " alice ", "ａｌｉｃｅ"] {
        let refusal = harness.enter_as(2, identity(2), stolen).await.unwrap_err();
        assert!(
            refusal.kind == DisconnectCode::Name && refusal.reason.contains("another player"),
            "{stolen}: {refusal}"
        );
    }
    let returning = harness.enter_as(1, identity(1), "").await.unwrap();
    assert_eq!(returning.view().me.as_ref().unwrap().name, "alice");

    assert_eq!(harness.host.admin_handle().rebind_name("alice", Some(key(2))).await.unwrap(), Some(key(1)));
    harness.enter_as(2, identity(2), "alice").await.unwrap();
    assert_eq!(harness.enter_as(1, identity(1), "alice").await.unwrap_err().kind, DisconnectCode::Name);
}

#[tokio::test(start_paused = true)]
async fn a_match_refuses_a_stolen_name_marks_a_guest_and_records_the_keys() {
    let (harness, _data) = start_club().await;
    let mut hosted = harness.open("m", 20).await.unwrap();
    let join = |number, identity| {
        let mut config = harness.config(number, hosted.url());
        (config.name, config.identity) = ("alice".to_owned(), identity);
        spawn_bot(connect(Tally::default(), config), "steady")
    };
    let _alice = join(1, identity(1));
    tokio::time::sleep(seconds(1)).await;
    let thief = join(2, identity(2)).await.unwrap().1;
    assert!(
        matches!(thief, Err(ClientError::Disconnected(DisconnectReason { kind: DisconnectCode::Name, .. }))),
        "{thief:?}"
    );
    let _guest = join(3, Identity::Guest);
    let players = finish(&mut hosted).await.0.players;
    assert_eq!(
        Vec::from_iter(players.iter().map(|it| (&*it.name, it.key))),
        [("alice", Some(key(1))), ("alice (guest)", None)]
    );
}

#[tokio::test(start_paused = true)]
async fn a_proof_is_good_only_on_the_connection_that_it_was_made_for() {
    let (harness, _data) = start_club().await;
    let mut dialer = Dialer::new(harness.host.url().clone(), harness.network.client(1)).unwrap();
    let connection = dialer.dial(Instant::now() + seconds(10)).await.unwrap();
    let mut binding = ChannelBinding([0; 32]);
    connection.export_keying_material(&mut binding.0, ChannelBinding::TLS_LABEL, b"").unwrap();
    let proof = identity(1).proof_for(&binding);
    let hello = ClubHello { build: GameBuild::of(&Tally::default()), name: "alice".to_owned(), proof, password: None }
        .to_bytes();

    let url = harness.host.url().join_url("any".parse().unwrap());
    let (replaying, _send, _receive) = connect_raw(&harness, 2, &url, &hello).await;
    let ConnectionError::ApplicationClosed(close) = replaying.closed().await else {
        panic!("it is not closed by the host")
    };
    let refusal = DisconnectReason::from_close(close.error_code.into_inner(), &close.reason);
    assert_eq!(
        (refusal.kind, &*refusal.reason),
        (DisconnectCode::Identity, "the proof of your key was not made for this connection")
    );
    assert_eq!(harness.host.admin_handle().find_name("alice"), None);

    let (mut send, mut receive) = connection.open_bi().await.unwrap();
    send.write_all(&hello).await.unwrap();
    receive.read_exact(&mut [0; 4]).await.unwrap();
    assert_eq!(harness.host.admin_handle().find_name("alice").unwrap().key, key(1));
}

#[tokio::test(start_paused = true)]
async fn a_host_with_ticket_keys_takes_only_a_current_ticket_that_its_backend_made_for_it() {
    let data = tempfile::tempdir().unwrap();
    let jwks = json!({"keys": [{"kty": "oct", "k": "A".repeat(43)}]}).to_string();
    let network = SimulatedNetwork::new(1);
    let harness = Harness::start_with(&network, data.path(), |config| {
        with_club(config);
        config.ticket_keys = Some(TicketKeys::from_jwks(&jwks).unwrap());
    });
    let harness = harness.await.unwrap();
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let ticket = |secret: u8, claim: &str, value: Value| {
        let mut claims =
            json!({"sub": "account 7", "name": "Ada", "aud": harness.host.fingerprint().to_string(), "exp": now + 600});
        claims[claim] = value;
        let token = jsonwebtoken::encode(&Header::default(), &claims, &EncodingKey::from_secret(&[secret; 32]));
        Identity::Ticket(token.unwrap().parse().unwrap())
    };
    for (identity, reason) in [
        (ticket(0, "exp", json!(now - 60)), "the ticket has expired"),
        (ticket(0, "exp", json!(now + 86_400)), "the ticket lasts for over an hour"),
        (ticket(0, "nbf", json!(now + 500)), "the ticket is not valid yet"),
        (ticket(0, "aud", json!("another")), "the ticket is for another host"),
        (ticket(0, "sub", json!(null)), "the ticket is not a JWT with the claims sub, name, aud and exp"),
        (ticket(1, "iss", json!("a stranger")), "the ticket is not signed with any key that this host trusts"),
        (identity(1), "this host needs a join ticket"),
    ] {
        let refusal = harness.enter_as(1, identity, "Ada").await.unwrap_err();
        assert_eq!((refusal.kind, &*refusal.reason), (DisconnectCode::Identity, reason));
    }
    let mut config = match_config(2, 20);
    config.seats[0] = SeatConfig::Reserved(SeatToken([1; 16]));
    (config.labels[0].name, config.labels[0].is_name_fixed) = ("Ada".to_owned(), true);
    let mut config = harness.config(2, harness.host.open(config).await.unwrap().url());
    (config.token, config.identity) = (Some(SeatToken([1; 16])), ticket(0, "exp", json!(now - 60)));
    let refusal = connect(Tally::default(), config).next_event().await.unwrap_err();
    assert!(
        refusal.to_string().contains("the ticket has expired"),
        "a seat's token stands in for no ticket: {refusal}"
    );

    let admitted = harness.enter_as(1, ticket(0, "iss", json!("the studio")), "somebody else").await.unwrap();
    let me = admitted.view().me.as_ref().unwrap();
    assert_eq!((me.key, &*me.name), (TicketKeys::key_of_account("account 7"), "Ada"));
}

#[tokio::test(start_paused = true)]
async fn a_ban_or_a_mute_of_a_key_lasts_and_spares_the_others_behind_its_router() {
    let (harness, data) = start_club().await;
    let [mut banned, mut muted, mut other] = harness.room_of([1, 2, 3]).await;
    let admin_handle = harness.host.admin_handle();
    admin_handle.impose(Sanction::Ban, SanctionTarget::Key(key(1)), "cheating").await.unwrap();
    admin_handle.impose(Sanction::Mute, SanctionTarget::Key(key(2)), "").await.unwrap();
    assert!(settle(&mut banned).await.unwrap_err().reason.contains("cheating"));
    let chat = ClubRequest::Chat { text: "hello".to_owned() };
    assert!(ask(&mut muted, chat.clone()).await.unwrap().contains("muted"));
    grant(&mut other, chat.clone()).await;

    drop((admin_handle, muted, other));
    let harness = restart_club(&harness.kill().await, data.path()).await;
    assert_eq!(harness.enter_as(9, identity(1), "new name").await.unwrap_err().kind, DisconnectCode::Kicked);
    let mut muted = harness.enter(2).await;
    assert!(ask(&mut muted, chat.clone()).await.is_some());
    assert!(harness.host.admin_handle().lift(Sanction::Mute, SanctionTarget::Key(key(2))).await.unwrap());
    grant(&mut muted, chat).await;
}

#[tokio::test(start_paused = true)]
async fn a_muted_player_who_takes_its_seat_again_as_a_guest_is_still_muted() {
    let (harness, _data) = start_club().await;
    let hosted = harness.open("m", 2000).await.unwrap();
    harness.host.admin_handle().impose(Sanction::Mute, SanctionTarget::Key(key(1)), "").await.unwrap();
    let _opponent = harness.bot(9, hosted.url(), Tally::default(), "steady");
    let mut clients = Vec::new();
    for (number, identity) in [(1, identity(1)), (2, Identity::Guest)] {
        let mut config = harness.config(number, hosted.url());
        (config.token, config.identity) = (Some(SeatToken([1; 16])), identity);
        let mut client = connect(Tally::default(), config);
        poll_to_tick(&mut client, 10 * u32::from(number)).await;
        client.request(Request::Chat(Audience::All, "hello".to_owned())).unwrap();
        while !matches!(client.next_event().await.unwrap(), Event::Denied(reason) if reason.contains("muted")) {}
        clients.push(client);
    }
}
