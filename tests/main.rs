//! Drives the real binary, in scratch folders, against real test frameworks. `make test` builds
//! the example and the fault fixtures that these need.

mod support;

mod act;
mod adoption;
mod changed;
mod comment;
mod compatibility;
mod ctest;
mod cts;
mod devices;
mod diagnosis;
mod diff;
mod docs;
mod example;
mod excuses;
mod explain;
mod faults;
mod googletest;
mod guide;
mod hints;
mod history;
mod html;
mod inputs;
mod interruption;
mod jobs;
mod junit;
mod lint;
mod manifests;
mod model;
mod needs;
mod output_rules;
mod piglit;
mod profiles;
mod publish;
mod pytest;
mod reproduce;
mod rerun;
mod scale;
mod scheduling;
mod selection;
mod therock;
mod verbose;
mod verdict;
mod windows;
mod wrappers;
