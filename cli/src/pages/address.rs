//! Names a view, such as `findings?status=open`. It follows the secret when served, and `#` when saved.

use std::fmt;

use docket_projections::stats::Tags;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Address {
    pub page: String,
    pub params: Tags,
}

impl Address {
    /// A parameter with no value is dropped, since that is how a form says "any".
    pub fn parse(text: &str) -> Self {
        let (page, query) = text.split_once('?').unwrap_or((text, ""));
        let params = form_urlencoded::parse(query.as_bytes()).into_owned();
        Self {
            page: page.chars().filter(char::is_ascii_lowercase).collect(),
            params: params.filter(|(_, value)| !value.is_empty()).collect(),
        }
    }

    /// The page of one thing.
    pub fn of(page: &str, id: impl ToString) -> Self {
        Self::parse(page).with("id", id)
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        let mut params = self.params.iter();
        params
            .find(|(held, _)| held == key)
            .map(|(_, value)| value.as_str())
    }

    pub fn number(&self, key: &str) -> Option<usize> {
        self.get(key)?.parse().ok()
    }

    pub fn without(&self, key: &str) -> Self {
        let mut address = self.clone();
        address.params.retain(|(held, _)| held != key);
        address
    }

    pub fn with(&self, key: &str, value: impl ToString) -> Self {
        let mut address = self.without(key);
        address.params.push((key.to_owned(), value.to_string()));
        address
    }
}

pub fn encoded(tags: &Tags) -> String {
    form_urlencoded::Serializer::new(String::new())
        .extend_pairs(tags)
        .finish()
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mark = if self.params.is_empty() { "" } else { "?" };
        write!(f, "{}{mark}{}", self.page, encoded(&self.params))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn any_value_comes_back_and_no_address_leaves_the_site(value in ".+", typed in ".*") {
            let address = Address::of("belief", &value);
            assert_eq!(Address::parse(&address.to_string()), address);
            assert!(!Address::parse(&typed).to_string().contains(['/', ':', '\\', '\n']));
        }
    }
}
