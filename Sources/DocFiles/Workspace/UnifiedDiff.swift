import DocBase
import DocCore
import DocSource

/// Pending edits as a unified diff, worked out from the splices: nothing needs to be compared but the lines
/// that they touch.
package struct UnifiedDiff {
    /// Whole lines of the old text, and those that take their place.
    private struct Block {
        var old: Range<Int>
        var new: Range<Int>
    }

    private static let contextLines: Int = 3

    private let text: SplicedContent
    private let old: ByteReader
    private let new: ByteReader
    private let names: (old: String, new: String)
    /// Set for an empty file that is made or removed, which has no hunk. Git's header says so instead.
    private let emptyFileHeader: String?
    private let isBinary: Bool
    /// Why `patch -p1` in the store cannot apply it.
    package let obstacle: Diagnostic?

    /// Such a header takes in the lines after it, so these go last.
    package var isOfEmptyFile: Bool { emptyFileHeader != nil }

    /// Of a text that is in no file.
    package init(of text: SplicedContent, named name: String) {
        (self.text, old, new, names) = (text, ByteReader(text.original), ByteReader(text), ("a/" + name, "b/" + name))
        (emptyFileHeader, isBinary, obstacle) = (nil, false, nil)
    }

    package init(_ pending: PendingFile) {
        text = pending.text
        old = ByteReader(text.original)
        new = ByteReader(text)
        func quoted(_ name: String) -> String {
            // patch reads a name up to a tab, or in C's quotes.
            name.utf8.contains { $0 < .space || $0 == .quote || $0 == .backslash }
                ? Value(name).json.string : name.utf8.contains(.space) ? name + "\t" : name
        }
        let name = pending.file.name.hasPrefix("/") ? String(pending.file.name.dropFirst()) : pending.file.name
        names = (
            pending.version.file == nil ? "/dev/null" : quoted("a/" + name),
            pending.file.exists ? quoted("b/" + name) : "/dev/null"
        )
        let sides = ["a/", "b/"].map { name.utf8.contains(.space) ? Value($0 + name).json.string : quoted($0 + name) }
        let change =
            pending.file.exists
            ? "new file mode 100644\nindex 0000000..e69de29" : "deleted file mode 100644\nindex e69de29..0000000"
        emptyFileHeader =
            text.count + text.original.count == 0 ? "diff --git \(sides.joined(separator: " "))\n\(change)\n" : nil
        isBinary = pending.file.compression != nil
        if isBinary {
            obstacle = Diagnostic("\(pending.file.name) is compressed, so the diff cannot show it", kind: .warning)
        } else if !pending.file.encoding.isIdentity {
            obstacle = Diagnostic(
                "\(pending.file.name) is \(pending.file.encoding.name) and the diff shows it as UTF-8, so `patch` cannot apply it",
                kind: .warning)
        } else if pending.file.name.hasPrefix("/") {
            obstacle = Diagnostic(
                "\(pending.file.name) lies outside the store, where `patch` does not follow, not even through a link",
                hint: "apply its part of the diff from the root: patch -p1 -d /", kind: .warning)
        } else {
            obstacle = nil
        }
    }

    private func lineStart(before offset: Int, in reader: ByteReader, notBefore floor: Int = 0) throws -> Int {
        var start = offset
        while start > floor, try reader.byte(at: start - 1) != .lineFeed { start -= 1 }
        return start
    }

    private func lineEnd(from offset: Int, in reader: ByteReader) throws -> Int {
        min(reader.count, try reader.skip(from: offset) { $0 != .lineFeed } + 1)
    }

    private func lines(_ range: Range<Int>, in reader: ByteReader) throws -> [Range<Int>] {
        var lines: [Range<Int>] = []
        while case let start = lines.last?.upperBound ?? range.lowerBound, start < range.upperBound {
            lines.append(start..<(try lineEnd(from: start, in: reader)))
        }
        return lines
    }

    private func blocks() throws -> [Block] {
        var blocks: [Block] = []
        for difference in text.differences {
            let reached = blocks.last?.old.upperBound ?? 0
            let isOnLastLine = !blocks.isEmpty && (difference.old.lowerBound < reached || reached == old.count)
            let end =
                difference.old.upperBound < reached ? reached : try lineEnd(from: difference.old.upperBound, in: old)
            let newEnd = difference.new.upperBound + end - difference.old.upperBound
            if isOnLastLine, let last = blocks.popLast() {
                blocks.append(Block(old: last.old.lowerBound..<end, new: last.new.lowerBound..<newEnd))
            } else {
                let back =
                    difference.old.lowerBound
                    - (try lineStart(before: difference.old.lowerBound, in: old, notBefore: reached))
                blocks.append(
                    Block(old: difference.old.lowerBound - back..<end, new: difference.new.lowerBound - back..<newEnd))
            }
        }
        return try blocks.flatMap(refine)
    }

    /// Leaves out the lines that a block has not changed after all.
    private func refine(_ block: Block) throws -> [Block] {
        var (before, after) = (try lines(block.old, in: old)[...], try lines(block.new, in: new)[...])
        func same(_ left: Range<Int>, _ right: Range<Int>) throws -> Bool {
            try left.count == right.count && old.bytes(left) == new.bytes(right)
        }
        var block = block
        while let left = before.first, let right = after.first, try same(left, right) {
            (before, after) = (before.dropFirst(), after.dropFirst())
            block = Block(old: left.upperBound..<block.old.upperBound, new: right.upperBound..<block.new.upperBound)
        }
        while let left = before.last, let right = after.last, try same(left, right) {
            (before, after) = (before.dropLast(), after.dropLast())
            block = Block(old: block.old.lowerBound..<left.lowerBound, new: block.new.lowerBound..<right.lowerBound)
        }
        guard !before.isEmpty, !after.isEmpty, before.count + after.count <= 2000 else {
            return before.isEmpty && after.isEmpty ? [] : [block]
        }
        // Several edits in one document are one splice, with unchanged lines between them.
        let changes = try after.map { try new.bytes($0) }.difference(from: before.map { try old.bytes($0) })
        var (removed, inserted): (Set<Int>, Set<Int>) = ([], [])
        for change in changes {
            switch change {
            case .remove(let offset, _, _): removed.insert(before.startIndex + offset)
            case .insert(let offset, _, _): inserted.insert(after.startIndex + offset)
            }
        }
        var parts: [Block] = []
        var (oldStart, newStart) = (block.old.lowerBound, block.new.lowerBound)
        let kept = zip(
            before.indices.filter { !removed.contains($0) }.map { before[$0] },
            after.indices.filter { !inserted.contains($0) }.map { after[$0] })
        for (left, right) in kept + [
            (block.old.upperBound..<block.old.upperBound, block.new.upperBound..<block.new.upperBound)
        ] {
            if left.lowerBound > oldStart || right.lowerBound > newStart {
                parts.append(Block(old: oldStart..<left.lowerBound, new: newStart..<right.lowerBound))
            }
            (oldStart, newStart) = (left.upperBound, right.upperBound)
        }
        return parts
    }

    /// Gives the diff a line at a time, each with its line break.
    package func write(_ emit: (Bytes) throws -> Void) throws {
        if let emptyFileHeader { return try emit(Bytes(emptyFileHeader)) }
        guard !isBinary else { return try emit(Bytes("Binary files \(names.old) and \(names.new) differ\n")) }
        try emit(Bytes("--- \(names.old)\n+++ \(names.new)\n"))
        var remaining = try blocks()[...]
        var (line, counted, growth) = (1, 0, 0)
        while let first = remaining.first {
            var (start, body) = (first.old.lowerBound, [(mark: Character, range: Range<Int>)]())
            for _ in 0..<Self.contextLines where start > 0 { start = try lineStart(before: start - 1, in: old) }
            var position = start
            while let block = remaining.first,
                try body.isEmpty || block.old.lowerBound <= skip(2 * Self.contextLines, from: position)
            {
                body += try lines(position..<block.old.lowerBound, in: old).map { (" ", $0) }
                body += try lines(block.old, in: old).map { ("-", $0) } + lines(block.new, in: new).map { ("+", $0) }
                position = block.old.upperBound
                remaining.removeFirst()
            }
            body += try lines(position..<skip(Self.contextLines, from: position), in: old).map { (" ", $0) }
            try text.original.forEachBlock(in: counted..<start) { line += $0.count { $0 == .lineFeed } }
            counted = start
            let (oldCount, newCount) = (body.count { $0.mark != "+" }, body.count { $0.mark != "-" })
            try emit(
                Bytes(
                    "@@ -\(oldCount == 0 ? line - 1 : line),\(oldCount) +\(line + growth - (newCount == 0 ? 1 : 0)),\(newCount) @@\n"
                ))
            growth += newCount - oldCount
            for (mark, range) in body {
                let content = try (mark == "+" ? new : old).bytes(range)
                try emit(
                    Bytes(joining: [
                        Bytes(String(mark)), content,
                        Bytes(content.last == .lineFeed ? "" : "\n\\ No newline at end of file\n"),
                    ]))
            }
        }
    }

    private func skip(_ count: Int, from offset: Int) throws -> Int {
        try (0..<count).reduce(offset) { position, _ in try lineEnd(from: position, in: old) }
    }
}
