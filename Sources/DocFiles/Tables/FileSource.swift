import DocBase
import DocCore
import DocSource

/// Files and piped input, as the engine sees them.
extension WorkingFile: DataSource {
    package var isServed: Bool { false }

    package var declaresColumns: Bool { format.hasCells }

    package var mayHoldAliases: Bool { format.isConfiguration }

    func delimitedText() throws -> DelimitedText? {
        format.hasCells ? try translated()?.formatLayer as? DelimitedText : nil
    }

    package func doubt(about column: String, of table: any Table, usedFor use: ValueUse) throws -> Diagnostic? {
        try delimitedText().flatMap { ColumnDoubts(named: column, in: $0) }?.doubt(about: use)
    }

    /// Nil unless it is one object.
    private func topOutline() throws -> Outline? {
        try exists && !format.hasCells && streamedTable() == nil ? state().settled().outline(at: []) : nil
    }

    /// Whether it can be read, and edited too.
    package var isSound: Bool { (try? translated()?.formatLayer?.readOnlyReason == nil) ?? false }

    package func listNames() throws -> [String] {
        try topOutline()?.lists ?? []
    }

    /// The names of the first members at its top that are objects.
    package func objectNames() throws -> [String] {
        try topOutline()?.placeholders.prefix(50).filter(\.value.isObject).map(\.name.string) ?? []
    }

    /// The member at its top that a collection's name stands for.
    package func memberName(for name: String) throws -> String? {
        try topOutline().flatMap { try $0.member(named: Bytes(name)) != nil ? name : $0.list(spelled: name) }
    }

    package func nonAnswer(as table: any Table) throws -> String? {
        guard !isDirty else { return nil }
        if let text = try shortText()?.filter({ !$0.isWhitespace }), table.path.isEmpty {
            if text.isEmpty || text == [0xEF, 0xBB, 0xBF] { return "\(name) is blank" }
            if text == Array("{}".utf8) { return "\(name) is only {}" }
        }
        guard table.isSingle || !table.path.isEmpty else { return nil }
        return try reportedFailure().map { "\(name) says \($0)" }
    }

    /// A member at its top such as `"ok": false`, beside which a list is not to be trusted.
    package func reportedFailure() throws -> String? {
        guard let outline = try topOutline(), try outline.member(named: Bytes("id")) == nil else { return nil }
        for name in ["ok", "success", "status", "code", "statusCode", "status_code", "error_message", "errorMessage"] {
            guard let member = try outline.member(named: Bytes(name)), member.range.count < 1000,
                let value = try? Value(parsing: state().settled().text.content.bytes(member.range), name: name)
            else { continue }
            let word = value.string?.lowercased() ?? ""
            let hasFailed =
                switch name {
                case "ok", "success": value.kind == .bool && !value.isTrue
                case "error_message", "errorMessage": !word.isEmpty
                default:
                    value.wholeNumber.map((400..<600).contains)
                        ?? ["error", "fail", "denied", "invalid", "unauthorized", "forbidden", "limit"].contains(
                            where: word.includes)
                }
            if hasFailed { return "\"\(name)\": \(value.brief)" }
        }
        return nil
    }

    package func table(at path: [String], keying: Keying) throws -> (any Table)? {
        if let streamed = try streamedTable() { return path.isEmpty ? streamed : nil }
        return try state().table(at: path, keying: keying)
    }

    /// Those of some members that the object at a path has; nil if there is no object.
    package func members(_ names: [String], ofObjectAt path: [String]) throws -> Members? {
        let state = try state().flatten()
        guard let outline = try state.outline(at: path) else { return nil }
        return Members(
            try names.compactMap { name in
                try outline.member(named: Bytes(name)).map {
                    (Bytes(name), Value(token: try state.text.content.bytes($0.range)))
                }
            })
    }

