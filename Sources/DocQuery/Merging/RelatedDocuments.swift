import DocBase
import DocCore
import DocSyntax

/// A model's related documents, as the references that are stored for them.
extension ThreeWayMerge {
    /// The properties that hold a document's related documents under other names than their references have.
    func findAliases(in draft: Draft, at place: Place) -> [String: Links.Use] {
        guard place.path.isEmpty, links.hasUses else { return [:] }
        return (draft.parts.map(\.property) + draft.nilProperties).reduce(into: [:]) { uses, property in
            uses[property] = links.use(withAlias: [
                property, name(of: property, in: draft, among: place.examples).string,
            ])
        }
    }

    /// Sets the references that one of those properties stands for.
    func store(alias property: String, _ use: Links.Use, of draft: Draft, at place: Place, in members: inout Members)
        throws
    {
        links.hasSaved = true
        let part = draft[property].flatMap { $0.value.isNull ? nil : $0 }
        // A model that has the reference too is believed in that, unless it is new and has left that nil.
        guard !has(use.path[...], in: draft, orNil: place.stored != nil), !place.isUnchanged(property, in: draft),
            part != nil || place.stored != nil
        else { return }
        guard part != nil || links.included.contains(use) else {
            let message =
                "`\(property)` is nil and `\(Names.path(use.path))` is kept, as such models are also loaded without it"
            rules.onWarning?(
                StoreError(Diagnostic(message, hint: "to clear it, save through `including`", kind: .warning)))
            return
        }
        guard use.path.count == 1 else {
            throw Diagnostic(
                "`\(property)` is loaded from `\(Names.path(use.path))`, and cannot be saved there",
                hint: "give the model that field, and change it instead")
        }
        let (field, stored) = (Bytes(use.path[0]), place.stored?[use.path[0]])
        if let part {
            let examples = place.examples.compactMap { $0.member(field) }.filter { !$0.isNull }
            guard let new = try references(to: part, at: Place(stored: stored, examples: examples, path: use.path))
            else { return }
            members[field] = try keepingDangling(of: stored, at: use.path, among: new)
        } else if let stored, !stored.isNull {
            let left = try stored.asList.filter { try !links.resolves($0, at: use.path) }
            members[field] = left.isEmpty ? .null : stored.isList ? .list(left) : stored
        }
    }

    /// Whether a model has the field at that path.
    private func has(_ path: ArraySlice<String>, in draft: Draft, orNil: Bool) -> Bool {
        guard let field = path.first else { return orNil || !draft.value.isNull }
        if draft.isList { return draft.parts.allSatisfy { has(path, in: $0, orNil: orNil) } }
        func isIt(_ property: String) -> Bool {
            rules.isName(Bytes(field), of: property, converts: draft.convertsNames)
        }
        return draft.parts.contains { isIt($0.property) && has(path.dropFirst(), in: $0, orNil: orNil) }
            || (orNil && draft.nilProperties.contains(where: isIt))
    }

    private func keepingDangling(of stored: Value?, at path: [String], among references: Value) throws -> Value {
        guard var all = references.elements, let stored = stored?.elements else { return references }
        var kept = ValueSet(.exact)
        for reference in all { kept.insert(reference) }
        for (index, old) in stored.enumerated()
        where try kept.position(of: old) == nil && !links.resolves(old, at: path) {
            all.insert(old, at: min(index, all.count))
        }
        return .list(all)
    }

    /// Nil unless the draft holds related documents where references are stored.
    func references(to draft: Draft, at place: Place) throws -> Value? {
        let documents = draft.isList ? draft.parts : [draft]
        guard documents.allSatisfy({ $0.form == .object }) else { return nil }
        let examples = place.exampleElements(opening: \.asList)
        guard let field = try links.keyField(at: place.path, examples: examples) else { return nil }
        let ids = documents.compactMap { $0.parts.first { $0.field == field && !$0.value.isNull } }
        guard ids.count == documents.count else {
            guard links.wasRelated(at: place.path) else { return nil }
            throw Diagnostic(
                "the related document in `\(Names.path(place.path))` has no \(field)",
                hint: "save that one first, and let its type have that property")
        }
        links.hasSaved = true
        var known = ValueSet(ids.allSatisfy { $0.form == .plain } ? .textual : .loose)
        let earlier = (place.stored?.asList ?? []).filter {
            known.insert($0.referencedKey(member: [Bytes(field)])).isNew
        }
        // A set keeps the order that it is stored in.
        let ranks = ids.indices.map { draft.form == .set ? known.position(of: ids[$0].value) ?? .max : $0 }
        let fresh = Place(examples: examples, path: place.path)
        let references = try ids.indices.sorted { ranks[$0] < ranks[$1] }.map { index in
            if let position = known.position(of: ids[index].value) { return earlier[position] }
            guard let pattern = examples.first?.unwrapped.members else { return try value(for: ids[index], at: fresh) }
            let copy = try value(for: documents[index], at: fresh)
            return .object(Members(pattern.compactMap { name, _ in copy.member(name).map { (name, $0) } }))
        }
        return draft.isList ? .list(references) : references[0]
    }
}
