//! The JSON topics, which are for outside viewers. Taktboard never reads them.

use std::io::{self, Write};
use std::sync::Arc;

use serde_json::{Map, Value as Json, json};

use super::format::MAX_VALUE_BYTES;
use super::writer::Writer;
use crate::contain::contain;
use crate::system::Wiring;
use crate::value::{Shared, peek};
use crate::{Stamp, Time, Value};

type Convert = Arc<dyn Fn(&Shared, Time) -> Json + Send + Sync>;

pub(super) struct View {
    entry: String,
    topic: String,
    schema_name: String,
    schema: String,
    accepts: fn(&Shared) -> bool,
    convert: Convert,
}

impl View {
    pub fn new<T: Value>(
        entry: &str,
        topic: &str,
        schema_name: &str,
        schema: &Json,
        convert: impl Fn(&T, Time) -> Json + Send + Sync + 'static,
    ) -> View {
        View {
            entry: entry.to_owned(),
            topic: topic.trim_start_matches('/').to_owned(),
            schema_name: schema_name.to_owned(),
            schema: schema.to_string(),
            accepts: |slot| slot.is::<Option<T>>(),
            convert: Arc::new(move |value, at| convert(peek(value), at)),
        }
    }
}

pub(super) struct Topics {
    wiring: Arc<Wiring>,
    /// For each entry, its own channel and those of its views.
    channels: Vec<(u16, Vec<(u16, Convert)>)>,
}

impl Topics {
    pub fn new(
        writer: &mut Writer,
        wiring: &Arc<Wiring>,
        views: &[View],
        prefix: &str,
    ) -> io::Result<Topics> {
        let mut channel = |topic: &str, name: &str, schema: &str| {
            writer.channel(&format!("{prefix}/{topic}"), "json", Some((name, schema.as_bytes())), None)
        };
        let mut channels = Vec::new();
        for spec in &wiring.entries {
            let schema = envelope_schema((spec.kind.schema)().as_value()).to_string();
            let own = channel(&spec.name, &format!("taktboard.{}", spec.name), &schema);
            let mut shown = Vec::new();
            for view in views.iter().filter(|view| view.entry == spec.name) {
                if !(view.accepts)(&(spec.kind.empty_slot)()) {
                    return Err(io::Error::other(format!("the view of `{}` takes another type", spec.name)));
                }
                shown.push((channel(&view.topic, &view.schema_name, &view.schema), view.convert.clone()));
            }
            channels.push((own, shown));
        }
        Ok(Topics { wiring: wiring.clone(), channels })
    }

    /// The messages for one value, each with its channel. One that JSON cannot hold is in the journal only.
    pub fn messages(&self, entry: usize, value: &Shared, stamp: &Stamp) -> Vec<(u16, Vec<u8>)> {
        let (own, views) = &self.channels[entry];
        let mut messages =
            Vec::from_iter(contain(|| self.envelope(entry, value, stamp)).flatten().map(|m| (*own, m)));
        for (channel, convert) in views {
            let shown = contain(|| convert(value, stamp.committed)).filter(|shown| !shown.is_null());
            messages.extend(shown.map(|shown| (*channel, shown.to_string().into_bytes())));
        }
        messages.retain(|(_, message)| message.len() <= MAX_VALUE_BYTES);
        messages
    }

    fn envelope(&self, entry: usize, value: &Shared, stamp: &Stamp) -> Option<Vec<u8>> {
        let mut message = Vec::with_capacity(256);
        let (version, origin) = (stamp.version, stamp.origin.as_nanos());
        write!(message, r#"{{"version":{version},"origin_ns":{origin},"writer":"#).ok()?;
        serde_json::to_writer(
            &mut message,
            stamp.writer.map_or("", |writer| &self.wiring.module(writer).name),
        )
        .ok()?;
        message.extend_from_slice(br#","value":"#);
        (self.wiring.entries[entry].kind.to_json)(value, &mut message).ok()?;
        message.push(b'}');
        Some(message)
    }
}

fn envelope_schema(value: &Json) -> Json {
    let mut schema = json!({
        "type": "object",
        "properties": {"version": {"type": "integer"}, "origin_ns": {"type": "integer"}, "writer": {"type": "string"}},
    });
    if let Some(plain) = plain_schema(value, value, 0) {
        schema["properties"]["value"] = plain;
    }
    schema
}

/// Foxglove refuses a whole schema over one reference, union or nested array. So this resolves references
/// and leaves such fields undescribed. The messages still carry them, and the layout has the full schema.
fn plain_schema(schema: &Json, root: &Json, depth: usize) -> Option<Json> {
    if depth > 12 {
        return None;
    }
    let plain = |inner: &Json| plain_schema(inner, root, depth + 1);
    if let Some(reference) = schema["$ref"].as_str() {
        return plain(root.pointer(reference.strip_prefix('#')?)?);
    }
    if let Some([only]) = schema["allOf"].as_array().map(Vec::as_slice) {
        return plain(only);
    }
    if let Some(variants) = schema["oneOf"].as_array() {
        return variants.iter().all(|variant| variant["type"] == "string").then(|| json!({"type": "string"}));
    }
    match schema["type"].as_str()? {
        "object" => {
            let fields = schema["properties"].as_object()?.iter();
            let fields: Map<_, _> =
                fields.filter_map(|(name, field)| Some((name.clone(), plain(field)?))).collect();
            Some(json!({"type": "object", "properties": fields}))
        }
        "array" => {
            let items = plain(&schema["items"]).filter(|items| items["type"] != "array")?;
            Some(json!({"type": "array", "items": items}))
        }
        "null" => None,
        scalar => Some(json!({"type": scalar})),
    }
}
