import DocBase
import DocCore
import DocEngine
import DocSource
import DocSyntax

/// Some of a collection's documents, as models, and the work that is done on them.
struct Selection<Document: Codable & Sendable>: Sendable {
    enum Step: Sendable {
        case filter(@Sendable (Document) -> Bool, PropertyUse<Document>?)
        case sort([Term])
        case slice(offset: Int, count: Int)
        case parent(any Encodable & Sendable, collection: String, equality: @Sendable (Connection) throws -> Equality)
    }

    struct Term: Sendable {
        let use: PropertyUse<Document>?
        let isDescending: Bool
        let precedes: @Sendable (Document, Document) -> Bool
    }

    /// A document is decoded only once a step or the caller needs it.
    final class Entry {
        let position: Int
        let value: Value
        fileprivate(set) var document: Document?

        fileprivate init(_ value: Value, at position: Int) {
            self.position = position
            self.value = value
        }
    }

    let name: String
    var related: [Links.Use] = []
    var steps: [Step] = []

    var skipsMisfits: Bool = false
    /// Those that related documents are loaded into by key path, which the type must have a coding key for.
    var declaredFields: [String] = []

    mutating func addOrder(_ term: Term) {
        for (index, step) in steps.enumerated().reversed() {
            if case .slice = step { break }
            if case .sort(let earlier) = step {
                steps[index] = .sort(earlier + [term])
                return
            }
        }
        steps.append(.sort([term]))
    }

    var all: Pipeline { Pipeline(collection: name) }

    // MARK: Reading

    /// With `ids`, only the documents that have those keys. With `isVerbatim`, a keyed document does not get its name as its `id`.
    func read(_ ids: [Value]? = nil, isVerbatim: Bool = false, on connection: Connection) throws -> Rows {
        connection.expect(collection: name)
        return try connection.session.inquire(about: name) { snapshot in
            guard let collection = try snapshot.catalog.find(name) else { return Rows(values: [], key: nil) }
            for use in related {
                try snapshot.requireSpelling(of: use.path[0], in: collection)
                if let target = try snapshot.catalog.association(at: use.path, in: collection)?.target {
                    connection.expectDocuments(alsoOf: target.name)
                }
            }
            let key = try snapshot.catalog.key(of: collection)
            var pipeline =
                ids.map { all.having(keys: $0, by: key, equality: connection.session.catalog.hints.keyEquality) } ?? all
            if ids == nil, !skipsMisfits, case .slice(let offset, let count) = steps.first {
                pipeline = all.limited(to: min(count, .max - offset) + offset)
            }
            var rows = Rows(values: [], key: key)
            // A statement would take `{}` for one value.
            if collection.table.isKeyed, try collection.table.isEmpty() { return rows }
            try snapshot.forEachResult(of: pipeline.relating(related)) { rows.values.append($0.kept()) }
            if let example = rows.values.first,
                let unknown = declaredFields.first(where: {
                    !FieldProbe.type(Document.self, declares: [$0], example: example, rules: connection.rules)
                })
            {
                throw Diagnostic(
                    "\(Document.self) does not decode a field `\(unknown)`",
                    hint: "name its coding key with `including(_:as:)`")
            }
            if key == .memberName, !isVerbatim {
                try rows.addNames(snapshot.names(of: pipeline), as: Document.self, rules: connection.rules)
            }
            for case .parent(_, let parents, let equality) in steps {
                rows.equalities[parents] = try equality(connection)
                rows.referenceKeys[parents] = try snapshot.collection(named: parents).map {
                    let association = try snapshot.association(from: collection, to: $0)
                    if let first = rows.values.first {
                        try require(association, to: parents, example: first, rules: connection.rules)
                    }
                    return association.referenceKey
                }
            }
            return rows
        }
    }

