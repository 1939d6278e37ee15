use std::fs;
use std::path::Path;
use std::sync::Arc;

use phalanx_client::{CommandId, Event, MAX_SAVE_BYTES, Offline, OfflineError, Pace, Participant};
use phalanx_lockstep::testing::{Order, Tally, TallySim};
use phalanx_lockstep::{Bot, Game, GameError, MatchOptions, MatchSetup, PlayerId, Tick};
use phalanx_recording::{Header, Writer, verify};
use tempfile::TempDir;

use crate::{ME, advance, duel, poll_all};

/// The `Tally` game, with one thing changed.
#[derive(Clone, Copy, PartialEq)]
enum AlteredTally {
    Name,
    Version,
    BotsWithoutMemory,
    /// It can restore a match, but not simulate one from its start.
    NoStart,
    RestoresWrongly,
}

/// A bot wrapper that saves no state.
struct StatelessBot(Box<dyn Bot<TallySim>>);

impl Bot<TallySim> for StatelessBot {
    fn think(&mut self, sim: &TallySim) -> Vec<Vec<u8>> {
        self.0.think(sim)
    }
}

impl Game for AlteredTally {
    type Sim = TallySim;

    fn name(&self) -> &str {
        if *self == Self::Name { "chess" } else { "tally" }
    }

    fn version(&self) -> u32 {
        1 + u32::from(*self == Self::Version)
    }

    fn setup(&self, options: &MatchOptions) -> Result<MatchSetup, GameError> {
        Tally::default().setup(options)
    }

    fn create(&self, setup: &MatchSetup) -> Result<TallySim, GameError> {
        assert!(*self != Self::NoStart);
        Tally::default().create(setup)
    }

    fn restore(&self, setup: &MatchSetup, snapshot: &[u8]) -> Result<TallySim, GameError> {
        let mut snapshot = snapshot.to_vec();
        // The byte before the last is part of the history.
        *snapshot.iter_mut().nth_back(1).unwrap() ^= u8::from(*self == Self::RestoresWrongly);
        Tally::default().restore(setup, &snapshot)
    }

    fn strategies(&self) -> &[&str] {
        &["cheat"]
    }

    fn bot(&self, strategy: &str, player: PlayerId, seed: u64) -> Option<Box<dyn Bot<TallySim>>> {
        let bot = Tally::default().bot(strategy, player, seed)?;
        Some(if *self == Self::BotsWithoutMemory { Box::new(StatelessBot(bot)) } else { bot })
    }
}

/// A match at tick 30, with more commands waiting than a turn takes. The last of them will be refused.
fn match_in_progress<G: Game>(game: G) -> Offline<G> {
    let mut offline = duel(game, Pace::Stepped);
    offline.submit(Order::add(ME, 7)).unwrap();
    advance(&mut offline, 30);
    (0..100).for_each(|amount| _ = offline.submit(Order::add(PlayerId(u8::from(amount == 99)), amount)).unwrap());
    offline
}

fn load<G: Game>(game: G, path: &Path) -> Result<Offline<G>, String> {
    Offline::load(Arc::new(game), path, Pace::Stepped).map_err(|error| error.to_string())
}

#[test]
fn a_loaded_match_goes_on_as_if_it_had_never_been_saved() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("Zoë's.save");
    let (mut unsaved, mut saved) = (match_in_progress(Tally::default()), match_in_progress(Tally::default()));
    saved.save(&path).unwrap();
    let mut loaded = load(AlteredTally::NoStart, &path).unwrap();
    assert_eq!(
        poll_all(&mut loaded),
        [Event::Joined(ME), Event::Restored(Tick(30)), Event::Status, Event::Started(ME)]
    );
    assert_eq!(loaded.status(), saved.status());

    let expected = advance(&mut unsaved, 200);
    assert!(matches!(expected[1], Event::Refused { command: CommandId(100), .. }), "{expected:?}");
    assert_eq!(advance(&mut saved, 200), expected);
    let mut events = advance(&mut loaded, 1);
    loaded.save(&path).unwrap();
    let mut loaded = load(AlteredTally::NoStart, &path).unwrap();
    events.extend(advance(&mut loaded, 200).split_off(4));
    assert_eq!(events, expected);
    assert_eq!(loaded.replay(), saved.replay());
    assert_eq!(Some(&verify(&Tally::default(), loaded.replay()).unwrap().end), unsaved.end());
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn a_bot_without_saved_state_plays_the_same_in_the_saved_and_the_loaded_match() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("save");
    let mut saved = match_in_progress(AlteredTally::BotsWithoutMemory);
    saved.save(&path).unwrap();
    let mut loaded = load(AlteredTally::BotsWithoutMemory, &path).unwrap();
    assert_eq!(
        [&mut loaded, &mut saved].map(|offline| offline.submit(Order::add(ME, 1))),
        [const { Ok(CommandId(101)) }; 2]
    );
    assert_eq!(advance(&mut loaded, 200)[4..], advance(&mut saved, 200));
    assert_eq!(loaded.replay(), saved.replay());
}

