//! What events say. Each type's fields are its `data`; its `text` field is the envelope's `text`.

#[macro_use]
mod macros;

mod body;
mod change;
mod finding;
mod gate;
mod invalid;
mod landing;
mod question;
mod review;

pub use body::*;
pub use change::*;
pub use finding::*;
pub use gate::*;
pub use invalid::*;
pub use landing::*;
pub use question::*;
pub use review::*;
