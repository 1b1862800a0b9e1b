//! What the reviewer is given beside the edits.

use crate::support::{CLEAN, Repo};

fn prompt_for(repo: &Repo, edit: impl Fn(&str) -> String, paths: &[&str]) -> String {
    paths
        .iter()
        .for_each(|path| repo.stage(path, edit(&repo.read(path))));
    repo.try_commit(&["Edit"]).ok();
    repo.prompts().pop().unwrap()
}

#[test]
fn a_small_file_is_shown_whole_and_a_large_ones_function() {
    let repo = Repo::gated();
    repo.reviewer_says(CLEAN);
    let function = |name: usize| {
        format!(
            "def f{name}():\n{}\n",
            String::from_iter((0..30).map(|line| format!("    step_{name}_{line}()\n")))
        )
    };
    repo.stage("small.py", String::from_iter((0..2).map(function)));
    repo.commit(
        "large.py",
        String::from_iter((100..150).map(function)),
        "Add",
    );
    let edit = |text: &str| {
        text.replace("step_1_20()", "edited()")
            .replace("step_120_20()", "edited()")
    };
    let prompt = prompt_for(&repo, edit, &["small.py", "large.py"]);
    for shown in [
        "\n def f0():",
        "\n def f120():",
        "> large.py\n> small.py",
        "@@ line 662 @@\n-    step_120_20()\n+    edited()\n",
    ] {
        assert!(prompt.contains(shown), "{shown} in {prompt}");
    }
    assert!(!prompt.contains("def f119"), "{prompt}");
    let start = |prompt: &str| prompt.split_once("# The commit").unwrap().0.to_owned();
    assert_eq!(start(&prompt), start(&repo.prompts()[0]));
    assert!(start(&prompt).contains("\nJ7. "));
}

#[test]
fn unchanged_code_stays_within_its_budget() {
    let repo = Repo::gated();
    repo.reviewer_says(CLEAN);
    let paths = Vec::from_iter((0..20).map(|number| format!("f{number}")));
    for path in &paths {
        repo.stage(
            path,
            String::from_iter((0..100).map(|line| format!("{path} has line {line}\n"))),
        );
    }
    repo.try_commit(&["Add"]).ok();
    let prompt = prompt_for(
        &repo,
        |text| format!("{text}more\n"),
        &Vec::from_iter(paths.iter().map(String::as_str)),
    );
    assert_eq!(prompt.matches("\n+more\n").count(), 20);
    assert!(
        (1..4).contains(&prompt.matches("has line 0\n").count()),
        "{prompt}"
    );
}
