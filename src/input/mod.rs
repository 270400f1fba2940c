//! Reading files: text in any usual encoding, YAML, our own stored JSON, and `${NAME}`.

mod expand;
pub mod file;
pub mod stored;
pub mod text;
pub mod yaml;

pub use expand::{ARCH, TIER, Variables, check_references, check_utf8};
