//! How values cross: plain numbers in their record, arrays as they lie in memory, and all else as CBOR.

use std::any::{Any, TypeId};
use std::io::{self, Read};
use std::sync::Arc;

use bytemuck::Pod;

use super::channel::{Channel, violation};
use super::protocol::{Record, form};
use crate::model::{Bounded, EntrySpec, Kind, Shared, content, peek};
use crate::{Array, Data};

/// A smaller array is cheaper to copy than to lend.
const LEAST_LENT_BYTES: usize = 16 << 10;
const LARGEST_ARRAY: u64 = 256 << 20;

#[derive(Clone, Copy)]
pub(super) enum Codec {
    /// Its setter returns false for a number that is out of range.
    Scalar {
        form: u8,
        get: fn(&Shared) -> u64,
        set: fn(&mut dyn Any, u64) -> bool,
    },
    Text,
    Vector {
        kind: u8,
        get: fn(&Shared) -> &[u8],
        resize: fn(&mut dyn Any, usize) -> &mut [u8],
    },
    Array,
    Cbor,
}

/// Why a value was not taken.
pub(super) enum Refusal {
    /// It was read to its end, and does not fit its place.
    Misfit(String),
    Broken(io::Error),
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Refusal {
        Refusal::Broken(error)
    }
}

macro_rules! scalar {
    ($type:ty, $form:expr, $get:expr, $set:expr) => {{
        let set: fn(&mut dyn Any, u64) -> bool = |slot, word| {
            let number = ($set as fn(u64) -> Option<$type>)(word);
            *content::<$type>(slot) = number;
            number.is_some()
        };
        let get: fn(&Shared) -> u64 = |value| ($get as fn($type) -> u64)(*peek(value));
        (TypeId::of::<$type>(), Codec::Scalar { form: $form, get, set })
    }};
}

fn vector<T: Pod + Send + Sync>(kind: u8) -> (TypeId, Codec) {
    fn resize<T: Pod>(slot: &mut dyn Any, bytes: usize) -> &mut [u8] {
        let all = content::<Vec<T>>(slot).get_or_insert_default();
        all.resize(bytes / size_of::<T>(), T::zeroed());
        bytemuck::cast_slice_mut(all)
    }
    let get: fn(&Shared) -> &[u8] = |value| bytemuck::cast_slice(peek::<Vec<T>>(value));
    (TypeId::of::<Vec<T>>(), Codec::Vector { kind, get, resize: resize::<T> })
}

impl Codec {
    pub fn of(kind: &Kind) -> Codec {
        let known = [
            scalar!(f64, form::FLOAT, f64::to_bits, |word| Some(f64::from_bits(word))),
            scalar!(f32, form::FLOAT, |it| f64::from(it).to_bits(), |word| Some(f64::from_bits(word) as f32)),
            scalar!(i64, form::INT, |it| it as u64, |word| Some(word as i64)),
            scalar!(i32, form::INT, |it| it as u64, |word| (word as i64).try_into().ok()),
            scalar!(u64, form::UINT, |it| it, Some),
            scalar!(u32, form::UINT, u64::from, |word| word.try_into().ok()),
            scalar!(bool, form::BOOL, u64::from, |word| (word < 2).then_some(word == 1)),
            (TypeId::of::<String>(), Codec::Text),
            (TypeId::of::<Array>(), Codec::Array),
            vector::<f64>(0),
            vector::<f32>(1),
            vector::<i64>(2),
            vector::<i32>(3),
            vector::<i16>(4),
            vector::<i8>(5),
            vector::<u64>(6),
            vector::<u32>(7),
            vector::<u16>(8),
            vector::<u8>(9),
        ];
        known.into_iter().find(|(id, _)| *id == kind.id).map_or(Codec::Cbor, |(_, codec)| codec)
    }

    pub fn form(self) -> u8 {
        match self {
            Codec::Scalar { form, .. } => form,
            Codec::Text => form::TEXT,
            Codec::Vector { kind, .. } => form::ARRAY + kind,
            Codec::Array => form::ANY_ARRAY,
            Codec::Cbor => form::CBOR,
        }
    }

    pub fn numbers(self, value: &Shared) -> &[u8] {
        match self {
            Codec::Vector { get, .. } => get(value),
            Codec::Array => peek::<Array>(value).numbers.bytes(),
            _ => &[],
        }
    }

