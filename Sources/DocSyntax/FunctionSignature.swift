import DocCore

/// What the parser and the planner know of a function.
package final class FunctionSignature: Sendable {
    package struct Traits: OptionSet, Sendable {
        package let rawValue: Int

        package init(rawValue: Int) {
            self.rawValue = rawValue
        }

        /// The library's own is not specialised here, and would search for conformances at every start.
        package init(arrayLiteral members: Traits...) {
            rawValue = members.reduce(0) { $0 | $1.rawValue }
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
        /// It has a meaning only in `window`.
        package static let needsWindow: Traits = Traits(rawValue: 1 << 11)
        /// `asc` or `desc` may follow its argument. The parser adds whether it was `desc` as another.
        package static let takesDirection: Traits = Traits(rawValue: 1 << 12)
        /// Its first argument is a call of an aggregate.
        package static let takesAggregate: Traits = Traits(rawValue: 1 << 13)
        /// Any number of further arguments may follow.
        package static let takesMore: Traits = Traits(rawValue: 1 << 14)
        /// A script that `run` reaches may define it; the parser knows nothing of it.
        package static let isUnresolved: Traits = Traits(rawValue: 1 << 15)
        /// It gives the different elements of a list.
        package static let dropsRepeats: Traits = Traits(rawValue: 1 << 16)
        /// It gives the document's key.
        package static let givesKey: Traits = Traits(rawValue: 1 << 17)
        package static let givesNow: Traits = Traits(rawValue: 1 << 18)
        /// Its first argument is a date, and it gives another.
        package static let movesDate: Traits = Traits(rawValue: 1 << 19)
        /// Its first argument decides which of the others it gives.
        package static let choosesArgument: Traits = Traits(rawValue: 1 << 20)
        /// It says where the document is stored.
        package static let givesPlace: Traits = Traits(rawValue: 1 << 21)
    }

    package let name: String
    package let traits: Traits
    /// What a call of it stands for in `summarize` and `window`.
    package let aggregate: Aggregate?
    /// Of a function that a script has defined.
    package let body: Expression?
    /// Of a function that a program supplies: it makes a call's node of its arguments', once for each thread.
    package let makeNode: (@Sendable ([Node]) -> Node)?
    /// Of a function that a rule has made: what the rule has to tell the engine.
    package let attachment: (any Sendable)?
    private let required: [String]
    private let optional: [String]

    package convenience init(
        _ name: String, _ required: String..., optional: [String] = [], traits: Traits = [], aggregate: Aggregate? = nil
    ) {
        self.init(name: name, required: required, optional: optional, traits: traits, aggregate: aggregate, body: nil)
    }

    package convenience init(defining name: String, parameters: [String], as body: Expression) {
        var traits: Traits = Dependencies(of: body).contains(.chance) ? .isVolatile : []
        body.forEachDescendant { part in
            traits.formUnion(part.functionTraits.intersection([.readsEnvironment, .staysOnOneThread]))
            switch part.kind {
            case .collection, .listing, .from, .referrers, .pipeline, .path: traits.insert(.staysOnOneThread)
            default: break
            }
        }
        self.init(name: name, required: parameters, optional: [], traits: traits, aggregate: nil, body: body)
    }

    package convenience init(supplying name: String, traits: Traits, makeNode: @escaping @Sendable ([Node]) -> Node) {
        self.init(name: name, required: [], optional: [], traits: traits, aggregate: nil, body: nil, makeNode: makeNode)
    }

    package convenience init(named name: String, attaching attachment: any Sendable) {
        self.init(name: name, required: [], optional: [], traits: [], aggregate: nil, body: nil, attachment: attachment)
    }

    private init(
        name: String, required: [String], optional: [String], traits: Traits, aggregate: Aggregate?, body: Expression?,
        makeNode: (@Sendable ([Node]) -> Node)? = nil, attachment: (any Sendable)? = nil
    ) {
        self.attachment = attachment
        self.makeNode = makeNode
        self.name = name
        self.required = required
        self.optional = optional
        self.traits = traits
        self.aggregate = aggregate
        self.body = body
    }

    package var argumentCounts: ClosedRange<Int> {
        required.count...(traits.contains(.takesMore) ? .max : required.count + optional.count)
    }

    /// Such as `substring(s, start[, length])`.
    package var usage: String {
        let required = required + (traits.contains(.takesMore) ? ["…"] : [])
        let rest = optional.enumerated().map { "[" + ($0 == 0 && required.isEmpty ? "" : ", ") + $1 }
        return
            "\(name)(\(required.joined(separator: ", "))\(rest.joined())\(String(repeating: "]", count: rest.count)))"
    }
}
