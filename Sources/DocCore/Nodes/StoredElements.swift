/// Goes into a row by a path, and gives rows that know where they lie in their document.
package struct StoredElements {
    private let steps: [PathEdit.Step]
    /// A path with no wildcard, as an expression, which gives its doubts.
    private let plainPath: Node?
    private let watch: MatchWatch
    /// Its rows go on to a write.
    package var isWriting: Bool = false
    /// Later stages may read `^`.
    package var keepsHolder: Bool = true

    package init(steps: [PathEdit.Step], plainPath: Node?, watch: MatchWatch) {
        (self.steps, self.plainPath, self.watch) = (steps, plainPath, watch)
    }

    package func expand(_ row: borrowing Row, emit: (borrowing Row) throws -> Bool) throws -> Bool {
        guard try plainPath?.evaluate(row).isNull != true else { return true }
        let (place, context) = (row.place, row.context)
        let holder = keepsHolder || context?.part == nil ? row.value.kept() : nil
        // A stage may have made a new value of a part.
        let own = context?.part.flatMap { part in
            part.heldText.map { row.value.rawContainer?.count == $0.count && row.value.rawContainer == $0 } == false
                ? nil : part
        }
        let start = own ?? Part(document: (holder ?? row.value.kept()).storedText, name: context?.name)
        var patternSteps: [PathPattern.Step] = []
        for step in steps {
            guard let resolved = try step.resolved(on: row) else { return true }
            patternSteps.append(resolved)
        }
        let pattern = PathPattern(patternSteps)
        let (endsWithIndex, namesMembers) = (steps.last?.isIndex == true, patternSteps.last == .values)
        var (isFound, seen) = (false, Set<Int>())
        func give(_ part: Part) throws -> Bool {
            let value = Value(token: try part.text())
            guard plainPath == nil || part.holder?.isList == true || !value.isNull,
                !isWriting || !pattern.mayRepeat || seen.insert(part.extent.start).inserted
            else { return true }
            let context = RowContext(
                name: isWriting ? context?.name : nil, holder: keepsHolder ? holder : nil, part: part,
                memberName: namesMembers ? part.key?.name : nil)
            return try emit(Row(value, place: place, context: context))
        }
        let goesOn = try pattern.forEachMatch(in: start, joinsLists: false) { part in
            isFound = true
            // Before a write, an index names one element even if that is a list.
            let joins = part.isList && !namesMembers && !(endsWithIndex && isWriting)
            return try joins ? part.forEachEntry(.all) { try give($1) } : give(part)
        }
        try watch.note(isFound: isFound, in: row.value)
        return goesOn
    }
}

/// Tells the doubt about a pattern whether it has found anything.
package struct MatchWatch {
    private let doubt: Doubt?
    private let isWorker: Bool

    package init(_ doubt: Doubt?, isWorker: Bool) {
        (self.doubt, self.isWorker) = (doubt, isWorker)
    }

    func note(isFound: Bool, in value: Value) throws {
        if !isFound { try doubt?.raise(onWorker: isWorker, by: [value]) } else if !isWorker { doubt?.dismiss() }
    }
}

extension Value {
    /// Checked text that reads as this value.
    fileprivate var storedText: Bytes {
        if let text = rawContainer ?? typed?.token { return text }
        guard mayBeVisited, isList || isObject else { return json }
        let output = ByteBuffer()
        output.append(isList ? UInt8.openBracket : .openBrace)
        _ = try? forEachEntry(.all) { key, entry in
            if output.count > 1 { output.append(UInt8.comma) }
            if let name = key.name {
                Escapes.writeString(name, to: output)
                output.append(UInt8.colon)
            }
            output.append(entry.storedText)
            return Meter.allows(output.count > Limits.documentBytes ? .max / 2 : 1)
        }
        output.append(isList ? UInt8.closeBracket : .closeBrace)
        return output.bytes()
    }
}
