import CDocCodecs
import DocBase
import DocCore

/// A binary property list, as JSON.
final class BinaryPropertyList: Translation {
    private let output: ByteBuffer = ByteBuffer()
    /// Of the lists and objects that are open.
    private var closers: [UInt8] = []
    private var needsComma: Bool = false
    private let monitor: Monitor
    private let name: String
    /// How many `Data` values it lies in.
    private let level: Int

    init(_ source: TreeSource, level: Int = 0) throws {
        (monitor, name, self.level) = (source.monitor, source.name, level)
        guard dsh_plist_load() else {
            throw Diagnostic.missing(library: "libplist", package: "libplist3", formula: "libplist")
        }
        let bytes = source.text
        try PropertyListBounds.check(bytes, name: source.name)
        let isRead = bytes.withBuffer { _ in
            dsh_plist_walk(
                bytes.characters, UInt32(bytes.count),
                { context, part, start, count in
                    let content = Bytes(
                        copying: UnsafeBufferPointer(
                            start: start?.assumingMemoryBound(to: UInt8.self), count: start == nil ? 0 : count))
                    return Unmanaged<BinaryPropertyList>.fromOpaque(context).takeUnretainedValue().add(part, content)
                }, Unmanaged.passUnretained(self).toOpaque())
        }
        try monitor.check()
        guard isRead else {
            throw Diagnostic(
                "\(source.name) is damaged",
                hint: "on a Mac, `plutil -lint` tells where",
                cause: .malformedData)
        }
    }

    var readOnlyReason: String? { "\(name) is a binary property list, and so read-only" }

    var json: Bytes { output.bytes() }

    func text() -> any ByteContent { MemoryContent(json) }

    func sourceEdits(for edited: SplicedContent) throws -> (splices: SpliceLog, warnings: [Diagnostic]) {
        throw Diagnostic(readOnlyReason ?? "")
    }

    private func add(_ part: dsh_plist_part, _ content: Bytes) -> Bool {
        if needsComma, part != .end { output.append(UInt8.comma) }
        needsComma = true
        switch part {
        case .list, .object:
            let opener: UInt8 = part == .list ? .openBracket : .openBrace
            output.append(opener)
            closers.append(opener.closer)
            needsComma = false
        case .end: output.append(closers.removeLast())
        case .name:
            Escapes.writeString(content, to: output)
            output.append(UInt8.colon)
            needsComma = false
        case .string: Escapes.writeString(content, to: output)
        case .date:
            // The library leaves out the zeros before an early year, such as that of `Date.distantPast`.
            let zeros = max(0, 4 - content.prefix(while: \.isDigit).count)
            Escapes.writeString(
                Bytes(Array(repeating: .digitZero, count: content.first == .minus ? 0 : zeros) + content), to: output)
        case .word: output.append(content)
        case .real:
            let real = Double(bitPattern: content.word(at: 0))
            let text = real.isFinite ? real.description : "null"
            output.append(text.hasSuffix(".0") ? String(text.dropLast(2)) : text)
        case .data:
            output.append(
                PropertyList.json(ofData: TreeSource(text: content, name: name, monitor: monitor), level: level).json)
        }
        return !monitor.isCancelled
    }
}
