//! The reviewer that needs no model.
