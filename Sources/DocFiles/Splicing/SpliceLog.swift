import DocCore

/// Splices in the order of their places, in few bytes each.
package final class SpliceLog {
    /// Goes through them, with the new bytes of each as a piece.
    package struct Entries {
        fileprivate let log: SpliceLog
        fileprivate let added: MemoryContent
        fileprivate var index: Int = 0
        fileprivate var addedOffset: Int = 0

        package var start: Int { log.places[index].start }

        package var first: (range: Range<Int>, piece: SplicedContent.Piece)? {
            guard index < log.count, case (let start, let oldCount, let newCount) = log.places[index] else {
                return nil
            }
            return (
                start..<start + oldCount,
                SplicedContent.Piece(source: added, range: addedOffset..<addedOffset + newCount)
            )
        }

        package mutating func advance() {
            addedOffset += log.places[index].newCount
            index += 1
        }
    }

    private var places: [(start: Int, oldCount: Int, newCount: Int)] = []
    private let added: ByteBuffer = ByteBuffer()

    package var count: Int { places.count }
    /// Where the last one ends.
    package var end: Int { places.last.map { $0.start + $0.oldCount } ?? 0 }

    package func append(_ splice: Splice) {
        places.append((splice.range.lowerBound, splice.range.count, splice.bytes.count))
        added.append(splice.bytes)
    }

    package func entries() -> Entries { Entries(log: self, added: MemoryContent(added.bytes())) }
}
