import DocCore

/// The first lines that pending edits change, each cut to the part around its change. It is for a glance, and
/// costs little however large the file or its lines are.
package struct EditPreview {
    private static let lineLimit: Int = 12

    private let text: SplicedContent
    private let old: ByteReader
    private let new: ByteReader
    private let width: Int

    package init(_ text: SplicedContent, width: Int) {
        self.text = text
        old = ByteReader(text.original)
        new = ByteReader(text)
        self.width = width
    }

    /// Each starts with `+` or `-`, or with neither where it says where the next ones are.
    package func lines() throws -> [String] {
        let differences = text.differences
        var (shown, index) = ([String](), 0)
        while index < differences.count {
            guard shown.count < Self.lineLimit else {
                return shown.prefix(Self.lineLimit) + ["… and \((differences.count - index).counted("more edit"))"]
            }
            let first = differences[index]
            var last = first
            // Edits on one line are shown together.
            while index < differences.count,
                try differences[index].old.lowerBound <= lineEnd(from: last.old.upperBound, in: old),
                differences[index].old.lowerBound < first.old.upperBound + width
            {
                last = differences[index]
                index += 1
            }
            shown +=
                try place(of: first.old.lowerBound)
                + changedLines(
                    old: first.old.lowerBound..<last.old.upperBound, new: first.new.lowerBound..<last.new.upperBound)
        }
        return shown.count > Self.lineLimit + 1 ? shown.prefix(Self.lineLimit) + ["…"] : shown
    }

    private func lineEnd(from offset: Int, in reader: ByteReader) throws -> Int {
        try (offset..<offset + width).first { try $0 >= reader.count || reader.byte(at: $0) == .lineFeed } ?? offset
            + width
    }

    private func place(of offset: Int) throws -> [String] {
        guard offset < 16 << 20 else { return [] }
        var line = 1
        try text.original.forEachBlock(in: 0..<offset) { line += $0.count { $0 == .lineFeed } }
        return line > 1 ? ["line \(line.grouped):"] : []
    }

    private func changedLines(old oldRange: Range<Int>, new newRange: Range<Int>) throws -> [String] {
        let start = oldRange.lowerBound
        let lineStart = try (max(0, start - width + 10)...start).reversed().first {
            try $0 == 0 || old.byte(at: $0 - 1) == .lineFeed
        }
        let back = min(start - (lineStart ?? start - width / 3), newRange.lowerBound)
        func excerpt(_ range: Range<Int>, in reader: ByteReader) throws -> [String] {
            let end = min(try lineEnd(from: range.upperBound, in: reader), range.lowerBound + 4000)
            let bytes = try reader.bytes(range.lowerBound - back..<end).drop(while: \.isContinuation)
            return ((lineStart == nil ? "…" : "") + String(decoding: bytes, as: UTF8.self)).substituting("\r", with: "")
                .parts(separatedBy: "\n")
        }
        var (before, after) = (try excerpt(oldRange, in: old)[...], try excerpt(newRange, in: new)[...])
        // A line that only gains or loses its comma says nothing.
        func bare(_ line: String?) -> Substring? { line.map { $0.dropLast($0.hasSuffix(",") ? 1 : 0) } }
        while !before.isEmpty, bare(before.first) == bare(after.first) {
            (before, after) = (before.dropFirst(), after.dropFirst())
        }
        let changes = after.map(bare).difference(from: before.map(bare))
        let lines = (changes.removals + changes.insertions).map { change in
            switch change {
            case .remove(let offset, _, _): (mark: "- ", text: before[before.startIndex + offset])
            case .insert(let offset, _, _): (mark: "+ ", text: after[after.startIndex + offset])
            }
        }.filter { !$0.text.trimmed.isEmpty }
        let indent = lines.map { $0.text.utf8.prefix(while: \.isIndent).count }.min() ?? 0
        return lines.map { $0.mark + $0.text.dropFirst(indent) }
    }
}
