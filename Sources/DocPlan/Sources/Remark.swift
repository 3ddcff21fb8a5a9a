import DocCore

/// A warning or a note on how a source has been read.
package struct Remark {
    /// What a statement does with a field's values.
    package struct Use: OptionSet {
        package let rawValue: Int

        package init(rawValue: Int) {
            self.rawValue = rawValue
        }

        package static let arithmetic: Use = Use(rawValue: 1)
        package static let order: Use = Use(rawValue: 2)
        package static let truth: Use = Use(rawValue: 4)
        package static let any: Use = Use(rawValue: 8)
    }

    package let diagnostic: Diagnostic
    /// Set where it matters only if a field is used so.
    package var subject: (field: String, use: Use)?
    package var failsWrites: Bool = false

    package init(_ diagnostic: Diagnostic, on subject: (field: String, use: Use)? = nil, failsWrites: Bool = false) {
        self.diagnostic = diagnostic
        self.subject = subject
        self.failsWrites = failsWrites
    }
}