    /// No document need have a reference yet, if the type has one under the usual name.
    private func require(_ association: Association, to parents: String, example: Value, rules: CodingRules) throws {
        let usual = rules.usesSnakeCase ? association.path.map(rules.snakeName) : association.path
        guard association.isAssumed, !FieldProbe.type(Document.self, declares: usual, example: example, rules: rules)
        else { return }
        throw Diagnostic(
            "cannot tell which field of \(name) refers to \(parents)",
            hint: "run `relate \(Names.quoted(name)).FIELD to \(Names.quoted(parents))` at launch")
    }

    /// The documents that the steps leave. One that does not decode is left out if `onMisfit` returns.
    func pick(
        from rows: Rows, decodes: Bool = true, rules: CodingRules, onMisfit: ((any Error) -> Void)? = nil
    ) throws -> [Entry] {
        var misfits: [any Error] = []
        defer { rules.warnOfLeftOut(misfits, in: name) }
        var entries = rows.values.enumerated().map { Entry($1, at: $0) }
        let list = ValueDecoder(.null, rules: rules)
        func decode() throws {
            entries = try entries.filter { entry in
                do {
                    entry.document =
                        try entry.document
                        ?? list.part(entry.value, at: PlainKey(intValue: entry.position)).decode(Document.self)
                } catch {
                    guard onMisfit != nil || skipsMisfits else { throw error }
                    onMisfit?(error) ?? misfits.append(error)
                }
                return entry.document != nil
            }
        }
        if skipsMisfits { try decode() }
        for step in steps {
            switch step {
            case .filter(let test, _):
                try decode()
                entries.removeAll { $0.document.map(test) != true }
            case .sort(let terms):
                let tests = terms.map(\.precedes)
                try decode()
                entries.sort { first, second in
                    guard let left = first.document, let right = second.document else { return false }
                    return tests.first { $0(left, right) || $0(right, left) }?(left, right) ?? false
                }
            case .slice(let offset, let count): entries = Array(entries.dropFirst(offset).prefix(count))
            case .parent(let id, let parents, _):
                let key = try rules.draft(of: id).value
                entries.removeAll {
                    rows.referenceKeys[parents]?.containsValue(of: Row($0.value)) {
                        (rows.equalities[parents] ?? .loose).holds($0, key)
                    }
                        != true
                }
            }
        }
        if decodes { try decode() }
        return entries
    }

    /// Call before models are handed to the app.
    func noteLoad(on connection: Connection) {
        connection.linkUses.remember(all.relating(related), loading: Document.self)
    }

    @Sendable func documents(on connection: Connection) throws -> [Document] {
        noteLoad(on: connection)
        if let (rows, rest) = try narrowed(on: connection), let found = try? rest.documents(in: rows, on: connection) {
            return found
        }
        let rows = try read(on: connection)
        return try skipsMisfits
            ? pick(from: rows, rules: connection.rules).compactMap(\.document) : documents(in: rows, on: connection)
    }

    private func documents(in rows: Rows, on connection: Connection) throws -> [Document] {
        try steps.isEmpty
            ? connection.decodeInParallel(rows.values)
            : pick(from: rows, rules: connection.rules).compactMap(\.document)
    }

    @Sendable func count(on connection: Connection) throws -> Int {
        guard steps.isEmpty, !skipsMisfits else {
            return try countInEngine(on: connection)
                ?? pick(from: read(on: connection), decodes: false, rules: connection.rules).count
        }
        connection.expect(collection: name)
        return try connection.session.inquire(about: name) { try $0.catalog.find(name)?.table.count() ?? 0 }
    }

    /// With only the steps that judge a document by itself.
    private var filtering: Selection {
        var selection = self
        selection.steps.removeAll { if case .slice = $0 { true } else { false } }
        return selection
    }

