import DocBase

/// Changes what lies at a path in a value, and gives the new value.
package struct PathEdit {
    package enum Step {
        case field(Bytes)
        /// `isLiteral`: the statement spells the index out, so a number is meant for a list.
        case index(Node, isLiteral: Bool)
        case values
        case descendants(Bytes)

        package var isIndex: Bool { if case .index = self { true } else { false } }

        package var isWildcard: Bool {
            switch self {
            case .values, .descendants: true
            case .field, .index: false
            }
        }

        /// With its index worked out; nil if that is neither a number nor a name.
        func resolved(on row: borrowing Row) throws -> PathPattern.Step? {
            switch self {
            case .field(let name): return .field(name)
            case .values: return .values
            case .descendants(let name): return .descendants(name)
            case .index(let node, _):
                let key = try node.evaluate(row)
                // Text such as "007" names a member, however much it looks like a number.
                return key.wholeNumber.flatMap { key.text == nil || key.text == Bytes(String($0)) ? .index($0) : nil }
                    ?? key.spelling.map { .field($0) }
            }
        }
    }

    /// What happens where the path meets a list or runs out.
    package enum Mode {
        /// Missing parents are made, and a list on the way is an error.
        case set
        /// Missing parents are made, and a list on the way stands for its elements.
        case fill
        /// Only what is there is changed, and a list on the way stands for its elements.
        case existing
    }

    package let steps: [Step]
    let mode: Mode
    /// With `..`, only what is there is set.
    private let isDeep: Bool
    /// The path as it is written.
    package let span: ScriptSpan

    package init(steps: [Step], mode: Mode, span: ScriptSpan) {
        self.steps = steps
        self.mode = mode
        self.span = span
        isDeep = steps.contains { if case .descendants = $0 { true } else { false } }
    }

    package var hasWildcard: Bool { steps.contains(where: \.isWildcard) }

    /// `change` gets the value at the path, or nil if it is missing, and gives the new one, or nil for none.
    /// Indexes are worked out on `row`. Of matches that lie in one another, the inner one is changed first.
    package func apply(to value: Value, row: borrowing Row, change: (Value?) throws -> Value?) throws -> Value {
        var keys: [Value] = []
        for step in steps {
            switch step {
            case .field(let name), .descendants(let name): keys.append(.string(name))
            case .values: keys.append(.null)
            case .index(let node, _): keys.append(try node.evaluate(row))
            }
        }
        return try apply(to: value, keys: keys[...], change: change) ?? .null
    }

    private func apply(to value: Value?, keys: ArraySlice<Value>, change: (Value?) throws -> Value?) throws -> Value? {
        guard let key = keys.first else { return try value == nil && isDeep && mode == .set ? nil : change(value) }
        switch steps[keys.startIndex] {
        case .values: return try value?.mappingEntries { try apply(to: $1, keys: keys.dropFirst(), change: change) }
        case .descendants(let name):
            guard value?.rawContainer?.mayHoldMember(name) != false else { return value }
            return try value?.mappingEntries { member, entry in
                let inner = try apply(to: entry, keys: keys, change: change)
                return member == name ? try apply(to: inner, keys: keys.dropFirst(), change: change) : inner
            }
        case .field, .index: break
        }
        let mode = isDeep && self.mode == .set ? .existing : self.mode
        guard let name = key.spelling else {
            throw Diagnostic("an index is a number or a string, not \(key.described)", at: span)
        }
        var isIndex = false
        var isPosition = false
        if case .index(_, let isLiteral) = steps[keys.startIndex] { (isIndex, isPosition) = (true, isLiteral) }
        if var elements = value?.elements {
            guard isIndex, let index = key.wholeNumber else {
                guard mode != .set else { throw throughList(keys.startIndex) }
                return .list(try elements.map { $0.isNull ? $0 : try apply(to: $0, keys: keys, change: change) ?? $0 })
            }
            guard let position = elements.position(forIndex: index) else {
                guard mode == .set else { return value }
                throw Diagnostic(
                    "there is no element \(index) in a list of \(elements.count)", at: span, hint: "add one with `+=`")
            }
            if let new = try apply(to: elements[position], keys: keys.dropFirst(), change: change) {
                elements[position] = new
            } else {
                elements.remove(at: position)
            }
            return .list(elements)
        }
        let makesParent = value?.isNull != false && mode != .existing && !isPosition
        guard var members = value?.members ?? (makesParent ? Members() : nil) else {
            guard mode == .set else { return value }
            throw Diagnostic(
                "cannot set `\(span.text)`: \((value ?? .null).described) has no \(isPosition ? "elements" : "fields")",
                at: span)
        }
        let old = members[name]
        if old == nil, keys.count > 1, mode != .existing { try refuseDottedName(keys, in: members) }
        let new = try apply(to: old, keys: keys.dropFirst(), change: change)
        guard old != nil || new != nil else { return value }
        members[name] = new
        return .object(members)
    }

    private func refuseDottedName(_ keys: ArraySlice<Value>, in members: Members) throws {
        for count in 2...keys.count {
            let dotted = keys.prefix(count).map(\.plainText.string).joined(separator: ".")
            guard members[Bytes(dotted)] != nil else { continue }
            throw Diagnostic(
                "the document has a member \"\(dotted)\", and `\(span.text)` would make a nested object beside it",
                at: span, hint: "for that member, write \(Names.quoted(dotted))")
        }
    }

    private func throughList(_ position: Int) -> Diagnostic {
        let names = steps.map { step in
            if case .field(let name) = step { Names.quoted(name.string) } else { step.isIndex ? "…" : "*" }
        }
        let (list, rest) = (names[..<position].joined(separator: "."), names[position...].joined(separator: "."))
        return Diagnostic(
            "`\(span.text)` goes through a list, so it is not clear which elements to change", at: span,
            hint: "pick them with `each`: … each \(list.isEmpty ? "this" : list) where … update \(rest) = …")
    }
}

extension Value {
    /// With each entry replaced by what the transform gives, or left out for nil. A scalar stays as it is.
    fileprivate func mappingEntries(_ transform: (_ name: Bytes?, Value) throws -> Value?) throws -> Value {
        try Meter.charge()
        if let members {
            return .object(
                Members(
                    distinct: try members.compactMap { name, value in try transform(name, value).map { (name, $0) } }))
        }
        return try elements.map { .list(try $0.compactMap { try transform(nil, $0) }) } ?? self
    }
}
