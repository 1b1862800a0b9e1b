use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

/// A finite double, stored as the shortest string that reads back as the same bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Double(pub f64);

impl Serialize for Double {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if !self.0.is_finite() {
            return Err(ser::Error::custom("a number is not finite"));
        }
        serializer.collect_str(&format_args!("{:?}", self.0))
    }
}

impl<'de> Deserialize<'de> for Double {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let number = String::deserialize(deserializer)?.parse::<f64>().ok();
        let finite = number.filter(|number| number.is_finite()).map(Self);
        finite.ok_or_else(|| de::Error::custom("a string is not a finite number"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn every_finite_double_keeps_its_bits(bits: u64) {
            let number = f64::from_bits(bits);
            let read = serde_json::to_string(&Double(number))
                .map(|json| serde_json::from_str::<Double>(&json).unwrap().0.to_bits());
            assert_eq!(read.ok(), number.is_finite().then_some(bits));
        }
    }

    #[test]
    fn only_finite_numbers_are_read() {
        for json in [r#""NaN""#, r#""inf""#, r#""1e999""#, "1"] {
            assert!(serde_json::from_str::<Double>(json).is_err(), "{json}");
        }
    }
}
