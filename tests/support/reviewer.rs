//! A scripted reviewer that keeps every prompt it is given.

use std::fs;

use super::Repo;

pub const CLEAN: &str = "J1-J7: PASS - fine\nCLEAN\n";

/// A review that fails just these questions.
pub fn flagged(labels: &[&str]) -> String {
    let line = |number| match format!("J{number}") {
        label if labels.contains(&label.as_str()) => {
            format!("{label}: FAIL - trouble number {number}\n")
        }
        label => format!("{label}: PASS - fine\n"),
    };
    (1..=7)
        .map(line)
        .chain([format!("FLAGS ({})\n", labels.len())])
        .collect()
}

impl Repo {
    /// Makes the reviewer print `review` from now on.
    pub fn reviewer_says(&self, review: &str) {
        let path = self.folder("reviewer").write("review", review);
        self.reviewer_runs(&format!("cat '{}'", path.display()));
    }

    /// Makes the reviewer run `script`, with the prompt's path in `$prompt`. Its name never changes.
    pub fn reviewer_runs(&self, script: &str) {
        let (home, prompts) = (self.folder("reviewer"), self.folder("reviewer/prompts").dir);
        let keep = format!(
            "prompt='{0}'/$(ls '{0}' | wc -l | tr -d ' ')-$$; cat > \"$prompt\"",
            prompts.display()
        );
        let path = home.write("run", format!("{keep}\n{script}\n"));
        self.git(&[
            "config",
            "docket.reviewer",
            &format!("sh '{}'", path.display()),
        ])
        .ok();
    }

    /// Every prompt so far, oldest first.
    pub fn prompts(&self) -> Vec<String> {
        let mut files: Vec<_> = fs::read_dir(self.folder("reviewer/prompts").dir)
            .unwrap()
            .map(Result::unwrap)
            .collect();
        files.sort_by_key(|file| {
            file.file_name()
                .to_str()
                .unwrap()
                .split('-')
                .next()
                .unwrap()
                .parse::<u32>()
                .unwrap()
        });
        files
            .iter()
            .map(|file| fs::read_to_string(file.path()).unwrap())
            .collect()
    }

    /// Lands a change that is flagged on `label`, with `answer` as the response.
    pub fn commit_flagged(
        &self,
        path: &str,
        content: &str,
        message: &str,
        label: &str,
        answer: &str,
    ) -> String {
        self.reviewer_says(&flagged(&[label]));
        self.stage(path, content);
        self.try_commit(&[message]).exits(1);
        self.try_commit(&[message, &format!("Review-Response: {label} {answer}")])
            .ok();
        self.reviewer_says(CLEAN);
        self.head()
    }
}
