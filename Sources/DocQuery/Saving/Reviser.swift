import DocCore

/// Works out what to store for a model, so that only what the app has changed is written.
///
/// The stored document is decoded and encoded again. That *baseline* is what the model was, in the same spelling as
/// what it is now. Where the two agree the stored value stays, and so does all that the baseline lacks.
struct Reviser {
    /// One place in a document.
    struct Place {
        var stored: Value?
        var baseline: Draft?
        /// Says which parts the type has read, and for which of them there was nothing to read.
        var understudy: Understudy?
        /// The stored values at such places, for their spelling.
        var examples: [Value] = []
        /// Without the positions in lists.
        var path: [String] = []

        /// The baseline counts only for what came from the stored value.
        fileprivate func part(_ key: String, stored: Value?, baseline: Draft?, examples: [Value], name: String?)
            -> Place
        {
            let part = understudy?.parts[key]
            let counts = self.baseline != nil && part?.wasUsed == false
            return Place(
                stored: stored, baseline: counts ? baseline : nil, understudy: counts ? part : nil,
                examples: ([stored].compactMap { $0 } + examples).filter { !$0.isNull },
                path: path + [name].compactMap { $0 })
        }
    }

    private static let exampleLimit: Int = 20

    let rules: CodingRules
    let links: Links

    /// `neighbours` are other documents of the collection.
    func value<Model: Encodable>(
        for draft: Draft, of _: Model.Type, replacing stored: Value?, among neighbours: [Value]
    ) throws -> Value {
        var place = Place(stored: stored, examples: [stored].compactMap { $0 } + neighbours)
        guard let stored, let type = Model.self as? any Decodable.Type else { return try value(for: draft, at: place) }
        if Equality.exact.holds(stored, draft.value) { return stored }
        // Only a document that does not decode by itself gets stand-ins, which a type that skips misfits would take for real.
        for understudy in [Understudy(nil, for: .misfits), Understudy(draft, for: .misfits)] where place.baseline == nil
        {
            (place.baseline, place.understudy) = (baseline(of: stored, as: type, understudy: understudy), understudy)
        }
        let revised = try value(for: draft, at: place)
        guard place.baseline != nil, !links.hasSaved, !Equality.exact.holds(revised, stored),
            let expected = baseline(of: draft.value, as: type),
            baseline(of: revised, as: type)?.fingerprint != expected.fingerprint,
            baseline(of: draft.value, as: type)?.fingerprint == expected.fingerprint, var members = stored.members
        else { return revised }
        // The type reads a field that it does not write, such as one under an old name, and that would win.
        for property in (place.understudy?.parts ?? [:]).keys where draft[property] == nil {
            members[name(of: property, in: draft, among: [stored])] = nil
        }
        return try value(for: draft, at: Place(stored: .object(members), examples: place.examples))
    }

    func baseline(of stored: Value, as type: any Decodable.Type, understudy: Understudy? = nil) -> Draft? {
        guard let model = try? ValueDecoder(stored, rules: rules, understudy: understudy).decode(type) as? any Encodable
        else { return nil }
        return try? rules.draft(of: model)
    }

    func value(for draft: Draft, at place: Place) throws -> Value {
        let isUnchanged = place.baseline?.fingerprint == draft.fingerprint
        // A document's own related documents are in no baseline.
        if let stored = place.stored, isUnchanged, !place.path.isEmpty, place.understudy?.isIdle == true {
            return stored
        }
        if draft.form == .object, place.stored?.isObject == true || place.baseline == nil {
            return try keeping(place.stored, over: object(for: draft, at: place))
        }
        if draft.isList, place.stored?.isList == true {
            return try keeping(place.stored, over: list(for: draft, at: place))
        }
        if let stored = place.stored, isUnchanged { return stored }
        let fresh = Place(examples: place.examples, path: place.path)
        guard draft.form != .object else { return try object(for: draft, at: fresh) }
        guard !draft.isList else { return try list(for: draft, at: fresh) }
        if let stored = place.stored, draft.isSameScalar(as: stored, rules: rules) { return stored }
        let hasNone = draft.form == .uuid && place.examples.isEmpty
        return draft.spelled(
            like: hasNone ? try links.keyExamples(for: place.path) : place.examples, replacing: place.stored)
    }

    /// What is moved keeps its text only if it is the stored value itself.
    private func keeping(_ stored: Value?, over new: Value) -> Value {
        stored.flatMap { Equality.exact.holds($0, new) ? $0 : nil } ?? new
    }

    // MARK: Objects

    /// The name that the nearest object has for it, so that no field is stored twice.
    private func name(of property: String, in draft: Draft, among objects: [Value]) -> Bytes {
        guard draft.convertsNames else { return Bytes(property) }
        let names = objects.lazy.compactMap(\.members).compactMap { members in
            rules.position(of: property, in: members, converts: true).map { members[$0].name }
        }
        return names.first ?? Bytes(rules.snakeName(for: property))
    }

