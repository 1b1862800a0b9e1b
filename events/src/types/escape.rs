use uuid::Uuid;

use crate::{QuestionId, ReasonText};

words! {
    /// How a defect got through.
    How {
        /// The commit was reviewed, and no finding is linked to the defect.
        Missed = "missed",
        /// A finding named the defect, and the author disputed it.
        Disputed = "disputed",
        /// A finding named the defect, and the author accepted it.
        Accepted = "accepted",
        /// A finding named the defect, and nobody answered it.
        Open = "open",
        /// The commit had no review, and someone vouched for it.
        Waived = "waived",
        /// The commit had no review and no waiver.
        Ungated = "ungated",
    }
}

records! {
    /// A person said that a commit let a defect through. This event's id is the escape's id.
    pub struct EscapeRecorded {
        /// The commit that wrote the defect.
        pub commit: String,
        /// The squash or other rewrite of that commit by which the defect landed, if there is one.
        pub landed_as: Option<String>,
        /// The email address of the commit's author, if it is known.
        pub author: Option<String>,
        /// How it got through.
        pub how: How,
        /// The reviews that it got past, and the one that raised `finding`.
        pub reviews: Vec<Uuid>,
        /// The finding that named it.
        pub finding: Option<Uuid>,
        /// That finding's question, or the one that should have caught it.
        pub question: Option<QuestionId>,
        /// The commit that fixed it.
        pub fixed_by: Option<String>,
        /// The files that it is in or, if those are not known, the commit's.
        pub paths: Vec<String>,
        /// The lines that it is on, as far as they are known.
        pub places: Vec<FileLines>,
        /// The words.
        #[serde(skip)]
        pub text: EscapeText,
    }

    /// The words of [`EscapeRecorded`].
    #[serde(default)]
    pub struct EscapeText {
        /// What went wrong.
        pub defect: String,
    }

    /// Some lines of one version of a file.
    #[derive(Eq, PartialOrd, Ord)]
    pub struct FileLines {
        /// The file, from the top of the repository.
        pub path: String,
        /// Git's id for that version of it.
        pub blob: String,
        /// The first line, from 1.
        pub line: u32,
        /// The last line.
        pub end_line: u32,
    }

    /// A person said that an escape was recorded in error.
    pub struct EscapeWithdrawn {
        /// The escape.
        pub escape: Uuid,
        /// The words.
        #[serde(skip)]
        pub text: ReasonText,
    }
}
