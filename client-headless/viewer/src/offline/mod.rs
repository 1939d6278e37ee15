//! The offline source: one match against bots after another, with the start screen, saving and loading.

mod new_match;
mod stored;

use std::fs;
use std::io::Cursor;
use std::sync::Arc;
use std::time::{Duration, Instant};

use phalanx_client::club::OfferedOption;
use phalanx_client::{LanHost, LanSearch, Offline, Pace};
use phalanx_lockstep::{Game, Simulation, Tick};
use phalanx_recording::{Playback, PlaybackStep};
use serde_json::{Value, json};

pub use self::new_match::{MatchChoice, NewMatchError, OfflineConfig};
pub use self::stored::REPLAY_NAME;
use self::stored::{StoredMatch, StoredMatches};
use crate::ViewerError;
use crate::live::LiveSource;
use crate::message::UserAction;
use crate::source::{CurrentState, EventLog, IDLE_INTERVAL, Source, TIME_SLICE, VersionedMessage};

/// How long a match stands still without a tab before it is paused. A reload takes less, and so needs no unpausing.
const RELOAD_TIME: Duration = Duration::from_secs(2);

/// A [`Source`] that wraps the [`LiveSource`] of an offline match, and can put another match in its place.
pub(crate) struct OfflineSource<'a, G: Game> {
    live: LiveSource<'a, G>,
    config: OfflineConfig,
    /// Why the start screen's choices make no match. The match behind the screen is then an earlier one.
    choice_problem: Option<String>,
    files: StoredMatches,
    /// The last listing of `files`.
    stored: Vec<StoredMatch>,
    /// The search for hosts, which runs while the start screen is shown.
    search: Option<LanSearch>,
    /// The hosts of this game that it has found.
    hosts: Vec<LanHost>,
    /// The `menu` message, with the choices, the stored matches and the hosts.
    menu: VersionedMessage,
    match_changes: u32,
    /// The playback of a loaded match from its start, which finds what the player had scouted. The match waits for it.
    history: Option<Playback<G::Sim, Cursor<Vec<u8>>>>,
    /// Since when no tab has been open.
    unwatched_since: Option<Instant>,
}

impl<'a, G: Game> OfflineSource<'a, G> {
    pub(crate) fn new(live: LiveSource<'a, G>, config: OfflineConfig) -> Self {
        let mut source = Self {
            live,
            config,
            choice_problem: None,
            files: StoredMatches::default(),
            stored: Vec::new(),
            search: None,
            hosts: Vec::new(),
            menu: VersionedMessage::default(),
            match_changes: 0,
            history: None,
            unwatched_since: None,
        };
        source.open_history();
        source.list_stored();
        source
    }

    fn offline(&mut self) -> &mut Offline<G> {
        self.live.offline().expect("an offline source has an offline session")
    }

    fn replace(&mut self, offline: Offline<G>) {
        let had_started = !self.live.is_in_lobby();
        self.live.replace(offline);
        self.choice_problem = None;
        self.match_changes += 1;
        self.open_history();
        if had_started { self.list_stored() } else { self.publish_menu() }
    }

    fn replace_and_start(&mut self, offline: Offline<G>) -> Result<(), String> {
        self.replace(offline);
        self.live.act(UserAction::Play)
    }

    /// A match that was upgraded can't be played from its start by this game alone, and goes on without ghosts.
    fn open_history(&mut self) {
        let game = Arc::clone(&self.live.game);
        let offline = self.offline();
        let replay = (offline.sim().tick() > Tick(0)).then(|| Cursor::new(offline.replay().to_vec()));
        self.history = replay.and_then(|replay| Playback::new(&*game, replay).ok()).map(|(playback, _)| playback);
    }

    /// Plays the history for one time slice, and drops it at its end.
    fn advance_history(&mut self) {
        let until = Instant::now() + TIME_SLICE;
        while let Some(playback) = self.history.as_mut().filter(|_| Instant::now() < until) {
            self.live.update_ghosts(playback.sim());
            if !matches!(playback.step(), Ok(PlaybackStep::Turn { .. })) {
                self.history = None;
            }
        }
    }

    fn list_stored(&mut self) {
        let game = Arc::clone(&self.live.game);
        let current = self.live.offline().map_or(&[][..], |offline| offline.replay());
        self.stored = self.files.list(&self.config.folder, game.name(), current);
        self.publish_menu();
    }

