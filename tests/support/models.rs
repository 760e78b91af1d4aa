//! Model files with no more in them than a server reads.

const HEADER_BYTES: usize = 108;

/// A header of zeros, but for its mark and these numbers at their offsets.
fn header(numbers: &[(usize, usize)]) -> Vec<u8> {
    let mut bytes = vec![0; HEADER_BYTES];
    bytes[..4].copy_from_slice(b"IDP3");
    for &(offset, number) in numbers {
        bytes[offset..][..4].copy_from_slice(&(number as u32).to_le_bytes());
    }
    bytes
}

/// An MD3 of one frame. Each surface is a list of vertices, in 64ths of a unit.
pub fn md3(surfaces: &[&[[i16; 3]]]) -> Vec<u8> {
    let mut bytes = header(&[(4, 15), (76, 1), (84, surfaces.len()), (100, HEADER_BYTES)]);
    for vertices in surfaces {
        let (count, end) = (vertices.len(), HEADER_BYTES + 8 * vertices.len());
        bytes.extend(header(&[
            (72, 1),
            (80, count),
            (100, HEADER_BYTES),
            (104, end),
        ]));
        for &[x, y, z] in *vertices {
            bytes.extend([x, y, z, 0].map(i16::to_le_bytes).as_flattened());
        }
    }
    bytes
}
