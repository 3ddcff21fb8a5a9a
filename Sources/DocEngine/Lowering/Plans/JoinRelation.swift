import DocBase
import DocCore
import DocSource
import DocSyntax

/// The relation by which a `join` without `on` goes.
struct JoinRelation {
    /// What one side's documents are matched by.
    struct Side {
        /// The key or the references, in the documents of the side's own collection.
        let key: LookupKey
        /// Where an earlier join has put those documents.
        var prefix: [String] = []
        /// For references: the member by which an object among them names its target.
        var member: [String]?

        var path: [String] { prefix + key.member }

        func compile(in scope: Scope, by compiler: Compiler, at span: ScriptSpan) throws -> (
            node: Node, origin: Origin?
        ) {
            guard !key.path.isEmpty || !prefix.isEmpty else {
                return (ClosureNode { [key] in key.value(of: $0) ?? $0.value["id"] ?? .null }, nil)
            }
            let (node, origin) = try compiler.compile(.path(path, at: span), in: scope)
            guard let member = member?.map({ Bytes($0) }) else { return (node, origin) }
            let keys = ClosureNode { row in
                let value = try node.evaluate(row)
                return value.elements.map { .list($0.map { $0.referencedKey(member: member) }) }
                    ?? value.referencedKey(member: member)
            }
            return (keys, nil)
        }
    }

    let own: Side
    let other: Side
    let label: String

    /// Between the other side and the documents' own collection or, failing that, one that was joined earlier.
    static func find(
        for join: Stage.Join, in scope: Scope, to matches: Origin?, by compiler: Compiler, at span: ScriptSpan
    )
        throws -> JoinRelation
    {
        let earlier = (scope.input?.stages ?? []).compactMap {
            if case .join(let join) = $0.kind { [join.name] } else { nil }
        }
        let name = Names.quoted(join.name)
        for prefix in [[]] + earlier.reversed() {
            guard let origin = scope.document.map({ prefix.reduce($0) { $0.appending($1) } }), origin.path.isEmpty,
                matches?.path.isEmpty == true, let own = try origin.provenance.home(),
                let other = try matches?.provenance.home()
            else { continue }
            let found = try all(between: own, at: prefix, and: other, catalog: compiler.catalog)
            if found.count == 1 { return found[0] }
            guard found.isEmpty else {
                let choices = found.map { "on \(Names.path($0.own.path)) == \(name).\(Names.path($0.other.path))" }
                throw Diagnostic(
                    "\(own.name) and \(other.name) are related in \(found.count) ways", at: span,
                    hint: "say which: \(choices.listed("or", limit: 3))")
            }
        }
        throw Diagnostic(
            "there is no known relation between these documents and \(join.other.span.shownText.clipped(to: 40))",
            at: span,
            hint: "say what has to be equal: on FIELD, or on FIELD == \(name).FIELD")
    }

    private static func all(between own: Dataset, at prefix: [String], and other: Dataset, catalog: Catalog) throws
        -> [JoinRelation]
    {
        func relations(from source: Dataset, to target: Dataset) throws -> [(from: Side, to: Side, label: String)] {
            let declared = try catalog.declaredRelations(from: source)
            func leadsThere(_ relation: Relation) throws -> Bool {
                try catalog.open(relation.target.address, name: relation.target.name).isSame(as: target)
            }
            var known = try declared.filter(leadsThere)
            if known.isEmpty {
                known = try RelationSurvey.foundRelations(in: source, catalog: catalog, samples: true).filter(
                    leadsThere)
            }
            return known.map {
                (
                    Side(key: LookupKey(path: $0.path), member: $0.target.member), Side(key: $0.target.key),
                    "from \($0.label) to \($0.target.label)"
                )
            }
        }
        let outward = try relations(from: own, to: other).map { (own: $0.from, other: $0.to, label: $0.label) }
        let inward =
            own.isSame(as: other)
            ? [] : try relations(from: other, to: own).map { (own: $0.to, other: $0.from, label: $0.label) }
        return (outward + inward).map { side, other, label in
            JoinRelation(own: Side(key: side.key, prefix: prefix, member: side.member), other: other, label: label)
        }
    }
}
