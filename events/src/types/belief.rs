use chrono::{DateTime, Utc};
use uuid::Uuid;

use crate::{Digest, Double, NoText, ReasonText};

words! {
    /// What using a belief showed.
    Signal {
        /// It helped: one more for `alpha`.
        Used = "used",
        /// It misled: one more for `beta`.
        Harmful = "harmful",
    }
}

words! {
    /// A change to a belief that leaves its evidence as it is.
    Mark {
        /// Feedback no longer moves it.
        Locked = "locked",
        /// Feedback moves it again.
        Unlocked = "unlocked",
        /// It counts as missing. Its edges remain.
        Retired = "retired",
    }
}

words! {
    /// The edge types that the rules know. An imported store may hold others.
    EdgeType {
        /// The source is loosely about the same thing as the destination.
        RelatesTo = "RELATES_TO",
        /// The source replaces the destination.
        Supersedes = "SUPERSEDES",
        /// The two cannot both hold.
        Contradicts = "CONTRADICTS",
        /// The source was concluded from the destination.
        DerivedFrom = "DERIVED_FROM",
        /// The source carries out the destination.
        Implements = "IMPLEMENTS",
        /// The source is evidence for the destination.
        Supports = "SUPPORTS",
        /// The source checks the destination.
        Tests = "TESTS",
        /// The source refers to the destination.
        Cites = "CITES",
        /// The two follow each other in time.
        TemporalNext = "TEMPORAL_NEXT",
        /// The source settles the destination.
        Resolves = "RESOLVES",
        /// The destination may be out of date.
        PotentiallyStale = "POTENTIALLY_STALE",
    }
}

records! {
    /// Someone stated a belief. It changes nothing if a belief of that id is in use.
    pub struct BeliefAdded {
        /// The belief's id.
        pub belief: String,
        /// The evidence for it.
        pub alpha: Double,
        /// The evidence against it.
        pub beta: Double,
        /// Whether it starts locked.
        pub locked: bool,
        /// The finding that it was learned from.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub source: Option<Uuid>,
        /// The files that it is about.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub paths: Vec<String>,
        /// The words.
        #[serde(skip)]
        pub text: BeliefText,
    }

    /// A belief as a file or another store had it.
    ///
    /// Only what differs from the belief's previous import takes effect: its content, its
    /// evidence, its lock or its retirement.
    pub struct BeliefImported {
        /// The belief's id.
        pub belief: String,
        /// The evidence for it.
        pub alpha: Double,
        /// The evidence against it.
        pub beta: Double,
        /// Whether it is locked.
        pub locked: bool,
        /// When the lock ends by itself.
        pub locked_until: Option<DateTime<Utc>>,
        /// Whether it is retired, or gone from the store.
        pub retired: bool,
        /// SHA-256 of the path of the aelfrice store that it came from.
        pub store: Option<Digest>,
        /// The words.
        #[serde(skip)]
        pub text: BeliefText,
    }

    /// The words of a belief.
    #[serde(default)]
    pub struct BeliefText {
        /// What is believed.
        pub content: String,
    }

    /// A belief was locked, unlocked or retired.
    pub struct BeliefMarked {
        /// The belief's id.
        pub belief: String,
        /// The change.
        pub mark: Mark,
        /// No words.
        #[serde(skip)]
        pub text: NoText,
    }

    /// An edge of the belief graph, known by its two ends and its type.
    pub struct Edge {
        /// The belief that it leaves.
        pub src: String,
        /// The belief that it reaches.
        pub dst: String,
        /// An [`EdgeType`], or another store's own word.
        #[serde(rename = "type")]
        pub kind: String,
        /// Orders edges of one type, and does nothing else.
        pub weight: Double,
    }

    /// An edge was made, given another weight, or found gone from an imported store.
    pub struct EdgeSet {
        /// The edge.
        pub edge: Edge,
        /// Whether it is gone.
        pub removed: bool,
        /// Whether it was imported. An import that repeats the previous one changes nothing.
        pub imported: bool,
        /// SHA-256 of the path of the aelfrice store that it came from.
        pub store: Option<Digest>,
        /// No words.
        #[serde(skip)]
        pub text: NoText,
    }

    /// A suggested update, and the call that suggested it.
    #[derive(Copy, Eq)]
    pub struct UpdateRef {
        /// The call.
        pub call: Uuid,
        /// The update.
        pub id: Uuid,
    }

    /// A belief proved useful or harmful.
    pub struct FeedbackGiven {
        /// The belief's id.
        pub belief: String,
        /// Which it was.
        pub signal: Signal,
        /// The update that this applies. If that was resolved earlier in the fold, nothing moves.
        pub update: Option<UpdateRef>,
        /// Whether the signal was passed on along the edges.
        pub propagated: bool,
        /// What each belief got: the target first, then the others by id.
        pub moves: Vec<Move>,
        /// The words.
        #[serde(skip)]
        pub text: ReasonText,
    }

    /// What feedback brought one belief.
    pub struct Move {
        /// The belief's id.
        pub belief: String,
        /// Added to `alpha` if positive; otherwise its size is added to `beta`.
        pub amount: Double,
        /// Whether a lock kept the belief from moving.
        pub held: bool,
    }

    /// A suggested update was turned down.
    pub struct UpdateDismissed {
        /// The update.
        pub update: UpdateRef,
        /// The words.
        #[serde(skip)]
        pub text: ReasonText,
    }
}
