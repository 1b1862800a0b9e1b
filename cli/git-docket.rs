//! What `git docket` runs. It becomes the `docket` that is installed beside it.

use std::env;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    let own = env::current_exe().and_then(|path| path.canonicalize());
    let docket = own.unwrap_or_default().with_file_name("docket");
    let error = Command::new(&docket).args(env::args_os().skip(1)).exec();
    eprintln!("error: cannot run {}: {error}", docket.display());
    eprintln!("hint: keep `git-docket` and `docket` in one folder");
    ExitCode::from(2)
}