    /// An object's members, each with an empty value of its kind, for one that is too large to read for a glance.
    package func outlineOfObject(at path: [String]) throws -> Value {
        .object(try state().flatten().outline(at: path)?.placeholders ?? Members())
    }

    package func offer(_ step: SourceStep, on table: any Table) throws -> SourceAnswer {
        switch step {
        case .count:
            let isKnown = try (table as? FileTable)?.summary != nil || (table as? StreamedTable)?.knownCount() != nil
            return isKnown ? .exact(.integer(try table.count())) : .refused
        case .last: return (table as? FileTable)?.lastPlace.map { .superset([$0]) } ?? .refused
        case .lookup(let key, let values, let isKey):
            guard let index = try bestIndex(on: key, of: table, isKey: isKey),
                let places = try index.places(having: values + Self.nearMisses(of: values))
            else { return .refused }
            // With none, one document goes through all the same, so that a misspelt field is noticed.
            return try (places.isEmpty ? index.anyPlace().map { [$0] } : places).map(SourceAnswer.superset) ?? .refused
        }
    }

    /// The values that an index would not find, and that the test has to see, as it equals or doubts them.
    private static func nearMisses(of values: [Value]) -> [Value] {
        values.prefix(8).flatMap { value -> [Value] in
            let amount = value.text.flatMap { Amount($0) }.map { amount in
                [UInt8.dot, .comma].map { Value.number(amount.number(decimalMark: $0)) }
            }
            return PaddedWidths.usual.variants(of: value) + (value.typed.map { [.string($0.written)] } ?? amount ?? [])
        }
    }

    /// In memory an index is built for a field that is asked for again, and at the prompt for a key at once.
    private func bestIndex(on key: LookupKey, of table: any Table, isKey: () throws -> Bool) throws -> (any PlaceIndex)?
    {
        if let known = table.lookups.candidates[key] { return known }
        if let stored = index(on: key, of: table) { return stored }
        let isWorthBuilding = try !table.lookups.asked.insert(key).inserted || (options.indexesKeysAtOnce && isKey())
        return isWorthBuilding ? try table.candidateIndex(on: key) : nil
    }

    package func index(on key: LookupKey, of table: any Table) -> (any PlaceIndex)? {
        guard let version, isPlain, !isDirty, !table.isSingle, let table = table as? FileTable else { return nil }
        return IndexFolder(options: options).index(on: key, of: table, in: version)
    }

    package func requireWritable(as name: String, isInTransaction: Bool) throws {
        let hint = "save a copy with `export`, or `seed` a collection from it"
        if compression != nil {
            throw Diagnostic("\(self.name) is compressed, and so read-only", hint: "unpack it first; or " + hint)
        }
        if case .translated(isEditable: false, _) = format.reader {
            throw Diagnostic("\(self.name) is read-only, as every .\(format.name) file is", hint: hint)
        }
        if exists, format.isConfiguration, let reason = try translated()?.formatLayer?.readOnlyReason {
            throw Diagnostic(reason, hint: hint)
        }
        guard !reading.isLenient else {
            throw Diagnostic(
                "\(self.name) is read-only with `lenient`, as an edit could lose the other lines", hint: hint)
        }
        guard !isView else {
            throw Diagnostic(
                "this transaction has read \(self.name) with other options, and can change it only with those")
        }
        guard version != nil || isEditableCopy else { throw Diagnostic("\(self.name) is read-only", hint: hint) }
    }

    package func beginMutations(of table: any Table, key: @escaping () throws -> LookupKey?) throws -> any MutationBatch
    {
        guard let table = try table.asFileTable() else { throw Diagnostic("\(name) does not hold these documents") }
        return FileMutations(of: table, in: self)
    }

    package func cellEditor(of table: any Table, for edit: ColumnEdit) throws -> (any CellEditor)? {
        guard !isDirty, table is StreamedTable, compression == nil, let text = try delimitedText() else { return nil }
        return try DelimitedCellEditor(of: text, for: edit, in: self)
    }
}
