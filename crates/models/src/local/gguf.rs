//! Writes GGUF version 3, the format in which Ollama takes a model that it cannot convert itself.

use std::io::{self, Write};

const ALIGNMENT: usize = 32;
/// The weights that share one scale.
const BLOCK: usize = 32;

pub enum Field<'a> {
    Count(u32),
    Real(f32),
    Flag(bool),
    Text(&'a str),
    Texts(Vec<String>),
    Numbers(Vec<i32>),
}

/// Each has the number that the format gives it.
#[derive(Clone, Copy)]
pub enum Precision {
    F32 = 0,
    Q8 = 8,
}

pub struct Tensor {
    pub name: String,
    /// The length of a row comes first.
    pub dimensions: Vec<u64>,
    pub precision: Precision,
}

impl Tensor {
    fn bytes(&self) -> usize {
        let blocks = self.dimensions.iter().product::<u64>() as usize / BLOCK;
        blocks
            * match self.precision {
                Precision::F32 => BLOCK * 4,
                Precision::Q8 => 2 + BLOCK,
            }
    }
}

/// `weights` gives those of the tensor at an index, as little-endian bfloat16.
pub fn write(
    out: &mut impl Write,
    fields: &[(String, Field)],
    tensors: &[Tensor],
    mut weights: impl FnMut(usize) -> io::Result<Vec<u8>>,
) -> io::Result<()> {
    let mut padded = |mut bytes: Vec<u8>| {
        bytes.resize(bytes.len().next_multiple_of(ALIGNMENT), 0);
        out.write_all(&bytes)
    };
    padded(header(fields, tensors))?;
    for (index, tensor) in tensors.iter().enumerate() {
        let mut packed = Vec::with_capacity(tensor.bytes());
        weights(index)?.as_chunks().0.iter().for_each(|block| pack(block, tensor.precision, &mut packed));
        if packed.len() != tensor.bytes() {
            return Err(io::Error::other(format!("{} does not have the size of its shape", tensor.name)));
        }
        padded(packed)?;
    }
    Ok(())
}

fn header(fields: &[(String, Field)], tensors: &[Tensor]) -> Vec<u8> {
    let (short, long) =
        (|number: u32| number.to_le_bytes().to_vec(), |number: usize| (number as u64).to_le_bytes().to_vec());
    let text = |text: &str| [long(text.len()), text.into()].concat();
    let mut pieces = vec![b"GGUF".to_vec(), short(3), long(tensors.len()), long(fields.len())];
    for (key, field) in fields {
        pieces.push(text(key));
        // Each value follows the number of its type.
        match field {
            Field::Count(count) => pieces.extend([short(4), short(*count)]),
            Field::Real(real) => pieces.extend([short(6), short(real.to_bits())]),
            Field::Flag(flag) => pieces.extend([short(7), vec![u8::from(*flag)]]),
            Field::Text(value) => pieces.extend([short(8), text(value)]),
            Field::Texts(all) => pieces.extend(
                [short(9), short(8), long(all.len())].into_iter().chain(all.iter().map(|it| text(it))),
            ),
            Field::Numbers(all) => pieces.extend(
                [short(9), short(5), long(all.len())]
                    .into_iter()
                    .chain(all.iter().map(|it| short(*it as u32))),
            ),
        }
    }
    let mut offset = 0;
    for tensor in tensors {
        pieces.extend([text(&tensor.name), short(tensor.dimensions.len() as u32)]);
        pieces.extend(tensor.dimensions.iter().map(|length| long(*length as usize)));
        pieces.extend([short(tensor.precision as u32), long(offset)]);
        offset += tensor.bytes().next_multiple_of(ALIGNMENT);
    }
    pieces.concat()
}

/// A block is a scale, and each weight as a small multiple of it.
fn pack(block: &[u8; BLOCK * 2], precision: Precision, out: &mut Vec<u8>) {
    let (mut weights, mut largest) = ([0.0; BLOCK], 0.0f32);
    for (weight, [low, high]) in weights.iter_mut().zip(block.as_chunks().0) {
        *weight = f32::from_le_bytes([0, 0, *low, *high]);
        largest = largest.max(weight.abs());
    }
    if let Precision::F32 = precision {
        return out.extend(weights.iter().flat_map(|weight| weight.to_le_bytes()));
    }
    let scale = largest / 127.0;
    out.extend(half::f16::from_f32(scale).to_le_bytes());
    let inverse = if scale == 0.0 { 0.0 } else { 1.0 / scale };
    out.extend(weights.map(|weight| (weight * inverse).round() as i8 as u8));
}
