//! What events say. Each type's fields are its `data`; its `text` field is the envelope's `text`.

#[macro_use]
mod macros;

mod agent;
mod belief;
mod body;
mod change;
mod double;
mod escape;
mod finding;
mod gate;
mod imported;
mod label;
mod landing;
mod oversight;
mod question;
mod reason;
mod review;
mod sharing;
mod text;

pub use agent::*;
pub use belief::*;
pub use body::*;
pub use change::*;
pub use double::*;
pub use escape::*;
pub use finding::*;
pub use gate::*;
pub use imported::*;
pub use label::*;
pub use landing::*;
pub use macros::Record;
pub use oversight::*;
pub use question::*;
pub use reason::*;
pub use review::*;
pub use sharing::*;
pub use text::*;
