import DocCore

/// Turns a stored value's text into the text of another value, changing as few bytes as it can.
struct DocumentEditor {
    private let document: Bytes
    private let reader: ByteReader
    private let outerLayout: LazyLayout
    private let outerDepth: Int
    /// The objects and lists that the edit has gone into, from the outside in.
    private var containers: [Bytes] = []
    private var splices: [Splice] = []

    /// Most edits need no layout, so it is worked out on demand.
    typealias LazyLayout = () throws -> Layout

    /// The edited text, or nil if the value is the same. The document lies inside `depth` brackets.
    static func rewrite(_ document: Bytes, as value: Value, depth: Int, layout: LazyLayout) throws -> Bytes? {
        let splices = try splices(of: document, becoming: value, depth: depth, layout: layout)
        return splices.isEmpty ? nil : document.applying(splices)
    }

    static func splices(of document: Bytes, becoming value: Value, depth: Int, layout: LazyLayout) throws -> [Splice] {
        let splices = try withoutActuallyEscaping(layout) { layout in
            var editor = DocumentEditor(
                document: document, reader: ByteReader(document), outerLayout: layout, outerDepth: depth)
            try editor.reconcile(document, with: value)
            return editor.splices
        }
        try Limits.requireRoom(forText: splices.reduce(0) { $0 + $1.bytes.count })
        return splices
    }

    /// Of an entry of the innermost container.
    private var depth: Int { outerDepth + containers.count }

    /// Of an entry of the last of those containers.
    private func layout(inside containers: ArraySlice<Bytes>) throws -> Layout {
        try containers.reduce(outerLayout()) { try $0.adopting($1).nested }
    }

    private mutating func reconcile(_ token: Bytes, with value: Value) throws {
        let old = Value(token: token)
        if let text = value.rawContainer, text.isSameSpan(as: token) { return }
        if old.isObject, let members = value.members {
            containers.append(token)
            try reconcile(object: token, with: members)
            containers.removeLast()
        } else if old.isList, let elements = value.elements {
            containers.append(token)
            try reconcile(list: token, with: elements)
            containers.removeLast()
        } else if !Equality.exact.holds(old, value) {
            let start = document.offset(of: token)
            let text =
                value.isList || value.isObject
                ? try Formatter(layout(inside: containers[...])).format(value, depth: depth) : value.json
            splices.append(Splice(start..<start + token.count, text))
        }
    }

    /// Members that stay keep their places, and new ones go last.
    private mutating func reconcile(object: Bytes, with members: Members) throws {
        let origin = document.offset(of: object)
        var tokens = [Bytes?](repeating: nil, count: members.count)
        var removed: [Extent] = []
        var cursor = EntryCursor(object)
        var last: Extent?
        while cursor.advance() {
            let extent = cursor.extent.shifted(by: origin)
            if let position = members.position(of: cursor.name) {
                tokens[position] = cursor.token
            } else {
                removed.append(extent)
            }
            last = extent
        }
        for (member, token) in zip(members, tokens) {
            if let token { try reconcile(token, with: member.value) }
        }
        let added = zip(members, tokens).filter { $1 == nil }.map(\.0)
        guard !added.isEmpty || !removed.isEmpty else { return }
        let appender = try appender(to: object, last: last)
        let entries = try added.map {
            appender.member(named: $0.name, text: try appender.format($0.value, likeLast: false))
        }
        splices += try appender.splices(removing: removed, appending: entries)
    }

    private mutating func reconcile(list: Bytes, with elements: [Value]) throws {
        let origin = document.offset(of: list)
        var extents: [Extent] = []
        var cursor = EntryCursor(list)
        while cursor.advance() { extents.append(cursor.extent.shifted(by: origin)) }
        if let removed = elementsLeftOut(of: extents, in: elements) {
            let appender = try appender(to: list, last: extents.last)
            splices += try appender.splices(removing: removed, appending: [])
            return
        }
        let origins = ElementOrigins(of: elements, among: extents.map { Value(token: document.slice($0.range)) })
        let (sources, kept) = (origins.sources, origins.sources.compactMap { $0 })
        let moved = Set(kept)
        var knownAppender: EntryAppender?
        func listAppender() throws -> EntryAppender {
            let made = try knownAppender ?? appender(to: list, last: extents.last)
            knownAppender = made
            return made
        }
        func text(at index: Int) throws -> Bytes {
            guard let old = sources[index].map({ document.slice(extents[$0].range) }) else {
                return try listAppender().format(elements[index])
            }
            guard origins.edited.contains(index) else { return old }
            return try Self.rewrite(old, as: elements[index], depth: depth) { try layout(inside: containers[...]) }
                ?? old
        }
        // With nothing but insertions, or removals and then new elements at the end, the old ones stay with their comments.
        let hasShifted = kept.count == elements.count || kept.last.map { $0 >= kept.count } == true
        let onlyAppends = hasShifted && !sources.prefix(kept.count).contains(nil)
        if zip(kept, kept.dropFirst()).allSatisfy(<), kept.count == extents.count || onlyAppends {
            for (index, source) in zip(sources.indices.filter { sources[$0] != nil }, kept)
            where origins.edited.contains(index) {
                let old = document.slice(extents[source].range)
                try reconcile(old, with: elements[index])
            }
            var (next, entries) = (0, [Bytes]())
            for index in sources.indices {
                if sources[index] != nil {
                    next += 1
                } else if next < kept.count {
                    splices.append(try listAppender().splice(inserting: text(at: index), before: extents[next]))
                } else {
                    entries.append(try text(at: index))
                }
            }
            let removed = extents.indices.filter { !moved.contains($0) }.map { extents[$0] }
            guard !entries.isEmpty || !removed.isEmpty else { return }
            splices += try listAppender().splices(removing: removed, appending: entries)
            return
        }
        for index in sources.indices.prefix(extents.count)
        where sources[index] != index || origins.edited.contains(index) {
            let range = extents[index].range
            if sources[index] != index, sources[index] != nil || moved.contains(index) {
                splices.append(Splice(range, try text(at: index)))
            } else {
                try reconcile(
                    document.slice(range), with: elements[index])
            }
        }
        guard elements.count != extents.count else { return }
        let entries = try elements.indices.dropFirst(extents.count).map(text)
        splices += try listAppender().splices(
            removing: Array(extents.dropFirst(elements.count)), appending: entries)
    }

    /// The old elements to remove, if that alone gives the new list.
    private func elementsLeftOut(of extents: [Extent], in elements: [Value]) -> [Extent]? {
        guard elements.count < extents.count else { return nil }
        let old = extents.map { Value(token: document.slice($0.range)) }
        return ListAlignment.positions(of: elements, within: old).map(Set.init).map { kept in
            extents.indices.filter { !kept.contains($0) }.map { extents[$0] }
        }
    }

    /// `text` is the innermost container.
    private func appender(to text: Bytes, last: Extent?) throws -> EntryAppender {
        let layout = try layout(inside: containers.dropLast()).adopting(text)
        guard depth <= Limits.dataNesting else { throw Limits.tooDeep() }
        let container = Container.opened(by: text[0], at: document.offset(of: text), inside: depth - 1)
        return try EntryAppender(to: container, last: last, in: reader, layout: layout)
    }
}
