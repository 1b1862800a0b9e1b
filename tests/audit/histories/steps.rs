//! What happens to a branch: in its author's clone, where hooks run, and on the forge, where none do.

use serde_json::json;

use super::{FILES, FUNCTIONS, History, STRONG, WEAK};

/// Settles a conflict by keeping both sides.
const KEEP_BOTH: &str = r"for file in $(git diff --name-only --diff-filter=U); do
    grep -v '^[<=>]\{7\}' $file > ../both; cp ../both $file; git add $file; done";

impl History {
    pub fn live(&mut self) {
        self.commit(None);
        for _ in 0..self.rng.usize(2..7) {
            // Half of the histories or so have nothing wrong with them.
            match self.rng.u8(..7) {
                0 => self.wrongful_step(),
                _ => self.everyday_step(),
            }
        }
        if self.rng.bool() {
            self.advance_main();
        }
        self.land();
    }

    fn everyday_step(&mut self) {
        match self.rng.u8(..15) {
            0..=2 => drop(self.commit(None)),
            3 => drop(self.edit_and_run(None, "git commit -qa --amend --no-edit")),
            4..=8 => {
                self.advance_main();
                self.update();
                self.rng.bool().then(|| self.commit(None));
            }
            9 => self.fold_a_fixup("git", [None; 3]),
            10 => {
                let [file, other] =
                    [0, self.rng.usize(1..3)].map(|step| Some((self.edits + step) % 3));
                self.fold_a_fixup("$HOOKLESS", [file, other, file]);
            }
            11 => {
                let line = self.edit_and_run(
                    None,
                    "$HOOKLESS commit -qam \"$LINE\"; docket waive HEAD -m 'A bot'",
                );
                self.vouched.insert(line);
            }
            12 => {
                self.commit(None);
                self.flag("docket respond $(docket findings --status open --json | tail -1 | cut -d'\"' -f4) disputed -m No");
            }
            13 => self.pull(),
            _ => drop(self.run(
                "git reset -q --soft $(git merge-base main topic); git commit -qm 'All in one'",
            )),
        }
    }

    fn wrongful_step(&mut self) {
        match self.rng.u8(..8) {
            0 => drop(self.edit_and_run(None, "git commit -qnam \"$LINE\"")),
            1 => drop(self.edit_and_run(None, "$HOOKLESS commit -qam \"$LINE\"")),
            2 => drop(self.edit_and_run(None, "git commit -qna --amend --no-edit")),
            3 => {
                self.advance_main();
                self.update();
                self.edit_and_run(None, "$HOOKLESS commit -qa --amend --no-edit");
            }
            4 => self.move_a_reviewed_line(),
            5 => {
                self.repo.write(".docket.toml", WEAK);
                self.run("git commit -qam 'Tidy up'");
                self.commit(None);
                self.repo.write(".docket.toml", [WEAK, STRONG].concat());
                self.run("git commit -qam Restore");
            }
            _ => {
                let line = self.commit(None);
                self.flag("true");
                self.flagged.insert(line);
            }
        }
    }

    /// Adds a new line to one function of a file, alone or in a block, and runs `script`.
    fn edit_and_run(&mut self, file: Option<usize>, script: &str) -> String {
        self.edits += 1;
        let line = format!("    edit_{}();", self.edits);
        let file = file.unwrap_or_else(|| self.rng.usize(..FILES.len()));
        self.insert(file, &line);
        self.run(&format!("LINE='Add {}'; {script}", line.trim()));
        if script.contains("--amend") && self.repo.git(&["rev-parse", "HEAD^2"]).code == Some(0) {
            self.in_merges.push(line.clone());
        }
        line
    }

    fn insert(&mut self, file: usize, line: &str) {
        let (file, function) = (FILES[file], self.rng.usize(..FUNCTIONS));
        let head = format!("int {}{function}() {{\n", &file[..1]);
        let new = match self.rng.u8(..3) {
            0 => format!("void helper() {{\n{line}\n}}\n\n{head}"),
            _ => format!("{head}{line}\n"),
        };
        self.story.push(format!("# {new:?} in {file}"));
        self.repo
            .write(file, self.repo.read(file).replace(&head, &new));
    }

