import DocCore

/// Splices in the order of their places, in few bytes each.
package final class SpliceLog {
    /// Goes through them, each as the range that it replaces and that of its bytes in `newBytes`.
    struct Entries {
        fileprivate let log: SpliceLog
        fileprivate var index: Int = 0
        fileprivate var addedOffset: Int = 0

        /// Of the next one; the greatest number after the last.
        var start: Int { index < log.count ? log.places[index].start : .max }

        mutating func next() -> (old: Range<Int>, new: Range<Int>)? {
            guard index < log.count, case (let start, let oldCount, let newCount) = log.places[index] else {
                return nil
            }
            (index, addedOffset) = (index + 1, addedOffset + newCount)
            return (start..<start + oldCount, addedOffset - newCount..<addedOffset)
        }
    }

    private var places: FlatArray<(start: Int, oldCount: Int, newCount: Int)> = FlatArray()
    private let added: ByteBuffer = ByteBuffer()

    package var count: Int { places.count }
    /// Where the last one ends.
    package var end: Int { places.buffer.last.map { $0.start + $0.oldCount } ?? 0 }

    package func append(_ splice: Splice) {
        places.append((splice.range.lowerBound, splice.range.count, splice.bytes.count))
        added.append(splice.bytes)
    }

    /// The same with others, which are in order and overlap none of its own. Its own come first at a place.
    func merged(with others: [Splice]) -> SpliceLog {
        guard !others.isEmpty else { return self }
        let merged = SpliceLog()
        var (own, others) = (entries(), others[...])
        while let (old, new) = own.next() {
            while let other = others.first, other.range.lowerBound < old.lowerBound {
                merged.append(others.removeFirst())
            }
            merged.append(Splice(old, added.borrowed.slice(new)))
        }
        for other in others { merged.append(other) }
        return merged
    }

    func entries() -> Entries { Entries(log: self) }

    /// Nil if there are none.
    func newBytes() -> MemoryContent? { added.count == 0 ? nil : MemoryContent(added.bytes()) }
}
