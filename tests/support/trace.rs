//! What ran where, as the fault fixtures record it.

use indexmap::IndexSet;

use super::Project;

/// One start of one test.
#[derive(Debug)]
pub struct Traced {
    /// From 0, in the order that processes first ran a test.
    pub process: usize,
    /// Its `HIP_VISIBLE_DEVICES`.
    pub devices: String,
    pub name: String,
}

impl Project {
    pub fn traced(mut self) -> Self {
        self.env("FAULT_TRACE", self.path("trace").display().to_string());
        self
    }

    pub fn trace(&self) -> Vec<Traced> {
        let text = self.read("trace");
        let mut processes = IndexSet::new();
        let mut trace = Vec::new();
        for line in text.lines() {
            let [process, devices, name] = line.split('\t').collect::<Vec<_>>()[..] else {
                panic!("a broken line in the trace: {line}")
            };
            let (process, _) = processes.insert_full(process);
            trace.push(Traced { process, devices: devices.to_owned(), name: name.to_owned() });
        }
        trace
    }

    /// For each test that started, the number of its process.
    pub fn processes(&self) -> Vec<usize> {
        self.trace().iter().map(|traced| traced.process).collect()
    }

    /// The devices of each start of a test, in order.
    pub fn devices_of(&self, name: &str) -> Vec<String> {
        let own = self.trace().into_iter().filter(|traced| traced.name == name);
        own.map(|traced| traced.devices).collect()
    }
}