    /// Runs the body with keys compared as the model's own are. The language takes two spellings of a date or a UUID
    /// for one key, which is right for a `Date` and a `UUID`, and wrong for a `String`.
    private func comparingKeys<Result>(like id: Value, on connection: Connection, _ body: () throws -> Result) throws
        -> Result
    {
        let same = try connection.comparingKeys(by: .exact) { try read([id], on: connection) }
        guard same.values.isEmpty else { return try connection.comparingKeys(by: .exact, body) }
        return try connection.comparingKeys(by: keyEquality(on: connection), body)
    }

    /// A key counts as text unless the type shows otherwise.
    @Sendable func keyEquality(on connection: Connection) throws -> Equality {
        let rules = connection.rules
        let example = try example(on: connection) ?? FieldProbe.example(of: Document.self, rules: rules)
        guard let model = example.flatMap({ try? ValueDecoder($0, rules: rules).decode(Document.self) }) else {
            return .textual
        }
        return try rules.draft(of: model).holdsText(as: read([], on: connection).key) ? .textual : .loose
    }

    func find(_ id: some Encodable, on connection: Connection) throws -> Document? {
        noteLoad(on: connection)
        let key = try connection.rules.draft(of: id).value
        return try comparingKeys(like: key, on: connection) {
            try filtering.pick(from: read([key], on: connection), rules: connection.rules).first?.document
        }
    }

    // MARK: Writing

    func save(_ documents: [Document], by saving: Connection.Saving = .save, on connection: Connection) throws
        -> [Document]
    {
        connection.linkUses.remember(all.relating(related), loading: Document.self, isLoad: false)
        return try connection.changing(name) {
            let exists = try connection.session.inquire(about: name) { try $0.catalog.find(name) != nil }
            if !exists { try connection.run("create \(Names.quoted(name))", variables: [:]) }
            return try decodeSaved(connection.save(documents, in: name, by: saving, including: related), on: connection)
        }
    }

    /// With the related documents that their references lead to now.
    private func decodeSaved(_ saved: [Value], on connection: Connection) throws -> [Document] {
        guard !related.isEmpty, let key = try read([], on: connection).key else { return try connection.decode(saved) }
        let fresh = try key.counterparts(of: saved) { try read($0, on: connection).values }
        return try connection.decode(zip(fresh, saved).map { $0 ?? $1 })
    }

    private func missing(_ id: Value) -> Diagnostic {
        Diagnostic("\(name) has no document with the key \(id.brief)", cause: .missingDocument)
    }

    func update(_ id: some Encodable, by change: (inout Document) throws -> Void, on connection: Connection) throws
        -> Document
    {
        let key = try connection.rules.draft(of: id).value
        return try connection.changing(name) {
            guard var document = try find(id, on: connection) else { throw missing(key) }
            connection.forbidRetry()
            try change(&document)
            let saved = try comparingKeys(like: key, on: connection) {
                try connection.update(key, in: name, to: document, including: related)
            }
            return try related.isEmpty ? document : decodeSaved(saved, on: connection).first ?? document
        }
    }

    /// Of a model or an id. It throws for anything else, which would match nothing.
    private func key(for item: some Encodable, on connection: Connection) throws -> Value {
        let (value, key) = (
            try connection.rules.draft(of: item).value, try read([], on: connection).key ?? LookupKey(path: ["id"])
        )
        if value.isNull { return value }
        guard let id = item is Document && value.isObject ? key.value(in: value) : value, !id.isNull,
            !id.unwrapped.isObject,
            id.isList == !key.parts.isEmpty
        else {
            throw Diagnostic(
                "\(value.brief) is no key of \(name), nor a document with one",
                hint: "for several keys, use `delete(ids:)`")
        }
        return id
    }

