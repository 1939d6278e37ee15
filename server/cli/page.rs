//! The browser page of `view`, `watch` and `play`: serves it until Ctrl-C, and saves the replay of a live match.

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::Arc;

use phalanx_client::{ClientConfig, Event, ReplayError};
use phalanx_lockstep::Game;
use phalanx_viewer::{LiveMatch, MatchObserver, REPLAY_NAME, Viewer, ViewerError};
use serde_json::json;

use crate::events::describe;
use crate::failure::Failure;
use crate::output::Output;
use crate::replay_file::ReplayFile;
use crate::runtime::block_on;
use crate::seat_token::SeatTokenFile;
use crate::signals::Signals;

#[derive(Debug, clap::Args)]
pub(crate) struct BrowserArgs {
    /// The page's port on 127.0.0.1 [default: a free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
}

/// The options of a match that is shown as it runs.
#[derive(Debug, clap::Args)]
pub(crate) struct LiveArgs {
    #[command(flatten)]
    page: BrowserArgs,

    /// Where to keep replays and saves, and a player's token during a match
    #[arg(long, value_name = "DIR", default_value = "phalanx-replays")]
    pub(crate) out: PathBuf,
}

/// Future that completes when a signal asks the program to stop.
type StopFuture<'a> = Pin<Box<dyn Future<Output = ()> + 'a>>;

impl BrowserArgs {
    /// Binds the page's port and runs `show`, which is to call [`print_url`] and to end when it is told to stop.
    pub(crate) fn serve(
        &self,
        show: impl AsyncFnOnce(Viewer, &str, StopFuture<'_>) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        block_on(async {
            let mut signals = Signals::listen()?.with_hangup()?;
            let status = Cell::new(0);
            let (viewer, server) = Viewer::bind(self.port.unwrap_or(0)).await?;
            show(viewer, server.url(), Box::pin(async { status.set(signals.next().await as u8) })).await?;
            Err(Failure::Interrupted(status.get()))
        })
    }
}

pub(crate) fn print_url(url: &str, output: Output) -> Result<(), Failure> {
    output.emit_if_open(
        &json!({"event": "listening", "url": url}),
        format_args!("Open {url} in a browser. Ctrl-C stops this."),
    )
}

/// Refuses a game that can't be shown, before anything is joined or printed.
pub(crate) fn check(game: &impl Game) -> Result<(), ViewerError> {
    match game.narrator() {
        Some(_) => Ok(()),
        None => Err(ViewerError::NoViews(game.name().to_owned())),
    }
}

impl LiveArgs {
    /// Shows a match, and saves its replay as `name`. `join` is called after the port is bound, so that a port in use
    /// costs no seat.
    pub(crate) fn serve<G: Game>(
        &self,
        game: Arc<G>,
        name: &str,
        seat_token: SeatTokenFile,
        output: Output,
        join: impl FnOnce() -> Result<LiveMatch<G>, Failure>,
    ) -> Result<(), Failure> {
        check(&*game)?;
        self.page.serve(async |viewer, url, stop| {
            let live_match = join()?;
            let mut recorder = LiveMatchRecorder {
                output,
                folder: &self.out,
                file: ReplayFile::new(&self.out, name),
                last_write_ok: None,
                seat_token,
                pending_url: Some(url.to_owned()),
            };
            if !matches!(live_match, LiveMatch::Online(_))
                && let Some(url) = recorder.pending_url.take()
            {
                print_url(&url, output)?;
            }
            let recorder = RefCell::new(recorder);
            viewer.live(game, live_match, &recorder, stop).await.map_err(|error| match error {
                ViewerError::Client(error) => recorder.borrow().seat_token.explain_error(&error),
                error => error.into(),
            })
        })
    }
}

/// Prints a live match's events and writes its replay file. Output errors are ignored, so that the match goes on even
/// if nobody reads.
struct LiveMatchRecorder<'a> {
    output: Output,
    folder: &'a Path,
    file: ReplayFile,
    /// Whether the last write of an offline match's replay so far succeeded. `None` before the first.
    last_write_ok: Option<bool>,
    seat_token: SeatTokenFile,
    /// The page's address, until the host has let us in. Printed earlier, it might lead nowhere.
    pending_url: Option<String>,
}

impl MatchObserver for LiveMatchRecorder<'_> {
    fn on_event(&mut self, event: &Event) {
        self.seat_token.handle_event(event);
        if let Some(url) = self.pending_url.take() {
            let _ = print_url(&url, self.output);
        }
        // The page shows refusals and chat. Printing them too would let a full pipe hold up the match.
        if !matches!(event, Event::Refused { .. } | Event::Note(_))
            && let Some((fields, text)) = describe(event)
        {
            let _ = self.output.emit_if_open(&fields, text);
        }
    }

    fn on_replay_grown(&mut self, replay: &[u8]) {
        let written = self.file.extend(replay);
        // Only a change between success and failure is reported.
        if self.last_write_ok.replace(written.is_ok()) == Some(written.is_ok()) {
            return;
        }
        match written.map(|path| path.display().to_string()) {
            Ok(file) => {
                let text = format!("recording to {file}; if this stops, `play --resume {file}` goes on");
                let _ = self.output.emit_if_open(&json!({"event": "recording", "file": file}), text);
            }
            Err(error) => tracing::warn!("the match can't be recorded in {:?} for now: {error}", self.folder),
        }
    }

    fn replay_unavailable(&mut self, reason: &ReplayError) {
        let text = format!("no replay: {reason}; `replay fetch URL` asks for it again");
        let _ = self.output.emit_if_open(&json!({"event": "replay_missed", "reason": reason.to_string()}), text);
    }

    fn on_new_match(&mut self, joined_with: Option<&mut ClientConfig>) {
        let name =
            joined_with.as_ref().map_or_else(|| REPLAY_NAME.to_owned(), |config| config.url.match_id.to_string());
        self.file = ReplayFile::new(self.folder, &name);
        // The last file is unlocked first, in case this is the same match again.
        self.seat_token = SeatTokenFile::default();
        if let Some(config) = joined_with {
            self.seat_token = SeatTokenFile::for_club_match(self.folder, config);
        }
        self.last_write_ok = None;
    }

    fn store_replay(&mut self, replay: &[u8]) -> Result<Option<String>, String> {
        let file = match self.file.finish(replay) {
            Ok(path) => path.display().to_string(),
            Err(error) => {
                let error = format!("{}: {error}", self.folder.display());
                tracing::warn!("the replay is not saved: {error}");
                return Err(error);
            }
        };
        self.seat_token.finish();
        let _ = self
            .output
            .emit_if_open(&json!({"event": "replay_saved", "file": file}), format_args!("the replay is {file}"));
        Ok(Some(file))
    }
}
