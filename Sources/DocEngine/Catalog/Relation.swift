import DocBase
import DocCore
import DocSource
import DocSyntax

/// What the references in a field lead to.
struct Target {
    let name: String
    let address: Address
    let key: LookupKey

    /// The member by which a reference that is an object names its target.
    var member: [String] { key.member }
    var label: String { Names.path([name] + member) }
}

struct Relation {
    let sourceName: String
    let source: Address
    let path: [String]
    let target: Target
    /// Nil for a relation that was found, not declared.
    let rule: DeleteRule?
    var onUpdate: UpdateRule = .warn

    var label: String { Names.path([sourceName] + path) }
    /// Looks the source's documents up by the keys that they refer to.
    var referenceKey: LookupKey { LookupKey(path: path, referenceMember: target.member) }
}

/// A collection that a field's references may lead to.
struct TargetCandidate {
    enum Proof {
        /// Its name says so.
        case none
        /// Some reference must match a key.
        case match
        /// Some reference that is not numeric must match a key.
        case textMatch
    }

    let target: Target
    let table: any Table
    let proof: Proof

    /// The key in a reference, if a match of it would prove the candidate.
    func provingKey(of reference: Value) -> Value? {
        let key = reference.referencedKey(member: target.member.map { Bytes($0) })
        let isNumeric = key.numeral != nil || key.wrapped?.kind == .number
        return key.isNull || key.kind == .bool || (proof == .textMatch && isNumeric) ? nil : key
    }
}

extension Catalog {
    private static let keyNames: [String] = ["id", "_id"]

    /// The names of the collections that a field's name points to, and whether it ends in `Id`.
    static func targetNames(forField field: String) -> (names: [String], hasSuffix: Bool) {
        var words = Inflection.words(in: field)
        let hasSuffix = words.count > 1 && ["id", "ids"].contains(words[words.count - 1].lowercased())
        if hasSuffix { words.removeLast() }
        guard !words.isEmpty else { return ([], false) }
        let joined = words.joined(separator: "_")
        let written =
            hasSuffix
            ? String(
                field.dropLast(field.lowercased().hasSuffix("s") ? 3 : 2).reversed().drop { "_- ".contains($0) }
                    .reversed()) : field
        var seen: Set<String> = []
        let names = [written, Inflection.camelCase(joined), joined.lowercased()].flatMap {
            [Inflection.plural(of: $0), $0] + Inflection.plurals(of: $0)
        }
        return (names.filter { seen.insert($0).inserted }, hasSuffix)
    }

    func target(_ written: FieldName) throws -> Target {
        let field = try qualified(written)
        do {
            let collection = try collection(named: field.collection)
            if collection.table.isSingle, !field.path.isEmpty,
                try member(field.path[0], of: collection, keying: .never).map({
                    !$0.table.isSingle || field.path.count > 1
                }) == true
            {
                throw Diagnostic(
                    "\(collection.label) holds a single value, which cannot be a target",
                    hint: "give the list in it a name: load \(Value(collection.source.name).brief) at PATH as NAME")
            }
            guard
                let key = field.path.isEmpty
                    ? try key(of: collection) ?? emptyKey(of: collection) : LookupKey(path: field.path)
            else {
                let hint =
                    collection.table.isSingle
                    ? "if its members are the documents, load it with `keyed`"
                    : "name the field: to \(Names.quoted(field.collection)).FIELD"
                throw Diagnostic("`\(field.collection)` has no key to refer to", hint: hint)
            }
            guard key.parts.isEmpty else {
                throw Diagnostic(
                    "the key of `\(field.collection)` has several fields, and a reference is one value",
                    hint: "write join \(Names.quoted(field.collection)) on \(key.label)")
            }
            return Target(name: collection.name, address: collection.address, key: key)
        } catch {
            throw Diagnostic.placing(error, at: field.span)
        }
    }

    private func emptyKey(of collection: Dataset) throws -> LookupKey? {
        try collection.table.isEmpty() ? LookupKey(path: ["id"]) : nil
    }

    func relation(_ declared: Declarations.DeclaredRelation) throws -> Relation? {
        try find(declared.source.collection).map { source in
            Relation(
                sourceName: source.name, source: source.address, path: declared.source.path,
                target: try target(declared.target), rule: declared.rules.onDelete, onUpdate: declared.rules.onUpdate)
        }
    }

    func declaredTarget(of path: [String], in collection: Dataset) throws -> Target? {
        let declared = try declarations.relations.last {
            try $0.source.path == path && name($0.source.collection, means: collection)
        }
        return try declared.map { try target($0.target) }
            ?? foreignRelations(from: collection).first { $0.path == path }?.target
    }

    /// By `relate`, or by a foreign key.
    func declaredRelations(from collection: Dataset) throws -> [Relation] {
        let own = try declarations.relations.filter { try name($0.source.collection, means: collection) }.compactMap(
            relation)
        return own + foreignRelations(from: collection).filter { foreign in !own.contains { $0.path == foreign.path } }
    }

    /// Where the references at a path may lead, the likeliest first. `home` is the collection that holds them.
    func targetCandidates(for path: [String], in home: Dataset?) throws -> [TargetCandidate] {
        if let home, let target = try declaredTarget(of: path, in: home) {
            return [
                TargetCandidate(target: target, table: try open(target.address, name: target.name).table, proof: .none)
            ]
        }
        guard let field = path.last else { return [] }
        if Self.keyNames.contains(field) { return try targetCandidates(for: path.dropLast(), in: home) }
        let homeKey = try home.flatMap(key).flatMap { $0.parts.isEmpty ? $0 : nil }
        guard homeKey?.path != path else { return [] }
        let (names, hasSuffix) = Self.targetNames(forField: field)
        var candidates: [TargetCandidate] = []
        for name in names {
            let nearby = try home.flatMap { try sibling(named: name, of: $0) }
            guard let found = try nearby ?? find(name), !found.table.isSingle,
                let key = try key(of: found) ?? emptyKey(of: found), key.parts.isEmpty
            else { continue }
            candidates.append(
                TargetCandidate(
                    target: Target(name: name, address: found.address, key: key), table: found.table,
                    proof: hasSuffix ? .none : .match))
            if hasSuffix { return candidates }
        }
        guard let home, let homeKey, !home.table.isSingle else { return candidates }
        return candidates + [
            TargetCandidate(
                target: Target(name: home.name, address: home.address, key: homeKey), table: home.table,
                proof: .textMatch)
        ]
    }

    /// A list beside a collection in a file other than the store's own `db.json`, which goes by the usual order.
    private func sibling(named name: String, of home: Dataset) throws -> Dataset? {
        guard !home.table.path.isEmpty, home.address.filePath != workspace.resolve(StoreFolder.databaseName) else {
            return nil
        }
        let address = Address(location: home.address.location, path: home.table.path.dropLast() + [name])
        return try dataset(named: name, at: address, in: home.source)
    }
}
