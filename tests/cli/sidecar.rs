//! A stand-in for Agones's sidecar, which refuses and records every request that is out of order.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::program::TIMEOUT;

/// The number of connections that the sidecar drops at first, as if it had not started yet.
const DROPPED_CONNECTIONS: usize = 3;

#[derive(Clone, Debug, Default)]
pub(crate) struct GameServer {
    pub(crate) state: &'static str,
    pub(crate) rooms: u32,
    pub(crate) capacity: u32,
    pub(crate) pings: u32,
    pub(crate) fingerprint: Option<String>,
    pub(crate) is_open: bool,
    is_retired: bool,
    allocations: u32,
    refused: Vec<String>,
}

pub(crate) struct MockSidecar {
    pub(crate) port: u16,
    server: Arc<Mutex<GameServer>>,
}

impl MockSidecar {
    pub(crate) fn start(state: &'static str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (port, server) = (
            listener.local_addr().unwrap().port(),
            Arc::new(Mutex::new(GameServer { state, capacity: 8, ..GameServer::default() })),
        );
        let shared = Arc::clone(&server);
        thread::spawn(move || {
            for stream in listener.incoming().skip(DROPPED_CONNECTIONS).take(2000) {
                let server = Arc::clone(&shared);
                thread::spawn(move || answer(stream.unwrap(), &server));
            }
        });
        Self { port, server }
    }

    pub(crate) fn allocate(&self) {
        let mut server = self.server.lock().unwrap();
        assert!(matches!(server.state, "Ready" | "Allocated") && server.rooms < server.capacity, "{server:?}");
        (server.state, server.rooms, server.allocations) = ("Allocated", server.rooms + 1, server.allocations + 1);
    }

    /// Labels the server as retired, as the Fleet's `allocationOverflow` does after an update.
    pub(crate) fn retire(&self) {
        self.server.lock().unwrap().is_retired = true;
    }

    /// Resets the state to Ready, as when a request to be Ready races with an allocation.
    pub(crate) fn forget_allocation(&self) {
        self.server.lock().unwrap().state = "Ready";
    }

    /// Waits until the game server is as wanted. Fails as soon as a request has been refused.
    #[track_caller]
    pub(crate) fn wait_until(&self, is_wanted: impl Fn(&GameServer) -> bool) -> GameServer {
        let deadline = Instant::now() + TIMEOUT;
        loop {
            let server = self.server.lock().unwrap().clone();
            assert!(server.refused.is_empty() && Instant::now() < deadline, "{server:?}");
            if is_wanted(&server) {
                return server;
            }
            thread::sleep(Duration::from_millis(20));
        }
    }
}

impl GameServer {
    fn resource(&self) -> Value {
        let ports = json!([{"name": "other", "port": 7100}, {"name": "game", "port": 7654}]);
        json!({
            "object_meta": {"generation": "1", "labels": {"retired": self.is_retired.to_string()}, "annotations": {"agones.dev/last-allocated": self.allocations.to_string(), "agones.dev/sdk-fingerprint": self.fingerprint}},
            "status": {"state": self.state, "address": "node.example", "ports": ports},
        })
    }

    fn take(&mut self, request: &str, body: &Value) -> Option<Value> {
        let may_be_ready = self.state == "Scheduled" || self.state == "Allocated" && self.rooms == 0;
        match request {
            "GET /v1beta1/counters/rooms" => {
                return Some(
                    json!({"name": "rooms", "count": self.rooms.to_string(), "capacity": self.capacity.to_string()}),
                );
            }
            "PATCH /v1beta1/counters/rooms" if body["capacity"].is_string() => {
                self.capacity = body["capacity"].as_str()?.parse().ok().filter(|&capacity| capacity >= self.rooms)?
            }
            "PATCH /v1beta1/counters/rooms" if *body == json!({"countDiff": "-1"}) => {
                self.rooms = self.rooms.checked_sub(1)?
            }
            "PUT /metadata/annotation" if body["key"] == "fingerprint" => {
                self.fingerprint = Some(body["value"].as_str()?.to_owned())
            }
            "PUT /metadata/label" if body["key"] == "open" => self.is_open = body["value"].as_str()?.parse().ok()?,
            _ if *body != json!({}) => return None,
            "POST /allocate" if matches!(self.state, "Ready" | "Allocated") && self.rooms > 0 => {
                self.state = "Allocated"
            }
            "POST /health" => self.pings += 1,
            "POST /ready" if may_be_ready && self.fingerprint.is_some() => self.state = "Ready",
            "POST /shutdown" if self.state != "Shutdown" => self.state = "Shutdown",
            _ => return None,
        }
        Some(json!({}))
    }
}

fn answer(mut stream: TcpStream, server: &Mutex<GameServer>) -> Option<()> {
    let mut reader = BufReader::new(&stream);
    let head: Vec<String> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let header = |name: &str| head.iter().find_map(|line| line.strip_prefix(name));
    let (request, mut body) =
        (head.first()?.rsplit_once(' ')?.0, vec![0; header("content-length: ").unwrap_or("0").parse().ok()?]);
    reader.read_exact(&mut body).ok()?;
    if request == "GET /watch/gameserver" {
        stream.write_all(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n").ok()?;
        // The stream repeats the resource, and breaks off after a second.
        for _ in 0..10 {
            let resource = server.lock().unwrap().resource();
            writeln!(stream, "{}", json!({"result": resource})).ok()?;
            thread::sleep(Duration::from_millis(100));
        }
        return Some(());
    }
    let is_json = header("content-type: ") == Some("application/json");
    let body: Value = serde_json::from_slice(&body).ok().filter(|_| is_json).unwrap_or_default();
    let mut server = server.lock().unwrap();
    let (status, answer) = server.take(request, &body).map_or((400, json!({})), |answer| (200, answer));
    server.refused.extend((status != 200).then(|| format!("{request} {body}")));
    let answer = answer.to_string();
    write!(stream, "HTTP/1.1 {status} -\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{answer}", answer.len()).ok()
}
