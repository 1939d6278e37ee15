//! Doing what the console asks of a match.

use phalanx_lockstep::text::sanitize;
use phalanx_lockstep::{EndStatus, Game};
use phalanx_protocol::limits::MAX_CHAT_CHARS;
use phalanx_protocol::{AddressKey, AdminCommandError, MatchPhase, PeerId};
use tokio::sync::oneshot;
use tokio::time::Instant;

use super::MatchTask;
use crate::admin::request::{AdminRequest, MatchDetails};
use crate::matches::worker::Job;
use crate::net::peer_sender::PeerSender;

impl<G: Game> MatchTask<G> {
    /// An answer that can't be sent was no longer waited for.
    pub(super) fn hear_console(&mut self, errand: AdminRequest) {
        let now = Instant::now().into_std();
        match errand {
            AdminRequest::Inspect(answer) => {
                let info = self.session.info();
                let lines = info.seats.iter().map(|seat| self.links.get(&seat.peer?).map(PeerSender::line)).collect();
                drop(answer.send(MatchDetails { info, lines }));
            }
            AdminRequest::Direct(command, answer) => match self.session.execute(now, command) {
                Ok(()) => self.confirm_later(answer),
                declined => _ = answer.send(declined),
            },
            AdminRequest::End(_, answer) if self.session.progress() == MatchPhase::Ended => {
                _ = answer.send(Err(AdminCommandError::Over))
            }
            AdminRequest::End(reason, answer) => {
                self.jobs.push_back(Job::Abort(EndStatus::ended_by_admin(&sanitize(&reason, MAX_CHAT_CHARS))));
                self.confirm_later(answer);
            }
            AdminRequest::EndLobby(reason, answer) => {
                let is_lobby = self.session.progress() == MatchPhase::Lobby;
                self.jobs.extend(is_lobby.then(|| Job::Abort(EndStatus::Aborted(sanitize(&reason, MAX_CHAT_CHARS)))));
                let _ = answer.send(is_lobby);
            }
            AdminRequest::Expel(origin, reason) => {
                let theirs = self.links.iter().filter(|(_, link)| AddressKey::from(link.line().address.ip()) == origin);
                let peers: Vec<PeerId> = theirs.map(|(&peer, _)| peer).collect();
                peers.into_iter().for_each(|peer| self.session.expel(now, peer, &reason));
            }
        }
    }

    /// Answers once the jobs so far are done, so that a stop can't lose what an admin was told had happened.
    fn confirm_later(&mut self, answer: oneshot::Sender<Result<(), AdminCommandError>>) {
        self.act();
        self.receipts.push((self.jobs.len() + usize::from(self.referee.is_none()), answer));
        self.send_receipts();
    }

    pub(super) fn send_receipts(&mut self) {
        self.receipts.extract_if(.., |(ahead, _)| *ahead == 0).for_each(|(_, answer)| _ = answer.send(Ok(())));
    }
}