    private func object(for draft: Draft, at place: Place) throws -> Value {
        let (stored, examples) = (place.stored?.members ?? Members(), place.examples.compactMap(\.members))
        let objects = examples.map(Value.object)
        // With no baseline, an inner member that the draft lacks may be a dictionary's, or another case of an enum.
        var members = place.baseline != nil || place.path.isEmpty ? stored : Members()
        for property in (place.baseline?.parts.map(\.property) ?? []) + draft.nilProperties where draft[property] == nil
        {
            let name = name(of: property, in: draft, among: objects)
            let wasValue = place.baseline.map { $0[property] != nil } ?? (stored[name]?.isNull == false)
            if wasValue, links.alias(at: place.path + [name.string]) == nil { members[name] = nil }
        }
        func declares(_ field: Bytes) -> Bool {
            (draft.parts.map(\.property) + draft.nilProperties).contains {
                name(of: $0, in: draft, among: objects) == field
            }
        }
        for property in draft.nilProperties where place.path.isEmpty {
            let alias = name(of: property, in: draft, among: objects).string
            guard links.included.contains(where: { $0.alias == alias }), let field = links.alias(at: [alias]),
                !declares(field),
                let reference = stored[field], !reference.isList, try links.resolves(reference, at: [field.string])
            else { continue }
            (members[field], links.hasSaved) = (.null, true)
        }
        for part in draft.parts {
            let name = name(of: part.property, in: draft, among: objects)
            func inner(_ name: Bytes) -> Place {
                place.part(
                    part.property, stored: stored[name], baseline: place.baseline?[part.property],
                    examples: examples.compactMap { $0[name] }, name: name.string)
            }
            let own = inner(name)
            if let field = links.alias(at: own.path) {
                // A model that has the reference too is believed in that, unless it is new and has left that nil.
                let hasReference = draft.parts.contains {
                    self.name(of: $0.property, in: draft, among: objects) == field
                }
                guard place.stored == nil ? !hasReference : !declares(field) else { continue }
                guard let references = try references(to: part, at: inner(field)) else { continue }
                members[field] = try keepingDangling(
                    of: stored[field], at: place.path + [field.string], among: references)
            } else if let references = try references(to: part, at: own) {
                members[name] = references
            } else if own.stored != nil || own.baseline?.fingerprint != part.fingerprint {
                members[name] = try value(for: part, at: own)
            }
        }
        return .object(members)
    }

    // MARK: Lists

    private func list(for draft: Draft, at place: Place) throws -> Value {
        let stored = place.stored?.elements ?? []
        let examples = Array(place.examples.lazy.flatMap { $0.elements ?? [] }.prefix(Self.exampleLimit))
        let match = ListMatch(draft, baseline: place.baseline, stored: stored)
        // A set keeps the order that it is stored in, and a dictionary's value goes where its key does.
        let ranks = draft.parts.indices.map {
            draft.form == .list ? $0 : match.sources[draft.form == .pairs ? $0 & ~1 : $0] ?? .max
        }
        var elements = try draft.parts.indices.sorted { ranks[$0] < ranks[$1] }.map { index in
            let source = match.sources[index]
            let inner = place.part(
                source.map { String($0) } ?? "", stored: source.map { stored[$0] },
                baseline: source.flatMap { match.baselines[$0] }, examples: examples, name: nil)
            return try value(for: draft.parts[index], at: inner)
        }
        for position in match.unread where draft.form != .pairs {
            elements.insert(stored[position], at: min(position, elements.count))
        }
        return .list(elements)
    }

    // MARK: References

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
    private func references(to draft: Draft, at place: Place) throws -> Value? {
        let documents = draft.isList ? draft.parts : [draft]
        let examples = Array(place.examples.lazy.flatMap(\.asList).prefix(Self.exampleLimit))
        guard documents.allSatisfy({ $0.form == .object }),
            let field = try links.keyField(at: place.path, examples: examples)
        else {
            return nil
        }
        links.hasSaved = true
        let (stored, key) = (place.stored?.asList ?? [], Bytes(field))
        var known = ValueSet(.loose)
        let earlier = stored.filter { known.insert($0.referencedKey(member: [key])).isNew }
        let references = try documents.map { document in
            guard let own = document.parts.first(where: { $0.field == field }), !own.value.isNull else {
                throw Diagnostic(
                    "the related document in `\(Names.path(place.path))` has no \(field)", hint: "save that one first")
            }
            if let position = known.position(of: own.value) { return earlier[position] }
            guard let pattern = examples.first?.unwrapped.members else {
                return try value(for: own, at: Place(examples: examples, path: place.path))
            }
            let copy = try object(for: document, at: Place(examples: examples, path: place.path))
            return .object(Members(pattern.compactMap { name, _ in copy.member(name).map { (name, $0) } }))
        }
        return draft.isList ? .list(references) : references[0]
    }
}