    fn poll_hosts(&mut self) {
        if !self.config.searches_lan || !self.live.is_in_lobby() {
            self.search = None;
            return;
        }
        self.search = self.search.take().or_else(|| LanSearch::start().ok());
        // A machine that can't search only has no hosts to offer.
        self.config.searches_lan = self.search.is_some();
        let mut hosts = self.search.as_mut().map(LanSearch::hosts).unwrap_or_default();
        hosts.retain(|host| host.game == self.live.game.name());
        if std::mem::replace(&mut self.hosts, hosts) != self.hosts {
            self.publish_menu();
        }
    }

    fn publish_menu(&mut self) {
        let host =
            |host: &LanHost| json!({"name": host.name, "address": host.url.authority(), "url": host.url.to_string()});
        let seat_options = Vec::from_iter(self.live.game.seat_options().iter().map(OfferedOption::from));
        let menu = json!({
            "maps": self.config.maps, "strategies": self.live.game.strategies(), "choice": self.config.choice,
            "problem": self.choice_problem, "stored": self.stored, "seat_options": seat_options,
            "hosts": Value::from_iter(self.hosts.iter().map(host)),
        });
        self.menu.replace(json!({"type": "menu", "menu": menu}).to_string());
    }

    fn configure(&mut self, choice: MatchChoice) -> Result<(), String> {
        let earlier = std::mem::replace(&mut self.config.choice, choice);
        match self.config.create(&self.live.game) {
            Ok(offline) => self.replace(offline),
            // On the start screen the choice stays, since the next change may mend it.
            Err(error) if self.live.is_in_lobby() => {
                self.choice_problem = Some(error.to_string());
                self.publish_menu();
            }
            Err(error) => {
                self.config.choice = earlier;
                return Err(error.to_string());
            }
        }
        Ok(())
    }

    fn save(&mut self) -> Result<(), String> {
        let folder = &self.config.folder;
        fs::create_dir_all(folder).map_err(|error| format!("cannot save to {}: {error}", folder.display()))?;
        let path = stored::new_save_path(folder);
        self.offline().save(&path).map_err(|error| error.to_string())?;
        self.live.log_event(json!({"event": "saved", "text": path.display().to_string()}));
        self.list_stored();
        Ok(())
    }

    fn load(&mut self, file: &str) -> Result<(), String> {
        // The page can't name any other file.
        let stored = self.stored.iter().find(|stored| stored.file == file).ok_or("there is no such saved match")?;
        let offline =
            Offline::resume(Arc::clone(&self.live.game), self.config.folder.join(&stored.file), Pace::REAL_TIME);
        self.replace_and_start(offline.map_err(|error| error.to_string())?)
    }
}

impl<G: Game> Source<G> for OfflineSource<'_, G> {
    fn advance(&mut self) -> Result<Duration, ViewerError> {
        self.poll_hosts();
        if self.history.is_some() {
            self.advance_history();
            return Ok(Duration::ZERO);
        }
        if let Some(since) = self.unwatched_since.filter(|_| self.live.is_playing()) {
            if since.elapsed() < RELOAD_TIME {
                return Ok(IDLE_INTERVAL);
            }
            // It fails only if the match is over.
            let _ = self.live.act(UserAction::Pause);
        }
        self.live.advance()
    }

    fn act(&mut self, action: UserAction) -> Result<(), String> {
        match action {
            UserAction::Configure { choice } => self.configure(choice),
            UserAction::Restart { new_seed } => {
                let game = Arc::clone(&self.live.game);
                let offline = new_match::restart(&game, self.offline(), new_seed).map_err(|error| error.to_string())?;
                self.replace_and_start(offline)
            }
            UserAction::Save => self.save(),
            UserAction::Load { file } => self.load(&file),
            UserAction::ListStored => {
                self.list_stored();
                Ok(())
            }
            action => match &self.choice_problem {
                Some(problem) => Err(problem.clone()),
                None => self.live.act(action),
            },
        }
    }

    fn current(&self) -> Option<CurrentState<'_, G::Sim>> {
        self.live.current().filter(|_| self.history.is_none())
    }

    fn status(&self) -> Value {
        let mut status = self.live.status();
        status["is_loading"] = self.history.is_some().into();
        status
    }

    fn log(&self) -> Option<&EventLog> {
        self.live.log()
    }

    fn versioned_message(&self, known: &mut u32) -> Option<String> {
        self.menu.unread(known)
    }

    fn match_changes(&self) -> u32 {
        self.match_changes
    }

    fn set_watched(&mut self, is_watched: bool) {
        self.unwatched_since = (!is_watched).then(Instant::now);
    }

    fn finish(&mut self) {
        self.live.finish();
    }
}
