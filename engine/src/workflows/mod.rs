//! Each workflow reads the views, gathers facts, asks a pure rule, and appends what it decides.

pub mod answer;
pub mod audit;
pub mod commit_msg;
pub mod coverage;
pub mod doctor;
pub mod gate;
pub mod history;
pub mod intake;
pub mod landing;
pub mod lookup;
pub mod plan;
pub mod pull_requests;
pub mod reason;
pub mod record;
pub mod redact;
pub mod replay;
pub mod report;
pub mod review_landed;
pub mod rewrite;
pub mod sample;
pub mod signatures;
pub mod subject;
pub mod sync;
pub mod why;