#[test]
fn every_truncation_and_every_changed_byte_is_refused() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("save");
    match_in_progress(Tally::default()).save(&path).unwrap();
    let whole = fs::read(&path).unwrap();
    let refusal = |bytes: &[u8]| {
        fs::write(&path, bytes).unwrap();
        load(Tally::default(), &path).err().expect("it is refused")
    };
    for at in 1..whole.len() {
        assert!(refusal(&whole[..at]).contains("cut short"), "{at}");
        let mut changed = whole.clone();
        changed[at] ^= 1 << (at % 8);
        let message = refusal(&changed);
        assert!(message.contains("damaged at byte") || message.contains("cut short"), "{at}: {message}");
    }
    assert!(refusal(&[&whole[..], b"\n"].concat()).ends_with("data follows the save"));
    assert_eq!(refusal(b""), format!("cannot load {}: it is not a saved match", path.display()));
    assert!(refusal(&[b"\xef\xbb\xbf", &whole[..]].concat()).ends_with("it is not a saved match"));
}

#[test]
fn other_games_versions_and_files_get_specific_errors() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("save");
    let refusal = |game| load(game, &path).err().unwrap();
    assert!(refusal(AlteredTally::NoStart).contains("cannot read it"));
    let mut offline = match_in_progress(Tally::default());
    offline.save(&path).unwrap();
    assert!(refusal(AlteredTally::Name).ends_with("this is a match of \"tally\", not of \"chess\""));
    assert!(refusal(AlteredTally::Version).ends_with("has version 2 and no archived module of that one"));
    assert_eq!(load(AlteredTally::RestoresWrongly, &path).unwrap().hash(), offline.hash(), "it is simulated instead");

    let mut header = Header::new(offline.setup().clone());
    let mut newer = Writer::new(Vec::new(), &header).unwrap();
    let (state, session_state) = (phalanx_lockstep::Compressed::new(b""), b"phalanx save\x02".to_vec());
    newer.snapshot(&phalanx_recording::Snapshot { tick: Tick(0), state, session_state }).unwrap();
    header.host_key = [1; 32];
    advance(&mut offline, 200);
    for (bytes, expected_text) in [
        (&newer.get_ref()[..], "it has save format 2, and this program reads format 1"),
        (Writer::new(Vec::new(), &header).unwrap().get_ref(), "but the replay of a match on a host"),
        (offline.replay(), "but the replay of one that is over"),
    ] {
        fs::write(&path, bytes).unwrap();
        assert!(refusal(AlteredTally::NoStart).ends_with(expected_text), "{expected_text}");
    }
    fs::File::create(&path).unwrap().set_len(MAX_SAVE_BYTES + 1).unwrap();
    assert!(refusal(AlteredTally::NoStart).ends_with("a save has at most 2147483648"));
    assert!(matches!(offline.save(&path), Err(OfflineError::Over)));
}

#[test]
fn a_save_is_replaced_atomically() {
    let folder = TempDir::new().unwrap();
    let [path, link, taken] = ["save", "link", "taken"].map(|name| folder.path().join(name));
    let mut offline = match_in_progress(Tally::default());
    offline.save(&path).unwrap();
    // The link would see any write to the earlier file.
    fs::hard_link(&path, &link).unwrap();
    let earlier = fs::read(&path).unwrap();
    advance(&mut offline, 1);
    offline.save(&path).unwrap();
    assert!(fs::read(&link).unwrap() == earlier && fs::read(&path).unwrap() != earlier);

    fs::create_dir(&taken).unwrap();
    for path in [taken, folder.path().join("missing/save")] {
        let message = offline.save(&path).unwrap_err().to_string();
        assert!(message.starts_with(&format!("cannot save to {}: ", path.display())), "{message}");
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 3);
}

#[test]
fn a_match_is_resumed_from_its_replay_wherever_that_was_cut_or_aborted() {
    let (folder, game) = (TempDir::new().unwrap(), Arc::new(Tally::default()));
    let (path, setup) =
        (folder.path().join("killed.phx"), game.setup(&MatchOptions::default().with_max_ticks(1000)).unwrap());
    let seats = vec![Participant::Local("Zoë".into()), Participant::Bot("steady".into())];
    let mut offline = Offline::new(Arc::clone(&game), setup, seats, Pace::Stepped).unwrap();
    advance(&mut offline, 649);
    let (cut_at, hash) = (offline.replay().len(), offline.hash());
    advance(&mut offline, 1);
    let turn_bytes = offline.replay().len() - cut_at;
    offline.abort("the program was stopped");
    let whole = offline.replay();
    for (length, tick, hash) in
        [(cut_at, 649, hash), (cut_at + turn_bytes - 1, 649, hash), (whole.len(), 650, offline.hash())]
    {
        fs::write(&path, &whole[..length]).unwrap();
        let mut resumed = Offline::resume(Arc::clone(&game), &path, Pace::Stepped).unwrap();
        assert_eq!(resumed.hash(), hash);
        assert!(poll_all(&mut resumed).contains(&Event::Restored(Tick(tick))));
        advance(&mut resumed, 1000);
        assert_eq!(verify(&*game, resumed.replay()).unwrap().end.ticks, Tick(1000));
        fs::write(&path, resumed.replay()).unwrap();
    }
    let over = Offline::resume(game, &path, Pace::Stepped).err().unwrap().to_string();
    assert!(over.contains("one that is over"), "{over}");
}
