//! The main job, done from Rust.

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::{env, fs, io};

use docket_engine::{AuditOptions, Docket, Error, ErrorKind, StagedReview};

use crate::support::{Ran, Repo, flagged};

#[path = "../engine/examples/review_audit_sync.rs"]
mod example;

#[test]
#[ignore = "the next test runs it, in a repository"]
fn run_the_library_example() {
    example::main().unwrap();
    // A bit for each signal that has a handler. SIGHUP, SIGINT and SIGTERM are 1, 2 and 15.
    for line in fs::read_to_string("/proc/self/status")
        .unwrap_or_default()
        .lines()
    {
        if let Some(caught) = line.strip_prefix("SigCgt:\t") {
            assert_eq!(u64::from_str_radix(caught, 16).unwrap() & 0x4003, 0);
        }
    }
}

#[test]
fn a_program_reviews_syncs_and_audits_and_keeps_its_own_signals() {
    let repo = Repo::gated();
    repo.commit("a.txt", "a\n", "Add a");
    repo.sh(
        "git init -q --bare ../origin.git; git remote add origin ../origin.git
             git push -q origin main; git commit -qn --allow-empty -m 'Skip the gate'",
    )
    .ok();
    repo.reviewer_says(&flagged(&["J3"]));
    repo.stage("a.txt", "retry\n");
    let args = ["--ignored", "--nocapture", "run_the_library_example"];
    Ran::of(repo.command(env::current_exe().unwrap()).args(args))
        .ok()
        .says("to answer: J3: FAIL")
        .says("fetched 0, pushed 8")
        .says("Skip the gate: it landed without the gate")
        .says("the audit fails");

    let answer = "Review-Response: J3 accepted - the test comes next";
    repo.try_commit(&["Retry uploads that fail", answer]).ok();
    assert_eq!(repo.prompts().len(), 1);
}

#[test]
fn an_audit_from_rust_is_the_one_that_the_command_prints() {
    let repo = crate::record::eventful();
    let mut options = AuditOptions::default();
    options.strict = true;
    let docket = Docket::open_store(repo.store(), &repo.dir);
    assert_eq!(
        serde_json::json!(docket.audit(&["HEAD"], &options).unwrap()),
        repo.docket(&["audit", "HEAD", "--strict", "--json"]).json()
    );
    let refused = docket.review_staged(&StagedReview::new(" ")).unwrap_err();
    assert_eq!(refused.kind(), ErrorKind::BadInput);
}

#[test]
fn an_error_keeps_its_cause_and_its_auto_traits() {
    fn cause(
        error: &(impl std::error::Error + Send + Sync + UnwindSafe + RefUnwindSafe),
    ) -> io::ErrorKind {
        error
            .source()
            .unwrap()
            .downcast_ref::<io::Error>()
            .unwrap()
            .kind()
    }
    let repo = Repo::plain();
    let docket = Docket::open_store(repo.store(), &repo.dir);
    let error: Error = docket
        .import_aelfrice(repo.dir.join("gone.db"))
        .unwrap_err();
    assert_eq!(
        (error.kind(), cause(&error)),
        (ErrorKind::BadInput, io::ErrorKind::NotFound)
    );
}

/// It used to be reported as a version that "is not in this repository", which no fetch could bring.
#[test]
fn a_blob_that_git_fails_to_read_is_an_error_and_not_a_missing_one() {
    let repo = Repo::gated();
    repo.sh("seq 5000 > f; git add f; git commit -qm Base
             git checkout -qb topic; sed -i.old 1s/1/one/ f; git commit -qam One
             git checkout -q main; sed -i.old 5000s/5/five/ f; git commit -qam Five
             git merge -q --squash topic; git -c core.hooksPath=/dev/null commit -qm Squash")
        .ok();
    repo.docket(&["audit", "HEAD~..HEAD"]).ok().says("carried");
    let base = repo.rev("HEAD~2:f");
    let object = repo
        .dir
        .join(format!(".git/objects/{}/{}", &base[..2], &base[2..]));
    let bytes = fs::read(&object).unwrap();
    fs::remove_file(&object).unwrap();
    repo.docket(&["audit", "HEAD~..HEAD"])
        .exits(1)
        .says("is not in this repository");
    fs::write(&object, &bytes[..bytes.len() / 2]).unwrap();
    repo.docket(&["audit", "HEAD~..HEAD"])
        .exits(2)
        .says("git fsck");
}
