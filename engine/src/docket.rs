//! One store, and the repository that it belongs to. Each feature adds its own methods.

use std::cell::OnceCell;
use std::env;
use std::ops::ControlFlow;
use std::path::Path;

use docket_events::log::Draft;
use docket_events::{Actor, Change, Event};
use docket_projections::{Escape, Filter, Finding, Horizon, Review, Snapshot, collected};

use crate::git::{Config, Git, Repo, is_plain_address};
use crate::progress::Task;
use crate::store::{CatchUp, Store};
use crate::{Error, Result};

/// A Docket store. It keeps no lock between calls, so any number of processes can share one.
pub struct Docket {
    #[doc(hidden)]
    pub store: Store,
    /// How much of the log queries see.
    #[doc(hidden)]
    pub horizon: Horizon,
    repo: Option<Repo>,
    git: Git,
    actor: OnceCell<Actor>,
}

impl Docket {
    /// Opens the store of the repository around `dir`, or the one that `DOCKET_DIR` names.
    ///
    /// With `DOCKET_DIR` set, `dir` need not be in a repository.
    pub fn open(dir: impl AsRef<Path>) -> Result<Self> {
        Self::open_by(dir.as_ref(), Repo::discover)
    }

    /// The same, for a hook that a commit waits for.
    #[doc(hidden)]
    pub fn open_in_hook(dir: impl AsRef<Path>) -> Result<Self> {
        Self::open_by(dir.as_ref(), Repo::discover_in_hook)
    }

    fn open_by(dir: &Path, discover: fn(Git) -> Result<Repo>) -> Result<Self> {
        let git = Git::at(dir);
        if let Some(store) = env::var_os("DOCKET_DIR").filter(|store| !store.is_empty()) {
            return Ok(Self::open_store(store, dir));
        }
        let repo = discover(git.clone())?;
        Ok(Self::new(
            Store::at(repo.common_dir.join("docket")),
            Some(repo),
            git,
        ))
    }

    /// Opens the store in the folder `store`, for the repository around `dir` if there is one.
    pub fn open_store(store: impl AsRef<Path>, dir: impl AsRef<Path>) -> Self {
        let git = Git::at(dir.as_ref());
        Self::new(
            Store::at(store.as_ref()),
            Repo::discover(git.clone()).ok(),
            git,
        )
    }

    /// Writes as `actor`, in place of git's `user.email` and `DOCKET_AGENT`.
    pub fn acting_as(mut self, actor: Actor) -> Self {
        self.actor = actor.into();
        self
    }

    /// The reviews that match.
    pub fn ledger(&self, filter: &Filter) -> Result<Vec<Review>> {
        self.collect(|snapshot, each| snapshot.reviews(filter, each))
    }

    /// The findings that match.
    pub fn findings(&self, filter: &Filter) -> Result<Vec<Finding>> {
        self.collect(|snapshot, each| snapshot.findings(filter, each))
    }

    /// The escapes that match.
    pub fn escapes(&self, filter: &Filter) -> Result<Vec<Escape>> {
        self.collect(|snapshot, each| snapshot.escapes(filter, each))
    }

    /// Up to `limit` events in the order that they reached this store, after the first `position`.
    ///
    /// To follow the log, start at 0 and add the number returned each time.
    pub fn events_after(&self, position: u64, limit: usize) -> Result<Vec<Event>> {
        self.read(|snapshot| {
            let positions = (position..snapshot.head()?.events).take(limit);
            positions
                .map(|before| Ok(snapshot.event_at(before + 1)?.event))
                .collect()
        })
    }

    fn new(store: Store, repo: Option<Repo>, git: Git) -> Self {
        Self {
            store,
            horizon: Horizon::Now,
            repo,
            git,
            actor: OnceCell::new(),
        }
    }

    /// The last two steps of a workflow. `decide` gets the state, and returns events and a result,
    /// or a refusal. The events are appended, all or none, with no other writer in between.
    pub(crate) fn write<T, Events: IntoIterator<Item = Draft>>(
        &self,
        decide: impl FnMut(&Snapshot) -> Result<(Events, T)>,
    ) -> Result<T> {
        let (actor, writer) = (self.actor()?, self.store.lock()?);
        self.store.write(writer, actor, decide, |_| CatchUp::Now)
    }