    /// Puts `record` with this value.
    ///
    /// # Panics
    ///
    /// If the value refuses to be serialised.
    #[inline]
    pub fn put(self, channel: &mut Channel, record: Record, kind: &Kind, value: &Shared) {
        match self {
            Codec::Scalar { form, get, .. } => channel.put(Record { form, word: get(value), ..record }),
            Codec::Text => channel.put_with(record, form::TEXT, peek::<String>(value).as_bytes()),
            Codec::Vector { kind, get, .. } => {
                let size = Array::bytes_of(&[], kind).unwrap_or(1);
                self.put_array(channel, record, (kind, &[get(value).len() / size]), value);
            }
            Codec::Array => {
                let array = peek::<Array>(value);
                self.put_array(channel, record, (array.numbers.kind(), &array.shape), value);
            }
            Codec::Cbor => {
                let mut encoded = Bounded { bytes: Vec::new(), limit: usize::MAX, overflowed: false };
                (kind.to_cbor)(value, &mut encoded).expect("a value cannot be serialised");
                channel.put_with(record, form::CBOR, &encoded.bytes);
            }
        }
    }

    fn put_array(self, channel: &mut Channel, record: Record, (kind, shape): (u8, &[usize]), value: &Shared) {
        let numbers = self.numbers(value);
        channel.put(Record {
            form: form::ARRAY + kind,
            word: (8 * (1 + shape.len()) + numbers.len()) as u64,
            ..record
        });
        let lengths = [shape.len()].into_iter().chain(shape.iter().copied());
        channel.pending.extend(lengths.flat_map(|length| (length as u64).to_ne_bytes()));
        match numbers.len() < LEAST_LENT_BYTES {
            true => channel.pending.extend_from_slice(numbers),
            false => channel.lent.push((channel.pending.len(), self, value.clone())),
        }
    }

    /// Reads the value of `record` into a slot for this entry. Nothing about it is trusted.
    #[inline]
    pub fn take(
        self,
        channel: &mut Channel,
        record: &Record,
        spec: &EntrySpec,
        slot: &mut dyn Any,
    ) -> Result<(), Refusal> {
        match self {
            Codec::Scalar { form, set, .. } if record.form == form => set(slot, record.word)
                .then_some(())
                .ok_or_else(|| Refusal::Misfit("it is out of range".into())),
            _ => self.take_payload(channel, record, spec, slot),
        }
    }

    fn take_payload(
        self,
        channel: &mut Channel,
        record: &Record,
        spec: &EntrySpec,
        slot: &mut dyn Any,
    ) -> Result<(), Refusal> {
        match self {
            Codec::Text if record.form == form::TEXT => {
                let text = String::from_utf8(channel.payload(record)?)
                    .map_err(|it| Refusal::Misfit(it.to_string()))?;
                *content(slot) = Some(text);
            }
            Codec::Vector { kind, resize, .. } if record.form == form::ARRAY + kind => {
                let (_, bytes) = take_shape(channel, record)?;
                channel.input.read_exact(resize(slot, bytes))?;
            }
            Codec::Array if record.form >= form::ARRAY => {
                let (array, (shape, bytes)) =
                    (content::<Array>(slot).get_or_insert_default(), take_shape(channel, record)?);
                array.shape = shape;
                channel.input.read_exact(array.numbers.resize(record.form - form::ARRAY, bytes))?;
            }
            Codec::Cbor if record.form == form::CBOR => {
                let mut value = (spec.kind.from_cbor)(&channel.payload(record)?).map_err(Refusal::Misfit)?;
                if spec.kind.id == TypeId::of::<Data>() {
                    let any = serde_json::Value::Null;
                    peek::<Data>(&value)
                        .check(spec.schema.as_ref().unwrap_or(&any))
                        .map_err(Refusal::Misfit)?;
                }
                (spec.kind.swap)(slot, Arc::get_mut(&mut value).expect("it is new"));
            }
            _ => {
                channel.skip(record.payload_bytes())?;
                return Err(Refusal::Misfit("it has another type".into()));
            }
        }
        Ok(())
    }
}

/// Also gives the size of the numbers that follow.
fn take_shape(channel: &mut Channel, record: &Record) -> io::Result<(Vec<usize>, usize)> {
    if record.word > LARGEST_ARRAY {
        return Err(violation(format_args!("an array may have {} MiB", LARGEST_ARRAY >> 20)));
    }
    let mut length = || {
        let mut bytes = [0; 8];
        channel.input.read_exact(&mut bytes).map(|()| u64::from_ne_bytes(bytes) as usize)
    };
    let dimensions = length()?.min(Array::MAX_DIMENSIONS + 1);
    let shape: Vec<usize> = (0..dimensions).map(|_| length()).collect::<Result<_, _>>()?;
    let bytes = (record.word as usize).checked_sub(8 * (1 + dimensions));
    match Array::bytes_of(&shape, record.form - form::ARRAY).filter(|&needed| Some(needed) == bytes) {
        Some(bytes) => Ok((shape, bytes)),
        None => Err(violation("an array's shape does not fit its size")),
    }
}
