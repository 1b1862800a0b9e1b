//! Sample commits that reach `main` from a branch, or in place of another.

use std::collections::HashSet;
use std::slice;

use docket_events::{Disposition, Purpose, Rewrite};
use serde_json::json;

use super::code::{AREAS, Patch};
use super::import::Commit;
use super::plot::{Course, Plot, Sequel, pick};
use super::story::{Cited, Made, Story, ids};
use crate::audit::decide::{RewriteLink, sighting};
use crate::history::decide::{pull_request, pull_requests};
use crate::{Error, Result};

const COURSES: [Course; 4] = [
    Course::Clean,
    Course::Clean,
    Course::Fixed,
    Course::Answered(Disposition::Disputed),
];

impl Story<'_> {
    /// A forge squashes pull request `number`, and no hook sees that.
    pub fn squash(&mut self, number: usize, is_pruned: bool) -> Result<()> {
        let (name, area) = (format!("sample-{number}"), self.any_area());
        let (first, count) = (self.branch_plot(area), self.rng.usize(2..4));
        let branch = self.branch((!is_pruned).then_some(&name), first, count)?;
        let (first, tip) = (&branch[0], &branch[count - 1]);
        self.approve(tip)?;
        let title = first.message.lines().next().unwrap_or_default();
        let subjects = branch.iter().filter_map(|it| it.message.lines().next());
        let body = String::from_iter(subjects.map(|it| format!("\n* {it}")));
        let (message, main) = (format!("{title} (#{number})\n{body}"), self.main.clone());
        let squash = self.write(
            (Some("main"), &main),
            first.plot.author,
            &message,
            &sum(&branch),
        )?;
        let lead = json!({ "login": "sample-lead" });
        let printed = json!({
            "number": number, "title": title, "state": "MERGED",
            "body": "A sample pull request.", "url": format!("https://example.com/sample/pull/{number}"),
            "author": { "login": first.plot.author.email.split('@').next() },
            "commits": Vec::from_iter(branch.iter().map(|it| json!({ "oid": it.commit.id }))),
            "reviews": [{
                "author": lead, "state": "APPROVED", "body": "Sample review: good to go.",
                "submittedAt": self.now, "commit": { "oid": tip.commit.id },
            }],
            "mergedAt": self.now, "mergedBy": lead, "mergeCommit": { "oid": squash.id },
        });
        let requests = pull_request::parse(&printed.to_string()).map_err(Error::bug)?;
        self.push_as_lead(pull_requests(&requests, HashSet::new()));
        Ok(())
    }

    /// A plain merge of a branch that began in a forge's editor, where no hook runs.
    pub fn merge(&mut self, number: usize) -> Result<()> {
        let (name, area) = (format!("sample-{number}"), self.any_area());
        let first = self
            .branch_plot(area)
            .going(Course::Unseen, Sequel::Nothing);
        let branch = self.branch(Some(&name), first, 2)?;
        let (unseen, tip) = (&branch[0], &branch[1]);
        self.push(&tip.plot.author.actor(), [sighting(&self.assess(unseen)?)]);
        self.review_again(unseen, Purpose::External)?;
        let parents = [self.move_main_beside(area)?, tip.commit.clone()];
        let message = format!("Sample: merge the branch {name}");
        let merge = Made {
            commit: self.write(
                (Some("main"), &parents),
                tip.plot.author,
                &message,
                &sum(&branch),
            )?,
            change: Patch::default().change(ids(&parents)),
            message,
            ..tip.clone()
        };
        self.land(&merge, Cited::default());
        Ok(())
    }

    /// A reviewed commit is rebased as it is, or amended past the gate with one more edit.
    pub fn rewrite(&mut self, via: Rewrite) -> Result<()> {
        let area = self.any_area();
        let plot = self.branch_plot(area);
        let source = self.commit(plot, (None, &self.main.clone()), &[])?;
        let (mut made, same_patch) = (source.clone(), via == Rewrite::Rebase);
        if same_patch {
            self.move_main_beside(area)?;
        } else {
            let more = self.plot_in(area + 1, false).spots;
            made.patch.add(&self.code.edit(&more[..1], 0));
        }
        let main = self.main.clone();
        made.commit = self.write(
            (Some("main"), &main),
            made.plot.author,
            &made.message,
            &made.patch,
        )?;
        made.change = made.patch.change(ids(&main));
        self.land(&made, Cited::default());
        let link = RewriteLink {
            commit: made.commit.id,
            sources: vec![source.commit.id],
            via,
            same_patch,
        };
        self.push(&made.plot.author.actor(), [link.event()]);
        Ok(())
    }

    fn branch_plot(&mut self, area: usize) -> Plot {
        let course = pick(&mut self.rng, &COURSES);
        self.plot_in(area, false).going(course, Sequel::Nothing)
    }

    /// `count` commits by one author in one area, from the tip of `main`.
    fn branch(&mut self, name: Option<&str>, first: Plot, count: usize) -> Result<Vec<Made>> {
        let (author, area) = (first.author, first.spots[0].area());
        let mut branch = vec![self.commit(first, (name, &self.main.clone()), &[])?];
        for last in 0..count - 1 {
            let plot = Plot {
                author,
                ..self.branch_plot(area)
            };
            let made = self.commit(plot, (name, slice::from_ref(&branch[last].commit)), &[])?;
            branch.push(made);
        }
        Ok(branch)
    }

    /// A commit on `main` that cannot conflict with a branch in `area`.
    fn move_main_beside(&mut self, area: usize) -> Result<Commit> {
        let plot = self.plot_in(area + AREAS.len() / 2, false);
        Ok(self
            .tell(plot.going(Course::Clean, Sequel::Nothing))?
            .commit)
    }
}

fn sum(branch: &[Made]) -> Patch {
    let mut patch = Patch::default();
    branch.iter().for_each(|made| patch.add(&made.patch));
    patch
}
