//! Rooms: who may do what in one, and how one comes to play.

use phalanx_client::Password;
use phalanx_client::club::{ClubRequest, Occupant, RatingMode, RoomPhase};
use tokio::time::sleep;

use crate::club_harness::{ask, grant, key, ready, restart_club, room, settle, start_club};
use crate::harness::seconds;

#[tokio::test(start_paused = true)]
async fn each_of_the_owners_actions_is_refused_from_anybody_else_and_clears_ready() {
    let (harness, _data) = start_club().await;
    let [mut owner, mut member, _third] = harness.room_of([1, 2, 3]).await;
    let mut outsider = harness.enter(4).await;
    let mut settings = room(&mut owner).await.settings;
    settings.is_rated = false;
    for request in [
        ClubRequest::SetMap { map: Some("plain".to_owned()) },
        ClubRequest::SetSettings { settings },
        ClubRequest::SetSeatCount { seats: 4 },
        ClubRequest::SetBot { seat: 3, strategy: Some("steady".to_owned()) },
        ClubRequest::SetBot { seat: 3, strategy: None },
        ClubRequest::SetTeam { seat: 2, team: 0 },
        ClubRequest::SetColour { seat: 2, colour: 9 },
        ClubRequest::BalanceTeams,
        ClubRequest::MovePlayer { player: key(3), seat: Some(3) },
        ClubRequest::MovePlayer { player: key(2), seat: Some(0) },
        ClubRequest::Kick { player: key(3) },
    ] {
        ready(&mut member).await;
        let before = room(&mut owner).await;
        assert_eq!(
            ask(&mut member, request.clone()).await.as_deref(),
            Some("only the room's owner can do that"),
            "{request:?}"
        );
        assert_eq!(ask(&mut outsider, request.clone()).await.as_deref(), Some("you are in no room"), "{request:?}");
        assert_eq!(room(&mut owner).await, before, "{request:?}");
        grant(&mut owner, request.clone()).await;
        assert!(room(&mut owner).await.members.iter().all(|member| !member.is_ready), "{request:?}");
    }
    for request in [ClubRequest::SetRules { rules: None }, ClubRequest::PassOwnership { player: key(1) }] {
        assert_eq!(ask(&mut member, request).await.unwrap(), "only the room's owner can do that");
    }
    grant(&mut owner, ClubRequest::PassOwnership { player: key(2) }).await;
    assert_eq!(ask(&mut owner, ClubRequest::BalanceTeams).await.unwrap(), "only the room's owner can do that");
    let unoffered = ClubRequest::SetMap { map: Some("../secret.map".to_owned()) };
    assert_eq!(ask(&mut member, unoffered).await.unwrap(), "that is not on offer");
}

#[tokio::test(start_paused = true)]
async fn a_password_a_kick_and_the_limits_keep_players_out() {
    let (harness, _data) = start_club().await;
    let (mut owner, mut guest) = (harness.enter(1).await, harness.enter(2).await);
    let password = Some(Password::new("sesame"));
    grant(&mut owner, ClubRequest::CreateRoom { title: format!("\u{1b}[2J{}", "x".repeat(99)), password }).await;
    let created = room(&mut owner).await;
    assert!(created.title.chars().count() <= 60 && !created.title.contains('\u{1b}'), "{created:?}");
    let join = |password| ClubRequest::JoinRoom { room: created.id, password };
    assert_eq!(ask(&mut guest, join(None)).await.unwrap(), "the room needs a password");
    assert_eq!(ask(&mut guest, join(Some(Password::new("open")))).await.unwrap(), "the password is wrong");
    grant(&mut guest, join(password)).await;
    grant(&mut owner, ClubRequest::Kick { player: key(2) }).await;
    assert_eq!(ask(&mut guest, join(password)).await.unwrap(), "you were kicked from that room");

    let mut others = Vec::new();
    for number in 3..=18 {
        let mut other = harness.enter(number).await;
        let denial = ask(&mut other, ClubRequest::CreateRoom { title: String::new(), password: None }).await;
        assert_eq!(denial.as_deref(), (number == 18).then_some("the host allows 16 rooms from one address"));
        others.push(other);
    }
}

#[tokio::test(start_paused = true)]
async fn a_change_stops_the_countdown_and_a_match_that_nobody_joins_is_cancelled() {
    let (harness, _data) = start_club().await;
    let [mut owner, mut member] = harness.room_of([1, 2]).await;
    ready(&mut owner).await;
    ready(&mut member).await;
    let counting = room(&mut owner).await;
    assert_eq!(counting.phase, RoomPhase::Countdown);
    grant(&mut member, ClubRequest::SetColour { seat: 1, colour: 5 }).await;
    let stale = ClubRequest::SetReady { is_ready: true, revision: counting.revision };
    assert!(ask(&mut owner, stale).await.unwrap().starts_with("something has changed"));
    sleep(seconds(10)).await;
    assert_eq!((room(&mut owner).await.phase, harness.host.admin_handle().matches().len()), (RoomPhase::Lobby, 0));

    ready(&mut owner).await;
    ready(&mut member).await;
    sleep(seconds(6)).await;
    assert_eq!(room(&mut owner).await.phase, RoomPhase::Playing);
    assert_eq!(ask(&mut owner, ClubRequest::BalanceTeams).await.unwrap(), "the room is playing a match");
    sleep(seconds(61)).await;
    let back = room(&mut owner).await;
    assert_eq!((back.phase, back.last_match, owner.match_config().is_none()), (RoomPhase::Lobby, None, true));
}

#[tokio::test(start_paused = true)]
async fn a_room_outlasts_a_restart_of_the_host_and_an_absent_owner() {
    let (harness, data) = start_club().await;
    let [owner, mut member] = harness.room_of([1, 2]).await;
    sleep(seconds(2)).await;
    let _harness = restart_club(&harness.kill().await, data.path()).await;
    drop(owner);
    sleep(seconds(30)).await;
    let restored = room(&mut member).await;
    assert_eq!((restored.owner, member.is_connected()), (Some(key(1)), true));
    sleep(seconds(120)).await;
    settle(&mut member).await.unwrap();
    let later = room(&mut member).await;
    assert_eq!((later.owner, &later.seats[0].occupant), (Some(key(2)), &Occupant::Open));
}

#[tokio::test(start_paused = true)]
async fn a_player_whose_quick_match_is_left_waits_again_and_an_admin_closes_a_room() {
    let (harness, _data) = start_club().await;
    let (mut stays, mut leaves) = (harness.enter(1).await, harness.enter(2).await);
    for player in [&mut stays, &mut leaves] {
        grant(player, ClubRequest::JoinQueue { mode: RatingMode::Duel }).await;
    }
    sleep(seconds(1)).await;
    grant(&mut leaves, ClubRequest::LeaveRoom).await;
    assert!(settle(&mut stays).await.unwrap().unwrap().ends_with("you are in the queue again"));
    assert!(stays.view().room.is_none() && stays.view().queue.is_some());

    let [mut owner, mut watcher] = harness.room_of([3, 4]).await;
    grant(&mut watcher, ClubRequest::MovePlayer { player: key(4), seat: None }).await;
    grant(&mut owner, ClubRequest::SetSeatCount { seats: 3 }).await;
    let grown = room(&mut owner).await;
    assert_eq!(grown.seat_of(key(4)), None);
    assert!(harness.host.admin_handle().close_room(grown.id).await);
    assert_eq!(settle(&mut watcher).await.unwrap().unwrap(), "an admin has closed the room");
    assert_eq!(harness.host.admin_handle().rooms().await, []);
}
