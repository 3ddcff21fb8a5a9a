import DocCore

/// A source as it reads after edits. Nothing is copied: it is a list of pieces of the original and of new bytes.
package final class SplicedContent: ByteContent {
    struct Piece {
        /// Nil for the original.
        let source: (any ByteContent)?
        let range: Range<Int>
    }

    /// A range of the original, and the range of the edited text that took its place.
    struct Difference {
        let old: Range<Int>
        let new: Range<Int>
    }

    let original: any ByteContent
    /// The original's pieces among them are in ascending order.
    let pieces: [Piece]
    /// Where each piece starts, and then the end.
    private let offsets: [Int]

    init(original: any ByteContent, pieces: [Piece]) {
        self.original = original
        self.pieces = pieces.filter { !$0.range.isEmpty }
        offsets = self.pieces.reduce(into: [0]) { $0.append($0[$0.count - 1] + $1.range.count) }
    }

    convenience init(unchanged original: any ByteContent) {
        self.init(original: original, pieces: [Piece(source: nil, range: 0..<original.count)])
    }

    convenience init(_ original: any ByteContent, without range: Range<Int>) {
        self.init(
            original: original,
            pieces: [0..<range.lowerBound, range.upperBound..<original.count].map { Piece(source: nil, range: $0) })
    }

    package var count: Int { offsets[pieces.count] }

    package func applying(_ splices: [Splice]) -> SplicedContent {
        let ordered = splices.ordered
        let buffer = ByteBuffer()
        for splice in ordered { buffer.append(splice.bytes) }
        let added = MemoryContent(buffer.bytes())
        var result: [Piece] = []
        var (offset, addedOffset) = (0, 0)
        for splice in ordered {
            forEachPiece(in: offset..<splice.range.lowerBound) { result.append($0) }
            result.append(Piece(source: added, range: addedOffset..<addedOffset + splice.bytes.count))
            addedOffset += splice.bytes.count
            offset = splice.range.upperBound
        }
        forEachPiece(in: offset..<count) { result.append($0) }
        return SplicedContent(original: original, pieces: result)
    }

    private func forEachPiece(in range: Range<Int>, _ visit: (Piece) throws -> Void) rethrows {
        var (index, above) = (0, pieces.count)
        while index + 1 < above {
            let middle = (index + above) / 2
            if offsets[middle] <= range.lowerBound { index = middle } else { above = middle }
        }
        while index < pieces.count, offsets[index] < range.upperBound {
            let part = range.clamped(to: offsets[index]..<offsets[index + 1])
            let start = pieces[index].range.lowerBound + part.lowerBound - offsets[index]
            try visit(Piece(source: pieces[index].source, range: start..<start + part.count))
            index += 1
        }
    }

    package func read(_ range: Range<Int>, into target: UnsafeMutablePointer<UInt8>) throws {
        var written = 0
        try forEachPiece(in: range) { piece in
            try (piece.source ?? original).read(piece.range, into: target + written)
            written += piece.range.count
        }
    }

    package func requireUnchanged() throws { try original.requireUnchanged() }

    package var hasGrown: Bool { original.hasGrown }

    var differences: [Difference] {
        var differences: [Difference] = []
        var (oldEnd, newEnd) = (0, 0)
        func note(oldStart: Int, newStart: Int) {
            guard oldStart > oldEnd || newStart > newEnd else { return }
            differences.append(Difference(old: oldEnd..<oldStart, new: newEnd..<newStart))
        }
        for (index, piece) in pieces.enumerated() where piece.source == nil {
            note(oldStart: piece.range.lowerBound, newStart: offsets[index])
            (oldEnd, newEnd) = (piece.range.upperBound, offsets[index + 1])
        }
        note(oldStart: original.count, newStart: count)
        return differences
    }

    /// Whether the edits, taken together, leave every byte as it was.
    func equalsOriginal() throws -> Bool {
        guard count == original.count else { return false }
        let differences = differences
        guard let first = differences.first, let last = differences.last else { return true }
        let keepsPlaces = differences.allSatisfy { $0.old == $0.new }
        for range in keepsPlaces ? differences.map(\.new) : [first.new.lowerBound..<last.new.upperBound] {
            for start in stride(from: range.lowerBound, to: range.upperBound, by: 1 << 16) {
                let block = start..<min(start + 1 << 16, range.upperBound)
                if try bytes(block) != original.bytes(block) { return false }
            }
        }
        return true
    }
}
