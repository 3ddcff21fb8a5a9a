import DocBase
import DocCore

/// Works out what to store for a model, so that only what the app has changed is written.
///
/// The stored document is decoded and encoded again. That *baseline* is what the model was, in the same spelling as
/// what it is now. Where the two agree the stored value stays, and so does all that the type never asks for.
struct ThreeWayMerge {
    /// One place in a document.
    struct Place {
        var stored: Value?
        var baseline: Draft?
        /// Says which parts the type has read, and for which of them there was nothing to read.
        var decodingFallback: DecodingFallback?
        /// The stored values at such places, for their spelling.
        var examples: [Value] = []
        /// Without the positions in lists.
        var path: [String] = []
        fileprivate var remedies: Remedies?

        init(stored: Value? = nil, examples: [Value], path: [String] = []) {
            self.stored = stored
            self.examples = examples
            self.path = path
        }

        /// The baseline counts only for what came from the stored value.
        fileprivate func part(_ key: String, stored: Value?, baseline: Draft?, examples: [Value], name: String?)
            -> Place
        {
            var part = Place(
                stored: stored,
                examples: Array(([stored].compactMap { $0 } + examples).filter { !$0.isNull }.prefix(exampleLimit)),
                path: path + [name].compactMap { $0 })
            part.remedies = remedies
            if self.baseline != nil, let own = decodingFallback?.parts[key], !own.wasUsed {
                (part.baseline, part.decodingFallback) = (baseline, own)
            }
            return part
        }

        /// The first elements of the examples. `opening` gives those of one.
        func exampleElements(opening: (Value) -> [Value]?) -> [Value] {
            var elements: [Value] = []
            for example in examples where elements.count < exampleLimit {
                elements += opening(example)?.prefix(exampleLimit - elements.count) ?? []
            }
            return elements
        }

        func isUnchanged(_ property: String, in draft: Draft) -> Bool {
            baseline != nil && decodingFallback?.parts[property]?.isIdle != false
                && baseline?[property]?.fingerprint == draft[property]?.fingerprint
        }
    }

    /// What more is done, if the changes alone would not be read back as the model.
    fileprivate final class Remedies {
        /// The paths of the fields that the type reads and does not write. One under an old name may win over the new.
        var unwritten: Set<[String]> = []
        var dropped: Set<[String]> = []
    }

    private static let exampleLimit: Int = 20

    let rules: CodingRules
    let links: Links

    /// `neighbours` are other documents of the collection, and `loaded` is the stored one with its related documents. `defaults`
    /// stand in for what is not stored.
    func value<Model: Encodable>(
        for draft: Draft, of _: Model.Type, replacing stored: Value?, loaded: Value? = nil, defaults: Draft? = nil,
        among neighbours: [Value]
    ) throws -> Value {
        var place = Place(stored: stored, examples: [stored].compactMap { $0 } + neighbours)
        guard let stored, let type = Model.self as? any Decodable.Type else { return try value(for: draft, at: place) }
        if Equality.exact.holds(stored, draft.value) { return stored }
        links.hasSaved = links.hasSaved || loaded != nil
        // Only a document that does not decode by itself gets stand-ins, which a type that skips misfits would take for real.
        for decodingFallback in [
            DecodingFallback(defaults, for: defaults == nil ? .misfits : .defaults),
            DecodingFallback(draft, for: .misfits),
        ]
        where place.baseline == nil {
            place.baseline = baseline(of: loaded ?? stored, as: type, decodingFallback: decodingFallback)
            place.decodingFallback = decodingFallback
        }
        let revised = try value(for: draft, at: place)
        guard let earlier = place.baseline, earlier.fingerprint != draft.fingerprint,
            let expected = baseline(of: draft.value, as: type)
        else { return revised }
        let related = Members(draft.parts.filter(links.holdsRelatedDocuments).map { (Bytes($0.field), $0.value) })
        func isReadBack(_ value: Value) -> Bool {
            let whole = related.isEmpty ? value : .object((value.members ?? Members()).merging(related))
            guard let read = baseline(of: whole, as: type) else { return links.hasSaved }
            guard read.fingerprint != expected.fingerprint, let again = baseline(of: draft.value, as: type) else {
                return true
            }
            // What a type makes up as it decodes is never read back.
            guard read.form == .object, expected.form == .object else {
                return again.fingerprint != expected.fingerprint
            }
            return (read.parts + expected.parts).map(\.property).allSatisfy { property in
                [read, again].map { $0[property]?.fingerprint == expected[property]?.fingerprint } != [false, true]
            }
        }
        return try isReadBack(revised) ? revised : remedy(draft, at: place, until: isReadBack)
    }

