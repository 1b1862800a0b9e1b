use docket_engine::internal::JOBS_MAX;

/// How many reviewers may run at once.
#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Jobs {
    /// How many reviewers may run at once [default: docket.jobs, or 4]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(JOBS_MAX)))]
    pub jobs: Option<u32>,
}
