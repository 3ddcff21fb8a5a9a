import DocCore

/// What a statement's prefilters have met.
final class PrefilterRecord {
    /// How many have been lowered.
    var count: Int = 0
    /// Of the pipelines that are being lowered.
    var depth: Int = 0
    let hasFailed: SharedFlag = SharedFlag()
    var arrivals: [SharedFlag] = []
    /// Whether a join runs in a way that may raise another error than the written one.
    private(set) var hasGuessedJoins: Bool = false

    /// Such a join, like a prefilter, changes which rows a test sees first.
    func noteGuess() {
        (count, hasGuessedJoins) = (count + 1, true)
    }
}
