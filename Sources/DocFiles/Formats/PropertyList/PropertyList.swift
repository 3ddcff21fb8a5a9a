import CDocCodecs
import DocCore

#if canImport(FoundationEssentials)
    import struct FoundationEssentials.Data
#else
    import struct Foundation.Data
#endif

/// An XML or binary property list, as JSON.
final class PropertyList: Translation {
    private let output: ByteBuffer = ByteBuffer()
    /// Of the lists and objects that are open.
    private var closers: [UInt8] = []
    private var needsComma: Bool = false
    private let monitor: Monitor

    init(_ source: SourceText) throws {
        monitor = source.monitor
        guard dsh_plist_load() else {
            throw Diagnostic(
                "property lists need the library libplist, which is not there",
                hint: "install libplist3, and libplist-dev before a build")
        }
        let isBinary = try source.content.count >= 6 && source.content.bytes(0..<6) == Bytes("bplist")
        let bytes = try PropertyListBounds.checkedBytes(of: source, isBinary: isBinary)
        let isRead = bytes.withBuffer { _ in
            dsh_plist_walk(
                UnsafeRawPointer(bytes.start).assumingMemoryBound(to: CChar.self), UInt32(bytes.count), isBinary,
                { context, part, start, count in
                    let content = Bytes(
                        copying: UnsafeBufferPointer(
                            start: start?.assumingMemoryBound(to: UInt8.self), count: start == nil ? 0 : count))
                    return Unmanaged<PropertyList>.fromOpaque(context).takeUnretainedValue().add(part, content)
                }, Unmanaged.passUnretained(self).toOpaque())
        }
        try monitor.check()
        guard isRead else {
            throw Diagnostic(
                "\(source.name) is damaged, or is no XML or binary property list",
                hint: "on a Mac, `plutil -lint` tells where",
                cause: .malformedData)
        }
    }

    func text() -> any ByteContent { MemoryContent(output.bytes()) }

    func sourceEdits(for edited: SplicedContent) throws -> (splices: SpliceLog, warnings: [Diagnostic]) {
        throw Diagnostic("a property list is read-only")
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
        case .data: add(data: content)
        }
        return !monitor.isCancelled
    }

    /// Apps keep their `Codable` values as data that holds JSON.
    private func add(data: Bytes) {
        if let value = try? Value(parsing: data, name: "", isStrict: true) {
            output.append(value.json)
        } else {
            output.append("\"" + Data(data).base64EncodedString() + "\"")
        }
    }
}
