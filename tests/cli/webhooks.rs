//! The webhook and `phalanx admin` as HTTP clients: private certificate authorities, credentials and repeats.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::thread;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::pki_types::PrivatePkcs8KeyDer;
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::api::{TestHost, serve, webhook};
use crate::program::{RunningProgram, TIMEOUT, command};

fn authority(name: &str) -> CertifiedIssuer<'static, KeyPair> {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(DnType::CommonName, name);
    CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap()
}

fn write_pem(path: &Path, der: &[u8]) {
    let base64 = base64::Engine::encode(&base64::engine::general_purpose::STANDARD, der);
    fs::write(path, format!("-----BEGIN CERTIFICATE-----\n{base64}\n-----END CERTIFICATE-----\n")).unwrap();
}

/// Serves HTTPS with a certificate from the authority in `ca.pem`, and gives its port and the head of each request.
fn https_server(folder: &Path) -> (u16, mpsc::Receiver<Vec<String>>) {
    let (issuer, key) = (authority("ours"), KeyPair::generate().unwrap());
    write_pem(&folder.join("ca.pem"), issuer.der());
    let certificate = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap().signed_by(&key, &issuer).unwrap();
    #[allow(deprecated, reason = "the program uses this provider")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config = rustls::ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap();
    let key = PrivatePkcs8KeyDer::from(key.serialize_der()).into();
    let config = Arc::new(config.with_no_client_auth().with_single_cert(vec![certificate.into()], key).unwrap());
    let (listener, (sender, requests)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let port = listener.local_addr().unwrap().port();
    thread::spawn(move || {
        for socket in listener.incoming().take(20) {
            let connection = rustls::ServerConnection::new(Arc::clone(&config)).unwrap();
            let mut stream = BufReader::new(rustls::StreamOwned::new(connection, socket.unwrap()));
            let head = Vec::from_iter(stream.by_ref().lines().map_while(Result::ok).take_while(|it| !it.is_empty()));
            let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
            if !head.is_empty() {
                stream.read_exact(&mut vec![0; length.unwrap_or(0)]).unwrap();
                let answer = "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 14\r\n\r\n{\"matches\":[]}";
                stream.get_mut().write_all(answer.as_bytes()).unwrap();
                let _ = sender.send(head);
            }
        }
    });
    (port, requests)
}

fn start_trusting(folder: &Path, roots: &str, arguments: &str) -> RunningProgram {
    let mut command = command(folder, arguments);
    command.env("SSL_CERT_FILE", roots).env_remove("SSL_CERT_DIR");
    RunningProgram::of(command)
}

#[test]
fn the_webhook_trusts_a_private_authority_and_decodes_the_urls_credentials() {
    let folder = tempdir().unwrap();
    let (port, requests) = https_server(folder.path());
    let serve = format!(
        "serve --json --listen 127.0.0.1:0 --once --bots 2 --max-ticks 5 --webhook https://a%40b:p%2Fw%3A@127.0.0.1:{port}/"
    );
    start_trusting(folder.path(), "missing.pem", &serve).wait().assert_could_not_run(&["missing.pem", "SSL_CERT_FILE"]);
    let _host = start_trusting(folder.path(), "ca.pem", &serve);
    let head = requests.recv_timeout(TIMEOUT).unwrap();
    // It is `a@b:p/w:`.
    assert!(head.contains(&"authorization: Basic YUBiOnAvdzo=".to_owned()), "{head:?}");
}

#[test]
fn the_admin_command_trusts_only_the_named_authority() {
    let folder = tempdir().unwrap();
    let (port, requests) = https_server(folder.path());
    write_pem(&folder.path().join("other.pem"), authority("another").der());
    fs::write(folder.path().join("token"), "0123456789abcdef0123").unwrap();
    let list = format!("admin list --json --token-file token --url https://127.0.0.1:{port}");
    start_trusting(folder.path(), "other.pem", &list).wait().assert_could_not_run(&["certificate"]);
    assert!(requests.try_recv().is_err());
    assert_eq!(start_trusting(folder.path(), "ca.pem", &list).wait().status, Some(0));
}

#[test]
fn a_delivered_result_is_not_posted_again_after_a_restart() {
    let (folder, (hook, posts)) = (tempdir().unwrap(), webhook());
    let folder = folder.path();
    fs::write(folder.join("secret"), "shared").unwrap();
    let options = format!("--listen 127.0.0.1:0 --webhook {hook} --webhook-secret-file secret");
    let play = |server: &TestHost, name: &str| {
        server.post("/v1/matches", json!({"match": name, "seats": [{"bot": ""}, {"bot": ""}]}));
        server.wait_until(&format!("/v1/matches/{name}"), |it| it["tick"].as_u64() > Some(0));
        let unclosed = fs::read(folder.join("phalanx-data/running").join(name)).unwrap();
        server.post(&format!("/v1/matches/{name}/end"), json!({}));
        let posted: Value = serde_json::from_str(&posts.recv_timeout(TIMEOUT).unwrap().1).unwrap();
        assert_eq!(posted["match"], name);
        unclosed
    };
    let server = serve(folder, &options);
    let unclosed = play(&server, "first");
    // Posts go out one at a time, so the first is recorded as delivered by now.
    play(&server, "second");
    server.host.signal("INT");
    server.host.wait();
    // The host stopped while the match still waited for its clients.
    fs::write(folder.join("phalanx-data/running/first"), unclosed).unwrap();
    play(&serve(folder, &options), "third");
}

#[test]
fn every_counter_is_there_from_the_start() {
    let folder = tempdir().unwrap();
    let server = serve(folder.path(), "--listen 127.0.0.1:0");
    let metrics = server.raw("GET /metrics", &server.bearer(), "").1;
    for series in
        [r#"{reason="kicked"} 0"#, r#"{reason="other"} 0"#, r#"{result="failed"} 0"#, r#"{result="delivered"} 0"#]
    {
        assert!(metrics.contains(series), "{series} is not in {metrics}");
    }
}
