//! Cuts Catch2's XML into tags as it is written.
//!
//! A general parser wants a whole, well-formed document and buffers each text node. This one is
//! unfinished, may be garbled by a forked child, and may hold a gigabyte of a test's output.

use std::borrow::Cow;

use quick_xml::events::attributes::Attributes;

use super::channel::Channel;
use super::marker::Marker;
use crate::framework::parser::TEXT_LIMIT;
use crate::process::Tail;

pub enum Token<'a> {
    Open(&'a str, Element<'a>),
    /// The tag's name, and the end of the text before it.
    Close(&'a str, &'a str),
    /// Where the report goes through the output: what a test has printed before an opening tag.
    Printed(&'a str),
    /// The end of the text before the next token, if that text holds the skip marker.
    SkipMarker(&'a str),
}

pub struct Element<'a> {
    content: &'a str,
    name_length: usize,
}

impl Element<'_> {
    pub fn get(&self, key: &str) -> Option<String> {
        let mut attributes = Attributes::new(self.content, self.name_length).flatten();
        let found = attributes.find(|attribute| attribute.key.into_inner() == key)?;
        Some(unescape(&found.value).into_owned())
    }
}

pub struct Tags {
    channel: Channel,
    text: Tail,
    marker: Marker,
    /// Inside a tag: what it holds so far.
    tag: Option<Vec<u8>>,
    quoted: bool,
}

impl Tags {
    pub fn new(channel: Channel) -> Self {
        Self {
            channel,
            text: Tail::new(TEXT_LIMIT),
            marker: Marker::default(),
            tag: None,
            quoted: false,
        }
    }

    /// Whether the text after the last tag holds the skip marker.
    pub fn ends_in_a_marker(&mut self) -> bool {
        std::mem::take(&mut self.marker).may_have_been_seen()
    }

    /// What has come since the last tag.
    pub fn rest(&self) -> Option<String> {
        self.text.text()
    }

    pub fn feed(&mut self, mut chunk: &[u8], mut each: impl FnMut(Token)) {
        while !chunk.is_empty() {
            let (before, rest) = chunk.split_at(self.next_delimiter(chunk).unwrap_or(chunk.len()));
            self.keep(before);
            let Some((&delimiter, after)) = rest.split_first() else { return };
            chunk = after;
            match delimiter {
                // Catch2 escapes `<` everywhere else, so this recovers from any garbling.
                b'<' => {
                    self.marker.feed(b"<");
                    self.tag = Some(Vec::new());
                    self.quoted = false;
                }
                b'>' if self.quoted => self.keep(b">"),
                b'>' => self.emit(&mut each),
                quote => {
                    self.quoted = !self.quoted;
                    self.keep(&[quote]);
                }
            }
        }
    }

    /// Outside a tag, only `<` means anything.
    fn next_delimiter(&self, chunk: &[u8]) -> Option<usize> {
        if self.tag.is_some() {
            memchr::memchr3(b'<', b'>', b'"', chunk)
        } else {
            memchr::memchr(b'<', chunk)
        }
    }

    fn keep(&mut self, bytes: &[u8]) {
        if let Some(tag) = &mut self.tag {
            let room = TEXT_LIMIT.saturating_sub(tag.len());
            tag.extend(bytes.iter().take(room));
        } else {
            self.text.push(bytes);
        }
        // In a test's own output, what looks like the start of a tag may be anything.
        if self.tag.is_none() || self.channel == Channel::Output {
            self.marker.feed(bytes);
        }
    }

    fn emit(&mut self, each: &mut impl FnMut(Token)) {
        let Self { text, marker, tag, .. } = std::mem::replace(self, Self::new(self.channel));
        if marker.was_seen() {
            each(Token::SkipMarker(&unescape(&text.text().unwrap_or_default())));
        }
        let tag = String::from_utf8_lossy(tag.as_deref().unwrap_or_default());
        if let Some(name) = tag.strip_prefix('/') {
            return each(Token::Close(name, unescape(&text.text().unwrap_or_default()).trim()));
        }
        if self.channel == Channel::Output
            && let Some(printed) = text.text()
        {
            each(Token::Printed(printed.trim()));
        }
        let content = tag.strip_suffix('/').unwrap_or(&tag);
        let name = content.split(' ').next().unwrap_or_default();
        each(Token::Open(name, Element { content, name_length: name.len() }));
        if tag.ends_with('/') {
            each(Token::Close(name, ""));
        }
    }
}

fn unescape(text: &str) -> Cow<'_, str> {
    quick_xml::escape::unescape(text).unwrap_or(text.into())
}
