//! A host with its admin API, and a server that takes its webhook.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use phalanx_admin::{AdminClient, AdminError};
use serde_json::Value;

use crate::program::{RunningProgram, TIMEOUT, start};

/// A running `phalanx serve`, with a client for its admin API.
pub(crate) struct TestHost {
    pub(crate) host: RunningProgram,
    pub(crate) url: String,
    pub(crate) token: String,
    pub(crate) admin_client: AdminClient,
}

/// Starts a host with the admin API. It has enough workers never to hit the load limit, since other tests share the
/// machine.
pub(crate) fn serve(folder: &Path, options: &str) -> TestHost {
    TestHost::of(folder, start(folder, &format!("serve --json --admin 127.0.0.1:0 --matches 0 --workers 64 {options}")))
}

impl TestHost {
    pub(crate) fn of(folder: &Path, host: RunningProgram) -> Self {
        let listening = host.event("admin_listening");
        let url = listening["url"].as_str().unwrap().to_owned();
        let token =
            fs::read_to_string(folder.join(listening["token_file"].as_str().unwrap())).unwrap().trim().to_owned();
        Self { host, admin_client: AdminClient::new(&url, &token).unwrap(), url, token }
    }

    #[track_caller]
    pub(crate) fn get(&self, path: &str) -> Value {
        self.admin_client.call("GET", path, None).unwrap()
    }

    #[track_caller]
    pub(crate) fn post(&self, path: &str, body: Value) -> Value {
        self.admin_client.call("POST", path, Some(&body)).unwrap()
    }

    #[track_caller]
    pub(crate) fn refusal(&self, path: &str, body: Value) -> (u16, String) {
        match self.admin_client.call("POST", path, Some(&body)) {
            Err(AdminError::Refused { status, reason }) => (status, reason),
            other => panic!("{path} {body}: {other:?}"),
        }
    }

    /// Polls `path` until the response is the one that is wanted.
    #[track_caller]
    pub(crate) fn wait_until(&self, path: &str, is_wanted: impl Fn(&Value) -> bool) -> Value {
        let deadline = Instant::now() + TIMEOUT;
        loop {
            match self.admin_client.call("GET", path, None) {
                Ok(answer) if is_wanted(&answer) => return answer,
                other => assert!(Instant::now() < deadline, "{path}: {other:?}"),
            }
            thread::sleep(Duration::from_millis(20));
        }
    }

    /// Sends a raw HTTP request, and returns the response's status and body.
    pub(crate) fn raw(&self, request: &str, authorization: &str, body: &str) -> (u16, String) {
        let (mut stream, mut answer) = (TcpStream::connect(&self.url["http://".len()..]).unwrap(), String::new());
        let head = format!("Host: x\r\nConnection: close\r\nContent-Length: {}\r\n{authorization}", body.len());
        stream.write_all(format!("{request} HTTP/1.1\r\n{head}\r\n{body}").as_bytes()).unwrap();
        // The server may close with a large body unread, which ends the answer in a reset.
        let _ = stream.read_to_string(&mut answer);
        (answer[9..12].parse().unwrap(), answer.split_once("\r\n\r\n").unwrap().1.to_owned())
    }

    pub(crate) fn bearer(&self) -> String {
        format!("Authorization: Bearer {}\r\n", self.token)
    }
}

#[cfg_attr(not(unix), allow(dead_code))]
/// Starts a webhook receiver, which fails the first post, and passes on the signature and the body of each later one.
pub(crate) fn webhook() -> (String, mpsc::Receiver<(String, String)>) {
    let (listener, (posted, posts)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let url = format!("http://{}/results", listener.local_addr().unwrap());
    thread::spawn(move || {
        for (number, stream) in listener.incoming().take(20).enumerate() {
            let mut stream = BufReader::new(stream.unwrap());
            let head: Vec<String> =
                stream.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
            let header = |name: &str| head.iter().find_map(|line| line.strip_prefix(name)).unwrap().to_owned();
            let mut body = vec![0; header("content-length: ").parse().unwrap()];
            stream.read_exact(&mut body).unwrap();
            let status = if number == 0 { "500 No" } else { "200 OK" };
            write!(stream.get_mut(), "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n").unwrap();
            if number > 0 && posted.send((header("x-phalanx-signature: "), String::from_utf8(body).unwrap())).is_err() {
                return;
            }
        }
    });
    (url, posts)
}
