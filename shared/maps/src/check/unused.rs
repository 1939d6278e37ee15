//! The objects that have no effect in a game, such as a resource whose class is misspelt.

use phalanx_nav::Cell;
use serde::Serialize;

use crate::Map;
use crate::tiled::ObjectRole;

/// An object that neither the engine nor the game reads.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct UnusedObject<'a> {
    /// The editor's id.
    pub id: u32,
    /// Its name.
    pub name: &'a str,
    /// Its class.
    pub class: &'a str,
    /// The name of its layer.
    pub layer: &'a str,
    /// The cell of its middle.
    pub cell: Cell,
    /// The known class that its class, or else its name, is nearly the same as.
    pub suggestion: Option<&'a str>,
}

impl Map {
    /// The objects that a game which reads these classes does not use.
    ///
    /// One that gives terrain is only among them if its class seems to be misspelt.
    pub fn unused_objects<'a>(&'a self, classes: &[&'a str]) -> Vec<UnusedObject<'a>> {
        let known = Vec::from_iter(ObjectRole::all().map(|(class, _)| class).chain(classes.iter().copied()));
        let mut unused = Vec::new();
        for object in self.objects() {
            if ObjectRole::of(object).is_some() || classes.iter().any(|class| object.is_a(class)) {
                continue;
            }
            let name = &object.name;
            let class = &object.class;
            let layer = &object.layer;
            let suggestion = nearest(if class.is_empty() { name } else { class }, &known);
            if object.terrain().is_none() || suggestion.is_some() {
                let cell = Cell::of(object.shape.middle());
                unused.push(UnusedObject { id: object.id, name, class, layer, cell, suggestion });
            }
        }
        unused
    }
}

/// The known class within one typing error of a word, or two for a long one.
fn nearest<'a>(word: &str, known: &[&'a str]) -> Option<&'a str> {
    let word = ObjectRole::without_number(word).to_lowercase();
    let similar = known.iter().filter(|class| class.len().abs_diff(word.len()) <= 2);
    let (distance, class) = similar.map(|&it| (strsim::damerau_levenshtein(&it.to_lowercase(), &word), it)).min()?;
    (1..=if class.len() < 6 { 1 } else { 2 }).contains(&distance).then_some(class)
}
