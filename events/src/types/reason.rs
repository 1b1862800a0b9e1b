use uuid::Uuid;

use crate::{Digest, Double, Edge, FailureCause};

words! {
    /// Whether the chain of beliefs that a call found answers its question.
    ReasonVerdict {
        /// Nothing was reached, or only thin beliefs.
        Insufficient = "INSUFFICIENT",
        /// The walk met no impasse.
        Sufficient = "SUFFICIENT",
        /// Part of the chain holds; a lock or a gap stops the rest.
        Partial = "PARTIAL",
        /// The chain ends in gaps, and no hop is confident.
        Uncertain = "UNCERTAIN",
        /// Contradicting beliefs are too close to choose between.
        Contradictory = "CONTRADICTORY",
    }
}

words! {
    /// What stopped a walk from settling.
    ImpasseKind {
        /// Nothing was reached, or only thin beliefs.
        NoChange = "NO_CHANGE",
        /// A contradiction leads to a locked belief.
        ConstraintFailure = "CONSTRAINT_FAILURE",
        /// Two contradicting beliefs are about equally likely.
        Tie = "TIE",
        /// A path ends at a thin belief with no edge onward.
        Gap = "GAP",
    }
}

words! {
    /// Who is sent to resolve an impasse.
    Role {
        /// Looks for the missing evidence.
        GapFiller = "Gap-filler",
        /// Checks whether a locked belief still holds.
        Verifier = "Verifier",
        /// Weighs the two sides of a tie.
        ForkResolver = "Fork-resolver",
    }
}

words! {
    /// Which way a call suggests moving a belief.
    Direction {
        /// Look into it: it is part of an impasse.
        Unsure = "?",
        /// Trust it more.
        Up = "+1",
        /// Trust it less.
        Down = "-1",
    }
}

words! {
    /// What became of a suggested update.
    UpdateState {
        /// Nothing yet.
        Pending = "pending",
        /// It was given as feedback.
        Applied = "applied",
        /// It was turned down.
        Dismissed = "dismissed",
    }
}

records! {
    /// The belief graph was asked a question. This event's id is the call's id.
    ///
    /// Each `content` and `note` in it is an index into `text.strings`.
    pub struct ReasonCalled {
        /// The worktree: empty for the main one, else git's name for it.
        pub worktree: String,
        /// The commit that was checked out.
        pub head: Option<String>,
        /// What the walk read. A call that was made elsewhere has none.
        pub evidence: Option<CallEvidence>,
        /// Where the walk began.
        pub seeds: Vec<SeedRow>,
        /// What it reached, best first.
        pub hops: Vec<HopRow>,
        /// The way to each seed and hop.
        pub paths: Vec<PathRow>,
        /// Whether the chain suffices.
        pub verdict: ReasonVerdict,
        /// What stopped it from settling.
        pub impasses: Vec<ImpasseRow>,
        /// Who should resolve each impasse.
        pub dispatch: Vec<DispatchRow>,
        /// The beliefs to trust more, or to look into.
        pub suggested_updates: Vec<UpdateRow>,
        /// The beliefs that clearly lost a contradiction.
        pub rejections: Vec<UpdateRow>,
        /// SHA-256 of the caller's `--ref`, which makes recording idempotent.
        pub reference: Option<Digest>,
        /// The words.
        #[serde(skip)]
        pub text: ReasonCalledText,
    }

    /// The words of [`ReasonCalled`].
    #[serde(default)]
    pub struct ReasonCalledText {
        /// The question.
        pub query: String,
        /// The beliefs' contents and the notes, each once.
        pub strings: Vec<String>,
    }

    /// All that a walk needs in order to be run again.
    pub struct CallEvidence {
        /// How many seeds the search was asked for; none if the caller named them.
        pub k: Option<u32>,
        /// The most edges between a seed and a hop.
        pub depth: u32,
        /// The most edges followed from one belief.
        pub fanout: u32,
        /// The most hops.
        pub budget: u32,
        /// The seeds and hops, as they stood.
        pub beliefs: Vec<WeighedBelief>,
        /// The edges that took a fanout slot.
        pub edges: Vec<Edge>,
    }

    /// What the rules know of a belief.
    pub struct WeighedBelief {
        /// Its id.
        pub id: String,
        /// The evidence for it.
        pub alpha: Double,
        /// The evidence against it.
        pub beta: Double,
        /// Whether it is locked.
        pub locked: bool,
        /// Whether no edge leaves it.
        pub leaf: bool,
        /// Whether a `POTENTIALLY_STALE` edge reaches it.
        pub stale: bool,
    }

    /// A belief at which a walk began.
    pub struct SeedRow {
        /// Its id.
        pub id: String,
        /// Its content.
        pub content: usize,
        /// The peer store that owns it.
        pub owning_scope: Option<String>,
    }

    /// A belief that a walk reached.
    pub struct HopRow {
        /// Its id.
        pub id: String,
        /// Its content.
        pub content: usize,
        /// The product of the edges' walk factors.
        pub score: Double,
        /// How many edges lie between it and its seed.
        pub depth: u32,
        /// Their types.
        pub path: Vec<String>,
        /// The peer store that owns it.
        pub owning_scope: Option<String>,
    }

    /// The way from a seed to a belief.
    pub struct PathRow {
        /// The beliefs on it.
        pub belief_ids: Vec<String>,
        /// The types of the edges between them.
        pub edge_kinds: Vec<String>,
        /// The product of their means.
        pub compound_confidence: Double,
        /// The one with the lowest mean.
        pub weakest_link_belief_id: String,
        /// The last but one, if the last edge is a contradiction.
        pub fork_from: Option<String>,
    }

    /// Something that stopped a walk from settling.
    pub struct ImpasseRow {
        /// What it was.
        pub kind: ImpasseKind,
        /// The beliefs concerned.
        pub belief_ids: Vec<String>,
        /// Its note.
        pub note: usize,
    }

    /// A worker to send.
    pub struct DispatchRow {
        /// Its job.
        pub role: Role,
        /// The beliefs concerned.
        pub belief_ids: Vec<String>,
        /// Its note.
        pub note: usize,
    }

    /// A suggestion to move a belief.
    pub struct UpdateRow {
        /// The update's id; none for a `+1` that a rejection replaces.
        pub id: Option<Uuid>,
        /// The belief.
        pub belief_id: String,
        /// Which way.
        pub direction: Direction,
        /// Its note.
        pub note: usize,
        /// The peer store that owns the belief.
        pub owning_scope: Option<String>,
    }

    /// A worker answered a dispatch row, or failed to.
    pub struct WorkerFinished {
        /// The call.
        pub call: Uuid,
        /// The dispatch row, from 1.
        pub row: u32,
        /// Why there is no answer, if the worker failed.
        pub failure: Option<FailureCause>,
        /// Whether Docket was stopped before the worker answered.
        pub interrupted: bool,
        /// SHA-256 of the prompt; none for a worker that ran elsewhere.
        pub prompt: Option<Digest>,
        /// How long it ran, if that is known.
        pub duration_ms: Option<u64>,
        /// SHA-256 of the caller's `--ref`, which makes recording idempotent.
        pub reference: Option<Digest>,
        /// The words.
        #[serde(skip)]
        pub text: WorkerText,
    }

    /// The words of [`WorkerFinished`].
    #[serde(default)]
    pub struct WorkerText {
        /// The worker's name or command.
        pub worker: String,
        /// What it printed.
        pub answer: String,
        /// The cause of a failure, in a sentence.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub detail: Option<String>,
    }
}
