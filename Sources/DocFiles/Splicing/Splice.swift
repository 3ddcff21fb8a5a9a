import DocCore

/// One edit: this range becomes these bytes.
package struct Splice {
    package var range: Range<Int>
    package var bytes: Bytes

    package init(_ range: Range<Int>, _ bytes: Bytes = .empty) {
        self.range = range
        self.bytes = bytes
    }

    package init(inserting bytes: Bytes, at offset: Int) {
        self.init(offset..<offset, bytes)
    }

    /// The smallest single edit that turns one text into the other. It holds bytes of its own.
    package init(from old: Bytes, to new: Bytes) {
        self.init(borrowingFrom: old, to: new)
        bytes = bytes.copied()
    }

    /// The same with a slice of the new text.
    init(borrowingFrom old: Bytes, to new: Bytes) {
        defer { withExtendedLifetime(old) {} }
        let (limit, oldEnd, newEnd) = (min(old.count, new.count), old.start + old.count, new.start + new.count)
        var (prefix, suffix) = (0, 0)
        while prefix &+ 8 <= limit, old.word(at: prefix) == new.word(at: prefix) { prefix &+= 8 }
        while prefix < limit, old.start[prefix] == new.start[prefix] { prefix &+= 1 }
        while suffix < limit &- prefix, oldEnd[~suffix] == newEnd[~suffix] { suffix &+= 1 }
        self.init(prefix..<old.count - suffix, new.slice(prefix..<new.count - suffix))
    }

    package func shifted(by distance: Int) -> Splice {
        Splice(range.lowerBound + distance..<range.upperBound + distance, bytes)
    }
}

extension [Splice] {
    /// In the order of their places. Insertions at one place keep their order. Removals may overlap, and
    /// are then trimmed.
    var ordered: [Splice] {
        var end = 0
        return sorted { ($0.range.lowerBound, $0.range.upperBound) < ($1.range.lowerBound, $1.range.upperBound) }.map {
            let start = Swift.max(end, $0.range.lowerBound)
            end = Swift.max(end, $0.range.upperBound)
            return Splice(start..<end, $0.bytes)
        }
    }

    /// At a seam, one value follows another with nothing between them, which only a list or object may. This adds
    /// a space wherever another kind of value would come to stand there.
    func keepingValuesApart(at seams: Set<Int>, in reader: ByteReader) throws -> [Splice] {
        var splices = ordered
        var following: (offset: Int, byte: UInt8)?
        for index in splices.indices.reversed() {
            let range = splices[index].range
            let after =
                try following.flatMap { $0.offset == range.upperBound ? $0.byte : nil }
                ?? reader.byte(at: range.upperBound)
            var first = splices[index].bytes.first ?? after
            if seams.contains(range.lowerBound), !first.isOpener, first > .space, first != .slash {
                splices[index].bytes = Bytes([.space] + splices[index].bytes)
                first = .space
            }
            following = (range.lowerBound, first)
        }
        return splices
    }
}

extension Bytes {
    package func applying(_ splices: [Splice]) -> Bytes {
        let result = ByteBuffer(capacity: count + 64)
        var offset = 0
        for splice in splices.ordered {
            result.append(slice(offset..<splice.range.lowerBound))
            result.append(splice.bytes)
            offset = splice.range.upperBound
        }
        result.append(slice(offset..<count))
        return result.bytes()
    }
}
