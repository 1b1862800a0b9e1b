//! Runs a reviewer command once, within bounds.
