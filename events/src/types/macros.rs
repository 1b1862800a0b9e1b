/// Builds a `#[non_exhaustive]` struct from another crate: the named fields over its default.
#[doc(hidden)]
#[macro_export]
macro_rules! make {
    ($type:ty { $($field:ident $(. $inner:ident)? $(: $value:expr)?),* $(,)? }) => {{
        let mut made = <$type>::default();
        $(made.$field $(.$inner)? = $crate::make!(@value $field $(, $value)?);)*
        made
    }};
    (@value $field:ident) => { $field };
    (@value $field:ident, $value:expr) => { $value };
}

/// Declares structs of the stored format, which may all gain fields.
macro_rules! records {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        #[non_exhaustive]
        $item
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
