//! The layout of a state type: its fields' names, and how each is encoded.
//!
//! State derives `Decode` and `Serialize`, but need not derive `Deserialize`. So the layout is found by sampling: the
//! type's smallest value is decoded from zeros, and serializing that shows the name and kind of each field. In that
//! value every number, length and variant index takes one byte, which gives each field's place. Setting the byte of an
//! option, a list or an enum, and sampling again, shows what is inside it.

use std::cell::OnceCell;

use bincode::{Decode, Encode};
use phalanx_lockstep::codec;
use serde::Serialize;
use serde_content::{Data, Number, Value as Content};

use crate::Selection;

/// The greatest variant index that takes one byte.
const MAX_VARIANT: u8 = 250;
const LAYOUT_MISMATCH: &str =
    "its type is not serialized as it is encoded: derive `Serialize` without `skip` or `with`";

/// Decodes a type's smallest value that starts with these bytes, and returns it with all its bytes. `None` if they
/// name no variant.
type Sampler = fn(&[u8]) -> Result<Option<(Content<'static>, Vec<u8>)>, String>;

/// How one value is encoded.
pub(super) enum Layout {
    Bool,
    /// An integer type, with its name. The function encodes a number, or returns false if that is out of range.
    Integer(&'static str, fn(i128, &mut Vec<u8>) -> bool),
    /// An `Fx`, which is the only state that is serialized as a float.
    Fixed,
    Text,
    Selection,
    /// Unnamed fields. `()` has none.
    Tuple(Vec<Field>),
    Struct(Vec<Field>),
    Option(LayoutBranch),
    List(LayoutBranch),
    /// Its content is a tuple of a key and a value.
    Map(LayoutBranch),
    /// An enum, with the field that holds the variant's name if it has a `#[serde(tag)]`.
    Enum(Option<String>, LayoutBranch),
}

/// One field of a struct or a tuple.
pub(super) struct Field {
    /// Its name, or in a tuple its position.
    pub name: String,
    pub layout: Layout,
    /// The encoding of its smallest value.
    pub smallest: Vec<u8>,
}

/// The byte that decides what follows it. It is sampled on first use, since a type may contain itself.
pub(super) struct LayoutBranch {
    sampler: Sampler,
    /// The bytes of a sample up to this one.
    prefix: Vec<u8>,
    is_enum: bool,
    alternatives: OnceCell<Result<Vec<BranchVariant>, String>>,
}

/// A variant of an enum, or the content of an option, a list or a map.
pub(super) struct BranchVariant {
    pub name: String,
    pub layout: Layout,
}

impl Layout {
    pub(super) fn of<T: Decode<()> + Serialize>() -> Result<Self, String> {
        let (layout, _) = sample(sample_of::<T>, &[], None)?.ok_or(LAYOUT_MISMATCH)?;
        Ok(layout)
    }

    /// A hash of the encoding, without names. It follows `depth` branches at most.
    pub(super) fn digest(&self, depth: u32) -> u64 {
        let of_branch = |branch: &LayoutBranch| match depth.checked_sub(1) {
            Some(depth) => branch.alternatives().into_iter().flatten().map(|it| it.layout.digest(depth)).collect(),
            None => Vec::new(),
        };
        let (kind, parts): (&str, Vec<u64>) = match self {
            Self::Bool => ("bool", Vec::new()),
            Self::Integer(name, _) => (name, Vec::new()),
            Self::Fixed => ("fixed", Vec::new()),
            Self::Text => ("text", Vec::new()),
            Self::Selection => ("selection", Vec::new()),
            Self::Tuple(fields) | Self::Struct(fields) => {
                ("fields", fields.iter().map(|field| field.layout.digest(depth)).collect())
            }
            Self::Option(branch) => ("option", of_branch(branch)),
            Self::List(branch) | Self::Map(branch) => ("list", of_branch(branch)),
            Self::Enum(_, branch) => ("enum", of_branch(branch)),
        };
        codec::digest(&(kind, parts))
    }
}

impl LayoutBranch {
    /// An enum's variants in the order of their indices, or the one content of anything else.
    pub(super) fn alternatives(&self) -> Result<&[BranchVariant], &str> {
        let sample_all = || {
            let mut alternatives = Vec::new();
            for byte in if self.is_enum { 0..=MAX_VARIANT } else { 1..=1 } {
                let prefix = [&self.prefix[..], &[byte]].concat();
                let Some((_, found)) = sample(self.sampler, &prefix, Some(self.prefix.len()))? else { break };
                alternatives.push(found.ok_or(LAYOUT_MISMATCH)?);
            }
            Ok(alternatives)
        };
        self.alternatives.get_or_init(sample_all).as_deref().map_err(String::as_str)
    }

    pub(super) fn content(&self) -> Result<&Layout, &str> {
        Ok(&self.alternatives()?.first().ok_or(LAYOUT_MISMATCH)?.layout)
    }
}

fn sample_of<T: Decode<()> + Serialize>(prefix: &[u8]) -> Result<Option<(Content<'static>, Vec<u8>)>, String> {
    let decoded =
        codec::decode_smallest::<T>(prefix).map_err(|error| format!("its type has no empty value: {error}"))?;
    let Some((value, bytes)) = decoded else { return Ok(None) };
    let content = serde_content::Serializer::new().human_readable().serialize(value);
    Ok(Some((content.map_err(|error| error.to_string())?, bytes)))
}

/// Takes one sample. Returns its layout, and what follows the branch at the byte `wanted`.
fn sample(
    sampler: Sampler,
    prefix: &[u8],
    wanted: Option<usize>,
) -> Result<Option<(Layout, Option<BranchVariant>)>, String> {
    let Some((content, bytes)) = sampler(prefix)? else { return Ok(None) };
    let mut reader = SampleReader { sampler, bytes: &bytes, offset: 0, wanted, found: None };
    let layout = reader.value(&content).filter(|_| reader.offset == bytes.len()).ok_or(LAYOUT_MISMATCH)?;
    Ok(Some((layout, reader.found)))
}

/// Walks a sample's value and its bytes side by side. Its methods return `None` where the two don't match.
struct SampleReader<'a> {
    sampler: Sampler,
    bytes: &'a [u8],
    offset: usize,
    wanted: Option<usize>,
    found: Option<BranchVariant>,
}

impl SampleReader<'_> {
    fn value(&mut self, content: &Content) -> Option<Layout> {
        Some(match content {
            Content::Unit => Layout::Tuple(Vec::new()),
            Content::Bool(_) => self.scalar(Layout::Bool),
            Content::Number(number) => self.scalar(number_layout(*number)?),
            Content::String(text) if text.is_empty() => self.scalar(Layout::Text),
            Content::Struct(inner) if inner.name == Selection::SERDE_NAME => self.scalar(Layout::Selection),
            Content::Tuple(items) => self.tuple(items)?,
            Content::Option(inner) => Layout::Option(self.container(|reader| reader.optional(inner.as_deref()))?),
            Content::Seq(items) => Layout::List(self.container(|reader| reader.optional(items.first()))?),
            Content::Map(entries) => {
                Layout::Map(self.container(|reader| {
                    reader.tuple(entries.first().into_iter().flat_map(|(key, value)| [key, value]))
                })?)
            }
            Content::Enum(inner) => Layout::Enum(None, self.branch(Some(&inner.variant), |it| it.data(&inner.data))?),
            Content::Struct(inner) => match &inner.data {
                // A sample's own strings are empty, so this one is a tag.
                Data::Struct { fields }
                    if let [(tag, Content::String(variant)), fields @ ..] = fields.as_slice()
                        && !variant.is_empty() =>
                {
                    let branch = self.branch(Some(variant), |reader| reader.named_fields(fields))?;
                    Layout::Enum(Some(tag.to_string()), branch)
                }
                data => self.data(data)?,
            },
            Content::String(_) | Content::Char(_) | Content::Bytes(_) => return None,
        })
    }

    fn data(&mut self, data: &Data) -> Option<Layout> {
        match data {
            Data::Unit => Some(Layout::Tuple(Vec::new())),
            Data::NewType { value } => self.value(value),
            Data::Tuple { values } => self.tuple(values),
            Data::Struct { fields } => self.named_fields(fields),
        }
    }

    fn scalar(&mut self, layout: Layout) -> Layout {
        self.offset += 1;
        layout
    }

    fn optional(&mut self, content: Option<&Content>) -> Option<Layout> {
        self.value(content.unwrap_or(&Content::Unit))
    }

    fn tuple<'c>(&mut self, items: impl IntoIterator<Item = &'c Content<'c>>) -> Option<Layout> {
        let fields = items.into_iter().enumerate().map(|(position, item)| self.field(position, item));
        fields.collect::<Option<_>>().map(Layout::Tuple)
    }

    fn named_fields(&mut self, fields: &[(impl ToString + Clone, Content)]) -> Option<Layout> {
        fields.iter().map(|(name, item)| self.field(name.clone(), item)).collect::<Option<_>>().map(Layout::Struct)
    }

    fn field(&mut self, name: impl ToString, content: &Content) -> Option<Field> {
        let start = self.offset;
        let layout = self.value(content)?;
        Some(Field { name: name.to_string(), layout, smallest: self.bytes.get(start..self.offset)?.to_vec() })
    }

    fn container(&mut self, content: impl FnOnce(&mut Self) -> Option<Layout>) -> Option<LayoutBranch> {
        self.branch(None, content)
    }

    /// Reads a branch's byte and what follows it. Only an enum has a `variant`.
    fn branch(
        &mut self,
        variant: Option<&str>,
        content: impl FnOnce(&mut Self) -> Option<Layout>,
    ) -> Option<LayoutBranch> {
        let start = self.offset;
        self.offset += 1;
        let layout = content(self)?;
        if self.wanted == Some(start) {
            self.found = Some(BranchVariant { name: variant.unwrap_or_default().to_owned(), layout });
        }
        let prefix = self.bytes.get(..start)?.to_vec();
        Some(LayoutBranch { sampler: self.sampler, prefix, is_enum: variant.is_some(), alternatives: OnceCell::new() })
    }
}

fn number_layout(number: Number) -> Option<Layout> {
    fn encode<T: TryFrom<i128> + Encode>(number: i128, bytes: &mut Vec<u8>) -> bool {
        T::try_from(number).map(|number| codec::encode_into(&number, bytes)).is_ok()
    }
    Some(match number {
        Number::U8(_) => Layout::Integer("u8", encode::<u8>),
        Number::I8(_) => Layout::Integer("i8", encode::<i8>),
        Number::U16(_) => Layout::Integer("u16", encode::<u16>),
        Number::I16(_) => Layout::Integer("i16", encode::<i16>),
        Number::U32(_) => Layout::Integer("u32", encode::<u32>),
        Number::I32(_) => Layout::Integer("i32", encode::<i32>),
        Number::U64(_) => Layout::Integer("u64", encode::<u64>),
        Number::I64(_) => Layout::Integer("i64", encode::<i64>),
        Number::U128(_) => Layout::Integer("u128", encode::<u128>),
        Number::I128(_) => Layout::Integer("i128", encode::<i128>),
        Number::F64(_) => Layout::Fixed,
        _ => return None,
    })
}
