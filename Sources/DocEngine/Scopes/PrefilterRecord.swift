import DocCore

/// What a statement's prefilters have met.
final class PrefilterRecord {
    /// How many have been lowered.
    var count: Int = 0
    /// Of the pipelines that are being lowered.
    var depth: Int = 0
    let hasFailed: SharedFlag = SharedFlag()
    var arrivals: [SharedFlag] = []
}
