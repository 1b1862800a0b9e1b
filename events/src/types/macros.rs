/// Builds an event, or a part of one, from a struct literal that names every field.
///
/// The types are `#[non_exhaustive]` for users. Docket's own crates must instead stop compiling
/// when a fact is added or forgotten, since a default would be recorded as if it were true.
///
/// ```compile_fail,E0063
/// docket_events::new!(docket_events::CommitWaived { commit: String::new() });
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! new {
    ($type:path { $($fields:tt)* }) => {{
        type Fields = <$type as $crate::Record>::Fields;
        <$type as $crate::Record>::from_fields(Fields { $($fields)* })
    }};
}

/// A struct that [`new!`] can build.
#[doc(hidden)]
pub trait Record {
    /// A struct with the same fields, which is exhaustive.
    type Fields;

    fn from_fields(fields: Self::Fields) -> Self;
}

/// Declares structs that are stored or printed. They may all gain fields.
#[doc(hidden)]
#[macro_export]
macro_rules! records {
    ($($(#[$meta:meta])* pub struct $name:ident {
        $($(#[$field_meta:meta])* pub $field:ident: $type:ty,)*
    })*) => {$(
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        #[non_exhaustive]
        $(#[$meta])*
        pub struct $name { $($(#[$field_meta])* pub $field: $type,)* }

        const _: () = {
            pub struct Fields { $(pub $field: $type,)* }

            #[doc(hidden)]
            impl $crate::Record for $name {
                type Fields = Fields;

                fn from_fields(Fields { $($field),* }: Fields) -> Self {
                    Self { $($field),* }
                }
            }
        };
    )*};
}

/// Declares an enum whose values are stored as fixed words. The first is the default.
macro_rules! words {
    ($(#[$meta:meta])* $name:ident {
        $(#[$first_meta:meta])* $first:ident = $first_word:literal,
        $($(#[$variant_meta:meta])* $variant:ident = $word:literal,)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        #[non_exhaustive]
        pub enum $name {
            $(#[$first_meta])* #[default] #[serde(rename = $first_word)] $first,
            $($(#[$variant_meta])* #[serde(rename = $word)] $variant,)*
        }

        impl $name {
            /// Every value that this release knows.
            pub const ALL: &'static [Self] = &[Self::$first, $(Self::$variant),*];

            /// The word that is stored and printed.
            pub fn as_str(self) -> &'static str {
                match self {
                    Self::$first => $first_word,
                    $(Self::$variant => $word,)*
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::Invalid;

            fn from_str(word: &str) -> Result<Self, Self::Err> {
                let mut known = Self::ALL.iter().copied();
                known.find(|value| value.as_str().eq_ignore_ascii_case(word.trim())).ok_or_else(|| {
                    $crate::Invalid::new(word, concat!("one of ", $first_word, $(", ", $word),*))
                })
            }
        }
    };
}
