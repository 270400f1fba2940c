use std::path::Path;

use crate::device::Machine;
use crate::inventory::NameMask;
use crate::model::{Device, Runner};
use crate::process::Secrets;

/// Where a shard's processes run, and where their output goes.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub runner: &'a Runner,
    pub machine: &'a Machine,
    pub devices: &'a [Device],
    /// The shard's own, among the results.
    pub folder: &'a Path,
    pub scratch: &'a Path,
    pub secrets: &'a Secrets,
    pub names: &'a NameMask<'a>,
}

impl<'a> Site<'a> {
    /// A machine without GPUs has none at any position.
    pub fn devices_at(&self, positions: &[usize]) -> Vec<&'a Device> {
        positions.iter().filter_map(|&position| self.devices.get(position)).collect()
    }

    pub fn ids_at(&self, positions: &[usize]) -> Vec<String> {
        self.devices_at(positions).iter().map(|device| device.id.clone()).collect()
    }
}
