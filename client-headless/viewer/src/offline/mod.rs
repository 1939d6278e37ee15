//! The offline source: one match against bots after another, with the start screen, saving and loading.

mod folder;
mod host_search;
mod new_match;
pub(crate) mod stored;

use std::io::Cursor;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use phalanx_client::club::OfferedOption;
use phalanx_client::{Offline, Pace};
use phalanx_lockstep::{Game, Simulation, Tick};
use phalanx_recording::{Playback, PlaybackStep};
use serde_json::{Value, json};
use web_time::Instant;

pub use self::folder::MatchFolder;
use self::host_search::HostSearch;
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
    search: HostSearch,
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
            search: HostSearch::new(config.searches_lan),
            config,
            choice_problem: None,
            files: StoredMatches::default(),
            stored: Vec::new(),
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
        self.stored = self.files.list(&*self.config.folder, game.name(), current);
        self.publish_menu();
    }

    fn publish_menu(&mut self) {
        let seat_options = Vec::from_iter(self.live.game.seat_options().iter().map(OfferedOption::from));
        let menu = json!({
            "maps": self.config.maps, "strategies": self.live.game.strategies(), "choice": self.config.choice,
            "problem": self.choice_problem, "stored": self.stored, "seat_options": seat_options,
            "hosts": self.search.hosts,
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
        let folder = Rc::clone(&self.config.folder);
        let name = stored::unused_name(&*folder, REPLAY_NAME, stored::SAVE_EXTENSION);
        let path = folder.path(&name);
        self.offline().save_with(&path, |parts| folder.write(&name, parts)).map_err(|error| error.to_string())?;
        self.live.log_event(json!({"event": "saved", "text": path.display().to_string()}));
        self.list_stored();
        Ok(())
    }

    fn load(&mut self, file: &str) -> Result<(), String> {
        // The page can't name any other file.
        let stored = self.stored.iter().find(|stored| stored.file == file).ok_or("there is no such saved match")?;
        let path = self.config.folder.path(&stored.file);
        let bytes = self
            .config
            .folder
            .read(&stored.file)
            .map_err(|error| format!("cannot read {}: {error}", path.display()))?;
        let offline = Offline::resume_bytes(Arc::clone(&self.live.game), &path, bytes, Pace::REAL_TIME);
        self.replace_and_start(offline.map_err(|error| error.to_string())?)
    }
}

impl<G: Game> Source<G> for OfflineSource<'_, G> {
    fn advance(&mut self) -> Result<Duration, ViewerError> {
        if self.search.poll(self.live.is_in_lobby(), self.live.game.name()) {
            self.publish_menu();
        }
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
