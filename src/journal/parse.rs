//! Lines into events, with all that repeats held once.
//!
//! A test's name is in every shard's listing, in its attempts, and later in its row.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::sync::Arc;

use arcstr::ArcStr;

use super::event::Event;
use super::upgrade;
use crate::model::{Interner, Listing, Resolved};

#[derive(Default)]
pub struct Parser {
    /// By a hash of the line, with a key that no input can know. Every shard of a runner lists the
    /// same tests, so most such lines need not be parsed.
    listings: HashMap<u64, Arc<Listing>>,
    resolved: HashMap<u64, Arc<Resolved>>,
    texts: Interner<ArcStr>,
    devices: Interner<Arc<Vec<String>>>,
    pub ways: upgrade::Ways,
}

impl Parser {
    pub fn parse(&mut self, line: &[u8], format: u32) -> serde_json::Result<Event> {
        if line.starts_with(br#"{"listed""#) {
            return self.parse_listing(line, format);
        }
        let hash =
            line.starts_with(br#"{"resolved""#).then(|| self.resolved.hasher().hash_one(line));
        if let Some(resolved) = hash.and_then(|hash| self.resolved.get(&hash)) {
            return Ok(Event::Resolved(resolved.clone()));
        }
        let mut event = serde_json::from_slice(line)?;
        match &mut event {
            Event::Attempt(attempt) => {
                for text in [&mut attempt.suite, &mut attempt.binary, &mut attempt.name] {
                    self.texts.share(text);
                }
                self.devices.share(&mut attempt.devices);
            }
            Event::Resolved(resolved) if !resolved.is_sound() => {
                return Err(serde::de::Error::custom("a node has no resolution or no shard"));
            }
            Event::Resolved(resolved) => self.resolved.extend(hash.zip(Some(resolved.clone()))),
            _ => {}
        }
        Ok(event)
    }

    fn parse_listing(&mut self, line: &[u8], format: u32) -> serde_json::Result<Event> {
        let hash = self.listings.hasher().hash_one(line);
        if let Some(listing) = self.listings.get(&hash) {
            return Ok(Event::Listed(listing.clone()));
        }
        let mut ways = HashMap::new();
        let mut event = if upgrade::is_old(format) {
            upgrade::listing(line, &mut ways)?
        } else {
            serde_json::from_slice(line)?
        };
        if let Event::Listed(listing) = &mut event {
            let Listing { tests, parent, .. } =
                Arc::get_mut(listing).expect("it has just been made");
            for test in tests {
                self.texts.share(&mut test.name);
                test.parent.clone_from(parent);
            }
            self.ways.keep(listing, ways);
            self.listings.insert(hash, listing.clone());
        }
        Ok(event)
    }
}
