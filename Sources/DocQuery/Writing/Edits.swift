/// The changes that one stage makes to one collection. They are worked out in full before any is applied.
struct Edits {
    struct Update {
        let place: Place
        /// Relative to the document as it is now.
        let splice: Splice
        /// The member's new name, in a keyed collection.
        var name: Bytes?
    }

    var inserted: [Table.Appended] = []
    var updated: [Update] = []
    var deleted: [Place] = []

    var isEmpty: Bool { inserted.isEmpty && updated.isEmpty && deleted.isEmpty }
}
