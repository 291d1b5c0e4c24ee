//! Deflates bytes and spells them in base 91, as `loader.js` reads them: 13 bits to two characters.

use anyhow::Result;
use libdeflater::{CompressionLvl, Compressor};

const BITS: u32 = 13;

/// Printable ASCII without what JSON escapes, what can end a script, and what a host's
/// `String.replace` would take for a pattern.
fn alphabet() -> Vec<char> {
    (' '..='~').filter(|digit| !"\"\\<$".contains(*digit)).collect()
}

/// The text, and how many bytes it spells; its last bits are padding.
pub fn pack(bytes: &[u8]) -> Result<(String, usize)> {
    let mut compressor = Compressor::new(CompressionLvl::best());
    let mut deflated = vec![0; compressor.zlib_compress_bound(bytes.len())];
    let length = compressor.zlib_compress(bytes, &mut deflated)?;
    Ok((spell(&deflated[..length]), length))
}

fn spell(bytes: &[u8]) -> String {
    let digits = alphabet();
    let pair = |group: usize| [digits[group % digits.len()], digits[group / digits.len()]];
    let mut text = String::new();
    let (mut bits, mut count) = (0_usize, 0);
    for byte in bytes {
        bits |= usize::from(*byte) << count;
        count += 8;
        if count >= BITS {
            text.extend(pair(bits % (1 << BITS)));
            bits >>= BITS;
            count -= BITS;
        }
    }
    text.extend(pair(bits));
    text
}
