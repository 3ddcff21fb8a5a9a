import DocBase
import DocCore
import DocSource
import DocSyntax

/// A query whose results are read a page at a time. It holds no file and no lock between two pages.
package struct BrowsedQuery {
    /// One result, or one member of a large object.
    package struct Entry {
        /// For a large one, an empty value of its kind.
        package let value: Value
        /// Its name in a map.
        package var name: Bytes?
        /// Set for one that is too large to hold, and is opened as a query of its own.
        package var largeSize: Int?
        /// From the top of its file; nil if it is not stored in one.
        package var path: [PathKey]?

        package init(value: Value, name: Bytes? = nil, largeSize: Int? = nil, path: [PathKey]? = nil) {
            (self.value, self.name, self.largeSize, self.path) = (value, name, largeSize, path)
        }

        /// As a row of a table, with a column for its name.
        var row: Value {
            let shown = largeSize.map { Value(value.isList ? "[\($0.byteSize)]" : "{\($0.byteSize)}") } ?? value
            return name.map(shown.showing(key:)) ?? shown
        }
    }

    package enum Form {
        case list
        /// One value, which is the only entry.
        case document
        /// The members of one large object.
        case members
    }

    package struct Page {
        package var form: Form = .list
        package var entries: [Entry] = []
        /// Whether nothing comes after it.
        package var isLast: Bool = true

        package init() {}
    }

    /// Of the statements that are put together for the user.
    package static let scriptName: String = "browse"
    /// A document of this size is not read whole.
    private static let largeSize: Int = 4 << 20
    private static let pageByteLimit: Int = 4 << 20

    package let text: String
    let pipeline: Pipeline
    package unowned let session: Session

    package init(_ pipeline: Pipeline, in session: Session) {
        (self.pipeline, self.session, text) = (pipeline, session, pipeline.span.text)
    }

    package init(_ text: String, in session: Session) throws {
        guard case .pipeline(let pipeline) = try session.parseWhole([Script(name: Self.scriptName, text: text)])[0].kind
        else {
            throw Diagnostic("\(text) is no query")
        }
        self.init(pipeline, in: session)
    }

    /// With its secrets masked.
    package var title: String {
        pipeline.span.shownText.split(whereSeparator: \.isNewline).map { String($0).trimmed }.joined(separator: " ")
    }

    /// The same results at every reading, which a query that picks at random has to be given first.
    package func settled() throws -> BrowsedQuery {
        guard pipeline.isVolatile else { return self }
        session.variables["_"] = try session.keepResult(of: pipeline, in: statement)
        return try BrowsedQuery("$_", in: session)
    }

    var statement: Statement { Statement(kind: .pipeline(pipeline), span: pipeline.span) }

    func read<Result>(_ body: (Compiler) throws -> Result) throws -> Result {
        try session.transactions.guarding { try session.perform(statement, doubtsAreFatal: false, body) }
    }

    /// It may have fewer entries than the limit, if they are large.
    package func page(from start: Int, limit: Int) throws -> Page {
        try read { try page(from: start, limit: limit, by: $0) }
    }

    func page(from start: Int, limit: Int, by compiler: Compiler) throws -> Page {
        var (page, size) = (Page(), 0)
        page.form = try forEachEntry(from: start, until: start + limit + 1, by: compiler) { _, _, keep in
            page.isLast = page.entries.count < limit && size < Self.pageByteLimit
            guard page.isLast else { return false }
            page.entries.append(try keep())
            size += page.entries[page.entries.count - 1].value.rawContainer?.count ?? 0
            return true
        }
        if page.form == .document, page.entries.isEmpty, start == 0 { page.entries = [Entry(value: .null)] }
        return page
    }

    package func count() throws -> Int {
        try read { compiler in
            guard let (part, _) = try largeObject(by: compiler) else {
                return try compiler.value(of: pipeline.counted.expression).wholeNumber ?? 0
            }
            var count = 0
            _ = try part.forEachEntry(.all) { _, _ in
                count += 1
                return true
            }
            return count
        }
    }

    /// The position of the first entry from `start` on that holds a match.
    package func position(of search: DeepSearch, from start: Int) throws -> Int? {
        try read { compiler in
            var (position, found) = (start, Int?.none)
            _ = try forEachEntry(from: start, until: nil, by: compiler) { name, content, _ in
                let isFound =
                    switch content {
                    case .held(let value): search.firstMatch(in: value, after: nil, countsNames: false) != nil
                    case .large(let part): try search.isFound(in: part)
                    }
                if isFound || name.map(search.matches) == true { found = position }
                position += 1
                return found == nil
            }
            return found
        }
    }

    private enum Content {
        case held(Value)
        case large(Part)
    }

    private func largeObject(by compiler: Compiler) throws -> (part: Part, path: [PathKey])? {
        guard pipeline.stages.isEmpty,
            let whole = try Planner(compiler).collection(for: pipeline.source, keying: .byIDUnlessEmpty),
            whole.table.isSingle, whole.table.byteCount >= Self.largeSize
        else { return nil }
        return try whole.source.largePart(of: whole.table).map { ($0, whole.table.path.map { .name(Bytes($0)) }) }
    }

    /// What `visit` gets is borrowed, and its last argument makes an entry that is not. `end` is a bound on the
    /// positions that it will ask for.
    private func forEachEntry(
        from start: Int, until end: Int?, by compiler: Compiler,
        _ visit: @escaping (_ name: Bytes?, Content, () throws -> Entry) throws -> Bool
    ) throws -> Form {
        var position = -1
        if let (whole, path) = try largeObject(by: compiler) {
            _ = try whole.forEachEntry(.all) { key, part in
                position += 1
                guard position >= start else { return true }
                let value = part.heldText.map { Value(token: $0) }
                return try visit(key.name, value.map(Content.held) ?? .large(part)) {
                    Entry(
                        value: value ?? (part.isList ? .list([]) : .object(Members())), name: key.name,
                        largeSize: value == nil ? part.extent.range.count : nil, path: path + [key])
                }
            }
            return .members
        }
        // The members of a keyed collection are its rows, as they are for a write.
        let plan = try PlanLowering(compiler).lower(
            pipeline.limited(to: pipeline.endsInSortedList ? end : nil), in: Scope(), takesDocuments: true)
        let (showsNames, stored) = (pipeline.givesDocuments, plan.scope.stored)
        let visitor = Visitor { row in
            position += 1
            guard position >= start else { return true }
            let (name, held) = (showsNames ? row.context?.ownName : nil, copy row)
            return try visit(name, .held(row.value)) {
                let home = try stored?().flatMap { $0.address.filePath == nil ? nil : $0 }
                return Entry(value: held.value.kept(), name: name?.kept(), path: try home?.path(to: held))
            }
        }
        try plan.runner(into: visitor)(.none)
        return visitor.form == .list ? .list : .document
    }
}

extension Pipeline {
    /// Whether a `limit` after it would spare it most of a sort, and not turn one value into a list.
    fileprivate var endsInSortedList: Bool {
        for stage in stages.reversed() {
            switch stage.kind {
            case .sort: return true
            case .project, .filter: continue
            default: return false
            }
        }
        return false
    }
}
