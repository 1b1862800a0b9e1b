//! A call's answer, in the shape that `aelf reason --json` prints.

use docket_events::{Direction, ImpasseKind, ReasonCalled, ReasonVerdict, Role, UpdateRow};

docket_events::records! {
    /// The answer to a question put to the belief graph.
    pub struct Payload {
        /// The question.
        pub query: String,
        /// Where the walk began.
        pub seeds: Vec<Seed>,
        /// What it reached, best first.
        pub hops: Vec<Hop>,
        /// The way to each seed, then to each hop.
        #[serde(default)]
        pub paths: Vec<Path>,
        /// Whether the chain suffices.
        pub verdict: ReasonVerdict,
        /// What stopped it from settling.
        pub impasses: Vec<Impasse>,
        /// Who should resolve each impasse.
        #[serde(default)]
        pub dispatch: Vec<Dispatch>,
        /// The beliefs to trust more, or to look into.
        #[serde(default)]
        pub suggested_updates: Vec<Suggestion>,
        /// The beliefs that clearly lost a contradiction.
        #[serde(default)]
        pub rejections: Vec<Suggestion>,
    }

    /// A belief at which a walk began.
    pub struct Seed {
        /// Its id.
        pub id: String,
        /// What is believed.
        pub content: String,
        /// The peer store that owns it; none for a local belief.
        pub owning_scope: Option<String>,
    }

    /// A belief that a walk reached.
    pub struct Hop {
        /// Its id.
        pub id: String,
        /// What is believed.
        pub content: String,
        /// The product of the edges' walk factors, halved if the belief may be stale.
        pub score: f64,
        /// How many edges lie between it and its seed.
        pub depth: u32,
        /// Their types.
        pub path: Vec<String>,
        /// The peer store that owns it; none for a local belief.
        pub owning_scope: Option<String>,
    }

    /// The way from a seed to a belief.
    pub struct Path {
        /// The beliefs on it.
        pub belief_ids: Vec<String>,
        /// The types of the edges between them.
        pub edge_kinds: Vec<String>,
        /// The product of their means.
        pub compound_confidence: f64,
        /// The one with the lowest mean.
        pub weakest_link_belief_id: String,
        /// The last but one, if the last edge is a contradiction.
        pub fork_from: Option<String>,
    }

    /// Something that stopped a walk from settling.
    pub struct Impasse {
        /// What it was.
        pub kind: ImpasseKind,
        /// The beliefs concerned.
        pub belief_ids: Vec<String>,
        /// The rule that found it.
        pub note: String,
    }

    /// A worker to send to an impasse.
    pub struct Dispatch {
        /// Its job.
        pub role: Role,
        /// The beliefs concerned.
        pub belief_ids: Vec<String>,
        /// The impasse's note.
        pub note: String,
    }

    /// A suggestion to move a belief.
    pub struct Suggestion {
        /// The belief.
        pub belief_id: String,
        /// Which way.
        pub direction: Direction,
        /// Why.
        pub note: String,
        /// The peer store that owns the belief; none for a local one.
        pub owning_scope: Option<String>,
    }
}

/// One of a call's strings. It is empty if the words were erased.
pub(super) fn string(called: &ReasonCalled, index: usize) -> String {
    called.text.strings.get(index).cloned().unwrap_or_default()
}

impl Payload {
    /// Puts a call's facts and words back together.
    #[doc(hidden)]
    pub fn of(called: &ReasonCalled) -> Self {
        let suggestion = |row: &UpdateRow| Suggestion {
            belief_id: row.belief_id.clone(),
            direction: row.direction,
            note: string(called, row.note),
            owning_scope: row.owning_scope.clone(),
        };
        let seeds = called.seeds.iter().map(|row| Seed {
            id: row.id.clone(),
            content: string(called, row.content),
            owning_scope: row.owning_scope.clone(),
        });
        let hops = called.hops.iter().map(|row| Hop {
            id: row.id.clone(),
            content: string(called, row.content),
            score: row.score.0,
            depth: row.depth,
            path: row.path.clone(),
            owning_scope: row.owning_scope.clone(),
        });
        let paths = called.paths.iter().map(|row| Path {
            belief_ids: row.belief_ids.clone(),
            edge_kinds: row.edge_kinds.clone(),
            compound_confidence: row.compound_confidence.0,
            weakest_link_belief_id: row.weakest_link_belief_id.clone(),
            fork_from: row.fork_from.clone(),
        });
        let impasses = called.impasses.iter().map(|row| Impasse {
            kind: row.kind,
            belief_ids: row.belief_ids.clone(),
            note: string(called, row.note),
        });
        let dispatch = called.dispatch.iter().map(|row| Dispatch {
            role: row.role,
            belief_ids: row.belief_ids.clone(),
            note: string(called, row.note),
        });
        Self {
            query: called.text.query.clone(),
            seeds: seeds.collect(),
            hops: hops.collect(),
            paths: paths.collect(),
            verdict: called.verdict,
            impasses: impasses.collect(),
            dispatch: dispatch.collect(),
            suggested_updates: called.suggested_updates.iter().map(suggestion).collect(),
            rejections: called.rejections.iter().map(suggestion).collect(),
        }
    }

    /// What a seed or a hop says.
    pub fn content_of(&self, belief: &str) -> Option<&str> {
        let seeds = self.seeds.iter().map(|seed| (&seed.id, &seed.content));
        let hops = self.hops.iter().map(|hop| (&hop.id, &hop.content));
        let found = seeds.chain(hops).find(|(id, _)| *id == belief);
        found.map(|(_, content)| content.as_str())
    }
}