    /// Appends events that no other writer could make wrong.
    pub(crate) fn append(&self, events: Vec<Draft>) -> Result<()> {
        if events.is_empty() {
            return Ok(());
        }
        self.store.append(self.actor()?, events)
    }

    /// Records `agent` as acting for the actor, unless another already is.
    pub(crate) fn act_through(&mut self, agent: &str) -> Result<()> {
        let mut actor = self.actor()?.clone();
        actor.agent.get_or_insert_with(|| agent.to_owned());
        self.actor = actor.into();
        Ok(())
    }

    /// Has git give up on an HTTP server that sends nothing for this long.
    pub(crate) fn limit_stalls(&mut self, seconds: u64) {
        if let Some(repo) = &mut self.repo {
            repo.git = (repo.git.clone())
                .with_variable("GIT_HTTP_LOW_SPEED_LIMIT", "1")
                .with_variable("GIT_HTTP_LOW_SPEED_TIME", seconds.to_string());
        }
    }

    /// The reviews of a diff that this store made itself, oldest first.
    pub(crate) fn own_reviews(&self, change: &Change) -> Result<Vec<Review>> {
        let mut reviews = self.read(|snapshot| Ok(snapshot.reviews_of_diff(change)?))?;
        let origin = self.store.origin()?;
        reviews.retain(|review| Some(review.origin()) == origin);
        Ok(reviews)
    }

    /// Opens the same store again, for another thread.
    pub(crate) fn twin(&self, horizon: Horizon) -> impl FnOnce() -> Self + Send {
        let (store, dir) = (self.store.dir(), self.git.dir());
        move || Self {
            horizon,
            ..Self::open_store(store, dir)
        }
    }

    pub(crate) fn warn(&self, message: &str) {
        self.store.progress.warn(message);
    }

    pub(crate) fn collect<T>(
        &self,
        list: impl Fn(&Snapshot, &mut dyn FnMut(T) -> ControlFlow<()>) -> docket_projections::Result<()>,
    ) -> Result<Vec<T>> {
        self.read(|snapshot| Ok(collected(|each| list(snapshot, each))?))
    }
}

#[doc(hidden)]
impl Docket {
    /// The repository, for work that cannot do without one.
    pub fn repo(&self) -> Result<&Repo> {
        self.repo.as_ref().ok_or_else(|| {
            Error::input("not a git repository")
                .with_hint("run docket inside a git repository, or name one with -C DIR")
        })
    }

    pub fn repo_if_any(&self) -> Option<&Repo> {
        self.repo.as_ref()
    }

    /// Git and its settings, in a repository or outside any.
    pub fn git_and_config(&self) -> Result<(Git, Config)> {
        let config = match &self.repo {
            Some(repo) => repo.config()?.clone(),
            None => Config::read(&self.git)?,
        };
        Ok((self.git.clone(), config))
    }

    /// Queries the record, as far as the horizon. `query` may run twice.
    pub fn read<T>(&self, query: impl FnMut(&Snapshot) -> Result<T>) -> Result<T> {
        self.store.read(self.horizon, query)
    }

    /// Reports slow work until the result is dropped.
    pub fn task(&self, label: &str, steps: Option<u64>) -> Task<'_> {
        Task::begin(&*self.store.progress, label, steps)
    }

    /// Who is acting.
    pub fn actor(&self) -> Result<&Actor> {
        if let Some(actor) = self.actor.get() {
            return Ok(actor);
        }
        let configured = |config: &Config| {
            config
                .get("user.email")
                .filter(|email| !email.is_empty())
                .map(str::to_owned)
        };
        let email = match &self.repo {
            Some(repo) => configured(repo.config()?),
            None => Config::read(&self.git).ok().as_ref().and_then(configured),
        };
        let email = email
            .or_else(|| {
                env::var("GIT_COMMITTER_EMAIL")
                    .ok()
                    .filter(|it| is_plain_address(it))
            })
            .unwrap_or_else(|| self.git.email_of("GIT_COMMITTER_IDENT"));
        Ok(self.actor_at(email))
    }

    /// The same, for a caller who knows the address that git would give.
    pub(crate) fn actor_at(&self, email: String) -> &Actor {
        let mut actor = Actor::new(email);
        actor.agent = env::var("DOCKET_AGENT")
            .ok()
            .filter(|agent| !agent.trim().is_empty());
        self.actor.get_or_init(|| actor)
    }
}
