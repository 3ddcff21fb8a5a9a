/// What a plan that only reads asks of a table.
package struct ReadRequest {
    /// Rows may have a slot for each.
    package let fields: [SlotField]
    /// Rows may lack the fields that are in neither list; nil if they need all.
    package var only: [String]?
    /// Nothing is shown before the scan has ended. So it may go by a guess, and throw `WrongGuess` to have the
    /// statement run again without.
    package var allowsGuess: Bool = false

    package init(fields: [SlotField], only: [String]? = nil) {
        self.fields = fields
        self.only = only
    }
}

/// Has the statement run again with no guess: neither at a file's types, nor that a join may run another way.
package struct WrongGuess: Error {
    package init() {}
}
