import DocBase
import DocCore
import DocFiles
import DocSource
import DocSyntax

/// The documents that `edit` shows, and what the user's version of them comes to.
struct EditedDocuments {
    enum Form {
        case one
        case list
        /// An object of documents under their names.
        case named
    }

    /// What is to become of the documents.
    struct Changes {
        /// By position. Nil stands for a deletion.
        var revised: [Int: Value?] = [:]
        var added: [Arrival] = []
        var isReordered: Bool = false
    }

    let rows: [Row]
    let form: Form
    let key: LookupKey?
    let label: String
    /// They are values within documents.
    let areParts: Bool

    var text: Bytes {
        let output = ByteBuffer()
        let named = { Value.object(Members(rows.map { ($0.context?.name ?? .empty, $0.value) })) }
        JSONWriter(to: output, isIndented: true).write(
            form == .one ? rows[0].value : form == .list ? .list(rows.map(\.value)) : named())
        output.append(UInt8.lineFeed)
        return output.bytes()
    }

    func changes(to edited: Value) throws -> Changes {
        let new = try documents(in: edited)
        let sources = form == .one ? [0] : try sources(of: new)
        var changes = Changes()
        let kept = sources.compactMap { $0 }
        for position in Set(rows.indices).subtracting(kept) { changes.revised.updateValue(nil, forKey: position) }
        for (document, source) in zip(new, sources) {
            guard let source else {
                changes.added.append(document)
                continue
            }
            if !document.value.printsAs(rows[source].value) { changes.revised[source] = document.value }
        }
        changes.isReordered = kept != kept.sorted() || sources.drop { $0 != nil }.contains { $0 != nil }
        guard !areParts || changes.added.isEmpty else {
            throw Diagnostic(
                "these are values within documents, so \(changes.added[0].value.brief) has no place to go",
                hint: "to add to a list, edit the document that holds it")
        }
        return changes
    }

    private func documents(in edited: Value) throws -> [Arrival] {
        let repeated = edited.rawContainer.flatMap(Self.repeatedName)
        if let repeated, !rows.contains(where: { $0.value.rawContainer.flatMap(Self.repeatedName) == repeated }) {
            throw Diagnostic("an object in the text has two members called \(Value.string(repeated).brief)")
        }
        switch form {
        case .one: return [Arrival(value: edited)]
        case .list: if let elements = edited.elements { return elements.map { Arrival(value: $0) } }
        case .named: if let members = edited.members { return members.map { Arrival(value: $1, name: $0) } }
        }
        throw Diagnostic("the text was \(form == .list ? "a list" : "an object"), and now it is \(edited.described)")
    }

    /// The first name that an object at any depth has twice, so that one of the user's values would be lost.
    private static func repeatedName(in text: Bytes) -> Bytes? {
        var (pending, found) = ([Part(document: text, name: nil)], Bytes?.none)
        while found == nil, let part = pending.popLast() {
            _ = try? part.forEachEntry(.all) { key, entry in
                if !entry.hidden.isEmpty { found = key.name }
                if entry.isList || entry.isObject { pending.append(entry) }
                return found == nil
            }
        }
        return found
    }

    /// What tells a document from the others; nil if nothing does.
    func identity(of value: Value, name: Bytes?) -> Bytes? {
        form == .named ? name : (areParts ? value["id"] : key?.value(in: value))?.json
    }

