//! Doing what the console asks of a match.

use phalanx_lockstep::text::cleaned;
use phalanx_lockstep::{Conclusion, Game};
use phalanx_protocol::limits::MAX_CHAT_CHARS;
use phalanx_protocol::{Declined, Origin, PeerId, Progress};
use tokio::sync::oneshot;
use tokio::time::Instant;

use super::Runner;
use crate::errand::{Errand, Inspection};
use crate::link::Link;
use crate::referee::Job;

impl<G: Game> Runner<G> {
    /// An answer that can't be sent was no longer waited for.
    pub(super) fn hear_console(&mut self, errand: Errand) {
        let now = Instant::now().into_std();
        match errand {
            Errand::Inspect(answer) => {
                let situation = self.session.situation();
                let lines = situation.seats.iter().map(|seat| self.links.get(&seat.peer?).map(Link::line)).collect();
                drop(answer.send(Inspection { situation, lines }));
            }
            Errand::Direct(directive, answer) => match self.session.direct(now, directive) {
                Ok(()) => self.confirm_later(answer),
                declined => _ = answer.send(declined),
            },
            Errand::End(_, answer) if self.session.progress() == Progress::Ended => {
                _ = answer.send(Err(Declined::Over))
            }
            Errand::End(reason, answer) => {
                self.jobs.push_back(Job::Abort(Conclusion::ended_by_admin(&cleaned(&reason, MAX_CHAT_CHARS))));
                self.confirm_later(answer);
            }
            Errand::EndLobby(reason, answer) => {
                let is_lobby = self.session.progress() == Progress::Lobby;
                self.jobs.extend(is_lobby.then(|| Job::Abort(Conclusion::Aborted(cleaned(&reason, MAX_CHAT_CHARS)))));
                let _ = answer.send(is_lobby);
            }
            Errand::Expel(origin, reason) => {
                let theirs = self.links.iter().filter(|(_, link)| Origin::from(link.line().address.ip()) == origin);
                let peers: Vec<PeerId> = theirs.map(|(&peer, _)| peer).collect();
                peers.into_iter().for_each(|peer| self.session.expel(now, peer, &reason));
            }
        }
    }

    /// Answers once the jobs so far are done, so that a stop can't lose what an admin was told had happened.
    fn confirm_later(&mut self, answer: oneshot::Sender<Result<(), Declined>>) {
        self.act();
        self.receipts.push((self.jobs.len() + usize::from(self.referee.is_none()), answer));
        self.send_receipts();
    }

    pub(super) fn send_receipts(&mut self) {
        self.receipts.extract_if(.., |(ahead, _)| *ahead == 0).for_each(|(_, answer)| _ = answer.send(Ok(())));
    }
}
