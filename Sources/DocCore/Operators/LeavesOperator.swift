/// `leaves`: `{path, value}` for each scalar, empty list and empty object. The rows of a list have paths that start
/// with their positions, and those of a keyed collection with their names.
package final class LeavesOperator: Pipe {
    private let path: ByteBuffer = ByteBuffer()
    private let text: ByteBuffer = ByteBuffer()
    /// Its input is a value as it is stored, so that an empty list is a leaf too, and not merely no results.
    private let takesWholeValue: Bool
    /// False where no later stage reads the paths, which are then left out.
    private let spellsPaths: Bool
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
        try value.isList || value.isObject ? walkEntries(of: value, walk) : emit(value)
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
        try Meter.charge(4 + path.count >> 4)
        text.truncate()
        if spellsPaths {
            text.append(#"{"path":"#)
            Escapes.writeString(path.borrowed, to: text)
        }
        text.append(spellsPaths ? #","value":"# : #"{"value":"#)
        switch value {
        case .string(let string): Escapes.writeString(string, to: text)
        case .number(let digits): text.append(digits)
        case .typed(let scalar): text.append(scalar.token)
        default: text.append(value.json)
        }
        text.append(UInt8.closeBrace)
        return try next.push(Row(.rawObject(text.borrowed)))
    }
}
