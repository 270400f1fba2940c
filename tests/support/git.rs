//! A project as a git repository.

use serde_json::{Value, json};

use super::Project;

const GIT: &str = "git -c user.name=test -c user.email=test@example.invalid";

pub struct PullRequest {
    pub event: Value,
    pub head: String,
    /// The test merge, which is what Actions checks out.
    pub merge: String,
}

impl Project {
    /// Returns what git prints.
    pub fn git(&self, args: &str) -> String {
        self.shell(&format!("{GIT} {args}")).exits(0).stdout.trim().to_owned()
    }

    /// Commits every file, in a new repository on `main` if there is none, and returns the commit.
    pub fn commit(&self) -> String {
        if !self.path(".git").exists() {
            self.git("init -qb main");
        }
        self.git("add -A");
        self.git("commit -qm change --allow-empty");
        self.git("rev-parse HEAD")
    }

    /// Of the edits so far. As on GitHub, `main` has moved on from the base that the event names:
    /// it has gained a file that is in no suite's `paths`.
    pub fn pull_request(&self) -> PullRequest {
        let base = self.git("rev-parse main");
        self.git("checkout -qB topic");
        let head = self.commit();
        self.git("checkout -q main");
        self.write("merged-meanwhile", &base).commit();
        self.git("checkout -qB test-merge");
        self.git("merge -q --no-ff --no-edit topic");
        let branch = |name, sha| json!({ "ref": name, "sha": sha });
        let pull =
            json!({ "number": 7, "head": branch("topic", &head), "base": branch("main", &base) });
        let event = json!({ "number": 7, "pull_request": pull, "repository": { "default_branch": "main" } });
        PullRequest { event, head, merge: self.git("rev-parse HEAD") }
    }
}
