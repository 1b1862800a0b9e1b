//! Each workflow reads the views, gathers facts, asks a pure rule, and appends what it decides.

pub mod answer;
pub mod audit;
pub mod commit_msg;
pub mod coverage;
pub mod doctor;
pub mod gate;
pub mod landing;
pub mod lookup;
pub mod reason;
pub mod review_landed;
pub mod rewrite;
pub mod subject;
pub mod why;
