//! Being a game server of an Agones fleet, with a room for each match.

mod rooms;
mod sdk;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread;
use std::time::{Duration, Instant};

use tracing::warn;

use self::rooms::Rooms;
use self::sdk::{Counter, GameServer, Sdk};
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
    fn new(now: Instant) -> Self {
        Self {
            server: None,
            rooms: Rooms::new(now),
            has_asked: false,
            has_room: true,
            owes_results: false,
            is_leaving: false,
        }
    }

    fn is_retired(&self) -> bool {
        self.server.as_ref().is_some_and(|server| server.is_retired)
    }

    /// Whether the host should be allocated: it is not full, draining or retired.
    fn is_open(&self) -> bool {
        self.has_room && !self.is_retired()
    }

    /// The path of the request for the state that the game server should be in, with `count` rooms taken.
    fn state_request(&self, count: usize, now: Instant) -> Option<&'static str> {
        let is_unused = count == 0 && self.is_idle(now);
        match self.server.as_ref()?.state.as_str() {
            "Scheduled" => Some("/ready"),
            "Allocated" | "Ready" if is_unused && self.is_retired() => Some("/shutdown"),
            "Allocated" if is_unused => Some("/ready"),
            // Our request to be Ready has overwritten an allocation.
            "Ready" if self.rooms.is_in_use() => Some("/allocate"),
            _ => None,
        }
    }
    fn is_idle(&self, now: Instant) -> bool {
        self.rooms.is_idle(now) && !self.owes_results
    }
}

impl Agones {
    /// Starts the health pings, and waits for the sidecar on this port to give the address that players connect to.
    pub fn connect(port: u16) -> Result<(Self, (String, u16)), AdminError> {
        let agones = Self { sdk: Sdk::new(port)?, knowledge: Arc::new(Mutex::new(Knowledge::new(Instant::now()))) };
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
        let (mut is_published, mut label, mut full_capacity) = (false, None, None);
        self.repeat(INTERVAL, move |sdk, knowledge| {
            let Some(knowledge) = knowledge.upgrade() else { return Ok(()) };
            if !is_published {
                sdk.annotate("fingerprint", &fingerprint)?;
                is_published = true;
            }
            let is_open = lock(&knowledge).is_open();
            if label != Some(is_open) {
                sdk.label("open", &is_open.to_string())?;
                label = Some(is_open);
            }
            // The sidecar only queues a write, and an allocation must not overtake this one.
            let seen = lock(&knowledge).server.as_ref().and_then(|server| server.fingerprint.clone());
            if seen.as_ref() != Some(&fingerprint) {
                return Ok(());
            }
            let counter = update_state_and_count(sdk, &knowledge)?;
            update_capacity(sdk, counter, is_open, &mut full_capacity)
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

/// Asks for the state that the game server should be in, gives back spare rooms, and returns the counter after that.
fn update_state_and_count(sdk: &Sdk, knowledge: &Mutex<Knowledge>) -> Result<Counter, AdminError> {
    let counter = sdk.rooms()?;
    let (spare, request) = {
        let (mut known, now) = (lock(knowledge), Instant::now());
        let spare = known.rooms.take_spare(counter.count, now);
        let request = known.state_request(counter.count, now).filter(|_| !known.is_leaving && !known.has_asked);
        known.has_asked |= request.is_some();
        (spare, request)
    };
    if let Err(error) = request.map_or(Ok(()), |path| sdk.post(path)) {
        lock(knowledge).has_asked = false;
        return Err(error);
    }
    for _ in 0..spare {
        sdk.free_room()?;
    }
    Ok(Counter { count: counter.count - spare, ..counter })
}

/// Keeps the capacity of a host that is not open at its count, so that the autoscaler counts no free room there.
///
/// `full_capacity` is what the capacity was before, for as long as it is lowered.
fn update_capacity(
    sdk: &Sdk,
    counter: Counter,
    is_open: bool,
    full_capacity: &mut Option<usize>,
) -> Result<(), AdminError> {
    if !is_open && counter.capacity > counter.count {
        full_capacity.get_or_insert(counter.capacity);
        sdk.set_capacity(counter.count)?;
    } else if is_open && let Some(capacity) = *full_capacity {
        sdk.set_capacity(capacity)?;
        *full_capacity = None;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_idle_host_becomes_ready_again_unless_it_is_retired() {
        let (start, later) = (Instant::now(), Instant::now() + Duration::from_secs(61));
        for (is_retired, request) in [(false, "/ready"), (true, "/shutdown")] {
            let mut known = Knowledge::new(start);
            let state = "Allocated".to_owned();
            known.server =
                Some(GameServer { state, last_allocated: None, fingerprint: None, is_retired, address: None });
            assert_eq!([known.state_request(0, start), known.state_request(1, later)], [None, None]);
            assert_eq!(known.state_request(0, later), Some(request));
            known.owes_results = true;
            assert_eq!(known.state_request(0, later), None);
        }
    }
}
