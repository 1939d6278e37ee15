//! State as named data.

use serde::Serialize;
use serde_content::{Data, Value as Content};
use serde_json::Value;

/// A value as JSON. A map whose keys JSON does not allow, such as cells, becomes a list of pairs.
pub(crate) fn to_json(value: &impl Serialize) -> Value {
    let with_pairs = || {
        let mut content = serde_content::Serializer::new().human_readable().serialize(value).ok()?;
        replace_maps(&mut content);
        serde_json::to_value(content).ok()
    };
    serde_json::to_value(value).unwrap_or_else(|error| with_pairs().unwrap_or(format!("unreadable: {error}").into()))
}

fn replace_maps(content: &mut Content) {
    let data = match content {
        Content::Map(entries) => {
            *content = Content::Seq(entries.drain(..).map(|(key, value)| Content::Tuple(vec![key, value])).collect());
            return replace_maps(content);
        }
        Content::Seq(items) | Content::Tuple(items) => return items.iter_mut().for_each(replace_maps),
        Content::Option(Some(inner)) => return replace_maps(inner),
        Content::Struct(inner) => &mut inner.data,
        Content::Enum(inner) => &mut inner.data,
        _ => return,
    };
    match data {
        Data::Unit => {}
        Data::NewType { value } => replace_maps(value),
        Data::Tuple { values } => values.iter_mut().for_each(replace_maps),
        Data::Struct { fields } => fields.iter_mut().for_each(|(_, value)| replace_maps(value)),
    }
}