    func delete(_ id: some Encodable, on connection: Connection) throws -> Bool {
        try connection.changing(name) {
            let key = try self.key(for: id, on: connection)
            return try comparingKeys(like: key, on: connection) {
                let rows = try read([key], on: connection)
                guard try !filtering.pick(from: rows, decodes: false, rules: connection.rules).isEmpty else {
                    return false
                }
                let one = all.having(keys: [key], by: rows.key, equality: connection.session.catalog.hints.keyEquality)
                try connection.comparingKeys(by: keyEquality(on: connection)) {
                    _ = try connection.session.write(
                        one.deleted, describedAs: "\(Names.quoted(name)) delete \(key.brief)")
                }
                return true
            }
        }
    }

    @Sendable func deleteAll(on connection: Connection) throws -> Int {
        try connection.changing(name) {
            let rows = try read(on: connection)
            var entries = try? pick(from: rows, decodes: false, rules: connection.rules)
            if entries == nil {
                // A document that does not decode is an error only where it is one for a read.
                _ = try documents(on: connection)
                entries = try pick(from: rows, rules: connection.rules, onMisfit: { _ in })
            }
            let positions = (entries ?? []).map { Value.integer($0.position) }
            guard !positions.isEmpty else { return 0 }
            let picked = all.filtered(by: Expression.position.compared(.in, to: .list(positions)))
            return try connection.comparingKeys(by: keyEquality(on: connection)) {
                try connection.session.write(picked.deleted, describedAs: "\(Names.quoted(name)) delete").count
            }
        }
    }

    func move<ID: Encodable>(_ id: ID, before other: ID?, on connection: Connection) throws {
        try reorder(on: connection) { rows in
            func position(of id: ID) throws -> Int {
                let wanted = try connection.rules.draft(of: id).value
                let found = try comparingKeys(like: wanted, on: connection) {
                    let equality = connection.session.catalog.hints.keyEquality
                    return rows.values.firstIndex { rows.key?.value(in: $0).map { equality.holds($0, wanted) } == true }
                }
                guard let found else { throw missing(wanted) }
                return found
            }
            return Array(rows.values.indices).moving(
                [try position(of: id)], to: try other.map(position) ?? rows.values.count)
        }
    }

    func move(_ offsets: Set<Int>, to destination: Int, on connection: Connection) throws {
        guard !steps.contains(where: { if case .sort = $0 { true } else { false } }) else {
            throw Diagnostic(
                "sorted documents cannot be moved", hint: "change what they are sorted by, or leave `sorted` out")
        }
        try reorder(on: connection) { rows in
            let shown = try pick(from: read(on: connection), rules: connection.rules, onMisfit: { _ in }).map(
                \.position)
            guard offsets.allSatisfy(shown.indices.contains), (0...shown.count).contains(destination) else {
                throw Diagnostic(
                    "\(name) has \(shown.count.counted("document")), and an offset lies outside them",
                    cause: .missingDocument)
            }
            // Those that a filter hides stay where they are.
            var order = Array(rows.values.indices)
            for (place, position) in zip(shown, shown.moving(offsets, to: destination)) { order[place] = position }
            return order
        }
    }

    /// `order` gives the positions of all the stored documents, in their new order.
    private func reorder(on connection: Connection, order: (Rows) throws -> [Int]) throws {
        try connection.changing(name) {
            let rows = try Selection(name: name).read(isVerbatim: true, on: connection)
            guard rows.key != .memberName || rows.values.allSatisfy({ $0["id"] != nil }) else {
                throw Diagnostic("the documents of \(name) are known only by their names, and cannot be moved")
            }
            guard case let positions = try order(rows), positions != Array(rows.values.indices) else { return }
            try connection.session.write(
                all.replacing(with: positions.map { rows.values[$0] }), describedAs: "\(Names.quoted(name)) move")
        }
    }
}

extension Array {
    /// With the elements at those offsets put before the one that is at `destination` now.
    fileprivate func moving(_ offsets: Set<Int>, to destination: Int) -> [Element] {
        let staying = indices.filter { !offsets.contains($0) }
        return (staying.filter { $0 < destination } + offsets.sorted() + staying.filter { $0 >= destination }).map {
            self[$0]
        }
    }
}
