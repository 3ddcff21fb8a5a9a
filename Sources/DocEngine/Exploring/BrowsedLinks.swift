import DocBase
import DocCore
import DocOutput
import DocSource
import DocSyntax

/// The queries that lead on from a browsed one.
extension BrowsedQuery {
    /// The documents that refer to one by one field.
    package struct Referrers {
        /// Such as `posts.userId`.
        package let label: String
        package let count: Int
        package let query: BrowsedQuery
    }

    /// With no column, by the values themselves.
    package func sorted(by column: PathKey?, isDescending: Bool, form: Form) throws -> BrowsedQuery {
        let term = column.map { $0 == .name(Value.keyColumn) ? "key()" : [$0].expression } ?? "this"
        return try BrowsedQuery(
            "\(text)\(form == .members ? ".*" : "") sort \(term)\(isDescending ? " desc" : "")", in: session)
    }

    /// For a member that is too large to hold.
    package func member(_ name: Bytes) throws -> BrowsedQuery {
        try BrowsedQuery(text + "." + Names.quoted(name.string), in: session)
    }

    /// The document that a value at a path in one of the results refers to; nil if it is no reference.
    package func target(of reference: Value, at path: [PathKey]) throws -> BrowsedQuery? {
        guard !reference.isNull, !reference.isList else { return nil }
        return try read { compiler in
            let names = path.compactMap { $0.name?.string }
            let origin = try origin(by: compiler).map { names.reduce($0) { $0.appending($1) } }
            let candidates = try session.catalog.targetCandidates(
                for: origin.flatMap { $0.path.isEmpty ? nil : $0.path } ?? names, in: origin?.provenance.home())
            for candidate in candidates {
                let target = candidate.target
                guard let key = candidate.provingKey(of: reference), !key.unwrapped.isObject,
                    try candidate.isWorthTrying(key),
                    let source = try spelling(of: target.address, named: target.name, by: compiler)
                else { continue }
                let query = try BrowsedQuery("\(source) where \(target.key.spelledTest(for: key)) first", in: session)
                if try !compiler.value(of: query.pipeline.expression).isNull { return query }
                if candidate.proof == .none {
                    throw Diagnostic("no document of \(target.name) has \(target.key.label) \(key.brief)")
                }
            }
            return nil
        }
    }

    /// One for each field by which some document refers to this one.
    package func referrers(of entry: Entry) throws -> [Referrers] {
        try read { compiler in
            guard let origin = try origin(by: compiler), origin.path.isEmpty, let home = try origin.provenance.home()
            else { return [] }
            let catalog = session.catalog
            let foreign =
                try home.isQueried ? catalog.neighbours(of: home).flatMap(catalog.declaredRelations(from:)) : []
            var seen: Set<String> = []
            let relations =
                try DeleteRules.relations(into: home, catalog: catalog)
                + foreign.filter { $0.target.address.path == home.address.path }
            return try relations.filter { seen.insert($0.label).inserted }.compactMap { relation in
                guard let key = relation.target.key.value(of: entry.asRow),
                    let source = try spelling(of: relation.source, named: relation.sourceName, by: compiler)
                else { return nil }
                // A reference is the key itself, or an object that has it.
                for path in [relation.path, relation.path + relation.target.member] {
                    let query = try BrowsedQuery("\(source) where \(Names.path(path)) == \(key.literal)", in: session)
                    let count = try session.withoutDoubts { try query.countQuietly(by: compiler) }
                    if count > 0 { return Referrers(label: relation.label, count: count, query: query) }
                }
                return nil
            }
        }
    }

    /// For a query that is only a try, whose doubts are of no concern to the user.
    func countQuietly(by compiler: Compiler) throws -> Int {
        compiler.context.ignoresDoubts = true
        return try compiler.value(of: pipeline.counted.expression).wholeNumber ?? 0
    }

    private func origin(by compiler: Compiler) throws -> Origin? {
        compiler.context.ignoresDoubts = true
        let plan = try PlanLowering(compiler).lower(pipeline, in: Scope(), takesDocuments: true)
        // Where `from` leads is known only once it has run.
        if case .from = pipeline.source.kind { try plan.runner(into: Visitor { _ in false })(.none) }
        return plan.scope.document
    }

    /// How a statement names a collection; nil if it has no name of its own.
    func spelling(of address: Address, named name: String, by compiler: Compiler) throws -> String? {
        let collection = try session.catalog.open(address, name: name)
        let beside =
            pipeline.source.pathSteps == nil
            ? [] : [pipeline.source.span.text.parts(separatedBy: ".")[0] + "." + Names.quoted(name)]
        for text in [Session.sourceSpelling(of: name), Names.path(name.parts(separatedBy: "."))] + beside {
            let found = try? Planner(compiler).collection(
                for: BrowsedQuery(text, in: session).pipeline.source, keying: .byID)
            if found?.isSame(as: collection) == true { return text }
        }
        guard case .file(_, let reading) = address.location, reading == Reading().resolved(for: collection.source.name)
        else { return nil }
        return "from \(Value(collection.source.name).literal)"
            + (address.path.isEmpty ? "" : " at " + Names.path(address.path))
            + (address.keying == .always ? " keyed" : "")
    }
}

extension BrowsedQuery.Entry {
    var asRow: Row { Row(value, place: Place(), context: RowContext(name: name)) }
}

extension Value {
    /// As a statement spells it.
    var literal: String { Display.escaped(json.string) }
}

extension LookupKey {
    func spelledTest(for key: Value) -> String {
        guard !parts.isEmpty else { return "\(path.isEmpty ? "key()" : Names.path(path)) == \(key.literal)" }
        return zip(parts, key.asList).map { "\(Names.path($0)) == \($1.literal)" }.joined(separator: " and ")
    }
}

extension TargetCandidate {
    /// Any text may be a key of its own collection, and a large one is searched only for what looks like its keys.
    fileprivate func isWorthTrying(_ key: Value) throws -> Bool {
        guard proof == .textMatch, table.byteCount > Catalog.glanceLimit else { return true }
        var isAlike = false
        try table.scan { row in
            isAlike = target.key.value(of: row)?.json.count == key.json.count
            return false
        }
        return isAlike
    }
}
