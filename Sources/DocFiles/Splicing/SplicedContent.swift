import DocCore

/// A source as it reads after edits. Nothing is copied: it is a list of pieces of the original and of new bytes.
package final class SplicedContent: ByteContent {
    package struct Piece {
        /// Nil for the original.
        package let source: (any ByteContent)?
        package let range: Range<Int>
    }

    /// A range of the original, and the range of the edited text that took its place.
    package struct Difference {
        package let old: Range<Int>
        package let new: Range<Int>
    }

    /// Pieces in 20 bytes each, as an edit of every document makes millions.
    struct Pieces: RandomAccessCollection {
        /// Nil for the original.
        fileprivate private(set) var sources: [(any ByteContent)?] = [nil]
        fileprivate private(set) var sourceNumbers: [UInt32] = []
        private var starts: [Int] = []
        /// Where each piece starts in the edited text, and then the end.
        fileprivate private(set) var offsets: [Int] = [0]
        private var numbers: [ObjectIdentifier: UInt32] = [:]

        init(_ pieces: [Piece] = [], capacity: Int = 0) {
            sourceNumbers.reserveCapacity(capacity)
            starts.reserveCapacity(capacity)
            offsets.reserveCapacity(capacity + 1)
            for piece in pieces { append(piece) }
        }

        var startIndex: Int { 0 }
        var endIndex: Int { starts.count }

        subscript(index: Int) -> Piece {
            Piece(
                source: sources[Int(sourceNumbers[index])],
                range: starts[index]..<starts[index] + offsets[index + 1] - offsets[index])
        }

        mutating func append(_ piece: Piece) {
            guard !piece.range.isEmpty else { return }
            if let source = piece.source, numbers[ObjectIdentifier(source)] == nil {
                numbers[ObjectIdentifier(source)] = UInt32(sources.count)
                sources.append(source)
            }
            sourceNumbers.append(piece.source.flatMap { numbers[ObjectIdentifier($0)] } ?? 0)
            offsets.append(offsets[starts.count] + piece.range.count)
            starts.append(piece.range.lowerBound)
        }
    }

    let original: any ByteContent
    /// The original's pieces among them are in ascending order.
    let pieces: Pieces

    init(original: any ByteContent, pieces: Pieces) {
        self.original = original
        self.pieces = pieces
    }

    convenience init(original: any ByteContent, pieces: [Piece]) {
        self.init(original: original, pieces: Pieces(pieces))
    }

    convenience init(unchanged original: any ByteContent) {
        self.init(original: original, pieces: [Piece(source: nil, range: 0..<original.count)])
    }

    convenience init(_ original: any ByteContent, without range: Range<Int>) {
        self.init(
            original: original,
            pieces: [0..<range.lowerBound, range.upperBound..<original.count].map { Piece(source: nil, range: $0) })
    }

    package var count: Int { pieces.offsets[pieces.count] }

    /// The logged splices touch none of the others.
    package func applying(_ splices: [Splice], and log: SpliceLog = SpliceLog()) -> SplicedContent {
        let others = SpliceLog()
        for splice in splices.ordered { others.append(splice) }
        var result = Pieces(capacity: pieces.count + 2 * (log.count + others.count))
        var (offset, logs) = (0, [others, log].map { $0.entries() })
        while let next = logs.indices.filter({ logs[$0].first != nil }).min(by: { logs[$0].start < logs[$1].start }),
            let (range, piece) = logs[next].first
        {
            forEachPiece(in: offset..<range.lowerBound) { result.append($0) }
            result.append(piece)
            offset = range.upperBound
            logs[next].advance()
        }
        forEachPiece(in: offset..<count) { result.append($0) }
        return SplicedContent(original: original, pieces: result)
    }

    private func forEachPiece(in range: Range<Int>, _ visit: (Piece) throws -> Void) rethrows {
        let offsets = pieces.offsets
        var (index, above) = (0, pieces.count)
        while index + 1 < above {
            let middle = (index + above) / 2
            if offsets[middle] <= range.lowerBound { index = middle } else { above = middle }
        }
        while index < pieces.count, offsets[index] < range.upperBound {
            let part = range.clamped(to: offsets[index]..<offsets[index + 1])
            let piece = pieces[index]
            let start = piece.range.lowerBound + part.lowerBound - offsets[index]
            try visit(Piece(source: piece.source, range: start..<start + part.count))
            index += 1
        }
    }

    package func read(_ range: Range<Int>, into target: UnsafeMutablePointer<UInt8>) throws {
        // Where many pieces lie close together in their source, one read serves them all.
        var spans: [(source: any ByteContent, range: Range<Int>, pieceCount: Int)] = []
        forEachPiece(in: range) { piece in
            let source = piece.source ?? original
            guard let index = spans.firstIndex(where: { $0.source === source }) else {
                return spans.count < 4 ? spans.append((source, piece.range, 1)) : ()
            }
            let known = spans[index].range
            spans[index].range =
                min(known.lowerBound, piece.range.lowerBound)..<max(known.upperBound, piece.range.upperBound)
            spans[index].pieceCount += 1
        }
        let held = try spans.filter { $0.pieceCount > 8 && $0.range.count <= min($0.pieceCount << 10, 1 << 20) }.map {
            span in
            let buffer = ByteBuffer(capacity: span.range.count)
            try buffer.append(span.range, of: span.source)
            return (source: span.source, start: span.range.lowerBound, buffer: buffer)
        }
        var written = 0
        try forEachPiece(in: range) { piece in
            let source = piece.source ?? original
            if let span = held.first(where: { $0.source === source }) {
                (target + written).update(
                    from: span.buffer.start + (piece.range.lowerBound - span.start), count: piece.range.count)
            } else {
                try source.read(piece.range, into: target + written)
            }
            written += piece.range.count
        }
    }

    package func requireUnchanged() throws { try original.requireUnchanged() }

    package var hasGrown: Bool { original.hasGrown }

    package var differences: [Difference] {
        var differences: [Difference] = []
        forEachDifference { differences.append($0) }
        return differences
    }

    /// The differences, each with the range of the original that `widen` makes of its own. Those that then meet become one.
    package func differences(widenedBy widen: (Range<Int>) throws -> Range<Int>) rethrows -> [Difference] {
        var widened: [Difference] = []
        try forEachDifference { difference in
            let (wide, reached) = (try widen(difference.old), widened.last?.old.upperBound ?? 0)
            let end = max(wide.upperBound, reached)
            var start = wide.lowerBound
            var newStart = difference.new.lowerBound - (difference.old.lowerBound - start)
            if start <= reached, let last = widened.popLast() {
                (start, newStart) = (last.old.lowerBound, last.new.lowerBound)
            }
            widened.append(
                Difference(
                    old: start..<end, new: newStart..<difference.new.upperBound + end - difference.old.upperBound))
        }
        return widened
    }

    func forEachDifference(_ visit: (Difference) throws -> Void) rethrows {
        var (oldEnd, newEnd) = (0, 0)
        func note(oldStart: Int, newStart: Int) throws {
            if oldStart > oldEnd || newStart > newEnd {
                try visit(Difference(old: oldEnd..<oldStart, new: newEnd..<newStart))
            }
        }
        for index in pieces.indices where pieces.sourceNumbers[index] == 0 {
            try note(oldStart: pieces[index].range.lowerBound, newStart: pieces.offsets[index])
            (oldEnd, newEnd) = (pieces[index].range.upperBound, pieces.offsets[index + 1])
        }
        try note(oldStart: original.count, newStart: count)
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
