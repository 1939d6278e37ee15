//! The history and the ratings: what counts, what an admin's ruling changes, and how they are used.

use std::fs;

use phalanx_client::club::{ClubRequest, RatingMode, RoomPhase};
use phalanx_lockstep::PlayerId;
use tokio::time::sleep;

use crate::club_harness::{grant, key, restart_club, room, settle, start_club};
use crate::harness::{Harness, seconds};

async fn points(harness: &Harness, number: u8, mode: RatingMode) -> i32 {
    harness.host.admin_handle().ratings(key(number)).await.unwrap().of(mode).points
}

#[tokio::test(start_paused = true)]
async fn a_duel_moves_the_ratings_as_openskill_says_and_a_ruling_counts_in_its_place() {
    let (harness, _data) = start_club().await;
    let mut players = harness.room_of([1, 2]).await;
    let id = harness.play_room(&mut players, &[1]).await;
    // Two newcomers in Weng and Lin's Bradley-Terry model: 27.635 and 22.365, each with a sigma of 8.066.
    let [winner, loser] = players.each_ref().map(|player| player.view().me.as_ref().unwrap().ratings.duel);
    assert!(
        (winner.mu - 27.635).abs() < 0.01 && (loser.mu - 22.365).abs() < 0.01 && (loser.sigma - 8.066).abs() < 0.01,
        "{winner:?} {loser:?}"
    );

    let admin_handle = harness.host.admin_handle();
    let replay = fs::read(admin_handle.store().replay(&id)).unwrap();
    admin_handle.rule(&id, Some(vec![PlayerId(1)]), "a slip of the hand").await.unwrap();
    assert_eq!(points(&harness, 2, RatingMode::Duel).await, winner.points);
    admin_handle.rule(&id, None, "").await.unwrap();
    assert_eq!(admin_handle.leaderboard(RatingMode::Duel, 0).await.unwrap(), []);
    settle(&mut players[0]).await.unwrap();
    assert_eq!(players[0].view().me.as_ref().unwrap().ratings.duel.points, 1000);
    assert!(admin_handle.withdraw_ruling(&id).await.unwrap());
    assert_eq!(points(&harness, 1, RatingMode::Duel).await, winner.points);
    assert_eq!(fs::read(admin_handle.store().replay(&id)).unwrap(), replay);
}

#[tokio::test(start_paused = true)]
async fn a_lost_or_damaged_history_is_made_again_from_the_replays_and_the_rulings() {
    let (mut harness, data) = start_club().await;
    let mut players = harness.room_of([1, 2, 3]).await;
    harness.play_room(&mut players, &[0, 1]).await;
    let voided = harness.play_room(&mut players, &[1, 2]).await;
    harness.host.admin_handle().rule(&voided, None, "").await.unwrap();
    let mut settings = room(&mut players[0]).await.settings;
    settings.is_rated = false;
    grant(&mut players[0], ClubRequest::SetSettings { settings }).await;
    let unrated = harness.play_room(&mut players, &[0, 2]).await;
    drop(players);

    let read = async |harness: &Harness| {
        let admin_handle = harness.host.admin_handle();
        (
            admin_handle.leaderboard(RatingMode::FreeForAll, 0).await.unwrap(),
            admin_handle.past_matches(key(1), 0).await.unwrap(),
        )
    };
    let before = read(&harness).await;
    assert_eq!((before.0[0].key, before.0[0].rating.matches, before.1.len()), (key(3), 1, 3));
    fs::write(data.path().join("rulings").join(format!("{unrated}.json")), "{").unwrap();
    harness = restart_club(&harness.kill().await, data.path()).await;
    assert_eq!(read(&harness).await, before, "one broken ruling stops nothing");
    assert!(harness.host.admin_handle().withdraw_ruling(&unrated).await.unwrap());
    let path = data.path().join("history.sqlite");
    for damage in [None, Some("this is no database, though it is long enough to be taken for one".repeat(9))] {
        let network = harness.kill().await;
        damage.map_or_else(|| fs::remove_file(&path), |text| fs::write(&path, text)).unwrap();
        harness = restart_club(&network, data.path()).await;
        assert_eq!(read(&harness).await, before);
    }
}

#[tokio::test(start_paused = true)]
async fn balancing_parts_the_strong_and_the_queue_pairs_them() {
    let (harness, _data) = start_club().await;
    let mut players = harness.room_of([1, 2, 3, 4]).await;
    for (seat, team) in [(1, 0), (2, 1), (3, 1)] {
        grant(&mut players[0], ClubRequest::SetTeam { seat, team }).await;
    }
    harness.play_room(&mut players, &[2, 3]).await;
    assert!(points(&harness, 2, RatingMode::Teams).await > points(&harness, 3, RatingMode::Teams).await);
    grant(&mut players[0], ClubRequest::BalanceTeams).await;
    let balanced = room(&mut players[0]).await;
    let teams = [1, 2, 3, 4].map(|number| balanced.seats[balanced.seat_of(key(number)).unwrap()].team);
    assert!(teams[0] != teams[1] && teams[2] != teams[3], "{teams:?}");
    drop(players);

    let mut pairs = [harness.room_of([5, 6]).await, harness.room_of([7, 8]).await];
    for pair in &mut pairs {
        for _ in 0..3 {
            harness.play_room(pair, &[1]).await;
        }
    }
    // Each winner is followed by the player that it has beaten.
    for player in pairs.iter_mut().flatten() {
        grant(player, ClubRequest::LeaveRoom).await;
        grant(player, ClubRequest::JoinQueue { mode: RatingMode::Duel }).await;
    }
    sleep(seconds(7)).await;
    let paired = room(&mut pairs[0][0]).await;
    assert_eq!((paired.member(key(7)).is_some(), paired.owner, paired.phase), (true, None, RoomPhase::Playing));
}
