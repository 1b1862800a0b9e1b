//! What events say. Each type's fields are its `data`; its `text` field is the envelope's `text`.

#[macro_use]
mod macros;

mod body;
mod change;
mod finding;
mod gate;
mod imported;
mod invalid;
mod landing;
mod oversight;
mod question;
mod review;

pub use body::*;
pub use change::*;
pub use finding::*;
pub use gate::*;
pub use imported::*;
pub use invalid::*;
pub use landing::*;
pub use oversight::*;
pub use question::*;
pub use review::*;
