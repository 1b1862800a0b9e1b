use super::*;

const AMPLE: Duration = Duration::from_secs(120);
/// Tells a copy of this test program which reviewer to run.
const CHILD_COMMAND: &str = "DOCKET_TEST_REVIEWER";

fn review(command: &str) -> Result<String, RunError> {
    run(command, "the prompt", AMPLE, &AtomicBool::new(false))
}

fn failure(result: Result<String, RunError>) -> (FailureCause, String, String) {
    match result {
        Err(RunError::Failed(FailedRun {
            cause,
            detail,
            output,
            ..
        })) => (cause, detail, output),
        other => panic!("not a failure: {other:?}"),
    }
}

fn wait_until(what: &str, is_done: impl Fn() -> bool) {
    let started = Instant::now();
    while !is_done() {
        assert!(started.elapsed() < AMPLE, "{what}");
        thread::sleep(Duration::from_millis(10));
    }
}

/// A reviewer's background child, which holds a FIFO open for as long as it lives.
struct Stray(TempDir);

impl Stray {
    fn new() -> Self {
        let dir = TempDir::new().unwrap();
        assert!(
            Command::new("mkfifo")
                .arg(dir.path().join("fifo"))
                .status()
                .unwrap()
                .success()
        );
        Self(dir)
    }

    fn then(&self, command: &str) -> String {
        format!(
            "exec 3>'{}/fifo'; sleep 600 & {command}",
            self.0.path().display()
        )
    }

    /// Returns once the reviewer has started. The file ends when the whole group has.
    fn started(&self) -> fs::File {
        fs::File::open(self.0.path().join("fifo")).unwrap()
    }
}

fn assert_ends(mut fifo: fs::File) {
    let reader = thread::spawn(move || fifo.read_to_end(&mut Vec::new()).unwrap());
    wait_until("a process outlived its review", || reader.is_finished());
}

/// This test program again, running only `runs_the_reviewer_that_it_is_given`.
fn docket_running(command: &str) -> Command {
    let mut docket = Command::new(env::current_exe().unwrap());
    docket.args(["--ignored", "runs_the_reviewer_that_it_is_given"]);
    docket.env(CHILD_COMMAND, command).stdout(Stdio::null());
    docket
}

#[test]
#[ignore = "other tests run this as a process of its own"]
fn runs_the_reviewer_that_it_is_given() {
    let command = env::var(CHILD_COMMAND).unwrap_or("echo ok".to_owned());
    assert_eq!(review(&command).unwrap(), "ok\n");
}

#[test]
fn each_thread_gets_the_answer_to_its_own_prompt() {
    thread::scope(|scope| {
        for n in 1..=8 {
            scope.spawn(move || {
                let prompt = format!("é{n}").repeat(100_000);
                assert!(run("cat", &prompt, AMPLE, &AtomicBool::new(false)) == Ok(prompt));
            });
        }
    });
}

#[test]
fn a_prompt_need_not_be_read() {
    let prompt = "x".repeat(4 << 20);
    assert_eq!(
        run("echo ok", &prompt, AMPLE, &AtomicBool::new(false)).unwrap(),
        "ok\n"
    );
}

#[test]
fn the_directory_is_empty_and_then_gone_even_after_git_init() {
    let printed = review("ls -A; git init -q . && pwd").unwrap();
    assert!(
        printed.starts_with('/') && !Path::new(printed.trim()).exists(),
        "{printed}"
    );
}

#[test]
fn the_hooks_repository_is_out_of_reach() {
    let repository = TempDir::new().unwrap();
    assert!(
        shell("git init -q .", repository.path())
            .status()
            .unwrap()
            .success()
    );
    let check = r#"! env | grep -E '^(GIT_|DOCKET_DIR)' && ! git rev-parse && [ "$DOCKET_REVIEWING" ] && echo ok"#;
    let mut docket = docket_running(check);
    docket
        .env("TMPDIR", repository.path())
        .env("DOCKET_DIR", "store");
    assert!(
        docket
            .env("GIT_DIR", repository.path().join(".git"))
            .status()
            .unwrap()
            .success()
    );

    let (_scratch, directory) = scratch(&[repository.path()]).unwrap();
    assert!(
        !shell("git rev-parse", &directory)
            .output()
            .unwrap()
            .status
            .success()
    );
}

#[test]
fn a_failure_has_its_cause_and_the_end_of_standard_error() {
    let (cause, detail, output) =
        failure(review("echo part; seq 5000 >&2; echo log in >&2; exit 3"));
    assert_eq!((cause, output.as_str()), (FailureCause::Exit, "part\n"));
    assert!(detail.starts_with("The reviewer exited with status 3.\n"));
    assert!(detail.ends_with("5000\nlog in") && detail.len() < 2_100);
    assert_eq!(
        failure(review("kill -9 $$")).1,
        "The reviewer was ended by signal 9."
    );
    assert_eq!(failure(review("echo")).0, FailureCause::NoAnswer);
    assert_eq!(failure(review("nul\0")).0, FailureCause::NotStarted);
}

#[test]
fn endless_output_is_cut_off() {
    for command in ["yes", "yes >&2"] {
        let (cause, detail, output) = failure(review(command));
        assert_eq!(cause, FailureCause::TooLong);
        assert!(detail.len() + output.len() < 3 * EXCERPT_BYTES);
    }
}

#[test]
fn a_child_left_behind_is_ended_and_the_review_counts() {
    let stray = Stray::new();
    let command = stray.then("echo ok");
    let reviewing = thread::spawn(move || review(&command));
    assert_ends(stray.started());
    assert_eq!(reviewing.join().unwrap().unwrap(), "ok\n");
}

#[test]
fn a_hang_times_out() {
    let result = run(
        "trap '' TERM; sleep 600",
        "",
        Duration::from_millis(50),
        &AtomicBool::new(false),
    );
    let (cause, detail, _) = failure(result);
    assert_eq!(
        (cause, detail.as_str()),
        (
            FailureCause::Timeout,
            "The reviewer did not finish in 0.05 s."
        )
    );
}

#[test]
fn stopping_ends_the_group() {
    let (stray, stop) = (Stray::new(), AtomicBool::new(false));
    thread::scope(|scope| {
        let reviewing = scope.spawn(|| run(&stray.then("wait"), "", AMPLE, &stop));
        let fifo = stray.started();
        stop.store(true, Ordering::Relaxed);
        assert_eq!(reviewing.join().unwrap(), Err(RunError::Stopped));
        assert_ends(fifo);
    });
}

#[test]
fn the_group_ends_when_docket_is_killed() {
    let stray = Stray::new();
    let mut docket = docket_running(&stray.then("wait")).spawn().unwrap();
    let fifo = stray.started();
    docket.kill().unwrap();
    docket.wait().unwrap();
    assert_ends(fifo);
}
