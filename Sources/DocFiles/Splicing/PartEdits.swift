import DocBase
import DocCore
import DocSource

/// The edits of some parts of one document, which may lie in one another.
package struct PartEdits {
    private var splices: [Splice] = []
    private var removed: [Extent] = []

    package init() {}

    /// The splices are of the part's own text.
    package mutating func edit(_ part: Part, by own: [Splice]) {
        splices += own.ordered.map { Splice($0.range, $0.bytes.copied()).shifted(by: part.extent.start) }
    }

    package mutating func remove(_ part: Part) {
        removed += part.hidden + [part.extent]
    }

    /// As edits of a text in which the document starts at `origin`. What lies in a value that goes, goes with it.
    package func splices(in reader: ByteReader, origin: Int = 0) throws -> [Splice] {
        var end = 0
        let outermost = removed.sorted { $0.start < $1.start }.filter { extent in
            defer { end = max(end, extent.end) }
            return extent.start >= end
        }
        let removals = try EntryRemoval.splices(removing: outermost.map { $0.shifted(by: origin) }, in: reader)
        var result: [Splice] = []
        for splice in (splices.map { $0.shifted(by: origin) } + removals.ordered).sorted(by: {
            ($0.range.lowerBound, $0.range.upperBound) < ($1.range.lowerBound, $1.range.upperBound)
        }) {
            guard let last = result.last, splice.range.lowerBound < last.range.upperBound else {
                result.append(splice)
                continue
            }
            guard last.bytes.isEmpty, splice.range.upperBound <= last.range.upperBound else {
                throw Diagnostic(
                    "the write replaces a value, and also changes another that lies inside it",
                    hint: "pick one of the two with `where`, or make two statements of it")
            }
        }
        return result
    }
}

extension Revision {
    /// The edits of a stored value's text, which lies inside `depth` brackets. There are none if it stays as it is.
    func splices(in text: Bytes, depth: Int, layout: DocumentEditor.LazyLayout) throws -> [Splice] {
        switch self {
        case .renaming(let renaming): return try renaming.splices(in: text)
        case .value(let value):
            return try DocumentEditor.splices(of: text, becoming: value, depth: depth, layout: layout)
        case .orderedValue(let value):
            let splices = try DocumentEditor.splices(of: text, becoming: value, depth: depth, layout: layout)
            let edited = splices.isEmpty ? text : text.applying(splices)
            return try MemberOrder.text(edited, orderedLike: value).map { [Splice(from: text, to: $0)] } ?? splices
        }
    }

    /// The same for a text that has no layout to keep.
    package func splices(inCompact text: Bytes) throws -> [Splice] {
        try (value.map(Revision.value) ?? self).splices(in: text, depth: 0) { .compact }
    }
}
