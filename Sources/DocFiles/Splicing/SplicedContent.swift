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
    final class Pieces: RandomAccessCollection {
        /// Nil for the original.
        fileprivate private(set) var sources: [(any ByteContent)?] = [nil]
        fileprivate private(set) var sourceNumbers: FlatArray<UInt32>
        fileprivate private(set) var starts: FlatArray<Int>
        /// Where each piece starts in the edited text, and then the end.
        fileprivate private(set) var offsets: FlatArray<Int>
        private var numbers: [ObjectIdentifier: UInt32] = [:]

        init(_ pieces: [Piece] = [], capacity: Int = 8) {
            sourceNumbers = FlatArray(capacity: capacity)
            starts = FlatArray(capacity: capacity)
            offsets = FlatArray(capacity: capacity + 1)
            offsets.append(0)
            for piece in pieces { append(piece) }
        }

        var startIndex: Int { 0 }
        var endIndex: Int { starts.count }

        subscript(index: Int) -> Piece {
            Piece(
                source: sources[Int(sourceNumbers[index])],
                range: starts[index]..<starts[index] + offsets[index + 1] - offsets[index])
        }

        func append(_ piece: Piece) {
            guard !piece.range.isEmpty else { return }
            append(piece.range, of: number(of: piece.source))
        }

        fileprivate func number(of source: (any ByteContent)?) -> UInt32 {
            guard let source else { return 0 }
            if let known = numbers[ObjectIdentifier(source)] { return known }
            numbers[ObjectIdentifier(source)] = UInt32(sources.count)
            sources.append(source)
            return UInt32(sources.count - 1)
        }

        @inline(__always)
        fileprivate func append(_ range: Range<Int>, of source: UInt32) {
            guard !range.isEmpty else { return }
            sourceNumbers.append(source)
            offsets.append(offsets[starts.count] + range.count)
            starts.append(range.lowerBound)
        }

        /// The same sources under the same numbers, and no piece.
        fileprivate func emptied(capacity: Int) -> Pieces {
            let empty = Pieces(capacity: capacity)
            (empty.sources, empty.numbers) = (sources, numbers)
            return empty
        }

        /// The positions of those that reach into a range of the edited text.
        fileprivate func positions(in range: Range<Int>) -> Range<Int> {
            let first = offsets.buffer.countOfFirst { $0 <= range.lowerBound } - 1
            return first..<Swift.max(first, Swift.min(count, offsets.buffer.countOfFirst { $0 < range.upperBound }))
        }

        /// Where the part of a piece that lies in a range of the edited text is in its source.
        @inline(__always)
        fileprivate func part(_ index: Int, in range: Range<Int>) -> Range<Int> {
            let shift = starts[index] - offsets[index]
            return Swift.max(range.lowerBound, offsets[index]) + shift..<Swift.min(range.upperBound, offsets[index + 1])
                + shift
        }

        /// The parts of sources in which many of these pieces lie so close together that one read serves them all.
        fileprivate func denseSpans(of positions: Range<Int>, in range: Range<Int>) -> [(UInt32, Range<Int>)] {
            var spans = FlatArray<(source: UInt32, start: Int, end: Int, pieceCount: Int)>(capacity: 4)
            for index in positions {
                let (source, part) = (sourceNumbers[index], part(index, in: range))
                if let known = spans.buffer.firstIndex(where: { $0.source == source }) {
                    let (_, start, end, count) = spans[known]
                    spans[known] = (
                        source, Swift.min(start, part.lowerBound), Swift.max(end, part.upperBound), count + 1
                    )
                } else if spans.count < 4 {
                    spans.append((source, part.lowerBound, part.upperBound, 1))
                }
            }
            return spans.buffer.filter {
                $0.pieceCount > 8 && $0.end - $0.start <= Swift.min($0.pieceCount << 10, 1 << 20)
            }
            .map { ($0.source, $0.start..<$0.end) }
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
        let result = pieces.emptied(capacity: pieces.count + 2 * (log.count + others.count))
        var (offset, position) = (0, 0)
        func keep(until end: Int) {
            while offset < end {
                while pieces.offsets[position + 1] <= offset { position += 1 }
                let part = pieces.part(position, in: offset..<end)
                result.append(part, of: pieces.sourceNumbers[position])
                offset += part.count
            }
        }
        func take(_ entries: inout SpliceLog.Entries, from source: UInt32) {
            guard let (old, new) = entries.next() else { return }
            keep(until: old.lowerBound)
            result.append(new, of: source)
            offset = old.upperBound
        }
        var (own, logged) = (others.entries(), log.entries())
        let (ownSource, loggedSource) = (result.number(of: others.newBytes()), result.number(of: log.newBytes()))
        while own.start < .max || logged.start < .max {
            if own.start <= logged.start { take(&own, from: ownSource) } else { take(&logged, from: loggedSource) }
        }
        keep(until: count)
        return SplicedContent(original: original, pieces: result)
    }

    package func read(_ range: Range<Int>, into target: UnsafeMutablePointer<UInt8>) throws {
        let (pieces, positions, held) = (pieces, pieces.positions(in: range), ByteBuffer())
        // For each source that is held, how far its bytes lie from where they do in it.
        var shifts = FlatArray<(source: UInt32, distance: Int)>(capacity: 4)
        for (source, span) in positions.count > 8 ? pieces.denseSpans(of: positions, in: range) : [] {
            try held.append(span, of: pieces.sources[Int(source)] ?? original)
            shifts.append((source, held.count - span.upperBound))
        }
        var written = 0
        for index in positions {
            let (source, part) = (pieces.sourceNumbers[index], pieces.part(index, in: range))
            if let shift = shifts.buffer.first(where: { $0.source == source }) {
                (target + written).update(from: held.start + (part.lowerBound + shift.distance), count: part.count)
            } else {
                try (pieces.sources[Int(source)] ?? original).read(part, into: target + written)
            }
            written += part.count
        }
        withExtendedLifetime(held) {}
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
            try note(oldStart: pieces.starts[index], newStart: pieces.offsets[index])
            newEnd = pieces.offsets[index + 1]
            oldEnd = pieces.starts[index] + newEnd - pieces.offsets[index]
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
