//! The names that belong to keys. They are kept in the data folder.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use phalanx_lockstep::PlayerKey;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;
use unicode_security::GeneralSecurityProfile;
use unicode_security::general_security_profile::IdentifierType;

use crate::HostError;
use crate::storage::folder::DataFolder;

/// With this many, a new name is only for the join that asks for it.
const MAX_NAMES: usize = 200_000;
/// A key that takes one more gives up the name that it has not used for longest.
const MAX_NAMES_PER_KEY: usize = 8;

/// A name, and the key that it belongs to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NameBinding {
    /// The name, as its player wrote it last.
    pub name: String,
    /// The player's key.
    pub key: PlayerKey,
}

/// The registry of names. Names that look alike count as one.
#[derive(Debug, Default)]
pub(crate) struct NameRegistry {
    names: Mutex<NameTables>,
    /// Held while the file is written, so that an older state can't replace a newer one.
    writing: Mutex<()>,
}

#[derive(Debug, Default)]
struct NameTables {
    /// Each binding, by its name's [`skeleton_of`].
    by_skeleton: BTreeMap<String, NameBinding>,
    /// The skeletons of each key's names, the one that it used last at the end.
    by_key: BTreeMap<PlayerKey, Vec<String>>,
    is_unsaved: bool,
}

impl NameRegistry {
    pub(crate) fn load(folder: &DataFolder) -> Result<Self, HostError> {
        let mut names = NameTables::default();
        for binding in folder.read_restorable_json::<Vec<NameBinding>>(&folder.names())? {
            names.bind(binding);
        }
        names.is_unsaved = false;
        Ok(Self { names: Mutex::new(names), writing: Mutex::default() })
    }

    /// The binding of this name, or of one that looks like it.
    pub(crate) fn find(&self, name: &str) -> Option<NameBinding> {
        self.lock().by_skeleton.get(&skeleton_of(name)).cloned()
    }

    /// The name that a key used last.
    pub(crate) fn latest(&self, key: PlayerKey) -> Option<String> {
        let names = self.lock();
        Some(names.by_skeleton[names.by_key.get(&key)?.last()?].name.clone())
    }

    /// Every binding. Those of one key are in the order of their last use.
    pub(crate) fn all(&self) -> Vec<NameBinding> {
        let names = self.lock();
        names.by_key.values().flatten().map(|skeleton| names.by_skeleton[skeleton].clone()).collect()
    }

    /// Gives a name to a key, and takes it from any other.
    pub(crate) fn bind(&self, binding: NameBinding) {
        if self.latest(binding.key).as_ref() != Some(&binding.name) {
            self.lock().bind(binding);
        }
    }

    /// Frees a name, and returns its binding if it had one.
    pub(crate) fn release(&self, name: &str) -> Option<NameBinding> {
        self.lock().release(&skeleton_of(name))
    }

    /// Writes the file, if anything has changed.
    pub(crate) fn save(&self, folder: &DataFolder) -> Result<(), HostError> {
        let _writing = self.writing.lock().unwrap_or_else(PoisonError::into_inner);
        if !std::mem::take(&mut self.lock().is_unsaved) {
            return Ok(());
        }
        folder.write_restorable_json(&folder.names(), &self.all()).inspect_err(|_| self.lock().is_unsaved = true)
    }

    fn lock(&self) -> MutexGuard<'_, NameTables> {
        self.names.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl NameTables {
    fn bind(&mut self, binding: NameBinding) {
        let skeleton = skeleton_of(&binding.name);
        self.release(&skeleton);
        if let Some(looks) = self.by_key.get(&binding.key).filter(|skeletons| skeletons.len() >= MAX_NAMES_PER_KEY) {
            self.release(&looks[0].clone());
        }
        if self.by_skeleton.len() < MAX_NAMES {
            self.by_key.entry(binding.key).or_default().push(skeleton.clone());
            self.by_skeleton.insert(skeleton, binding);
            self.is_unsaved = true;
        }
    }

    fn release(&mut self, skeleton: &str) -> Option<NameBinding> {
        let binding = self.by_skeleton.remove(skeleton)?;
        let mut skeletons = self.by_key.remove(&binding.key).unwrap_or_default();
        skeletons.retain(|other| other != skeleton);
        if !skeletons.is_empty() {
            self.by_key.insert(binding.key, skeletons);
        }
        self.is_unsaved = true;
        Some(binding)
    }
}

/// A name's skeleton: what is left when everything that a reader could overlook is taken out: case, spaces, invisible
/// characters, and the differences between the confusable characters of Unicode's TS 39.
pub(crate) fn skeleton_of(name: &str) -> String {
    const BLANK_BRAILLE: char = '\u{2800}';
    let is_visible = |character: &char| {
        let is_ignorable = character.identifier_type() == Some(IdentifierType::Default_Ignorable);
        !character.is_whitespace() && !is_ignorable && *character != BLANK_BRAILLE
    };
    let visible: String = name.chars().filter(is_visible).nfkc().filter(is_visible).collect();
    // The skeleton depends on case, so it is taken in both. It has made every "I" an "l", which "i" has to follow.
    let lower: String = unicode_security::skeleton(&visible).flat_map(char::to_lowercase).collect();
    unicode_security::skeleton(&lower)
        .flat_map(char::to_lowercase)
        .map(|character| if character == 'i' { 'l' } else { character })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_look_alike_have_one_skeleton_and_others_do_not() {
        for name in
            ["ALICE", "AIice", "a1ice", "al ice", "\u{430}lic\u{435}", "ali\u{200b}ce\u{3164}", "ａｌｉｃｅ", "𝐚lice"]
        {
            assert_eq!(skeleton_of(name), skeleton_of("alice"), "{name}");
        }
        for (one, other) in [("Mo", "rno"), ("B0B", "bob"), ("Zoe\u{308}", "zoë"), ("Ορα", "Opa")] {
            assert_eq!(skeleton_of(one), skeleton_of(other), "{one}");
        }
        let distinct = ["alice", "alicia", "alice2", "Zoe", "Zoë", "李明", "李朋", "Алиса"].map(skeleton_of);
        assert_eq!(std::collections::BTreeSet::from(distinct).len(), 8);
        assert_eq!(skeleton_of("\u{3164}\u{2800} "), "");
    }

    #[test]
    fn a_key_with_too_many_names_gives_up_the_one_that_it_has_not_used_for_longest() {
        let (names, key) = (NameRegistry::default(), PlayerKey([1; 32]));
        for name in ["a", "b", "c", "d", "e", "f", "g", "h", "A", "j"] {
            names.bind(NameBinding { name: name.to_owned(), key });
        }
        assert_eq!(String::from_iter(names.all().into_iter().map(|binding| binding.name)), "cdefghAj");
        assert_eq!((names.find("b"), names.latest(key).as_deref()), (None, Some("j")));
    }
}
