import DocBase
import DocCore
import DocLibc

/// One commit in the undo history.
package struct UndoRecord {
    package struct File {
        package let path: String
        let existed: Bool
        /// Of the bytes that the commit left on disk.
        package let digest: String
        let editCount: Int
        /// Where this file's edits start in the record.
        package let offset: Int
    }

    private static let header: Bytes = Bytes("docshell-undo 1\n")

    package let time: String
    package let statement: String
    package let files: [File]
    private let source: OpenFile
    private let bodyEnd: Int
    private let bodyDigest: String?

    package init(path: String, ofStore store: String) throws {
        let source = try SystemError.describing("read \(path)") { try OpenFile(path: path) }
        let damaged = Self.damage(in: path)
        let trailer: Value
        (trailer, bodyEnd) = try Self.trailer(of: source, header: Self.header, format: "docshell-undo ")
        self.source = source
        bodyDigest = trailer["digest"]?.string
        time = trailer["time"]?.string ?? ""
        statement = trailer["statement"]?.string ?? ""
        files = try (trailer["files"]?.asList ?? []).map { file in
            guard let path = file["path"]?.string, let digest = file["digest"]?.string,
                let existed = file["existed"]?.isTrue,
                let edits = file["edits"]?.wholeNumber, let offset = file["offset"]?.wholeNumber, edits >= 0,
                offset >= 0
            else { throw damaged }
            return File(
                path: AppContainer(holding: store)?.relocating(path) ?? path, existed: existed, digest: digest,
                editCount: edits, offset: offset)
        }
    }

    /// Of a record of any kind. `format` is its header without the version.
    static func trailer(of source: OpenFile, header: Bytes, format: String) throws -> (Value, bodyEnd: Int) {
        let damaged = damage(in: source.name)
        guard source.count >= header.count + 8 else { throw damaged }
        let head = try source.bytes(0..<header.count)
        guard head == header else {
            throw head.string.hasPrefix(format)
                ? Diagnostic("a newer docshell wrote the undo record \(source.name)") : damaged
        }
        let end = source.count - 8
        guard let length = Int(exactly: try source.bytes(end..<source.count).word(at: 0)), length <= end - head.count,
            let trailer = try? Value(parsing: source.bytes(end - length..<end), name: source.name)
        else { throw damaged }
        return (trailer, end - length)
    }

    static func damage(in path: String) -> Diagnostic {
        Diagnostic("the undo record \(path) is damaged", hint: "remove it to reach the ones before it")
    }

    /// The text that a file had before the commit, given the text that it has now.
    package func reverse(_ file: File, text: any ByteContent) throws -> SplicedContent {
        let damaged = Self.damage(in: source.name)
        guard try Digest.of(source, in: Self.header.count..<bodyEnd) == bodyDigest else { throw damaged }
        let reader = ByteReader(source)
        let pieces = SplicedContent.Pieces(capacity: min(file.editCount, bodyEnd / 24) * 2 + 1)
        var (position, textOffset) = (file.offset, 0)
        for _ in 0..<file.editCount {
            guard position <= bodyEnd - 24 else { throw damaged }
            _ = try reader.byte(at: position)
            let words = try reader.bytes(position..<position + 24)
            let (start, count, oldCount) = (
                Int(clamping: words.word(at: 0)), Int(clamping: words.word(at: 8)), Int(clamping: words.word(at: 16))
            )
            position += 24
            guard start >= textOffset, count <= text.count - start, oldCount <= bodyEnd - position else {
                throw damaged
            }
            pieces.append(.init(source: nil, range: textOffset..<start))
            pieces.append(.init(source: source, range: position..<position + oldCount))
            position += oldCount
            textOffset = start + count
        }
        pieces.append(.init(source: nil, range: textOffset..<text.count))
        return SplicedContent(original: text, pieces: pieces)
    }

    package static func write(_ edits: [UndoHistory.Edit], digests: [String], statement: String, to path: String) throws
    {
        let descriptor = try SystemError.check { open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0o600) }
        defer { close(descriptor) }
        try Descriptors.write(header, to: descriptor)
        let (body, digest) = (ByteBuffer(), Digest())
        var written = header.count
        func flush(above limit: Int) throws {
            guard body.count > limit else { return }
            digest.add(body.borrowed)
            try Descriptors.write(body.borrowed, to: descriptor)
            written += body.count
            body.truncate()
        }
        var files: [Value] = []
        for (edit, fileDigest) in zip(edits, digests) {
            var count = 0
            edit.text.forEachDifference { _ in count += 1 }
            files.append(
                Value(members: [
                    "path": Value(edit.path), "existed": .bool(edit.existed), "digest": Value(fileDigest),
                    "edits": .integer(count), "offset": .integer(written + body.count),
                ]))
            let original = ByteReader(edit.text.original)
            try edit.text.forEachDifference { difference in
                try flush(above: 1 << 20)
                body.append(word: UInt64(difference.new.lowerBound))
                body.append(word: UInt64(difference.new.count))
                body.append(word: UInt64(difference.old.count))
                for start in stride(from: difference.old.lowerBound, to: difference.old.upperBound, by: 1 << 20) {
                    _ = try original.byte(at: start)
                    body.append(try original.bytes(start..<min(start + 1 << 20, difference.old.upperBound)))
                    try flush(above: 1 << 20)
                }
            }
        }
        try flush(above: 0)
        let trailer = Value(members: [
            "time": Value(Instant.now.utcText), "statement": Value(statement), "files": .list(files),
            "digest": Value(digest.text),
        ]).json
        body.append(trailer)
        body.append(word: UInt64(trailer.count))
        try Descriptors.write(body.borrowed, to: descriptor)
    }
}
