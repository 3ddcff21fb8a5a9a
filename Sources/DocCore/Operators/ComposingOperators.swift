import DocBase

/// `with`, and the last step of `window`.
package final class ExtendOperator: Pipe {
    private let composer: RowComposer
    private let names: [Bytes]
    private let nodes: NodeList
    private let span: ScriptSpan
    private let scratch: ByteBuffer = ByteBuffer()
    private let writer: JSONWriter
    /// Of each value in `scratch`.
    private var ends: FlatArray<Int>
    private var size: SizeCheck = SizeCheck()

    package init(names: [String], nodes: [Node], composer: RowComposer, at span: ScriptSpan, next: Operator) {
        (self.names, self.composer, self.span) = (names.map { Bytes($0) }, composer, span)
        self.nodes = NodeList(nodes)
        ends = FlatArray(repeating: 0, count: nodes.count)
        writer = JSONWriter(to: scratch)
        super.init(next: next)
    }

    package override func start(_ form: ResultForm) throws { try next.start(form == .text ? .single : form) }

    package override func push(_ row: borrowing Row) throws -> Bool {
        guard nodes.count <= RowComposer.limit, composer.begin(row) else {
            return try push(row.value.members, of: row, settingFrom: 0)
        }
        scratch.truncate()
        for index in 0..<nodes.count {
            let token = try nodes.token(index, of: row)
            if let token, token.count <= Limits.copiedBytes {
                scratch.append(token.bytes)
            } else if token == nil, let short = try nodes.with(index, { try $0.computedNumber(row) }) {
                scratch.append(short)
            } else if case let value = try nodes.with(index, { try $0.evaluate(row) }), !write(value) {
                var members = composer.members(of: row)
                for earlier in 0..<index { members?[names[earlier]] = written(earlier).value }
                members?[names[index]] = value
                return try push(members, of: row, settingFrom: index + 1)
            }
            ends[index] = scratch.count
        }
        for index in 0..<nodes.count { composer.values[index] = written(index) }
        return try composer.compose(row, into: next)
    }

    @inline(__always)
    private func written(_ index: Int) -> RawToken {
        let start = index == 0 ? 0 : ends[index &- 1]
        return RawToken(start: scratch.start + start, count: ends[index] &- start, mayHaveEscapes: true)
    }

    /// False for a value that would lose something as text, or is better shared.
    private func write(_ value: Value) -> Bool {
        guard value.isSpelledExactly, (value.rawContainer ?? value.text)?.count ?? 0 <= Limits.copiedBytes else {
            return false
        }
        if let stored = value.rawContainer { scratch.append(stored) } else { writer.write(value) }
        return true
    }

    /// Pushes them with the new fields from that one on. Nil stands for a row that is no object.
    @inline(never)
    private func push(_ others: consuming Members?, of row: borrowing Row, settingFrom first: Int) throws -> Bool {
        var members = others
        for index in first..<nodes.count {
            let value = try nodes.with(index) { try $0.evaluate(row) }
            members?[names[index]] = value
        }
        guard let members else {
            throw Diagnostic(
                "`\(span.text.prefix(while: \.isLetter))` adds fields to objects, not to \(row.value.described)",
                at: span)
        }
        return try next.push(row.with(size.passing(.object(members))))
    }
}

/// `unnest`, `unpivot` and `without` on fields at the top of stored objects. Any other row goes to `general`, which is the
/// same stage in front of the same operator.
package final class ComposingOperator: Pipe {
    package enum Work {
        /// A copy for each element of the list.
        case unnest(Node)
        /// A copy for each field, with its name and its value. None of `clashes` may be there.
        case unpivot([(name: Value, value: Node)], clashes: [Node])
        /// One copy. The nodes are of the fields that it lacks.
        case without([Node])
    }

    private enum Kind { case unnest, unpivot, without }

    private let kind: Kind
    private let nodes: NodeList
    private let clashes: NodeList
    private var names: FlatArray<RawToken> = FlatArray()
    private var spellings: [Bytes] = []
    private let composer: RowComposer
    private let general: Operator
    private var isList: Bool = false
    /// The first row that has the fields goes the general way too, which dismisses their doubts.
    private var needsFirst: Bool = true

    package init(_ work: Work, composer: RowComposer, general: Operator, next: Operator) {
        (self.composer, self.general) = (composer, general)
        let (own, others): ([Node], [Node])
        switch work {
        case .unnest(let list): (kind, own, others) = (.unnest, [list], [])
        case .without(let fields): (kind, own, others) = (.without, fields, [])
        case .unpivot(let fields, let clashes):
            (kind, own, others, spellings) = (.unpivot, fields.map(\.value), clashes, fields.map(\.name.json))
        }
        nodes = NodeList(own)
        clashes = NodeList(others)
        super.init(next: next)
        for spelling in spellings { names.append(RawToken(spelling)) }
    }

    package override func start(_ form: ResultForm) throws {
        (isList, needsFirst) = (form == .list, true)
        try general.start(form)
    }

    package override func finish() throws { try general.finish() }

    package override func push(_ row: borrowing Row) throws -> Bool {
        guard isList, try hasFields(row), !needsFirst, composer.begin(row) else {
            needsFirst = try needsFirst && !hasFields(row)
            return try general.push(row)
        }
        switch kind {
        case .without: return try composer.compose(row, into: next)
        case .unpivot:
            for index in 0..<nodes.count {
                (composer.values[0], composer.values[1]) = (
                    names[index], try nodes.token(index, of: row) ?? names[index]
                )
                guard try composer.compose(row, into: next) else { return false }
            }
        case .unnest:
            guard let list = try nodes.token(0, of: row), list.isList else { return try general.push(row) }
            var cursor = EntryCursor(list.bytes)
            while cursor.advance() {
                composer.values[0] = cursor.rawToken
                try Meter.charge()
                guard try composer.compose(row, into: next) else { return false }
            }
        }
        return true
    }

    @inline(__always)
    private func hasFields(_ row: borrowing Row) throws -> Bool {
        for index in 0..<nodes.count where try nodes.token(index, of: row) == nil { return false }
        for index in 0..<clashes.count where try clashes.token(index, of: row) != nil { return false }
        return true
    }
}
