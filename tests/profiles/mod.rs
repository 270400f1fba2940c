//! Collecting, reading, validating and comparing profiles. No real profiler is involved.

mod collectors;
mod comparing;
mod corpus;
mod nsys;
mod pocl;
mod reading;
mod rules;
mod samples;
mod secrets;
mod slowdowns;
