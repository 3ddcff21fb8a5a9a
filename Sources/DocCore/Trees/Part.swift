/// A value within a stored document, which knows where it lies. That is what lets a write follow `each`, `*` and `..`.
///
/// A *large* part has not been read. Its entries are streamed from the file, so a walk holds only the small ones that it is in.
package final class Part: TreeNode {
    /// The text that the large parts of one document lie in.
    package final class LargeText {
        fileprivate let text: JSONText
        /// Where the document starts, and the count of brackets around it.
        fileprivate let origin: Int
        fileprivate let depth: Int
        fileprivate let monitor: Monitor

        package init(_ text: JSONText, origin: Int, depth: Int, monitor: Monitor) {
            (self.text, self.origin, self.depth, self.monitor) = (text, origin, depth, monitor)
        }
    }

    private enum Content {
        case held(Bytes)
        /// A list has no outline.
        case large(LargeText, Outline?)
    }

    private struct Stop: Error {}

    /// Within the document.
    package let extent: Extent
    /// The list or object that it is in; nil for the document itself.
    package let holder: Part?
    /// Its name or index there. For the document, its name in a keyed collection.
    package let key: PathKey?
    /// The count of brackets around it, within the document.
    package let depth: Int
    /// The earlier members of the same name, which would come back if only this one went.
    package let hidden: [Extent]
    private let content: Content

    private init(_ content: Content, at extent: Extent, in holder: Part?, key: PathKey?, hidden: [Extent] = []) {
        (self.content, self.extent, self.holder, self.key, self.hidden) = (content, extent, holder, key, hidden)
        depth = holder.map { $0.depth + 1 } ?? 0
    }

    /// A whole document, whose text must not be borrowed.
    package convenience init(document: Bytes, name: Bytes?) {
        self.init(
            .held(document), at: Extent(lead: 0, start: 0, end: document.count), in: nil, key: name.map(PathKey.name))
    }

    /// A whole document that is one large object.
    package convenience init(document: LargeText, outline: Outline) {
        self.init(
            .large(document, outline), at: Extent(lead: 0, start: 0, end: outline.end - document.origin), in: nil,
            key: nil)
    }

    package var root: Part { holder?.root ?? self }
    /// The way to it from its document.
    package var path: [PathKey] { sequence(first: self, next: \.holder).dropLast().compactMap(\.key).reversed() }
    /// Nil for a large part.
    package var heldText: Bytes? { if case .held(let text) = content { text } else { nil } }

    package var isList: Bool {
        if case .large(_, let outline) = content { outline == nil } else { heldText?[0] == .openBracket }
    }

    package var isObject: Bool {
        if case .large(_, let outline) = content { outline != nil } else { heldText?[0] == .openBrace }
    }

    /// This reads a large part.
    package func text() throws -> Bytes {
        switch content {
        case .held(let text): text
        case .large(let large, _): try large.text.content.bytes(extent.shifted(by: large.origin).range)
        }
    }

    package func forEachEntry(_ filter: EntryFilter, _ visit: (PathKey, Part) throws -> Bool) throws -> Bool {
        if case .large(let large, let outline) = content, try outline?.hasRepeatedNames() != true {
            do {
                // This keeps the compiler from making a copy of `stream` for each caller's closure.
                try withoutActuallyEscaping(visit) { try stream(from: large, outline: outline, filter, $0) }
            } catch is Stop { return false }
            return true
        }
        guard isList || isObject, case let text = try text() else { return true }
        return try text.forEachEntry(filter) { key, own, hidden in
            let part = Part(
                .held(text.slice(own.range)), at: own.shifted(by: extent.start), in: self, key: key,
                hidden: hidden.map { $0.shifted(by: extent.start) })
            return try visit(key, part)
        }
    }

    private func stream(
        from large: LargeText, outline: Outline?, _ filter: EntryFilter, _ visit: (PathKey, Part) throws -> Bool
    ) throws {
        let container = Container.opened(
            by: isList ? .openBracket : .openBrace, at: large.origin + extent.start, inside: large.depth + depth)
        var index = -1
        func pass(_ content: Content, at place: Extent, name: Bytes?) throws {
            let key = name.map { PathKey.name($0.kept()) } ?? .index(index)
            guard try visit(key, Part(content, at: place.shifted(by: -large.origin), in: self, key: key)) else {
                throw Stop()
            }
        }
        _ = try large.text.walk(container, monitor: large.monitor) { chunk, position in
            index += 1
            let place = chunk.extents[position]
            let (name, token) = (outline == nil ? nil : chunk.name(of: place), chunk.bytes(place.range))
            if filter.admits(name: name, token: token) { try pass(.held(token.kept()), at: place, name: name) }
        } oversized: { chunk, start in
            index += 1
            let name = outline == nil ? nil : chunk.name(of: start)
            let inner =
                try chunk.bytes(start.start..<start.start + 1)[0] == .openBracket
                ? nil
                : outline?.outline(of: start)
                    ?? Outline(
                        of: .opened(by: .openBrace, at: start.start, inside: container.depth), in: large.text,
                        monitor: large.monitor, checkList: { _ in nil })
            let end =
                try inner?.end ?? name.flatMap { try outline?.member(named: $0)?.end }
                ?? large.text.end(ofValueAt: start.start, inside: container.depth, monitor: large.monitor)
            if case .named(let wanted) = filter, wanted != name { return end }
            try pass(.large(large, inner), at: Extent(lead: start.lead, start: start.start, end: end), name: name)
            return end
        }
    }
}