    /// For each new document, the position of the old one that it is.
    private func sources(of new: [Arrival]) throws -> [Int?] {
        // A value within a document can go nowhere else, so the text says what is to be at each place.
        if areParts, new.count == rows.count { return Array(rows.indices) }
        var sources = [Int?](repeating: nil, count: new.count)
        var free = Set(rows.indices)
        func pair(_ index: Int, with source: Int) { sources[index] = free.remove(source) }
        func pair(by trait: (Value, Bytes?) -> Bytes?) {
            var waiting: [Bytes: ArraySlice<Int>] = [:]
            for position in free.sorted() {
                guard let own = trait(rows[position].value, rows[position].context?.name) else { continue }
                waiting[own, default: []].append(position)
            }
            for index in new.indices where sources[index] == nil {
                if let source = trait(new[index].value, new[index].name).flatMap({ waiting[$0]?.popFirst() }) {
                    pair(index, with: source)
                }
            }
        }
        if form == .named {
            pair(by: identity)
            return sources
        }
        let (before, after) = (rows.map(\.value.json), new.map(\.value.json))
        let hunks = try TextDiff(from: before, to: after).hunks
        let (gone, come) = (Set(hunks.flatMap(\.old)), Set(hunks.flatMap(\.new)))
        for (index, source) in zip(
            new.indices.filter { !come.contains($0) }, rows.indices.filter { !gone.contains($0) })
        {
            pair(index, with: source)
        }
        if areParts {
            for hunk in hunks where hunk.new.isEmpty { try requireClearPlace(of: hunk.old, among: before) }
        } else {
            pair { value, _ in value.json }
            pair(by: identity)
            // A document that differs in nothing but its key has got a new one. With more changes it is another document.
            let keyName = Bytes(key?.member.first ?? "")
            pair { value, _ in
                guard let members = value.members, members[keyName] != nil, members.count > 1 else { return nil }
                return Value.object(Members(distinct: members.filter { $0.name != keyName })).json
            }
        }
        for hunk in hunks {
            let old = hunk.old.filter {
                free.contains($0) && (areParts || identity(of: rows[$0].value, name: nil) == nil)
            }
            let open = hunk.new.filter { sources[$0] == nil }
            for (one, other) in Self.likeliestPairs(old.map { before[$0] }, open.map { after[$0] }) {
                pair(open[other], with: old[one])
            }
        }
        return sources
    }

    /// Where equal values follow one another, the text does not say which of them the user has deleted.
    private func requireClearPlace(of deleted: Range<Int>, among texts: [Bytes]) throws {
        func holder(_ position: Int) -> [Int] {
            [rows[position].place.ordinal, rows[position].context?.part?.holder?.extent.start ?? -1]
        }
        for (inside, outside) in [
            (deleted.upperBound - 1, deleted.lowerBound - 1), (deleted.lowerBound, deleted.upperBound),
        ]
        where texts.indices.contains(outside) && texts[inside] == texts[outside] && holder(inside) != holder(outside) {
            throw Diagnostic(
                "\(rows[inside].value.brief) is there more than once, so it is not clear which one has been deleted",
                hint: "edit the documents that hold these values")
        }
    }

    /// Pairs each of the shorter list's texts, in order, with the one that shares most of its start and end.
    private static func likeliestPairs(_ old: [Bytes], _ new: [Bytes]) -> [(Int, Int)] {
        guard old.count >= new.count else { return likeliestPairs(new, old).map { ($1, $0) } }
        var next = 0
        return new.indices.map { index in
            func likeness(_ position: Int) -> Int {
                zip(old[position], new[index]).prefix { $0 == $1 }.count { _ in true }
                    + zip(old[position].reversed(), new[index].reversed()).prefix { $0 == $1 }.count { _ in true }
            }
            let best = (next...old.count - (new.count - index)).prefix(100).max { likeness($0) < likeness($1) } ?? next
            next = best + 1
            return (best, index)
        }
    }
}

extension Value {
    func printsAs(_ other: Value) -> Bool { json == other.json }

    /// The stored value with the changes that lead from `shown` to this one. What the user has left alone stays
    /// the stored value itself, with the type that its source gave it.
    func applied(to stored: Value, shown: Value) -> Value {
        guard !printsAs(shown) else { return stored }
        guard let own = members, let before = shown.members, let current = stored.members else { return self }
        let revised = own.compactMap { name, value -> Members.Element? in
            guard let earlier = before[name] else { return (name, value) }
            guard let now = current[name] else { return value.printsAs(earlier) ? nil : (name, value) }
            return (name, value.applied(to: now, shown: earlier))
        }
        return .object(Members(distinct: revised + current.filter { before[$0.name] == nil && own[$0.name] == nil }))
    }
}
