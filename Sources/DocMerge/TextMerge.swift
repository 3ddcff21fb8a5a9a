import DocCore
import DocFiles

/// Merges two texts that stem from one, line by line.
struct TextMerge {
    /// A stretch of the result, as each side has it.
    private typealias Stretch = (ours: [Bytes], theirs: [Bytes])

    private var stretches: [Stretch] = []

    /// As in Git, changes that touch conflict. With `isEager` they do not: lines that both have changed are merged word
    /// by word, and what both add at one place is all kept. That result has to be checked for its sense.
    init(base: Bytes, ours: Bytes, theirs: Bytes, isEager: Bool) throws {
        try self.init(base.lines, ours.lines, theirs.lines, isEager: isEager) { base, stretch in
            guard isEager else { return nil }
            guard !base.isEmpty else { return stretch.ours + stretch.theirs }
            let words = try [base, stretch.ours, stretch.theirs].map { try Bytes(joining: $0).words }
            let inner = try TextMerge(words[0], words[1], words[2], isEager: true) { base, stretch in
                let isSpacing = (base + stretch.ours + stretch.theirs).allSatisfy { $0.allSatisfy(\.isWhitespace) }
                return isSpacing ? stretch.ours : nil
            }
            return inner.isClean ? [try inner.text(prefersOurs: true)] : nil
        }
    }

    /// Takes every difference between two texts for a conflict.
    init(ours: Bytes, theirs: Bytes) throws {
        let (own, other) = (ours.lines, theirs.lines)
        var end = 0
        for hunk in try TextDiff(from: own, to: other).hunks {
            keep(own[end..<hunk.old.lowerBound])
            stretches.append((Array(own[hunk.old]), Array(other[hunk.new])))
            end = hunk.old.upperBound
        }
        keep(own[end...])
    }

    private init(
        _ base: [Bytes], _ ours: [Bytes], _ theirs: [Bytes], isEager: Bool,
        resolve: ([Bytes], Stretch) throws -> [Bytes]?
    ) throws {
        var pending = try [ours, theirs].map { try TextDiff(from: base, to: $0).hunks[...] }
        var end = 0
        while let first = pending.compactMap(\.first?.old).min(by: {
            ($0.lowerBound, $0.upperBound) < ($1.lowerBound, $1.upperBound)
        }) {
            var (range, taken): (Range<Int>, [[TextDiff.Hunk]]) = (first, [[], []])
            func overlaps(_ other: Range<Int>) -> Bool {
                other == range || other.lowerBound < range.upperBound + (isEager ? 0 : 1)
            }
            while let side = pending.firstIndex(where: { $0.first.map { overlaps($0.old) } == true }) {
                taken[side].append(pending[side].removeFirst())
                range = range.lowerBound..<max(range.upperBound, taken[side][taken[side].count - 1].old.upperBound)
            }
            let texts = zip([ours, theirs], taken).map { side, hunks -> [Bytes] in
                guard let first = hunks.first, let last = hunks.last else { return Array(base[range]) }
                return base[range.lowerBound..<first.old.lowerBound] + side[first.new.lowerBound..<last.new.upperBound]
                    + Array(base[last.old.upperBound..<range.upperBound])
            }
            keep(base[end..<range.lowerBound])
            end = range.upperBound
            let agreed = taken[0].isEmpty ? texts[1] : taken[1].isEmpty || texts[0] == texts[1] ? texts[0] : nil
            if let lines = try agreed ?? resolve(Array(base[range]), (texts[0], texts[1])) {
                keep(lines[...])
            } else {
                stretches.append((texts[0], texts[1]))
            }
        }
        keep(base[end...])
    }

    private mutating func keep(_ pieces: ArraySlice<Bytes>) {
        let pieces = Array(pieces)
        stretches.append((pieces, pieces))
    }

    var isClean: Bool { stretches.allSatisfy { $0.ours == $0.theirs } }

    func text(prefersOurs: Bool) throws -> Bytes {
        try Bytes(joining: stretches.flatMap { prefersOurs ? $0.ours : $0.theirs })
    }

    /// With Git's markers around each conflict.
    func markedText() throws -> Bytes {
        let lineEnd = stretches.lazy.flatMap(\.ours).first?.hasSuffix(Bytes("\r\n")) == true ? "\r\n" : "\n"
        func closed(_ lines: [Bytes]) -> [Bytes] {
            lines + (lines.last.map { $0.last == .lineFeed } ?? true ? [] : [Bytes(lineEnd)])
        }
        return try Bytes(
            joining: stretches.flatMap { ours, theirs -> [Bytes] in
                guard ours != theirs else { return ours }
                let markers = ["<<<<<<< ours", "=======", ">>>>>>> theirs"].map { [Bytes($0 + lineEnd)] }
                return Array([markers[0], closed(ours), markers[1], closed(theirs), markers[2]].joined())
            })
    }
}

extension Bytes {
    /// Runs of letters and digits, runs of spaces, and each other byte by itself.
    var words: [Bytes] {
        var (words, start) = ([Bytes](), 0)
        while start < count {
            let first = self[start]
            let end =
                self[(start + 1)...].firstIndex {
                    !(first.isWordPart && $0.isWordPart) && !(first.isIndent && $0.isIndent)
                } ?? count
            words.append(slice(start..<end))
            start = end
        }
        return words
    }
}

extension UInt8 {
    var isWordPart: Bool { isLetter || isDigit || self >= 0x80 }
}
