//! Reads answers and a verdict out of a reviewer's text.
