import DocCore

/// What the parser and the planner know of a function.
package final class FunctionSignature: Sendable {
    package struct Traits: OptionSet, Sendable {
        package let rawValue: Int

        package init(rawValue: Int) {
            self.rawValue = rawValue
        }

        /// It looks at the current document, whatever its arguments are.
        package static let readsDocument: Traits = Traits(rawValue: 1 << 0)
        package static let readsPosition: Traits = Traits(rawValue: 1 << 1)
        package static let readsEnvironment: Traits = Traits(rawValue: 1 << 2)
        /// Its result differs each time, so it is worked out for each document.
        package static let isVolatile: Traits = Traits(rawValue: 1 << 3)
        /// It uses what only the statement's own thread may.
        package static let staysOnOneThread: Traits = Traits(rawValue: 1 << 4)
        /// Its second argument is worked out for each element of its first.
        package static let iterates: Traits = Traits(rawValue: 1 << 5)
        /// Its result is made of its first argument's elements.
        package static let givesElements: Traits = Traits(rawValue: 1 << 6)
        /// It needs only the number of its argument's elements.
        package static let countsOnly: Traits = Traits(rawValue: 1 << 7)
        /// Its argument is a path in the document.
        package static let takesPath: Traits = Traits(rawValue: 1 << 8)
        /// Its argument is a collection with a field, and no expression.
        package static let takesFieldName: Traits = Traits(rawValue: 1 << 9)
        /// It makes one value of a list.
        package static let folds: Traits = Traits(rawValue: 1 << 10)
    }

    package let name: String
    package let traits: Traits
    private let required: [String]
    private let optional: [String]

    package init(_ name: String, _ required: String..., optional: [String] = [], traits: Traits = []) {
        self.name = name
        self.required = required
        self.optional = optional
        self.traits = traits
    }

    var argumentCounts: ClosedRange<Int> { required.count...required.count + optional.count }

    /// Such as `substring(s, start[, length])`.
    package var usage: String {
        let rest = optional.enumerated().map { "[" + ($0 == 0 && required.isEmpty ? "" : ", ") + $1 }
        return
            "\(name)(\(required.joined(separator: ", "))\(rest.joined())\(String(repeating: "]", count: rest.count)))"
    }
}