    /// For a migration, where the stored document is of another type.
    func value(for draft: Draft, replacing stored: Value, readAs type: any Decodable.Type) throws -> Value {
        var place = Place(stored: stored, examples: [stored])
        place.decodingFallback = DecodingFallback(nil, for: .misfits)
        place.baseline = baseline(of: stored, as: type, decodingFallback: place.decodingFallback)
        return try value(for: draft, at: place)
    }

    private func remedy(_ draft: Draft, at place: Place, until isReadBack: (Value) -> Bool) throws -> Value {
        var place = place
        let remedies = Remedies()
        place.remedies = remedies
        var best = try value(for: draft, at: place)
        guard !isReadBack(best) else { return best }
        remedies.dropped = remedies.unwritten
        best = try value(for: draft, at: place)
        guard isReadBack(best) else { return try value(for: draft, at: Place(stored: best, examples: place.examples)) }
        for path in remedies.unwritten.sorted(by: { $0.lexicographicallyPrecedes($1) }) {
            remedies.dropped.remove(path)
            let milder = try value(for: draft, at: place)
            if isReadBack(milder) { best = milder } else { remedies.dropped.insert(path) }
        }
        return best
    }

    func baseline(of stored: Value, as type: any Decodable.Type, decodingFallback: DecodingFallback? = nil) -> Draft? {
        guard
            let model = try? ValueDecoder(stored, rules: rules, decodingFallback: decodingFallback).decode(type)
                as? any Encodable
        else { return nil }
        return try? rules.draft(of: model)
    }

