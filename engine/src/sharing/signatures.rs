//! Signing this store's chains, and finding how far each actor has signed each chain.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use chrono::{DateTime, Utc};
use docket_events::{Body, ChainSigned, Digest, Event};
use docket_projections::{Snapshot, Trust};
use serde::Serialize;
use uuid::Uuid;

use super::decide;
use super::ssh::{Ssh, Verifier};
use crate::git::BlobId;
use crate::review::policy::InForce;
use crate::{Docket, Error, Result};

const SIGNED: &str = "chain_signed";
/// How far back a store looks for its own last signature. Missing it costs only another.
const RECENT_SIGNATURES: u32 = 8;

/// Passes each of some events to a function, as often as it is asked.
pub type Events<'a> = &'a mut dyn FnMut(&mut dyn FnMut(Event)) -> Result<()>;

/// Signs whatever the store wrote since it last signed. Returns how many signatures that took.
pub fn sign(docket: &Docket, written: &BTreeMap<Uuid, u64>) -> Result<usize> {
    let ssh = Ssh::of(docket)?;
    if !ssh.has_key() {
        return Ok(0);
    }
    let actor = docket.actor()?;
    let tips = docket.read(|snapshot| {
        let tips =
            (written.keys()).map(|origin| unsigned_tip(snapshot, written, *origin, &actor.email));
        tips.filter_map(Result::transpose)
            .collect::<Result<Vec<_>>>()
    })?;
    // The key may ask for a passphrase or a touch, so the log is not locked meanwhile.
    let signature = |tip| decide::signature(tip, |statement| ssh.sign(statement));
    docket.append(tips.iter().map(signature).collect::<Result<_>>()?)?;
    Ok(tips.len())
}

/// The last event that the store wrote in a chain, if more than signatures follow what is signed.
fn unsigned_tip(
    snapshot: &Snapshot,
    written: &BTreeMap<Uuid, u64>,
    origin: Uuid,
    actor: &str,
) -> Result<Option<Event>> {
    let last_written = |origin| written.get(&origin).copied().unwrap_or(0);
    let mut settled = 0;
    for event in snapshot.signatures(origin, RECENT_SIGNATURES)? {
        let is_ours = event.actor == actor && event.seq <= last_written(event.origin);
        if let Some(signed) = claim(&event).filter(|_| is_ours) {
            let follows_at_once = (event.origin, event.seq - 1) == (origin, signed.seq);
            settled = settled.max(signed.seq + u64::from(follows_at_once));
        }
    }
    let (mut tip, mut has_news) = (None, false);
    if settled < last_written(origin) {
        snapshot.chain(origin, settled + 1..=last_written(origin), |event| {
            has_news |= event.kind != SIGNED;
            tip = Some(event);
            Ok::<_, Error>(())
        })?;
    }
    Ok(tip.filter(|_| has_news))
}

fn claim(event: &Event) -> Option<Box<ChainSigned>> {
    match (event.kind == SIGNED).then(|| event.body())?? {
        Body::ChainSigned(signed) => Some(signed),
        _ => None,
    }
}

/// An event that a signature names: its origin, its `seq` and its time.
type Anchor = (Uuid, u64, DateTime<Utc>);

/// Checks signatures when they first matter, highest first, and remembers the answers.
pub struct Signers {
    verifier: Verifier,
    /// Signatures from outside the store, by the chain that they name.
    outside: HashMap<Uuid, Vec<Event>>,
    anchors: HashMap<Digest, Anchor>,
    known: RefCell<HashMap<(Uuid, String), u64>>,
    failure: RefCell<Option<Error>>,
}

impl Signers {
    /// `None` if no allowed signers are set.
    pub fn configured(docket: &Docket) -> Result<Option<Self>> {
        Ok(Ssh::of(docket)?.verifier()?.map(Self::new))
    }

    /// Those in a tracked file.
    pub fn tracked(docket: &Docket, file: &BlobId) -> Result<Self> {
        let allowed = docket.repo()?.objects.blob(file)?;
        let allowed = allowed.ok_or_else(|| {
            Error::input(format!("the allowed signers file {file} cannot be read"))
        })?;
        Ssh::of(docket)?.verifier_for(&allowed).map(Self::new)
    }

    fn new(verifier: Verifier) -> Self {
        let (outside, anchors, known, failure) = Default::default();
        Self {
            verifier,
            outside,
            anchors,
            known,
            failure,
        }
    }

    pub fn required(docket: &Docket) -> Result<Self> {
        Self::configured(docket)?.ok_or_else(|| {
            Error::input("--signed needs to know whose keys are whose")
                .with_hint("git config gpg.ssh.allowedSignersFile FILE")
        })
    }

