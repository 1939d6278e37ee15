//! Handling an admin's requests to one match.

use phalanx_lockstep::text::sanitize;
use phalanx_lockstep::{EndStatus, Game};
use phalanx_protocol::limits::MAX_CHAT_CHARS;
use phalanx_protocol::{AdminCommand, AdminCommandError, MatchPhase};
use tokio::time::Instant;

use super::MatchTask;
use crate::admin::request::{AdminRequest, MatchDetails};
use crate::matches::worker::{AdminReply, WorkerRequest};
use crate::net::peer_sender::PeerSender;
use crate::{Sanction, SanctionTarget};

impl<G: Game> MatchTask<G> {
    /// Carries out a request. A reply that can't be sent was no longer waited for.
    pub(super) fn handle_admin_request(&mut self, request: AdminRequest) {
        let now = Instant::now().into_std();
        match request {
            AdminRequest::Inspect(reply) => {
                let info = self.session.info();
                let connections =
                    info.seats.iter().map(|seat| self.peers.get(&seat.peer?).map(PeerSender::info)).collect();
                let _ = reply.send(MatchDetails { info, connections });
            }
            AdminRequest::Execute(command, reply) => match self.session.execute(now, command) {
                Ok(()) => self.reply_when_written(reply),
                refused => {
                    let _ = reply.send(refused);
                }
            },
            AdminRequest::End(_, reply) if self.session.phase() == MatchPhase::Ended => {
                let _ = reply.send(Err(AdminCommandError::Over));
            }
            AdminRequest::End(reason, reply) => {
                self.worker.push(WorkerRequest::Abort(EndStatus::admin_reason(&sanitize(&reason, MAX_CHAT_CHARS))));
                self.reply_when_written(reply);
            }
            AdminRequest::EndLobby(reason, reply) => {
                let is_lobby = self.session.phase() == MatchPhase::Lobby;
                if is_lobby {
                    self.worker.push(WorkerRequest::Abort(sanitize(&reason, MAX_CHAT_CHARS)));
                }
                let _ = reply.send(is_lobby);
            }
            AdminRequest::ApplySanction(sanction, target, reason) => self.apply_sanction(sanction, target, reason),
        }
    }

    fn apply_sanction(&mut self, sanction: Sanction, target: SanctionTarget, reason: Option<String>) {
        let now = Instant::now().into_std();
        let ban_reason = reason.filter(|_| sanction == Sanction::Ban);
        for (&peer, sender) in &self.peers {
            let (key, address) = (self.session.key_of(peer), sender.info().address.ip());
            match &ban_reason {
                _ if !target.covers(key, address) => {}
                Some(reason) => self.session.disconnect_banned(now, peer, reason),
                None => self.session.set_muted(peer, self.context.registry.authenticator.is_muted(key, address.into())),
            }
        }
        // A banned player who is away must not come back with the seat's token alone.
        if let (Some(reason), SanctionTarget::Key(key)) = (ban_reason, target) {
            for info in self.session.player_infos().into_iter().filter(|info| info.key == Some(key)) {
                // It is refused if the seat has just been kicked, or the match is over.
                let _ = self
                    .session
                    .execute(now, AdminCommand::Kick { player: info.player, reason: reason.clone(), banned: true });
            }
        }
    }

    /// Replies once the worker has handled all requests so far, so that a stop can't lose what an admin was told had happened.
    fn reply_when_written(&mut self, reply: AdminReply) {
        self.perform_actions();
        self.unanswered_admins += 1;
        self.worker.push(WorkerRequest::Acknowledge(reply));
    }
}
