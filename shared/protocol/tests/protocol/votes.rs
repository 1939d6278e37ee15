//! Votes to kick a player, and to hand a leaver's seat to a bot. The even seats play the odd ones.

use phalanx_lockstep::{NoteKind, PlayerId, VoteKind};
use phalanx_protocol::{AdminCommand, ClientEvent, DisconnectCode, Request};

use crate::harness::Harness;

/// Sends a request, and returns the reason if it is denied.
fn ask(harness: &mut Harness, client: usize, request: Request) -> Option<String> {
    harness.clients[client].events.clear();
    harness.clients[client].session.request(request).unwrap();
    harness.run_ms(60);
    harness.clients[client].events.iter().find_map(|event| match event {
        ClientEvent::Denied(reason) => Some(reason.clone()),
        _ => None,
    })
}

fn kick(player: u8) -> Request {
    Request::CallVote(VoteKind::Kick, PlayerId(player))
}

fn ended(harness: &Harness, vote: VoteKind, passed: bool) -> usize {
    harness.noted(&NoteKind::VoteEnded { vote, passed }).len()
}

#[test]
fn a_kick_takes_a_majority_in_every_team() {
    let mut harness = Harness::started(4, 2000, 1);
    assert_eq!(ask(&mut harness, 0, kick(3)), None);
    assert_eq!(ask(&mut harness, 1, kick(2)).unwrap(), "another vote is open");
    assert_eq!(ask(&mut harness, 3, Request::Vote(false)).unwrap(), "you have no say in this vote");
    assert_eq!(ask(&mut harness, 0, Request::Vote(true)).unwrap(), "you have voted already");
    assert_eq!(ask(&mut harness, 2, Request::Vote(true)), None);
    // Its opponents alone can't vote a player out.
    harness.run_ms(31_000);
    assert_eq!((ended(&harness, VoteKind::Kick, false), &harness.clients[3].disconnect_reason), (1, &None));

    ask(&mut harness, 1, kick(3));
    for voter in [0, 2] {
        assert_eq!(ask(&mut harness, voter, Request::Vote(true)), None);
    }
    assert_eq!(ended(&harness, VoteKind::Kick, true), 1);
    assert_eq!(harness.clients[3].disconnect_reason.take().unwrap().kind, DisconnectCode::Kicked);
    harness.connect(3);
    harness.run_ms(60);
    assert_eq!(harness.clients[3].disconnect_reason.take().unwrap().kind, DisconnectCode::Kicked);
}

#[test]
fn a_team_cannot_kick_an_opponent_whose_ally_is_away_or_a_bot() {
    let mut harness = Harness::started(4, 2000, 1);
    harness.host.set_has_bots(true);
    harness.disconnect(1);
    assert_eq!(ask(&mut harness, 0, kick(3)).unwrap(), "a team that has a say in that is not there");
    harness.host.execute(harness.now, AdminCommand::HandToBot(PlayerId(1))).unwrap();
    assert_eq!(ask(&mut harness, 0, kick(3)).unwrap(), "one team alone can't vote an opponent out");
}

#[test]
fn no_vote_decides_a_match() {
    let mut harness = Harness::started(3, 2000, 1);
    assert_eq!(ask(&mut harness, 0, kick(1)).unwrap(), "a vote can't decide the match");
    assert_eq!(ask(&mut harness, 0, kick(0)).unwrap(), "a vote is about another player's seat");
    assert_eq!(ask(&mut harness, 0, kick(9)).unwrap(), "a vote is about another player's seat");
}

#[test]
fn a_leavers_own_team_or_an_admin_hands_its_seat_to_a_bot() {
    let hand_over = Request::CallVote(VoteKind::HandToBot, PlayerId(2));
    for by_admin in [false, true] {
        let mut harness = Harness::started(4, 2000, 1);
        harness.host.set_has_bots(true);
        assert_eq!(
            ask(&mut harness, 0, hand_over.clone()).unwrap(),
            "a bot can only take the seat of a player who has left"
        );
        assert!(harness.host.execute(harness.now, AdminCommand::HandToBot(PlayerId(2))).is_err());
        harness.disconnect(2);
        harness.run_ms(100);
        assert_eq!(ask(&mut harness, 1, hand_over.clone()).unwrap(), "that is for the player's own team to decide");
        if by_admin {
            harness.host.execute(harness.now, AdminCommand::HandToBot(PlayerId(2))).unwrap();
        } else {
            assert_eq!(ask(&mut harness, 0, hand_over.clone()), None);
        }
        harness.run_ms(70_000);
        assert_eq!([NoteKind::BotTookOver, NoteKind::Forfeited].map(|kind| harness.noted(&kind).len()), [1, 0]);
    }
}
