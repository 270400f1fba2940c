//! A plan's jobs at a glance: a line for each job, and a column of shards for each runner.

use indexmap::{IndexMap, IndexSet};

use super::labels;
use crate::model::Runner;
use crate::model::counted;
use crate::plan::{JobPlan, Plan};
use crate::report::text;

/// For the runners' names together. Past that, their columns are numbered.
const WIDEST_HEADER: usize = 50;

/// One job across the runners.
struct Line {
    /// For each runner.
    shards: Vec<Option<usize>>,
    /// How it differs from its runner, on any of them.
    remarks: IndexSet<String>,
    /// The labels that it has in place of its runner's.
    machines: IndexSet<String>,
    is_first: bool,
}

pub fn table(plan: &Plan) -> String {
    let mut lines = IndexMap::<&str, Line>::new();
    for (column, planned) in plan.runners().enumerate() {
        for job in planned.jobs().filter(|job| !job.suites.is_empty()) {
            let line = lines.entry(job.name.as_deref().unwrap_or("(default)")).or_insert(Line {
                shards: vec![None; plan.runners().count()],
                remarks: IndexSet::new(),
                machines: IndexSet::new(),
                is_first: job.first,
            });
            line.shards[column] = Some(plan.shards_of_job(job).count());
            line.remarks.extend(remarks(job, planned.runner()));
            if job.runner.runs_on != planned.runner().runs_on {
                line.machines.insert(labels(&job.runner.runs_on));
            }
        }
    }
    lines.sort_by_key(|_, line| !line.is_first);

    let mut heads = Vec::from_iter(plan.runners().map(|planned| planned.runner().name.clone()));
    let mut legend = "Each figure is the job's shards on that runner".to_owned();
    if heads.concat().len() > WIDEST_HEADER {
        for (number, head) in (1..).zip(&mut heads) {
            legend += &format!("\n  #{number} {head}");
            *head = format!("#{number}");
        }
    }
    let mut header = vec!["job"];
    header.extend(heads.iter().map(String::as_str));
    header.push("");
    let rows = lines.into_iter().map(|(name, line)| line.cells(name));
    format!("{}\n\n{legend}", text::table_with_remarks(&header, rows))
}

impl Line {
    fn cells(self, name: &str) -> Vec<String> {
        let figure =
            |shards: Option<usize>| shards.map_or("·".to_owned(), |count| count.to_string());
        let mut cells = vec![name.to_owned()];
        cells.extend(self.shards.into_iter().map(figure));
        let mut remarks = Vec::from_iter(self.remarks);
        match &Vec::from_iter(self.machines)[..] {
            [] => {}
            [only] => remarks.push(format!("on {only}")),
            _ => remarks.push("on other machines".to_owned()),
        }
        cells.push(remarks.join(", "));
        cells
    }
}

fn remarks(job: &JobPlan, usual: &Runner) -> Vec<String> {
    let own = &job.runner;
    let mut remarks = Vec::from_iter(job.timeout.map(|timeout| timeout.to_string()));
    if job.first {
        remarks.push("first".to_owned());
    }
    if usual.required && !own.required {
        remarks.push("optional".to_owned());
    }
    if own.gpus != usual.gpus {
        remarks.push(counted(own.gpus as usize, "GPU"));
    }
    remarks
}
