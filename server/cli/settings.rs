//! The options of `serve` from the environment and from a TOML file.
//!
//! They are turned into flags before the command line is parsed, so all three sources mean the same.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Command};
use phalanx_maps::TomlFile;
use toml::{Spanned, Value};

use crate::failure::Failure;

const SUBCOMMAND: &str = "serve";
const FILE_OPTION: &str = "config";

/// One option that did not come from the command line.
#[derive(Debug)]
pub(crate) struct Setting {
    long: String,
    /// `None` for a switch that is on.
    value: Option<String>,
    source: String,
}

impl Setting {
    pub(crate) fn flag(&self) -> OsString {
        self.value
            .as_ref()
            .map_or_else(|| format!("--{}", self.long), |value| format!("--{}={value}", self.long))
            .into()
    }
}

/// Returns a line for each setting's source, to add to an error that names flags which the user never typed.
pub(crate) fn sources(settings: &[Setting]) -> String {
    String::from_iter(settings.iter().map(|setting| format!("\n--{} is from {}", setting.long, setting.source)))
}

/// Returns the settings that the arguments leave open: from the environment, or failing that from the file.
pub(crate) fn gather(mut program: Command, arguments: &[OsString]) -> Result<Vec<Setting>, Failure> {
    program.build();
    let lenient = program.clone().ignore_errors(true).try_get_matches_from(arguments).ok();
    let given = lenient.as_ref().and_then(|matches| matches.subcommand_matches(SUBCOMMAND));
    let Some((given, serve)) = given.zip(program.find_subcommand(SUBCOMMAND)) else { return Ok(Vec::new()) };
    let options = serve.get_arguments().filter_map(|option| Some((option.get_long()?, option)));
    let options: BTreeMap<&str, &Arg> = options.filter(|(long, _)| !["help", FILE_OPTION].contains(long)).collect();

    let file = given.get_one::<PathBuf>(FILE_OPTION).cloned().or(variable(FILE_OPTION).1.map(PathBuf::from));
    let mut from_file = file.map(|path| read_file(&path, &options)).transpose()?.unwrap_or_default();
    let mut settings = Vec::new();
    for (long, option) in options.into_iter().filter(|(_, option)| !is_given(given, option)) {
        let (name, text) = variable(long);
        let Some((text, source)) = text.map(|text| (text, format!("the variable {name}"))).or(from_file.remove(long))
        else {
            continue;
        };
        let wrong = |cause: &str| Failure::could_not_run(format!("{source}: {cause}"));
        let value = match text.to_ascii_lowercase().as_str() {
            // An option that may stand alone can be switched off too.
            "false" | "no" | "off" if option.get_num_args().is_some_and(|count| count.min_values() == 0) => continue,
            _ if option.get_action().takes_values() => Some(text),
            "true" | "yes" | "on" | "1" => None,
            "false" | "no" | "off" | "0" => continue,
            _ => return Err(wrong(&format!("{long} is true or false, not {text:?}"))),
        };
        let setting = Setting { long: long.to_owned(), value, source: source.clone() };
        // Each setting is parsed alone, so that a bad value is blamed on its source. Conflicts between settings are
        // found later.
        if let Err(error) = program.clone().try_get_matches_from(["".into(), SUBCOMMAND.into(), setting.flag()])
            && matches!(error.kind(), ErrorKind::ValueValidation | ErrorKind::InvalidValue)
        {
            return Err(wrong(
                error.to_string().trim_start_matches("error: ").split("\n\n").next().unwrap_or_default(),
            ));
        }
        settings.push(setting);
    }
    Ok(settings)
}

fn is_given(given: &ArgMatches, option: &Arg) -> bool {
    matches!(given.value_source(option.get_id().as_str()), Some(ValueSource::CommandLine | ValueSource::EnvVariable))
}

/// Returns the name and the value of an option's environment variable. An empty one counts as unset.
fn variable(long: &str) -> (String, Option<String>) {
    let name = format!("PHALANX_{}", long.to_ascii_uppercase().replace('-', "_"));
    let text = std::env::var_os(&name).map(|text| text.to_string_lossy().trim().to_owned());
    (name, text.filter(|text| !text.is_empty()))
}

/// Reads a settings file, and returns each option's value as a flag would have it, with its file and line.
fn read_file(path: &Path, options: &BTreeMap<&str, &Arg>) -> Result<BTreeMap<String, (String, String)>, Failure> {
    let file = TomlFile::read(path)?;
    let mut values = BTreeMap::new();
    for (key, value) in file.parse::<BTreeMap<Spanned<String>, Value>>()? {
        let long = key.get_ref().replace('_', "-");
        let Some(option) = options.get(long.as_str()) else {
            return Err(file.unknown(key.span(), "key", &long, options.keys().copied()).into());
        };
        let text = text_of(&value)
            .ok_or_else(|| file.error(key.span(), "a value is text, a whole number, true, false, or a list"))?;
        let is_path = option.get_value_names().is_some_and(|names| ["FILE", "DIR"].contains(&names[0].as_str()));
        let beside = path.parent().unwrap_or(Path::new("")).join(&text);
        // A map is a path only if it is not the name of a built-in one.
        let is_beside = is_path || long == "map" && !phalanx_maps::Map::is_built_in(&text);
        let text = if is_beside { beside.display().to_string() } else { text };
        let source = format!("{}, line {}", path.display(), file.line_of(key.span().start));
        if values.insert(long, (text, source)).is_some() {
            return Err(file.error(key.span(), "this key is there twice").into());
        }
    }
    Ok(values)
}

fn text_of(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Integer(_) | Value::Boolean(_) => Some(value.to_string()),
        Value::Array(items) => items.iter().map(text_of).collect::<Option<Vec<_>>>().map(|texts| texts.join(",")),
        _ => None,
    }
}
