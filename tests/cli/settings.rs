//! The options of `serve` from flags, variables and a file.

use std::fs;
use std::net::{TcpListener, UdpSocket};
use std::path::Path;

use tempfile::tempdir;

use crate::program::{RunningProgram, command, run, start};

fn with(folder: &Path, variables: &[(&str, &str)], arguments: &str) -> RunningProgram {
    let mut command = command(folder, arguments);
    command.envs(variables.iter().copied());
    RunningProgram::of(command)
}

#[test]
fn a_flag_overrides_a_variable_and_a_variable_overrides_the_file() {
    let folder = tempdir().unwrap();
    fs::create_dir(folder.path().join("etc")).unwrap();
    let file = "\u{feff}listen = '127.0.0.1:0'\r\ndata = 'state'\r\nadvertise = 'file.example:9'\r\nplayers = 3\r\nteams = [0, 0, 1]\r\n\
                json = true\r\nlog = 'info'\r\nlog_format = 'json'\r\ntokens = false\r\nadmin = false\r\n";
    fs::write(folder.path().join("etc/serve.toml"), file).unwrap();
    let (config, variable) = (("PHALANX_CONFIG", "etc/serve.toml"), ("PHALANX_ADVERTISE", "[2001:db8::1]:8"));
    for (variables, flags, expected) in [
        (&[][..], "--config etc/serve.toml", "phalanx://file.example:9/"),
        (&[config, variable], "", "phalanx://[2001:db8::1]:8/"),
        (&[config, variable], "--advertise flag.example", "phalanx://flag.example:"),
    ] {
        let host = with(folder.path(), variables, &format!("serve {flags}"));
        let url = host.url();
        assert!(url.starts_with(expected), "{url}");
        assert_eq!(host.logged("listening")["level"], "INFO");
    }
    assert!(folder.path().join("etc/state/identity.key").exists());
}

#[test]
fn a_bad_setting_stops_the_start_and_names_its_source() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    for (text, words) in [
        ("\nplayers = 99", &["serve.toml, line 2", "99", "--players"][..]),
        ("playrs = 2", &["serve.toml, line 1", "players"]),
        ("players = 2.5", &["serve.toml, line 1", "whole number"]),
        ("tokens = 'perhaps'", &["serve.toml, line 1", "true or false"]),
        ("grace = 0", &["grace period", "--grace is from serve.toml, line 1"]),
        ("once = true\nmatches = 2", &["--once is from serve.toml, line 1", "--matches is from serve.toml, line 2"]),
        ("webhook = 'ftp://x'", &["serve.toml, line 1", "http://"]),
    ] {
        fs::write(folder.join("serve.toml"), text).unwrap();
        run(folder, "serve --config serve.toml").assert_could_not_run(words);
    }
    with(folder, &[("PHALANX_LISTEN", "here")], "serve")
        .wait()
        .assert_could_not_run(&["PHALANX_LISTEN", "an IP address"]);
    run(folder, "serve --config lost.toml").assert_could_not_run(&["lost.toml"]);
    run(folder, "serve --matches 0").assert_could_not_run(&["needs --admin"]);
    assert!(!folder.join("phalanx-data").exists());

    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    run(folder, &format!("serve --listen 127.0.0.1:0 --admin {address}"))
        .assert_could_not_run(&["cannot listen", &address]);
    fs::write(folder.join("weak"), "short").unwrap();
    run(folder, "serve --listen 127.0.0.1:0 --admin 127.0.0.1:0 --admin-token-file weak")
        .assert_could_not_run(&["weak", "16"]);
}

#[test]
fn a_host_serves_ipv6_where_the_machine_has_it() {
    let folder = tempdir().unwrap();
    let host = start(folder.path(), "serve --json --once --listen [::1]:0 --bots 1 --max-ticks 20");
    if UdpSocket::bind("[::1]:0").is_err() {
        return host.wait().assert_could_not_run(&["cannot listen on [::1]:0"]);
    }
    assert_eq!(run(folder.path(), &format!("bot --json {}", host.url())).last_event(0)["ticks"], 20);
}

#[test]
fn completions_know_the_options() {
    let script = run(tempdir().unwrap().path(), "completions bash").lines.join("\n");
    assert!(script.contains("--drain-timeout") && script.contains("complete -F _phalanx"));
}