    /// Whether a signature that this clone makes would be taken for its actor's.
    pub fn know_own_key(&self, docket: &Docket) -> Result<bool> {
        const TRIAL: &str = "docket trial\n";
        let ssh = Ssh::of(docket)?;
        let signature = ssh.has_key().then(|| ssh.sign(TRIAL)).transpose()?;
        signature.map_or(Ok(false), |it| {
            self.verifier
                .is_good(&docket.actor()?.email, Utc::now(), TRIAL, &it)
        })
    }

    /// Also considers the signatures among events that the store does not hold.
    pub fn include(&mut self, events: Events) -> Result<()> {
        let mut named = std::collections::HashSet::new();
        events(&mut |event| {
            if let Some(signed) = claim(&event) {
                named.insert(signed.hash);
                self.outside.entry(signed.origin).or_default().push(event);
            }
        })?;
        events(&mut |event| {
            if named.contains(&event.hash) {
                (self.anchors).insert(event.hash, (event.origin, event.seq, event.at));
            }
        })
    }

    /// The last `seq` of `origin` that a good signature by `actor` covers; 0 if none does.
    pub fn last_signed(&self, store: Option<&Snapshot>, origin: Uuid, actor: &str) -> Result<u64> {
        let key = (origin, actor.to_owned());
        if let Some(known) = self.known.borrow().get(&key) {
            return Ok(*known);
        }
        let held = store
            .map(|store| store.signatures(origin, u32::MAX))
            .transpose()?;
        let all = held.iter().chain(self.outside.get(&origin)).flatten();
        let mut claims: Vec<_> = all
            .filter(|event| event.actor == actor)
            .filter_map(|event| Some((claim(event)?, event.at)))
            .collect();
        claims.sort_by_key(|(signed, _)| Reverse(signed.seq));
        let mut reach = 0;
        for (signed, signed_at) in claims.iter().filter(|(signed, _)| signed.origin == origin) {
            // The last event may have been recorded with an old `--at`, so the later time counts.
            if let Some((anchor_origin, seq, at)) = self.anchor(store, signed)?
                && (anchor_origin, seq) == (origin, signed.seq)
                && (self.verifier).is_good(
                    actor,
                    at.max(*signed_at),
                    &signed.statement(),
                    &signed.signature,
                )?
            {
                reach = seq;
                break;
            }
        }
        self.known.borrow_mut().insert(key, reach);
        Ok(reach)
    }

    /// Runs `work` with these signers as what a snapshot can trust.
    pub fn with_trust<T>(self, work: impl FnOnce(Rc<dyn Trust>) -> Result<T>) -> Result<T> {
        let signers = Rc::new(self);
        let done = work(signers.clone());
        signers.failure.take().map_or(done, Err)
    }

    fn anchor(&self, store: Option<&Snapshot>, signed: &ChainSigned) -> Result<Option<Anchor>> {
        let held = store
            .map(|store| store.event_with_hash(signed.event, signed.hash))
            .transpose()?;
        let held = held
            .flatten()
            .map(|it| (it.event.origin, it.event.seq, it.event.at));
        Ok(held.or(self.anchors.get(&signed.hash).copied()))
    }
}

impl Trust for Signers {
    fn signed_through(
        &self,
        snapshot: &Snapshot,
        origin: Uuid,
        actor: &str,
    ) -> docket_projections::Result<u64> {
        let reach = self.last_signed(Some(snapshot), origin, actor);
        Ok(reach.unwrap_or_else(|error| {
            self.failure.borrow_mut().get_or_insert(error);
            0
        }))
    }
}

/// One actor's events in one chain that no good signature of theirs covers.
#[derive(Clone, Debug, Serialize)]
pub struct Uncovered {
    pub origin: Uuid,
    pub actor: String,
    pub events: u64,
    /// The id of the first.
    pub first: Uuid,
}

/// What is unsigned among verified events. A signature needs no signature of its own.
pub fn uncovered(docket: &Docket, events: Events) -> Result<Vec<Uncovered>> {
    let in_force = docket
        .repo_if_any()
        .map(|repo| InForce::read(repo, "HEAD"))
        .transpose()?;
    let mut signers = match (
        Signers::configured(docket)?,
        in_force.and_then(|it| it.signers),
    ) {
        (Some(own), _) => own,
        (None, Some(file)) => Signers::tracked(docket, &file)?,
        (None, None) => Signers::required(docket)?,
    };
    signers.include(events)?;
    let (mut found, mut failure) = (BTreeMap::new(), None);
    events(&mut |event| {
        if event.kind == SIGNED || failure.is_some() {
            return;
        }
        match signers.last_signed(None, event.origin, &event.actor) {
            Ok(reach) if event.seq <= reach => {}
            Ok(_) => {
                let Event {
                    origin,
                    actor,
                    id: first,
                    ..
                } = event;
                let none = Uncovered {
                    origin,
                    actor: actor.clone(),
                    events: 0,
                    first,
                };
                found.entry((origin, actor)).or_insert(none).events += 1;
            }
            Err(error) => failure = Some(error),
        }
    })?;
    failure.map_or_else(|| Ok(found.into_values().collect()), Err)
}
