use std::path::{Path, PathBuf};
use std::{env, io};

use docket_engine::{Docket, Error, Result};

use crate::args::open_input;
use crate::context::{Context, Exit};
use crate::render;

/// Add the beliefs of an aelfrice store, or what changed in it. The store is left untouched
#[derive(clap::Args)]
pub struct Args {
    /// Its SQLite file, or - for standard input [default: $AELFRICE_DB, else this repository's
    /// .git/aelfrice/memory.db, else ~/.aelfrice/memory.db]
    file: Option<PathBuf>,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let docket = context.open()?;
    let file = args.file.map_or_else(|| usual_store(&docket), Ok)?;
    let imported = if file == Path::new("-") {
        let unwritable = |cause| Error::unwritable(&env::temp_dir(), cause);
        let mut spooled = tempfile::Builder::new()
            .prefix("stdin-")
            .tempfile()
            .map_err(unwritable)?;
        io::copy(&mut open_input(&file)?, &mut spooled).map_err(unwritable)?;
        docket.import_aelfrice(spooled.path())?
    } else {
        docket.import_aelfrice(file)?
    };
    Ok(context.result(&imported, |text| render::belief::imported(text, &imported)))
}

fn usual_store(docket: &Docket) -> Result<PathBuf> {
    let named = env::var_os("AELFRICE_DB").filter(|path| !path.is_empty());
    let in_repo = docket
        .repo_if_any()
        .map(|repo| repo.common_dir.join("aelfrice/memory.db"));
    let at_home = env::home_dir().map(|home| home.join(".aelfrice/memory.db"));
    let found = in_repo
        .into_iter()
        .chain(at_home)
        .find(|path| path.exists());
    named.map(PathBuf::from).or(found).ok_or_else(|| {
        Error::input("no aelfrice store was found")
            .with_hint("name its file: `docket import aelfrice PATH/memory.db`")
    })
}
