//! Modules that are broken, or that want more than they may have.

use std::io::{self, Read, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use phalanx_engines::{Module, ModuleLimits};
use phalanx_lockstep::testing::Tally;
use phalanx_lockstep::{Game, MatchOptions, Tick, Turn};
use phalanx_recording::{Header, Writer, verify};

/// Version 1 of "tally", whose hash is always 0, with this as the body of its step.
fn text(step: &str) -> String {
    let reply = |address: u64, length: u64| format!("(result i64) (i64.const {})", address << 32 | length);
    let (description, status, hash, nothing) = (reply(0, 9), reply(16, 4), reply(16, 9), reply(0, 0));
    format!(
        r#"(module
            (memory (export "memory") 1)
            (data (i32.const 0) "\00\05tally\01\00")
            (func (export "phalanx_interface") (result i32) (i32.const 1))
            (func (export "phalanx_input") (param i32) (result i32) (i32.const 1024))
            (func (export "phalanx_panic") {nothing})
            (func (export "phalanx_describe") {description})
            (func (export "phalanx_create") (export "phalanx_load") {status})
            (func (export "phalanx_hash") (export "phalanx_save") (export "phalanx_view") {hash})
            (func $step (export "phalanx_step") (result i64) {step}))"#
    )
}

fn limits() -> ModuleLimits {
    let mut limits = ModuleLimits::default();
    (limits.fuel, limits.memory_bytes) = (1_000_000, 4 << 20);
    limits
}

fn read(text: &str) -> Result<Module, String> {
    Module::read(wat::parse_str(text).unwrap().as_slice(), limits()).map_err(|error| error.to_string())
}

#[test]
fn a_step_that_goes_wrong_makes_verification_inconclusive() {
    let header = Header::new(Tally::default().setup(&MatchOptions::default()).unwrap());
    let mut writer = Writer::new(Vec::new(), &header).unwrap();
    writer.turn(Default::default(), &Turn::empty(Tick(0))).unwrap();
    for (step, reason) in [
        ("(loop (br 0)) (i64.const 0)", "used up its fuel, 1000000 for one call"),
        ("(loop (drop (memory.grow (i32.const 1))) (br 0)) (i64.const 0)", "needs more memory than its 4 MiB"),
        ("(call $step)", "call stack exhausted"),
        ("(unreachable)", "the module failed"),
        ("(i64.load (i32.const 70000))", "out of bounds"),
        ("(i64.const -1)", "phalanx_step is wrong: it is not a reply"),
        ("(i64.const 0x1000000002)", "phalanx_step is wrong: the data ends too early"),
        ("(i64.const 0x1000000005)", "phalanx_step is wrong: it is for another turn"),
    ] {
        let rejected = verify(&read(&text(step)).unwrap(), writer.get_ref().as_slice()).unwrap_err();
        assert!(rejected.to_string().contains(reason) && !rejected.is_conclusive(), "{step}: {rejected}");
        assert_eq!(rejected.verified_to, Some(Tick(0)));
    }
}

#[test]
fn what_is_no_simulation_is_refused_with_the_reason() {
    let sound = text("(i64.const 0)");
    assert_eq!(read(&sound).map(|module| (module.name().to_owned(), module.version())), Ok(("tally".to_owned(), 1)));
    for (old, new, reason) in [
        ("(i32.const 1))", "(i32.const 3))", "it has module interface 3, and this program"),
        ("(i32.const 1))", "(i32.const 2))", "does not export phalanx_upgrade"),
        ("(i32.const 1))", "(loop (br 0)) (i32.const 1))", "used up its fuel"),
        ("(module", r#"(module (import "wasi" "open" (func))"#, r#"it imports "wasi.open""#),
        ("(module", "(module (start $spin) (func $spin (loop (br 0)))", "used up its fuel"),
        (r#""memory") 1"#, r#""memory") 65"#, "more memory than its 4 MiB"),
        ("phalanx_save", "save", "does not export phalanx_save"),
        ("(param i32)", "(param i64)", "does not export phalanx_input"),
        (r"\05tally", r"\fatally", "phalanx_describe is wrong"),
    ] {
        let error = read(&sound.replace(old, new)).unwrap_err();
        assert!(error.contains(reason), "{new}: {error}");
    }
}

#[test]
fn files_that_are_no_module_are_refused_with_the_reason() {
    let refusal = |source: &mut dyn Read| Module::read(source, limits()).unwrap_err().to_string();
    assert_eq!(refusal(&mut io::empty()), "it is not a WebAssembly module");
    assert!(refusal(&mut &wat::parse_str(text("(unreachable)")).unwrap()[..40]).starts_with("it is not valid"));
    assert_eq!(refusal(&mut io::repeat(0)), "it is over the limit of 64 MiB");
    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    packed.write_all(&vec![0; Module::MAX_BYTES + 1]).unwrap();
    let packed = packed.finish().unwrap();
    assert_eq!(refusal(&mut packed.as_slice()), "it is over the limit of 64 MiB");
    assert!(refusal(&mut &packed[..100]).starts_with("cannot read it"));
}
