use crate::model::{Arch, Device};

/// A GPU as its vendor's tool lists it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Card {
    /// What HIP or CUDA calls it while no variable of their own is set.
    pub number: usize,
    pub name: String,
    pub arch: Option<Arch>,
    pub uuid: Option<String>,
    pub compute_units: Option<u32>,
}

impl Card {
    /// Whether a word of a visibility variable is its UUID, or the start of it.
    pub fn has_uuid(&self, word: &str) -> bool {
        let is_uuid = !word.is_empty() && word.parse::<usize>().is_err();
        is_uuid && self.uuid.as_ref().is_some_and(|uuid| uuid.starts_with(word))
    }
}

/// A card that the job may use.
#[derive(Clone, Debug)]
pub struct Allotted {
    pub device: Device,
    pub card: Card,
}

impl Allotted {
    /// `id` is the word that pins a process to it.
    pub fn new(id: String, card: &Card) -> Self {
        let Card { name, arch, compute_units, .. } = card.clone();
        let is_a_slice = card.uuid.as_ref().is_some_and(|uuid| uuid.starts_with("MIG-"));
        Self { device: Device { id, name, arch, compute_units, is_a_slice }, card: card.clone() }
    }
}

pub fn numbered_in_order(mut cards: Vec<Card>) -> Vec<Card> {
    for (number, card) in cards.iter_mut().enumerate() {
        card.number = number;
    }
    cards
}
