import DocCore
import DocSource

/// A text and the tables in it.
package final class FileState {
    /// What the text holds at the top.
    package enum Root {
        case blank
        case list(Container)
        case sequence(Container)
        case object(Outline, Extent)
        case scalar(Extent)
    }

    private struct TableName: Hashable {
        let path: [String]
        let isKeyed: Bool
    }

    package let text: JSONText
    /// The text as edits of the file's; nil if it is the file's own.
    let edits: SplicedContent?
    /// Whether those edits only add documents at the end of the file.
    private var editsOnlyAppend: Bool
    private let isLines: Bool
    private let monitor: Monitor
    private var knownRoot: Root?
    private var tables: [TableName: FileTable] = [:]
    /// Those that have been about to change. A file may have thousands of others.
    private var touched: [FileTable] = []
    /// This state with its tables' changes spliced in, until the next change.
    var flattened: FileState?

    init(text: JSONText, edits: SplicedContent?, isLines: Bool, monitor: Monitor) {
        self.text = text
        self.edits = edits
        editsOnlyAppend = edits == nil
        self.isLines = isLines
        self.monitor = monitor
    }

    var hasChanges: Bool { touched.contains { $0.isDirty } }

    var onlyAppends: Bool {
        editsOnlyAppend
            && touched.allSatisfy { table in
                if case .sequence = table.shape { table.changes.isEmpty } else { !table.isDirty }
            }
    }

    /// Call before a table changes. False if it is not one of this state's.
    func touch(_ table: FileTable) -> Bool {
        guard tables[TableName(path: table.path, isKeyed: table.isKeyed)] === table else { return false }
        if !touched.contains(where: { $0 === table }) { touched.append(table) }
        return true
    }

    func replacingText(with edits: SplicedContent) -> FileState {
        FileState(
            text: JSONText(name: text.name, content: edits, isStrict: text.isStrict), edits: edits, isLines: isLines,
            monitor: monitor)
    }

    /// The state whose text has every change in it.
    func flatten() throws -> FileState {
        guard hasChanges else { return self }
        if let flattened { return flattened }
        let state = try flatten(adding: SpliceLog())
        state.editsOnlyAppend = onlyAppends
        flattened = state
        return state
    }

    /// The same with further edits, which lie inside documents that have no other change.
    func flatten(adding log: SpliceLog) throws -> FileState {
        let splices = try touched.filter(\.isDirty).flatMap { try $0.splices() }
        return replacingText(with: (edits ?? SplicedContent(unchanged: text.content)).applying(splices, and: log))
    }

    /// The state in which the shape at a path can be told: a change to a single value may hide it.
    package func settled(at path: [String], keying: Keying) throws -> FileState {
        for table in touched where table.isDirty && path.starts(with: table.path) {
            guard case .single(let extent) = table.shape else { continue }
            guard path == table.path, keying != .always,
                let value = try table.row(at: Place(ordinal: 0, extent: extent))?.value,
                !value.isList, keying == .never || value.members?.contains(where: { !$0.value.isObject }) ?? true
            else { return try flatten() }
        }
        return self
    }

    /// The state in which the members of the top object can be told.
    package func settled() throws -> FileState {
        for table in touched where table.isDirty && table.isSingle && table.path.count <= 1 {
            guard !table.path.isEmpty, try settled(at: table.path, keying: .never) === self else {
                return try flatten()
            }
        }
        return self
    }

    /// A file that starts with `{` is known only at its end, so this checks all of such a file.
    package func root() throws -> Root {
        if let knownRoot { return knownRoot }
        let root = try findRoot()
        knownRoot = root
        return root
    }

    private func findRoot() throws -> Root {
        let start = try text.start()
        var sequence = Container.sequence(from: start)
        sequence.isLineByLine = isLines && text.isStrict
        let reader = ByteReader(text.content)
        guard !isLines, try text.isStrict || reader.byte(at: start) != .recordSeparator else {
            return .sequence(sequence)
        }
        let chunk = Chunk(text: text, container: sequence)
        let first = try Gap(at: start, in: reader)
        guard first.next.isOpener, first.comma == nil, !text.isStrict || first.commentEnd == nil else {
            try chunk.read(from: start, until: start + 1)
            guard let scalar = chunk.extents.first else {
                if text.isStrict { throw text.diagnostic("the file is empty, and --strict requires one value", at: 0) }
                return .blank
            }
            return try isLast(scalar.end, chunk: chunk) ? .scalar(scalar) : .sequence(sequence)
        }
        // The gap's comments have not been checked yet.
        if first.commentEnd != nil { try chunk.read(from: start, until: start + 1, maximumWindow: 0) }
        var container = Container.opened(by: first.next, at: first.end, inside: 0)
        guard first.next == .openBrace else {
            container.endsText = true
            return .list(container)
        }
        let outline = try Outline(of: container, in: text, monitor: monitor) { [text, monitor] list in
            try FileTable(text: text, path: [], shape: .list(list), surroundings: Layout(), monitor: monitor)
                .summarize()
                .end
        }
        return try isLast(outline.end, chunk: chunk)
            ? .object(outline, Extent(lead: start, start: first.end, end: outline.end)) : .sequence(sequence)
    }

    private func isLast(_ end: Int, chunk: Chunk) throws -> Bool {
        try chunk.read(from: end, until: end + 1, maximumWindow: Chunk.size)
        if case .closed = chunk.ending, chunk.extents.isEmpty { return true }
        guard text.isStrict else { return false }
        throw text.diagnostic(
            "another value follows the first, and --strict allows one", at: chunk.extents.first?.start ?? end,
            hint: "for one value on each line, name the file .jsonl")
    }

    /// Nil unless there is an object at that path of members.
    package func outline(at path: [String]) throws -> Outline? {
        guard case .object(var outline, _) = try root() else { return nil }
        for name in path {
            guard let member = try outline.member(named: Bytes(name)),
                try text.content.bytes(member.start..<member.start + 1)[0] == .openBrace
            else { return nil }
            outline = try outline.outline(of: member)
        }
        return outline
    }

    /// The table at a path of members; nil if there is no such member.
    package func table(at path: [String], keying: Keying) throws -> FileTable? {
        let base = try settled(at: path, keying: keying)
        guard let table = try base.ownTable(at: path, keying: keying) else {
            let mayHaveAppeared = base.touched.contains { $0.isDirty && path.starts(with: $0.path) }
            return mayHaveAppeared ? try base.flatten().ownTable(at: path, keying: keying) : nil
        }
        let isOverlapped = base.touched.contains { other in
            other !== table && other.isDirty && (other.path.starts(with: path) || path.starts(with: other.path))
        }
        return isOverlapped ? try base.flatten().ownTable(at: path, keying: keying) : table
    }

    private func ownTable(at path: [String], keying: Keying) throws -> FileTable? {
        guard let (shape, extent) = try shape(at: path, keying: keying) else { return nil }
        let name = TableName(path: path, isKeyed: { if case .keyed = shape { true } else { false } }())
        if let known = tables[name] { return known }
        let table = FileTable(
            text: text, path: path, shape: shape, surroundings: try surroundings(of: extent, depth: path.count),
            monitor: monitor)
        if table.isKeyed { table.outline = try outline(at: path) }
        tables[name] = table
        return table
    }

    private func shape(at path: [String], keying: Keying) throws -> (FileTable.Shape, member: Extent?)? {
        var (outline, extent): (Outline, Extent)
        switch try root() {
        case .object(let top, let whole): (outline, extent) = (top, whole)
        case _ where !path.isEmpty: return nil
        case .blank: return (.blank, nil)
        case .list(let container): return (.list(container), nil)
        case .sequence(let container): return (.sequence(container), nil)
        case .scalar(let extent): return (.single(extent), nil)
        }
        for (index, name) in path.enumerated() {
            guard let member = try outline.member(named: Bytes(name)) else { return nil }
            extent = member
            let first = try text.content.bytes(member.start..<member.start + 1)[0]
            let isLast = index == path.count - 1
            if first == .openBrace, !isLast || keying != .never {
                outline = try outline.outline(of: member)
            } else if isLast {
                let list = Container.opened(by: .openBracket, at: member.start, inside: path.count, end: member.end)
                return (first == .openBracket ? .list(list) : .single(member), member)
            } else {
                return nil
            }
        }
        let isKeyed =
            keying == .always || (keying != .never && outline.isKeyedByID && (keying == .byID || outline.count > 0))
        return (isKeyed ? .keyed(outline.container) : .single(extent), path.isEmpty ? nil : extent)
    }

    /// The layout of the line that a member starts on; for the top of the file, the default one.
    private func surroundings(of member: Extent?, depth: Int) throws -> Layout {
        var layout = Layout()
        let reader = ByteReader(text.content)
        guard let member else {
            if try reader.byte(at: reader.count - 2) == .carriageReturn { layout.lineBreak = Bytes("\r\n") }
            return layout
        }
        return try Layout(around: member, isMember: true, depth: depth, in: reader)
    }
}