    func value(for draft: Draft, at place: Place) throws -> Value {
        let isUnchanged = place.baseline?.fingerprint == draft.fingerprint
        if let stored = place.stored, isUnchanged, !draft.holdsObjects, place.decodingFallback?.isIdle == true {
            return stored
        }
        if isAnotherEntity(draft, at: place) {
            return try object(for: draft, at: Place(examples: place.examples, path: place.path))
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
    func name(of property: String, in draft: Draft, among objects: [Value]) -> Bytes {
        guard draft.convertsNames else { return Bytes(property) }
        let names = objects.lazy.compactMap(\.members).compactMap { members in
            rules.position(of: property, in: members, converts: true).map { members[$0].name }
        }
        return names.first ?? Bytes(rules.snakeName(for: property))
    }

    private func object(for draft: Draft, at place: Place) throws -> Value {
        let (stored, examples) = (place.stored?.members ?? Members(), place.examples.compactMap(\.members))
        let objects = examples.map(Value.object)
        let aliases = findAliases(in: draft, at: place)
        let gone = fieldsGone(from: stored, in: draft, at: place, except: Set(aliases.keys))
        var members = gone.isEmpty ? stored : Members(distinct: stored.filter { !gone.contains($0.name) })
        for property in draft.nilProperties {
            if let use = aliases[property] { try store(alias: property, use, of: draft, at: place, in: &members) }
        }
        for part in draft.parts {
            if let use = aliases[part.property] {
                try store(alias: part.property, use, of: draft, at: place, in: &members)
                continue
            }
            let name = name(of: part.property, in: draft, among: objects)
            let own = place.part(
                part.property, stored: stored[name], baseline: place.baseline?[part.property],
                examples: examples.compactMap { $0[name] }, name: name.string)
            // An object that has not changed may still be stored in an older form.
            if place.isUnchanged(part.property, in: draft), own.baseline != nil,
                links.holdsRelatedDocuments(part) || (own.stored != nil && !part.holdsObjects)
            {
                continue
            }
            guard !isMadeUp(part, at: place) else { continue }
            members[name] = try references(to: part, at: own) ?? value(for: part, at: own)
        }
        return .object(members)
    }

    /// Whether an inner object has another id than the stored one, whose unknown fields are then not its own.
    private func isAnotherEntity(_ draft: Draft, at place: Place) -> Bool {
        guard !place.path.isEmpty, let own = draft["id"], let earlier = place.baseline?["id"],
            let stored = place.stored?["id"]
        else { return false }
        return own.fingerprint != earlier.fingerprint && Equality.loose.holds(earlier.value, stored)
    }

    /// Whether it is such as `let id = UUID()`, which is never read, and is another each time.
    private func isMadeUp(_ part: Draft, at place: Place) -> Bool {
        guard part.property == "id", part.form == .uuid, let earlier = place.baseline?["id"] else { return false }
        return place.decodingFallback?.parts["id"] == nil
            && !Equality.loose.holds(earlier.value, place.stored?["id"] ?? .null)
    }

    /// The stored members that the model no longer has.
    private func fieldsGone(from stored: Members, in draft: Draft, at place: Place, except aliases: Set<String>)
        -> Set<Bytes>
    {
        guard !stored.isEmpty else { return [] }
        func names(of property: String) -> [Bytes] {
            guard draft.convertsNames else { return [Bytes(property)] }
            return stored.map(\.name).filter { rules.isName($0, of: property, converts: true) }
        }
        let nils = draft.nilProperties.filter { !aliases.contains($0) }
        guard let baseline = place.baseline else {
            // An inner member that the type has a key for may be a dictionary's, or another case of an enum.
            let declared = Set((draft.parts.map(\.property) + draft.nilProperties).flatMap(names))
            let others = stored.map(\.name).filter {
                !place.path.isEmpty && !declared.contains($0)
                    && rules.hasKey(for: $0.string, among: draft.keyTypes, converts: draft.convertsNames)
            }
            return Set(others + nils.flatMap(names).filter { stored[$0]?.isNull == false })
        }
        // The baseline lacks what did not decode, and what only a subclass has.
        let unread = nils.filter { place.decodingFallback?.parts[$0]?.wasUsed != false }.flatMap(names)
        var gone = baseline.parts.map(\.property).filter { draft[$0] == nil && !aliases.contains($0) }
        for (property, reading) in place.decodingFallback?.parts ?? [:]
        where draft[property] == nil && baseline[property] == nil {
            guard let value = names(of: property).lazy.compactMap({ stored[$0] }).first else { continue }
            // An object of which the type reads only some members holds more than it has taken over.
            let isReadWhole = reading.keyTypes.isEmpty || value.members?.count ?? 0 <= reading.parts.count
            place.remedies?.unwritten.insert(place.path + [property])
            if (!value.isNull && !reading.hasFailed && isReadWhole && !aliases.contains(property))
                || place.remedies?.dropped.contains(place.path + [property]) == true
            {
                gone.append(property)
            }
        }
        return Set(gone.flatMap(names) + unread.filter { stored[$0]?.isNull == false })
    }

    // MARK: Lists

    private func list(for draft: Draft, at place: Place) throws -> Value {
        let stored = place.stored?.elements ?? []
        let examples = place.exampleElements(opening: \.elements)
        let echoes = stored.indices.map { position in
            place.baseline == nil
                ? nil : place.decodingFallback?.parts[String(position)]?.model.flatMap { try? rules.draft(of: $0) }
        }
        let match = ListMatch(draft, baseline: place.baseline, stored: stored, echoes: echoes)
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
        warnOfLostFields(in: stored, by: match, of: draft, at: place)
        for position in match.unread {
            elements.insert(stored[position], at: min(position, elements.count))
        }
        return .list(elements)
    }

    /// An element with no id that has changed in every field cannot be told from a new one.
    private func warnOfLostFields(in stored: [Value], by match: ListMatch, of draft: Draft, at place: Place) {
        guard place.remedies == nil,
            zip(match.sources, draft.parts).contains(where: { $0 == nil && $1.form == .object })
        else { return }
        let kept = Set(match.sources.compactMap { $0 })
        let lost = match.baselines.filter { !kept.contains($0.key) && $0.value.wayToID == nil }.flatMap {
            position, baseline in
            (stored[position].members ?? Members()).map(\.name).filter { name in
                !(baseline.parts.map(\.property) + baseline.nilProperties).contains {
                    rules.isName(name, of: $0, converts: baseline.convertsNames)
                }
            }
        }
        guard !lost.isEmpty else { return }
        let names = Set(lost.map { "`\($0.string)`" }).sorted().listed()
        rules.onWarning?(
            StoreError(
                Diagnostic(
                    "an element of \(place.path.isEmpty ? "the list" : "`\(place.path.joined(separator: "."))`") has been replaced, and its \(names) went with it",
                    hint: "give the elements an `id`, so that a changed one is known", kind: .warning)))
    }
}
