/// Changes what lies at a path in a value, and gives the new value.
package struct PathEdit {
    package enum Step {
        case field(Bytes)
        /// `isLiteral`: the statement spells the index out, so a number is meant for a list.
        case index(Node, isLiteral: Bool)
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
    /// The path as it is written.
    package let span: ScriptSpan

    package init(steps: [Step], mode: Mode, span: ScriptSpan) {
        self.steps = steps
        self.mode = mode
        self.span = span
    }

    /// `change` gets the value at the path, or nil if it is missing, and gives the new one, or nil for none.
    /// Indexes are worked out on `row`.
    package func apply(to value: Value, row: borrowing Row, change: (Value?) throws -> Value?) throws -> Value {
        var keys: [Value] = []
        for step in steps {
            switch step {
            case .field(let name): keys.append(.string(name))
            case .index(let node, _): keys.append(try node.evaluate(row))
            }
        }
        return try apply(to: value, keys: keys[...], change: change) ?? .null
    }

    private func apply(to value: Value?, keys: ArraySlice<Value>, change: (Value?) throws -> Value?) throws -> Value? {
        guard let key = keys.first else { return try change(value) }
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
        let names = steps.map { step in if case .field(let name) = step { Names.quoted(name.string) } else { "…" } }
        let (list, rest) = (names[..<position].joined(separator: "."), names[position...].joined(separator: "."))
        return Diagnostic(
            "`\(span.text)` goes through a list, so it is not clear which elements to change", at: span,
            hint: "pick them with `each`: … each \(list.isEmpty ? "this" : list) where … update \(rest) = …")
    }
}
