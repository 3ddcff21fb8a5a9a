import DocCore

/// What differs between two texts, in whole lines or other pieces.
///
/// Pieces that occur once on each side are paired first, as in patience diff, so the time is close to linear.
package struct TextDiff {
    /// Some pieces of the old text, and those that take their place.
    package struct Hunk {
        package var old: Range<Int>
        package var new: Range<Int>
    }

    /// Up to this many pairs, a stretch with no unique piece is compared in full.
    private static let exactLimit: Int = 1 << 18

    private let old: [Int]
    private let new: [Int]
    package private(set) var hunks: [Hunk] = []

    package init(from before: [Bytes], to after: [Bytes]) throws {
        var numbers: [Bytes: Int] = [:]
        func number(_ piece: Bytes) -> Int {
            if let known = numbers[piece] { return known }
            numbers[piece] = numbers.count
            return numbers.count - 1
        }
        (old, new) = (before.map(number), after.map(number))
        var pending = [Hunk(old: old.indices, new: new.indices)]
        while let hunk = pending.popLast().map(trimmed) {
            try Meter.charge(1 + hunk.old.count + hunk.new.count)
            let pairs = hunk.old.isEmpty || hunk.new.isEmpty ? [] : uniquePairs(in: hunk) ?? commonPairs(in: hunk)
            guard !pairs.isEmpty else {
                if !hunk.old.isEmpty || !hunk.new.isEmpty { hunks.append(hunk) }
                continue
            }
            var end = (old: hunk.old.upperBound, new: hunk.new.upperBound)
            for pair in pairs.reversed() + [(hunk.old.lowerBound - 1, hunk.new.lowerBound - 1)] {
                pending.append(Hunk(old: pair.0 + 1..<end.old, new: pair.1 + 1..<end.new))
                end = pair
            }
        }
    }

    private func trimmed(_ hunk: Hunk) -> Hunk {
        var (left, right) = (old[hunk.old], new[hunk.new])
        while let first = left.first, first == right.first { (left, right) = (left.dropFirst(), right.dropFirst()) }
        while let last = left.last, last == right.last { (left, right) = (left.dropLast(), right.dropLast()) }
        return Hunk(old: left.indices, new: right.indices)
    }

    /// The longest run in order among the pieces that each side has once; nil if there are none.
    private func uniquePairs(in hunk: Hunk) -> [(Int, Int)]? {
        let (left, right) = (
            Dictionary(hunk.old.map { (old[$0], $0) }) { _, _ in -1 },
            Dictionary(hunk.new.map { (new[$0], $0) }) { _, _ in -1 }
        )
        let pairs = hunk.old.compactMap { index in
            right[old[index]].flatMap { $0 >= 0 && left[old[index]] == index ? (index, $0) : nil }
        }
        var (ends, before): ([Int], [Int?]) = ([], [])
        for (index, pair) in pairs.enumerated() {
            let length = ends.countOfFirst { pairs[$0].1 < pair.1 }
            before.append(length > 0 ? ends[length - 1] : nil)
            if length == ends.count { ends.append(index) } else { ends[length] = index }
        }
        return ends.last.map { sequence(first: $0) { before[$0] }.map { pairs[$0] }.reversed() }
    }

    /// The longest common subsequence.
    private func commonPairs(in hunk: Hunk) -> [(Int, Int)] {
        guard hunk.old.count * hunk.new.count <= Self.exactLimit else { return [] }
        let width = hunk.new.count + 1
        var lengths = [Int32](repeating: 0, count: (hunk.old.count + 1) * width)
        func cell(_ left: Int, _ right: Int) -> Int {
            (left - hunk.old.lowerBound) * width + right - hunk.new.lowerBound
        }
        for left in hunk.old.reversed() {
            for right in hunk.new.reversed() {
                lengths[cell(left, right)] =
                    old[left] == new[right]
                    ? lengths[cell(left + 1, right + 1)] + 1
                    : max(lengths[cell(left + 1, right)], lengths[cell(left, right + 1)])
            }
        }
        var (pairs, left, right) = ([(Int, Int)](), hunk.old.lowerBound, hunk.new.lowerBound)
        while left < hunk.old.upperBound, right < hunk.new.upperBound {
            if old[left] == new[right] {
                pairs.append((left, right))
                (left, right) = (left + 1, right + 1)
            } else if lengths[cell(left + 1, right)] >= lengths[cell(left, right + 1)] {
                left += 1
            } else {
                right += 1
            }
        }
        return pairs
    }

    /// The edits that turn one text into the other, a few lines each.
    static func splices(from old: Bytes, to new: Bytes) throws -> SpliceLog {
        let whole = Splice(from: old, to: new)
        let start = old.lineStart(before: whole.range.lowerBound)
        let end = old.lineEnd(after: whole.range.upperBound)
        let (before, after) = (old.slice(start..<end).lines, new.slice(start..<end + new.count - old.count).lines)
        let log = SpliceLog()
        for hunk in try TextDiff(from: before, to: after).hunks {
            let offset = hunk.old.lowerBound < before.count ? old.offset(of: before[hunk.old.lowerBound]) : end
            let texts = try [before[hunk.old], after[hunk.new]].map { try Bytes(joining: Array($0)) }
            log.append(Splice(from: texts[0], to: texts[1]).shifted(by: offset))
        }
        return log
    }
}

extension Bytes {
    /// Each with its line feed.
    package var lines: [Bytes] {
        var (lines, start) = ([Bytes](), 0)
        while start < count, case let end = lineEnd(after: start) {
            lines.append(slice(start..<end))
            start = end
        }
        return lines
    }

    /// Of the line that an offset lies on.
    func lineStart(before offset: Int) -> Int {
        var start = offset
        while start > 0, self[start - 1] != .lineFeed { start -= 1 }
        return start
    }

    /// The start of the next line, or the end.
    func lineEnd(after offset: Int) -> Int { Swift.min(count, skip(from: offset) { $0 != .lineFeed } + 1) }

    /// The first offset from here on whose byte fails the test.
    @inline(__always)
    func skip(from start: Int, while test: (UInt8) -> Bool) -> Int {
        var offset = start
        while offset < count, test(self[offset]) { offset += 1 }
        return offset
    }

    /// Zero outside it.
    func byte(at offset: Int) -> UInt8 { offset >= 0 && offset < count ? self[offset] : 0 }
}
