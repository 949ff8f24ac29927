//! The compressed containers that any file may come in.

use std::io::{self, BufRead, Read};
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    Gzip,
    Xz,
    Zstd,
    Bzip2,
}

impl Compression {
    pub const ALL: [Self; 4] = [Self::Gzip, Self::Xz, Self::Zstd, Self::Bzip2];

    pub fn extension(self) -> &'static str {
        match self {
            Self::Gzip => "gz",
            Self::Xz => "xz",
            Self::Zstd => "zst",
            Self::Bzip2 => "bz2",
        }
    }

    pub fn of_name(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        Self::ALL.into_iter().find(|kind| extension.eq_ignore_ascii_case(kind.extension()))
    }

    pub fn of_content(bytes: &[u8]) -> Option<Self> {
        match bytes {
            [0x1f, 0x8b, 8, ..] => Some(Self::Gzip),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            // The second is a skippable frame, with which pzstd starts.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            [b'B', b'Z', b'h', b'1'..=b'9', ..] => Some(Self::Bzip2),
            _ => None,
        }
    }

    /// Reads every concatenated member, and fails on one that is cut off.
    pub fn decoder<'a>(self, stored: impl BufRead + 'a) -> io::Result<Box<dyn Read + 'a>> {
        Ok(match self {
            Self::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(stored)),
            Self::Xz => Box::new(liblzma::bufread::XzDecoder::new_multi_decoder(stored)),
            Self::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(stored)?;
                // As much as `zstd --long=31` asks for.
                decoder.window_log_max(31)?;
                Box::new(decoder)
            }
            Self::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(stored)),
        })
    }

    /// One whole member. Members may be concatenated, so threads can each make their own.
    pub fn compress(self, plain: &[u8]) -> io::Result<Vec<u8>> {
        let mut encoder: Box<dyn Read> = match self {
            Self::Gzip => Box::new(flate2::bufread::GzEncoder::new(plain, Default::default())),
            // Higher levels take about 100 MB a thread.
            Self::Xz => Box::new(liblzma::bufread::XzEncoder::new(plain, 3)),
            Self::Zstd => {
                let mut encoder = zstd::stream::read::Encoder::with_buffer(plain, 0)?;
                encoder.include_checksum(true)?;
                Box::new(encoder)
            }
            Self::Bzip2 => Box::new(bzip2::bufread::BzEncoder::new(plain, Default::default())),
        };
        let mut member = Vec::new();
        encoder.read_to_end(&mut member)?;
        Ok(member)
    }
}

/// The extension in lower case, looking under that of a compression: `gr` for `NY.GR.gz`.
pub fn content_extension(path: &Path) -> Option<String> {
    let name = if Compression::of_name(path).is_some() { path.file_stem()?.as_ref() } else { path };
    Some(name.extension()?.to_str()?.to_ascii_lowercase())
}
