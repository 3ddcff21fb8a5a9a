/// `leaves`: `{path, value}` for each scalar, empty list and empty object. The rows of a list have paths that start
/// with their positions, and those of a keyed collection with their names.
package final class LeavesOperator: Pipe {
    package static let slotNames: [String] = ["value", "path"]

    private let path: ByteBuffer = ByteBuffer()
    private let text: ByteBuffer = ByteBuffer()
    /// Its input is a value as it is stored, so that an empty list is a leaf too, and not merely no results.
    private let takesWholeValue: Bool
    /// False where no later stage reads the paths, which are then left out.
    private let spellsPaths: Bool
    /// For `slotNames`.
    private let slots: FlatArray<Slot> = FlatArray(repeating: Slot(), count: 2)
    /// The members of the objects that the walk is in.
    private var members: FlatArray<(name: RawToken, value: RawToken)> = FlatArray()
    private var isList: Bool = false
    private var count: Int = 0

    package init(takesWholeValue: Bool, spellsPaths: Bool, next: Operator) {
        (self.takesWholeValue, self.spellsPaths) = (takesWholeValue, spellsPaths)
        super.init(next: next)
    }

    package override func start(_ form: ResultForm) throws {
        (isList, count) = (form == .list, 0)
        try super.start(form)
    }

    package override func push(_ row: borrowing Row) throws -> Bool {
        path.truncate()
        members.removeAll()
        let context = row.context
        if isList { ((context?.part == nil ? context?.name : nil).map(PathKey.name) ?? .index(count)).write(to: path) }
        count += 1
        if let part = context?.part, part.holder == nil, part.heldText == nil { return try walk(part) }
        return try walk(row.value)
    }

    package override func finish() throws {
        if isList, count == 0, takesWholeValue {
            path.truncate()
            _ = try emit(.list([]))
        }
        try super.finish()
    }

    private func walk(_ part: Part) throws -> Bool {
        try part.heldText.map { try walk(Value(token: $0)) } ?? walkEntries(of: part, walk)
    }

    private func walk(_ value: Value) throws -> Bool {
        if let text = value.rawContainer { return try withExtendedLifetime(text) { try walk(RawToken(text)) } }
        return try value.isList || value.isObject ? walkEntries(of: value, walk) : emit(value)
    }

    /// This allocates nothing, but for an object that is large or may have a name twice.
    private func walk(_ token: RawToken) throws -> Bool {
        guard token.isList || token.isObject else {
            return try token.startsWithDigit || token.plainText != nil
                ? emit { $0.append(token.bytes) } : emit(token.value)
        }
        let (length, first) = (path.count, members.count)
        defer { while members.count > first { members.removeLast() } }
        func enter(_ key: @autoclosure () -> PathKey, _ value: RawToken) throws -> Bool {
            if spellsPaths {
                path.truncate(to: length)
                key().write(to: path)
            }
            return try walk(value)
        }
        var (cursor, count) = (EntryCursor(token.bytes), 0)
        while cursor.advance() {
            count &+= 1
            guard token.isObject else {
                guard try enter(.index(count &- 1), cursor.rawToken) else { return false }
                continue
            }
            guard !cursor.nameIsEscaped, count <= 32, case let name = cursor.name,
                !(first..<members.count).contains(where: { members[$0].name.bytes == name })
            else { return try walkEntries(of: token.value, walk) }
            members.append((RawToken(name), cursor.rawToken))
        }
        guard count > 0 else { return try emit(token.isList ? .list([]) : .object(Members())) }
        for index in first..<members.count {
            let (name, value) = members[index]
            guard try enter(.name(name.bytes), value) else { return false }
        }
        return true
    }

    private func walkEntries<Node: TreeNode>(of node: Node, _ walk: (Node) throws -> Bool) throws -> Bool {
        let length = path.count
        var isEmpty = true
        let goesOn = try node.forEachEntry(.all) { key, entry in
            isEmpty = false
            if spellsPaths {
                path.truncate(to: length)
                key.write(to: path)
            }
            return try walk(entry)
        }
        return try isEmpty ? emit(node.isList ? .list([]) : .object(Members())) : goesOn
    }

    private func emit(_ value: Value) throws -> Bool {
        try emit { text in
            switch value {
            case .string(let string): Escapes.writeString(string, to: text)
            case .typed(let scalar): text.append(scalar.token)
            default: text.append(value.json)
            }
        }
    }

    @inline(__always)
    private func emit(writingValue write: (ByteBuffer) -> Void) throws -> Bool {
        try Meter.charge(4 + path.count >> 4)
        let text = text
        func fill(slot: Int, _ write: (ByteBuffer) -> Void) {
            let start = text.count
            write(text)
            slots[slot] = Slot(
                offset: start, count: text.count &- start,
                mayHaveEscapes: text.borrowed(from: start).contains(.backslash))
        }
        text.truncate()
        if spellsPaths {
            text.append(#"{"path":"#)
            fill(slot: 1) { Escapes.writeString(path.borrowed, to: $0) }
        }
        text.append(spellsPaths ? #","value":"# : #"{"value":"#)
        fill(slot: 0, write)
        text.append(UInt8.closeBrace)
        return try next.push(
            Row(.rawObject(text.borrowed), slots: Slots(document: text.start, first: slots.start), place: Place()))
    }
}
