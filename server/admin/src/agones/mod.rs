//! Being a game server of an Agones fleet, with a room for each match.

mod rooms;
mod sdk;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread;
use std::time::{Duration, Instant};

use tracing::warn;

use self::rooms::Rooms;
use self::sdk::{GameServer, Sdk};
use crate::AdminError;

const HEALTH_INTERVAL: Duration = Duration::from_secs(2);
/// How often the rooms are counted, and whatever has failed is tried again.
const INTERVAL: Duration = Duration::from_millis(500);
/// The sidecar may start after us.
const START_TIMEOUT: Duration = Duration::from_secs(120);

/// Keeps Agones's sidecar informed, on threads that end after this is dropped. Its methods don't wait, unless they say so.
#[derive(Debug)]
pub struct Agones {
    sdk: Sdk,
    knowledge: Arc<Mutex<Knowledge>>,
}

#[derive(Debug)]
struct Knowledge {
    server: Option<GameServer>,
    rooms: Rooms,
    /// Another state was asked for, and the resource has not changed since.
    has_asked: bool,
    has_room: bool,
    owes_results: bool,
    is_leaving: bool,
}

impl Knowledge {
    fn is_idle(&self, now: Instant) -> bool {
        self.rooms.is_idle(now) && !self.owes_results
    }
}

impl Agones {
    /// Starts the health pings, and waits for the sidecar on this port to give the address that players connect to.
    pub fn connect(port: u16) -> Result<(Self, (String, u16)), AdminError> {
        let knowledge = Knowledge {
            server: None,
            rooms: Rooms::new(Instant::now()),
            has_asked: false,
            has_room: true,
            owes_results: false,
            is_leaving: false,
        };
        let agones = Self { sdk: Sdk::new(port), knowledge: Arc::new(Mutex::new(knowledge)) };
        agones.repeat(HEALTH_INTERVAL, |sdk, _| sdk.post("/health"))?;
        agones.repeat(INTERVAL, watch)?;
        let deadline = Instant::now() + START_TIMEOUT;
        while Instant::now() < deadline {
            let address = lock(&agones.knowledge).server.as_ref().and_then(|server| server.address.clone());
            match address {
                Some(address) => return Ok((agones, address)),
                None => thread::sleep(INTERVAL / 10),
            }
        }
        Err(agones.sdk.failed("", format!("it gave no address and port within {} s", START_TIMEOUT.as_secs())))
    }

    /// Publishes the host's fingerprint, and then offers its rooms. Call it once, with the admin API listening.
    pub fn offer(&self, fingerprint: String) -> Result<(), AdminError> {
        let (mut is_published, mut label) = (false, None);
        self.repeat(INTERVAL, move |sdk, knowledge| {
            let Some(knowledge) = knowledge.upgrade() else { return Ok(()) };
            if !is_published {
                sdk.annotate("fingerprint", &fingerprint)?;
                is_published = true;
            }
            let has_room = lock(&knowledge).has_room;
            if label != Some(has_room) {
                sdk.label("open", &has_room.to_string())?;
                label = Some(has_room);
            }
            // The sidecar only queues a write, and an allocation must not overtake this one.
            let seen = lock(&knowledge).server.as_ref().and_then(|server| server.fingerprint.clone());
            if seen.as_ref() == Some(&fingerprint) { tend(sdk, &knowledge) } else { Ok(()) }
        })
    }

    /// Says whether the host would open a match, and whether it has results that would be lost with its pod.
    pub fn report(&self, has_room: bool, owes_results: bool) {
        let mut known = lock(&self.knowledge);
        (known.has_room, known.owes_results) = (has_room, owes_results);
    }

    /// Whether no match is open or expected, and the last has been over for long enough to fetch its replay.
    pub fn is_idle(&self) -> bool {
        lock(&self.knowledge).is_idle(Instant::now())
    }

    /// A match has been opened or resumed, and takes a room.
    pub fn match_opened(&self) {
        lock(&self.knowledge).rooms.match_opened();
    }

    /// One of those has ended or been cancelled.
    pub fn match_ended(&self) {
        lock(&self.knowledge).rooms.match_ended(Instant::now());
    }

    /// Has the pod deleted, and waits up to 2 s for the answer.
    pub fn shut_down(self) -> Result<(), AdminError> {
        lock(&self.knowledge).is_leaving = true;
        self.sdk.post("/shutdown")
    }

    /// Runs a chore again and again, and logs the first failure of each series.
    fn repeat(
        &self,
        interval: Duration,
        mut chore: impl FnMut(&Sdk, &Weak<Mutex<Knowledge>>) -> Result<(), AdminError> + Send + 'static,
    ) -> Result<(), AdminError> {
        let (sdk, knowledge, mut was_failing) = (self.sdk.clone(), Arc::downgrade(&self.knowledge), false);
        let work = move || {
            while knowledge.upgrade().is_some_and(|knowledge| !lock(&knowledge).is_leaving) {
                let failure = chore(&sdk, &knowledge).err();
                failure.iter().filter(|_| !was_failing).for_each(|error| warn!("{error}; trying again"));
                was_failing = failure.is_some();
                thread::sleep(if was_failing { INTERVAL } else { interval });
            }
        };
        let spawned = thread::Builder::new().name("phalanx-agones".to_owned()).spawn(work);
        spawned.map(drop).map_err(|error| self.sdk.failed("", error))
    }
}

fn lock(knowledge: &Mutex<Knowledge>) -> MutexGuard<'_, Knowledge> {
    knowledge.lock().unwrap_or_else(PoisonError::into_inner)
}

fn watch(sdk: &Sdk, knowledge: &Weak<Mutex<Knowledge>>) -> Result<(), AdminError> {
    for server in sdk.watch()? {
        let Some(knowledge) = knowledge.upgrade() else { break };
        let mut known = lock(&knowledge);
        let before = known.server.replace(server.clone());
        if before.as_ref().is_some_and(|before| before.last_allocated != server.last_allocated) {
            known.rooms.allocated(Instant::now());
            known.has_asked = false;
        }
        known.has_asked &= before.is_some_and(|before| before.state == server.state);
    }
    Ok(())
}

/// Gives back spare rooms, and asks to be Ready: at first, and whenever the fleet may do without this host.
fn tend(sdk: &Sdk, knowledge: &Mutex<Knowledge>) -> Result<(), AdminError> {
    let count = sdk.rooms()?;
    let (spare, request) = {
        let (mut known, now) = (lock(knowledge), Instant::now());
        let spare = known.rooms.take_spare(count, now);
        let request = match known.server.as_ref().map(|server| server.state.as_str()) {
            Some("Scheduled") => Some("/ready"),
            Some("Allocated") if count == 0 && known.is_idle(now) => Some("/ready"),
            // Our request to be Ready has overwritten an allocation.
            Some("Ready") if known.rooms.is_in_use() => Some("/allocate"),
            _ => None,
        };
        (spare, request.filter(|_| !known.is_leaving && !std::mem::replace(&mut known.has_asked, true)))
    };
    request.map_or(Ok(()), |path| sdk.post(path)).inspect_err(|_| lock(knowledge).has_asked = false)?;
    (0..spare).try_for_each(|_| sdk.free_room())
}