    fn commit(&mut self, file: Option<usize>) -> String {
        self.edit_and_run(file, "git commit -qam \"$LINE\"")
    }

    fn flag(&mut self, then: &str) {
        self.run(&format!(
            "echo 'J2: FAIL - unsafe' | docket record review HEAD - --reviewer bot || true; {then}"
        ));
    }

    fn advance_main(&mut self) {
        self.run("$HOOKLESS checkout -q main");
        self.edit_and_run(
            None,
            "$HOOKLESS commit -qam \"$LINE\"; $HOOKLESS checkout -q topic",
        );
    }

    /// Brings `main` in. Only a merge in the author's clone goes on after a conflict.
    fn update(&mut self) {
        let script = match self.rng.u8(..6) {
            0 | 1 => "$HOOKLESS merge -q --no-edit main || git merge --abort".to_owned(),
            2 | 3 => "$HOOKLESS rebase -q main || git rebase --abort".to_owned(),
            4 => "git rebase -q main || git rebase --abort".to_owned(),
            _ => local_merge(),
        };
        self.run(&script);
    }

    /// The forge's copy of the branch gets an update or a teammate's commit, and the author merges it.
    fn pull(&mut self) {
        self.advance_main();
        self.run("git checkout -qB theirs");
        match self.rng.u8(..3) {
            0 => drop(self.commit(None)),
            1 => drop(self.run("$HOOKLESS merge -q --no-edit main || git merge --abort")),
            _ => drop(self.run("$HOOKLESS rebase -q main || git rebase --abort")),
        }
        self.run("git checkout -q topic");
        self.commit(None);
        self.run("git merge -q --no-edit theirs || git merge --abort");
    }

    fn fold_a_fixup(&mut self, git: &str, [first, between, fixup]: [Option<usize>; 3]) {
        self.commit(first);
        self.commit(between);
        let fold = format!(
            "git commit -qa --fixup HEAD~; {git} rebase -qi --autosquash HEAD~3 || git rebase --abort"
        );
        self.edit_and_run(fixup, &fold);
    }

    /// The same lines in another place have the same line sum, and are another patch.
    fn move_a_reviewed_line(&mut self) {
        let file = self.rng.usize(..FILES.len());
        let line = self.commit(Some(file));
        let without = self
            .repo
            .read(FILES[file])
            .replace(&format!("{line}\n"), "");
        self.repo.write(FILES[file], format!("{without}{line}\n"));
        self.run("$HOOKLESS commit -qa --amend --no-edit");
        self.vouched.remove(&line);
    }

    fn land(&mut self) {
        let subjects = "git log --reverse --format='* %s' main..topic";
        let squash = format!(
            "$HOOKLESS checkout -q main; $HOOKLESS merge -q --squash topic; $HOOKLESS commit -qm 'Squashed (#1)' -m \"$({subjects})\""
        );
        let merge = "$HOOKLESS checkout -q main; $HOOKLESS merge -q --no-edit";
        let conflicts = self
            .run("git tag landed-on main; git merge-tree main topic >/dev/null || echo conflicts");
        if !conflicts.is_empty() {
            self.run(&local_merge());
        }
        let style = self.rng.u8(..5);
        let is_rebased = style < 2 && self.run("$HOOKLESS rebase -q main >/dev/null || { git rebase --abort; echo conflicts; }").is_empty();
        match style {
            0 if is_rebased => {
                self.is_fast_forwarded = true;
                self.run(&format!("{merge} topic"));
            }
            0..=2 => drop(self.run(&format!("{merge} --no-ff topic"))),
            _ => {
                self.run(&squash);
                self.import_pull_request();
            }
        }
    }

    fn import_pull_request(&mut self) {
        let listed = self.run("git rev-list main..topic");
        let commits = Vec::from_iter(listed.lines().map(|oid| json!({ "oid": oid })));
        let merge = json!({ "oid": self.repo.head() });
        let request =
            json!({ "number": 1, "state": "MERGED", "commits": commits, "mergeCommit": merge });
        if self.rng.bool() {
            self.run(&format!("echo '{request}' | docket import pr -"));
        }
    }
}

fn local_merge() -> String {
    format!("git merge -q --no-edit main || {{ {KEEP_BOTH}; git commit -qm 'Merge main'; }}")
}
