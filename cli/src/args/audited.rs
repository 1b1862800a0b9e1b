use docket_engine::AuditOptions;

/// How the pages audit their commits.
#[derive(clap::Args)]
pub struct Audited {
    /// Audit as `audit --strict` does
    #[arg(long)]
    strict: bool,

    /// Only from the first commit that adopted a policy
    #[arg(long)]
    since_policy: bool,

    /// Audit as `audit --signed` does
    #[arg(long)]
    signed: bool,

    /// Audit as `audit --reviewer` does
    #[arg(long)]
    reviewer: Option<String>,
}

impl Audited {
    pub fn options(self) -> AuditOptions {
        let mut options = AuditOptions::default();
        (options.strict, options.signed, options.reviewer) =
            (self.strict, self.signed, self.reviewer);
        options.since_policy = self.since_policy;
        options
    }
}
