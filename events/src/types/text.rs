records! {
    /// The text of an event that has only facts.
    pub struct NoText {}

    /// The text of an event that gives a reason.
    #[serde(default)]
    pub struct ReasonText {
        /// Why, in the actor's words.
        pub reason: String,
    }
}
