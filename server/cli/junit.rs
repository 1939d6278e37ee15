//! Reports in JUnit's XML, which CI services show.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use phalanx_lockstep::text::printable;

use crate::failure::Failure;

/// A report of one suite, with a case for each match. Its clones share it, and it is written once.
#[derive(Clone, Debug)]
pub(crate) struct JunitReport {
    path: PathBuf,
    suite: &'static str,
    started: Instant,
    cases: Arc<Mutex<Option<TestCases>>>,
}

#[derive(Debug, Default)]
struct TestCases {
    text: String,
    tests: u64,
    failures: u64,
}

impl JunitReport {
    /// Creates or empties the file at once, so that a wrong path fails before the work, and a stale report is not taken
    /// for this run's.
    pub(crate) fn create(path: &Path, suite: &'static str) -> Result<Self, Failure> {
        let mut start = Vec::new();
        if path.is_file() {
            let read = File::open(path).and_then(|file| file.take(512).read_to_end(&mut start));
            read.map_err(|error| unwritable(path, &error))?;
        }
        if !start.is_empty() && !String::from_utf8_lossy(&start).contains("<testsuite") {
            let path = path.display();
            return Err(Failure::could_not_run(format!(
                "{path}: the JUnit report would overwrite another kind of file"
            )));
        }
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder).map_err(|error| unwritable(path, &error))?;
        }
        File::create(path).map_err(|error| unwritable(path, &error))?;
        Ok(Self {
            path: path.to_owned(),
            suite,
            started: Instant::now(),
            cases: Arc::new(Some(TestCases::default()).into()),
        })
    }

    /// Adds a match. `failure` is the reason if it failed, and `details` says how it went.
    pub(crate) fn add(&self, name: &str, took: Option<Duration>, failure: Option<&str>, details: &str) {
        let suite = self.suite;
        let name = escaped(name);
        let details = escaped(details);
        let time = took.map(|took| format!(" time=\"{:.3}\"", took.as_secs_f64())).unwrap_or_default();
        let body = match failure {
            Some(reason) => format!("<failure message=\"{}\">{details}</failure>", escaped(reason)),
            None => format!("<system-out>{details}</system-out>"),
        };
        if let Some(cases) = &mut *self.cases() {
            cases.text += &format!("    <testcase classname=\"{suite}\" name=\"{name}\"{time}>{body}</testcase>\n");
            cases.tests += 1;
            cases.failures += u64::from(failure.is_some());
        }
    }

    pub(crate) fn finish(self) -> Result<(), Failure> {
        self.write(false)
    }

    /// Writes the matches so far, and an error, so that the report does not pass for that of a whole run.
    pub(crate) fn interrupt(self) {
        if let Err(failure) = self.write(true) {
            failure.report();
        }
    }

    fn cases(&self) -> MutexGuard<'_, Option<TestCases>> {
        self.cases.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self, is_interrupted: bool) -> Result<(), Failure> {
        // Held to the end, so that a signal does not end the process in the middle of the file.
        let mut unwritten = self.cases();
        let Some(TestCases { text: mut cases, tests, failures }) = unwritten.take() else { return Ok(()) };
        let Self { path, suite, .. } = self;
        let errors = u64::from(is_interrupted);
        if is_interrupted {
            let error = r#"<error message="interrupted">a signal stopped it before its last match</error>"#;
            cases += &format!("    <testcase classname=\"{suite}\" name=\"interrupted\">{error}</testcase>\n");
        }
        let tests = tests + errors;
        let seconds = self.started.elapsed().as_secs_f64();
        let totals = format!(r#"tests="{tests}" failures="{failures}" errors="{errors}" time="{seconds:.3}""#);
        let suite = format!("  <testsuite name=\"{suite}\" {totals}>\n{cases}  </testsuite>");
        let text =
            format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {totals}>\n{suite}\n</testsuites>\n");
        fs::write(path, text).map_err(|error| unwritable(path, &error))
    }
}

/// Escapes text for XML, which can't represent most control characters, nor U+FFFE and U+FFFF.
fn escaped(text: &str) -> String {
    quick_xml::escape::escape(printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")).into_owned()
}

fn unwritable(path: &Path, error: &io::Error) -> Failure {
    Failure::could_not_run(format!("{}: the JUnit report can't be written: {error}", path.display()))
}

#[cfg(test)]
mod tests {
    use quick_xml::XmlVersion;
    use quick_xml::events::Event;

    use super::*;

    #[test]
    fn names_and_messages_stay_text() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("reports/junit.xml");
        let junit = JunitReport::create(&path, "ladder").unwrap();
        let odd = "Zoë\"/><failure a='&amp;'>]]>\0\u{ffff}";
        junit.add(odd, None, None, odd);
        junit.add("second", Some(Duration::from_millis(1500)), Some(odd), odd);
        junit.finish().unwrap();

        let text = fs::read_to_string(&path).unwrap();
        let (mut reader, mut tags, mut values) = (quick_xml::Reader::from_str(&text), Vec::new(), Vec::new());
        loop {
            match reader.read_event().unwrap() {
                Event::Start(tag) => {
                    tags.push(String::from_utf8_lossy(tag.name().as_ref()).into_owned());
                    values.extend(
                        tag.attributes()
                            .map(|pair| pair.unwrap().normalized_value(XmlVersion::Implicit1_0).unwrap().into_owned()),
                    );
                    if matches!(tag.name().as_ref(), b"system-out" | b"failure") {
                        let content = reader.read_text(tag.name()).unwrap().decode().unwrap();
                        assert!(!content.contains('<'), "{content}");
                        values.push(quick_xml::escape::unescape(&content).unwrap().into_owned());
                    }
                }
                Event::Eof => break,
                _ => {}
            }
        }
        assert_eq!(tags, ["testsuites", "testsuite", "testcase", "system-out", "testcase", "failure"]);
        assert_eq!(values.iter().filter(|value| *value == "Zoë\"/><failure a='&amp;'>]]>\\u{0}\u{fffd}").count(), 4);
        assert!(text.contains(r#"<testsuite name="ladder" tests="2" failures="1" errors="0" time=""#), "{text}");
    }

    #[test]
    fn replaces_a_report_and_no_other_file() {
        let folder = tempfile::tempdir().unwrap();
        let (report, map) = (folder.path().join("junit.xml"), folder.path().join("map.tmx"));
        JunitReport::create(&report, "soak").unwrap().finish().unwrap();
        JunitReport::create(&report, "soak").unwrap();
        assert_eq!(fs::read(&report).unwrap(), b"");
        fs::write(&map, "<?xml version=\"1.0\"?><map/>").unwrap();
        assert!(JunitReport::create(&map, "soak").unwrap_err().to_string().contains("would overwrite"));
        assert_eq!(fs::read(&map).unwrap(), b"<?xml version=\"1.0\"?><map/>");
    }
}
