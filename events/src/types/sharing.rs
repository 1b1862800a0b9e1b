use uuid::Uuid;

use crate::{Digest, NoText, ReasonText};

/// What stands in a text where a secret was erased.
pub const REDACTED: &str = "[redacted]";

records! {
    /// The actor signed a chain as far as one event, and so vouches for their own events in it.
    pub struct ChainSigned {
        /// The chain.
        pub origin: Uuid,
        /// The last event that is signed.
        pub seq: u64,
        /// That event's hash.
        pub hash: Digest,
        /// That event's id.
        pub event: Uuid,
        /// What `ssh-keygen -Y sign` printed for [`ChainSigned::statement`].
        pub signature: String,
        /// No words.
        #[serde(skip)]
        pub text: NoText,
    }

    /// A secret was erased from the text of events.
    pub struct TextRedacted {
        /// How to recognise each spelling of it. Empty if earlier redactions name the secrets.
        pub secrets: Vec<Fingerprint>,
        /// The texts that stand in for the originals.
        pub replacements: Vec<Replacement>,
        /// The words.
        #[serde(skip)]
        pub text: ReasonText,
    }

    /// Recognises a secret without holding it. Anyone can test a guess against it.
    #[derive(Eq)]
    pub struct Fingerprint {
        /// The secret's length in UTF-8.
        pub bytes: u32,
        /// Sixteen bits of a rolling hash, which spare nearly every SHA-256 of a search.
        pub sieve: u16,
        /// Random, so that one guess cannot be tried on many logs at once.
        pub salt: Uuid,
        /// SHA-256 of the salt's 16 bytes and the secret.
        pub digest: Digest,
    }

    /// The text that one event has once secrets are erased from it.
    pub struct Replacement {
        /// The event's id.
        pub event: Uuid,
        /// The event's hash.
        pub hash: Digest,
        /// SHA-256 of its new `text`.
        pub text_digest: Digest,
    }
}

impl ChainSigned {
    /// The bytes that are signed. No git object begins like this.
    pub fn statement(&self) -> String {
        format!("docket chain {} {} {}\n", self.origin, self.seq, self.hash)
    }
}
