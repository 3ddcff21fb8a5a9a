import DocBase

/// Writes values as RFC 8259 text, compact or indented by two.
///
/// Numbers keep their spelling and members their order. Comments, trailing commas, needless escapes and
/// overridden members do not come through, so equal data gives equal text however its file was saved.
package final class JSONWriter {
    package let output: ByteBuffer
    private let isIndented: Bool
    private let isColored: Bool
    private var copier: TextCopier
    /// Set where only the start of the text is wanted. Past so many bytes, values are left out.
    fileprivate var cutsAfter: Int?

    package init(to output: ByteBuffer, isIndented: Bool = false, isColored: Bool = false) {
        self.output = output
        self.isIndented = isIndented
        self.isColored = isColored
        copier = TextCopier(isIndented: isIndented)
    }

    package func write(_ value: Value, depth: Int = 0) {
        write(value, depth: depth, mayCopy: !isColored)
    }

    private func write(_ value: Value, depth: Int, mayCopy: Bool) {
        switch value {
        case _ where !hasRoom(for: value): output.append("null")
        case .typed(let scalar): write(scalar.printed, depth: depth, mayCopy: mayCopy)
        case .rawList(let text), .rawObject(let text):
            if !mayCopy || !copier.copy(text, depth: depth, to: output) {
                write(value.opened(), depth: depth, mayCopy: false)
            }
        case .list(let elements):
            writeEntries(elements, opener: .openBracket, depth: depth) { write($0, depth: depth + 1, mayCopy: mayCopy) }
        case .object(let members):
            writeEntries(members, opener: .openBrace, depth: depth) { member in
                colored(.blue) { Escapes.writeString(member.name, to: output) }
                output.append(.colon)
                if isIndented { output.append(.space) }
                write(member.value, depth: depth + 1, mayCopy: mayCopy)
            }
        case .string(let text): colored(.green) { Escapes.writeString(text, to: output) }
        case .number(let text): colored(.cyan) { output.append(text) }
        case .integer(let number): colored(.cyan) { output.append(integer: number) }
        case .decimal(let number): colored(.cyan) { output.append(number) }
        case .bool(let truth): colored(.yellow) { output.append(truth ? "true" : "false") }
        case .null: colored(.dim) { output.append("null") }
        }
    }

    @inline(__always)
    private func hasRoom(for value: Value) -> Bool {
        if let cutsAfter { return output.count <= cutsAfter }
        if output.count > Limits.documentBytes, let monitor = Meter.monitor {
            monitor.halt(Limits.tooLarge())
            return false
        }
        return value.mayBeVisited
    }

    private func writeEntries<Entries: Collection>(
        _ entries: Entries, opener: UInt8, depth: Int, writeEntry: (Entries.Element) -> Void
    ) {
        output.append(opener)
        for (index, entry) in entries.enumerated() {
            guard output.count <= cutsAfter ?? .max, index & 0xFFF != 0xFFF || Meter.allows(0x1000) else { break }
            if index > 0 { output.append(.comma) }
            startLine(depth: depth + 1)
            writeEntry(entry)
        }
        if !entries.isEmpty { startLine(depth: depth) }
        output.append(opener.closer)
    }

    package func startLine(depth: Int) {
        guard isIndented else { return }
        output.append(.lineFeed)
        output.append(.space, times: depth * 2)
    }

    @inline(__always)
    private func colored(_ color: Color, _ write: () -> Void) {
        if isColored { output.append(color.start) }
        write()
        if isColored { output.append(Color.reset) }
    }
}

extension Value {
    /// As compact JSON.
    package var json: Bytes {
        let output = ByteBuffer()
        JSONWriter(to: output).write(self)
        return output.bytes()
    }

    /// A string's own text, and any other value as JSON.
    package var plainText: Bytes { text ?? json }

    /// A string's text or a number's digits, as they name a member.
    package var spelling: Bytes? { kind == .string || kind == .number ? writtenText : nil }

    /// Short enough for a message.
    package var brief: String {
        let shown = text.map { Value.string($0.slice(0..<min($0.count, 400))) } ?? self
        let writer = JSONWriter(to: ByteBuffer())
        writer.cutsAfter = 400
        writer.write(shown)
        return String(decoding: writer.output.bytes().prefix(400), as: UTF8.self).clipped(to: 60)
    }

    /// Such as `the string "many"`.
    package var described: String {
        kind == .null || kind == .bool ? brief : "the \(kind.rawValue) \(brief)"
    }
}
